"""When the model is asked, what that costs, and what a bad reply does."""

import json
from datetime import timedelta

import pytest

from skill_lib.store.errors import BadInput
from tests.upkeep.test_checkpoint_model import Chat

SAID = "my accountant is Farida Malik"
GOOD = json.dumps({"ops": [{"op": "fact", "quote": SAID, "ids": [], "kind": "who", "about": ""}]})
NOTHING = '{"ops": []}'


@pytest.fixture
def server(workspace):
    chat = Chat()
    chat.answer = lambda prompt: GOOD
    workspace.config.update({"llm": f"{chat.url}/v1", "llm.model": "small"})
    yield chat
    chat.close()


def test_a_model_for_checkpoints_is_no_yes_to_reflection(server, memory, talk, run, clock):
    talk(SAID)

    assert memory.reflection.run_if_due(clock()) is None
    assert "setup --reflect" in run("reflect", code=1).stderr
    assert not server.requests
    with pytest.raises(BadInput):
        memory.reflect()


def test_the_endpoint_is_asked_once_and_the_figures_are_shown(server, talk, run, told):
    run("config", "set", "reflect.enabled", "true")
    talk(SAID)

    assert "Changes applied: 1" in run("reflect").stdout
    assert "No conversation is waiting" in run("reflect").stdout

    figures = told("stats")["reflection"]
    assert (len(server.requests), figures["calls"], figures["applied"], figures["dropped"]) == (1, 1, 1, 0)
    assert f"{figures['input_tokens']} tokens in" in told("health")["checks"][5]["detail"]


def test_small_talk_costs_nothing_and_short_conversations_share_a_call(talk, reflect):
    talk("good morning")
    talk("thanks!")
    assert reflect().calls == 0

    talk("I work at Acme")
    talk("I live in Leeds")
    assert (reflect().messages, len(reflect.prompts)) == (2, 1)


def test_a_long_conversation_is_read_in_parts_and_the_cap_puts_off_the_rest(memory, talk, reflect, clock):
    memory.configure("llm.daily_cap", 2)
    for number in range(50):
        talk(f"I have decided on supplier {number}. " + "We went through the terms again. " * 12, hours=0.02)

    first = reflect()
    assert (first.calls, first.deferred, first.messages + first.waiting) == (2, True, 50)
    assert reflect().calls == 0

    clock.advance(days=1)
    assert reflect().waiting == 0
    chats = "".join(prompt.partition("# Chat")[2] for prompt in reflect.prompts)
    assert [chats.count(f"supplier {number}.") for number in range(50)] == [1] * 50


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{GOOD}\n```",
        f"<think>{NOTHING} no, wait</think>{GOOD}",
        f"Here you are:\n{GOOD}\nDone.",
        GOOD[8:-1],
    ],
)
def test_a_wrapped_reply_is_read(memory, talk, reply):
    talk(SAID)

    done = memory.reflect(lambda prompt: reply)

    assert (done.calls, len(done.applied)) == (1, 1)


@pytest.mark.parametrize(
    "reply",
    ["", None, GOOD[:-9], "I cannot help with that.", "<think>so far", '{"ops": [1, "x"]}', "[" * 50_000],
    ids=lambda reply: repr(reply)[:20],
)
def test_a_bad_reply_loses_nothing_and_is_retried(memory, talk, snapshot, reply):
    talk(SAID)
    before = snapshot()

    failed = memory.reflect(lambda prompt: reply)

    assert (failed.calls, failed.waiting, bool(failed.fault)) == (2, 1, True)
    assert snapshot() == before
    assert len(memory.reflect(lambda prompt: GOOD).applied) == 1


def test_a_model_that_keeps_failing_is_asked_ever_more_seldom_and_told_of(
    server, memory, talk, clock, told, warnings
):
    memory.configure("reflect.enabled", True)
    memory.configure("llm.daily_cap", 100)
    server.answer = lambda prompt: (500, "text/plain", b"down")
    talk(SAID)

    for _ in range(60):
        clock.advance(minutes=1)
        memory.reflection.run_if_due(clock())

    assert 3 <= memory.reflection.figures()["calls"] <= 7
    assert "Reflection keeps failing" in warnings[-1]
    assert "keeps failing" in memory.health().checks[5].faults[-1].detail
    server.answer = lambda prompt: GOOD
    clock.advance(days=3)
    assert "still waiting" in memory.health().checks[5].warnings[0].detail
    assert memory.reflection.run_if_due(clock()).applied
    assert memory.health().checks[5].mark == "✓"


def test_a_dry_run_writes_nothing_and_since_reads_again(memory, talk, snapshot, clock):
    talk(SAID)
    before = snapshot()

    assert memory.reflect(lambda prompt: GOOD, dry_run=True).applied
    assert snapshot() == before
    assert memory.reflect(lambda prompt: NOTHING).messages == 1
    assert memory.reflect(lambda prompt: GOOD, since=clock() - timedelta(hours=6)).applied


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_any_agent_can_answer_the_printed_prompt(memory, talk, run, tmp_path, encoding):
    answer = tmp_path / "answer.json"
    answer.write_text(GOOD + "\r\n", encoding)
    assert "No request is waiting" in run("reflect", "--apply", answer, code=1).stderr
    talk(SAID)

    assert SAID in run("reflect", "--prompt").stdout
    assert "Nothing was changed" in run("reflect", "--apply", "-", stdin="{", code=1).stderr
    run("reflect", "--apply", answer)

    assert SAID in memory.brief()
    assert not run("reflect", "--prompt").stdout.strip()


def test_without_the_plugin_no_conversation_goes_over_a_command_line(memory, talk):
    memory.configure("reflect.enabled", True)
    talk(SAID)

    assert "through the plugin" in memory.reflect().fault
