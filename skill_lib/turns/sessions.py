"""The owner's conversations, as far as they must be remembered from turn to turn."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from skill_lib.notes.conversation import SILENCE
from skill_lib.notes.session_notes import BUFFER_LINES
from skill_lib.store.host import ToolCall, Turn
from skill_lib.store.workspace import Workspace

_STATE = "sessions"
_MOST_SESSIONS = 50


@dataclass
class Session:
    # These three are stored, so that a new process does not greet in mid-conversation.
    started: int = 0  # the host's mark of this conversation, if it gives the next one the same name
    compactions: int = 0
    greeted: bool = False

    is_new: bool = False  # its start is yet to be logged
    may_be_older: bool = False  # than memory itself, as is the one in which it was set up
    brief: str | None = None  # kept as it is from turn to turn, for the prompt cache
    index_is_fresh: bool = False  # our block in MEMORY.md is ready for the next brief
    revision: bytes = b""  # of the workspace when the brief was built
    last_active: datetime | None = None
    to_restore: bool = False
    recent: deque[Turn] = field(default_factory=lambda: deque(maxlen=BUFFER_LINES // 2))
    last_asked: list[Turn] = field(default_factory=list)  # one at most, which may put the next off the record
    last_calls: list[ToolCall] = field(default_factory=list)
    context: str | None = ""  # what was said so far; None if the host tells that itself

    # Of the turn that is running.
    running: Turn | None = None
    is_on_handoff: bool = False
    warnings: list[str] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)


class Sessions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._saved = self._stored()
        self._open = {name: Session(*kept) for name, kept in self._saved.items()}

    def get(self, name: str | None) -> Session | None:
        return self._open.get(name or "")

    def all(self) -> list[Session]:
        return list(self._open.values())

    def open(self, name: str) -> Session:
        """The session of that name, which starts now if there is none."""
        return self._put(name, self.get(name) or Session(is_new=True, may_be_older=True))

    def follow(self, name: str, started: int, compactions: int) -> None:
        """For a host that keeps a name from one conversation to the next, and counts compactions."""
        session = self.get(name)
        if session is None or session.started != started:
            self._put(name, Session(started, compactions, is_new=True, may_be_older=session is None))
        elif session.compactions != compactions:
            session.compactions, session.to_restore = compactions, True
            session.brief, session.index_is_fresh = None, False

    def renew(self, session: Session) -> Session:
        """Drop a brief on a new day, or after a silence or a command that changed something."""
        now, revision = self._workspace.now(), self._workspace.revision()
        last = session.last_active or now
        if revision != session.revision or now - last > SILENCE or now.date() != last.date():
            session.brief, session.index_is_fresh = None, False
        session.revision, session.last_active = revision, now
        return session

    def drop(self, name: str) -> None:
        self._open = {other: session for other, session in self._open.items() if other != name}

    def save(self) -> None:
        """Only what changed here, since another program may be holding conversations too."""
        ours = {name: [s.started, s.compactions, s.greeted] for name, s in self._open.items()}
        if changed := {name for name in {*ours, *self._saved} if ours.get(name) != self._saved.get(name)}:
            with self._workspace.unjournalled():
                state = {name: kept for name, kept in self._stored().items() if name not in changed}
                state |= {name: kept for name, kept in ours.items() if name in changed}
                self._workspace.save_state(_STATE, dict(list(state.items())[-_MOST_SESSIONS:]))
            self._saved = ours

    def _put(self, name: str, session: Session) -> Session:
        # A new dict each time, since another thread may be saving the old one.
        others = [item for item in self._open.items() if item[0] != name]
        self._open = dict([*others, (name, session)][-_MOST_SESSIONS:])
        return session

    def _stored(self) -> dict[str, list[Any]]:
        stored = self._workspace.load_state(_STATE).items()
        return {name: kept for name, kept in stored if isinstance(kept, list) and len(kept) == 3}
