"""From an id or a path back to a place in the notes, also after `archive` has moved it."""

import re

from skill_lib.notes.lessons import LESSON_ID
from skill_lib.notes.notebook import Notebook
from skill_lib.search.chunker import place_id
from skill_lib.search.hits import HIT_ID, TEXT_ID_LENGTH, Chunk, Detail
from skill_lib.search.index import ANYWHERE, KeywordIndex, Reader
from skill_lib.store import layout
from skill_lib.store.errors import NotFound
from skill_lib.store.phrase import Phrase
from skill_lib.text.budget import clip

_CHUNKS_AROUND = 5
_CHUNKS_OF_A_NOTE = 60  # shown when a whole note is asked for
_PLACE = re.compile(r"(?s)(?P<path>.*?)(?:(?::|#L)(?P<line>\d{1,9})(?:-L?\d+)?)?")


def detail(notebook: Notebook, index: KeywordIndex, name: str) -> Detail:
    """`name` is a hit's id, a lesson's id, a path, or `path:line`."""
    name = name.strip().encode("utf-8", "replace").decode()

    def look(reader: Reader) -> Detail | None:
        before = after = _CHUNKS_AROUND
        if re.fullmatch(HIT_ID, name.lower()):
            key = _by_id(reader, name.lower())
        elif re.fullmatch(LESSON_ID, name.upper()):
            key, before = _first(reader, "instr(heading, ?)", f"[{name.upper()}]"), 0
        else:
            place = _PLACE.fullmatch(name.replace("\\", "/").removeprefix("./"))
            assert place  # the pattern takes any text
            path = place["path"]
            path = path if path in reader.files() else notebook.archive.moved().get(path, path)
            key = _first(reader, "path = ? AND line >= ?", path, int(place["line"] or 0))
            after = after if place["line"] else _CHUNKS_OF_A_NOTE
        if key is None:
            return None
        around = reader.chunks(ANYWHERE.also("key BETWEEN ? AND ?", key - before, key + after))
        return Detail(around[key].as_hit(1.0), _as_text(list(around.values())))

    if not (found := index.read(look)):
        raise NotFound(
            Phrase("No note has the id or path {name!r}.", name=clip(name, 200)),
            "`search` prints the ids of its hits.",
        )
    return found


def _by_id(reader: Reader, chunk_id: str) -> int | None:
    """The key of the chunk with that id; else the same words elsewhere, which is where they were moved to."""
    text_id = chunk_id[:TEXT_ID_LENGTH]
    alike = reader.chunks(ANYWHERE.also("id BETWEEN ? AND ?", text_id, f"{text_id}g"))

    def likelihood(key: int) -> tuple[bool, bool, bool]:
        chunk = alike[key]
        return chunk.id == chunk_id, _had_id(chunk, chunk_id), chunk.source.startswith(layout.ARCHIVE)

    return max(alike, key=likelihood, default=None)


def _had_id(chunk: Chunk, chunk_id: str) -> bool:
    """Whether an archived chunk had this id at the path that its archive path mirrors."""
    moved = re.fullmatch(rf"{layout.ARCHIVE}/[^/]+/(.+?)(?:~\d+)?(\.\w+)", chunk.source)
    homes = [f"{folder}{moved[1]}{moved[2]}" for folder in (f"{layout.NOTES}/", ".", "")] if moved else []
    return any(chunk_id.endswith(place_id(home, 1)) for home in homes)


def _first(reader: Reader, condition: str, *values: object) -> int | None:
    key: int | None = reader.select("min(key)", f"WHERE {condition}", *values)[0][0]
    return key


def _as_text(chunks: list[Chunk]) -> str:
    """From the index and not the file, so that it holds no secret and no line is too long."""
    lines, heading = [], ""
    for chunk in chunks:
        if chunk.heading and chunk.heading != heading:
            lines.append(f"# {chunk.heading}")
        heading = chunk.heading
        lines.append(f"{chunk.line}: {chunk.content}")
    return "\n".join(lines)
