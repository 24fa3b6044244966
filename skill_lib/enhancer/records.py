"""memory-enhancer's record: how it is kept as an entry, read back, and exported."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from skill_lib.notes.entries import fingerprint, gist, parse_entry
from skill_lib.search.hits import MEMORY_TYPES, TEXT_ID_LENGTH, Hit
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, OverLimit
from skill_lib.store.limits import ENTRY_CHARS
from skill_lib.store.workspace import Workspace
from skill_lib.text.secrets import redact

Record = dict[str, Any]

_METADATA = " | metadata: "
_MESSAGE_MARK = re.compile(r" #[0-9a-f]{8}$")  # ties a captured entry to its line in the conversation log
# What an entry's comment would lose or end on. JSON has these inside strings only, where escapes can stand.
_FRAGILE = re.compile(r"[<>]|(?<= ) |[^\S ]")
_MARK = "<!-- memory-system:export -->\n"
_STARTS_OF_AN_EXPORT = (_MARK.encode(), b'[\n {\n  "id": ', b"[]")


def comment_for(source: str, metadata: dict[str, Any] | None) -> str:
    """A record's type is its entry's tag; its source and metadata are the entry's comment."""
    try:
        details = json.dumps(metadata, ensure_ascii=False, default=str) if metadata else ""
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"The metadata cannot be saved: {error}.", "Give a dict that JSON can hold.") from None
    if len(source) + len(details) > ENTRY_CHARS:
        raise OverLimit(f"Source and metadata may have {ENTRY_CHARS:,} characters.", "Save less of them.")
    return source + (details and _METADATA + _FRAGILE.sub(lambda match: f"\\u{ord(match[0]):04x}", details))


def read_comment(comment: str) -> tuple[str, dict[str, Any]]:
    source, _, details = redact(comment).partition(_METADATA)
    metadata = {}
    with suppress(ValueError, RecursionError):  # none, or edited by hand
        metadata = json.loads(details)
    return _MESSAGE_MARK.sub("", source), metadata if isinstance(metadata, dict) else {}


def record_of(hit: Hit, line: str) -> Record:
    """`line` is the one that the hit stands on. An added memory comes back whole, however long it is."""
    entry = parse_entry(line)
    record: Record = {
        "id": hit.id,
        "content": hit.content,
        "source": hit.source,
        "type": hit.type,
        "created_at": f"{hit.date}T00:00:00" if hit.date else "",
        "metadata": {"line": hit.line, "heading": hit.heading, "tag": hit.tag},
    }
    if entry.when and entry.source:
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


def line_with(text: str, lines: list[str]) -> str:
    wanted = gist(text)
    return next((line for line in reversed(lines) if gist(line) == wanted), text)


def export(workspace: Workspace, records: list[Record], file: str | os.PathLike[str] | None) -> Path:
    """By default among our reports, where search does not find every memory a second time."""
    if file is None:
        report = f"{layout.REPORTS}/memories-{workspace.now():%Y-%m-%d}.md"
        with workspace.unjournalled():
            workspace.write_bytes(report, _markdown(workspace, records).encode())
        return workspace.path(report)
    path = Path(file)
    if path.exists() and (old := path.read_bytes()) and not old.startswith(_STARTS_OF_AN_EXPORT):
        raise BadInput(f"{path} exists, and is not an earlier export.", "Name another file.")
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
