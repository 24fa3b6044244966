"""The statements that are worth ranking for a prompt: by its words, its meaning, its topic and its days."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT
from skill_lib.notes.identity import Superseded
from skill_lib.search.candidates import rough_scores
from skill_lib.search.hits import NO_TOPIC, Chunk
from skill_lib.search.index import ANYWHERE, SAID, Reader, Where, among
from skill_lib.search.matching import Matches
from skill_lib.search.query import Query, parse_query
from skill_lib.store import layout
from skill_lib.text.learned.intents import Intent, intent_of
from skill_lib.text.learned.statements import KINDS, TOPICS, Reading, Statement, topics_of
from skill_lib.text.times import times_in

# How many come by each way. More finds a little more, and costs 0.1 ms each.
_BY_WORDS, _BY_TOPIC, _NEWEST, _BY_DAY, _LEADERS = 40, 20, 30, 40, 8
_FOR_A_LIST = 4  # times as many of the newest, for "what is left to do?"
_LIKELY = 0.15
_COMING = timedelta(days=30)  # for "what is coming up?"
_STATES_NOTHING = Reading([1.0] + [0.0] * (len(KINDS) - 1), [0.0] * len(TOPICS), 0.0)

Exchange = tuple[str, int]  # a file, and the line of the owner's message


class Asked(NamedTuple):
    query: Query
    intent: Intent
    topics: list[float]
    today: date
    past: tuple[str, str] | None  # the first and last day that it looks back on
    coming: tuple[date, date]  # those that it looks ahead to

    @classmethod
    def of(cls, text: str, today: date, vector: Sequence[float] = ()) -> "Asked":
        query, times = parse_query(text, today), times_in(text, today)
        days = [(time.first, time.last) for time in times]
        past = [each for each in days if each[0] <= today] or [p[:2] for p in query.periods if not p.any_year]
        coming = [each for each in days if each[1] >= today] or [(today, today + _COMING)]
        return cls(
            query,
            intent_of(query.text, vector),
            topics_of(query.text, "", vector),
            today,
            (str(min(past)[0]), str(max(past)[1])) if past else None,
            (max(min(coming)[0], today), max(coming)[1]),
        )


class Pool(NamedTuple):
    asked: Asked
    matches: Matches
    chunks: dict[int, Chunk]


def gather(reader: Reader, asked: Asked, hidden: Superseded, near: Collection[str]) -> Pool:
    """`near` holds the vector keys nearest to the prompt, the best first."""
    matches = Matches(reader, asked.query, SAID)
    rough = rough_scores(matches)
    by_words = sorted(rough, key=lambda key: (rough[key], key), reverse=True)[:_BY_WORDS]
    alike = SAID.also(f"vector IN ({', '.join('?' * len(near))})", *near)
    by_vector = dict(reader.select("vector, max(key)", f"WHERE {alike.sql} GROUP BY vector", *alike.values))
    by_meaning = [by_vector[vector] for vector in near if vector in by_vector]
    leaders = (*by_words[:_LEADERS], *by_meaning[:_LEADERS])
    keys = {*by_words, *by_meaning, *(key + step for key in leaders for step in range(-3, 5))}
    for chance, topic in zip(asked.topics, TOPICS, strict=True):
        if chance > _LIKELY:
            keys.update(newest(reader, ANYWHERE.also("about = ?", topic), _BY_TOPIC))
    stated = ANYWHERE.also(f"about > '{NO_TOPIC}'")
    keys.update(newest(reader, stated, _NEWEST * (_FOR_A_LIST if asked.intent.task > _LIKELY else 1)))
    if asked.past:
        keys.update(newest(reader, stated.also("date BETWEEN ? AND ?", *asked.past), _BY_DAY))
    if asked.intent.due > _LIKELY:
        keys.update(reader.keys(SAID.also("due BETWEEN ? AND ?", *map(str, asked.coming)), _BY_DAY))
    return Pool(asked, matches, current(reader.chunks(among(keys, SAID)), hidden))


def newest(reader: Reader, where: Where, count: int) -> list[int]:
    order = "ORDER BY date DESC, time DESC, key DESC LIMIT ?"
    return [key for (key,) in reader.select("key", f"WHERE {where.sql} {order}", *where.values, count)]


def current(chunks: dict[int, Chunk], hidden: Superseded) -> dict[int, Chunk]:
    """Each once, as it was last said, and without what was replaced or the replies to that."""
    gone = {key for key, chunk in chunks.items() if chunk.is_among(hidden)}
    answers_gone = {exchange_of(chunks[key]) for key in gone}
    last: dict[str, int] = {}
    for key in sorted(chunks.keys() - gone, key=lambda key: moment_of(chunks[key])):
        if not (chunks[key].tag == ASSISTANT and exchange_of(chunks[key]) in answers_gone):
            last[chunks[key].identity + ASSISTANT * (chunks[key].tag == ASSISTANT)] = key
    return {key: chunks[key] for key in last.values()}


def moment_of(chunk: Chunk) -> tuple[str, str, bool, int]:
    """A sort key. The log's line comes after an entry that copies it."""
    return chunk.date, chunk.time, chunk.source.startswith(layout.CONVERSATIONS), chunk.position


def exchange_of(chunk: Chunk) -> Exchange:
    return chunk.source, chunk.line - (chunk.tag == ASSISTANT)


def statement_of(chunk: Chunk) -> Statement:
    return Statement(chunk.text, _unpacked(chunk.reading))


@lru_cache(maxsize=300)
def _unpacked(reading: str) -> Reading:
    return Reading.unpacked(reading) if reading else _STATES_NOTHING
