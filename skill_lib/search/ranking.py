"""Orders the short list by a weighted sum of plain signs. A repeat counts once, and the newer first."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from math import log
from operator import mul
from typing import NamedTuple

from skill_lib.search.hits import TEXT_ID_LENGTH, Chunk, Trait
from skill_lib.search.matching import Candidates
from skill_lib.text.periods import Period
from skill_lib.text.terms import is_cjk, terms

Ranked = list[tuple[int, float]]  # keys with their merits or scores, best first
Closeness = Mapping[str, float]  # to the query, by vector key: 0 as for any text, 1 as for its own words
_TOLD_WITHIN_DAYS = 7
_LATER_SHARE = 0.75  # of a note from the very day, which must still come first
_CROWD = 60  # lines
_SHORT_LINE = 30  # characters; below this, shorter is no longer better
_LABEL = re.compile(r"[^:：]{1,28}(?=[:：])")
_terms_of = lru_cache(maxsize=256)(terms)  # a transcript has few speakers
_REORDERED_HITS = 10
_SAME_SUBJECT = 0.5  # share of the shorter line's words that the other has too
_AS_GOOD_A_MATCH = 0.7


class Signs(NamedTuple):
    """Those made of query words are shares of what the best-matching chunk holds."""

    words: float  # query words in the chunk itself
    heading: float  # in what it stands under
    question: float  # in the line before, if that asks something
    nearby: float  # in it or within two lines
    passage: float  # in it or within six lines
    date: float  # written when the query says, or told of within a week after
    label: float  # it opens with a name from the query: "Priya: ..."
    answer: float  # it has a time for "when", or a number for "how much"
    asks: float  # it asks rather than tells
    foreign: float  # in the other language, where only a part of the query can match
    link: float  # it shares rare words with the best chunks
    length: float  # of two equally good lines, the shorter leaves room for a third
    meaning: float  # its closeness to the query
    meaning_nearby: float  # the best within two lines


# Log-odds of being the line asked for, fitted and then rounded (docs/recall.md says on what).
# fmt: off
EDGE = Signs(
    words=3, heading=3.5, question=2.5, nearby=1.5, passage=1.5, date=5, label=2, answer=1.5, asks=-0.5,
    foreign=1, link=1, length=-0.5, meaning=0, meaning_nearby=0,
)
STANDARD = Signs(
    words=1.5, heading=0.5, question=2, nearby=1.5, passage=0.5, date=4, label=1, answer=1.5, asks=-0.5,
    foreign=0, link=1, length=-0.5, meaning=14, meaning_nearby=5,
)
# fmt: on


def weights_for(closeness: Closeness) -> Signs:
    return STANDARD if closeness else EDGE


def rank(found: Candidates, closeness: Closeness) -> Ranked:
    weights = weights_for(closeness)
    merits = [(sum(map(mul, weights, row)), key) for key, row in signs(found, closeness)]
    return [(key, merit) for merit, key in sorted(merits, reverse=True)]


def signs(found: Candidates, closeness: Closeness) -> Iterator[tuple[int, Signs]]:
    query, matches, chunks, links = found
    worth, body, heading = matches.worth, matches.in_body.get, matches.in_heading.get
    best = max((worth(matches.held(key)) for key in chunks), default=0.0) or 1.0
    words, in_cjk = set(matches.counts), is_cjk("".join(query.words))
    wanted = Trait.TIME * query.asks_when | Trait.NUMBER * query.asks_amount
    crowd = crowd_closeness(closeness)
    farthest = min(closeness.values(), default=0.0)
    meaning = {key: closeness.get(chunk.vector, farthest) for key, chunk in chunks.items()}
    meaning_nearby: dict[int, float] = {}
    for close, key in sorted((close, key) for key, close in meaning.items() if close > crowd):
        meaning_nearby.update(dict.fromkeys((key - 2, key - 1, key + 1, key + 2), close - crowd))

    for key, chunk in chunks.items():
        own, above, before = body(key, 0), heading(key, 0), body(key - 1, 0)
        nearby = passage = own | above | before | body(key + 1, 0) | body(key - 2, 0) | body(key + 2, 0)
        for step in (3, 4, 5, 6):
            passage |= body(key - step, 0) | body(key + step, 0)
        is_reply = before and key - 1 in chunks and chunks[key - 1].traits & Trait.ASKS
        label = _LABEL.match(chunk.content, chunk.start) if own else None
        row = Signs(
            words=worth(own) / best,
            heading=worth(above) / best,
            question=worth(before) / best if is_reply else 0.0,
            nearby=worth(nearby) / best,
            passage=worth(passage) / best,
            date=timeliness(chunk, query.periods),
            label=bool(label and _is_named_in(label[0], words)),
            answer=bool(chunk.traits & wanted),
            asks=bool(chunk.traits & Trait.ASKS),
            foreign=bool(own or above) and in_cjk != bool(chunk.traits & Trait.CJK),
            link=links.get(key, 0.0),
            length=log(max(len(chunk.content) / _SHORT_LINE, 1)),
            meaning=meaning[key],
            meaning_nearby=meaning_nearby.get(key, 0.0),
        )
        yield key, row


def crowd_closeness(closeness: Closeness) -> float:
    """What many lines reach, and so says nothing. A handful of lines is no crowd."""
    return sorted(closeness.values(), reverse=True)[_CROWD] if len(closeness) > _CROWD else 0.0


def timeliness(chunk: Chunk, periods: list[Period]) -> float:
    if not (periods and chunk.date):
        return 0.0
    gaps = [period.days_from(date.fromisoformat(chunk.date)) for period in periods]
    return 1.0 if 0 in gaps else _LATER_SHARE * any(0 < gap <= _TOLD_WITHIN_DAYS for gap in gaps)


def _is_named_in(label: str, words: set[str]) -> bool:
    return bool(named := _terms_of(label)) and words.issuperset(named)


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
