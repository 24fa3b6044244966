"""Commands that show the owner what their notes hold."""

from pathlib import Path

import click

from skill_lib.cli.common import TEXT, Output, json_option, prints, show
from skill_lib.memory import Memory

_MERMAID_NODES = 80  # Mermaid refuses more than 500 edges, and no one can read that many


@click.command()
@click.argument("wanted", metavar="ID|NAME", type=TEXT)
@prints
def related(memory: Memory, wanted: str) -> Output:
    """Show what a hit, a note or a name is linked to, with the line behind each link.

    Example: openclaw-mem related blog
    """
    (node, found), say = memory.insight.related(wanted), memory.workspace.say
    lines = [f"{node.label}  ({node.home.source})"]
    for other, via, evidence in found:
        lines.append(f"- [{say(f'cli.via_{via}')}] {other.label}")
        quote = "" if other.home == evidence and other.kind in ("line", "decision") else evidence.quote
        lines.append(f"    {evidence.place}  {quote}".rstrip())
    lines += [] if found else [say("cli.unrelated")]
    return node.as_json() | {"related": [each.as_json() for each in found]}, "\n".join(lines)


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "mermaid"], case_sensitive=False),
    default="json",
    help=f"JSON, the default, has everything; Mermaid, the {_MERMAID_NODES} best-linked nodes.",
)
@json_option
@click.pass_obj
def graph(memory: Memory, form: str, as_json: bool) -> None:
    """Print the links between notes, projects, people and decisions.

    Example: openclaw-mem graph --format mermaid
    """
    whole = memory.insight.graph()
    if form == "mermaid" and not as_json:
        click.echo(whole.drawable(_MERMAID_NODES).as_mermaid(), nl=False)
    else:
        show(whole.as_json(), "", as_json=True)


@click.command()
@click.option("--days", type=click.IntRange(1, 3_660), default=7, show_default=True, help="The period.")
@prints
def analyze(memory: Memory, days: int) -> Output:
    """Report the period's topics, what was left open, recurring errors and outdated facts.

    Example: openclaw-mem analyze --days 30
    """
    report = memory.insight.analyze(days)
    return report.as_json(), report.as_text(memory.workspace.words)


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="By default .memory-system/reports/dashboard.html.",
)
@prints
def dashboard(memory: Memory, out: Path | None) -> Output:
    """Write one offline HTML page of what memory holds, and print its path.

    Example: openclaw-mem dashboard --out memory.html
    """
    path = memory.insight.dashboard(out)
    return {"path": path}, str(path)
