"""Capture for old chats, oldest first. What is known from later stays the newer, and no work is reopened."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import date, datetime

from skill_lib.capture.changes import LIKELY, Known
from skill_lib.capture.events import Coming
from skill_lib.capture.harvest import Harvest, Said, reap
from skill_lib.capture.judge import Judge
from skill_lib.notes.agenda import TASK, last_day
from skill_lib.notes.entries import Entry, parse_entry
from skill_lib.notes.identity import identity, names_of
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.marks import with_marks
from skill_lib.notes.notebook import Notebook
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.terms import content_terms

_OF_ANOTHER_AGENT = ("error", "feature")  # its mistakes, and what it could not do
# "I live in Leeds" does not sound like a change if the move was never told. So for these kinds it is
# enough to be on the same matter. Allergies and tastes add up.
_ONE_AT_A_TIME, _SAME_MATTER = ("self", "who", "rule", "decided"), 0.5
_MOST_NEWER = 2_000  # facts that are weighed against the imported ones


class Learning:
    def __init__(
        self, notebook: Notebook, judge: Judge, is_ours: Callable[[Entry], bool], since: date
    ) -> None:
        """`is_ours` tells the entries of this import, which an earlier run may have begun."""
        self._notebook, self._judge, self._is_ours = notebook, judge, is_ours
        self._today = notebook.workspace.now().date()
        facts, events = notebook.facts(), notebook.events.standing(self._today)
        self._known = Known([], notebook.corrections, judge)
        self._later = deque(fact for fact in facts if fact.when)
        self._last_said = {
            name: e.when or datetime.max for e in (*facts, *events) for name in names_of(e.text)
        }
        self._coming = Coming(notebook, judge, since, among=is_ours)
        self._planned = [event for event in events if not is_ours(event)]
        self._entered = {identity(event.text) for event in events if is_ours(event)}

    def harvest(self, said: list[Said]) -> Harvest:
        """Each statement is weighed against what was known when it was made."""
        found = Harvest([], [], {})
        for each in said:
            when = each.turn.when.replace(tzinfo=None)
            while self._later and (self._later[0].when or when) <= when:
                self._known.add(self._later.popleft())
            facts, events, _ = reap(self._notebook, [each], self._known, self._coming)
            found.facts.extend(self._sparing(fact, when) for fact in _lasting(facts))
            found.events.extend(self._sparing(event, when) for event in events if self._is_to_come(event))
        return found

    def put_behind_newer(self) -> None:
        """Links each imported fact to a newer one that changes it, so that it is never given alone."""
        workspace, facts = self._notebook.workspace, self._notebook.facts()
        known = Known(list(filter(self._is_ours, facts)), self._notebook.corrections, self._judge)
        links: dict[Entry, Entry] = {}
        for newer in [fact for fact in facts if not self._is_ours(fact)][-_MOST_NEWER:]:
            said = self._judge.read(newer.text)
            earlier = known.earlier(said, workspace.local(newer.when), newer.source or "")
            for text, link in self._judge.links(earlier, said).items():
                is_single = earlier[text].marks.kind in _ONE_AT_A_TIME and link.same_matter > _SAME_MATTER
                if text != newer.text and (is_single or max(link.replaces, link.repeats) > LIKELY):
                    links.setdefault(earlier[text]._replace(line=0), newer)

        def linked(line: str) -> str:
            if not (newer := links.get(entry := parse_entry(line))):
                return line
            follows = tuple(dict.fromkeys((*entry.marks.follows, identity(newer.text))))
            return with_marks(line, entry.marks._replace(follows=follows))

        for path in ENTRY_HOMES if links else ():
            if workspace.read_or_skip(path):
                workspace.edit(path, lambda note: text_of(list(map(linked, lines_of(note)))))

    def _sparing(self, entry: Entry, said: datetime) -> Entry:
        """A change names words, and the owner may have said those words again since."""
        marks = entry.marks
        if again := tuple(name for name in marks.replaces if self._last_said.get(name, said) > said):
            marks = marks._replace(replaces=(), was="", at="", follows=again)
        return entry._replace(marks=marks)

    def _is_to_come(self, event: Entry) -> bool:
        """Or changes one that is. A task's deadline goes with its task."""
        words = content_terms(event.text)
        is_planned = any(old.when == event.when and words & content_terms(old.text) for old in self._planned)
        changes_one = not self._entered.isdisjoint((*event.marks.replaces, *event.marks.follows))
        if is_kept := changes_one or (
            last_day(event) >= self._today and event.tag != TASK and not is_planned
        ):
            self._entered.add(identity(event.text))
        return is_kept


def _lasting(facts: list[Entry]) -> Iterator[Entry]:
    for fact in facts:
        if fact.tag not in _OF_ANOTHER_AGENT:
            yield fact._replace(tag="insight") if fact.tag == "learning" else fact
