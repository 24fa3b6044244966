"""Append-only records in `.memory-system/`, one JSON object to a line, that say what the notes mean."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from skill_lib.notes.entries import flatten, wording
from skill_lib.store import layout
from skill_lib.store.errors import Unreadable
from skill_lib.store.phrase import Phrase
from skill_lib.store.sync import copies_of
from skill_lib.store.workspace import Workspace
from skill_lib.text.conflicts import is_marker
from skill_lib.text.markdown import lines_of
from skill_lib.text.terms import fold, stands_alone

# A model may echo what was forgotten for as long as a conversation that held it goes on.
_ECHOED_FOR = timedelta(days=7)
_STATE = "forgotten"  # the salts of those that were carried out on this machine
_KEYS = {"hash": str, "salt": str, "length": int, "bucket": int}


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
            return {**record, **{key: check(record[key]) for key, check in self._keys.items()}}
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            if line.strip("= ") and not is_marker(line):
                damage = Unreadable(
                    Phrase("Line {number} of {path} is damaged.", number=number, path=self._path),
                    "Mend or delete that line.",
                )
                self._workspace.warn(str(damage))
            return None


class ForgottenPhrase(NamedTuple):
    salt: str
    at: datetime
    is_news: bool  # on this machine
    record: dict[str, Any]


class Forgotten:
    """Hashes of what the owner had forgotten, which keep an old message from bringing it back."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ledger = self._ledger_at(layout.FORGOTTEN)

    def add(self, texts: Iterable[str], anywhere: str = "") -> None:
        """`anywhere` is the one of them that goes from every line, and so on other machines too."""
        at, salt = self._workspace.now().isoformat(), os.urandom(8).hex()
        records = [
            {"hash": _hash(salt, text), "salt": salt, "length": len(text), "bucket": _bucket(text), "at": at}
            | ({"anywhere": True} if anywhere and text == wording(anywhere) else {})
            for text in sorted(set(filter(None, map(wording, texts))))
        ]
        self.mark_carried_out([salt])
        self._ledger.add(records)

    def phrases(self) -> list[ForgottenPhrase]:
        """Those that go from every line. A sync tool's copy of the ledger may have some of its own."""
        copies = map(self._ledger_at, copies_of(self._workspace, layout.FORGOTTEN))
        records = {
            r["salt"]: r for each in (self._ledger, *copies) for r in each.records() if r.get("anywhere")
        }
        done = self._workspace.load_state(_STATE)
        return [
            ForgottenPhrase(salt, datetime.fromisoformat(record["at"]), salt not in done, record)
            for salt, record in records.items()
        ]

    def mark_carried_out(self, salts: Iterable[str]) -> None:
        self._workspace.save_state(_STATE, self._workspace.load_state(_STATE) | dict.fromkeys(salts, True))

    def covers(self, text: str, when: datetime | None = None) -> bool:
        """Whether a message sent at `when` holds something forgotten since. Saying it anew is allowed."""
        holds = self.since(when)
        return holds is not None and holds(text)

    def is_echoed(self, reply: str, asked: str, when: datetime) -> bool:
        """Whether a reply repeats something lately forgotten, which the owner has not said anew."""
        holds = self.since(when - _ECHOED_FOR)
        return holds is not None and holds(reply, asked)

    def since(self, when: datetime | None) -> Callable[..., bool] | None:
        """Tells whether a text holds something forgotten since, and a second does not. None if none was."""
        start = when and self._workspace.local(when)
        records = [r for r in self._ledger.records() if not start or start <= datetime.fromisoformat(r["at"])]
        found_in = finder_of(records)

        def holds(text: str, other: str = "") -> bool:
            found = set(found_in(text).values())
            return bool(found and found.difference(found_in(other).values()))

        return holds if records else None

    def _ledger_at(self, path: str) -> Ledger:
        return Ledger(self._workspace, path, _KEYS | {"at": zoned_time})


def finder_of(records: Iterable[dict[str, Any]]) -> Callable[[str], dict[tuple[str, str], str]]:
    """Gives the forgotten words that a text holds, by their records' salts and hashes."""
    buckets: dict[int, list[dict[str, Any]]] = {}
    for record in records:
        buckets.setdefault(record["bucket"], []).append(record)

    def found_in(text: str) -> dict[tuple[str, str], str]:
        folded = fold(flatten(text))
        places = [at for at, character in enumerate(folded) if not character.isspace()]
        bare = "".join(folded.split())
        return {
            (record["salt"], record["hash"]): words
            for first, character in enumerate(bare)
            for record in buckets.get(_bucket(character), ())
            if _hash(record["salt"], words := bare[first : first + record["length"]]) == record["hash"]
            and stands_alone(folded, places[first], places[first + len(words) - 1] + 1)
        }

    return found_in


def _bucket(text: str) -> int:
    """Five bits of the first character: enough to skip most places in a message, too few to tell the text."""
    return zlib.crc32(text[:1].encode()) % 32


def _hash(salt: str, text: str) -> str:
    from hashlib import sha256  # OpenSSL costs a keyword search 4 MB

    return sha256((salt + text).encode()).hexdigest()[:32]
