"""A workspace's vectors by key. Every call may raise `Unavailable`, and then keywords must answer."""

import hashlib
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from skill_lib.search.remote import Refused, key_in
from skill_lib.search.semantic.chroma_process import Outcome, Request, chroma_process
from skill_lib.search.semantic.models import Embedder, Vectors
from skill_lib.search.semantic.vector_cache import DRAFT, STORE, VectorCache
from skill_lib.store.errors import Conflict, Unavailable, named_os_errors
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress, Workspace
from skill_lib.text import lexicon

BATCH = 64  # lines between writes: more is a little faster, and keeps a search waiting longer
# Seconds to wait for our turn, and then for Chroma's answer.
SEARCHING, INDEXING, COPYING = (0.5, 10), (60, 120), (60, 3600)
REST_SECONDS = 30  # a dead Chroma is left alone for so long, so that searches do not each wait for it
SYNC_ROUNDS = 3
NICENESS = 10
BUSY_PAUSES, LONGEST_BUSY_PAUSE = (1, 2, 4, 8), 60  # seconds, when indexing meets a rate limit


class _Outage(NamedTuple):
    until: float
    cache: VectorCache
    cause: str
    fix: str


class VectorStore:
    def __init__(self, workspace: Workspace, embedder: Embedder) -> None:
        self.embedder = embedder
        self._workspace = workspace
        self._outage: _Outage | None = None

    def sync(
        self,
        texts: Mapping[str, str],
        progress: Progress | None = None,
        seconds: float | None = None,
        only: list[str] | None = None,
        threads: int = 1,
    ) -> int:
        """Hold exactly the keys of `texts`, or work on that for `seconds`. Returns how many are missing.

        `texts` should be a live view: it is read again before each write, so that a slow indexer neither
        drops a vector that a faster one has added nor brings back one that was forgotten. `only` names the
        keys that may differ, which spares listing them all.
        """
        deadline = float("inf") if seconds is None else time.monotonic() + seconds
        missing = self._drop_all_but(texts, only)

        def add(keys: list[str]) -> int:
            if time.monotonic() >= deadline:
                return 0
            self._add(keys, texts, BUSY_PAUSES if seconds is None else ())
            return len(keys)

        for _ in range(SYNC_ROUNDS):  # a further round finds what a rebuild in the middle has lost
            if not missing:
                break
            done, batches = 0, [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
            with ThreadPoolExecutor(threads, initializer=_give_way) as pool:
                for count in pool.map(add, batches):
                    done += count
                    if progress and count:
                        progress(done, len(missing))
            if done < len(missing):
                return len(missing) - done
            missing = self._drop_all_but(texts, only)
        return len(missing)

    def purge(self, texts: Mapping[str, str]) -> None:
        """Leave no vector on disk but those of `texts`."""
        self._drop_all_but(texts)
        if url := self._cache.url:
            discard_store(self._workspace)  # from before the server was named
            self._workspace.warn(
                Phrase(
                    "The vectors were deleted from {url}, but its own files may keep their bytes.", url=url
                )
            )
        else:
            self._ask("compact", timeouts=COPYING)

    def nearest(self, vector: Vectors, count: int) -> dict[str, float]:
        """Cosines by key, the best first."""
        return dict(self._ask("nearest", vector, count, timeouts=SEARCHING))

    def vectors(self, keys: Iterable[str]) -> dict[str, Vectors]:
        """Keys that are not stored are left out."""
        return dict(self._ask("vectors", list(dict.fromkeys(keys)), timeouts=SEARCHING))

    def count(self) -> int:
        return int(self._ask("count"))

    def revision(self) -> str:
        """Differs after any write, rebuild or change of model or server. It does not start Chroma."""
        cache = self._cache
        place = (cache.model, cache.url, cache.collection)
        return hashlib.sha256(repr((place, cache.revision())).encode()).hexdigest()[:16]

    def warm_up(self) -> None:
        self._ask("nearest", self.embedder.embed(["memory"])[0], 1)

    def close(self) -> None:
        """Let go of the store's files. The Chroma process stays, for the next workspace."""
        chroma_process(os.getpid()).release()

    def _drop_all_but(self, texts: Mapping[str, str], only: list[str] | None = None) -> list[str]:
        """Returns the keys of `texts` that have no vector."""
        with self._writing():
            if only is None:
                stored, wanted = self._ask("keys"), list(texts)
            else:
                keys = list(dict.fromkeys(only))
                stored, wanted = (
                    set(keys).difference(self._ask("missing", keys)),
                    [k for k in keys if k in texts],
                )
            if stale := stored.difference(wanted):
                self._ask("drop", list(stale))
        return [key for key in wanted if key not in stored]

    def _add(self, keys: list[str], texts: Mapping[str, str], pauses: tuple[float, ...]) -> None:
        missing = self._ask("missing", keys)  # another process may have been faster
        batch = {key: text for key in missing if (text := texts.get(key)) is not None}
        if not batch:
            return
        vectors = dict(zip(batch, self._embed(list(batch.values()), pauses), strict=True))
        with self._writing():
            if wanted := [key for key in batch if key in texts]:
                self._ask("put", wanted, [vectors[key] for key in wanted])

    def _embed(self, texts: list[str], pauses: tuple[float, ...]) -> list[Vectors]:
        """Waits for a busy server. A line that it refuses must not keep the others out."""
        try:
            return list(self.embedder.embed(texts))
        except Refused as refusal:
            if refusal.is_busy and pauses and refusal.retry_after <= LONGEST_BUSY_PAUSE:
                time.sleep(max(pauses[0], refusal.retry_after))
                return self._embed(texts, pauses[1:])
            if not refusal.may_be_the_text:
                raise
            # If these are refused too, the fault is in the settings, and is raised.
            bland = self.embedder.embed(lexicon.lines("bland_sentences")).sum(axis=0)
            if half := len(texts) // 2:
                return self._embed(texts[:half], pauses) + self._embed(texts[half:], pauses)
            self._workspace.warn(Phrase("A line is found by keywords alone. {cause}", cause=refusal.cause))
            return [bland / (bland @ bland) ** 0.5]  # near to no query in particular

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Makes one step of deciding what to write and writing it. Searches do not wait for this lock."""
        try:
            with named_os_errors(), self._cache.lock("writers", INDEXING[0]):
                yield
        except Conflict:
            raise _busy() from None

    def _ask(self, action: str, *arguments: Any, timeouts: tuple[float, float] = INDEXING) -> Any:
        """Ask, then ask a reopened store, then an emptied one."""
        cache, process = self._cache, chroma_process(os.getpid())
        if (outage := self._outage) and time.monotonic() < outage.until and cache == outage.cache:
            raise Unavailable(outage.cause, outage.fix)
        wait, seconds = timeouts
        request, discard = Request(action, cache, arguments, wait), Request("discard", cache, (), wait)
        outcome, value = process.ask(request, seconds)
        if outcome is Outcome.FAILED:
            outcome, value = process.ask(request, seconds)
        if outcome is Outcome.FAILED and process.ask(discard, seconds)[0] is Outcome.DONE:
            self._workspace.warn(
                Phrase(
                    "The vector store was damaged ({value}), and is being rebuilt from the notes.",
                    value=value,
                )
            )
            outcome, value = process.ask(request, seconds)
        if outcome is Outcome.DONE:
            return value
        if outcome is Outcome.BUSY:
            raise _busy()
        if cache.url:
            cause, fix = (
                Phrase("Chroma at {url} is dead ({value}).", url=cache.url, value=value),
                "Start it, or check chroma.url and chroma.key_env.",
            )
        else:
            cause, fix = (
                Phrase("Chroma is dead ({value}).", value=value),
                "Check for a full disk; then run `openclaw-mem setup`.",
            )
        self._outage = _Outage(time.monotonic() + REST_SECONDS, cache, cause, fix)
        raise Unavailable(cause, fix)

    @property
    def _cache(self) -> VectorCache:
        cache = _embedded(self._workspace)._replace(model=self.embedder.name)
        if url := self._workspace.config["chroma.url"]:
            variable = self._workspace.config["chroma.key_env"]
            token = variable and key_in(variable, "chroma.key_env")
            return cache._replace(
                url=url.rstrip("/"), collection=_collection_name(self._workspace), token=token
            )
        return cache


open_store = VectorStore  # as the package exports it, beside `open_embedder`


def discard_store(workspace: Workspace) -> None:
    """Delete the embedded store without the help of Chroma or any other package."""
    cache = _embedded(workspace)
    if cache.folder.exists():
        with cache.lock("writers", INDEXING[0]), cache.lock("chroma", INDEXING[0]):
            cache.delete(STORE, DRAFT)


def _give_way() -> None:
    """So that no turn is slowed. Only on Linux has a thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)


def _embedded(workspace: Workspace) -> VectorCache:
    return VectorCache(workspace.cache_dir() / "chroma", model="")


def _collection_name(workspace: Workspace) -> str:
    """The path tells a copied workspace from its original; the token, two machines with the same path."""
    if not workspace.load_state("chroma"):
        with workspace.unjournalled():
            workspace.save_state("chroma", workspace.load_state("chroma") or {"token": os.urandom(8).hex()})
    identity = repr((workspace.load_state("chroma"), str(workspace.root)))
    return "memory-system-" + hashlib.sha256(identity.encode()).hexdigest()[:24]


def _busy() -> Unavailable:
    return Unavailable("Chroma is busy with other work.", "Try again in a moment.")
