"""What an operation must rest on: a quote of the right speaker, which bears on the lines that it names."""

import re
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.reflection.messages import PASTED, Message
from skill_lib.text.learned.links import link
from skill_lib.text.learned.statements import Reading, alone, clauses, read
from skill_lib.text.secrets import MASK
from skill_lib.text.support import NEGATION
from skill_lib.text.terms import content_terms, stands_alone, terms

_QUOTE_CHARS = 300
# Of the changes in our test lives, 95% reach one of these or share a word, and 21% of other pairs do.
_SAME_MATTER, _SAME_TOPIC = 0.02, 0.2
_DENIES_WITHIN = 12  # bytes between a "not" and the quote
_LIKE_MARKS = {mark: f"[{marks}]" for marks in ("'’‘", '"“”', ",，", ":：", "(（", ")）") for mark in marks}


class Unfounded(Exception):
    """Its argument says why, as a key of words/reflect.json."""


class Quote(NamedTuple):
    message: Message
    words: str  # as they were written
    is_owners: bool
    is_trusted: bool = False  # the model's judgement counts for more than the small models'

    @property
    def reading(self) -> Reading:
        return read(self.words, self.message.own, self.message.before)

    def may_state(self, *kinds: str, over: float, or_a_change: bool = False) -> bool:
        """False only if the small models are sure that it states none of these."""
        return self.is_trusted or self.reading.chance(*kinds) + self.reading.changes * or_a_change > over

    def bears_on(self, text: str) -> bool:
        """By the small models' lights. They cannot judge a change, but they can tell nonsense."""
        if self.is_trusted:
            return True
        old, new = alone(text), alone(self.words)
        return (
            bool(content_terms(text) & content_terms(self.message.own))
            or link(old, new).same_matter > _SAME_MATTER
            or self.reading.shares_topic(old.reading.topics) > _SAME_TOPIC
        )


def find_quote(quote: str, part: list[Message], *, or_assistants: bool = False) -> Quote:
    """In the newest message that has it. Spacing, letter case and the width of a mark may differ."""
    pattern = _pattern(quote)
    for message in reversed(part):
        if found := _whole(pattern, message.own):
            if rules.is_quoted(message.own, *found.span()):
                raise Unfounded("not_the_owners")
            if _loses_a_not(message.own, found):
                raise Unfounded("out_of_context")
            return Quote(message, found[0], True)
    for message in reversed(part):
        if found := _whole(pattern, message.reply):
            if not or_assistants:
                raise Unfounded("not_the_owners")
            return Quote(message, found[0], False)
    is_pasted = any(_whole(pattern, message.entry.text) for message in part)
    raise Unfounded("not_the_owners" if is_pasted else "no_quote")


def is_quote_of(quote: str, text: str) -> bool:
    return bool(_whole(_pattern(quote), text))


def _pattern(quote: str) -> re.Pattern[str]:
    bare = "".join(quote.split()).strip(".。,，;；!！…")
    if not terms(quote) or len(quote) > _QUOTE_CHARS or PASTED in quote or MASK in quote:
        raise Unfounded("no_quote")
    return re.compile(r"\s*".join(_LIKE_MARKS.get(each) or re.escape(each) for each in bare), re.IGNORECASE)


def _whole(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return next(
        (found for found in pattern.finditer(text) if stands_alone(text.lower(), *found.span())), None
    )


def _loses_a_not(message: str, quote: re.Match[str]) -> bool:
    """ "allergic to nuts" is no fair quote of "I'm not allergic to nuts"."""
    start = max(start for start, _ in clauses(message) if start <= quote.start())
    lead = message[start : quote.start()].lower()
    return any(len(lead[found.end() :].encode()) <= _DENIES_WITHIN for found in NEGATION.finditer(lead))
