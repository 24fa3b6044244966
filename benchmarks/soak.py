"""Two long runs: writers killed at random, and one worker through many turns. Linux only.

python -m benchmarks.soak [--kills 10000] [--turns 10000] [--mode edge|standard] [--seed 0]
"""

import argparse
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.prose import Prose
from benchmarks.timing import print_table
from benchmarks.train.examples import tagged
from benchmarks.worker_client import WorkerClient
from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.notes.kinds import ROLLING
from skill_lib.store import layout
from skill_lib.store.host import Turn

_KILLS_PER_WORKSPACE = 50
_LONGEST_LIFE_SECONDS = 0.04  # a few writes
_OLD_NOTES = {f"memory/{date(2025, 1, 1) + timedelta(n)}.md": f"- 旧笔记 {n}\r\n".encode() for n in range(60)}
_THEIR_LINES = b"\xef\xbb\xbf# Mine\r\n\r\n* The owner's own line\r\n"
_THEIR_NOTES = (layout.INDEX, layout.CORE, layout.DECISIONS, layout.PREFERENCES, layout.ERRORS)
_FACT = re.compile(r"Fact (\d+) begins(?: 然后 and ends \1\b)?")


def _archive(memory, text):
    left = [path for path in _OLD_NOTES if memory.workspace.path(path).exists()]
    with memory.workspace.change("archive"):
        memory.archive.move(dict.fromkeys(left[:2], date(2025, 1, 1)))
        memory.observe(text)


# Each way to save a text, and how often the notes then hold it. None is once or more.
_WRITES = (
    (lambda memory, text: memory.observe(text, "preference"), 1),
    (lambda memory, text: memory.observe(text, "error"), 2),
    (lambda memory, text: memory.decisions.log(text), 1),
    (lambda memory, text: memory.core.add(text + " and is long" * 30), 1),
    (lambda memory, text: memory.handoffs.write(text, "The task"), None),
    (lambda memory, text: take_turns(memory, [Turn(f"Remember: {text}", memory.workspace.now())]), None),
    (_archive, 1),
)


def kill_writers(kills, seed=0):
    """Counts of what happened. `lost`, `doubled`, `torn` and `left over` are faults."""
    pick, counts = random.Random(seed), Counter()
    for done in range(0, kills, _KILLS_PER_WORKSPACE):
        with tempfile.TemporaryDirectory() as folder:
            counts += _kill_in(Path(folder), min(_KILLS_PER_WORKSPACE, kills - done), pick)
    return counts


def _kill_in(root, kills, pick):
    for path, data in (_OLD_NOTES | dict.fromkeys(_THEIR_NOTES, _THEIR_LINES)).items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_bytes(data)
    with Memory(root, "edge") as memory:
        memory.init("Lin", "en")
        for number in range(2 * len(_WRITES)):  # also loads all that the children will need
            _write(memory, number)
    counts, acknowledged = Counter(), set(range(2 * len(_WRITES)))
    for life in range(1, kills + 1):
        first = life * 1_000 + pick.randrange(len(_WRITES))
        saved = _live_and_die(root, first, pick.uniform(0, _LONGEST_LIFE_SECONDS))
        acknowledged.update(saved)
        counts.update({"kills": 1, "acknowledged": len(saved), "in mid-write": bool(_left_over(root))})
        # Every third time the next writer finds the remains, and may be killed while it recovers.
        if life % 3 or life == kills:
            counts += _faults(Memory(root, "edge"), acknowledged)
    return counts


def _write(memory, number):
    _WRITES[number % len(_WRITES)][0](memory, f"Fact {number} begins 然后 and ends {number}")


def _live_and_die(root, first, seconds):
    """The numbers of the writes that returned before the kill."""
    read_end, write_end = os.pipe()
    if not (child := os.fork()):
        try:
            memory = Memory(root, "edge")
            for number in count(first):
                _write(memory, number)
                os.write(write_end, b"%d " % number)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(write_end)
    time.sleep(seconds)
    os.kill(child, signal.SIGKILL)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        raise RuntimeError("A writer failed before it was killed.")
    with open(read_end, "rb") as pipe:
        return [int(number) for number in pipe.read().split()]


def _left_over(root):
    return [*root.rglob("*.tmp"), *root.glob(f"{layout.JOURNAL}/pending")]


def _faults(memory, acknowledged):
    root, moved = memory.workspace.root, memory.archive.moved()
    notes = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.md")}
    # The index block repeats preferences.
    homes = (data for path, data in notes.items() if not path.endswith(layout.INDEX))
    found = list(_FACT.finditer(b"\n".join(homes).decode(errors="replace")))
    copies = Counter(int(fact[1]) for fact in found)
    return Counter(
        {
            "lost": len(acknowledged - copies.keys())
            + sum(notes.get(moved.get(path, path)) != data for path, data in _OLD_NOTES.items()),
            "doubled": sum(_WRITES[n % len(_WRITES)][1] not in (None, times) for n, times in copies.items()),
            "torn": sum(fact[0].endswith("begins") for fact in found)
            + sum(not data.endswith(b"\n") for data in notes.values())
            + sum(not notes[path].startswith(_THEIR_LINES) for path in _THEIR_NOTES),
            "left over": len(_left_over(root)),
        }
    )


def serve_turns(turns, mode="edge", seed=0, samples=5):
    """Yields the size of all that must stay bounded, `samples` times. The turns span twelve days."""
    pick, prose, examples = random.Random(seed), Prose(seed), tagged()
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder, mode) as memory:
            memory.init("Lin", "en")
            memory.workspace.config.set("mode", mode)
        with WorkerClient(Path(folder)) as worker:
            ask = partial(worker.ask, workspace=folder, within=30)
            began = time.time()
            for number in range(1, turns + 1):
                sent = 1000 * (began - (turns - number) / turns * 12 * 86_400)
                session = {"origin": {"session_key": f"agent:main:chat{number // 50}"}, "started": 1}
                turn = {**session, "prompt": f"{pick.choice(examples).text} ({number})", "sent": sent}
                reply = {"role": "assistant", "text": prose.line("en"), "sender": "", "channel": ""}
                if not ask(op="prompt", **turn)["system"]:
                    raise RuntimeError(f"Turn {number} got no brief.")
                ask(op="turn", **turn, served=True, said=[reply])
                if number % 10 == 0:
                    ask(op="end" if number % 50 == 30 else "compaction", **session)
                if number % (turns // samples) == 0:
                    yield {"turns": number, **_sizes(memory.workspace, worker.process.pid)}


def _sizes(workspace, pid):
    if fault := workspace.load_state("hooks").get("last_fault"):
        raise RuntimeError(fault)
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    with workspace.unjournalled():
        rolling = [path for path in map(workspace.path, (*ROLLING, layout.INDEX)) if path.exists()]
        return {
            "worker, MB": int(status["VmRSS"].split()[0]) / 1024,
            "threads": int(status["Threads"]),
            "open files": len(os.listdir(f"/proc/{pid}/fd")),
            "journal records": len(os.listdir(workspace.path(layout.JOURNAL))),
            "handoff, buffers and index, KB": _kilobytes(rolling),
            "state, KB": _kilobytes(workspace.path(layout.STATE).glob("*.json")),
            "conversation log, KB": _kilobytes(workspace.path(layout.CONVERSATIONS).glob("*.md")),
        }


def _kilobytes(paths):
    return sum(path.stat().st_size for path in paths) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("kills", 10_000), ("turns", 10_000), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--mode", choices=("edge", "standard"), default="edge")
    given = parser.parse_args()
    counts, faults = kill_writers(given.kills, given.seed), ("lost", "doubled", "torn", "left over")
    header = ("kills", "in mid-write", "acknowledged", *faults)
    print_table(header, [[counts[name] for name in header]])
    print(flush=True)
    if rows := list(serve_turns(given.turns, given.mode, given.seed)):
        print_table(rows[0], [row.values() for row in rows])
    sys.exit(any(counts[name] for name in faults))


if __name__ == "__main__":
    main()
