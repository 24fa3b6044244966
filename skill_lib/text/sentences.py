"""What a message is made of, and what kind it is: a question, small talk, or something to say."""

import re
from functools import cache

from skill_lib.text import lexicon
from skill_lib.text.budget import both_ends
from skill_lib.text.terms import fold, is_cjk

QUESTION_MARKS = ("?", "？")
_SENTENCE_END = lexicon.pattern(r"(?<=[。！？；])|(?<=[.!?])\s+|\n+")
_STATEMENT_END = lexicon.pattern(r"[.!;] |[。！；]")
_OFF_THE_RECORD = lexicon.pattern("(?im){off_the_record}")
_OWN_END_CHARS = 2_000  # further inside a message, the words were pasted
_LONGEST_BARE_QUESTION = 120  # a longer one tends to tell something on its way
_LONGEST_SMALL_TALK = 80  # characters, whatever its words


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def is_question(text: str) -> bool:
    return bool(lexicon.pattern(r"(?i)[?？]\W*$|{question}").search(text))


def is_bare_question(text: str) -> bool:
    """A question that tells nothing."""
    return len(text) <= _LONGEST_BARE_QUESTION and is_question(text) and not _STATEMENT_END.search(text)


def is_small_talk(text: str) -> bool:
    """True for "ok, thanks", "go ahead" or a lone emoji."""
    return _is_only(text, "pleasantries", "go_ahead")


def is_go_ahead(text: str) -> bool:
    """Small talk that sends the agent on with its task, such as "carry on"."""
    return is_small_talk(text) and not _is_only(text, "pleasantries")


def is_off_the_record(text: str) -> bool:
    """Whether the writer asks that this not be kept."""
    return bool(_OFF_THE_RECORD.search(both_ends(text, _OWN_END_CHARS)))


def goes_off_the_record(text: str) -> bool:
    """Whether it asks that and tells nothing yet, so that it must mean the next message."""
    rest, requests = _OFF_THE_RECORD.subn(" ", text) if len(text) <= _LONGEST_SMALL_TALK else (text, 0)
    return bool(requests) and _is_only(rest, "pleasantries", "leads_in")


def _is_only(text: str, *sections: str) -> bool:
    if len(text) > _LONGEST_SMALL_TALK:
        return False
    spaced, unspaced = _vocabulary(sections)
    rest = unspaced.sub(" ", re.sub("['’]", "", fold(text)))
    return set(re.findall(r"[^\W_]+", rest)) <= spaced


@cache
def _vocabulary(sections: tuple[str, ...]) -> tuple[set[str], re.Pattern[str]]:
    known = {word for section in sections for word in lexicon.words(section)}
    return known, re.compile("|".join(sorted(filter(is_cjk, known), key=len, reverse=True)))
