"""Search's time, with its ratio to a start of `python -S -c pass`, and its memory, all measured in one run.

python -m benchmarks.search_speed [--edge]
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import timing, workspaces
from benchmarks.worker_client import WorkerClient
from skill_lib import Memory

LINES = 10_000
QUESTIONS = workspaces.questions(200)
_INDEX = "import sys; from skill_lib import Memory; Memory(sys.argv[1], 'edge').index()"
_WORKER_START_SECONDS = 15  # for the model and Chroma, which it loads in the background

Row = tuple[str, str, str]  # what, the figure, the target


def family_megabytes(pid: int | None = None) -> float:
    """The resident memory of a process and all that it has started, now. Shared pages count in each."""
    listing = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid=,rss="], check=True, capture_output=True, text=True
    )
    processes = [tuple(map(int, line.split())) for line in listing.stdout.splitlines()]

    def kilobytes(member: int) -> int:
        own = sum(size for process, _, size in processes if process == member)
        return own + sum(kilobytes(process) for process, parent, _ in processes if parent == member)

    return kilobytes(pid or os.getpid()) / 1024


def warm_p95(root: Path, mode: str) -> float:
    with Memory(root, mode, on_warning=lambda _: None) as memory:
        memory.index()
        memory.search(QUESTIONS[0])
        seconds = timing.p95(timing.seconds(partial(memory.search, question)) for question in QUESTIONS)
        if fault := memory.finder.fault:
            raise fault
        return seconds


def worker_megabytes(root: Path) -> float:
    """The real worker and its Chroma process, after a prompt for each question."""
    with Memory(root) as memory:
        memory.init()
    with WorkerClient(root) as worker:
        time.sleep(_WORKER_START_SECONDS)
        for question in QUESTIONS:
            worker.before_turn(question)
        return family_megabytes(worker.process.pid)


def _beside_bare_starts(command: list[str]) -> tuple[float, float]:
    """The command's seconds and a bare start's. They alternate, so that both meet the same load."""
    pairs = [
        [timing.process_seconds(each, runs=1) for each in (command, timing.BARE_PYTHON)] for _ in range(25)
    ]
    return statistics.median(own for own, _ in pairs), statistics.median(bare for _, bare in pairs)


def _edge_rows(root: Path) -> Iterator[Row]:
    yield "warm search p95, edge", timing.with_ratio(warm_p95(root, "edge")), "2×"
    script = [sys.executable, "-S", "scripts/memory_enhancer_edge.py", "--workspace", str(root), "--search"]
    commands = [[*script, question] for question in QUESTIONS[:2]]  # one in each language
    yield "edge script, as a process", timing.with_ratio(*max(map(_beside_bare_starts, commands))), "8×"
    above = max(map(timing.peak_megabytes, commands)) - timing.peak_megabytes(timing.BARE_PYTHON)
    yield "edge script, above bare Python", f"{above:.1f} MB", "10"


def _standard_rows(root: Path) -> Iterator[Row]:
    yield "warm search p95, standard", timing.with_ratio(warm_p95(root, "standard")), "4×"
    yield "worker with Chroma's process", f"{worker_megabytes(root):.0f} MB", "300"


def _growth_rows(folder: Path) -> Iterator[Row]:
    def figures(size: str) -> tuple[float, float, float]:
        workspaces.generate(root := folder / size, size)
        start = time.perf_counter()
        megabytes = timing.peak_megabytes([sys.executable, "-c", _INDEX, str(root)])
        return time.perf_counter() - start, megabytes, 1000 * warm_p95(root, "edge")

    measures = [("indexing time", "s", "12"), ("indexing memory", "MB", "12"), ("warm p95", "ms", "4")]
    for (name, unit, target), heavy, tenfold in zip(
        measures, figures("heavy"), figures("tenfold"), strict=True
    ):
        figure = f"{tenfold / heavy:.1f} times ({heavy:.1f} to {tenfold:.1f} {unit})"
        yield f"tenfold against heavy, edge: {name}", figure, target


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search_speed")
    parser.add_argument("--edge", action="store_true", help="leave out standard mode, which takes minutes")
    edge_only = parser.parse_args().edge
    with tempfile.TemporaryDirectory() as name:
        workspaces.generate_lines(root := Path(name, "lines"), LINES)
        rows = [*_edge_rows(root), *([] if edge_only else _standard_rows(root)), *_growth_rows(Path(name))]
    timing.print_table([f"At {LINES:,} lines, unless said", "Measured", "At most"], rows)


if __name__ == "__main__":
    main()
