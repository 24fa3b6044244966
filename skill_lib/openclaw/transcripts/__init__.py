"""Finds the past conversations that belong to a workspace, in whichever form OpenClaw stored them."""

import os
import zlib
from collections.abc import Iterator
from datetime import datetime, time, timezone
from functools import reduce
from pathlib import Path
from typing import Any

from skill_lib.openclaw.config import host_setting, host_state, host_workspace, mapping
from skill_lib.openclaw.people import owner_ids
from skill_lib.openclaw.transcripts import agent_database, chat_text, session_files
from skill_lib.openclaw.transcripts.events import Transcript
from skill_lib.store.errors import BadInput, NotFound
from skill_lib.store.host import PastConversation, Turn
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import in_every_language
from skill_lib.store.workspace import Workspace, read_text_file
from skill_lib.text.dates import find_date, is_plausible

_STRANGERS_NAMED = 5


def past_conversations(workspace: Workspace, file: Path | None) -> Iterator[PastConversation]:
    owners = owner_ids(workspace)
    transcripts = list(_in_file(workspace, file, owners) if file else _of_host(workspace, owners))
    _name_strangers(workspace, transcripts)
    # What counts as stored depends on these, so a change in one starts the cursors afresh.
    terms = f"{sorted(owners)}{workspace.config['log.enabled']}"
    for transcript in transcripts:
        key = f"{zlib.crc32(ascii(terms + transcript.name).encode()):08x}"
        yield PastConversation(key, transcript.turns, is_whole=not transcript.faults)


def _name_strangers(workspace: Workspace, transcripts: list[Transcript]) -> None:
    if strangers := sorted({sender for transcript in transcripts for sender in transcript.strangers}):
        workspace.warn(
            Phrase(
                "Direct messages from {names:.200} were left out. If one of these is you, "
                "add it with `config set owners`.",
                names=", ".join(strangers[:_STRANGERS_NAMED]),
            )
        )


def _in_file(workspace: Workspace, path: Path, owners: list[str]) -> Iterator[Transcript]:
    with path.open("rb") as file:
        opening = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n")
    if opening.startswith(b"SQLite format 3"):
        yield from agent_database.read_database(workspace, path, owners)
    elif opening.startswith(b"{") or path.suffix.lower() == ".jsonl":
        yield session_files.read_file(workspace, path, owners)
    else:
        transcript = Transcript(workspace, str(path))
        transcript.turns = _chat(workspace, path)
        yield transcript


def _chat(workspace: Workspace, path: Path) -> list[Turn]:
    text, day = read_text_file(path), find_date(path.name)
    guess = datetime.fromtimestamp(path.stat().st_mtime, timezone.utc)
    if day and is_plausible(day):
        guess = datetime.combine(day, time())
    turns = chat_text.read_chat(text, guess, path.name, workspace.config["name"])
    if chat_text.is_shared(text):
        workspace.warn(Phrase("{path} says that it is not a private chat, so it was left out.", path=path))
    elif not turns:
        quoted = [f'"{label}"' for label in in_every_language("capture.owner_label")[::-1]]
        labels = reduce(lambda one, other: Phrase("{one} or {other}", one=one, other=other), quoted)
        raise BadInput(
            Phrase("{path} has no message of yours.", path=path),
            Phrase("Start each with {labels}, or your name.", labels=labels),
        )
    return [turn._replace(when=workspace.local(turn.when)) for turn in turns]


def _of_host(workspace: Workspace, owners: list[str]) -> Iterator[Transcript]:
    if chosen := os.environ.get("OPENCLAW_MEM_SESSION_DIR"):
        folder = Path(chosen).expanduser()
        if not folder.is_dir():
            raise NotFound(
                Phrase("OPENCLAW_MEM_SESSION_DIR names {folder}, which is no folder.", folder=folder),
                "Mend or unset it.",
            )
        places = [(folder / agent_database.FILE_NAME, folder)]
    else:
        places = list(_agent_places(workspace))
    if not any(database.is_file() or folder.is_dir() for database, folder in places):
        workspace.warn(
            Phrase(
                "No agent under {folder} has transcripts for this workspace. "
                "Name a transcript with --file, or their folder in OPENCLAW_MEM_SESSION_DIR.",
                folder=host_state(),
            )
        )
    for database, folder in places:
        if database.is_file():
            yield from agent_database.read_database(workspace, database, owners)
        if folder.is_dir():
            yield from session_files.read_folder(workspace, folder, owners, migrated=database.is_file())


def _agent_places(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """The database and the older folder of each agent that works here. A host's only agent always counts."""
    older = host_setting("agents.list")
    roster = {str(mapping(agent).get("id")): agent for agent in (older if isinstance(older, list) else [])}
    roster = (roster | mapping(host_setting("agents.entries"))) or {"main": {}}
    for position, (name, agent) in enumerate(roster.items()):
        settings, home = mapping(agent), host_state() / "agents" / name.lower()
        if len(roster) == 1 or workspace.root in _workspaces(name.lower(), settings, is_first=not position):
            own = Path(str(settings.get("agentDir") or home / "agent")).expanduser()
            yield own / agent_database.FILE_NAME, home / "sessions"


def _workspaces(name: str, settings: dict[str, Any], *, is_first: bool) -> list[Path]:
    if settings.get("workspace"):
        return [Path(str(settings["workspace"])).expanduser().resolve()]
    usual = [host_workspace() / name, host_state() / f"workspace-{name}"]
    return [path.resolve() for path in ([*usual, host_workspace()] if is_first else usual)]
