"""Other words for a word, from thesaurus.txt."""

from functools import cache, lru_cache
from pathlib import Path

_FORMS, _KINDS = "=", ">"
_LONGEST_CHINESE_WORD = 4
_ENDINGS = (
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
)


def forms(word: str) -> list[str]:
    """The word and its irregular forms: buy, bought."""
    found = (line[1:] for base in _bases(word) for line in _lines_with(base) if line[0] == _FORMS)
    return next(found, [word])


def synonyms(word: str) -> list[str]:
    """Words of like meaning, in either language. A phrase has `_` between its words."""
    known, lines = _entry(word)
    alike = (other for line in lines if _KINDS not in line for other in line)
    return [other for other in dict.fromkeys(alike) if other != known]


def kinds(word: str) -> list[str]:
    """What a note may say where a question names the category: piano, for instrument."""
    known, lines = _entry(word)
    parted = (
        (line[: line.index(_KINDS)], line[line.index(_KINDS) + 1 :]) for line in lines if _KINDS in line
    )
    return list(dict.fromkeys(kind for names, members in parted if known in names for kind in members))


def chinese_words(run: str) -> list[str]:
    """The words that the thesaurus knows in a run of characters, longest first at each place."""
    found, at = [], 0
    while at < len(run):
        sizes = range(min(_LONGEST_CHINESE_WORD, len(run) - at), 0, -1)
        word = next(filter(_lines_with, (run[at : at + size] for size in sizes)), "")
        if word:
            found.append(word)
        at += len(word) or 1
    return found


def _entry(word: str) -> tuple[str, list[list[str]]]:
    """The form under which a word is listed, and the lines that give its meanings."""
    for base in (*_bases(word), forms(word)[0]):
        if lines := [line for line in _lines_with(base) if line[0] != _FORMS]:
            return base, lines
    return "", []


def _bases(word: str) -> list[str]:
    bases = [word.removesuffix(ending) + mend for ending, mend in _ENDINGS if word.endswith(ending)]
    return bases + [base[:-1] for base in bases[1:] if base[-2:] == base[-1:] * 2]  # "shipped"


@lru_cache(maxsize=512)
def _lines_with(word: str) -> list[list[str]]:
    """Looked up in the file's bytes: a table of all its words would take a search longer than the search."""
    text, wanted, lines = _text(), f" {word} ".encode("utf-8", "replace"), []
    end = 0
    while (at := text.find(wanted, end)) >= 0:
        end = text.index(b"\n", at)
        lines.append(text[text.rindex(b"\n", 0, at) : end].decode().split())
    return [line for line in lines if line[0] != "#"]


@cache
def _text() -> bytes:
    return b" \n ".join([b"", *Path(__file__).with_suffix(".txt").read_bytes().splitlines(), b""])
