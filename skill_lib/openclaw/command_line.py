"""OpenClaw's command line, through which every change to the host is made."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from skill_lib.openclaw.config import config_path, host_setting
from skill_lib.store.errors import BadInput, Unavailable, os_reason
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

_TIMEOUT_SECONDS = 300  # a plugin install takes 20 s on a laptop, and far longer on a small board
_START_SECONDS = 60  # the host's CLI loads its plugins first
OLDEST_HOST = "2026.8.1"  # hooks/package.json tells the host the same
_UPDATE = Phrase("Update OpenClaw to {version} or newer: `openclaw update`.", version=OLDEST_HOST)
_VERSION = re.compile(r"\d{4}\.\d+\.\d+")
_BATCH_SYNTAX = set("&|<>^%!\r\n")


class NoGateway(Unavailable):
    """OpenClaw is not here, or its gateway is not running."""


def is_installed() -> bool:
    return shutil.which("openclaw") is not None


def in_agent_turn() -> bool:
    """The exec tool sets the first. A backend with a shell of its own, such as Codex, inherits the second."""
    shell = os.environ.get("OPENCLAW_SHELL")
    return shell == "exec" or (bool(os.environ.get("OPENCLAW_CLI")) and shell != "tui-local")


def in_sandbox() -> bool:
    """On the gateway's machine the exec tool always has the host's CLI, and its config is there."""
    return in_agent_turn() and not is_installed() and not config_path().is_file()


def run(*arguments: str, timeout: float = _TIMEOUT_SECONDS) -> str:
    """The command's stdout. A failure raises with the host's own words."""
    title = " ".join(["openclaw", *arguments[:2]])
    try:
        done = subprocess.run(
            _command(arguments),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        late = Phrase("no answer in {seconds:g} s", seconds=timeout)
        why: str = os_reason(error) if isinstance(error, OSError) else late
        raise Unavailable(
            Phrase("`{title}` failed: {why}.", title=title, why=why), "Run `openclaw doctor`, then try again."
        ) from error
    if not done.returncode:
        return done.stdout
    why = _reason(done)
    if why.startswith("Gateway not reachable"):
        raise NoGateway("OpenClaw's gateway is not running.", "Start it, then try again.")
    raise Unavailable(
        Phrase("`{title}` failed: {why}.", title=title, why=why.rstrip(".") if why.endswith(".") else why),
        "Run `openclaw doctor`, then try again.",
    )


def ask(*arguments: str, timeout: float = _TIMEOUT_SECONDS) -> Any:
    """The command's answer as JSON."""
    printed = run(*arguments, "--json", timeout=timeout)
    try:
        return json.loads(printed)
    except ValueError as error:
        cause = Phrase("`openclaw {command}` did not print JSON.", command=" ".join(arguments[:2]))
        raise Unavailable(cause, _UPDATE) from error


def check_version() -> None:
    """Raises if the host is older than the plugin says it needs."""
    printed = run("--version", timeout=_START_SECONDS)
    if (found := _VERSION.search(printed)) and _numbers(found[0]) < _numbers(OLDEST_HOST):
        raise Unavailable(
            Phrase("This is OpenClaw {version}, which lacks what the plugin needs.", version=found[0]),
            _UPDATE,
        )


def agents() -> dict[str, Path]:
    """Each agent's workspace, by the agent's id."""
    return {agent["id"]: Path(agent["workspace"]).expanduser().resolve() for agent in ask("agents", "list")}


def ask_model(workspace: Workspace, prompt: str) -> str:
    flags = ["--model", workspace.config["llm.model"]] if workspace.config["llm.model"] else []
    if len(host_setting("agents.entries") or host_setting("agents.list") or ()) > 1:
        ours = [name for name, root in agents().items() if root == workspace.root]
        flags += ["--agent", ours[0]] if ours else []
    seconds = workspace.config["llm.timeout"] + _START_SECONDS
    answer = ask("infer", "model", "run", "--prompt", prompt, *flags, timeout=seconds)
    try:
        return "\n".join(output["text"] for output in answer["outputs"])
    except (LookupError, TypeError) as error:
        fix = 'Try `openclaw infer model run --prompt "hi"`.'
        raise Unavailable("The host's model gave no text.", fix) from error


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _command(arguments: tuple[str, ...]) -> list[str]:
    program = shutil.which("openclaw")
    if not program:
        raise NoGateway("The command `openclaw` is not on PATH.", "Install OpenClaw, or add it to PATH.")
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *arguments]
    # On Windows npm installs a batch file, whose arguments cmd.exe would read as syntax.
    script, node = Path(program).parent / "node_modules" / "openclaw" / "openclaw.mjs", shutil.which("node")
    if node and script.is_file():
        return [node, str(script), *arguments]
    if unsafe := _BATCH_SYNTAX.intersection("".join(arguments)):
        cause = Phrase(
            "A path holds {character!r}, which {program} cannot pass on safely.",
            character=min(unsafe),
            program=program,
        )
        raise BadInput(cause, "Move the workspace or the skill to a folder without it.")
    return [program, *arguments]


def _reason(done: subprocess.CompletedProcess[str]) -> str:
    try:
        return str(json.loads(done.stdout)["error"]["message"]).splitlines()[0]
    except (ValueError, LookupError, TypeError):
        lines = (done.stderr or done.stdout).strip().splitlines()
        reasons = [line.partition("Reason: ")[2] for line in lines if "Reason: " in line]
        return " ".join(reasons or lines[-3:])[:600] or Phrase("exit status {code}", code=done.returncode)
