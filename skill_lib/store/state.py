"""Typed records in `state/`: cursors and counters that several modules or processes share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, ClassVar, TypeVar, get_args, get_origin, get_type_hints

from skill_lib.store.errors import MemorySystemError
from skill_lib.store.workspace import Workspace

S = TypeVar("S", bound="State")
_hints = cache(get_type_hints)


@dataclass
class State:
    """A subclass's fields are the file's keys. A missing or ruined file is a fresh start."""

    FILE: ClassVar[str]

    @classmethod
    def load(cls: type[S], workspace: Workspace) -> S:
        try:
            state: S = _from_json(cls, workspace.load_state(cls.FILE))
        except (TypeError, ValueError, OverflowError):
            return cls()
        return state

    def save(self, workspace: Workspace) -> None:
        workspace.save_state(self.FILE, json.loads(json.dumps(self, default=_to_json)))

    @classmethod
    @contextmanager
    def editing(cls: type[S], workspace: Workspace) -> Iterator[S]:
        with workspace.unjournalled():
            yield (state := cls.load(workspace))
            state.save(workspace)


class FaultKind(Enum):
    """But for `ERROR`, which has its own words, each has a cause and a fix in words/hooks.json."""

    ERROR = "error"
    BUG = "bug"
    BLOCKED = "blocked"
    LATE_RECALL = "late_recall"
    # What the plugin says of the worker.
    MISSING = "missing"
    STARTING = "starting"
    SLOW = "slow"
    HUNG = "hung"
    DIED = "died"


@dataclass
class Fault:
    """An error that nobody was there to see, kept for `health`."""

    cause: str
    fix: str
    kind: FaultKind = FaultKind.ERROR
    at: datetime | None = None
    told: bool = False
    of: str = ""  # the settings that it was met with

    @classmethod
    def from_error(cls, workspace: Workspace, error: MemorySystemError, **more: Any) -> "Fault":
        """In the owner's language, since the file keeps only text."""
        return cls(workspace.translate(error.cause), workspace.translate(error.fix), **more)

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


@dataclass
class HookState(State):
    """A host's record of how its turns went."""

    FILE = "hooks"
    last_turn: datetime | None = None
    last_fault: Fault | None = None
    past_fault: Fault | None = None
    skipped_senders: list[str] = field(default_factory=list)
    skipped_direct_turns: int = 0
    crashes: int = 0
    keywords_until: datetime | None = None  # standard mode rests after a crash
    worker_pid: int = 0
    worker_seen: datetime | None = None


@dataclass
class PastRecall:
    at: datetime
    ids: list[str]


@dataclass
class RecallState(State):
    FILE = "recalls"
    items: list[PastRecall] = field(default_factory=list)


def _from_json(hint: Any, value: Any) -> Any:
    container, inner = get_origin(hint), get_args(hint)
    if container is UnionType:
        return None if value is None else _from_json(inner[0], value)
    if container is list:
        return [_from_json(inner[0], item) for item in _from_json(list, value)]
    if container is dict:
        return {key: _from_json(inner[1], item) for key, item in _from_json(dict, value).items()}
    if isinstance(hint, type) and is_dataclass(hint):
        known = _from_json(dict, value).keys() & _hints(hint)
        return hint(**{key: _from_json(_hints(hint)[key], value[key]) for key in known})
    if hint is datetime:
        return moment if (moment := datetime.fromisoformat(value)).tzinfo else moment.astimezone()
    if hint is float or issubclass(hint, Enum):
        return hint(value)
    if not isinstance(value, hint):
        raise TypeError(hint)
    return value


def _to_json(value: Any) -> Any:
    """What `json` cannot write by itself: a time, an enum or a dataclass."""
    if isinstance(value, datetime):
        return value.isoformat()
    return value.value if isinstance(value, Enum) else vars(value)
