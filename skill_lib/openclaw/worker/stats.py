"""The worker's record of itself, which `health` and `/memory` read."""

import os
import threading
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from skill_lib.store.state import Fault, FaultKind, HookState
from skill_lib.store.workspace import Workspace

_SKIPPED_SENDERS = 20
_SEEN_EVERY = timedelta(minutes=10)
# How long recall goes by keywords alone after the first crash in native code, the second, and later ones.
_RESTS = (timedelta(minutes=2), timedelta(hours=1), timedelta(hours=12))


class HookStats:
    """Any thread may note something; only `save` takes the workspace's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._notices = workspace, workspace.notices
        self._clock = workspace.clock  # not `now`, which needs settings that may be the fault
        self._lock = threading.RLock()
        self.state = HookState.load(workspace)
        self._saved = deepcopy(self.state)
        self.faults = 0  # how many there have been, so that a turn can tell whether it had one
        if (fault := self.state.last_fault) and not fault.told:
            self._notices.add(str(fault))

    def fail(self, kind: FaultKind, detail: str = "", *, is_news: bool = False) -> None:
        say = self._workspace.words_or_default.say
        cause, fix = (say(f"hooks.{kind.value}_{part}", detail=detail) for part in ("cause", "fix"))
        self.record(Fault(cause, fix, kind), is_news=is_news)

    def record(self, fault: Fault, *, is_news: bool = False) -> None:
        with self._lock:
            self.faults += 1
            self._notices.add(str(fault), is_news=is_news)
            self.state.last_fault = replace(fault, at=self._clock())

    def note_access(self, is_allowed: bool) -> None:
        """If the host does not let the plugin see conversations, only its log would say so."""
        if not is_allowed:
            self.fail(FaultKind.BLOCKED)
        elif (fault := self.state.last_fault) and fault.kind is FaultKind.BLOCKED:
            self._notices.withdraw(str(fault))
            self.state.past_fault, self.state.last_fault = fault, None

    def turn_served(self, *, well: bool) -> None:
        with self._lock:
            self.state.last_turn = self._clock()
            if well and (fault := self.state.last_fault) and str(fault) not in self._notices.untold:
                self.state.past_fault, self.state.last_fault = fault, None

    def note_stranger(self, sender: str) -> None:
        with self._lock:
            others = [known for known in self.state.skipped_senders if known != sender]
            self.state.skipped_senders = [*others, sender][-_SKIPPED_SENDERS:]

    def turn_skipped(self, sender: str) -> None:
        with self._lock:
            self.note_stranger(sender)
            self.state.skipped_direct_turns += 1

    def rest_vectors(self) -> None:
        """Chroma or the model may have killed the last worker. Trying again at once would be a crash loop."""
        now, until = self._clock(), self.state.keywords_until
        earlier = self.state.crashes if until and now - until < _RESTS[-1] else 0
        self.state.crashes = earlier + 1
        self.state.keywords_until = now + _RESTS[min(earlier, len(_RESTS) - 1)]

    @property
    def vectors_are_resting(self) -> bool:
        return self.state.keywords_until is not None and self._clock() < self.state.keywords_until

    def save(self) -> None:
        with self._lock:
            state = self.state
            is_recent = state.worker_seen and self._clock() - state.worker_seen <= _SEEN_EVERY
            if state.worker_pid != os.getpid() or not is_recent:
                state.worker_pid, state.worker_seen = os.getpid(), self._clock()
            if state.last_fault:
                state.last_fault.told = str(state.last_fault) not in self._notices.untold
            state = deepcopy(state)
        if state != self._saved:
            state.save(self._workspace)
            self._saved = state
