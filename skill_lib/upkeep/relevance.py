"""How much a text has to do with the owner's last 30 days of notes."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from itertools import chain
from operator import itemgetter

from skill_lib.search import Library, semantic
from skill_lib.search.hits import Chunk
from skill_lib.search.semantic import Embedder, Vectors
from skill_lib.store import layout
from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text import markdown
from skill_lib.text.terms import is_cjk, rough_stem, terms

RECENT = timedelta(days=30)
_MOST_LINES = 5_000  # a very busy month; past it the oldest lines are not read
_MOST_EMBEDDED_HERE = 500  # at 3 ms each; with more, it is quicker to fetch the index's vectors
_NEAREST = 20  # lines that are weighed for each text
_RIVALRY = 0.5  # at 0 a line speaks for every text that it resembles, and at 1 only for its best
_CHARACTER_WEIGHT = 0.3  # of a lone Chinese character, beside a word
_KEYWORD_SHARE = 0.5  # beside a cosine, which misses names
# What is being scored, and what was moved out of it, is no evidence.
_NOT_EVIDENCE = (layout.INDEX, layout.CORE, f"{layout.ARCHIVE}/from/")


def relevance(library: Library, texts: list[str]) -> list[float]:
    """From 0 to 1 for each text: how well it matches the recent line that is most like it."""
    workspace = library.workspace
    chunks = _recent(library.finder.chunks(held=True), workspace.now().date()) if texts else []
    focus = map(workspace.read_or_skip, (layout.WORKING_MEMORY, layout.HANDOFF))
    lines = {line: line for note in focus for line in markdown.body_lines(note)}
    lines |= {chunk.vector: chunk.passage for chunk in chunks}
    if not (lines and texts):
        return [0.0] * len(texts)
    rows = _overlaps(texts, list(lines.values()))
    if embedder := library.finder.embedder:
        try:
            rows = _with_cosines(rows, embedder.embed(texts), _vectors(workspace, embedder, lines))
        except Unavailable as error:
            workspace.warn(Phrase("Relevance goes by keywords alone. {error}", error=error))
    return _scores(rows)


def _scores(rows: Iterator[dict[int, float]]) -> list[float]:
    """A line that another text explains better is weak evidence for this one."""
    nearest = [heapq.nlargest(_NEAREST, row.items(), key=itemgetter(1)) for row in rows]
    best: dict[int, float] = defaultdict(float)
    for line, match in chain.from_iterable(nearest):
        best[line] = max(best[line], match)
    own = ([(match - _RIVALRY * best[line]) / (1 - _RIVALRY) for line, match in row] for row in nearest)
    return [min(max([0.0, *matches]), 1.0) for matches in own]


def _recent(chunks: list[Chunk], today: date) -> list[Chunk]:
    """Newest first. The days count back from the last note, so that a long absence makes nothing stale."""
    dated = [c for c in chunks if "" < c.date <= today.isoformat() and not c.source.startswith(_NOT_EVIDENCE)]
    dated.sort(key=lambda chunk: chunk.date, reverse=True)
    newest = date.fromisoformat(dated[0].date) if dated else today
    return [chunk for chunk in dated[:_MOST_LINES] if newest - date.fromisoformat(chunk.date) <= RECENT]


def _term_weights(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for term in terms(text):
        if is_cjk(term):
            weights |= dict.fromkeys(term, _CHARACTER_WEIGHT)
        if not term.isdigit():
            weights[rough_stem(term)] = 1.0
    return weights


def _overlaps(texts: list[str], lines: list[str]) -> Iterator[dict[int, float]]:
    """For each text, its keyword cosine with each line that shares a word."""
    asked, written = list(map(_term_weights, texts)), list(map(_term_weights, lines))
    in_texts = Counter(word for words in asked for word in words)
    in_all = in_texts + Counter(word for words in written for word in words)
    # A word that many of the texts have cannot tell them apart.
    rarity = {
        word: math.log(1 + (len(texts) + len(lines)) / count) / math.sqrt(in_texts[word] or 1)
        for word, count in in_all.items()
    }

    def unit(words: dict[str, float]) -> dict[str, float]:
        total = sum(weight * rarity[word] for word, weight in words.items())
        return {word: math.sqrt(weight * rarity[word] / total) for word, weight in words.items()}

    holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for number, words in enumerate(written):
        for word, weight in unit(words).items():
            holders[word].append((number, weight))
    for words in asked:
        row: dict[int, float] = defaultdict(float)
        for word, weight in unit(words).items():
            for number, theirs in holders.get(word, ()):
                row[number] += weight * theirs
        yield row


def _vectors(workspace: Workspace, embedder: Embedder, lines: dict[str, str]) -> dict[int, Vectors]:
    """By each line's position. Where the index has none yet, only the newest lines get one."""
    known: dict[str, Vectors] = {}
    if len(lines) > _MOST_EMBEDDED_HERE:
        with closing(semantic.open_store(workspace, embedder)) as store:
            known = store.vectors(lines)
    if missing := [key for key in lines if key not in known][:_MOST_EMBEDDED_HERE]:
        known |= dict(zip(missing, embedder.embed([lines[key] for key in missing]), strict=True))
    return {number: known[key] for number, key in enumerate(lines) if key in known}


def _with_cosines(
    rows: Iterator[dict[int, float]], texts: Vectors, lines: dict[int, Vectors]
) -> Iterator[dict[int, float]]:
    import numpy as np  # edge mode does not have it

    matrix = np.array(list(lines.values()))
    for row, vector in zip(rows, texts, strict=True):
        cosines = matrix @ vector
        # A bland text is close to every line, so only what stands out from its own mean counts.
        meaning = dict(zip(lines, (cosines - cosines.mean()).tolist(), strict=True))
        yield meaning | {n: meaning.get(n, 0.0) + _KEYWORD_SHARE * overlap for n, overlap in row.items()}
