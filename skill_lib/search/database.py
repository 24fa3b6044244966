"""The index's SQLite file. It is a cache: a missing, ruined or outdated one is made anew."""

import os
import sqlite3
from _thread import RLock  # `threading` would cost a search 1 ms
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from skill_lib.search.hits import NO_TOPIC
from skill_lib.store import layout
from skill_lib.store.errors import Conflict, Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

T = TypeVar("T")

FILE_NAME = "keywords.sqlite"
# Raise it with any change to the tables, chunking, masking or small models: older caches are then rebuilt.
_VERSION = 15
_WAIT_SECONDS = 120  # for another process's first index of a very large workspace
_CACHE_KILOBYTES = 600  # the system caches the file too
_IN_MEMORY = (0, 0)
_BYTES = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"

_TABLES = {
    "files": "TABLE files(number INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp INT, digest, problem TEXT)",
    "chunks": """TABLE chunks(key INTEGER PRIMARY KEY, id TEXT, content TEXT, start INT, heading TEXT,
        line INT, position INT, date TEXT, time TEXT, tag TEXT, type TEXT, fingerprint TEXT, identity TEXT,
        vector TEXT, traits INT, signs BLOB, reading TEXT, about TEXT, due TEXT, lead TEXT,
        header TEXT, unit INT, frame TEXT, aliases TEXT, hashtags TEXT)""",
    "words": """VIRTUAL TABLE words
        USING fts5(body, heading, side, content='', columnsize=0, tokenize='porter unicode61')""",
    "facts": "TABLE facts(name TEXT PRIMARY KEY, value)",
}
_INDEXES = (
    "chunks(id)",
    "chunks(vector)",
    "chunks(date)",
    "chunks(about, date, time)",
    "chunks(due)",
    "files(problem)",
    f"chunks(date, time) WHERE about > '{NO_TOPIC}'",  # or the newest statements are sought among all notes
)


class Database:
    """Safe to share between threads. Other processes may read, write or delete the file meanwhile."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.path = workspace.path(f"{layout.CACHE}/{FILE_NAME}")
        self._lock = RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None

    def run(self, job: Callable[[sqlite3.Connection], T]) -> T:
        """Do a job, which may run again on a new database if this one turns out unusable."""
        with self._lock:
            try:
                return job(self._connect())
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                _raise_if_busy(error)
                self._discard()
            try:
                return job(self._connect())
            except sqlite3.DatabaseError as error:
                _raise_if_busy(error)
                self._use_memory(str(error))
            return job(self._connect())

    def size(self) -> int:
        return self.run(lambda db: int(db.execute(_BYTES).fetchone()[0]))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = self._identity = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._identity in (_IN_MEMORY, self._identity_on_disk()):
            return self._connection
        self.close()
        try:
            if not self._workspace.root.is_dir():
                raise Unavailable(
                    Phrase("There is no folder {root}.", root=self._workspace.root), "Check --workspace."
                )
            self._workspace.cache_dir()
        except Unavailable as error:
            return self._use_memory(error.cause)
        self._connection = _open(str(self.path))
        self._identity = self._identity_on_disk()
        return self._connection

    def _identity_on_disk(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _discard(self) -> None:
        replaced = self._connection and self._identity != self._identity_on_disk()
        self.close()
        if not replaced:  # else another process has begun the new one already
            for suffix in ("-journal", ""):
                with suppress(OSError):
                    os.unlink(f"{self.path}{suffix}")

    def _use_memory(self, cause: str) -> sqlite3.Connection:
        self.close()
        try:
            self._connection, self._identity = _open(":memory:"), _IN_MEMORY
        except sqlite3.OperationalError as error:
            raise Unavailable(
                Phrase("This Python's SQLite lacks FTS5 ({error}).", error=error),
                "Use a standard Python build.",
            ) from error
        self._workspace.warn(
            Phrase(
                "The search index cannot be kept in {folder} ({cause}), so each run builds it anew. "
                "Make that folder writable, with free space.",
                folder=layout.CACHE,
                cause=self._workspace.translate(cause).rstrip("."),
            )
        )
        return self._connection


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def make_tables(db: sqlite3.Connection) -> None:
    """Empty tables in place of any that are there."""
    for name, definition in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS {name}")
        db.execute(f"CREATE {definition}")
    db.execute(f"PRAGMA user_version = {_VERSION}")


def add_indexes(db: sqlite3.Connection) -> None:
    """Comes after the tables' first filling: row by row, its cost would grow faster than the notes."""
    for number, columns in enumerate(_INDEXES):
        db.execute(f"CREATE INDEX IF NOT EXISTS index_{number} ON {columns}")


def _open(path: str) -> sqlite3.Connection:
    # The default rollback journal, not WAL: a write-ahead log keeps removed text while a reader is open.
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        db.execute("PRAGMA synchronous = NORMAL")
        if db.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
            with transaction(db, write=True):
                if db.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
                    make_tables(db)
    except BaseException:
        db.close()  # Windows cannot delete a file that is open
        raise
    return db


def _raise_if_busy(error: Exception) -> None:
    if "is locked" in str(error):
        raise Conflict(
            "Another process is still writing the search index.", "Try again when it ends."
        ) from error
