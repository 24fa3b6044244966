"""What a new statement does to the facts that stand: nothing, a repeat, a likely change or a sure one."""

from collections import defaultdict
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from skill_lib.capture.judge import Judge
from skill_lib.notes.corrections import Corrections
from skill_lib.notes.entries import Entry
from skill_lib.notes.identity import identity, names_of
from skill_lib.notes.marks import NO_MARKS, Marks
from skill_lib.text.learned.links import Link
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.statements import TOPICS, Statement

# A likely change costs a few words in the brief if it is wrong, and a sure one hides a fact.
_POSSIBLE, LIKELY, _SURE, _SAYS_SO = 0.05, 0.4, 0.9, 0.8
_IF_IT_ADDS = 0.1  # what looks like more on a matter is a change this often
_A_NAME, _IF_NAMED = 0.95, 0.4  # a word this rare, and the chance that a change which has it is of that fact
_REPEAT, _NO_REPEAT = 0.55, 0.2  # the chance of a repeat, and that of a change which rules one out
_ON_ITS_TOPIC = 0.1
_BY_TOPIC, _BY_WORD, _NEWEST, _RAREST_WORDS = 16, 4, 8, 4  # how many facts are weighed
_SEARCHED = 2_000  # of the newest facts, for a word


class Effect(NamedTuple):
    marks: Marks = NO_MARKS
    changes: float = 0.0  # the chance that it replaces a fact
    is_repeat: bool = False
    beside: Entry | None = None  # a fact that it may change, however unlikely: they then stand together


class Known:
    """The facts that stand, with those of the turns that are being read."""

    def __init__(self, facts: list[Entry], corrections: Corrections, judge: Judge) -> None:
        self._corrections, self._judge = corrections, judge
        self._facts: list[Entry] = []
        self._topics: dict[str, list[Entry]] = defaultdict(list)
        self._replaced: set[str] = set()
        self._gone = corrections.superseded()
        self._back: set[str] = set()
        for entry in [*(old for old in facts[:-_SEARCHED] if not old.source), *facts[-_SEARCHED:]]:
            self._index(entry)

    def add(self, entry: Entry) -> None:
        self._index(entry)
        self._back.add(identity(entry.text))

    def earlier(self, said: Statement, when: datetime, source: str) -> dict[str, Entry]:
        """What it may change, by text: nothing from its own message, nor from a later one."""
        stamp = when.replace(tzinfo=None)
        return {e.text: e for e in self._near(said) if e.source != source and (e.when or stamp) <= stamp}

    def effect_of(self, said: Statement, when: datetime, source: str) -> Effect:
        """`when` has the owner's zone."""
        earlier = self.earlier(said, when, source)
        if not (links := self._judge.links(earlier, said)):
            return Effect()
        links = {text: _by_a_name(link, text, said) for text, link in links.items()}
        changed = max(links, key=lambda text: links[text].replaces)
        chance, figures = links[changed].replaces, meaning(said.text).figures
        for text, link in links.items():
            is_same = identity(text) == identity(said.text) or (
                link.repeats > _REPEAT and link.replaces < _NO_REPEAT and figures <= meaning(text).figures
            )
            if is_same and (changed == text or chance < _SURE):
                return Effect(is_repeat=True)
        near = max(links, key=lambda text: _nearness(links[text]))
        beside = earlier[near] if _nearness(links[near]) > _POSSIBLE else None
        if chance > _SURE and said.reading.changes > _SAYS_SO:
            return Effect(self._corrections.replacing([changed], said.text, when), chance, beside=beside)
        follows = (identity(changed),) if chance > LIKELY else ()
        return Effect(Marks(follows=follows), chance, beside=beside)

    def _index(self, entry: Entry) -> None:
        self._facts.append(entry)
        self._topics[entry.marks.about].append(entry)
        self._replaced.update(entry.marks.follows, entry.marks.replaces)
        self._replaced.difference_update(names_of(entry.text))

    def _stands(self, entry: Entry) -> bool:
        is_gone = self._gone.has(entry.text) and identity(entry.text) not in self._back
        return not is_gone and self._replaced.isdisjoint(names_of(entry.text))

    def _near(self, said: Statement) -> list[Entry]:
        """The newest of each thread that may be its own."""

        def newest(entries: list[Entry], count: int, word: str = "") -> list[Entry]:
            holding = (entry for entry in entries[: -_SEARCHED - 1 : -1] if word in entry.text.lower())
            return list(islice(filter(self._stands, holding), count))

        found = newest(self._facts, _NEWEST) + newest(self._topics[""], _BY_TOPIC)
        for chance, topic in zip(said.reading.topics, TOPICS, strict=True):
            found += newest(self._topics[topic], _BY_TOPIC) if chance > _ON_ITS_TOPIC else []
        for word in sorted(meaning(said.text).words, key=lambda word: -word.rarity)[:_RAREST_WORDS]:
            found += newest(self._facts, _BY_WORD, word.text)
        return found


def _nearness(link: Link) -> float:
    return link.replaces + _IF_IT_ADDS * link.adds


def _by_a_name(link: Link, earlier: str, said: Statement) -> Link:
    """ "The Vivaro died" is about the fact that names the Vivaro, whatever else either says."""
    old = meaning(earlier).stems
    if any(rarity > _A_NAME and stem in old for stem, rarity in meaning(said.text).stems.items()):
        return link._replace(replaces=link.replaces + _IF_NAMED * (said.reading.changes + 0.2) * link.other)
    return link
