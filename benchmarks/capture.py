"""How well and how fast capture works, in both modes.

    python -m benchmarks.capture [FILE]

FILE is JSON lines of `before`, `user`, `keep` and `key`. A capture is right if `keep` is true and an entry
holds `key`. With no FILE only the cost is measured, since the models have learned our own messages.
"""

import json
import random
import statistics
import sys
import tempfile
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.timing import p95, print_table, seconds
from benchmarks.train.examples import tagged
from benchmarks.workspaces import generate
from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn
from skill_lib.text.terms import squash

MODES = ("edge", "standard")
TIMED_TURNS = 500
_APART = timedelta(minutes=15)


@contextmanager
def _memory(mode, size=None):
    with tempfile.TemporaryDirectory() as folder:
        if size:
            generate(Path(folder), size)
        with Memory(folder, mode=mode) as memory:
            memory.init("Lin", "en")
            yield memory


def quality(mode, labelled):
    right = captured = 0
    with _memory(mode) as memory:
        for message in labelled:
            turn = Turn(message["user"], memory.workspace.now(), message.get("before") or "")
            entries = take_turns(memory, [turn], memory.finder.embedder, dry_run=True)
            captured += bool(entries)
            right += message["keep"] and any(squash(message["key"]) in squash(e.text) for e in entries)
    wanted = sum(message["keep"] for message in labelled)
    return mode, len(labelled), captured, 100 * right / max(captured, 1), 100 * right / max(wanted, 1)


def turns(count):
    """Distinct messages, of which over half are worth keeping: far more writing than real chat causes."""
    examples, prose, pick = tagged(), Prose(), random.Random(0)
    start = datetime.now(timezone.utc) - count * _APART
    for number, example in enumerate(pick.choices(examples, k=count)):
        yield Turn(f"{example.text} ({number})", start + number * _APART, example.before, prose.line("en"))


def turn_cost(mode):
    with _memory(mode, "heavy") as memory:
        take = partial(take_turns, memory, embedder=memory.finder.embedder)
        costs = [1000 * seconds(partial(take, [turn])) for turn in turns(TIMED_TURNS + 1)][1:]
    return statistics.median(costs), p95(costs)


def history_seconds(mode, count):
    events = (
        {"type": "message", "timestamp": turn.when.isoformat(), "message": {"role": role, "content": text}}
        for turn in turns(count)
        for role, text in (("user", turn.text), ("assistant", turn.reply))
    )
    with _memory(mode) as memory:
        file = memory.workspace.root / "old.jsonl"
        file.write_text("".join(json.dumps(event) + "\n" for event in events))
        return seconds(partial(memory.auto_capture, file=file))


def main():
    for name in sys.argv[1:]:
        lines = Path(name).read_text(encoding="utf-8-sig").split("\n")
        labelled = [json.loads(line) for line in lines if line.strip()]
        print_table(
            ("Mode", "Messages", "Captured", "Precision", "Recall"),
            [quality(mode, labelled) for mode in MODES],
        )
        print(flush=True)
    rows = []
    for mode in MODES:
        cost, few, many = turn_cost(mode), history_seconds(mode, 1_000), history_seconds(mode, 10_000)
        rows.append((mode, *cost, few, many, many / few))
    print_table(("Mode", "A turn, ms", "p95, ms", "1,000 old messages, s", "10,000, s", "Ratio"), rows)


if __name__ == "__main__":
    main()
