"""A search's result, with all that its ranking went by."""

from operator import mul
from typing import NamedTuple

from skill_lib.search.hits import Hit
from skill_lib.search.matching import Candidates
from skill_lib.search.ranking import REASONS, Ranked, signs, weights_for

_SIGNS_NAMED = 2


class Found(NamedTuple):
    candidates: Candidates
    closeness: dict[str, float]  # empty when keywords alone answered
    ranked: Ranked

    def hits(self, ranked: Ranked) -> list[Hit]:
        return [self.candidates.chunks[key].as_hit(score) for key, score in ranked]

    def strongest_signs(self) -> dict[int, list[str]]:
        """For each chunk, the names of the signs that did most for its place."""
        weights, named = weights_for(self.closeness), {}
        for key, row in signs(self.candidates, self.closeness):
            merits = sorted(zip(map(mul, weights, row), REASONS, strict=False), reverse=True)
            named[key] = [name for merit, name in merits[:_SIGNS_NAMED] if merit > 0]
        return named
