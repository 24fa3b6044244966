"""`backup` and `restore`: the notes and settings as one tar.gz, without caches."""

import gzip
import io
import json
import os
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skill_lib.search.scanner import every_note
from skill_lib.store import disk, layout
from skill_lib.store.errors import BadInput, NotFound, OverLimit, Unreadable
from skill_lib.store.limits import NOTE_BYTES
from skill_lib.store.settings import FORMAT_VERSION
from skill_lib.store.workspace import Workspace

MOST_BYTES, MOST_FILES = 1024**3, 100_000  # unpacked; 25 and 16 times a tenfold workspace
_MANIFEST = "memory-system-backup.json"
_NOTE_FOLDERS = (layout.NOTES, layout.LESSONS, layout.PARA, layout.CONVERSATIONS)
# Records that say what the notes mean. The other state describes one machine, and is made anew.
_CAPTURED = f"{layout.STATE}/captured.json"
_RECORDS = (layout.CONFIG, layout.CORRECTIONS, layout.FORGOTTEN, layout.MOVES, _CAPTURED)
_NOT_A_BACKUP_FIX = "Name a file that `backup` made."


class BackedUp(NamedTuple):
    path: Path
    files: int
    bytes: int


class Restored(NamedTuple):
    written: list[str]
    unchanged: int
    left_alone: list[str]  # differ from the backup, and are not ours to write


def backup(workspace: Workspace, target: Path | None = None) -> BackedUp:
    """Never over another file. It holds the lock, so no change is caught half done."""
    name = f"memory-{workspace.now():%Y%m%d-%H%M%S}.tar.gz"
    target = target / name if target and target.is_dir() else target
    if not workspace.root.is_dir():
        raise NotFound(f"There is no folder {workspace.root}.", "Check --workspace.")
    target = target or workspace.path(f"{layout.BACKUPS}/{name}")
    if os.path.lexists(target):
        raise BadInput(f"{target} exists.", "Name a new file; backup never overwrites one.")
    packed = io.BytesIO()
    with workspace.unjournalled(), tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        paths = _to_keep(workspace)
        manifest = {"format_version": FORMAT_VERSION, "files": len(paths)}
        _add(archive, _MANIFEST, json.dumps(manifest).encode(), workspace.now().timestamp())
        for path in paths:
            file = workspace.path(path)
            _add(archive, path, file.read_bytes(), file.stat().st_mtime)
    disk.swap(target, None, packed.getvalue(), private=True)
    return BackedUp(target.resolve(), len(paths), packed.tell())


def restore(workspace: Workspace, source: Path) -> Restored:
    """Checks the whole archive, then writes its files as one change. Newer files that it lacks stay."""
    count = sum(1 for _ in _contents(source))
    written, left_alone = [], []
    with workspace.change("restore"):
        for path, data in _contents(source):
            present = disk.read(workspace.path(path))
            if path == layout.FORGOTTEN and present:  # what was forgotten since stays so for capture
                data = b"".join(dict.fromkeys((data + present).splitlines(keepends=True)))
            if data == present:
                continue
            if _is_ours_to_write(workspace, path):
                workspace.write_bytes(path, data)
                written.append(path)
            else:
                left_alone.append(path)
        workspace.config.chosen()  # raises, and so takes it all back, if the archive's settings are damaged
    return Restored(written, count - len(written) - len(left_alone), left_alone)


def _to_keep(workspace: Workspace) -> list[str]:
    root = workspace.root
    inside = (
        file.relative_to(root).as_posix() for name in _NOTE_FOLDERS for file in (root / name).rglob("*")
    )
    kept = []
    for path in sorted(filter(_belongs, {*every_note(workspace), *inside, *_RECORDS})):
        if (file := root / path).is_file() and file.stat().st_size > NOTE_BYTES:
            workspace.warn(f"{path} has over {NOTE_BYTES:,} bytes and is not in the backup. Copy it by hand.")
        elif file.is_file():
            kept.append(path)
    return kept


def _belongs(path: str) -> bool:
    """A note, something filed with the notes, or one of our records: never a program, hook or dot file."""
    folder = next((name for name in _NOTE_FOLDERS if path.startswith(f"{name}/")), "")
    parts = path.removeprefix(f"{folder}/" if folder else "").split("/")
    if not all(parts) or any(part.startswith(".") or "\\" in part for part in parts):
        return path in _RECORDS
    return bool(folder) or (path.lower().endswith((".md", ".markdown")) and parts[0].lower() != "skills")


def _add(archive: tarfile.TarFile, path: str, data: bytes, modified: float) -> None:
    member = tarfile.TarInfo(path)
    member.size, member.mtime, member.mode = len(data), int(modified), 0o600
    archive.addfile(member, io.BytesIO(data))


def _contents(source: Path) -> Iterator[tuple[str, bytes]]:
    """Each file's path and bytes. Raises on a fault, the last of which shows only at the end."""
    try:
        with gzip.open(source) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            files = _files(source, archive)
            expected = _count_in_manifest(source, *next(files, ("", b"")))
            for found in files:
                expected -= 1
                yield found
            # gzip checks its sum at the stream's end, which tar stops short of.
            if len(stream.read(NOTE_BYTES)) == NOTE_BYTES or expected:
                raise EOFError("files are missing")
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        cause = f"{source} is cut off, damaged or no tar.gz ({error}). Nothing was changed."
        raise Unreadable(cause, "Copy it again, or use an earlier backup.") from error


def _files(source: Path, archive: tarfile.TarFile) -> Iterator[tuple[str, bytes]]:
    total = 0
    for number, member in enumerate(archive):
        total += member.size
        if member.size > NOTE_BYTES or total > MOST_BYTES or number > MOST_FILES:
            limits = f"{MOST_FILES:,} files, {MOST_BYTES:,} bytes, or {NOTE_BYTES:,} in one file"
            raise OverLimit(f"{source} unpacks to more than {limits}.", "Unpack it by hand with tar.")
        if not member.isfile() or (number and not _belongs(member.name)):
            what = f"holds {member.name!r:.100}, which is no note or setting inside a workspace"
            raise BadInput(f"{source} {what}. Nothing was changed.", _NOT_A_BACKUP_FIX)
        yield member.name, (archive.extractfile(member) or io.BytesIO()).read()


def _count_in_manifest(source: Path, name: str, data: bytes) -> int:
    """How many files follow, by the manifest."""
    try:
        manifest = json.loads(data if name == _MANIFEST else b"")
        version, count = int(manifest["format_version"]), int(manifest["files"])
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f"{source} is not a backup of memory-system.", _NOT_A_BACKUP_FIX) from error
    if version > FORMAT_VERSION:
        cause = f"{source} has format version {version}, and this release reads {FORMAT_VERSION}."
        raise Unreadable(cause, "Update the skill: clawhub update memory-system.")
    return count


def _is_ours_to_write(workspace: Workspace, path: str) -> bool:
    file = workspace.path(path)
    theirs = [*layout.NEVER_WRITTEN, *([layout.PROFILE] if file.exists() else [])]
    return path.lower() not in map(str.lower, theirs) and file.resolve().is_relative_to(workspace.root)
