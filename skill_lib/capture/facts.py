"""What happens to the owner's turns: each is logged, and a fact in one goes to its home."""

import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.judge import Judge, Verdict
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, as_text, flatten
from skill_lib.notes.identity import identity
from skill_lib.search import Library
from skill_lib.search.semantic.models import Embedder
from skill_lib.store.errors import OverLimit, Unreadable
from skill_lib.store.host import SILENT_REPLIES, Turn
from skill_lib.store.workspace import Progress
from skill_lib.text.markdown import without_inline_files
from skill_lib.text.sentences import goes_off_the_record, is_off_the_record

_STATE = "captured"
_BATCH = 64


class Captured(NamedTuple):
    tag: str
    text: str
    source: str
    when: datetime
    path: str = ""  # empty in a dry run


class _Fact(NamedTuple):
    turn: Turn
    text: str
    tag: str
    key: str  # of the owner's words alone, so the same whoever read the message


def take_turns(
    library: Library,
    turns: Iterable[Turn],
    embedder: Embedder | None = None,
    *,
    dry_run: bool = False,
    on_request: bool = False,
    progress: Progress | None = None,
) -> list[Captured]:
    """Log the turns and save their facts, as one change. A turn that comes again adds nothing.

    `on_request` is for a command, which captures even where `capture.enabled` is off.
    """
    workspace = library.workspace
    heard = list(_heard(library, turns))
    failure = None
    if not dry_run:
        try:
            _log(library, heard)
        except (Unreadable, OverLimit) as error:  # a spoiled log must not cost the facts too
            failure = error
    wanted = on_request or workspace.config["capture.enabled"]
    facts = list(_facts(heard, Judge(embedder, workspace.warn), progress)) if wanted else []
    captured = _preview(library, facts) if dry_run else _save(library, facts, quiet=not on_request)
    if failure:
        raise failure
    return captured


def spoken(library: Library, text: str) -> str:
    """The text without what we or the host put round it; empty if no person wrote it."""
    return without_inline_files(rules.without_injected(library.host.spoken(text))).strip()


def answered(library: Library, reply: str) -> str:
    """A reply as the owner was shown it; empty if the agent chose to say nothing."""
    shown = spoken(library, rules.without_reasoning(reply))
    return "" if shown in SILENT_REPLIES else shown


def on_the_record(library: Library, turns: Iterable[Turn]) -> Iterator[Turn]:
    """One conversation's turns, with those emptied that the owner asked not to be kept."""
    last, was_withheld = "", False
    for turn in turns:
        text = spoken(library, turn.text)
        is_withheld = is_off_the_record(text) or goes_off_the_record(last)
        if is_withheld:
            yield Turn("", turn.when)
        else:
            yield turn._replace(before="") if was_withheld else turn
        last, was_withheld = text, is_withheld


def _heard(library: Library, turns: Iterable[Turn]) -> Iterator[Turn]:
    """The turns with only what was typed, no secret, and nothing that the owner had forgotten."""
    for turn in turns:
        when, text = library.workspace.local(turn.when), as_text(spoken(library, turn.text))
        if not text or library.forgotten.covers(text, turn.sent):
            continue
        replies = (as_text(answered(library, part)) for part in (turn.before, turn.reply))
        before, reply = ("" if library.forgotten.is_echoed(part, text, when) else part for part in replies)
        # One value on the log's line and on the entry is how `forget` and `correct` find one from the other.
        mark = zlib.crc32(f"{when.timestamp()}{text}".encode())
        yield Turn(text, when, before, reply, f"{turn.source} #{mark:08x}", turn.dated)


def _log(library: Library, turns: list[Turn]) -> None:
    library.conversation.expire()
    if library.workspace.config["log.enabled"]:
        library.conversation.add(
            Entry(text, turn.when, tag, turn.source)
            for turn in turns
            for tag, text in ((OWNER, turn.text), (ASSISTANT, turn.reply))
        )


def _facts(turns: list[Turn], judge: Judge, progress: Progress | None) -> Iterator[_Fact]:
    for start in range(0, len(turns), _BATCH):
        batch = [
            (turn, said) for turn in turns[start : start + _BATCH] for said in rules.statements(turn.text)
        ]
        messages = [(said.text, turn.before) for turn, said in batch]
        for (turn, said), verdict in zip(batch, judge.verdicts(messages), strict=True):
            if said.requested or verdict.keep:
                text = said.text if said.requested else rules.with_question(said.text, turn.before)
                yield _Fact(turn, flatten(text), _tag(verdict, said), identity(said.text))
        if progress:
            progress(min(start + _BATCH, len(turns)), len(turns))


def _tag(verdict: Verdict, said: rules.Statement) -> str:
    """A fact that the owner asks to keep is no error of the agent's, nor a wish, unless it clearly is."""
    unsure = said.requested and verdict.tag in ("error", "feature") and not verdict.keep
    return "insight" if unsure else verdict.tag


def _unseen(facts: list[_Fact], seen: dict[str, float]) -> Iterator[_Fact]:
    """Notes in `seen` when each fact was last said, so that one that was undone or deleted stays gone."""
    for fact in facts:
        said, last = fact.turn.when.timestamp(), seen.get(fact.key)
        if not isinstance(last, float) or (fact.turn.dated and said > last):
            seen[fact.key] = said
            yield fact


def _preview(library: Library, facts: list[_Fact]) -> list[Captured]:
    new: dict[str, Captured] = {}
    for turn, text, tag, _ in _unseen(facts, library.workspace.load_state(_STATE)):
        if not library.holds(text, tag):
            new.setdefault(identity(text), Captured(tag, text, turn.source, turn.when))
    return list(new.values())


def _save(library: Library, facts: list[_Fact], *, quiet: bool) -> list[Captured]:
    if not facts:
        return []
    workspace, covers = library.workspace, library.forgotten.covers
    with workspace.unjournalled():
        seen = workspace.load_state(_STATE)
        # `forget` may have run while the judge was at work.
        facts = [fact for fact in facts if not covers(fact.turn.text, fact.turn.sent)]
        facts = list(_unseen(facts, seen))
        with workspace.change("capture", quiet=quiet):
            results = library.record_all([Entry(f.text, f.turn.when, f.tag, f.turn.source) for f in facts])
        workspace.save_state(_STATE, seen)
    return [
        Captured(fact.tag, saved.text, fact.turn.source, fact.turn.when, saved.path)
        for fact, saved in zip(facts, results, strict=True)
        if saved.added
    ]
