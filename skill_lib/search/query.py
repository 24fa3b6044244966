"""A question as search terms. Whatever the owner typed is text, never search syntax."""

import re
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from skill_lib.text import lexicon, thesaurus
from skill_lib.text.budget import both_ends
from skill_lib.text.learned.meaning import Meaning, meaning
from skill_lib.text.periods import Period, split_dates
from skill_lib.text.sentences import QUESTION_MARKS, sentences
from skill_lib.text.spelling import with_signs_spelled
from skill_lib.text.terms import STOP_WORDS, bigrams, is_cjk, phrases, runs

# In a pasted document the question stands at the start or the end. More is slower and no better.
_END_CHARACTERS = 400
_SHORT_QUERY_WORDS = 32  # past this, looser matches add only noise and time
_STEM_LETTERS = 5
_LOOK_UP_WORDS = 3

# What a match counts for, beside one on the very word.
SHARES = {"word": 1.0, "character": 0.55, "synonym": 0.9, "kind": 0.9, "stem": 0.6, "figure": 1.0}
_NAME, _PAIR = 1.25, 0.7  # a word that the language lacks, and a pair of characters, which overlaps the next

_FIGURE = lexicon.pattern(r"(?a)(?<![\d.])\d{1,9}(?:[-./:]\d{1,9}){1,5}(?!\d)")
_FRAMING = lexicon.pattern("{asks_to_recall}")


class Term(NamedTuple):
    match: str  # an FTS5 expression
    kind: str  # a key of SHARES
    word: str  # the query's word that it stands for; a line scores once for each word


class Query(NamedTuple):
    text: str
    terms: list[Term]
    periods: list[Period]
    words: list[str]  # content words and CJK phrases
    looks_back: bool  # it names a period that is over
    asks: bool  # a question, a call to remember, or bare keywords
    asks_when: bool
    asks_amount: bool
    asks_how: bool
    stress: dict[str, float]  # of each term's word. "Thing" may be rare in the notes, and still says little
    signs: int  # of its meaning


def parse_query(text: str, today: date) -> Query:
    text = typed_ends(text)
    undated, periods = split_dates(text, today)
    typed = runs(_FRAMING.sub(" ", undated))
    words = [
        word for run in typed for word in (phrases(run) if is_cjk(run) else [run]) if word not in STOP_WORDS
    ]
    terms = _terms(words or ([] if periods else runs(text)))
    if periods:  # a line may name the date itself: "due 19 Nov"
        named = [run for run in runs(text) if not is_cjk(run) and run not in {*typed, *STOP_WORDS}]
        named += [
            pair
            for run in runs(text)
            if is_cjk(run)
            for pair in bigrams(run)
            if pair not in undated and _has("{month_mark}$", pair)
        ]
        terms += [Term(f'"{word}"', "character", word) for word in named if not _FRAMING.search(word)]
    if len(typed) <= _SHORT_QUERY_WORDS:
        for pair in pairwise(typed):  # "roll back"
            if (word := next((word for word in pair if word in words), "")) and "".join(pair).isascii():
                terms += _synonyms("_".join(pair), word)
    terms += map(_in_order, _FIGURE.findall(text))
    is_look_up = words == typed and sum(len(bigrams(w)) if is_cjk(w) else 1 for w in words) <= _LOOK_UP_WORDS
    sense = meaning(" ".join(words))
    return Query(
        text,
        list(dict.fromkeys(terms)),
        periods,
        words,
        looks_back=any(period.any_year or period.last < today for period in periods),
        asks=is_look_up or _has(r"\?|{question_word}", undated) or bool(_FRAMING.search(undated)),
        asks_when=_has("{asks_when}", undated),
        asks_amount=_has("{asks_amount}", undated),
        asks_how=_has("{asks_how}", undated),
        stress=_stress(sense, [term.word for term in terms]),
        signs=sense.signs if sense.words else 0,
    )


def _stress(sense: Meaning, words: list[str]) -> dict[str, float]:
    known = {
        part: word.rarity**0.5
        for word in sense.words
        if word.signs
        for part in ((*word.text, *bigrams(word.text)) if is_cjk(word.text) else [word.text])
    }
    return {word: _PAIR * known.get(word, 1.0) if is_cjk(word) else known.get(word, _NAME) for word in words}


def typed_ends(text: str) -> str:
    # A console can hand over half a character.
    return both_ends(text, _END_CHARACTERS).encode("utf-8", "replace").decode()


def key_sentence(prompt: str) -> str:
    """The sentence of a longer message that says what is wanted: its last question, or else its end."""
    said = sentences(both_ends(prompt, _END_CHARACTERS))
    return ([sentence for sentence in said if sentence.endswith(QUESTION_MARKS)] or said or [""])[-1]


def _in_order(figure: str) -> Term:
    """2026.4.10 and 2026.10.4 have the same numbers."""
    parts = re.split(r"\D", figure)
    spellings = [" ".join(parts), "v" + " ".join(parts)]
    if len(parts) == 3 and len(parts[0]) == 4:  # as a date, it may be written with or without zeros
        spellings += [" ".join(f"{int(part):0{width}}" for part in parts) for width in (1, 2)]
    return Term(_any_of(list(dict.fromkeys(spellings))), "figure", figure)


def _has(template: str, text: str) -> bool:
    return bool(lexicon.pattern(template).search(text))


def _terms(words: list[str]) -> list[Term]:
    exact: list[Term] = []
    loose: list[Term] = []
    for word in dict.fromkeys(words):
        if is_cjk(word):
            exact += [Term(f'"{pair}"', "word", pair) for pair in bigrams(word)]
            loose += [Term(f'"{character}"', "character", character) for character in word if len(word) > 1]
            for known in thesaurus.chinese_words(word):
                loose += _synonyms(known, known[:2])
        else:
            exact.append(Term(_any_of(thesaurus.forms(word)), "word", word))
            loose += _synonyms(word, word)
            if len(word) > _STEM_LETTERS and word.isalpha():
                loose.append(Term(f'"{word[: max(_STEM_LETTERS, len(word) - 4)]}"*', "stem", word))
    return exact + loose if len(exact) <= _SHORT_QUERY_WORDS else exact


def _synonyms(word: str, stands_for: str) -> list[Term]:
    groups = {"synonym": thesaurus.synonyms(word), "kind": thesaurus.kinds(word)}
    return [Term(_any_of(group), kind, stands_for) for kind, group in groups.items() if group]


def _any_of(words: list[str]) -> str:
    return " OR ".join('"{}"'.format(" ".join(bigrams(word)) if is_cjk(word) else word) for word in words)


def index_words(text: str) -> str:
    """A text as the index reads it: a CJK run becomes its pairs, in order, and then its characters."""
    if text.isascii():
        return with_signs_spelled(text)
    words: list[str] = []
    for run in runs(text):
        words += [*bigrams(run), *run] if len(run) > 1 and is_cjk(run) else [run]
    return " ".join(words)
