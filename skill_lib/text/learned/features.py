"""What the models see of a text: words and cues (`@wish`), alone and in pairs. Cues fit new wording."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations, pairwise

from skill_lib.text.learned import model
from skill_lib.text.spelling import plainly_spelled
from skill_lib.text.terms import CJK

# A Chinese character is a token of its own, so no dictionary is needed.
_TOKEN = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:'[a-z]+)?|[^\s\w-]")
_LONGEST_CUE = 5
_FRAMES = {
    *("@always", "@onward", "@never", "@habit", "@like", "@dislike", "@must", "@use"),
    *("@ask", "@stop", "@remember", "@aside", "@thanks", "@me", "@my", "@you"),
}
_MARKS = {"?": "@question", '"': "@quote", "“": "@quote"}


@lru_cache(maxsize=16)
def features(text: str) -> set[str]:
    written = _tokens(text)
    words = ["0" if token[0].isdigit() else _plain(token) for token in written]
    shape = list(_shape(written))
    marks = {mark for mark in shape if mark.startswith("@")}
    found = {*words, *marks}
    for sequence in (words, shape):
        found.update(map(" ".join, pairwise(["^", *sequence, "$"])))
    found.update(map("+".join, combinations(sorted(marks), 2)))
    found.update(f"~{word[:5]}" for word in words if len(word) > 4)
    return found


@lru_cache(maxsize=512)
def cues(text: str) -> frozenset[str]:
    return frozenset(mark for mark in _shape(_tokens(text)) if mark.startswith("@"))


@lru_cache(maxsize=512)
def unframed(text: str) -> str:
    """Without the words that only frame a rule or a taste: "metric" for "please always use metric"."""
    kept = (token for shape, own in _shaped(_tokens(text)) for token in ([" "] if shape in _FRAMES else own))
    return "".join(f" {token} " if token.isascii() else token for token in kept)


def outline(found: set[str], prefix: str) -> set[str]:
    """The cues and the two ends among a neighbouring text's features."""
    kept = (f for f in found if f.startswith("^ ") or f.endswith(" $") or (f[:1] == "@" and f[1:].isalpha()))
    return {prefix + feature for feature in kept}


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).replace("’", "'").replace("。", "."))


def _plain(token: str) -> str:
    """Many people type no apostrophe."""
    return plainly_spelled(token.lower()).replace("'", "")


def _shape(tokens: list[str]) -> Iterator[str]:
    return (shape for shape, _ in _shaped(tokens))


def _shaped(tokens: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each cue, name, number and past tense as its class and any other token as itself, with its tokens."""
    plain, (classes, openings) = list(map(_plain, tokens)), _cues()
    at = 0
    while at < len(tokens):
        sizes = range(_LONGEST_CUE, 0, -1) if plain[at] in openings else ()
        phrase = next(filter(classes.__contains__, (tuple(plain[at : at + size]) for size in sizes)), None)
        if phrase:
            shape = classes[phrase]
        elif tokens[at][0].isdigit():
            shape = "@number"
        elif tokens[at][0].isupper() and at and tokens[at - 1] not in ".!?":
            shape = "@name"
        elif len(tokens[at]) > 4 and tokens[at].endswith("ed"):
            shape = "@past"
        else:
            shape = _MARKS.get(tokens[at], plain[at])
        start, at = at, at + (len(phrase) if phrase else 1)
        yield shape, tokens[start:at]


@cache
def _cues() -> tuple[dict[tuple[str, ...], str], set[str]]:
    """Each phrase's class, and the tokens that phrases open with."""
    lines = (model.FOLDER / "cues.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(": ") for line in lines if line and not line.startswith("#"))
    classes = {
        tuple(map(_plain, _tokens(phrase))): f"@{name}"
        for name, phrases in rows
        for phrase in phrases.split(", ")
    }
    return classes, {phrase[0] for phrase in classes}
