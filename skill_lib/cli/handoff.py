"""Commands on what is being done now."""

import click

from skill_lib.cli.common import TEXT, Output, prints
from skill_lib.memory import Memory
from skill_lib.notes.tasks import Task, card
from skill_lib.store import layout
from skill_lib.text.secrets import redact


@click.group()
def handoff() -> None:
    """The open tasks: what each is, how far it got and what comes next."""


@handoff.command()
@click.argument("text", type=TEXT)
@click.option("--task", help="The task's name, which keeps parallel tasks apart.")
@click.option("--next", "next_step", help="The next step.")
@prints
def write(memory: Memory, text: str, task: str | None, next_step: str | None) -> Output:
    """Say where a task stands.

    Example: openclaw-mem handoff write "Posts are imported" --task "Move the blog" --next "Switch DNS"
    """
    written = memory.handoffs.write(text, task, next_step)
    return _as_json(written), memory.workspace.say("cli.task_saved", task=written.name)


@handoff.command()
@prints
def read(memory: Memory) -> Output:
    """Print the open tasks, newest first.

    Example: openclaw-mem handoff read
    """
    return _tasks(memory, memory.handoffs.read(), "cli.no_task")


@handoff.command()
@click.option("--last", type=click.IntRange(1), default=20, show_default=True, help="How many to print.")
@prints
def history(memory: Memory, last: int) -> Output:
    """Print past handoffs, newest first.

    Example: openclaw-mem handoff history --last 5
    """
    return _tasks(memory, memory.handoffs.history()[:last], "cli.nothing")


@handoff.command()
@click.option("--task", help="Its name or a part of it; needed when several are open.")
@prints
def done(memory: Memory, task: str | None) -> Output:
    """Close a task and file it.

    Example: openclaw-mem handoff done --task blog
    """
    closed = memory.handoffs.done(task)
    return _as_json(closed), memory.workspace.say("cli.task_done", task=closed.name)


@click.command()
@click.option("--days", type=int, default=7, show_default=True, help="How many days after today.")
@prints
def agenda(memory: Memory, days: int) -> Output:
    """Print the events and deadlines of today and the coming days, and the dated checkboxes still open.

    Example: openclaw-mem agenda --days 30
    """
    events = memory.agenda(days)
    found = [
        {"date": e.day, "last_date": e.last_day, "time": e.time, "text": e.text, "earlier": e.earlier}
        | ({} if e.path == layout.AGENDA else {"source": e.path, "line": e.line})
        for e in events
    ]
    lines = "\n".join(map(memory.events.told, events))
    return found, lines or memory.workspace.say("cli.no_event", days=days)


@click.group("working-memory")
def working_memory() -> None:
    """The present focus, which every brief carries."""


@working_memory.command("show")
@prints
def show_(memory: Memory) -> Output:
    """Print it.

    Example: openclaw-mem working-memory show
    """
    text = redact(memory.working_memory.read())
    return {"text": text}, text or memory.workspace.say("cli.nothing")


@working_memory.command("set")
@click.argument("text", type=TEXT)
@prints
def set_(memory: Memory, text: str) -> Output:
    """Replace it.

    Example: openclaw-mem working-memory set "Launch week: only fixes"
    """
    memory.working_memory.set(text)
    return _focus(memory, "cli.saved")


@working_memory.command()
@click.argument("text", type=TEXT)
@prints
def update(memory: Memory, text: str) -> Output:
    """Add a dated section to it.

    Example: openclaw-mem working-memory update "The launch moved to Friday"
    """
    memory.working_memory.update(text)
    return _focus(memory, "cli.saved")


@working_memory.command()
@prints
def clear(memory: Memory) -> Output:
    """Empty it.

    Example: openclaw-mem working-memory clear
    """
    memory.working_memory.clear()
    return _focus(memory, "cli.cleared")


def _focus(memory: Memory, message: str) -> Output:
    text = memory.workspace.say(message, path=layout.WORKING_MEMORY)
    return {"text": redact(memory.working_memory.read())}, text


def _tasks(memory: Memory, tasks: list[Task], if_none: str) -> Output:
    words = memory.workspace.words
    cards = "\n\n".join("\n".join(card(task, words)) for task in tasks)
    return list(map(_as_json, tasks)), cards or words.say(if_none)


def _as_json(task: Task) -> dict[str, object]:
    return {
        "task": task.name,
        "progress": "\n".join([*([task.progress.text] if task.progress else []), *task.remarks]),
        "next": task.next or task.heard_next,
        "since": [turn.text for turn in task.since],
        "updated": task.updated,
    }
