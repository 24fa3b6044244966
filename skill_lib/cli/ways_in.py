"""The other ways in: the owner's page, another service's data export, and MCP."""

import json
import sys
import threading
from contextlib import suppress
from pathlib import Path

import click

from skill_lib.bootstrap.packages import MCP, Packages
from skill_lib.cli.common import Output, prints, progress, warn_unless_set_up
from skill_lib.memory import Memory
from skill_lib.openclaw.config import host_state
from skill_lib.store.errors import Unavailable
from skill_lib.store.places import LAUNCHER


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="By default, any that is free.")
@click.pass_obj
def ui(memory: Memory, port: int) -> None:
    """Serve a page on this machine where you can see, correct and forget what memory holds.

    Open the address that it prints. It runs until you press Ctrl+C.

    Example: openclaw-mem ui --port 8787
    """
    from skill_lib.page.server import Server  # 60 ms that the other two do not need

    warn_unless_set_up(memory)
    with Server(memory, port) as server, suppress(KeyboardInterrupt):
        click.echo(memory.workspace.words_or_default.say("page.serving", address=server.address))
        threading.Thread(target=server.warm_up, daemon=True).start()
        server.serve_forever()


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what it would learn, and save nothing.")
@prints
def import_(memory: Memory, file: Path, dry_run: bool) -> Output:
    """Bring in your ChatGPT or Claude history, from the export's zip, folder or conversations.json.

    If it is stopped, run it again to go on. `undo` takes the whole import back.

    Example: openclaw-mem import chatgpt-export.zip --dry-run
    """
    warn_unless_set_up(memory)
    done = memory.import_chats(file, dry_run=dry_run, stages=progress)
    return done.as_json(), done.as_text(memory.workspace.words)


@click.command()
@click.option(
    "--install", is_flag=True, help="Install the MCP SDK if need be, and print a client's settings."
)
@click.pass_obj
def mcp(memory: Memory, install: bool) -> None:
    """Give the memory tools and the brief to an MCP client, such as Claude Code, Codex or Cursor.

    The client starts this command, and talks to it over stdin and stdout.

    Example: openclaw-mem mcp --install
    """
    workspace, words = memory.workspace, memory.workspace.words_or_default
    packages = Packages(host_state(), lambda: words)
    has_agreed = packages.agreed_mirror(MCP) is not None
    if not (install or has_agreed or packages.has(MCP)):
        if not (sys.stdin.isatty() and click.confirm(words.say("cli.mcp_question"), default=True, err=True)):
            raise Unavailable(
                "The MCP SDK is not installed.", "Run `mcp --install` once, which downloads it."
            )
        install = True
    if install or has_agreed:
        packages.install_extra(MCP, workspace.config["mirror"])
    warn_unless_set_up(memory)
    if install:
        server = {
            "command": sys.executable,
            "args": [str(LAUNCHER), "--workspace", str(workspace.root), "mcp"],
        }
        click.echo(words.say("cli.mcp_ready"), err=True)
        click.echo(json.dumps({"mcpServers": {"memory": server}}, ensure_ascii=False, indent=2))
    else:
        from skill_lib.mcp_server import serve

        serve(memory)
