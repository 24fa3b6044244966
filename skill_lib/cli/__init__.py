"""`openclaw-mem`: a thin front on `Memory`, with one module for each family of commands."""

from importlib import import_module
from typing import Any, cast

import click

from skill_lib import __version__
from skill_lib.bootstrap import print_utf8
from skill_lib.memory import Memory
from skill_lib.store.errors import MemorySystemError, from_os_error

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
    "schedule": "schedule",
}
_HOMES = {name: module for module, names in _FAMILIES.items() for name in names.split()}
_ALIASES = {"capture": "auto-capture"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in _HOMES:
            return None
        module = import_module(f"{__name__}.{_HOMES[name]}")
        return cast(click.Command, getattr(module, name.replace("-", "_")))

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where an error becomes output."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except MemorySystemError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            raise click.ClickException(str(from_os_error(error))) from error
        except Exception as error:
            raise click.ClickException(
                f"Unexpected {type(error).__name__}: {error}. No change was left half done. "
                "Run `health`, and report this message if it comes again."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--workspace",
    metavar="DIR",
    help="By default OPENCLAW_MEM_ROOT, else the nearest set-up folder from here up, else the host's.",
)
@click.version_option(__version__, prog_name="openclaw-mem")
@click.pass_context
def cli(ctx: click.Context, workspace: str | None) -> None:
    """Memory for an OpenClaw agent. Start with `setup`."""
    ctx.obj = ctx.with_resource(Memory(workspace))


def main() -> None:
    print_utf8()
    cli(prog_name="openclaw-mem")
