"""Workspaces as people really have them."""

import json
import os
import re
import stat
import subprocess
import sys
from collections import Counter

import pytest

from benchmarks.workspaces import NOT_UTF8, generate
from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.cli import cli
from skill_lib.store.host import Turn
from skill_lib.store.places import PACK
from tests.capture.exports import chatgpt, saved
from tests.reliability.commands import ADDING, NOT_HERE, READING

# Set it to heavy or tenfold to try those; they take minutes.
SIZE = os.environ.get("WORKSPACE_SIZE", "usual")


@pytest.fixture
def theirs(root, clock, run, snapshot):
    """The files of a generated workspace, from before it was set up."""
    generate(root, SIZE, clock.now.date())
    before = snapshot()
    run("init", "--name", "Lin", "--lang", "zh")
    run("config", "set", "mode", "edge")
    return before


def lines_in(files):
    """Each line with its own line end, though a last line may have gained one."""
    return Counter(line for data in files for line in data.removeprefix(b"\xef\xbb\xbf").splitlines())


def test_no_command_changes_a_byte_that_is_not_ours(
    theirs, root, clock, run, snapshot, tmp_path, monkeypatch
):
    used = set()

    def use(*command, code=0):
        used.add(command[0])
        return run(*command, code=code)

    use("init")
    before = snapshot()
    for command in READING:
        use(*command)
    assert "网店" in use("brain-check", code=1).output
    assert "必须小于" in use("core", "add", "There is no room", code=1).stderr
    use("backup", tmp_path / "backup.tar.gz")
    assert snapshot() == before

    for command in ADDING:
        use(*command)
    [hit, *_] = json.loads(use("search", "quokka", "-s", "observations").stdout)
    use("correct", hit["id"], "The wombat enclosure opens at ten")
    use("resolve", "ERR-20260304-001")
    with Memory(root, clock=clock) as memory:
        memory.after_turn("my accountant is Farida Malik", "Noted.")
    use("reflect", "--prompt")
    (tmp_path / "reply").write_text(
        '[{"op": "fact", "quote": "my accountant is Farida Malik", "kind": "who"}]'
    )
    assert "Farida" in use("reflect", "--apply", tmp_path / "reply").stdout
    use("import", saved(tmp_path / "export.zip", chatgpt("2024-05-06", "I'm allergic to penicillin")))
    use("forget", "--match", "zeppelin", "--execute")
    after = snapshot()
    assert [path for path, data in theirs.items() if not after[path].startswith(data)] == []
    assert all(after[path] == theirs[path] for path in (*NOT_UTF8, "SOUL.md", "AGENTS.md", "USER.md"))

    use("archive", "--execute")
    moved = snapshot()
    assert moved.keys() != after.keys()
    assert not Counter(after.values()) - Counter(moved.values())
    use("slim", "--execute")
    assert len(snapshot()["MEMORY.md"].decode()) <= 1_500
    assert not lines_in(theirs.values()) - lines_in(snapshot().values())
    use("undo", 2)
    assert snapshot() == after

    use("restore", tmp_path / "backup.tar.gz", "--overwrite")
    for name in ("OPENCLAW_MEM_CACHE", "PATH"):  # away from the developer's own model and OpenClaw
        monkeypatch.setenv(name, str(tmp_path / "nowhere"))
    use("uninstall")
    assert theirs.items() <= snapshot().items()
    assert used == set(cli.list_commands(None)) - NOT_HERE


def test_a_note_that_is_not_utf8_is_named_by_search_and_health(theirs, run):
    for said in (run("search", "服务器").stderr, run("health").stdout):
        assert all(path in said for path in NOT_UTF8)


CLEAN = {
    "memory/core.md": "- The shop opens at nine\n- 仓库在苏州\n",
    "memory/preferences.md": "- [2026-03-01 09:00] **[preference]** Tea, not coffee\n",
    "memory/decisions.md": "- [2026-03-02 09:15] [master] Ship the API first\n"
    "- [2026-03-01 18:00] [master] 发票走电子版\n",
    "memory/working-memory.md": "- Pricing the spring range\n",
    "memory/current-handoff.md": "- Copying the photos\n",
    "memory/projects/blog.md": "- Stack: Hugo\n",
    "memory/2026-03-03.md": "- The kiln was repaired\n- 给客户发了Invoice草稿\n",
    ".learnings/ERRORS.md": "## [ERR-20260301-001] export\n**Logged**: 2026-03-01\n**Status**: pending\n"
    "### Summary\nExport needs headless\n"
    "## [ERR-20260302-001] fonts\n**Status**: resolved\n### Summary\nNo fonts\n",
}


def dates(form):
    return lambda text: re.sub(r"2026-03-0(\d)", form, text)


SAVED_AS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no-break spaces": lambda text: re.sub(r"(?<=[-\d\]]) ", "\xa0", text),
    "a title": lambda text: "# My notes\n\n" + text,
    "frontmatter": lambda text: "---\ntags: [notes]\n---\n" + text,
    "a rule on top": lambda text: "---\n" + text,
    "stars": lambda text: re.sub(r"(?m)^- ", "* ", text),
    "dots": lambda text: re.sub(r"(?m)^- ", "• ", text),
    "numbers": lambda text: re.sub(r"(?m)^- ", "1. ", text),
    "Chinese numbering": lambda text: re.sub(r"(?m)^- ", "1、", text),
    "full-width": lambda text: re.sub(r"(?<=[\d*]):", "：", text).translate(str.maketrans("[]", "【】")),
    "slashed dates": dates(r"2026/3/\1"),
    "Chinese dates": dates(r"2026年3月\1日"),
    "capitals": lambda text: re.sub(
        "(?i)master|preference|status|pending|resolved|summary", lambda m: m[0].upper(), text
    ),
}


def read_back(folder, clock, save):
    for path, text in CLEAN.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(save(text).encode())
    with Memory(folder, "edge", clock=clock) as memory:
        memory.init("Lin", "en")
        hits = [memory.search(word)[0] for word in ("kiln", "invoice", "发票", "tea", "苏州")]
        return {
            "wake": memory.wake(),
            "decisions": [entry[:3] for entry in memory.decisions.latest()],
            "hits": [(hit.source, hit.date, hit.tag, hit.type) for hit in hits],
            "repeats": [
                memory.observe("Tea, not coffee", "preference").added,
                memory.core.add("仓库在苏州").added,
            ],
            "brain": memory.brains.set("blog", "stack", "Zola")
            and "Hugo" in memory.brains.inject("blog", "x"),
        }


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_notes_give_the_same_however_they_were_saved(tmp_path, clock, saved_as):
    clean = read_back(tmp_path / "clean", clock, str)
    assert "Export needs headless" in clean["wake"]
    assert read_back(tmp_path / "saved", clock, SAVED_AS[saved_as]) == clean


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege")
def test_linked_notes_stay_links_with_their_permissions_through_every_write(memory, run, root, tmp_path):
    run("brain", "set", "blog", "Stack", "Hugo")
    notes = [path for path in root.rglob("*.md") if ".memory-system" not in path.parts]
    for number, note in enumerate(notes):
        note.chmod(0o640)
        note.symlink_to(note.rename(tmp_path / f"{number}.md"))
    for command in (*ADDING, ["undo", "3"], ["forget", "--match", "花生", "--execute"]):
        run(*command)
    assert all(note.is_symlink() and stat.S_IMODE(note.stat().st_mode) == 0o640 for note in notes)
    assert b"Noor" in b"".join(path.read_bytes() for path in tmp_path.glob("*.md"))


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_chinese_and_emoji_pass_through_narrow_pipes_both_ways(memory, root, encoding):
    def process(*arguments, stdin=b""):
        command = [sys.executable, "-c", "from skill_lib.cli import main; main()", "--workspace", str(root)]
        env = os.environ | {
            "PYTHONIOENCODING": encoding,
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
            "LC_ALL": "POSIX",
        }
        return subprocess.run([*command, *arguments], cwd=PACK, env=env, input=stdin, capture_output=True)

    assert process("observe", "-", stdin="花生过敏 🥜 peanut".encode()).returncode == 0
    assert json.loads(process("search", "peanut").stdout)[0]["content"].endswith("花生过敏 🥜 peanut")
    refused = process("brain", "show", "网店🥜")
    assert (refused.returncode, b"Traceback" in refused.stderr) == (1, False)


def test_an_argument_in_another_encoding_is_refused(memory, run):
    garbled = "花生 peanut".encode("gbk").decode("utf-8", "surrogateescape")
    assert "not UTF-8" in run("observe", garbled, code=1).stderr


def test_all_that_is_written_at_half_past_midnight_in_shanghai_has_that_day(memory, run, clock, snapshot):
    before = snapshot()
    clock.advance(hours=15, minutes=15)
    assert f"{clock.now:%F %R}" == "2026-03-04 16:30"
    for command in ADDING:
        run(*command)
    take_turns(memory, [Turn("Remember that the spare key is under the blue pot", clock.now)])
    written = " ".join(f"{path} {data.decode()}" for path, data in snapshot().items() - before.items())
    assert set(re.findall(r"2026-?03-?(\d\d)", written)) == {"05"}
