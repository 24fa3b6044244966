"""Facts on one subject, newest first. Where a change is only likely, the reader gets both and judges."""

from collections.abc import Iterable
from datetime import date

from skill_lib.notes.entries import Entry, shown
from skill_lib.notes.identity import Superseded, identity, names_of
from skill_lib.store.words import Words
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.times import times_in, with_dates

_MOST_EARLIER = 2
_FACT_CHARS, _EARLIER_CHARS = 400, 160
_WEEKDAY = lexicon.pattern("(?i){weekdays}")
_HAS_BEGUN = lexicon.pattern("(?i){has_begun}")


class Threads:
    def __init__(self, entries: Iterable[Entry], gone: Superseded) -> None:
        """`entries` come oldest first."""
        self._gone = gone
        self._named: dict[str, Entry] = {}
        self._later: dict[str, Entry] = {}
        self._behind: dict[str, list[str]] = {}  # imported facts, by the newer one that they name
        imported: list[tuple[Entry, str]] = []  # each with a fact that is still to come, or has no date
        for entry in entries:
            for name in (*entry.marks.follows, *entry.marks.replaces):
                if entry.is_imported and name in entry.marks.follows and not self._is_dated(name):
                    imported.append((entry, name))
                else:
                    self._later[name] = entry
            for name in names_of(entry.text):
                self._named[name] = entry
                self._later.pop(name, None)  # said again, so it is the newest
        for old, name in imported:
            newer, own = self._named.get(name), identity(old.text)
            if newer and self._named[own] is old and own not in self._later and self.of(newer)[0] is not old:
                self._later[own] = newer
                self._behind.setdefault(newer.text, []).append(own)

    def of(self, entry: Entry) -> list[Entry]:
        """The newest entry of its thread, and the last few before that."""
        while later := next(filter(None, map(self._later.get, names_of(entry.text))), None):
            entry = later
        thread = [entry]
        for each in thread:
            earlier = (*each.marks.follows, *each.marks.replaces, *self._behind.get(each.text, ()))
            names = (name for name in earlier if self._later.get(name) is each)
            thread += [old for name in names if (old := self._named.get(name)) and old not in thread]
        return [entry, *[old for old in thread[1:] if not self._gone.has(old.text)][:_MOST_EARLIER]]

    def _is_dated(self, name: str) -> bool:
        return name in self._named and bool(self._named[name].when)


def as_told(thread: list[Entry], words: Words, today: date | None) -> str:
    """`We moved to Leeds (04-12; earlier: my flat in Bristol, 03-02)`. The first day needs `today`."""
    (newest, *earlier), year = thread, today.year if today else 0
    notes = [_day(newest, year)] * bool(today and newest.when and (earlier or newest.is_captured))
    for entry in earlier:
        old = ", ".join(filter(None, [_shown(entry, _EARLIER_CHARS), _day(entry, year)]))
        notes.append(words.say("brief.earlier", fact=old))
    return _shown(newest, _FACT_CHARS) + f" ({'; '.join(notes)})" * bool(notes)


def has_ended(entry: Entry, today: date) -> bool:
    """True of "no sugar this month" in the next month, but not of "I started a new job this month"."""
    if not entry.when or _is_weekly(entry):
        return False
    said, has_begun = entry.when.date(), _HAS_BEGUN.search(entry.text)
    ends = [
        time.last
        for time in times_in(entry.text, said)
        if time.role == "until"
        or (
            time.role == "on"
            and time.is_relative
            and not has_begun
            and (time.first < time.last or entry.tag == "instruction")
        )
    ]
    return bool(ends) and said <= max(ends) < today


def _is_weekly(entry: Entry) -> bool:
    """In a rule that was saved on purpose, "no deploys on Friday" means every Friday."""
    if not entry.when or entry.source or entry.tag not in ("instruction", "preference"):
        return False
    times = times_in(entry.text, entry.when.date())
    return bool(times) and all(
        t.role == "on" and _WEEKDAY.fullmatch(entry.text, t.start, t.end) for t in times
    )


def _shown(entry: Entry, limit: int) -> str:
    text = clip(shown(entry.text), limit)
    text = text.rstrip(".。") if entry.is_captured else text
    return with_dates(text, entry.when.date()) if entry.when and not _is_weekly(entry) else text


def _day(entry: Entry, year: int) -> str:
    return f"{entry.when:%Y-%m-%d}".removeprefix(f"{year}-") if entry.when else ""
