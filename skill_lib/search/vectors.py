"""Standard mode's half of a search. Whatever goes wrong here, keywords still answer."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from skill_lib.search import semantic
from skill_lib.search.index import ANYWHERE, EMBEDDED, KeywordIndex
from skill_lib.search.matching import Candidates
from skill_lib.store import layout
from skill_lib.store.errors import Conflict, MemorySystemError
from skill_lib.store.lock import FileLock, is_held
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress, Workspace
from skill_lib.text import lexicon

if TYPE_CHECKING:
    from skill_lib.search.semantic.vector_store import VectorStore

_SETTINGS = ("chroma.url", "embedding.model", "embedding.url", "embedding.key_env")
_WORKER_LOCK = f"{layout.OURS}/embedding.lock"
_SLICE_SECONDS = 5.0  # how long a request to stop may wait
_MOST_FRESH_LINES = 8  # embedded on the spot, at about 3 ms each
_MOST_LOOKED_UP = 40  # vectors read beside the nearest; Chroma takes 1 ms for 15
_LEAST_SPAN = 0.1
_MOST_THREADS = 4
# An undated note comes after the last month's, so that a large manual does not hold them up.
_NEWEST_FIRST = (
    "ORDER BY coalesce(nullif(date, ''), (SELECT date(max(date), '-1 month') FROM chunks)) DESC, key DESC"
)


class Passages(Mapping[str, str]):
    """The texts to embed by their keys, newest first, as the index has them at the moment of asking."""

    def __init__(self, index: KeywordIndex) -> None:
        self._index = index

    def __iter__(self) -> Iterator[str]:
        rows = self._index.read(lambda reader: reader.select("vector", _NEWEST_FIRST), fresh=False)
        return iter(dict.fromkeys(key for (key,) in rows))

    def __len__(self) -> int:
        [(count,)] = self._index.read(lambda reader: reader.select("count(DISTINCT vector)"), fresh=False)
        return int(count)

    def __getitem__(self, key: str) -> str:
        where = ANYWHERE.also("key = (SELECT key FROM chunks WHERE vector = ?)", key)
        for chunk in self._index.read(lambda reader: reader.chunks(where), fresh=False).values():
            return chunk.passage
        raise KeyError(key)


class Neighbours(NamedTuple):
    vector: Any  # the query's
    background: float  # its cosine with texts about nothing in particular
    cosines: dict[str, float]
    model: str

    @property
    def closeness(self) -> dict[str, float]:
        """Cosines on one scale for every model. Some give unrelated texts 0.6, and others 0.1."""
        span = max(1 - self.background, _LEAST_SPAN)
        return {key: (cosine - self.background) / span for key, cosine in self.cosines.items()}


class VectorSearch:
    def __init__(self, workspace: Workspace, index: KeywordIndex) -> None:
        self._workspace = workspace
        self._index = index
        self._lock = threading.RLock()
        self._store: VectorStore | None = None
        self._settings: list[str] = []  # that the store was opened with
        self._worker_lock = ExitStack()
        self.is_warm = False
        self.fault: MemorySystemError | None = None

    @property
    def store(self) -> VectorStore:
        """With its embedder. It is opened anew when the settings have changed."""
        settings = [self._workspace.config[key] for key in _SETTINGS]
        with self._lock:
            if not self._store or self._settings != settings:
                self.close()
                self._store = semantic.open_store(self._workspace, semantic.open_embedder(self._workspace))
                self._settings = settings
            return self._store

    @contextmanager
    def or_keywords(self) -> Iterator[None]:
        """The border at which a fault of the model or of Chroma becomes a warning."""
        try:
            yield
        except MemorySystemError as error:
            self.fault = error
            self._workspace.warn(Phrase("Searching by keywords alone. {error}", error=error))
        else:
            self.fault = None

    def sync(self, progress: Progress | None = None, seconds: float | None = None) -> int:
        """Embed what is missing. Returns how many lines are still without a vector."""
        store, revision = self.store, self._index.fact("revision")
        matched, *changed = self._index.fact(EMBEDDED).split(" ")
        only = changed if matched == store.revision() else None
        if only == []:
            return 0
        self._background_vector()
        is_unhurried = self.is_warm or self._workspace.config["embedding.url"]  # a worker, or a rate limit
        threads = 1 if is_unhurried else min(os.cpu_count() or 1, _MOST_THREADS)
        missing = store.sync(Passages(self._index), progress, seconds, only, threads)
        if not missing:
            self._index.remember_if_unchanged(EMBEDDED, store.revision(), revision)
        return missing

    def sync_as_worker(self, progress: Progress | None, stop: Callable[[], bool]) -> int:
        """Load the model, take the embedding over from scheduled jobs, and work until done or stopped."""
        self.store.warm_up()
        self.is_warm = True
        with suppress(Conflict):  # it is held already, by this worker or another
            self._worker_lock.enter_context(FileLock(self._workspace.path(_WORKER_LOCK), wait=0))
        while (missing := self.sync(progress, _SLICE_SECONDS)) and not stop():
            pass
        return missing

    def worker_is_running(self) -> bool:
        return is_held(self._workspace.path(_WORKER_LOCK))

    def nearest(self, text: str, count: int) -> Neighbours:
        store = self.store
        vector = store.embedder.embed([text])[0]
        return Neighbours(
            vector,
            float(vector @ self._background_vector()),
            store.nearest(vector, count),
            store.embedder.name,
        )

    def closeness(self, near: Neighbours, found: Candidates) -> dict[str, float]:
        """`near`, and the first of the other chunks. Empty while nothing is embedded."""
        store = self.store
        others = (key for key, chunk in found.chunks.items() if chunk.vector not in near.cosines)
        wanted = {found.chunks[key].vector: key for key in islice(others, _MOST_LOOKED_UP)}
        stored = store.vectors(wanted)
        cosines = near.cosines | {key: float(vector @ near.vector) for key, vector in stored.items()}
        missing = [key for key in wanted if key not in cosines]
        if fresh := missing[:_MOST_FRESH_LINES] if cosines or len(missing) <= _MOST_FRESH_LINES else []:
            vectors = store.embedder.embed([found.chunks[wanted[key]].passage for key in fresh])
            cosines |= dict(zip(fresh, (vectors @ near.vector).tolist(), strict=True))
            # The rest have fewer of the query's words, and count as no closer than these.
            cosines |= dict.fromkeys(missing[len(fresh) :], min(map(cosines.__getitem__, fresh)))
        return near._replace(cosines=cosines).closeness

    def purge(self) -> None:
        self.store.purge(Passages(self._index))

    def close(self) -> None:
        with self._lock:
            if self._store:
                self._store.close()
            self._worker_lock.close()
            self._store, self.is_warm = None, False

    def _background_vector(self) -> list[float]:
        """The mean of sentences about nothing. Kept with the index, so a search embeds only its query."""
        embedder = self.store.embedder
        name = f"bland {embedder.name}"
        if not (kept := self._index.fact(name)):
            kept = json.dumps(embedder.embed(lexicon.lines("bland_sentences")).mean(axis=0).tolist())
            self._index.remember(name, kept)
        return list(json.loads(kept))
