"""Commands on Brains."""

import click

from skill_lib.cli.common import TEXT, Output, json_option, prints, show
from skill_lib.memory import Memory
from skill_lib.notes.brains import Brain
from skill_lib.store.limits import BRAIN_BYTES


@click.group()
def brain() -> None:
    """Facts about one project, which a sub-agent gets when its task names the project."""


@brain.command("set")
@click.argument("name")
@click.argument("key")
@click.argument("value", type=TEXT)
@prints
def set_(memory: Memory, name: str, key: str, value: str) -> Output:
    """Set one fact, replacing it in place.

    Example: openclaw-mem brain set blog Stack Hugo
    """
    written = memory.brains.set(name, key, value)
    return written._asdict(), _size(memory, written)


@brain.command("show")
@click.argument("name")
@prints
def show_(memory: Memory, name: str) -> Output:
    """Print a Brain.

    Example: openclaw-mem brain show blog
    """
    found = memory.brains.get(name)
    text = memory.brains.read(found)
    return found._asdict() | {"text": text}, text


@brain.command("list")
@prints
def list_(memory: Memory) -> Output:
    """List the Brains and their sizes.

    Example: openclaw-mem brain list
    """
    brains = memory.brains.all()
    text = "\n".join(_size(memory, found) for found in brains) or memory.workspace.say("cli.nothing")
    return [found._asdict() for found in brains], text


@brain.command()
@click.argument("name")
@click.option("--task", required=True, type=TEXT, help="What the sub-agent is to do.")
@prints
def inject(memory: Memory, name: str, task: str) -> Output:
    """Print a sub-agent's prompt: the Brain, then the task.

    Example: openclaw-mem brain inject blog --task "Fix the RSS feed"
    """
    text = memory.brains.inject(name, task)
    return {"text": text}, text


@click.command("brain-check")
@json_option
@click.pass_obj
def brain_check(memory: Memory, as_json: bool) -> None:
    """Check that each Brain is readable, within its limit and free of decisions; exit 1 if one is not.

    Example: openclaw-mem brain-check
    """
    checked = [(found, memory.brains.problems(found)) for found in memory.brains.all()]
    lines = [
        " ".join(["✗" if problems else "✓", _size(memory, found), *problems]) for found, problems in checked
    ]
    data = [found._asdict() | {"ok": not problems, "problems": problems} for found, problems in checked]
    show(data, "\n".join(lines) or memory.workspace.say("cli.nothing"), as_json)
    if any(problems for _, problems in checked):
        raise click.exceptions.Exit(1)


def _size(memory: Memory, found: Brain) -> str:
    return memory.workspace.say("cli.brain_size", name=found.name, bytes=found.bytes, limit=BRAIN_BYTES)
