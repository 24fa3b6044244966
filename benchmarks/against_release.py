"""Search's speed beside an earlier commit's, at 10,000 lines, in one run.

python -m benchmarks.against_release [COMMIT] [--edge]
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import timing, workspaces
from benchmarks.search_speed import LINES, QUESTIONS

_ROUNDS, _STARTS = 3, 25
# Prints the seconds that indexing took, and then those of each search.
_STANDARD = """
import json, sys, time
from skill_lib import Memory
def timed(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start
with Memory(sys.argv[1], "standard") as memory:
    indexing, questions = timed(memory.index), json.load(sys.stdin)
    memory.search(questions[0])
    print(json.dumps([indexing, *(timed(memory.search, question) for question in questions)]))
    sys.exit(memory.finder.fault)
"""

Side = tuple[Path, Path]  # a tree of the code, and its own copy of the workspace
Row = tuple[str, float, float, str]


def _edge_rows(sides: list[Side]) -> Iterator[Row]:
    for language, question in zip(("Chinese", "English"), QUESTIONS, strict=False):
        commands = [
            [
                sys.executable,
                "-S",
                f"{code}/scripts/memory_enhancer_edge.py",
                f"--workspace={root}",
                "--search",
                question,
            ]
            for code, root in sides
        ]
        runs = [[1000 * timing.process_seconds(each, runs=1) for each in commands] for _ in range(_STARTS)]
        yield f"one-shot edge search, {language}, ms", *map(statistics.median, zip(*runs, strict=True)), "0.7"
        bare = timing.peak_megabytes(timing.BARE_PYTHON)
        yield "its MB above bare Python", *(timing.peak_megabytes(each) - bare for each in commands), "10 MB"


def _standard_rows(sides: list[Side]) -> Iterator[Row]:
    def seconds(code: Path, root: Path) -> list[float]:
        command, asked = [sys.executable, "-c", _STANDARD, str(root)], json.dumps(QUESTIONS).encode()
        return json.loads(subprocess.check_output(command, cwd=code, input=asked))

    rounds = [[seconds(*side) for side in sides] for _ in range(_ROUNDS)]
    yield "first embedding, s", *(first[0] for first in rounds[0]), "0.5"
    slowest = ([1000 * timing.p95(each[1:]) for each in side] for side in zip(*rounds, strict=True))
    yield "warm standard search, p95, ms", *map(statistics.median, slowest), "0.75"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.against_release")
    parser.add_argument("commit", nargs="?", default="99b7982")
    parser.add_argument("--edge", action="store_true", help="leave out standard mode, which takes minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (earlier := Path(name, "code")).mkdir()
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=timing.ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        sides = [(earlier, Path(name, "then")), (timing.ROOT, Path(name, "now"))]
        for _, root in sides:
            workspaces.generate_lines(root, LINES)
        rows = [*_edge_rows(sides), *([] if options.edge else _standard_rows(sides))]
    timing.print_table(
        [f"At {LINES:,} lines", options.commit, "Now", "Ratio", "Aim: at most"],
        ((what, then, now, f"{now / then:.2f}", aim) for what, then, now, aim in rows),
    )


if __name__ == "__main__":
    main()
