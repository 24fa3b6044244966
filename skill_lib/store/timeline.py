"""What the clock has shown, so that a wrong clock or a change of zone neither deletes nor reorders notes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple, Protocol, TypeVar

from skill_lib.store.writer import Writer

T = TypeVar("T")

_STATE = "clock"
# A longer step is more often a wrong clock than an absence. It is believed once it has held for a day.
_LEAP, _BELIEVED_AFTER = timedelta(days=100), timedelta(days=1)
_NOTED_EVERY = timedelta(hours=12)
_ZONES_APART = timedelta(hours=26)
_MOST_REPEATS = 100


class _Seen(NamedTuple):
    at: datetime  # the last time that was believed
    leap: datetime  # when the clock first stood where it does now; `at` unless it has leapt
    repeats: list[tuple[datetime, datetime]]  # wall-clock hours that came twice, after a move to the west
    is_stored: bool = True

    def believes(self, now: datetime) -> bool:
        return abs(now - self.at) <= _LEAP or _BELIEVED_AFTER <= now - self.leap <= _LEAP


class _Workspace(Protocol):
    writer: Writer

    def now(self) -> datetime: ...

    def local(self, moment: datetime | None) -> datetime: ...

    def load_state(self, name: str) -> dict[str, Any]: ...

    def save_state(self, name: str, state: dict[str, Any]) -> None: ...


class Timeline:
    def __init__(self, workspace: _Workspace) -> None:
        self._workspace = workspace

    def before_leap(self) -> datetime | None:
        """The last time that was believed, while the clock has leapt from it and is not believed yet."""
        now = self._workspace.now()
        seen = self._seen(now)
        return None if seen.believes(now) else self._workspace.local(seen.at)

    def settled(self) -> datetime:
        """Now, or the earlier side of a leap. What expires goes by this."""
        now = self._workspace.now()
        return min(now, self.before_leap() or now)

    def latest(self) -> datetime:
        """The last wall-clock time that a true stamp can have."""
        now = self._workspace.now()
        return max(now, self.before_leap() or now).replace(tzinfo=None) + _ZONES_APART

    def note(self) -> None:
        """For each write to a note."""
        now = self._workspace.now()
        at, leap, repeats, is_stored = seen = self._seen(now)
        setback = (at.utcoffset() or timedelta()) - (now.utcoffset() or timedelta())
        if not seen.believes(now):
            if not timedelta() <= now - leap <= _LEAP:
                self._save(_Seen(at, now, repeats))
        elif setback or abs(now - at) > _NOTED_EVERY or leap != at or not is_stored:
            if setback > timedelta():
                start = now.replace(tzinfo=None, second=0, microsecond=0)
                end = start + setback
                while repeats and repeats[-1][1] >= start:  # those that overlap become one
                    start, end = min(start, repeats[-1][0]), max(end, repeats.pop()[1])
                repeats.append((start, end))
            self._save(_Seen(now, now, repeats[-_MOST_REPEATS:]))

    def in_order(self, entries: Sequence[T], stamp: Callable[[T], datetime | None]) -> list[T]:
        """A note's entries, oldest first. Their stamps decide, but the note's order where those mislead."""
        latest, repeats = self.latest(), self._seen(self._workspace.now()).repeats
        times = [datetime.min]
        for entry in entries:
            when = stamp(entry) or datetime.min
            for start, end in repeats:
                when = start if start <= when <= end else when
            is_typed = when.time() == time() and when < latest + _LEAP  # someone's plan, by day alone
            times.append(times[-1] if when > latest and not is_typed else when)
        return [entries[at] for at in sorted(range(len(entries)), key=lambda at: times[at + 1])]

    def _seen(self, now: datetime) -> _Seen:
        state, parse = self._workspace.load_state(_STATE), datetime.fromisoformat
        with suppress(LookupError, TypeError, ValueError):
            repeats = [(parse(start[:16]), parse(end[:16])) for start, end in state["repeats"]]
            seen = _Seen(parse(state["at"]), parse(state["leap"]), repeats)
            if seen.at.tzinfo and seen.leap.tzinfo:
                return seen
        last = next((record.at for record in self._workspace.writer.journal.records()), now)
        return _Seen(last, last, [], is_stored=bool(state))

    def _save(self, seen: _Seen) -> None:
        repeats = [[edge.isoformat() for edge in span] for span in seen.repeats]
        state = {"at": seen.at.isoformat(), "leap": seen.leap.isoformat(), "repeats": repeats}
        self._workspace.save_state(_STATE, state)
