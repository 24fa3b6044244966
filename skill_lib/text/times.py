"""The days that a chat message names, counted from the day on which it was said.

date_forms.py finds the phrases. The words around each then give its tense, role and clock. The patterns
for those see the phrase between « and » in its sentence, and a ¤ for every other phrase.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.date_forms import TAKEN, Days, Phrase, number, phrases_in
from skill_lib.text.spelling import plainly_spelled
from skill_lib.text.terms import fold

_REACH = 60  # characters read on each side of a phrase. More hears a far-off verb, and more that is unrelated
_FIRST_MORNING_HOUR = 8  # with no other sign, "at 7" is in the evening and "at 8" in the morning
_BRACKET = lexicon.pattern(r"(?a) \((\d{4}-\d\d-\d\d)(?: – (\d{4}-)?(\d\d-\d\d))?\)")
_SENTENCE_END = lexicon.pattern(r"[!?;\n\u3002]|(?<![ap]\.m)\.(?!\w)")
_TAKEN_OUT = lexicon.pattern(rf"(?i) ?\([{TAKEN} ]+\)|{{before_a_time}}? ?{TAKEN}+")
_MARKS = str.maketrans(f"«»{TAKEN}’", "   '")


class Time(NamedTuple):
    start: int  # the words that name the day, and their bracket; not the clock
    end: int
    first: date
    last: date
    clock: str  # "15:00", or empty
    role: str  # on, by, until, from, or not: the old day of something moved
    is_relative: bool  # False if the text gives the month and day, or the year


class _Dated(NamedTuple):
    phrase: Phrase
    days: Days
    is_relative: bool
    is_range: bool = False  # of two phrases


def times_in(text: str, said: date) -> list[Time]:
    """From left to right. A bracket of `with_dates` outranks `said`, so a stored line reads alike any day."""
    bare, brackets = _split_brackets(text)
    times = list(_read(_plain(bare), said))
    if not brackets:
        return times
    places = list(brackets)
    removed = [0, *accumulate(len(bracket[0]) for bracket in brackets.values())]
    placed = []
    for time in times:
        before, through = bisect_right(places, time.start), bisect_right(places, time.end)
        own = {place: brackets.pop(place) for place in places[before:through]}
        if time.end in own and (days := _days_of(own[time.end])):
            time = time._replace(first=days[0], last=days[1], is_relative=False)
        placed.append(time._replace(start=time.start + removed[before], end=time.end + removed[through]))
    for bracket in brackets.values():  # those that follow no phrase are dates like any other
        if days := _days_of(bracket):
            placed.append(Time(bracket.start() + 2, bracket.end() - 1, *days, "", "on", False))
    return sorted(placed)


def with_dates(text: str, said: date) -> str:
    """Each relative phrase with its days: "tomorrow (2026-03-05)", "next week (2026-03-09 – 03-15)"."""
    pieces, done = [], 0
    for time in times_in(text, said):
        if time.is_relative:
            last = str(time.last).removeprefix(f"{time.first.year:04}-")
            days = f"{time.first} – {last}" if time.last > time.first else time.first
            pieces.append(f"{text[done : time.end]} ({days})")
            done = time.end
    return "".join(pieces) + text[done:]


def without_dates(text: str) -> str:
    """Undoes `with_dates`. A date in brackets after any other words is the writer's, and stays."""
    bare, brackets = _split_brackets(text)
    ends = {phrase.end: phrase for phrase in _phrases(_plain(bare))} if brackets else {}
    pieces, done = [], 0
    for place, bracket in brackets.items():
        if place in ends and (_is_relative(ends[place]) or bracket[3]):  # "tomorrow to 9 March" has one too
            pieces.append(text[done : bracket.start()])
            done = bracket.end()
    return "".join(pieces) + text[done:]


def without_times(text: str, said: date, goes: Callable[[Time], bool] = bool, *, clocks: bool = True) -> str:
    """What happens, without when: "Dentist" for "Dentist on Friday at 3pm". `goes` picks among the days."""
    text = f" {text}"
    spans = [(time.start, time.end) for time in times_in(text, said) if goes(time)]
    spans += [at.span() for _, rule in _rules("clocks") if clocks for at in rule.finditer(_plain(text))]
    marked = (TAKEN if any(start <= at < end for start, end in spans) else c for at, c in enumerate(text))
    return " ".join(_TAKEN_OUT.sub("", "".join(marked)).split()).strip(" ,.，\u3002")


def _split_brackets(text: str) -> tuple[str, dict[int, re.Match[str]]]:
    """The text as it was said, and where each bracket stood in it. So a bracket never changes a reading."""
    brackets: dict[int, re.Match[str]] = {}
    pieces, done, place = [], 0, 0
    for match in _BRACKET.finditer(text) if " (" in text else ():
        if place + match.start() - done not in brackets and _days_of(match):
            place += match.start() - done
            brackets[place] = match
            pieces.append(text[done : match.start()])
            done = match.end()
    return "".join(pieces) + text[done:], brackets


def _days_of(bracket: re.Match[str]) -> Days | None:
    first, year, last = bracket.groups()
    with suppress(ValueError):
        days = date.fromisoformat(first), date.fromisoformat((year or first[:5]) + (last or first[5:]))
        return days if days[0] <= days[1] else None
    return None


def _plain(text: str) -> str:
    """Folded, with every character in its place."""
    return text.lower() if text.isascii() else "".join(map(_plain_character, text))


@lru_cache(2048)
def _plain_character(character: str) -> str:
    plain = plainly_spelled(fold(character)).translate(_MARKS)
    return plain if len(plain) == 1 else character


def _phrases(text: str) -> list[Phrase]:
    """Each with the words that a bracket must not part it from, as in "Friday night"."""
    phrases, limit = [], len(text)
    for phrase in reversed(phrases_in(text, "times")):
        tail = lexicon.pattern("(?a){after_a_day}").match(text, phrase.end, limit)
        phrases.append(phrase._replace(end=tail.end()) if tail else phrase)
        limit = phrase.start
    return phrases[::-1]


def _is_relative(phrase: Phrase) -> bool:
    return "year" not in phrase.parts and not phrase.parts.keys() >= {"month", "day"}


def _read(text: str, said: date) -> Iterator[Time]:
    phrases = _phrases(text)
    dated: list[_Dated] = []
    link = ""
    for phrase, context in zip(phrases, _contexts(text, phrases), strict=True):
        if link == "list" and phrase.parts.keys() == {"weekday"} and "weekday" in dated[-1].phrase.parts:
            phrase = phrase._replace(parts=dated[-1].phrase.parts | phrase.parts)  # "next Tuesday or Friday"
        is_past = _is_past(context)
        days = phrase.days(said, is_past)
        # "I built it in three days" counts from some other day.
        is_length = is_past and phrase.reader in ("later", "from_today")
        if not days or is_length or _has("no_time", context) or (phrase.recurs and _has("habit", context)):
            link = ""
            continue
        days = (days[1], days[1]) if _has("moved_in_one_phrase", context) else days
        this = _Dated(phrase, days, _is_relative(phrase))
        if link and (both := _joined(dated[-1], this, link)):
            dated[-1] = both
        else:
            dated.append(this)
        link = _first_label("links", context)
    for each, context in zip(dated, _contexts(text, [each.phrase for each in dated]), strict=True):
        role = _first_label("roles", context) or "on"
        role = "on" if each.is_range and role != "not" else role
        yield Time(each.phrase.start, each.phrase.end, *each.days, _clock(context), role, each.is_relative)


def _contexts(text: str, phrases: list[Phrase]) -> Iterator[str]:
    if not phrases:
        return
    starts, ends = [phrase.start for phrase in phrases], [phrase.end for phrase in phrases]
    gaps = [text[start:end] for start, end in zip([0, *ends], [*starts, len(text)], strict=True)]
    masked, place = TAKEN.join(gaps), -1
    for phrase, gap in zip(phrases, gaps, strict=False):
        place += len(gap) + 1
        before = _SENTENCE_END.split(masked[max(place - _REACH, 0) : place])[-1]
        after = _SENTENCE_END.split(masked[place + 1 : place + 1 + _REACH])[0]
        yield f"{before}«{text[phrase.start : phrase.end][-_REACH:]}»{after}"


def _clause(context: str) -> tuple[str, str, str]:
    """The words before the phrase, the phrase, and the words after it, as far as a comma."""
    before, _, rest = context.partition("«")
    phrase, _, after = rest.partition("»")
    return before.rpartition(",")[2], phrase, after.removeprefix(",").partition(",")[0]


def _has(section: str, context: str) -> bool:
    return any(pattern.search(context) for _, pattern in _rules(section))


def _first_label(section: str, context: str) -> str:
    return next((label for label, pattern in _rules(section) if pattern.search(context)), "")


@cache
def _rules(section: str) -> list[tuple[str, re.Pattern[str]]]:
    """The lines of a section, each `pattern` or `label : pattern`."""
    rows = (
        (lang, *line.rpartition(" : "))
        for lang in lexicon.languages(section)
        for line in lexicon.lines(section, lang)
    )
    return [(label, lexicon.pattern(f"(?a){pattern}", lang)) for lang, label, _, pattern in rows]


def _is_past(context: str) -> bool:
    """By the last sign of a tense before the phrase, or else the first after it."""
    before, _, after = _clause(context)
    signs = lexicon.pattern("(?a){not_past}|(?P<past>{past})")
    sign = [signs.search(after), *signs.finditer(f"{before}«")][-1]
    return bool(sign and sign["past"])


def _joined(one: _Dated, other: _Dated, link: str) -> _Dated | None:
    """Two phrases as one time: "Monday to Thursday", or "Saturday, March 21"."""
    both = other.phrase._replace(start=one.phrase.start)
    if link == "range":
        start, end = one.days, other.days
        if other.phrase.recurs:
            end = other.phrase.days(start[0]) or end
        elif one.phrase.recurs and "year" in other.phrase.parts:
            start = one.phrase.days(end[0], is_past=True) or start
        is_relative = one.is_relative and "year" not in other.phrase.parts
        return _Dated(both, (start[0], end[1]), is_relative, True) if start[0] <= end[1] else None
    if link not in ("same", "beside"):
        return None
    # A weekday says the least, and a month and day the most.
    vague, exact = sorted(
        (one, other), key=lambda each: (not each.is_relative, "weekday" not in each.phrase.parts)
    )
    day = exact.days[0]
    if "weekday" in vague.phrase.parts and "weekday" not in exact.phrase.parts and day == exact.days[1]:
        agree = link == "same" or vague.days[0].weekday() == day.weekday()
    else:
        agree = vague.days == exact.days
    return exact._replace(phrase=exact.phrase._replace(start=both.start, end=both.end)) if agree else None


def _clock(context: str) -> str:
    """The nearest in the clause, unless it is nearer to another day."""
    before, phrase, after = _clause(context)
    found = []
    for side, is_after in ((after, True), (before, False)):
        words, *others = side.split(TAKEN)[:: 1 if is_after else -1]
        for _, pattern in _rules("clocks"):
            for match in pattern.finditer(words):
                own, other = (match.start(), len(words) - match.end())[:: 1 if is_after else -1]
                if not others or own <= other:
                    found.append((own, -len(match[0]), match.groupdict("")))
        phrase = f"{phrase} {words}"
    if not found:
        return ""
    parts = min(found, key=lambda each: each[:2])[2]
    if "name" in parts:
        return lexicon.table("named_clocks")[parts["name"]]
    minutes = parts.get("minute") or "0"
    hour, minute = number(parts["hour"]), number(lexicon.table("named_minutes").get(minutes, minutes))
    half = _first_label("halves", parts.get("half", "")) or _first_label("halves", phrase)
    if hour == 12 and half in ("am", "night"):
        hour = 0 if half == "am" or minute else 24
    elif 0 < hour < 12 and not parts["hour"].startswith("0"):
        hour += 12 * (half in ("pm", "night") or (not half and hour < _FIRST_MORNING_HOUR))
    if (hour, minute) == (24, 0):  # the end of that day, where 00:00 would be its start
        return "23:59"
    return f"{hour:02}:{minute:02}" if hour < 24 and minute < 60 else ""
