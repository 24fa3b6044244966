"""Our jobs in the host's own cron or, without a gateway, in the system's."""

import hashlib
import json
import shlex
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from skill_lib.openclaw import command_line
from skill_lib.openclaw.people import owner_chats
from skill_lib.openclaw.schedule.jobs import HOURS, JOBS, Job, JobState
from skill_lib.store.places import LAUNCHER
from skill_lib.store.workspace import Workspace

_KEY_PREFIX = "memory-system:"
_TIMEOUT_SECONDS = 3600  # the first index of years of notes, on a small board
# These take a bare id for a channel's, or a chat's, where we mean a person's.
_NEED_USER_PREFIX = ("discord", "feishu", "mattermost", "msteams", "slack")


class Scheduled(NamedTuple):
    job: str
    id: str
    when: str
    status: str
    to: str


def install(workspace: Workspace, agents: dict[str, Path]) -> list[Scheduled]:
    """Add the jobs, or bring them up to date. Raises `NoGateway` if there is none to ask."""
    earlier = _host_jobs(workspace)
    agent = next((name for name, root in agents.items() if root == workspace.root), "")
    scope = agent or hashlib.sha256(bytes(workspace.root)).hexdigest()[:8]
    to = recipient(workspace)
    declared = []
    for job in JOBS.values():
        key = f"{_KEY_PREFIX}{scope}:{job.name}"
        flags = [*_timing_flags(workspace, job), *_command_flags(workspace, job, to if job.speaks else "")]
        flags += ["--agent", agent] if agent else []
        added = command_line.ask("cron", "add", "--name", key, "--declaration-key", key, *flags)["job"]
        if not added["enabled"]:  # the host stops a job that failed ten times
            added = command_line.ask("cron", "enable", added["id"])
        declared.append(_parse_job(added))
    for stale in {job["id"] for job in earlier} - {job.id for job in declared}:
        command_line.run("cron", "rm", stale)
    programs = [str(Path(found).parent) for name in ("openclaw", "node") if (found := shutil.which(name))]
    with JobState.editing(workspace) as state:
        state.told = state.told if state.to == to else []
        state.installed_at, state.hours, state.runs = workspace.now(), HOURS, {}
        state.to, state.path = to, programs
    workspace.config.set("schedule.enabled", True)
    return declared


def installed(workspace: Workspace) -> list[Scheduled]:
    jobs = map(_parse_job, _host_jobs(workspace))
    return sorted(jobs, key=lambda job: [*JOBS, job.job].index(job.job))


def remove(workspace: Workspace) -> int:
    jobs = _host_jobs(workspace)
    for job in jobs:
        command_line.run("cron", "rm", job["id"])
    if workspace.load_state(JobState.FILE):
        workspace.save_state(JobState.FILE, {})
    return len(jobs)


def recipient(workspace: Workspace) -> str:
    """The owner's direct chat as `channel:id`, or "". Never the last chat used, which may be a group."""
    return next(iter(owner_chats(workspace)), "")


def _timing_flags(workspace: Workspace, job: Job) -> list[str]:
    if not job.at:
        return ["--every", interval(job.hours)]
    zone = ["--tz", str(workspace.zone)] if workspace.zone else []
    return ["--cron", job.cron(job.next_run(workspace.now())), "--exact", *zone]


def interval(hours: float) -> str:
    return f"{hours:.0f}h" if hours >= 1 else f"{hours * 60:.0f}m"


def _command_flags(workspace: Workspace, job: Job, to: str) -> list[str]:
    argv = _job_command(workspace.root, job) + ([f"--to={to}"] if to else [])
    flags = ["--command-argv", json.dumps(argv), "--timeout-seconds", str(_TIMEOUT_SECONDS)]
    if not to:
        return [*flags, "--no-deliver"]
    channel, _, person = to.partition(":")
    if channel in _NEED_USER_PREFIX:
        person = f"user:{person.removeprefix('user:')}"
    return [*flags, "--announce", "--channel", channel, f"--to={person}"]


def _host_jobs(workspace: Workspace) -> list[dict[str, Any]]:
    return [
        job
        for job in command_line.ask("cron", "list", "--all")["jobs"]
        if job.get("declarationKey", "").startswith(_KEY_PREFIX)
        and str(workspace.root) in job["payload"].get("argv", ())
    ]


def _parse_job(job: dict[str, Any]) -> Scheduled:
    schedule, delivery = job["schedule"], job.get("delivery", {})
    if schedule["kind"] == "every":
        when = f"every {interval(schedule['everyMs'] / 3_600_000)}"
    else:
        when = f"{schedule.get('expr', schedule['kind'])} {schedule.get('tz', '')}".strip()
    to = f"{delivery.get('channel')}:{delivery.get('to')}" if delivery.get("mode") == "announce" else ""
    return Scheduled(job["declarationKey"].rpartition(":")[2], job["id"], when, job.get("status", "idle"), to)


def _job_command(root: Path, job: Job) -> list[str]:
    """Absolute throughout, as a scheduler has its own PATH and folder."""
    return [sys.executable, str(LAUNCHER), "--workspace", str(root), "schedule", "run", job.name]


def crontab_lines(root: Path, now: datetime) -> list[str]:
    """Most crons know only the system's zone, so the owner's times are converted to it."""
    lines = []
    for job in JOBS.values():
        words = map(_for_crontab, _job_command(root, job))
        lines.append(f"{job.cron(job.next_run(now).astimezone())} {' '.join(words)}")
    return lines


def _for_crontab(word: str) -> str:
    """cron ends the command at a bare %, even inside quotes."""
    return "\\%".join(shlex.quote(part) if part else "" for part in word.split("%"))
