"""A real OpenClaw gateway in a scratch home, with a scripted model, Telegram and registry on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

from .loopback import free_port, wait_for
from .model import Model
from .registry import Registry
from .telegram import GROUP, OWNER, STRANGER, Telegram

ROOT = Path(__file__).resolve().parents[2]
SECRET, TEAM_SITE = "loopback-only", "https://team.test"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
QUIET = {
    "OPENCLAW_OFFLINE": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "DO_NOT_TRACK": "1",
    "CLAWHUB_DISABLE_TELEMETRY": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
# Without these the process that we start is only a launcher, and `kill -9` would miss the gateway.
# They also spare each call of the CLI two starts of Node.
ONE_PROCESS = {"OPENCLAW_NO_RESPAWN": "1", "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1"}
# What pip, the model download and TLS need. Nothing else is inherited, so no real key reaches the host.
INHERITED = ("PIP_", "UV_", "HF_", "SSL_", "REQUESTS_CA", "NODE_EXTRA_CA", "LANG", "LC_", "TMPDIR", "TZ")


class Turn(NamedTuple):
    """What one message led to: the model's requests, and the answer that the sender got."""

    requests: list
    reply: str

    @property
    def request(self):
        return self.requests[0]


class Gateway:
    """`config` is merged over the default one. Nothing runs before `start()`; `close()` ends it all."""

    def __init__(self, tools, home, config=None):
        self.tools, self.home = tools, Path(home)
        self.state = self.home / ".openclaw"
        self.workspace = self.state / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.model, self.telegram, self.registry = Model(), Telegram(), Registry()
        self.port = free_port()
        self.process = None
        self.env = {
            **{name: value for name, value in os.environ.items() if name.startswith(INHERITED)},
            **QUIET,
            **ONE_PROCESS,
            **dict.fromkeys(("CLAWHUB_REGISTRY", "CLAWHUB_SITE", "OPENCLAW_CLAWHUB_URL"), self.registry.url),
            "HOME": str(self.home),
            "OPENCLAW_STATE_DIR": str(self.state),
            "PATH": tools.path,
            "NODE_COMPILE_CACHE": str(tools.modules.parent / "compiled"),
        }
        (self.state / "openclaw.json").write_text(json.dumps(self._default_config()), "utf-8")
        self.configure(config or {})

    def _default_config(self):
        model = {"id": "chat", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 2000}
        provider = {"api": "openai-completions", "baseUrl": f"{self.model.url}/v1", "apiKey": "none"}
        telegram = {
            "enabled": True,
            "apiRoot": self.telegram.url,
            "botToken": "7:scripted",
            "streaming": {"mode": "off"},
            "dmPolicy": "allowlist",
            "allowFrom": [str(OWNER), str(STRANGER)],
            "groupPolicy": "open",
            "groups": {str(GROUP): {"requireMention": False}},
        }
        agent = {"workspace": str(self.workspace), "model": "scripted/chat", "heartbeat": {"every": "0m"}}
        compaction = {"mode": "default", "keepRecentTokens": 1}  # the safeguard rejects a scripted summary
        auth = {"mode": "token", "token": SECRET}
        return {
            "agents": {"defaults": {**agent, "compaction": compaction}},
            "channels": {"telegram": telegram},
            "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
            "discovery": {"mdns": {"mode": "off"}},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": auth,
                "controlUi": {"enabled": False},
            },
            "logging": {"file": str(self.home / "openclaw.log")},
            "memory": {"search": {"provider": "none"}},
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"scripted": {**provider, "models": [model]}},
            },
            "plugins": {"allow": ["telegram", "memory-core"]},
            "telemetry": {"enabled": False},
            "tools": {"toolSearch": False},  # so that a script can call any tool by its name
            "update": {"checkOnStart": False},
        }

    def configure(self, changes):
        """Merge `changes` into the host's config; None removes a key. A running gateway reloads it."""
        file = self.state / "openclaw.json"
        file.write_text(json.dumps(_merged(json.loads(file.read_text("utf-8")), changes), indent=1), "utf-8")

    def link_plugin(self, skill=ROOT, python=sys.executable, conversation_access=True):
        """Switch the plugin on in the config, as `setup` does more slowly through the host's CLI."""
        entry = {
            "enabled": True,
            "config": {"python": str(python)},
            "hooks": {"allowConversationAccess": conversation_access},
        }
        plugins = {
            "allow": ["telegram", "memory-core", "memory-system"],
            "load": {"paths": [str(skill / "hooks")]},
            "entries": {"memory-system": entry},
        }
        self.configure({"plugins": plugins})

    def start(self):
        with (self.home / "gateway.out").open("ab") as output:
            self.process = subprocess.Popen(
                self.tools.command("openclaw", "gateway", "run"),
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=os.setpgrp,  # not a new session: Linux heeds `nice` only within one
            )
        wait_for(self._is_ready, "the gateway to start", timeout=240)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, f"the gateway ended:\n{self.log[-3000:]}"
        with contextlib.suppress(OSError), DIRECT.open(f"http://127.0.0.1:{self.port}/readyz", timeout=5):
            return True
        return False

    def kill(self):
        """`kill -9` of the gateway alone: its children must notice by themselves."""
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def close(self):
        self.stop()
        for service in (self.model, self.telegram, self.registry):
            service.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    @property
    def log(self):
        return (self.home / "gateway.out").read_text("utf-8", "replace")

    def run(self, *command, check=True, timeout=300, cwd=None):
        """Run a program as the gateway's owner would at their terminal."""
        done = subprocess.run(
            [str(word) for word in command],
            env=self.env,
            cwd=cwd or self.workspace,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not (check and done.returncode), f"{command} failed:\n{done.stdout}\n{done.stderr}"
        return done

    def openclaw(self, *arguments, **options):
        return self.run(*self.tools.command("openclaw", *arguments), **options)

    def clawhub(self, *arguments, **options):
        return self.run(*self.tools.command("clawhub", *arguments), **options)

    def call(self, method, **parameters):
        """Call one of the gateway's methods through the host's CLI."""
        flags = ["--params", json.dumps(parameters), "--timeout", "90000", "--json"]
        return json.loads(self.openclaw("gateway", "call", method, *flags).stdout)

    def signed_in(self, user, method, params):
        """A request from the Control UI of someone whom the proxy has signed in. Leave it to disconnect."""
        headers = {"x-forwarded-user": user, "x-forwarded-for": "192.0.2.7", "origin": TEAM_SITE}
        client, scopes = {"id": "openclaw-control-ui", "mode": "webchat"}, ["operator.read", "operator.write"]
        return self._connect(method, params, client=client, role="operator", scopes=scopes, headers=headers)

    def phone(self, text, auth):
        """Pair a phone and send a message from it. Returns the model's request."""
        event = {"event": "agent.request", "payload": {"message": text, "sessionKey": "agent:main:main"}}
        device = {
            "client": {"id": "openclaw-ios", "mode": "node"},
            "role": "node",
            "scopes": [],
            "auth": auth,
        }
        with self._connect("node.event", event, **device) as unpaired:
            unpaired.wait(30)
        self.call("node.pair.approve", requestId=self.call("node.pair.list")["pending"][0]["requestId"])

        def is_taken():
            """Just after a pairing, the host may refuse with an error that it marks as retryable."""
            with self._connect("node.event", event, **device) as paired:
                wait_for(lambda: paired.poll() or self._requests_with(text), repr(text))
                return not paired.poll()

        wait_for(is_taken, "the host to take the phone's message")
        return self.asked(text)

    def _connect(self, method, params, **connection):
        request = json.dumps({"port": self.port, "method": method, "params": params, **connection})
        command = [self.tools.node, Path(__file__).with_name("client.mjs"), request]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    def get(self, path, headers=()):
        """The status and the text."""
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", headers=dict(headers))
        try:
            with DIRECT.open(request, timeout=90) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def post(self, path, body, headers=()):
        """Call one of the gateway's HTTP APIs."""
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {SECRET}", **dict(headers)}
        url = f"http://127.0.0.1:{self.port}{path}"
        with DIRECT.open(
            urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=90
        ) as answer:
            return json.load(answer)

    def asked(self, text):
        """The model's request for the message that holds `text`."""
        return wait_for(lambda: self._requests_with(text), repr(text))[0]

    def _requests_with(self, text):
        return [one for one in self.model.requests if text in one.prompt]

    def say(self, text, sender=OWNER, chat=None, timeout=120):
        """Send a Telegram message, directly or in the group `chat`, and wait for the answer."""
        asked, answered = len(self.model.requests), len(self.telegram.sent)
        self.telegram.receive(text, sender, chat)

        def answers():
            texts = [sent.text for sent in self.telegram.sent[answered:] if sent.chat == (chat or sender)]
            # After a kill, the host may send its last reply again.
            return [one for one in texts if text != "/new" or "New session" in one]

        reply = wait_for(answers, f"an answer to {text[:60]!r}", timeout)[0]
        return Turn(self.model.requests[asked:], reply)

    def terminal(self, text, agent="main", session=None):
        """One turn of `openclaw agent`, in the agent's main session or in the named one."""
        asked = len(self.model.requests)
        where = ["--session-key", f"agent:{agent}:{session}"] if session else ["--agent", agent]
        done = self.openclaw("agent", *where, "--message", text, check=False)
        # On a busy machine the host can fail to close one agent's database to open another's, and
        # then fails that agent's every turn until it is restarted.
        if "Agent database cleanup failed" in done.stderr and not self.model.requests[asked:]:
            self.stop()
            self.start()
            self.openclaw("gateway", "call", "memory-system.status", check=False)  # waits for the worker
            done = self.openclaw("agent", *where, "--message", text, check=False)
        assert not done.returncode, f"The turn failed:\n{done.stdout}\n{done.stderr}"
        reply = done.stdout.strip()
        # After a kill, the host resumes the turn that was cut off, at a moment of its own.
        return Turn([request for request in self.model.requests[asked:] if text in request.prompt], reply)


def _merged(base, changes):
    for key, value in changes.items():
        if value is None:
            base.pop(key, None)
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            _merged(base[key], value)
        else:
            base[key] = value
    return base
