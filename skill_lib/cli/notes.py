"""Commands that save facts, list them and take them back."""

from datetime import date
from pathlib import Path

import click

from skill_lib.cli.common import DATE, TEXT, Output, prints, progress, start_of
from skill_lib.memory import Memory
from skill_lib.notes.core import ADDED, PINNED
from skill_lib.notes.entries import Entry, Saved, format_entry, shown
from skill_lib.notes.marks import GOES_ON
from skill_lib.notes.multiline import on_one_line
from skill_lib.store import layout
from skill_lib.text.budget import clip
from skill_lib.text.secrets import redact

_SHOWN_CHARS = 200

project_option = click.option(
    "--project", metavar="NAME", help="The project that it belongs to. A new one gets an empty Brain."
)


@click.command()
@click.argument("text", type=TEXT)
@click.option(
    "--tag",
    "-t",
    default="insight",
    show_default=True,
    help="error, learning, feature, preference, instruction, entity and decision each have a home; "
    "any other goes to observations.",
)
@project_option
@prints
def observe(memory: Memory, text: str, tag: str, project: str | None) -> Output:
    """Save one fact in its home. A repeat is not stored twice, and a text of several lines keeps them.

    Example: openclaw-mem observe "Answer in Chinese" --tag preference
    """
    return _saved(memory, memory.observe(text, tag, project=project))


@click.command()
@click.argument("entry_id", metavar="ID")
@click.option("--fix", type=TEXT, help="What worked. It is recalled when the error comes back.")
@prints
def resolve(memory: Memory, entry_id: str, fix: str | None) -> Output:
    """Close an entry of .learnings/, so that the brief drops it. A search hit's id works too.

    Example: openclaw-mem resolve ERR-20260304-001 --fix "Export in headless mode"
    """
    lesson = memory.resolve(entry_id, fix)
    text = memory.workspace.say("cli.resolved", id=lesson.id, text=shown(lesson.summary))
    data = {"id": lesson.id, "status": lesson.status, "source": lesson.path, "fix": redact(lesson.fix)}
    return data, text + memory.errors.fix_told(lesson)


@click.group()
def decision() -> None:
    """The append-only log of decisions."""


@decision.command()
@click.argument("text", type=TEXT)
@click.option("--tag", "-t", help="Who or what decided, such as master.")
@project_option
@prints
def log(memory: Memory, text: str, tag: str | None, project: str | None) -> Output:
    """Add a decision.

    Example: openclaw-mem decision log "Ship the API first" --tag master
    """
    return _saved(memory, memory.decisions.log(text, tag, project=project))


@decision.command("list")
@click.option("--last", "-n", type=click.IntRange(1), help="Only the newest N.")
@click.option("--as-of", type=DATE, help="What was held at the end of that day.")
@prints
def list_(memory: Memory, last: int | None, as_of: date | None) -> Output:
    """Print the decisions that hold, oldest first.

    Example: openclaw-mem decision list --last 5
    """
    return _decisions(memory, memory.decisions.latest(last, as_of))


@decision.command()
@click.argument("word", type=TEXT)
@prints
def search(memory: Memory, word: str) -> Output:
    """Print the decisions that hold a word.

    Example: openclaw-mem decision search API
    """
    return _decisions(memory, memory.decisions.search(word))


@click.group()
def core() -> None:
    """The hot facts that every brief carries."""


@core.command()
@click.argument("text", type=TEXT)
@click.option("--pin", is_flag=True, help="Never archive it to make room.")
@prints
def add(memory: Memory, text: str, pin: bool) -> Output:
    """Add a fact. When core is full, the least relevant ones that were added this way are archived.

    Example: openclaw-mem core add "Allergic to peanuts" --pin
    """
    change, say = memory.core.add(text, PINNED if pin else ADDED), memory.workspace.say
    lines = [say("cli.saved" if change.added else "cli.repeat", path=layout.CORE)]
    lines += [say("cli.archived", text=old) for old in change.archived]
    return change._asdict(), "\n".join(lines)


@core.command("show")
@prints
def show_(memory: Memory) -> Output:
    """Print core.

    Example: openclaw-mem core show
    """
    text = redact(memory.core.read())
    return {"text": text}, text or memory.workspace.say("cli.nothing")


def _saved(memory: Memory, saved: Saved) -> Output:
    place = f"{saved.path} [{saved.id}]" if saved.id else saved.path
    data = {"tag": saved.tag, "text": saved.text, "source": saved.path, "added": saved.added, "id": saved.id}
    told = memory.workspace.say("cli.saved" if saved.added else "cli.repeat", path=place)
    return data, told + memory.learnings.fix_for(saved)


def _decisions(memory: Memory, entries: list[Entry]) -> Output:
    entries = [entry._replace(text=redact(entry.text), source=None) for entry in entries]
    data = [{"date": entry.when, "tag": entry.tag, "text": entry.text} for entry in entries]
    text = "\n".join(map(format_entry, entries)).replace(f" {GOES_ON}", "")
    return data, text or memory.workspace.say("cli.nothing")


@click.command("auto-capture")
@click.option("--since", metavar="WHEN", help="A span such as 30m, 6h, 2d or 1w, or a date.")
@click.option(
    "--file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Markdown chat, a JSONL transcript or an agent's database, in place of the host's transcripts.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be saved, and write nothing.")
@prints
def auto_capture(memory: Memory, since: str | None, file: Path | None, dry_run: bool) -> Output:
    """Log your past private conversations and save the facts in them.

    It goes on from where it last stopped, and a message that it reads again adds nothing.
    One `undo` takes back the facts of one run.

    Example: openclaw-mem auto-capture --since 6h --dry-run
    """
    start = None if since is None else start_of(memory, since)
    with progress("Reading messages") as report:
        captured = memory.auto_capture(file=file, since=start, dry_run=dry_run, progress=report)
    lines = [f"[{fact.when:%Y-%m-%d %H:%M}] [{fact.tag}] {fact.text}" for fact in captured]
    outcome = "would_save" if dry_run else "saved"
    lines.append(memory.workspace.say(f"capture.{outcome if captured else 'nothing'}", count=len(captured)))
    return [{"tag": f.tag, "text": f.text, "source": f.source} for f in captured], "\n".join(lines)


@click.command()
@click.argument("hit_id", metavar="ID")
@click.argument("text", type=TEXT)
@prints
def correct(memory: Memory, hit_id: str, text: str) -> Output:
    """Replace a fact that has changed. ID is from `search`; the old line stays, but is no longer given.

    Example: openclaw-mem correct 3f2a9c41d07be5 "The blog now runs on Zola"
    """
    corrected = memory.correct(hit_id, text)
    data = {"old": corrected.old, "text": corrected.text, "source": corrected.path}
    return data, memory.workspace.say("cli.corrected", **corrected._asdict())


@click.command()
@click.argument("hit_id", metavar="[ID]", required=False)
@click.option("--match", type=TEXT, help="Forget every line that holds these whole words.")
@click.option("--execute", is_flag=True, help="Delete for good. Without it this only previews.")
@prints
def forget(memory: Memory, hit_id: str | None, match: str | None, execute: bool) -> Output:
    """Delete a fact from the notes, the log, the journal and the indexes. This cannot be undone.

    Example: openclaw-mem forget --match "Elm Street" --execute
    """
    if bool(hit_id) == bool(match):
        raise click.UsageError("Give either an ID from `search`, or --match TEXT.")
    found = memory.forget(hit_id or None, match=match, execute=execute)
    say = memory.workspace.say
    lines = []
    for line in found.lines:
        # Once it is gone, the text is not put before the model again.
        text = "" if execute else clip(on_one_line(redact(line.text)), _SHOWN_CHARS)
        lines.append({"source": line.path, "line": line.number, "text": text})
    outcome = "forget_nothing" if not lines else "forget_done" if execute else "forget_preview"
    notices = [say(f"cli.{outcome}", count=len(lines)), *found.caveats(memory.workspace.words)]
    rows = ["{source}:{line}  {text}".format(**line).rstrip() for line in lines]
    data = {"executed": execute, "lines": lines, "by_hand": found.by_hand, "notice": " ".join(notices)}
    return data, "\n".join(rows + notices)
