"""The health checks of what OpenClaw should be running: the jobs and the hooks."""

import sqlite3
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from skill_lib.openclaw import command_line
from skill_lib.openclaw.config import enabled_channels, host_setting, mapping
from skill_lib.openclaw.install import plugin
from skill_lib.openclaw.people import open_to_strangers, owner_ids, strangers_seen
from skill_lib.openclaw.schedule.jobs import JobState
from skill_lib.openclaw.transcripts.agent_database import OLDEST_SQLITE
from skill_lib.store import layout
from skill_lib.store.errors import MemorySystemError
from skill_lib.store.host import Check, Problem
from skill_lib.store.lock import is_held
from skill_lib.store.state import HookState
from skill_lib.store.workspace import Workspace
from skill_lib.upkeep.health import check_checkpoint, named_problem

_GRACE = timedelta(days=1)  # a laptop sleeps


def host_checks(workspace: Workspace, *, probe: bool) -> dict[str, Callable[[], Check]]:
    return {
        "jobs": partial(_check_jobs, workspace),
        "hooks": partial(_check_hooks, workspace, probe),
        "checkpoint": partial(_check_checkpoint, workspace),
    }


def _check_jobs(workspace: Workspace) -> Check:
    state, words = JobState.load(workspace), workspace.words
    if not state.installed_at:
        missing = [named_problem(words, "no_jobs")] if workspace.config["schedule.enabled"] else []
        return Check(words.say("health.jobs_off"), missing)
    names = [name for name in state.hours if name != "checkpoint"]
    return Check(words.say("health.jobs_ok"), _job_faults(workspace, state, names))


def _check_hooks(workspace: Workspace, probe: bool) -> Check:
    state, words = HookState.load(workspace), workspace.words
    warnings = []
    # We inject nothing there, but an agent with file or search tools can read the notes for anyone.
    in_groups = [name for name, channel in enabled_channels().items() if _has_groups(channel)]
    if channels := dict.fromkeys([*in_groups, *open_to_strangers(workspace, for_certain=True)]):
        warnings.append(named_problem(words, "open_chats", channels=", ".join(channels)))
    if senders := ", ".join(strangers_seen(workspace)[-3:]):
        warnings.append(named_problem(words, "skipped", count=state.skipped_direct_turns, senders=senders))
    if enabled_channels() and not owner_ids(workspace):
        warnings.append(named_problem(words, "no_owner"))
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        warnings.append(named_problem(words, "old_sqlite", version=sqlite3.sqlite_version))
    is_served = is_held(workspace.path(layout.WORKER_LOCK))
    if not (workspace.config["plugin.enabled"] or is_served):
        return Check(words.say("health.hooks_off"), [], tuple(warnings))
    if not is_served:
        faults = _why_unserved(workspace, probe)
    elif fault := state.last_fault:
        faults = [Problem("hooks", fault.cause, fault.fix)]
    else:
        blocked = Problem("hooks", words.say("hooks.blocked_cause"), words.say("hooks.blocked_fix"))
        faults = [blocked] if _is_blocked() else []
    last = state.last_turn and f"{workspace.local(state.last_turn):%Y-%m-%d %H:%M}"
    summary = words.say("health.hooks_ok" if last else "health.hooks_unused", time=last)
    return Check(summary, faults, tuple(warnings))


def _check_checkpoint(workspace: Workspace) -> Check:
    summary, faults, _ = check_checkpoint(workspace)
    if workspace.config["llm"] == "host" and not command_line.is_installed():
        faults = [named_problem(workspace.words, "no_host")._replace(key="model")]
    return Check(summary, _job_faults(workspace, JobState.load(workspace), ["checkpoint"]) + faults)


def _why_unserved(workspace: Workspace, probe: bool) -> list[Problem]:
    """The gateway knows best, and a worker that was only slow to start is up once it has been asked."""
    if not (probe and command_line.is_installed()):
        return [named_problem(workspace.words, "no_worker")._replace(key="hooks")]
    try:
        command_line.check_version()
        plugin.self_test(workspace)
    except MemorySystemError as error:
        return [Problem("hooks", workspace.say("health.hooks_dead", why=error.cause), error.fix)]
    return []


def _job_faults(workspace: Workspace, state: JobState, names: list[str]) -> list[Problem]:
    faults, late = [], []
    for name in filter(state.hours.get, names):
        run = state.runs.get(name)
        last = run.at if run else state.installed_at
        if last and workspace.now() - last > timedelta(hours=state.hours[name]) + _GRACE:
            late.append(name)
        if run and run.fault:
            detail = workspace.say("setup.job_failed", job=name, why=run.fault.cause)
            faults.append(Problem(f"job {name}", detail, run.fault.fix))
    return faults + ([named_problem(workspace.words, "late_jobs", jobs=", ".join(late))] if late else [])


def _is_blocked() -> bool:
    """The config may have changed since the plugin was loaded."""
    hooks = mapping(host_setting(f"{plugin.ENTRY}.hooks"))
    return bool(host_setting(plugin.ENTRY)) and (
        not hooks.get("allowConversationAccess") or hooks.get("allowPromptInjection") is False
    )


def _has_groups(account: dict[str, Any]) -> bool:
    is_named = account.get("groupPolicy") == "open" or account.get("groups") or account.get("guilds")
    others = map(mapping, mapping(account.get("accounts")).values())
    return bool(is_named and account.get("groupPolicy") != "disabled") or any(map(_has_groups, others))
