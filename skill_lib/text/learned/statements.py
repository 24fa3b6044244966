"""A message as the statements in it and what stands between them, and what each of those is."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.learned.features import features, outline
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.model import model
from skill_lib.text.sentences import QUESTION_MARKS
from skill_lib.text.terms import CJK

# benchmarks/data/README.md says what each is.
KINDS = (
    *("none", "rule", "like", "health", "self", "who", "detail", "decided", "error", "learned", "wish"),
    *("todo", "step", "done", "event"),
)
TOPICS = (
    *("food", "health", "fitness", "family", "friends", "pets", "home", "work", "study", "money", "travel"),
    *("transport", "tech", "music", "screen", "books", "hobby", "shopping", "admin", "style"),
)
LASTING = ("rule", "like", "health", "self", "who", "decided", "error", "learned", "wish")
OUTSIDE, BEGINS, GOES_ON = range(3)
# A clause is cut from a statement only when this sure. Half a fact is worse than a fact with its preamble.
_SURELY_OUTSIDE, _SURELY_BEGINS = 0.9, 0.8
_AT_A_FULL_STOP = 0.3  # less is needed there, in tidy prose. Hasty sentences lean on each other
_SHORTEST_LEAD_IN = 13  # characters; "By the way," is not worth a cut
_SENTENCE_END = lexicon.pattern(r"(?:[。！？；\n]|[.!?;] )\s*$")
_GOES_ON = lexicon.pattern("(?i){goes_on_in_tidy_prose}")
_CLAUSE_START = lexicon.pattern(
    rf"(?i)(?<=[。！？；，\n])(?![。！？\s”」）])|(?<=[.!?;,] )(?<!\b{{abbreviations}}\. )(?=\S)"
    rf"|(?<=[{CJK}] )(?=[{CJK}])|(?={{opens_a_clause}})"
)


class Reading(NamedTuple):
    """Each figure is a chance, from 0 to 1."""

    kinds: Sequence[float]
    topics: Sequence[float]
    changes: float  # that it changes or ends something said before

    def chance(self, *kinds: str) -> float:
        return sum(self.kinds[KINDS.index(kind)] for kind in kinds)

    @property
    def worth(self) -> float:
        """That it states anything."""
        return 1 - self.kinds[0]

    def likeliest(self, *kinds: str) -> str:
        return max(kinds, key=self.chance)

    @property
    def topic(self) -> str:
        return max(zip(self.topics, TOPICS, strict=True))[1]

    def shares_topic(self, topics: Sequence[float]) -> float:
        return float(sum(map(mul, self.topics, topics)))

    def packed(self) -> str:
        return bytes(round(255 * chance) for chance in (*self.kinds, *self.topics, self.changes)).hex()

    @classmethod
    def unpacked(cls, text: str) -> "Reading":
        chances = [byte / 255 for byte in bytes.fromhex(text)]
        return cls(chances[: len(KINDS)], chances[len(KINDS) : -1], chances[-1])


class Statement(NamedTuple):
    text: str
    reading: Reading
    message: str = ""  # that it stands in


def clauses(message: str) -> list[tuple[int, int]]:
    """Every place where a statement might start or end, as spans."""
    is_tidy = _is_tidy(message)
    found = (match.start() for match in _CLAUSE_START.finditer(message))
    starts = sorted({0, len(message), *(at for at in found if not (is_tidy and _GOES_ON.match(message, at)))})
    return list(pairwise(starts))


def _is_tidy(message: str) -> bool:
    """Whether its writer punctuates, so that the marks can be trusted."""
    return not message[:1].islower() and message.endswith((".", "!", "。", "！", *QUESTION_MARKS))


def clause_features(message: str, spans: list[tuple[int, int]]) -> Iterator[set[str]]:
    seen = [set(), *(features(message[start:end]) for start, end in spans), set()]
    for before, own, after in zip(seen, seen[1:], seen[2:], strict=False):
        yield own | (outline(before, "<") or {"<first"}) | (outline(after, ">") or {">last"})


def parts(message: str) -> list[str]:
    """The message cut into its statements, and the rest of it into sentences."""
    spans = clauses(message)
    if len(spans) < 2:
        return [message.strip()] if message.strip() else []
    found, was_outside = [""], True
    for (start, end), seen in zip(spans, clause_features(message, spans), strict=True):
        clause = message[start:end]
        chances = model("clauses").chances(seen, meaning(clause).vector())
        has_ended = _SENTENCE_END.search(found[-1])
        less = _AT_A_FULL_STOP * bool(has_ended and _is_tidy(message))
        is_outside = chances[OUTSIDE] > _SURELY_OUTSIDE - less
        if is_outside:
            is_new = not was_outside or bool(has_ended)
        elif was_outside:
            is_new = bool(has_ended) or len(found[-1].encode()) >= _SHORTEST_LEAD_IN
        else:
            is_new = chances[BEGINS] > (_SURELY_BEGINS - 2 * less) * (1 - chances[OUTSIDE])
        found[-1:] = [found[-1], clause] if is_new else [found[-1] + clause]
        was_outside = is_outside
    return [part for part in (part.strip().rstrip(",，;； ") for part in found) if part]


def statement_features(text: str, message: str, before: str) -> set[str]:
    """`text` is a part of `message`, which answers the assistant's `before`."""
    earlier, _, later = message.partition(text)
    found = features(text) | outline(features(earlier), "<") | outline(features(later), ">")
    return found | ({"@asked"} if before.rstrip().endswith(QUESTION_MARKS) else set())


def topic_features(text: str, message: str, vector: Sequence[float]) -> tuple[set[str], list[float]]:
    """A part such as "she hates it" has the topic of its message."""
    own, whole = meaning(text), meaning(message or text)
    numbers = [part + around / 2 for part, around in zip(own.vector(), whole.vector(), strict=True)]
    return {*own.stems, *(f"in {stem}" for stem in whole.stems)}, [*numbers, *vector]


def topics_of(text: str, message: str = "", vector: Sequence[float] = ()) -> list[float]:
    return model(f"topics-{mode_of(vector)}").chances(*topic_features(text, message, vector))


def read(text: str, message: str = "", before: str = "", vector: Sequence[float] = ()) -> Reading:
    """`vector` is the text's in the default embedding model, if there is one."""
    seen, numbers = statement_features(text, message, before), [*meaning(text).vector(), *vector]
    return Reading(
        model(f"kinds-{mode_of(vector)}").chances(seen, numbers),
        topics_of(text, message, vector),
        model(f"changes-{mode_of(vector)}").chances(seen, numbers)[1],
    )


@lru_cache(maxsize=512)
def alone(text: str) -> Statement:
    """A line of the notes, which has no message around it."""
    return Statement(text, read(text))


def mode_of(vector: Sequence[float]) -> str:
    return "standard" if len(vector) else "edge"
