"""What happens to the owner's turns: each is logged, and a fact in one goes to its home."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.harvest import Harvest, Said, harvest, statements_of, unseen
from skill_lib.capture.judge import Judge
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, as_text
from skill_lib.notes.identity import identity
from skill_lib.notes.marks import Marks
from skill_lib.search import Library
from skill_lib.search.semantic.models import Embedder
from skill_lib.store.errors import OverLimit, Unreadable
from skill_lib.store.host import SILENT_REPLIES, Turn
from skill_lib.store.workspace import Progress
from skill_lib.text.markdown import without_inline_files
from skill_lib.text.sentences import goes_off_the_record, is_off_the_record

_BATCH = 64


class Captured(NamedTuple):
    tag: str
    text: str
    source: str
    when: datetime
    path: str = ""  # empty in a dry run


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
    heard = list(as_heard(library, turns))
    failure = None
    if not dry_run:
        try:
            log(library, heard)
        except (Unreadable, OverLimit) as error:  # a spoiled log must not cost the facts too
            failure = error
    wanted = on_request or workspace.config["capture.enabled"]
    judge = Judge(embedder, workspace.warn)
    said = list(_read(heard, judge, progress)) if wanted else []
    found = harvest(library, list(unseen(workspace, said)), judge)
    captured = _preview(library, found) if dry_run else save(library, heard, found, quiet=not on_request)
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


def as_heard(library: Library, turns: Iterable[Turn]) -> Iterator[Turn]:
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


def log(library: Library, turns: list[Turn]) -> None:
    library.conversation.expire()
    if library.workspace.config["log.enabled"]:
        library.conversation.add(
            Entry(
                text, turn.when, tag, turn.source, marks=Marks(typed=rules.typed_mark(text) * (tag == OWNER))
            )
            for turn in turns
            for tag, text in ((OWNER, turn.text), (ASSISTANT, turn.reply))
        )


def _read(turns: list[Turn], judge: Judge, progress: Progress | None) -> Iterator[Said]:
    for done, turn in enumerate(turns, 1):
        yield from statements_of(turn, judge)
        if progress and (done % _BATCH == 0 or done == len(turns)):
            progress(done, len(turns))


def _preview(library: Library, found: Harvest) -> list[Captured]:
    new: dict[str, Captured] = {}
    for fact in found.facts:
        assert fact.tag and fact.source and fact.when
        if not library.holds(fact.text, fact.tag):
            new.setdefault(identity(fact.text), Captured(fact.tag, fact.text, fact.source, fact.when))
    return list(new.values())


def save(library: Library, turns: list[Turn], found: Harvest, *, quiet: bool) -> list[Captured]:
    workspace, covers = library.workspace, library.forgotten.covers
    if not (found.facts or found.events):
        return []
    with workspace.unjournalled():
        # `forget` may have run while the judge was at work.
        gone = {turn.source for turn in turns if covers(turn.text, turn.sent)}
        facts, events = (
            [_unquoted(e, covers) for e in entries if e.source not in gone] for entries in found[:2]
        )
        with workspace.change("capture", quiet=quiet):
            results = library.record_all(facts)
            library.events.enter(events)
        found.remember(workspace)
    return [
        Captured(str(fact.tag), saved.text, str(fact.source), workspace.local(fact.when), saved.path)
        for fact, saved in zip(facts, results, strict=True)
        if saved.added
    ]


def _unquoted(entry: Entry, is_forgotten: Callable[[str], bool]) -> Entry:
    was = entry.marks.was
    return entry._replace(marks=entry.marks._replace(was="")) if was and is_forgotten(was) else entry
