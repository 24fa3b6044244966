"""Memory for an OpenClaw agent. The public names are those in `__all__`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skill_lib.memory import Memory
    from skill_lib.search.hits import Hit
    from skill_lib.store.errors import MemorySystemError
    from skill_lib.store.host import ToolCall
    from skill_lib.turns.given import Given

__version__ = "1.0.0"
__all__ = ["Given", "Hit", "Memory", "MemorySystemError", "ToolCall"]

_HOMES = {
    "Given": "turns.given",
    "Hit": "search.hits",
    "Memory": "memory",
    "MemorySystemError": "store.errors",
    "ToolCall": "store.host",
}


def __getattr__(name: str) -> object:
    # Lazy, so that the launcher and a keyword search import only what they use.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
