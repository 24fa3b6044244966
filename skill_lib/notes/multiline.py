"""A text of several lines stands indented under its entry. It is read as one line that holds line breaks."""

from skill_lib.notes.marks import GOES_ON
from skill_lib.text import markdown

_INDENT = "  "
_BREAK = " ⏎ "


def unfolded(text: str, before: str = "", after: str = "") -> str:
    """As it is written, with what stands before and after it on the first line."""
    first, *rest = text.split("\n")
    if rest and not is_prose(first):
        first, rest = "", [first, *rest]
    head = " ".join(filter(None, [before, first, GOES_ON * bool(rest), after]))
    return "\n".join([head, *(line and _INDENT + line for line in rest)])


def folded(lines: list[str]) -> list[str]:
    """Each such text is in the place of its first line, and its other places are empty."""
    result = list(lines)
    for at, line in enumerate(lines):
        if GOES_ON in line and result[at]:
            head, _, after = line.partition(GOES_ON)
            rest = span(lines, at)[1:]
            body = (_without_indent(lines[n]) for n in rest)
            result[at : rest.stop] = ["\n".join([head.rstrip(), *body]) + after, *[""] * len(rest)]
    return result


def span(lines: list[str], at: int) -> range:
    """The indexes of a line and of those that go on with its text."""
    last = at
    for below in range(at + 1, len(lines)) if GOES_ON in lines[at] else ():
        if lines[below].strip():
            if not lines[below][0].isspace():
                break
            last = below
    return range(at, last + 1)


def as_read(lines: list[str]) -> list[str]:
    """A note's lines as every reader takes them."""
    return markdown.visible(folded(lines))


def rows(text: str) -> list[str]:
    """Those that say something, each with its indent."""
    return [row for row in text.split("\n") if row.strip() and not markdown.is_fence(row)]


def on_one_line(text: str) -> str:
    """Where there is room for one line only. Two commands must not read as one."""
    return _BREAK.join(" ".join(row.split()) for row in rows(text)) if "\n" in text else text


def is_prose(text: str) -> bool:
    """Whether it may follow other words. A fence or a step must begin its line."""
    return text[:1].isalnum() and not markdown.is_bullet(text)


def as_bullet(text: str) -> str:
    return "- " + f"\n{_INDENT}".join(rows(text))


def _without_indent(line: str) -> str:
    return line.removeprefix(_INDENT) if line.startswith(_INDENT) else line[1:]
