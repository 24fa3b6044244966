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
