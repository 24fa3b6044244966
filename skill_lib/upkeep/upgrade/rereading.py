"""The conversation log, read again for facts and dates. Format 1 kept whole messages, and no change."""

from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.harvest import LASTS, Harvest, harvest, statements_of, unseen
from skill_lib.capture.judge import Judge
from skill_lib.notes.agenda import last_day
from skill_lib.notes.entries import Entry, fingerprint
from skill_lib.notes.notebook import Notebook
from skill_lib.store.host import Turn
from skill_lib.text.learned.statements import LASTING
from skill_lib.upkeep.upgrade.filing import SURELY_NOT, highest_chance

_HOMES = ("preferences", "entities")


class Reread(NamedTuple):
    found: Harvest
    outdone: list[Entry]  # whole messages, whose place the new facts take


def read(notebook: Notebook, turns: list[Turn], judge: Judge, leaving: list[Entry]) -> Reread:
    """It writes nothing. The entries in `leaving` count as gone."""
    workspace, gone = notebook.workspace, notebook.corrections.superseded()
    if not workspace.config["capture.enabled"]:
        return Reread(Harvest([], [], {}), [])
    turns = [turn for turn in turns if not gone.has(turn.text)]
    outdone = _whole_messages(notebook, turns, judge)
    again = {entry.source for entry in outdone}
    held = {entry.source for entry in notebook.facts()} - again
    kept, captured = again | held, workspace.load_state("captured")

    def was_taken_back(turn: Turn) -> bool:
        names = (fingerprint(words.text) for words in rules.own_words(turn.text))
        return turn.source not in kept and any(name in captured for name in names)

    said = [each for turn in turns if not was_taken_back(turn) for each in statements_of(turn, judge)]
    new = set(map(id, unseen(workspace, said)))
    said = [each for each in said if id(each) in new or each.turn.source in kept]
    facts, events, taken = harvest(notebook, said, judge, outdone + leaving)
    same = {(fact.source, fact.text) for fact in facts if not (fact.marks.follows or fact.marks.corrects)}
    staying = held | {entry.source for entry in outdone if (entry.source, entry.text) in same}
    today, entered = workspace.now().date(), {event.source for event in notebook.events.written()}
    found = Harvest(
        [fact for fact in facts if fact.source not in staying],
        [event for event in events if last_day(event) >= today and event.source not in entered],
        taken,
    )
    return Reread(found, [entry for entry in outdone if entry.source not in staying])


def _whole_messages(notebook: Notebook, turns: list[Turn], judge: Judge) -> list[Entry]:
    """One that was edited is the owner's. One that we cannot judge either way stays, too."""
    messages = {turn.source: turn.text for turn in turns}
    return [
        entry
        for home in _HOMES
        for entry in notebook.part(home).entries()
        if entry.is_captured
        and entry.text == messages.get(entry.source or "")
        and not SURELY_NOT < highest_chance(entry.text, judge, *LASTING) <= LASTS
    ]
