"""`openclaw-mem`: a thin front on `Memory`, with one module for each family of commands."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from skill_lib import __version__
from skill_lib.bootstrap import print_utf8
from skill_lib.cli.translation import Formatter, click_speaking, translate_error
from skill_lib.memory import Memory
from skill_lib.openclaw.language import words_for
from skill_lib.store.errors import MemorySystemError, from_os_error
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import DEFAULT_LANGUAGE, Words

# A module is imported only when its command runs, so that each starts quickly.
_FAMILIES = {
    "setup": "setup uninstall worker",
    "workspace": "init config wake history undo version",
    "handoff": "handoff agenda working-memory",
    "notes": "decision observe core resolve auto-capture correct forget",
    "reflect": "reflect",
    "brain": "brain brain-check",
    "search": "search recall preview index stats export",
    "upkeep": "checkpoint archive slim health backup restore",
    "insight": "related graph analyze dashboard",
    "ways_in": "ui import mcp",
    "schedule": "schedule",
}
_HOMES = {name: module for module, names in _FAMILIES.items() for name in names.split()}
_ALIASES = {"capture": "auto-capture"}
_ARGUMENTS = "skill_lib.arguments"


class _Context(click.Context):
    def make_formatter(self) -> click.HelpFormatter:
        words = _words(self)
        return super().make_formatter() if words.lang == DEFAULT_LANGUAGE else Formatter(self, words)

    def invoke(self, callback: Any, /, *args: Any, **kwargs: Any) -> Any:
        """The workspace is opened only now, so that help and wrong usage neither need nor change it."""
        if self.obj is None and not isinstance(self.command, click.Group):
            self.obj = self.with_resource(Memory(self.find_root().params["workspace"]))
        return super().invoke(callback, *args, **kwargs)


class _Commands(click.Group):
    context_class = _Context

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in _HOMES:
            return None
        module = import_module(f"{__name__}.{_HOMES[name]}")
        return _in_our_context(getattr(module, name.replace("-", "_") + "_" * iskeyword(name)))

    def main(self, args: Sequence[str] | None = None, *more: Any, **options: Any) -> Any:
        with click_speaking(partial(words_for, args)):
            return super().main(args, *more, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where an error becomes output."""
        try:
            return super().invoke(ctx)
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except click.ClickException as error:
            translate_error(error, _words(ctx))
            raise
        except Exception as error:
            raise click.ClickException(_words(ctx).translate(_explained(error))) from error


def _in_our_context(command: click.Command) -> click.Command:
    command.context_class = _Context
    for inner in getattr(command, "commands", {}).values():
        _in_our_context(inner)
    return command


def _words(ctx: click.Context) -> Words:
    return words_for(ctx.meta[_ARGUMENTS])


def _explained(error: Exception) -> str:
    if isinstance(error, MemorySystemError):
        return str(error)
    if isinstance(error, OSError):
        return str(from_os_error(error))
    return Phrase(
        "Unexpected {kind}: {error}. No change was left half done. "
        "Run `health`, and report this message if it comes again.",
        kind=type(error).__name__,
        error=error,
    )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--workspace",
    metavar="DIR",
    help="By default OPENCLAW_MEM_ROOT, else the nearest set-up folder from here up, else the host's.",
)
@click.version_option(__version__, prog_name="openclaw-mem")
def cli(workspace: str | None) -> None:
    """Memory for an OpenClaw agent. Start with `setup`."""


def main() -> None:
    print_utf8()
    cli(prog_name="openclaw-mem")
