"""What happens before and after a turn, for any host. The caller vouches that the speaker is the owner."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from skill_lib.capture import tool_lessons
from skill_lib.capture.facts import on_the_record, spoken
from skill_lib.notes.conversation import SILENCE
from skill_lib.notes.entries import shown
from skill_lib.search import Library
from skill_lib.search.quoting import TAG
from skill_lib.search.semantic.models import Embedder
from skill_lib.store import layout, sync
from skill_lib.store.errors import BadInput, MemorySystemError, named_os_errors
from skill_lib.store.host import ToolCall, Turn
from skill_lib.store.limits import RECALL_CHARS
from skill_lib.store.phrase import Phrase
from skill_lib.text.budget import clip, fence
from skill_lib.turns import keeping
from skill_lib.turns.given import Draft, Given, greeting, restored
from skill_lib.turns.reasons import Guesses
from skill_lib.turns.sessions import Session, Sessions

T = TypeVar("T")
Step = Callable[[], object]

# A turn that runs longer is put on the handoff before it ends. Sooner would more often split a task in
# two, since the answer helps to tell which task a turn belongs to.
_LONG_TURN = timedelta(seconds=20)
_NAME_CHARS = 500
_CONTEXT_CHARS = 100_000  # of a conversation, which a model is taken to have before it


class Runner:
    """How a turn's work is done. This one does it at once; a host with deadlines brings its own."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def write(self, *steps: Step, urgent: bool = False) -> None:
        """Run the steps in order. One that fails does not stop the next. A reply needs `urgent` ones."""
        with named_os_errors(), ExitStack() as stack:
            for step in reversed(steps):
                stack.callback(step)

    def search(self, find: Callable[[], T]) -> T | None:
        """None if the turn cannot wait for it."""
        return find()

    def embedder(self) -> Embedder | None:
        return self._library.finder.embedder

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """A fault before a reply becomes a warning beside it."""
        try:
            with named_os_errors():
                yield
        except MemorySystemError as error:
            self._library.workspace.warn(str(error))


class Turns:
    """One thread calls all of this."""

    def __init__(self, library: Library) -> None:
        self._library, self._workspace = library, library.workspace
        self.runner = Runner(library)
        self.sessions = Sessions(self._workspace)
        self._index_seen: object = None  # MEMORY.md as it was when our block was last checked
        self._is_filed = False  # nothing was said since the handoff was last filed

    def prepare(self, name: str) -> Session:
        """Bring our block in MEMORY.md up to date if a new brief is due, and else mend it if need be."""
        with self.runner.guarded():
            self._catch_up()
        library, session = self._library, self.sessions.renew(self.sessions.open(name))
        with self.runner.guarded():
            if session.brief is None and not session.index_is_fresh:
                session.index_is_fresh = True
                self._write(
                    library.handoffs.close_idle, library.index_block.refresh, self._see_index, urgent=True
                )
            elif self._index_seen != self._index_stamp():
                self._write(library.index_block.mend, self._see_index, urgent=True)
        with self.runner.guarded():
            if session.is_new:
                session.is_new = False
                self._write(partial(library.session_log.add, "log_start", afresh=True))
        return session

    def before(
        self, prompt: str, name: str, context: str | None, when: datetime | None, source: str
    ) -> Given:
        _check(name, prompt, context or "")
        draft, session = Draft(), Session()
        with self.runner.guarded():
            session = self.prepare(name)
            session.running = self._recordable(
                session, Turn(prompt, self._workspace.local(when), source=source)
            )
            session.is_on_handoff = False
            self._gather(draft, session, prompt, context, self._workspace.read_or_skip(layout.INDEX))
        session.recalled = [hit.id for hit in draft.quotes.hits] if draft.quotes else []
        session.warnings = draft.warnings = self._workspace.notices.untold
        return draft.given(self._workspace.words_or_default)

    def preview(self, prompt: str, name: str, context: str | None, *, why: bool) -> Given:
        _check(name, prompt, context or "")
        draft, words, guesses = Draft(), self._workspace.words_or_default, None
        with self.runner.guarded():
            session = self.sessions.renew(replace(self.sessions.get(name) or Session(may_be_older=True)))
            block = self._library.index_block
            index = (
                self._workspace.read_or_skip(block.path) if session.index_is_fresh else block.as_refreshed()
            )
            self._gather(draft, session, prompt, context, index)
            guesses = Guesses(self._library) if why else None
        draft.warnings = self._workspace.notices.untold
        reasons = draft.reasons(words, guesses.behind if guesses else lambda *_: ()) if why else ()
        return draft.given(words)._replace(reasons=tuple(reasons))

    def after(
        self,
        prompt: str,
        reply: str,
        name: str | None,
        when: datetime | None,
        source: str,
        *,
        served: bool,
        calls: Sequence[ToolCall] = (),
    ) -> None:
        _check("over" if name is None else name, prompt, reply)
        session = self.sessions.open(name) if name else Session()
        recalled = session.recalled if served else []
        if served:  # only now is it sure that the model has read these
            session.greeted, session.to_restore = True, False
            self._workspace.notices.settle(session.warnings)
        session.running, session.warnings, session.recalled = None, [], []
        if session.context is not None:
            session.context = f"{session.context}\n{prompt}\n{reply}"[-_CONTEXT_CHARS:]
        turn = Turn(prompt, self._workspace.local(when), reply=reply, source=source)
        kept = self._recordable(session, turn)
        self._keep(session, kept, recalled)
        session.last_asked = [turn._replace(reply="")]
        calls = list(calls) if kept.text else []
        if calls:
            self._write(
                partial(tool_lessons.keep_lessons, self._library, session.last_calls, calls, turn.when)
            )
        session.last_calls = calls[-tool_lessons.LOOK_BACK :]

    def after_failure(self, call: ToolCall) -> str:
        """What to add to the result of a tool call that failed; empty if nothing was learned of it."""
        if not self._workspace.config["recall.enabled"]:
            return ""
        lessons, fix_told = tool_lessons.lessons_for(self._library, call), self._library.errors.fix_told
        lines = [clip(f"- [{old.id}] {shown(old.summary)}{fix_told(old)}", RECALL_CHARS) for old in lessons]
        return fence(TAG, [self._workspace.say("tools.lessons"), *lines]) if lines else ""

    def end(self, name: str) -> None:
        _check(name)
        if session := self.sessions.get(name):
            if not session.started:  # else the host tells when the next one begins, and it may have
                self.sessions.drop(name)
            self._file()

    def before_compaction(self, name: str) -> None:
        """Keep the last exchanges, which the first turn after the compaction gets back."""
        if session := self.sessions.get(name):
            running = [session.running] if session.running else []
            self._write(
                lambda: keeping.fill_buffer(self._library, [*session.recent, *running]),
                partial(self._library.session_log.add, "log_compaction"),
            )

    def look_after(self, last_turn: datetime | None) -> None:
        """What is due with time alone, for a host to call every few seconds."""
        now = self._workspace.now()
        for session in self.sessions.all():
            if (turn := session.running) and now - turn.when > _LONG_TURN and not session.is_on_handoff:
                session.is_on_handoff, self._is_filed = True, False
                self._write(partial(keeping.track_task, self._library, session, turn, None, is_running=True))
        if not self._is_filed and last_turn and now - last_turn > SILENCE:
            self._file()

    def keep_unfinished(self) -> None:
        """The host is going in mid-turn: what the owner asked for is still the task."""
        for session in self.sessions.all():
            if session.running:
                self._keep(session, session.running, [], is_running=True)

    def take_warnings(self) -> str:
        """The warnings alone, which then count as told, for a host that can give the model nothing else."""
        draft = Draft(warnings=self._workspace.notices.untold)
        self._workspace.notices.settle(draft.warnings)
        return draft.given(self._workspace.words_or_default).beside

    def _gather(self, draft: Draft, session: Session, prompt: str, context: str | None, index: str) -> None:
        """`index` is MEMORY.md as the model will have it."""
        library = self._library
        session.brief = session.brief or library.brief(library.index_block.shown(index), without_idle=True)
        draft.brief = session.brief
        if context is not None:
            session.context = None
            session.greeted |= session.may_be_older and bool(context.strip())
        draft.greeting = [] if session.greeted else greeting(library)
        draft.restored = restored(library) if session.to_restore else []
        if self._workspace.config["recall.enabled"] and (prompt := spoken(library, prompt)):
            held = [draft.brief, *draft.greeting, *draft.restored, index, context or session.context or ""]
            before = "".join(turn.text for turn in session.last_asked)
            draft.quotes = self.runner.search(partial(library.finder.quotes, prompt, "\n".join(held), before))

    def _recordable(self, session: Session, turn: Turn) -> Turn:
        return list(on_the_record(self._library, [*session.last_asked, turn]))[-1]

    def _keep(self, session: Session, turn: Turn, recalled: list[str], *, is_running: bool = False) -> None:
        self._is_filed = False
        self._write(
            self._library.catch_up,
            lambda: keeping.track_task(
                self._library, session, turn, self.runner.embedder(), is_running=is_running
            ),
            lambda: keeping.keep_turn(self._library, session, turn, recalled, self.runner.embedder()),
        )

    def _file(self) -> None:
        library, self._is_filed = self._library, True
        filed = partial(library.session_log.add, "log_filed")
        self._write(
            library.catch_up,
            library.handoffs.file_open,
            library.working_buffer.clear,
            library.refresh_index,
            filed,
        )

    def _catch_up(self) -> None:
        if sync.has_news(self._workspace):
            self.runner.write(self._library.catch_up, urgent=True)

    def _write(self, *steps: Step, urgent: bool = False) -> None:
        self.runner.write(*steps, self.sessions.save, urgent=urgent)

    def _see_index(self) -> None:
        self._index_seen = self._index_stamp()

    def _index_stamp(self) -> object:
        with suppress(OSError):
            status = self._workspace.path(layout.INDEX).stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
        return "missing"


def _check(session: object, *messages: object) -> None:
    if not (isinstance(session, str) and 0 < len(session) <= _NAME_CHARS):
        raise BadInput(
            Phrase("{session!r:.60} cannot name a session.", session=session),
            Phrase("Give a text of 1 to {limit} characters.", limit=_NAME_CHARS),
        )
    for message in messages:
        if not isinstance(message, str):
            raise BadInput(
                Phrase("A message is a {kind}.", kind=type(message).__name__),
                'Give its text, or "" if it has none.',
            )
