import http.client
import re
import signal
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import pytest

from skill_lib.page import VIEWS, Page
from skill_lib.store.limits import FORM_BYTES
from skill_lib.store.places import LAUNCHER

ADD = {"action": "add", "tag": "profile", "text": "I keep a zebra"}


def ask(address, form=None, path=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    headers |= {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request(
        "POST" if form else "GET", path or f"/?{parts.query}", form and urlencode(form), headers
    )
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode(), answer.headers


@pytest.mark.parametrize("form", [None, ADD])
@pytest.mark.parametrize(
    "request_",
    [
        {"path": "/"},
        {"path": "/search?q=penicillin&token=wrong"},
        {"path": "/?token=%E9%94%99%ff"},
        {"Host": "rebound.test"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "https://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_request_without_the_token_or_from_elsewhere_gets_nothing(memory, server, snapshot, request_, form):
    memory.observe("I'm allergic to penicillin", "profile")
    before = snapshot()
    status, body, _ = ask(server.address, form, **request_)

    assert status == 403 and "`ui` printed" in body and "penicillin" not in body and snapshot() == before


def test_the_page_listens_on_loopback_and_is_neither_cached_nor_framed(memory, server):
    own = f"localhost:{server.server_port}"
    status, body, headers = ask(server.address, ADD, Host=own, Origin=f"http://{own}")

    assert status == 200 and "I keep a zebra" in body and server.socket.getsockname()[0] == "127.0.0.1"
    assert headers["Cache-Control"] == "no-store" and "Set-Cookie" not in headers
    assert re.search("default-src 'none'.*frame-ancestors 'none'", headers["Content-Security-Policy"])


@pytest.mark.parametrize(
    ("form", "status", "said"),
    [
        (ADD | {"text": " "}, 400, "is empty"),
        (ADD | {"text": "字" * 20_001}, 400, "an entry may have 20,000"),
        ({"action": "add_event", "text": "Dentist", "day": "2020-01-01"}, 400, "still to come"),
        ({"action": "add_event", "text": "Dentist", "day": "soon"}, 400, "still to come"),
        ({"action": "forget", "match": "a"}, 400, "too many lines"),
        ({"action": "fact"}, 409, "has changed"),
        ({"action": "correct", "text": "New"}, 409, "has changed"),
        ({"action": "undo", "version": "1"}, 409, "has changed"),
    ],
    ids=range(8),
)
def test_a_bad_form_is_told_why_and_changes_nothing(server, snapshot, form, status, said):
    before, answer = snapshot(), ask(server.address, form)

    assert answer[0] == status and said in answer[1] and snapshot() == before


def test_an_unknown_view_and_a_huge_form_are_refused(server):
    token = urlsplit(server.address).query
    assert ask(server.address, path=f"/../config.json?{token}")[0] == 404
    assert ask(server.address, {"a": ""}, **{"Content-Length": str(FORM_BYTES + 1)})[0] == 413


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_changes_nothing_masks_secrets_and_outlives_damaged_settings(
    memory, lived, write, snapshot, view
):
    secret = "The wifi password is hunter2hunter2"
    for path in ("memory/profile.md", "memory/core.md", "USER.md"):
        write(path, f"\ufeff# Me\r\n\r\n* {secret}\r\n".encode())
    write("memory/agenda.md", f"- 2026-03-09 {secret}\n")
    before, query = snapshot(), {"q": "wifi", "message": "What is the wifi password?"}

    shown = Page(memory, "token").get(view, query)
    assert shown.status == 200 and "hunter2" not in shown.body and snapshot() == before
    write(".memory-system/config.json", "{")
    assert "config.json" in Page(memory, "token").get(view, query).body


def test_a_long_list_is_shown_in_pages(memory, write):
    write("memory/entities.md", "".join(f"- [2026-01-01] Person {n:03} is a friend\n" for n in range(130)))

    def people(**query):
        return re.findall(r'"text">Person (\d+)', Page(memory, "token").get("known", query).body)

    assert people() == [str(n) for n in range(129, 117, -1)]
    assert len({*people(kind="entities"), *people(kind="entities", start="100")}) == 130


def test_the_command_prints_its_address_and_ends_quietly(memory, root, run):
    command = [sys.executable, LAUNCHER, "--workspace", root, "ui"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.default_int_handler
        ),  # a background job ignores it
    ) as ui:
        try:
            address = re.search(r"http\S+", ui.stdout.readline())[0]
            assert "Lin’s memory" in ask(address)[1]
            assert "is in use" in run("ui", "--port", urlsplit(address).port, code=1).stderr
        finally:
            ui.send_signal(signal.SIGINT)
        assert ui.communicate(timeout=60)[1] == "" and ui.returncode == 0
