"""The transcripts of older hosts: a JSONL file for each session, listed in `sessions.json`."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from skill_lib.openclaw.audience import Origin
from skill_lib.openclaw.config import mapping
from skill_lib.openclaw.transcripts.events import (
    ANY_SESSION,
    UNKNOWN_CHANNEL,
    StoredSession,
    Transcript,
    is_private,
)
from skill_lib.store.errors import os_reason
from skill_lib.store.limits import TRANSCRIPT_LINE_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

_INDEX = "sessions.json"
_TRANSCRIPT_NAME = re.compile(r"(?i)(?!.*\.(?:trajectory|checkpoint)\.).*\.jsonl(?:\.reset\.[\dTZ.-]+)?")
_UNIDENTIFIED = StoredSession(ANY_SESSION.origin._replace(trigger="unknown"))


def read_folder(
    workspace: Workspace, folder: Path, owners: list[str], *, migrated: bool
) -> Iterator[Transcript]:
    """A file that the host no longer lists may be anyone's, so there a message must name its sender."""
    listed = _listed(workspace, folder)
    unlisted = _UNIDENTIFIED if migrated or (folder / _INDEX).exists() else ANY_SESSION
    for path in sorted(folder.iterdir()):
        session = listed.get(path.name.partition(".")[0], unlisted)
        if _TRANSCRIPT_NAME.fullmatch(path.name) and is_private(session.origin):
            yield _read(workspace, path, session, owners)


def read_file(workspace: Workspace, path: Path, owners: list[str]) -> Transcript:
    """A file that the owner named: its user lines are theirs unless it, or its folder, says otherwise."""
    session = _listed(workspace, path.parent).get(path.name.partition(".")[0], ANY_SESSION)
    return _read(workspace, path, session._replace(vouched=True), owners)


def _read(workspace: Workspace, path: Path, session: StoredSession, owners: list[str]) -> Transcript:
    transcript = Transcript(workspace, str(path), session, owners)
    try:
        for number, line in enumerate(_lines(path), 1):
            place = Phrase("Line {number} of {path}", number=number, path=path)
            if line is None:
                transcript.miss(
                    Phrase(
                        "{place} is over the limit of {limit:,} bytes",
                        place=place,
                        limit=TRANSCRIPT_LINE_BYTES,
                    )
                )
            elif line.removeprefix(codecs.BOM_UTF8).strip():
                transcript.read(line, place)
    except OSError as error:
        transcript.miss(Phrase("{path} cannot be read ({why})", path=path, why=os_reason(error)))
    if transcript.is_shared and not session.vouched:
        # Where others wrote too, a message that names no sender may be theirs.
        transcript.turns = [turn for turn in transcript.turns if turn.source != UNKNOWN_CHANNEL]
    return transcript


def _lines(path: Path) -> Iterator[bytes | None]:
    """None stands for a line over the limit, which is never held whole."""
    with path.open("rb") as file:
        pieces = iter(partial(file.readline, TRANSCRIPT_LINE_BYTES + 1), b"")
        for line in pieces:
            is_cut = len(line) > TRANSCRIPT_LINE_BYTES and not line.endswith(b"\n")
            if is_cut:
                next((rest for rest in pieces if rest.endswith(b"\n")), None)
            yield None if is_cut else line


def _listed(workspace: Workspace, folder: Path) -> dict[str, StoredSession]:
    """Each listed session, by the stem of its file's name."""
    try:
        index = mapping(json.loads((folder / _INDEX).read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        workspace.warn(
            Phrase(
                "{path} cannot be read ({error}), so only messages that name a sender count.",
                path=folder / _INDEX,
                error=error,
            )
        )
        return {}
    sessions = {}
    for key, value in index.items():
        entry = mapping(value)
        for name in (entry.get("sessionId"), re.split(r"[/\\]", str(entry.get("sessionFile")))[-1]):
            sessions[str(name).partition(".")[0]] = _session(key, entry)
    return sessions


def _session(key: str, entry: dict[str, Any]) -> StoredSession:
    last = mapping(entry.get("origin"))
    channel = str(entry.get("channel") or entry.get("lastChannel") or last.get("provider") or "")
    origin = Origin(key, str(entry.get("chatType") or ""), str(entry.get("spawnedBy") or ""))
    peer = re.search(r":(?:direct|dm):(.+)", key)
    if sender := str(peer[1] if peer else last.get("from") or ""):
        origin = origin._replace(channel=channel or UNKNOWN_CHANNEL, sender=sender)
    return StoredSession(origin, channel)
