"""What OpenClaw wraps round a message, and the text that a person really typed inside it."""

import json
import re
from contextlib import suppress
from typing import Any

from skill_lib.capture.rules import without_injected
from skill_lib.openclaw.config import mapping

# The host wraps a message in labelled blocks: one fenced JSON object, or lines up to a blank one.
_ENVELOPE = re.compile(
    r"(?m)^(?:Conversation info|[^\n]{0,80}(?:\(untrusted[^\n]{0,60}\):|⟦openclaw:ctx⟧)):?[ \t]*\n"
    r"(?:\s{0,4}```(?:json)?\n(?P<json>(?:(?!```).*\n)*)```|(?:.+\n?)*)"
)
_TRAILING_CONTEXT = re.compile(r"(?ms)^(?:Untrusted context \(metadata|Context: ⟦openclaw:ctx⟧).*")
_STAMP = re.compile(
    r"\[(?:(?P<channel>[A-Za-z]{4,20}) (?P<who>[^\]\n]{0,200}? )?)?(?:[A-Z][a-z]{2} )?"
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,30}\] ?"
)
_HOST_LINE = re.compile(r"(?m)^(?:\[message_id: [^\]\n]*\]|System(?: \(untrusted\))?: \[\d{4}-.*)$")
_SKILL_PREAMBLE = re.compile(
    r'(?s)Use the (?:following explicitly referenced skills|"[^"\n]*" skill) for this request'
    r".*?(?:\nUser (?:request|input):|\Z)"
)
_FROM_A_MACHINE = (
    "[cron:",
    "[Subagent Context]",
    "[Inter-session message]",
    "[OpenClaw ",
    "[System Message]",
    "Read HEARTBEAT.md",
    "Pre-compaction memory flush",
    "A new session was started via /new",
)
_GROUP_FIELDS = ("is_group_chat", "group_subject", "group_channel", "was_mentioned")


def message_text(content: object) -> str:
    """A message's `content`, a string or a list of parts, without its tool calls, thoughts and images."""
    if isinstance(content, list):
        texts = (part.get("text") for part in map(mapping, content) if part.get("type") == "text")
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def typed_text(text: str) -> str:
    """The text without what the host or we put round it; empty if no person wrote it."""
    text = _unwrapped(text)
    if stamp := _STAMP.match(text):
        text = text[stamp.end() :]
    if preamble := _SKILL_PREAMBLE.match(text):
        text = text[preamble.end() :]
    return "" if text.startswith(_FROM_A_MACHINE) else text.strip()


def envelope(text: str) -> dict[str, str]:
    """The `channel`, `sender` and `chat_type` that an older host wrote in front of a message."""
    fields: dict[str, Any] = {}
    text = text.replace("\r\n", "\n")
    for block in _ENVELOPE.finditer(text):
        if block[0].startswith(("Conversation info", "Sender")):
            with suppress(ValueError, RecursionError):
                # The first block is the host's; a later one may be the sender's own writing.
                fields = mapping(json.loads(block["json"] or "")) | fields
    sender = fields.get("sender_id") or mapping(fields.get("sender")).get("id") or fields.get("id")
    found = {
        "channel": fields.get("channel") or fields.get("provider"),
        "sender": sender or fields.get("sender"),
        "chat_type": "group" if any(map(fields.get, _GROUP_FIELDS)) else fields.get("chat_type"),
    }
    if (stamp := _STAMP.match(_unwrapped(text))) and stamp["channel"]:
        named = re.findall(r"(?:\bid:|^(?=\+\d))(\S+)", stamp["who"] or "")
        found |= {"channel": stamp["channel"].lower(), "sender": found["sender"] or "".join(named[-1:])}
    return {name: str(value) for name, value in found.items() if value}


def _unwrapped(text: str) -> str:
    text = without_injected(text)
    for pattern in (_TRAILING_CONTEXT, _ENVELOPE, _HOST_LINE):
        text = pattern.sub("", text)
    return text.strip()
