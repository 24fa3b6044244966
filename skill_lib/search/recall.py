"""What goes beside a prompt: the agenda's days, what was said, and the lines of the notes that answer it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from skill_lib.notes.notebook import Notebook
from skill_lib.search.candidates import recall_filter
from skill_lib.search.hits import Chunk, Trait
from skill_lib.search.index import ANYWHERE, KeywordIndex, Reader, Where
from skill_lib.search.query import key_sentence, typed_ends
from skill_lib.search.quoting import Choice, Quotes
from skill_lib.search.semantic import DEFAULT_MODEL
from skill_lib.search.silence import Wanted, worth_recalling
from skill_lib.store import layout
from skill_lib.text.budget import both_ends, unfenced
from skill_lib.text.sentences import is_small_talk
from skill_lib.text.terms import rough_stem, terms

if TYPE_CHECKING:
    from skill_lib.notes.agenda import Event
    from skill_lib.search.found import Found
    from skill_lib.search.vectors import Neighbours

_BEFORE_CHARS = 100
_FOLLOWS_UP, _ASKS_FOR_DAYS = 0.3, 0.5
_ERRORS_TRIED, _SAME_ERROR = 3, 0.6  # the best hits; the share of an error's words
_LONGEST_UNIT = 200  # chunks; far more than a recall has room for
_NOTE_LINE_CHARS = 40  # beside its own words


class Finds(Protocol):
    def nearest(self, text: str, *, fresh: bool) -> Neighbours | None: ...

    def find_near(self, text: str, count: int, where: Where, near: Neighbours | None) -> Found: ...


class Recall:
    def __init__(
        self, finder: Finds, notebook: Notebook, index: KeywordIndex, *, with_saved_chats: bool
    ) -> None:
        self._finder, self._notebook, self._index = finder, notebook, index
        self._notes = recall_filter(with_saved_chats=with_saved_chats)

    def quotes(self, prompt: str, context: str, before: str) -> Quotes:
        prompt = unfenced(prompt).strip()
        quotes = Quotes(self._notebook.workspace.words, f"{context}\n{prompt}")
        if is_small_talk(prompt):
            return quotes
        if not (self._index.read(_has_conversation) or self._notebook.to_dos()):  # no model need be loaded
            quotes.fill(self._from_notes(prompt, self._finder.nearest(prompt, fresh=False)))
            return quotes
        from skill_lib.search.said.choosing import chosen
        from skill_lib.search.said.later import Later
        from skill_lib.search.said.pool import Asked, gather

        prompt = with_its_subject(prompt, before)
        near, hidden = self._finder.nearest(prompt, fresh=False), self._notebook.corrections.superseded()
        vector = near.vector.tolist() if near and near.model == DEFAULT_MODEL else ()
        asked = Asked.of(prompt, self._notebook.workspace.now().date(), vector)
        notes, closeness = self._from_notes(prompt, near), near.closeness if near else {}
        events = self._notebook.events.between(*asked.coming) if asked.intent.due > _ASKS_FOR_DAYS else []

        def fill(reader: Reader) -> None:
            pool = gather(reader, asked, hidden, closeness)
            later = Later(reader, pool, hidden)
            quotes.fill(_on_the_agenda(reader, events))
            wanted = {chunk for each in notes for chunk in each.unit or [each.chunk]}
            needed = sum(len(chunk.content) + _NOTE_LINE_CHARS for chunk in wanted)
            quotes.fill(
                chosen(reader, pool, closeness, hidden, later, quotes),
                leaving=min(needed, quotes.room // 2),
            )
            quotes.fill(
                each._replace(later=later.likely(each.chunk)) for each in notes if quotes.may_fit(each.chunk)
            )

        self._index.read(fill, fresh=False)
        return quotes

    def _from_notes(self, prompt: str, near: Neighbours | None) -> list[Choice]:
        for text in dict.fromkeys((prompt, key_sentence(prompt))):
            if is_small_talk(text):
                break
            found = self._finder.find_near(
                text, 1, self._notes, near if text == prompt else self._finder.nearest(text, fresh=False)
            )
            if wanted := self._errors_met_again(found, text) + worth_recalling(*found):
                return self._with_their_units(found, wanted)
        return []

    def _errors_met_again(self, found: Found, prompt: str) -> list[Wanted]:
        """A message that has most words of an error needs its fix, though it asks nothing."""
        wanted = []
        for key, score in found.ranked[:_ERRORS_TRIED]:
            chunk = found.candidates.chunks[key]
            lesson = chunk.source == layout.ERRORS and self._notebook.learnings.at(chunk.source, chunk.line)
            if not (lesson and lesson.fix):
                continue
            own, said = (set(map(rough_stem, terms(text))) for text in (lesson.summary, typed_ends(prompt)))
            if len(own & said) >= max(_SAME_ERROR * len(own), 2):
                wanted.append(Wanted(key, score, is_whole=True))
        return wanted

    def _with_their_units(self, found: Found, wanted: list[Wanted]) -> list[Choice]:
        reasons, hidden = found.strongest_signs(), self._notebook.corrections.superseded()

        def choice(reader: Reader, key: int, score: float, is_whole: bool) -> Choice:
            chunk = found.candidates.chunks[key]
            # A long line has pieces.
            column, value = ("unit", chunk.unit) if chunk.unit else ("line", chunk.line)
            around = self._notes.also("key BETWEEN ? AND ?", key - _LONGEST_UNIT, key + _LONGEST_UNIT)
            mates = self._error_and_fix(reader, chunk, around)
            if is_whole and not mates:
                mates = list(reader.chunks(around.also(f"{column} = ?", value)).values())
            unit = tuple(each.without(hidden) for each in mates if not each.is_among(hidden))
            return Choice(chunk, score, reasons[key], unit=unit)

        return self._index.read(lambda reader: [choice(reader, *each) for each in wanted], fresh=False)

    def _error_and_fix(self, reader: Reader, chunk: Chunk, around: Where) -> list[Chunk]:
        """Neither is of use without the other."""
        is_lesson = chunk.source.startswith(layout.LESSONS)
        lesson = self._notebook.learnings.at(chunk.source, chunk.line) if is_lesson else None
        if not (lesson and lesson.fix):
            return []
        own = reader.chunks(around.also("line BETWEEN ? AND ?", lesson.start + 2, lesson.end)).values()
        return [
            each
            for each in own
            if each.text.removeprefix("\\") in (lesson.fix if each.traits & Trait.FIX else lesson.summary)
        ]


def with_its_subject(prompt: str, before: str) -> str:
    """ "And her number?" is read with the turn before it."""
    from skill_lib.text.learned.intents import intent_of

    follows_up = before and intent_of(typed_ends(prompt)).followup > _FOLLOWS_UP
    return f"{both_ends(before, _BEFORE_CHARS)} {prompt}" if follows_up else prompt


def _has_conversation(reader: Reader) -> bool:
    return bool(reader.keys(ANYWHERE.also("about > ''"), 1) or reader.of_file(layout.AGENDA))


def _on_the_agenda(reader: Reader, events: list[Event]) -> Iterator[Choice]:
    paths = {event.path for event in events}
    chunks = {(path, chunk.line): chunk for path in paths for chunk in reversed(reader.of_file(path))}
    found = (chunks.get((event.path, event.line)) for event in events)
    return (Choice(chunk, 1.0, ["due"]) for chunk in found if chunk)
