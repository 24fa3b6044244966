import json
import os
import shutil
import subprocess
import urllib.request
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cache

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from scripts.check import BROWSERS
from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.cli import cli
from skill_lib.store.host import Turn
from tests.gateway.loopback import free_port, wait_for

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

MOST_PROCESSES = 8  # each collects every test, and loads its own copy of the model
NICENESS = 15  # of the tests beside a gateway: higher spares its turns, lower ends those tests sooner
WORKING_DAY = """# 2026-03-04

## Shop
- Decided to move checkout from PayPal to Stripe because of the fees
- The spring catalogue is due at the printer on 20 March
- Staging now runs on port 8443
- 52 orders today
- Should we hire a packer?
- [ ] order more tape

## 仓库
- 房东同意续租两年，月租 4300 不涨
- 打包台的标签机卡纸，原因是纸卷装反了

## Heartbeat
- 09:00 all monitors green
- HEARTBEAT_OK
"""


def pytest_xdist_auto_num_workers(config):
    """What `-n auto` means."""
    if config.option.maxfail or config.option.capture == "no":
        return 0  # xdist cannot stop a group that has begun, nor show what a test prints
    # A spare process fills the others' waits for the disk, but would take a gateway's core.
    spare = "not gateway" in config.option.markexpr
    return min((os.cpu_count() or 1) + spare, MOST_PROCESSES)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs the gateway tests, in order. As the largest group, they are handed out first."""
    for item in items:
        if item.get_closest_marker("gateway"):
            item.add_marker(pytest.mark.xdist_group("gateway"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """The plugin has 900 ms for a turn, so the tests beside a gateway take only the CPU that it leaves."""
    in_parallel = hasattr(item.config, "workerinput")
    if not in_parallel or not hasattr(os, "nice") or item.get_closest_marker("gateway"):
        return
    if os.nice(0) < NICENESS and has_gateway_tests(item.session):
        os.nice(NICENESS - os.nice(0))


@cache
def has_gateway_tests(session):
    return any(item.get_closest_marker("gateway") for item in session.items)


class Clock:
    """Starts at 2026-03-04 09:15 in Shanghai, and moves only when told to."""

    def __init__(self):
        self.now = datetime(2026, 3, 4, 1, 15, tzinfo=timezone.utc)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture(autouse=True)
def _no_real_host(tmp_path_factory, monkeypatch):
    """No test may find the developer's own OpenClaw or workspace."""
    for name in list(os.environ):
        if name.startswith("OPENCLAW_") and name != "OPENCLAW_MEM_CACHE":
            monkeypatch.delenv(name)
    for name in ("LC_ALL", "LANG"):  # nor their language
        if os.environ.get(name, "").startswith("zh"):
            monkeypatch.setenv(name, "C.UTF-8")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path_factory.mktemp("host")))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def warnings():
    """What `memory` has warned of."""
    return []


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "工作区 one"
    folder.mkdir()
    return folder


@pytest.fixture
def memory(root, clock, warnings):
    """A set-up English workspace in edge mode, in the Shanghai zone."""
    with Memory(root, clock=clock, on_warning=warnings.append) as opened:
        opened.workspace.config.update({"mode": "edge", "timezone": "Asia/Shanghai"})
        opened.init("Lin", "en")
        yield opened


@pytest.fixture
def workspace(memory):
    return memory.workspace


@pytest.fixture
def write(root):
    """Saves a file as its owner would, without the store."""

    def save(relative, content):
        path = root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def run(root, clock, monkeypatch):
    """Runs the CLI on `root`, by the same clock, and checks its exit code."""
    monkeypatch.setattr("skill_lib.cli.Memory", lambda folder: Memory(folder, clock=clock))

    def invoke(*arguments, code=0, stdin=None):
        result = CliRunner().invoke(cli, ["--workspace", str(root), *map(str, arguments)], input=stdin)
        assert result.exit_code == code, result.output
        assert "Unexpected" not in result.stderr
        return result

    return invoke


@pytest.fixture
def snapshot(root):
    """The bytes of the notes and the config, for showing that nothing changed."""

    def take():
        files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
        return {
            name: path.read_bytes()
            for name, path in files.items()
            if not name.startswith(".memory-system/") or name.endswith((".md", "config.json"))
        }

    return take


@pytest.fixture
def working_day(write):
    write("memory/2026-03-03.md", "## Shop\n- 47 orders today\n")
    write("memory/2026-03-02.md", "## Shop\n- 61 orders today\n")
    return write("memory/2026-03-04.md", WORKING_DAY)


@pytest.fixture
def told(run):
    """What a command prints with --json."""
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def chat(memory, clock):
    """One private turn, as the worker stores it."""

    def say(text, reply="Noted."):
        clock.advance(minutes=1)
        return take_turns(memory, [Turn(text, clock(), reply=reply)])

    return say


@pytest.fixture
def talk(memory, clock):
    """A conversation of one turn, some hours after the last."""

    def say(text, reply="Noted.", hours=2):
        clock.advance(hours=hours)
        memory.before_turn(text)
        memory.after_turn(text, reply)
        memory.end_session()

    return say


@pytest.fixture
def known(memory, root):
    """All that the model has for the first prompt of a new conversation."""

    def ask(prompt="hello"):
        given = memory.before_turn(prompt, "new")
        memory.end_session("new")
        return "\n".join([(root / "MEMORY.md").read_text("utf-8"), given.system, given.beside])

    return ask


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, BROWSERS)))
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def local_model(workspace, tmp_path):
    """A real llama.cpp server with a tiny model, as the setting `llm`."""
    from scripts import llm_tools

    tools, port = llm_tools.ensure(), free_port()
    command = [tools.server, "-m", tools.model, "--host", "127.0.0.1", "--port", str(port), "--temp", "0"]

    def is_ready():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
        return False

    with (
        (tmp_path / "server.log").open("wb") as log,
        subprocess.Popen([*command, "-c", "4096", "-t", "1"], stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(is_ready, "llama.cpp to start")
            workspace.config.update({"llm": f"http://127.0.0.1:{port}/v1", "llm.timeout": 600})
            yield
        finally:
            server.kill()
