"""Texts as the words that could name a subject. Chinese is cut by jieba, which is loaded only here."""

import io
import logging
import re
import tempfile
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.terms import is_generic, phrases

_HAN = re.compile("[\u4e00-\u9fd5]+")
_NOT_PROSE = re.compile(r"\S+://\S+|(?<![\w./-])[\w./-]{1,200}\.md\b|['’][a-z]{1,2}\b", re.ASCII)
_TOKEN = re.compile(r"[\u4e00-\u9fd5]+|[A-Za-zÀ-ɏ][A-Za-zÀ-ɏ0-9]*(?:[-_.][A-Za-z0-9]+)*|\d\w*|\S", re.ASCII)
_INFLECTED = re.compile(r"[a-z]{2,}(?:[^e]ed|ly)|[a-z]{1,2}|\w*\d{3}.*")
# jieba's parts of speech. Its verbs hold many a subject, such as "renovate", and those are the rarer ones.
_NOUNS, _VERBS, _MODIFIERS = ("n", "vn", "j", "l", "s"), ("v",), ("a", "b", "q", "zg", "g", "k")
_CORPUS_WORDS = 60_101_967  # from which jieba's dictionary was counted
_COMMON_VERB = 2_000  # uses in that corpus
_GRAMMAR = lexicon.words("grammar_characters")
# Two words are one when this share of the rarer one's uses are beside the other. Lower joins loose pairs.
_COHESION = 0.6


class Token(NamedTuple):
    text: str
    alone: bool  # may name a subject by itself
    joins: bool  # may be half of one, as "bag" is of "vacuum bag"


def subjects_in(texts: list[str]) -> list[list[str]]:
    """For each text, its nouns as written. Pairs that these texts keep together count as one word."""
    texts = [_NOT_PROSE.sub(" ; ", unicodedata.normalize("NFKC", text)) for text in texts]
    cut = _chinese_cutter("\n".join(texts))
    tokenised = [[t for part in _TOKEN.findall(text) for t in _tokens(part, cut)] for text in texts]
    uses = Counter(token.text.lower() for tokens in tokenised for token in tokens)
    pairs = Counter(_pair(*pair) for tokens in tokenised for pair in pairwise(tokens) if _may_join(*pair))
    compounds = {
        pair
        for pair, count in pairs.items()
        if count > 1 and count >= _COHESION * min(map(uses.__getitem__, pair))
    }
    return [list(_words(tokens, compounds)) for tokens in tokenised]


def _words(tokens: list[Token], compounds: set[tuple[str, str]]) -> Iterator[str]:
    for token in tokens:
        if token.alone:
            yield token.text
    for first, second in pairwise(tokens):
        if first.joins and second.joins and _pair(first, second) in compounds:
            yield ("" if _HAN.match(first.text) else " ").join((first.text, second.text))


def _pair(first: Token, second: Token) -> tuple[str, str]:
    return first.text.lower(), second.text.lower()


def _may_join(first: Token, second: Token) -> bool:
    if not (first.joins and second.joins) or first.text.isascii() != second.text.isascii():
        return False
    return len(first.text) > 1 and (second.alone or len(second.text) == 1)


def _tokens(part: str, cut: Callable[[str], list[Token]]) -> list[Token]:
    return cut(part) if _HAN.match(part) else _latin(part)


@cache
def _latin(word: str) -> list[Token]:
    bare = re.sub(r"(?<=...)(?:ing|es)$", "", word)
    everyday = any(map(is_generic, (word, bare, f"{bare}e", bare[:-1] if bare != word else word)))
    is_noun = word[0].isalpha() and len(word) > 1 and not everyday and not _INFLECTED.fullmatch(word)
    return [Token(word, is_noun, is_noun)]


def _chinese_cutter(text: str) -> Callable[[str], list[Token]]:
    runs = set(_HAN.findall(text))
    if not runs:
        return lambda run: []
    tokenizer, dictionary = _tokenizer_for(runs)

    @cache
    def token(word: str) -> Token:
        uses, kind = dictionary.get(word, (0, "" if _GRAMMAR.intersection(word) else "n"))
        if is_generic(word) or word in _GRAMMAR or phrases(word) != [word]:
            return Token(word, False, False)
        is_rare_verb = kind in _VERBS and uses < _COMMON_VERB and word[0] not in _GRAMMAR
        alone = len(word) > 1 and (kind.startswith(_NOUNS) or is_rare_verb)
        return Token(word, alone, kind.startswith(_NOUNS + _VERBS + _MODIFIERS))

    return cache(lambda run: [token(word) for word in tokenizer.cut(run)])


def _tokenizer_for(runs: set[str]) -> tuple[Any, dict[str, tuple[int, str]]]:
    """jieba with only the words that can occur in these runs, which takes a third of the time and memory."""
    with warnings.catch_warnings():  # of its string escapes and of pkg_resources
        warnings.simplefilter("ignore")
        import jieba  # 170 ms, which English notes never pay

    jieba.setLogLevel(logging.WARNING)
    starts = {start for run in runs for start in (*run, *map(add, run, run[1:]))}
    with io.TextIOWrapper(jieba.Tokenizer().get_dict_file(), "utf-8") as whole:
        entries = [entry for entry in whole if entry[:2].rstrip() in starts]
    dictionary = {word: (int(uses), kind) for word, uses, kind in map(str.split, entries)}
    # One entry stands for all the others, so that each word keeps its share of the corpus.
    entries.append(f"- {_CORPUS_WORDS - sum(uses for uses, _ in dictionary.values())}\n")
    with tempfile.TemporaryDirectory() as folder:  # for jieba's cache of it too
        Path(folder, "dict.txt").write_text("".join(entries), "utf-8")
        tokenizer = jieba.Tokenizer(Path(folder, "dict.txt"))
        tokenizer.tmp_dir = folder
        tokenizer.initialize()
    return tokenizer, dictionary
