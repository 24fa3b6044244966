"""What can go wrong. Each error carries its cause and its fix."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from skill_lib.store.phrase import Phrase


class MemorySystemError(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause: str = Phrase.of(cause)
        self.fix: str = Phrase.of(fix)

    def __str__(self) -> str:
        return Phrase("{cause} {fix}", cause=self.cause, fix=self.fix)


class BadInput(MemorySystemError, ValueError):
    """An argument or setting that cannot be used."""


class NotFound(MemorySystemError):
    """No such entry, note, task or Brain."""


class OverLimit(MemorySystemError):
    """Past a stated limit of size, nesting or rate."""


class Unreadable(MemorySystemError):
    """A file that we cannot read, and so never write to."""


class Conflict(MemorySystemError):
    """Someone else changed or holds what we need."""


class Unavailable(MemorySystemError):
    """A disk, program, model or endpoint is not there to be used."""


_READ_ONLY = "The file or its folder is read-only for this user: make it writable, then try again."
_FULL = "Free some disk space, then try again."
_FIXES = {
    errno.EACCES: _READ_ONLY,
    errno.EPERM: _READ_ONLY,
    errno.EROFS: _READ_ONLY,
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
}


def os_reason(error: OSError) -> Phrase:
    """The system's own words. Those of the common errors have a translation."""
    return Phrase(str(error.strerror or error))


def from_os_error(error: OSError) -> Unavailable:
    why, path = os_reason(error), error.filename
    cause = Phrase("{why}: {path}.", why=why, path=path) if path else Phrase("{why}.", why=why)
    fix = _FIXES.get(error.errno or 0, "Check that path, then try again.")
    return Unavailable(cause, fix)


@contextmanager
def named_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise from_os_error(error) from error
