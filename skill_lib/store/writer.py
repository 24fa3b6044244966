"""Changes to files: under one lock, journalled, and whole or not at all."""

import os
import time
import zlib
from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from skill_lib.store import disk, edits, layout, limits
from skill_lib.store.errors import BadInput, Conflict, NotFound, named_os_errors
from skill_lib.store.journal import Journal, Record, Step
from skill_lib.store.links import require_reachable
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase

Rewrite = Callable[[bytes | None], bytes | None]

# How often a file may change under us, and the growing pause that lets the other writer finish.
_ATTEMPTS = 50
_FIRST_PAUSE_SECONDS = 0.002
_GIT_IGNORE = "\n".join(["*", "!.gitignore", "!config.json", *layout.LEDGERS_IN_GIT, ""]).encode()
_REVISION = f"{layout.OURS}/revision"
# Names the note being replaced, so that the next command finds the temporary file of a killed one.
_WRITING = f"{layout.OURS}/writing"


class Writer:
    def __init__(self, root: Path, now: Callable[[], datetime], settled: Callable[[], datetime]) -> None:
        """The journal is stamped by `now`, and pruned by `settled`."""
        self._root = root
        self._now, self._settled = now, settled
        self.journal = Journal(root)
        self._threads = RLock()
        self._locked = False
        self._label: str | None = None
        self._journalling = False

    def path(self, relative: str) -> Path:
        parts = relative.replace("\\", "/").split("/")
        if ".." in parts or not parts[0] or os.path.splitdrive(relative)[0]:
            raise BadInput(
                Phrase("{path} is outside the workspace.", path=relative), "Give a path inside it."
            )
        return self._root / relative

    def make_own_folder(self) -> None:
        folder = self._root / layout.OURS
        ignore = folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            require_reachable(folder)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            ignore.write_bytes(_GIT_IGNORE)

    def recover(self) -> None:
        """Take back what a killed writer left half done, unless a living one is at work."""
        if self.journal.has_pending or os.path.exists(self._root / _WRITING):
            with suppress(Conflict), self._lock(wait=0):
                pass

    def revision(self) -> bytes:
        """Differs after each command that changed something."""
        return disk.read(self._root / _REVISION) or b""

    @contextmanager
    def change(
        self, label: str, *, quiet: bool = False, undoes: int | None = None, undoable: bool = True
    ) -> Iterator[None]:
        with self._lock():
            if self._label is not None:
                with self._journalled(True):
                    yield
                return
            self._label = label
            try:
                with self._journalled(True):
                    yield
                if self.journal.has_pending:
                    if not quiet:
                        self.mark_changed()
                    if undoable:
                        self.journal.commit(self._settled(), undoes)
                    else:
                        self.journal.drop_pending()
            except BaseException:
                self._roll_back()
                raise
            finally:
                self._label = None

    @contextmanager
    def unjournalled(self) -> Iterator[None]:
        """The writes inside hold the lock and are not journalled, even within a change."""
        with self._lock(), self._journalled(False):
            yield

    def mark_changed(self) -> None:
        (self._root / _REVISION).write_bytes(os.urandom(8).hex().encode())

    def rewrite(self, relative: str, rewrite: Rewrite) -> bool:
        """Replace a file by a function of its bytes, which runs again if the file changes meanwhile."""
        path = self.path(relative)
        with self._lock():
            for attempt in range(_ATTEMPTS):
                if (before := disk.read(path)) is None:
                    require_reachable(path)
                after = rewrite(before)
                if after == before:
                    return False
                self._note(lambda: _edit_step(relative, before, after))  # noqa: B023
                if self._swap(relative, before, after):
                    return True
                if self._journalling:
                    self.journal.withdraw_last()
                time.sleep(_FIRST_PAUSE_SECONDS * attempt)
        raise Conflict(
            Phrase("Another program keeps changing or holding {path}.", path=relative),
            "Close it, then try again.",
        )

    def move(self, source: str, target: str) -> None:
        """Rename a file; never over another."""
        with self._lock():
            if os.path.lexists(self.path(target)):
                raise Conflict(
                    Phrase("{target} already exists.", target=target),
                    "Rename or move that file, then try again.",
                )
            self._note(lambda: {"path": source, "moved_to": target})
            disk.rename(self.path(source), self.path(target))

    def undo(
        self, count: int = 1, record_id: int | None = None, first: Callable[[Record], object] = id
    ) -> list[Record]:
        """Reverse the newest `count` changes not yet undone, or the one with that id, each after `first`."""
        with self._lock():
            wanted = (r for r in self.journal.records() if not r.undone and record_id in (None, r.id))
            records = list(islice(wanted, count))
            if not records:
                raise NotFound(
                    "There is no such change to undo.", "`history` lists those of the last 30 days."
                )
            for done, record in enumerate(records):
                try:
                    first(record)
                    self._undo(record)
                except Conflict as error:
                    cause = Phrase(
                        "Change {id} ({label}) cannot be undone. {cause}",
                        id=record.id,
                        label=Phrase(record.label),
                        cause=error.cause,
                    )
                    if done:
                        cause = Phrase("{cause} The {count} after it were undone.", cause=cause, count=done)
                    raise Conflict(cause, error.fix) from None
        return records

    def _swap(self, relative: str, before: bytes | None, after: bytes | None) -> bool:
        marker = self._root / _WRITING
        try:
            marker.write_bytes(os.fsencode(relative))
            return disk.swap(self.path(relative), before, after, private=relative.startswith(layout.OURS))
        finally:
            with suppress(OSError):
                marker.unlink()

    def _clear_temporary(self) -> None:
        marker = self._root / _WRITING
        if os.path.exists(marker):
            with suppress(OSError, ValueError):
                disk.temporary_for(self.path(os.fsdecode(marker.read_bytes()))).unlink()
            marker.unlink()

    def _undo(self, record: Record) -> None:
        with self.change(f"undo {record.label}", undoes=record.id):
            # Noted first, so that an undo which finds nothing left to do still marks its record.
            self._note(lambda: {"path": layout.JOURNAL})
            for step in reversed(record.steps):
                self._take_back(step)

    @contextmanager
    def _lock(self, wait: float = limits.LOCK_WAIT_SECONDS) -> Iterator[None]:
        with self._threads, named_os_errors():
            if self._locked:
                yield
                return
            try:
                self.make_own_folder()
                with FileLock(self._root / layout.LOCK, wait):
                    self._locked = True
                    self._clear_temporary()
                    self._roll_back()
                    yield
            finally:
                self._locked = False

    @contextmanager
    def _journalled(self, journalling: bool) -> Iterator[None]:
        outer, self._journalling = self._journalling, journalling
        try:
            yield
        finally:
            self._journalling = outer

    def _note(self, step: Callable[[], Step]) -> None:
        if self._journalling and self._label is not None:
            self.journal.note(step(), self._label, self._now())

    def _roll_back(self) -> None:
        if not self.journal.has_pending:
            return
        # Text is added in its new place before it leaves the old, so stopping at a conflict loses nothing.
        with suppress(Conflict, BadInput):
            for age, step in enumerate(reversed(self.journal.pending_steps())):
                if age or self._was_taken(step):
                    self._take_back(step)
                self.journal.withdraw_last()
        self.journal.drop_pending()

    def _was_taken(self, step: Step) -> bool:
        """Only the newest step of an unfinished change is in doubt."""
        if "moved_to" in step:
            return not os.path.lexists(self.path(step["path"]))
        return "hunks" in step and _checksum(disk.read(self.path(step["path"]))) != step["before"]

    def _take_back(self, step: Step) -> None:
        if "hunks" in step:
            self.rewrite(step["path"], lambda data: _without(step, data))
        elif "moved_to" in step:
            if not os.path.lexists(self.path(step["moved_to"])):
                raise _changed_since(step["moved_to"])
            self.move(step["moved_to"], step["path"])


def _lines(data: bytes | None) -> list[str]:
    return [line.decode("utf-8", "surrogateescape") for line in (data or b"").splitlines(keepends=True)]


def _checksum(data: bytes | None) -> str | None:
    return None if data is None else f"{len(data)}:{zlib.crc32(data)}"


def _edit_step(relative: str, before: bytes | None, after: bytes | None) -> Step:
    return {
        "path": relative,
        "before": _checksum(before),
        "hunks": edits.between(_lines(before), _lines(after)),
    }


def _without(step: Step, data: bytes | None) -> bytes | None:
    lines = edits.take_back(_lines(data), [edits.Hunk(*hunk) for hunk in step["hunks"]])
    if lines is None:
        raise _changed_since(step["path"])
    if not lines and step["before"] is None:
        return None
    return "".join(lines).encode("utf-8", "surrogateescape")


def _changed_since(relative: str) -> Conflict:
    return Conflict(
        Phrase("The lines in question in {path} have changed since.", path=relative),
        "Edit the file by hand, or pick an older change from `history` with `undo --id`.",
    )
