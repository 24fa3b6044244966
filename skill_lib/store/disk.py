"""Durable, atomic file operations that notice other writers. `None` stands for a missing file."""

import errno
import os
import stat
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

if sys.platform == "linux":
    import fcntl

TEMPORARY_SUFFIX = ".memory-system.tmp"
# How long another program may take to finish a write, or to let go of a file.
PATIENCE_SECONDS = 2.0
_PAUSE_SECONDS = 0.02
_SHARING_VIOLATION = 32
_BINARY = getattr(os, "O_BINARY", 0)
_POLL_SECONDS = 0.002


def read(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe or a device may never end
            raise OSError(errno.EINVAL, "Not a regular file", str(path))
        return path.read_bytes()
    except FileNotFoundError:
        return None


def temporary_for(path: Path) -> Path:
    """Named after the path as given: two workspaces, each with its own lock, may link into one folder."""
    return Path(os.path.realpath(path)).with_name(f".{zlib.crc32(os.fsencode(path)):08x}{TEMPORARY_SUFFIX}")


def swap(path: Path, expected: bytes | None, data: bytes | None, *, private: bool = False) -> bool:
    """Make `path` hold `data` if it still holds `expected`. A symlink and the permissions are kept."""
    if data is None:
        if read(path) != expected:
            return False
        path.unlink(missing_ok=True)
        _sync_folder(path.parent)
        return True
    target, temporary = Path(os.path.realpath(path)), temporary_for(path)
    try:
        _prepare(temporary, target, data, private)
        done = _replace(temporary, target, expected)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
    _sync_folder(target.parent)
    return done


def append(path: Path, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def rename(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    for tries_left in reversed(range(int(PATIENCE_SECONDS / _PAUSE_SECONDS))):
        try:
            os.rename(source, target)
            break
        except PermissionError as error:  # on Windows a virus scanner holds each new file for a moment
            if getattr(error, "winerror", None) != _SHARING_VIOLATION or not tries_left:
                raise
            time.sleep(_PAUSE_SECONDS)
    for folder in {source.parent, target.parent}:
        _sync_folder(folder)


def _prepare(temporary: Path, target: Path, data: bytes, private: bool) -> None:
    target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    existing = target.stat() if target.exists() else None
    # A rename would get round the file's own read-only flag.
    if existing and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary.unlink(missing_ok=True)
    mode = 0o600 if private or existing else 0o666
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode), "wb") as file:
        file.write(data)
        file.flush()
        if existing and sys.platform != "win32":
            with suppress(OSError):  # only root can keep another user as the owner
                os.fchown(file.fileno(), existing.st_uid, existing.st_gid)
            with suppress(PermissionError):  # FAT and some shared folders fix the mode when mounted
                os.fchmod(file.fileno(), existing.st_mode & 0o7777)
        os.fsync(file.fileno())


def _replace(temporary: Path, target: Path, expected: bytes | None) -> bool:
    if expected is None or sys.platform == "win32":
        if read(target) != expected:
            return False
        try:
            os.replace(temporary, target)
        except PermissionError:
            if sys.platform != "win32":
                raise
            return False  # Windows refuses while another program has the file open
        return True
    try:
        old = open(target, "rb", buffering=0)  # noqa: SIM115
    except FileNotFoundError:
        return False
    with old:
        # The host empties a file and then fills it. Replaced in between, its text would go nowhere.
        can_tell = _has_leases(temporary)
        if can_tell and is_being_written(old.fileno()):
            return False
        if old.read() != expected or not os.path.samestat(os.fstat(old.fileno()), target.stat()):
            return False
        os.replace(temporary, target)
        # A writer that takes no lock may have reached the old file since the check: keep its work.
        if can_tell:
            _wait_for_writers(old.fileno(), PATIENCE_SECONDS)
        old.seek(0)
        late = old.read()
    if late.startswith(expected):
        if tail := late[len(expected) :]:
            append(target, tail)
        return True
    swap(target, read(target), late)
    return False


def _sync_folder(folder: Path) -> None:
    # Windows, and some network file systems, cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_being_written(descriptor: int) -> bool:
    """Whether another program has it open for writing. Only Linux can tell, through a lease."""
    if sys.platform == "linux":
        import signal  # 0.8 ms that a search does not need

        try:
            # Opening a leased file signals the holder, and the usual signal would end this process.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def _has_leases(idle: Path) -> bool:
    """Tried on a file that no one writes, since a network file system refuses every lease."""
    descriptor = os.open(idle, os.O_RDONLY)
    try:
        return not is_being_written(descriptor)
    finally:
        os.close(descriptor)


def _wait_for_writers(descriptor: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while is_being_written(descriptor) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def file_stamp(path: str) -> object:
    """Differs once the file has changed."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return "missing"
