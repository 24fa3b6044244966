"""`checkpoint`: the key facts of what is new go into core."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from skill_lib.capture.judge import Judge
from skill_lib.capture.model import BETTER_MODEL, ask, count_call, model_named
from skill_lib.notes.core import CHECKPOINT
from skill_lib.notes.entries import copied_from, parse_entry
from skill_lib.notes.kinds import KINDS
from skill_lib.search import Library
from skill_lib.search.citations import Citation, citable, is_bookkeeping, recency
from skill_lib.search.hits import TEXT_ID_LENGTH, Trait
from skill_lib.store import layout
from skill_lib.store.errors import OverLimit, Unavailable
from skill_lib.store.limits import MEMORY_FILE_CHARS
from skill_lib.store.state import Fault, State
from skill_lib.store.workspace import Workspace
from skill_lib.text.markdown import lines_of
from skill_lib.text.secrets import redact
from skill_lib.upkeep.checkpoint import llm, picking
from skill_lib.upkeep.checkpoint.picking import Fact
from skill_lib.upkeep.slim import slim

_LOOK_BACK = timedelta(days=7)  # a note written late, for an earlier day, is still new
_MOST_JUDGED = 1_000  # the newest, after an import or a long pause
# Every brief has these already, or they are what core has let go.
_NO_SOURCE = (
    *(kind.path for kind in KINDS if not kind.feeds_core),
    *(layout.HANDOFFS, layout.OLDER_HANDOFF, f"{layout.ARCHIVE}/from/"),
)


@dataclass
class CheckpointState(State):
    FILE = "checkpoint"
    at: datetime | None = None
    seen: list[str] = field(default_factory=list)  # the recent lines, by the text's part of their ids
    fault: Fault | None = None  # of the model


class Kept(NamedTuple):
    text: str
    source: str  # path:line of the line that bears it out
    home: str  # core, or observations when core has no room


class Checkpoint(NamedTuple):
    new_lines: int
    facts: list[Kept]
    by: str  # model or picking; empty when nothing was new
    dropped: int = 0  # facts from the model that their lines do not support
    fallback: str = ""  # why the model was not used, though one is set
    slimmed: int = 0  # entries moved out of MEMORY.md


class _Choice(NamedTuple):
    facts: Iterable[Fact]
    by: str
    dropped: int = 0
    failure: Unavailable | OverLimit | None = None


def checkpoint(library: Library) -> Checkpoint:
    """With nothing new it writes no fact and calls no model."""
    workspace = library.workspace
    state, today = CheckpointState.load(workspace), workspace.now().date()
    recent = _sources(library, min(state.at.date() if state.at else today, today - _LOOK_BACK), today)
    seen = set(state.seen)
    done, fault = Checkpoint(0, [], ""), state.fault
    if new := [line for line in recent if _key(line) not in seen]:
        judge = Judge(library.finder.embedder, workspace.warn)
        facts, by, dropped, failure = _choose(library, picking.ranked(new[-_MOST_JUDGED:], recent, judge))
        done = Checkpoint(len(new), _keep(library, facts), by, dropped, str(failure or ""))
        fault = None
        if isinstance(failure, Unavailable):  # the daily cap is no fault
            fault = Fault.from_error(workspace, failure, of=model_named(workspace))
    with CheckpointState.editing(workspace) as state:
        state.at, state.seen, state.fault = workspace.now(), sorted(set(map(_key, recent))), fault
    library.index_block.refresh()
    return done._replace(slimmed=_slim(library))


def _sources(library: Library, since: date, today: date) -> list[Citation]:
    days = (since.isoformat(), today.isoformat())
    chunks = (c for c in library.finder.chunks() if days[0] <= c.date <= days[1] and c.tag != CHECKPOINT)
    lines = sorted(citable(chunks, library.corrections.superseded()), key=recency)
    lines = [line for line in lines if "\n" not in line.text]  # a procedure is no key fact
    return [line for line in lines if not line.source.startswith(_NO_SOURCE) and not is_bookkeeping(line)]


def _key(line: Citation) -> str:
    return line.id[:TEXT_ID_LENGTH]


def _choose(library: Library, scored: list[tuple[float, Citation]]) -> _Choice:
    workspace, own = library.workspace, _Choice(picking.picked(scored), "picking")
    if workspace.config["reflect.enabled"]:  # it reads the chat, and one reading is paid for
        scored = [(score, line) for score, line in scored if not line.traits & Trait.SAID]
    if not (scored and workspace.config["llm"]):
        return own
    lines = sorted((line for _, line in scored[: llm.MOST_LINES]), key=recency)
    prompt = llm.prompt_for(lines, workspace.words)
    try:
        count_call(workspace)
        facts, dropped = llm.read_answer(ask(library, prompt, llm.SCHEMA).text, lines)
    except (Unavailable, OverLimit) as error:
        return own._replace(failure=error)
    if dropped and not facts:
        cause = "No fact from the model was supported by the line that it cited."
        return own._replace(dropped=dropped, failure=Unavailable(cause, BETTER_MODEL))
    return _Choice(facts, "model", dropped)


def _keep(library: Library, facts: Iterable[Fact]) -> list[Kept]:
    workspace = library.workspace
    with workspace.change("checkpoint"):
        known = [parse_entry(line).text for line in lines_of(library.core.read())]
        known += [entry.text for entry in library.preferences.entries()]
        known += [lesson.summary for lesson in library.errors.entries() if lesson.is_open]
        chosen: list[tuple[Fact, str]] = []
        for fact in facts:
            if len(chosen) == llm.MOST_FACTS:
                break
            if not picking.repeats(fact.text, known) and (mark := _mark(workspace, fact.line)):
                chosen.append((fact, mark))
                known.append(fact.text)
        return [_store(library, *each, spared=[fact.text for fact, _ in chosen]) for each in chosen]


def _mark(workspace: Workspace, line: Citation) -> str:
    """How `correct` and `forget` find the copy. Empty if the line went while the model was thinking."""
    written = lines_of(workspace.read_or_skip(line.source))[line.number - 1 : line.number]
    still_there = written and line.text.split()[0] in redact(written[0])
    return copied_from(written[0]) if still_there else ""


def _store(library: Library, fact: Fact, mark: str, spared: list[str]) -> Kept:
    when = datetime.combine(fact.line.day or library.workspace.now().date(), time())
    try:
        library.core.add(fact.text, CHECKPOINT, when, mark, spared=spared)
    except OverLimit:
        library.record(fact.text, CHECKPOINT, when, mark)
        return Kept(fact.text, fact.line.place, layout.OBSERVATIONS)
    return Kept(fact.text, fact.line.place, layout.CORE)


def _slim(library: Library) -> int:
    workspace = library.workspace
    if not workspace.config["slim.auto"] or len(workspace.read(layout.INDEX)) <= MEMORY_FILE_CHARS:
        return 0
    try:
        return sum(entry.archived for entry in slim(library, execute=True).entries)
    except OverLimit as error:  # `health` tells the owner
        workspace.warn(str(error))
        return 0
