"""The MCP server as a process, through the SDK's own client."""

import json
import re
import subprocess
import sys

import pytest

from skill_lib.store.places import LAUNCHER, PACK
from tests.mcp_client import connected

TOOLS = json.loads((PACK / "hooks/tools.json").read_bytes())


@pytest.fixture
def client(memory, root):
    with connected(sys.executable, LAUNCHER, "--workspace", root, "mcp") as call:
        yield call


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_it_has_the_tools_of_openclaw_and_the_brief(memory, root, mode):
    memory.observe("I'm allergic to penicillin", "profile")
    with connected(sys.executable, LAUNCHER, "--workspace", root, "mcp", mode=mode) as call:
        listed = {tool.name: tool for tool in call.tools()}
        assert "penicillin" in call("mem_brief") and "Lin" in call("mem_brief")

    assert list(listed) == ["mem_brief", *(tool["name"] for tool in TOOLS)]
    assert all(listed[tool["name"]].input_schema == tool["parameters"] for tool in TOOLS)
    assert [name for name, tool in listed.items() if tool.annotations.destructive_hint] == ["mem_forget"]


def test_a_fact_is_saved_found_corrected_and_forgotten_only_after_a_preview(memory, client):
    client("mem_save", text="房东同意续租两年", kind="insight")
    (hit,) = re.findall(r"\[([0-9a-f]{10,})\]", client("mem_search", query="房东 续租"))
    client("mem_correct", id=hit, text="房东同意续租三年")
    assert [hit.content[-4:] for hit in memory.search("续租")] == ["续租三年"]

    assert "续租三年" in client("mem_forget", match="续租三年", confirm=True) and memory.search("续租")
    client("mem_forget", match="续租三年", confirm=True)
    assert not memory.search("续租")


def test_an_error_and_a_warning_reach_the_model_in_the_owners_language(memory, client, write):
    memory.configure("lang", "zh")
    assert re.search("[一-鿿]", client("mem_correct", id="0123456789abcd", text="x", fails=True))
    assert "kind" in client("mem_save", text="No kind", fails=True)
    assert "mem_search" in client("mem_nothing", fails=True)

    write("memory/profile.md", "过敏".encode("gbk"))
    assert "memory/profile.md" in client("mem_brief")


def test_it_shares_a_workspace_with_a_running_worker(memory, root, client):
    origin = {"session_key": "agent:main:main", "channel": "webchat", "trigger": "user"}
    command, pipes = [sys.executable, LAUNCHER, "worker"], dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True) as worker:

        def tell(op, **fields):
            message = {"id": 1, "op": op, "workspace": str(root), "origin": origin, "within": 60, **fields}
            print(json.dumps(message), file=worker.stdin, flush=True)

        assert json.loads(worker.stdout.readline())["ready"]
        for n in range(5):
            tell("turn", prompt=f"Remember that locker {n} has the code word heron{n}", said=[], served=True)
            client("mem_save", text=f"Shelf {n} holds the atlas{n}", kind="insight")
            worker.stdout.readline()
        client("mem_task", task="Move the blog", progress="Posts are copied", next="Switch the DNS")
        tell("prompt", prompt="Which shelf holds the atlas3?", started=1)
        given = json.loads(worker.stdout.readline())["result"]

        assert "Switch the DNS" in given["system"] and "Shelf 3" in given["beside"]
        assert all(f"heron{n}" in client("mem_search", query=f"heron{n}") for n in range(5))
    facts = "\n".join(fact.text for fact in memory.facts())
    assert facts.count("heron") == facts.count("atlas") == 5
