"""Where things are outside a workspace, and how a workspace is found."""

import os
import sys
from pathlib import Path

from skill_lib.store import layout

_PACKAGE = Path(__file__).resolve().parent.parent
# Holds templates/, hooks/ and scripts/: the skill folder, or package data in a wheel.
PACK = _PACKAGE / "pack" if (_PACKAGE / "pack").is_dir() else _PACKAGE.parent
LAUNCHER = PACK / "scripts" / "mem.py"


def user_cache() -> Path:
    """Holds the private environments and the model, so that they outlive an update of the skill."""
    if chosen := os.environ.get("OPENCLAW_MEM_CACHE"):
        return Path(chosen).expanduser()
    usual = {
        "win32": os.environ.get("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": "~/Library/Caches",
    }.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser() / "memory-system"


def find_root(explicit: str | os.PathLike[str] | None = None) -> Path | None:
    """The workspace that was named, else the nearest one that is set up."""
    if chosen := explicit or os.environ.get("OPENCLAW_MEM_ROOT"):
        return Path(chosen)
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.isfile(folder / layout.CONFIG)), None)


def typed_command() -> str:
    """What the owner types for `openclaw-mem`, which is not on PATH unless they installed the wheel."""
    import shlex  # 0.5 ms in every command otherwise

    words = [sys.executable, str(LAUNCHER)]
    if sys.platform == "win32":
        return " ".join(f'"{word}"' if " " in word else word for word in words)
    return shlex.join(words)
