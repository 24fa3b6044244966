"""Which lines are worth a place in core, decided without a language model."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from skill_lib.capture.judge import Judge
from skill_lib.notes.entries import wording
from skill_lib.search.citations import Citation, plain
from skill_lib.search.hits import Trait
from skill_lib.search.names import labels
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.learned.statements import LASTING
from skill_lib.text.secrets import MASK
from skill_lib.text.sentences import is_small_talk, sentences
from skill_lib.text.terms import content_terms, fold, is_cjk, terms

FACT_BYTES = 300  # five of these leave a quarter of core for what the owner put there
_LEAST_TERMS = 2
# What each sign adds to the judge's opinion of a line, which is from 0 to 1.
_LASTING_TAG, _SETTLED, _CHANGE, _FIGURE, _SUBSTANCE, _ROUTINE = 1.0, 0.6, 0.5, 0.2, 0.4, -1.0
_FULL_SUBSTANCE = 8  # terms
# Lower fills core on a day of chores; higher leaves a working day with fewer than three facts.
_LEAST_SCORE = 0.3
_LEAST_WORTH_IN_CHAT = 0.7  # most of what is typed is a request or chatter
_SAME_TERMS = 0.8

_LASTING_TAGS = ("decision", "learning", "entity", "architecture", "master", "insight", "mistake")
_SETTLES = lexicon.pattern("{settled}")
_TO_DO = lexicon.pattern(r"(?i)\[ ?\]|☐|{to_do}")


class Fact(NamedTuple):
    text: str
    line: Citation  # that bears it out


def ranked(lines: list[Citation], history: Iterable[Citation], judge: Judge) -> list[tuple[float, Citation]]:
    """Statements among `lines`, best first. `history` shows which of them are written every day."""
    shapes = Counter(line.shape for line in history)
    said = [line for line in lines if _is_statement(line)]
    scored = []
    for line in said:
        worth = judge.read(line.text).reading.chance(*LASTING)
        if line.source.startswith(layout.CONVERSATIONS) and worth < _LEAST_WORTH_IN_CHAT:
            worth = -1.0
        signs = (
            _LASTING_TAG * (line.tag in _LASTING_TAGS),
            _SETTLED * bool(_SETTLES.search(fold(line.text))),
            _CHANGE * bool(line.traits & Trait.CHANGE),
            _FIGURE * bool(line.traits & (Trait.NUMBER | Trait.TIME)),
            _SUBSTANCE * min(len(content_terms(line.text)) / _FULL_SUBSTANCE, 1),
            _ROUTINE * (shapes[line.shape] > 2),
        )
        scored.append((worth + sum(signs) * (worth >= 0), line))
    return sorted(scored, key=lambda pair: -pair[0])


def picked(scored: list[tuple[float, Citation]]) -> Iterable[Fact]:
    """The good lines in the owner's own words, each with the subject that its heading gave it.

    What was said in chat is not among them: capture has given it a home, from which the brief takes it.
    """
    for score, line in scored:
        if score >= _LEAST_SCORE and not line.traits & Trait.SAID and (text := _shortened(line)):
            subject = next((label for label in labels(line)[-1:] if fold(label) not in fold(text)), "")
            colon = "：" if is_cjk(subject) else ": "
            yield Fact(f"{subject}{colon}{text}" if subject else text, line)


def repeats(text: str, known: Iterable[str]) -> bool:
    """Whether one of `known` says this already. A new figure is always news."""
    words = set(terms(text))
    figures = {word for word in words if any(map(str.isdigit, word))}
    for other in known:
        theirs = set(terms(other))
        overlaps = words and figures <= theirs and len(words & theirs) >= _SAME_TERMS * len(words)
        if overlaps or wording(text) == wording(other):
            return True
    return False


def _is_statement(line: Citation) -> bool:
    if line.traits & (Trait.HEADING | Trait.ASKS) or _TO_DO.match(line.text) or MASK in line.text:
        return False
    return len(content_terms(line.text)) >= _LEAST_TERMS and not is_small_talk(line.text)


def _shortened(line: Citation) -> str:
    """As many whole sentences as fit; half a sentence could say the opposite."""
    text = ""
    for sentence in sentences(line.quote if line.is_row else plain(line.text)):
        if len((text + sentence).strip().encode()) > FACT_BYTES:
            break
        text += sentence + " " * sentence[-1].isascii()
    return text.strip()
