#!/usr/bin/env python3
"""Write docs/commands.md and docs/settings.md from the code. A test fails when they are out of step."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from skill_lib.cli import cli  # noqa: E402
from skill_lib.store.settings import SETTINGS  # noqa: E402

_MADE_BY = "<!-- Written by scripts/reference.py. -->\n"
_COMMANDS = """# Commands

`openclaw-mem` is `python3 scripts/mem.py` unless you installed the wheel. Before the command it takes
`--workspace DIR` and `--version`. The workspace is `--workspace`, else `OPENCLAW_MEM_ROOT`, else the nearest
set-up folder at or above the current one, else the host's (`~/.openclaw/workspace`).

Results go to stdout, warnings and progress to stderr. The exit code is 0 for done, 1 for failed and 2 for
wrong usage. A `TEXT` of `-` is read from stdin. `capture` is short for `auto-capture`.
"""
_SETTINGS = """# Settings

They are kept in `.memory-system/config.json`, or [for one machine](sync.md) in `machine.json`.
Change one with `openclaw-mem config set KEY VALUE`; an
unknown key or a bad value is refused. A list is written `a,b`.

| Key | Default | Meaning |
|---|---|---|
{rows}

## Language

Help, errors, warnings and progress follow `lang`. Before there is a workspace they follow `--lang`, else the
locale (`LC_ALL`, then `LANG`). Commands, flags, JSON keys and exit codes are the same in every language. What
another program said, such as OpenClaw or pip, is quoted as it came.

## Environment

| Variable | Meaning |
|---|---|
| `OPENCLAW_MEM_ROOT` | The workspace. |
| `OPENCLAW_MEM_CACHE` | Where the packages and the model are kept. By default `memory-system` in the user's cache folder. |
| `OPENCLAW_MEM_ARCHIVE_DAYS` | Overrides `archive.days`. |
| `OPENCLAW_MEM_SESSION_DIR` | A folder of transcripts for `auto-capture`, in place of the host's. |
| `HF_ENDPOINT` | A mirror for the model's download. |
"""  # noqa: E501


def commands(group: click.Group = cli, path: tuple[str, ...] = ()) -> Iterator[tuple[str, click.Command]]:
    """Every command that a user can see, by its whole name."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        elif command and not command.hidden:
            yield " ".join([*path, name]), command


def pages() -> dict[str, str]:
    rows = "\n".join(f"| `{key}` | `{json.dumps(s.default)}` | {s.help} |" for key, s in SETTINGS.items())
    sections = "".join(_section(name, command) for name, command in commands())
    return {
        "commands.md": _MADE_BY + _COMMANDS + sections,
        "settings.md": _MADE_BY + _SETTINGS.format(rows=rows),
    }


def _section(name: str, command: click.Command) -> str:
    context = click.Context(command)
    text, _, example = inspect.cleandoc(command.help or "").partition("Example: ")
    options = (
        parameter.get_help_record(context)
        for parameter in command.params
        if isinstance(parameter, click.Option)
    )
    lines = [
        f"\n## {' '.join([name, *command.collect_usage_pieces(context)[1:]])}\n",
        f"{text.strip()}\n\n```sh\n{example.strip()}\n```\n",
        *(f"- `{flags}` {meaning}".rstrip() for flags, meaning in filter(None, options)),
    ]
    return "\n".join(lines).rstrip() + "\n"


if __name__ == "__main__":
    for file, page in pages().items():
        (ROOT / "docs" / file).write_text(page, encoding="utf-8", newline="\n")
