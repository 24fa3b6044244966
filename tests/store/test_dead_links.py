import shutil
import sys
from contextlib import suppress

import pytest

from skill_lib import Memory
from skill_lib.store.errors import Unreadable

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege there")


@pytest.fixture
def unmount(memory, root, tmp_path):
    def leave_a_link(name):
        shutil.rmtree(root / name) if (root / name).is_dir() else (root / name).unlink()
        (root / name).symlink_to(tmp_path / "drive" / "notes")

    return leave_a_link


@pytest.mark.parametrize(
    "command",
    [
        ["wake"],
        ["observe", "A fact"],
        ["decision", "log", "A decision"],
        ["core", "add", "A fact"],
        ["handoff", "write", "Half done"],
        ["brain", "set", "shop", "Database", "Postgres"],
        ["init"],
        ["backup"],
    ],
)
def test_a_command_names_a_drive_that_is_not_mounted_and_makes_no_folder(unmount, run, tmp_path, command):
    unmount("memory")
    assert "Mount that drive" in run(*command, code=1).stderr
    assert not (tmp_path / "drive").exists()


@pytest.mark.parametrize("name", ["memory", ".learnings", "memory/projects", "memory/core.md"])
def test_health_search_and_a_turn_tell_of_it(unmount, memory, run, told, tmp_path, name):
    unmount(name)
    health = told("health")
    notes = health["checks"][1]
    assert health["status"] == "repair"
    assert not notes["ok"] and notes["detail"].count("which is not there") == 1
    assert "which is not there" in run("search", "anything").stderr
    assert "which is not there" in memory.before_turn("What is the boiler code?").beside
    with suppress(Unreadable):
        memory.after_turn("Remember that the boiler code is F22", "Noted.")
    assert not (tmp_path / "drive").exists()


def test_a_workspace_behind_such_a_link_is_not_made_anew(tmp_path):
    (tmp_path / "home").symlink_to(tmp_path / "drive")
    with pytest.raises(Unreadable, match="which is not there"):
        Memory(tmp_path / "home" / "workspace")
