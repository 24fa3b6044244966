"""What a line of Markdown needs from the lines around it: its lead-in, and the rest of its unit."""

from collections.abc import Sequence

from skill_lib.text import lexicon, markdown
from skill_lib.text.markdown import TEXT_DEPTH, Line, Role, indent

_NUMBER = lexicon.pattern(r"(?i)(\d{1,3})(?:\.(?!\d)|[)、）])|[-*+]? ?\*{0,2}{numbered_step}")
_LONGEST_TITLE = 200
_WRAPPED = 60  # characters; no editor wraps a shorter line
_FULL_STOP = lexicon.pattern(r"[.!?。！？]\W*$")
_FIELD = lexicon.pattern(r"[^:：]{1,28}[:：](?!/)")
_TITLE = lexicon.pattern(r"(?i)(?:title|name|subject|topic|project): *[\"']?(.+?)[\"']?$")


def is_step(line: Line) -> bool:
    return line.is_prose and _NUMBER.match(line.raw.lstrip()) is not None


def is_fence(line: Line) -> bool:
    return line.role is Role.CODE and markdown.is_fence(line.raw)


def title_in_frontmatter(lines: Sequence[Line]) -> str:
    found = (_TITLE.match(line.raw[:_LONGEST_TITLE]) for line in lines if line.role is Role.FRONTMATTER)
    return next((title[1] for title in found if title), "")


def lead_ins(lines: Sequence[Line]) -> dict[int, int]:
    """For the lines of a list, table or code block, the line of text that introduces them."""
    found: dict[int, int] = {}
    lead, is_list = None, False
    for line in lines:
        if line.role in (Role.HEADING, Role.LABEL):
            lead = None
        elif line.role is Role.TEXT and line.depth == TEXT_DEPTH:
            lead, is_list = line.at, False
        elif line.role is Role.FILLER:
            lead = None if is_list else lead
        elif lead is not None:
            found[line.at], is_list = lead, True
    return found


def speaker_of(text: str) -> str:
    """What a line opens with, up to its colon."""
    return label[0][:-1] if (label := _FIELD.match(text)) else ""


def turns(lines: Sequence[Line]) -> set[int]:
    """The lines of a dialogue, where two speakers take turns."""
    said = [(line.at, speaker_of(line.text)) for line in lines if line.is_prose]
    fours = zip(said, said[1:], said[2:], said[3:], strict=False)
    alternating = (four for four in fours if "" != four[0][1] == four[2][1] != four[1][1] == four[3][1] != "")
    return {at for four in alternating for at, _ in four}


def units(lines: Sequence[Line]) -> dict[int, int]:
    """For the lines of a procedure, a code block or a wrapped sentence, the line where that begins."""
    found: dict[int, int] = {}
    steps: Line | None = None  # the first of them
    code, after_a_gap = None, False
    for line in lines:
        if line.role is Role.FILLER:
            after_a_gap = True
            continue
        if line.role is not Role.CODE:
            code = None
            if steps and _ends(steps, line, after_a_gap=after_a_gap):
                steps = None
            steps = steps or (line if is_step(line) else None)
        elif code is None:
            code = line.at
        if (start := steps.at if steps else code) is not None:
            found[line.at] = start
        elif line.at and _goes_on(lines[line.at - 1], line):
            found[line.at] = found.setdefault(line.at - 1, line.at - 1)
        after_a_gap = False
    return found


def _goes_on(before: Line, line: Line) -> bool:
    is_open = before.role in (Role.TEXT, Role.BULLET) and not _FULL_STOP.search(before.text[-4:])
    return is_open and line.role is Role.TEXT and len(before.raw) > _WRAPPED and not _FIELD.match(line.text)


def _ends(first: Line, line: Line, *, after_a_gap: bool) -> bool:
    if line.role is Role.HEADING:
        return True
    if indent(line.raw) > indent(first.raw):
        return False
    if step := _NUMBER.match(line.raw.lstrip()):  # a list may be numbered 1, 1, 1
        return after_a_gap and step[1] == "1"
    return after_a_gap or line.role is not Role.TEXT
