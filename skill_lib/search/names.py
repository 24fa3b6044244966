"""The projects, entities and recurring topics that a workspace names, and which of them a line mentions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from skill_lib.search.citations import Citation, plain, stem
from skill_lib.store import layout
from skill_lib.store.places import PACK
from skill_lib.text import lexicon
from skill_lib.text.terms import HAN, STOP_WORDS, fold, is_cjk, is_generic, mention, name_key

# Names that nobody declared. More finds rarer ones, and crowds the graph.
_MOST_FOUND = 150
_PROJECT_FOLDERS = (f"{layout.BRAINS}/", f"{layout.PARA}/projects/")
_WORD = re.compile(r"[a-z0-9]+")
_CAPITALISED = re.compile(
    rf"(?<=[^\s.!?:|*#\]>\"“(-] )[A-Z][a-z][A-Za-z]+\b|(?<=[{HAN}，、])[A-Z][a-z][A-Za-z]+"
)
_LOWER_CASE = re.compile(r"(?<![\w./-])[a-z]{3,}(?![\w/-])")
_ABOUT_PEOPLE = lexicon.pattern("(?i){people_label}")
_DEFINES = lexicon.pattern(r"\s*(?:[:：(（,，·]|\s[-–—=]\s|—|{defines})\s*")
_MINE = lexicon.pattern("(?i){possessive}")
_LABEL = re.compile(r"[^\W\d_][\w .&+'-]*")
_ORNAMENT = lexicon.pattern(r"^(?:[\W\d_]+|{task_label}[:：]\s*|{list_number})+|\s*[(（].*|\W+$")


class Name(NamedTuple):
    id: str  # a project's is its note's path
    kind: str  # project, entity or topic
    spellings: tuple[str, ...]  # the first is shown
    home: Citation  # where it is declared, or first stands


class Names:
    def __init__(self, lines: list[Citation]) -> None:
        self.all: dict[str, Name] = {}
        self._by_key: dict[str, str] = {}
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        for line in lines:
            if line.source.startswith(_PROJECT_FOLDERS):
                self._add_project(line)
        for line in lines:
            for spelling in _declared(line):
                self._add("entity", spelling, line)
        for spelling, line in _proper_names(lines):
            self._add("entity", spelling, line)
        for spelling, line in _recurring_labels(lines):
            self._add("topic", spelling, line)
        others = sorted((key for key in self._by_key if not _WORD.match(key)), key=len, reverse=True)
        self._others = re.compile("|".join(map(re.escape, others)) or "(?!)")

    def get(self, spelling: str) -> Name | None:
        return self.all.get(self._by_key.get(name_key(spelling), ""))

    def mentioned(self, line: Citation) -> set[str]:
        """The ids of the names in a line or its headings."""
        keys = self._others.findall(line.folded)
        for word in self._by_first_word.keys() & _WORD.findall(line.folded):
            # Will and May are names only with their capitals.
            if word not in STOP_WORDS or word.title() in line.text:
                keys += [k for k in self._by_first_word[word] if k == word or mention(k).search(line.folded)]
        return {self._by_key[key] for key in keys}

    def _add_project(self, line: Citation) -> None:
        if line.source in self.all:
            return
        name = stem(line.source)
        name = line.source.split("/")[-2] if fold(name) in ("readme", "index") else name
        title = label(lexicon.pattern(r"(?i)\s*{brain_label}$").sub("", "".join(line.above[1:2])))
        is_alias = title and len(line.above) > 2 and name_key(title) != name_key(name)
        self.all[line.source] = Name(line.source, "project", (name, title) if is_alias else (name,), line)
        for spelling in self.all[line.source].spellings:
            self._register(name_key(spelling), line.source)

    def _add(self, kind: str, spelling: str, line: Citation) -> None:
        key = name_key(spelling)
        first_word = key.partition(" ")[0]
        if key in self._by_key or first_word in self._by_key:  # "Acme Ltd", where there is an Acme
            return
        longer = self._by_first_word.get(key, [])
        if len(longer) == 1 and kind == "entity":  # "Ada", where there is an Ada Byron
            name = self.all[self._by_key[longer[0]]]
            name = name._replace(spellings=(*name.spellings, spelling))
        else:
            name = Name(f"{kind}:{spelling}", kind, (spelling,), line)
        self.all[name.id] = name
        self._register(key, name.id)

    def _register(self, key: str, name_id: str) -> None:
        if len(key) > 1 and key not in self._by_key:
            self._by_key[key] = name_id
            if word := _WORD.match(key):
                self._by_first_word[word[0]].append(key)


@lru_cache(maxsize=4_096)
def label(title: str) -> str:
    """A heading as the name of a subject; empty if it is a sentence, or would fit any notes."""
    bare = _ORNAMENT.sub("", plain(title))
    return bare if _is_short(bare) and not is_generic(bare) and fold(bare) not in _our_titles() else ""


def labels(line: Citation) -> list[str]:
    """The subjects that a line is filed under."""
    return [found for title in line.above[: -1 if line.is_row else None] if (found := label(title))]


def _is_short(text: str) -> bool:
    room = 12 if is_cjk(text) else 32
    return 1 < len(text) <= room and text.count(" ") < 4 and _LABEL.fullmatch(text) is not None


def _declared(line: Citation) -> Iterator[str]:
    """ "Ada: the accountant", in entities.md or in MEMORY.md's tables and lists of people."""
    listed = line.source == layout.INDEX and (line.is_row or _ABOUT_PEOPLE.search(line.above[-1]))
    if line.tag != "entity" and not listed:
        return
    lead, *rest = _DEFINES.split(line.quote, maxsplit=2)
    if _MINE.match(lead):
        lead = rest[0].rstrip(".。") if rest else ""
    if rest and _is_short(lead) and not is_generic(lead.split()[0]):
        yield lead
    if line.tag == "entity" and len(line.above) > 2 and not _ABOUT_PEOPLE.search(line.above[-1]):
        yield from labels(line)[-1:] if not line.is_row else ()


def _proper_names(lines: list[Citation]) -> list[tuple[str, Citation]]:
    """Words that have a capital in mid-sentence, stand in several notes, and are seldom in lower case."""
    homes: dict[str, Citation] = {}
    for line in lines:
        for word in _CAPITALISED.findall(line.text):
            homes.setdefault(word, line)
    lower = Counter(_LOWER_CASE.findall("\n".join(line.text for line in lines)))
    wanted = {word.lower(): word for word in homes if not is_generic(word)}
    notes: dict[str, set[str]] = defaultdict(set)
    uses: Counter[str] = Counter()
    for line in lines:
        for word in wanted.keys() & _WORD.findall(line.folded):
            notes[word].add(line.source)
            uses[word] += 1
    found = [word for word in notes if len(notes[word]) > 1 and lower[word] * 4 < uses[word]]
    found.sort(key=lambda word: (-len(notes[word]), word))
    return [(wanted[word], homes[wanted[word]]) for word in found[:_MOST_FOUND]]


def _recurring_labels(lines: list[Citation]) -> list[tuple[str, Citation]]:
    """Headings that the owner uses in several dated notes."""
    sections = {(line.source, line.above): line for line in reversed(lines) if line.day}
    homes: dict[str, dict[str, Citation]] = defaultdict(dict)
    for line in reversed(sections.values()):
        for found in labels(line):
            homes[found].setdefault(line.source, line)
    recurring = sorted((found for found in homes if len(homes[found]) > 1), key=lambda f: (-len(homes[f]), f))
    return [(found, next(iter(homes[found].values()))) for found in recurring[:_MOST_FOUND]]


@cache
def _our_titles() -> frozenset[str]:
    """Those of the notes that we create."""
    templates = (PACK / "templates").glob("*/**/*.md")
    return frozenset(fold(file.read_text("utf-8").partition("\n")[0].lstrip("# ")) for file in templates)
