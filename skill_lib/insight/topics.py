"""What a period was about, held against the periods before it."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from skill_lib.insight.review import Review, plural
from skill_lib.search.citations import Citation, recency
from skill_lib.search.hits import Trait
from skill_lib.search.names import Names, labels
from skill_lib.store.words import Words
from skill_lib.text.segmenter import subjects_in
from skill_lib.text.terms import is_cjk, mention, name_key

_MOST_TOPICS, _MOST_FADED, _QUOTES = 6, 3, 2
_CANDIDATES = 60
# What a line counts for, by how surely the word names a subject: the owner's own names and headings do.
_PROJECT, _LABEL, _NAME, _COMPOUND, _WORD = 3.0, 2.0, 1.7, 1.4, 1.0
_CHANGE = 2.0  # a share this many times the earlier one is rising, and its inverse is falling


class Topic(NamedTuple):
    name: str
    trend: str  # new, back, rising, steady, falling or faded
    counts: list[int]  # lines in each earlier period, and last in this one
    days: int  # on how many days of its period it came up
    evidence: list[Citation]
    before: Citation | None  # its last line before this period

    def claim(self, words: Words) -> str:
        earlier = " / ".join(map(str, self.counts[:-1]))
        trend = words.say(
            f"analysis.trend_{self.trend}", earlier=earlier, day=self.before and self.before.day
        )
        if not self.counts[-1]:
            return trend
        size = {"lines": plural(words, "line", self.counts[-1]), "days": plural(words, "day", self.days)}
        return words.say("analysis.topic", **size) + words.say("analysis.comma") + trend

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trend": self.trend,
            "lines": self.counts[-1],
            "earlier": self.counts[:-1],
            "evidence": [line.as_json() for line in self.evidence],
        }


class _Subject(NamedTuple):
    name: str
    weight: float
    lines: list[Citation]  # those of this period and the earlier ones that mention it


def find_topics(period: Review, names: Names) -> list[Topic]:
    """The period's topics, largest first; then those of the earlier periods that it lacks."""
    lines = period.with_earlier
    words = dict(zip((line.id for line in lines), subjects_in([line.text for line in lines]), strict=True))
    shapes = Counter(line.shape for line in lines)
    now = {line.id for line in period.lines}

    def topic(subject: _Subject, cited: list[Citation]) -> Topic:
        counts = period.counts(subject.lines)
        older = reversed(period.history[: len(period.history) - len(period.lines)])
        before = next((line for line in older if mention(subject.name).search(line.folded)), None)
        best: dict[str, Citation] = {}  # of each shape
        for line in sorted(cited, key=lambda line: (_quotability(line, shapes), recency(line)), reverse=True):
            best.setdefault(line.shape, line)
        quotes = list(best.values())[:_QUOTES] if counts[-1] else subject.lines[-1:]
        days = {line.day for line in subject.lines if line.id in now or not counts[-1]}
        return Topic(subject.name, _trend(counts, before, period), counts, len(days), quotes, before)

    present = [
        s._replace(weight=s.weight * _lift(s, period)) for s in _subjects(period.lines, lines, words, names)
    ]
    gone = [
        subject
        for subject in _subjects(period.earlier, lines, words, names)
        if subject.lines[-1].id not in now and len({line.day for line in subject.lines}) > 1
    ]
    earlier = {line.id for line in period.earlier}
    chosen = _cover(present, now, _MOST_TOPICS) + _cover(gone, earlier, _MOST_FADED)
    return [topic(*pair) for pair in chosen]


def _subjects(
    lines: list[Citation], counted_in: list[Citation], words: dict[str, list[str]], names: Names
) -> list[_Subject]:
    """The likeliest subjects of `lines`."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    weights: dict[str, float] = {}
    for line in lines:
        found = {word: _weight(word, names) for word in words[line.id]}
        found |= {title: max(_LABEL, _weight(title, names)) for title in labels(line)}
        projects = (names.all[name_id] for name_id in names.mentioned(line))
        found |= {name.spellings[0]: _PROJECT for name in projects if name.kind == "project"}
        for spelling, weight in sorted(found.items()):
            key = name_key(spelling)
            spellings[key][spelling] += 1
            weights[key] = max(weight, weights.get(key, 0))
    likeliest = sorted(weights, key=lambda key: (-weights[key] * spellings[key].total(), key))[:_CANDIDATES]
    subjects = [
        _Subject(spellings[key].most_common(1)[0][0], weights[key], _mentioning(key, counted_in))
        for key in likeliest
    ]
    return [subject for subject in subjects if subject.lines]


def _mentioning(key: str, lines: list[Citation]) -> list[Citation]:
    search = mention(key).search
    return [line for line in lines if search(line.folded)]


def _weight(word: str, names: Names) -> float:
    if name := names.get(word):
        return _PROJECT if name.kind == "project" else _NAME
    is_compound = len(word) > 2 if is_cjk(word) else " " in word or not word.islower()
    return _COMPOUND * (1 + len(word) / 1_000) if is_compound else _WORD


def _lift(subject: _Subject, period: Review) -> float:
    """Above 1 for what marks this period out; below it for what is in the notes every week."""
    *earlier, now = period.counts(subject.lines)
    expected = sum(earlier) * len(period.lines) / max(len(period.earlier), 1)
    return math.sqrt(min((now + 1) / (expected + 1), _CHANGE))


def _cover(subjects: list[_Subject], ids: set[str], most: int) -> list[tuple[_Subject, list[Citation]]]:
    """Each next subject has to explain lines that no earlier one does, so that none is told twice."""
    chosen: list[tuple[_Subject, list[Citation]]] = []
    left = set(ids)
    # A plain word takes three lines to be a topic, and a name or a heading two; in a thin period, one.
    least_weight, least_lines = (_LABEL, 1) if len(ids) <= most else (3, 2)
    while len(chosen) < most:
        fresh = [(subject, [line for line in subject.lines if line.id in left]) for subject in subjects]
        fit = [
            (subject, lines)
            for subject, lines in fresh
            if len(lines) * subject.weight >= least_weight
            and len(lines) >= least_lines
            and 2 * len(lines) >= sum(line.id in ids for line in subject.lines)
        ]
        if not fit:
            break
        chosen.append(max(fit, key=lambda pair: pair[0].weight * len(pair[1])))
        left -= {line.id for line in chosen[-1][1]}
    return chosen


def _trend(counts: list[int], before: Citation | None, period: Review) -> str:
    *earlier, now = counts
    if not now:
        return "faded"
    if not earlier[-1]:
        return "back" if before else "new"
    # Both its number and its share have to move, or a busy week would make everything rise.
    by_number = now * len(earlier) / sum(earlier)
    by_share = now * len(period.earlier) / (sum(earlier) * len(period.lines))
    if min(by_number, by_share * _CHANGE**0.5) >= _CHANGE and now > max(earlier):
        return "rising"
    return "falling" if max(by_number, by_share / _CHANGE**0.5) <= 1 / _CHANGE else "steady"


def _quotability(line: Citation, shapes: Counter[str]) -> float:
    """A decision or a change says more than a routine figure, and a sentence more than a scrap."""
    is_news = line.tag == "decision" or line.traits & Trait.CHANGE
    is_aside = line.traits & (Trait.ONLY_ASKS | Trait.HEADING) or shapes[line.shape] > 1
    return bool(is_news) - 2 * bool(is_aside) + min(len(line.text.encode()), 80) / 80
