"""Reflection's changes to facts and events. Each is checked first, and returns the step that writes it."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from skill_lib.capture.harvest import TAGS, VITAL
from skill_lib.capture.reflection.evidence import Quote, Unfounded
from skill_lib.capture.reflection.request import ENDED, PASSING
from skill_lib.notes.agenda import CANCELLED
from skill_lib.notes.entries import Entry
from skill_lib.notes.entry_log import EntryLog
from skill_lib.notes.identity import identity
from skill_lib.notes.kinds import KINDS
from skill_lib.notes.marks import BY_MODEL, Marks
from skill_lib.notes.notebook import Notebook
from skill_lib.search.said.chunks import pieces_of
from skill_lib.text.learned.statements import LASTING, alone
from skill_lib.text.terms import content_terms, squash
from skill_lib.text.times import times_in

# The small models' chances, under which a quote is surely no lasting fact, no event, or no change.
_LASTS, _IS_DATED, MAY_CHANGE = 0.05, 0.02, 0.01
_FARTHEST = timedelta(days=3 * 366)
_MISREAD = timedelta(days=7)  # people differ over "next Friday"


class Step(NamedTuple):
    action: str  # a key of words/reflect.json
    text: str
    write: Callable[[], object]


class Statements:
    def __init__(self, notebook: Notebook, settled: list[Entry]) -> None:
        """`settled` are the facts that any operation of the reply names."""
        self._notebook, self._corrections, self._settled = notebook, notebook.corrections, settled

    def fact(self, quote: Quote, text: str, kind: str, named: list[Entry]) -> Step:
        """With no `kind`, it only ends the facts that it names."""
        message, gone = quote.message, self._corrections.superseded()
        alike = [e for e in self._notebook.facts() if _is_from(e, quote) and _overlaps(e, quote)]
        if any(gone.has(entry.text) for entry in alike):
            raise Unfounded("outdated")
        old = [entry for entry in named if not _is_from(entry, quote)]
        if any((entry.when or message.when) > message.when for entry in old):
            raise Unfounded("outdated")
        sure = [entry for entry in old if _surely_changes(quote, entry)]
        lasts = (
            quote.may_state(*LASTING, "detail", over=_LASTS) or alone(text).reading.chance(*LASTING) > _LASTS
        )
        if not sure and not (kind and lasts):
            raise Unfounded("unrelated" if old else "no_fact")
        # A guess that was not named may hold a second fact, so it keeps its words.
        text = next(
            (e.text for e in alike if e not in self._settled and squash(quote.words) in squash(e.text)), text
        )
        restated = [entry for entry in alike if entry in named or squash(entry.text) in squash(text)]
        text = next((entry.text for entry in restated if _is_vital(entry) and not VITAL.search(text)), text)
        tag = (
            TAGS.get(kind, kind)
            if kind
            else next((e.tag for e in restated if e.tag and e not in self._settled), ENDED)
        )
        topic = next((entry.marks.about for entry in sure if entry.marks.about), quote.reading.topic)
        likely = tuple(
            identity(entry.text) for entry in old if entry not in sure and quote.bears_on(entry.text)
        )

        def write() -> None:
            marks = self._replacing(sure, restated, text, quote)._replace(
                kind=kind, about=topic, follows=likely
            )
            self._take_out(restated)
            self._notebook.record(text, tag, message.when, message.entry.source, marks)

        return Step("replace_fact" if sure and kind else "end_fact" if sure else "add_fact", text, write)

    def event(self, quote: Quote, text: str, fields: dict[str, str], named: list[Entry]) -> Step:
        when, until = _days(quote, fields, is_moved=bool(named))
        old = [entry for entry in named if not _is_from(entry, quote)]
        if not (old or quote.may_state("event", "todo", "step", over=_IS_DATED)):
            raise Unfounded("no_fact")
        entry = Entry(text, when, source=quote.message.entry.source, marks=Marks(until=until))
        return Step(
            "move_event" if old else "add_event",
            f"{when:%Y-%m-%d} {text}",
            self._entering(entry, quote, named),
        )

    def cancel(self, quote: Quote, named: list[Entry]) -> Step:
        if any(_is_from(entry, quote) for entry in named):
            raise Unfounded("unrelated")
        entry = Entry(quote.words, named[0].when, CANCELLED, quote.message.entry.source)
        return Step("cancel_event", named[0].text, self._entering(entry, quote, named))

    def set_aside(self, guess: Entry, said: datetime | None, *, is_trusted: bool) -> Step:
        """It leaves the brief, and search still finds it among the observations."""
        if not guess.is_guessed or (guess.marks.kind == "health" and not is_trusted) or _is_vital(guess):
            raise Unfounded("protected")
        marks = guess.marks._replace(follows=(), until="", by=BY_MODEL)

        def write() -> None:
            self._take_out([guess])
            self._notebook.observations.extend([guess._replace(when=said, tag=PASSING, marks=marks)])

        return Step("set_aside", guess.text, write)

    def _entering(self, entry: Entry, quote: Quote, named: list[Entry]) -> Callable[[], None]:
        events, gone = self._notebook.events, self._corrections.superseded()
        own = [e for e in events.written() if _is_from(e, quote) and (e in named or _overlaps(e, quote))]
        if any(gone.has(each.text) for each in own):
            raise Unfounded("outdated")
        old = [each for each in named if each not in own]
        if not all(quote.bears_on(each.text) for each in old):
            raise Unfounded("unrelated")

        def write() -> None:
            marks = self._replacing(old, own, entry.text, quote)._replace(until=entry.marks.until)
            self._take_out(own)
            events.enter([entry._replace(marks=marks)])

        return write

    def _replacing(self, old: list[Entry], restated: list[Entry], text: str, quote: Quote) -> Marks:
        """Old facts go with their statements in the log. What a restated guess replaced stays so."""
        said = [identity(piece) for entry in old for piece in self._statements_behind(entry)]
        said += [name for entry in restated for name in entry.marks.replaces]
        marks = self._corrections.replacing([entry.text for entry in old], text, quote.message.when, said)
        earlier = next((entry.marks for entry in restated if entry.marks.corrects), marks)
        return marks._replace(
            revives=earlier.revives, at=earlier.at or marks.at, was=marks.was or earlier.was, by=BY_MODEL
        )

    def _statements_behind(self, entry: Entry) -> list[str]:
        """An entry may have fewer words than the log's statement, or a subject before them."""
        message = self._notebook.conversation.message_behind(entry)
        words = squash(entry.said)
        pieces = pieces_of(message) if message else []
        # What else a statement holds has an entry of its own, but an allergy is not left to that.
        may_go = (piece for piece in pieces if _is_vital(entry) or not VITAL.search(piece))
        return [piece for piece in may_go if squash(piece) in words or words in squash(piece)]

    def _take_out(self, entries: list[Entry]) -> None:
        homes: list[EntryLog] = [self._notebook.part(kind.name) for kind in KINDS if kind.has_entries]
        for entry in entries:
            for home in homes:
                home.take_out(entry)


def _is_from(entry: Entry, quote: Quote) -> bool:
    return entry.is_captured and entry.source == quote.message.entry.source


def _overlaps(entry: Entry, quote: Quote) -> bool:
    one, other = squash(entry.said), squash(quote.words)
    return one in other or other in one


def _surely_changes(quote: Quote, old: Entry) -> bool:
    """An allergy is hidden only by words that name it. In doubt, both facts are given."""
    words = content_terms(old.said)
    if _is_vital(old) and 2 * len(words & content_terms(quote.words)) <= len(words):
        return False
    return quote.may_state("done", over=MAY_CHANGE, or_a_change=True) and quote.bears_on(old.text)


def _is_vital(entry: Entry) -> bool:
    return bool(VITAL.search(entry.text))


def _days(quote: Quote, fields: dict[str, str], *, is_moved: bool) -> tuple[datetime, str]:
    """The model's day must be near one that the exchange names. A move may name only a new hour."""
    message, said = quote.message, quote.message.when.date()
    try:
        first, last = (date.fromisoformat(fields[name] or fields["day"]) for name in ("day", "last_day"))
        clock = time.fromisoformat(fields["time"].zfill(5) if fields["time"] else "00:00").replace(
            tzinfo=None
        )
    except ValueError:
        raise Unfounded("no_day") from None
    named = times_in(message.own, said) or times_in(f"{message.before} {message.reply}", said)
    is_near = any(each.first - _MISREAD <= first <= each.last + _MISREAD for each in named)
    if not (said <= last <= said + _FARTHEST and first <= last and (is_near or (is_moved and not named))):
        raise Unfounded("no_day")
    return datetime.combine(first, clock), str(last) if last > first else ""
