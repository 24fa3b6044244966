"""Fit the weights of ranking and silence anew, and rank workspaces that such a fit has not seen.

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
from skill_lib.search import ranking, silence
from skill_lib.search.candidates import recall_filter
from skill_lib.search.index import ANYWHERE

_SHRINKAGE = 0.1  # pulls a sign that is seldom set toward 0
_NEWTON_STEPS = 30
_QUOTED_HITS = 8
_UNANSWERABLE_WEIGHT = 3  # there are fewer of them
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


class Prompt(NamedTuple):
    evidence: silence.Evidence
    is_answered: bool


def examples_of(corpus: Corpus, mode: str) -> tuple[list[Case], list[Prompt]]:
    with tempfile.TemporaryDirectory() as folder:
        corpus.write(Path(folder))
        with Memory(folder, mode) as memory:
            return [_case(memory, corpus, each) for each in corpus.questions], list(_prompts(memory, corpus))


def _case(memory: Memory, corpus: Corpus, question: Question) -> Case:
    found = memory.finder.find(question.query, HITS, ANYWHERE)
    signs = dict(ranking.signs(found.candidates, found.closeness))
    texts = [hit.content for hit in found.hits(found.ranked)]
    rows = np.array([signs[key] for key, _ in found.ranked], float).reshape(-1, len(_LENGTH))
    return Case(corpus.name, question, texts, rows, np.array([question.share_in(text) > 0 for text in texts]))


def _prompts(memory: Memory, corpus: Corpus) -> Iterator[Prompt]:
    """A question whose best hits miss the answer teaches neither to speak nor to be silent."""
    asked = [(each.query, each) for each in corpus.questions] if corpus.unanswerable else []
    for prompt, question in (*asked, *((prompt, None) for prompt in corpus.unanswerable)):
        found = memory.finder.find(prompt, 1, recall_filter(with_saved_chats=True))
        best = " ".join(hit.content for hit in found.hits(found.ranked[:_QUOTED_HITS]))
        if best and (not question or question.share_in(best)):
            yield Prompt(silence.evidence(*found), bool(question))


def fit_silence(prompts: Sequence[Prompt]) -> np.ndarray:
    """The weights, and last the bar at which speaking and silence are even."""
    rows = np.array([(*prompt.evidence, -1) for prompt in prompts], float)
    answered = np.array([prompt.is_answered for prompt in prompts])
    counts, weights = np.where(answered, 1, _UNANSWERABLE_WEIGHT), np.zeros(rows.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curve = (rows.T * counts * chances * (1 - chances)) @ rows + _SHRINKAGE * np.eye(len(weights))
        weights -= np.linalg.solve(curve, rows.T @ (counts * (chances - answered)) + _SHRINKAGE * weights)
    return weights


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
    found = {path.stem: [examples_of(each, options.mode) for each in load(path)] for path in options.sets}
    sets = {name: [case for cases, _ in some for case in cases] for name, some in found.items()}
    cases = [case for some in sets.values() for case in some]
    prompts = [prompt for some in found.values() for _, prompts in some for prompt in prompts]
    small = [each for path in options.sets for corpus in load(path) for each in corpus.beginnings()]
    prompts += [
        each for corpus in small if corpus.unanswerable for each in examples_of(corpus, options.mode)[1]
    ]
    mode = options.mode.upper()
    shipped = np.array(getattr(ranking, mode), float)
    print_table(["Sign", "Shipped", "Fitted"], zip(ranking.Signs._fields, shipped, fit(cases), strict=True))
    if prompts:
        print()
        shipped = np.array([*getattr(silence, mode), getattr(silence, f"{mode}_BAR")], float)
        rows = zip((*silence.Evidence._fields, "bar"), shipped, fit_silence(prompts), strict=True)
        print_table(["Evidence", "Shipped", "Fitted"], rows)
    unseen = {name: fit([c for c in cases if c.corpus != name]) for name in {c.corpus for c in cases}}
    print()
    print_table(
        ["Set", "Recall, each workspace left out of its fit"],
        ([name, 100.0 * mean(c.score(unseen[c.corpus]) for c in some)] for name, some in sets.items()),
    )


if __name__ == "__main__":
    main()
