"""The days that a query names: "2026-03-04", "in March", "last Tuesday". The forms are in languages/."""

from datetime import date, timedelta
from typing import NamedTuple

from skill_lib.text.date_forms import phrases_in
from skill_lib.text.spelling import plainly_spelled
from skill_lib.text.terms import fold

_LEAP_YEAR = "2000"  # stands in for a missing year, so that 29 February exists


class Period(NamedTuple):
    first: date
    last: date
    any_year: bool = False  # "in March" is every March that the notes have

    def days_from(self, day: date) -> int:
        """0 inside the period, negative before it, positive after it."""
        if self.any_year:
            day = date(self.first.year, day.month, 1) + timedelta(day.day - 1)
        return (day - self.first).days if day < self.first else max((day - self.last).days, 0)


def split_dates(query: str, today: date) -> tuple[str, list[Period]]:
    """The folded query without its date phrases, and the periods that they name."""
    text, periods = plainly_spelled(fold(query)), []
    for phrase in reversed(phrases_in(text, "periods")):
        if any_year := phrase.recurs and "month" in phrase.parts:
            phrase.parts["year"] = _LEAP_YEAR
        if days := phrase.days(today):  # 2026-13-45 is no date, so it stays text
            periods.append(Period(*days, any_year))
            text = f"{text[: phrase.start]} {text[phrase.end :]}"
    return text, periods
