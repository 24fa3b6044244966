"""What a request may need without naming it: the owner's profile, preferences and standing rules."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from skill_lib.notes.brief import MOST_LINES, Section, View
from skill_lib.notes.entries import Entry
from skill_lib.notes.entry_log import EntryLog
from skill_lib.notes.marks import BY_MODEL
from skill_lib.notes.threads import Threads, as_told, has_ended
from skill_lib.store.words import Words
from skill_lib.text.budget import defanged
from skill_lib.text.terms import squash

# How fast a topic's older facts lose their place. An allergy must outlast many newer tastes.
_FADING = {"health": 0.15, "rule": 0.3, "like": 1.3}
_HOUSEHOLD = ("family", "pets")


class Line(NamedTuple):
    text: str
    facts: list[Entry]


class _Standing(EntryLog):
    captured_chars: int  # of what was only heard. Recall finds the rest; what was saved on purpose all stands
    _last: tuple[object, list[Line]] = (None, [])

    def lines(self, threads: Threads) -> list[Line]:
        """The most needed first. What was heard on one topic shares a line, newest first."""
        words, today = self._workspace.words, self._workspace.now().date()
        if self._last[0] != (made_of := (threads, words.say("brief.earlier", fact=""), today)):
            self._last = (made_of, self._lines(threads, words, today))
        return self._last[1]

    def _lines(self, threads: Threads, words: Words, today: date) -> list[Line]:
        told: set[str] = set()
        lines: list[Line] = []
        heard: list[list[Entry]] = []
        for entry in self._newest_first():
            if entry.text not in told and len(heard if entry.is_captured else lines) < MOST_LINES:
                thread = threads.of(entry)
                if thread[0].text not in told:
                    if entry.is_captured:
                        heard.append(thread)
                    elif not has_ended(thread[0], today):
                        lines.append(Line(as_told(thread, words, today), thread))
                told.update(each.text for each in thread)
        lines.sort(key=lambda line: line.facts[0].tag != "instruction")
        topics: dict[str, list[Line]] = {}
        room = self.captured_chars
        for thread in (thread for thread in _by_need(heard) if not has_ended(thread[0], today)):
            room -= len(text := as_told(thread, words, today))
            if room < 0 and topics:
                break
            topics.setdefault(_topic(thread[0]), []).append(Line(text, thread))
        for own in topics.values():
            own.sort(key=lambda line: heard.index(line.facts))
            facts = words.say("index.separator").join(line.text for line in own)
            lines.append(Line(facts, [entry for line in own for entry in line.facts]))
        return lines

    def section(self, view: View) -> Section:
        in_index, shown = squash(view.index_block), []
        for line in self.lines(view.threads):
            if squash(defanged(line.text)) not in in_index and not view.told.issuperset(
                e.text for e in line.facts
            ):
                shown.append(f"- {line.text}")
            view.told.update(entry.text for entry in line.facts)
        written = sum(not entry.source and view.holds(entry.text) for entry in self.written())
        return Section(self.path, shown, beyond=max(written - MOST_LINES, 0))

    def _newest_first(self) -> list[Entry]:
        return self._workspace.timeline.in_order(self._own(), lambda entry: entry.when)[::-1]

    def _own(self) -> list[Entry]:
        return self.entries()


class Preferences(_Standing):
    captured_chars = 1_500


class Profile(_Standing):
    captured_chars = 1_000

    def _own(self) -> list[Entry]:
        """Of other people, only those whom the owner's model thought worth keeping."""
        people = self._notes.part("entities").entries()
        return self.entries() + [e for e in people if e.marks.about in _HOUSEHOLD or e.marks.by == BY_MODEL]


def _by_need(threads: list[list[Entry]]) -> list[list[Entry]]:
    """Each topic's newest first, then each one's second newest, and so on."""
    depths, needs = Counter[tuple[str, str]](), []
    for newest, *_ in threads:
        kind = newest.marks.kind or ("rule" if newest.tag == "instruction" else "")
        sort = (_topic(newest), kind if kind == "health" else "")
        depths[sort] += 1
        needs.append(depths[sort] * _FADING.get(kind, 1))
    return [threads[at] for at in sorted(range(len(threads)), key=needs.__getitem__)]


def _topic(entry: Entry) -> str:
    from skill_lib.text.learned.statements import TOPICS, alone  # 8 ms that a brief with no such fact saves

    return entry.marks.about if entry.marks.about in TOPICS else alone(entry.text).reading.topic
