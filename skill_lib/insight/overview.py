"""What memory holds about the owner, each fact with its id, its exchange and what it replaced."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from skill_lib.notes.agenda import Event
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.core import PINNED
from skill_lib.notes.entries import Entry, digest, parse_entry, wording
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.tasks import Task
from skill_lib.notes.threads import has_ended
from skill_lib.search import Library
from skill_lib.search.hits import Hit, Trait
from skill_lib.store import layout
from skill_lib.store.errors import NotFound
from skill_lib.store.limits import AGENDA_DAYS
from skill_lib.text.dates import find_date
from skill_lib.text.markdown import lines_of
from skill_lib.text.secrets import redact

_CLOSED_LATELY = timedelta(days=30)


class Fact(NamedTuple):
    id: str  # of its hit; empty in a note that search leaves out
    version: str  # differs once the line has changed, or a later one has taken its place
    text: str
    path: str
    entry: Entry  # as written, so it may hold a secret
    exchange: list[Entry]  # the logged message that it came from, and the reply
    replaced: str  # surely
    earlier: list[Entry]  # what it likely replaces
    later: Entry | None  # what likely replaces it
    is_pinned: bool
    has_ended: bool

    @property
    def origin(self) -> str:
        """Who put it there: a speaker in the log, chat, model, import, or note."""
        entry = self.entry
        if self.path.startswith(layout.CONVERSATIONS) and entry.tag in (OWNER, ASSISTANT):
            return entry.tag
        if not entry.is_captured:
            return "note"
        return "import" if entry.is_imported else "chat" if entry.is_guessed else "model"

    @property
    def fixed_as(self) -> str:
        """Why a correction would not reach it, or empty."""
        if self.path in (layout.INDEX, layout.PROFILE):
            return "theirs"
        return "checkbox" if self.entry.text.startswith("[ ]") else ""

    @property
    def said(self) -> datetime | None:
        """An event's own stamp is the day that it is on."""
        if self.path == layout.AGENDA:
            return self.exchange[0].when if self.exchange else None
        return self.entry.when


class Listing(NamedTuple):
    facts: list[Fact]
    total: int


class Overview:
    """For one view of the notes: it reads each file once. Secrets are masked."""

    def __init__(self, library: Library) -> None:
        self._library, self._workspace = library, library.workspace
        self._threads = library.threads()
        self._pinned = {wording(entry.text) for entry in library.core.entries() if entry.tag == PINNED}
        self._lines: dict[str, list[str]] = {}
        library.finder.refresh()
        self._chunks = partial(library.finder.chunks, fresh=False)

    def listing(self, kind: str, start: int, count: int) -> Listing:
        """The facts of that kind of note which hold, newest first. A thread stands once, as its newest."""
        note, gone = self._library.part(kind), self._library.corrections.superseded()
        if note.path == layout.INDEX:
            chunks = self._chunks(held=True, paths=(layout.INDEX, layout.PROFILE))
            hits = [chunk.as_hit() for chunk in chunks if not chunk.traits & (Trait.HEADING | Trait.NAME)]
            return Listing(self.of_hits(hits[start : start + count]), len(hits))
        entries = self._workspace.timeline.in_order(note.entries(), lambda entry: entry.when)[::-1]
        newest: dict[object, Entry] = {}
        for entry in entries:
            if self._threads.of(entry)[0].text == entry.text and not gone.has(entry.text):
                newest.setdefault(entry.text if entry.when else entry, entry)
        shown = list(newest.values())[start : start + count]
        paths = [note.path, self._library.archive.kept_from(note.path)]
        return Listing(self._facts([(self._path_of(entry, paths), entry) for entry in shown]), len(newest))

    def events(self) -> list[tuple[Event, Fact]]:
        today = self._workspace.now().date()
        events = self._library.events.between(today, today + timedelta(AGENDA_DAYS))
        facts = self._facts([(event.path, self._entry_at(event.path, event.line)) for event in events])
        return [(event, _as_event(fact, event)) for event, fact in zip(events, facts, strict=True)]

    def closed_tasks(self) -> list[Task]:
        since = self._workspace.now().replace(tzinfo=None) - _CLOSED_LATELY
        newest: dict[str, Task] = {}
        for task in self._library.handoffs.closed_since(since):
            newest.setdefault(task.name, task)
        return list(newest.values())

    def of_hits(self, hits: list[Hit]) -> list[Fact]:
        return self._facts([(hit.source, self._entry_of(hit)) for hit in hits], hits)

    def fact(self, hit_id: str) -> Fact | None:
        """None if no line that still holds has just that id."""
        try:
            path = self._library.finder.detail(hit_id).hit.source
        except NotFound:
            return None
        held = self._chunks(held=True, paths=[path])
        return next(iter(self.of_hits([chunk.as_hit() for chunk in held if chunk.id == hit_id])), None)

    def _facts(self, found: list[tuple[str, Entry]], hits: Sequence[Hit | None] = ()) -> list[Fact]:
        if not hits:
            chunks = reversed(self._chunks(paths={path for path, _ in found}))
            first = {(chunk.source, chunk.line): chunk for chunk in chunks}
            hits = [(chunk := first.get((path, entry.line))) and chunk.as_hit() for path, entry in found]
        exchanges = self._library.conversation.exchanges([entry for _, entry in found])
        return [
            self._fact(hit, path, entry, exchanges.get(entry.source or "", []))
            for hit, (path, entry) in zip(hits, found, strict=True)
        ]

    def _fact(self, hit: Hit | None, path: str, entry: Entry, exchange: list[Entry]) -> Fact:
        line = self._line(path, entry.line)
        newest, *earlier = map(_masked, self._threads.of(entry))
        is_newest, text = newest.text == redact(entry.text), redact(entry.text)
        if hit and path != layout.AGENDA and (subject := self._subject(hit, line)):
            text = f"{subject}{self._workspace.say('notes.colon')}{text}"
        today = self._workspace.now().date()
        return Fact(
            id=hit.id if hit else "",
            version=digest(line + self._threads.of(parse_entry(line))[0].text),
            text=text,
            path=path,
            entry=entry,
            exchange=list(map(_masked, exchange)),
            replaced=redact(entry.marks.was),
            earlier=earlier if is_newest else [],
            later=None if is_newest else newest,
            is_pinned=wording(text) in self._pinned,
            has_ended=path in ENTRY_HOMES and path != layout.AGENDA and has_ended(entry, today),
        )

    def _subject(self, hit: Hit, line: str) -> str:
        """The heading over a hand-written line: "lives in Boise" says little without it."""
        title = "" if line.startswith("|") else hit.heading.rpartition(" > ")[2]
        if parse_entry(line).when or hit.source.startswith(layout.LESSONS) or find_date(title):
            return ""
        is_the_notes = any(each.startswith("# ") and title in each for each in self._lines[hit.source])
        return "" if is_the_notes else title

    def _entry_of(self, hit: Hit) -> Entry:
        """A hit may be one sentence of its line, and take its day from its note."""
        entry, day = self._entry_at(hit.source, hit.line), find_date(hit.date)
        when = entry.when or (datetime.combine(day, time()) if day else None)
        return entry._replace(text=parse_entry(hit.content).text or hit.content, when=when)

    def _path_of(self, entry: Entry, paths: list[str]) -> str:
        """Decisions go on in the archive."""
        opening = entry.text.partition("\n")[0]
        return next((path for path in paths if opening in self._line(path, entry.line)), paths[0])

    def _entry_at(self, path: str, number: int) -> Entry:
        return parse_entry(self._line(path, number), number)

    def _line(self, path: str, number: int) -> str:
        if path not in self._lines:
            self._lines[path] = lines_of(self._workspace.read_what_can_be(path)[0])
        return "".join(self._lines[path][number - 1 : number])


def _as_event(fact: Fact, event: Event) -> Fact:
    """The page shows its day apart."""
    text = redact(event.text).removesuffix(f" ({f'{event.day} {event.time}'.strip()})")
    return fact._replace(text=text, earlier=[Entry(event.earlier)] * bool(event.earlier))


def _masked(entry: Entry) -> Entry:
    return entry._replace(text=redact(entry.text))
