"""search, recall, index, stats and export."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import click

from skill_lib.cli.common import DATE, TEXT, Output, json_option, prints, progress, show
from skill_lib.memory import Memory
from skill_lib.search.hits import MEMORY_TYPES, MOST_HITS, Hit
from skill_lib.search.indexing import Indexed
from skill_lib.store.errors import BadInput, Unavailable
from skill_lib.store.phrase import Phrase

mode_option = click.option(
    "--mode",
    type=click.Choice(["edge", "standard"]),
    help="Keywords alone, or with vectors. Default: the setting.",
)


# A query may begin with a hyphen, so what is not an option of ours is part of it.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", type=TEXT, required=False)
@click.option(
    "-k", "--top-k", type=click.IntRange(1, MOST_HITS), default=5, show_default=True, help="Most hits."
)
@click.option("--index", "summaries", is_flag=True, help="Summaries only; follow with --detail.")
@click.option("--detail", metavar="ID", help="One hit with its surroundings. Also takes PATH or PATH:LINE.")
@click.option("-t", "--tag", help="Only entries with this tag or #tag, and notes whose frontmatter has it.")
@click.option("--project", metavar="NAME", help="Only what belongs to this project or names it.")
@click.option("-s", "--source", help="Only notes whose path holds this text.")
@click.option("--type", "kind", type=click.Choice(MEMORY_TYPES, case_sensitive=False), help="Only this type.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.0, help="Only hits that score this much.")
@click.option("--as-of", type=DATE, help="What was held on that day: no later note or correction counts.")
@mode_option
@click.option("-r", "--raw", is_flag=True, help="Plain text instead of JSON.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.option("-q", "--quiet", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def search(
    memory: Memory,
    query: str | None,
    top_k: int,
    summaries: bool,
    detail: str | None,
    tag: str | None,
    project: str | None,
    source: str | None,
    kind: str | None,
    min_score: float,
    as_of: date | None,
    mode: str | None,
    raw: bool,
) -> None:
    """Search all notes, in Chinese or English. A query may name a date, such as "last Tuesday".

    Example: openclaw-mem search "deploy pitfalls" --top-k 3 --raw
    """
    if detail is not None and query is None:
        found = memory.finder.detail(detail)
        show(found.as_json(), f"{_place(found.hit)}\n{found.surroundings}", not raw)
        return
    if query is None or detail is not None:
        raise click.UsageError("Give either a QUERY or --detail ID.")
    _use_mode(memory, mode)
    filters = {"tag": tag, "project": project, "source": source, "type": kind, "as_of": as_of}
    hits = memory.search(query, top_k, min_score=min_score, **filters)
    data = [hit.as_summary() if summaries else hit.as_json() for hit in hits]
    texts = ((item.get("summary") or item["content"]).replace("\n", "\n      ") for item in data)
    lines = [f"{hit.score:.2f}  {_place(hit)}\n      {text}" for hit, text in zip(hits, texts, strict=True)]
    show(data, "\n".join(lines), not raw)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("prompt", type=TEXT)
@mode_option
@prints
def recall(memory: Memory, prompt: str, mode: str | None) -> Output:
    """Print the lines of the notes that answer this prompt, as a turn quotes them; nothing if none does.

    Example: openclaw-mem recall "What went wrong with the last deploy?"
    """
    _use_mode(memory, mode)
    quotes = memory.finder.quotes(prompt)
    return {"text": str(quotes), "hits": [hit.as_json() for hit in quotes.hits]}, str(quotes)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("prompt", type=TEXT)
@click.option("--why", is_flag=True, help="Say under each line why it is there.")
@click.option(
    "--session", default="preview", help="A conversation under way, by its key. By default a new one."
)
@mode_option
@prints
def preview(memory: Memory, prompt: str, why: bool, session: str, mode: str | None) -> Output:
    """Print the brief, and what would go beside this prompt. It changes nothing.

    Example: openclaw-mem preview "Which port does staging run on?" --why
    """
    _use_mode(memory, mode)
    given, say = memory.preview(prompt, session, why=why), memory.workspace.words_or_default.say
    reasons, lines = dict(given.reasons), []
    for part, text in (("system", given.system), ("beside", given.beside)):
        lines.append(f"== {say(f'why.title_{part}')}")
        for line in (text or say("why.nothing")).split("\n"):
            lines += [line, f"    ↳ {reasons[line]}"] if line in reasons else [line]
    data = {"system": given.system, "beside": given.beside, "reasons": [r._asdict() for r in given.reasons]}
    return data, "\n".join(lines)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--changed", is_flag=True, help="Only what has changed. This is the default.")
@click.option(
    "--all", "everything", is_flag=True, help="Read every note again. Unchanged lines keep their vectors."
)
@click.option(
    "--adaptive", is_flag=True, help="Only if over 10 files changed, or one did and an hour has passed."
)
@click.option("-q", "--quiet", is_flag=True, help="Print nothing but warnings.")
@prints
def index(
    memory: Memory, paths: tuple[str, ...], changed: bool, everything: bool, adaptive: bool, quiet: bool
) -> Output:
    """Index notes ahead of a search, and embed new lines. A search sees every change even without it.

    Example: openclaw-mem index --adaptive
    """
    if bool(paths) + changed + everything + adaptive > 1:
        raise click.UsageError("Give only one of PATH, --changed, --all and --adaptive.")
    with progress("Reading notes") as reading, progress("Embedding") as embedding:
        done = memory.finder.index(
            paths,
            everything=everything,
            adaptive=adaptive,
            leave_to_worker=True,
            progress=None if quiet else reading,
            embedding_progress=None if quiet else embedding,
        )
    summary = memory.workspace.translate(_summary(done, failed=bool(memory.finder.fault)))
    return done._asdict(), "" if quiet else summary


@click.command()
@prints
def stats(memory: Memory) -> Output:
    """Show what the index holds, and what reflection has cost and changed.

    Example: openclaw-mem stats --json
    """
    figures = memory.finder.stats()
    lines = [f"{name}: {_statistic(value)}" for name, value in figures.items() if value not in (None, {})]
    lines += filter(None, [memory.reflection.summary()])
    return {**figures, "reflection": memory.reflection.figures()}, "\n".join(lines)


@click.command()
@click.option("--faq", is_flag=True, help="Markdown of answered questions and resolved errors instead.")
@click.option(
    "-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="A new file to write it to."
)
@json_option
@click.pass_obj
def export(memory: Memory, faq: bool, out: Path | None, as_json: bool) -> None:
    """Print every indexed chunk as JSON, with secrets masked and without corrected facts.

    Example: openclaw-mem export --faq --out faq.md
    """
    if faq:
        text = memory.insight.faq()
        text = json.dumps({"faq": text}, ensure_ascii=False) if as_json else text
    else:
        text = json.dumps([hit.as_json() for hit in memory.finder.hits()], ensure_ascii=False, indent=2)
    text = text.rstrip("\n")
    if out:
        if out.exists():
            raise BadInput(
                Phrase("{path} exists.", path=out), "Name a new file; export never overwrites one."
            )
        out.write_text(text + "\n", encoding="utf-8")
    click.echo(out or text)


def _use_mode(memory: Memory, mode: str | None) -> None:
    try:
        memory.force_mode(mode)
    except Unavailable as error:
        memory.workspace.warn(Phrase("Searching by keywords alone. {error}", error=error))
        memory.force_mode("edge")


def _place(hit: Hit) -> str:
    return "  ".join(filter(None, (f"{hit.source}:{hit.line}", hit.date, f"[{hit.id}]", hit.heading)))


def _summary(done: Indexed, failed: bool) -> str:
    if done.skipped:
        return Phrase(
            "Skipped: {changed} changed. It waits for more than 10 files, or for one and an hour.",
            changed=done.changed,
        )
    figures = done._asdict() | {"mode": Phrase("edge") if done.mode == "edge" else Phrase("standard")}
    text = Phrase(
        "Indexed {chunks:,} chunks in {files:,} files ({changed:,} changed), {mode} mode.", **figures
    )
    is_left = done.unembedded is None and not failed
    return Phrase("{text} The running worker embeds them.", text=text) if is_left else text


def _statistic(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    shown = [f"{name} ({count})" for name, count in list(value.items())[:8]]
    return ", ".join(shown + ["…"] * (len(value) > len(shown)))
