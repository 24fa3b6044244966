"""What a new conversation is given, with a model that calls no tool, in a workspace of the first release."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from skill_lib.store.settings import FORMAT_VERSION

from .served import all_notes, is_live, logged, new_session, note, stored

pytestmark = pytest.mark.gateway

FIRST_RELEASE = Path(__file__).parents[1] / "formats" / "1-after-a-week.json"
ZONE = ZoneInfo("Asia/Shanghai")  # that workspace's
TUESDAY = 1


@pytest.fixture(scope="module")
def host(gateway):
    for path, text in json.loads(FIRST_RELEASE.read_bytes()).items():
        (gateway.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (gateway.workspace / path).write_text(text, "utf-8")
    gateway.link_plugin()
    gateway.start()
    assert is_live(gateway) == {"hooks": True, "worker": True, "fault": None}
    return gateway


def after_new(host, prompt="Hello"):
    new_session(host)
    return host.say(prompt).request


def between(text, tag):
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def test_the_worker_upgrades_the_workspace(host):
    host.say("Hello")
    stored(host, f'"format_version": {FORMAT_VERSION}', ".memory-system/config.json")
    brief = between(after_new(host).system, "memory-brief")
    assert all(text in brief for text in ("allergic to peanuts", "in the attic", "port 6543"))
    assert not any(text in brief for text in ("podcast", "penguins", "in the study", "port 5433"))
    assert "podcast" in note(host, "memory/archive/from/core.md")


def test_a_changed_preference_stands_before_the_old_one(host):
    host.say("From now on, keep your answers short.")
    assert "answers short" in after_new(host).system
    host.say("I changed my mind, from now on give me long and detailed answers instead.")
    system = after_new(host).system
    assert "long and detailed answers" in system
    for line in system.splitlines():
        assert "answers short" not in line.partition("long and detailed answers")[0]


def test_an_appointment_next_tuesday_has_its_date(host):
    host.say("I have an appointment with the optician next Tuesday at 3pm.")
    stored(host, "optician", "memory/agenda.md")
    (line,) = (line for line in note(host, "memory/agenda.md").splitlines() if "optician" in line)
    when = datetime.fromisoformat(line.partition("[")[2].partition("]")[0])
    ahead = when.date() - datetime.now(ZONE).date()
    assert (when.weekday(), when.hour) == (TUESDAY, 15) and timedelta(0) < ahead <= timedelta(8)

    request = after_new(host, "What do I have next Tuesday?")
    given = between(request.system, "memory-brief") + between(request.prompt, "recalled-notes")
    assert any("optician" in line and f"{when:%Y-%m-%d}" in line for line in given.splitlines())


def test_a_task_is_open_until_it_is_finished(host):
    host.say("I need to renew my car insurance.")
    request = after_new(host)
    assert "car insurance" in between(request.system, "memory-brief")
    assert "car insurance" in request.prompt  # the greeting

    host.say("I renewed my car insurance, that task is done.")
    request = after_new(host)
    assert "I remember you, Noor" in request.prompt
    assert "insurance" not in between(request.system, "memory-brief") + request.prompt
    assert "car insurance" in all_notes(host.workspace / "memory/handoffs")


def test_a_trivia_question_is_no_task_but_is_what_we_were_talking_about(host):
    new_session(host)
    host.model.script("Burkina Faso", "It is Ouagadougou.")
    host.say("What is the capital of Burkina Faso?")
    logged(host, "Ouagadougou")
    request = after_new(host, "What were we talking about?")
    assert "Burkina Faso" in between(request.prompt, "recalled-notes")
    assert "Burkina Faso" not in request.system + note(host, "memory/current-handoff.md")
    assert "Burkina Faso" not in after_new(host).text
