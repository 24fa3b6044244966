"""Append-only records in `.memory-system/`, one JSON object to a line, that say what the notes mean."""

import json
import os
import zlib
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from skill_lib.notes.entries import fingerprint, flatten, gist
from skill_lib.store import layout
from skill_lib.store.errors import Unreadable
from skill_lib.store.workspace import Workspace
from skill_lib.text.markdown import lines_of
from skill_lib.text.terms import squash


def zoned_time(value: str) -> str:
    if not datetime.fromisoformat(value).tzinfo:
        raise ValueError(value)
    return value


class Ledger:
    def __init__(self, workspace: Workspace, path: str, keys: Mapping[str, Any]) -> None:
        """Each key comes with what checks its value, by raising `TypeError` or `ValueError`."""
        self._workspace = workspace
        self._path = path
        self._keys = keys
        self._parsed: tuple[str, list[dict[str, Any]]] = ("", [])

    def add(self, records: list[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        self._workspace.append(self._path, lines, verbatim=True)

    def records(self) -> list[dict[str, Any]]:
        text = self._workspace.read_or_skip(self._path)
        if text != self._parsed[0]:
            numbered = enumerate(lines_of(text), 1)
            self._parsed = (text, [record for item in numbered if (record := self._parse(*item))])
        return self._parsed[1]

    def _parse(self, number: int, line: str) -> dict[str, Any] | None:
        try:
            record = json.loads(line)
            return {key: check(record[key]) for key, check in self._keys.items()}
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if line.strip():
                damage = Unreadable(f"Line {number} of {self._path} is damaged.", "Mend or delete that line.")
                self._workspace.warn(str(damage))
            return None


class Corrections:
    """Which entries have been superseded, and since when. The entries themselves stay in their notes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ledger = Ledger(workspace, layout.CORRECTIONS, {"old": set, "new": str, "at": zoned_time})

    def supersede(self, old_lines: Iterable[str], new_text: str) -> None:
        record = {
            "old": sorted(set(map(fingerprint, old_lines))),
            "new": fingerprint(new_text),
            "at": self._workspace.now().isoformat(timespec="seconds"),
        }
        self._ledger.add([record])

    def revive(self, text: str, said: datetime | None = None) -> bool:
        """A corrected fact holds again if it is said anew, but not if its old message is read again."""
        key = fingerprint(text)
        if key not in self.superseded():
            return False
        corrected = max(record["at"] for record in self._ledger.records() if key in record["old"])
        if said and self._workspace.local(said) <= datetime.fromisoformat(corrected):
            return False
        self.supersede([], text)
        return True

    def superseded(self, as_of: date | None = None) -> set[str]:
        """Fingerprints of the entries that no longer hold, or no longer held at the end of that day."""
        gone: set[str] = set()
        for record in self._ledger.records():
            if as_of is None or record["at"][:10] <= as_of.isoformat()[:10]:
                gone.update(record["old"])
                gone.discard(record["new"])
        return gone


class Forgotten:
    """Hashes of what the owner had forgotten, which keep an old message from bringing it back."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        keys = {"hash": str, "salt": str, "length": int, "bucket": int, "at": zoned_time}
        self._ledger = Ledger(workspace, layout.FORGOTTEN, keys)

    def add(self, texts: Iterable[str]) -> None:
        at, salt = self._workspace.now().isoformat(), os.urandom(8).hex()
        records = [
            {"hash": _hash(salt, text), "salt": salt, "length": len(text), "bucket": _bucket(text), "at": at}
            for text in sorted(set(filter(None, map(gist, texts))))
        ]
        self._ledger.add(records)

    def covers(self, text: str, when: datetime | None = None) -> bool:
        """Whether a message sent at `when` holds something forgotten since. Saying it anew is allowed."""
        buckets: dict[int, list[dict[str, Any]]] = {}
        sent = when and self._workspace.local(when)
        for record in self._ledger.records():
            if sent is None or sent <= datetime.fromisoformat(record["at"]):
                buckets.setdefault(record["bucket"], []).append(record)
        if not buckets:
            return False
        message = squash(flatten(text))
        return any(
            _hash(record["salt"], message[start : start + record["length"]]) == record["hash"]
            for start, character in enumerate(message)
            for record in buckets.get(_bucket(character), ())
        )


def _bucket(text: str) -> int:
    """Five bits of the first character: enough to skip most places in a message, too few to tell the text."""
    return zlib.crc32(text[:1].encode()) % 32


def _hash(salt: str, text: str) -> str:
    from hashlib import sha256  # OpenSSL costs a keyword search 4 MB

    return sha256((salt + text).encode()).hexdigest()[:32]
