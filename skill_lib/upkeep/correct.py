"""Superseding a fact. The old lines stay in their notes, but recall and the brief give only the new."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from typing import NamedTuple

from skill_lib.capture.judge import Judge
from skill_lib.notes.agenda import CANCELLED, TASK, coming_time, event_at, last_day, rescheduled
from skill_lib.notes.conversation import OWNER
from skill_lib.notes.core import ADDED, PINNED
from skill_lib.notes.entries import (
    Entry,
    checked_lines,
    copied_from,
    entries_of,
    parse_entry,
    says,
    shown,
    wording,
)
from skill_lib.notes.identity import subject_of
from skill_lib.notes.kinds import ENTRY_HOMES, KINDS
from skill_lib.notes.marks import QUOTED_CHARS, Marks
from skill_lib.notes.tasks import Task, parse_cards
from skill_lib.search import Library
from skill_lib.search.hits import Chunk
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, OverLimit
from skill_lib.store.phrase import Phrase
from skill_lib.text import markdown
from skill_lib.text.budget import clip
from skill_lib.text.secrets import redact
from skill_lib.text.terms import content_terms
from skill_lib.text.times import times_in, with_dates
from skill_lib.upkeep.copies import Copies, Copy, WholeWords, card_words, is_conversation, own_words

Indexed = dict[tuple[str, int], list[Chunk]]  # by path and line
_OTHERS_NAMED = 5
_IS_WORK = 0.5


class Corrected(NamedTuple):
    old: str
    text: str
    path: str  # where the new fact is


def reschedule(library: Library, hit_id: str, when: datetime | None) -> Corrected:
    """As a correction, so that the message which named the old day is no longer given either."""
    with library.workspace.change("agenda move" if when else "agenda cancel"):
        hit = library.finder.detail(hit_id).hit
        old = library.events.at(hit.line) if hit.source == layout.AGENDA else None
        if not (old and old.when):
            raise BadInput("That line is not an event of the agenda.", "`agenda` lists the events.")
        if old.tag == TASK and not when:
            raise BadInput("That is the deadline of a task.", "Move it, or close the task.")
        text = rescheduled(old, when or old.when)
        if not when:
            off = library.workspace.say("notes.cancelled", event=text)
            return correct(library, hit_id, off, Entry(off, old.when, CANCELLED))
        lasts = last_day(old) - old.when.date()
        marks = Marks(until=str(when.date() + lasts) if lasts else "")
        return correct(
            library, hit_id, text, Entry(text, when, TASK if old.tag == TASK else None, marks=marks)
        )


def correct(library: Library, hit_id: str, text: str, new_event: Entry | None = None) -> Corrected:
    """An event's new day is read from `text`, unless `new_event` gives it."""
    text, workspace = checked_lines(text), library.workspace
    with workspace.change("correct"):
        copies, chunks = Copies.of(workspace), library.finder.chunks()
        hit = copies.hit(library.finder, hit_id)
        if _is_message(hit):  # the id names one statement of it
            meant = WholeWords(parse_entry(library.finder.detail(hit_id).hit.content).text)
        else:
            meant = own_words(hit)
        if message := copies.message_behind(hit):
            hit, meant = message, _statement(card_words(hit), message, chunks, text)
        if hit.path in ENTRY_HOMES or hit.is_lesson:
            text = library.brains.refiled(hit.said, text)
        told = redact(markdown.visible([meant.text])[0])
        if says(hit.text, text) or wording(meant.text) == wording(text):
            raise BadInput("The new text says what the old one does.", "Give the fact as it now stands.")
        event = library.events.at(hit.number) if hit.path == layout.AGENDA else None
        if event and event.text != hit.entry.text:  # one day of several
            _enter(library, event, text, library.corrections.replacing([event.text], text), new_event)
            return Corrected(told, text, hit.path)
        indexed: Indexed = defaultdict(list)
        for chunk in chunks:
            indexed[chunk.source, chunk.line].append(chunk)
        alike = [line for line in copies.of_entry(hit) if _is_superseded(line, hit, meant, WholeWords(text))]
        old = _about_one_subject(alike, hit, indexed)
        marks = _replacing(library, old, meant, text, indexed)
        was = clip(shown(told), QUOTED_CHARS)
        _rename_tasks(library, old, text)
        path = _save(library, text, hit, old, marks._replace(was=was) if marks.corrects else marks, new_event)
    library.refresh_index()
    if any(line.path in (layout.INDEX, layout.PROFILE) for line in old):
        workspace.warn("OpenClaw shows MEMORY.md and USER.md as they are: edit the old line there too.")
    if others := [f"{line.path}:{line.number}" for line in alike if line not in old][:_OTHERS_NAMED]:
        workspace.warn(
            Phrase(
                "The same words may be about something else in {names}, so they stand.",
                names=", ".join(others),
            )
        )
    return Corrected(told, text, path)


def _is_message(line: Copy) -> bool:
    return line.path.startswith(layout.CONVERSATIONS) and line.entry.tag == OWNER


def _statement(words: WholeWords, message: Copy, chunks: list[Chunk], text: str) -> WholeWords:
    """A card may quote several statements of a message. The one most like the new text is meant."""
    own = (chunk.text for chunk in chunks if (chunk.source, chunk.line) == (message.path, message.number))
    quoted, new = filter(words.overlaps, own), content_terms(text)
    return WholeWords(max(quoted, key=lambda said: len(content_terms(said) & new), default=words.text))


def _replacing(library: Library, old: list[Copy], meant: WholeWords, text: str, indexed: Indexed) -> Marks:
    """Of a message that says several things, only the statement that is meant is replaced."""
    whole, known = [], []
    for line in (line for line in old if not line.path.startswith(f"{layout.BRAINS}/")):
        chunks = indexed[line.path, line.number]
        own = [chunk for chunk in chunks if _is_message(line) and meant.overlaps(chunk.text)]
        whole += [] if own and own != chunks else [line]
        known += [chunk.identity for chunk in own or chunks]
    return library.corrections.replacing(_as_the_brief_has_them(whole), text, identities=known)


def _is_superseded(line: Copy, hit: Copy, meant: WholeWords, new: WholeWords) -> bool:
    """A note that says more than the old fact stays; a turn that told it goes, unless it tells the new."""
    if line == hit or wording(line.said) == wording(hit.said):
        return True
    is_its_title = line.is_lesson and markdown.heading(line.text)
    if is_its_title or hit.entry.source == copied_from(line.text):
        return True
    if _is_message(hit) and line.entry.is_captured and not is_conversation(line.path):
        return meant.overlaps(own_words(line).text)
    from_chat = is_conversation(line.path) or bool(line.entry.source)
    return from_chat and not new.is_in(line.text)


def _about_one_subject(lines: list[Copy], hit: Copy, indexed: Indexed) -> list[Copy]:
    """Where the words stand under several subjects, such as two projects, only the hit's is meant."""

    def subject(line: Copy) -> str:
        chunk = next(iter(indexed[line.path, line.number]), None)
        return subject_of(
            line.text if line.entry.when else line.said, line.path, chunk.heading if chunk else ""
        )

    if len(set(filter(None, map(subject, lines)))) < 2:
        return lines
    return [line for line in lines if subject(line) == subject(hit)]


def _as_the_brief_has_them(lines: list[Copy]) -> Iterator[str]:
    """It knows a line by its masked text, and a task by its name and its turns."""
    for line in lines:
        if line.is_lesson:
            yield redact(line.said)
        elif not (markdown.is_filler(line.text) or subject_of(line.text, line.path)):
            yield redact(line.entry.text)
            if line.text.startswith("|"):
                yield from (redact(row.text) for row in entries_of(line.text))
    for task in parse_cards([line.text for line in lines if line.path == layout.HANDOFF])[1]:
        yield from (task.name, *(turn.text for turn in task.since))


def _rename_tasks(library: Library, old: list[Copy], text: str) -> None:
    """A task that was misheard goes on under the new words, if those are still work to do."""
    names = {task.name for task in parse_cards([line.text for line in old if line.path == layout.HANDOFF])[1]}
    misheard = [task for task in library.handoffs.tasks() if task.name in names and not task.progress]
    if misheard and Judge().read(text).reading.chance("todo", "step") > _IS_WORK:
        now = library.workspace.now().replace(tzinfo=None)
        name = with_dates(shown(text), now.date())
        library.handoffs.file_away(misheard, [Task(name, said=Entry(name, now))])


def _save(
    library: Library, text: str, hit: Copy, old: list[Copy], marks: Marks, new_event: Entry | None
) -> str:
    """The new fact goes where the old one was seen: its Brain, core, its home, else observations."""
    homes = {line.path: line for line in [*old, hit]}
    paths = []
    for brain in library.brains.all():
        for line in (line for line in old if line.path == brain.path):
            library.brains.replace(brain, line.text, shown(text))  # a Brain has no room for its past
            paths.append(brain.path)
    if layout.CORE in homes or layout.INDEX in homes:
        with suppress(OverLimit):
            pinned = layout.CORE in homes and homes[layout.CORE].entry.tag == PINNED
            library.core.add(text, PINNED if pinned else ADDED)
            paths.append(layout.CORE)
    if event := homes.get(layout.AGENDA):
        _enter(library, library.events.at(event.number) or event.entry, text, marks, new_event)
        return event.path
    for kind in KINDS:
        if kind.tags and (home := homes.get(kind.path) or homes.get(library.archive.kept_from(kind.path))):
            if kind.path == layout.DECISIONS:
                return library.decisions.log(text, home.entry.tag, marks).path
            tag = home.entry.tag if home.entry.tag in kind.tags else kind.tags[0]
            return library.record(text, tag, marks=marks).path
    if paths:
        library.corrections.note(marks)
        return paths[0]
    own_tag = hit.entry.tag if hit.path == layout.OBSERVATIONS else None
    return library.record(text, own_tag or "insight", marks=marks).path


def _enter(library: Library, old: Entry, text: str, marks: Marks, new: Entry | None) -> None:
    """An event may go back to words that were replaced before."""
    new = new or _moved(old, text, library.workspace.now().date())
    entry = new._replace(marks=marks._replace(until=new.marks.until))
    library.events.enter([library.events.with_revival(entry)])


def _moved(old: Entry, text: str, today: date) -> Entry:
    """An event keeps its day and its time, unless the new text names another."""
    text = shown(text)
    named = coming_time(times_in(text, today), today)
    new = event_at(named, text, today) if named else Entry(text, old.when, marks=old.marks)
    if not named and old.when and (clock := _clock_in(text, old.when)):
        new = new._replace(when=datetime.combine(old.when, time.fromisoformat(clock)))
    return new._replace(tag=TASK if old.tag == TASK else None)


def _clock_in(text: str, day: date) -> str:
    """A clock is only read beside a day."""
    return next((named.clock for named in times_in(f"{day:%Y-%m-%d} {text}", day)), "")
