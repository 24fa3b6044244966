"""Standard mode's parts: an embedder, and a store of vectors in Chroma. Each loads at its first use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from skill_lib.search.semantic.models import DEFAULT_MODEL, Embedder, Vectors, is_installed

if TYPE_CHECKING:
    from skill_lib.search.semantic.embedders import open_embedder
    from skill_lib.search.semantic.model_setup import fetch_model
    from skill_lib.search.semantic.vector_store import discard_store, open_store

__all__ = [
    "DEFAULT_MODEL",
    "Embedder",
    "Vectors",
    "discard_store",
    "fetch_model",
    "is_installed",
    "open_embedder",
    "open_store",
]

_HOMES = {
    "discard_store": "vector_store",
    "fetch_model": "model_setup",
    "open_embedder": "embedders",
    "open_store": "vector_store",
}


def __getattr__(name: str) -> object:
    # Lazy, because edge mode imports this package only to call `is_installed`.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
