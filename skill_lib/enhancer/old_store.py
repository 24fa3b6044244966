"""Brings over, once, what exists only in memory-enhancer's own store. That file is never changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from skill_lib.enhancer.records import comment_for
from skill_lib.memory import Memory
from skill_lib.notes.entries import Entry, checked_tag, fingerprint, flatten
from skill_lib.search.scanner import every_note
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, MemorySystemError, Unreadable
from skill_lib.store.workspace import Workspace
from skill_lib.text.dates import parse_time
from skill_lib.text.terms import squash

_STATE = "enhancer-import"


def import_old_store(memory: Memory) -> int:
    """Returns how many records it added. One that was seen before stays out, even if deleted since."""
    workspace = memory.workspace
    if not (path := workspace.path(layout.ENHANCER_STORE)).is_file():
        return 0
    stamp = [path.stat().st_size, path.stat().st_mtime_ns]
    if workspace.load_state(_STATE).get("stamp") == stamp:
        return 0
    try:
        with workspace.unjournalled():
            seen = set(workspace.load_state(_STATE).get("seen", ()))
            entries = list(_new_entries(memory, seen))
            _append(memory, entries)
            workspace.save_state(_STATE, {"stamp": stamp, "seen": sorted(seen)})
    except MemorySystemError as error:
        workspace.warn(f"memory-enhancer's store was not imported. {error}")
        return 0
    return len(entries)


def _new_entries(memory: Memory, seen: set[str]) -> Iterator[Entry]:
    workspace = memory.workspace
    records = _records(workspace)
    notes = {path: squash(workspace.read_or_skip(path)) for path in every_note(workspace)}
    for record in records:
        text, source = flatten(record["content"]), str(record.get("source") or "manual")
        if not text or fingerprint(text) in seen:
            continue
        seen.add(fingerprint(text))
        wanted = squash(record["content"].removesuffix("..."))  # it cut long texts short
        if wanted in notes.get(source, "") or any(wanted in note for note in notes.values()):
            continue
        if not memory.forgotten.covers(text):
            comment = comment_for(source, record.get("metadata"))
            yield Entry(text, _created(workspace, record), _tag(record), comment)


def _records(workspace: Workspace) -> list[dict[str, Any]]:
    try:
        listed = json.loads(workspace.read(layout.ENHANCER_STORE) or "[]")
        if not isinstance(listed, list):
            raise ValueError("it holds no list")
    except (ValueError, RecursionError) as error:
        raise Unreadable(
            f"{layout.ENHANCER_STORE} is damaged: {error}.", "Mend it, or move it away."
        ) from None
    records = [item for item in listed if isinstance(item, dict) and isinstance(item.get("content"), str)]
    if skipped := len(listed) - len(records):
        workspace.warn(
            f"{skipped} of the records in {layout.ENHANCER_STORE} have no content, and were left out."
        )
    return records


def _created(workspace: Workspace, record: dict[str, Any]) -> datetime:
    return workspace.local(parse_time(str(record.get("created_at"))))


def _tag(record: dict[str, Any]) -> str:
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
