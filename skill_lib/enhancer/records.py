"""memory-enhancer's record: how it is kept as an entry, read back, exported and imported."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from skill_lib.memory import Memory
from skill_lib.notes.entries import Entry, checked_tag, fingerprint, flatten, parse_entry
from skill_lib.notes.identity import identity
from skill_lib.search.hits import MEMORY_TYPES, TEXT_ID_LENGTH, Hit
from skill_lib.search.scanner import every_note
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, MemorySystemError, OverLimit, Unreadable
from skill_lib.store.limits import ENTRY_CHARS
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon
from skill_lib.text.dates import parse_time
from skill_lib.text.secrets import redact
from skill_lib.text.terms import squash

Record = dict[str, Any]

_METADATA = " | metadata: "
_MESSAGE_MARK = re.compile(r" #[0-9a-f]{8}$")  # ties a captured entry to its line in the conversation log
# What an entry's comment would lose or end on. JSON has these inside strings only, where escapes can stand.
_FRAGILE = lexicon.pattern(r"[<>]|(?<= ) |[^\S ]")
_MARK = "<!-- memory-system:export -->\n"
_STARTS_OF_AN_EXPORT = (_MARK.encode(), b'[\n {\n  "id": ', b"[]")
_IMPORT_STATE = "enhancer-import"


def comment_for(source: str, metadata: dict[str, Any] | None) -> str:
    """A record's type is its entry's tag; its source and metadata are the entry's comment."""
    try:
        details = json.dumps(metadata, ensure_ascii=False, default=str) if metadata else ""
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(
            Phrase("The metadata cannot be saved: {error}.", error=error), "Give a dict that JSON can hold."
        ) from None
    if len(source) + len(details) > ENTRY_CHARS:
        raise OverLimit(
            Phrase("Source and metadata may have {limit:,} characters.", limit=ENTRY_CHARS),
            "Save less of them.",
        )
    return source + (details and _METADATA + _FRAGILE.sub(lambda match: f"\\u{ord(match[0]):04x}", details))


def read_comment(comment: str) -> tuple[str, dict[str, Any]]:
    source, _, details = redact(comment).partition(_METADATA)
    metadata = {}
    with suppress(ValueError, RecursionError):  # none, or edited by hand
        metadata = json.loads(details)
    return _MESSAGE_MARK.sub("", source), metadata if isinstance(metadata, dict) else {}


def record_of(hit: Hit, line: str) -> Record:
    """`line` is the one that the hit stands on. An added memory comes back whole, however long it is."""
    record: Record = {
        "id": hit.id,
        "content": hit.content,
        "source": hit.source,
        "type": hit.type,
        "created_at": f"{hit.date}T00:00:00" if hit.date else "",
        "metadata": {"line": hit.line, "heading": hit.heading, "tag": hit.tag},
    }
    if "<!--" in line and (entry := parse_entry(line)).when and entry.source:
        source, metadata = read_comment(entry.source)
        is_own_type = entry.tag and entry.tag not in MEMORY_TYPES and not _MESSAGE_MARK.search(entry.source)
        record |= {"id": id_of(hit.source, line), "content": redact(entry.text), "source": source}
        record |= {"type": entry.tag if is_own_type else hit.type, "metadata": metadata}
        record |= {"created_at": entry.when.isoformat()}
    return record


def id_of(path: str, line: str) -> str:
    """The id that `search` gives the line's first chunk."""
    from skill_lib.search.chunker import chunks_of  # 5 ms that a search seldom needs

    return next((chunk.id for chunk in chunks_of(path, line)), fingerprint(line)[:TEXT_ID_LENGTH])


def export(workspace: Workspace, records: list[Record], file: str | os.PathLike[str] | None) -> Path:
    """By default among our reports, where search does not find every memory a second time."""
    if file is None:
        report = f"{layout.REPORTS}/memories-{workspace.now():%Y-%m-%d}.md"
        with workspace.unjournalled():
            workspace.write_bytes(report, _markdown(workspace, records).encode())
        return workspace.path(report)
    path = Path(file)
    if path.exists() and (old := path.read_bytes()) and not old.startswith(_STARTS_OF_AN_EXPORT):
        raise BadInput(
            Phrase("{path} exists, and is not an earlier export.", path=path), "Name another file."
        )
    is_json = path.suffix.lower() == ".json"
    text = json.dumps(records, ensure_ascii=False, indent=1) if is_json else _markdown(workspace, records)
    path.write_bytes(text.encode())
    return path


def _markdown(workspace: Workspace, records: list[Record]) -> str:
    by_source: dict[str, list[str]] = {}
    for record in records:
        day = record["created_at"] and f"[{record['created_at'][:10]}] "
        line = f"- {day}[{record['type']}] {record['content']} <!-- id: {record['id']} -->\n"
        by_source.setdefault(record["source"], []).append(line)
    sections = (f"\n## {source}\n\n{''.join(lines)}" for source, lines in by_source.items())
    return f"{_MARK}# {workspace.say('enhancer.export_title', count=len(records))}\n{''.join(sections)}"


def import_old_store(memory: Memory) -> None:
    """Brings over what exists only in memory-enhancer's own store, which is never changed.

    A record that was seen before stays out, even if deleted since.
    """
    workspace = memory.workspace
    if not (path := workspace.path(layout.ENHANCER_STORE)).is_file():
        return
    stamp = [path.stat().st_size, path.stat().st_mtime_ns]
    if workspace.load_state(_IMPORT_STATE).get("stamp") == stamp:
        return
    try:
        with workspace.unjournalled():
            seen = set(workspace.load_state(_IMPORT_STATE).get("seen", ()))
            _append(memory, list(_new_entries(memory, seen)))
            workspace.save_state(_IMPORT_STATE, {"stamp": stamp, "seen": sorted(seen)})
    except MemorySystemError as error:
        workspace.warn(Phrase("memory-enhancer's store was not imported. {error}", error=error))


def _new_entries(memory: Memory, seen: set[str]) -> Iterator[Entry]:
    workspace = memory.workspace
    records = _old_records(workspace)
    notes = {path: squash(workspace.read_or_skip(path)) for path in every_note(workspace)}
    for record in records:
        text, source = flatten(record["content"]), str(record.get("source") or "manual")
        if not text or identity(text) in seen:
            continue
        seen.add(identity(text))
        wanted = squash(record["content"].removesuffix("..."))  # it cut long texts short
        if wanted in notes.get(source, "") or any(wanted in note for note in notes.values()):
            continue
        if not memory.forgotten.covers(text):
            comment = comment_for(source, record.get("metadata"))
            created = workspace.local(parse_time(str(record.get("created_at"))))
            yield Entry(text, created, _tag(record), comment)


def _old_records(workspace: Workspace) -> list[Record]:
    path = layout.ENHANCER_STORE
    try:
        listed = json.loads(workspace.read(path) or "[]")
        if not isinstance(listed, list):
            raise ValueError("it holds no list")
    except (ValueError, RecursionError) as error:
        raise Unreadable(
            Phrase("{path} is damaged: {error}.", path=path, error=error), "Mend it, or move it away."
        ) from None
    records = [item for item in listed if isinstance(item, dict) and isinstance(item.get("content"), str)]
    if skipped := len(listed) - len(records):
        workspace.warn(
            Phrase(
                "{count} of the records in {path} have no content, and were left out.",
                count=skipped,
                path=path,
            )
        )
    return records


def _tag(record: Record) -> str:
    with suppress(BadInput):
        return checked_tag(str(record.get("type") or ""))
    return "general"


def _append(memory: Memory, entries: list[Entry]) -> None:
    """One write for each note, since a store may hold thousands."""
    preferences = [entry for entry in entries if entry.tag in memory.preferences.kind.tags]
    others = [entry for entry in entries if entry.tag not in memory.preferences.kind.tags]
    with memory.workspace.change("import from memory-enhancer"):
        if others:
            memory.observations.extend(others)
        if preferences:
            memory.preferences.extend(preferences)
            memory.refresh_index()
