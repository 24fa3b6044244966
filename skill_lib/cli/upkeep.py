"""Commands that keep memory small, sound and safe."""

from pathlib import Path

import click

from skill_lib.cli.common import Output, prints
from skill_lib.memory import Memory
from skill_lib.store import layout
from skill_lib.store.limits import MEMORY_FILE_CHARS
from skill_lib.text.budget import clip

_execute_option = click.option("--execute", is_flag=True, help="Do it. Without this it only previews.")


@click.command()
@prints
def checkpoint(memory: Memory) -> Output:
    """Put up to five key facts from what is new into core. It calls a model only if `llm` is set.

    Example: openclaw-mem checkpoint
    """
    done, say = memory.checkpoint(), memory.workspace.say
    if done.fallback:
        memory.workspace.warn(say("cli.checkpoint_fallback", why=done.fallback))
    outcome = "kept" if done.facts else "no_fact" if done.new_lines else "nothing"
    lines = [
        say(f"cli.checkpoint_{outcome}", count=done.new_lines, facts=len(done.facts)),
        *(f"- {fact.text}  ({fact.source} → {fact.home})" for fact in done.facts),
        *([say("cli.checkpoint_dropped", count=done.dropped)] if done.dropped else []),
        *([say("cli.slimmed", count=done.slimmed)] if done.slimmed else []),
    ]
    return done._asdict() | {"facts": [fact._asdict() for fact in done.facts]}, "\n".join(lines)


@click.command()
@click.option("--days", type=click.IntRange(0, 100_000), help="The age to move. By default archive.days.")
@_execute_option
@click.option("--reindex", is_flag=True, help="Run `index` afterwards.")
@prints
def archive(memory: Memory, days: int | None, execute: bool, reindex: bool) -> Output:
    """Move old daily notes and handoffs, and old decisions of a large log, to memory/archive/.

    Example: openclaw-mem archive --days 30 --execute
    """
    done = memory.archive_old(days, execute=execute)
    if execute and reindex:
        memory.index()
    outcome = "nothing" if not (done.notes or done.decisions) else "done" if execute else "preview"
    counts = {"days": done.days, "notes": len(done.notes), "decisions": done.decisions}
    lines = [f"{old} → {new}" for old, new in done.notes.items()]
    for key, paths in (("relinked", done.relinked), ("held", done.held)):
        lines += [memory.workspace.say(f"cli.archive_{key}", paths=", ".join(paths))] if paths else []
    lines.append(memory.workspace.say(f"cli.archive_{outcome}", **counts))
    moves = [{"from": old, "to": new} for old, new in done.notes.items()]
    return {
        "executed": execute,
        **counts,
        "notes": moves,
        "relinked": done.relinked,
        "held": done.held,
    }, "\n".join(lines)


@click.command()
@_execute_option
@prints
def slim(memory: Memory, execute: bool) -> Output:
    """Bring MEMORY.md within 1,500 characters by archiving what has least to do with recent work.

    After one --execute, checkpoints keep it so, until `config set slim.auto false`.

    Example: openclaw-mem slim --execute
    """
    plan, say = memory.slim(execute=execute), memory.workspace.say
    count = sum(entry.archived for entry in plan.entries)
    outcome = "stuck" if not plan.fits else "fits" if not count else "done" if execute else "preview"
    lines = []
    for entry in plan.entries:
        fate = say(f"cli.slim_{entry.protected or ('archive' if entry.archived else 'keep')}")
        if entry.archived or not execute:
            lines.append(f"{entry.score:.3f}  {entry.line:>4}  [{fate}] {clip(entry.text, 80)}")
    sizes = {"before": plan.before, "after": plan.after, "floor": plan.floor, "limit": MEMORY_FILE_CHARS}
    lines.append(
        say(f"cli.slim_{outcome}", count=count, path=memory.archive.kept_from(layout.INDEX), **sizes)
    )
    entries = [entry._asdict() for entry in plan.entries]
    return {"executed": execute, **sizes, "entries": entries}, "\n".join(lines)


@click.command()
@prints
def health(memory: Memory) -> Output:
    """Run six checks, and say how to mend what fails. It exits with 0 whatever it finds.

    Example: openclaw-mem health --json
    """
    found = memory.health()
    say, lines = memory.workspace.say, []
    for check in found.checks:
        title = f"{check.mark} {say(f'health.name_{check.name}')}{say('notes.colon')}"
        lines.append((title + check.summary * check.ok).rstrip())
        for fault in (*check.faults, *check.warnings):
            lines += [f"    {fault.detail}", f"    {say('health.fix', fix=fault.fix)}"]
    lines.append(say(f"health.{found.status}", score=found.score, total=len(found.checks)))
    return found.as_json(), "\n".join(lines)


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@prints
def backup(memory: Memory, file: Path | None) -> Output:
    """Save the notes and settings as a tar.gz, by default in .memory-system/backups/.

    Example: openclaw-mem backup ~/memory.tar.gz
    """
    done = memory.backup(file)._asdict()
    return done, memory.workspace.say("cli.backed_up", **done)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--overwrite", is_flag=True, help="Also take files that changed since back to the backup's.")
@prints
def restore(memory: Memory, file: Path, overwrite: bool) -> Output:
    """Bring back what a backup has and the workspace lacks. What is newer stays, and `undo` reverses it.

    Example: openclaw-mem restore ~/memory.tar.gz
    """
    done, say = memory.restore(file, overwrite=overwrite), memory.workspace.say
    lines = [say("cli.restored", written=len(done.written), unchanged=done.unchanged)]
    lines += [say("cli.restore_left", paths=", ".join(done.left_alone))] if done.left_alone else []
    lines += [say("cli.restore_newer", paths=", ".join(done.newer))] if done.newer else []
    return done._asdict(), "\n".join(lines)
