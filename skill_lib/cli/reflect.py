"""`reflect`."""

from dataclasses import asdict
from typing import IO

import click

from skill_lib.cli.common import json_option, show, start_of
from skill_lib.memory import Memory
from skill_lib.store.edits import decode
from skill_lib.store.limits import NOTE_BYTES
from skill_lib.store.phrase import Phrase


@click.command()
@click.option("--since", metavar="WHEN", help="Read from then on, even again: a span such as 6h, or a date.")
@click.option("--dry-run", is_flag=True, help="Show the changes and write none. The model is still asked.")
@click.option("--prompt", "prints_prompt", is_flag=True, help="Print the next request, and call no model.")
@click.option(
    "--apply", "answer", metavar="FILE", type=click.File("rb"), help="Take the answer to that request."
)
@json_option
@click.pass_obj
def reflect(
    memory: Memory,
    since: str | None,
    dry_run: bool,
    prints_prompt: bool,
    answer: IO[bytes] | None,
    as_json: bool,
) -> None:
    """Have your model read new conversations, and keep facts, tasks and events true.

    Each change must rest on a quote. Any agent can stand in for the model, with --prompt and --apply.

    Example: openclaw-mem reflect --since 6h --dry-run
    """
    if answer and (prints_prompt or since):
        raise click.UsageError("--apply answers the last --prompt, and takes neither that nor --since.")
    say, start = memory.workspace.say, None if since is None else start_of(memory, since)
    if prints_prompt:
        if not (prompt := memory.reflection.prompt(start)):
            click.echo(say("reflect.nothing"), err=True)
        return show({"prompt": prompt}, prompt, as_json)
    if answer:
        done = memory.reflection.apply(decode(answer.read(NOTE_BYTES), Phrase("The answer")), dry_run=dry_run)
    else:
        done = memory.reflect(since=start, dry_run=dry_run)
    colon = say("notes.colon")
    lines = [f"+ {say(f'reflect.{op.action}')}{colon}{op.text}" for op in done.applied]
    lines += [
        f"- {say('reflect.dropped', why=say(f'reflect.{op.why}'))}{colon}{op.text}" for op in done.dropped
    ]
    counts = {"messages": done.messages, "applied": len(done.applied), "dropped": len(done.dropped)}
    summary = [
        say("reflect.would" if dry_run else "reflect.done", **counts) * bool(done.messages),
        say("reflect.undo") * bool(done.applied and not dry_run),
        say("reflect.waiting", count=done.waiting) * bool(done.waiting),
        say("reflect.deferred") * done.deferred,
    ]
    lines.append(" ".join(filter(None, summary)) or say("reflect.nothing"))
    operations = {name: [op._asdict() for op in getattr(done, name)] for name in ("applied", "dropped")}
    show(asdict(done) | operations, "\n".join(lines), as_json)
    if done.fault:
        raise click.ClickException(done.fault)
    return None
