"""What words mean, with no embedding model: for each common word, the signs of its vector in that model."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from math import hypot
from typing import NamedTuple

from skill_lib.text.learned.model import Table, key_of
from skill_lib.text.terms import STOP_WORDS, is_cjk, phrases, rough_stem, runs, terms

BITS = 256
RARITY_UNIT = 1 / 255  # a row's first byte says how rare the word is
LONGEST_WORD = 4  # in Chinese characters
_MOST_WORDS = 40  # of a text
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "er")
_CHANCE = 0.2  # the agreement of two words that chance seldom passes
_LEVELS = 5  # of a word's weight in a sum: `_MOST_WORDS` of the highest fit a byte
_ZEROS = int.from_bytes(b"0" * BITS, "big")


class Word(NamedTuple):
    text: str
    signs: int  # 0 for a word that the table lacks
    rarity: float  # 0 to 1


class Meaning:
    """A text's content words."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = list(dict.fromkeys(_words(text)))[:_MOST_WORDS]
        self._signs = [word.signs for word in self.words if word.signs]

    @cached_property
    def stems(self) -> dict[str, float]:
        """What is matched letter by letter, with its rarity. A Chinese name is known only by its pairs."""
        pairs = dict.fromkeys(filter(is_cjk, terms(self.text)), 0.5) if is_cjk(self.text) else {}
        return pairs | {rough_stem(word.text): word.rarity for word in self.words}

    @cached_property
    def figures(self) -> set[str]:
        return set(re.findall(r"\d+", self.text))

    @cached_property
    def signs(self) -> int:
        """Of the whole text. A name that the table lacks still makes two texts alike."""
        sums, half = _sums([word._replace(signs=word.signs or _made_up(word.text)) for word in self.words])
        return int(sums.translate(b"0" * (int(half) + 1) + b"1" * (255 - int(half))), 2)

    def vector(self) -> list[float]:
        """The words' sum by rarity, of length 1."""
        sums, half = _sums(self.words)
        centred = [part - half for part in sums]
        length = hypot(*centred) or 1
        return [part / length for part in centred]

    def likeness(self, other: "Meaning") -> float:
        """From about 0 for unrelated texts to 1."""
        return likeness(self.signs, other.signs) if self.words and other.words else 0.0

    def nearness(self, word: Word) -> float:
        """How near our nearest word is to this one, from 0 to 1."""
        if not (word.signs and self._signs):
            return 0.0
        return max(_agreement(min(map(int.bit_count, map(word.signs.__xor__, self._signs)))) - _CHANCE, 0) / (
            1 - _CHANCE
        )


meaning = lru_cache(maxsize=600)(Meaning)


def likeness(signs: int, others: int) -> float:
    return _agreement((signs ^ others).bit_count())


def _sums(words: list[Word]) -> tuple[bytes, float]:
    """For each place, the weight of the words whose sign is set there; and half of all weight."""
    weighted = [(round(1 + word.rarity * _LEVELS), word.signs) for word in words if word.signs]
    sums = sum(weight * _spread(signs) for weight, signs in weighted)
    return sums.to_bytes(BITS, "big"), sum(weight for weight, _ in weighted) / 2


def _made_up(word: str) -> int:
    """Signs as good as random, and the same each time."""
    return pow(key_of(word), 17, (1 << BITS) - 189)


def _agreement(differing: int) -> float:
    return 1 - 2 * differing / BITS


def _spread(signs: int) -> int:
    """Each bit in a byte of its own, so that one addition sums all places."""
    return int.from_bytes(f"{signs:0{BITS}b}".encode(), "big") - _ZEROS


def _words(text: str) -> Iterator[Word]:
    for run in runs(text):
        if is_cjk(run):
            for phrase in phrases(run):
                yield from _cut(phrase)
        elif run not in STOP_WORDS:
            forms = (run, *(run.removesuffix(ending) for ending in _ENDINGS if len(run) > 4))
            unknown = Word(run, 0, 0.4 if run.isdigit() and len(run) < 3 else 1.0)
            yield next(filter(None, map(_known, forms)), unknown)


def _cut(phrase: str) -> Iterator[Word]:
    """The longest known word first."""
    at = 0
    while at < len(phrase):
        pieces = (phrase[at : at + size] for size in range(min(LONGEST_WORD, len(phrase) - at), 0, -1))
        word = next(filter(None, map(_known, pieces)), Word(phrase[at], 0, 0.8))
        yield word
        at += len(word.text)


def _known(text: str) -> Word | None:
    row = _table().get(text)
    return Word(text, int.from_bytes(row[1:], "big"), row[0] * RARITY_UNIT) if row else None


@cache
def _table() -> Table:
    return Table("words")
