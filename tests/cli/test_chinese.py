"""With `lang: zh`, help, errors, fixes and progress are Chinese. JSON keys and exit codes do not change."""

import ast
import errno
import inspect
import json
import os
import re
import shlex
import socket
import subprocess
import sys
from string import Formatter

import click
import pytest
from click.testing import CliRunner

from skill_lib import Memory, MemorySystemError
from skill_lib.cli import cli
from skill_lib.cli.translation import EXAMPLE, columns
from skill_lib.openclaw.worker.agent import Agent
from skill_lib.store import layout
from skill_lib.store.errors import from_os_error
from skill_lib.store.places import LAUNCHER, PACK
from skill_lib.store.state import HookState
from skill_lib.store.words import Words
from tests.cli import messages

CATALOGS = {
    file.stem: json.loads(file.read_bytes()) for file in (PACK / "templates/zh/messages").glob("*.json")
}
CHINESE = {english: own for catalog in CATALOGS.values() for english, own in catalog.items()}
# The words of click, and those of the system and of Python, which differ from one version to the next.
OURS = {english for name in CATALOGS.keys() - {"click", "system"} for english in CATALOGS[name]}
UNBROKEN = r"openclaw-mem|\w\|\w"  # a command line, or a list of choices
COMMANDS = dict(messages.commands())


def fields(template):
    return {field[1:] for field in Formatter().parse(template) if field[1] is not None}


def assert_chinese(text):
    """Three English words in a row are a sentence, unless they are a command, a path or a quotation."""
    prose = re.sub(
        r"(?m)`[^`]*`|'[^']*'|(openclaw-mem|cli|clawhub|python3) .*|\S*/\S*|^ +-\S.*?(  |$)", "", text
    )
    assert re.search("[一-鿿]", text), text
    assert not re.search(r"[A-Za-z]+ [a-z]+ [a-z]+|Error|Warning|Usage|Options|Commands|default", prose), text


@pytest.fixture
def chinese(memory):
    memory.configure("lang", "zh")
    return memory


def test_every_message_has_a_translation():
    assert sorted(messages.messages() - CHINESE.keys()) == []


def test_every_help_text_has_a_translation():
    needed = {text for text in messages.help_texts() if not text.startswith(EXAMPLE)}
    assert sorted(needed - CHINESE.keys()) == []


def test_no_message_is_joined_from_pieces():
    assert messages.joined_messages() == [], "use Phrase"


def test_every_translation_is_used():
    assert sorted(OURS - messages.literals() - messages.help_texts()) == []


def test_a_translation_has_the_fields_of_its_english():
    assert [english for english in OURS if fields(english) != fields(CHINESE[english])] == []
    assert [english for english, own in CATALOGS["click"].items() if fields(own) - fields(english)] == []


def test_a_phrase_is_given_a_value_for_each_field():
    for file, node in messages.nodes():
        if messages.called(node) == "Phrase" and isinstance(template := node.args[0], ast.Constant):
            given = {value.arg for value in node.keywords}
            assert None in given or given == {name for name, *_ in fields(template.value)}, file


def test_catalogs_do_not_disagree():
    assert [key for each in CATALOGS.values() for key, own in each.items() if CHINESE[key] != own] == []


def test_a_translated_example_calls_the_same_command_with_the_same_flags():
    def shape(line):
        words = shlex.split(line[line.index("openclaw-mem") :])
        return len(words), words[:2], [word for word in words if word.startswith("-")]

    for english in OURS:
        if english.startswith(f"{EXAMPLE}openclaw-mem"):
            assert shape(CHINESE[english]) == shape(english)


def test_every_command_has_chinese_help_that_fits_the_terminal(chinese, run):
    for path, command in COMMANDS.items():
        shown = run(*path, "--help").stdout
        assert_chinese(shown)
        assert all(columns(line) <= 80 for line in shown.splitlines() if not re.search(UNBROKEN, line)), shown
        assert not re.search("(?m)^ *[，。；：、）]|（$", shown), shown
        assert ("示例：openclaw-mem " in shown) == (EXAMPLE in inspect.cleandoc(command.help or ""))


def test_english_help_is_as_before_after_chinese_help(chinese, run):
    assert "显示这份帮助" in run("search", "--help").stdout
    chinese.configure("lang", "en")

    assert re.search(r"(?s)^Usage: .*\[default: 5; .*Show this message", run("search", "--help").stdout)
    assert click.core._("Options") == "Options"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("", 2),
        ("serach", 2),
        ("--worksapce x", 2),
        ("brain", 2),
        ("brain sho", 2),
        ("observe", 2),
        ("observe ''", 2),
        ("observe a b", 2),
        ("observe a --tga b", 2),
        ("observe a --tag", 2),
        ("wake --json=1", 2),
        ("brain inject blog", 2),
        ("schedule run", 2),
        ("search a -k 0", 2),
        ("search a -k many", 2),
        ("search a --mode fast", 2),
        ("search a --as-of someday", 2),
        ("search", 2),
        ("setup --mirror us", 2),
        ("auto-capture --since lately", 2),
        ("auto-capture --file absent.md", 2),
        ("auto-capture --file .", 2),
        ("reflect --apply absent.json", 2),
        ("observe a --tag [x]", 1),
        ("config get colour", 1),
        ("config set lang fr", 1),
        ("config set llm ftp://x", 1),
        ("config set timezone Mars", 1),
        ("config set llm.timeout soon", 1),
        ("brain show blog", 1),
        ("brain set ../x a b", 1),
        ("handoff done", 1),
        ("undo --id 999", 1),
        ("correct 123456 new", 1),
        ("forget --match a", 1),
        ("index absent.md", 1),
        ("restore absent.tar.gz", 1),
        ("restore MEMORY.md", 1),
        ("export --out MEMORY.md", 1),
        ("export --out absent/x.json", 1),
        ("reflect", 1),
    ],
)
def test_an_error_is_chinese_with_the_exit_code_of_the_english(memory, run, root, monkeypatch, line, code):
    monkeypatch.chdir(root)
    assert run(*shlex.split(line), code=code).stderr.replace(str(root), "").isascii()
    memory.configure("lang", "zh")

    assert_chinese(run(*shlex.split(line), code=code).stderr)


@pytest.mark.parametrize("typed", ["{name} {0} }{", "The query is empty."])
def test_the_owners_words_stay_as_typed(chinese, run, typed):
    assert f"没有 {typed!r} 这个设置项" in run("config", "get", typed, code=1).stderr


@pytest.mark.parametrize("number", ["EACCES", "EROFS", "ENOENT", "ENOSPC", "EDQUOT", "EISDIR", "ENOTDIR"])
def test_the_systems_common_errors_are_chinese(number):
    error = OSError(getattr(errno, number), os.strerror(getattr(errno, number)), "笔记")
    assert not re.search("[a-z]", Words("zh").translate(from_os_error(error)))


def test_an_exception_stays_english_for_a_program(chinese):
    with pytest.raises(MemorySystemError) as caught:
        chinese.search(" ")

    assert str(caught.value) == "The query is empty. Give some words to search for."


def test_a_warning_is_chinese_in_a_command_and_beside_a_turn(chinese, run, write):
    write("memory/2026-03-01.md", "- 端口是 8443\n".encode("gbk"))
    write(layout.CORE, b"\xff")

    assert_chinese(warned := run("search", "8443").stderr)
    assert warned.startswith("警告：")
    assert "memory/core.md 不是 UTF-8 编码" in chinese.before_turn("你好").beside


def test_progress_and_its_summary_are_chinese(chinese, run, working_day):
    done = run("index", "--all")

    assert "读取笔记" in done.stderr
    assert_chinese(done.stdout)


def test_health_is_chinese_under_the_same_keys(memory, told, write):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        memory.configure("llm", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        write(layout.MACHINE, "[]")
        english = told("health")
        memory.configure("lang", "zh")
        write(layout.MACHINE, "[]")
        found = told("health")

    assert (found.keys(), found["status"]) == (english.keys(), english["status"])
    assert [check["name"] for check in found["checks"] if not check["ok"]] == ["notes", "checkpoint"]
    for check, as_english in zip(found["checks"], english["checks"], strict=True):
        assert check.keys() == as_english.keys()
        assert_chinese(check["detail"] + check["fix"])


def test_the_workers_faults_and_tool_errors_are_chinese(chinese, root, clock):
    agent = Agent(root, clock, chinese.host, is_allowed=True, after_crash=False)
    try:
        answer = agent.use_tool("mem_save", {}, 1).result()
        agent.later(lambda: agent.memory.brains.get("blog")).result()
    finally:
        agent.stop()

    assert_chinese(answer["error"])
    assert_chinese(str(HookState.load(chinese.workspace).last_fault))


@pytest.mark.parametrize(
    "config", ['{"lang": "zh", "format_version": 99}', '{"lang": "zh"} {', '{"lang": "zh", "mode": 1}']
)
def test_settings_that_cannot_be_used_still_give_their_language(run, write, config):
    write(layout.CONFIG, config)

    assert_chinese(run("wake", "--help").stdout)
    assert_chinese(run("wake", code=1).stderr)


def test_help_neither_makes_nor_upgrades_a_workspace(run, root, write):
    assert run("search", "--help").stdout.startswith("Usage")
    assert not list(root.iterdir())
    config = write(layout.CONFIG, old := '{"lang": "zh", "format_version": 1}')

    assert_chinese(run("brain", "set", "--help").stdout)
    assert (list(config.parent.iterdir()), config.read_text()) == ([config], old)


def test_with_no_workspace_the_flag_or_the_locale_decides(run, monkeypatch):
    assert_chinese(run("setup", "--lang", "zh", "--help").stdout)
    assert_chinese(run("init", "--lang=zh", "--name", "a\nb", code=1).stderr)
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")

    assert_chinese(run("--help").stdout)
    assert_chinese(run("wake").stderr)
    assert run("init", "--lang", "en", "--help").stdout.startswith("Usage")


def test_the_workspace_decides_over_the_locale(memory, run, monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert run("--help").stdout.startswith("Usage")


def test_help_finds_the_workspace_as_a_command_does(chinese, root, tmp_path, monkeypatch):
    def is_chinese():
        return CliRunner().invoke(cli, ["--help"]).stdout.startswith("用法：")

    monkeypatch.chdir(root / "memory")
    assert is_chinese()
    monkeypatch.chdir(tmp_path)
    assert not is_chinese()
    with Memory() as the_hosts:
        the_hosts.init(lang="zh")
    assert is_chinese()
    monkeypatch.setenv("OPENCLAW_MEM_ROOT", str(tmp_path))
    assert not is_chinese()


@pytest.mark.parametrize(("line", "code"), [("--help", 0), ("--serach a", 2), ("--extract absent.md", 1)])
def test_the_enhancers_script_is_chinese(chinese, root, line, code):
    script = LAUNCHER.with_name("memory_enhancer_edge.py")
    done = subprocess.run(
        [sys.executable, script, *line.split()], cwd=root, capture_output=True, encoding="utf-8"
    )

    assert done.returncode == code
    assert_chinese(done.stdout + done.stderr)


def test_the_launcher_installs_in_chinese(chinese, root, tmp_path):
    """With no package to be found, and an installer that fails."""
    (uv := tmp_path / "uv").write_text("#!/bin/sh\nexit 1\n")
    uv.chmod(0o755)
    variables = {"PATH": str(tmp_path), "OPENCLAW_MEM_CACHE": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    command = [sys.executable, "-S", LAUNCHER, "--workspace", root, "wake"]
    done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")

    assert done.returncode == 1
    assert re.match("正在把 Python 依赖包安装到 .*\n错误：无法创建", done.stderr)
