"""Warnings that wait for the owner's next turn."""

from _thread import RLock
from collections.abc import Callable
from datetime import datetime, timedelta

_MOST_UNTOLD, _MOST_TOLD = 5, 100
# A fault that lasts is told again after this long, and not on every turn.
_RETELL_AFTER = timedelta(days=1)


class Notices:
    """Safe to share between threads."""

    def __init__(self, clock: Callable[[], datetime]) -> None:
        self._clock = clock
        self._lock = RLock()
        self.untold: list[str] = []
        self._told: dict[str, datetime] = {}

    def add(self, message: str, *, is_news: bool = False) -> None:
        """`is_news` is for an event of its own, which is told even if the like has happened before."""
        with self._lock:
            told = self._told.get(message)
            if message not in self.untold and (is_news or not told or self._clock() - told > _RETELL_AFTER):
                self.untold = [*self.untold, message][-_MOST_UNTOLD:]

    def settle(self, messages: list[str]) -> None:
        """These have been told."""
        with self._lock:
            self.untold = [message for message in self.untold if message not in messages]
            self._told = dict(list(self._told.items())[-_MOST_TOLD:]) | dict.fromkeys(messages, self._clock())

    def take(self) -> list[str]:
        """The untold ones, for a caller that tells them at once."""
        with self._lock:
            self.settle(untold := self.untold)
            return untold

    def withdraw(self, message: str) -> None:
        with self._lock:
            self.untold = [other for other in self.untold if other != message]
