"""What waking and a turn cost in edge mode, with the ratio to a start of bare Python. Linux.

python -m benchmarks.hooks
"""

from __future__ import annotations

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import timing, workspaces
from benchmarks.prose import Prose
from benchmarks.worker_client import WorkerClient
from skill_lib import Memory

TURNS = 150
_THINKING_SECONDS = 0.3  # between an answer and the next message; people take longer


def measure(size: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, Memory(folder, on_warning=lambda _: None) as memory:
        workspaces.generate(Path(folder), size)
        memory.workspace.config.set("mode", "edge")
        memory.init("Lin", "en")
        wake = timing.process_seconds([sys.executable, "scripts/mem.py", "--workspace", folder, "wake"])
        with WorkerClient(Path(folder)) as worker:
            while not memory.workspace.path(".memory-system/cache").exists():
                time.sleep(1)
            memory.index()  # returns once the worker has built it
            with_recall = _wait_p95(worker)
            memory.workspace.config.set("recall.enabled", False)
            brief_alone = _wait_p95(worker)
            peak = worker.megabytes("VmHWM")
    return [*map(timing.with_ratio, (wake, brief_alone, with_recall)), f"{peak:.1f} MB"]


def _wait_p95(worker: WorkerClient) -> float:
    prose, waits = Prose(), []
    for question in workspaces.questions(TURNS):
        time.sleep(_THINKING_SECONDS)
        waits.append(timing.seconds(partial(worker.before_turn, question)))
        worker.after_turn(question, prose.line("en"))
    return timing.p95(waits)


def main() -> None:
    names = (
        "`wake`, as a process",
        "a turn's hooks with the brief alone, p95",
        "a turn's hooks with recall, p95",
        "the worker's peak, its first index included",
    )
    rows = zip(names, measure("usual"), measure("heavy"), ("20×", "2×", "2×", "40 MB"), strict=True)
    timing.print_table(["", "Usual", "Heavy", "Aim"], rows)


if __name__ == "__main__":
    main()
