"""Our parsers on text that is put together from the pieces they look for."""

import json
from datetime import datetime, timezone

from hypothesis import example, given, settings
from hypothesis import strategies as st

from skill_lib.capture import rules
from skill_lib.capture.facts import take_turns
from skill_lib.notes import blocks
from skill_lib.openclaw.messages import envelope, typed_text
from skill_lib.openclaw.transcripts.chat_text import read_chat
from skill_lib.openclaw.transcripts.events import Transcript
from skill_lib.store import layout
from skill_lib.store.errors import Unreadable
from skill_lib.store.host import Turn
from skill_lib.store.limits import BRIEF_CHARS
from skill_lib.store.settings import SETTINGS

PIECES = [
    *("\n", "\n", "\n", "\r\n", "\r", " ", "\t", "\0", "\ufeff", "\u2028", "\x85", "²", "٣", "🥜"),
    *("- ", "## ", "# ", "---", "```", "|", "**", ":", "：", "[", "]", "【", "\\", '"', "?", "{", "}"),
    *("<!--", "-->", "<!-- source: ", blocks.BEGIN, blocks.END, "<recalled-notes>", "</memory-brief>"),
    *("2026-03-04", "0001-01-01", "9999-12-31", "2026年2月30日", "23:59"),
    *("[2026-03-04 09:15] ", "[0001-01-01 00:00] ", "[9999-12-31 23:59] "),
    *("## [ERR-20260304-001] ", "**Logged**: ", "**Status**: ", "- Recurrence-Count: ", "- Last-Seen: "),
    *("## Task: ", "Progress: ", "Next: ", "- Owner: ", "User: ", "助手：", "the kiln is hot ", "花生过敏"),
    *("Remember that ", "记住", "password is ", "Conversation info (untrusted metadata):\n```json\n"),
]
texts = st.lists(st.sampled_from(PIECES), min_size=4, max_size=40).map("".join)
KEYS = (
    *("type", "message", "role", "content", "text", "timestamp", "__openclaw", "transport", "channel"),
    *("senderId", "senderIsOwner", "provenance", "kind", "model"),
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | texts
values = st.recursive(
    scalars | st.sampled_from(["message", "user", "assistant", "text", "9999-12-31T23:59:59Z", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=8,
)
NOTES = (
    *(layout.INDEX, layout.CORE, layout.DECISIONS, layout.PREFERENCES, layout.HANDOFF, layout.ERRORS),
    *(layout.WORKING_MEMORY, f"{layout.BRAINS}/blog.md"),
)
NOW = datetime(2026, 3, 4, tzinfo=timezone.utc)


@given(note=texts)
def test_any_note_can_be_read_searched_and_added_to(memory, write, note):
    for path in NOTES:
        write(path, note)
    brief = memory.brief()
    assert len(brief) <= BRIEF_CHARS
    assert brief.count("</memory-brief>") == 1
    memory.observe("Zebras are striped", "preference")
    memory.observe("Zebras are striped", "error")
    memory.handoffs.write("Zebras are striped", "Zoo")
    assert "Zebras are striped" in [entry.text for entry in memory.preferences.entries()]
    assert "Zebras are striped" in [error.summary for error in memory.learnings.entries("error")]
    assert "Zoo" in [task.name for task in memory.handoffs.tasks()]
    assert "Zebras are striped" in memory.index_block.shown()
    assert memory.search("zebras")


@given(text=texts, reply=texts)
@example(text="hello", reply="password is \n[")
def test_any_message_is_logged_on_one_line_and_once(memory, write, text, reply):
    log = write(f"{layout.CONVERSATIONS}/2026-03-04.md", "")
    turn = Turn(text, NOW, reply, reply)
    take_turns(memory, [turn])
    logged = log.read_bytes()
    assert take_turns(memory, [turn]) == []
    assert log.read_bytes() == logged
    assert logged.count(b"\n") == len(list(memory.conversation.lines())) <= 2


@settings(max_examples=400)
@given(text=texts)
def test_what_is_read_from_a_chat_is_no_longer_than_the_chat(text):
    assert all(isinstance(value, str) for value in envelope(text).values())
    assert len(typed_text(text)) <= len(text)
    assert all(said.text for said in rules.own_words(text))
    assert sum(len(turn.text) for turn in read_chat(text, NOW)) <= len(text)


@settings(max_examples=300)
@given(event=values, fields=st.dictionaries(st.sampled_from(KEYS), values, max_size=3))
def test_any_event_is_taken_or_skipped_and_the_next_is_read(workspace, event, fields):
    transcript = Transcript(workspace, "fuzz")
    last = {"role": "user", "content": "the last word"}
    for one in (event, {"type": "message", "message": last | fields}, last):
        transcript.read(json.dumps(one), "here")
    assert transcript.turns[-1].text == "the last word"


@given(stored=st.dictionaries(st.sampled_from([*SETTINGS, "format_version"]), values, max_size=2))
def test_any_config_is_read_or_named_as_damaged(workspace, write, stored):
    write(layout.CONFIG, json.dumps(stored))
    try:
        assert all(
            type(value) is type(SETTINGS[key].default) for key, value in workspace.config.all().items()
        )
    except Unreadable as error:
        assert layout.CONFIG in error.cause
