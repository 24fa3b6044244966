"""What a prompt wants of the memory."""

from collections.abc import Sequence
from typing import NamedTuple

from skill_lib.text.learned.features import features
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.model import model
from skill_lib.text.learned.statements import mode_of


class Intent(NamedTuple):
    """Chances, which add up to 1. benchmarks/data/README.md says what each is."""

    quiet: float
    fact: float
    answer: float
    implicit: float
    task: float
    due: float
    period: float
    followup: float
    last: float


def intent_of(prompt: str, vector: Sequence[float] = ()) -> Intent:
    return Intent(*model(f"intents-{mode_of(vector)}").chances(*intent_features(prompt, vector)))


def intent_features(prompt: str, vector: Sequence[float]) -> tuple[set[str], list[float]]:
    words = meaning(prompt)
    return features(prompt) | {f"{min(len(words.words), 8)} words"}, [*words.vector(), *vector]
