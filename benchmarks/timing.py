"""Ways to time and weigh a call or a process."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BARE_PYTHON = [sys.executable, "-S", "-c", "pass"]

# A child's peak counts the memory of the process that forked it, so a bare Python does the forking.
_WEIGH = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def process_seconds(command: Sequence[str], runs: int = 15, env: dict[str, str] | None = None) -> float:
    """The median of `runs` starts, after one that warms the caches."""

    def start() -> None:
        subprocess.run(command, check=True, capture_output=True, cwd=ROOT, env=os.environ | (env or {}))

    start()
    return statistics.median(seconds(start) for _ in range(runs))


def unit() -> float:
    """One start of bare Python, in seconds."""
    return process_seconds(BARE_PYTHON, runs=40)


def with_ratio(seconds: float, bare: float | None = None) -> str:
    """Such as "94 ms (7.8×)". A bare start is timed anew beside each figure, since the load changes."""
    return f"{1000 * seconds:.0f} ms ({seconds / (bare or unit()):.1f}×)"


def peak_megabytes(command: Sequence[str], env: dict[str, str] | None = None) -> float:
    """A process's peak resident memory. Linux and macOS."""
    weigh = [sys.executable, "-S", "-c", _WEIGH, *command]
    done = subprocess.run(weigh, check=True, capture_output=True, cwd=ROOT, env=os.environ | (env or {}))
    return int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def p95(samples: Iterable[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
