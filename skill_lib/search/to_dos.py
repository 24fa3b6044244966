"""The dated checkboxes of the notes that are recalled. They are on the agenda until they are ticked."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.agenda import Event
from skill_lib.notes.entries import flatten, wording
from skill_lib.notes.notebook import Notebook
from skill_lib.search.scanner import recalled, searchable_notes
from skill_lib.store import layout
from skill_lib.text import lexicon, markdown
from skill_lib.text.dates import find_date_in_title
from skill_lib.text.times import times_in

_BOX = lexicon.pattern(r"\[(.)\] +(.+)")
_HAS_BOX = lexicon.pattern(r"\[.\] ")
_CALLOUT = lexicon.pattern(r"^(?: *>)+ ?")
_OPEN = " /"  # the slash is work in progress
# Obsidian's Tasks and Dataview. Only the due date is a deadline, and the day it was made or done is none.
_DUE = lexicon.pattern(r"(?i)(?:[📅📆🗓]\ufe0f?|\bdue::?) *(.+)")
_DONE_OR_MADE = lexicon.pattern(r"(?i) *(?:[➕✅❌]\ufe0f? *|[\[(](?:created|completion):: *)[\d-]+[\])]?")
_NO_TO_DOS = (layout.AGENDA, layout.CONVERSATIONS, layout.LESSONS, layout.HANDOFFS)
_SHARED_CHAT = lexicon.pattern(r"(?im)^\W{0,8}session key\W")
_MOST_CHARACTERS = 1_000


class _Box(NamedTuple):
    event: Event
    is_open: bool
    line: markdown.Line
    written: date | None  # its note's day

    @property
    def key(self) -> tuple[str, date, str]:
        """Two clients' notes may each have "send the invoice". Daily notes have no subject of their own."""
        return wording(self.event.text), self.event.day, "" if self.written else self.event.path


class ToDos:
    """Read from the notes and not the index, since a brief must not wait for that."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self._workspace = notebook, notebook.workspace
        self._read: dict[str, tuple[object, list[_Box]]] = {}

    def open(self) -> list[Event]:
        """Once each. One that was carried from note to note is done when any of its copies is ticked."""
        today, is_recalled, read = self._workspace.now().date(), recalled(self._workspace), {}
        for path, stamp in searchable_notes(self._workspace).items():
            if is_recalled(path) and not path.startswith(_NO_TO_DOS):
                known = self._read.get(path) if stamp >= 0 else None
                is_fresh = known and known[0] == (stamp, today)
                read[path] = known if known and is_fresh else ((stamp, today), list(self._boxes(path, today)))
        self._read = read
        boxes = [box for path in sorted(read) for box in read[path][1]]
        boxes.sort(key=lambda box: box.written or date.min)
        ticked = {box.key for box in boxes if not box.is_open}
        # "Tomorrow" is another day in each copy.
        ticked_on = {wording(box.event.text): box.written for box in boxes if box.written and not box.is_open}
        gone = self._notebook.corrections.superseded()

        def holds(box: _Box) -> bool:
            if box.written and box.written < ticked_on.get(wording(box.event.text), date.min):
                return False
            heading = " > ".join(title.text for title in box.line.above)
            return box.key not in ticked and not gone.has_line(box.line.text, box.event.path, heading)

        return list({box.key: box.event for box in boxes if holds(box)}.values())

    def _boxes(self, path: str, today: date) -> Iterator[_Box]:
        note = self._workspace.read_what_can_be(path)[0]
        if not _HAS_BOX.search(note) or _SHARED_CHAT.search(note, 0, _MOST_CHARACTERS):
            return
        written = find_date_in_title(path.rpartition("/")[2])
        for line in markdown.walk(
            [_CALLOUT.sub("", row) for row in multiline.as_read(markdown.lines_of(note))]
        ):
            box = _BOX.match(line.text) if line.role is markdown.Role.BULLET else None
            if not box:
                continue
            text = flatten(_DONE_OR_MADE.sub("", box[2][:_MOST_CHARACTERS]))
            due = _DUE.search(text)
            for part in (due[1], text) if due else (text,):
                # "Tomorrow" is a day only in a note that has a day of its own.
                times = (
                    t
                    for t in times_in(part.replace("@", " "), written or today)
                    if written or not t.is_relative
                )
                if named := next((each for each in times if each.role != "not"), None):
                    day = named.first if named.role == "from" else named.last
                    event = Event(day, day, named.clock, text, "", line.at + 1, path=path)
                    yield _Box(event, box[1] in _OPEN, line, written)
                    break
