"""`restore`: brings back what a backup has and the workspace lacks, and loses nothing written since."""

import codecs
import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from skill_lib.notes import blocks, multiline
from skill_lib.notes.kinds import KINDS, template_lines
from skill_lib.notes.notebook import Notebook
from skill_lib.store import disk, layout
from skill_lib.store.settings import FORMAT_VERSION
from skill_lib.store.workspace import Workspace
from skill_lib.text import markdown
from skill_lib.upkeep.backup import RECORDS, Member, Packed, checked, files_in, links_on
from skill_lib.upkeep.copies import Copies

# These only grow, so two versions of one can be joined.
_LOGS = (
    *(kind.path for kind in KINDS if kind.tags),
    layout.OBSERVATIONS,
    layout.CONVERSATIONS,
    f"{layout.ARCHIVE}/from/",
    *RECORDS,
)


class Restored(NamedTuple):
    written: list[str]
    unchanged: int
    left_alone: list[str]  # differ from the backup, and are not ours to write
    newer: list[str]  # were changed after the backup, and stay as they are


def restore(notebook: Notebook, source: Path, *, overwrite: bool = False) -> Restored:
    """Checks the whole archive, then writes its files as one change."""
    workspace, packed = notebook.workspace, checked(source)
    written, left_alone, newer, unchanged = list[str](), list[str](), list[str](), 0
    with workspace.change("restore"):
        forgotten, moved = _forgotten_lines(notebook, source, packed), notebook.archive.moved()
        for member in files_in(source):
            path, file = member.path, workspace.path(member.path)
            lines = enumerate(member.data.splitlines(keepends=True), 1)
            data = b"".join(line for number, line in lines if number not in forgotten.get(path, ()))
            if (present := disk.read(file)) is None:
                is_archived = path in moved and workspace.path(moved[path]).exists()
                wanted: bytes | None = present if is_archived and not overwrite else data
            elif path.startswith(_LOGS) and (not overwrite or path == layout.FORGOTTEN):
                wanted = _joined(notebook, path, data, present)
            elif overwrite or _loses_nothing(file, member._replace(data=data), present):
                wanted = data
            else:
                (newer if _is_ours_to_write(workspace, path, packed) else left_alone).append(path)
                continue
            if wanted is None or wanted == present:
                unchanged += 1
            elif _is_ours_to_write(workspace, path, packed):
                workspace.write_bytes(path, wanted)
                written.append(path)
            else:
                left_alone.append(path)
        if written and workspace.is_set_up:
            notebook.prepare_for_git()  # a backup holds no dot file
        workspace.config.chosen()  # raises, and so takes it all back, if the archive's settings are damaged
    if written and packed.format_version < FORMAT_VERSION:
        workspace.config.mark_format(packed.format_version)
    return Restored(written, unchanged, left_alone, newer)


def _forgotten_lines(notebook: Notebook, source: Path, packed: Packed) -> dict[str, set[int]]:
    """The numbers of the backup's lines that `forget` has deleted since, by note."""
    found = defaultdict(set)
    if holds := notebook.forgotten.since(packed.made):
        notes = (member for member in files_in(source) if member.path.lower().endswith((".md", ".markdown")))
        copies = Copies({note.path: _lines(note.data) for note in notes})
        for line in copies.where(lambda line: holds(f"{line.placed} {line.said}")):
            found[line.path].add(line.number)
    return found


def _joined(notebook: Notebook, path: str, old: bytes, present: bytes) -> bytes:
    """A log as it is now, with the entries that only the backup has before those that came after it."""
    if path.endswith(".json"):
        return _joined_keys(old, present)
    archived = disk.read(notebook.workspace.path(notebook.archive.kept_from(path))) or b""
    then, now = _entries(path, old), _entries(path, present)
    held = set(map(_first_line, [b"", *now, *_entries(path, archived)]))
    if not (lost := [entry for entry in then if _first_line(entry) not in held]):
        return present
    if old.startswith(present) and not archived:
        return old
    older = set(map(_first_line, [b"", *then]))
    at = next((at for at, entry in enumerate(now) if _first_line(entry) not in older), len(now))
    return b"".join([*(entry.removesuffix(b"\n") + b"\n" for entry in now[:at] + lost if entry), *now[at:]])


def _joined_keys(old: bytes, present: bytes) -> bytes:
    try:
        then, now = json.loads(old), json.loads(present)
        return (
            present
            if then.keys() <= now.keys()
            else json.dumps(then | now, ensure_ascii=False, indent=2).encode()
        )
    except (ValueError, TypeError, AttributeError, RecursionError):
        return old  # damaged settings are then refused


def _loses_nothing(file: Path, member: Member, present: bytes) -> bool:
    """Whether the file is older than the backup's, is a part of it, or holds only what `init` wrote."""
    if int(file.stat().st_mtime) < member.modified or member.data.startswith(present):
        return True
    own = markdown.text_of(_lines(present))
    own = markdown.text_of(blocks.split_block(own)[1]) if member.path == layout.INDEX else own
    blank = template_lines(member.path)
    return bool(blank) and set(markdown.body_lines(own, hidden_too=True)) <= blank.union(_lines(member.data))


def _is_ours_to_write(workspace: Workspace, path: str, packed: Packed) -> bool:
    """Of the links that leave the workspace, only a folder of notes and those that the backup followed."""
    file = workspace.path(path)
    theirs = layout.THEIRS_ALONE if file.exists() else layout.NEVER_WRITTEN
    known = (*layout.NOTE_FOLDERS, *packed.links)
    stays_in = file.resolve().is_relative_to(workspace.root)
    return path.lower() not in map(str.lower, theirs) and (
        stays_in or all(link in known for link in links_on(workspace, path))
    )


def _entries(path: str, data: bytes) -> list[bytes]:
    if path.startswith(layout.LESSONS):
        return re.split(rb"(?m)^(?=## )", data)
    raw, lines, starts = data.splitlines(keepends=True), _lines(data), [0]
    while starts[-1] < len(lines):
        starts.append(multiline.span(lines, starts[-1]).stop)
    return [b"".join(raw[start:stop]) for start, stop in pairwise(starts)]


def _first_line(entry: bytes) -> bytes:
    return entry.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0].strip()


def _lines(data: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in data.splitlines()]
