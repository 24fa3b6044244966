"""Facts that a language model words: the question, and the check of each answer."""

import json
import re

from skill_lib.capture.model import BETTER_MODEL, BadReply, closed_object, listed
from skill_lib.notes.entries import flatten
from skill_lib.search.citations import Citation, plain
from skill_lib.search.names import labels
from skill_lib.store.words import Words
from skill_lib.text.budget import clip
from skill_lib.text.support import NEGATION, has_words_of, invents, stems_of
from skill_lib.text.terms import fold
from skill_lib.upkeep.checkpoint.picking import FACT_BYTES, Fact

MOST_FACTS = 5
MOST_LINES = 40  # with the next, it keeps a prompt within a small local model's context
_LINE_CHARS = 200
# The share of a fact's terms that its line must hold. Lower admits freer wording, and more invention.
_SUPPORT = 0.75

_FACT = closed_object(line={"type": "integer"}, fact={"type": "string"})
SCHEMA = closed_object(facts={"type": "array", "items": _FACT, "maxItems": MOST_FACTS})


def prompt_for(lines: list[Citation], words: Words) -> str:
    """As JSON strings, so that no note can pose as part of the instructions."""
    quoted = [json.dumps(_shown(line), ensure_ascii=False) for line in lines]
    return words.render("checkpoint-prompt.txt", lines=quoted, most=MOST_FACTS)


def read_answer(answer: str, lines: list[Citation]) -> tuple[list[Fact], int]:
    """The supported facts, and how many others there were. Raises `Unavailable` for any other answer."""
    try:
        cited = [(flatten(claim["fact"]), int(claim["line"])) for claim in listed(answer, "facts")]
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise BadReply("The model's answer is not the JSON that was asked for.", BETTER_MODEL) from error
    facts = [
        Fact(text, lines[number - 1])
        for text, number in cited
        if 0 < number <= len(lines) and is_supported(text, _shown(lines[number - 1]))
    ]
    return facts, len(cited) - len(facts)


def is_supported(fact: str, line: str) -> bool:
    """Mostly the line's words, with no figure or name of its own, and no "not" gained or lost."""
    stems = stems_of(fact)
    if len(stems) < 2 or len(fact.encode()) > FACT_BYTES:
        return False
    # Only the clauses that the fact draws on: another part of the line may deny something else.
    parts = re.split(r"[,;.!?。] |[,;。!]", fold(line))
    is_denied = any(NEGATION.search(part) for part in parts if len(stems_of(part) & stems) > 1)
    return (
        has_words_of(fact, line, _SUPPORT)
        and not invents(fact, line)
        and bool(NEGATION.search(fold(fact))) == is_denied
    )


def _shown(line: Citation) -> str:
    return ": ".join([*labels(line)[-1:], clip(plain(line.text), _LINE_CHARS)])
