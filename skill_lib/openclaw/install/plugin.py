"""Switching the plugin in hooks/ on and off, and asking the gateway whether it is live."""

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from skill_lib.openclaw import command_line
from skill_lib.openclaw.config import host_setting, mapping
from skill_lib.store.errors import Unavailable
from skill_lib.store.places import PACK, typed_command
from skill_lib.store.state import State
from skill_lib.store.workspace import Workspace

ID = "memory-system"
HOOKS = PACK / "hooks"
ENTRY = f"plugins.entries.{ID}"


@dataclass
class SetupState(State):
    FILE = "setup"
    plugin_path: str = ""  # where it was linked from, which may be gone by now
    live: bool | None = None  # at the last self-test


def install(workspace: Workspace, *, shared: bool) -> None:
    """Link the plugin and allow its hooks. A `shared` one, which another agent uses, is not replaced."""
    command_line.check_version()
    links = _links(workspace)
    keeps_other = shared and any(Path(link).is_dir() and Path(link) != HOOKS for link in links)
    wanted: dict[str, object] = {f"{ENTRY}.enabled": True, f"{ENTRY}.hooks.allowConversationAccess": True}
    if not keeps_other:
        wanted[f"{ENTRY}.config.python"] = sys.executable
        if stale := set(links) - {str(HOOKS)}:  # with two copies of one plugin, the host refuses both
            wanted["plugins.load.paths"] = [path for path in _load_paths() if path not in stale]
    is_linked = keeps_other or (str(HOOKS) in links and ID in (host_setting("plugins.allow") or [ID]))

    # Settings first, so that the plugin is loaded once, with its permission: the host will not
    # replace a plugin while a turn that uses it, such as the one running us, is under way.
    is_changed = _set(wanted | _model_grants(workspace))
    if not is_linked:
        _undo_hard_links()
        command_line.run("plugins", "install", "--link", str(HOOKS), "--force", "--accept-capabilities")
        with SetupState.editing(workspace) as state:
            state.plugin_path = str(HOOKS)
    elif not is_changed and not command_line.in_agent_turn():
        with suppress(Unavailable):  # the self-test that follows says what is wrong
            command_line.run("plugins", "reload", ID, "--accept-capabilities")  # takes up an updated skill


def allow_model(workspace: Workspace) -> None:
    _set(_model_grants(workspace))


def remove(workspace: Workspace) -> bool:
    """False if it was not installed."""
    if not _links(workspace):
        return False
    command_line.run("plugins", "uninstall", ID, "--force")
    return True


def is_linked_inside(workspace: Workspace) -> bool:
    return any(Path(link).is_relative_to(workspace.root) for link in _links(workspace))


def is_shut_out_of_a_sandbox() -> bool:
    """Our tools. What a sandbox may reach is for the owner to say, so set-up only tells them."""
    agents = [host_setting("agents.defaults"), *mapping(host_setting("agents.entries")).values()]
    is_used = any(mapping(mapping(agent).get("sandbox")).get("mode", "off") != "off" for agent in agents)
    allowed = [
        name for key in ("allow", "alsoAllow") for name in host_setting(f"tools.sandbox.tools.{key}") or ()
    ]
    return is_used and not any(
        fnmatch("mem_search", name) or name in (ID, "group:plugins") for name in allowed
    )


def self_test(workspace: Workspace) -> None:
    """Have the running plugin's worker build this workspace's brief. Raises if the hooks are not live."""
    live = False
    try:
        _check(workspace)
        live = True
    finally:
        with SetupState.editing(workspace) as state:
            state.live = live


def _check(workspace: Workspace) -> None:
    def fault(name: str) -> Unavailable:
        say = workspace.say
        return Unavailable(say(f"setup.{name}"), say(f"setup.{name}_fix", mem=typed_command(), entry=ENTRY))

    parameters = json.dumps({"workspace": str(workspace.root)})
    try:
        status = command_line.ask(
            "gateway", "call", f"{ID}.status", "--params", parameters, "--timeout", "40000"
        )
    except Unavailable as error:
        raise (fault("not_loaded") if "unknown method" in error.cause else error) from None
    if not status["hooks"]:
        raise fault("not_allowed")
    if not status["worker"]:
        raise Unavailable(status["fault"]["cause"], status["fault"]["fix"])


def _model_grants(workspace: Workspace) -> dict[str, object]:
    """Without these, a plugin may ask only the default agent's default model."""
    needs = {
        "allowAgentIdOverride": len(mapping(host_setting("agents.entries"))) > 1,
        "allowModelOverride": workspace.config["llm.model"],
    }
    model = workspace.config["llm"]
    is_used = model == "host" or (not model and workspace.config["reflect.enabled"])
    return {f"{ENTRY}.llm.{grant}": True for grant, is_needed in needs.items() if is_needed and is_used}


def _set(wanted: dict[str, object]) -> bool:
    changes = [{"path": key, "value": value} for key, value in wanted.items() if host_setting(key) != value]
    if changes:
        command_line.run("config", "set", "--batch-json", json.dumps(changes))
    return bool(changes)


def _load_paths() -> list[str]:
    return [str(path) for path in host_setting("plugins.load.paths") or []]


def _links(workspace: Workspace) -> list[str]:
    """The host's load paths that are a copy of this plugin, or were one before their folder went."""
    ours = (str(HOOKS), SetupState.load(workspace).plugin_path)
    return [path for path in _load_paths() if path in ours or _plugin_id(Path(path).expanduser()) == ID]


def _plugin_id(folder: Path) -> object:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads((folder / "openclaw.plugin.json").read_bytes())["id"]
    return None


def _undo_hard_links() -> None:
    """uv installs a wheel's files as hard links, and the host refuses a plugin made of those."""
    for file in HOOKS.iterdir():
        if file.is_file() and file.stat().st_nlink > 1:
            Path(shutil.copy(file, f"{file}.tmp")).replace(file)
