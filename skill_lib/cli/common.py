"""What the commands share: text arguments, `--json`, dates and progress."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from functools import wraps
from typing import Any

import click

from skill_lib.memory import Memory
from skill_lib.store.edits import decode
from skill_lib.store.errors import OverLimit
from skill_lib.store.limits import NOTE_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress
from skill_lib.text.dates import find_date, is_plausible

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class _Text(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value == "-":
            data = sys.stdin.buffer.read(NOTE_BYTES + 1)
            if len(data) > NOTE_BYTES:
                raise OverLimit(
                    Phrase("Standard input has over {limit:,} bytes.", limit=NOTE_BYTES),
                    "Give a shorter text.",
                )
            value = decode(data, Phrase("Standard input"))
        if not value.strip():
            self.fail("it is empty. Give some words, or - to read them from standard input.", param, ctx)
        return value


class _Date(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "date"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> date:
        return find_date(value) or self.fail(
            Phrase("{value!r} is not a date. Write it as 2026-03-04.", value=value), param, ctx
        )


TEXT = _Text()
DATE = _Date()

Output = tuple[object, str]  # data for a program, and text for a person

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def show(data: object, text: str, as_json: bool) -> None:
    """Print a result: `data` as JSON, or else `text`."""
    if as_json:
        click.echo(json.dumps(data, ensure_ascii=False, indent=2, default=_json_default))
    elif text:
        click.echo(text.rstrip("\n"))


def prints(command: Callable[..., Output]) -> Callable[..., None]:
    """A command that is given the memory, and whose result is printed as text or, with `--json`, as data."""

    @json_option
    @click.pass_obj
    @wraps(command)
    def run(memory: Memory, /, as_json: bool, **arguments: Any) -> None:
        show(*command(memory, **arguments), as_json)

    return run


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Yields `report(done, total)`, which draws a bar on stderr from its first call on."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def report(done: int, total: int) -> None:
            if not bars:
                shown = click.get_current_context().obj.workspace.translate(label)
                bar = click.progressbar(length=total, label=shown, file=sys.stderr)
                bars.append(stack.enter_context(bar))
            bars[0].length = total
            bars[0].update(done - bars[0].pos)

        yield report


def warn_unless_set_up(memory: Memory) -> None:
    if not (workspace := memory.workspace).is_set_up:
        workspace.warn(Phrase("Memory is not set up in {root}. Run `setup`.", root=workspace.root))


def start_of(memory: Memory, since: str) -> datetime:
    """What `--since` names."""
    if span := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([mhdw])", since.strip().lower()):
        return memory.workspace.now() - timedelta(**{_UNITS[span[2]]: float(span[1])})
    if (day := find_date(since)) and is_plausible(day):
        return memory.workspace.local(datetime.combine(day, time()))
    raise click.BadParameter(
        Phrase("{value!r} is neither a span, such as 6h, nor a date.", value=since), param_hint="--since"
    )


def _json_default(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)
