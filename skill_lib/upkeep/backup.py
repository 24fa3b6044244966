"""`backup`: the notes and settings as one tar.gz, without caches."""

import gzip
import io
import json
import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from skill_lib.search.scanner import every_note
from skill_lib.store import disk, layout
from skill_lib.store.errors import BadInput, NotFound, OverLimit, Unreadable
from skill_lib.store.limits import NOTE_BYTES
from skill_lib.store.links import require_reachable
from skill_lib.store.phrase import Phrase
from skill_lib.store.settings import FORMAT_VERSION
from skill_lib.store.workspace import Workspace
from skill_lib.text.dates import parse_time

MOST_BYTES, MOST_FILES = 1024**3, 100_000  # unpacked; 25 and 16 times a tenfold workspace
_MANIFEST = "memory-system-backup.json"
# Records that say what the notes mean. The other state describes one machine, and is made anew.
_CAPTURED = f"{layout.STATE}/captured.json"
RECORDS = (layout.CONFIG, layout.MACHINE, layout.CORRECTIONS, layout.FORGOTTEN, layout.MOVES, _CAPTURED)
_NOT_A_BACKUP_FIX = "Name a file that `backup` made."


class BackedUp(NamedTuple):
    path: Path
    files: int
    bytes: int


class Packed(NamedTuple):
    """What a backup says of itself."""

    made: datetime
    links: list[str]  # that its notes lay behind
    format_version: int


class Member(NamedTuple):
    path: str
    data: bytes
    modified: float


def backup(workspace: Workspace, target: Path | None = None) -> BackedUp:
    """Never over another file. It holds the lock, so no change is caught half done."""
    name = f"memory-{workspace.now():%Y%m%d-%H%M%S}.tar.gz"
    target = target / name if target and target.is_dir() else target
    if not workspace.root.is_dir():
        raise NotFound(Phrase("There is no folder {root}.", root=workspace.root), "Check --workspace.")
    target = target or workspace.path(f"{layout.BACKUPS}/{name}")
    if os.path.lexists(target):
        raise BadInput(Phrase("{path} exists.", path=target), "Name a new file; backup never overwrites one.")
    packed = io.BytesIO()
    with workspace.unjournalled(), tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        paths = _to_keep(workspace)
        links = sorted({link for path in paths for link in links_on(workspace, path)})
        manifest = {"format_version": FORMAT_VERSION, "files": len(paths), "links": links}
        _add(archive, _MANIFEST, json.dumps(manifest).encode(), workspace.now().timestamp())
        for path in paths:
            file = workspace.path(path)
            _add(archive, path, file.read_bytes(), file.stat().st_mtime)
    disk.swap(target, None, packed.getvalue(), private=True)
    return BackedUp(target.resolve(), len(paths), packed.tell())


def checked(source: Path) -> Packed:
    """Reads the whole archive, and raises on any fault in it."""
    members = _members(source)
    manifest = next(members)
    for _ in members:
        pass
    fields = json.loads(manifest.data)
    links = fields.get("links")
    made = parse_time(manifest.modified) or datetime.fromtimestamp(0, timezone.utc)
    return Packed(made, links if isinstance(links, list) else [], int(fields["format_version"]))


def files_in(source: Path) -> Iterator[Member]:
    return islice(_members(source), 1, None)


def links_on(workspace: Workspace, path: str) -> list[str]:
    """The parts of a path that are links."""
    return [part for part in accumulate(path.split("/"), "{}/{}".format) if workspace.path(part).is_symlink()]


def _to_keep(workspace: Workspace) -> list[str]:
    root = workspace.root
    for folder in layout.NOTE_FOLDERS:
        require_reachable(root / folder)  # a backup without them would look whole
    notes = every_note(workspace)
    inside = (file for name in layout.NOTE_FOLDERS for file in (root / name).rglob("*"))
    kept = []
    for path in sorted({*notes, *(file.relative_to(root).as_posix() for file in inside), *RECORDS}):
        if not (file := root / path).is_file():
            continue
        if not _belongs(path):
            if path in notes:
                workspace.warn(
                    Phrase(
                        "{path} is not in the backup: other systems misread its name. Rename it.", path=path
                    )
                )
        elif file.stat().st_size > NOTE_BYTES:
            workspace.warn(
                Phrase(
                    "{path} has over {limit:,} bytes and is not in the backup. Copy it by hand.",
                    path=path,
                    limit=NOTE_BYTES,
                )
            )
        else:
            kept.append(path)
    return kept


def _belongs(path: str) -> bool:
    """A note, something filed with the notes, or one of our records: never a program, hook or dot file."""
    folder = next((name for name in layout.NOTE_FOLDERS if path.startswith(f"{name}/")), "")
    parts = re.split(r"[/\\]", path.removeprefix(f"{folder}/" if folder else ""))  # as Windows would read it
    if not all(parts) or any(part.startswith(".") for part in parts):
        return path in RECORDS
    return bool(folder) or (path.lower().endswith((".md", ".markdown")) and parts[0].lower() != "skills")


def _add(archive: tarfile.TarFile, path: str, data: bytes, modified: float) -> None:
    member = tarfile.TarInfo(path)
    member.size, member.mtime, member.mode = len(data), int(modified), 0o600
    archive.addfile(member, io.BytesIO(data))


def _members(source: Path) -> Iterator[Member]:
    """The manifest, then each file. Raises on a fault, the last of which shows only at the end."""
    try:
        with gzip.open(source) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            files = _files(source, archive)
            manifest = next(files, Member("", b"", 0))
            expected = _count_in_manifest(source, manifest.path, manifest.data)
            yield manifest
            for found in files:
                expected -= 1
                yield found
            # gzip checks its sum at the stream's end, which tar stops short of.
            if len(stream.read(NOTE_BYTES)) == NOTE_BYTES or expected:
                raise EOFError("files are missing")
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        cause = Phrase(
            "{source} is cut off, damaged or no tar.gz ({error}). Nothing was changed.",
            source=source,
            error=error,
        )
        raise Unreadable(cause, "Copy it again, or use an earlier backup.") from error


def _files(source: Path, archive: tarfile.TarFile) -> Iterator[Member]:
    total = 0
    for number, member in enumerate(archive):
        total += member.size
        if member.size > NOTE_BYTES or total > MOST_BYTES or number > MOST_FILES:
            limits = Phrase(
                "{files:,} files, {total:,} bytes, or {limit:,} in one file",
                files=MOST_FILES,
                total=MOST_BYTES,
                limit=NOTE_BYTES,
            )
            raise OverLimit(
                Phrase("{source} unpacks to more than {limits}.", source=source, limits=limits),
                "Unpack it by hand with tar.",
            )
        if not member.isfile() or (number and not _belongs(member.name)):
            what = Phrase(
                "holds {name!r:.100}, which is no note or setting inside a workspace", name=member.name
            )
            raise BadInput(
                Phrase("{source} {what}. Nothing was changed.", source=source, what=what), _NOT_A_BACKUP_FIX
            )
        yield Member(member.name, (archive.extractfile(member) or io.BytesIO()).read(), member.mtime)


def _count_in_manifest(source: Path, name: str, data: bytes) -> int:
    """How many files follow, by the manifest."""
    try:
        manifest = json.loads(data if name == _MANIFEST else b"")
        version, count = int(manifest["format_version"]), int(manifest["files"])
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(
            Phrase("{source} is not a backup of memory-system.", source=source), _NOT_A_BACKUP_FIX
        ) from error
    if version > FORMAT_VERSION:
        cause = Phrase(
            "{source} has format version {version}, and this release reads {known}.",
            source=source,
            version=version,
            known=FORMAT_VERSION,
        )
        raise Unreadable(cause, "Update the skill: clawhub update memory-system.")
    return count
