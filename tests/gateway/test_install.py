"""From `clawhub install` to `uninstall`, as a stranger would do it. The tests are one story, in order."""

import json
import re
import shutil
import sys

import pytest

from .harness import ROOT
from .loopback import wait_for
from .model import tool
from .telegram import GROUP, OWNER, STRANGER

pytestmark = pytest.mark.gateway

TASK, NEXT_STEP = "把博客从 Hexo 迁移到 Hugo", "导出旧文章的图片"


@pytest.fixture(scope="module")
def bundle(gateway):
    folder = gateway.home / "bundle"
    printed = gateway.run(sys.executable, ROOT / "scripts/bundle.py", "--out", folder, "--dry-run")
    return folder, printed.stdout + printed.stderr


@pytest.fixture(scope="module")
def skill(gateway, bundle):
    gateway.registry.offer(bundle[0])
    gateway.clawhub("install", "memory-system")
    gateway.start()
    return gateway.workspace / "skills" / "memory-system"


def mem(gateway, skill, *arguments, **options):
    """At the owner's terminal, with the Python that the agent's exec tool found."""
    python = host_config(gateway)["plugins"]["entries"]["memory-system"]["config"]["python"]
    return gateway.run(python, skill / "scripts/mem.py", *arguments, **options)


def host_config(gateway):
    return json.loads((gateway.state / "openclaw.json").read_text("utf-8"))


def our_jobs(gateway):
    jobs = gateway.call("cron.list", includeDisabled=True)["jobs"]
    return [job for job in jobs if job["name"].startswith("memory-system:")]


def assert_it_carries_on(gateway):
    gateway.say("/new")
    turn = gateway.say("我们上次在聊什么？")
    assert len(turn.requests) == 1 and not turn.request.tool_results
    brief = turn.request.system.partition("<memory-brief>")[2]
    assert "小林" in turn.request.system and TASK in brief and NEXT_STEP in brief


def test_the_bundle_passes_a_dry_run_of_publishing(bundle):
    assert "Would publish memory-system@" in bundle[1]


def test_the_bundle_carries_every_model(bundle):
    ours, shipped = (folder / "skill_lib/text/learned/models" for folder in (ROOT, bundle[0]))
    assert {file.name for file in shipped.iterdir()} == {file.name for file in ours.glob("*.txt")} != set()


def test_the_agent_sets_memory_up_with_its_own_tools(gateway, skill):
    before = gateway.say("初始化记忆").request.system
    listed = re.search(r"<name>memory-system</name>.*?<description>(.*?)</.*?<location>(.*?)<", before, re.S)
    assert "初始化记忆" in listed[1] and "<!-- memory-system:begin" not in before

    def wait_for_it(request):
        running = re.search(r"session ([\w-]+)", request.tool_results[1])
        if not running or "exited" in request.tool_results[-1]:
            return "记忆已开启。"
        return tool("process", action="poll", sessionId=running[1], timeout=30_000)

    command = (
        f"python3 {listed[2].removesuffix('SKILL.md')}scripts/mem.py setup --yes --name 小林 --lang zh --edge"
    )
    gateway.model.script("我叫小林", tool("read", path=listed[2]), tool("exec", command=command), wait_for_it)
    said = "\n".join(gateway.say("我叫小林，都同意，先不下载模型", timeout=400).requests[-1].tool_results)

    assert "## First run" in said
    assert "自检：钩子已生效" in said and "exited with code 0" in said
    assert f"telegram:{STRANGER}。如果其中有你本人" in said
    assert len(our_jobs(gateway)) == 5


def test_the_task_outlives_a_killed_gateway(gateway, skill):
    gateway.model.script(TASK, f"好的，主题已经选好了。下一步：{NEXT_STEP}。")
    assert "<!-- memory-system:begin" in gateway.say(f"帮我{TASK}").request.system
    handoff = gateway.workspace / "memory/current-handoff.md"
    wait_for(lambda: NEXT_STEP in handoff.read_text("utf-8"), "the handoff")

    gateway.kill()
    gateway.start()

    assert_it_carries_on(gateway)
    shared = gateway.say("我们上次在聊什么？", sender=OWNER, chat=GROUP).request.text
    assert "Hugo" not in shared and "<memory-brief>" not in shared


def test_an_update_swaps_the_folder_and_memory_goes_on(gateway, skill, bundle):
    newer = shutil.copytree(bundle[0], gateway.home / "newer")
    script = newer / "hooks/index.js"
    script.write_text(script.read_text("utf-8").replace("answer.system", "`${answer.system} v9`"), "utf-8")
    gateway.registry.offer(newer, version="9.0.0")

    assert "local changes" not in gateway.clawhub("update", "memory-system").stdout
    assert "钩子已生效" in mem(gateway, skill, "setup", "--yes", "--edge").stdout

    assert_it_carries_on(gateway)
    assert " v9" in gateway.model.requests[-1].system
    assert len(our_jobs(gateway)) == 5


def test_uninstall_reverses_it_and_keeps_the_notes(gateway, skill):
    mem(gateway, skill, "uninstall")
    gateway.clawhub("uninstall", "memory-system", "--yes")

    assert not our_jobs(gateway) and not skill.exists()
    assert "memory-system" not in json.dumps(host_config(gateway)["plugins"].get("load", {}))
    assert not (gateway.home / ".cache/memory-system").exists()
    assert any(TASK in note.read_text("utf-8") for note in (gateway.workspace / "memory").rglob("*.md"))
    gateway.say("/new")
    after = gateway.say("还在吗？").request.text
    assert "<memory-brief>" not in after and "memory-system:begin" not in after


def test_the_host_finds_it_under_its_publishers_name(gateway, skill, bundle):
    gateway.kill()  # a running gateway may answer from a list of skills that it has yet to refresh
    gateway.registry.offer(bundle[0])
    gateway.clawhub("install", "@publisher/memory-system")

    found = json.loads(gateway.openclaw("skills", "info", "memory-system", "--json").stdout)

    assert found["eligible"] and found["filePath"].endswith("skills/@publisher/memory-system/SKILL.md")
    shutil.rmtree(skill.parent / "@publisher")


def test_an_install_from_git_works(gateway, skill):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "dist")
    clone = shutil.copytree(ROOT, gateway.home / "clone", ignore=ignored)
    git = ("git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.test")
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        gateway.run(*git, *step)

    gateway.openclaw("skills", "install", f"git:{clone.as_uri()}")
    gateway.start()

    assert (
        "钩子已生效"
        in gateway.run(sys.executable, skill / "scripts/mem.py", "setup", "--yes", "--edge").stdout
    )
