"""Other words for a word, from thesaurus.txt."""

from functools import cache
from pathlib import Path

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
    for base in _bases(word):
        if base in _tables()[0]:
            return _tables()[0][base]
    return [word]


def synonyms(word: str) -> list[str]:
    """Words of like meaning, in either language."""
    meanings = _tables()[1]
    known = next((base for base in (*_bases(word), forms(word)[0]) if base in meanings), "")
    return [other for other in dict.fromkeys(meanings.get(known, ())) if other != known]


def chinese_words(run: str) -> list[str]:
    """The words that the thesaurus knows in a run of characters, longest first at each place."""
    found, at = [], 0
    while at < len(run):
        candidates = (run[at : at + size] for size in range(_LONGEST_CHINESE_WORD, 0, -1))
        word = next((candidate for candidate in candidates if candidate in _tables()[1]), "")
        if word:
            found.append(word)
        at += len(word) or 1
    return found


def _bases(word: str) -> list[str]:
    bases = [word.removesuffix(ending) + mend for ending, mend in _ENDINGS if word.endswith(ending)]
    return bases + [base[:-1] for base in bases[1:] if base[-2:] == base[-1:] * 2]  # "shipped"


@cache
def _tables() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    irregular: dict[str, list[str]] = {}
    meanings: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        words = line.split()
        if line.startswith("="):
            irregular.update(dict.fromkeys(words[1:], words[1:]))
        elif not line.startswith("#"):
            for word in words:
                meanings[word] = meanings.get(word, []) + words
    return irregular, meanings
