"""The days under review with their dated lines, and what a report can claim of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from skill_lib.notes.entries import wording
from skill_lib.search.citations import Citation, is_bookkeeping, recency
from skill_lib.search.hits import Trait
from skill_lib.store import layout
from skill_lib.store.words import Words

EARLIER_PERIODS = 4  # what the present one is held against
HORIZON = timedelta(days=90)  # a loose end older than this has been let go, and is no news
# The Sunday job runs at 02:30. Counting that as Saturday night keeps last Sunday in the report.
_NIGHT = timedelta(hours=6)


class Review:
    """The last `days` days or, if nothing was noted in them, the last such days in which something was."""

    def __init__(self, lines: list[Citation], now: datetime, days: int) -> None:
        self.today, self.days = now.date(), days
        self.asked_start = (now - _NIGHT).date() - timedelta(days - 1)
        dated = (line for line in lines if line.day and line.day <= self.today and not is_bookkeeping(line))
        self.history = sorted(_once_each(list(dated)), key=recency)
        self.last_noted = self.history[-1].day if self.history else None
        self.start, self.end = self.asked_start, self.today
        if self.last_noted and self.last_noted < self.start:
            self.start, self.end = _days_before(self.last_noted, days - 1), self.last_noted
        self.lines = self.since(self.start)
        self.with_earlier = self.since(_days_before(self.start, days * EARLIER_PERIODS))
        self.earlier = self.with_earlier[: len(self.with_earlier) - len(self.lines)]
        self.in_horizon = self.since(_days_before(self.start, HORIZON.days))

    @property
    def is_past(self) -> bool:
        return self.end < self.today

    def since(self, day: date) -> list[Citation]:
        return [line for line in self.history if line.day and line.day >= day]

    def counts(self, lines: list[Citation]) -> list[int]:
        """How many of these lines fall in each earlier period, oldest first, and last in this one."""
        counts = [0] * (EARLIER_PERIODS + 1)
        for line in lines:
            back = max(-((line.day or date.min) - self.start).days + self.days - 1, 0) // self.days
            if back <= EARLIER_PERIODS:
                counts[-1 - back] += 1
        return counts

    def age(self, day: date | None) -> int:
        return (self.today - (day or self.today)).days

    def is_quiet(self, last: date | None) -> bool:
        """Whether something last noted on that day has had no word in the days asked for."""
        return last is None or last < self.asked_start


def _once_each(lines: list[Citation]) -> Iterator[Citation]:
    """A statement stands in the log, in its home and on its task's card, and was said once.

    Its home tells most about it, and a card's copy least. An event's stamp is not a day of work.
    """

    def rank(line: Citation) -> int:
        return 2 if "/handoffs/" in line.source else 1 if line.source.startswith(layout.CONVERSATIONS) else 0

    told: dict[date | None, list[str]] = defaultdict(list)
    seen, logged = set(), {line.day for line in lines if rank(line) == 1}
    for line in sorted((line for line in lines if line.source != layout.AGENDA), key=rank):
        words, is_said = wording(line.text), line.traits & Trait.SAID
        if is_said and rank(line) == 2 and line.day in logged:
            continue
        if (line.day, words) in seen or (is_said and any(held.endswith(words) for held in told[line.day])):
            continue
        seen.add((line.day, words))
        if is_said:
            told[line.day].append(words)
        yield line


def _days_before(day: date, days: int) -> date:
    return date.fromordinal(max(day.toordinal() - days, 1))


class Finding(NamedTuple):
    subject: str
    claim: str
    evidence: list[Citation]
    advice: str
    command: str = ""

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"evidence": [line.as_json() for line in self.evidence]}


def plural(words: Words, unit: str, count: int) -> str:
    """Such as "1 day" or "3 days"."""
    return words.say(f"analysis.{unit}_{'one' if count == 1 else 'many'}", count=count)


def shell_argument(text: str) -> str:
    """A note's words for a command that the owner will paste: their longest part that no shell acts on."""
    return '"{}"'.format(max(re.findall(r"\w[\w .,/+，。、：-]*", text) or ["…"], key=len).strip())
