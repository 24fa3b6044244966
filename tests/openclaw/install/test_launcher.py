import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from skill_lib.bootstrap.packages import INDEXES, Environment
from skill_lib.store.errors import Unavailable
from skill_lib.store.places import PACK

LAUNCHER = PACK / "scripts" / "mem.py"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}


def path_with_uv(present):
    folders = [
        folder for folder in os.environ["PATH"].split(os.pathsep) if not shutil.which("uv", path=folder)
    ]
    return os.pathsep.join([str(Path(sys.executable).parent)] * present + folders)


def test_an_interpreter_that_has_the_packages_is_used_as_it_is(call, cache):
    assert "1." in call(sys.executable, LAUNCHER, "--version").stdout
    assert not cache.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for uv is a shell script")
def test_the_very_first_install_goes_through_the_mirror(call, bare_python, tmp_path):
    recorder = tmp_path / "programs" / "uv"
    recorder.parent.mkdir()
    recorder.write_text('#!/bin/sh\necho "$@"\ntest "$1" = venv\n')
    recorder.chmod(0o755)

    done = call(bare_python, LAUNCHER, "setup", "--mirror", "cn", code=1, PATH=str(recorder.parent))

    assert f"--index-url {INDEXES['cn']}" in done.stderr


@pytest.mark.install
def test_first_use_builds_with_venv_and_pip_and_later_uses_do_not(call, bare_python, cache):
    failed = call(bare_python, LAUNCHER, "worker", code=1, PATH=path_with_uv(False), **OFFLINE)
    assert failed.stdout == ""
    assert "Check the network" in failed.stderr.splitlines()[-1]

    first = call(bare_python, LAUNCHER, "init", "--name", "小林", "--json", PATH=path_with_uv(False))
    assert "Installing" in first.stderr and json.loads(first.stdout)

    later = call(bare_python, LAUNCHER, "wake", **OFFLINE)
    assert later.stderr == "" and "小林" in later.stdout


@pytest.mark.install
def test_an_environment_follows_its_requirements(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with_uv(True))
    environment, wanted = Environment(tmp_path / "env"), tmp_path / "wanted.txt"
    wanted.write_text("json5\n")
    environment.install([wanted])

    wanted.write_text("json5\nclick<0\n")
    with pytest.raises(Unavailable, match="click"):
        environment.install([wanted])
    assert not environment.holds(wanted)

    wanted.write_text("json5\nclick\n")
    environment.install([wanted])
    assert environment.holds(wanted) and (environment.packages / "click").is_dir()


@pytest.mark.install
@pytest.mark.semantic
def test_search_by_meaning_is_installed_and_outlives_the_cache(call, bare_python, cache, write, monkeypatch):
    monkeypatch.setenv("PATH", path_with_uv(True))
    write("memory/2026-03-01.md", "- 房东同意把租金降到四千五。\n- 周末去山里看了星星。\n")

    def mem(*arguments, **options):
        return call(bare_python, LAUNCHER, *arguments, **options)

    def finds_by_meaning():
        hits = json.loads(mem("search", "Did the proprietor give me a cheaper lease?", "-k", "1").stdout)
        return (
            bool(hits) and "房东" in hits[0]["content"] and json.loads(mem("stats", "--json").stdout)["mode"]
        )

    mem("init", "--lang", "en")
    assert "keywords answer meanwhile" in mem("setup", "--yes", code=1, **OFFLINE).stdout
    assert "Search by meaning is ready" in mem("setup", "--yes").stdout
    assert finds_by_meaning() == "standard"

    shutil.rmtree(cache)
    mem("schedule", "run", "index-adaptive")
    assert finds_by_meaning() == "standard"


@pytest.mark.install
def test_an_update_that_needs_more_packages_works_until_they_can_be_installed(
    call, bare_python, cache, root, monkeypatch
):
    monkeypatch.setenv("PATH", path_with_uv(True))
    older = cache.with_name("base.txt")
    older.write_text("click\njieba\njinja2\njson5\n")
    environment = Environment(cache / f"env-{sys.implementation.cache_tag}")
    environment.install([older])

    offline = call(bare_python, LAUNCHER, "handoff", "write", "Half done", **OFFLINE)
    assert "goes on with the packages that it has" in offline.stderr
    assert "Half done" in call(bare_python, LAUNCHER, "wake", **OFFLINE).stdout

    (cache / "restore-failed").unlink()  # as an hour later
    call(bare_python, LAUNCHER, "handoff", "write", "All done")
    assert environment.holds(PACK / "requirements" / "base.txt")
    assert "origin: command" in (root / "memory/current-handoff.md").read_text("utf-8")
