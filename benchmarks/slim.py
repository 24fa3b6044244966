"""How well `slim` tells stale entries from live ones, beside keeping the last lines.

python -m benchmarks.slim

Each method drops as many entries as are labelled stale. Accuracy is the share that it treats as labelled.
"""

from __future__ import annotations

import tempfile
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from statistics import mean

from benchmarks.timing import print_table
from skill_lib import Memory

DATA = Path(__file__).parent / "data" / "slim.txt"
METHODS = ("last lines", "edge", "standard")


def accuracies(lines: list[str]) -> list[float]:
    index = [line for line in lines if line[:1] in ("#", "+", "x")]
    stale = {number for number, line in enumerate(index, 1) if line[0] == "x"}
    entries = [number for number, line in enumerate(index, 1) if line[0] != "#"]
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder), index, [line[2:] for line in lines if line.startswith(">")])
        orders = [entries]
        for mode in METHODS[1:]:
            with Memory(folder, mode) as memory:
                orders.append([entry.line for entry in memory.slim().entries])
    return [100 * (1 - len(stale ^ set(order[: len(stale)])) / len(entries)) for order in orders]


def _write(root: Path, index: list[str], recent: list[str]) -> None:
    note = "".join(f"{line}\n" if line[0] == "#" else f"- {line[2:]}\n" for line in index)
    (root / "MEMORY.md").write_text(note, "utf-8")
    (root / "memory").mkdir()
    for number, line in enumerate(recent):
        with (root / f"memory/{date.today() - timedelta(number % 28)}.md").open("a", encoding="utf-8") as day:
            day.write(f"- {line}\n")


def main() -> None:
    results = defaultdict(list)
    for workspace in DATA.read_text("utf-8").split("\n= ")[1:]:
        title, *lines = workspace.splitlines()
        _, language, part = title.split()
        found = accuracies(lines)
        for group in (f"{part}, {language}", f"{part}, both"):
            results[group].append(found)
    rows = [(group, *map(mean, zip(*results[group], strict=True))) for group in sorted(results)]
    print_table(["Workspaces", *METHODS], rows)


if __name__ == "__main__":
    main()
