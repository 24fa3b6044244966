"""Which chunks hold which of a query's terms, and what those terms are worth."""

from collections.abc import Collection
from math import log
from typing import NamedTuple

from skill_lib.search.hits import Chunk
from skill_lib.search.index import SAID, Reader, Where
from skill_lib.search.query import SHARES, Query, Term

# Keys read for one query, shared among its terms. It is what keeps a search's time level as notes grow.
_KEYS_IN_ALL = 8000
_KEYS_AT_LEAST = 250
_COUNT_UP_TO = 8000  # a word commoner than this is worth next to nothing anyway
_MOST_TERMS = 64
_ONE_OF_MANY = 1.3  # synonyms are counted together, so each is rarer than their count says
_UNWRITTEN_LINES = 50  # in a workspace of three lines, a word in two of them is still rare


class Matches:
    """A set of terms is an int with one bit for each, so that unions and differences are cheap."""

    def __init__(self, reader: Reader, query: Query, where: Where) -> None:
        self.size, self._stress = reader.size(), query.stress
        counts = {term: reader.count(term.match, _COUNT_UP_TO) for term in query.terms}
        self.counts = {term.word: count for term, count in counts.items() if term.kind == "word"}
        limit = max(_KEYS_IN_ALL // (len(self.counts) or 1), _KEYS_AT_LEAST)
        # A very common character of a longer word says little, and costs the most to look up.
        found = [term for term, n in counts.items() if n and (term.kind != "character" or n <= limit)]
        self.terms = sorted(found, key=counts.__getitem__)[:_MOST_TERMS]
        self._weights = [self._weight(term, counts[term]) for term in self.terms]
        self._worth = {0: 0.0}
        self.in_body: dict[int, int] = {}
        self.in_heading: dict[int, int] = {}
        self._collect(reader, where, [counts[term] > limit for term in self.terms], limit)

    def rarity(self, count: int) -> float:
        """BM25's inverse document frequency."""
        return log(1 + (self.size + _UNWRITTEN_LINES - count + 0.5) / (count + 0.5))

    def weight_of(self, word: str) -> float:
        return self._stress[word] * self.rarity(self.counts[word])

    def full_worth(self) -> float:
        """Of all the query's words, those that no note has included."""
        return sum(map(self.weight_of, self.counts)) or 1.0

    def held(self, key: int) -> int:
        """The terms in a chunk or in what it stands under."""
        return self.in_body.get(key, 0) | self.in_heading.get(key, 0)

    def bits_of(self, words: Collection[str]) -> int:
        return sum(1 << position for position, term in enumerate(self.terms) if term.word in words)

    def worth(self, bits: int) -> float:
        """The summed weight of a set of terms. A word and its synonyms count once."""
        if bits not in self._worth:
            best: dict[str, float] = {}
            for position in positions(bits):
                word = self.terms[position].word
                best[word] = max(best.get(word, 0.0), self._weights[position])
            self._worth[bits] = sum(best.values())
        return self._worth[bits]

    def words_in(self, bits: int) -> set[str]:
        """Which of the query's words a set of terms stands for. A lone character of one is too little."""
        return {self.terms[at].word for at in positions(bits) if self.terms[at].kind != "character"}

    def _weight(self, term: Term, count: int) -> float:
        rarity = self.rarity(count) * (_ONE_OF_MANY if term.kind in ("synonym", "kind") else 1)
        # A rare synonym of a common word says no more than that word.
        rarity = min(rarity, self.rarity(self.counts.get(term.word, 0)))
        return SHARES[term.kind] * self._stress[term.word] * rarity

    def _collect(self, reader: Reader, where: Where, too_common: list[bool], limit: int) -> None:
        """A word too common to read in full is looked up where the other words are, and in new notes."""
        words = [
            (term.match, common)
            for term, common in zip(self.terms, too_common, strict=True)
            if term.kind == "word"
        ]
        rare = " OR ".join(match for match, common in words if not common)
        together = [f"({match})" for match, common in words if common]
        columns = [("body", self.in_body)] + [("heading", self.in_heading)] * (where != SAID)
        for position, term in enumerate(self.terms):
            for column, bits in columns:
                match = f"{column}: ({term.match})"
                if too_common[position]:
                    keys = reader.matching(match, _KEYS_AT_LEAST, where)
                    if len(keys) == _KEYS_AT_LEAST:
                        others = [other for other in together if other != f"({term.match})"]
                        for company in filter(None, (rare, " AND ".join(others[:2]))):
                            keys += reader.matching(f"{match} AND ({company})", limit, where)
                else:
                    keys = reader.matching(match, limit, where)
                bit, known = 1 << position, bits.get
                for key in keys:
                    bits[key] = known(key, 0) | bit


class Candidates(NamedTuple):
    query: Query
    matches: Matches
    chunks: dict[int, Chunk]
    links: dict[int, float]  # how strongly rare words tie a chunk to the best ones


def positions(bits: int) -> list[int]:
    found = []
    while bits:
        found.append(bits.bit_length() - 1)
        bits ^= 1 << found[-1]
    return found
