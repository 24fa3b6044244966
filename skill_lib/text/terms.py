"""The words that say what a text is about, and how two texts are compared.

Chinese, Japanese and Korean are not segmented: a run of their characters stands as its
overlapping pairs, which needs no dictionary and finds a word inside any sentence.
"""

import re
import unicodedata
from functools import cache, lru_cache

from skill_lib.text import lexicon
from skill_lib.text.spelling import plainly_spelled, with_signs_spelled

# Kana, Han (extension A, unified, compatibility, the supplementary planes) and Hangul.
CJK = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7a3\U00020000-\U000323af"
HAN = "\u4e00-\u9fff"
_CJK_RUN = lexicon.pattern(f"([{CJK}]+)")
_WORD = lexicon.pattern(r"[^\W_]+")
_CLITIC = lexicon.pattern("{clitics}")
# A letter of a script that puts spaces between words: not CJK, Thai, Lao, Burmese or Khmer.
_LETTER = rf"[^\W\d_{CJK}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_IN_NUMBER = r"(?<=\d)\d|(?<=\d)[.,]\d|(?<=\d[.,])\d"
_INSIDE_AT_START = lexicon.pattern(rf"(?<={_LETTER})(?:{_LETTER}|\d)|{_IN_NUMBER}")
_INSIDE_AT_END = lexicon.pattern(rf"(?<={_LETTER}){_LETTER}|{_IN_NUMBER}|(?<=\d){_LETTER}+\d")
_LATIN = lexicon.pattern("[a-z0-9]")


STOP_WORDS = lexicon.words("stop_words")
_KEPT = lexicon.words("holds_a_grammar_word")
_GRAMMAR = lexicon.words("grammar_words")
_LONGEST = max(map(len, _GRAMMAR))
_STEM_LETTERS = 5
_FIRST_CHARACTERS = frozenset(word[0] for word in _GRAMMAR | _KEPT)


def fold(text: str) -> str:
    """Text with width, compatibility forms and letter case made uniform."""
    return unicodedata.normalize("NFKC", text).casefold()


def squash(text: str) -> str:
    """`fold`, without white space."""
    return "".join(fold(text).split())


def is_cjk(text: str) -> bool:
    """Whether the text holds any Chinese, Japanese or Korean character."""
    return not text.isascii() and _CJK_RUN.search(text) is not None


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether that span is no part of a longer word or number. Chinese may touch it, and a unit a number."""
    return not (_INSIDE_AT_START.match(text, start) or _INSIDE_AT_END.match(text, end))


def runs(text: str) -> list[str]:
    """The plainly spelled words and unbroken CJK runs of a text, in order, stop words included."""
    found: list[str] = []
    text = _CLITIC.sub("", with_signs_spelled(plainly_spelled(fold(text))))
    for position, part in enumerate([text] if text.isascii() else _CJK_RUN.split(text)):
        if position % 2:
            found.append(part)
        else:
            found += _WORD.findall(part)
    return found


def phrases(run: str) -> list[str]:
    """What is left of a CJK run when it is cut at its grammar words."""
    found: list[str] = []
    start = at = 0
    while at < len(run):
        if run[at] not in _FIRST_CHARACTERS:
            at += 1
        elif run[at : at + 2] in _KEPT:
            at += 2
        else:
            sizes = range(min(_LONGEST, len(run) - at), 0, -1)
            size = next((n for n in sizes if run[at : at + n] in _GRAMMAR), 0)
            if size:
                found.append(run[start:at])
                start = at + size
            at += size or 1
    found.append(run[start:])
    return [phrase for phrase in found if phrase]


def bigrams(run: str) -> list[str]:
    """The overlapping pairs of a run; a lone character stands for itself."""
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


def rough_stem(term: str) -> str:
    """The same for most forms of an English word: "invoices", "invoiced"."""
    return term.removesuffix("s")[:_STEM_LETTERS]


def terms(text: str) -> list[str]:
    """Content words and CJK bigrams, in order and with repeats."""
    found: list[str] = []
    for run in runs(text):
        if is_cjk(run):
            for phrase in phrases(run):
                found += bigrams(phrase)
        elif run not in STOP_WORDS:
            found.append(run)
    return found


def content_terms(text: str) -> set[str]:
    """The terms that say something in particular."""
    return {term for term in terms(text) if not is_generic(term)}


def is_generic(phrase: str) -> bool:
    """Whether anyone's notes could hold this: "Next steps", "meeting went well"."""
    known = _generic_words()
    return all(
        word in known or word.removesuffix("s") in known or word.isdigit() for word in fold(phrase).split()
    )


def name_key(spelling: str) -> str:
    """order-sync and "Order Sync" are one name."""
    return re.sub(r"[-_\s]+", " ", fold(spelling)).strip()


@lru_cache(maxsize=4_096)
def mention(spelling: str, *, loosely: bool = True) -> re.Pattern[str]:
    """Finds a name in folded text, as a whole word, though Chinese may touch it.

    `loosely` also finds its plural, and its words run together.
    """
    key = name_key(spelling)
    first, *rest = map(re.escape, key.split(" "))
    # The look-behind stands after the first word, so that the search can skip ahead to that word.
    start = f"(?<![a-z0-9]{first})" if _LATIN.match(key) else ""
    end = "s?" * loosely + "(?![a-z0-9])" if _LATIN.match(key[-1:]) else ""
    return re.compile(("[-_ ]" + "?" * loosely).join([first + start, *rest]) + end)


@cache
def _generic_words() -> frozenset[str]:
    return STOP_WORDS.union(
        lexicon.words("generic_words"), lexicon.table("months"), lexicon.table("weekdays")
    )
