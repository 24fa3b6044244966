"""One conversation as ChatGPT or Claude exports it: what both said, on the branch that was kept.

Neither publishes a schema, and both add fields often, so only what is known to be speech is taken.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from skill_lib.store.host import Turn
from skill_lib.text.dates import parse_time

_CITATION = re.compile(r"\ue200[^\ue201]{0,500}\ue201|\u3010\d[^\u3011]{0,80}\u2020[^\u3011]{0,200}\u3011")
_A_MOMENT = timedelta(milliseconds=1)

Fields = dict[str, Any]


class Chat(NamedTuple):
    service: str
    id: object
    turns: list[Turn]  # each later than the one before


class _Message(NamedTuple):
    is_the_owners: bool
    text: str
    time: object


def read_chat(conversation: Any) -> Chat | None:
    """None for what is no conversation of either service."""
    with suppress(AttributeError, LookupError, TypeError):
        if "mapping" in conversation:
            turns = _turns(_chatgpt(conversation), conversation.get("create_time"))
            return Chat("ChatGPT", conversation.get("conversation_id") or conversation.get("id"), turns)
        return Chat(
            "Claude", conversation.get("uuid"), _turns(_claude(conversation), conversation.get("created_at"))
        )
    return None


def _chatgpt(conversation: Fields) -> Iterator[_Message]:
    if conversation.get("is_do_not_remember"):
        return
    nodes = conversation["mapping"]
    messages = {key: node.get("message") or {} for key, node in nodes.items()}
    parents = {key: node.get("parent") for key, node in nodes.items()}
    times = {key: message.get("create_time") for key, message in messages.items()}
    for message in map(messages.__getitem__, _kept_branch(parents, times, conversation.get("current_node"))):
        role, content = (message.get("author") or {}).get("role"), message.get("content") or {}
        is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        is_for_a_tool = message.get("recipient") not in (None, "all")
        is_speech = content.get("content_type") in ("text", "multimodal_text")
        if role in ("user", "assistant") and is_speech and not (is_hidden or is_for_a_tool):
            text = "\n".join(filter(None, map(_chatgpt_text, content.get("parts") or ())))
            yield _Message(role == "user", _CITATION.sub("", text), message.get("create_time"))


def _chatgpt_text(part: object) -> str:
    match part:
        case str(text) | {"content_type": "audio_transcription", "text": str(text)}:
            return text
    return ""


def _claude(conversation: Fields) -> Iterator[_Message]:
    messages = {each.get("uuid") or at: each for at, each in enumerate(conversation["chat_messages"])}
    parents = {key: message.get("parent_message_uuid") for key, message in messages.items()}
    times = {key: message.get("created_at") for key, message in messages.items()}
    is_a_tree = not messages.keys().isdisjoint(parents.values())  # older exports have no such links
    kept = (
        _kept_branch(parents, times, conversation.get("current_leaf_message_uuid")) if is_a_tree else messages
    )
    for message in map(messages.__getitem__, kept):
        # Where there are blocks, `text` joins them all, thoughts and tools included.
        blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
        text = "\n".join(block.get("text") or "" for block in blocks if block.get("type") == "text")
        if message.get("sender") in ("human", "assistant"):
            yield _Message(message["sender"] == "human", text, message.get("created_at"))


def _kept_branch(parents: dict[Any, Any], times: dict[Any, object], leaf: object) -> list[Any]:
    """From the first message to `leaf`, or to the newest where the export names none."""
    if leaf not in parents:
        inner = set(parents.values())
        ends = [
            (time.timestamp() if (time := _time(times[key])) else 0, key)
            for key in parents
            if key not in inner
        ]
        leaf = max(reversed(ends), key=lambda end: end[0], default=(0, None))[1]
    branch: dict[Any, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf], leaf = None, parents[leaf]
    return list(branch)[::-1]


def _turns(messages: Iterator[_Message], began: object) -> list[Turn]:
    """Raises `LookupError` if nothing says when it was held: with no date, an old fact could pass for new."""
    turns: list[Turn] = []
    for is_the_owners, text, time in messages:
        if is_the_owners and turns:
            soonest = turns[-1].when + _A_MOMENT
            turns.append(Turn(text, max(_time(time) or soonest, soonest), before=turns[-1].reply))
        elif is_the_owners:
            if not (when := _time(time) or _time(began)):
                raise LookupError
            turns.append(Turn(text, when))
        elif turns:
            turns[-1] = turns[-1]._replace(reply=f"{turns[-1].reply}\n{text}".strip())
    return turns


def _time(value: object) -> datetime | None:
    when = parse_time(value)
    return when and when.replace(tzinfo=when.tzinfo or timezone.utc)
