"""A note as the pieces that must stay whole in a merge, and a merge of two versions piece by piece."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count

from skill_lib.notes import blocks
from skill_lib.text import markdown

Piece = tuple[str, ...]  # its lines, after any empty ones above it
Keyed = dict[tuple[Hashable, int], Piece]  # in order; the number tells namesakes apart
Join = Callable[[Piece, Piece, Piece], Piece]  # of what was there, if anything, and both changes to it


def pieces_of(lines: Iterable[str], *, section: str = "") -> list[Piece]:
    """A line with what is indented or fenced under it, or a `section` title with all under it."""
    lines = list(lines)
    code = markdown.fenced(["" if line[:1].isspace() else line for line in lines])
    found: list[list[str]] = []
    gap: list[str] = []
    in_section = False
    for at, line in enumerate(lines):
        if not line.strip():
            gap.append(line)
            continue
        is_title = bool(section) and line.startswith(section) and at not in code
        ends_a_part = section.startswith("###") and line.startswith(("#", "---"))
        in_section = in_section and not (is_title or ends_a_part or line in (blocks.BEGIN, blocks.END))
        if not (found and (in_section or at in code or line[0].isspace())):
            found.append([])
        found[-1] += [*gap, line]
        gap, in_section = [], in_section or is_title
    return [tuple(piece) for piece in (*found, gap) if piece]


def lines_in(pieces: Iterable[Piece]) -> Piece:
    return tuple(line for piece in pieces for line in piece)


def first_line(piece: Piece) -> str:
    return next(filter(str.strip, piece), "")


def keyed(pieces: Iterable[Piece], key: Callable[[Piece], Hashable], *, under_titles: bool = False) -> Keyed:
    """`under_titles`, the same line under two headings is two things."""
    found: Keyed = {}
    seen, titles = Counter[Hashable](), list[tuple[int, str]]()
    for piece in pieces:
        title = markdown.heading(first_line(piece)) if under_titles else None
        titles = [above for above in titles if not title or above[0] < title[0]]
        seen[name := (*titles[-1:], key(piece))] += 1
        found[name, seen[name]] = piece
        titles += [title] if title and title[0] > 1 else []
    return found


def merged(base: Keyed, first: Keyed, second: Keyed, join: Join) -> list[Piece]:
    """Each side's changes. What one removed stays only if the other changed it."""
    first, second = _numbered_as(base, first), _numbered_as(base, second)

    def outcome(key: tuple[Hashable, int]) -> Piece:
        old, one, other = (version.get(key, ()) for version in (base, first, second))
        if _alike(one, old) or _alike(one, other):
            return other
        return one if _alike(other, old) else join(old, one, other) if one and other else one or other

    # What only the second has goes before the next piece that both have, and so after the first's own.
    before: dict[object, list[tuple[Hashable, int]]] = defaultdict(list)
    following = None
    for key in reversed(second):
        if key not in first:
            before[following].append(key)
        else:
            following = key
    order = [each for key in (*first, None) for each in (*reversed(before[key]), key) if each]
    return list(filter(None, map(outcome, order)))


def _numbered_as(base: Keyed, side: Keyed) -> Keyed:
    """Or a piece whose namesake was removed would pass for a change to that one."""
    places: dict[tuple[Hashable, Piece], list[int]] = defaultdict(list)
    for (name, number), piece in reversed(base.items()):
        places[name, _said(piece)].append(number)
    same = {key: at.pop() for key, piece in side.items() if (at := places.get((key[0], _said(piece))))}
    taken, last, renumbered = {(name, at) for (name, _), at in same.items()}, Counter[Hashable](), {}
    for (name, number), piece in side.items():
        if (name, number) not in same:
            last[name] = next(at for at in count(last[name] + 1) if (name, at) not in taken)
        renumbered[name, same.get((name, number), last[name])] = piece
    return renumbered


def _said(piece: Piece) -> Piece:
    return tuple(filter(str.strip, piece))


def _alike(one: Piece, other: Piece) -> bool:
    return bool(one) == bool(other) and _said(one) == _said(other)
