"""Which files of a workspace are searchable, and whether each has changed."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from fnmatch import translate
from pathlib import Path

from skill_lib.notes.kinds import ROLLING
from skill_lib.store import layout
from skill_lib.store.errors import Unreadable, os_reason
from skill_lib.store.links import dead_link
from skill_lib.store.phrase import Phrase
from skill_lib.store.sync import is_conflict_copy
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon

_CLOCK_TICK_NS = 50_000_000
_COARSE_CLOCK_TICK_NS = 2_000_000_000  # FAT and HFS+ keep whole seconds

_SUFFIXES = (".md", ".markdown")
_RECALLED_FOLDERS = tuple(f"{folder}/" for folder in layout.NOTE_FOLDERS)
_MACHINE_FILES = frozenset({*ROLLING, "DREAMS.md", "dreams.md"})
_MACHINE_FOLDERS = frozenset({"skills", "memory/dreaming"})
_OF_A_PROGRAM = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "SKILL.md")
_TEMPLATES = lexicon.pattern(r"(?i)[\W\d_]*{templates_folder}")
_PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__"})


def scan(
    workspace: Workspace, exclude: Sequence[str], on_dead_link: Callable[[Unreadable], object] | None = None
) -> dict[str, int]:
    """Each searchable file's relative path, with a stamp that differs after any write."""
    on_dead_link = on_dead_link or (lambda error: workspace.warn(str(error)))
    excluded = _matcher(exclude)
    stamps: dict[str, int] = {}
    visited: set[str] = set()
    # Linked folders come last, so that a folder with two names is listed under its own.
    folders, linked = ["", f"{layout.LESSONS}/", f"{layout.CONVERSATIONS}/"], list[str]()
    now = time.time_ns()
    while folders or linked:
        folder = (folders or linked).pop()
        if excluded and excluded(folder):
            continue
        if folder.startswith(".") and (error := dead_link(workspace.root / folder)):
            on_dead_link(error)
        for entry in _entries(workspace, folder, visited):
            name = entry.name
            path = folder + name
            if name[0] == "." or (excluded and excluded(path)):
                continue
            try:
                if name.lower().endswith(_SUFFIXES) and entry.is_file():
                    if path not in _MACHINE_FILES:
                        stamps[path] = _stamp(entry.stat(), now)
                elif entry.is_dir() and name not in _PACKAGE_FOLDERS and path not in _MACHINE_FOLDERS:
                    (linked if entry.is_symlink() else folders).append(f"{path}/")
                elif entry.is_symlink() and _may_hold_notes(path) and (error := dead_link(Path(entry.path))):
                    on_dead_link(error)
            except OSError:  # deleted since it was listed, or a link in a loop
                continue
    return stamps


def searchable_notes(workspace: Workspace) -> dict[str, int]:
    stamps = scan(workspace, workspace.config["index.exclude"])
    return {path: stamp for path, stamp in stamps.items() if not is_conflict_copy(workspace.root, path)}


def recalled(workspace: Workspace) -> Callable[[str], bool]:
    """Tells whether a note's lines may be put beside a prompt."""
    included = _matcher(workspace.config["recall.include"])
    return lambda path: path.startswith(_RECALLED_FOLDERS) or bool(included and included(path))


def own_folders(workspace: Workspace) -> list[str]:
    """The top folders that hold the owner's own notes: not recalled, no code project, and no templates."""
    is_recalled, root = recalled(workspace), workspace.root
    tops = {
        path.partition("/")[0]
        for path in searchable_notes(workspace)
        if "/" in path and not is_recalled(path)
    }
    notes = (top for top in tops if not any(os.path.exists(root / top / name) for name in _OF_A_PROGRAM))
    return sorted(top for top in notes if not _TEMPLATES.fullmatch(top))


def every_note(workspace: Workspace) -> dict[str, int]:
    """Also those that the owner left out of search."""
    return scan(workspace, ())


def _may_hold_notes(path: str) -> bool:
    """A project's own links, deep in its build folder, are none of our business."""
    folder, _, name = path.rpartition("/")
    is_near = not folder or folder.startswith(layout.NOTE_FOLDERS)
    return name.lower().endswith(_SUFFIXES) or (is_near and "." not in name)


def _stamp(status: os.stat_result, now: int) -> int:
    """Negative for a file so new that another write could still leave its times as they are."""
    written = status.st_mtime_ns
    stamp = abs(hash((written, status.st_ctime_ns, status.st_size, status.st_ino)))
    tick = _CLOCK_TICK_NS if written % 1_000_000_000 else _COARSE_CLOCK_TICK_NS
    return -stamp if -tick < now - written < tick else stamp


def _entries(workspace: Workspace, folder: str, visited: set[str]) -> list[os.DirEntry[str]]:
    """A folder's entries; none for one seen before or another agent's workspace."""
    path = f"{workspace.root}/{folder}"
    try:
        status = os.stat(path)
        identity = f"{status.st_dev}:{status.st_ino}" if status.st_ino else os.path.realpath(path)
        if identity in visited:
            return []
        visited.add(identity)
        with os.scandir(path) as listing:
            entries = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        name = folder or workspace.root
        workspace.warn(
            Phrase(
                "{name} is not searched: {why}. Make it readable, or exclude it.",
                name=name,
                why=os_reason(error),
            )
        )
        return []
    if folder and not folder.startswith(layout.ARCHIVE):
        names = {entry.name for entry in entries}
        if layout.OURS in names or {"AGENTS.md", "SOUL.md"} <= names:
            return []
    return entries


def _matcher(patterns: Sequence[str]) -> Callable[[str], object] | None:
    """As in .gitignore, a pattern with no slash in it matches a name at any depth."""
    rules = []
    for pattern in patterns:
        pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
        anywhere = "" if "/" in pattern else "(?:.*/)?"
        rules += [anywhere + translate(pattern.lstrip("/") + tail) for tail in ("", "/*")]
    return re.compile("|".join(rules)).match if rules else None
