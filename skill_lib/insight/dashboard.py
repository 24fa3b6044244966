"""`dashboard`: one offline HTML page, with no script, that shows the owner what memory holds."""

import cmath
from collections import Counter
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from skill_lib.insight.graph import Graph, Links, Node
from skill_lib.insight.report import lines_to_cite
from skill_lib.insight.review import Review
from skill_lib.insight.topics import find_topics
from skill_lib.notes.kinds import HOME_TAGS
from skill_lib.search import Library
from skill_lib.search.citations import Citation, is_bookkeeping, recency
from skill_lib.store import disk, layout, limits
from skill_lib.store.errors import BadInput
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import typed_command
from skill_lib.store.state import RecallState
from skill_lib.store.workspace import Workspace
from skill_lib.text.budget import clip
from skill_lib.text.terms import is_cjk
from skill_lib.upkeep.health import Usage, check_health, usages

_WEEKS, _NODES, _BRAINS, _RECENT = 26, 40, 5, 10
_OUR_MARK = b'<meta name="generator" content="memory-system">'
WIDTH, HEIGHT = 1000, 500
_COLUMNS, _ROWS = 9, 12  # a cell is as large as a label, so that none covers another
_STEPS = 120
_GOLDEN_ANGLE = 2.399963


class Placed(NamedTuple):
    node: Node
    label: str
    x: int
    y: int


def write_dashboard(library: Library, target: Path | None = None) -> Path:
    """It replaces an earlier dashboard, and no other file."""
    workspace = library.workspace
    if target is None:
        workspace.cache_dir()  # makes our private folder
        target = workspace.path(f"{layout.REPORTS}/dashboard.html")
    earlier = disk.read(target)
    if earlier and _OUR_MARK not in earlier[:1_000]:
        raise BadInput(
            Phrase("{path} exists and is not a dashboard.", path=target), "Name another file with --out."
        )
    disk.swap(target, earlier, _page(library).encode("utf-8", "replace"), private=True)
    return target.resolve()


def _page(library: Library) -> str:
    workspace, words = library.workspace, library.workspace.words
    lines = lines_to_cite(library)
    links, period = Links(lines, library.archive.moved()), Review(lines, workspace.now(), 7)
    graph = links.graph().drawable(_NODES)
    index = "\n".join(library.index_block.lines())
    brief = library.brief(index)
    memory, core, *brains = usages(library)
    brains.sort(key=lambda usage: -usage.used)
    ours = [
        Usage("brief", words.say("dashboard.room_brief"), len(brief), limits.BRIEF_CHARS, "characters"),
        Usage("index", words.say("dashboard.room_index"), len(index), limits.INDEX_CHARS, "characters"),
    ]
    return words.render(
        "dashboard.html",
        words=words,
        name=workspace.config["name"],
        now=workspace.now(),
        health=check_health(library),
        brief="\n".join([index, "", *brief.split("\n")[1:-1]]),  # without its fence
        usages=[*ours, memory, core, *brains[:_BRAINS]],
        more_brains=len(brains[_BRAINS:]),
        weeks=_weeks(period),
        period=period,
        topics=find_topics(period, links.names),
        placed=_place(graph),
        edges=graph.edges,
        canvas=(WIDTH, HEIGHT),
        saved=_saved(lines),
        recalled=_recalled(workspace, lines),
        command=typed_command(),
    )


def _weeks(period: Review) -> list[tuple[date, int]]:
    """Each week's Monday and its number of lines, up to the last week that has any."""
    counts = Counter(line.day - timedelta(line.day.weekday()) for line in period.history if line.day)
    if not counts:
        return []
    first, last = min(counts), max(counts)
    shown = min((last - first).days // 7 + 1, _WEEKS)
    mondays = (last - timedelta(weeks=back) for back in reversed(range(shown)))
    return [(monday, counts[monday]) for monday in mondays]


def _saved(lines: list[Citation]) -> list[tuple[str, Citation]]:
    homes = {*HOME_TAGS, layout.OBSERVATIONS}
    saved = (line for line in lines if line.source in homes and line.day and not is_bookkeeping(line))
    return [(str(line.day), line) for line in sorted(saved, key=recency, reverse=True)[:_RECENT]]


def _recalled(workspace: Workspace, lines: list[Citation]) -> list[tuple[str, Citation]]:
    """Only ids are recorded, so a line that was corrected or forgotten since is not shown."""
    by_id = {line.id: line for line in lines}
    newest: dict[str, str] = {}
    for recall in reversed(RecallState.load(workspace).items):
        for line_id in filter(by_id.get, recall.ids):
            newest.setdefault(line_id, recall.at.date().isoformat())
    return [(day, by_id[line_id]) for line_id, day in newest.items()][:_RECENT]


def _place(graph: Graph) -> dict[str, Placed]:
    """Where the nodes go is worked out here, so that the page needs no script."""
    linked = {end for edge in graph.edges for end in edge[:2]}
    graph = graph._replace(nodes={name: node for name, node in graph.nodes.items() if name in linked})
    points, free = _force_layout(graph), _cells()
    placed = {}
    for name, node in graph.nodes.items():
        cell = min(free, key=lambda cell: abs(cell - points[name]))
        free.remove(cell)
        label = clip(node.label, 8 if is_cjk(node.label) else 15)
        placed[name] = Placed(node, label, round(cell.real * WIDTH), round(cell.imag * HEIGHT))
    return placed


def _cells() -> list[complex]:
    """Their centres in the unit square. Every other row is shifted, so that few edges run through a node."""
    return [
        complex((column + 0.5 + row % 2 / 2) / _COLUMNS, (row + 0.4) / _ROWS)
        for row in range(_ROWS)
        for column in range(_COLUMNS - row % 2)
    ]


def _force_layout(graph: Graph) -> dict[str, complex]:
    """Fruchterman and Reingold's forces: nodes push each other away and edges pull. In the unit square."""
    points = {name: cmath.rect((n + 1) ** 0.5, n * _GOLDEN_ANGLE) for n, name in enumerate(graph.nodes)}
    for step in range(_STEPS):
        forces = {name: -point * 0.8 for name, point in points.items()}  # holds loose parts near the rest
        for one, other in combinations(points, 2):
            gap = points[one] - points[other]
            push = gap / (abs(gap) ** 2 + 0.01)
            forces[one] += push
            forces[other] -= push
        for edge in graph.edges:
            gap = points[edge.source] - points[edge.target]
            forces[edge.source] -= gap * abs(gap)
            forces[edge.target] += gap * abs(gap)
        stride = 1 - step / _STEPS
        for name, force in forces.items():
            points[name] += force * min(stride / (abs(force) or 1), 1)
    across = max((abs(point.real) for point in points.values()), default=0) or 1
    down = max((abs(point.imag) for point in points.values()), default=0) or 1
    return {name: complex(1 + p.real / across, 1 + p.imag / down) / 2 for name, p in points.items()}
