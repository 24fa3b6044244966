"""Format 1 made a task of nearly every turn, and copied chat into core. Only what we wrote is moved."""

from datetime import timedelta

from skill_lib.capture import rules
from skill_lib.capture.harvest import LASTS
from skill_lib.capture.judge import Judge
from skill_lib.capture.work import Tracker
from skill_lib.notes.core import CHECKPOINT
from skill_lib.notes.entries import Entry, copied_from, parse_entry
from skill_lib.notes.handoffs import MOST_ROLLING, TO_DO_IDLE
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task, best_match
from skill_lib.store import layout
from skill_lib.store.host import Turn
from skill_lib.store.words import in_every_language
from skill_lib.text.learned.statements import LASTING
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.copies import Copies, WholeWords, is_conversation

ONE_CONVERSATION = timedelta(hours=1)
SURELY_NOT = 0.2


def real_tasks(notebook: Notebook, turns: list[Turn], judge: Judge) -> list[Task]:
    """What the turns would leave open today, newest first. With no log, the cards stand for the turns."""
    workspace, cards = notebook.workspace, notebook.handoffs.tasks()
    turns = turns or [_as_turn(card, notebook) for card in reversed(cards) if _is_from_talk(card)]
    oldest, tasks, last = workspace.now() - TO_DO_IDLE, list[Task](), None
    for turn in (turn for turn in turns if turn.when > oldest):
        last = last if last and turn.when - last.when < ONE_CONVERSATION else None
        for name, task, is_done in Tracker(tasks, turn, last, judge).changes():
            others = [other for other in tasks if other.name != name]
            tasks = [task, *others][:MOST_ROLLING] if task and not is_done else others
        last = turn
    done = tuple(in_every_language("handoff.done"))
    closed = [task for task in notebook.handoffs.history() if "".join(task.remarks).endswith(done)]
    settled = [*closed, *(card for card in cards if not _is_from_talk(card))]
    return [task for task in tasks if not best_match(settled, task.name)]


def replace_tasks(notebook: Notebook, real: list[Task], turns: list[Turn]) -> None:
    logged = "\n".join(f"{turn.text}\n{turn.reply}" for turn in turns).replace("*", "")

    def is_replaced(card: Task) -> bool:
        # The log keeps only the start of a reply, so a card may know a next step that the log has lost.
        return card.heard_next.replace("*", "").rstrip("…") in logged or bool(best_match(real, card.name))

    handoffs = notebook.handoffs
    leaving = [card for card in handoffs.tasks() if _is_from_talk(card) and is_replaced(card)]
    if {card.name for card in leaving} != {task.name for task in real}:
        handoffs.file_away(leaving, real[::-1])
        names, fresh = {task.name for task in real}, handoffs.tasks(without_idle=True)
        handoffs.file_away([task for task in handoffs.tasks() if task.name in names and task not in fresh])


def chat_copies(notebook: Notebook, judge: Judge) -> list[Entry]:
    """What a checkpoint took from chat. What lasts in it is captured anew, to where it can change."""
    if not (ours := [entry for entry in notebook.facts() if entry.tag == CHECKPOINT]):
        return []
    said, written = dict[str, str](), set[str]()
    for path, lines in Copies.of(notebook.workspace).notes.items():
        for line in filter(None, lines):
            if is_conversation(path) or (entry := parse_entry(line)).is_captured:
                said[copied_from(line)] = line
            elif entry.tag != CHECKPOINT:
                written.add(copied_from(line))

    def is_junk(entry: Entry) -> bool:
        if not (message := said.get(entry.source or "", "")) and entry.source in written:
            return False
        is_read_again = notebook.workspace.config["capture.enabled"] and WholeWords(entry.text).is_in(message)
        return is_read_again or highest_chance(entry.text, judge, *LASTING) < LASTS

    return list(filter(is_junk, ours))


def close_false_errors(notebook: Notebook, judge: Judge) -> None:
    for lesson in notebook.errors.entries():
        source = lesson.fields.get("source")
        was_heard = source and Entry("", source=source.value).is_captured
        if (
            was_heard
            and lesson.is_open
            and highest_chance(lesson.summary, judge, "error", "rule") < SURELY_NOT
        ):
            notebook.errors.set_fields(lesson, {"Status": "wont_fix"})


def move_to_archive(notebook: Notebook, entries: list[Entry]) -> None:
    wanted = {(entry.source, entry.text) for entry in entries}

    def is_wanted(line: str) -> bool:
        return ((entry := parse_entry(line)).source, entry.text) in wanted

    def without(note: str) -> str:
        return text_of([line for line in lines_of(note) if not is_wanted(line)])

    for path in (layout.CORE, layout.OBSERVATIONS, layout.PREFERENCES, layout.ENTITIES):
        if leaving := list(filter(is_wanted, lines_of(notebook.workspace.read_or_skip(path)))):
            notebook.archive.keep(leaving, path)
            notebook.workspace.edit(path, without)


def highest_chance(message: str, judge: Judge, *kinds: str) -> float:
    """That any statement in it is of those kinds. What the owner asked to have remembered is of any."""
    chances = (
        1.0 if words.requested else statement.reading.chance(*kinds)
        for words in rules.own_words(message)
        for statement in judge.statements(words)
    )
    return max(chances, default=0.0)


def _is_from_talk(task: Task) -> bool:
    return bool(task.since) and not (task.progress or task.next or task.remarks or task.said)


def _as_turn(card: Task, notebook: Notebook) -> Turn:
    return Turn(
        card.name, notebook.workspace.local(card.updated), reply=card.since[0].text.partition(" → ")[2]
    )
