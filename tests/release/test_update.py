"""An update replaces the skill's folder, and nobody runs `setup` again.

The host goes on with its copy of the release's plugin, and cron with the release's commands. The record
holds those commands, the plugin's messages, and a workspace as the release's worker and jobs left it: after
three turns with the owner, one with a stranger, a killed worker, and a report with the wrong recipient.
It ages, so nothing here may count on its tasks being open or its jobs being on time.
"""

import base64
import json
import os
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

import pytest

from skill_lib.store.settings import FORMAT_VERSION

HERE = Path(__file__).resolve().parent
SKILL = HERE.parents[1]
RECORD = (HERE / "99b7982-installed.json").read_text("utf-8")
GREETING = "I remember you, Lin"
OLD_FAULT = "stopped unexpectedly (SIGKILL)"
PATIENCE = 60  # seconds; the plugin's own deadlines would be missed on a busy machine


@pytest.fixture(autouse=True)
def installed(root, write, tmp_path, monkeypatch):
    """Lays the recorded workspace out, on a machine with no `openclaw`, and gives the record."""
    places = {"<workspace>": root, "<skill>": SKILL, "<python>": sys.executable, "<programs>": tmp_path}

    def placed(text):
        for mark, path in places.items():
            text = text.replace(mark, json.dumps(str(path))[1:-1])
        return text

    for name, text in json.loads(RECORD)["files"].items():
        write(name, placed(text))
    record = json.loads(placed(RECORD))
    for name, packed in record["packed files"].items():
        write(name, zlib.decompress(base64.b64decode(packed)))
    Path(os.environ["OPENCLAW_STATE_DIR"], "openclaw.json").write_text(json.dumps(record["host"]))
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return record


class Plugin:
    """Starts a worker as the release's plugin does, and sends it that plugin's messages."""

    def __init__(self, messages, home):
        self.messages = messages
        command = [sys.executable, SKILL / "scripts" / "mem.py", "worker"]
        self.worker = subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.watchdog = threading.Timer(PATIENCE, self.worker.kill)
        self.watchdog.start()

    def read(self):
        return json.loads(self.worker.stdout.readline())

    def send(self, name, **changes):
        message = self.messages[name] | changes
        message |= {"within": PATIENCE} if "within" in message else {}
        self.worker.stdin.write(json.dumps(message).encode() + b"\n")
        self.worker.stdin.flush()
        answer = self.read()
        assert answer["id"] == message["id"]
        assert isinstance(answer["result"], dict)  # the plugin takes null for a failure
        return answer["result"]

    def prompt(self, speaker="owner", **changes):
        return self.send(f"{speaker} prompt", sent=now(), **changes)

    def finish(self, speaker="owner", **changes):
        said = [one | {"time": now()} for one in self.messages[f"{speaker} turn"]["said"]]
        return self.send(f"{speaker} turn", sent=now(), began=now(), said=said, **changes)

    def stop(self):
        self.worker.communicate()
        self.watchdog.cancel()
        assert self.worker.returncode == 0  # any other is told to the owner as a crash


@pytest.fixture
def plugin(installed, tmp_path):
    started = Plugin(installed["messages"], tmp_path)
    try:
        assert started.read()["ready"]
        yield started
    finally:
        started.stop()


def now():
    return round(time.time() * 1000)


def text_under(folder):
    return "".join(path.read_text("utf-8") for path in sorted(folder.rglob("*.md")))


def output_of(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def answer_to(root, *arguments):
    launcher = SKILL / "scripts" / "mem.py"
    return json.loads(output_of(sys.executable, launcher, "--workspace", root, *arguments, "--json"))


def checks(root):
    return {check["name"]: check for check in answer_to(root, "health")["checks"]}


def test_the_owner_gets_the_brief_and_recall_a_subagent_its_brain_and_a_stranger_nothing(plugin):
    plugin.send("start hello")
    plugin.send("owner prepare")
    answer = plugin.prompt()
    assert "daughter is called Mei" in answer["system"] and "Ship the feed" in answer["system"]
    assert "under the blue pot" in answer["beside"]
    assert "Stack: Hugo" in plugin.prompt("subagent")["system"]

    plugin.send("stranger prepare")
    assert not any(plugin.prompt("stranger").values())


def test_a_conversation_under_way_is_not_greeted_again_but_a_new_one_is(plugin):
    plugin.send("start hello")
    # With no context, only what the release stored can tell the two apart.
    assert GREETING not in plugin.prompt(context="")["beside"]
    plugin.finish()
    assert GREETING in plugin.prompt(context="", started=now())["beside"]


def test_a_turn_is_logged_and_captured_once_and_a_strangers_never(plugin, root):
    plugin.send("start hello")
    plugin.send("earlier turn")  # the plugin sends a turn again if its worker went without answering
    plugin.prompt("telling")
    plugin.finish("telling")
    plugin.finish("stranger")

    log = text_under(root / ".memory-system/conversations")
    assert log.count("allergic to peanuts") == log.count("green Brompton") == 1
    assert "boathouse" not in log
    homes = [
        root / "memory" / f"{name}.md" for name in ("preferences", "profile", "entities", "observations")
    ]
    facts = "".join(home.read_text("utf-8") for home in homes if home.exists())
    assert facts.count("allergic to peanuts") == facts.count("green Brompton") == 1


def test_a_compaction_keeps_the_last_exchange_and_an_end_files_the_handoff(plugin, root):
    plugin.send("start hello")
    plugin.prompt()
    plugin.finish()
    plugin.send("owner compaction")
    assert "Under the blue pot." in plugin.prompt("telling", compactions=1)["beside"]
    plugin.finish("telling", compactions=1)
    to_do = "I need to renew my passport"
    plugin.send("owner turn", prompt=to_do, sent=now(), began=now(), said=[])

    plugin.send("owner end")
    filed = text_under(root / "memory/handoffs")
    assert to_do in filed and "switch the DNS" in filed
    assert "boathouse" not in filed  # a question that was answered is no task


def test_the_worker_upgrades_the_workspace(plugin, root):
    plugin.send("start hello")
    plugin.prompt()
    plugin.finish()
    assert json.loads((root / ".memory-system/config.json").read_bytes())["format_version"] == FORMAT_VERSION
    assert "Which port" not in (root / "memory/current-handoff.md").read_text("utf-8")
    assert "Which port" in text_under(root / "memory/handoffs")


def test_a_fault_that_the_release_left_untold_is_told_once(plugin):
    plugin.send("start hello")
    assert OLD_FAULT in plugin.send("owner command")["text"]
    assert OLD_FAULT in plugin.prompt()["beside"]
    plugin.finish()
    assert OLD_FAULT not in plugin.prompt()["beside"]
    assert "Memory is working" in plugin.send("owner command")["text"]


def test_a_fault_that_the_plugin_reports_is_told(plugin):
    plugin.send("restart hello")
    plugin.send("restart fault", detail="exit code 9")
    assert "stopped unexpectedly (exit code 9)" in plugin.prompt()["beside"]


def test_the_self_test_and_the_memory_command_answer(plugin):
    plugin.send("start hello")
    answer = plugin.send("start check")
    assert answer["ok"] is True and not answer.get("fault")
    assert "telegram:77" in plugin.send("owner command")["text"]  # the stranger whom the release met


def test_hooks_that_the_host_blocks_are_reported(plugin):
    plugin.send("denied hello")
    assert "allowConversationAccess" in plugin.send("denied blocked")["beside"]
    fault = plugin.send("start check")["fault"]
    assert fault["cause"] and "allowConversationAccess" in fault["fix"]


def test_health_reads_the_old_state_and_every_job_runs(installed, root):
    before = checks(root)
    assert not before["jobs"]["ok"] and "telegram:99" in before["jobs"]["detail"]
    assert "telegram:77" in before["hooks"]["detail"]

    printed = {job: output_of(*command) for job, command in installed["cron"].items()}
    assert printed["checkpoint"] == printed["index"] == printed["index-adaptive"] == ""
    assert printed["health"] and printed["analyze"]  # a message, or the host's word for none

    # A job exits with 0 whatever happens, and leaves its fault for `health`. No worker is running.
    assert [name for name, check in checks(root).items() if not check["ok"]] == ["hooks"]


def test_checkpoints_and_reports_go_on_from_where_the_release_stopped(installed, root):
    last = json.loads(installed["files"][".memory-system/state/recalls.json"])["items"][-1]["at"]
    assert answer_to(root, "analyze")["figures"]["last_recall"] == last[:10]
    assert answer_to(root, "checkpoint")["new_lines"] == 0
