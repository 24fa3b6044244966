"""Orders the short list by a weighted sum of plain signs. A repeat counts once, and the newer first."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from math import log
from operator import mul
from typing import NamedTuple

from skill_lib.search.hits import TEXT_ID_LENGTH, Chunk, Trait
from skill_lib.search.matching import Candidates
from skill_lib.search.query import Query
from skill_lib.text.learned.meaning import likeness
from skill_lib.text.outline import speaker_of
from skill_lib.text.periods import Period
from skill_lib.text.terms import terms

Ranked = list[tuple[int, float]]  # keys with their merits or scores, best first
Closeness = Mapping[str, float]  # to the query, by vector key: 0 as for any text, 1 as for its own words
_TOLD_WITHIN_DAYS = 7
_LATER_SHARE = 0.45  # of a note from the very day, which must still come first
_CROWD = 60  # lines
_SHORT_LINE = 30  # characters; below this, shorter is no longer better
_HOW = Trait.STEP | Trait.CODE
_AKIN = 0.65  # more only means the very same words, which are counted already
_SCRAP = 40  # bytes
_AGAINST_THE_BEST = 0.6  # at 1, the best of some poor matches would count as much as a full one
_terms_of = lru_cache(maxsize=256)(terms)  # a transcript has few speakers
_REORDERED_HITS = 10
_SAME_SUBJECT = 0.5  # share of the shorter line's words that the other has too
_AS_GOOD_A_MATCH = 0.7


class Signs(NamedTuple):
    """Those made of query words are measured against what the best-matching chunk holds."""

    words: float  # query words in the chunk or in what it stands under
    heading: float  # in what it stands under
    question: float  # in the line before, if that asks something
    nearby: float  # in it or within two lines
    passage: float  # in it or within six lines
    talk: float  # for a turn of a dialogue, which leans on those around it: what they add to its words
    kindred: float  # how near its words are to the query's
    date: float  # written when the query says, or told of within a week after
    label: float  # it is a turn of someone whom the query names
    answer: float  # it has a time for "when", a number for "how much", or a step or command for "how do I"
    link: float  # it shares rare words with the best chunks
    meaning: float  # its closeness to the query
    meaning_nearby: float  # for a turn, the best within two lines
    asks: float  # it asks rather than tells
    title: float  # it only heads what follows
    code: float
    scrap: float  # it is too short to say much
    length: float


REASONS = Signs._fields[: Signs._fields.index("asks")]  # they have words in why.json

# Log-odds of being the line asked for, fitted and then rounded (docs/recall.md says on what).
# fmt: off
EDGE = Signs(
    words=3.2, heading=1.2, question=2, nearby=0.9, passage=0.9, talk=0.7, kindred=5.5, date=6, label=2.8,
    answer=2.3, link=0.9, meaning=0, meaning_nearby=0, asks=-0.5, title=-3, code=-2.2, scrap=-1.7, length=0.2,
)
STANDARD = Signs(
    words=2, heading=0.6, question=1.8, nearby=0.7, passage=0.6, talk=0.6, kindred=0.8, date=6.2, label=1.9,
    answer=2, link=0.9, meaning=13, meaning_nearby=5, asks=-0.5, title=-3, code=-2.2, scrap=-1.7, length=0.3,
)
# fmt: on
LENGTH_COST = 0.9  # of two equally likely lines, the shorter leaves room for a third


def weights_for(closeness: Closeness) -> Signs:
    return STANDARD if closeness else EDGE


def rank(found: Candidates, closeness: Closeness) -> Ranked:
    weights = weights_for(closeness)
    weights = weights._replace(length=weights.length - LENGTH_COST)
    merits = [(sum(map(mul, weights, row)), key) for key, row in signs(found, closeness)]
    return [(key, merit) for merit, key in sorted(merits, reverse=True)]


def signs(found: Candidates, closeness: Closeness) -> Iterator[tuple[int, tuple[float, ...]]]:
    """In the order of `Signs`, which would take twice as long to make."""
    query, matches, chunks, links = found
    worth, body, heading = matches.worth, matches.in_body.get, matches.in_heading.get
    enough = min(matches.rarity(1), matches.full_worth())
    speakers = {
        key: _terms_of(speaker_of(each.text)) for key, each in chunks.items() if each.traits & Trait.TURN
    }
    named = {key for key, name in speakers.items() if name and all(word in matches.counts for word in name)}
    # A speaker's name is on every other line, and says nothing of what is said there.
    unnamed = ~matches.bits_of({word for key in named for word in speakers[key]})
    best = (
        max((worth(matches.held(key) & (unnamed if key in speakers else -1)) for key in chunks), default=0)
        or 1
    )
    scale = 1 / enough / (best / enough) ** _AGAINST_THE_BEST
    wanted = Trait.TIME * query.asks_when | Trait.NUMBER * query.asks_amount | _HOW * query.asks_how
    farthest = min(closeness.values(), default=0.0)
    meaning = {key: closeness.get(chunk.vector, farthest) for key, chunk in chunks.items()}
    meaning_nearby: dict[int, float] = {}
    # What many lines reach says nothing. A handful of lines is no crowd.
    crowd = sorted(closeness.values(), reverse=True)[_CROWD] if len(closeness) > _CROWD else 0.0
    for above_crowd, key in sorted((close - crowd, key) for key, close in meaning.items() if close > crowd):
        meaning_nearby.update(dict.fromkeys((key - 2, key - 1, key + 1, key + 2), above_crowd))

    for key, chunk in chunks.items():
        own, above, before, traits = body(key, 0), heading(key, 0), body(key - 1, 0), chunk.traits
        nearby = passage = own | above | before | body(key + 1, 0) | body(key - 2, 0) | body(key + 2, 0)
        for step in (3, 4, 5, 6):
            passage |= body(key - step, 0) | body(key + step, 0)
        is_reply = before and key - 1 in chunks and chunks[key - 1].traits & Trait.ASKS
        if is_turn := key in speakers:
            own, before, nearby, passage = (bits & unnamed for bits in (own, before, nearby, passage))
        row = (
            scale * worth(own | above),
            scale * worth(above),
            scale * worth(before) if is_reply else 0.0,
            scale * worth(nearby),
            scale * worth(passage),
            scale * (worth(nearby) + worth(passage) - 2 * worth(own | above)) if is_turn else 0.0,
            kinship(query, chunk),
            timeliness(chunk, query.periods),
            key in named,
            traits & wanted > 0,
            links.get(key, 0.0),
            meaning[key],
            meaning_nearby.get(key, 0.0) if is_turn else 0.0,
            traits & Trait.ASKS > 0,
            traits & Trait.HEADING > 0,
            traits & Trait.CODE > 0,
            log(_SCRAP / size) if (size := len(chunk.content.encode())) < _SCRAP else 0.0,
            log(size / _SHORT_LINE) if (size := len(chunk.content)) > _SHORT_LINE else 0.0,
        )
        yield key, row


def kinship(query: Query, chunk: Chunk) -> float:
    return min(likeness(query.signs, int.from_bytes(chunk.signs, "big")), _AKIN) if query.signs else 0.0


def timeliness(chunk: Chunk, periods: list[Period]) -> float:
    if not (periods and chunk.date):
        return 0.0
    gaps = [period.days_from(date.fromisoformat(chunk.date)) for period in periods]
    return 1.0 if 0 in gaps else _LATER_SHARE * any(0 < gap <= _TOLD_WITHIN_DAYS for gap in gaps)


def without_repeats(ranked: Iterable[tuple[int, float]], chunks: dict[int, Chunk]) -> Ranked:
    first: dict[tuple[str, str], tuple[int, float]] = {}
    for key, score in ranked:
        first.setdefault((chunks[key].id[:TEXT_ID_LENGTH], chunks[key].identity), (key, score))
    return list(first.values())


def newer_first(ranked: Ranked, found: Candidates) -> Ranked:
    """Age orders only lines that say nearly the same thing. Scores stay with the places, and so in order."""
    query, matches, chunks, _ = found
    if query.periods:
        return ranked
    keys = [key for key, _ in ranked[:_REORDERED_HITS]]
    words = {key: {word for word in terms(chunks[key].text) if not word.isdigit()} for key in keys}
    held = {key: matches.worth(matches.held(key)) for key in keys}

    def replaces(new: int, old: int) -> bool:
        shared = len(words[new] & words[old])
        return (
            bool(chunks[old].date)
            and (chunks[new].date, chunks[new].time) > (chunks[old].date, chunks[old].time)
            and held[new] >= _AS_GOOD_A_MATCH * held[old]
            and shared >= max(_SAME_SUBJECT * min(len(words[new]), len(words[old])), 1)
        )

    order: list[int] = []
    for key in keys:
        order.insert(next((at for at, old in enumerate(order) if replaces(key, old)), len(order)), key)
    return [(key, score) for key, (_, score) in zip(order, ranked, strict=False)] + ranked[_REORDERED_HITS:]
