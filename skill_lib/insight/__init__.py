"""What the notes show when they are read as a whole: reports, links, the dashboard and the FAQ."""

from pathlib import Path

from skill_lib.insight.dashboard import write_dashboard
from skill_lib.insight.faq import write_faq
from skill_lib.insight.graph import Graph, Links, Node
from skill_lib.insight.overview import Overview
from skill_lib.insight.related import Neighbour, find_related
from skill_lib.insight.report import Report, weekly_report, write_report
from skill_lib.search import Library
from skill_lib.search.citations import citable
from skill_lib.upkeep.health import Health, check_health


class Insight:
    def __init__(self, library: Library) -> None:
        self._library = library

    def analyze(self, days: int = 7) -> Report:
        return write_report(self._library, days)

    def weekly_report(self) -> str:
        return weekly_report(self._library)

    def graph(self) -> Graph:
        return self._links().graph()

    def related(self, wanted: str) -> tuple[Node, list[Neighbour]]:
        return find_related(self._links(), self._library.finder, wanted)

    def dashboard(self, target: Path | None = None) -> Path:
        return write_dashboard(self._library, target)

    def overview(self) -> Overview:
        return Overview(self._library)

    def health(self) -> Health:
        """Without asking the running host, which takes seconds."""
        return check_health(self._library)

    def faq(self) -> str:
        return write_faq(self._library)

    def _links(self) -> Links:
        library = self._library
        return Links(
            citable(library.finder.chunks(), library.corrections.superseded()), library.archive.moved()
        )
