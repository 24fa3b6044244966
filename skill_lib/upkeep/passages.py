"""A hand-written note as passages that can move whole: a bullet with all under it, a paragraph, a table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import zip_longest

from skill_lib.notes import blocks
from skill_lib.notes.notebook import Notebook
from skill_lib.store.errors import Conflict
from skill_lib.store.phrase import Phrase
from skill_lib.text import markdown
from skill_lib.text.dates import DATE, dates_of
from skill_lib.text.markdown import LABEL_DEPTH, Line, Role, lines_of, text_of


@dataclass(frozen=True)
class Passage:
    span: range  # indexes of its lines
    above: tuple[Line, ...] = field(compare=False)  # its headings, outermost first
    text: str

    @property
    def headings(self) -> str:
        return "\n".join(title.raw for title in self.above)

    @property
    def day(self) -> date | None:
        """The latest date that it or its headings name."""
        matches = re.finditer(DATE, f"{self.headings}\n{self.text}")
        return max(dates_of(matches), default=None)


def passages_of(note: list[str]) -> list[Passage]:
    """All that a note says, but for its frontmatter, its headings and our block."""
    lines, ours = list(markdown.walk(note)), blocks.our_lines(note)[1]
    titles = _titles(lines)
    fixed = {*ours, *titles, *(line.at for line in lines if line.role is Role.FRONTMATTER)}
    found: list[Passage] = []
    end = 0
    for line in lines:
        has_content = line.role is not Role.FILLER or _marks_next(lines, line)
        if has_content and line.at >= end and line.at not in fixed:
            end = _end(lines, line, fixed)
            above = tuple(title for title in line.above if title.at in titles and title.at not in ours)
            found.append(Passage(range(line.at, end), above, "\n".join(note[line.at : end])))
    return found


def take_out(
    lines: list[str], passages: list[Passage], leaving: Collection[Passage]
) -> tuple[list[str], list[str]]:
    """The lines that stay, and those that leave under their headings. An emptied section goes too."""
    gone = {index for passage in leaving for index in passage.span}
    needed = {title.at for passage in passages if passage.span.start not in gone for title in passage.above}
    top = next((at for at, line in enumerate(lines) if (markdown.heading(line) or (0,))[0] == 1), None)
    emptied = (title for p in leaving for title in p.above if title.at not in needed and title.at != top)
    gone.update(*map(_span, emptied))
    staying: list[str] = []
    for index, line in enumerate(lines):
        if not line.strip() and index - 1 in gone and not (staying and staying[-1].strip()):
            gone.add(index)  # or the gaps around what left would pile up
        elif index not in gone:
            staying.append(line)
    return staying, list(_under_headings(lines, sorted(leaving, key=lambda passage: passage.span.start)))


def move_out(notebook: Notebook, path: str, note: str, leaving: Collection[Passage]) -> None:
    """Archive passages of the file `path`, which read as `note`. Call it inside a change."""
    lines = lines_of(note)
    staying, moving = take_out(lines, passages_of(lines), leaving)

    def shorten(current: str) -> str:
        if current != note:
            raise Conflict(
                Phrase("{path} changed meanwhile, so nothing was moved.", path=path), "Run the command again."
            )
        return text_of(staying)

    notebook.archive.keep(moving, path)
    notebook.workspace.edit(path, shorten, verbatim=True)


def _under_headings(lines: list[str], passages: list[Passage]) -> Iterable[str]:
    shown: set[int] = set()
    for passage in passages:
        for title in passage.above:
            if title.at not in shown:
                shown.add(title.at)
                yield from ["", *(lines[index] for index in _span(title))]
        yield from [] if markdown.is_bullet(passage.text) else [""]
        yield from (lines[index] for index in passage.span)


def _titles(lines: list[Line]) -> set[int]:
    """Headings, and labels over a list. One over nothing, such as "## Stack: Hugo", is a passage instead."""
    said = [line for line in lines if line.role is not Role.FILLER]
    titles = set()
    for line, below in zip_longest(said, said[1:]):
        if line.depth < LABEL_DEPTH:
            is_title = line.depth == 1 or (below and below.depth > line.depth)
        else:
            is_label = line.role is Role.LABEL and not line.raw[0].isspace()
            is_title = is_label and below and below.role is Role.BULLET
        if is_title:
            titles.add(line.at)
    return titles


def _span(title: Line) -> range:
    return range(title.at, title.at + 1 + title.is_underlined)


def _marks_next(lines: list[Line], line: Line) -> bool:
    """A comment just over a bullet belongs to it, as the host's mark on a promoted line does."""
    below = lines[line.at + 1 : line.at + 2]
    return line.raw.startswith("<!--") and any(other.role is Role.BULLET for other in below)


def _end(lines: list[Line], start: Line, fixed: set[int]) -> int:
    first = lines[start.at + _marks_next(lines, start)]
    end = first.at + 1
    for line in map(lines.__getitem__, range(end, len(lines))):
        if line.at in fixed:
            break
        if not line.text and line.role is Role.FILLER:
            continue
        if line.role is not Role.CODE and markdown.indent(line.raw) <= markdown.indent(first.raw):
            is_row = "|" in line.raw and first.text.startswith("|")
            starts_anew = line.role in (Role.BULLET, Role.HEADING) or _marks_next(lines, line)
            is_rule = line.role is Role.FILLER and "|" not in line.raw and "<!--" not in line.raw
            if line.at > end or (not is_row and (starts_anew or is_rule or _is_whole(lines[line.at - 1]))):
                break
        end = line.at + 1
    return end


def _is_whole(line: Line) -> bool:
    """Many write one fact to a line with no bullet; only a line that breaks off is continued by the next."""
    return line.text.endswith(tuple(".!?。！？")) and line.role is not Role.BULLET
