"""Keeps a note's links and images pointing at the same files when it, or they, move."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from skill_lib.notes.identity import Superseded
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon, markdown

# Code comes first, so that a link inside it is passed over. A wikilink by name alone needs no mending.
_LINK = lexicon.pattern(
    r"""(?x)`[^`]{1,500}`
    | \]\(\ ?<(?P<bracketed>[^<>]{1,500})>
    | \]\(\ ?(?P<inline>(?:[^()"']|\([^()]{0,100}\)|(?<!\ )["']){1,500}?)(?=\ ?\)|\ ["'])
    | ^\ {0,3}\[[^\]^]{1,200}\]:\ *(?:<(?P<named>[^<>]{1,500})>|(?P<reference>\S{1,500}))
    | \b(?:src|href)=["'](?P<html>[^"']{1,500})
    | \[\[(?P<wiki>[^\[\]|/\\]{0,250}/[^\[\]|\\]{1,250})"""
)
_TARGET = re.compile(r"(?![/\\]|[a-zA-Z][\w+.-]*:)(?P<path>[^#?]+?)(?P<rest>[#?].*|:\d+)?")


class Relinker:
    def __init__(self, workspace: Workspace, moves: Mapping[str, str], corrected: Superseded) -> None:
        """`moves` has the old and new path of each note that moves. Use it before they do."""
        self._root, self._moves, self._corrected = workspace.root, moves, corrected

    def lines(self, lines: list[str], source: str, home: str) -> list[str]:
        """The lines of `source` as they should read in `home`. A corrected one stays, or it would return."""
        relinked = list(lines)
        for at, match in reversed(list(_links(lines))):
            start, end = match.span(match.lastgroup or 0)
            target = self._retargeted(lines[at][start:end], source, home, is_bare=match.lastgroup == "inline")
            if target and not self._corrected.has_line(lines[at], source):
                relinked[at] = relinked[at][:start] + target + relinked[at][end:]
        return relinked

    def moving_targets(self, lines: list[str], source: str) -> set[str]:
        """The moving notes that these lines link to."""
        found = (self._resolved(match[match.lastgroup or 0], source) for _, match in _links(lines))
        return {place[0] for place in found if place and place[0] in self._moves}

    def _resolved(self, target: str, source: str) -> tuple[str, str, str] | None:
        """The file, the folder that the link starts from, and the suffix that it leaves out."""
        if parts := _TARGET.fullmatch(target):
            for base in (posixpath.dirname(source), ""):  # agents and Obsidian also write it from the top
                for suffix in ("", ".md"):
                    path = posixpath.normpath(posixpath.join(base, unquote(parts["path"]) + suffix))
                    if os.path.exists(self._root / path):
                        return path, base, suffix
        return None

    def _retargeted(self, target: str, source: str, home: str, *, is_bare: bool) -> str | None:
        parts, place = _TARGET.fullmatch(target), self._resolved(target, source)
        if not (parts and place):
            return None
        path, base, suffix = place
        start = posixpath.dirname(home) if base == posixpath.dirname(source) else base
        if path not in self._moves and start == base:
            return None
        new = os.path.relpath(self._root / self._moves.get(path, path), self._root / start).replace(
            os.sep, "/"
        )
        new = new.removesuffix(suffix)
        if new == posixpath.normpath(unquote(parts["path"])):  # the two move together
            return None
        if "%" in target:
            new = quote(new)
        elif is_bare and " " not in target:
            new = new.replace(" ", "%20")
        return new + (parts["rest"] or "")


def _links(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    code = markdown.fenced(lines)
    for at, line in enumerate(lines):
        if at not in code and ("]" in line or "<" in line):
            yield from ((at, match) for match in _LINK.finditer(line) if match.lastgroup)
