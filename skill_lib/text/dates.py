"""Days and times as notes and programs write them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timezone, tzinfo

from skill_lib.text import lexicon

# 2026-03-04, 2026/3/4, 2026.3.4 and the same with a language's marks. With the year first, none is ambiguous.
DATE = lexicon.expanded(
    r"(?<!\d)(?P<year>\d{4}) ?(?:[-/.－／]|{year_mark}) ?(?P<month>\d{1,2}) ?(?:[-/.－／]|{month_mark}) ?"
    r"(?P<day>\d{1,2})(?!\d)(?: ?{day_mark})?"
)
COMPACT_DATE = r"(?<!\d)(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)"  # only in names and titles
_DATE = lexicon.pattern(DATE)


def date_of(match: re.Match[str]) -> date | None:
    """The day that a match of `DATE` names, if the calendar has it."""
    try:
        return date(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        return None


def dates_of(matches: Iterable[re.Match[str] | None]) -> Iterator[date]:
    return filter(None, map(date_of, filter(None, matches)))


def find_date(text: str) -> date | None:
    return next(dates_of(_DATE.finditer(text)), None)


def find_date_in_title(title: str) -> date | None:
    return find_date(title) or next(dates_of(re.finditer(COMPACT_DATE, title)), None)


def is_plausible(day: date) -> bool:
    """Whether every system can turn it into a timestamp and another zone."""
    return 1970 < day.year < 3000


def parse_time(value: object) -> datetime | None:
    """A timestamp in ISO 8601, or in seconds or milliseconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.isdecimal():
            when = datetime.fromisoformat(value.replace("Z", "+00:00"))
        elif isinstance(value, (str, int, float)):
            seconds = float(value)
            when = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, timezone.utc)
        else:
            return None
        return when if is_plausible(when) else None
    return None


def zone_named(name: str) -> tzinfo:
    """Whatever the letter case. A `ValueError` says what is expected."""
    import zoneinfo  # 4 ms, which an owner in the system's zone never pays

    with suppress(LookupError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name)
    if known := [zone for zone in zoneinfo.available_timezones() if zone.lower() == name.lower()]:
        return zoneinfo.ZoneInfo(known[0])
    raise ValueError("a time zone such as Asia/Shanghai")
