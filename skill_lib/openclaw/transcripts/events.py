"""From one session's events to the owner's turns, wherever the host stored them."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from skill_lib.openclaw.audience import NO_PERSON, Audience, Origin, audience, sender_id
from skill_lib.openclaw.config import mapping
from skill_lib.openclaw.messages import envelope, message_text, typed_text
from skill_lib.store.host import Turn
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text.dates import parse_time

_NOT_MESSAGES = (
    *("session", "session_info", "reset", "compaction", "branch_summary", "custom", "custom_message"),
    *("model_change", "thinking_level_change", "label", "leaf"),
)
UNKNOWN_CHANNEL = "chat"
# A ruined file has a fault on every line.
_FAULTS_NAMED = 5


class Chat(NamedTuple):
    channel: str = ""
    kind: str = ""
    peer: str = ""


class StoredSession(NamedTuple):
    origin: Origin  # of a message that does not say where it came from
    channel: str = ""  # the last one used
    chats: Mapping[str, Chat] = {}  # by conversation, since a group may share the main session
    vouched: bool = False  # the owner named this file, so its word on who is the owner is taken


ANY_SESSION = StoredSession(Origin("agent:main:main"))


class Transcript:
    """Takes a session's events in order, and keeps the owner's private turns."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        session: StoredSession = ANY_SESSION,
        owners: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.turns: list[Turn] = []
        self.strangers: set[str] = set()
        self.is_shared = False
        self.faults = 0
        self._workspace = workspace
        self._session = session
        self._owners = owners
        self._last_time: datetime | None = None
        self._last_reply = ""
        self._answering_owner = False

    def read(self, data: str | bytes, place: str) -> None:
        try:
            event = json.loads(data)
        except (ValueError, RecursionError) as error:
            if isinstance(error, UnicodeError):
                self.miss(Phrase("{place} is not UTF-8", place=place))
            else:
                self.miss(Phrase("{place} is cut off or is not JSON", place=place))
        else:
            self.add(mapping(event), place)

    def miss(self, cause: str) -> None:
        """Name something that could not be read. The next run reads this transcript again."""
        self.faults += 1
        self._answering_owner = False
        if self.faults <= _FAULTS_NAMED:
            self._workspace.warn(Phrase("{cause}; it was skipped, and the rest was read.", cause=cause))
        elif self.faults == _FAULTS_NAMED + 1:
            self._workspace.warn(Phrase("{name} has more such faults, which are not listed.", name=self.name))

    def add(self, event: dict[str, Any], place: str) -> None:
        kind = str(event.get("type", "message" if "role" in event else None)).strip().lower()
        message = mapping(event.get("message")) or event
        when = parse_time(message.get("timestamp")) or parse_time(event.get("timestamp"))
        self._last_time = when or self._last_time
        role = str(message.get("role")).lower()
        if kind != "message":
            if kind not in _NOT_MESSAGES:
                self._workspace.warn(
                    Phrase(
                        "{name} has events of the unknown type {kind!r:.60}, which were skipped.",
                        name=self.name,
                        kind=kind,
                    )
                )
        elif role == "user":
            self._add_user(message, dated=when is not None)
        elif role == "assistant" and message.get("model") != "delivery-mirror":
            self._add_reply(message_text(message.get("content")))
        elif "role" not in message:
            self.miss(Phrase("{place} is a message with no role", place=place))

    def _add_user(self, message: dict[str, Any], *, dated: bool) -> None:
        text = message_text(message.get("content"))
        origin = self._origin(message, text)
        heard = self._audience(origin, mapping(message.get("__openclaw")).get("senderIsOwner"))
        if heard is Audience.STRANGER:
            self.strangers.add(sender_id(origin))
        self.is_shared |= heard in (Audience.STRANGER, Audience.SHARED)
        self._answering_owner = heard is Audience.OWNER and bool(typed_text(text))
        if self._answering_owner:
            when = self._last_time or self._workspace.now()
            source = origin.channel or ("terminal" if "__openclaw" in message else UNKNOWN_CHANNEL)
            self.turns.append(Turn(text, self._workspace.local(when), self._last_reply, "", source, dated))
        self._last_reply = ""

    def _add_reply(self, text: str) -> None:
        """A turn with tool calls has several messages; the last that says something is the answer."""
        if self._answering_owner and text.strip():
            self._last_reply = text
            self.turns[-1] = self.turns[-1]._replace(reply=text)

    def _origin(self, message: dict[str, Any], text: str) -> Origin:
        origin, host = self._session.origin, mapping(message.get("__openclaw"))
        transport, wrapped = mapping(host.get("transport")), envelope(text)
        channel = str(transport.get("channel") or wrapped.get("channel", ""))
        sender = str(host.get("senderId") or wrapped.get("sender", ""))
        if sender and not channel:
            has_signed_in = mapping(host.get("senderIdentity")).get("type") == "profile"
            is_client = has_signed_in or NO_PERSON.fullmatch(sender)
            channel = "webchat" if is_client else self._session.channel or UNKNOWN_CHANNEL
        if channel or host:
            origin = origin._replace(channel=channel, sender=sender or origin.sender)
        _, chat_type, peer = self._session.chats.get(str(transport.get("conversationRef")), Chat())
        if wrapped.get("chat_type", "direct") != "direct":
            chat_type = wrapped["chat_type"]
        return origin._replace(
            chat_type=chat_type or origin.chat_type or "direct",
            trigger="user" if channel or host else origin.trigger,
            provenance=str(mapping(message.get("provenance")).get("kind", "")),
            chat_id=peer,
            is_admin=host.get("senderIsOwner", not host)
            is True,  # an older host had no guests, nor this mark
        )

    def _audience(self, origin: Origin, host_says_owner: object) -> Audience:
        if host_says_owner is False and not (origin.sender or origin.chat_id):
            return Audience.MACHINE
        if host_says_owner is True and self._session.vouched:
            return audience(origin, [sender_id(origin)])
        if origin.channel == UNKNOWN_CHANNEL:
            return audience(origin, [owner.split(":", 1)[-1] for owner in self._owners])
        return audience(origin, self._owners)


def is_private(origin: Origin) -> bool:
    """Whether a session can hold a private turn at all. Its `chat_type` is only its last message's."""
    return (
        audience(Origin(origin.session_key, spawned_by=origin.spawned_by, is_admin=True), [])
        is Audience.OWNER
    )
