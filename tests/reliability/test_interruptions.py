"""A kill, or a full disk, at every step of every kind of write."""

import errno
import os
import shutil
import signal
from itertools import count

import pytest
from click.testing import CliRunner

from skill_lib.cli import cli
from tests.reliability.children import before_each_step, in_child, needs_fork

pytestmark = needs_fork

COMMANDS = [
    ["observe", "Replies should be short", "--tag", "preference"],
    ["observe", "The export needs --headless", "--tag", "error"],
    ["core", "add", "A fact that makes room for itself " * 12],
    ["handoff", "write", "Half of the photos are copied", "--task", "photos"],
    ["brain", "set", "shop", "Stack", "Hugo"],
    ["config", "set", "name", "Mei"],
    ["undo"],
    ["archive", "--execute"],
    ["slim", "--execute"],
    ["restore", "BACKUP", "--overwrite"],
]
FORGET = ["forget", "--match", "Elm Street", "--execute"]
NEVER = 10**9


@pytest.fixture
def scene(memory, run, root, write, tmp_path, snapshot):
    """A workspace in which each command has several files to change, and which can be set back."""
    write("memory/2026-01-05.md", "- Moved to Elm Street\r\n- Bought a kettle")
    write("memory/2026-01-06-旅行.md", "- 订了去苏州的票\n")
    old_lines = "".join(f"- Printer {n} stands in room {n} and takes a while to warm up\n" for n in range(40))
    write("MEMORY.md", old_lines + memory.workspace.read("MEMORY.md"))
    run("backup", tmp_path / "backup.tar.gz")
    write("memory/2026-01-06-旅行.md", "- 改签了\n")
    memory.observe("Parcels go to Elm Street", "entity")
    memory.handoffs.write("The photos are listed", "photos")
    for number in range(5):
        memory.core.add(f"Fact {number} " + "about the garden " * 22)
    memory.index()
    memory.close()
    shutil.copytree(root, tmp_path / "start")

    def arguments(command):
        return [str(tmp_path / "backup.tar.gz") if part == "BACKUP" else part for part in command]

    class Scene:
        def attempt(self, command, prepare):
            shutil.rmtree(root)
            shutil.copytree(tmp_path / "start", root)
            return in_child(
                lambda: CliRunner().invoke(cli, ["--workspace", str(root), *arguments(command)]), prepare
            )

        def recovered(self):
            """The notes after the next command, which may be any."""
            run("wake")
            assert not list(root.rglob("*.tmp"))
            return snapshot()

        def outcomes(self, command):
            run("wake")
            before = snapshot()
            run(*arguments(command))  # here, so that no child has to import what it needs
            assert self.recovered() != before
            return before, snapshot()

    return Scene()


def kill_at(root, step):
    return lambda: before_each_step(root, lambda now: now == step and os.kill(os.getpid(), signal.SIGKILL))


def fill_disk_at(root, step, reached):
    def refuse(now):
        if now >= step:
            reached.touch()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: before_each_step(root, refuse)


def limit_files(size, on_excess):
    """The kernel cuts a write short at this size, then fails the next or kills the process."""

    def prepare():
        import resource

        signal.signal(signal.SIGXFSZ, on_excess)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return prepare


def name(command):
    return " ".join(command)[:24]


@pytest.mark.parametrize("command", COMMANDS, ids=name)
def test_a_command_killed_at_any_step_happened_whole_or_not_at_all(scene, root, command):
    outcomes, seen = scene.outcomes(command), set()
    for step in count(1):
        ended = scene.attempt(command, kill_at(root, step))
        notes = scene.recovered()
        assert notes in outcomes, f"step {step}"
        if ended.code != -signal.SIGKILL:
            break
        seen.add(outcomes.index(notes))
    assert (ended.code, seen) == (0, {0, 1})


def test_a_killed_forget_had_not_begun_or_is_finished_by_the_next_command(scene, run, root):
    before, after = scene.outcomes(FORGET)
    for step in count(1):
        if scene.attempt(FORGET, kill_at(root, step)).code != -signal.SIGKILL:
            break
        if scene.recovered() == before:
            assert not (root / ".memory-system/forgotten.jsonl").exists()
            run(*FORGET)
        assert scene.recovered() == after
        assert not [path for path in root.rglob("*") if path.is_file() and b"Elm St" in path.read_bytes()]
    assert step > 10


@pytest.mark.parametrize("command", [COMMANDS[0], COMMANDS[2], *COMMANDS[-4:]], ids=name)
def test_a_disk_that_fills_at_any_step_is_named_and_nothing_is_lost(scene, root, tmp_path, command):
    before, after = scene.outcomes(command)
    reached = tmp_path / "reached"
    for step in count(1):
        reached.unlink(missing_ok=True)
        ended = scene.attempt(command, fill_disk_at(root, step, reached))
        if not reached.exists():
            break
        assert ended.code == 0 or "Free some disk space" in ended.output, f"step {step}"
        assert scene.recovered() == (before if ended.code else after), f"step {step}"
    assert step > 10


@pytest.mark.parametrize("on_excess", [signal.SIG_DFL, signal.SIG_IGN], ids=["killed", "refused"])
@pytest.mark.parametrize("command", [COMMANDS[2], COMMANDS[-1]], ids=name)
def test_a_write_that_is_cut_short_tears_nothing(scene, command, on_excess):
    before, after = scene.outcomes(command)
    codes = set()
    for size in (0, 7, 60, 150, 400, 700, 1_100, 1_600, 2_000, NEVER):
        ended = scene.attempt(command, limit_files(size, on_excess))
        assert scene.recovered() == (before if ended.code else after), f"{size} bytes"
        codes.add(ended.code)
    assert codes == {0, 1 if on_excess == signal.SIG_IGN else -signal.SIGXFSZ}
