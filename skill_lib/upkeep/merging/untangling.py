"""Puts right what git's `union` merge made of a note.

Git keeps every line of both sides. So it brings back a line that one side deleted where the other wrote
beside it, and it weaves two new entries into each other where they have lines in common. We merge the same
versions by whole entries. No line is ever made up, and none goes that git's history lacks.
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

from skill_lib.upkeep.merging.git import Merge, Repository
from skill_lib.upkeep.merging.pieces import first_line, keyed, lines_in, merged
from skill_lib.upkeep.merging.versions import kind_of

_DEEPEST = 4  # what is older than that is in both bases alike


class Versions(NamedTuple):
    base: list[str]
    first: list[str]  # the side that changed it first
    second: list[str]
    result: list[str]  # as git had it
    passing: set[str]  # lines that a side had on its way, which a rebase may leave behind
    since: set[str]  # lines that were added after the merge


def versions_of(git: Repository, merge: Merge, path: str, present: list[str], depth: int = 0) -> Versions:
    result = git.lines(merge.result, path) if merge.result else present
    since = git.added(path, [merge.result], ["HEAD"]) if merge.result and not depth else set()
    base, (first, second) = _base_of(git, merge, path, depth), _sides_of(git, merge, path)
    return Versions(base, first, second, result, git.added(path, merge.bases, merge.sides), since)


def _base_of(git: Repository, merge: Merge, path: str, depth: int = 0) -> list[str]:
    """What both sides began with. That may be a merge that was never put right, or two commits."""
    if len(merge.bases) > 1 and depth < _DEEPEST:
        older = git.merge("", *merge.bases[:2])
        versions = _base_of(git, older, path, depth + 1), *_sides_of(git, older, path)
        return list(lines_in(kind_of(path).merged(*versions)))
    lines = git.lines("".join(merge.bases[:1]), path)
    if lines and not depth and (joined := git.joined_by(merge.bases[0], path)):
        return untangled(path, versions_of(git, joined, path, lines, depth + 1), lines)
    return lines


def _sides_of(git: Repository, merge: Merge, path: str) -> list[list[str]]:
    return [git.lines(side, path) for side in sorted(merge.sides, key=partial(git.last_change, path=path))]


def untangled(path: str, versions: Versions, present: list[str]) -> list[str]:
    """The present lines without the merge's faults. An entry that was touched since is left alone."""
    kind, (base, first, second, result, passing, since) = kind_of(path), versions
    known, held = {*base, *first, *second, *passing, ""}, {*present, ""}
    joined, now = kind.pieces(result), kind.pieces(present)
    touched = {first_line(piece) for piece in Counter(joined) - Counter(now)}
    touched |= {first_line(p) for p in joined if first_line(p) in since or not known.issuperset(p)}
    wanted = [
        tuple(line for line in piece if line in held)
        for piece in kind.merged(base, first, second)
        if first_line(piece) in held and first_line(piece) not in touched
    ]
    untouched = [piece for piece in joined if first_line(piece) not in touched]
    then, right, own = (keyed(pieces, tuple) for pieces in (untouched, wanted, now))
    return list(lines_in(merged(then, right, own, lambda _, one, __: one)))
