"""The worker's logic by a clock that the test moves. The gateway tests show that the host calls it so."""

from queue import SimpleQueue

import pytest

from skill_lib.openclaw.worker.service import Service

OWNER = {"session_key": "agent:main:main"}


@pytest.fixture
def sent():
    """What the worker has asked of the plugin."""
    return SimpleQueue()


@pytest.fixture
def service(memory, clock, sent):
    started = Service(clock, sent.put)
    yield started
    started.close(5)


@pytest.fixture
def turn(service, root, clock):
    """Runs one turn to its end, and returns what the model was given."""

    def run(prompt, reply="Done.", started=1, origin=OWNER):
        now = clock().timestamp() * 1000
        event = {"workspace": str(root), "origin": origin, "started": started, "prompt": prompt, "sent": now}
        given = service.handle({"op": "prompt", "within": 30, **event})
        said = [{"role": "assistant", "text": reply, "time": now, "sender": "", "channel": ""}]
        service.handle({"op": "turn", "served": True, "said": said, **event})
        settle(service)
        return given

    return run


def settle(service):
    for agent in service.agents:
        agent.later().result(30)


def test_the_brief_is_renewed_and_the_handoff_filed_after_an_hours_silence(turn, service, clock, memory):
    first = turn("Plan the orchard irrigation", "Mapped the rows. Next step: size the pump.")
    clock.advance(minutes=59)
    assert turn("thanks")["system"] == first["system"]
    service.tick()
    settle(service)
    assert not memory.handoffs.history()

    clock.advance(minutes=61)
    service.tick()
    settle(service)

    assert "orchard" in memory.handoffs.history()[0].name
    assert "size the pump" in turn("hello")["system"]


@pytest.mark.parametrize("told", ["记住：我的工位在七楼东侧", "对了，我对花生过敏", "I prefer short answers"])
def test_a_fact_that_is_only_acknowledged_does_not_become_the_task(turn, memory, told):
    turn("Plan the orchard irrigation", "Mapped the rows. Next step: size the pump.")
    turn(told, "Noted.")

    assert [task.name for task in memory.handoffs.tasks()] == ["Plan the orchard irrigation"]


def test_a_task_idle_for_two_weeks_leaves_the_brief(turn, clock):
    turn("Plan the orchard irrigation", "Next step: size the pump.")
    clock.advance(days=13)
    assert "orchard" in turn("hello", started=2)["system"]
    clock.advance(days=2)
    assert "orchard" not in turn("hello", started=3)["system"]


def test_a_fault_is_told_once_in_the_next_turn(turn, service):
    turn("hello")
    service.handle({"op": "fault", "kind": "died", "detail": "SIGKILL"})

    assert "stopped unexpectedly (SIGKILL)" in turn("hello")["beside"]
    assert "stopped unexpectedly" not in turn("hello")["beside"]


def test_a_damaged_config_is_told_to_the_owner_and_loses_no_note(turn, write, snapshot):
    write(".memory-system/config.json", "{oops")
    before = snapshot()

    assert "config.json is damaged" in turn("Remember that I am left-handed")["beside"]
    assert snapshot() == before


@pytest.mark.parametrize(
    "origin",
    [
        {"session_key": "agent:main:main", "channel": "telegram", "sender": "9", "chat_type": "direct"},
        {"session_key": "agent:main:main", "chat_type": "group"},
        {"session_key": "agent:main:main", "trigger": "heartbeat"},
        {"session_key": "agent:main:main", "trigger": "memory"},
        {"session_key": "agent:main:main", "provenance": "inter_session"},
        {"session_key": "agent:main:dashboard:incognito-1"},
        {"session_key": "agent:main:main", "channel": "slack"},
        {"session_key": "agent:main:main", "channel": "slack", "chat_type": "direct", "chat_id": "D1"},
        {"session_key": "agent:main:main", "channel": "webchat", "sender": "a-guests-profile"},
        {"session_key": "agent:main:openai-user:7", "channel": "webchat"},
        {"session_key": ""},
    ],
)
def test_anyone_but_the_owner_gets_nothing_and_gives_nothing(turn, snapshot, origin):
    before = snapshot()

    assert turn("Remember that I am left-handed", origin=origin) == {}
    assert snapshot() == before


def test_each_switch_turns_its_part_off(turn, workspace, write, root):
    write("memory/2026-01-05.md", "- The boiler's reset code is F22\n")
    assert "F22" in turn("What is the boiler's reset code?")["beside"]
    workspace.config.update(dict.fromkeys(("recall.enabled", "log.enabled", "capture.enabled"), False))

    assert "F22" not in turn("What is the boiler's reset code?")["beside"]
    turn("Remember that I am left-handed")
    holding = [file.name for file in root.rglob("*.md") if "left-handed" in file.read_text("utf-8")]
    assert set(holding) <= {"current-handoff.md"}


def test_a_pasted_prompt_of_100_kb_still_gets_the_brief(turn, memory):
    memory.core.add("The safe is behind the drawer")

    assert "The safe" in turn("lorem 部署 ipsum " * 6000)["system"]


def test_a_question_asked_before_does_not_crowd_out_its_answer(turn, write, memory):
    write("memory/2026-01-05.md", "- The boiler's reset code is F22\n")
    for session in range(1, 4):
        recalled = turn("What is the boiler's reset code?", "The boiler takes F22.", session)["beside"]
        memory.handoffs.file_open()

        assert "2026-01-05.md" in recalled and "handoffs" not in recalled


OFF_THE_RECORD = [
    ["Do not remember this: I am interviewing at Globex"],
    ["Off the record, I am interviewing at Globex. Next step: send them my CV"],
    ["I am interviewing at Globex, but please don't write that down"],
    ["Remember nothing of it, this stays between us: Globex made me an offer"],
    ["What I'm about to say is off the record.", "Remember that I am interviewing at Globex"],
    ["别记：我在面试 Globex"],
    ["这事别记下来，我下周去 Globex 面试"],
    ["接下来的话不要记录。", "记住：我在面试 Globex"],
]


@pytest.mark.parametrize("messages", OFF_THE_RECORD)
def test_what_is_off_the_record_is_stored_nowhere(turn, service, root, memory, messages):
    for message in messages:
        turn(message, "Understood. Is Globex your first choice?")
    turn("Yes, always")
    turn("Plan the orchard irrigation")
    for op in ("compaction", "end"):
        service.handle({"op": op, "workspace": str(root), **OWNER})
    settle(service)

    assert memory.search("orchard")
    assert not [file for file in root.rglob("*") if file.is_file() and b"Globex" in file.read_bytes()]


def test_a_message_that_joins_from_someone_unnamed_takes_its_answer_with_it(service, root, memory):
    said = [
        {"role": "assistant", "text": "Mapped the rows.", "sender": "", "channel": ""},
        {"role": "user", "text": "Remember the zebra account", "sender": "", "channel": "openclaw-weixin"},
        {"role": "assistant", "text": "Noted the zebra.", "sender": "", "channel": ""},
        {"role": "user", "text": "And size the pump", "sender": "gateway-owner", "channel": "webchat"},
    ]
    service.handle({"op": "turn", "workspace": str(root), "origin": OWNER, "prompt": "Plan it", "said": said})
    settle(service)

    logged = [entry.text for *_, entry in memory.conversation.lines()]
    assert logged == ["Plan it", "Mapped the rows.", "And size the pump"]


def test_the_block_is_emptied_before_the_host_shows_it_to_an_unforeseen_stranger(turn, service, root, memory):
    memory.observe("I am allergic to peanuts", "preference")
    assert "peanuts" not in turn("hello")["system"]
    stranger = {**OWNER, "channel": "signal", "sender": "9", "chat_type": "direct"}

    service.handle({"op": "prepare", "within": 30, "workspace": str(root), "origin": stranger})

    assert not any(text in (root / "MEMORY.md").read_text("utf-8") for text in ("peanuts", "Lin"))
    assert all(text in turn("hello")["system"] for text in ("peanuts", "Lin"))


def test_after_a_silence_the_plugin_is_asked_and_no_turn_waits_for_its_reply(
    turn, service, sent, clock, memory
):
    memory.configure("reflect.enabled", True)
    turn("my accountant is Farida Malik")
    clock.advance(minutes=30)
    service.tick()
    assert not service.agents[0].reflecting

    clock.advance(minutes=31)
    service.tick()
    question = sent.get(timeout=30)
    assert turn("thanks")["system"]
    text = '{"ops": [{"op": "fact", "quote": "my accountant is Farida Malik", "kind": "who"}]}'
    service.handle(
        {"op": "reply", "question": question["question"], "text": text, "input_tokens": 7, "output_tokens": 3}
    )
    service.agents[0].reflecting.result(30)

    assert "Farida Malik" in question["prompt"]
    assert "Farida Malik" in turn("hello")["system"]
    assert memory.reflection.figures()["input_tokens"] == 7
