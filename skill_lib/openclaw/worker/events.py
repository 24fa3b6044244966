"""What the plugin tells of a turn, as records."""

from datetime import datetime, timezone
from typing import NamedTuple

from skill_lib.openclaw.audience import Origin
from skill_lib.openclaw.worker.host import Message
from skill_lib.store.host import ToolCall
from skill_lib.text.dates import parse_time


class Said(NamedTuple):
    role: str
    text: str
    when: datetime
    author: Origin | None  # only for a message that joined the turn while it ran


class Event(NamedTuple):
    origin: Origin
    spawner: Origin | None  # for a sub-agent: the turn that set it going
    label: str
    started: int  # when its session began; `/new` changes this, and not the session's id
    compactions: int
    prompt: str
    sent: datetime
    context: str  # the conversation as the model has it
    said: list[Said]  # in this turn, once it is over
    served: bool  # whether the model got what we gave for it
    began: int  # tells one turn from another
    joined: list[Origin]  # all who wrote to its session while it ran
    calls: list[ToolCall]  # of other tools than ours
    tool: str  # one of ours, which is being called
    arguments: object


def parse_event(message: Message) -> Event:
    spawner = message.get("spawner")
    return Event(
        origin=Origin(**message.get("origin") or {"session_key": message.get("session_key", "")}),
        spawner=Origin(**spawner) if spawner else None,
        label=message.get("label", ""),
        started=message.get("started", 0),
        compactions=message.get("compactions", 0),
        prompt=message.get("prompt", ""),
        sent=_moment(message.get("sent")),
        context=message.get("context", ""),
        said=[
            Said(one["role"], one["text"], _moment(one.get("time")), _author(one))
            for one in message.get("said", ())
        ],
        served=bool(message.get("served")),
        began=message.get("began", 0),
        joined=[Origin("", **one) for one in message.get("joined", ())],
        calls=[ToolCall(**call) for call in message.get("calls", ())],
        tool=message.get("tool", ""),
        arguments=message.get("arguments"),
    )


def _author(said: Message) -> Origin | None:
    author = Origin("", channel=said["channel"], sender=said["sender"], is_admin=said.get("is_admin", False))
    return author if author.channel or author.sender else None


def _moment(milliseconds: float | None) -> datetime:
    return parse_time(milliseconds) or datetime.now(timezone.utc)
