"""`MemoryEnhancer` and `MemoryEnhancerEdge`, with the methods that their callers know."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from skill_lib.enhancer import records
from skill_lib.enhancer.records import Record
from skill_lib.memory import Memory
from skill_lib.notes.entries import parse_entry, says
from skill_lib.search.hits import MOST_HITS, Hit
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.markdown import lines_of

_NEXT_TURN = r"[ \t]*(?:{question_label}|{role_label})[:：]"
_PAIR = r"(?im)^[ \t]*{question_label}[:：](.*)\n\s*{answer_label}[:：](.*(?:\n(?!" + _NEXT_TURN + ").+)*)"
_PIECES_OF_A_MEMORY = 2  # a long memory is several hits, so more are asked for than are returned


class MemoryEnhancer:
    """Searches in standard mode where that is installed, and otherwise by keywords."""

    _mode: str | None = None

    def __init__(self, workspace_path: str | os.PathLike[str] | None = None) -> None:
        self.memory = Memory(workspace_path, self._mode)
        self.workspace = self.memory.workspace.root
        # Callers edit these. None has an effect: no memory is ever evicted or cut short.
        self.config = {"vector_dim": 384, "max_memory_size": 1000, "chunk_size": 500, "min_keyword_len": 2}
        records.import_old_store(self.memory)

    def load_openclaw_memory(self) -> int:
        """Index the notes, and return how many memories there are."""
        return self.memory.finder.index().chunks

    def add_memory(
        self,
        content: str,
        source: str = "manual",
        memory_type: str = "general",
        metadata: dict[str, Any] | None = None,
    ) -> str:
        """Returns an id that `search --detail` and `forget` take. A repeat gets the first one's."""
        with self.memory.workspace.change("observe"):
            saved = self.memory.record(
                content, memory_type, source=records.comment_for(source or "manual", metadata)
            )
            if saved.path == layout.PREFERENCES:
                self.memory.refresh_index()
        return self._id(saved.path, saved.text)

    def search_memory(self, query: str, top_k: int = 5, threshold: float = 0.3) -> list[Record]:
        if top_k < 1:
            return []
        hits = self.memory.search(query, min(top_k * _PIECES_OF_A_MEMORY, MOST_HITS), min_score=threshold)
        return [record | {"similarity": round(hit.score, 3)} for hit, record in self._records(hits)][:top_k]

    def recall_for_prompt(self, user_input: str, max_memories: int = 3) -> str:
        """Empty unless the notes answer `user_input`."""
        from skill_lib.search.quoting import inert  # 2 ms that a search does not need

        quoted = self.memory.finder.relevant(user_input)
        best = sorted(quoted, key=lambda hit: -hit.score)[:max_memories]
        hits = [hit for hit in quoted if hit in best]
        lines = [f"{n}. {inert(parse_entry(hit.content).text)}\n" for n, hit in enumerate(hits, 1)]
        return self.memory.workspace.say("enhancer.recall_title") + "".join(lines) if lines else ""

    def extract_from_chat(self, chat_content: str, source: str = "chat") -> list[str]:
        """Save the owner's facts as `auto-capture` does, and each pair of `Q:` and `A:` lines."""
        from skill_lib.capture.facts import take_turns  # these two take 18 ms, and a search needs neither
        from skill_lib.openclaw.transcripts.chat_text import read_chat

        memory, chat = self.memory, chat_content.removeprefix("\ufeff").replace("\r\n", "\n")
        pairs = [f"Q: {q} A: {a}" for q, a in lexicon.pattern(_PAIR).findall(chat) if q.strip() and a.strip()]
        turns = read_chat(lexicon.pattern(_PAIR).sub("", chat), memory.workspace.now(), source)
        captured = take_turns(memory, turns, memory.finder.embedder, on_request=True)
        with memory.workspace.change("capture"):
            saved = [
                memory.record(pair, "qa", source=source)
                for pair in pairs
                if not memory.forgotten.covers(pair)
            ]
            memory.refresh_index()
        new = [(fact.path, fact.text) for fact in captured] + [(qa.path, qa.text) for qa in saved if qa.added]
        return [self._id(path, text) for path, text in new]

    def get_stats(self) -> dict[str, Any]:
        stats = self.memory.finder.stats()
        entries = (*self.memory.observations.entries(), *self.memory.preferences.entries())
        given = (records.read_comment(entry.source)[0] for entry in entries if entry.source)
        sources = sorted({*stats["sources"], *given})
        return {
            "total_memories": stats["chunks"],
            "sources": sources,
            "types": stats["types"],
            "mode": stats["mode"],
        }

    def export_memories(self, output_file: str | os.PathLike[str] | None = None) -> str:
        """Write every memory as Markdown, or as JSON if the name ends in .json. Returns the path."""
        found = [record for _, record in self._records(self.memory.finder.hits())]
        return str(records.export(self.memory.workspace, found, output_file))

    def _records(self, hits: Iterable[Hit]) -> Iterator[tuple[Hit, Record]]:
        lines, seen = cache(self._lines), set()
        for hit in hits:
            record = records.record_of(hit, "".join(lines(hit.source)[hit.line - 1 : hit.line]))
            if record["id"] not in seen:
                seen.add(record["id"])
                yield hit, record

    def _id(self, path: str, text: str) -> str:
        line = next((line for line in reversed(self._lines(path)) if says(line, text)), text)
        return records.id_of(path, line)

    def _lines(self, path: str) -> list[str]:
        return lines_of(self.memory.workspace.read_or_skip(path))


class MemoryEnhancerEdge(MemoryEnhancer):
    """Searches by keywords, with the standard library alone."""

    _mode = "edge"
