"""The scheduled jobs: when each runs, and what it does."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from skill_lib.bootstrap.packages import Packages
from skill_lib.memory import Memory
from skill_lib.openclaw.config import host_state
from skill_lib.openclaw.people import owner_chats
from skill_lib.search import semantic
from skill_lib.store.errors import Conflict, MemorySystemError, named_os_errors
from skill_lib.store.places import typed_command
from skill_lib.store.state import Fault, State
from skill_lib.store.workspace import Workspace


class Job(NamedTuple):
    name: str
    work: Callable[[Memory], object]
    hours: float  # between two runs
    at: tuple[int, int] | None = None  # hour and minute in the owner's zone; a weekly job runs on Sunday
    speaks: bool = False  # what its work returns is printed, and goes to the owner

    def next_run(self, now: datetime) -> datetime:
        """Today's run of a daily job, or this week's of a weekly one."""
        hour, minute = self.at or (0, 0)
        return now.replace(hour=hour, minute=minute) + timedelta(6 - now.weekday() if self.hours > 24 else 0)

    def cron(self, run: datetime) -> str:
        """The cron expression that repeats `run`, on the clock that `run` is given in."""
        if not self.at:
            return f"0 */{self.hours:.0f} * * *" if self.hours >= 1 else f"*/{self.hours * 60:.0f} * * * *"
        return f"{run.minute} {run.hour} * * {run.isoweekday() % 7 if self.hours > 24 else '*'}"


@dataclass
class JobRun:
    at: datetime
    fault: Fault | None = None


@dataclass
class JobState(State):
    FILE = "jobs"
    installed_at: datetime | None = None  # for jobs in a crontab, their first run
    hours: dict[str, float] = field(default_factory=dict)  # between two runs of each
    runs: dict[str, JobRun] = field(default_factory=dict)  # the last of each
    to: str | None = None  # the chat that is told; None unless the jobs are in the host's cron
    path: list[str] = field(default_factory=list)  # the folders of `openclaw` and `node`
    told: list[str] = field(default_factory=list)  # the keys of the problems that the owner knows of


def run(memory: Memory, job: Job, to: str = "") -> str:
    """A fault is recorded for `health`, and not raised: the host stops a job that fails ten times."""
    workspace = memory.workspace
    if not workspace.is_set_up:
        return ""
    # A scheduler's PATH is short, and the self-test and the host's model need `openclaw`.
    programs = JobState.load(workspace).path
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), *programs])
    message, fault = "", None
    try:
        if to and to not in owner_chats(workspace):
            say = workspace.say
            raise Conflict(say("setup.wrong_recipient", to=to), say("setup.wrong_recipient_fix"))
        with named_os_errors():
            result = job.work(memory)
        message = str(result) if job.speaks else ""
    except MemorySystemError as error:
        fault = Fault.from_error(workspace, error)
        workspace.warn(str(fault))
    with JobState.editing(workspace) as state:
        state.installed_at, state.hours = state.installed_at or workspace.now(), HOURS
        state.runs[job.name] = JobRun(workspace.now(), fault)
    return message


def _adaptive_index(memory: Memory) -> None:
    _restore_semantic(memory.workspace)
    memory.finder.index(adaptive=True, leave_to_worker=True)


def _nightly_index(memory: Memory) -> None:
    if memory.workspace.config["archive.scheduled"]:
        memory.archive_old(execute=True)
    memory.finder.index(leave_to_worker=True)


def _health(memory: Memory) -> str:
    """Each fault is told once; one that was mended and comes back is new again."""
    workspace, faults = memory.workspace, memory.health().faults
    with JobState.editing(workspace) as state:
        told, state.told = state.told, [fault.key for fault in faults]
    if not (new := [f"- {fault.detail} {fault.fix}" for fault in faults if fault.key not in told]):
        return ""
    say = workspace.say
    return "\n".join([say("setup.health_alert"), *new, say("setup.health_footer", mem=typed_command())])


def _restore_semantic(workspace: Workspace) -> None:
    """The model that the owner agreed to comes back after a lost cache, as the packages do."""
    packages = Packages(host_state(), lambda: workspace.words)
    if packages.agreed_mirror() is None or workspace.config["mode"] == "edge":
        return
    packages.update()
    try:
        semantic.fetch_model(workspace)
    except MemorySystemError as error:
        workspace.warn(str(error))


JOBS = {
    job.name: job
    for job in (
        Job("checkpoint", Memory.checkpoint, hours=6),
        Job("index-adaptive", _adaptive_index, hours=0.5),
        Job("index", _nightly_index, hours=24, at=(1, 0)),
        Job("health", _health, hours=24, at=(8, 0), speaks=True),
        Job("analyze", lambda memory: memory.insight.weekly_report(), hours=168, at=(2, 30), speaks=True),
    )
}

HOURS = {name: job.hours for name, job in JOBS.items()}
