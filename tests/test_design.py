"""What it takes to add a kind of note, a language or a host. Each is really added, in a copy of the pack."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skill_lib import Memory
from skill_lib.search.ranking import EDGE, LENGTH_COST, REASONS, STANDARD, Signs
from skill_lib.store.host import PastConversation, Turn
from skill_lib.store.places import PACK
from skill_lib.store.words import LANGUAGES, Words
from skill_lib.text import lexicon
from skill_lib.text.terms import is_cjk

SOURCES = {path: path.read_text("utf-8") for path in sorted((PACK / "skill_lib").rglob("*.py"))}

SPANISH = """\
## stop_words
el la de del que es cuál

## pleasantries
hola gracias

## opening_request
^recuerda que[ ]

## months
3 = marzo

## a_month
(?P<month>{months})

## periods
calendar : months : \\ben {a_month}\\b

## password_cues
contraseña

## password_label
contraseña
"""


@pytest.fixture
def pack(tmp_path):
    for folder in ("skill_lib", "templates"):
        shutil.copytree(PACK / folder, tmp_path / "pack" / folder)
    return tmp_path / "pack"


@pytest.fixture
def in_pack(pack, root):
    """Runs Python on the copy, with `memory` open, and returns what it printed."""

    def run(program):
        start = "import sys; from skill_lib import Memory; memory = Memory(sys.argv[1], 'edge')\n"
        command = [sys.executable, "-X", "utf8", "-c", start + program, root]
        done = subprocess.run(command, cwd=pack, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_new_kind_of_note_is_a_module_a_row_and_its_wording(pack, in_pack, root):
    """It follows CONTRIBUTING.md to the letter."""
    module, row = re.findall(r"(?s)```python\n(.*?)```", (PACK / "CONTRIBUTING.md").read_text("utf-8"))
    (pack / "skill_lib/notes/books.py").write_text(module.replace("\n   ", "\n").strip(), "utf-8")
    kinds = pack / "skill_lib/notes/kinds.py"
    kinds.write_text(kinds.read_text("utf-8").replace("KINDS = (\n", f"KINDS = (\n{row},"), "utf-8")
    (pack / "templates/en/books.md").write_text("# Books\n")
    titles = pack / "templates/en/words/brief.json"
    titles.write_text(json.dumps(json.loads(titles.read_bytes()) | {"books": "Reading"}))

    printed = in_pack(
        "assert 'memory/books.md' in memory.init('Lin', 'en')\n"
        "memory.observe('Middlemarch, at chapter 12', 'book')\n"
        "assert not memory.observe('Middlemarch, at chapter 12', 'book').added\n"
        "memory.correct(memory.search('Middlemarch', tag='book')[0].id, 'Middlemarch, at chapter 30')\n"
        "assert [entry.text for entry in memory.books.entries()] == ['Middlemarch, at chapter 30']\n"
        "print(memory.before_turn('hello').system)\n"
        "memory.forget(match='chapter 12', execute=True)"
    )

    assert "## Reading\n- Middlemarch, at chapter 30" in printed and "chapter 12" not in printed
    assert "chapter 12" not in (root / "memory/books.md").read_text("utf-8")


def test_a_new_language_is_data_files(pack, in_pack, write, root):
    (pack / "skill_lib/text/languages/es.txt").write_text(SPANISH, "utf-8")
    shutil.copytree(pack / "templates/en", pack / "templates/es")
    words = pack / "templates/es/words/hooks.json"
    words.write_text(json.dumps(json.loads(words.read_bytes()) | {"remember_name": "Te recuerdo, {name}"}))
    write("memory/2025-03-10.md", "- Compré una bicicleta\n")
    write("memory/2025-06-10.md", "- Compré una lámpara\n")

    printed = in_pack(
        "memory.init('Ana', 'es')\n"
        "print(memory.before_turn('hola').beside)\n"
        "memory.after_turn('hola, gracias', 'De nada.')\n"
        "assert not memory.handoffs.tasks()\n"
        "memory.after_turn('Recuerda que mi gato se llama Tito', 'Vale.')\n"
        "print(memory.observe('contraseña: hunter2hunter2').text)\n"
        "print(memory.search('Compré en marzo')[0].content)"
    )

    assert "Te recuerdo, Ana" in printed and "contraseña: [REDACTED]" in printed and "bicicleta" in printed
    assert any("Tito" in note.read_text("utf-8") for note in root.glob("memory/*.md"))


class Radio:
    """A host that is not OpenClaw."""

    def __init__(self, root, clock):
        self._root, self._clock = root, clock

    def default_workspace(self):
        return self._root

    def time_zone(self):
        return "America/Lima"

    def marks_shared_chats(self):
        return False

    def shows_index_to_others(self, workspace):
        return False

    def spoken(self, message):
        return message.removesuffix(" Over.")

    def past_conversations(self, workspace, file):
        return [PastConversation("log", [Turn("Remember that my call sign is Heron. Over.", self._clock())])]

    def ask_model(self, workspace, prompt):
        return '{"facts": [{"line": 1, "fact": "The lease for the mast is signed"}]}'

    def checks(self, workspace, *, probe):
        return {}


def test_a_new_host_fills_one_protocol(root, clock, monkeypatch, tmp_path, write):
    (tmp_path / "openclaw.json").write_text("{broken")
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "openclaw.json"))
    monkeypatch.chdir(tmp_path)
    warnings = []
    with Memory(mode="edge", clock=clock, on_warning=warnings.append, host=Radio(root, clock)) as memory:
        memory.init("Lin", "en")
        write("memory/2026-03-03.md", "- We signed the lease for the mast\n")
        memory.configure("llm", "host")

        assert memory.checkpoint().by == "model"
        assert [fact.text for fact in memory.auto_capture()] == ["Remember that my call sign is Heron."]
        memory.after_turn("Plan the antenna repair. Over.", "Next step: find a ladder.")
        assert "we were doing: Plan the antenna repair." in memory.before_turn("hello", "next").beside
        assert memory.health().status == "healthy"

    assert "[2026-03-03 20:15]" in (root / ".memory-system/conversations/2026-03-03.md").read_text("utf-8")
    assert not warnings


def test_no_module_holds_the_words_of_a_language_with_its_own_script():
    assert [str(path) for path, source in SOURCES.items() if is_cjk(source)] == []


def test_every_section_that_the_code_or_a_language_names_exists():
    texts = [path.read_text("utf-8") for path in Path(lexicon.__file__).with_name("languages").glob("*.txt")]
    for source in SOURCES.values():
        if "lexicon." in source:
            tree = ast.parse(source)
            for node in ast.walk(tree):
                if isinstance(node, ast.JoinedStr):
                    node.values = []
                elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Phrase":
                    node.args = []
            texts += [node.value for node in ast.walk(tree) if isinstance(getattr(node, "value", None), str)]
            texts += [
                f"{{{name}}}" for name in re.findall(r'lexicon\.(?:words|table|lines)\("(\w+)"', source)
            ]
    named = {name for text in texts for name in re.findall(r"\{([a-z_]+)\}", text)}

    assert len(named) > 80
    assert {name for name in named if not lexicon.languages(name)} == set()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_sign_that_can_raise_a_hit_has_its_wording(lang):
    net = (weights._replace(length=weights.length - LENGTH_COST) for weights in (EDGE, STANDARD))
    raising = [name for name, *weights in zip(Signs._fields, *net, strict=True) if max(weights) > 0]

    assert tuple(raising) == REASONS
    assert len({Words(lang).say(f"why.{name}") for name in raising}) == len(raising)
