"""How well the notes answer a prompt, if at all. The ranking cannot tell: some line is always the best."""

from math import exp, log
from operator import mul
from typing import NamedTuple

from skill_lib.search.matching import Candidates
from skill_lib.search.ranking import Closeness, Ranked, crowd_closeness, timeliness


class Evidence(NamedTuple):
    """What the best few hits have to show."""

    words: float  # the query words that one holds, where a word found nowhere else counts 1
    number: float  # how many they are, however common
    heading: float  # those in what it stands under
    share: float  # their share of the query's weight, words that no note has included
    date: float  # it is from the time that the prompt asks about
    asks: float  # the prompt is a question or a look-up
    size: float  # more lines give more chance matches
    brevity: float  # a prompt of two words is close to many a line by one of them
    length: float  # and a long one shares some words with something
    meaning: float  # its closeness to the prompt
    crowd: float  # the closeness that many lines have


# Log-odds that the notes answer, fitted and then rounded. Lower bars recall more and are silent less often.
# fmt: off
EDGE = Evidence(
    words=1.5, number=0.5, heading=2, share=1, date=6, asks=3, size=-0.3, brevity=0, length=-6,
    meaning=0, crowd=0,
)
STANDARD = Evidence(
    words=0.75, number=0, heading=1.5, share=1.5, date=6, asks=3, size=0, brevity=-1.5, length=-6,
    meaning=10, crowd=-8,
)
# fmt: on
EDGE_BAR, STANDARD_BAR = 5.6, 6.1

_TOP_HITS = 3
_ENOUGH_WORDS = 4  # more of them prove no more
_SHORT_PROMPT, _LONG_PROMPT = 6, 10  # in words, or pairs of Chinese characters
_SMALL_WORKSPACE, _USUAL_WORKSPACE = 100, 300  # in chunks
_MERIT_PER_FOLD = 2.0  # a hit with this much less merit than the best scores 1/e of its score
_LEAST_QUOTED = 0.1  # of the best hit's score; lower pads a recall with lines that seldom help


def evidence(found: Candidates, closeness: Closeness, ranked: Ranked) -> Evidence:
    query, matches, chunks, _ = found
    best = [key for key, _ in ranked[:_TOP_HITS]]
    held = max(matches.worth(matches.held(key)) for key in best)
    unique, typed = matches.rarity(1), len(matches.counts) or 1
    # "Today" is in much idle talk, and there is always a note of today.
    about_a_time = query.asks and (query.looks_back or not query.words)
    return Evidence(
        words=min(held / unique, _ENOUGH_WORDS),
        number=min(max(matches.words_in(matches.held(key)) for key in best), _ENOUGH_WORDS),
        heading=min(max(matches.worth(matches.in_heading.get(key, 0)) for key in best) / unique, 2),
        share=min(held / matches.full_worth(), 1),
        date=about_a_time * max(timeliness(chunks[key], query.periods) for key in best),
        asks=query.asks,
        size=log(max(matches.size, _SMALL_WORKSPACE) / _USUAL_WORKSPACE),
        brevity=log(max(_SHORT_PROMPT / typed, 1)),
        length=log(max(typed / _LONG_PROMPT, 1)),
        meaning=max(closeness.get(chunks[key].vector, 0.0) for key in best),
        crowd=crowd_closeness(closeness),
    )


def worth_recalling(found: Candidates, closeness: Closeness, scored: Ranked) -> Ranked:
    weights, bar = (STANDARD, STANDARD_BAR) if closeness else (EDGE, EDGE_BAR)
    if not scored or sum(map(mul, weights, evidence(found, closeness, scored))) < bar:
        return []
    return [(key, score) for key, score in scored if score >= _LEAST_QUOTED * scored[0][1]]


def as_scores(found: Candidates, closeness: Closeness, ranked: Ranked) -> Ranked:
    """Merits as scores from 0 to 1. The best hit's says how fully the query is met, by words or meaning."""
    if not ranked:
        return []
    shown = evidence(found, closeness, ranked)
    best = 1 - (1 - shown.share**0.5) * (1 - min(max(shown.meaning, 0), 1)) * (1 - shown.date / 2)
    return [(key, best * exp((merit - ranked[0][1]) / _MERIT_PER_FOLD)) for key, merit in ranked]
