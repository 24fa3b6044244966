"""Whether a message is worth keeping, and as what: a linear model that benchmarks/train_judge.py fits."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from skill_lib.search.semantic import DEFAULT_MODEL
from skill_lib.search.semantic.models import Embedder
from skill_lib.store.errors import Unavailable
from skill_lib.text import lexicon
from skill_lib.text.sentences import QUESTION_MARKS
from skill_lib.text.terms import CJK

TAGS = ("preference", "instruction", "decision", "error", "learning", "entity", "feature")
# Weights are stored as whole numbers of this.
WEIGHT_UNIT = 0.01
BIAS = "#bias"
# Higher means less junk and more misses. A miss is still in the conversation log; junk is in every brief.
# Each is where held-out precision levels off, since other people write less like our set than its folds do.
THRESHOLDS = {"edge": 0.96, "standard": 0.98}
# From here up, standard mode also keeps what edge mode would: the two seldom make the same mistake.
SECOND_OPINION = 0.9
# Missing the owner's allergy costs more than keeping a joke about one.
_VITAL, _VITAL_THRESHOLD = lexicon.pattern("(?i){vital}"), 0.7
MODEL_FOLDER = Path(__file__).with_name("model")
# A Chinese character is a token of its own, so no dictionary is needed.
_TOKEN = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:'[a-z]+)?|[^\s\w-]")
_LONGEST_CUE = 5


class Verdict(NamedTuple):
    worth: float  # 0 to 1
    tag: str  # the likeliest, if it is kept
    keep: bool


class Judge:
    """If the embedding model fails, it says so through `warn` and goes on without it."""

    def __init__(self, embedder: Embedder | None = None, warn: Callable[[str], object] = str) -> None:
        self._warn = warn
        # The weights of one model's vectors mean nothing for another's.
        self._embedder = embedder if embedder and embedder.name == DEFAULT_MODEL else None

    @property
    def mode(self) -> str:
        return "standard" if self._embedder else "edge"

    def verdicts(self, messages: Sequence[tuple[str, str]]) -> list[Verdict]:
        """A verdict for each pair of the owner's words and the assistant's message before them."""
        vectors = None
        try:
            if self._embedder and messages:
                vectors = self._embedder.embed([text for text, _ in messages])
        except Unavailable as error:
            self._warn(f"Facts are judged without the embedding model. {error}")
            self._embedder = None
        scores = [_summed(self.mode, [BIAS, *features(*message)]) for message in messages]
        if vectors is not None:
            scores = (vectors @ _vector_weights(vectors.shape[1]) + scores).tolist()
        return [self._verdict(row, *message) for row, message in zip(scores, messages, strict=True)]

    def worth(self, texts: Sequence[str]) -> list[float]:
        return [verdict.worth for verdict in self.verdicts([(text, "") for text in texts])]

    def _verdict(self, scores: list[float], text: str, before: str) -> Verdict:
        """Each score is a tag's log-odds against keeping nothing."""
        odds = sum(math.exp(min(score * WEIGHT_UNIT, 50)) for score in scores)
        worth = odds / (1 + odds)
        threshold = _VITAL_THRESHOLD if _VITAL.search(text) else THRESHOLDS[self.mode]
        keep = worth >= threshold
        if not keep and self._embedder and worth >= SECOND_OPINION:
            keep = Judge().verdicts([(text, before)])[0].keep
        return Verdict(worth, TAGS[scores.index(max(scores))], keep)


def _summed(mode: str, names: Iterable[str]) -> list[float]:
    table, rows = _table(mode), []
    for start in (f"{name}\t".encode("utf-8", "replace") for name in names):
        at = bisect_left(table, start)
        if at < len(table) and table[at].startswith(start):
            rows.append(table[at][len(start) :].split())
    return [sum(map(int, column)) for column in zip(*rows, strict=True)]


@cache
def _vector_weights(size: int) -> list[list[float]]:
    return [_summed("standard", [f"#{dimension}"]) for dimension in range(size)]


@cache
def _table(mode: str) -> list[bytes]:
    """A line for each feature: its name, a tab and its weights. A dict would cost the worker 1.5 MB more."""
    return sorted((MODEL_FOLDER / f"{mode}.tsv").read_bytes().splitlines())


def features(text: str, before: str = "") -> set[str]:
    """What the judge sees: words and their pairs, and the same for cues (`@wish`), which fit new wording."""
    written = _tokens(text)
    words = ["0" if token[0].isdigit() else token.lower() for token in written]
    shape = list(_shape(written))
    cues = {mark for mark in shape if mark.startswith("@")}
    found = {*words, *cues}
    for sequence in (words, shape):
        found.update(map(" ".join, pairwise(["^", *sequence, "$"])))
    found.update(map("+".join, combinations(sorted(cues), 2)))
    found.update(f"~{word[:5]}" for word in words if len(word) > 4)
    if before:
        found.add("@asked" if before.rstrip().endswith(QUESTION_MARKS) else "@told")
    return found


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).replace("’", "'").replace("。", "."))


def _shape(tokens: list[str]) -> Iterator[str]:
    """The tokens with each cue, name, number and past tense replaced by its class."""
    lowered = [token.lower() for token in tokens]
    at = 0
    while at < len(tokens):
        phrases = (tuple(lowered[at : at + size]) for size in range(_LONGEST_CUE, 0, -1))
        phrase = next(filter(_cues().__contains__, phrases), None)
        if phrase:
            yield _cues()[phrase]
        elif tokens[at][0].isdigit():
            yield "@number"
        elif tokens[at][0].isupper() and at and tokens[at - 1] not in ".!?":
            yield "@name"
        elif len(tokens[at]) > 4 and tokens[at].endswith("ed"):
            yield "@past"
        else:
            yield {"?": "@question", '"': "@quote", "“": "@quote"}.get(tokens[at], lowered[at])
        at += len(phrase) if phrase else 1


@cache
def _cues() -> dict[tuple[str, ...], str]:
    lines = (MODEL_FOLDER / "cues.txt").read_text(encoding="utf-8").splitlines()
    classes = (line.split(": ") for line in lines if line and not line.startswith("#"))
    return {tuple(_tokens(phrase)): f"@{name}" for name, phrases in classes for phrase in phrases.split(", ")}
