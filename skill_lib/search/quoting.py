"""Hits as the text that a prompt carries: fenced, dated, sourced, and data only."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import parse_entry, wording
from skill_lib.search.hits import Chunk, Hit, Trait
from skill_lib.store.limits import RECALL_CHARS
from skill_lib.store.words import Words
from skill_lib.text import lexicon
from skill_lib.text.budget import clip, defanged
from skill_lib.text.markdown import as_plain_text, indent
from skill_lib.text.terms import name_key, squash
from skill_lib.text.times import with_dates

TAG = "recalled-notes"
OPEN = f"<{TAG}>"
CLOSE = f"</{TAG}>"
TITLE_CHARACTERS = 40  # enough to tell whose "port 8080" it is
SOURCE_CHARACTERS = 100
_SHORTEST_LINE = 35
_POINTER_CHARACTERS = 200
_BRACKETED_DAY = lexicon.pattern(r" \(\d{4}-\d\d-\d\d(?: – [\d-]+)?\)")

# What could open or close a tag, a chat template's turn, or the quotation itself.
_MARKUP = lexicon.pattern(r"(?i)<(?=\s*/|[^\s\d=-]|\s*recalled)|\[(?=/?(?:INST|SYS)\])")
_TAG_IN_CODE = lexicon.pattern(r"<(?=/?[\w-]+/?>)")
_LOOKALIKES = str.maketrans({"«": "‹", "»": "›", "＜": "‹", "﹤": "‹"})


class Choice(NamedTuple):
    chunk: Chunk
    score: float
    signs: list[str]  # why, as keys of words/why.json
    later: Chunk | None = None  # what likely replaces it
    unit: tuple[Chunk, ...] = ()  # all of its procedure, code block or sentence


class Quote(NamedTuple):
    """One line: all that is quoted of one note and day, or of one exchange."""

    choice: Choice  # that led to it
    chunks: tuple[Chunk, ...]
    earlier: tuple[Chunk, ...] = ()

    def line(self, words: Words) -> str:
        earlier = (words.say("brief.earlier", fact=_quoted([chunk])) for chunk in self.earlier)
        return " ".join(["-", _quoted(self.chunks), *(f"({each})" for each in earlier)])


class Quotes:
    """The lines of one recall. None repeats another, or what the model holds already."""

    def __init__(self, words: Words, held: str) -> None:
        self._words, self._held = words, squash(_BRACKETED_DAY.sub("", held))
        self._quotes: dict[object, Quote] = {}
        self._scores: dict[str, float] = {}
        self._preface = words.say("recall.preface")
        self.room = RECALL_CHARS - len(f"{OPEN}\n{self._preface}\n{CLOSE}")

    def __iter__(self) -> Iterator[Quote]:
        return iter(self._quotes.values())

    def __str__(self) -> str:
        lines = [quote.line(self._words) for quote in self]
        return "\n".join([OPEN, self._preface, *lines, CLOSE]) if lines else ""

    @property
    def hits(self) -> list[Hit]:
        chunks = (chunk for quote in self for chunk in (*quote.chunks, *quote.earlier))
        return [chunk.as_hit(self._scores[chunk.id]) for chunk in chunks]

    def may_fit(self, chunk: Chunk) -> bool:
        return "\n" in chunk.content or len(chunk.text) + _SHORTEST_LINE // 2 < self.room

    def is_new(self, chunk: Chunk) -> bool:
        return not (self._is_held(chunk) or self._is_quoted(chunk))

    def fill(self, choices: Iterable[Choice], leaving: int = 0) -> None:
        """Take those that fit, in order, with that much room left over."""
        for choice in choices:
            if self.room - leaving < _SHORTEST_LINE:
                return
            if "\n" in choice.chunk.content and not self._fits_whole(choice.chunk, self.room - leaving):
                choice = self._as_pointer(choice)
            if len(choice.chunk.text) < self.room - leaving:  # this only spares quoting what cannot fit
                self._add(choice, self.room - leaving)

    def _fits_whole(self, chunk: Chunk, room: int) -> bool:
        return self._size(Quote(Choice(chunk, 0, []), (chunk,))) <= room

    def _as_pointer(self, choice: Choice) -> Choice:
        """Half a procedure would pass for the whole."""
        first, *rest = multiline.rows(choice.chunk.content)
        content = self._words.say("recall.too_long", first=clip(first, _POINTER_CHARACTERS), count=len(rest))
        return choice._replace(chunk=choice.chunk._replace(content=content, start=0), unit=())

    def _add(self, choice: Choice, room: int) -> None:
        chunk, later = choice.chunk, choice.later
        is_held = all(map(self._is_held, choice.unit or [chunk]))
        if self._is_quoted(chunk) or (is_held and (not later or self._is_held(later))):
            return
        if later and any(later in quote.chunks and quote.earlier for quote in self):
            later = None  # it is given already, and more than one earlier line is hard to read
        newest = later or chunk
        part = newest.line - (newest.tag == ASSISTANT) if newest.about else newest.date
        place = (newest.source, part)
        old = self._quotes.get(place)
        known = old or Quote(choice, ())
        for taken in ([later],) if later else (choice.unit, [chunk]):  # the whole if it fits
            chunks = tuple(sorted({*known.chunks, *taken}, key=lambda each: each.position))
            new = Quote(known.choice, chunks, (*known.earlier, chunk) if later else known.earlier)
            if taken and (size := self._size(new) - self._size(old)) <= room:
                self._quotes[place], self.room = new, self.room - size
                self._scores = {each.id: choice.score for each in (chunk, *taken)} | self._scores
                return

    def _size(self, quote: Quote | None) -> int:
        return len(quote.line(self._words)) + 1 if quote else 0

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
    parts, before = [f"[{inert(place)}]"], None
    for _, pieces in groupby(chunks, lambda chunk: chunk.line):
        chunk, *rest = pieces
        is_joined = before and chunk.unit and chunk.unit == before.unit
        if before and chunk.position > before.position + 1:
            parts.append("…" if is_joined else f"[:{chunk.line}]")
        if not is_joined:
            parts += _subject(chunk, before)
            # Without what comes before it, a step or a command may do harm.
            opening = chunk.unit + bool(chunk.traits & Trait.CODE)
            parts += ["…"] * bool(
                chunk.unit and chunk.traits & (Trait.CODE | Trait.STEP) and chunk.line > opening
            )
        parts += _rows(
            chunk, ("\n" if "\n" in chunk.content else " ").join(each.content for each in (chunk, *rest))
        )
        before = rest[-1] if rest else chunk
    return " ".join(parts)


def _subject(chunk: Chunk, before: Chunk | None) -> list[str]:
    """What a line stands under, as far as its file's name and the line before have not told it."""
    titles, known = chunk.titles, before.titles if before else []
    told = name_key(f"{chunk.source} {before.content if before else ''}")
    new = [title for title in titles if title not in known and name_key(title.rstrip("…")) not in told]
    if titles != known and not new:  # back under an outer title
        new = titles[-1:] if len(titles) < len(known) else []
    shown = [
        clip(as_plain_text(title), TITLE_CHARACTERS) for title in (new if len(new) < 3 else [new[0], new[-1]])
    ]
    header = chunk.header if not (before and before.header == chunk.header) else ""
    return [f"{inert(' > '.join(shown))}:"] * bool(shown) + [f"«{inert(header)}»"] * bool(header)


def _rows(chunk: Chunk, text: str) -> list[str]:
    """In «», not ", which a quoted command must keep. Code keeps its indent and its bare brackets."""
    if "\n" in text:
        return [f"«{' ' * indent(row)}{inert(row, is_code=True)}»" for row in multiline.rows(text)]
    is_code = bool(chunk.traits & Trait.CODE)
    rows = chunk.frame.split("\n") if is_code else [""]
    return [f"«{' ' * indent(row)}{inert(row.strip() or text, is_code=is_code)}»" for row in rows]


def inert(text: str, *, is_code: bool = False) -> str:
    """One line with no control characters, no tag and no closing quote. Code keeps its spaces and its `<`."""
    line = re.sub(r"[^\S\t ]", " ", text.strip()) if is_code else " ".join(text.split())
    visible = "".join(c for c in line if c == "\t" or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    if is_code:
        return defanged(_TAG_IN_CODE.sub("‹", visible)).translate(_LOOKALIKES)
    return _MARKUP.sub(lambda match: "‹" if match[0] == "<" else "［", visible).translate(_LOOKALIKES)
