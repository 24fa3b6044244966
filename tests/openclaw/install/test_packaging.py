import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skill_lib.store.places import PACK
from tests.capture.exports import claude, saved
from tests.gateway.harness import DIRECT
from tests.mcp_client import connected

pytestmark = pytest.mark.install


def do_the_main_job(call, *mem, **variables):
    call(*mem, "setup", "--yes", "--edge", "--name", "小林", **variables)
    call(*mem, "handoff", "write", "文章已导入", "--task", "迁移博客", "--next", "切换域名解析", **variables)
    call(*mem, "observe", "部署博客之前要先备份数据库", **variables)
    woken = call(*mem, "wake", **variables).stdout
    assert "小林" in woken and "迁移博客" in woken and "切换域名解析" in woken
    assert "备份数据库" in json.loads(call(*mem, "search", "部署", **variables).stdout)[0]["content"]
    assert "博客" in call(*mem, "analyze", **variables).stdout


def use_the_other_ways_in(call, root, *mem, **variables):
    """The MCP SDK comes only once it is asked for."""
    export = saved(root.with_name("export.zip"), claude("2024-05-06", "我对青霉素过敏"))
    assert "青霉素" in call(*mem, "import", export, **variables).stdout
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [*mem, "--workspace", root, "ui"]
    with subprocess.Popen(command, env=plain | variables, cwd=root, stdout=subprocess.PIPE) as ui:
        try:
            with DIRECT.open(re.search(r"http\S+", ui.stdout.readline().decode())[0], timeout=90) as page:
                assert "青霉素" in page.read().decode()
        finally:
            ui.kill()
    assert "`mcp --install`" in call(*mem, "mcp", code=1, **variables).stderr


def use_mcp(call, *mem):
    server = json.loads(call(*mem, "mcp", "--install").stdout)["mcpServers"]["memory"]
    with connected(server["command"], *server["args"]) as client:
        assert "青霉素" in client("mem_brief")


def test_an_install_from_git_does_the_main_job(call, bare_python, tmp_path, root):
    repository = tmp_path / "repository"
    shutil.copytree(PACK, repository, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]):
        subprocess.run(["git", "-C", repository, *arguments], check=True)

    call(sys.executable, "-m", "uv", "pip", "install", "--python", bare_python, f"git+{repository.as_uri()}")

    do_the_main_job(call, bare_python.with_name("openclaw-mem"))
    pack = Path(
        call(bare_python, "-c", "from skill_lib.store.places import PACK; print(PACK)").stdout.strip()
    )
    assert {file.name for file in (PACK / "hooks").glob("[!.]*")} <= set(os.listdir(pack / "hooks"))
    assert "小林" in call(bare_python, pack / "scripts" / "mem.py", "wake").stdout
    use_the_other_ways_in(call, root, bare_python.with_name("openclaw-mem"))
    use_mcp(call, bare_python.with_name("openclaw-mem"))


def test_the_bundle_runs_with_no_pip_venv_or_network(call, tmp_path, cache, root, bare_python):
    bundle = tmp_path / "技能 folder"
    call(sys.executable, PACK / "scripts" / "bundle.py", "--out", bundle)
    files = set(bundle.rglob("*"))
    assert not [file for file in files if file.suffix in (".so", ".pyd", ".pyc") or file.name[0] == "."]
    assert not {"tests", "benchmarks"} & set(os.listdir(bundle))
    (bundle / ".clawhub").mkdir()  # as an install leaves it

    do_the_main_job(call, sys.executable, "-S", bundle / "scripts" / "mem.py", PATH="")
    call(sys.executable, "-S", bundle / "scripts" / "memory_enhancer_edge.py", "--search", "部署")
    use_the_other_ways_in(call, root, sys.executable, "-S", bundle / "scripts" / "mem.py", PATH="")

    assert os.listdir(cache) == ["bytecode"]
    use_mcp(call, bare_python, bundle / "scripts" / "mem.py")
    assert set(bundle.rglob("*")) == files | {bundle / ".clawhub"}


def test_the_bundle_is_not_built_over_someones_files(call, write, root):
    note = write("note.md", "mine")

    assert "not empty" in call(sys.executable, PACK / "scripts/bundle.py", "--out", root, code=1).stderr
    assert note.exists()
