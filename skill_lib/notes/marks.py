"""What an entry says of itself and of others: `new ← ~~old~~ <!-- memory-system: replaces=… at=… -->`."""

import re
from typing import NamedTuple

QUOTED_CHARS = 120  # of what an entry replaces
OPENING = "<!-- memory-system: "
COMMENT = rf"{OPENING}(?:\w+=\S+ )+-->"
_COMMENT = re.compile(COMMENT)
_QUOTE_START, _QUOTE_END = "← ~~", "~~"

BY_MODEL = "model"
# On the first line of a text that goes on in the indented lines under it.
GOES_ON = "<!-- memory-system:more -->"


class Marks(NamedTuple):
    """Other lines are named by their identities."""

    kind: str = ""  # of statement, as it was read
    about: str = ""  # its topic
    until: str = ""  # an event's last day
    follows: tuple[str, ...] = ()  # what it likely replaces
    replaces: tuple[str, ...] = ()  # what it surely does
    revives: tuple[str, ...] = ()  # what was replaced, and holds again
    at: str = ""  # when it was said
    by: str = ""  # `BY_MODEL`, if reflection wrote it
    typed: tuple[str, ...] = ()  # in the log: the characters before and after what was pasted
    was: str = ""  # the replaced words, for a reader

    @property
    def corrects(self) -> bool:
        return bool(self.replaces or self.revives)

    def __str__(self) -> str:
        values = (value if isinstance(value, str) else ",".join(value) for value in self[:-1])
        fields = [f"{name}={value}" for name, value in zip(self._fields, values, strict=False) if value]
        quote = f"{_QUOTE_START}{self.was.replace('~', '').replace('←', '<-')}{_QUOTE_END} " * bool(self.was)
        return f"{quote}{OPENING}{' '.join(fields)} -->" if fields else ""


NO_MARKS = Marks()


def split_marks(line: str) -> tuple[str, Marks]:
    """The line without its marks, wherever they stand in it, and the marks."""
    if OPENING not in line or not (comment := _COMMENT.search(line)):
        return line, NO_MARKS
    before, was = split_quote(line[: comment.start()].rstrip())
    given = dict(field.split("=", 1) for field in comment[0].split() if "=" in field)
    known = {
        name: given[name] if isinstance(default, str) else tuple(given[name].split(","))
        for name, default in Marks._field_defaults.items()
        if name in given
    }
    return before + line[comment.end() :], Marks(**known)._replace(was=was)  # type: ignore[arg-type]


def split_quote(text: str) -> tuple[str, str]:
    """The text without the words that it shows as replaced, and those."""
    start, end = text.rfind(_QUOTE_START), text.rfind(_QUOTE_END)
    if not 0 <= start <= end - len(_QUOTE_START):
        return text, ""
    return text[:start].rstrip() + text[end + len(_QUOTE_END) :], text[start + len(_QUOTE_START) : end]


def with_marks(line: str, marks: Marks) -> str:
    """The line with these marks in place of its own. They stand before its source."""
    text, comment, source = split_marks(line)[0].partition(" <!-- source: ")
    return f"{text} {marks}".rstrip() + comment + source
