"""`memory/agenda.md`: events and deadlines, each stamped with its own day. People may edit it."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import dropwhile
from typing import NamedTuple

from skill_lib.notes.brief import MOST_LINES, Section, View
from skill_lib.notes.entries import Entry, checked, flatten, format_entry
from skill_lib.notes.entry_log import EntryLog
from skill_lib.notes.marks import BY_MODEL, Marks
from skill_lib.notes.threads import Threads
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.dates import find_date
from skill_lib.text.markdown import text_of
from skill_lib.text.times import Time, times_in, without_dates, without_times

DAYS = 7  # after today, in the brief
# An entry's tag. A task's deadline counts while the task is open.
CANCELLED, TASK = "cancelled", "task"
_LATELY = timedelta(days=60)  # an event may show a past one as what it replaces
_IF_CHECKED = timedelta(days=30)  # how far the brief looks for events that are no guess, while it has room
_MOST_OVERDUE = 3  # in the brief, the latest first; old notes are full of boxes that nobody ticked
_SECTION_CHARS = 700
_EVENT_CHARS = 200
_NAMED_BY = 60  # characters of a statement, which its task has too
_IS_OFF = lexicon.pattern(r"(?i)^(?:\[x\]|~~.*~~$)")
_HALF_OF_DAY = lexicon.pattern(r"(?i)^([ap])\.?m\b\.?[\])]?\s*")  # what a stamp leaves of "3:00 pm"


class Event(NamedTuple):
    day: date
    last_day: date
    time: str  # "15:00", or empty
    text: str
    earlier: str  # what it likely replaces, with that one's day
    line: int
    is_task: bool = False
    is_checked: bool = False  # by the owner's model
    path: str = layout.AGENDA  # of another note if it is a checkbox

    @property
    def is_checkbox(self) -> bool:
        return self.path != layout.AGENDA

    @property
    def when(self) -> str:
        last = f"– {self.last_day}" * (self.last_day > self.day)
        return " ".join(filter(None, [str(self.day), self.time, last]))


class Agenda(EntryLog):
    def standing(self, since: date) -> list[Entry]:
        """Those that were neither moved nor cancelled."""
        return self._told_apart([thread[0] for thread in self._threads(since)])

    def at(self, line: int) -> Entry | None:
        """The event on that line, with its day, and under the words by which a change names it."""
        return next(iter(self._told_apart([self._dated(e) for e in self.written() if e.line == line])), None)

    def between(self, first: date, last: date) -> list[Event]:
        """What is still on in those days, in their order. A checkbox that is overdue is still on today."""
        open_work = "\n".join(task.words for task in self._notes.part("handoffs").tasks(without_idle=True))
        open_work, found = without_dates(open_work), []
        for entry, *earlier in self._threads(first):
            assert entry.when
            is_task = entry.tag == TASK
            if entry.when.date() <= last and not (is_task and entry.text[:_NAMED_BY] not in open_work):
                clock = f"{entry.when:%H:%M}" if entry.when.time() != time() else ""
                was = f"{flatten(earlier[0].text)}, {earlier[0].when:%Y-%m-%d}" if earlier else ""
                found.append(
                    Event(
                        entry.when.date(),
                        last_day(entry),
                        clock,
                        flatten(_HALF_OF_DAY.sub("", entry.text) if clock else entry.text),
                        was,
                        entry.line,
                        is_task,
                        entry.marks.by == BY_MODEL,
                    )
                )
        is_now = first <= self._workspace.now().date() <= last
        found += [e for e in self._notes.to_dos() if e.day <= last and (is_now or first <= e.day)]
        return sorted(found, key=lambda event: (event.day, event.time))

    def enter(self, entries: list[Entry]) -> None:
        """Append entries that are stamped with their event's day and time."""
        entries = [entry for entry in entries if not self.has_heard(entry)]
        lines = (
            format_entry(
                entry, stamp="%Y-%m-%d" if entry.when and entry.when.time() == time() else "%Y-%m-%d %H:%M"
            )
            for entry in entries
        )
        if entries:
            self._workspace.append(self.path, text_of(list(lines)), header=self.template + "\n")

    def plan(self, text: str, when: datetime) -> None:
        """An event that the owner enters."""
        entry = Entry(checked(text), when)
        with self._workspace.change("agenda add"):
            if not any((old.text, old.when) == (entry.text, when) for old in self.standing(when.date())):
                self.enter([self.with_revival(entry)])

    def with_revival(self, event: Entry, said: datetime | None = None) -> Entry:
        """Replaced words hold again from when they are said, and not from the event's own day."""
        return self._corrections.with_revival(event._replace(when=said))._replace(when=event.when)

    def told(self, event: Event) -> str:
        say, ahead = self._workspace.say, (event.day - self._workspace.now().date()).days
        name = (
            say("brief.near_days").split()[ahead]
            if ahead in (0, 1)
            else say("brief.weekdays").split()[event.day.weekday()]
        )
        name = say("brief.overdue") if event.last_day < self._workspace.now().date() else name
        place = f" ({flatten(event.path)}:{event.line})" * (event.path != self.path)
        earlier = f" ({say('brief.earlier', fact=clip(event.earlier, _EVENT_CHARS))})" * bool(event.earlier)
        return f"- [{event.when}, {name}] {clip(event.text, _EVENT_CHARS)}{earlier}{place}"

    def section(self, view: View) -> Section:
        """A task shows its own deadline."""
        today = self._workspace.now().date()
        coming = [event for event in self.between(today, today + _IF_CHECKED) if not event.is_task]
        overdue = [event for event in coming if event.last_day < today][::-1]
        events = [e for e in coming if today <= e.last_day and e.day <= today + timedelta(DAYS)]
        events += overdue[:_MOST_OVERDUE]
        later = [event for event in coming if event.day > today + timedelta(DAYS) and event.is_checked]
        lines, room = list[str](), _SECTION_CHARS
        for line in map(self.told, [*events, *later][:MOST_LINES]):
            if (room := room - len(line)) >= 0 or not lines:
                lines.append(line)
        has_boxes = any(event.path != self.path for event in events)  # then the file does not have them all
        return Section(
            "`agenda`" if has_boxes else self.path,
            lines,
            beyond=max(len(events) - len(lines), 0) + len(overdue[_MOST_OVERDUE:]),
        )

    def _threads(self, since: date) -> Iterator[list[Entry]]:
        entries = [entry for entry in map(self._dated, self.written()) if entry.when]
        # A line bears only on those above it, so the past before the first coming event can be left out.
        entries = list(dropwhile(lambda entry: last_day(entry) < since - _LATELY, entries))
        gone = self._corrections.superseded()
        threads = Threads(entries, gone)
        distinct = {(entry.text, entry.when): entry for entry in entries}  # one that moved back stands twice
        for entry in distinct.values():
            if last_day(entry) >= since and entry.tag != CANCELLED and not _IS_OFF.match(entry.text):
                thread = threads.of(entry)
                if thread[0].text == entry.text and not (gone.has(entry.text) or gone.has(_with_day(entry))):
                    yield thread if thread[0] is entry else [entry]

    def _told_apart(self, events: list[Entry]) -> list[Entry]:
        """Where "Swimming" was typed for several days, a change must name only one of them."""
        typed = Counter(text for text, _ in {(e.text, e.when) for e in self.written() if not e.source})
        return [e._replace(text=_with_day(e)) if e.when and typed[e.text] > 1 else e for e in events]

    def _dated(self, entry: Entry) -> Entry:
        """A line typed by hand may have its day, or its time, anywhere."""
        if entry.when and entry.when.time() != time():
            if half := _HALF_OF_DAY.match(entry.text):
                hour = entry.when.hour % 12 + 12 * (half[1] in "pP")
                return entry._replace(when=entry.when.replace(hour=hour))
            return entry
        if entry.source:
            return entry
        today = self._workspace.now().date()
        text = f"{entry.when:%Y-%m-%d} {entry.text}" if entry.when else entry.text
        named = next((each for each in times_in(text, today) if not each.is_relative), None)
        if not named:
            return entry
        when = datetime.combine(named.first, time.fromisoformat(named.clock or "00:00"))
        return entry._replace(
            when=when, marks=entry.marks._replace(until=entry.marks.until or str(named.last))
        )


def event_at(named: Time, text: str, today: date) -> Entry:
    """A deadline is on its last day, and a span lasts until then."""
    first = max(named.last if named.role == "by" else named.first, today)
    when = datetime.combine(first, time.fromisoformat(named.clock or "00:00"))
    return Entry(text, when, marks=Marks(until=str(named.last) if named.last > first else ""))


def rescheduled(event: Entry, when: datetime) -> str:
    """Its words with that day in place of its own, which also tells it from its earlier self."""
    start = event.when or when

    def is_its_own(named: Time) -> bool:
        return event.is_captured if named.is_relative else start.date() <= named.first <= last_day(event)

    words = without_times(event.text, start.date(), is_its_own, clocks=start.time() != time())
    return f"{words or event.text} ({when:%Y-%m-%d %H:%M})".replace(" 00:00)", ")")


def coming_time(times: list[Time], today: date) -> Time | None:
    """Of a statement's times, the one that it puts something on."""
    return next((each for each in reversed(times) if each.role != "not" and each.last >= today), None)


def _with_day(event: Entry) -> str:
    return f"{event.text} ({event.when:%Y-%m-%d})"


def last_day(event: Entry) -> date:
    until = event.marks.until and find_date(event.marks.until)
    return max(event.when.date() if event.when else date.min, until or date.min)
