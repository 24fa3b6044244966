"""From statements to the agenda: an event is entered, moved or cancelled."""

from collections.abc import Callable
from datetime import date, time
from functools import cached_property

from skill_lib.capture.changes import LIKELY
from skill_lib.capture.judge import Judge
from skill_lib.notes.agenda import CANCELLED, TASK, coming_time, event_at, last_day
from skill_lib.notes.entries import Entry, flatten
from skill_lib.notes.identity import identity
from skill_lib.notes.marks import Marks
from skill_lib.notes.notebook import Notebook
from skill_lib.store.host import Turn
from skill_lib.text.budget import clip
from skill_lib.text.learned.links import Link
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.statements import Statement
from skill_lib.text.times import Time, times_in

_IS_EVENT, _IS_DATED_WORK, _ENDS = 0.35, 0.55, 0.3
_CHANGES, _MAY_END = 0.5, 0.15
_MOVED, _CANCELLED, _SAME = 0.6, 0.5, 0.5
_NAMES_ITS_DAY = 0.25  # added to the chance of a change
_WEIGHED = 40  # of the coming events
_SUBJECT_CHARS = 80


class Coming:
    """The events that are still on, with those of the turns that are being read."""

    def __init__(
        self, notebook: Notebook, judge: Judge, since: date, among: Callable[[Entry], bool] = bool
    ) -> None:
        """`among` picks those of the agenda that these turns may change."""
        self._corrections, self._judge = notebook.corrections, judge
        self._notebook, self._since, self._among = notebook, since, among

    @cached_property
    def _events(self) -> list[Entry]:
        return list(filter(self._among, self._notebook.events.standing(self._since)))

    def entry_for(self, said: Statement, turn: Turn) -> Entry | None:
        reading, today = said.reading, turn.when.date()
        times = times_in(said.text, today)
        new = coming_time(times, today)
        ends = reading.chance("done") > _ENDS or (reading.changes > _CHANGES and bool(times))
        is_dated = (
            reading.chance("event") > _IS_EVENT or reading.chance("event", "todo", "step") > _IS_DATED_WORK
        )
        if not (ends or (new and is_dated)):
            return None
        self._events = [event for event in self._events if last_day(event) >= today]
        events = {e.text: e for e in self._events[-_WEIGHED:] if e.source != turn.source}
        links = self._judge.links(events, said)

        def changed(text: str) -> float:
            named = (each for each in times if each.role == "not" or ends)
            return links[text].replaces + _NAMES_ITS_DAY * any(
                each.first == _day(events[text]) for each in named
            )

        old = events[max(links, key=changed)] if links else None
        chance = changed(old.text) if old else 0
        # A change that names only the day which the event has already cannot be a move.
        keeps_its_day = old and new and new.first == _day(old) and not new.clock and chance > _MOVED
        is_off = reading.chance("done") > (
            _MAY_END if keeps_its_day else reading.chance("event", "todo", "step")
        )
        if not (new and is_dated) or is_off:
            if not (old and chance > _CANCELLED and (is_off or reading.chance("done") > _ENDS)):
                return None
            return self._put(
                Entry(flatten(said.text), old.when, CANCELLED, turn.source), old, turn, is_sure=True
            )
        entry = _event(said, new, turn)
        if any(_is_repeat(entry, events[text], link) for text, link in links.items()):
            return None
        if old and chance > _MOVED and entry.tag != TASK:
            entry = entry._replace(text=_with_subject(entry.text, old))
        return self._put(entry, old if chance > LIKELY else None, turn, is_sure=chance > _MOVED)

    def _put(self, entry: Entry, old: Entry | None, turn: Turn, *, is_sure: bool) -> Entry:
        if old:
            self._events.remove(old)
            if is_sure:
                marks = self._corrections.replacing([old.text], entry.text, turn.when)
            else:
                marks = Marks(follows=(identity(old.text),))
            entry = entry._replace(marks=marks._replace(until=entry.marks.until))
        if entry.tag != CANCELLED:
            self._events.append(entry)
        return self._notebook.events.with_revival(entry, turn.when)


def _event(said: Statement, named: Time, turn: Turn) -> Entry:
    is_work = said.reading.chance("todo", "step") > said.reading.chance("event")
    event = event_at(named, flatten(said.text), turn.when.date())
    return event._replace(tag=TASK if is_work else None, source=turn.source)


def _is_repeat(entry: Entry, old: Entry, link: Link) -> bool:
    assert entry.when
    says_no_more = entry.when == old.when or (entry.when.date() == _day(old) and entry.when.time() == time())
    return says_no_more and (link.same_matter > _SAME or entry.text == old.text)


def _with_subject(text: str, old: Entry) -> str:
    """ "It is on Friday now" says what it moves, without the old day."""
    subject = _undated(old.text)
    if meaning(subject).stems.keys() & meaning(_undated(text)).stems.keys():
        return text
    return f"({clip(subject, _SUBJECT_CHARS)}) {text}"


def _undated(text: str) -> str:
    for named in reversed(times_in(text, date(2000, 1, 1))):
        text = f"{text[: named.start].rstrip()}…{text[named.end :].lstrip()}"
    return text


def _day(event: Entry) -> date:
    return event.when.date() if event.when else date.min
