"""The undo journal. A step is recorded before it is taken, so a killed change can be taken back too.

A change is one file of JSON lines: a header, then its steps. It is named `pending` until it is whole.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from skill_lib.store import disk, layout, limits

Step = dict[str, Any]
IMPORT = "import"  # the label of a record that stands for more than its own steps


class Record(NamedTuple):
    id: int
    at: datetime
    label: str
    steps: list[Step]
    undone: bool

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(step["path"] for step in self.steps))


class ChangedText(NamedTuple):
    file: str
    removed: list[str]
    added: list[str]
    moved_to: str = ""

    def reversed(self) -> "ChangedText":
        if self.moved_to:
            return ChangedText(self.moved_to, [], [], self.file)
        return ChangedText(self.file, self.added, self.removed)


class Journal:
    """Callers that write hold the workspace's lock."""

    def __init__(self, root: Path) -> None:
        self._folder = root / layout.JOURNAL
        self._pending = self._folder / "pending"

    @property
    def has_pending(self) -> bool:
        return os.path.exists(self._pending)

    def note(self, step: Step, label: str, at: datetime) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        header = [] if self.has_pending else [{"label": label, "at": at.isoformat(timespec="seconds")}]
        lines = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in [*header, step])
        disk.append(self._pending, lines.encode("utf-8", "surrogateescape"))

    def withdraw_last(self) -> None:
        """Drop the newest pending step, which was not taken or has been taken back."""
        data = self._pending.read_bytes()
        os.truncate(self._pending, data.rfind(b"\n", 0, data.rfind(b"\n")) + 1)

    def pending_steps(self) -> list[Step]:
        return _parse(self._pending)[1:]

    def drop_pending(self) -> None:
        self._pending.unlink(missing_ok=True)

    def commit(self, now: datetime, undoes: int | None = None) -> None:
        """One rename makes the change count, and for an undo marks its record too."""
        numbers = self._numbers()
        name = f"{undoes}.undone" if undoes else f"{max(numbers, default=0) + 1}.jsonl"
        disk.rename(self._pending, self._folder / name)
        with suppress(OSError):  # the change is made, and the next one prunes again
            self._prune(numbers, now)

    def records(self) -> Iterator[Record]:
        """Newest first."""
        return filter(None, map(self._read, reversed(self._numbers())))

    def erase(self, matches: Callable[[list[str]], bool]) -> None:
        """Delete each record that stores a run of lines which `matches`, or that is too damaged to tell."""
        for number in self._numbers():
            steps = [step for path in self._paths(number) for step in _parse(path)]
            runs = (run for step in steps for hunk in step.get("hunks", ()) for run in hunk[1:3])
            if not self._read(number) or any(matches([line.rstrip("\r\n") for line in run]) for run in runs):
                self._delete(number)

    def _prune(self, numbers: list[int], now: datetime) -> None:
        oldest_kept = (now - timedelta(days=limits.JOURNAL_DAYS)).timestamp()
        for position, number in enumerate(numbers):
            record = self._read(number)
            fits = len(numbers) - position < limits.JOURNAL_RECORDS
            if fits and record and record.at > now + timedelta(days=1):
                continue  # stamped by a wrong clock, so those after it may be older
            if fits and record and record.at.timestamp() >= oldest_kept:
                break
            self._delete(number)

    def _numbers(self) -> list[int]:
        names = os.listdir(self._folder) if self._folder.is_dir() else []
        return sorted({int(stem) for name in names if (stem := name.partition(".")[0]).isdecimal()})

    def _paths(self, number: int) -> tuple[Path, Path]:
        return self._folder / f"{number}.jsonl", self._folder / f"{number}.undone"

    def _read(self, number: int) -> Record | None:
        path, undone = self._paths(number)
        lines = _parse(path)
        with suppress(LookupError, ValueError):
            at = datetime.fromisoformat(lines[0]["at"])
            return Record(number, at, lines[0]["label"], lines[1:], undone.exists()) if at.tzinfo else None
        return None

    def _delete(self, number: int) -> None:
        for path in self._paths(number):
            path.unlink(missing_ok=True)


def _parse(path: Path) -> list[Step]:
    """A last line without its end was cut off by a kill, before its step was taken."""
    whole_lines = (disk.read(path) or b"").split(b"\n")[:-1]
    with suppress(ValueError, RecursionError):
        lines = [json.loads(line.decode("utf-8", "surrogateescape")) for line in whole_lines]
        if all(map(_is_header, lines[:1])) and all(map(_is_step, lines[1:])):
            return lines
    return []


def _is_header(line: object) -> bool:
    return isinstance(line, dict) and all(isinstance(line.get(key), str) for key in ("label", "at"))


def _is_step(line: object) -> bool:
    match line:
        case {"path": str(), "before": str() | None, "hunks": list(found)}:
            return all(map(_is_hunk, found))
        case {"path": str(), **rest}:
            return "hunks" not in rest and isinstance(rest.get("moved_to", ""), str)
    return False


def _is_hunk(hunk: object) -> bool:
    match hunk:
        case [int(at), list(old), list(new), int()]:
            return at >= 0 and all(isinstance(line, str) for line in old + new)
    return False
