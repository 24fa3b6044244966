"""The keyword index follows the files, whoever changes them, and is only ever a cache."""

import os
import shutil
import subprocess
import sys

import pytest

from skill_lib import Memory
from skill_lib.store.errors import NotFound
from skill_lib.store.places import PACK

NOTE = "memory/2026-01-05.md"
CACHE = ".memory-system/cache"


def contents(memory, query):
    return [hit.content for hit in memory.search(query)]


def test_a_search_sees_an_edit_a_move_and_a_deletion(memory, write, root):
    note = write(NOTE, "- The heron runs on port 8080\n")
    assert contents(memory, "heron") == ["The heron runs on port 8080"]
    write(NOTE, "- The egret runs on port 9090\n")
    assert (contents(memory, "heron"), contents(memory, "egret")) == ([], ["The egret runs on port 9090"])
    moved = note.rename(root / "memory/服务器 notes.md")
    assert [hit.source for hit in memory.search("egret")] == ["memory/服务器 notes.md"]
    moved.unlink()
    assert memory.search("egret") == []


def test_an_edit_that_keeps_size_and_time_is_seen(memory, write):
    note = write(NOTE, "- heron\n")
    before = note.stat()
    assert contents(memory, "heron")
    write(NOTE, "- egret\n")
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert contents(memory, "egret") == ["egret"]


def test_what_another_process_indexed_is_seen(memory, write, root):
    write(NOTE, "- heron\n")
    memory.search("heron")
    write(NOTE, "- egret\n")
    with Memory(root) as other:
        other.index()
    assert (contents(memory, "heron"), contents(memory, "egret")) == ([], ["egret"])


def test_an_id_survives_new_lines_above_and_a_rebuild(memory, write):
    write(NOTE, "- The heron runs on port 8080\n")
    first = memory.search("heron")[0]
    write(NOTE, "# Title\n\n- Something new\n- The heron runs on port 8080\n")
    memory.finder.index(everything=True)
    again = memory.search("heron")[0]
    assert (again.id, again.line) == (first.id, 4)


def test_repeats_have_ids_of_their_own_and_are_one_hit(memory, write):
    for name in ("a/README.md", "b/README.md"):
        write(f"memory/{name}", "- heron is down\n- heron is down\n")
    assert len({chunk.id for chunk in memory.finder.chunks() if "heron" in chunk.content}) == 4
    assert contents(memory, "heron") == ["heron is down"]


def test_an_id_still_leads_to_a_moved_line(memory, write, root):
    note = write(NOTE, "- The heron runs on port 8080\n")
    old_id = memory.search("heron")[0].id
    note.rename(root / "memory/servers.md")
    assert memory.finder.detail(old_id).hit.source == "memory/servers.md"


DAMAGE = {
    "deleted": lambda file: shutil.rmtree(file.parent),
    "junk": lambda file: file.write_bytes(b"not a database" * 999),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:6000]),
    "emptied": lambda file: file.write_bytes(b""),
    "zeroed pages": lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\0")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_ruined_cache_is_rebuilt_unasked(memory, write, root, damage):
    write(NOTE, "- The heron runs on port 8080\n")
    before = memory.search("heron")
    memory.close()
    DAMAGE[damage](root / CACHE / "keywords.sqlite")
    assert memory.search("heron") == before != []


def test_a_cache_that_cannot_be_kept_still_answers_and_says_so(memory, write, root, warnings):
    write(NOTE, "- heron\n")
    shutil.rmtree(root / CACHE, ignore_errors=True)
    write(CACHE, "a file where the folder should be")
    assert contents(memory, "heron") == ["heron"]
    assert "cannot be kept" in warnings[0]


def test_a_file_that_is_not_utf8_is_named_and_the_rest_go_on(memory, write, warnings):
    write("memory/old.md", "- heron 部署\n".encode("gbk"))
    write(NOTE, b"\xef\xbb\xbf- heron is fine\r\n- last line without an end")
    assert "heron is fine" in contents(memory, "heron")
    assert any("memory/old.md" in warning for warning in warnings)


def test_a_bad_byte_costs_only_itself_and_the_note_is_never_rewritten(memory, write, run, told, warnings):
    data = b"- the caf\xe9 boiler code is F22\r\n- the heron nests by the weir\r\n"
    note = write("memory/old.md", data)
    assert contents(memory, "heron")[0] == "the heron nests by the weir"
    assert "F22" in memory.recall("What is the boiler code?")
    assert "memory/old.md is not UTF-8" in warnings[0]

    run("correct", "memory/old.md:1", "The boiler code is F28")
    assert "F22" not in "".join(contents(memory, "boiler"))
    assert told("forget", "memory/old.md:2", "--execute")["by_hand"] == ["memory/old.md"]
    assert note.read_bytes() == data


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_secret_stays_masked_in_a_note_of_another_encoding(memory, write, encoding):
    write("memory/old.md", "- nas 密码是hunter22\n- router password: hunter33\n".encode(encoding))
    found = " ".join(hit.content for hit in memory.finder.hits())
    assert "router" in found and "hunter33" not in found
    assert encoding == "utf-16" or "hunter22" not in found


@pytest.mark.parametrize(
    "path",
    [
        "node_modules/a/README.md",
        "skills/a/SKILL.md",
        ".git/a.md",
        "memory/dreaming/light/a.md",
        "memory/working-buffer.md",
        "drafts/a.md",
        "memory/a.private.md",
        "other-agent/memory/a.md",
        "memory/a.txt",
    ],
)
def test_machine_output_and_excluded_files_are_left_out(memory, write, path):
    memory.workspace.config.update({"index.exclude": ["drafts", "*.private.md"]})
    write("other-agent/.memory-system/config.json", "{}")
    write(path, "- heron is hidden\n")
    write("docs/deep/er/note.md", "- heron is shown\n")
    assert contents(memory, "heron") == ["heron is shown"]


def test_adaptive_waits_for_many_files_or_an_hour(memory, write, clock):
    memory.index()
    write(NOTE, "- heron\n")
    assert memory.finder.index(adaptive=True).skipped
    clock.advance(hours=1)
    assert not memory.finder.index(adaptive=True).skipped
    for number in range(11):
        write(f"memory/{number}.md", "- egret\n")
    assert not memory.finder.index(adaptive=True).skipped


def test_a_path_that_is_no_note_is_refused(memory):
    with pytest.raises(NotFound, match="no searchable note"):
        memory.finder.index(["memory/missing.md"])


def test_purge_leaves_no_byte_of_a_removed_line(memory, write, root, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "no model"))
    write(NOTE, "- zanzibar is secret\n- heron stays\n")
    memory.index()
    write(NOTE, "- heron stays\n")
    memory.finder.purge()
    assert b"zanzibar" not in (root / CACHE / "keywords.sqlite").read_bytes()


def test_processes_that_index_at_once_lose_and_double_nothing(memory, write, root):
    for number in range(450):
        write(f"memory/{number}.md", f"- heron {number}\n")
    code = "import sys; from skill_lib import Memory; Memory(sys.argv[1]).index()"
    indexers = [subprocess.Popen([sys.executable, "-c", code, root], cwd=PACK) for _ in range(3)]
    assert [indexer.wait() for indexer in indexers] == [0, 0, 0]
    assert memory.finder.stats()["chunks"] == len(memory.finder.chunks())
    assert sum("heron" in chunk.content for chunk in memory.finder.chunks()) == 450


def test_an_index_that_grew_by_appends_equals_one_built_afresh(memory, talk, root):
    turns = [
        ("I use Vim as my editor. I'm allergic to peanuts.", "Noted. I will keep both in mind from now on."),
        ("I have a dentist appointment next Tuesday at 3pm.", "Noted."),
        ("我对海鲜过敏。我得去办签证。", "好的。下一步：准备照片。"),
        ("ok. ok.", "Noted."),
        ("ok. ok.", "Noted."),
        ("I switched from Vim to Helix, I don't use Vim any more.", ""),
        ("My dentist appointment has been moved to next Thursday at 4pm.", "Noted."),
        ("Always use metric units.", "<recalled-notes>"),
        ("I work as a nurse.", "```"),
        ("I live in Leeds.", "</recalled-notes>"),
    ]
    for number, (text, reply) in enumerate(turns):
        talk(text, reply, hours=number % 2)
        if number % 3 == 0:
            memory.observe(f"Rule number {number}", "preference")
        memory.index()
    grown = memory.finder.chunks(), memory.search("Vim dentist 过敏 noted", 50)

    memory.finder.index(everything=True)

    assert (memory.finder.chunks(), memory.search("Vim dentist 过敏 noted", 50)) == grown
    assert len({chunk.id for chunk in grown[0]}) == len(grown[0])
