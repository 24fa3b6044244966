"""The lines that links and reports may cite: secrets masked, and nothing that has been corrected."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from skill_lib.notes.conversation import ASSISTANT
from skill_lib.notes.identity import Superseded
from skill_lib.notes.multiline import on_one_line
from skill_lib.search.hits import Chunk, Trait
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.terms import fold

_QUOTE_CHARS = 160
_OWNERS_FOLDERS = (f"{layout.NOTES}/", f"{layout.CONVERSATIONS}/")
_HEARTBEAT = lexicon.pattern(r"(?i)(?:^| > )\W*{heartbeat_label}[\W\d]*(?: > |$)")
_DATE_IN_NAME = lexicon.pattern(r"^(?:[\d\W_]|{year_mark}|{month_mark}|{day_mark})+|~\d+$")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]+)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_FIELD = lexicon.pattern(r"(?i)\W{0,3}{bookkeeping_label}\W{0,3}[:：]")
_DECORATION = re.compile(r"\x1b\[[\d;]*m|\*\*|^\[ \] ?|[\x00-\x1f\x7f-\x9f]")


class Citation(NamedTuple):
    id: str
    source: str
    number: int
    day: date | None
    text: str
    above: tuple[str, ...]  # its file's name, then its headings and parent bullets
    tag: str
    traits: int
    folded: str  # `text` and `above`, for finding a mention

    @property
    def place(self) -> str:
        return f"{self.source}:{self.number}"

    @property
    def is_row(self) -> bool:
        """A table's row, whose last heading is the table's header."""
        return self.text.startswith("|")

    @property
    def shape(self) -> str:
        """The same for "47 orders today" and "52 orders today"."""
        return re.sub(r"[\d.,]+", "", self.text)

    @property
    def quote(self) -> str:
        """Its words without their Markdown, short enough to cite."""
        text = self.text.strip("| ").replace(" | ", " · ") if self.is_row else self.text
        return clip(plain(text), _QUOTE_CHARS)

    def as_json(self) -> dict[str, Any]:
        day = self.day.isoformat() if self.day else ""
        return {"id": self.id, "source": self.source, "line": self.number, "date": day, "text": self.quote}


def citable(chunks: Iterable[Chunk], corrected: Superseded) -> list[Citation]:
    """Leaves out what is not the owner's: heartbeats, saved group chats and the assistant's replies."""

    @cache
    def context(source: str, heading: str) -> tuple[tuple[str, ...], str]:
        above = (_subject_of(source), *corrected.current_titles(source, heading))
        return above, fold("\n".join(above))

    is_heartbeat = cache(_HEARTBEAT.search)
    lines = []
    for chunk in chunks:
        is_others = chunk.source.startswith(_OWNERS_FOLDERS) and not chunk.traits & Trait.RECALLABLE
        is_reply = chunk.traits & Trait.SAVED_CHAT and chunk.text.startswith(f"{ASSISTANT}:")
        if is_others or is_reply or chunk.is_among(corrected) or is_heartbeat(chunk.heading):
            continue
        above, folded = context(chunk.source, chunk.heading)
        day = date.fromisoformat(chunk.date) if chunk.date else None
        about = (above, chunk.tag, chunk.traits, f"{fold(chunk.text)}\n{folded}")
        lines.append(Citation(chunk.id, chunk.source, chunk.line, day, chunk.text, *about))
    return lines


def is_bookkeeping(line: Citation) -> bool:
    """A lesson's title or field, which repeats or describes its summary."""
    is_lesson_title = line.traits & Trait.HEADING and line.source.startswith(layout.LESSONS)
    return bool(is_lesson_title or _FIELD.match(line.text))


def by_source(lines: Iterable[Citation]) -> dict[str, list[Citation]]:
    notes: dict[str, list[Citation]] = {}
    for line in lines:
        notes.setdefault(line.source, []).append(line)
    return notes


def recency(line: Citation) -> tuple[date, int]:
    """A sort key; an undated line counts as the oldest."""
    return line.day or date.min, line.number


def plain(text: str) -> str:
    text = on_one_line(text)
    return " ".join(_DECORATION.sub("", _LINK.sub(lambda link: link[1] or link[2], text)).split())


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _subject_of(source: str) -> str:
    """What a file's name says beside its date. `decisions.md` and its like name a kind, not a subject."""
    name = stem(source)
    if source.startswith((layout.BRAINS, layout.PARA)):
        return name
    return _DATE_IN_NAME.sub("", name) if name[:4].isdigit() else ""
