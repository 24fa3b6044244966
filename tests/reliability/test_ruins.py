"""Caches, state and records that a crash or a bad disk has spoiled."""

import json
import random

import pytest

from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn
from tests.reliability.commands import ADDING, READING

RUINS = {
    "empty": lambda data: b"",
    "cut off": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "noise": lambda data: random.Random(0).randbytes(len(data)),
    "noise at the end": lambda data: data[: len(data) // 2] + random.Random(0).randbytes(len(data) // 2),
    "other JSON": lambda data: b'[1]\n"text"\n',
    "deep JSON": lambda data: b"[" * 100_000 + b"\n",
}


@pytest.fixture
def used(memory, run, root, clock, write):
    """Our own files, after a day's use. The config and the log are the owner's, and no cache."""
    write("memory/2026-01-05.md", "- The kiln was repaired by the server team\n")
    for command in (*ADDING, ["archive", "--execute"], ["forget", "--match", "zeppelin", "--execute"]):
        run(*command)
    take_turns(memory, [Turn("Remember that the spare key is under the blue pot", clock.now)])
    run("correct", memory.search("quokka", source="observations")[0].id, "The wombat enclosure opens at ten")
    run("auto-capture")
    run("graph")
    memory.close()
    write(
        ".memory-system/journal/pending", next(root.glob(".memory-system/journal/*.jsonl")).read_bytes()[:40]
    )
    ours = [path for path in (root / ".memory-system").rglob("*") if path.is_file()]
    return [path for path in ours if path.name != "config.json" and path.suffix != ".md"]


@pytest.mark.parametrize("ruin", RUINS)
def test_every_command_goes_on_and_no_note_changes(used, run, snapshot, ruin):
    run("wake")
    before = snapshot()
    for path in used:
        path.write_bytes(RUINS[ruin](path.read_bytes() if path.exists() else b"?" * 40))
    for command in READING:
        run(*command)
    assert "kiln" in json.loads(run("search", "kiln").stdout)[0]["content"]
    assert snapshot() == before
    for command in (*ADDING, ["undo"]):
        run(*command)


@pytest.mark.parametrize(
    "step",
    [
        5,
        {"path": 5},
        {"path": "memory/core.md", "hunks": [1]},
        {"path": "memory/core.md", "before": None, "hunks": [[0, [1], [], 0]]},
        {"path": "../outside.md", "before": "", "hunks": []},
        {"path": "memory/gone.md", "moved_to": None},
    ],
)
def test_a_journal_of_the_wrong_shape_stops_nothing(memory, run, write, step):
    header = {"label": "observe", "at": "2026-03-04T09:15:00+08:00"}
    for name in ("pending", "90.jsonl"):
        write(f".memory-system/journal/{name}", f"{json.dumps(header)}\n{json.dumps(step)}\n")
    run("history")
    run("observe", "Still working")
    run("forget", "--match", "Still working", "--execute")
    assert memory.observations.entries() == []


@pytest.mark.parametrize(
    ("ledger", "record"),
    [
        ("corrections", {"old": 5, "new": "a", "at": "2026-03-04T09:15:00+08:00"}),
        ("corrections", {"old": [], "new": "a", "at": 5}),
        ("forgotten", {"hash": "a", "salt": "b", "length": 4, "bucket": 1, "at": "2026-03-04"}),
        ("forgotten", {"hash": "a", "salt": "b", "length": None, "bucket": [], "at": "soon"}),
    ],
)
def test_a_damaged_record_is_named_and_the_rest_go_on(memory, clock, write, warnings, ledger, record):
    write(f".memory-system/{ledger}.jsonl", json.dumps(record) + "\n")
    assert take_turns(memory, [Turn("Remember that the spare key is under the blue pot", clock.now)])
    assert f"Line 1 of .memory-system/{ledger}.jsonl is damaged" in warnings[0]
