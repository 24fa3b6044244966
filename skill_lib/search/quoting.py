"""Hits as the text that a prompt carries: fenced, dated, sourced, and data only."""

import unicodedata
from collections.abc import Iterable

from skill_lib.search.hits import Hit
from skill_lib.store.limits import RECALL_CHARS
from skill_lib.text import lexicon
from skill_lib.text.budget import clip

OPEN = "<recalled-notes>"
CLOSE = "</recalled-notes>"
HEADING_CHARACTERS = 40  # enough to tell whose "port 8080" it is
SOURCE_CHARACTERS = 100

# What could open or close a tag, a chat template's turn, or the quotation itself.
_MARKUP = lexicon.pattern(r"(?i)<(?=\s*/|[^\s\d=-]|\s*recalled)|\[(?=/?(?:INST|SYS)\])")
_LOOKALIKES = str.maketrans({"«": "‹", "»": "›", "＜": "‹", "﹤": "‹"})


def fitting(hits: Iterable[Hit], preface: str) -> list[Hit]:
    """The hits, in order, that one recall has room for."""
    room = RECALL_CHARS - len(f"{OPEN}\n{preface}\n{CLOSE}")
    kept = []
    for hit in hits:
        # The first test only spares the work of quoting what cannot fit.
        if len(hit.content) < room and (size := len(_line(hit)) + 1) <= room:
            kept.append(hit)
            room -= size
    return kept


def quote(hits: Iterable[Hit], preface: str) -> str:
    """One quoted line for each hit that fits, inside the fence; nothing for no hits."""
    lines = [_line(hit) for hit in fitting(hits, preface)]
    return "\n".join([OPEN, preface, *lines, CLOSE]) if lines else ""


def _line(hit: Hit) -> str:
    source = hit.source if len(hit.source) <= SOURCE_CHARACTERS else "…" + hit.source[-SOURCE_CHARACTERS:]
    place = f"{source}:{hit.line}"
    if hit.date and hit.date not in source:
        place = f"{hit.date} {place}"
    topic = f" {inert(clip(hit.heading, HEADING_CHARACTERS, keep_end=True))}:" if hit.heading else ""
    return f"- [{inert(place)}]{topic} «{inert(hit.content)}»"  # not ", which a quoted command must keep


def inert(text: str) -> str:
    """One line with no control characters, no tag and no closing quote."""
    visible = "".join(c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    return _MARKUP.sub(lambda match: "‹" if match[0] == "<" else "［", visible).translate(_LOOKALIKES)
