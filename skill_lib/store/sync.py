"""What lets a workspace be shared between machines, through git or a synced folder."""

import os
from contextlib import suppress
from pathlib import Path

from skill_lib.store import layout
from skill_lib.store.workspace import Workspace
from skill_lib.text import conflicts, lexicon
from skill_lib.text.markdown import lines_of, text_of

# iCloud, Google Drive and OneDrive only number a copy or add the computer's name, as people do too.
_NUMBERED = lexicon.pattern(r"(?: \d| ?\(\d\)|-(?:DESKTOP|LAPTOP)-\w+|-[\w -]*Mac\w*[\w -]*)(?=\.\w+$)")
_NAMED_BY_US = (f"{layout.HANDOFFS}/", f"{layout.OURS}/")
_ATTRIBUTES = ".gitattributes"
_FOR_GIT = {
    _ATTRIBUTES: [
        "# memory-system: when two machines change one of these, git keeps the lines of both.",
        *(f"/{pattern} merge=union" for pattern in layout.JOINED),
    ],
    f"{layout.NOTES}/.gitignore": [
        "# memory-system: these belong to one machine.",
        *(path.removeprefix(layout.NOTES) for path in (layout.SESSION_STATE, layout.WORKING_BUFFER)),
    ],
    f"{layout.HANDOFFS}/.gitkeep": ["# If `archive` emptied this folder, git would take it for renamed."],
    f"{layout.OURS}/.gitignore": layout.LEDGERS_IN_GIT,
}
_STATE = "arrived"


def prepare_for_git(workspace: Workspace) -> None:
    """Add the lines that are missing. There may be no repository yet."""
    for path, lines in _FOR_GIT.items():
        held = lines_of(workspace.read(path))
        if missing := [line for line in lines if line not in held]:
            workspace.append(path, text_of(missing))


def is_prepared_for_git(workspace: Workspace) -> bool:
    return "merge=union" in workspace.read_what_can_be(_ATTRIBUTES)[0]


def git_folder(root: Path) -> Path | None:
    """Of the repository that the workspace is in."""
    for place in (folder / ".git" for folder in (root, *root.parents)):
        if os.path.isdir(place):
            return place
        with suppress(OSError, ValueError):  # a worktree or a submodule has a file that points to it
            return place.parent / os.fsdecode(place.read_bytes()).removeprefix("gitdir:").strip()
    return None


def signs_of_arrival(workspace: Workspace) -> list[str]:
    """They differ after a pull, and after a sync tool has brought something that we must act on."""
    files = [git / "index"] if (git := git_folder(workspace.root)) else []
    files += [workspace.path(path) for path in (layout.FORGOTTEN, *copies_of(workspace, layout.FORGOTTEN))]
    signs = copies_of(workspace, layout.HANDOFF)
    for file in files:
        with suppress(OSError):
            status = file.stat()
            signs.append(f"{status.st_mtime_ns} {status.st_size} {status.st_ino}")
    for path in (layout.INDEX, layout.HANDOFF, layout.SESSION_STATE, layout.WORKING_BUFFER):
        if "<<<<<<<" in (note := workspace.read_what_can_be(path)[0]):
            signs.append(f"{path} {note.count('<<<<<<<')} {len(note)}")
    return signs


def has_news(workspace: Workspace) -> bool:
    return workspace.is_set_up and signs_of_arrival(workspace) != last_arrival(workspace).get("signs", [])


def last_arrival(workspace: Workspace) -> dict[str, object]:
    return workspace.load_state(_STATE)


def note_arrival(workspace: Workspace, **state: object) -> None:
    workspace.save_state(_STATE, state)


def copies_of(workspace: Workspace, path: str) -> list[str]:
    """The conflict copies of one file."""
    folder, _, name = path.rpartition("/")
    stem, names = name.partition(".")[0], []
    with suppress(OSError):
        names = [other for other in os.listdir(workspace.root / folder) if other.startswith(stem)]
    paths = (f"{folder}/{other}" for other in sorted(names) if other != name)
    return [other for other in paths if is_conflict_copy(workspace.root, other)]


def is_conflict_copy(root: Path, path: str) -> bool:
    """Whether a sync tool made it, when two machines had changed one file."""
    if conflicts.is_named_as_a_copy(path.rpartition("/")[2]):
        return True
    if (original := _NUMBERED.sub("", path)) == path:
        return False
    is_ours = original in layout.JOINED or original.startswith((*_NAMED_BY_US, f"{layout.BRAINS}/"))
    return is_ours and os.path.exists(root / original)
