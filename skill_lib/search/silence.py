"""How well the notes answer a prompt, if at all. The ranking cannot tell: some line is always the best."""

from collections import defaultdict
from math import exp, log
from operator import mul
from typing import NamedTuple

from skill_lib.search.matching import Candidates
from skill_lib.search.ranking import Closeness, Ranked, kinship, timeliness


class Evidence(NamedTuple):
    """What the best few hits have to show."""

    number: float  # the query words that one holds, however common
    heading: float  # those in what it stands under, where a word found nowhere else counts 1
    share: float  # their share of the query's weight, words that no note has included
    lacks: float  # the weightiest word that is nowhere near them
    kindred: float  # how near their words are to the prompt's
    meaning: float  # their closeness to the prompt
    focus: float  # how far they stand out from the rest
    date: float  # one is from the time that the prompt asks about
    asks: float  # the prompt is a question or a look-up
    size: float  # more lines give more chance matches
    brevity: float  # a prompt of two words is close to many a line by one of them
    length: float  # and a long one shares some words with something


class Wanted(NamedTuple):
    key: int
    score: float
    is_whole: bool  # the rest of its unit comes with it


# Log-odds that the notes answer, fitted and then rounded. Lower bars recall more and are silent less often.
# fmt: off
EDGE = Evidence(
    number=0.6, heading=1.3, share=2.5, lacks=-1.3, kindred=6.5, meaning=0, focus=1.3, date=5, asks=1.5,
    size=-0.3, brevity=-1, length=-2.2,
)
STANDARD = Evidence(
    number=0.6, heading=1, share=1, lacks=-1.7, kindred=0.9, meaning=9.3, focus=2.1, date=4.5, asks=1.5,
    size=-0.3, brevity=-0.8, length=-2.3,
)
# fmt: on
EDGE_BAR, STANDARD_BAR = 3.1, 4.8

_TOP_HITS, _IN_FOCUS = 3, 5
_A_CROWD = 60  # hits; it takes little to stand out from fewer
_LINES_NEAR = 6
_ENOUGH_WORDS = 4  # more of them prove no more
_SHORT_PROMPT, _LONG_PROMPT = 6, 10  # in words, or pairs of Chinese characters
_SMALL_WORKSPACE, _USUAL_WORKSPACE = 100, 300  # in chunks
_MERIT_PER_FOLD = 2.5  # a hit with this much less merit than the best scores 1/e of its score
# Lower pads a recall with lines that seldom help.
_LEAST_CHANCE = 0.01  # of being the answer, if the notes have one
_LEAST_OF_THE_BEST = 0.04  # of the best hit's chance
_RUNNER_UP = 0.15  # of those two, for the next hits: a line of the very words may be followed by its fix
_COMES_WHOLE = 0.15  # of the best hit's chance too: from here a line brings all of its unit
_MOST_QUOTED = 30  # more than a recall has room for


def evidence(found: Candidates, closeness: Closeness, scored: Ranked) -> Evidence:
    query, matches, chunks, _ = found
    best = [key for key, _ in scored[:_TOP_HITS]]
    held = [_held(found, key) for key in best]
    near = max(held, key=matches.worth)
    for key in range(best[0] - _LINES_NEAR, best[0] + _LINES_NEAR + 1):
        near |= matches.in_body.get(key, 0)
    unique, typed, chances = matches.rarity(1), len(matches.counts) or 1, _chances(scored)
    alike = [kinship(query, chunks[key]) for key, _ in scored[:_IN_FOCUS]]
    share, meaning, date = _fit(found, closeness, best)
    return Evidence(
        number=min(max(len(matches.words_in(bits)) for bits in held), _ENOUGH_WORDS),
        heading=min(max(matches.worth(matches.in_heading.get(key, 0)) for key in best) / unique, 2),
        share=share,
        lacks=max(map(matches.weight_of, matches.counts.keys() - matches.words_in(near)), default=0) / unique,
        kindred=sum(map(mul, chances, alike)) / sum(chances[:_IN_FOCUS]),
        meaning=meaning,
        focus=sum(chances[:_IN_FOCUS]) * min(len(scored) / _A_CROWD, 1),
        date=date,
        asks=query.asks,
        size=log(max(matches.size, _SMALL_WORKSPACE) / _USUAL_WORKSPACE),
        brevity=log(max(_SHORT_PROMPT / typed, 1)),
        length=log(max(typed / _LONG_PROMPT, 1)),
    )


def worth_recalling(found: Candidates, closeness: Closeness, scored: Ranked) -> list[Wanted]:
    """The likeliest first. The lines of a procedure pool their chances, and come together."""
    weights, bar = (STANDARD, STANDARD_BAR) if closeness else (EDGE, EDGE_BAR)
    if not scored or sum(map(mul, weights, evidence(found, closeness, scored))) < bar:
        return []
    chances = _chances(scored)
    least = min(max(_LEAST_CHANCE, _LEAST_OF_THE_BEST * chances[0]), chances[0] / 2)
    units: dict[tuple[str, int], list[tuple[int, float]]] = defaultdict(list)
    pooled: dict[tuple[str, int], float] = defaultdict(float)
    for place, ((key, score), chance) in enumerate(zip(scored, chances, strict=True)):
        chunk = found.chunks[key]
        pooled[unit := (chunk.source, chunk.unit or chunk.line)] += chance
        units[unit] += [(key, score)] * (chance >= least * (_RUNNER_UP if place < _TOP_HITS else 1))
    order = sorted((unit for unit in units if units[unit]), key=pooled.__getitem__, reverse=True)
    return [
        Wanted(*hit, is_whole=len(units[unit]) > 1 or pooled[unit] >= _COMES_WHOLE * chances[0])
        for unit in order[:_MOST_QUOTED]
        for hit in units[unit]
    ]


def _chances(scored: Ranked) -> list[float]:
    """That each is the line asked for, if one is."""
    odds = [(score / scored[0][1]) ** _MERIT_PER_FOLD if scored[0][1] else 1.0 for _, score in scored]
    total = sum(odds)
    return [each / total for each in odds]


def _held(found: Candidates, key: int) -> int:
    """The terms in a chunk, or anywhere in its unit."""
    own, bits = found.chunks[key], found.matches.held(key)
    for other, chunk in found.chunks.items() if own.unit else ():
        if (chunk.source, chunk.unit) == (own.source, own.unit):
            bits |= found.matches.held(other)
    return bits


def _fit(found: Candidates, closeness: Closeness, best: list[int]) -> tuple[float, float, float]:
    """How fully these meet the query in words, in meaning and in time, each up to 1."""
    query, matches, chunks, _ = found
    # "Today" is in much idle talk, and there is always a note of today.
    about_a_time = query.asks and (query.looks_back or not query.words)
    return (
        min(max(matches.worth(_held(found, key)) for key in best) / matches.full_worth(), 1),
        min(max(0.0, *(closeness.get(chunks[key].vector, 0.0) for key in best)), 1),
        about_a_time * max(timeliness(chunks[key], query.periods) for key in best),
    )


def as_scores(found: Candidates, closeness: Closeness, ranked: Ranked) -> Ranked:
    """Merits as scores from 0 to 1. The best hit's says how fully the query is met, by words or meaning."""
    if not ranked:
        return []
    share, meaning, date = _fit(found, closeness, [key for key, _ in ranked[:_TOP_HITS]])
    best = 1 - (1 - share**0.5) * (1 - meaning) * (1 - date / 2)
    return [(key, best * exp((merit - ranked[0][1]) / _MERIT_PER_FOLD)) for key, merit in ranked]
