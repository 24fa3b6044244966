import codecs
import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_lib import Memory
from skill_lib.store import limits
from skill_lib.store.edits import decode, encode_edit
from skill_lib.store.errors import BadInput, Conflict, OverLimit, Unreadable
from skill_lib.store.lock import FileLock
from skill_lib.text.markdown import lines_of, text_of

posix_only = pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and symlinks")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\n", b"a\nb\nnew\n"),
        (b"a\r\nb\r\n", b"a\r\nb\r\nnew\r\n"),
        (b"a\r\nb", b"a\r\nb\r\nnew\r\n"),
        (b"a\r\nb\nc\r\n", b"a\r\nb\nc\r\nnew\r\n"),
        (codecs.BOM_UTF8 + b"a", codecs.BOM_UTF8 + b"a\nnew\n"),
        (b"a\x0cb\xe2\x80\xa8c\n\n\n", b"a\x0cb\xe2\x80\xa8c\n\n\nnew\n"),
    ],
)
def test_an_append_keeps_every_byte_and_undo_gives_them_back(memory, write, before, after):
    note = write("memory/note.md", before)
    with memory.workspace.change("test"):
        memory.workspace.append("memory/note.md", "new\n", header="# Unused\n")
    assert note.read_bytes() == after
    memory.undo()
    assert note.read_bytes() == before


LINES = st.lists(st.sampled_from(["", "a", "b", "c", "- 你好", "---", "d e"]), max_size=12)


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_an_edit_reads_back_as_it_was_given(old, new, line_end, bom):
    data = codecs.BOM_UTF8 * bom + text_of(old).replace("\n", line_end).encode()
    edited = encode_edit(data, text_of(old), text_of(new), verbatim=False)
    assert lines_of(decode(edited, "note")) == new
    assert edited.startswith(codecs.BOM_UTF8) == bom


def test_new_lines_lose_their_secrets_and_the_owners_lines_do_not(workspace, write):
    note = write("note.md", "password: theirs-123\n")
    workspace.append("note.md", "password: ours-456\n")
    assert note.read_text() == "password: theirs-123\npassword: [REDACTED]\n"


def test_a_write_that_lands_meanwhile_is_kept(workspace, write):
    note = write("note.md", "first\n")

    def edit(text):
        if "host" not in text:
            note.write_bytes(b"rewritten by the host\n")
        return text + "ours\n"

    with workspace.change("test"):
        workspace.edit("note.md", edit)
    assert note.read_text() == "rewritten by the host\nours\n"
    workspace.writer.undo()
    assert note.read_text() == "rewritten by the host\n"


@posix_only
@pytest.mark.parametrize(("mode", "expected"), [("a", "first\nours\nlate\n"), ("w", "late\nours\n")])
def test_a_write_between_the_check_and_the_rename_is_kept(workspace, write, monkeypatch, mode, expected):
    note, replace = write("note.md", "first\n"), os.replace

    def replace_late(source, target):
        monkeypatch.setattr(os, "replace", replace)
        with note.open(mode) as file:
            file.write("late\n")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_late)
    workspace.append("note.md", "ours\n")
    assert note.read_text() == expected


def test_a_change_that_fails_halfway_changes_nothing(workspace, write, snapshot):
    write("a.md", "a\n")
    write("b.md", "b\n")
    write("gbk.md", "你好".encode("gbk"))
    before = snapshot()
    with pytest.raises(Unreadable, match=r"gbk\.md is not UTF-8.*Save it as UTF-8"), workspace.change("test"):
        workspace.append("a.md", "more\n")
        workspace.append("new.md", "more\n", header="# New\n")
        workspace.move("b.md", "moved/b.md")
        workspace.append("gbk.md", "more\n")
    assert snapshot() == before


@posix_only
def test_a_symlinked_note_stays_a_symlink_with_its_permissions(workspace, root, tmp_path):
    real = tmp_path / "vault.md"
    real.write_text("kept\n")
    real.chmod(0o640)
    (root / "linked.md").symlink_to(real)
    workspace.append("linked.md", "new\n")
    assert (root / "linked.md").is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("kept\nnew\n", 0o640)


@posix_only
def test_our_folder_is_the_owners_alone(memory, root):
    ours = [root / ".memory-system", *(root / ".memory-system").rglob("*.json*")]
    assert {path.stat().st_mode & 0o077 for path in ours} == {0}


@pytest.mark.parametrize(
    "path", ["../x.md", "/tmp/x.md", "memory/../../x.md", "..\\x.md", "SOUL.md", "AGENTS.md"]
)
def test_some_paths_are_never_written(workspace, path):
    with pytest.raises(BadInput):
        workspace.append(path, "text\n")


def test_a_move_never_overwrites(workspace, write):
    write("a.md", "a")
    other = write("b.md", "b")
    with pytest.raises(Conflict, match="already exists"):
        workspace.move("a.md", "b.md")
    assert other.read_text() == "b"


def test_a_note_past_the_limit_is_refused_unread(workspace, write):
    os.truncate(write("huge.md", ""), limits.NOTE_BYTES + 1)
    for use in (workspace.read, lambda path: workspace.append(path, "x\n")):
        with pytest.raises(OverLimit, match=r"huge\.md is too large"):
            use("huge.md")


def test_a_held_lock_is_named(tmp_path):
    with FileLock(tmp_path / "lock"), pytest.raises(Conflict, match="holds"), FileLock(tmp_path / "lock", 0):
        pass


def test_a_quiet_change_leaves_the_revision(workspace):
    before = workspace.revision()
    with workspace.change("capture", quiet=True):
        workspace.append("note.md", "a\n")
    assert workspace.revision() == before
    with workspace.change("command"):
        workspace.append("note.md", "b\n")
    assert workspace.revision() != before


def test_the_root_is_the_flag_then_the_variable_then_a_set_up_parent_then_the_hosts(
    memory, root, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert Memory().workspace.root == tmp_path / "workspace"
    json5 = f"{{ // the owner's\n agents: {{defaults: {{workspace: '{tmp_path.as_posix()}/host',}}}}}}"
    (tmp_path / "openclaw.json").write_text(json5, encoding="utf-8")
    assert Memory().workspace.root == tmp_path / "host"
    monkeypatch.chdir(root / "memory")
    assert Memory().workspace.root == root
    monkeypatch.setenv("OPENCLAW_MEM_ROOT", str(tmp_path / "variable"))
    assert Memory().workspace.root == tmp_path / "variable"
    assert Memory(tmp_path / "flag").workspace.root == tmp_path / "flag"


def test_times_are_in_the_hosts_zone_unless_ours_is_set(root, clock, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    (tmp_path / "openclaw.json").write_text('{"agents": {"defaults": {"userTimezone": "America/New_York"}}}')
    workspace = Memory(root, clock=clock).workspace
    assert f"{workspace.now():%d %H:%M}" == "03 20:15"
    workspace.config.set("timezone", "asia/shanghai")
    assert f"{workspace.now():%d %H:%M}" == "04 09:15"
