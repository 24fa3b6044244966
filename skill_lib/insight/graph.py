"""The graph: notes, projects, entities, topics and decisions, and the line behind each link."""

from __future__ import annotations

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from heapq import nlargest
from itertools import combinations
from operator import add
from typing import Any, NamedTuple
from urllib.parse import unquote

from skill_lib.search.citations import Citation, recency, stem
from skill_lib.search.names import Names
from skill_lib.store import layout
from skill_lib.text.budget import clip
from skill_lib.text.terms import CJK, fold, is_generic

NAMED = ("project", "entity", "topic")
_LABEL_CHARS = 40
_MOST_IN_A_LINE = 6  # a line with more names is a list, and does not tie them to each other
_DRAWN_EDGES = 3  # for each node; more makes a hairball
_SHAPES = {"note": "[]", "project": "[[]]", "entity": "([])", "topic": "()", "decision": "{{}}"}
_WORD = re.compile(r"[a-z][a-z0-9]{2,}")
_CJK_RUN = re.compile(f"[{CJK}]{{2,}}")
# A word in more texts than this tells none apart. The bound also keeps the work linear.
_MOST_HOLDERS = 12
_LEAST_SHARED = 3  # fewer words in common is chance
_LEAST_COSINE = 0.06
_NEIGHBOURS = 3
_REFERENCE = re.compile(
    r"""\[\[(?P<wikilink>[^\[\]|\#]+)[^\[\]]*\]\]
      | \]\(<?(?P<link>[^()<>\#"]+?)(?:\#[^()]*|>?(?:\ "[^"]*")?)\)
      | `(?P<quoted>[^`]+\.md)(?::\d+)?`
      | (?P<path>(?:(?<![a-z])memory/|\.learnings/|(?<![\w./:-])(?=[\w.])(?a:[\w.]))
                 [\w./~-]{0,200}\.md)(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)


class Node(NamedTuple):
    id: str
    kind: str
    label: str
    home: Citation

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "kind": self.kind, "label": self.label, "source": self.home.source}


class Edge(NamedTuple):
    source: str
    target: str
    kind: str  # link, wikilink, mention or similar
    weight: float  # how many lines make it; for `similar`, 0 to 1
    evidence: Citation  # the newest of them

    @property
    def strength(self) -> tuple[bool, float]:
        """A sort key: what the owner linked on purpose comes first."""
        return self.kind.endswith("link"), self.weight

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"weight": round(self.weight, 3), "evidence": self.evidence.as_json()}


class Graph(NamedTuple):
    nodes: dict[str, Node]
    edges: list[Edge]

    def as_json(self) -> dict[str, Any]:
        nodes = [node.as_json() for node in self.nodes.values()]
        return {"nodes": nodes, "edges": [edge.as_json() for edge in self.edges]}

    def drawable(self, size: int) -> Graph:
        """At most `size` nodes with their strongest links: the best-linked names, then what is near them."""
        degree = Counter(end for edge in self.edges for end in edge[:2])
        ranked = sorted(self.nodes.values(), key=lambda n: (n.kind != "project", -degree[n.id], n.id))
        chosen = [node for node in ranked if node.kind in NAMED][: size * 3 // 5]
        for kind, room in (("decision", size // 10), ("note", size)):
            linked = (node for node in ranked if node.kind == kind and degree[node.id])
            chosen += sorted(linked, key=lambda node: recency(node.home)[0], reverse=True)[:room]
        if len(ranked) <= size:
            chosen += [node for node in ranked if node not in chosen]
        nodes = {node.id: node for node in chosen[:size]}
        drawn: Counter[str] = Counter()
        edges: dict[frozenset[str], Edge] = {}
        inside = (edge for edge in self.edges if edge.source in nodes and edge.target in nodes)
        for edge in sorted(inside, key=lambda edge: edge.strength, reverse=True):
            ends = frozenset((edge.source, edge.target))
            fewest = min(drawn[end] for end in ends)
            if ends not in edges and (fewest < _DRAWN_EDGES or len(self.edges) <= size):
                edges[ends] = edge
                drawn.update(ends)
        return Graph(nodes, list(edges.values()))

    def as_mermaid(self) -> str:
        numbers = {node_id: f"n{number}" for number, node_id in enumerate(self.nodes)}
        lines = ["flowchart LR"]
        for node in self.nodes.values():
            shape = _SHAPES[node.kind]
            # Entity codes, so that no note can close the label or start a directive, markup or an icon.
            text = re.sub(r"[^\w .,/-]", lambda match: f"#{ord(match[0])};", node.label)
            lines.append(f'  {numbers[node.id]}{shape[: len(shape) // 2]}"{text}"{shape[len(shape) // 2 :]}')
        for edge in self.edges:
            arrow = {"mention": "---", "similar": "-.-"}.get(edge.kind, "-->")
            lines.append(f"  {numbers[edge.source]} {arrow} {numbers[edge.target]}")
        return "\n".join(lines) + "\n"


class References:
    """Markdown links, `[[wikilinks]]` and bare paths, resolved to where their notes are now."""

    def __init__(self, paths: Collection[str], moved: dict[str, str], names: Names) -> None:
        self._names = names
        self._came_from = {new: old for old, new in moved.items()}
        # A note that stands at an old path now wins over the one that was archived from there.
        self._paths = {fold(old): new for old, new in moved.items() if new in paths}
        self._paths |= {fold(path): path for path in paths}
        self._by_stem: dict[str, set[str]] = {}
        for known_as, path in self._paths.items():
            self._by_stem.setdefault(stem(known_as), set()).add(path)

    def made_by(self, line: Citation) -> Iterator[tuple[str, str]]:
        """The id of each thing that a line points at, with the kind of link."""
        if "[[" not in line.text and "](" not in line.text and ".md" not in line.folded:
            return
        for match in _REFERENCE.finditer(line.text):
            if match["wikilink"]:
                name = self._names.get(match["wikilink"])
                target = self.note(match["wikilink"], line.source) or (name and name.id)
            else:
                target = self.note(unquote(match["link"] or match["quoted"] or match["path"]), line.source)
            if target:
                yield target, "wikilink" if match["wikilink"] else "link"

    def note(self, written: str, source: str = "") -> str | None:
        """The note that `written` names, from where `source` is or was, or else by its name alone."""
        if "://" in written:
            return None
        wanted = fold(written).strip().replace("\\", "/").lstrip("/")
        wanted += "" if wanted.endswith((".md", ".markdown")) else ".md"
        folders = (posixpath.dirname(self._came_from.get(source, source)), "", layout.NOTES)
        for folder in map(fold, folders):
            if found := self._paths.get(posixpath.normpath(posixpath.join(folder, wanted))):
                return found
        namesakes = self._by_stem.get(stem(wanted), set())
        return next(iter(namesakes)) if len(namesakes) == 1 else None


class Links:
    """`moved` has each archived note's old path and its new one."""

    def __init__(self, lines: list[Citation], moved: dict[str, str]) -> None:
        self.lines = lines
        self.names = Names(lines)
        self.nodes = {n.id: Node(n.id, n.kind, n.spellings[0], n.home) for n in self.names.all.values()}
        self._held: dict[str, list[Citation]] = defaultdict(list)
        for line in lines:
            holder = line.id if line.tag == "decision" else line.source
            self._held[holder].append(line)
            for node_id in (line.source, holder):
                if node_id not in self.nodes:
                    self.nodes[node_id] = _node(node_id, line)
        self.references = References({line.source for line in lines}, moved, self.names)

    def graph(self) -> Graph:
        return Graph(self.nodes, self.stated() + self.similar())

    def stated(self) -> list[Edge]:
        """The links and mentions of every line."""
        held = ((line, holder) for holder, lines in self._held.items() for line in lines)
        return merge_ties(tie for line, holder in held for tie in self.ties(line, holder))

    def ties(self, line: Citation, holder: str) -> Iterator[tuple[str, str, str, Citation]]:
        """What one line ties: its holder to what it names or points at, and those names to each other."""
        linked = dict(self.references.made_by(line))
        named = self.names.mentioned(line) - {holder}
        for target, kind in (dict.fromkeys(sorted(named), "mention") | linked).items():
            if target != holder:
                yield holder, target, kind, line
        if len(named) <= _MOST_IN_A_LINE:
            for one, other in combinations(sorted(named), 2):
                yield one, other, "mention", line

    def similar(self) -> list[Edge]:
        texts = {holder: "\n".join(line.folded for line in lines) for holder, lines in self._held.items()}
        return [
            Edge(one, other, "similar", cosine, next(line for line in self._held[one] if word in line.folded))
            for one, other, cosine, word in _similar_pairs(texts)
        ]


def merge_ties(ties: Iterable[tuple[str, str, str, Citation]]) -> list[Edge]:
    """One edge for all the lines that tie the same two things in the same way."""
    behind: dict[tuple[str, str, str], list[Citation]] = defaultdict(list)
    for source, target, kind, line in ties:
        behind[source, target, kind].append(line)
    return [Edge(*ends, len(lines), max(lines, key=recency)) for ends, lines in behind.items()]


def _node(node_id: str, line: Citation) -> Node:
    if node_id == line.id:
        return Node(node_id, "decision", clip(line.quote, _LABEL_CHARS), line)
    name = stem(line.source)
    path = line.source.removeprefix(f"{layout.NOTES}/").rpartition(".")[0]
    return Node(node_id, "note", clip(name if name[:4].isdigit() else path, _LABEL_CHARS), line)


def _similar_pairs(texts: dict[str, str]) -> list[tuple[str, str, float, str]]:
    """Pairs among these folded texts: both ids, their cosine, and the rarest word that they share."""
    holders: dict[str, list[str]] = defaultdict(list)
    sizes = {}
    for name, text in texts.items():
        found = _rough_terms(text)
        sizes[name] = len(found)
        for word in found:
            holders[word].append(name)
    most = min(_MOST_HOLDERS, max(3, len(texts) // 4))
    rare = [(len(names), word) for word, names in holders.items() if 1 < len(names) <= most]
    shared: dict[str, Counter[str]] = defaultdict(Counter)
    rarest: dict[str, list[str]] = defaultdict(list)
    for _, word in sorted(rare):
        if not is_generic(word):
            for name in holders[word]:
                shared[name].update(holders[word])
                rarest[name].append(word)
    pairs = {}
    for name, counts in shared.items():
        others = (other for other, count in counts.items() if other != name and count >= _LEAST_SHARED)
        cosines = ((counts[other] / math.sqrt(sizes[name] * sizes[other]), other) for other in others)
        for cosine, other in nlargest(_NEIGHBOURS, cosines):
            if cosine >= _LEAST_COSINE:
                word = next(word for word in rarest[name] if other in holders[word])
                pairs[min(name, other), max(name, other)] = (cosine, word)
    return [(*pair, *found) for pair, found in sorted(pairs.items())]


def _rough_terms(text: str) -> set[str]:
    """Cruder than `terms`, and several times faster; grammar is common, so it drops out anyway."""
    found = set(_WORD.findall(text))
    for run in set(_CJK_RUN.findall(text)):
        found.update(map(add, run, run[1:]))
    return found
