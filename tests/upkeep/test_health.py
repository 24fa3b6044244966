import json
import os
import shutil
from pathlib import Path

import pytest

from skill_lib.openclaw.schedule import jobs
from skill_lib.openclaw.schedule.jobs import JOBS
from skill_lib.store.lock import FileLock
from tests.gateway.loopback import free_port


@pytest.fixture(autouse=True)
def _no_openclaw(memory, monkeypatch):
    monkeypatch.setenv("PATH", "")


def failing(report):
    assert all(check["fix"] for check in report["checks"] if not check["ok"])
    return {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}


def host_config(settings):
    (Path(os.environ["OPENCLAW_STATE_DIR"]) / "openclaw.json").write_text(json.dumps(settings), "utf-8")


def break_check(name, memory, write):
    config = memory.workspace.config
    if name == "limits":
        write("memory/projects/big.md", "- a fact\n" * 200)
    elif name == "notes":
        write("memory/old.md", "旧笔记".encode("gbk"))
    elif name == "index":
        shutil.rmtree(memory.workspace.cache_dir())
        write(".memory-system/cache", "in the way")
    else:
        dead_server = f"http://127.0.0.1:{free_port()}"
        key, value = {"jobs": ("schedule.enabled", True), "hooks": ("plugin.enabled", True)}.get(
            name, ("llm", dead_server)
        )
        config.set(key, value)


def test_what_was_never_switched_on_is_no_failure(told):
    report = told("health")

    assert (report["score"], report["status"]) == (6, "healthy")
    assert [set(check) for check in report["checks"]] == [{"name", "ok", "detail", "fix"}] * 6


@pytest.mark.parametrize("name", ["limits", "notes", "index", "jobs", "hooks", "checkpoint"])
def test_each_check_can_fail_alone_and_only_dead_hooks_then_need_repair(memory, write, told, name):
    break_check(name, memory, write)

    report = told("health")

    assert list(failing(report)) == [name]
    assert (report["score"], report["status"]) == (5, "repair" if name == "hooks" else "healthy")


def test_four_need_attention_and_three_need_repair(memory, write, told, run):
    break_check("limits", memory, write)
    break_check("notes", memory, write)
    assert told("health")["status"] == "attention"
    break_check("jobs", memory, write)
    assert "Needs repair: 3 of 6" in run("health").stdout


def test_an_empty_folder_is_told_how_to_begin(told, root):
    shutil.rmtree(root)
    root.mkdir()

    assert "not set up" in failing(told("health"))["notes"]


def test_a_secret_is_placed_but_not_repeated(write, run):
    write("memory/wifi.md", "# Home\n\n- the wifi password is hunter2hunter2\n")

    printed = run("health").stdout

    assert "memory/wifi.md, line 3" in printed and "hunter2" not in printed


def test_a_long_memory_md_fails_only_where_the_owner_asked_for_the_limit(write, told, workspace):
    write("MEMORY.md", "- a line of the owner's\n" * 100)
    assert told("health")["checks"][0]["ok"] and "slim" in told("health")["checks"][0]["fix"]

    workspace.config.set("slim.auto", True)
    assert "2,400 characters" in failing(told("health"))["limits"]


def test_an_absence_is_no_fault_but_turns_that_left_no_trace_are(told, workspace, root, clock):
    for file in root.rglob("*.md"):
        os.utime(file, (clock().timestamp(),) * 2)
    clock.advance(days=365)
    assert not failing(told("health"))

    workspace.save_state("hooks", {"last_turn": clock().isoformat()})
    assert "2026-03-04" in failing(told("health"))["notes"]


def test_a_late_job_and_a_failed_one_are_named(memory, told, clock, write):
    for job in JOBS.values():
        jobs.run(memory, job)
    assert not failing(told("health"))

    clock.advance(days=3)
    assert "index-adaptive, index, health." in failing(told("health"))["jobs"]

    write("memory/core.md", b"\xff\xfe")
    write("memory/2026-03-07.md", "- Signed the lease for the Harbour Street unit\n")
    jobs.run(memory, JOBS["checkpoint"])
    assert "not UTF-8" in failing(told("health"))["checkpoint"]


def test_hooks_are_live_while_a_worker_serves_without_a_fault(workspace, told):
    workspace.config.set("plugin.enabled", True)
    with FileLock(workspace.path(".memory-system/worker.lock")):
        assert not failing(told("health"))

        host_config({"plugins": {"entries": {"memory-system": {"enabled": True}}}})
        assert "does not let it see" in failing(told("health"))["hooks"]

        host_config({"plugins": {"entries": {"memory-system": {"hooks": True}}}})
        assert "does not let it see" in failing(told("health"))["hooks"]

        workspace.save_state("hooks", {"last_fault": {"cause": "It died.", "fix": "Wait."}})
        assert failing(told("health")) == {"hooks": "It died."}


def test_open_chats_and_skipped_senders_are_warnings(workspace, told):
    host_config({"channels": {"telegram": {"groupPolicy": "open"}, "slack": {"allowFrom": ["U1"]}}})
    workspace.save_state("hooks", {"skipped_senders": ["discord:9"], "skipped_direct_turns": 4})

    hooks = told("health")["checks"][4]

    assert hooks["ok"] and "on telegram." in hooks["detail"]
    assert "4 direct messages got no memory, from discord:9" in hooks["detail"]


def test_the_job_tells_each_fault_once_and_again_if_it_comes_back(memory, write):
    def message():
        return jobs.run(memory, JOBS["health"])

    assert message() == ""
    bad = write("memory/old.md", b"\xff\xfe")
    assert "memory/old.md is not UTF-8" in message()
    assert message() == ""
    bad.unlink()
    assert message() == ""
    write("memory/old.md", b"\xff\xfe")
    assert "memory/old.md" in message()
