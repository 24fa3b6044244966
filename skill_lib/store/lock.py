"""A lock across processes and threads, which the system frees when its holder dies."""

import os
import sys
import time
from pathlib import Path

from skill_lib.store.errors import Conflict
from skill_lib.store.limits import LOCK_WAIT_SECONDS
from skill_lib.store.phrase import Phrase

_POLL_SECONDS = 0.002

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _give_back(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _give_back(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


class FileLock:
    """Make one for each use: it is not re-entrant. Raises `Conflict` after `wait` seconds."""

    def __init__(self, path: Path, wait: float = LOCK_WAIT_SECONDS) -> None:
        self._path = path
        self._wait = wait

    def __enter__(self) -> None:
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait
        while True:
            try:
                return _take(self._descriptor)
            except (BlockingIOError, PermissionError):  # as POSIX and Windows say that it is held
                if time.monotonic() >= deadline:
                    os.close(self._descriptor)
                    raise Conflict(
                        Phrase("Another memory-system process holds {path}.", path=self._path),
                        "Let it finish, then try again.",
                    ) from None
                time.sleep(_POLL_SECONDS)

    def __exit__(self, *_: object) -> None:
        _give_back(self._descriptor)
        os.close(self._descriptor)


def is_held(path: Path) -> bool:
    """Whether someone holds that lock now. It creates no file."""
    if not path.exists():
        return False
    try:
        with FileLock(path, wait=0):
            return False
    except Conflict:
        return True
