"""The days that a chat message names, counted from the day on which it was said."""

from datetime import date
from typing import NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.dates import DATE, date_of


class Time(NamedTuple):
    start: int
    end: int
    first: date
    last: date
    clock: str
    role: str
    is_relative: bool


def times_in(text: str, said: date) -> list[Time]:
    found = ((match, date_of(match)) for match in lexicon.pattern(DATE).finditer(text))
    return [Time(match.start(), match.end(), day, day, "", "on", False) for match, day in found if day]


def with_dates(text: str, said: date) -> str:
    return text


def without_dates(text: str) -> str:
    return text
