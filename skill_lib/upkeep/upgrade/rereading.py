"""The conversation log, read again for facts and dates. Format 1 kept whole messages, and no change."""

from typing import NamedTuple

from skill_lib.capture.harvest import LASTS, Harvest, harvest, statements_of, unseen
from skill_lib.capture.judge import Judge
from skill_lib.notes.agenda import last_day
from skill_lib.notes.entries import Entry, parse_entry
from skill_lib.notes.notebook import Notebook
from skill_lib.store import layout
from skill_lib.store.host import Turn
from skill_lib.text.learned.statements import LASTING
from skill_lib.text.markdown import lines_of
from skill_lib.upkeep.upgrade.filing import SURELY_NOT, highest_chance, move_to_archive

_HOMES = ("preferences", "entities")


class Reread(NamedTuple):
    found: Harvest
    outdone: list[Entry]  # whole messages, whose place the new facts take


def read(notebook: Notebook, turns: list[Turn], judge: Judge) -> Reread:
    workspace, gone = notebook.workspace, notebook.corrections.superseded()
    if not workspace.config["capture.enabled"]:
        return Reread(Harvest([], [], {}), [])
    turns = [turn for turn in turns if not gone.has(turn.text)]
    messages = {turn.source: turn.text for turn in turns}
    # One that was edited is the owner's. One that we cannot judge either way stays, too.
    old = [
        entry
        for home in _HOMES
        for entry in notebook.part(home).entries()
        if entry.is_captured
        and entry.text == messages.get(entry.source)
        and not SURELY_NOT < highest_chance(entry.text, judge, *LASTING) <= LASTS
    ]
    said, again = (
        [each for turn in turns for each in statements_of(turn, judge)],
        {entry.source for entry in old},
    )
    new = set(map(id, unseen(workspace, said)))
    held = {entry.source for entry in notebook.facts()} - again
    kept = again | held
    facts, events, taken = harvest(
        notebook, [each for each in said if id(each) in new or each.turn.source in kept], judge, old
    )
    same = {(fact.source, fact.text) for fact in facts if not (fact.marks.follows or fact.marks.corrects)}
    staying = held | {entry.source for entry in old if (entry.source, entry.text) in same}
    today = workspace.now().date()
    found = Harvest(
        [fact for fact in facts if fact.source not in staying],
        [e for e in events if last_day(e) >= today],
        taken,
    )
    return Reread(found, [entry for entry in old if entry.source not in staying])


def write(notebook: Notebook, reread: Reread) -> None:
    outdone = {(entry.source, entry.text) for entry in reread.outdone}
    for path in (layout.PREFERENCES, layout.ENTITIES):
        lines = lines_of(notebook.workspace.read_or_skip(path))
        if leaving := [line for line in lines if ((its := parse_entry(line)).source, its.text) in outdone]:
            move_to_archive(notebook, path, leaving)
    notebook.record_all(reread.found.facts)
    notebook.events.enter(reread.found.events)
