import io
import json
import sys
import tarfile

import pytest
from click.testing import CliRunner

from skill_lib import Memory
from skill_lib.cli import cli

MANIFEST = "memory-system-backup.json"


@pytest.fixture
def saved(memory, write, run, chat, tmp_path):
    write("memory/2026-03-01 周会.md", b"\xef\xbb\xbf- CRLF and a BOM\r\n- no last line end")
    write("memory/old.md", "旧笔记".encode("gbk"))
    write("memory/sketch.png", b"\x89PNG\x00\xff")
    write("docs/plan.md", "- a plan\n")
    write("SOUL.md", "Be kind.\n")
    write("skills/other/SKILL.md", "not ours\n")
    write(".env", "KEY=1\n")
    chat("Remember that my desk is on the seventh floor")
    memory.index()
    run("backup", tmp_path / "备份 1.tar.gz")
    return tmp_path / "备份 1.tar.gz"


def archive_of(path, members, version=1):
    manifest = json.dumps({"format_version": version, "files": len(members)}).encode()
    with tarfile.open(path, "w:gz") as archive:
        for name, data in {MANIFEST: manifest, **members}.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def test_a_backup_holds_notes_and_settings_and_no_cache(saved):
    with tarfile.open(saved) as archive:
        names = set(archive.getnames())

    assert {
        ".memory-system/config.json",
        ".memory-system/conversations/2026-03-04.md",
        "docs/plan.md",
    } <= names
    assert not [
        name for name in names if any(part in name for part in ("cache", "journal", "skills", ".env"))
    ]
    assert sys.platform == "win32" or saved.stat().st_mode & 0o077 == 0


def test_a_new_machine_gets_every_byte(saved, snapshot, tmp_path):
    new = tmp_path / "new"

    result = CliRunner().invoke(cli, ["--workspace", str(new), "restore", str(saved)])

    assert "SOUL.md" in result.stdout and not (new / "SOUL.md").exists()
    theirs = ("SOUL.md", "skills/other/SKILL.md", ".env")
    assert all((new / name).read_bytes() == data for name, data in snapshot().items() if name not in theirs)


def test_restore_keeps_newer_files_and_can_be_undone(saved, write, run, snapshot, root):
    write("docs/plan.md", "- a newer plan\n")
    write("USER.md", "edited since\n")
    write("memory/later.md", "- written after the backup\n")
    (root / "memory/sketch.png").unlink()
    before = snapshot()

    assert "docs/plan.md" in run("restore", saved).stdout
    assert snapshot() == before | {"memory/sketch.png": b"\x89PNG\x00\xff"}
    run("restore", saved, "--overwrite")
    assert snapshot() == before | {"docs/plan.md": b"- a plan\n", "memory/sketch.png": b"\x89PNG\x00\xff"}

    run("undo")
    run("undo")
    assert snapshot() == before


@pytest.mark.parametrize("lost", [False, True])
def test_what_was_written_since_stays_beside_what_comes_back(memory, run, root, clock, tmp_path, lost):
    def note(word):
        clock.advance(days=1)
        run("decision", "log", f"{word} decision")
        run("observe", f"{word} error", "-t", "error")
        run("observe", f"{word} preference", "-t", "preference")

    note("Old")
    run("backup", tmp_path / "a.tar.gz")
    for path in ("memory/decisions.md", "memory/preferences.md", ".learnings/ERRORS.md") * lost:
        (root / path).unlink()
    note("New")
    run("config", "set", "archive.days", "99")
    run("core", "add", "A new core fact")

    run("restore", tmp_path / "a.tar.gz")

    assert [entry.text for entry in memory.decisions.entries()] == ["Old decision", "New decision"]
    assert [entry.text for entry in memory.preferences.entries()] == ["Old preference", "New preference"]
    assert [error.summary for error in memory.errors.entries()] == ["Old error", "New error"]
    assert memory.workspace.config["archive.days"] == 99
    assert "A new core fact" in memory.wake()


def test_a_workspace_that_was_just_set_up_takes_the_whole_backup(memory, run, tmp_path):
    run("core", "add", "The shop opens at nine")
    run("handoff", "write", "Half done", "--task", "Stocktake")
    run("decision", "log", "Use Stripe")
    run("working-memory", "set", "Counting shelf B")
    run("backup", tmp_path / "a.tar.gz")
    with Memory(tmp_path / "new", clock=memory.workspace.clock) as new:
        new.init("Lin", "en")
        assert new.restore(tmp_path / "a.tar.gz").newer == []
        assert new.wake() == memory.wake()


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_what_was_forgotten_or_archived_since_does_not_come_back(
    memory, run, write, chat, root, clock, snapshot, tmp_path, flags
):
    chat("Remember that I live at 17 Elm Street", "Noted: number seventeen.")
    run("observe", "Sent the parcel to Elm Street by mistake", "-t", "error")
    write("memory/2026-01-05.md", "- boiler serviced\n")
    write("memory/people.md", "- Elm Street is noisy\n- Bo\n- Bob plays chess\n")
    run("backup", tmp_path / "a.tar.gz")
    clock.advance(days=1)
    run("forget", "--match", "Elm Street", "--execute")
    run("forget", "memory/people.md:1", "--execute")
    run("archive", "--execute")
    (root / "memory/people.md").unlink()

    run("restore", tmp_path / "a.tar.gz", *flags)

    assert not [path for path, data in snapshot().items() if b"Elm" in data or b"seventeen" in data]
    assert (root / "memory/people.md").read_text() == "- Bob plays chess\n"
    assert memory.errors.entries() == []
    assert (root / "memory/2026-01-05.md").exists() == bool(flags)


@pytest.mark.skipif(sys.platform == "win32", reason="links and such names are not to be had there")
def test_notes_behind_a_link_or_with_a_backslash_come_back(memory, run, write, root, tmp_path):
    (root / "memory").rename(tmp_path / "drive")
    (root / "memory").symlink_to(tmp_path / "drive")
    (tmp_path / "vault").mkdir()
    (root / "Vault").symlink_to(tmp_path / "vault")
    notes = [write(path, "- kept\n") for path in ("memory/a.md", "memory/and\\or.md", "Vault/b.md")]
    write("memory/x\\..\\y.md", "- left out\n")
    assert "y.md is not in the backup" in run("backup", tmp_path / "a.tar.gz").stderr
    for note in notes:
        note.unlink()

    run("restore", tmp_path / "a.tar.gz")

    assert [note.read_text() for note in notes] == ["- kept\n"] * 3


@pytest.mark.parametrize("keep", [0, 10, 0.5, -9, -1])
def test_a_truncated_backup_is_refused_and_nothing_changes(saved, write, run, snapshot, keep):
    data = saved.read_bytes()
    saved.write_bytes(data[: int(len(data) * keep) if isinstance(keep, float) else keep])
    write("MEMORY.md", "newer\n")
    before = snapshot()

    assert "cut off" in run("restore", saved, code=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../outside.md": b"x"}, "no note or setting"),
        ({"memory/../../outside.md": b"x"}, "no note or setting"),
        ({"/outside.md": b"x"}, "no note or setting"),
        ({"memory/link.md": "../../outside.md"}, "no note or setting"),
        ({".git/hooks/pre-commit": b"x"}, "no note or setting"),
        ({"skills/x/SKILL.md": b"x"}, "no note or setting"),
        ({"memory/huge.md": bytes(17 * 2**20)}, "unpacks to more than"),
        ({".memory-system/config.json": b"{oops"}, "damaged"),
    ],
    ids=range(8),
)
def test_an_archive_with_anything_else_in_it_is_refused(memory, run, snapshot, tmp_path, members, cause):
    before = snapshot()
    bad = archive_of(tmp_path / "bad.tar.gz", {"memory/fine.md": b"- fine\n", **members})

    assert cause in run("restore", bad, code=1).stderr
    assert snapshot() == before and not (tmp_path / "outside.md").exists()


def test_a_newer_format_asks_for_an_update(memory, run, tmp_path):
    assert (
        "clawhub update" in run("restore", archive_of(tmp_path / "v9.tar.gz", {}, version=9), code=1).stderr
    )


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege there")
def test_nothing_is_written_through_a_link_that_leaves_the_workspace(memory, run, root, tmp_path):
    (tmp_path / "vault").mkdir()
    (root / "memory/vault").symlink_to(tmp_path / "vault")

    printed = run("restore", archive_of(tmp_path / "a.tar.gz", {"memory/vault/a.md": b"x"})).stdout

    assert "memory/vault/a.md" in printed and not list((tmp_path / "vault").iterdir())


def test_backup_never_overwrites_and_forget_names_the_backups(saved, run, told):
    assert "never overwrites" in run("backup", saved, code=1).stderr
    name = told("backup")["path"].replace("\\", "/").rpartition("/")[2]

    assert f".memory-system/backups/{name}" in told("forget", "--match", "seventh floor")["by_hand"]


def test_forgetting_one_thing_keeps_nothing_else_from_coming_back(memory, run, write, chat, clock, tmp_path):
    chat("The locker is number 16", "Noted.")
    note = write("memory/a.md", "- [2026-03-04 09:16] Noted the meter reading\n")
    run("backup", tmp_path / "a.tar.gz")
    clock.advance(days=1)
    run("forget", "--match", "16", "--execute")
    note.unlink()
    run("restore", tmp_path / "a.tar.gz")
    assert "meter reading" in note.read_text()
    assert list(memory.conversation.lines()) == []
