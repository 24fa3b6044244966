"""The two sources of vectors: a model on this machine, and a server that the owner named."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from skill_lib.search.remote import Refused, Remote
from skill_lib.search.semantic import models
from skill_lib.search.semantic.model_setup import install
from skill_lib.search.semantic.models import DEFAULT_MODEL, Embedder, Model, Vectors
from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text.secrets import redact

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from skill_lib.search.semantic.onnx_encoder import OnnxEncoder  # 160 ms and 35 MB

TEXTS_AT_ONCE = 10  # small enough for the services with the lowest cap
TEXT_CHARACTERS = 2000  # a chunk fits; a pasted prompt is cut before a server can refuse it
SHORTEST_CUT = 64  # characters; a shorter text was not refused for its length
SECONDS, SECONDS_PER_TEXT = 5, 3
CHECK_SETTINGS = (
    "Check that the server runs, and the settings embedding.url (Ollama's has no path; "
    "an OpenAI-compatible one usually ends in /v1), embedding.model and embedding.key_env."
)


def open_embedder(workspace: Workspace) -> Embedder:
    """The embedder that the settings name. It never downloads."""
    models.require_packages()
    config = workspace.config
    if config["embedding.url"]:
        return EndpointEmbedder(
            config["embedding.url"], config["embedding.model"], config["embedding.key_env"]
        )
    if not (model := models.usable(workspace)):
        cause = Phrase(
            "The embedding model {model} is not downloaded.", model=config["embedding.model"] or DEFAULT_MODEL
        )
        raise Unavailable(cause, "Run `openclaw-mem setup`.")
    return _local_embedder(model)


class LocalEmbedder:
    """Loads its model at the first `embed`, and may be shared between threads."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model
        self._loading = threading.Lock()
        self._encoder: OnnxEncoder | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._model.folder and not self._model.is_built:
            install(self._model)
        try:
            from skill_lib.search.semantic.onnx_encoder import OnnxEncoder  # 160 ms and 35 MB

            with self._loading:
                self._encoder = self._encoder or OnnxEncoder(self._model.home)
            return _unit_rows(self._encoder.encode(texts))
        except ImportError as error:
            raise Unavailable(
                Phrase("The embedder cannot start: {error}.", error=error), "Run `openclaw-mem setup`."
            ) from error
        except Exception as error:  # the native libraries' errors have no common base
            raise Unavailable(
                Phrase("The model in {home} cannot be run: {error}", home=self._model.home, error=error),
                "Delete that folder and run `openclaw-mem setup`.",
            ) from error


_local_embedder = lru_cache(maxsize=2)(LocalEmbedder)  # a worker's workspaces share one copy of the model


class EndpointEmbedder:
    """Asks an Ollama or OpenAI-compatible server."""

    def __init__(self, url: str, model: str, key_env: str = "") -> None:
        self._remote = remote = Remote(
            url,
            title="The embedding server",
            key_setting="embedding.key_env",
            key_env=key_env,
            fix=CHECK_SETTINGS,
        )
        self._path = (
            "/api/embed" if remote.is_ollama else remote.path.removesuffix("/embeddings") + "/embeddings"
        )
        self._model = model
        self.name = f"{model}@{remote.address(self._path)}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        sendable = [redact(text[: 2 * TEXT_CHARACTERS])[:TEXT_CHARACTERS] or " " for text in texts]
        batches = (sendable[start : start + TEXTS_AT_ONCE] for start in range(0, len(texts), TEXTS_AT_ONCE))
        try:
            vectors = _unit_rows([row for batch in batches for row in self._rows(batch)])
            if len(vectors) != len(texts) or not (abs(vectors).sum(axis=1) > 0).all():  # NaN fails this too
                raise ValueError("a vector is missing or empty")
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self._remote.failure(
                self._path, Phrase("did not answer with a vector for each text ({error})", error=error)
            ) from error
        return vectors

    def _rows(self, texts: list[str]) -> list[Any]:
        """What is refused as too much goes in halves, and of a single text, its first half."""
        try:
            return self._ask(texts)
        except Refused as refusal:
            if not refusal.may_be_the_text or (len(texts) == 1 and len(texts[0]) < SHORTEST_CUT):
                raise
        if half := len(texts) // 2:
            return self._rows(texts[:half]) + self._rows(texts[half:])
        return self._rows([texts[0][: len(texts[0]) // 2]])

    def _ask(self, texts: list[str]) -> list[Any]:
        body = {"model": self._model, "input": texts}
        answer = self._remote.call(self._path, body, SECONDS + SECONDS_PER_TEXT * len(texts))
        if self._remote.is_ollama:
            return list(answer["embeddings"])
        # Gemini leaves out an index of 0.
        return [item["embedding"] for item in sorted(answer["data"], key=lambda item: item.get("index") or 0)]


def _unit_rows(rows: ArrayLike) -> Vectors:
    import numpy as np  # 130 ms and 14 MB, which asking for an embedder's name should not cost

    matrix = np.array(rows, dtype=np.float32)
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
    return matrix
