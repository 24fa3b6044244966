"""Reflection: the owner's model reads finished conversations, and what it can show from them is kept."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from skill_lib.capture import model
from skill_lib.capture.model import BETTER_MODEL, BadReply, ModelState
from skill_lib.capture.reflection.messages import Message, messages_since, next_part
from skill_lib.capture.reflection.operations import Operation, Operations
from skill_lib.capture.reflection.reply import SCHEMA, operations_in
from skill_lib.capture.reflection.request import Known, Request, request_for
from skill_lib.capture.reflection.state import ReflectionState
from skill_lib.search import Library
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, Conflict, MemorySystemError, NotFound, OverLimit, Unavailable
from skill_lib.store.host import Check, Problem, Reply
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase
from skill_lib.store.state import Fault
from skill_lib.text.secrets import redact

Complete = Callable[[str], str | Reply]

PART_BYTES = 8_000  # of chat in one request: about 2,500 tokens, which a small local model has room for
_MOST_HALVINGS = 3  # of a part, after failures; a reply that was cut off then has less to say
_TRIES_IN_A_RUN = 2
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=5), timedelta(hours=6)  # it doubles with each failure
_TOLD_FROM = 3  # failures in a row
# A part that the model keeps failing on must not hold up all later ones.
_GIVEN_UP_FROM, _GIVEN_UP_AFTER = 6, timedelta(days=1)
_SHORT_ONES_WAIT = timedelta(hours=3)  # for each other, once half of the day's calls are used
_BEHIND_AFTER = timedelta(days=2)
_BYTES_IN_A_TOKEN = 3.5
_WRONG = ("malformed", "no_quote", "no_id")  # a reply with only such operations is asked for again


@dataclass
class Reflected:
    calls: int = 0
    messages: int = 0  # that the model read
    applied: list[Operation] = field(default_factory=list)
    dropped: list[Operation] = field(default_factory=list)
    waiting: int = 0  # messages, for a later run
    deferred: bool = False  # by the daily cap
    fault: str = ""


class Reflection:
    def __init__(self, library: Library) -> None:
        self._library, self._workspace = library, library.workspace

    @property
    def is_on(self) -> bool:
        return bool(self._workspace.config["reflect.enabled"])

    def run(
        self,
        complete: Complete | None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        dry_run: bool = False,
    ) -> Reflected:
        """Part by part, until none is left, the model fails or the cap is reached."""
        if not (complete or self.is_on):
            say = self._workspace.say
            raise BadInput(say("reflect.off"), say("reflect.off_fix"))
        complete, done, tries = complete or partial(model.ask, self._library, schema=SCHEMA), Reflected(), 0
        with self._session(since, dry_run=dry_run) as state:
            while part := self._next_part(state, since, until):
                try:
                    model.count_call(self._workspace)
                except OverLimit:
                    done.deferred = True
                    break
                try:
                    self._reflect_on(part, complete, state, done, dry_run=dry_run)
                    done.fault, tries = "", 0
                except Unavailable as error:
                    done.fault, tries = str(error), tries + 1
                    self._note_failure(state, error, part)
                    if tries == _TRIES_IN_A_RUN or not isinstance(error, BadReply):
                        break
                finally:
                    self._save(state, dry_run=dry_run)
            done.waiting = len(self._unread(state))
        return done

    def run_if_due(self, until: datetime, complete: Complete | None = None) -> Reflected | None:
        """For a host to call often, with the time up to which conversations are over."""
        if not self.is_on:
            return None
        workspace, state = self._workspace, ReflectionState.load(self._workspace)
        calls, cap = ModelState.load(workspace).calls_today(workspace), workspace.config["llm.daily_cap"]
        unread, pause = self._unread(state, until=until), timedelta()
        if state.fault and state.fault.of == model.model_named(workspace):
            pause = min(_FIRST_PAUSE * 2 ** min(max(state.failures - 2, 0), 10), _LONGEST_PAUSE)
        elif 2 * calls >= cap and 2 * sum(message.size for message in unread) < PART_BYTES:
            pause = _SHORT_ONES_WAIT
        if not unread or calls >= cap or (state.called and abs(workspace.now() - state.called) < pause):
            return None
        try:
            return self.run(complete, until=until)
        except Conflict:
            return None

    def prompt(self, since: datetime | None = None) -> str:
        """The next request, for any agent to answer; empty if nothing is waiting."""
        with self._session(since) as state:
            part = self._next_part(state, since, None)
            state.printed, prompt = request_for(self._library, part) if part else (None, "")
        return prompt

    def apply(self, answer: str, *, dry_run: bool = False) -> Reflected:
        """Take the answer to the last `prompt`. If it is of no use, that request still waits."""
        done = Reflected()
        with self._session(None, dry_run=dry_run) as state:
            if not state.printed:
                raise NotFound("No request is waiting for an answer.", "`reflect --prompt` prints the next.")
            try:
                self._take(answer, state.printed, state, done, dry_run=dry_run)
            except BadReply as error:
                raise BadInput(error.cause, "Nothing was changed. Answer the same prompt again.") from None
            done.waiting = len(self._unread(state))
        return done

    def figures(self) -> dict[str, Any]:
        state = ReflectionState.load(self._workspace)
        waiting = len(self._unread(state)) if self.is_on else 0
        return {"enabled": self.is_on, **self._cost(state), "waiting_messages": waiting}

    def summary(self) -> str:
        """The figures in a sentence; empty if it is off and was never used."""
        state = ReflectionState.load(self._workspace)
        is_used = self.is_on or state.usage.calls or state.usage.applied
        return self._workspace.say("health.reflection", **self._cost(state)) if is_used else ""

    def check(self) -> Check:
        if not self.is_on:
            return Check(self.summary(), [])
        workspace, state, say = self._workspace, ReflectionState.load(self._workspace), self._workspace.say
        faults, late, fault = [], [], state.fault
        if fault and state.failures >= _TOLD_FROM and fault.of == model.model_named(workspace):
            faults.append(Problem("reflection", say("reflect.failing", why=fault.cause), fault.fix))
        if unread := self._unread(state, until=workspace.now() - _BEHIND_AFTER):
            since = say("health.backlog", day=unread[0].when.date())
            late.append(Problem("backlog", since, say("health.backlog_fix")))
        return Check(self.summary(), faults, tuple(late))

    def _cost(self, state: ReflectionState) -> dict[str, int]:
        workspace = self._workspace
        return {
            **asdict(state.usage),
            "calls_today": ModelState.load(workspace).calls_today(workspace),
            "daily_cap": workspace.config["llm.daily_cap"],
        }

    @contextmanager
    def _session(self, since: datetime | None, *, dry_run: bool = False) -> Iterator[ReflectionState]:
        """A lock of its own, since the model takes too long to keep other writers waiting."""
        workspace = self._workspace
        with ExitStack() as held:
            workspace.writer.make_own_folder()
            try:
                held.enter_context(FileLock(workspace.path(layout.REFLECT_LOCK), wait=0))
            except Conflict:
                raise Conflict("Another reflection is running.", "Let it finish, then try again.") from None
            state = ReflectionState.load(workspace)
            if since:
                state.reopen(workspace.local(since), workspace.now())
            yield state
            self._save(state, dry_run=dry_run)

    def _save(self, state: ReflectionState, *, dry_run: bool) -> None:
        """A dry run leaves only its cost."""
        if not self._workspace.is_set_up:
            return
        if dry_run:
            usage, state = state.usage, ReflectionState.load(self._workspace)
            state.usage = usage
        state.save(self._workspace)

    def _unread(
        self, state: ReflectionState, since: datetime | None = None, until: datetime | None = None
    ) -> list[Message]:
        local, read = self._workspace.local, set(state.read)
        found = messages_since(self._library.conversation, since or state.starts_at(self._workspace.now()))
        return [m for m in found if m.key not in read and not (until and local(m.when) > until)]

    def _next_part(
        self, state: ReflectionState, since: datetime | None, until: datetime | None
    ) -> list[Message]:
        room = PART_BYTES >> min(state.failures, _MOST_HALVINGS)
        part, passed = next_part(self._unread(state, since, until), room)
        self._mark_read(state, [message.key for message in passed])
        return part

    def _mark_read(self, state: ReflectionState, keys: list[str]) -> None:
        state.advance(keys, self._unread(state), self._workspace.now())

    def _reflect_on(
        self,
        part: list[Message],
        complete: Complete,
        state: ReflectionState,
        done: Reflected,
        *,
        dry_run: bool,
    ) -> None:
        with self._workspace.unjournalled():
            request, prompt = request_for(self._library, part)
        done.calls, state.usage.calls, state.called = (
            done.calls + 1,
            state.usage.calls + 1,
            self._workspace.now(),
        )
        try:
            reply = model.as_reply(complete(prompt))
        except MemorySystemError as error:
            raise Unavailable(error.cause, error.fix) from error
        except Exception as error:  # the caller's own function
            cause = Phrase("The model could not be asked: {why}.", why=redact(repr(error))[:200])
            raise Unavailable(cause, "Reflection tries again at its next run.") from error
        state.usage.input_tokens += reply.input_tokens or _tokens_in(prompt)
        state.usage.output_tokens += reply.output_tokens or _tokens_in(reply.text)
        self._take(reply.text, request, state, done, dry_run=dry_run)

    def _take(
        self, answer: str, request: Request, state: ReflectionState, done: Reflected, *, dry_run: bool
    ) -> None:
        asked, workspace = operations_in(answer), self._workspace
        with workspace.unjournalled():
            # From the log as it is now: a message may have been forgotten while the model was thinking.
            part = [message for message in self._unread(state) if message.key in request.messages]
            if part:
                known = Known.of(self._library, part[0].when)
                checked = partial(Operations, self._library, known, request, part, asked)
                operations = checked(is_trusted=False)
                doubted = len(operations.dropped)
                state.record = state.record.after(model.model_named(workspace), len(asked) - doubted, doubted)
                if state.record.is_good:
                    operations = checked(is_trusted=True)
                done.dropped += operations.dropped
                state.usage.dropped += len(operations.dropped) * (not dry_run)
                if asked and sum(op.why in _WRONG for op in operations.dropped) == len(asked):
                    raise BadReply("No operation from the model rests on what was said.", BETTER_MODEL)
                if not dry_run:
                    operations.write()
                    state.usage.applied += len(operations.sound)
                done.applied += operations.sound
            done.messages += len(part)
            self._mark_read(state, request.messages)
        state.printed, state.failures, state.failing_since, state.fault = None, 0, None, None
        if done.applied and not dry_run:
            self._library.refresh_index()

    def _note_failure(self, state: ReflectionState, error: Unavailable, part: list[Message]) -> None:
        now, named = self._workspace.now(), model.model_named(self._workspace)
        state.usage.failed_calls, state.failures = state.usage.failed_calls + 1, state.failures + 1
        state.fault = Fault.from_error(self._workspace, error, at=now, of=named)
        state.failing_since = state.failing_since or now
        if state.failures >= _TOLD_FROM:
            self._workspace.warn(self._workspace.say("reflect.failing", why=error))
        is_the_text = isinstance(error, BadReply) or getattr(error.__cause__, "may_be_the_text", False)
        if is_the_text and state.failures >= _GIVEN_UP_FROM and now - state.failing_since > _GIVEN_UP_AFTER:
            self._mark_read(state, [message.key for message in part])
            state.usage.skipped_messages += len(part)


def _tokens_in(text: str) -> int:
    """Where the model's service does not count them."""
    return round(len(text.encode("utf-8", "replace")) / _BYTES_IN_A_TOKEN)
