"""When two lines are one fact: they say the same words about the same subject."""

import re
from functools import lru_cache
from typing import NamedTuple

from skill_lib.notes.entries import digest, fingerprint, parse_entry, wording
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.terms import squash

_PROJECT = re.compile(rf"{layout.BRAINS}/.+|{layout.PARA}/projects/[^/]+")
# "Port: 8080" says nothing without the headings above it.
_FIELD = lexicon.pattern(r"[^:：\[]{1,30}[:：][^\[]{1,40}")
_NOT_ITS_NAME = lexicon.pattern(
    r"^(?:.*/)?(?:\d{4}[-\d_. ]*)?|(?:~\d+)?\.\w+$"
)  # a path's folder, date and suffix
MAY_BE_LINKED = lexicon.pattern(r"\[\[|\]\(|#\w| \^\w")
_LINK = lexicon.pattern(
    r"\[\[(?:[^\[\]|]{0,200}\|)?([^\[\]|]{1,200})\]\]|\[([^\[\]]{1,200})\]\([^()]{0,500}\)"
)
_TAG = lexicon.pattern(r"(?<![A-Za-z\d&/])#([^\W\d][\w/-]*)")
_LAST_LINKS = lexicon.pattern(r"(?: (?:#[\w/-]{1,60}|\[\[[^\[\]]{1,200}\]\])){1,12}$")
_BLOCK_ID = lexicon.pattern(r" \^[\w-]{1,40}$")
# Their lines are about the owner, and the brief shows them without their headings.
_ABOUT_THE_OWNER = (
    *(layout.CORE, layout.WORKING_MEMORY, layout.PREFERENCES, layout.DECISIONS),
    *(layout.ABOUT_THE_OWNER, layout.AGENDA),
    *(layout.HANDOFF, layout.HANDOFFS, layout.OLDER_HANDOFF, layout.CONVERSATIONS),
)


class Superseded(NamedTuple):
    """The facts that no longer hold."""

    identities: set[str]
    fingerprints: set[str]  # of corrections that name no subject, and so hold for any

    def __bool__(self) -> bool:
        return bool(self.identities or self.fingerprints)

    def has(self, text: str, subject: str = "") -> bool:
        """`text` is an entry's own words."""
        if self.identities and not self.identities.isdisjoint(names_of(text, subject)):
            return True
        return bool(self.fingerprints) and fingerprint(text) in self.fingerprints

    def has_line(self, line: str, path: str = "", heading: str = "") -> bool:
        return bool(self) and self.has(parse_entry(line).text, path and subject_of(line, path, heading))

    def names(self, its_identity: str, its_fingerprint: str) -> bool:
        return its_identity in self.identities or its_fingerprint in self.fingerprints

    def current_titles(self, path: str, heading: str) -> list[str]:
        """A heading or parent bullet that was corrected is not shown above the lines under it either."""
        titles = heading.split(" > ") if heading else []
        return [t for at, t in enumerate(titles) if not self.has_line(t, path, " > ".join(titles[:at]))]


def identity(text: str, subject: str = "") -> str:
    """Names a fact without holding it. `text` is an entry's own words."""
    return digest(subject + wording(text))


@lru_cache(maxsize=20_000)
def names_of(text: str, subject: str = "") -> tuple[str, ...]:
    """Its identity, and those that it may have had."""
    return tuple(identity(each, subject) for each in (text, *_unlinked(text)))


def _unlinked(text: str) -> list[str]:
    """How it may have read before someone gave it links and tags. A tag may be a word of its sentence."""
    if not MAY_BE_LINKED.search(text):
        return []
    bare = _BLOCK_ID.sub("", _LINK.sub(lambda link: link[1] or link[2], text))
    ends = (bare, _LAST_LINKS.sub("", text), _LAST_LINKS.sub("", bare), _TAG.sub("", bare))
    forms = [_LINK.sub(lambda link: link[1] or link[2], each) for each in ends]
    return list(dict.fromkeys([*forms, *(_TAG.sub(r"\1", each) for each in forms)]))


def subject_of(line: str, path: str, heading: str = "") -> str:
    """What a line's words leave out: its project, its field's section, or its day. Mostly nothing.

    It stays the same when `archive` or `slim` moves the line.
    """
    if project := _PROJECT.match(path):
        return project[0]
    if path.startswith(_ABOUT_THE_OWNER) or "/handoffs/" in path or path.endswith("/from/decisions.md"):
        return ""
    entry = parse_entry(line)
    if entry.when:
        is_stamp = not line.lstrip("-*+ ")[:1].isdigit() or f"{entry.when:%Y-%m-%d}" in path
        return "" if is_stamp else wording(line.removesuffix(entry.text))
    if _FIELD.fullmatch(entry.text) and not path.startswith(layout.LESSONS):
        return squash(_NOT_ITS_NAME.sub("", path) + heading)
    return ""
