"""A change as lines: how it is written into a file's own bytes, and how it is taken back later."""

import codecs
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from skill_lib.store.errors import Unreadable
from skill_lib.store.phrase import Phrase
from skill_lib.text.markdown import lines_of
from skill_lib.text.secrets import redact


class Hunk(NamedTuple):
    at: int  # where `new` starts in the changed file
    old: list[str]
    new: list[str]
    after: int  # checksum of the line above, which finds the place again without storing that line


def changed_spans(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """Pairs of a span of `old` and the span of `new` that replaced it, in order and in near-linear time."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    places: dict[str, list[int]] = {}
    for index in range(head, old_end):
        places.setdefault(old[index], []).append(index)
    old_from = new_from = head
    for index in range(head, new_end):
        candidates = places.get(new[index], [])
        ahead = bisect_left(candidates, old_from)
        # A repeated line, such as a blank one, is no evidence that the lines before it were dropped.
        if ahead == len(candidates) or (candidates[ahead] > old_from and len(candidates) > 1):
            continue
        if (old_from, new_from) != (candidates[ahead], index):
            yield slice(old_from, candidates[ahead]), slice(new_from, index)
        old_from, new_from = candidates[ahead] + 1, index + 1
    if (old_from, new_from) != (old_end, new_end):
        yield slice(old_from, old_end), slice(new_from, new_end)


def between(old: list[str], new: list[str]) -> list[Hunk]:
    return [
        Hunk(added.start, old[removed], new[added], _above(new, added.start))
        for removed, added in changed_spans(old, new)
    ]


def take_back(lines: list[str], hunks: list[Hunk]) -> list[str] | None:
    """`lines` without the hunks, wherever those are now; None if their lines have changed."""
    lines = list(lines)
    for hunk in reversed(hunks):
        at = _find(lines, hunk)
        if at is None:
            return None
        lines[at : at + len(hunk.new)] = hunk.old
        # What was the last line may have neighbours now, and must not run into them.
        for seam in (at - 1, at + len(hunk.old) - 1):
            if 0 <= seam < len(lines) - 1 and not lines[seam].endswith(("\n", "\r")):
                lines[seam] += "\r\n" if lines[0].endswith("\r\n") else "\n"
    return lines


def _find(lines: list[str], hunk: Hunk) -> int | None:
    def holds(at: int) -> bool:
        return lines[at : at + len(hunk.new)] == hunk.new

    if hunk.at <= len(lines) and holds(hunk.at) and _above(lines, hunk.at) == hunk.after:
        return hunk.at
    places = [at for at in range(len(lines) + 1) if lines[at : at + 1] == hunk.new[:1] or not hunk.new]
    return min(
        filter(holds, places),
        key=lambda at: (_above(lines, at) != hunk.after, abs(at - hunk.at)),
        default=None,
    )


def _above(lines: list[str], at: int) -> int:
    return zlib.crc32(lines[at - 1].encode("utf-8", "surrogateescape")) if at else 0


def decode(data: bytes, name: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable(
            Phrase(
                "{name} is not UTF-8 ({reason} at byte {start}).",
                name=name,
                reason=Phrase(error.reason),
                start=error.start,
            ),
            "Save it as UTF-8 in an editor; until then only search reads it, and nothing writes to it.",
        ) from error
    return with_lf(text)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode_edit(data: bytes, old: str, new: str, *, verbatim: bool) -> bytes:
    """The file `data`, which reads as `old`, changed to read as `new`. New lines lose their secrets."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    raw = data[len(bom) :].splitlines(keepends=True)
    line_end = "\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else "\n"
    before, after = lines_of(old), lines_of(new)
    theirs = set(before)
    pieces: list[bytes] = []
    copied = 0
    for removed, added in changed_spans(before, after):
        pieces += raw[copied : removed.start]
        copied = removed.stop
        lines = [line if verbatim or line in theirs else redact(line) for line in after[added]]
        if lines and pieces and not pieces[-1].endswith((b"\n", b"\r")):
            pieces.append(line_end.encode())
        pieces += [(line + line_end).encode("utf-8", "replace") for line in lines]
    return bom + b"".join(pieces + raw[copied:])
