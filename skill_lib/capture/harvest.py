"""Which of the owner's statements become facts and events, and under which tag."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.changes import LIKELY, Effect, Known
from skill_lib.capture.events import Coming
from skill_lib.capture.judge import Judge
from skill_lib.notes.entries import Entry, flatten
from skill_lib.notes.identity import identity
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.threads import has_ended
from skill_lib.store.host import Turn
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon
from skill_lib.text.learned.statements import LASTING, Statement

_STATE = "captured"
LASTS = 0.7  # the chance from which a statement is taken to last
# What capture needs. Higher means less junk and more misses; a miss is still in the conversation log. Missing
# an allergy costs more than keeping a joke about one, and many a joke sounds like a wish or a decision.
_NEEDED, _IF_VITAL, _OTHERWISE = {"health": 0.55, "like": LASTS, "self": LASTS, "rule": 0.8}, 0.3, 0.9
# Less is needed of what may change a fact, so that the old one does not stand alone.
_BY_CHANGE, _BY_LINK = 0.3, 1.6
_IF_IT_ENDS, _ON_WORK = 0.5, 0.5
_WORTH_WEIGHING = 0.01
_MOVES = 0.05  # from this chance of a change, it goes to the old fact's home
VITAL = lexicon.pattern("(?i){vital}")
TAGS = {
    **{"rule": "instruction", "like": "preference", "health": "profile", "self": "profile", "who": "entity"},
    **{"decided": "decision", "error": "error", "learned": "learning", "wish": "feature"},
}


class Said(NamedTuple):
    turn: Turn
    statement: Statement
    requested: bool


class Harvest(NamedTuple):
    facts: list[Entry]
    events: list[Entry]
    taken: dict[str, float]  # when each of their statements was said

    def remember(self, workspace: Workspace) -> None:
        workspace.save_state(_STATE, workspace.load_state(_STATE) | self.taken)


def statements_of(turn: Turn, judge: Judge) -> Iterator[Said]:
    for words in rules.own_words(turn.text):
        for statement in judge.statements(words, turn.before):
            if words.requested or statement.reading.worth > _WORTH_WEIGHING:
                yield Said(turn, statement, words.requested)


def unseen(workspace: Workspace, said: list[Said]) -> Iterator[Said]:
    """Not from a message that was read before, so that a fact that was undone or deleted stays gone."""
    seen = workspace.load_state(_STATE) if said else {}
    for each in said:
        lasts = (seen.get(identity(text)) for text in (each.statement.text, each.turn.text))
        last = max((last for last in lasts if isinstance(last, float)), default=None)
        if last is None or (each.turn.dated and each.turn.when.timestamp() > last):
            yield each


def harvest(notebook: Notebook, said: list[Said], judge: Judge, without: Iterable[Entry] = ()) -> Harvest:
    """It writes nothing. `without` names entries that are to count as gone."""
    if not said:
        return Harvest([], [], {})
    ignored = set(without)
    facts = [fact for fact in notebook.facts() if not (ignored and fact in ignored)]
    known = Known(facts, notebook.corrections, judge)
    return reap(notebook, said, known, Coming(notebook, judge, min(each.turn.when.date() for each in said)))


def reap(notebook: Notebook, said: list[Said], known: Known, coming: Coming) -> Harvest:
    """What it finds joins `known` and `coming`."""
    found = Harvest([], [], {})
    for each in said:
        if event := coming.entry_for(each.statement, each.turn):
            found.events.append(event)
        if fact := _fact(each, known):
            found.facts.append(fact)
            if notebook.home(fact.tag).kind.has_entries:
                known.add(fact._replace(when=each.turn.when.replace(tzinfo=None)))
        if event or fact:
            found.taken[identity(each.statement.text)] = each.turn.when.timestamp()
    return found


def _fact(said: Said, known: Known) -> Entry | None:
    turn, (text, reading, _), requested = said
    lasting, kind = reading.chance(*LASTING), reading.likeliest(*LASTING)
    if not requested and lasting < _WORTH_WEIGHING:
        return None
    is_lesson = kind in ("error", "learned", "wish")
    effect = Effect() if is_lesson else known.effect_of(said.statement, turn.when, turn.source)
    needed = _IF_VITAL if VITAL.search(text) else _NEEDED.get(kind, _OTHERWISE)
    if has_ended(Entry(text, turn.when, TAGS[kind]), date.max):  # a wrong one soon leaves by itself
        needed = min(needed, _IF_IT_ENDS)
    if effect.beside and reading.chance("todo", "step", "done", "event") < _ON_WORK:
        needed -= _BY_CHANGE * reading.changes + _BY_LINK * effect.changes
    if not requested and (effect.is_repeat or lasting < needed):
        return None
    if not requested and turn.text.startswith(text):
        text = rules.with_question(text, turn.before)
    about = (effect.beside and effect.beside.marks.about) or reading.topic
    marks = effect.marks._replace(kind=kind, about=about)
    return Entry(flatten(text), turn.when, _tag(said, kind, effect), turn.source, marks=marks)


def _tag(said: Said, kind: str, effect: Effect) -> str:
    text, reading, _ = said.statement
    # A fact that the owner asks to keep is no error of the agent's, nor a wish, unless it clearly is.
    if said.requested and kind in ("error", "wish") and reading.chance(kind) < LASTS:
        return "insight"
    if kind == "health" and VITAL.search(text):
        return "preference"
    moves = effect.changes > (LIKELY if kind == "rule" else _MOVES)
    old = effect.beside.tag if effect.beside and moves else None
    if old == "instruction" == TAGS[kind]:
        return old
    if old in ("preference", "instruction", "profile"):
        return "profile" if old == "profile" else "preference"
    return "preference" if kind == "health" and reading.topic == "food" else TAGS[kind]
