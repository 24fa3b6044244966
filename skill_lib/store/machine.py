"""Which of the machines that share a workspace this is."""

import zlib

from skill_lib.store.workspace import Workspace

_STATE = "machine"


def claim_as_first(workspace: Workspace) -> None:
    workspace.save_state(_STATE, {"first": _place(workspace)})


def is_first_machine(workspace: Workspace) -> bool:
    """Whether the workspace was begun in this very folder. A clone or a synced copy was not."""
    return not workspace.is_set_up or workspace.load_state(_STATE).get("first") == _place(workspace)


def _place(workspace: Workspace) -> int:
    from platform import node  # 1 ms that a search does not need

    return zlib.crc32(ascii((node(), str(workspace.root))).encode())
