import re
import shlex
from datetime import datetime, timezone
from pathlib import Path

import click
import pytest

from scripts import reference
from skill_lib.store import limits

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("references/*.md")])
COMMANDS = dict(reference.commands())


@pytest.mark.parametrize("name", ["commands.md", "settings.md"])
def test_the_reference_is_in_step_with_the_code(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == reference.pages()[name], "run scripts/reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_that_parses(name):
    words = shlex.split(COMMANDS[name].help.partition("Example: ")[2].strip().splitlines()[0])
    called = ["openclaw-mem", *name.split()]

    assert words[: len(called)] == called
    assert not COMMANDS[name].make_parser(click.Context(COMMANDS[name])).parse_args(words[len(called) :])[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_commands_and_their_flags_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for line in re.findall(r"(?:`mem|openclaw-mem|mem\.py) ([a-z][^`\n#]*)", text):
        name = next((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), None)
        assert name, line
        flags = {flag for option in COMMANDS[name].params for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r" (--[a-z-]+)", line)) <= flags | {"--help"}, line


@pytest.mark.parametrize(
    "name",
    [
        "INDEX_CHARS",
        "MEMORY_FILE_CHARS",
        "CORE_BYTES",
        "BRAIN_BYTES",
        "PROJECT_CHARS",
        "BRIEF_CHARS",
        "RECALL_CHARS",
    ],
)
def test_the_prompts_limits_are_stated(name):
    assert f"{getattr(limits, name):,}" in (ROOT / "docs/files.md").read_text("utf-8")


def test_the_examples_of_the_api_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "no model"))
    for example in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8")):
        exec(example, {})
        assert "<recalled-notes>" in capsys.readouterr().out


@pytest.mark.parametrize(("page", "lang"), [("README.md", "en"), ("README.zh-CN.md", "zh")])
def test_the_readmes_example_is_what_a_replay_gives(memory, clock, talk, known, page, lang):
    memory.configure("lang", lang)
    said, given = re.findall(r"(?s)```text\n(.*?)```", (ROOT / page).read_text("utf-8"))
    *before, last = (line.split("  ") for line in said.splitlines())
    for day, text in before:
        clock.now = datetime.fromisoformat(day).replace(hour=1, tzinfo=timezone.utc)
        talk(text, hours=0)
    clock.now = datetime.fromisoformat(last[0]).replace(hour=1, tzinfo=timezone.utc)

    replayed = known(last[1])
    assert [part for part in given.split("…\n") if part not in replayed] == []
