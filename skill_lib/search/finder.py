"""`Finder`: search, recall and indexing for one workspace. Safe to share between threads."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skill_lib.notes.notebook import Notebook
from skill_lib.search import semantic
from skill_lib.search.candidates import SHORT_LIST, as_day, gather, in_project, search_filter
from skill_lib.search.found import Found
from skill_lib.search.hits import MOST_HITS, Chunk, Detail, Hit
from skill_lib.search.index import ANYWHERE, KeywordIndex, Reader, Where, among
from skill_lib.search.indexing import Indexed, LastRun, index_figures, notes_at
from skill_lib.search.query import parse_query, typed_ends
from skill_lib.search.ranking import newer_first, rank, without_repeats
from skill_lib.search.silence import as_scores
from skill_lib.store.errors import BadInput, MemorySystemError, OverLimit
from skill_lib.store.layout import CONVERSATIONS
from skill_lib.store.limits import QUERY_CHARS
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress
from skill_lib.text.secrets import redact

if TYPE_CHECKING:
    from skill_lib.search.quoting import Quotes
    from skill_lib.search.vectors import Neighbours, VectorSearch
    from skill_lib.store.host import Host

_CATCH_UP_SECONDS = 3.0  # what one search may spend on lines that are not embedded yet


class Finder:
    def __init__(self, notebook: Notebook, host: Host, mode: str | None = None) -> None:
        self._notebook, self._host = notebook, host
        self._workspace = notebook.workspace
        self._index = KeywordIndex(self._workspace)
        self._forced = mode
        self.background = False  # set by the worker: only `index` loads the model or embeds
        if mode == "standard":
            semantic.fetch_model(self._workspace)

    @property
    def mode(self) -> str:
        if (chosen := self._forced or self._workspace.config["mode"]) != "auto":
            return str(chosen)
        return "standard" if semantic.is_installed(self._workspace) else "edge"

    @property
    def embedder(self) -> semantic.Embedder | None:
        if self.mode == "standard":
            with self._vectors.or_keywords():
                return self._vectors.store.embedder
        return None

    @property
    def fault(self) -> MemorySystemError | None:
        """Why standard mode last fell back to keywords, until it works again."""
        return self._vectors.fault if self.mode == "standard" else None

    def search(
        self,
        query: str,
        top_k: int = 5,
        *,
        tag: str | None = None,
        source: str | None = None,
        type: str | None = None,
        min_score: float | None = None,
        as_of: date | str | None = None,
        project: str | None = None,
    ) -> list[Hit]:
        if not query.strip():
            raise BadInput("The query is empty.", "Give some words to search for.")
        if len(query) > QUERY_CHARS:
            raise OverLimit(
                Phrase("A query may have {limit:,} characters.", limit=QUERY_CHARS),
                "Search for its key words.",
            )
        if not 0 < top_k <= MOST_HITS:
            raise BadInput(
                Phrase("top_k is {count}.", count=top_k),
                Phrase("Ask for 1 to {limit} hits; `export` gives everything.", limit=MOST_HITS),
            )
        day = as_day(as_of)
        where = search_filter(tag, source, type, day)
        if project is not None:
            named = self._notebook.brains.project(project)
            where = self._index.read(lambda reader: in_project(reader, named, where))
        found = self.find(query, top_k, where, day)
        return [hit for hit in found.hits(found.ranked[:top_k]) if hit.score >= (min_score or 0)]

    def recall(self, prompt: str, context: str = "") -> str:
        """The text to put beside a prompt; empty when the notes do not answer it."""
        return str(self.quotes(prompt, context))

    def relevant(self, prompt: str, context: str = "") -> list[Hit]:
        """The hits that `recall` quotes."""
        return self.quotes(prompt, context).hits

    def quotes(self, prompt: str, context: str = "", before: str = "") -> Quotes:
        """`context` is what the model holds already, and `before` the turn before this one."""
        from skill_lib.search.recall import Recall  # 8 ms that a search does not need

        recall = Recall(self, self._notebook, self._index, with_saved_chats=self._host.marks_shared_chats())
        return recall.quotes(prompt, context, before)

    def find(self, text: str, count: int, where: Where, as_of: date | None = None) -> Found:
        """A search with all that its ranking went by."""
        return self.find_near(text, count, where, self.nearest(text, count), as_of)

    def nearest(self, text: str, count: int = 1, *, fresh: bool = True) -> Neighbours | None:
        """None when keywords must do alone. With `fresh`, changed notes are read first."""
        if fresh:
            self._index.refresh()
        if self.mode == "standard" and (self._vectors.is_warm or not self.background):
            with self._vectors.or_keywords():
                if not self.background:
                    self._catch_up()
                near = self._vectors.nearest(redact(typed_ends(text)), max(count, SHORT_LIST))
                if not (near.cosines or self.background):  # the store was found damaged, and emptied
                    self._catch_up()
                    near = self._vectors.nearest(redact(typed_ends(text)), max(count, SHORT_LIST))
                return near
        return None

    def find_near(
        self, text: str, count: int, where: Where, near: Neighbours | None, as_of: date | None = None
    ) -> Found:
        """`find`, after `nearest`."""
        query = parse_query(text, as_of or self._workspace.now().date())
        hidden = self._notebook.corrections.superseded(as_of)
        nearest = near.closeness if near else {}
        found = self._index.read(lambda read: gather(read, query, where, count, hidden, nearest), fresh=False)
        closeness: dict[str, float] = {}
        if near:
            with self._vectors.or_keywords():
                closeness = self._vectors.closeness(near, found)
        ranked = without_repeats(rank(found, closeness), found.chunks)
        found.chunks.update(
            {key: found.chunks[key].without(hidden) for key, _ in ranked[: max(count, SHORT_LIST)]}
        )
        return Found(found, closeness, newer_first(as_scores(found, closeness, ranked), found))

    def detail(self, name: str) -> Detail:
        """One hit with its surroundings, by id, lesson's id, path or `path:line`. Raises `NotFound`."""
        from skill_lib.search.lookup import detail  # 6 ms with the chunker, and a search needs neither

        return detail(self._notebook, self._index, name)

    def chunks(
        self, *, held: bool = False, paths: Collection[str] | None = None, fresh: bool = True
    ) -> list[Chunk]:
        """Everything indexed, or those notes, by file and line. `held` leaves out corrected facts."""

        def read(reader: Reader) -> Iterable[Chunk]:
            if paths is None:
                return reader.chunks().values()
            return [chunk for path in paths for chunk in reader.of_file(path)]

        hidden = self._notebook.corrections.superseded() if held else None
        chunks = self._index.read(read, fresh=fresh)
        return sorted(
            (c for c in chunks if not (hidden and c.is_among(hidden))), key=lambda chunk: chunk.source
        )

    def holding(self, letters: str, count: int) -> list[Hit]:
        """The newest lines that hold and have these very letters, even inside a word."""
        where = ANYWHERE.also("instr(lower(substr(content, start + 1)), lower(?))", letters)
        last = f"WHERE {where.sql} ORDER BY date DESC, time DESC LIMIT {SHORT_LIST + count}"

        def read(reader: Reader) -> list[Chunk]:
            keys = [key for (key,) in reader.select("key", last, *where.values)]
            return list(map(reader.chunks(among(keys)).__getitem__, keys))

        hidden, found = self._notebook.corrections.superseded(), dict[str, Hit]()
        # An entry goes before the message that it was taken from.
        for chunk in sorted(self._index.read(read), key=lambda c: c.source.startswith(CONVERSATIONS)):
            if not chunk.is_among(hidden):
                found.setdefault(chunk.identity, chunk.as_hit())
        return list(found.values())[:count]

    def hits(self) -> list[Hit]:
        """Every chunk that still holds, for an export."""
        return [chunk.as_hit() for chunk in self.chunks(held=True)]

    def refresh(self, progress: Progress | None = None) -> None:
        """Read changed notes, and embed nothing."""
        self._index.refresh(progress)

    def index(
        self,
        paths: Iterable[str] = (),
        *,
        everything: bool = False,
        adaptive: bool = False,
        leave_to_worker: bool = False,
        progress: Progress | None = None,
        embedding_progress: Progress | None = None,
        stop: Callable[[], bool] = bool,
    ) -> Indexed:
        """Read changed notes (`paths` or `everything` in any case), and embed the lines that are new."""
        again = notes_at(self._workspace, paths)
        if everything:
            self._index.clear()
        last, mode = LastRun(self._workspace, self._index), self.mode
        if adaptive and not last.is_due:
            return Indexed(mode, last.files, int(self._index.fact("chunks") or 0), last.changed, skipped=True)
        self._index.refresh(progress, again)
        unembedded = 0 if mode == "edge" else None
        if mode == "edge" and "_vectors" in vars(self):
            self._vectors.close()
        elif mode == "standard" and not (leave_to_worker and self._vectors.worker_is_running()):
            with self._vectors.or_keywords():
                if self.background:
                    unembedded = self._vectors.sync_as_worker(embedding_progress, stop)
                else:
                    unembedded = self._vectors.sync(embedding_progress)
        last.renew()
        size = self._index.read(Reader.size, fresh=False)
        return Indexed(mode, last.files, size, last.changed, unembedded=unembedded)

    def stats(self) -> dict[str, Any]:
        figures = self._index.read(index_figures)
        stats = {"mode": self.mode, **figures, "index_bytes": self._index.database.size()}
        if stats["mode"] == "standard":
            with self._vectors.or_keywords():
                store = self._vectors.store
                stats |= {"model": store.embedder.name, "vectors": store.count()}
        return stats

    def purge(self) -> None:
        """After text has left the notes, leave no trace of it in any cache's bytes."""
        self._index.clear()
        self._index.refresh()
        has_vectors = self.mode == "standard" or self._workspace.config["chroma.url"]
        if has_vectors and semantic.is_installed(self._workspace):
            with self._vectors.or_keywords():
                return self._vectors.purge()
        return semantic.discard_store(self._workspace)

    def close(self) -> None:
        if "_vectors" in vars(self):
            self._vectors.close()
        self._index.database.close()

    @cached_property
    def _vectors(self) -> VectorSearch:
        from skill_lib.search.vectors import VectorSearch  # 0.6 ms that edge mode does not need

        return VectorSearch(self._workspace, self._index)

    def _catch_up(self) -> None:
        if missing := self._vectors.sync(seconds=None if self._forced else _CATCH_UP_SECONDS):
            self._workspace.warn(
                Phrase(
                    "{count:,} lines are found by keywords alone until `index` has embedded them.",
                    count=missing,
                )
            )
