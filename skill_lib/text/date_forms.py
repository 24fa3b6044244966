"""Finds the phrases that name days, by the forms in languages/, and works out their days.

A form is `reader : cues : pattern`. It is tried only on a text that holds one of its cues, which are words or
the names of tables. The pattern's named groups are the parts of the date; a group `lead` must stand before
the phrase, but is no part of it. Earlier forms take their words away from later ones, which is all that
the reader `none` is for.
"""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from skill_lib.text import lexicon

Days = tuple[date, date]  # the first and the last
Parts = dict[str, str]

TAKEN = "¤"  # stands in the text for a phrase that has been found
# "March 2", said on the 4th, is not next year's, whatever the tense. More misreads a far-off plan.
_SAME_YEAR_WITHIN = timedelta(31)
_HOLIDAYS_FROM = 2024  # the year of the first day in a row of `holidays` that lists several
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "half month": 15}
_UNIT_MONTHS = {"month": 1, "half year": 6, "year": 12}
# The first and last day of each part, counted from 0, by the most days that the whole can have.
_PARTS = {
    7: {"early": (0, 1), "mid": (2, 2), "late": (3, 4), "end": (4, 4)},
    31: {"early": (0, 9), "mid": (10, 19), "late": (20, 30), "end": (30, 30)},
    366: {"early": (0, 89), "mid": (120, 242), "late": (273, 365), "end": (365, 365)},
}
_IMPLIED_UNITS = {"year": "year", "month": "year", "holiday": "year", "day": "month", "weekday": "week"}
_COMMON_FORMS = (
    r"calendar : 19 20 : (?<![\w-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"calendar : 19 20 : (?<![\w-])(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d?)(?![\w/-])",
)


class Phrase(NamedTuple):
    start: int
    end: int
    reader: str
    parts: Parts

    @property
    def recurs(self) -> bool:
        """Whether it leaves open which one is meant, as "Friday" and "the 12th" do."""
        return self.reader == "calendar" and not self.parts.keys() & {"year", "shift", "name", "count"}

    def days(self, today: date, is_past: bool = False) -> Days | None:
        """None if the calendar has no such day. `is_past` settles which Friday is meant."""
        with suppress(ValueError, OverflowError, LookupError):
            return _READERS[self.reader](self, today, is_past)
        return None


def phrases_in(text: str, section: str) -> list[Phrase]:
    """In a folded and plainly spelled text, from left to right."""
    forms, all_cues = _forms(section)
    held = {cue for cue in all_cues if cue in text}
    whole, found = text, []
    in_words: set[int] | None = None
    for reader, cues, form in forms:
        if held.isdisjoint(cues):  # compiling every pattern would cost 10 ms a process, and more
            continue
        pieces, done = [], 0
        for match in form.finditer(text):
            parts = {key: part for key, part in match.groupdict().items() if part}
            start, end = match.start() + len(parts.pop("lead", "")), match.end()
            if not text[start:end].isascii():
                in_words = _inside_words(whole) if in_words is None else in_words
                if start in in_words or end in in_words:
                    continue
            found.append(Phrase(start, end, reader, parts))
            pieces += [text[done:start], TAKEN * (end - start)]
            done = end
        text = "".join(pieces) + text[done:]
    return sorted(found, key=lambda phrase: phrase.start)


def number(word: str) -> int:
    """Digits, a number's name, or characters that read as "two, ten, three" for 23."""
    if word.isdigit():
        return int(word)
    if word in lexicon.table("numbers"):
        return _value("numbers", word)
    values = [_value("numbers", character) for character in word]
    if 10 not in values:  # "two or three"
        return values[0]
    return (values[0] if values[0] != 10 else 1) * 10 + values[-1] % 10


def _inside_words(text: str) -> set[int]:
    """Without spaces, the end of one word and the start of the next can spell a date."""
    words = lexicon.pattern("{holds_a_date_word}").finditer(text)
    return {place for word in words for place in range(word.start() + 1, word.end())}


def _value(table: str, word: str) -> int:
    return int(lexicon.table(table)[word])


def _moved(day: date, count: int, unit: str) -> date:
    if unit in _UNIT_DAYS:
        return day + timedelta(count * _UNIT_DAYS[unit])
    year, month = divmod(day.year * 12 + day.month - 1 + count * _UNIT_MONTHS[unit], 12)
    last = _whole(date(year, month + 1, 1), "month")[1]
    return last.replace(day=min(day.day, last.day))


def _whole(day: date, unit: str) -> Days:
    """The year, month or week that holds the day."""
    if unit == "year":
        return date(day.year, 1, 1), date(day.year, 12, 31)
    if unit == "month":
        return day.replace(day=1), (day.replace(day=1) + timedelta(31)).replace(day=1) - timedelta(1)
    monday = day - timedelta(day.weekday())
    return (monday, monday + timedelta(6)) if unit == "week" else (day, day)


def _narrowed(whole: Days, parts: Parts) -> Days:
    """The days that the parts pick out of a year, a month or a week."""
    first, last = whole
    if "holiday" in parts:
        days = lexicon.table("holidays")[parts["holiday"]].split()
        day = dict(enumerate(days, _HOLIDAYS_FROM))[first.year] if days[1:] else days[0]
        first = last = date.fromisoformat(f"{first.year:04}-{day}")
    if "month" in parts:
        month = number(lexicon.table("months").get(parts["month"], parts["month"]))
        first, last = _whole(first.replace(month=month), "month")
    if "day" in parts:
        first = first.replace(day=number(parts["day"]))
        last = first.replace(day=number(parts.get("last_day", parts["day"])))
        return first, last if last >= first else _moved(last, 1, "month")
    if "weekday" in parts:
        days_in = (lexicon.table("weekdays") | lexicon.table("short_weekdays"))[parts["weekday"]]
        first = last = first + timedelta(int(days_in))
    if "weekend" in parts:
        first = last - timedelta(1)
    if "part" in parts:
        by_part = next(each for most, each in _PARTS.items() if (last - first).days < most)
        start, end = (min(first + timedelta(n), last) for n in by_part[lexicon.table("parts")[parts["part"]]])
        return start, end
    return first, last


def _calendar(phrase: Phrase, today: date, is_past: bool) -> Days:
    """Picks a year, month, week or day, then narrows it down."""
    parts = phrase.parts
    implied = next((unit for part, unit in _IMPLIED_UNITS.items() if part in parts), "day")
    unit = "week" if "weekend" in parts else lexicon.table("units").get(parts.get("unit", ""), implied)

    def shifted(by: int) -> Days:
        return _narrowed(_whole(_moved(today, by, unit), unit), parts)

    if "year" in parts:
        return shifted(int(parts["year"].rjust(3, "0").rjust(4, "2")) - today.year)  # 26 is 2026
    if "count" in parts:
        return shifted(-number(parts["count"]))
    if not phrase.recurs:
        return shifted(
            _value("named_days", parts["name"]) if "name" in parts else _value("shifts", parts["shift"])
        )
    # `side` is the "last" of "last Friday": the nearest on that side of today, whichever week it is in.
    side = _value("shifts", parts["side"]) if "side" in parts else None
    is_past = side < 0 if side else is_past
    slack = timedelta(-1 if side or (side is None and "weekday" in parts) else 0)
    if side is None and unit == "year" and parts.keys() & {"day", "holiday"}:
        slack = _SAME_YEAR_WITHIN
    for by in range(1, -5, -1) if is_past else range(-1, 5):  # as far as the next 29 February
        with suppress(ValueError, KeyError):
            first, last = shifted(by)
            edge = last if is_past == bool(side) else first
            if (edge <= today + slack) if is_past else (edge >= today - slack):
                return first, last
    raise ValueError(parts)


def _later(phrase: Phrase, today: date, is_past: bool) -> Days:
    """As in "in ten days" and "a week on Friday"."""
    parts = dict(phrase.parts)
    count, unit = number(parts.pop("count", "1")), lexicon.table("units")[parts.pop("unit")]
    if parts:
        today = _calendar(phrase._replace(reader="calendar", parts=parts), today, False)[0]
    day = _moved(today, count, unit)
    return day, day


def _from_today(phrase: Phrase, today: date, is_past: bool) -> Days:
    return today, _later(phrase, today, is_past)[1]


def _until_today(phrase: Phrase, today: date, is_past: bool) -> Days:
    count, unit = number(phrase.parts.get("count", "1")), lexicon.table("units")[phrase.parts["unit"]]
    return _moved(today, -count, unit), today


_READERS = {"calendar": _calendar, "later": _later, "from_today": _from_today, "until_today": _until_today}


@cache
def _forms(section: str) -> tuple[list[tuple[str, set[str], re.Pattern[str]]], set[str]]:
    forms = []
    for lang in ("", *lexicon.languages(section)):
        for line in lexicon.lines(section, lang) if lang else _COMMON_FORMS:
            reader, cues, form = line.split(" : ")
            words = {word for cue in cues.split() for word in lexicon.table(cue, lang) or [cue]}
            forms.append((reader, words, lexicon.pattern(f"(?a){form}", lang)))
    return forms, {word for _, words, _ in forms for word in words}
