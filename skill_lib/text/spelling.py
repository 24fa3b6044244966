"""Spellings of one word that a search should not tell apart, and signs that it should."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from skill_lib.text import lexicon

# Latin letters that Unicode does not split into a letter and an accent.
_LETTERS = {
    "ł": "l",
    "ø": "o",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "ı": "i",
    "ŧ": "t",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
}
_ACCENTED = lexicon.pattern("[\u00df-\u024f\u1e00-\u1eff][\u0300-\u036f]*|(?<=[a-z])[\u0300-\u036f]+")
_SIGNED = lexicon.pattern(r"(?ai)(?<![\w+#&])([a-z])(?:(\+\+)|#)(?![a-z+#])")


def plainly_spelled(folded: str) -> str:
    """Lower-case text in simplified characters, and in Latin letters with no accents."""
    if folded.isascii():
        return folded
    return _ACCENTED.sub(_bare_letter, folded).translate(_simplified())


def with_signs_spelled(text: str) -> str:
    """C++ and C# as words of their own, where each would otherwise be the letter c."""
    if "++" not in text and "#" not in text:
        return text
    return _SIGNED.sub(lambda match: f"{match[1]}{'plusplus' if match[2] else 'sharp'} ", text)


def _bare_letter(match: re.Match[str]) -> str:
    parts = unicodedata.normalize("NFD", match[0])
    return "".join(_LETTERS.get(part, part) for part in parts if not unicodedata.combining(part))


@cache
def _simplified() -> dict[int, int]:
    lines = Path(__file__).with_name("simplified.txt").read_text("utf-8").splitlines()
    pairs = "".join(line for line in lines if not line.startswith("#"))
    return str.maketrans(pairs[::2], pairs[1::2])
