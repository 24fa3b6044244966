"""The conversation log: private turns, one line each and one file a day, so a missed fact can be found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

from skill_lib.notes.entries import Entry, flatten, format_entry, parse_entry
from skill_lib.notes.kinds import Note
from skill_lib.store import layout
from skill_lib.store.limits import ENTRY_CHARS
from skill_lib.store.sync import is_conflict_copy
from skill_lib.text.budget import clip
from skill_lib.text.dates import find_date
from skill_lib.text.markdown import lines_of, text_of

OWNER = "owner"
ASSISTANT = "assistant"
# Enough for an answer's point. More would fill the log, and every search, with the model's prose.
ASSISTANT_CHARS = 400
SILENCE = timedelta(hours=1)  # ends a conversation
_STATE = "conversation"


class Conversation(Note):
    def add(self, said: Iterable[Entry]) -> None:
        """Log entries tagged `OWNER` or `ASSISTANT`. What a day already holds is not written again."""
        days: dict[date, list[Entry]] = defaultdict(list)
        oldest_reply = self._oldest_reply()
        for entry in said:
            when = self._workspace.local(entry.when)
            is_kept = entry.tag == OWNER or when.date() >= oldest_reply
            if is_kept and (text := _shortened(flatten(entry.text), entry.tag)):
                days[when.date()].append(entry._replace(text=text, when=when))
        for day, entries in days.items():
            self._add_to(day, entries)

    def lines(self, since: datetime | None = None) -> Iterator[tuple[str, int, Entry]]:
        """The path, line number and entry of each line from the minute of `since` on, oldest first."""
        start = datetime.min
        if since:
            start = self._workspace.local(since).replace(tzinfo=None, second=0, microsecond=0)
        for path in self._paths(start.date(), date.max):
            entries = _entries(self._workspace.read_or_skip(path))
            for entry in sorted(entries, key=lambda entry: entry.when or start):
                if entry.when and entry.when >= start:
                    yield path, entry.line, entry

    def message_behind(self, entry: Entry) -> Entry | None:
        """The owner's message that a fact or an event was captured from."""
        exchange = self.exchanges([entry]).get(entry.source or "", [])
        return next((said for said in exchange if said.tag == OWNER), None)

    def exchanges(self, entries: Iterable[Entry]) -> dict[str, list[Entry]]:
        """By source, the message and the reply that each was captured from. An event's day is after them."""
        wanted = {
            str(entry.source): entry.when.date() for entry in entries if entry.is_captured and entry.when
        }
        found: dict[str, list[Entry]] = {}

        def look(path: str, sources: Iterable[str]) -> None:
            note = self._workspace.read_or_skip(path)
            for source in (source for source in sources if source in note):
                lines = (parse_entry(line, at) for at, line in enumerate(lines_of(note), 1) if source in line)
                found[source] = [said for said in lines if said.source == source]

        for day in set(wanted.values()):
            look(f"{layout.CONVERSATIONS}/{day}.md", [source for source in wanted if wanted[source] == day])
        if missing := wanted.keys() - found.keys():
            last = max(wanted[source] for source in missing)
            for path in reversed(list(self._paths(date.min, last + timedelta(1)))):
                look(path, missing - found.keys())
                if missing <= found.keys():
                    break
        return found

    def expire(self) -> None:
        """Drop the assistant's lines that have outlived `log.assistant_days`."""
        oldest = self._oldest_reply()
        done = find_date(str(self._workspace.load_state(_STATE).get("expired_before")))
        if done == oldest:
            return
        with self._workspace.unjournalled():
            for path in self._paths(done or date.min, oldest):
                if self._workspace.read_or_skip(path):
                    self._workspace.edit(path, _without_replies)
            self._workspace.save_state(_STATE, {"expired_before": oldest.isoformat()})

    def _add_to(self, day: date, entries: list[Entry]) -> None:
        def extend(note: str) -> str:
            known = {(entry.tag, entry.text) for entry in _entries(note)}
            lines = lines_of(note)
            for entry in entries:
                if (entry.tag, entry.text) not in known:
                    known.add((entry.tag, entry.text))
                    lines.append(format_entry(entry))
            return text_of(lines)

        with self._workspace.unjournalled():
            self._workspace.edit(f"{layout.CONVERSATIONS}/{day}.md", extend)

    def _oldest_reply(self) -> date:
        """The first day whose file keeps the assistant's lines; tomorrow if none does."""
        today = self._workspace.timeline.settled().date()
        return today - timedelta(min(self._workspace.config["log.assistant_days"], today.toordinal()) - 1)

    def _paths(self, first: date, before: date) -> Iterator[str]:
        for file in sorted(self._workspace.path(layout.CONVERSATIONS).glob("*.md")):
            path, day = f"{layout.CONVERSATIONS}/{file.name}", find_date(file.name)
            if day and first <= day < before and not is_conflict_copy(self._workspace.root, path):
                yield path


def _entries(note: str) -> list[Entry]:
    return [parse_entry(line, number) for number, line in enumerate(lines_of(note), 1)]


def _without_replies(note: str) -> str:
    return text_of([line for line in lines_of(note) if parse_entry(line).tag != ASSISTANT])


def _shortened(text: str, tag: str | None) -> str:
    if tag != OWNER:
        return clip(text, ASSISTANT_CHARS)
    # In a message that long, the owner's own words stand before or after what was pasted.
    half = ENTRY_CHARS // 2
    return text if len(text) <= ENTRY_CHARS else clip(text, half) + text[-half:]
