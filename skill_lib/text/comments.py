"""Obsidian's `%% comments %%`, which the owner keeps from every reader."""

from collections.abc import Callable

from skill_lib.text import lexicon

_STAMPED = lexicon.pattern(r"- \[\d{4}-\d\d-\d\d[ \]]")
# Code and two of a batch file's or printf's "%%i" are no comment, and "100%%" opens none.
_COMMENT = lexicon.pattern(
    r"""(?x)`[^`]{1,500}` | %%~?[A-Za-z]\b[^%]{0,500}(?<![A-Za-z\d])(?=%%~?[A-Za-z]) (?:%%)?
    | (?P<whole>%%.*?%%) | (?<![\d+-])(?P<open>%%)"""
)


def without_comments(lines: list[str], fenced: Callable[[list[str]], set[int]]) -> list[str]:
    """Each line keeps its place. `fenced` tells which lines are code."""
    shown, code, at = list(lines), fenced(lines), 0
    while at < len(shown):
        line, below = shown[at], at + 1
        if "%%" in line and at not in code:
            rows = line.split("\n")  # an entry may have several
            inside = fenced(rows)
            kept = [(row, -1) if n in inside else _uncommented(row) for n, row in enumerate(rows)]
            shown[at], start = "\n".join(row for row, _ in kept), kept[0][1]
            if start >= 0 and len(rows) == 1 and not _STAMPED.match(line):  # an entry ends with its line
                below = _hide_from(shown, at, start)
        at = below
    return shown


def _uncommented(row: str) -> tuple[str, int]:
    """The row without its comments, and where one begins that it does not end; else -1."""
    bare = _COMMENT.sub(lambda found: "" if found["whole"] else found[0], row)
    bare = row if bare == row else bare.rstrip()
    return bare, next((found.start() for found in _COMMENT.finditer(bare) if found["open"]), -1)


def _hide_from(lines: list[str], at: int, start: int) -> int:
    """Empties a comment of several lines. Returns the index of the next line to look at."""
    end = next((below for below in range(at + 1, len(lines)) if "%%" in lines[below]), len(lines))
    if end == len(lines) and lines[at][:start].strip():  # only at a line's start does it hide the rest
        return at + 1
    lines[at:end] = [lines[at][:start].rstrip(), *[""] * (end - at - 1)]
    lines[end : end + 1] = [line.partition("%%")[2] for line in lines[end : end + 1]]
    return end
