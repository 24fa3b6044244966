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


@brain.command()
@click.argument("name")
@click.argument("key")
@prints
def unset(memory: Memory, name: str, key: str) -> Output:
    """Remove one fact.

    Example: openclaw-mem brain unset blog Stack
    """
    written = memory.brains.unset(name, key)
    return written._asdict(), _size(memory, written)


@brain.command()
@click.argument("name")
@click.argument("new_name")
@prints
def rename(memory: Memory, name: str, new_name: str) -> Output:
    """Rename a Brain. Its old name stays as an alias, so that its entries still belong to it.

    Example: openclaw-mem brain rename blog journal
    """
    return _with_aliases(memory, memory.brains.rename(name, new_name))


@brain.command("alias")
@click.argument("name")
@click.argument("alias")
@click.option("--remove", is_flag=True, help="Take that alias away.")
@prints
def alias_(memory: Memory, name: str, alias: str, remove: bool) -> Output:
    """Give a project another name, which works in commands, entries and a sub-agent's task.

    Example: openclaw-mem brain alias shopfront store
    """
    return _with_aliases(memory, memory.brains.alias(name, alias, remove=remove))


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
    """List the Brains, their sizes and their aliases.

    Example: openclaw-mem brain list
    """
    brains = [_with_aliases(memory, found) for found in memory.brains.all()]
    text = "\n".join(line for _, line in brains) or memory.workspace.say("cli.nothing")
    return [data for data, _ in brains], text


@brain.command()
@click.argument("name")
@click.option("--task", required=True, type=TEXT, help="What the sub-agent is to do.")
@prints
def inject(memory: Memory, name: str, task: str) -> Output:
    """Print a sub-agent's prompt: the Brain, the project's rules and open errors, then the task.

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


def _with_aliases(memory: Memory, found: Brain) -> Output:
    aliases = memory.brains.aliases(found)
    also = memory.workspace.say("cli.brain_aliases", aliases=", ".join(aliases)) * bool(aliases)
    return found._asdict() | {"aliases": aliases}, _size(memory, found) + also


def _size(memory: Memory, found: Brain) -> str:
    return memory.workspace.say("cli.brain_size", name=found.name, bytes=found.bytes, limit=BRAIN_BYTES)
