"""A note's lines that say something, each with the headings, parent bullets or table header above it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skill_lib.notes import blocks
from skill_lib.search.quoting import CLOSE, OPEN
from skill_lib.text import markdown
from skill_lib.text.budget import clip
from skill_lib.text.markdown import LABEL_CHARS, Role
from skill_lib.text.secrets import MASK, redact

_TELLING_TITLE = re.compile(r"[:：] ?\S.|.{40}")  # "## Stack: Hugo" is a fact; "## Stack" is not
_MERE_LABEL = re.compile(r".{1,18}[:：]\**")
_SAYS_SOMETHING = re.compile(r"[^\W_]")
_NUMBERED = re.compile(r"\d{1,3}[.)、）]")
_MACHINE_LINE = re.compile(
    r"(?:\w{1,12}: ?)?\W{0,3}(?:HEARTBEAT_OK|NO_REPLY)\W{0,3}$|`{3}\S*$|~{3}\S*$|</?\w+ ?/?>$"
    r"|\*\*(?:Session Key|Session ID|Logged|Priority|Area)(?:\*\*:|:\*\*)"
    r"|\*\*Status\*\*: (?:pending|in_progress|resolved|wont_fix|promoted)$|Recurrence-Count: \d+$"
)
_MACHINE_MARKS = re.compile(
    r" ?<!-- (?:source:|trigger:|importance:|openclaw-|memory-system)[^>]{0,300}-->"
    r"| ?\[score=[\d.]+ [^\]]{0,300}\]"
)
# Where a stretch that is not the owner's knowledge begins, and the line that ends it.
_NOT_NOTES = (
    (re.compile(blocks.BEGIN), re.compile(blocks.END)),
    (re.compile(OPEN), re.compile(CLOSE)),
    (
        re.compile(r"\(untrusted(?: metadata|, for context)\):$|^(?:\w+: )?Conversation info:$"),
        re.compile("^```$"),
    ),
    (re.compile("-----BEGIN[ A-Z0-9]{0,30}PRIVATE KEY[ A-Z]{0,10}-----$"), re.compile("-----END")),
)
_LONGEST_STRETCH = 120  # an opening with no end in sight hides only itself


class Item(NamedTuple):
    number: int  # 1-based
    text: str  # secrets masked
    above: tuple[str, ...]
    is_heading: bool = False


def outline(lines: list[str]) -> Iterator[Item]:
    hidden = _not_notes(lines)
    lines = ["" if index in hidden else _cleaned(line) for index, line in enumerate(lines)]
    titles: dict[int, str] = {}  # what each line is called by those under it
    for line in markdown.walk(lines):
        text = (
            line.raw.strip() if line.role is Role.BULLET and _NUMBERED.match(line.raw.strip()) else line.text
        )
        if line.role is Role.FRONTMATTER or not _SAYS_SOMETHING.search(text) or _MACHINE_LINE.match(text):
            continue
        if line.role is Role.TABLE_HEADER:
            titles[line.at] = clip(" ".join(_cells(text)), LABEL_CHARS)
            continue
        above = tuple(titles[parent.at] for parent in line.above if parent.at in titles)
        if line.role is Role.ROW:
            text = _masked_row(_cells(line.above[-1].text), text)
        elif above and " " not in text:
            text = _masked_under(above[-1], text)
        titles[line.at] = clip(text.strip("*#:： "), LABEL_CHARS)
        if _tells(line, text, lines):
            yield Item(line.at + 1, text, above, line.role in (Role.HEADING, Role.LABEL))


def _cleaned(line: str) -> str:
    return line and redact(_MACHINE_MARKS.sub("", line) if "<!--" in line or "[score=" in line else line)


def _tells(line: markdown.Line, text: str, lines: list[str]) -> bool:
    if line.role is Role.HEADING:
        return bool(_TELLING_TITLE.search(text)) or (line.depth > 1 and _is_bare(lines, line.at, line.depth))
    return not (line.role is Role.FILLER or (line.role is Role.LABEL and _MERE_LABEL.fullmatch(text)))


def _not_notes(lines: list[str]) -> set[int]:
    hidden: set[int] = set()
    for index, line in enumerate(lines):
        if index in hidden or not ("<" in line or "-----" in line or line.rstrip().endswith(":")):
            continue
        for opening, closing in _NOT_NOTES:
            if opening.search(line.strip()):
                ahead = range(index, min(index + _LONGEST_STRETCH, len(lines)))
                end = next((at for at in ahead if closing.search(lines[at].strip())), index)
                hidden.update(range(index, end + 1))
    return hidden


def _is_bare(lines: list[str], index: int, level: int) -> bool:
    """Whether a heading has nothing under it, so that no line would lead a search to it."""
    following = next((line for line in lines[index + 1 : index + 5] if line.strip()), "#  ")
    title = markdown.heading(following)
    return bool(title and title[0] <= level)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def _masked_row(header: list[str], row: str) -> str:
    for column, cell in zip(header, _cells(row), strict=False):
        if cell and (masked := _masked_under(column, cell)) != cell:
            row = row.replace(cell, masked)
    return row


def _masked_under(label: str, value: str) -> str:
    """A bare value is a secret if its column or parent is called "password"."""
    return MASK if value.isascii() and redact(f"{label}: {value}").endswith(f": {MASK}") else value
