"""`Memory`: the whole API. The CLI, the worker, the tools and the page call it, and nothing under it.

A method imports what only it needs. Loading them all would add 60 ms and 4 MB to every command.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skill_lib.notes.entries import Saved
from skill_lib.search import Library
from skill_lib.store import layout, sync
from skill_lib.store.errors import BadInput, MemorySystemError, NotFound, named_os_errors
from skill_lib.store.journal import IMPORT, ChangedText, Record
from skill_lib.store.limits import AGENDA_DAYS
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import find_root
from skill_lib.store.workspace import Clock, Workspace

if TYPE_CHECKING:
    from skill_lib.capture.facts import Captured
    from skill_lib.capture.imports import Stages
    from skill_lib.capture.imports.report import Imported
    from skill_lib.capture.reflection import Complete, Reflected, Reflection
    from skill_lib.insight import Insight
    from skill_lib.notes.agenda import Event
    from skill_lib.notes.lessons import Lesson
    from skill_lib.search.hits import Hit
    from skill_lib.search.indexing import Indexed
    from skill_lib.store.host import Host, ToolCall
    from skill_lib.store.workspace import Progress
    from skill_lib.turns import Turns
    from skill_lib.turns.given import Given
    from skill_lib.upkeep.archiving import Archived
    from skill_lib.upkeep.backup import BackedUp
    from skill_lib.upkeep.checkpoint import Checkpoint
    from skill_lib.upkeep.correct import Corrected
    from skill_lib.upkeep.forget import Forgetting
    from skill_lib.upkeep.health import Health
    from skill_lib.upkeep.restore import Restored
    from skill_lib.upkeep.slim import Slimmed

# By name, as a plug-in: a host's folder builds on this module, and not the other way round.
_DEFAULT_HOST = ("skill_lib.openclaw.host", "OpenClaw")


class Memory(Library):
    """One workspace's memory. With no `root` it is found as the commands find it."""

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        mode: str | None = None,
        *,
        clock: Clock | None = None,
        on_warning: Callable[[str], None] | None = None,
        host: Host | None = None,
        upgrade: bool = True,
    ) -> None:
        host = host or getattr(import_module(_DEFAULT_HOST[0]), _DEFAULT_HOST[1])()
        root = find_root(root) or host.default_workspace()
        super().__init__(Workspace(root, clock, on_warning, host.time_zone), host)
        self.force_mode(mode)
        self._finish_forgetting()
        if upgrade:
            self.upgrade()
            self.catch_up()

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # A turn.

    @cached_property
    def turns(self) -> Turns:
        from skill_lib.turns import Turns

        return Turns(self)

    def before_turn(
        self,
        prompt: str,
        session: str = "default",
        *,
        context: str | None = None,
        when: datetime | None = None,
        source: str = "chat",
    ) -> Given:
        """What to give the model with the owner's message. A fault is told in `beside`, and not raised.

        `context` is the conversation as the model has it, which recall does not repeat; by default it is
        the session's earlier turns. `when` and `source` are the message's time and channel.
        """
        return self.turns.before(prompt, session, context, when, source)

    def after_turn(
        self,
        prompt: str,
        reply: str,
        session: str | None = "default",
        *,
        when: datetime | None = None,
        source: str = "chat",
        served: bool = True,
        tool_calls: Sequence[ToolCall] = (),
    ) -> None:
        """Log the turn, capture its facts and track its task.

        `session` is None if its conversation is over. `served` is False if the model did not get what
        `before_turn` gave, whose greeting and warnings are then given again. Among `tool_calls`, one that
        failed and then worked in another form becomes a lesson.
        """
        self._finish_forgetting()
        self.turns.after(prompt, reply, session, when, source, served=served, calls=tool_calls)

    def end_session(self, session: str = "default") -> None:
        """File the handoff. The name's next turn starts a new conversation."""
        self.turns.end(session)

    def preview(
        self, prompt: str, session: str = "default", *, context: str | None = None, why: bool = False
    ) -> Given:
        """What `before_turn` would give now, and with `why` the reason for each line. It changes nothing."""
        return self.turns.preview(prompt, session, context, why=why)

    # Reading.

    def wake(self) -> str:
        """The index and the brief."""
        self.catch_up()
        self.refresh_index()
        index = "\n".join(self.index_block.private_lines())
        return f"{self.workspace.say('index.title')}\n{index}\n\n{self.brief(index)}"

    def agenda(self, days: int = 7) -> list[Event]:
        """The events and deadlines of today and of that many days after it."""
        if not (isinstance(days, int) and 0 <= days <= AGENDA_DAYS):
            raise BadInput(
                Phrase("{days!r} is not a number of days.", days=days),
                Phrase("Give one from 0 to {limit:,}.", limit=AGENDA_DAYS),
            )
        self.catch_up()
        self.workspace.read(layout.AGENDA)  # an unreadable agenda must not pass for an empty one
        today = self.workspace.now().date()
        return self.events.between(today, today + timedelta(days))

    def search(self, query: str, top_k: int = 5, **filters: Any) -> list[Hit]:
        self.catch_up()
        return self.finder.search(query, top_k, **filters)

    def recall(self, prompt: str) -> str:
        """The lines of the notes that answer a prompt, quoted; empty when nothing fits."""
        self.catch_up()
        return self.finder.recall(prompt)

    def relevance(self, texts: list[str]) -> list[float]:
        from skill_lib.upkeep.relevance import relevance

        return relevance(self, texts)

    @cached_property
    def insight(self) -> Insight:
        from skill_lib.insight import Insight

        return Insight(self)

    # Writing, and taking back.

    def observe(self, text: str, tag: str = "insight", *, project: str | None = None) -> Saved:
        with self.workspace.change("observe"):
            saved = self.record(self.brains.filed_under(project, text), tag)
        if saved.path == layout.PREFERENCES or project:
            self.refresh_index()
        return saved

    def auto_capture(
        self,
        *,
        file: Path | None = None,
        since: datetime | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> list[Captured]:
        """Log the owner's past conversations, and save the facts in them."""
        from skill_lib.capture.history import capture_history

        return capture_history(self, file and Path(file), since, dry_run=dry_run, progress=progress)

    def import_chats(
        self, file: str | os.PathLike[str], *, dry_run: bool = False, stages: Stages | None = None
    ) -> Imported:
        """Log a ChatGPT or Claude export and save its facts, at their dates. `undo` takes it all back."""
        from skill_lib.capture.imports import import_export

        with named_os_errors():
            return import_export(self, Path(file).expanduser(), dry_run=dry_run, stages=stages)

    @cached_property
    def reflection(self) -> Reflection:
        from skill_lib.capture.reflection import Reflection

        return Reflection(self)

    def reflect(
        self, complete: Complete | None = None, *, since: datetime | None = None, dry_run: bool = False
    ) -> Reflected:
        """Have a model read the conversations that it has not read, or all those from `since` on.

        `complete` takes a prompt and returns the reply. Without it the model is that of the settings, if the
        owner agreed. A model that fails is told in the result's `fault`, and not raised.
        """
        with named_os_errors():
            return self.reflection.run(complete, since=since, dry_run=dry_run)

    def resolve(self, entry_id: str, fix: str | None = None) -> Lesson:
        """Close a lesson, named by its own id or by that of a search hit in it. `fix` is what worked."""
        lesson = self.learnings.find(entry_id)
        if lesson is None:
            with suppress(NotFound):
                hit = self.finder.detail(entry_id).hit
                lesson = self.learnings.at(hit.source, hit.line)
        if lesson is None:
            raise NotFound(
                Phrase("No entry in {folder}/ has the id {id!r}.", folder=layout.LESSONS, id=entry_id),
                "`wake` shows the open errors with their ids, such as ERR-20260304-001.",
            )
        return self.learnings.resolve(lesson, fix)

    def correct(self, hit_id: str, text: str) -> Corrected:
        """Replace a fact. The old line stays in its note, but is no longer given."""
        from skill_lib.upkeep.correct import correct

        return correct(self, hit_id, text)

    def reschedule(self, hit_id: str, when: datetime | None) -> Corrected:
        """Move an event of the agenda, or with None cancel it. A time of 00:00 stands for the whole day."""
        from skill_lib.upkeep.correct import reschedule

        return reschedule(self, hit_id, when)

    def forget(
        self, hit_id: str | None = None, *, match: str | None = None, execute: bool = False
    ) -> Forgetting:
        """The lines that hold a hit's text or a phrase. With `execute` they are deleted, for good."""
        from skill_lib.upkeep.forget import forget

        return forget(self, hit_id=hit_id, match=match, execute=execute)

    def configure(self, key: str, value: Any) -> Any:
        """Change a setting. Returns it as stored."""
        stored = self.workspace.config.set(key, value)
        if key in ("name", "lang"):
            self.refresh_index()
        return stored

    def history(self, last: int = 20) -> list[Record]:
        """The changes of the last 30 days, newest first."""
        return list(islice(self.workspace.writer.journal.records(), last))

    def changed_text(self, record: Record) -> list[ChangedText]:
        """The lines that a change from `history` removed and added."""
        from skill_lib.upkeep.changed_text import changed_text

        return changed_text(record)

    def undo(self, count: int = 1, record_id: int | None = None) -> list[Record]:
        """Reverse the newest changes not yet undone, or the one with that id."""
        with self.workspace.unjournalled():
            undone = self.workspace.writer.undo(count, record_id, self._take_back_import)
            self.refresh_index()
        return undone

    # Upkeep.

    def upgrade(self) -> None:
        """Bring an older release's workspace to this format. Opening does so, unless `upgrade` is False."""
        with suppress(MemorySystemError):  # damaged settings are told by whatever needs them
            if self.workspace.config.is_of_older_format:
                from skill_lib.upkeep.upgrade import upgrade

                upgrade(self)

    def catch_up(self) -> None:
        """Put in order what a pull or a sync tool has brought. Opening does so, and so does each turn."""
        if sync.has_news(self.workspace):
            from skill_lib.upkeep.merging import catch_up

            catch_up(self)

    def index(self) -> Indexed:
        """Bring the indexes up to date. A search does so by itself for keywords."""
        return self.finder.index()

    def checkpoint(self) -> Checkpoint:
        """Put up to five key facts from what is new into core."""
        from skill_lib.upkeep.checkpoint import checkpoint

        return checkpoint(self)

    def slim(self, *, execute: bool = False) -> Slimmed:
        """The plan that brings MEMORY.md within its limit, carried out if `execute`."""
        from skill_lib.upkeep.slim import slim

        return slim(self, execute=execute)

    def archive_old(self, days: int | None = None, *, execute: bool = False) -> Archived:
        """The daily notes, handoffs and decisions that are old enough. With `execute` they are archived."""
        from skill_lib.upkeep.archiving import archive_old

        return archive_old(self, days, execute=execute)

    def health(self) -> Health:
        from skill_lib.upkeep.health import check_health

        self.catch_up()
        return check_health(self, probe=True)

    def backup(self, file: str | os.PathLike[str] | None = None) -> BackedUp:
        from skill_lib.upkeep.backup import backup

        with named_os_errors():
            return backup(self.workspace, Path(file) if file else None)

    def restore(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> Restored:
        """Bring back what is missing. With `overwrite`, files that changed since go back too."""
        from skill_lib.upkeep.restore import restore

        with named_os_errors():
            restored = restore(self, Path(file), overwrite=overwrite)
        self.upgrade()
        return restored

    def _take_back_import(self, record: Record) -> None:
        if record.label == IMPORT:
            from skill_lib.capture.imports.ledger import take_back

            take_back(self.workspace, record)

    def _finish_forgetting(self) -> None:
        if os.path.exists(self.workspace.path(layout.FORGETTING)):
            from skill_lib.upkeep.forget import finish_forgetting

            finish_forgetting(self)
