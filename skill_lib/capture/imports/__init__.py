"""`import`: another service's data export goes through capture, at its own dates.

The file is read to its end before anything is written, so a bad one changes nothing. Its turns wait in a
temporary database, from which they come oldest first.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from datetime import datetime, timezone
from pathlib import Path

from skill_lib.capture import facts
from skill_lib.capture.harvest import statements_of
from skill_lib.capture.imports.archive import GIVE_AN_EXPORT, conversations_in
from skill_lib.capture.imports.learning import Learning
from skill_lib.capture.imports.ledger import Ledger, alone, reached_before
from skill_lib.capture.imports.report import Imported
from skill_lib.capture.imports.services import read_chat
from skill_lib.capture.judge import Judge
from skill_lib.notes.entries import Entry, as_text, digest, masked_ends
from skill_lib.search import Library
from skill_lib.store.errors import BadInput, Unavailable
from skill_lib.store.host import Turn
from skill_lib.store.journal import IMPORT
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress

_BATCH_TURNS, _BATCH_CHARS = 500, 2_000_000  # more is quicker, and is more to do again after a kill
# The embedding model tells changes better, and makes an import several times as slow and as large in memory.
_EMBEDDED_BYTES = 10_000_000
_REPLY_END_CHARS = 600  # the log keeps a reply's start, and capture reads the question at its end

Stages = Callable[[str], AbstractContextManager[Progress | None]]  # a progress bar for each label


def import_export(library: Library, file: Path, *, dry_run: bool, stages: Stages | None) -> Imported:
    # With no name, SQLite deletes the file as it opens it, so a kill leaves no chat behind.
    with closing(sqlite3.connect("")) as spool, nullcontext() if dry_run else alone(library.workspace):
        try:
            return _Import(library, spool, stages or (lambda _: nullcontext()), dry_run=dry_run).run(file)
        except sqlite3.OperationalError as error:
            cause = Phrase("The temporary folder cannot hold the chats: {error}.", error=error)
            raise Unavailable(cause, "Free some disk space, then try again.") from error


class _Import:
    def __init__(self, library: Library, spool: sqlite3.Connection, stages: Stages, *, dry_run: bool) -> None:
        self._library, self._workspace, self._spool = library, library.workspace, spool
        self._stages = stages
        self._done, self._bytes = Imported(dry_run), 0

    def run(self, file: Path) -> Imported:
        workspace, done = self._workspace, self._done
        with self._stages(Phrase("Reading the export")) as progress:
            ledger = Ledger(workspace, self._spool_new_turns(file, progress))
        if not (done.messages or (ledger.is_unfinished and not done.dry_run)):
            return done

        def is_ours(entry: Entry) -> bool:
            return str(entry.source).startswith(f"{ledger.source} ")

        judge = Judge(
            self._library.finder.embedder if self._bytes <= _EMBEDDED_BYTES else None, workspace.warn
        )
        learning = Learning(self._library, judge, is_ours, done.first or workspace.now().date())
        if not done.dry_run:
            ledger.begin(f"{done.service}, {done.first} – {done.last}")
        with self._stages(Phrase("Reading messages")) as progress:
            self._learn(learning, judge, ledger, progress)
        if done.dry_run:
            return done
        with workspace.change(IMPORT, undoable=False):
            learning.put_behind_newer()
        ledger.advance({}, is_finished=True)
        self._library.refresh_index()
        with self._stages(Phrase("Reading notes")) as progress:
            self._library.finder.refresh(progress)  # or the next turn would have to
        done.facts = list(filter(is_ours, self._library.facts()))
        done.events, done.change = list(filter(is_ours, self._library.events.entries())), ledger.change()
        return done

    def _spool_new_turns(self, file: Path, progress: Progress | None) -> str:
        """Returns a name that is the same for as long as the export is."""
        done, reached, name = self._done, reached_before(self._workspace), ""
        self._spool.execute("CREATE TABLE turns (time REAL, chat, text, before, reply)")
        for conversation, position, self._bytes in conversations_in(file):
            if progress:
                progress(position, self._bytes)
            chat = read_chat(conversation)
            if chat is None:
                done.skipped += 1
                continue
            done.service = chat.service
            if not chat.turns:
                continue
            key = digest(f"{chat.id or chat.turns[0][:2]}")
            name = digest(f"{name}{key}{chat.turns[-1].when}")
            turns = [turn for turn in facts.on_the_record(self._library, chat.turns) if turn.text.strip()]
            new = [turn for turn in turns if turn.when.timestamp() > reached.get(key, 0)]
            self._spool.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", _rows(key, new))
            reached[key] = max(reached.get(key, 0), chat.turns[-1].when.timestamp())  # it may be there twice
            done.conversations += bool(new)
            done.messages += len(new)
            done.repeats += len(turns) - len(new)
        if done.skipped and not done.service:
            raise BadInput(
                Phrase("{path} holds no conversation of ChatGPT or Claude.", path=file), GIVE_AN_EXPORT
            )
        if done.messages:
            ends = self._spool.execute("SELECT min(time), max(time) FROM turns").fetchone()
            done.first, done.last = (self._workspace.local(_moment(time)).date() for time in ends)
        return f"{done.service.lower()}-{name[:6]}"

    def _learn(self, learning: Learning, judge: Judge, ledger: Ledger, progress: Progress | None) -> None:
        library, count = self._library, 0
        for turns, reached in self._batches(ledger.source):
            heard = list(facts.as_heard(library, turns))
            found = learning.harvest([said for turn in heard for said in statements_of(turn, judge)])
            if self._done.dry_run:
                self._done.facts += (e for e in found.facts if not library.holds(e.text, str(e.tag)))
                self._done.events += found.events
            else:
                facts.log(library, heard)
                with self._workspace.change(IMPORT, undoable=False):
                    facts.save(library, heard, found, quiet=False)
                ledger.advance(reached)
            count += len(turns)
            if progress:
                progress(count, self._done.messages)

    def _batches(self, source: str) -> Iterator[tuple[list[Turn], dict[str, float]]]:
        turns, reached, size = list[Turn](), dict[str, float](), 0
        for time, chat, text, before, reply in self._spool.execute("SELECT * FROM turns ORDER BY time"):
            turns.append(Turn(text, _moment(time), before, reply, source))
            reached[chat], size = time, size + len(text)
            if len(turns) == _BATCH_TURNS or size > _BATCH_CHARS:
                yield turns, reached
                turns, reached, size = [], {}, 0
        if turns:
            yield turns, reached


def _rows(chat: str, turns: list[Turn]) -> Iterator[tuple[float, str, str, str, str]]:
    """One turn's reply stands before the next, and is masked once."""
    replies = {text for turn in turns for text in (turn.before, turn.reply)}
    ends = {text: masked_ends(text, _REPLY_END_CHARS) for text in replies}
    for turn in turns:
        yield turn.when.timestamp(), chat, as_text(turn.text), ends[turn.before], ends[turn.reply]


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, timezone.utc)
