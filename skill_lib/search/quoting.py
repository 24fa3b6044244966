"""Hits as the text that a prompt carries: fenced, dated, sourced, and data only."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import parse_entry, wording
from skill_lib.search.hits import Chunk, Hit
from skill_lib.store.limits import RECALL_CHARS
from skill_lib.store.words import Words
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.terms import squash
from skill_lib.text.times import with_dates

TAG = "recalled-notes"
OPEN = f"<{TAG}>"
CLOSE = f"</{TAG}>"
HEADING_CHARACTERS = 40  # enough to tell whose "port 8080" it is
SOURCE_CHARACTERS = 100
_SHORTEST_LINE = 35
_BRACKETED_DAY = lexicon.pattern(r" \(\d{4}-\d\d-\d\d(?: – [\d-]+)?\)")

# What could open or close a tag, a chat template's turn, or the quotation itself.
_MARKUP = lexicon.pattern(r"(?i)<(?=\s*/|[^\s\d=-]|\s*recalled)|\[(?=/?(?:INST|SYS)\])")
_LOOKALIKES = str.maketrans({"«": "‹", "»": "›", "＜": "‹", "﹤": "‹"})


class Choice(NamedTuple):
    chunk: Chunk
    score: float
    signs: list[str]  # why, as keys of words/why.json
    later: Chunk | None = None  # what likely replaces it


class Quote(NamedTuple):
    """One line: a note's, or all that is quoted of one exchange."""

    choice: Choice  # that led to it
    chunks: tuple[Chunk, ...]
    earlier: tuple[Chunk, ...] = ()

    @property
    def hits(self) -> list[Hit]:
        return [chunk.as_hit(self.choice.score) for chunk in (*self.chunks, *self.earlier)]

    def line(self, words: Words) -> str:
        earlier = (words.say("brief.earlier", fact=_quoted([chunk])) for chunk in self.earlier)
        return " ".join(["-", _quoted(self.chunks), *(f"({each})" for each in earlier)])


class Quotes:
    """The lines of one recall. None repeats another, or what the model holds already."""

    def __init__(self, words: Words, held: str) -> None:
        self._words, self._held = words, squash(_BRACKETED_DAY.sub("", held))
        self._quotes: dict[object, Quote] = {}
        self._preface = words.say("recall.preface")
        self.room = RECALL_CHARS - len(f"{OPEN}\n{self._preface}\n{CLOSE}")

    def __iter__(self) -> Iterator[Quote]:
        return iter(self._quotes.values())

    def __str__(self) -> str:
        lines = [quote.line(self._words) for quote in self]
        return "\n".join([OPEN, self._preface, *lines, CLOSE]) if lines else ""

    @property
    def hits(self) -> list[Hit]:
        return [hit for quote in self for hit in quote.hits]

    def may_fit(self, chunk: Chunk) -> bool:
        return len(chunk.text) + _SHORTEST_LINE // 2 < self.room

    def is_new(self, chunk: Chunk) -> bool:
        return not (self._is_held(chunk) or self._is_quoted(chunk))

    def fill(self, choices: Iterable[Choice], leaving: int = 0) -> None:
        """Take those that fit, in order, with that much room left over."""
        for choice in choices:
            if self.room - leaving < _SHORTEST_LINE:
                return
            if len(choice.chunk.text) < self.room - leaving:  # this only spares quoting what cannot fit
                self._add(choice, self.room - leaving)

    def _add(self, choice: Choice, room: int) -> None:
        chunk, later = choice.chunk, choice.later
        if self._is_quoted(chunk) or (self._is_held(chunk) and (not later or self._is_held(later))):
            return
        if later and any(later in quote.chunks and quote.earlier for quote in self):
            later = None  # it is given already, and more than one earlier line is hard to read
        newest = later or chunk
        place = (newest.source, newest.line - (newest.tag == ASSISTANT)) if newest.about else newest.id
        old = self._quotes.get(place)
        new = old or Quote(choice, ())
        if newest not in new.chunks:
            new = new._replace(chunks=tuple(sorted((*new.chunks, newest), key=lambda each: each.position)))
        new = new._replace(earlier=(*new.earlier, chunk)) if later else new
        size = len(new.line(self._words)) - (len(old.line(self._words)) if old else -1)
        if size <= room:
            self._quotes[place], self.room = new, self.room - size

    def _is_held(self, chunk: Chunk) -> bool:
        return _bare(chunk) in self._held

    def _is_quoted(self, chunk: Chunk) -> bool:
        """A note may be a copy of what was said, with a word more or less."""
        own = _bare(chunk)
        return any(
            each.id == chunk.id or ((each.about or chunk.about) and _overlap(own, _bare(each)))
            for quote in self
            for each in (*quote.chunks, *quote.earlier)
        )


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter in longer and 2 * len(shorter) > len(longer)


@lru_cache(maxsize=64)
def _bare(chunk: Chunk) -> str:
    return wording(parse_entry(chunk.content).text)


def _quoted(chunks: Sequence[Chunk]) -> str:
    first = chunks[0]
    if first.about:
        day = date.fromisoformat(first.date)
        speeches = groupby(chunks, lambda chunk: ASSISTANT if chunk.tag == ASSISTANT else OWNER)
        told = (
            f"{who}: «{inert(' … '.join(with_dates(each.text, day) for each in said))}»"
            for who, said in speeches
        )
        return f"[{first.date}] {' '.join(told)}"
    source = (
        first.source if len(first.source) <= SOURCE_CHARACTERS else "…" + first.source[-SOURCE_CHARACTERS:]
    )
    place = f"{source}:{first.line}"
    if first.date and first.date not in source:
        place = f"{first.date} {place}"
    topic = f" {inert(clip(first.heading, HEADING_CHARACTERS, keep_end=True))}:" if first.heading else ""
    return f"[{inert(place)}]{topic} «{inert(first.content)}»"  # not ", which a quoted command must keep


def inert(text: str) -> str:
    """One line with no control characters, no tag and no closing quote."""
    visible = "".join(c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    return _MARKUP.sub(lambda match: "‹" if match[0] == "<" else "［", visible).translate(_LOOKALIKES)
