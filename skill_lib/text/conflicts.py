"""What a merge that failed leaves behind: git's markers in a note, and a sync tool's copy beside it."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_lib.text import lexicon

_MARKER = lexicon.pattern(r"(<{7}|\|{7}|>{7})(?: |$)")
_MIDDLE = "=" * 7
_COPY = lexicon.pattern("(?i){conflict_copy}")


class Conflict(NamedTuple):
    """Indexes of its markers. `base` is `middle` unless git shows the lines that both sides began with."""

    start: int
    base: int
    middle: int
    end: int


def is_marker(line: str) -> bool:
    """Not the row of equals signs, which may underline a title."""
    return line.startswith(("<<<", "|||", ">>>")) and _MARKER.match(line) is not None


def conflicts_in(lines: list[str]) -> Iterator[Conflict]:
    start = base = middle = None
    for at, line in enumerate(lines):
        mark = line[0] if is_marker(line) or line.rstrip() == _MIDDLE else ""
        if mark == "<":
            start, base, middle = at, None, None
        elif mark == "|":
            base = at
        elif mark == "=" and middle is None:
            middle = at
        elif mark == ">" and start is not None and middle is not None:
            yield Conflict(start, base or middle, middle, at)
            start = None


def leftovers(lines: list[str]) -> set[int]:
    """The markers, and the older text between them. What either side says is the owner's."""
    if not (markers := {at for at, line in enumerate(lines) if is_marker(line)}):
        return markers
    return markers.union(*(range(found.base, found.middle + 1) for found in conflicts_in(lines)))


def sides(lines: list[str]) -> tuple[list[str], list[str]]:
    """The note as each of the two had it."""
    found, markers = list(conflicts_in(lines)), leftovers(lines)
    first = markers.union(*(range(each.middle, each.end) for each in found))
    second = markers.union(*(range(each.start, each.middle) for each in found))
    one, other = ([line for at, line in enumerate(lines) if at not in gone] for gone in (first, second))
    return one, other


def is_named_as_a_copy(name: str) -> bool:
    return _COPY.search(name) is not None
