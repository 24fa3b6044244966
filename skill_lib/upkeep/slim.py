"""Keeps MEMORY.md within its limit by archiving the entries that have least to do with recent work."""

import math
import re
from datetime import date, timedelta
from typing import NamedTuple

from skill_lib.notes.entries import flatten
from skill_lib.search import Library
from skill_lib.store import layout
from skill_lib.store.errors import OverLimit
from skill_lib.store.limits import MEMORY_FILE_CHARS
from skill_lib.store.phrase import Phrase
from skill_lib.text import lexicon
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.passages import Passage, move_out, passages_of, take_out
from skill_lib.upkeep.relevance import relevance

_ROUND_SHARE = 0.2
_SHORT_BYTES = 40  # a longer entry names its own subject, and a heading such as "Life" only blurs it
_FRESH = timedelta(days=7)
_COMMENT = re.compile(r"<!--[^>]{0,300}-->|\[score=[^\]]{0,300}\]")
# Why an entry stays whatever its score. languages/ has the words that say so in a heading, and in a text.
_PROTECTED = ("pinned", "rule", "preference")


class Scored(NamedTuple):
    line: int
    text: str  # on one line, secrets masked
    score: float
    protected: str | None  # "pinned", "rule", "preference" or "recent"
    archived: bool


class Slimmed(NamedTuple):
    before: int  # characters
    after: int
    floor: int  # what would be left with only the protected entries
    entries: list[Scored]  # lowest score first

    @property
    def fits(self) -> bool:
        return self.after <= MEMORY_FILE_CHARS


def slim(library: Library, *, execute: bool = False) -> Slimmed:
    """The plan, carried out if `execute`. One that cannot fit moves nothing, and then raises `OverLimit`."""
    workspace = library.workspace
    note = workspace.read(layout.INDEX)
    lines = lines_of(note)
    passages = passages_of(lines)
    texts = [flatten(_COMMENT.sub("", passage.text)) for passage in passages]
    subjects = [f"{_subject(passage)} {text}" for passage, text in zip(passages, texts, strict=True)]
    ranked = sorted(zip(relevance(library, subjects), passages, texts, strict=True), key=lambda x: x[0])
    reasons = {passage: _protection(passage, workspace.timeline.settled().date()) for passage in passages}
    movable = [passage for _, passage, _ in ranked if not reasons[passage]]

    def size_without(count: int) -> int:
        return len(text_of(take_out(lines, passages, movable[:count])[0])) if count else len(note)

    floor, count = size_without(len(movable)), 0
    while floor <= MEMORY_FILE_CHARS < size_without(count):
        count += math.ceil((len(movable) - count) * _ROUND_SHARE)
    leaving = set(movable[:count])
    entries = [
        Scored(p.span.start + 1, text, round(score, 3), reasons[p], p in leaving) for score, p, text in ranked
    ]
    plan = Slimmed(len(note), size_without(count), floor, entries)
    if execute and not plan.fits:
        raise OverLimit(
            Phrase(
                "{path} would still have {floor:,} characters with only the pinned entries, rules, "
                "preferences and those of the last week, and its limit is {limit:,}.",
                path=layout.INDEX,
                floor=floor,
                limit=MEMORY_FILE_CHARS,
            ),
            "Nothing was moved. Shorten those by hand; `slim` lists them.",
        )
    if execute:
        with workspace.change("slim"):
            if leaving:
                move_out(library, layout.INDEX, note, leaving)
            if workspace.is_set_up:  # this is the owner's yes to the limit
                workspace.config.set("slim.auto", True)
    return plan


def _subject(passage: Passage) -> str:
    """Its nearest heading tells whose "port 8080" it is. The file's title tells nothing."""
    nearest = passage.headings.rpartition("\n")[2]
    stands_alone = len(passage.text.encode()) > _SHORT_BYTES
    return "" if stands_alone or nearest.startswith("# ") else nearest.lstrip("# ")


def _protection(passage: Passage, today: date) -> str | None:
    for reason in _PROTECTED:
        places = {"heading": passage.headings, "text": passage.text}
        if any(lexicon.pattern(f"(?im){{{reason}_{place}}}").search(text) for place, text in places.items()):
            return reason
    return "recent" if (day := passage.day) and today - day <= _FRESH else None
