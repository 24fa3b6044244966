"""Each JSON file holds the files of a workspace as the release of that format version wrote them."""

from datetime import datetime, timezone

import pytest

from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn
from skill_lib.store.settings import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_workspace_of_each_format_version_opens_whole(version, lay_out, root, clock, warnings, run):
    lay_out(version)

    with Memory(root, clock=clock, on_warning=warnings.append) as memory:
        woken = memory.wake()
        assert all(text in woken for text in ("小林", "花生过敏", "导出图片", "保险柜", "--headless", "6543"))
        assert "5433" not in woken
        assert memory.search("花生", source="conversations")
        forgotten = Turn("记住：我住在梧桐巷十七号", datetime(2026, 3, 4, 1, tzinfo=timezone.utc))
        assert take_turns(memory, [forgotten]) == [] and not memory.search("梧桐巷")

    assert "Hugo" in run("brain", "show", "blog").stdout
    assert "F22" in run("search", "--detail", "memory/2026-01-05.md").stdout
    if version == 1:
        assert "upgrade" in run("undo").stdout
    assert "observations.md" in run("undo").stdout
    assert not warnings


def test_format_2_keeps_its_agenda_profile_threads_and_tasks(lay_out, run):
    lay_out(2)
    woken = run("wake").stdout
    assert all(text in woken for text in ("护士", "护照"))
    assert "详细一点" in woken and "简短一点" not in woken.partition("详细一点")[0]
    assert all(text in run("agenda").stdout for text in ("2026-03-06 15:00", "牙医"))


def test_format_3_keeps_its_projects_procedures_fixes_and_machines_settings(lay_out, run, told):
    lay_out(3)
    assert "周五不上线" in run("brain", "inject", "博客", "--task", "发布").stdout
    assert told("search", "restore")[0]["content"].endswith("恢复网站：\ncd /srv\n./restore.sh --full")
    assert "> 清掉缓存再构建" in run("export", "--faq").stdout
    assert (told("config", "get", "mirror"), told("config", "get", "recall.include")) == ("cn", ["客户"])


def test_format_2_gets_its_lines_for_git_and_no_note_changes(lay_out, root, clock):
    files = lay_out(2)
    Memory(root, clock=clock).close()
    changed = {path for path, text in files.items() if (root / path).read_bytes() != text.encode()}
    assert changed == {".memory-system/.gitignore", ".memory-system/config.json"}
    assert "/memory/preferences.md merge=union" in (root / ".gitattributes").read_text("utf-8")
