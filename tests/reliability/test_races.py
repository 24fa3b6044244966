"""Other writers: our own, which take the lock, and the host, which does not."""

import os
import subprocess
import sys
import threading

import pytest

from skill_lib import Memory
from skill_lib.store import disk, writer
from skill_lib.store.errors import Conflict
from skill_lib.store.places import PACK

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs file leases")

WRITER = """
import sys
from skill_lib import Memory
memory, name = Memory(sys.argv[1]), sys.argv[2]
print(flush=True)
sys.stdin.read()
for number in range(3):
    memory.observe(f"Preference {name}-{number}", "preference")
    memory.observe(f"Error {name}-{number}", "error")
    memory.observe("The same error for all", "error")
memory.handoffs.write("Begun", f"Task {name}")
"""


def test_twenty_writers_at_once_lose_nothing(memory, root):
    command = [sys.executable, "-c", WRITER, str(root)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([*command, str(name)], cwd=PACK, **pipes) for name in range(20)]
    for process in writers:
        with process.stdout:
            process.stdout.readline()
    for process in writers:
        process.stdin.close()
    assert [process.wait() for process in writers] == [0] * 20
    names = [f"{name}-{number}" for name in range(20) for number in range(3)]
    assert sorted(e.text for e in memory.preferences.entries()) == sorted(f"Preference {n}" for n in names)
    errors = memory.learnings.entries("error")
    counts = {f"Error {name}": 1 for name in names} | {"The same error for all": 60}
    assert {error.summary: error.recurrences for error in errors} == counts
    assert len({error.id for error in errors}) == len(errors)
    assert len(memory.handoffs.tasks()) == 20
    assert memory.index_block.is_intact()


def host_writes(path, text, mode, pause=0.05):
    """Opens the file now and writes a moment later, as a busy Node process does."""
    file = path.open(mode)

    def finish():
        with file:
            file.write(text)

    timer = threading.Timer(pause, finish)
    timer.start()
    return timer


@linux_only
@pytest.mark.parametrize("mode", ["w", "a"], ids=["rewrites", "appends"])
@pytest.mark.parametrize("moment", ["before we read", "while we prepare", "just before our rename"])
def test_a_host_that_is_in_the_middle_of_a_write_loses_nothing(memory, root, monkeypatch, mode, moment):
    note, timers = root / "MEMORY.md", []
    memory.record("Tea, not coffee", "preference")

    def begin():
        timers.extend([] if timers else [host_writes(note, "- The host's line\n", mode)])

    if moment == "before we read":
        begin()
    else:
        name = "fsync" if moment == "while we prepare" else "replace"
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *arguments: (begin(), real(*arguments)))
    memory.index_block.refresh()
    timers[0].join()
    assert note.read_text().count("- The host's line\n") == 1
    assert "Tea, not coffee" in memory.index_block.shown()


@linux_only
def test_our_block_comes_back_each_time_the_host_rewrites_the_file_without_it(memory, root):
    note, lines = root / "MEMORY.md", []
    for number in range(40):
        lines.append(f"- The host's line {number}\n")
        host = threading.Timer(number / 4_000, note.write_text, ["".join(lines)])
        host.start()
        memory.observe(f"Preference {number}", "preference")
        host.join()
        memory.index_block.mend()
        assert note.read_text().startswith("".join(lines))
        assert f"Preference {number}" in memory.index_block.shown()


@linux_only
def test_a_note_that_another_program_keeps_open_for_writing_is_named_and_left(workspace, write, monkeypatch):
    monkeypatch.setattr(writer, "_ATTEMPTS", 3)
    with write("log.md", "theirs\n").open("a") as held:
        with pytest.raises(Conflict, match=r"holding log\.md"):
            workspace.append("log.md", "ours\n")
        held.write("more\n")
    assert workspace.read("log.md") == "theirs\nmore\n"


def test_a_file_system_that_refuses_every_lease_can_be_written_to(workspace, write, monkeypatch):
    monkeypatch.setattr(disk, "is_being_written", lambda descriptor: True)
    write("note.md", "theirs\n")
    workspace.append("note.md", "ours\n")
    assert workspace.read("note.md") == "theirs\nours\n"


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")
def test_two_workspaces_that_link_into_one_folder_keep_their_notes_apart(tmp_path, monkeypatch):
    for name in ("home", "work"):
        (tmp_path / name).mkdir()
        (tmp_path / f"{name}.md").write_text(f"{name}\n")
        (tmp_path / name / "note.md").symlink_to(tmp_path / f"{name}.md")
    replace = os.replace

    def after_the_other(source, target):
        monkeypatch.undo()
        Memory(tmp_path / "work").workspace.append("note.md", "at work\n")
        replace(source, target)

    monkeypatch.setattr(os, "replace", after_the_other)
    Memory(tmp_path / "home").workspace.append("note.md", "at home\n")
    assert [(tmp_path / f"{n}.md").read_text() for n in ("home", "work")] == [
        "home\nat home\n",
        "work\nat work\n",
    ]


def test_a_move_waits_while_windows_says_that_the_file_is_in_use(write, root, monkeypatch):
    rename, refusals = os.rename, [PermissionError(13, "in use") for _ in range(3)]

    def busy(source, target):
        if refusals:
            refusals[-1].winerror = 32
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "rename", busy)
    disk.rename(write("a.md", "a"), root / "b.md")
    assert (root / "b.md").read_text() == "a"
