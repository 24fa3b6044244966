"""What OpenClaw wraps round a message, and the text that a person really typed inside it."""

import json
import re
from contextlib import suppress
from typing import Any

from skill_lib.capture.rules import without_injected
from skill_lib.openclaw.config import mapping
from skill_lib.text import lexicon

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
_HOST_LINE = lexicon.pattern(
    r"(?m)^(?:\[(?:message_id|Working directory): [^\]\n]*\]|System(?: \(untrusted\))?: \[\d{4}-.*"
    r"|MEDIA: ?\S.*|To send an image back, .*|{media_placeholder})$"
)
# What stands for an attachment, and what tells the host how to deliver a reply.
_HOST_MARK = lexicon.pattern(
    r"(?is)\[media attached(?: \d+/\d+)?: [^\]\n]{0,2000}\]|\[User sent media without caption\]"
    r"|<media:\w+>(?: \(\d+ \w+\))?"
    r'|<file name="[^>\n]{0,500}>.*?(?:</file>|\Z)|\[Source Receipt\].*?(?:\[/Source Receipt\]|\Z)'
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|(?<!`)\[\[ ?(?:reply_to_current|reply_to ?:[^\]\n]{1,200}|audio_as_voice"
    r"|/?tts(?::[^\]\n]{0,200})?) ?\]\]"
)
_VOICE_NOTE = lexicon.pattern(r'\[Audio transcript[^\]\n]{0,60}\]: ?("(?:[^"\\\n]|\\.)*")?')
# What the host made of an attachment. A transcript is the sender's words; a description is a model's.
_MEDIA_SECTION = lexicon.pattern(
    r"(?ms)^\[(?:Audio|Image|Video)(?: \d+/\d+)?\]\n(?:User text:\s(?P<typed>.{0,4000}?)\n)?"
    r"(?:Transcript:\s(?P<said>.*?)|Description:\s.*?)(?=\n\n\[(?:Audio|Image|Video)[] ]|\Z)"
)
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
    if "[" in text:
        text = _MEDIA_SECTION.sub(_own_words, text.removeprefix("User text:\n"))
        text = _VOICE_NOTE.sub(_transcript, text)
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


def _own_words(section: re.Match[str]) -> str:
    return "\n".join(filter(None, section.group("typed", "said")))


def _transcript(note: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(json.loads(note[1] or '""', strict=False))
    return note[1][1:-1]


def _unwrapped(text: str) -> str:
    text = without_injected(text)
    for pattern in (_HOST_MARK, _TRAILING_CONTEXT, _ENVELOPE, _HOST_LINE):
        text = pattern.sub("", text)
    return text.strip()
