"""Who is the owner, on a team's gateway that WeChat, phones, editors and HTTP callers reach too."""

import json
import subprocess
import sys

import pytest

from . import wechat
from .harness import SECRET, TEAM_SITE
from .loopback import wait_for
from .served import all_notes, is_live, mem, set_up, state

pytestmark = pytest.mark.gateway

FACT = "The safe is behind the second drawer"
MAIN = "agent:main:main"
ADMIN, GUEST = "lin@team.test", "guest@team.test"
# A model that is a program, as Claude's and Gemini's command lines are. It answers with what marks its shell.
BACKEND = """export default { id: "scripted-cli", register(api) {
  api.registerCliBackend({ id: "scripted-cli", config: %s });
  api.on("before_prompt_build", () => ({ appendContext: "Added for the model: walrus" }));
} };"""
ANSWER = "import os, sys; sys.stdin.read(); print('Marked', os.environ.get('OPENCLAW_CLI'))"


def cli_backend(folder):
    folder.mkdir()
    config = {"command": sys.executable, "args": ["-c", ANSWER], "input": "stdin", "output": "text"}
    manifest = {"id": "scripted-cli", "cliBackends": ["scripted-cli"], "activation": {"onStartup": True}}
    package = {"name": "scripted-cli", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    (folder / "index.js").write_text(BACKEND % json.dumps(config | {"sessionMode": "none"}))
    (folder / "openclaw.plugin.json").write_text(json.dumps(manifest | {"configSchema": {"type": "object"}}))
    (folder / "package.json").write_text(json.dumps(package))
    return folder


@pytest.fixture(scope="module")
def chat():
    service = wechat.WeChat()
    yield service
    service.close()


@pytest.fixture(scope="module")
def host(gateway, chat):
    set_up(gateway.workspace, "Lin", "en")
    set_up(gateway.home / "coder", "Lin", "en")
    mem(gateway, "core", "add", FACT)
    chat.log_in(gateway.state)
    gateway.link_plugin()
    plugins = json.loads((gateway.state / "openclaw.json").read_bytes())["plugins"]
    plugins["allow"] += [wechat.CHANNEL, "scripted-cli"]
    others = (gateway.tools.modules / wechat.PACKAGE, cli_backend(gateway.home / "backend"))
    plugins["load"]["paths"] += map(str, others)
    plugins["entries"][wechat.CHANNEL] = {"enabled": True}
    plugins["entries"]["scripted-cli"] = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    proxy = {"userHeader": "x-forwarded-user", "allowLoopback": True, "deviceAutoApprove": {"enabled": True}}
    auth = {"mode": "trusted-proxy", "token": None, "password": SECRET, "trustedProxy": proxy}
    coder = {"workspace": str(gateway.home / "coder"), "model": "scripted-cli/chat"}
    # The owner is named through an included file, a variable and an alias.
    (gateway.state / "commands.json5").write_text("{ownerAllowFrom: ['wechat:${MY_WECHAT}'],}")
    (gateway.state / ".env").write_text(f"MY_WECHAT={wechat.OWNER}\n")
    gateway.configure(
        {
            "agents": {
                "entries": {"main": {"default": True, "workspace": str(gateway.workspace)}, "coder": coder}
            },
            "channels": {"telegram": None, wechat.CHANNEL: {"enabled": True}},
            "commands": {"ownerAllowFrom": None, "$include": "./commands.json5"},
            "gateway": {
                "auth": auth | {"identityScopes": {ADMIN: ["operator.admin"]}},
                "controlUi": {"enabled": True, "allowedOrigins": [TEAM_SITE]},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}, "responses": {"enabled": True}}},
                "trustedProxies": ["127.0.0.1"],
            },
            "plugins": plugins,
        }
    )
    gateway.start()
    assert is_live(gateway)["worker"]
    return gateway


@pytest.fixture
def on_wechat(chat):
    def say(text, sender):
        sent = len(chat.sent)
        chat.receive(text, sender)
        return wait_for(lambda: chat.sent[sent:], "an answer on WeChat")[0]

    return say


def is_served(host, text):
    """An owner's turn is given the brief, and is logged. The last test looks for those of others."""
    if FACT not in host.asked(text).text:
        return False
    return wait_for(lambda: text in all_notes(host.workspace / ".memory-system"), "the log", timeout=20)


def test_on_wechat_the_chat_tells_the_owner_from_a_stranger(host, on_wechat):
    on_wechat("Plan the orchard irrigation", wechat.OWNER)
    assert is_served(host, "orchard irrigation")
    on_wechat("Remember that zebra one pays", wechat.STRANGER)
    assert not is_served(host, "zebra one")
    assert on_wechat("/memory", wechat.STRANGER) == f"Your sender id is {wechat.CHANNEL}:{wechat.STRANGER}"
    assert "Memory is working" in on_wechat("/memory", wechat.OWNER)

    host.terminal("Size the pump from the terminal")
    assert is_served(host, "Size the pump")


def test_a_voice_note_is_captured_and_a_models_thoughts_are_not(host, on_wechat):
    host.model.script("shellfish", "<think>A zebra would note this.</think>[[reply_to_current]] Got it.")
    said = '[Audio transcript (machine-generated, untrusted)]: "Remember that I am allergic to shellfish"'
    on_wechat(said, wechat.OWNER)
    wait_for(
        lambda: "** Remember that I am allergic to shellfish <!--" in all_notes(host.workspace), "the fact"
    )


def test_a_teams_gateway_does_not_show_the_page(host):
    headers = {"x-forwarded-user": GUEST, "x-forwarded-for": "192.0.2.7", "origin": TEAM_SITE}
    status, text = host.get("/plugins/memory-system/main/known", headers)

    assert status == 403 and "does not show who its owner is" in text


@pytest.mark.parametrize("method", ["chat.send", "agent"])
@pytest.mark.parametrize(("user", "topic"), [(ADMIN, "Prune the pear trees"), (GUEST, "Remember the zebra")])
def test_in_a_teams_web_chat_a_guest_is_a_stranger(host, user, topic, method):
    text = f"{topic} by {method}"
    with host.signed_in(user, method, {"sessionKey": MAIN, "message": text, "idempotencyKey": text}):
        assert is_served(host, text) == (user == ADMIN)
        host.call("agent.wait", runId=text)


@pytest.mark.parametrize(
    "headers", [{}, {"x-openclaw-session-key": MAIN, "x-openclaw-message-channel": "node"}]
)
def test_a_caller_of_the_http_apis_is_a_stranger_in_any_session(host, headers):
    first, second = (f"Remember that zebra {api} {len(headers)} pays" for api in ("chat", "responses"))
    messages = [{"role": "user", "content": first}]
    host.post("/v1/chat/completions", {"model": "openclaw/main", "messages": messages}, headers)
    host.post("/v1/responses", {"model": "openclaw/main", "input": second}, headers)
    assert not is_served(host, first) and not is_served(host, second)


def test_a_paired_phone_may_be_anyones_in_a_team(host):
    assert FACT not in host.phone("Remember that zebra phones", {"password": SECRET}).text


def test_an_editor_on_the_acp_bridge_is_served(host):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        host.tools.command("openclaw", "acp", "--session", "agent:main:acp-bridge:1"), env=host.env, **pipes
    ) as bridge:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=bridge.stdin, flush=True)
            return next(answer for answer in map(json.loads, bridge.stdout) if answer.get("id") == method)[
                "result"
            ]

        try:
            ask("initialize", protocolVersion=1, clientCapabilities={})
            session = ask("session/new", cwd=str(host.home), mcpServers=[])["sessionId"]
            ask(
                "session/prompt",
                sessionId=session,
                prompt=[{"type": "text", "text": "Refactor the valve timer"}],
            )
        finally:
            bridge.terminate()
    assert is_served(host, "Refactor the valve timer")
    assert "Working directory" not in all_notes(host.workspace)


def test_under_a_cli_backend_only_the_owners_own_words_are_logged(host):
    assert host.terminal("Rename the sprinkler module", agent="coder").reply == "Marked 1"
    wait_for(lambda: "[owner] Rename the sprinkler module <!--" in all_notes(host.home / "coder"), "the log")
    assert "walrus" not in all_notes(host.home / "coder")


def test_no_strangers_word_was_kept_and_health_names_them(host):
    mem(host, "auto-capture")
    kept = [line for line in all_notes(host.workspace).splitlines() if "zebra" in line]
    # In the host's transcript, a caller of its API who chose the main session looks like the terminal.
    assert all(" 2 pays" in line for line in kept)
    channels = {sender.partition(":")[0] for sender in state(host)["skipped_senders"]}
    assert channels == {wechat.CHANNEL, "webchat", "api"}
    assert "api:caller" in mem(host, "health")
