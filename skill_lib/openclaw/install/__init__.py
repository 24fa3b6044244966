"""Putting memory-system in place and taking it away. Each step is told to the owner as it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from skill_lib.store.errors import MemorySystemError
from skill_lib.store.places import typed_command
from skill_lib.store.words import Words

Status = Literal["done", "skipped", "warning", "failed"]


class StepResult(NamedTuple):
    step: str
    status: Status
    detail: str


class Steps:
    def __init__(self, words: Words, tell: Callable[[StepResult], None]) -> None:
        self.words = words
        self.results: list[StepResult] = []
        self._tell = tell

    @property
    def has_failure(self) -> bool:
        return any(result.status == "failed" for result in self.results)

    def say(self, phrase: str, **values: object) -> str:
        return self.words.say(f"setup.{phrase}", mem=typed_command(), **values)

    def add(self, step: str, status: Status, phrase: str, **values: object) -> None:
        self.results.append(StepResult(step, status, self.say(phrase, **values)))
        self._tell(self.results[-1])

    @contextmanager
    def trying(self, step: str, failure: str) -> Iterator[None]:
        """A step that fails is reported with its cause, and the next ones still run."""
        try:
            yield
        except MemorySystemError as error:
            self.add(step, "failed", failure, why=error)
