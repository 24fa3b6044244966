"""`setup` and `uninstall`, and the hidden command that the plugin runs."""

import shlex
import sys
from contextlib import AbstractContextManager

import click

from skill_lib.cli import common
from skill_lib.memory import Memory
from skill_lib.openclaw import command_line
from skill_lib.openclaw.install import StepResult, Steps
from skill_lib.openclaw.install.setup import Setup
from skill_lib.openclaw.install.uninstall import run_uninstall
from skill_lib.store.words import LANGUAGES, Words
from skill_lib.store.workspace import Progress
from skill_lib.text import lexicon

_ANSWERS = lexicon.table("yes_or_no")
_MARKS = {"done": "✓", "skipped": "-", "warning": "!", "failed": "✗"}


class _Terminal:
    """Questions go to stderr. At the end of input, as in an agent's exec tool, no one is there to answer."""

    def __init__(self, yes: bool, as_json: bool) -> None:
        self._yes, self._as_json = yes, as_json
        self._can_ask = not yes and sys.stdin is not None and not command_line.in_agent_turn()

    def agrees(self, question: str) -> bool | None:
        return self._yes or self._yes_or_no(f"{question} [Y/n]", "y")

    def confirms(self, question: str) -> bool | None:
        return self._yes_or_no(f"{question} [y/N]", "n")

    def answer(self, question: str, default: str, choices: tuple[str, ...] = ()) -> str:
        hint = f" ({'/'.join(choices)}) [{default}]" if choices else ""
        return self._ask(question + hint, default, choices) or default

    def tell(self, result: StepResult) -> None:
        click.echo(f"{_MARKS[result.status]} {result.detail}", err=self._as_json)

    def busy(self, message: str) -> None:
        click.echo(f"  {message}", err=True)

    def progress(self, label: str) -> AbstractContextManager[Progress]:
        return common.progress(f"  {label}")

    def finish(self, steps: Steps) -> None:
        common.show([result._asdict() for result in steps.results], "", self._as_json)
        click.get_current_context().exit(1 if steps.has_failure else 0)

    def _yes_or_no(self, question: str, default: str) -> bool | None:
        answer = self._ask(question, default, tuple(_ANSWERS))
        return None if answer is None else _ANSWERS[answer] == "yes"

    def _ask(self, question: str, default: str, choices: tuple[str, ...]) -> str | None:
        while self._can_ask:
            click.echo(f"? {question} ", nl=False, err=True)
            line = sys.stdin.readline()
            if not line or not sys.stdin.isatty():
                click.echo(err=True)
            self._can_ask = bool(line)
            answer = line.strip() or default
            if line and (not choices or answer.lower() in choices):
                return answer.lower() if choices else answer
        return None


@click.command()
@click.option("--name", help="What the agent calls the owner.")
@click.option("--lang", type=click.Choice(LANGUAGES, case_sensitive=False), help="The owner's language.")
@click.option("--owner", "owners", metavar="ID", multiple=True, help="The owner's id, such as telegram:42.")
@click.option("--edge", is_flag=True, help="Search by keywords alone, and download no model.")
@click.option(
    "--mirror",
    type=click.Choice(["cn"], case_sensitive=False),
    help="Use mirrors that work in mainland China.",
)
@click.option("--llm", metavar="host|URL", help="Let the host's model, or that endpoint, write checkpoints.")
@click.option(
    "--reflect/--no-reflect",
    default=None,
    help="Let your model read finished conversations. This costs tokens.",
)
@click.option("--yes", "-y", is_flag=True, help="The owner agrees to every step but reflection: ask nothing.")
@common.json_option
@click.pass_obj
def setup(
    memory: Memory,
    /,
    owners: tuple[str, ...],
    edge: bool,
    reflect: bool | None,
    yes: bool,
    as_json: bool,
    **given: str | None,
) -> None:
    """Set memory up: files, plugin, scheduled jobs, a self-test, then search by meaning.

    It asks before each step that grants or downloads. Run it again to resume, repair or update.

    Example: openclaw-mem setup --name Lin --lang zh --mirror cn
    """
    chosen = {key: value for key, value in given.items() if value is not None}
    if command_line.in_sandbox():
        flags = [*(f"--{key}={value}" for key, value in chosen.items()), *(f"--owner={o}" for o in owners)]
        flags += [] if reflect is None else ["--reflect" if reflect else "--no-reflect"]
        command = ["python3", "skills/memory-system/scripts/mem.py", "setup", *flags, *["--edge"] * edge]
        words = Words(chosen.get("lang") or memory.likely_language(chosen.get("name", "")))
        text = words.say("setup.sandbox", command=shlex.join(command))
        return common.show([StepResult("sandbox", "skipped", text)._asdict()], text, as_json)
    terminal = _Terminal(yes, as_json)
    settings = {**chosen, "owners": owners} | ({"mode": "edge"} if edge else {})
    return terminal.finish(Setup(memory, terminal).run(settings, reflect=reflect))


@click.command()
@common.json_option
@click.pass_obj
def uninstall(memory: Memory, as_json: bool) -> None:
    """Remove the plugin, the scheduled jobs, our blocks and the caches. The notes stay.

    Example: openclaw-mem uninstall
    """
    terminal = _Terminal(False, as_json)
    terminal.finish(run_uninstall(memory, terminal.tell))


@click.command(hidden=True)
def worker() -> None:
    """Serve the OpenClaw plugin over stdin and stdout. The plugin starts this by itself.

    Example: openclaw-mem worker
    """
    from skill_lib.openclaw.worker import main  # 30 ms that `setup` does not need

    main()
