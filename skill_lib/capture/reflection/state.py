"""How far reflection has read, and what it has cost."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from skill_lib.capture.reflection.messages import Message, key_at
from skill_lib.capture.reflection.request import Request
from skill_lib.store.state import Fault, State

_FIRST_LOOK_BACK = timedelta(days=7)
_LONGEST_PAUSE = timedelta(days=30)  # after a longer one it starts as it did at first
_LOGGED_LATE = timedelta(days=2)  # a long turn is logged when it ends, under the time when it began
_FIRST_AGREED, _AGREED_PER_DOUBTED = 2, 2
_FADING = 0.97  # with each operation, since the host's model may change and keep its name here


@dataclass
class Usage:
    calls: int = 0
    failed_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    applied: int = 0
    dropped: int = 0
    skipped_messages: int = 0  # given up on


@dataclass
class Record:
    """How often one model's operations pass every check, the small models' too.

    Those can tell nonsense, but they also doubt what is put in unusual words. So they judge the model,
    and one that they mostly agree with is believed where they do not.
    """

    of: str = ""
    agreed: float = 0
    doubted: float = 0

    @property
    def is_good(self) -> bool:
        return self.agreed >= max(_FIRST_AGREED, _AGREED_PER_DOUBTED * self.doubted)

    def after(self, model: str, agreed: int, doubted: int) -> "Record":
        kept = _FADING ** (agreed + doubted) * (model == self.of)
        return Record(model, self.agreed * kept + agreed, self.doubted * kept + doubted)


@dataclass
class ReflectionState(State):
    FILE = "reflection"
    start: datetime | None = None  # nothing before this is waiting
    read: list[str] = field(default_factory=list)  # the keys of the messages since then
    looked: datetime | None = None
    printed: Request | None = None  # by `reflect --prompt`
    called: datetime | None = None
    failures: int = 0  # in a row
    failing_since: datetime | None = None
    fault: Fault | None = None
    record: Record = field(default_factory=Record)
    usage: Usage = field(default_factory=Usage)

    def starts_at(self, now: datetime) -> datetime:
        is_current = self.start and self.looked and now - self.looked < _LONGEST_PAUSE
        return self.start if self.start and is_current else now - _FIRST_LOOK_BACK

    def reopen(self, since: datetime, now: datetime) -> None:
        """Messages from then on are to be read, even if they have been."""
        self.start, self.looked = min(self.starts_at(now), since), now
        self.read = [key for key in self.read if key < key_at(since)]

    def advance(self, read: list[str], unread: list[Message], now: datetime) -> None:
        """`unread` is all that was waiting, oldest first. Times are in the owner's zone."""
        done = {*self.read, *read}
        waiting = (message.when.replace(tzinfo=now.tzinfo) for message in unread if message.key not in done)
        self.start = max(self.starts_at(now), min([now - _LOGGED_LATE, *waiting]))
        self.read, self.looked = sorted(key for key in done if key >= key_at(self.start)), now
