"""When two lines are one fact: they say the same words about the same subject."""

import re
from typing import NamedTuple

from skill_lib.notes.entries import digest, fingerprint, parse_entry, wording
from skill_lib.store import layout
from skill_lib.text.terms import squash

_PROJECT = re.compile(rf"{layout.BRAINS}/.+|{layout.PARA}/projects/[^/]+")
# "Port: 8080" says nothing without the headings above it.
_FIELD = re.compile(r"[^:：\[]{1,30}[:：][^\[]{1,40}")
_NOT_ITS_NAME = re.compile(
    r"^(?:.*/)?(?:\d{4}[-\d_. ]*)?|(?:~\d+)?\.\w+$"
)  # a path's folder, date and suffix
# Their lines are about the owner, and the brief shows them without their headings.
_ABOUT_THE_OWNER = (
    *(layout.CORE, layout.WORKING_MEMORY, layout.PREFERENCES, layout.DECISIONS),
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
        return bool(self) and self.names(identity(text, subject), fingerprint(text))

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
