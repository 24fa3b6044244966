"""What we ask of Chroma. This runs in the Chroma process alone, under the cache's lock."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import chromadb
import numpy as np
from chromadb.config import Settings
from chromadb.errors import NotFoundError

from skill_lib.search.remote import is_loopback
from skill_lib.search.semantic.models import Vectors
from skill_lib.search.semantic.vector_cache import DRAFT, STORE, VectorCache

PAGE = 2000  # ids in one request; Chroma takes 5,461 at most
SPOT_CHECK = 8  # vectors read at each opening, because Chroma opens a damaged index without complaint
# Vectors have length 1, so the inner product is the cosine. A wider search misses fewer and is slower.
INDEX: Any = {"hnsw": {"space": "ip", "ef_search": 200}}


class Chroma:
    """Keeps one collection open, and opens it anew when another process has written.

    A client never sees another's writes, and loses them when it writes itself.
    """

    def __init__(self) -> None:
        self._opened: tuple[VectorCache, bytes] | None = None
        self._client: Any = None
        self._collection: Any = None

    def count(self, cache: VectorCache) -> int:
        return int(self._open(cache).count())

    def keys(self, cache: VectorCache) -> set[str]:
        collection = self._open(cache)
        starts = range(0, collection.count(), PAGE)
        return {
            key for start in starts for key in collection.get(limit=PAGE, offset=start, include=[])["ids"]
        }

    def missing(self, cache: VectorCache, keys: list[str]) -> list[str]:
        stored = {key for page in _pages(keys) for key in self._open(cache).get(page, include=[])["ids"]}
        return [key for key in keys if key not in stored]

    def vectors(self, cache: VectorCache, keys: list[str]) -> dict[str, Vectors]:
        collection = self._open(cache)
        return {key: vector for page in _pages(keys) for key, vector in _read(collection, ids=page).items()}

    def nearest(self, cache: VectorCache, vector: Vectors, count: int) -> dict[str, float]:
        found = self._open(cache).query([vector], n_results=count, include=["distances"])
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        cosines = {key: 1 - distance for key, distance in pairs}
        if not all(abs(cosine) < 1.01 for cosine in cosines.values()):
            raise ValueError("a stored vector is damaged")
        return cosines

    def put(self, cache: VectorCache, keys: list[str], vectors: list[Vectors]) -> None:
        self._open_for_writing(cache).upsert(keys, vectors)

    def drop(self, cache: VectorCache, keys: list[str]) -> None:
        for page in _pages(keys):
            self._open_for_writing(cache).delete(page)

    def compact(self, cache: VectorCache) -> None:
        """Copy the embedded store and delete the original, where a dropped vector is only marked as gone."""
        cache.delete(DRAFT)
        keys = list(self.keys(cache))
        draft = _connect(cache, DRAFT)
        try:
            copy = _create(draft, cache)
            for page in _pages(keys):
                vectors = _read(self._collection, ids=page)
                copy.add(list(vectors), list(vectors.values()))
        finally:
            draft.close()
        self.close()
        cache.delete(STORE)
        (cache.folder / DRAFT).rename(cache.folder / STORE)

    def discard(self, cache: VectorCache) -> None:
        self.close()
        cache.delete(STORE, DRAFT)
        if cache.url:
            self._client = _connect(cache, STORE)
            with suppress(NotFoundError):
                self._client.delete_collection(cache.collection)

    def close_if_stale(self) -> None:
        if self._opened and self._opened[0].revision() != self._opened[1]:
            self.close()

    def close(self) -> None:
        client, self._client, self._collection, self._opened = self._client, None, None, None
        if client:
            client.close()
        os.chdir(sys.prefix)

    def _open(self, cache: VectorCache) -> Any:
        if self._opened != (cache, cache.revision()):
            self.close()
            self._client = _connect(cache, STORE)
            try:
                self._collection = self._client.get_collection(cache.collection, embedding_function=None)
            except NotFoundError:
                cache.bump_revision()
                self._collection = _create(self._client, cache)
            if self._collection.metadata["model"] != cache.model:
                self.discard(cache)
                return self._open(cache)
            _read(self._collection, limit=SPOT_CHECK)
            self._opened = (cache, cache.revision() or cache.bump_revision())
        return self._collection

    def _open_for_writing(self, cache: VectorCache) -> Any:
        collection = self._open(cache)
        self._opened = (cache, cache.bump_revision())
        return collection


def _connect(cache: VectorCache, name: str) -> Any:
    # Chroma gets a relative path, because on Windows it cannot save its index under one that is not ASCII.
    os.chdir(cache.folder)
    settings = Settings(anonymized_telemetry=False)
    if cache.url:
        # Chroma's own servers read one header, and a proxy in front of one the other.
        headers = (
            {"X-Chroma-Token": cache.token, "Authorization": f"Bearer {cache.token}"} if cache.token else {}
        )
        if is_loopback(host := urlsplit(cache.url).hostname or ""):  # its client would ask the proxy even so
            os.environ["no_proxy"] = ",".join({*getproxies().get("no", host).split(","), host})
        return chromadb.HttpClient(
            cache.url, ssl=cache.url.startswith("https"), headers=headers, settings=settings
        )
    return chromadb.PersistentClient(name, settings)


def _create(client: Any, cache: VectorCache) -> Any:
    metadata = {"model": cache.model}
    return client.create_collection(
        cache.collection, configuration=INDEX, metadata=metadata, embedding_function=None
    )


def _read(collection: Any, **which: Any) -> dict[str, Vectors]:
    found = collection.get(**which, include=["embeddings"])
    vectors = np.asarray(found["embeddings"], np.float32)
    if found["ids"] and not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01):
        raise ValueError("a stored vector is damaged")
    return dict(zip(found["ids"], vectors, strict=True))


def _pages(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + PAGE] for start in range(0, len(keys), PAGE))
