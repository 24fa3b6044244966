"""What a later statement is to an earlier one: unrelated, on the same matter, a repeat or a change."""

from math import log1p
from operator import mul
from typing import NamedTuple

from skill_lib.text import lexicon
from skill_lib.text.learned.features import cues, unframed
from skill_lib.text.learned.meaning import Meaning, meaning
from skill_lib.text.learned.model import model
from skill_lib.text.learned.statements import Statement
from skill_lib.text.terms import rough_stem

_STANDING = ("rule", "like", "health", "self", "decided")
_WORK = ("todo", "step", "done")
_AGAINST = {"@dislike", "@never", "@stop"}
_NEGATION = lexicon.pattern("(?i){negation}")
_AKIN = 0.5
_TELLING = 0.45  # the rarity of a word that says something


class Link(NamedTuple):
    """Chances, which add up to 1."""

    other: float
    adds: float
    repeats: float
    replaces: float

    @property
    def same_matter(self) -> float:
        return 1 - self.other


def link(earlier: Statement, later: Statement, cosine: float | None = None) -> Link:
    """`cosine` is that of the two in the default embedding model, if there is one."""
    weights = model("links-edge" if cosine is None else "links-standard")
    found = Link(*weights.chances(*link_features(earlier, later, cosine)))
    # A sum of weights cannot learn that one word turns a repeat into its opposite.
    turns = _one_denies(earlier.text, later.text)
    if (
        found.other < _AKIN
        and later.reading.chance("rule", "like") > _AKIN
        and _same_words(earlier.text, later.text)
    ):
        return Link(0, 0, not turns, turns)
    return found._replace(adds=found.adds + found.repeats, repeats=0) if turns else found


def link_features(earlier: Statement, later: Statement, cosine: float | None) -> tuple[set[str], list[float]]:
    old, new, was, now = meaning(earlier.text), meaning(later.text), earlier.reading, later.reading
    shared = [old.stems[stem] for stem in old.stems.keys() & new.stems.keys()]
    near_old, near_new = _nearness(old, new), _nearness(new, old)
    around = meaning(later.message or later.text)
    topic = was.shares_topic(now.topics)
    alike = [
        log1p(sum(shared)),
        max(shared, default=0),
        sum(shared) / (sum(old.stems.values()) or 1),
        sum(shared) / (sum(new.stems.values()) or 1),
        sum(near_old) / (len(near_old) or 1),
        sum(near_new) / (len(near_new) or 1),
        max(near_old, default=0),
        old.likeness(new),
        old.likeness(around),
        log1p(sum(old.stems[stem] for stem in old.stems.keys() & around.stems.keys())),
        topic,
        topic**0.5,
        *([] if cosine is None else [5 * (cosine - 0.6)]),
    ]
    work, ends = was.chance(*_WORK) * now.chance(*_WORK), now.chance("done")
    standing, events = was.chance(*_STANDING) * now.chance(*_STANDING), was.chance("event")
    sorts = [now.changes, work, ends, standing, events * now.chance("event"), was.chance("rule")]
    numbers = [
        *alike,
        *sorts,
        *(sort * figure for sort in sorts for figure in alike),
        sum(map(mul, was.kinds, now.kinds)),
        events * ends,
        now.changes * standing,
        was.changes,
        *was.kinds,
        *now.kinds,
    ]
    old_cues, new_cues = cues(earlier.text), cues(later.text)
    names = {f"both {cue}" for cue in old_cues & new_cues}
    names |= {f"old {cue}" for cue in old_cues - new_cues} | {f"new {cue}" for cue in new_cues - old_cues}
    names |= {f"both {stem}" for stem in old.stems.keys() & new.stems.keys()}
    difference = _difference(earlier.text, later.text)
    names |= {difference, f"{difference} {now.likeliest(*_STANDING, *_WORK, 'who', 'event')}"}
    if old.figures and new.figures:
        names.add("same figures" if old.figures == new.figures else "other figures")
    return names, numbers


def _same_words(earlier: str, later: str) -> bool:
    """Apart from how they frame a rule or a taste, and from a denial."""
    old, new = (meaning(_NEGATION.sub(" ", unframed(text))) for text in (earlier, later))
    return bool(old.words) and {rough_stem(w.text) for w in old.words} == {
        rough_stem(w.text) for w in new.words
    }


def _one_denies(earlier: str, later: str) -> bool:
    old, new = (bool(cues(text) & _AGAINST or _NEGATION.search(text)) for text in (earlier, later))
    return old != new


def _difference(earlier: str, later: str) -> str:
    """How many words the two share and each has alone, and whether just one denies."""
    old, new = (
        {rough_stem(word.text) for word in meaning(unframed(text)).words if word.rarity > _TELLING}
        for text in (earlier, later)
    )
    turns = _one_denies(earlier, later)
    return f"{bool(old & new)} -{min(len(old - new), 2)} +{min(len(new - old), 2)} {1 + turns}"


def _nearness(text: Meaning, other: Meaning) -> list[float]:
    """Of the words that the other text lacks, such as one editor's name beside another's."""
    return [other.nearness(word) * word.rarity for word in text.words if word not in other.words]
