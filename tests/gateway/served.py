"""Helpers for tests of a gateway whose plugin is on."""

import json
import subprocess
import sys

from skill_lib import Memory

from .harness import ROOT
from .loopback import wait_for


def set_up(folder, name, lang, mode="edge"):
    folder.mkdir(parents=True, exist_ok=True)
    with Memory(folder) as memory:
        memory.workspace.config.update({"mode": mode})
        memory.init(name, lang)


def mem(gateway, *arguments, workspace=None):
    """Run one of our commands as the owner would, and return what it printed."""
    folder = workspace or gateway.workspace
    return gateway.run(sys.executable, ROOT / "scripts/mem.py", "--workspace", folder, *arguments).stdout


def note(gateway, relative):
    file = gateway.workspace / relative
    return file.read_text("utf-8") if file.exists() else ""


def state(gateway, name="hooks"):
    return json.loads(note(gateway, f".memory-system/state/{name}.json") or "{}")


def all_notes(folder):
    return "\n".join(file.read_text("utf-8") for file in sorted(folder.rglob("*.md")))


def stored(gateway, text, relative):
    """Wait for what is written after the reply."""
    return wait_for(lambda: text in note(gateway, relative), f"{text!r} in {relative}", timeout=20)


def logged(gateway, text):
    """Wait for a turn to be in the log. All that earlier turns write is then written."""
    log = gateway.workspace / ".memory-system/conversations"
    return wait_for(lambda: text in all_notes(log), f"{text!r} in the conversation log", timeout=20)


def new_session(gateway):
    assert not gateway.say("/new").requests


def processes():
    """The parent and the command of every living process, by id."""
    listed = subprocess.run(["ps", "-Awwo", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = (line.split(None, 3) for line in listed.splitlines())
    return {int(pid): (int(parent), args) for pid, parent, status, args in rows if not status.startswith("Z")}


def children(parent, ending=""):
    return [pid for pid, (of, command) in processes().items() if of == parent and command.endswith(ending)]


def workers(gateway):
    return children(gateway.process.pid, "mem.py worker")


def is_live(gateway, workspace=None):
    return gateway.call("memory-system.status", workspace=str(workspace or gateway.workspace))
