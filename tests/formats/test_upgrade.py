"""From format 1 to 2. The first release wrote 1-after-a-week.json from an invented chat and some commands.

Its owner then deleted one captured line, on jazz, and had an address forgotten.
"""

import errno
import json
import os
import shutil
import signal
from itertools import count

import pytest
from click.testing import CliRunner

from skill_lib import Memory
from skill_lib.cli import cli
from skill_lib.store.settings import FORMAT_VERSION
from skill_lib.upkeep.upgrade import rereading
from tests.reliability.children import before_each_step, in_child, needs_fork

CONFIG, INDEX, HANDOFF = ".memory-system/config.json", "MEMORY.md", "memory/current-handoff.md"
JUNK = ("Mongolia", "cats purr", "penguins", "podcast", "Everest", "tax return")
CORRECTED = {
    "boiler code": ("F22", "E90"),
    "safe": ("study", "attic"),
    "blog stack": ("Hugo", "Zola"),
    "locker number": ("212", "340"),
    "test database port": ("5433", "6543"),
}


@pytest.fixture(autouse=True)
def old(lay_out):
    return lay_out("1-after-a-week")


@pytest.fixture
def read(root):
    return lambda path: (root / path).read_text("utf-8")


def labels(told):
    return [record["command"] for record in told("history")]


def notes(snapshot):
    """Without the files that an undo of the upgrade does not set back."""
    return {
        path: data for path, data in snapshot().items() if path not in (CONFIG, INDEX) and ".git" not in path
    }


def assert_corrections_hold(root, clock):
    with Memory(root, clock=clock) as memory:
        for subject, (wrong, right) in CORRECTED.items():
            found = "".join(hit.content for hit in memory.search(subject))
            assert right in found and wrong not in found, subject


def test_junk_leaves_the_brief_and_is_filed(run, read):
    woken = run("wake").stdout
    assert [text for text in JUNK if text in woken] == []
    assert "podcast" in read("memory/archive/from/core.md")
    assert "Everest" in read("memory/archive/from/preferences.md")
    assert "Mongolia" in read("memory/handoffs/2026-02-24.md")
    assert "penguins" in read("memory/handoffs/2026-03-02.md")


def test_real_tasks_stay_open(told):
    names = [task["task"] for task in told("handoff", "read")]
    assert len(names) == 2 and "blog move" in names and "renew my passport" in "".join(names)


def test_what_the_owner_wrote_stays_and_so_does_a_checkpoint_of_it(run, read, old):
    woken = run("wake").stdout
    assert all(text in woken for text in ("lovely day for a walk", "PayPal to Stripe", "export the images"))
    theirs = ("USER.md", "memory/house.md", "memory/2026-02-24.md", "memory/projects/blog.md")
    for path in (*theirs, *(path for path in old if "/conversations/" in path)):
        assert read(path) == old[path]


def test_the_log_is_read_again_for_facts_and_dates(run):
    woken = run("wake").stdout
    for fact in ("allergic to peanuts", "nurse at the city hospital", "metric units"):
        assert woken.count(fact) == 1
    assert "earlier:" not in woken  # a fact does not follow core's copy of its own message
    assert all(text in run("agenda").stdout for text in ("2026-03-06 15:00", "dentist"))


def test_an_event_that_is_over_is_not_entered(run, root, clock):
    clock.advance(days=30)
    assert "allergic to peanuts" in run("wake").stdout
    assert not (root / "memory/agenda.md").exists()


def test_what_was_deleted_or_forgotten_stays_gone(run, snapshot):
    assert "jazz" not in run("wake").stdout
    assert b"Wutong" not in b"".join(snapshot().values())


def test_a_captured_line_that_the_owner_edited_is_theirs(run, read, write, old):
    edited = old["memory/preferences.md"].replace("metric units.", "metric units, but miles for runs.")
    write("memory/preferences.md", edited)
    assert run("wake").stdout.count("metric units") == 1
    assert read("memory/preferences.md").startswith(edited)


def test_a_card_with_a_remark_or_with_a_next_step_that_the_log_lacks_stays(told, write, old):
    cards = old[HANDOFF].replace("Ulaanbaatar.\n", "Ulaanbaatar.\n- Book the flight in May\n")
    write(HANDOFF, cards.replace("cold feet.\n", "cold feet.\n- Next, as last mentioned: draw the comic\n"))
    names = "".join(task["task"] for task in told("handoff", "read"))
    assert "Mongolia" in names and "penguins" in names and "cats purr" not in names


def test_an_error_stays_open_only_if_it_is_one(run, read, write, old):
    head, mark, error = old[".learnings/ERRORS.md"].partition("## [")
    done = error.replace("-001", "-002").replace(
        "You gave me the wrong date. The command failed.", "I finished the quarterly report yesterday."
    )
    write(".learnings/ERRORS.md", f"{head}{mark}{error}\n{mark}{done}")
    woken = run("wake").stdout
    assert "wrong date" in woken and "quarterly report" not in woken
    assert "quarterly report" in read(".learnings/ERRORS.md")


def test_with_capture_off_no_fact_is_added_and_core_keeps_what_lasts(run, write, old):
    write(CONFIG, json.dumps(json.loads(old[CONFIG]) | {"capture.enabled": False}))
    woken = run("wake").stdout
    assert "nurse at the city hospital" in woken
    assert not any(text in woken for text in ("peanuts", "dentist", "tax return"))


def test_corrections_hold_and_travel_with_the_notes(run, root, clock):
    run("wake")
    assert_corrections_hold(root, clock)
    for private in ("corrections.jsonl", "conversations", "cache", "state"):  # a git clone has none
        path = root / ".memory-system" / private
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert_corrections_hold(root, clock)


def test_a_clone_without_the_log_loses_no_fact_from_the_brief(run, root):
    shutil.rmtree(root / ".memory-system/conversations")
    woken = run("wake").stdout
    assert all(text in woken for text in ("nurse at the city hospital", "metric units", "export the images"))
    assert "penguins" not in woken


def test_it_is_one_change_that_undo_reverses_for_good(run, told, read, snapshot, root, clock):
    before = notes(snapshot)
    assert labels(told)[:2] == ["upgrade", "correct"]
    assert notes(snapshot) != before
    run("undo")
    assert "penguins" in run("wake").stdout
    assert notes(snapshot) == before
    assert json.loads(read(CONFIG))["format_version"] == FORMAT_VERSION
    assert_corrections_hold(root, clock)


def test_it_can_be_undone_after_more_turns(root, clock, read):
    with Memory(root, clock=clock) as memory:
        upgrade = memory.history()[0]
        memory.after_turn("I need to book the car in for a service.", "Call the garage.")
        memory.after_turn("Remember that I am allergic to penicillin", "Noted.")
        memory.end_session()
        memory.undo(record_id=upgrade.id)
        assert "penicillin" in memory.wake()
    assert "penguins" in read(HANDOFF) and "book the car" in read(HANDOFF)
    assert "podcast" in read("memory/core.md")


def test_what_is_forgotten_while_the_log_is_read_does_not_come_back(root, clock, snapshot, monkeypatch):
    read_log = rereading.read

    def read_and_forget(*arguments):
        found = read_log(*arguments)
        monkeypatch.undo()
        with Memory(root, clock=clock, upgrade=False) as other:
            other.forget(match="peanuts", execute=True)
        return found

    monkeypatch.setattr(rereading, "read", read_and_forget)
    with Memory(root, clock=clock) as memory:
        assert "dentist" in memory.wake()
    assert b"peanuts" not in b"".join(snapshot().values())


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_backup_of_format_1_restores_over_the_upgraded_notes(
    flags, run, root, clock, tmp_path, monkeypatch
):
    backup = back_up(root, clock, tmp_path, monkeypatch)
    run("wake")
    run("restore", backup, *flags)
    woken = run("wake").stdout
    assert [text for text in JUNK if text in woken] == []
    assert [woken.count(text) for text in ("peanuts", "metric units", "dentist", "passport")] == [1] * 4
    assert_corrections_hold(root, clock)


@pytest.mark.parametrize("is_set_up", [False, True])
def test_a_backup_of_format_1_is_upgraded_on_a_new_machine(
    is_set_up, run, root, clock, tmp_path, monkeypatch
):
    backup = back_up(root, clock, tmp_path, monkeypatch)
    shutil.rmtree(root)
    root.mkdir()
    if is_set_up:
        run("init")
    run("restore", backup)
    assert_corrections_hold(root, clock)
    woken = run("wake").stdout
    assert "peanuts" in woken and "penguins" not in woken


def back_up(root, clock, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, Memory(root, clock=clock, upgrade=False) as memory:
        patch.setattr("skill_lib.upkeep.backup.FORMAT_VERSION", 1)
        return memory.backup(tmp_path / "old.tar.gz").path


def wake_in_child(root, action):
    return in_child(
        lambda: CliRunner().invoke(cli, ["--workspace", str(root), "wake"]),
        lambda: before_each_step(root, action),
    )


@needs_fork
def test_a_workspace_that_cannot_be_written_is_read_as_it_is(run, root, snapshot):
    def refuse(_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    before = snapshot()
    ended = wake_in_child(root, refuse)
    assert ended.code == 0 and "could not be brought to this release's format" in ended.output
    assert "6543" in ended.output and "5433" not in ended.output
    assert snapshot() == before
    assert "peanuts" in run("wake").stdout


@needs_fork
def test_an_upgrade_killed_at_any_step_is_made_whole_by_the_next_command(run, told, root, snapshot, lay_out):
    run("wake")
    whole = snapshot()
    for step in count(1, 7):  # each of 300 steps would take minutes
        shutil.rmtree(root)
        lay_out("1-after-a-week")
        ended = wake_in_child(root, lambda now: now == step and os.kill(os.getpid(), signal.SIGKILL))  # noqa: B023
        run("wake")
        assert snapshot() == whole, f"step {step}"
        assert labels(told).count("upgrade") == 1, f"step {step}"
        if ended.code != -signal.SIGKILL:
            break
    assert ended.code == 0 and step > 20
