"""What one line, note or name is tied to."""

import re
from collections import Counter
from typing import Any, NamedTuple

from skill_lib.insight.graph import NAMED, Edge, Links, Node, merge_ties
from skill_lib.notes.entries import checked
from skill_lib.search.citations import Citation, recency
from skill_lib.search.finder import Finder
from skill_lib.search.hits import HIT_ID, TEXT_ID_LENGTH
from skill_lib.store.errors import NotFound
from skill_lib.store.phrase import Phrase
from skill_lib.text.terms import mention, name_key

_MOST_OF_A_KIND = 10
_SIMILAR_LINES = 5
_LEAST_SCORE = 0.25  # of a search for the line's own words, in which the line itself scores 1


class Neighbour(NamedTuple):
    node: Node
    via: str  # link, wikilink, backlink, mention or similar
    evidence: Citation

    def as_json(self) -> dict[str, Any]:
        return self.node.as_json() | {"via": self.via, "evidence": self.evidence.as_json()}


def find_related(links: Links, finder: Finder, wanted: str) -> tuple[Node, list[Neighbour]]:
    """`wanted` is a hit's id, a name, a note's present or old path, or any words that notes hold."""
    wanted = checked(wanted, "The id or name")
    name = links.names.get(wanted.removeprefix("[[").removesuffix("]]"))
    node_id = name.id if name else links.references.note(wanted) or wanted
    if line := _line_with_id(links.lines, wanted):
        return _of_line(links, finder, line)
    if node := links.nodes.get(node_id):
        edges = links.stated() + (links.similar() if node.id == node.home.source else [])
        return node, _neighbours(links, node.id, edges)
    return _of_words(links, wanted)


def _line_with_id(lines: list[Citation], wanted: str) -> Citation | None:
    """An id opens with its text's part, which outlives a move to the archive."""
    if place := re.fullmatch(r"(.+\.md):(\d{1,9})", wanted):
        return next((line for line in lines if (line.source, line.number) == (place[1], int(place[2]))), None)
    if not re.fullmatch(HIT_ID, wanted := wanted.lower()):
        return None
    same_text = [line for line in lines if line.id[:TEXT_ID_LENGTH] == wanted[:TEXT_ID_LENGTH]]
    return max(same_text, key=lambda line: line.id == wanted, default=None)


def _of_line(links: Links, finder: Finder, line: Citation) -> tuple[Node, list[Neighbour]]:
    found = _neighbours(links, line.id, merge_ties(links.ties(line, line.id)))
    citable = {other.id: other for other in links.lines if other.text != line.text}
    hits = finder.search(line.text, 4 * _SIMILAR_LINES)
    # Its neighbours on the page score well for standing there, and `search --detail` shows those.
    apart = (hit for hit in hits if hit.source != line.source or abs(hit.line - line.number) > 2)
    similar = [citable[hit.id] for hit in apart if hit.id in citable and hit.score >= _LEAST_SCORE]
    found += [Neighbour(_as_node(links, other), "similar", other) for other in similar[:_SIMILAR_LINES]]
    return _as_node(links, line), found


def _of_words(links: Links, words: str) -> tuple[Node, list[Neighbour]]:
    lines = [line for line in links.lines if name_key(words) and mention(words).search(line.folded)]
    if not lines:
        raise NotFound(
            Phrase(
                "No current line has the id {words!r}, and no note has that path or mentions it.", words=words
            ),
            "`search` gives ids, and `graph` lists the names. A corrected line is left out.",
        )
    node = Node(f"topic:{words}", "topic", words, max(lines, key=recency))
    ties = []
    for line in lines:
        holder = line.id if line.id in links.nodes else line.source
        ties += [
            (other, node.id, "mention", line) for other in (holder, *sorted(links.names.mentioned(line)))
        ]
    return node, _neighbours(links, node.id, merge_ties(ties))


def _as_node(links: Links, line: Citation) -> Node:
    return links.nodes.get(line.id) or Node(line.id, "line", line.quote, line)


def _neighbours(links: Links, node_id: str, edges: list[Edge]) -> list[Neighbour]:
    """Names by how often they stand beside it, and notes newest first; links made on purpose lead."""

    def other(edge: Edge) -> Node:
        return links.nodes[edge.target if edge.source == node_id else edge.source]

    def rank(edge: Edge) -> tuple[object, ...]:
        weight = edge.weight if other(edge).kind in NAMED or edge.kind == "similar" else 0
        return edge.strength[0], edge.kind == "mention", weight, recency(edge.evidence)

    found: dict[str, Neighbour] = {}
    taken: Counter[tuple[str, str]] = Counter()
    for edge in sorted((edge for edge in edges if node_id in edge[:2]), key=rank, reverse=True):
        node = other(edge)
        via = "backlink" if edge.strength[0] and edge.target == node_id else edge.kind
        if node.id not in found and taken[node.kind, via] < _MOST_OF_A_KIND:
            found[node.id] = Neighbour(node, via, edge.evidence)
            taken[node.kind, via] += 1
    return list(found.values())
