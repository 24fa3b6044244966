"""Asking the model that the agent runs on: through the plugin, or else through the host's command line."""

import json
import tempfile
from pathlib import Path
from typing import Any

from skill_lib.openclaw import command_line
from skill_lib.store import layout
from skill_lib.store.errors import Unavailable
from skill_lib.store.host import ANSWER_TOKENS, Reply
from skill_lib.store.lock import is_held
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text.secrets import redact

SPARE_SECONDS = 30  # beyond the model's own time, for the host to get it ready
_METHOD = "memory-system.complete"
_FIX = (
    "Check the agent's model with `openclaw models status`. After a change of llm.model, run `setup` again."
)


def question(workspace: Workspace, prompt: str) -> dict[str, Any]:
    """As hooks/model.js takes it."""
    return {
        "workspace": str(workspace.root),
        "prompt": prompt,
        "model": workspace.config["llm.model"],
        "tokens": ANSWER_TOKENS,
        "seconds": workspace.config["llm.timeout"],
    }


def reply_in(answer: dict[str, Any]) -> Reply:
    if "error" in answer:
        why = answer["error"]
        why = why if isinstance(why, Phrase) else redact(why)[:300].rstrip(".")
        raise Unavailable(Phrase("The host's model failed: {why}.", why=why), _FIX)
    return Reply(answer["text"], answer["input_tokens"], answer["output_tokens"])


def ask_model(workspace: Workspace, prompt: str) -> str | Reply:
    if is_held(workspace.path(layout.WORKER_LOCK)):
        return _ask_the_plugin(workspace, prompt)
    if workspace.config["reflect.enabled"]:  # whole conversations must not pass over a command line
        cause = "The host's model is reached through the plugin, which is not running."
        raise Unavailable(cause, "Start the gateway. If it runs, `health` says what is wrong.")
    return command_line.ask_model(workspace, prompt)


def _ask_the_plugin(workspace: Workspace, prompt: str) -> Reply:
    seconds = workspace.config["llm.timeout"] + SPARE_SECONDS
    # Not in the system's temporary folder, which a gateway that runs as a service may not share.
    workspace.path(layout.QUESTIONS).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=workspace.path(layout.QUESTIONS)) as folder:
        file = Path(folder, "question.json")
        file.write_text(json.dumps(question(workspace, prompt)), encoding="utf-8")
        flags = ("--params", json.dumps({"file": str(file)}), "--timeout", f"{seconds * 1000:.0f}")
        return reply_in(command_line.ask("gateway", "call", _METHOD, *flags, timeout=2 * seconds))
