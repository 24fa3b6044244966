"""Our marked block in a note that is otherwise the owner's."""

from itertools import pairwise

from skill_lib.text import conflicts, lexicon, markdown
from skill_lib.text.markdown import lines_of, text_of

BEGIN = "<!-- memory-system:begin -->"
END = "<!-- memory-system:end -->"
_MARKER = lexicon.pattern(r"(?i)\s*<!--\s*memory-system\s*:\s*(begin|end)\s*-{0,2}>?\s*")


def find_markers(lines: list[str]) -> list[tuple[int, bool]]:
    """Each marker's index, and whether it begins a block. One quoted in code or prose is not a marker."""
    hidden = markdown.fenced(lines)
    found = ((index, _MARKER.fullmatch(line)) for index, line in enumerate(lines) if index not in hidden)
    return [(index, marker[1].lower() == "begin") for index, marker in found if marker]


def whole_blocks(markers: list[tuple[int, bool]]) -> list[range]:
    """The lines between each begin and the end that follows it."""
    pairs = pairwise(markers)
    return [range(first + 1, second) for (first, begins), (second, again) in pairs if begins and not again]


def split_block(text: str) -> tuple[list[str], list[str]]:
    """The lines inside our block, and the owner's. Where a marker is lost, all count as the owner's."""
    lines = lines_of(text)
    (inside, ours), left = our_lines(lines), conflicts.leftovers(lines)
    theirs = [line for index, line in enumerate(lines) if index not in ours]
    return [lines[index] for index in inside if index not in left], theirs


def with_block(text: str, content: list[str] | None) -> str:
    """`text` with our block holding `content`, in its old place or at the end. None removes the block."""
    lines = lines_of(text)
    return put_block(lines, our_lines(lines)[1], content)


def put_block(lines: list[str], ours: set[int], content: list[str] | None) -> str:
    """The block takes the place of the lines numbered in `ours`."""
    at = min(ours, default=len(lines))
    theirs = [line for index, line in enumerate(lines) if index not in ours]
    return text_of([*theirs[:at], *([] if content is None else [BEGIN, *content, END]), *theirs[at:]])


def has_conflict(text: str) -> bool:
    """Whether a merge left its markers in our block."""
    lines = lines_of(text)
    return not our_lines(lines)[1].isdisjoint(conflicts.leftovers(lines))


def our_lines(lines: list[str]) -> tuple[list[int], set[int]]:
    """The indexes of the lines inside our block, and of those with its markers and a merge's around it."""
    markers = find_markers(lines)
    inside = [index for block in whole_blocks(markers) for index in block]
    ours = {*inside, *(index for index, _ in markers)}
    return inside, ours | around(lines, ours)


def around(lines: list[str], ours: set[int]) -> set[int]:
    """The markers of each conflict that is about those lines alone, with the older text between them."""
    found: set[int] = set()
    for start, base, middle, end in conflicts.conflicts_in(lines):
        both = (*range(start + 1, base), *range(middle + 1, end))
        if ours.intersection(range(start, end)) and all(at in ours or not lines[at].strip() for at in both):
            found.update((start, *range(base, middle + 1), end))
    return found
