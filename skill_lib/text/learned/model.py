"""A linear model, and the file that holds its weights."""

import math
from array import array
from binascii import a2b_base64
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import count, takewhile
from operator import mul
from pathlib import Path
from zlib import crc32

FOLDER = Path(__file__).with_name("models")
WEIGHT_UNIT = 0.002  # weights are stored as whole numbers of this, in 16 bits
BIAS = "#bias"
_LINE_BYTES = 57  # in a line of base64
_FEW_ROWS = 200  # one search needs no more, and so need not load them all


class Table:
    """Rows of bytes by name. The file is base64: their number, the names' sorted hashes, and the rows.

    It is text because ClawHub ships nothing else. A dict would take five times the memory.
    """

    def __init__(self, name: str) -> None:
        self._path = FOLDER / f"{name}.txt"
        self._rows_at = 4 + 4 * int.from_bytes(self._read(0, 4), "little")
        self._keys = memoryview(self._read(4, self._rows_at)).cast("I")
        with self._path.open("rb") as file:
            lines = (self._path.stat().st_size - 1) // len(file.readline())
        size = lines * _LINE_BYTES + len(self._read(lines * _LINE_BYTES, (lines + 1) * _LINE_BYTES))
        self._width = (size - self._rows_at) // len(self._keys)
        self._rows, self._asked = b"", 0

    def get(self, name: str) -> bytes | None:
        at = bisect_left(self._keys, key := key_of(name))
        if at == len(self._keys) or self._keys[at] != key:
            return None
        start, end = at * self._width, (at + 1) * self._width
        if not self._rows:
            self._asked += 1
            if self._asked <= _FEW_ROWS:
                return self._read(self._rows_at + start, self._rows_at + end)
            self._rows = self._read(self._rows_at, self._rows_at + len(self._keys) * self._width)
        return self._rows[start:end]

    def _read(self, start: int, end: int) -> bytes:
        """Only the lines that hold those bytes are decoded."""
        first, skipped = divmod(start, _LINE_BYTES)
        with self._path.open("rb") as file:
            line = len(file.readline())
            file.seek(first * line)
            text = file.read((end // _LINE_BYTES - first + 1) * line)
        return a2b_base64(text)[skipped : skipped + end - start]


class Model:
    """It sees features that are there or not, by name, and numbers, by position."""

    def __init__(self, name: str) -> None:
        self._table = Table(name)

    def scores(self, names: Iterable[str] = (), numbers: Sequence[float] = ()) -> list[float]:
        """One for each class."""
        rows = array("h", b"".join(filter(None, map(self._table.get, (BIAS, *names)))))
        classes = len(self.weights)
        return [
            WEIGHT_UNIT * sum(rows[at::classes]) + sum(map(mul, numbers, weights))
            for at, weights in enumerate(self.weights)
        ]

    def chances(self, names: Iterable[str] = (), numbers: Sequence[float] = ()) -> list[float]:
        return softmax(self.scores(names, numbers))

    @cached_property
    def weights(self) -> list[list[float]]:
        """Of the numbers, for each class."""
        found = takewhile(bool, (self._table.get(f"#{at}") for at in count()))
        rows = array("h", b"".join(filter(None, found)))
        classes = len(self._table.get(BIAS) or b"") // rows.itemsize
        return [[WEIGHT_UNIT * weight for weight in rows[at::classes]] for at in range(classes)]


model = cache(Model)


def key_of(name: str) -> int:
    return crc32(name.encode("utf-8", "replace"))


def softmax(scores: Sequence[float]) -> list[float]:
    top = max(scores, default=0)
    odds = [math.exp(score - top) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
