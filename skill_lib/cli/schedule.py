"""`schedule`: our jobs in the host's cron."""

import io
from contextlib import nullcontext, redirect_stderr

import click

from skill_lib.cli.common import Output, prints, show
from skill_lib.memory import Memory
from skill_lib.openclaw import command_line
from skill_lib.openclaw import schedule as host_cron
from skill_lib.openclaw.schedule import jobs
from skill_lib.store.errors import NotFound
from skill_lib.store.phrase import Phrase


@click.group()
def schedule() -> None:
    """Manage the scheduled jobs: checkpoint, indexing, health and the weekly report.

    Example: openclaw-mem schedule list
    """


@schedule.command()
@prints
def install(memory: Memory) -> Output:
    """Add the jobs to OpenClaw's cron, or bring them up to date. With no gateway, print crontab lines.

    Example: openclaw-mem schedule install
    """
    workspace = memory.workspace
    if not workspace.is_set_up:
        raise NotFound(
            Phrase("Memory is not set up in {root}.", root=workspace.root), "Run `setup` or `init` first."
        )
    try:
        added = host_cron.install(workspace, command_line.agents())
    except command_line.NoGateway:
        lines = host_cron.crontab_lines(workspace.root, workspace.now())
        click.echo(workspace.say("setup.crontab", lines="").strip(), err=True)
        return {"jobs": [], "crontab": lines}, "\n".join(lines)
    return {"jobs": [job._asdict() for job in added], "crontab": []}, _table(added)


@schedule.command("list")
@prints
def list_(memory: Memory) -> Output:
    """Show this workspace's jobs as the gateway has them.

    Example: openclaw-mem schedule list --json
    """
    found = host_cron.installed(memory.workspace)
    text = _table(found) or memory.workspace.say("setup.no_jobs")
    return [job._asdict() for job in found], text


@schedule.command()
@prints
def remove(memory: Memory) -> Output:
    """Take this workspace's jobs out of OpenClaw's cron.

    Example: openclaw-mem schedule remove
    """
    count = host_cron.remove(memory.workspace)
    if memory.workspace.is_set_up:
        memory.configure("schedule.enabled", False)
    return {"removed": count}, memory.workspace.say("setup.jobs_removed", count=count)


@schedule.command()
@click.argument("job", type=click.Choice(list(jobs.JOBS)))
@click.option("--to", metavar="ID", help="The chat to which the host sends what is printed.")
@click.pass_obj
def run(memory: Memory, job: str, to: str | None) -> None:
    """Run one job, as a scheduler does. It prints only what the owner should be told.

    Example: openclaw-mem schedule run health
    """
    # The host would send stderr along with stdout, and sends nothing for its word NO_REPLY.
    with redirect_stderr(io.StringIO()) if to else nullcontext():
        message = jobs.run(memory, jobs.JOBS[job], to or "")
    show(None, message or ("NO_REPLY" if to else ""), False)


def _table(found: list[host_cron.Scheduled]) -> str:
    rows = (f"{job.job:<16}{job.when:<34}{job.status:<10}{job.to and '→ ' + job.to}" for job in found)
    return "\n".join(map(str.rstrip, rows))
