"""Recall, silence, latency and memory of both modes, beside the baselines, in one run.

python -m benchmarks.recall [SET...] [--buried] [--only NAME] [--model NAME] [--plot FILE]
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

from benchmarks.baselines import BASELINES, HITS, Search
from benchmarks.recall_sets import Corpus, load
from benchmarks.search_speed import family_megabytes
from benchmarks.timing import p95, print_table
from skill_lib import Memory, MemorySystemError

OWN_SET = Path(__file__).with_name("data") / "recall.json"
MODES = ("edge", "standard")
SYSTEMS = (*MODES, *BASELINES)


@dataclass
class Result:
    """Of one system on one set."""

    scores: dict[str, list[float]] = field(default_factory=dict)  # by kind of question
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0.0
    silent: list[bool] = field(default_factory=list)
    answered: list[bool] = field(default_factory=list)
    silent_when_near: list[bool] = field(default_factory=list)
    characters: list[int] = field(default_factory=list)  # of each recall that spoke

    @property
    def recall(self) -> float:
        return _percent([score for scores in self.scores.values() for score in scores])


def measure(system: str, corpora: Sequence[Corpus]) -> Result:
    result = Result()
    for corpus in corpora:
        with tempfile.TemporaryDirectory() as folder:
            corpus.write(root := Path(folder))
            with (
                _ours(root, system, corpus, result) if system in MODES else BASELINES[system](root) as search
            ):
                search("warm up")
                for question in corpus.questions:
                    start = time.perf_counter()
                    hits = search(question.query)
                    result.seconds.append(time.perf_counter() - start)
                    result.scores.setdefault(question.kind, []).append(question.score(hits))
                result.megabytes = max(result.megabytes, family_megabytes())
    return result


@contextmanager
def _ours(root: Path, mode: str, corpus: Corpus, result: Result) -> Iterator[Search]:
    """Also tries `recall`, which no baseline has: they never stay silent."""
    with Memory(root) as memory:
        memory.workspace.config.set("embedding.model", corpus.model)
        memory.force_mode(mode)
        memory.index()
        yield lambda query: [hit.content for hit in memory.search(query, HITS)]
        result.silent += [not memory.recall(prompt) for prompt in corpus.unanswerable]
        result.silent_when_near += [not memory.recall(prompt) for prompt in corpus.near]
        recalled = [(question, memory.recall(question.query)) for question in corpus.questions]
        result.answered += [question.share_in(text) > 0 for question, text in recalled]
        result.characters += [len(text) for _, text in recalled if text]
        if fault := memory.finder.fault:  # else keywords' figures would pass for standard mode's
            raise fault


def _measure_apart(system: str, corpora: Sequence[Corpus]) -> Result:
    """In a new process, so that its memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, system, corpora).result()


def _percent(values: Sequence[float]) -> float:
    return 100.0 * mean(values)


def _report(name: str, results: dict[str, Result]) -> None:
    kinds = sorted(next(iter(results.values())).scores)
    print(f"\n{name}\n")
    print_table(
        ["System", "Recall", *kinds, "Silent", "Near", "Answered", "Characters", "p95 ms", "MB"],
        (
            [
                system,
                result.recall,
                *(round(_percent(result.scores[kind])) for kind in kinds),
                *(
                    _percent(said) if said else ""
                    for said in (result.silent, result.silent_when_near, result.answered)
                ),
                round(mean(result.characters)) if result.characters else "",
                1000 * p95(result.seconds),
                round(result.megabytes),
            ]
            for system, result in results.items()
        ),
    )
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", type=Path, default=[OWN_SET], metavar="SET")
    parser.add_argument("--only", action="append", choices=SYSTEMS, help="this system; may be repeated")
    parser.add_argument("--model", default="", metavar="NAME", help="standard mode's embedding model")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the recall figures")
    parser.add_argument(
        "--buried",
        action="store_true",
        help="also run both modes with each workspace that has unanswerable prompts hidden among the others",
    )
    options = parser.parse_args()
    systems = options.only or SYSTEMS
    sets = {path.stem: [each._replace(model=options.model) for each in load(path)] for path in options.sets}
    figures = {}
    for name, corpora in sets.items():
        results = {system: _measure_apart(system, corpora) for system in systems}
        _report(name, results)
        figures[name] = {system: result.recall for system, result in results.items()}
    everyone = [corpus for corpora in sets.values() for corpus in corpora]
    for name, corpora in sets.items():
        buried = [corpus.buried(everyone) for corpus in corpora if corpus.unanswerable and options.buried]
        if results := {mode: _measure_apart(mode, buried) for mode in MODES if buried and mode in systems}:
            _report(f"{name}, buried", results)
    if options.plot:
        from benchmarks.recall_plot import plot

        plot(figures, options.plot)


if __name__ == "__main__":
    try:
        main()
    except MemorySystemError as error:
        sys.exit(f"Error: {error}")
