"""The short list that is worth ranking: good keyword matches, near vectors, and the lines around them."""

from __future__ import annotations

from datetime import date
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from skill_lib.notes.identity import Superseded
from skill_lib.notes.kinds import HOME_TAGS
from skill_lib.search.hits import Chunk, Trait
from skill_lib.search.index import ANYWHERE, IN_NOTES, Reader, Where, among
from skill_lib.search.matching import Candidates, Matches
from skill_lib.search.query import Query
from skill_lib.search.ranking import Closeness, rank
from skill_lib.store.errors import BadInput
from skill_lib.store.phrase import Phrase
from skill_lib.text.dates import find_date
from skill_lib.text.periods import Period
from skill_lib.text.terms import fold, terms

if TYPE_CHECKING:
    from skill_lib.notes.projects import Project

SHORT_LIST = 100  # longer finds a little more and costs time in proportion
_PAGES = 8  # read on while repeats and corrected facts crowd the list
_ROUGH_HEADING_SHARE = 0.7
_MOST_DATED = 2000
_ROUGH_MEANING = 3  # what closeness counts for, beside the best match's words
_LEADERS = 30  # ranked ahead of the rest, to see where else to look
_NEIGHBOURED, _SURROUNDED = 10, 8  # the best matches bring two lines on each side, and the leaders more
_LINES_AROUND = 4
# The second hop.
_SOURCES = 3  # whose words are followed
_WORDS_OF_A_SOURCE = 30  # each costs a look-up
_RARE = 12  # a word in more chunks than this links nothing in particular
_MOST_LINKED = 20
_STRONGEST_LINK = 1.5  # so that a near copy of the best chunk does not pass it


def gather(
    reader: Reader, query: Query, where: Where, count: int, hidden: Superseded, near: Closeness
) -> Candidates:
    """The most promising first. `hidden` is left out; `near` holds the vectors nearest to the query."""
    matches = Matches(reader, query, where)
    rough = rough_scores(matches)
    bonus = max(rough.values(), default=1.0)
    for period in query.periods:
        for key in reader.keys(_within(period, where), _MOST_DATED):
            rough[key] = rough.get(key, 0.0) + bonus
    order = sorted(sorted(rough, reverse=True), key=rough.__getitem__, reverse=True)
    size = max(count, SHORT_LIST)
    chunks: dict[int, Chunk] = {}
    for start in range(0, min(len(order), _PAGES * size), size):
        chunks |= reader.chunks(among(order[start : start + size]))
        distinct = {chunk.identity for chunk in chunks.values() if not chunk.is_among(hidden)}
        if len(distinct) >= max(count, SHORT_LIST // 2):
            break
    if near:
        # One row for each vector: a line that is repeated a thousand times is still one hit.
        places = ", ".join("?" * len(near))
        alike = where.also(f"vector IN ({places})", *near)
        rows = reader.select("max(key)", f"WHERE {alike.sql} GROUP BY vector", *alike.values)
        chunks |= reader.chunks(among(row[0] for row in rows))
    farthest, best = min(near.values(), default=0.0), max(rough.values(), default=0.0) or 1.0

    def promising(some: dict[int, Chunk]) -> dict[int, Chunk]:
        promise = {
            key: rough.get(key, 0.0) / best + _ROUGH_MEANING * near.get(chunk.vector, farthest)
            for key, chunk in some.items()
            if not (hidden and chunk.is_among(hidden))
        }
        return {key: some[key] for key in sorted(promise, key=lambda key: (promise[key], key), reverse=True)}

    leaders = Candidates(query, matches, dict(islice(promising(chunks).items(), _LEADERS)), {})
    best_keys = [key for key, _ in rank(leaders, near)]
    links = _links(reader, matches, {key: chunks[key] for key in best_keys[:_SOURCES]})
    wanted = set(sorted(links, key=links.__getitem__, reverse=True)[:_MOST_LINKED])
    for keys, lines in ((order[:_NEIGHBOURED], 2), (best_keys[:_SURROUNDED], _LINES_AROUND)):
        wanted |= {key + step for key in keys for step in range(-lines, lines + 1)}
    chunks |= reader.chunks(among(wanted - chunks.keys(), where))
    return Candidates(query, matches, promising(chunks), links)


def rough_scores(matches: Matches) -> dict[int, float]:
    worth, in_body = matches.worth, matches.in_body
    worths = {bits: worth(bits) for bits in set(in_body.values())}
    rough = {key: worths[bits] for key, bits in in_body.items()}
    for key, bits in matches.in_heading.items():
        own = rough.get(key, 0.0)
        rough[key] = own + _ROUGH_HEADING_SHARE * (worth(bits | in_body.get(key, 0)) - own)
    return rough


def _within(period: Period, where: Where) -> Where:
    first, last = period.first.isoformat(), period.last.isoformat()
    if period.any_year:
        return where.also("substr(date, 6) BETWEEN ? AND ?", first[5:], last[5:])
    return where.also("date BETWEEN ? AND ?", first, last)


def _links(reader: Reader, matches: Matches, sources: dict[int, Chunk]) -> dict[int, float]:
    """A second hop: "INV-0146 is overdue" leads to "INV-0146 was paid", though the query says neither."""
    links: dict[int, float] = {}
    for place, (source, chunk) in enumerate(sources.items(), 1):
        words = [word for word in dict.fromkeys(terms(chunk.text)) if word not in matches.counts]
        for word in words[:_WORDS_OF_A_SOURCE]:
            keys = reader.matching(f'"{word}"', _RARE + 1)
            others = [key for key in keys if key != source] if len(keys) <= _RARE else []
            for key in others:
                links[key] = links.get(key, 0.0) + 1 / len(others) ** 0.5 / place
    return {key: min(strength, _STRONGEST_LINK) for key, strength in links.items()}


def as_day(as_of: date | str | None) -> date | None:
    day = None if as_of is None else find_date(str(as_of).replace("T", " "))
    if as_of is not None and day is None:
        raise BadInput(Phrase("{value!r} is not a date.", value=as_of), "Write it as 2026-03-04.")
    return day


def search_filter(tag: str | None, source: str | None, kind: str | None, as_of: date | None) -> Where:
    where = ANYWHERE
    if tag:
        # An entry of decisions.md is a decision, though its own tag says who made it.
        home = next((path for path, home_tag in HOME_TAGS.items() if home_tag == tag.lower()), "")
        hashtag = fold(tag).lstrip("#")  # client is also client/acme, as in Obsidian
        is_tagged = "tag = ? OR path = ? OR instr(hashtags, ?) OR instr(hashtags, ?)"
        where = where.also(is_tagged, tag.lower(), home, f" {hashtag} ", f" {hashtag}/")
    if source:
        where = where.also("instr(lower(path), lower(?))", source.replace("\\", "/"))
    if kind:
        where = where.also("type = ?", kind.lower())
    if as_of:
        where = where.also("date <= ?", as_of.isoformat())
    return where


def in_project(reader: Reader, project: Project, where: Where) -> Where:
    """Its Brain's lines, and those that name it, themselves or by their note or their headings."""
    rows = reader.select("key, path, aliases, heading, lead, hashtags, content")
    is_named = cache(project.first_mention)
    return among((key for key, *texts in rows if any(map(is_named, filter(None, texts)))), where)


def recall_filter(*, with_saved_chats: bool) -> Where:
    bits = Trait.RECALLABLE | Trait.SAID | Trait.SAVED_CHAT * (not with_saved_chats)
    return IN_NOTES.also(f"traits & {bits} = {Trait.RECALLABLE}")
