"""The transcripts in an agent's SQLite file. It holds credentials too, so it is read in place and in part."""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from skill_lib.openclaw.audience import Origin, is_from_owner
from skill_lib.openclaw.config import mapping
from skill_lib.openclaw.people import WECHAT
from skill_lib.openclaw.transcripts.events import Chat, StoredSession, Transcript, is_private
from skill_lib.store.limits import TRANSCRIPT_LINE_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

FILE_NAME = "openclaw-agent.sqlite"
KNOWN_SCHEMA = 23
OLDEST_SQLITE = (3, 37)  # the host's tables are STRICT, and an older one takes that for damage
_LOCK_WAIT_SECONDS = 2.0


def read_database(workspace: Workspace, path: Path, owners: list[str]) -> Iterator[Transcript]:
    try:
        address = f"{path.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=_LOCK_WAIT_SECONDS)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            if (schema := database.execute("PRAGMA user_version").fetchone()[0]) != KNOWN_SCHEMA:
                workspace.warn(
                    Phrase(
                        "{path} has schema {schema}, and this release knows {known}; what fits was read. "
                        "Update OpenClaw or this skill, whichever is older.",
                        path=path,
                        schema=schema,
                        known=KNOWN_SCHEMA,
                    )
                )
            yield from _Reader(workspace, database, owners).transcripts()
    except sqlite3.Error as error:
        is_locked = "locked" in str(error)
        fix = "Try again in a moment." if is_locked else "Run `openclaw doctor`, or update this skill."
        if sqlite3.sqlite_version_info < OLDEST_SQLITE and not is_locked:
            fix = workspace.words_or_default.say("health.old_sqlite", version=sqlite3.sqlite_version)
            fix += " " + workspace.words_or_default.say("health.old_sqlite_fix")
        workspace.warn(
            Phrase("{path} was not read to its end: {error}. {fix}", path=path, error=error, fix=Phrase(fix))
        )


class _Reader:
    def __init__(self, workspace: Workspace, database: sqlite3.Connection, owners: list[str]) -> None:
        self._workspace = workspace
        self._database = database
        self._owners = owners
        self._tables = {row["name"] for row in self._rows("SELECT name FROM sqlite_master")}

    def transcripts(self) -> Iterator[Transcript]:
        chats = {
            row["conversation_id"]: Chat(
                *(str(row.get(name) or "") for name in ("channel", "kind", "peer_id"))
            )
            for row in self._optional("conversations", "*")
        }
        if cold := self._optional("session_transcript_cold_archives", "session_id"):
            self._workspace.warn(
                Phrase(
                    "{count} old sessions are in OpenClaw's cold storage, and were not read. "
                    "Opening one in its web chat brings it back.",
                    count=len(cold),
                )
            )
        for window in list(self._rows("SELECT * FROM session_windows")):
            key, chat_type, spawned_by, channel = (
                str(window.get(name) or "") for name in ("session_key", "chat_type", "spawned_by", "channel")
            )
            origin = Origin(key, chat_type, spawned_by)
            if is_private(origin) and not window.get("hook_external_content_source"):
                session = StoredSession(origin, channel, chats)
                yield self._transcript(str(window.get("session_id")), session)

    def _transcript(self, session_id: str, session: StoredSession) -> Transcript:
        transcript = Transcript(self._workspace, Phrase("session {id}", id=session_id), session, self._owners)
        events = self._rows("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session_id)
        for row in events:
            place = Phrase("Event {number} of {name}", number=row["seq"], name=transcript.name)
            data = row.get("event_json") or _decompressed(row.get("event_zstd"))
            if data and len(data) > TRANSCRIPT_LINE_BYTES:
                transcript.miss(
                    Phrase(
                        "{place} is over the limit of {limit:,} bytes",
                        place=place,
                        limit=TRANSCRIPT_LINE_BYTES,
                    )
                )
            elif data:
                transcript.read(data, place)
            elif event := self._plain_copy(row, session):
                transcript.add(event, place)
            else:
                transcript.miss(
                    Phrase(
                        "{place} is damaged, or needs the package backports.zstd to tell who wrote it",
                        place=place,
                    )
                )
        return transcript

    def _plain_copy(self, row: dict[str, Any], session: StoredSession) -> dict[str, Any] | None:
        """A compressed event from its outline and the host's search table. Neither names the sender."""
        try:
            event = mapping(json.loads(row["navigation_json"])["navigation"])
        except (LookupError, TypeError, ValueError):
            return None
        message = mapping(event.get("message"))
        if message.get("role") == "user" and not self._is_only_the_owners(row["session_id"], session):
            return None
        if message.get("role") in ("user", "assistant"):
            copies = self._rows(
                "SELECT text FROM session_transcript_fts WHERE rowid IN "
                "(SELECT id FROM session_transcript_fts_rows WHERE session_id = ? AND message_id = ?)",
                row["session_id"],
                str(event.get("id")),
            )
            message["content"] = "\n".join(copy["text"] for copy in copies)
        return event if message.get("content") or message.get("role") != "user" else None

    def _is_only_the_owners(self, session_id: str, session: StoredSession) -> bool:
        if not self._tables >= {"session_participants", "session_conversations"}:
            return False
        rows = self._rows(
            "SELECT conversation_id FROM session_conversations WHERE session_id = ?", session_id
        )
        chats = [session.chats.get(row["conversation_id"], Chat()) for row in rows]
        authors = [Origin("", channel=WECHAT, chat_id=chat.peer) for chat in chats if chat.channel == WECHAT]
        authors += (
            Origin("", channel=person["channel"] or "", sender=person["actor_id"])
            for person in self._rows(
                "SELECT json_extract(identity_namespace, '$.pluginId') AS channel, actor_id"
                " FROM session_participants WHERE session_key = ?",
                session.origin.session_key,
            )
        )
        is_direct = all(chat.kind == "direct" for chat in chats)
        return is_direct and all(is_from_owner(author, self._owners) for author in authors)

    def _optional(self, table: str, columns: str) -> list[dict[str, Any]]:
        return list(self._rows(f"SELECT {columns} FROM {table}")) if table in self._tables else []

    def _rows(self, query: str, *values: object) -> Iterator[dict[str, Any]]:
        cursor = self._database.execute(query, values)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)


def _decompressed(blob: object) -> bytes | None:
    """None also where there is no decoder: it is compiled, so the pure-Python bundle lacks it before 3.14."""
    if not isinstance(blob, bytes):
        return None
    try:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
    except ImportError:
        return None
    try:
        data: bytes = zstd.ZstdDecompressor().decompress(blob, TRANSCRIPT_LINE_BYTES + 1)
    except zstd.ZstdError:
        return None
    return data
