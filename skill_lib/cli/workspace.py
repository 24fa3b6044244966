"""Commands on the workspace as a whole."""

import json

import click

from skill_lib import __version__
from skill_lib.cli.common import Output, prints, warn_unless_set_up
from skill_lib.memory import Memory
from skill_lib.store.journal import ChangedText, Record
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import LANGUAGES
from skill_lib.text.budget import clip

_MOST_ROWS, _ROW_CHARS = 8, 160  # of one change; --json has all


@click.command()
@click.option("--name", help="What the agent calls the owner.")
@click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), help="The owner's language.")
@click.option("--para", is_flag=True, help="Add life/projects, areas, resources and archives.")
@prints
def init(memory: Memory, name: str | None, lang: str | None, para: bool) -> Output:
    """Create the files that are missing. Offline, and safe to run again.

    Example: openclaw-mem init --name Lin --lang en
    """
    created = memory.init(name, lang, para)
    say, root = memory.workspace.say, memory.workspace.root
    lines = [*(say("cli.created", path=path) for path in created), say("cli.ready", root=root)]
    return {"workspace": root, "created": created}, "\n".join(lines)


@click.command()
@prints
def wake(memory: Memory) -> Output:
    """Print the index and the brief: all that the agent needs to carry on.

    Example: openclaw-mem wake
    """
    warn_unless_set_up(memory)
    text = memory.wake()
    return {"text": text}, text


@click.group()
def config() -> None:
    """Read and change settings."""


@config.command()
@click.argument("key")
@prints
def get(memory: Memory, key: str) -> Output:
    """Print one setting.

    Example: openclaw-mem config get lang
    """
    value = memory.workspace.config[key]
    return value, _setting_text(value)


@config.command("set")
@click.argument("key")
@click.argument("value")
@prints
def set_(memory: Memory, key: str, value: str) -> Output:
    """Change one setting. A list is written a,b.

    Example: openclaw-mem config set timezone Asia/Shanghai
    """
    stored = memory.configure(key, value)
    return {key: stored}, f"{key} = {_setting_text(stored)}"


@config.command("list")
@prints
def list_(memory: Memory) -> Output:
    """Print every setting.

    Example: openclaw-mem config list
    """
    values = memory.workspace.config.all()
    return values, "\n".join(f"{key} = {_setting_text(value)}" for key, value in values.items())


@click.command()
@click.option("--last", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@prints
def history(memory: Memory, last: int) -> Output:
    """List the changes of the last 30 days, newest first, with the text that each removed and added.

    Example: openclaw-mem history
    """
    say = memory.workspace.say
    data, lines = [], []
    for record in memory.history(last):
        changes, undone = memory.changed_text(record), say("cli.was_undone") * record.undone
        data.append(_as_json(record, changes))
        label = memory.workspace.translate(record.label)
        lines.append(f"{record.id:>4}  {record.at:%Y-%m-%d %H:%M}  {label}: {_files(record)}{undone}")
        lines += _rows(memory, changes)
    return data, "\n".join(lines) or say("cli.nothing")


@click.command()
@click.argument("count", metavar="[N]", type=click.IntRange(1), default=1)
@click.option("--id", "record_id", type=int, help="Undo this change from `history`, and leave later ones.")
@prints
def undo(memory: Memory, count: int, record_id: int | None) -> Output:
    """Reverse the newest change, or the newest N. Run again, it goes further back.

    Example: openclaw-mem undo
    """
    data, lines = [], []
    for record in memory.undo(count, record_id):
        changes = memory.changed_text(record)
        data.append(_as_json(record._replace(undone=True), changes))
        lines.append(memory.workspace.say("cli.undone", label=Phrase(record.label), files=_files(record)))
        lines += _rows(memory, [change.reversed() for change in changes])
    return data, "\n".join(lines)


@click.command(hidden=True)
def version() -> None:
    click.echo(f"openclaw-mem, version {__version__}")


def _setting_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _files(record: Record) -> str:
    return ", ".join(record.files[:3]) + (", …" if record.files[3:] else "")


def _rows(memory: Memory, changes: list[ChangedText]) -> list[str]:
    rows = [f"{change.file} → {change.moved_to}" for change in changes if change.moved_to]
    for change in changes:
        for sign, lines in (("-", change.removed), ("+", change.added)):
            rows += [f"{sign} {clip(line.removeprefix('- '), _ROW_CHARS)}" for line in lines]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [memory.workspace.say("cli.more_changed", count=len(rows) - _MOST_ROWS)]
    return [f"        {row}" for row in rows]


def _as_json(record: Record, changes: list[ChangedText]) -> dict[str, object]:
    return {
        "id": record.id,
        "time": record.at,
        "command": record.label,
        "files": record.files,
        "undone": record.undone,
        "changes": [change._asdict() for change in changes],
    }
