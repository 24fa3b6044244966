"""To the present format, as one change that `undo` reverses. docs/migrating.md says what it does."""

from typing import NamedTuple

from skill_lib.capture.harvest import Harvest
from skill_lib.capture.judge import Judge
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task
from skill_lib.store.errors import MemorySystemError, named_os_errors
from skill_lib.store.host import Turn
from skill_lib.store.phrase import Phrase
from skill_lib.upkeep.copies import Copies
from skill_lib.upkeep.upgrade import filing, rereading
from skill_lib.upkeep.upgrade.corrections import write_into_notes

_WITH_STATEMENTS = 2


class _Plan(NamedTuple):
    tasks: list[Task]
    leaving: list[Entry]
    found: Harvest


def upgrade(notebook: Notebook) -> None:
    """If it fails, the workspace is read as it is, and the next command tries again."""
    try:
        with named_os_errors():
            if notebook.workspace.config.format_version < _WITH_STATEMENTS:
                _from_format_1(notebook)
            _from_format_2(notebook)
    except MemorySystemError as error:
        notebook.workspace.warn(
            Phrase("The notes could not be brought to this release's format yet. {error}", error=error)
        )


def _from_format_2(notebook: Notebook) -> None:
    """No note changes, so there is nothing to undo."""
    with notebook.workspace.unjournalled():
        notebook.prepare_for_git()
        notebook.workspace.config.mark_format()


def _from_format_1(notebook: Notebook) -> None:
    workspace, judge = notebook.workspace, Judge()
    with workspace.unjournalled():  # fails at once where nothing can be written
        turns = _logged_turns(notebook)
    plan = _plan(notebook, turns, judge)  # takes seconds, for which no other writer should wait
    with workspace.unjournalled():
        if workspace.config.format_version >= _WITH_STATEMENTS:  # another process was faster
            return
        if not set(turns) <= set(now := _logged_turns(notebook)):  # something was forgotten meanwhile
            plan = _plan(notebook, now, judge)
        with workspace.change("upgrade"):
            write_into_notes(notebook, Copies.of(workspace))
            filing.close_false_errors(notebook, judge)
            filing.replace_tasks(notebook, plan.tasks, turns)
            filing.move_to_archive(notebook, plan.leaving)
            notebook.record_all(plan.found.facts)
            notebook.events.enter(plan.found.events)
        plan.found.remember(workspace)
        workspace.config.mark_format(_WITH_STATEMENTS)
    notebook.refresh_index()


def _plan(notebook: Notebook, turns: list[Turn], judge: Judge) -> _Plan:
    copies = filing.chat_copies(notebook, judge)
    found, outdone = rereading.read(notebook, turns, judge, copies)
    return _Plan(filing.real_tasks(notebook, turns, judge), copies + outdone, found)


def _logged_turns(notebook: Notebook) -> list[Turn]:
    turns: list[Turn] = []
    for _, _, entry in notebook.conversation.lines():
        if entry.tag == OWNER:
            when = notebook.workspace.local(entry.when)
            before = turns[-1].reply if turns and when - turns[-1].when < filing.ONE_CONVERSATION else ""
            turns.append(Turn(entry.text, when, before, source=entry.source or "chat"))
        elif entry.tag == ASSISTANT and turns and entry.source == turns[-1].source:
            turns[-1] = turns[-1]._replace(reply=entry.text)
    return turns
