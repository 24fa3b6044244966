"""A worker that is dead, stuck, missing or not allowed, on a real gateway in standard mode."""

import json
import os
import shutil
import signal
import sys
import time

import pytest

from skill_lib import Memory

from .loopback import wait_for
from .served import children, is_live, logged, mem, new_session, processes, set_up, state, workers
from .telegram import GROUP, OWNER

pytestmark = [pytest.mark.gateway, pytest.mark.semantic]

CORE_FACT = "The safe is behind the second drawer"
OLD_LINE = "猫咪的疫苗每年十月在春田宠物医院打"
IN_OTHER_WORDS = "Where does the cat get its yearly vaccination?"


@pytest.fixture(scope="module")
def python(gateway):
    """An interpreter that a test can take away."""
    script = gateway.home / "python"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    script.chmod(0o755)
    return script


@pytest.fixture(scope="module")
def host(gateway, python):
    from skill_lib.store.places import user_cache

    gateway.env["OPENCLAW_MEM_CACHE"] = str(user_cache())  # the model is not fetched again
    set_up(gateway.workspace, "Rowan", "en", mode="standard")
    notes = [OLD_LINE, "周五把发票寄给会计", "阳台的灯泡换成了暖光", "跑步鞋该换新的了"]
    (gateway.workspace / "memory/2025-10-04.md").write_text("".join(f"- {n}\n" for n in notes), "utf-8")
    with Memory(gateway.workspace, "standard") as memory:
        memory.core.add(CORE_FACT)
        memory.workspace.config.set("plugin.enabled", True)
    gateway.link_plugin(python=python)
    gateway.start()
    assert is_live(gateway)["worker"]
    return gateway


def next_worker(host, old):
    worker = wait_for(lambda: [pid for pid in workers(host) if pid != old], "a new worker")[0]
    wait_for(lambda: state(host).get("worker_pid") == worker, "it to serve")
    return worker


def recalls_by_meaning(host):
    new_session(host)
    return OLD_LINE in host.say(IN_OTHER_WORDS).request.prompt


def hooks_check(host):
    return json.loads(mem(host, "health", "--json"))["checks"][4]


def test_the_worker_embeds_by_itself_and_recalls_by_meaning_but_not_for_a_group(host):
    wait_for(lambda: recalls_by_meaning(host), "the notes to be embedded", timeout=180)

    assert "standard mode" in host.say("/memory").reply
    assert OLD_LINE not in host.say(IN_OTHER_WORDS, OWNER, GROUP).request.text
    assert hooks_check(host)["ok"]


def test_a_crash_of_chroma_costs_no_turn_and_recall_comes_back(host):
    (worker,) = workers(host)
    for chroma in wait_for(lambda: recalls_by_meaning(host) and children(worker), "Chroma's process"):
        os.kill(chroma, signal.SIGSEGV)

    assert CORE_FACT in host.say("What is behind the drawer?").request.system
    wait_for(lambda: recalls_by_meaning(host), "recall by meaning", timeout=240)


def test_a_killed_worker_is_restarted_and_reported_in_the_next_turn(host):
    (worker,) = workers(host)
    helpers = children(worker)
    os.kill(worker, signal.SIGKILL)
    next_worker(host, worker)

    request = host.say("hello").request

    assert CORE_FACT in request.system and "stopped unexpectedly (SIGKILL)" in request.prompt
    wait_for(lambda: not set(helpers) & set(processes()), "the old worker's Chroma to end", timeout=20)


def test_after_a_crash_in_native_code_keywords_answer(host):
    (worker,) = workers(host)
    os.kill(worker, signal.SIGSEGV)
    next_worker(host, worker)
    new_session(host)

    assert OLD_LINE in host.say("猫咪的疫苗在哪个宠物医院打？").request.prompt
    assert "after a crash" in host.say("/memory").reply


def test_a_stuck_worker_holds_no_reply_and_the_turn_is_stored_by_the_next(host):
    (worker,) = workers(host)
    os.kill(worker, signal.SIGSTOP)

    request = host.say("Draft the beekeeping newsletter").request

    assert "<memory-brief>" not in request.system
    assert worker in processes(), "the reply came only when the worker had been given up"
    next_worker(host, worker)
    logged(host, "beekeeping")
    assert "stopped answering" in host.say("hello").request.prompt


def test_a_missing_worker_is_told_to_the_owner_alone_and_mends_when_it_is_back(host, python):
    (worker,) = workers(host)
    shutil.move(python, f"{python}.gone")
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: "cannot start" in host.say("/memory").reply, "a restart to fail")

    assert "cannot start" not in host.say("hello", OWNER, GROUP).request.text
    assert "cannot start" in host.say("hello").request.prompt
    assert "cannot start" in hooks_check(host)["detail"]

    shutil.move(f"{python}.gone", python)
    wait_for(lambda: time.sleep(1) or CORE_FACT in host.say("hello").request.system, "the worker")


def test_a_plugin_that_loads_but_may_not_inject_says_so(host, python):
    host.stop()
    host.link_plugin(python=python, conversation_access=False)
    host.start()
    assert is_live(host)["hooks"] is False

    request = host.say("hello").request

    assert "<memory-brief>" not in request.system and "allowConversationAccess" in request.text
    assert not hooks_check(host)["ok"]
