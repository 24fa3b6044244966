"""The edits that the page's forms ask for. Each names the version that the owner saw of what it changes."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from skill_lib.insight.overview import Fact, Overview
from skill_lib.memory import Memory
from skill_lib.notes.core import PINNED
from skill_lib.notes.entries import digest
from skill_lib.notes.tasks import Task
from skill_lib.page.views import version_of, version_of_change
from skill_lib.store import layout
from skill_lib.store.errors import BadInput
from skill_lib.text.dates import is_plausible
from skill_lib.text.secrets import redact

_UNDOABLE = ("add", "add_event", "add_task", "correct", "pin", "unpin", "move", "cancel", "close", "reopen")


class Stale(Exception):
    """What the owner saw has changed since."""


class Question(NamedTuple):
    """Whether to forget these lines."""

    lines: list[tuple[str, str]]  # each with its path
    caveats: list[str]
    form: dict[str, str]  # the one that says yes


class Outcome(NamedTuple):
    notice: str = ""
    change: str = ""  # its version, for its undo
    typed: str = ""  # what the owner wrote, if it was refused
    question: Question | None = None


class Edits:
    def __init__(self, memory: Memory, form: Mapping[str, str]) -> None:
        self._memory, self._form, self._say = memory, form, memory.workspace.say
        self._text = form.get("text", "")

    @cached_property
    def _overview(self) -> Overview:
        return self._memory.insight.overview()

    def make(self) -> Outcome:
        memory, action = self._memory, self._form.get("action", "")
        memory.catch_up()
        if action == "forget":
            return self._forget()
        if action == "undo":
            memory.undo(record_id=self._record())
            return Outcome(self._say("page.did_undo"))
        if action not in _UNDOABLE:
            raise Stale  # the page is of another release
        edit: Callable[[], object] = getattr(self, f"_{action}")
        with memory.workspace.unjournalled():  # no one writes between the check and the edit
            before = [version_of_change(record) for record in memory.history(1)]
            edit()
            made = [new for new in map(version_of_change, memory.history(1)) if new not in before]
        told = [f"did_{action}" if made else "known", *["masked"] * (redact(self._text) != self._text)]
        return Outcome(" ".join(self._say(f"page.{key}") for key in told), "".join(made))

    def _add(self) -> None:
        if (tag := self._form.get("tag", "insight")) == PINNED:
            self._memory.core.add(self._text, PINNED)
        else:
            self._memory.observe(self._text, tag)

    def _add_event(self) -> None:
        self._memory.events.plan(self._text, self._when())

    def _add_task(self) -> None:
        if not self._memory.handoffs.written_as(self._text):
            self._memory.handoffs.write(self._say("tools.not_begun"), self._text)

    def _correct(self) -> None:
        self._memory.correct(self._fact().id, self._text)

    def _pin(self) -> None:
        fact = self._fact()
        self._memory.core.add(fact.text, PINNED, fact.said)

    def _unpin(self) -> None:
        self._memory.core.unpin(self._fact().text)

    def _move(self) -> None:
        self._memory.reschedule(self._event().id, self._when())

    def _cancel(self) -> None:
        self._memory.reschedule(self._event().id, None)

    def _close(self) -> None:
        self._memory.handoffs.done(self._task(self._memory.handoffs.tasks()).name)

    def _reopen(self) -> None:
        self._memory.handoffs.reopen(self._task(self._overview.closed_tasks()))

    def _forget(self) -> Outcome:
        """The yes names the lines that were shown, and counts for those alone."""
        memory, form, words = self._memory, self._form, self._memory.workspace.words
        hit_id, match = (None, form["match"]) if "match" in form else (self._fact().id, None)
        found = memory.forget(hit_id, match=match)
        ours = memory.index_block.shown().split("\n")  # these are written anew, and keep their other facts
        lines = [(line.path, redact(line.said)) for line in found.lines if line.text not in ours]
        if not lines:
            return Outcome(" ".join([self._say("cli.forget_nothing"), *found.caveats(words)[:-1]]))
        if form.get("agreed") != (shown := digest(repr(lines))):
            question = Question(lines, found.caveats(words), {**form, "agreed": shown})
            return Outcome(self._say("page.stale") if "agreed" in form else "", question=question)
        memory.forget(hit_id, match=match, execute=True)
        return Outcome(self._say("page.did_forget"))

    def _fact(self) -> Fact:
        fact = self._overview.fact(self._form.get("id", ""))
        if not fact or fact.version != self._form.get("version"):
            raise Stale
        return fact

    def _event(self) -> Fact:
        fact = self._fact()
        coming = self._overview.events()
        if fact.path != layout.AGENDA or all(fact.id != other.id for _, other in coming):
            raise Stale
        return fact

    def _task(self, tasks: list[Task]) -> Task:
        if not (seen := [task for task in tasks if version_of(task) == self._form.get("version")]):
            raise Stale
        return seen[0]

    def _record(self) -> int:
        """Its time too, since a change that `forget` erased leaves its number to the next."""
        records = self._memory.workspace.writer.journal.records()
        seen = next((each for each in records if version_of_change(each) == self._form.get("version")), None)
        if not seen or seen.undone:
            raise Stale
        return seen.id

    def _when(self) -> datetime:
        try:
            when = datetime.fromisoformat(f"{self._form.get('day')} {self._form.get('time') or '00:00'}")
        except ValueError:
            when = datetime.min
        if not is_plausible(when) or when.date() < self._memory.workspace.now().date():
            raise BadInput("An event needs a day that is still to come.", "Pick today or a later day.")
        return when
