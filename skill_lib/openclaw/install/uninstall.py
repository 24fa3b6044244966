"""Taking away what `setup` put in place. The notes stay."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skill_lib.bootstrap.packages import Packages
from skill_lib.memory import Memory
from skill_lib.notes import blocks
from skill_lib.notes.kinds import ROLLING
from skill_lib.openclaw import command_line, schedule
from skill_lib.openclaw.config import host_state
from skill_lib.openclaw.install import StepResult, Steps, plugin
from skill_lib.openclaw.schedule.jobs import JobState
from skill_lib.store import layout
from skill_lib.store.places import user_cache
from skill_lib.store.words import Words
from skill_lib.store.workspace import Workspace

# While the config is there the workspace counts as set up, and our block would grow back.
KEPT_SETTINGS = f"{layout.OURS}/config.uninstalled.json"
# By name, since OPENCLAW_MEM_CACHE may be a folder that holds other things too.
_USER_CACHES = ("env-cpython-*", "models", "bytecode", "restore-failed")


def run_uninstall(memory: Memory, tell: Callable[[StepResult], None]) -> Steps:
    """Each step is tried, and running it again finishes those that failed."""
    workspace = memory.workspace
    is_shared = True
    steps = Steps(workspace.words if workspace.is_set_up else Words(memory.likely_language()), tell)
    with steps.trying("jobs", "jobs_stay"):
        _remove_jobs(workspace, steps)
    with steps.trying("plugin", "plugin_stays"):
        is_shared = _remove_plugin(workspace, steps)
    if not workspace.path(layout.OURS).is_dir():
        steps.add("files", "skipped", "not_set_up", root=workspace.root)
        return steps
    memory.close()
    _remove_blocks(memory)
    shutil.rmtree(workspace.path(layout.CACHE), ignore_errors=True)
    steps.add("files", "done", "files_removed", root=workspace.root)
    if not (is_shared or steps.has_failure):
        steps.add("cache", "done", "cache_removed", cache=user_cache())
        _clear_user_cache()  # last, as we may be running from it
    return steps


def other_users(workspace: Workspace, agents: dict[str, Path]) -> list[str]:
    """The other agents that have memory set up. They share the plugin, the packages and the model."""
    return [
        name for name, root in agents.items() if root != workspace.root and (root / layout.CONFIG).is_file()
    ]


def _remove_jobs(workspace: Workspace, steps: Steps) -> None:
    try:
        steps.add("jobs", "done", "jobs_removed", count=schedule.remove(workspace))
    except command_line.NoGateway:
        if command_line.is_installed() and JobState.load(workspace).to is not None:
            raise
        if JobState.load(workspace).installed_at:
            steps.add("jobs", "warning", "remove_crontab")


def _remove_plugin(workspace: Workspace, steps: Steps) -> bool:
    """Returns whether it stays, for other agents."""
    if others := other_users(workspace, command_line.agents() if command_line.is_installed() else {}):
        phrase = "plugin_kept_here" if plugin.is_linked_inside(workspace) else "plugin_kept"
        steps.add("plugin", "skipped", phrase, agents=", ".join(others))
    elif plugin.remove(workspace):
        steps.add("plugin", "done", "plugin_removed")
    return bool(others)


def _remove_blocks(memory: Memory) -> None:
    workspace = memory.workspace
    with workspace.change("uninstall"):
        memory.index_block.remove()
        memory.handoffs.file_open()
        for path in ROLLING:
            workspace.edit(path, lambda note: blocks.with_block(note, None) if blocks.BEGIN in note else note)
        if workspace.is_set_up:
            workspace.config.update({"plugin.enabled": False, "schedule.enabled": False})
            workspace.remove(KEPT_SETTINGS)
            workspace.move(layout.CONFIG, KEPT_SETTINGS)


def _clear_user_cache() -> None:
    for agreement in Packages(host_state()).agreements.values():
        agreement.unlink(missing_ok=True)
    for path in [path for pattern in _USER_CACHES for path in user_cache().glob(pattern)]:
        with suppress(OSError):  # Windows keeps what this process has loaded
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for folder in (agreement.parent, user_cache()):
        with suppress(OSError):
            folder.rmdir()
