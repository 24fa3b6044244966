"""Markdown links, `[[wikilinks]]` and bare paths, resolved to where their notes are now."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from skill_lib.search.citations import Citation, stem
from skill_lib.search.names import Names
from skill_lib.store import layout
from skill_lib.text.terms import fold

_REFERENCE = re.compile(
    r"""\[\[(?P<wikilink>[^\[\]|\#]+)[^\[\]]*\]\]
      | \]\(<?(?P<link>[^()<>\#"]+?)(?:\#[^()]*|>?(?:\ "[^"]*")?)\)
      | `(?P<quoted>[^`]+\.md)(?::\d+)?`
      | (?P<path>(?:(?<![a-z])memory/|\.learnings/|(?<![\w./:-])(?=[\w.])(?a:[\w.]))
                 [\w./~-]{0,200}\.md)(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)


class References:
    def __init__(self, paths: Collection[str], moved: dict[str, str], names: Names) -> None:
        self._names = names
        self._came_from = {new: old for old, new in moved.items()}
        # A note that stands at an old path now wins over the one that was archived from there.
        self._paths = {fold(old): new for old, new in moved.items() if new in paths}
        self._paths |= {fold(path): path for path in paths}
        self._by_stem: dict[str, set[str]] = {}
        for known_as, path in self._paths.items():
            self._by_stem.setdefault(stem(known_as), set()).add(path)

    def made_by(self, line: Citation) -> Iterator[tuple[str, str]]:
        """The id of each thing that a line points at, with the kind of link."""
        if "[[" not in line.text and "](" not in line.text and ".md" not in line.folded:
            return
        for match in _REFERENCE.finditer(line.text):
            if match["wikilink"]:
                name = self._names.get(match["wikilink"])
                target = self.note(match["wikilink"], line.source) or (name and name.id)
            else:
                target = self.note(unquote(match["link"] or match["quoted"] or match["path"]), line.source)
            if target:
                yield target, "wikilink" if match["wikilink"] else "link"

    def note(self, written: str, source: str = "") -> str | None:
        """The note that `written` names, from where `source` is or was, or else by its name alone."""
        if "://" in written:
            return None
        wanted = fold(written).strip().replace("\\", "/").lstrip("/")
        wanted += "" if wanted.endswith((".md", ".markdown")) else ".md"
        folders = (posixpath.dirname(self._came_from.get(source, source)), "", layout.NOTES)
        for folder in map(fold, folders):
            if found := self._paths.get(posixpath.normpath(posixpath.join(folder, wanted))):
                return found
        namesakes = self._by_stem.get(stem(wanted), set())
        return next(iter(namesakes)) if len(namesakes) == 1 else None
