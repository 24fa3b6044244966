"""The logged exchanges that the model has not read, and which of them go into one request."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.notes.conversation import ASSISTANT, OWNER, SILENCE, Conversation
from skill_lib.notes.entries import Entry, digest, flatten
from skill_lib.text.learned.statements import parts, read
from skill_lib.text.sentences import is_go_ahead, is_small_talk

REPLY_CHARS = 200  # of what the assistant said. It is there to make sense of the owner's words
PASTED = "[…]"
_STATES_SOMETHING = 0.08
_NONE = Entry("")


class Message(NamedTuple):
    """One of the owner's, with the assistant's lines before and after it."""

    entry: Entry
    when: datetime  # in the owner's zone, as the log has it
    before: str = ""
    reply: str = ""

    @property
    def key(self) -> str:
        """It sorts by time, and holds none of the owner's text."""
        return f"{key_at(self.when)} {digest(self.entry.source or self.entry.text)[:8]}"

    @property
    def own(self) -> str:
        """What was pasted never leaves the machine, so the model cannot be told anything by it."""
        return f" {PASTED} ".join(rules.typed_parts(self.entry)).strip()

    @property
    def size(self) -> int:
        return len(f"{self.own}{self.reply[:REPLY_CHARS]}".encode())


def key_at(when: datetime) -> str:
    return f"{when:%Y%m%d%H%M}"


def messages_since(log: Conversation, since: datetime) -> list[Message]:
    found: list[Message] = []
    last = _NONE
    for _, _, entry in log.lines(since):
        assert entry.when
        if entry.is_imported:  # old chats open no task, and cost no tokens
            continue
        if entry.tag == OWNER:
            goes_on = found and entry.when - found[-1].when <= SILENCE
            found.append(Message(entry, entry.when, found[-1].reply if goes_on else ""))
        elif entry.tag == ASSISTANT and last.tag == OWNER and last.source == entry.source:
            found[-1] = found[-1]._replace(reply=flatten(entry.text))
        last = entry
    return found


def conversations(messages: list[Message]) -> Iterator[list[Message]]:
    """The log does not say where one ended, so a silence stands for that."""
    start = 0
    for at in range(1, len(messages) + 1):
        if at == len(messages) or messages[at].when - messages[at - 1].when > SILENCE:
            yield messages[start:at]
            start = at


def next_part(unread: list[Message], room: int) -> tuple[list[Message], list[Message]]:
    """Whole conversations while they fit, else the start of one; and the small talk that was passed over."""
    part: list[Message] = []
    passed: list[Message] = []
    for conversation in conversations(unread):
        if not any(map(tells_something, conversation)):
            passed += conversation
        elif sum(message.size for message in chain(part, conversation)) <= room:
            part += conversation
        else:
            for message in [] if part else conversation:
                if (room := room - message.size) < 0 and part:
                    break
                part.append(message)
            break
    return part, passed


def tells_something(message: Message) -> bool:
    """False for small talk, and for a question that says nothing of the owner."""
    if is_small_talk(text := message.own):
        return is_go_ahead(text) and bool(message.before)
    return any(read(part, text, message.before).worth > _STATES_SOMETHING for part in parts(text))
