import json
import re
import shlex
import string

import click
import pytest

from skill_lib import __version__
from skill_lib.cli import cli
from skill_lib.store.places import PACK
from skill_lib.store.settings import SETTINGS

SKILL = (PACK / "SKILL.md").read_text("utf-8")
PAGES = SKILL + "".join(page.read_text("utf-8") for page in sorted((PACK / "references").glob("*.md")))
# Of a description, the host shows this much when many skills are installed.
SHOWN_CHARS = 220


def test_the_description_alone_starts_the_first_run():
    description = " ".join(re.search(r"description: >-\n((?:  .*\n)+)", SKILL)[1].split())

    for cue in (
        "初始化记忆",
        "开启记忆",
        "记忆系统",
        "帮我建记忆",
        "让AI记住我",
        "set up memory",
        "memory-system:begin",
    ):
        assert cue in description[:SHOWN_CHARS]


def test_the_skill_is_short_and_its_references_exist():
    assert len(SKILL.splitlines()) <= 120
    named = set(re.findall(r"references/[\w-]+\.md", SKILL))
    assert named == {page.relative_to(PACK).as_posix() for page in (PACK / "references").iterdir()}


@pytest.mark.parametrize("taught", sorted(set(re.findall(r"`mem ([a-z][^`]*)`", PAGES))))
def test_what_the_agent_is_taught_is_a_real_command(taught):
    command, words = cli, shlex.split(taught)
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(cli), words.pop(0))
        assert command

    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= flags
    if taught.startswith("config set"):
        assert words[0] in SETTINGS


def test_our_environment_variables_are_declared_for_the_registrys_scan():
    source = "".join(path.read_text("utf-8") for path in (PACK / "skill_lib").rglob("*.py"))

    assert set(re.findall(r"OPENCLAW_MEM_\w+", source)) <= set(re.findall(r"name: (\w+)", SKILL))


def test_one_version_is_published():
    assert json.loads((PACK / "clawhub.json").read_bytes())["version"] == __version__


def test_set_up_has_the_same_phrases_in_both_languages():
    def fields(lang):
        phrases = json.loads((PACK / "templates" / lang / "words/setup.json").read_bytes())
        return {
            key: {part[1] for part in string.Formatter().parse(text)} - {None}
            for key, text in phrases.items()
        }

    assert fields("zh") == fields("en")
