import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skill_lib.openclaw.install import plugin, setup
from skill_lib.store.places import PACK
from skill_lib.store.workspace import Workspace


def settings(root):
    return Workspace(root).config.all()


def steps(result):
    return {outcome["step"]: outcome["status"] for outcome in json.loads(result.stdout)}


def test_without_openclaw_it_does_the_rest_and_says_so(run, root):
    printed = run("setup", "--yes", "--edge", "--name", "Lin", "--lang", "en").stdout

    assert "OpenClaw was not found" in printed
    assert "the hooks are not live" in printed
    assert "schedule run checkpoint" in printed
    assert "Lin" in (root / "MEMORY.md").read_text("utf-8")
    assert not settings(root)["plugin.enabled"] and not settings(root)["schedule.enabled"]


def test_answers_at_the_prompts_are_kept(run, root, monkeypatch):
    monkeypatch.setattr(setup, "memory_bytes", lambda: 8 * 10**9)

    result = run("setup", stdin="klingon\nZH\n小林\n好\n不要\nn\n")

    assert "小林" in result.stdout and "目前只用关键词搜索" in result.stdout
    chosen = settings(root)
    assert [chosen[key] for key in ("lang", "name", "slim.auto", "log.enabled")] == [
        "zh",
        "小林",
        True,
        False,
    ]


def test_with_no_one_to_ask_nothing_is_granted_or_downloaded(run, root, cache):
    result = run("setup", "--json", stdin="")

    assert steps(result)["files"] == "done" and steps(result)["semantic"] == "skipped"
    assert not settings(root)["slim.auto"] and not cache.exists()


def test_running_it_again_changes_nothing(run, snapshot):
    run("setup", "--yes", "--edge", "--name", "小林", "--owner", "telegram:42")
    before = snapshot()

    run("setup", "--yes", "--edge")

    assert snapshot() == before


def test_yes_does_not_overrule_an_earlier_no_to_the_log(run, root):
    run("config", "set", "log.enabled", "false")

    run("setup", "--yes", "--edge")

    assert not settings(root)["log.enabled"]


def test_a_memory_file_of_the_owners_is_not_put_under_the_limit(run, root, write):
    theirs = b"".join(b"- fact %d\r\n" % number for number in range(700))
    write("MEMORY.md", theirs)

    run("setup", "--yes", "--edge")

    assert not settings(root)["slim.auto"]
    assert theirs in (root / "MEMORY.md").read_bytes()


def test_flags_become_settings_and_owners_add_up(run, root):
    run("setup", "--yes", "--edge", "--owner", "telegram:42", "--llm", "host", "--mirror", "cn")
    run("setup", "--yes", "--edge", "--owner", "feishu:ou_7,telegram:42")

    chosen = settings(root)
    assert chosen["owners"] == ["telegram:42", "feishu:ou_7"]
    assert (chosen["llm"], chosen["mirror"], chosen["mode"]) == ("host", "cn", "edge")


def test_reflection_needs_a_yes_of_its_own_and_is_offered_with_its_cost(run, root):
    run("config", "set", "plugin.enabled", "true")

    printed = run("setup", "--yes", "--edge", "--lang", "en", "--name", "Lin", "--llm", "host").stdout
    assert "tokens a conversation" in printed and "setup --reflect" in printed
    assert not settings(root)["reflect.enabled"]

    assert "Switch on reflection?" in run("setup", "--edge", stdin="y\n").stderr
    assert settings(root)["reflect.enabled"]
    run("setup", "--edge", "--no-reflect")
    assert "Switch on reflection?" not in run("setup", "--edge", stdin="y\n").stderr
    assert not settings(root)["reflect.enabled"]


def test_a_yes_to_reflection_is_none_to_checkpoints_by_a_model(run, root):
    run("setup", "--yes", "--edge", "--reflect")

    assert (settings(root)["reflect.enabled"], settings(root)["llm"]) == (True, "")


def test_a_bad_flag_changes_nothing(run, snapshot):
    result = run("setup", "--yes", "--edge", "--llm", "gpt", code=1)

    assert "host, or an http" in result.stderr
    assert snapshot() == {}


def test_a_small_machine_gets_no_model(run, monkeypatch, cache):
    monkeypatch.setattr(setup, "memory_bytes", lambda: 2 * 10**9)

    assert "under 3 GB" in run("setup", "--yes", "--lang", "en").stdout
    assert not cache.exists()


def test_a_git_remote_is_warned_of(run, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    assert "git" not in steps(run("setup", "--yes", "--edge", "--json"))

    subprocess.run(["git", "-C", root, "remote", "add", "origin", root.parent / "elsewhere"], check=True)
    assert steps(run("setup", "--yes", "--edge", "--json"))["git"] == "warning"


def test_in_a_sandbox_it_only_prints_the_command(run, root, monkeypatch):
    monkeypatch.setenv("OPENCLAW_SHELL", "exec")

    printed = run("setup", "--yes", "--name", "小 林; ls", "--edge").stdout

    assert "沙箱" in printed and "mem.py setup '--name=小 林; ls' --edge" in printed
    assert not any(root.iterdir())


@pytest.fixture
def old_host(tmp_path, root, monkeypatch):
    """`openclaw` on PATH, of a release that lacks --accept-capabilities."""
    (tmp_path / "openclaw").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" "{PACK}/tests/release/scripted_host.py" "$@"\n'
    )
    (tmp_path / "openclaw").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("OPENCLAW_MEM_ROOT", str(root))
    monkeypatch.setenv("SCRIPTED_VERSION", "OpenClaw 2026.7.35 (1a2b3c4)")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the host is a shell script")
def test_a_host_that_is_too_old_is_named_by_setup_and_health(old_host, run):
    package = json.loads((PACK / "hooks/package.json").read_bytes())
    oldest = package["openclaw"]["install"]["minHostVersion"].removeprefix(">=")

    for printed in (run("setup", "--yes", "--edge", code=1).stdout, run("health").stdout):
        assert "OpenClaw 2026.7.35" in printed and f"Update OpenClaw to {oldest}" in printed


def test_under_a_backend_with_its_own_shell_setup_waits_for_no_answer(run, monkeypatch):
    monkeypatch.setenv("OPENCLAW_CLI", "1")
    Path(os.environ["OPENCLAW_STATE_DIR"], "openclaw.json").write_text("{}")

    assert "? " not in run("setup", "--edge", stdin="zh\n").stderr


def test_uninstall_gives_back_the_owners_bytes_and_keeps_the_notes(run, root, write, cache):
    theirs = write("MEMORY.md", b"\xef\xbb\xbf# Mine\r\n- tea, no sugar\r\n").read_bytes()
    run("setup", "--yes", "--edge", "--name", "Lin")
    run("decision", "log", "Ship the API first")
    run("handoff", "write", "Posts are imported", "--task", "Move the blog")
    run("search", "API")
    for folder in ("models/granite", "not ours"):
        (cache / folder).mkdir(parents=True)

    run("uninstall")

    assert (root / "MEMORY.md").read_bytes() == theirs
    notes = "".join(path.read_text("utf-8") for path in root.rglob("*.md"))
    assert "Ship the API first" in notes and "Posts are imported" in notes
    assert "memory-system:begin" not in notes
    assert not (root / ".memory-system/cache").exists()
    assert os.listdir(cache) == ["not ours"]


def test_our_block_does_not_grow_back_until_the_next_setup(run, root):
    run("setup", "--yes", "--edge", "--name", "小林")
    run("uninstall")
    run("uninstall")

    run("wake")
    run("schedule", "run", "checkpoint")
    assert "memory-system:begin" not in (root / "MEMORY.md").read_text("utf-8")

    run("setup", "--yes", "--edge")
    assert "小林" in (root / "MEMORY.md").read_text("utf-8")


def test_uninstall_in_the_wrong_folder_changes_nothing(run, root, cache):
    (cache / "models").mkdir(parents=True)

    assert steps(run("uninstall", "--json"))["files"] == "skipped"
    assert not any(root.iterdir()) and (cache / "models").is_dir()


def test_uninstall_does_not_claim_a_plugin_that_it_cannot_reach(run):
    config = {"plugins": {"load": {"paths": [str(PACK / "hooks")]}}}
    Path(os.environ["OPENCLAW_STATE_DIR"], "openclaw.json").write_text(json.dumps(config), "utf-8")
    run("init")

    assert steps(run("uninstall", "--json", code=1))["plugin"] == "failed"


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_owner_is_spoken_to_in_their_language(run, lang):
    printed = run("setup", "--yes", "--edge", "--lang", lang).stdout + run("uninstall").stdout

    assert ("自检" in printed, "Self-test" in printed) == (lang == "zh", lang == "en")


@pytest.mark.parametrize(
    ("mode", "allowed", "is_told"), [("off", [], False), ("all", ["exec"], True), ("all", ["mem_*"], False)]
)
def test_a_sandbox_that_shuts_the_tools_out_is_noticed(mode, allowed, is_told):
    config = {
        "agents": {"defaults": {"sandbox": {"mode": mode}}},
        "tools": {"sandbox": {"tools": {"alsoAllow": allowed}}},
    }
    Path(os.environ["OPENCLAW_STATE_DIR"], "openclaw.json").write_text(json.dumps(config))

    assert plugin.is_shut_out_of_a_sandbox() == is_told
