"""What memory needs of the program that runs the agent, and the records in which it is handed over."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from skill_lib.store.workspace import Workspace

# What an agent answers when it has nothing to say.
SILENT_REPLIES = ("NO_REPLY", "HEARTBEAT_OK")
ANSWER_TOKENS = 3_000  # that a model may use for one answer; its thoughts count too


class Turn(NamedTuple):
    """One message from the owner, in private. The caller has made sure of both."""

    text: str
    when: datetime
    before: str = ""  # the assistant's previous message
    reply: str = ""
    source: str = "chat"
    dated: bool = True  # False where `when` is only a guess, such as a file's age

    @property
    def sent(self) -> datetime | None:
        return self.when if self.dated else None


class Reply(NamedTuple):
    """A language model's. The counts are 0 where its service gives none."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0


class ToolCall(NamedTuple):
    """One that the agent made in a turn."""

    tool: str
    arguments: str
    error: str = ""  # empty if it worked


class PastConversation(NamedTuple):
    key: str  # the same for as long as what was read of it still counts
    turns: list[Turn]
    is_whole: bool = True  # if not, the next run reads it again


class Problem(NamedTuple):
    key: str  # the same for as long as the problem is, so that the owner is told once
    detail: str
    fix: str


class Check(NamedTuple):
    """One of `health`'s."""

    summary: str  # what holds when nothing is wrong
    faults: list[Problem]
    warnings: tuple[Problem, ...] = ()  # worth knowing, and the owner's own choice


class Host(Protocol):
    def default_workspace(self) -> Path: ...

    def time_zone(self) -> str:
        """The owner's, by name; empty for the system's."""

    def marks_shared_chats(self) -> bool:
        """Whether a chat that it saves as a note shows if others took part. If not, none is recalled."""

    def shows_index_to_others(self, workspace: Workspace) -> bool:
        """Whether anyone but the owner can get a turn with MEMORY.md in it. Our block then tells nothing."""

    def spoken(self, message: str) -> str:
        """A message without what the host put round it; empty if no person wrote it."""

    def past_conversations(self, workspace: Workspace, file: Path | None) -> Iterable[PastConversation]:
        """The owner's private turns in that file, else in all that the host has kept."""

    def ask_model(self, workspace: Workspace, prompt: str) -> str | Reply:
        """One question to the model that the agent runs on."""

    def checks(self, workspace: Workspace, *, probe: bool) -> dict[str, Callable[[], Check]]:
        """Its own health checks, by name. With `probe` they may ask the running host."""
