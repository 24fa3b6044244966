"""Whether a text that a language model wrote rests on the words that it was shown."""

import re

from skill_lib.text import lexicon
from skill_lib.text.terms import fold, rough_stem, terms

NEGATION = lexicon.pattern("{negation}")
_FIGURE = lexicon.pattern(r"\d+(?:[.:]\d+)*|{figure}")
_NAME = re.compile(r"(?<=[^.] )[A-Z][A-Za-z]+|(?<=[^\x00-\x7f])[A-Za-z]{2,}")
_ADDRESS = re.compile(r"(?a)\w[\w-]*(?:[.@/:]+[\w-]{2,})+")  # of a site, a mailbox or a file


def stems_of(text: str) -> set[str]:
    return {rough_stem(term) for term in terms(text)}


def has_words_of(text: str, source: str, share: float) -> bool:
    stems = stems_of(text)
    return bool(stems) and len(stems & stems_of(source)) >= share * len(stems)


def invents(text: str, source: str) -> bool:
    """Whether it has a figure, a name or an address that the source has not."""
    known = fold(source)
    return not set(_FIGURE.findall(fold(text))) <= set(_FIGURE.findall(known)) or any(
        fold(name) not in known for pattern in (_NAME, _ADDRESS) for name in pattern.findall(text)
    )
