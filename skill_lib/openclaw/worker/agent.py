"""One agent's workspace as the worker holds it: its memory, and the threads that serve it."""

from __future__ import annotations

import importlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from skill_lib.memory import Memory
from skill_lib.notes.conversation import SILENCE
from skill_lib.openclaw.audience import Audience, Origin, audience
from skill_lib.openclaw.people import host_owner_ids, owner_ids
from skill_lib.openclaw.worker.stats import HookStats
from skill_lib.search.semantic.models import Embedder
from skill_lib.store import layout
from skill_lib.store.errors import Conflict, MemorySystemError, named_os_errors
from skill_lib.store.host import Host
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase
from skill_lib.store.state import Fault, FaultKind
from skill_lib.store.workspace import Clock
from skill_lib.tools import Tools
from skill_lib.turns import Runner, Step

T = TypeVar("T")

# Kept back from the plugin's deadline, for our answer to reach it.
_MARGIN_SECONDS = 0.15
# The first recall after a start may find the index still being built; more in a row are a fault.
_LATE_RECALLS = 3
_HANDOVER_SECONDS = 10.0
# How soon a note that another program changed gets its vector. Keywords find it at once regardless.
_INDEX_EVERY_SECONDS = 60.0
# Loading the model holds the interpreter for a second, which a turn that is waiting for a new worker needs.
_HEAD_START_SECONDS = 1.0
_REFLECT_EVERY = timedelta(minutes=1)


class Agent(Runner):
    """Whatever writes, or may be slow, runs on a thread of its own, so that a reply never waits for it."""

    def __init__(self, root: Path, clock: Clock, host: Host, *, is_allowed: bool, after_crash: bool) -> None:
        # The next turn tells a warning, and an upgrade is the first chore.
        self.memory = Memory(root, clock=clock, on_warning=lambda _: None, host=host, upgrade=False)
        self.workspace = self.memory.workspace
        self.stats = HookStats(self.workspace)
        self.is_allowed = is_allowed  # whether the host runs the plugin's prompt and turn hooks
        self.stats.note_access(is_allowed)
        if after_crash:
            self.stats.rest_vectors()
        self.is_resting = self.stats.vectors_are_resting
        self.memory.force_mode("edge" if self.is_resting else None)
        self.memory.finder.background = True
        self.memory.turns.runner = self
        self.deadline = 0.0  # of the request in hand, on the monotonic clock
        self.faults_at_prompt = 0
        self.notes_changed = threading.Event()
        self._embedder: Embedder | None = None
        self._late_recalls = 0
        self._recalls, self._chores = ThreadPoolExecutor(1, "recall"), ThreadPoolExecutor(1, "chores")
        self._reflections, self._reflected = ThreadPoolExecutor(1, "reflection"), clock()
        self.reflecting: Future[None] | None = None
        self.tools = Tools(self.memory)
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_indexing, name="indexer", daemon=True).start()
        self.later(self.memory.upgrade, self.memory.catch_up)

    def audience(self, origin: Origin) -> Audience:
        return audience(origin, self.owners())

    def owners(self) -> list[str]:
        """If one config cannot be read, the other still names someone to be told so."""
        with self.guarded():
            return owner_ids(self.workspace)
        with suppress(MemorySystemError):
            return list(self.workspace.config["owners"])
        with suppress(MemorySystemError):
            return host_owner_ids()
        return []

    def later(self, *steps: Step) -> Future[None]:
        """Run these after all earlier chores. One that fails does not stop the next."""

        def run() -> None:
            for step in (*steps, self.stats.save):
                # A folder whose memory was removed meanwhile must not get it back.
                if self.workspace.is_set_up:
                    with self.guarded():
                        step()

        return self._chores.submit(run)

    def write(self, *steps: Step, urgent: bool = False) -> None:
        # Even urgent ones go behind the last turn's chores, so that what it captured is in this request.
        wait([self.later(*steps)], self._seconds_left() / 2 if urgent else 0)

    def use_tool(self, name: str, arguments: object, turn: int) -> Future[dict[str, str]]:
        """After earlier chores, so that it finds what the last turn said."""

        def use() -> dict[str, str]:
            try:
                return {"text": self.tools.call(name, arguments, turn)}
            except MemorySystemError as error:
                return {"error": self.workspace.translate(error)}
            except Exception as error:
                log_bug(error)
                bug = Phrase(
                    "Memory failed with a {kind}. The gateway's log has more.", kind=type(error).__name__
                )
                return {"error": self.workspace.translate(bug)}
            finally:
                self.notes_changed.set()

        return self._chores.submit(use)

    def show(self, view: str, query: dict[str, str], *, to_owner: bool) -> Future[dict[str, Any]]:
        """A view of the page, for the host's tab."""

        def draw() -> dict[str, Any]:
            from skill_lib.page import Page  # few owners open the tab

            with self.guarded():
                page = Page(self.memory)
                return (page.get(view, query) if to_owner else page.refusal("not_for_all", 403))._asdict()
            return {}

        return self._chores.submit(draw)

    def reflect(self, until: datetime) -> None:
        """On what was said up to then. The model takes too long for the chores to wait."""

        def run() -> None:
            with self.guarded():
                if self.workspace.is_set_up and self.memory.reflection.run_if_due(until):
                    self.notes_changed.set()

        if self.workspace.config["reflect.enabled"]:
            self.reflecting = self._reflections.submit(run)

    def reflect_if_silent(self) -> None:
        """This also takes up what the cap or a failure put off."""
        now, last = self.workspace.clock(), self.stats.state.last_turn
        is_idle = not self.reflecting or self.reflecting.done()
        if is_idle and abs(now - self._reflected) >= _REFLECT_EVERY and not (last and now - last <= SILENCE):
            self._reflected = now
            self.reflect(now)

    def search(self, find: Callable[[], T]) -> T | None:
        search = self._recalls.submit(find)
        if wait([search], max(self._seconds_left() - _MARGIN_SECONDS, 0)).done:
            self._late_recalls = 0
            return search.result()
        search.cancel()
        self._late_recalls += 1
        if self._late_recalls == _LATE_RECALLS:
            self.stats.fail(FaultKind.LATE_RECALL)
        return None

    def embedder(self) -> Embedder | None:
        """Only once the indexer has loaded it."""
        return self._embedder

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """The worker's border for errors: one is recorded for the owner, and the work goes on."""
        try:
            with named_os_errors():
                yield
        except MemorySystemError as error:
            self.stats.record(Fault.from_error(self.workspace, error))
        except Exception as error:
            log_bug(error)
            self.stats.fail(FaultKind.BUG, type(error).__name__)

    def stop(self) -> None:
        self._stopped.set()
        self.notes_changed.set()

    def _seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def _keep_indexing(self) -> None:
        """Keeps the indexes fresh, so that no turn has to."""
        with ExitStack() as held:
            with self.guarded(), suppress(Conflict):  # the worker before us may still be finishing
                held.enter_context(FileLock(self.workspace.path(layout.WORKER_LOCK), wait=_HANDOVER_SECONDS))
            self._stopped.wait(_HEAD_START_SECONDS)
            while not self._stopped.is_set() and self.workspace.is_set_up:
                self.notes_changed.clear()
                with self.guarded():
                    importlib.invalidate_caches()  # set-up installs standard mode while we run
                    self._embedder = self.memory.finder.embedder  # first, since embedding can take minutes
                    self.memory.finder.index(stop=self._stopped.is_set)
                self.notes_changed.wait(_INDEX_EVERY_SECONDS)
            with self.guarded():
                self.memory.close()


def log_bug(error: Exception) -> None:
    """Not its message, which may quote the owner: the gateway's log is out of `forget`'s reach."""
    print(type(error).__name__, *traceback.format_tb(error.__traceback__), file=sys.stderr)
