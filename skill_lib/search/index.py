"""The keyword index: every chunk of every note, brought up to date before each use."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, TypeVar

from skill_lib.notes.entries import digest
from skill_lib.search.database import Database, add_indexes, make_tables, transaction
from skill_lib.search.hits import POSITION_BITS, Chunk
from skill_lib.search.query import index_words
from skill_lib.search.scanner import recalled, searchable_notes
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress, Workspace

T = TypeVar("T")

_FILES_PER_COMMIT = 200  # what a killed first index loses at most
# A fact: the vector store's revision when it last matched the index, then the vector keys changed since.
EMBEDDED = "embedded"
_MOST_CHANGED = 500
_COLUMNS = ", ".join(Chunk._fields[1:])
_WITH_FILES = f"chunks JOIN files ON number = key >> {POSITION_BITS}"


class Where(NamedTuple):
    """A condition on a chunk's columns and its `path`."""

    sql: str = "1"
    values: tuple[object, ...] = ()
    side: str = ""  # the same in FTS5, as far as it can be said there: other chunks are then skipped unread

    def also(self, sql: str, *values: object) -> "Where":
        return Where(f"{self.sql} AND ({sql})", self.values + values, self.side)


ANYWHERE = Where()
_A_NOTE = "0note0"  # in the column `side`; no query has this word
IN_NOTES = Where(side=f"AND side: {_A_NOTE}")
SAID = Where("+about > ''", side=f"NOT side: {_A_NOTE}")  # the + keeps SQLite from choosing that index


class Reader:
    """One consistent view of the index."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def size(self) -> int:
        return int(self.fact("chunks") or 0)

    def fact(self, name: str) -> str:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def count(self, match: str, limit: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
        return int(self._db.execute(sql, (match, limit)).fetchone()[0])

    def matching(self, match: str, limit: int, where: Where = ANYWHERE) -> list[int]:
        """Keys of chunks that match an FTS5 expression, those of the newest files first."""
        tables = "words"
        match = f"({match}) {where.side}"
        if where == SAID:
            where = ANYWHERE
        elif where != ANYWHERE:
            tables += (
                f" CROSS JOIN chunks ON key = words.rowid LEFT JOIN files ON number = key >> {POSITION_BITS}"
            )
        found = f"SELECT words.rowid AS key FROM {tables} WHERE words MATCH ? AND {where.sql}"
        # One string parses several times faster than a row for each key.
        row = self._db.execute(
            f"SELECT group_concat(key) FROM ({found} ORDER BY 1 DESC LIMIT ?)", (match, *where.values, limit)
        ).fetchone()
        keys: list[int] = json.loads(f"[{row[0] or ''}]")
        return keys

    def keys(self, where: Where, limit: int) -> list[int]:
        return [key for (key,) in self.select("key", f"WHERE {where.sql} LIMIT ?", *where.values, limit)]

    def chunks(self, where: Where = ANYWHERE) -> dict[int, Chunk]:
        sql = f"SELECT key, path, {_COLUMNS} FROM {_WITH_FILES} WHERE {where.sql} ORDER BY key"
        return {row[0]: Chunk._make(row[1:]) for row in self._db.execute(sql, where.values)}

    def of_file(self, path: str) -> list[Chunk]:
        row = self._db.execute("SELECT number FROM files WHERE path = ?", (path,)).fetchone()
        return list(self.chunks(_in_file(row[0])).values()) if row else []

    def select(self, columns: str, rest: str = "", *values: object) -> list[Any]:
        return self._db.execute(f"SELECT {columns} FROM {_WITH_FILES} {rest}", values).fetchall()

    def files(self) -> dict[str, str]:
        """Each file, with the reason if it was skipped."""
        return dict(self._db.execute("SELECT path, problem FROM files"))


def among(keys: Iterable[int], where: Where = ANYWHERE) -> Where:
    return where.also(f"key IN ({','.join(map(str, keys))})")


def _in_file(number: int, start: int = 0) -> Where:
    return ANYWHERE.also(
        "key >= ? AND key < ?", (number << POSITION_BITS) + start, number + 1 << POSITION_BITS
    )


class KeywordIndex:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.database = Database(workspace)
        self._known: tuple[object, dict[str, int]] = (None, {})

    def read(self, job: Callable[[Reader], T], *, fresh: bool = True) -> T:
        def in_transaction(db: sqlite3.Connection) -> T:
            if fresh or not Reader(db).size():
                self._refresh(db)
            with transaction(db):
                for (problem,) in db.execute("SELECT problem FROM files WHERE problem > ''"):
                    self._workspace.warn(problem)  # of a file that was skipped, or read in part
                return job(Reader(db))

        return self.database.run(in_transaction)

    def refresh(self, progress: Progress | None = None, again: Collection[str] = ()) -> None:
        """Read the files that have changed, and those in `again` in any case."""
        self.database.run(lambda db: self._refresh(db, progress, again))

    def fact(self, name: str) -> str:
        return self.database.run(lambda db: Reader(db).fact(name))

    def remember(self, name: str, value: str) -> None:
        self.database.run(lambda db: db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value)))

    def remember_if_unchanged(self, name: str, value: str, revision: str) -> None:
        sql = (
            "REPLACE INTO facts SELECT ?, ? WHERE ? = coalesce((SELECT value FROM facts WHERE name = ?), '')"
        )
        self.database.run(lambda db: db.execute(sql, (name, value, revision, "revision")))

    def clear(self) -> None:
        """Empty the index, down to the bytes of its file."""

        def empty(db: sqlite3.Connection) -> None:
            with transaction(db, write=True):
                make_tables(db)
            self._known = (None, {})
            db.execute("VACUUM")

        self.database.run(empty)

    def _refresh(
        self, db: sqlite3.Connection, progress: Progress | None = None, again: Collection[str] = ()
    ) -> None:
        version = (db, db.execute("PRAGMA data_version").fetchone())  # moves when another process commits
        if version != self._known[0]:
            self._known = (version, dict(db.execute("SELECT path, stamp FROM files")))
        known = self._known[1]
        is_recalled = recalled(self._workspace)
        # The lowest bit has a note read again when the setting takes it in or leaves it out.
        stamps = {p: stamp & ~1 | is_recalled(p) for p, stamp in searchable_notes(self._workspace).items()}
        if stamps == known and min(stamps.values(), default=0) >= 0 and not again:
            return
        self._known = (None, {})
        due = [path for path, stamp in stamps.items() if stamp < 0 or known.get(path) != stamp]
        forced = set(again)
        due = sorted({*due, *forced, *(known.keys() - stamps.keys())}, key=_oldest_first)
        for start in range(0, len(due), _FILES_PER_COMMIT):
            with transaction(db, write=True):
                batch = due[start : start + _FILES_PER_COMMIT]
                for path in batch:
                    self._update(db, path, stamps.get(path), path in forced)
                if batch[-1] == due[-1]:
                    add_indexes(db)
            if progress:
                progress(start + len(batch), len(due))

    def _update(self, db: sqlite3.Connection, path: str, stamp: int | None, forced: bool) -> None:
        """Bring one file's rows up to date. It is read under the write lock, so the last writer wins."""
        from skill_lib.search.chunker import chunks_of, stand_alone  # 5 ms that unchanged notes save

        if path.encode("utf-8", "replace").decode() != path:
            self._workspace.warn(
                Phrase("{path!a} is not searched: its name is not UTF-8. Rename it.", path=path)
            )
            return
        text, problem = ("", "") if stamp is None else self._workspace.read_what_can_be(path)
        db.execute("INSERT OR IGNORE INTO files(path) VALUES (?)", (path,))
        number, old_digest = db.execute("SELECT number, digest FROM files WHERE path = ?", (path,)).fetchone()
        is_recalled = bool(stamp and stamp & 1)
        new_digest = _digest(problem + text) + "!" * (not is_recalled)
        if forced or stamp is None or new_digest != old_digest:
            known = text[: int((old_digest or "0").partition(" ")[0])]
            has_grown = not forced and known.endswith("\n") and _digest(known) == old_digest
            # Reading a statement takes a millisecond, and these files grow with each turn.
            goes_on = has_grown and stand_alone(path, text[known.rfind("\n", 0, -1) + 1 :])
            skipped, kept = (known.count("\n"), _count(db, number)) if goes_on else (0, 0)
            _replace_chunks(db, number, chunks_of(path, text, skipped, kept, is_recalled=is_recalled), kept)
        if stamp is None:
            db.execute("DELETE FROM files WHERE number = ?", (number,))
        else:
            sql = "UPDATE files SET stamp = ?, digest = ?, problem = ? WHERE number = ?"
            db.execute(sql, (stamp, new_digest, problem, number))


def _digest(text: str) -> str:
    return f"{len(text)} {digest(text)}"


def _count(db: sqlite3.Connection, number: int) -> int:
    where = _in_file(number)
    return int(db.execute(f"SELECT count(*) FROM chunks WHERE {where.sql}", where.values).fetchone()[0])


def _replace_chunks(db: sqlite3.Connection, number: int, chunks: list[Chunk], kept: int) -> None:
    """After the first `kept`. Only rows that differ are written, so an append costs one row."""
    first, reader = (number << POSITION_BITS) + kept, Reader(db)
    old = reader.chunks(_in_file(number, kept))
    new = dict(enumerate(chunks, first))
    gone = {key: chunk for key, chunk in old.items() if new.get(key) != chunk}
    added = {key: chunk for key, chunk in new.items() if old.get(key) != chunk}
    db.executemany("DELETE FROM chunks WHERE key = ?", zip(gone))
    db.executemany(
        "INSERT INTO words(words, rowid, body, heading, side) VALUES ('delete', ?, ?, ?, ?)", _words(gone)
    )
    places = ", ".join("?" * len(Chunk._fields))
    rows = ((key, *chunk[1:]) for key, chunk in added.items())
    db.executemany(f"INSERT INTO chunks(key, {_COLUMNS}) VALUES ({places})", rows)
    db.executemany("INSERT INTO words(rowid, body, heading, side) VALUES (?, ?, ?, ?)", _words(added))
    facts = {"chunks": reader.size() + len(added) - len(gone), "revision": os.urandom(8).hex()}
    if embedded := reader.fact(EMBEDDED):
        changed = [*embedded.split(), *(chunk.vector for chunk in (*gone.values(), *added.values()))]
        facts[EMBEDDED] = " ".join(changed) if len(changed) <= _MOST_CHANGED else ""
    db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())


def _words(chunks: dict[int, Chunk]) -> Iterable[tuple[int, str, str, str]]:
    topics = {topic: index_words(topic) for topic in {chunk.topic for chunk in chunks.values()}}
    return (
        (key, index_words(chunk.text), topics[chunk.topic], "" if chunk.about else _A_NOTE)
        for key, chunk in chunks.items()
    )


def _oldest_first(path: str) -> tuple[bool, str]:
    """Dated names in order, then the rest: a very common word is looked up in the last files only."""
    name = path.rpartition("/")[2]
    return not name[:1].isdigit(), name
