"""What is written of a turn: the task that it belongs to, its facts, and the buffer for a compaction."""

from collections.abc import Iterable

from skill_lib.capture.facts import answered, spoken, take_turns
from skill_lib.capture.judge import Judge
from skill_lib.capture.work import Tracker
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, masked_ends
from skill_lib.search import Library
from skill_lib.search.semantic.models import Embedder
from skill_lib.store.host import Turn
from skill_lib.store.state import PastRecall, RecallState
from skill_lib.store.workspace import Workspace
from skill_lib.turns.sessions import Session

_END_CHARS = 2_000  # of a long message, its start and its end are held for the buffer and the next turn
_RECALLS_KEPT = 50


def track_task(
    library: Library, session: Session, turn: Turn, embedder: Embedder | None, *, is_running: bool
) -> None:
    workspace, handoffs = library.workspace, library.handoffs
    with workspace.unjournalled():  # `forget` cannot come between the check and the write
        kept = _storable(library, turn)
        if not kept or _closed_a_task(workspace, turn):
            return
        last = _storable(library, session.recent[-1]) if session.recent else None
        tracker = Tracker(
            handoffs.tasks(), kept, last, Judge(embedder, workspace.warn), is_running=is_running
        )
        for name, task, is_done in tracker.changes():
            if task and is_done:
                with workspace.change("close a task", quiet=True):
                    handoffs.close(task, kept.source)
            else:
                handoffs.update(name, task, kept.source)


def keep_turn(
    library: Library, session: Session, turn: Turn, recalled: list[str], embedder: Embedder | None
) -> None:
    """Log the turn and capture its facts. `recalled` has the ids of the hits that it was given."""
    # Not the session's last answer, which may have been to someone else.
    turn = turn._replace(before=session.recent[-1].reply if session.recent else "")
    asked = masked_ends(spoken(library, turn.text), _END_CHARS)
    reply = masked_ends(answered(library, turn.reply), _END_CHARS)
    session.recent.append(Turn(asked, turn.when, reply=reply))
    saved = take_turns(library, [turn], embedder)
    if recalled:
        with RecallState.editing(library.workspace) as state:
            state.items = [*state.items, PastRecall(library.workspace.now(), recalled)][-_RECALLS_KEPT:]
    library.session_log.add("log_turn", recalled=len(recalled), saved=len(saved))


def fill_buffer(library: Library, turns: Iterable[Turn]) -> None:
    library.working_buffer.keep(
        Entry(text, library.workspace.local(turn.when), speaker)
        for turn in filter(None, (_storable(library, turn) for turn in turns))
        for speaker, text in ((OWNER, turn.text), (ASSISTANT, turn.reply))
        if text
    )


def _storable(library: Library, turn: Turn) -> Turn | None:
    """Without our own injected text, and without anything that the owner has had forgotten since."""
    text, forgotten = spoken(library, turn.text), library.forgotten
    if not text or forgotten.covers(text, turn.when):
        return None
    is_echo = forgotten.is_echoed(turn.reply, text, turn.when)
    return turn._replace(text=text, reply="" if is_echo else answered(library, turn.reply))


def _closed_a_task(workspace: Workspace, turn: Turn) -> bool:
    """If the agent ran `handoff done` in this turn, the words that asked for it must not open a new task."""
    for record in workspace.writer.journal.records():
        if record.at < turn.when.replace(microsecond=0):
            break
        if record.label == "handoff done" and not record.undone:
            return True
    return False
