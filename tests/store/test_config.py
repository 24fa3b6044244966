import json

import pytest

from skill_lib.store.places import PACK
from skill_lib.store.words import LANGUAGES

CONFIG = ".memory-system/config.json"


def test_the_format_version_is_recorded(run, root):
    run("init")
    assert json.loads((root / CONFIG).read_text())["format_version"] == 3


@pytest.mark.parametrize(
    ("key", "typed", "stored"),
    [
        ("log.enabled", "Off", False),
        ("archive.days", "14", 14),
        ("owners", "telegram:42, discord:7", ["telegram:42", "discord:7"]),
        ("index.exclude", '["a,b", "drafts"]', ["a,b", "drafts"]),
        ("chroma.url", "http://127.0.0.1:8000", "http://127.0.0.1:8000"),
    ],
)
def test_a_setting_reads_back_with_its_type(memory, run, key, typed, stored):
    run("config", "set", key, typed)
    assert json.loads(run("config", "get", key, "--json").stdout) == stored
    assert memory.workspace.config[key] == stored


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("colour", "red", "no setting 'colour'"),
        ("lang", "fr", "one of zh, en"),
        ("timezone", "Mars/Base", "such as Asia/Shanghai"),
        ("archive.days", "soon", "whole number"),
        ("llm", "ollama", "host, or an http"),
        ("llm", "http://me:hunter2@127.0.0.1", "holds a secret"),
        ("llm.key_env", "sk-" + "a1B2" * 8, "holds a secret"),
    ],
)
def test_an_unknown_key_or_a_bad_value_is_refused(memory, run, snapshot, key, value, message):
    before = snapshot()
    assert message in run("config", "set", key, value, code=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"lang": "en",', "is damaged"),
        ("", "is damaged"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "is damaged"),
        ('{"lang": 3}', "lang must be one of"),
        ('{"format_version": 4}', "Update the skill"),
        ('{"name": "林"}'.encode("gbk"), "not UTF-8"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize(
    "command", [["observe", "x"], ["init"], ["wake"], ["undo"], ["config", "set", "lang", "en"]]
)
def test_a_damaged_config_is_named_and_nothing_changes(
    memory, run, write, snapshot, content, message, command
):
    write(CONFIG, content)
    before = snapshot()
    assert message in run(*command, code=1).stderr
    assert snapshot() == before


def test_a_config_as_an_editor_saves_it_reads_the_same(workspace, write):
    write(
        CONFIG, '\ufeff\r\n{\r\n "Lang": "ZH", "log": {"enabled": "no"}, "llm": null, "later": 1\r\n}\r\n\r\n'
    )
    assert (workspace.config["lang"], workspace.config["log.enabled"], workspace.config["llm"]) == (
        "zh",
        False,
        "",
    )
    workspace.config.set("name", "林")
    assert workspace.config.chosen()["later"] == 1


def test_both_languages_have_every_template_and_phrase():
    def contents(lang):
        folder = PACK / "templates" / lang
        return {
            path.relative_to(folder): set(json.loads(path.read_bytes())) if path.suffix == ".json" else None
            for path in folder.rglob("*")
            if "messages" not in path.relative_to(folder).parts  # their English is in the source
        }

    assert contents(LANGUAGES[0]) == contents(LANGUAGES[1])
