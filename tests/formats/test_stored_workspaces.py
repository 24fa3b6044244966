"""Each JSON file holds the files of a workspace as the release of that format version wrote them."""

import json
from datetime import datetime, timezone
from pathlib import Path

import pytest

from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn
from skill_lib.store.settings import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_workspace_of_each_format_version_opens_whole(version, write, root, clock, warnings, run):
    for path, text in json.loads(Path(__file__).with_name(f"{version}.json").read_bytes()).items():
        write(path, text)

    with Memory(root, clock=clock, on_warning=warnings.append) as memory:
        woken = memory.wake()
        assert all(text in woken for text in ("小林", "花生过敏", "导出图片", "保险柜", "--headless", "6543"))
        assert "5433" not in woken
        assert memory.search("花生", source="conversations")
        forgotten = Turn("记住：我住在梧桐巷十七号", datetime(2026, 3, 4, 1, tzinfo=timezone.utc))
        assert take_turns(memory, [forgotten]) == [] and not memory.search("梧桐巷")

    assert "Hugo" in run("brain", "show", "blog").stdout
    assert "F22" in run("search", "--detail", "memory/2026-01-05.md").stdout
    assert "observations.md" in run("undo").stdout
    assert not warnings
