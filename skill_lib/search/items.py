"""The lines of a note that say something, each with what it stands under and what it belongs to."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from skill_lib.notes import blocks
from skill_lib.notes.entries import parse_entry
from skill_lib.notes.marks import split_marks
from skill_lib.search.hits import Trait
from skill_lib.search.quoting import CLOSE, OPEN
from skill_lib.text import markdown, outline
from skill_lib.text.budget import clip
from skill_lib.text.markdown import LABEL_CHARS, Role, cells
from skill_lib.text.properties import ALIASES, TAGS, Property, properties_of, tags_in
from skill_lib.text.secrets import MASK, redact

_LEAD_CHARS = 600
_TITLE_WITH_FACT = re.compile(r"[:：] ?\S.|.{40}")  # "## Stack: Hugo" is a fact; "## Stack" is not
_MERE_LABEL = re.compile(r".{1,18}[:：]\**")
_SAYS_SOMETHING = re.compile(r"[^\W_]")
_NUMBERED = re.compile(r"\d{1,3}[.)、）]")
_MACHINE_LINE = re.compile(
    r"(?:\w{1,12}: ?)?\W{0,3}(?:HEARTBEAT_OK|NO_REPLY)\W{0,3}$|`{3}\S*$|~{3}\S*$|</?\w+ ?/?>$"
    r"|\*\*(?:Session Key|Session ID|Logged|Priority|Area)(?:\*\*:|:\*\*)"
    r"|\*\*Status\*\*: (?:pending|candidate|in_progress|resolved|wont_fix|promoted)$|Recurrence-Count: \d+$"
    r"|Source: (?:chat #\w+|tool call)$|Last-Seen: [\d:T+-]+$"
)
_MACHINE_MARKS = re.compile(
    r" ?<!-- (?:source:|trigger:|importance:|openclaw-|memory-system)[^>]{0,300}-->"
    r"| ?\[score=[\d.]+ [^\]]{0,300}\]"
)
# Where a span that is not the owner's knowledge begins, and the line that ends it.
_HIDDEN_SPANS = (
    (re.compile(blocks.BEGIN), re.compile(blocks.END)),
    (re.compile(OPEN), re.compile(CLOSE)),
    (
        re.compile(r"\(untrusted(?: metadata|, for context)\):$|^(?:\w+: )?Conversation info:$"),
        re.compile("^```$"),
    ),
    (re.compile("-----BEGIN[ A-Z0-9]{0,30}PRIVATE KEY[ A-Z]{0,10}-----$"), re.compile("-----END")),
)
# A property that only a program reads, or that dates the note.
_BOOKKEEPING = re.compile(
    r"(?i)(?:date|created|updated|modified).*|generator|origin|u?u?id|cssclass(?:es)?|layout|publish|position"
)
_TRAITS = {Role.HEADING: Trait.HEADING, Role.LABEL: Trait.HEADING, Role.CODE: Trait.CODE}
_HEADER_CHARS = 200
_MOST_BARE = 12
MOST_TAGS = 30  # of a line, or of a note; every line under it has them too
_LONGEST_SPAN = 120  # an opening with no end in sight hides only itself


class Item(NamedTuple):
    number: int  # 1-based
    text: str  # secrets masked
    above: tuple[str, ...]
    traits: int
    # As in a `Chunk`.
    lead: str
    header: str
    unit: int
    frame: str
    hashtags: tuple[str, ...] = ()


def items_of(lines: list[str]) -> Iterator[Item]:
    """The lines that say something, each with the headings, parent bullets or table header above it.

    `lines` are those of `multiline.as_read`.
    """
    hidden = _hidden_lines(lines)
    lines = ["" if index in hidden else cleaned(line) for index, line in enumerate(lines)]
    titles: dict[int, str] = {}  # what each line is called by those under it
    walked = list(markdown.walk(lines))
    title, turns = outline.title_in_frontmatter(walked), outline.turns(walked)
    lead_ins, units = outline.lead_ins(walked), outline.units(walked)
    masked: dict[int, str] = {}
    tagged: dict[int, list[str]] = {}
    yield from filter(None, (_property(each, title) for each in properties_of(lines)))
    for line in walked:
        is_numbered = line.role is Role.BULLET and _NUMBERED.match(line.raw.strip())
        text = line.raw.strip() if is_numbered else line.text
        if line.role is Role.FRONTMATTER or not _says_something(text):
            continue
        if line.role is Role.TABLE_HEADER:
            titles[line.at] = clip(" ".join(cells(text)), LABEL_CHARS)
            continue
        above = tuple(titles[parent.at] for parent in line.above if parent.at in titles)
        header = line.above[-1].text if line.role is Role.ROW else ""
        if header:
            text = _masked_row(cells(header), text)
        elif above and " " not in text:
            text = _masked_under(above[-1], text)
        titles[line.at] = clip(text.strip("*#:： "), LABEL_CHARS)
        masked[line.at] = text
        if "#" in text and line.role is not Role.CODE:
            tagged[line.at] = tags_in(text)[:MOST_TAGS]
        if _is_content(line, text, lines):
            lead = masked.get(lead_ins.get(line.at, -1), title)[:_LEAD_CHARS]
            unit = units.get(line.at, -1) + 1
            frame = _frame(line, walked) if line.role is Role.CODE else ""
            traits = _TRAITS.get(line.role, 0) | Trait.TURN * (line.at in turns)
            traits |= Trait.STEP * outline.is_step(line)
            tags = tuple(tag for each in (line, *line.above) for tag in tagged.get(each.at, ()))
            yield Item(line.at + 1, text, above, traits, lead, clip(header, _HEADER_CHARS), unit, frame, tags)


def _property(found: Property, title: str) -> Item | None:
    values = ", ".join(_masked_under(found.key, value) for value in found.values if value)
    if _BOOKKEEPING.fullmatch(found.key) or not _SAYS_SOMETHING.search(values):
        return None
    text, is_a_name = redact(f"{found.key}: {values}"), values == title or found.key.lower() in ALIASES + TAGS
    return Item(found.span.start + 1, text, (), Trait.NAME * is_a_name, title * (values != title), "", 0, "")


def _frame(line: markdown.Line, walked: list[markdown.Line]) -> str:
    """The bare brackets and tags around a line of code, which no chunk holds. Its own row has its indent."""

    def is_bare(other: markdown.Line) -> bool:
        return other.role is Role.CODE and not (outline.is_fence(other) or _says_something(other.text))

    before = list(takewhile(is_bare, walked[max(line.at - _MOST_BARE, 0) : line.at][::-1]))
    before = before[::-1] if outline.is_fence(walked[line.at - len(before) - 1]) else []
    after = takewhile(is_bare, walked[line.at + 1 : line.at + 1 + _MOST_BARE])
    above, below = ([row.raw.rstrip()[:LABEL_CHARS] for row in rows if row.text] for rows in (before, after))
    return "\n".join([*above, " " * markdown.indent(line.raw), *below])


def _says_something(text: str) -> bool:
    return bool(_SAYS_SOMETHING.search(text)) and not _MACHINE_LINE.match(text)


def cleaned(line: str) -> str:
    line = _MACHINE_MARKS.sub("", split_marks(line)[0]) if "<!--" in line or "[score=" in line else line
    return line and redact(markdown.without_inline_files(line.replace("\0", "")))


def _is_content(line: markdown.Line, text: str, lines: list[str]) -> bool:
    if line.role is Role.HEADING:
        return bool(_TITLE_WITH_FACT.search(text)) or (line.depth > 1 and _is_empty_section(line, lines))
    return not (line.role is Role.FILLER or (line.role is Role.LABEL and _MERE_LABEL.fullmatch(text)))


def _hidden_lines(lines: list[str]) -> set[int]:
    hidden: set[int] = set()
    for index, line in enumerate(lines):
        if index in hidden or not ("<" in line or "-----" in line or line.rstrip().endswith(":")):
            continue
        for opening, closing in _HIDDEN_SPANS:
            if opening.search(line.strip()):
                longest = 1 if parse_entry(line).is_captured else _LONGEST_SPAN  # a message is one line
                ahead = range(index, min(index + longest, len(lines)))
                end = next((at for at in ahead if closing.search(lines[at].strip())), index)
                hidden.update(range(index, end + 1))
    return hidden


def _is_empty_section(heading: markdown.Line, lines: list[str]) -> bool:
    """Whether a heading has nothing under it, so that no line would lead a search to it."""
    following = next((line for line in lines[heading.at + 1 : heading.at + 5] if line.strip()), "#  ")
    title = markdown.heading(following)
    return bool(title and title[0] <= heading.depth)


def _masked_row(header: list[str], row: str) -> str:
    for column, cell in zip(header, cells(row), strict=False):
        if cell and (masked := _masked_under(column, cell)) != cell:
            row = row.replace(cell, masked)
    return row


def _masked_under(label: str, value: str) -> str:
    """A bare value is a secret if its column or parent is called "password"."""
    return MASK if value.isascii() and redact(f"{label}: {value}").endswith(f": {MASK}") else value
