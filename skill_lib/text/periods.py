"""The days that a query names: "2026-03-04", "in March", "last Tuesday". The forms are in languages/."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.spelling import plainly_spelled
from skill_lib.text.terms import fold


class Period(NamedTuple):
    first: date
    last: date
    any_year: bool = False  # "in March" is every March that the notes have

    def days_from(self, day: date) -> int:
        """0 inside the period, negative before it, positive after it."""
        if self.any_year:
            day = date(self.first.year, day.month, min(day.day, _month(self.first.year, day.month).last.day))
        return (day - self.first).days if day < self.first else max((day - self.last).days, 0)


_UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_LEAP_YEAR = 2000  # stands in for a missing year, so that 29 February exists
# As in a language's section `periods`; these come first.
_COMMON_FORMS = (
    r"calendar : 19 20 : (?<![\w-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"calendar : 19 20 : (?<![\w-])(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d?)(?![\w/-])",
    r"named_day : days_back : (?<![a-z])(?P<name>{days_back})",
)

Parts = dict[str, str]


def split_dates(query: str, today: date) -> tuple[str, list[Period]]:
    """The folded query without its date phrases, and the periods that they name."""
    text, periods = plainly_spelled(fold(query)), []
    for read, cues, form, lang in _forms():
        if not any(cue in text for cue in cues):  # compiling every pattern would cost 10 ms a process
            continue
        for match in reversed(list(lexicon.pattern(f"(?a){form}", lang).finditer(text))):
            if _cuts_a_word(match):
                continue
            try:
                periods.append(read({key: part for key, part in match.groupdict().items() if part}, today))
            except (ValueError, OverflowError):  # 2026-13-45 is no date, so it stays text
                continue
            text = f"{text[: match.start()]} {text[match.end() :]}"
    return text, periods


def _cuts_a_word(match: re.Match[str]) -> bool:
    """Without spaces, the end of one word and the start of the next can spell a date."""
    if match[0].isascii():
        return False
    words = lexicon.pattern("{holds_a_date_word}").finditer(match.string)
    return any(word.start() < edge < word.end() for word in words for edge in match.span())


def _value(table: str, word: str) -> int:
    return int(lexicon.table(table)[word])


def _number(word: str) -> int:
    """Digits, a number's name, or characters that read as "two, ten, three" for 23."""
    if word.isdigit():
        return int(word)
    if word in lexicon.table("numbers"):
        return _value("numbers", word)
    values = [_value("numbers", character) for character in word]
    if 10 not in values:  # "two or three"
        return values[0]
    return (values[0] if values[0] != 10 else 1) * 10 + values[-1] % 10


def _month(year: int, month: int) -> Period:
    year, month = divmod(year * 12 + month - 1, 12)
    first = date(year, month + 1, 1)
    return Period(first, (first + timedelta(31)).replace(day=1) - timedelta(1))


def _calendar(parts: Parts, today: date) -> Period:
    """A year, a month or a day, given by name or number."""
    any_year = "year" not in parts and "shift" not in parts
    year = _LEAP_YEAR if any_year else int(parts.get("year") or today.year + _value("shifts", parts["shift"]))
    if "month" not in parts:
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = lexicon.table("months").get(parts["month"], parts["month"])
    first = date(year, _number(month), _number(parts.get("day", "1")))
    return Period(first, first if "day" in parts else _month(year, first.month).last, any_year)


def _relative(parts: Parts, today: date) -> Period:
    """A whole day, week, month or year, counted back from today."""
    shift = -_number(parts["count"]) if "count" in parts else _value("shifts", parts["shift"])
    unit = lexicon.table("units")[parts["unit"]]
    if unit == "day":
        return Period(today + timedelta(shift), today + timedelta(shift))
    if unit == "month":
        return _month(today.year, today.month + shift)
    if unit == "year":
        return Period(date(today.year + shift, 1, 1), date(today.year + shift, 12, 31))
    monday = today + timedelta(7 * shift - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _until_today(parts: Parts, today: date) -> Period:
    unit = lexicon.table("units")[parts["unit"]]
    return Period(today - timedelta(_number(parts.get("count", "1")) * _UNIT_DAYS[unit]), today)


def _named_day(parts: Parts, today: date) -> Period:
    day = today - timedelta(_value("days_back", parts["name"]))
    return Period(day, day)


def _last_weekday(parts: Parts, today: date) -> Period:
    day = today - timedelta((today.weekday() - _value("weekdays", parts["weekday"])) % 7 or 7)
    return Period(day, day)


def _day_of_week(parts: Parts, today: date) -> Period:
    """That day of this week or an earlier one, whatever today is."""
    ahead = 7 * _value("shifts", parts["shift"]) + _value("weekdays", parts["weekday"]) - today.weekday()
    return Period(today + timedelta(ahead), today + timedelta(ahead))


@cache
def _forms() -> Sequence[tuple[Callable[[Parts, date], Period], list[str], str, str]]:
    readers = (_calendar, _relative, _until_today, _named_day, _last_weekday, _day_of_week)
    by_name = {reader.__name__.lstrip("_"): reader for reader in readers}
    forms = []
    for lang in ("", *lexicon.languages("periods")):
        for line in lexicon.lines("periods", lang) if lang else _COMMON_FORMS:
            reader, cues, form = line.split(" : ")
            words = [word for cue in cues.split() for word in lexicon.table(cue, lang) or [cue]]
            forms.append((by_name[reader], words, form, lang))
    return forms
