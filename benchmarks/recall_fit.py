"""Fit the ranking's weights anew, and show how such a fit does on workspaces that it has not seen.

python -m benchmarks.recall_fit edge|standard SET...
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from benchmarks.baselines import HITS
from benchmarks.recall_sets import Corpus, Question, load
from benchmarks.timing import print_table
from skill_lib import Memory
from skill_lib.search import ranking
from skill_lib.search.index import ANYWHERE

_SHRINKAGE = 0.1  # pulls a sign that is seldom set toward 0
_NEWTON_STEPS = 30
_LENGTH = np.array(ranking.Signs._fields) == "length"


class Case(NamedTuple):
    corpus: str
    question: Question
    texts: list[str]
    signs: np.ndarray  # a row for each text
    is_evidence: np.ndarray

    def score(self, weights: np.ndarray) -> float:
        merits = self.signs @ (weights - ranking.LENGTH_COST * _LENGTH)
        return self.question.score(self.texts[at] for at in np.argsort(-merits))


def cases_of(corpus: Corpus, mode: str) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        corpus.write(Path(folder))
        with Memory(folder, mode) as memory:
            for question in corpus.questions:
                found = memory.finder.find(question.query, HITS, ANYWHERE)
                signs = dict(ranking.signs(found.candidates, found.closeness))
                texts = [hit.content for hit in found.hits(found.ranked)]
                rows = np.array([signs[key] for key, _ in found.ranked], float)
                right = np.array([question.share_in(text) > 0 for text in texts], float)
                yield Case(corpus.name, question, texts, rows.reshape(-1, len(ranking.EDGE)), right)


def fit(cases: Sequence[Case]) -> np.ndarray:
    """The weights under which a softmax over each short list best picks the evidence."""
    lists = [(case.signs, case.is_evidence) for case in cases if case.is_evidence.any()]
    weights = np.zeros(len(_LENGTH))
    for _ in range(_NEWTON_STEPS):
        slope, curve = _SHRINKAGE * weights, _SHRINKAGE * np.eye(len(_LENGTH))
        for signs, right in lists:
            merits = signs @ weights
            chances = np.exp(merits - np.logaddexp.reduce(merits))
            centred = signs - chances @ signs
            slope -= right @ centred / right.sum()
            curve += (centred.T * chances) @ centred
        step = np.linalg.solve(curve, slope)
        weights -= step / max(np.abs(step).max(), 1)  # a full step can overshoot a sign that is seldom set
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall_fit")
    parser.add_argument("mode", choices=["edge", "standard"])
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    options = parser.parse_args()
    sets = {
        path.stem: [case for corpus in load(path) for case in cases_of(corpus, options.mode)]
        for path in options.sets
    }
    cases = [case for some in sets.values() for case in some]
    shipped = np.array(ranking.EDGE if options.mode == "edge" else ranking.STANDARD, float)
    print_table(["Sign", "Shipped", "Fitted"], zip(ranking.Signs._fields, shipped, fit(cases), strict=True))
    unseen = {name: fit([c for c in cases if c.corpus != name]) for name in {c.corpus for c in cases}}
    print()
    print_table(
        ["Set", "Recall, each workspace left out of its fit"],
        ([name, 100.0 * mean(c.score(unseen[c.corpus]) for c in some)] for name, some in sets.items()),
    )


if __name__ == "__main__":
    main()
