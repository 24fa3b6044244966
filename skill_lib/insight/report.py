"""`analyze`: what the owner has been working on, and what they dropped. Every claim cites a line."""

from datetime import date, timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from skill_lib.insight.dropped import Dropped
from skill_lib.insight.outdated import find_outdated
from skill_lib.insight.recurring import find_errors
from skill_lib.insight.review import EARLIER_PERIODS, Finding, Review, plural
from skill_lib.insight.topics import Topic, find_topics
from skill_lib.notes.core import CHECKPOINT
from skill_lib.search import Library
from skill_lib.search.citations import Citation, citable
from skill_lib.search.hits import Trait
from skill_lib.search.names import Names, labels
from skill_lib.store import layout
from skill_lib.store.state import RecallState
from skill_lib.store.words import Words
from skill_lib.text.times import times_in
from skill_lib.upkeep.health import Usage, usages

_MESSAGE_CHARS = 3_500  # one message on Telegram
_REPORTS_KEPT = 52
_NEARLY_FULL = 0.9
_AHEAD, _FURTHEST_AHEAD = timedelta(days=21), timedelta(days=200)
_MOST_UPCOMING = 6


class Figures(NamedTuple):
    notes: int
    lines: int
    period_lines: int
    usual_lines: int  # the mean of the earlier periods
    active_days: int
    decisions: int
    open_errors: int
    captures: int  # turns from which a fact was saved unasked
    checkpoints: int  # that kept a fact
    last_recall: str


class Report(NamedTuple):
    start: date
    end: date
    is_past: bool  # nothing was noted in the days asked for, so these are the last in which something was
    topics: list[Topic]
    findings: dict[str, list[Finding]]  # upcoming, dropped, errors and outdated
    figures: Figures
    tight: list[Usage]

    def as_json(self) -> dict[str, Any]:
        return {
            "start": self.start.isoformat(),
            "end": self.end.isoformat(),
            "topics": [topic.as_json() for topic in self.topics],
            **{kind: [finding.as_json() for finding in found] for kind, found in self.findings.items()},
            "figures": self.figures._asdict(),
            "limits": [usage._asdict() for usage in self.tight],
        }

    def as_text(self, words: Words) -> str:
        return words.render("report.md", report=self, words=words)


def lines_to_cite(library: Library) -> list[Citation]:
    """A checkpoint's copy of a line is not a second mention."""
    chunks = (chunk for chunk in library.finder.chunks() if chunk.tag != CHECKPOINT)
    return citable(chunks, library.corrections.superseded())


def write_report(library: Library, days: int = 7) -> Report:
    lines = lines_to_cite(library)
    names, period = Names(lines), Review(lines, library.workspace.now(), days)
    findings = {
        "upcoming": _upcoming(library, lines, period),
        "dropped": Dropped(library, lines, names, period).find(),
        "errors": find_errors(library, lines, period),
        "outdated": find_outdated(library, lines, names, period),
    }
    tight = [u for u in usages(library) if u.used >= _NEARLY_FULL * u.most and u.kind != "core"]
    about = (period.start, period.end, period.is_past, find_topics(period, names))
    return Report(*about, findings, _figures(library, lines, period), tight)


def weekly_report(library: Library) -> str:
    """Saves the report, and returns it as a chat message. A week with nothing to tell gets none."""
    workspace, report = library.workspace, write_report(library)
    if (report.is_past or not report.figures.period_lines) and not report.findings["upcoming"]:
        return ""
    text, path = report.as_text(workspace.words), f"{layout.REPORTS}/{workspace.now().date()}.md"
    with workspace.unjournalled():
        workspace.edit(path, lambda _: text)
        for old in sorted(workspace.path(layout.REPORTS).glob("????-??-??.md"))[:-_REPORTS_KEPT]:
            workspace.remove(f"{layout.REPORTS}/{old.name}")
    if len(text) <= _MESSAGE_CHARS:
        return text
    whole_items = text[:_MESSAGE_CHARS].rpartition("\n- ")[0]
    return f"{whole_items}\n\n{workspace.say('setup.report_clipped', path=path)}"


def _figures(library: Library, lines: list[Citation], period: Review) -> Figures:
    workspace = library.workspace
    records = takewhile(lambda r: r.at.date() >= period.start, workspace.writer.journal.records())
    changes = [record.label for record in records if not record.undone and record.at.date() <= period.end]
    recalls = RecallState.load(workspace).items
    return Figures(
        notes=len({line.source for line in lines}),
        lines=len(lines),
        period_lines=len(period.lines),
        usual_lines=round(len(period.earlier) / EARLIER_PERIODS),
        active_days=len({line.day for line in period.lines}),
        decisions=sum(line.tag == "decision" and line.source != layout.CORE for line in period.lines),
        open_errors=sum(lesson.is_open for lesson in library.errors.entries()),
        captures=changes.count("capture"),
        checkpoints=changes.count("checkpoint"),
        last_recall=recalls[-1].at.date().isoformat() if recalls else "",
    )


def _upcoming(library: Library, lines: list[Citation], period: Review) -> list[Finding]:
    """The agenda's next days, and the dates that other notes spelled out in advance."""
    words, last = library.workspace.words, period.today + _AHEAD
    entered = {line.number: line for line in reversed(lines) if line.source == layout.AGENDA}
    due = {
        event.text: (max(event.day, period.today), entered[event.line])
        for event in library.events.between(period.today, last)
        if event.path == layout.AGENDA and event.line in entered
    }
    # What was said is on the agenda already, unless it was moved or called off since.
    for line in (
        line for line in period.since(period.today - _FURTHEST_AHEAD) if not line.traits & Trait.SAID
    ):
        named = (time for time in times_in(line.text, line.day or date.min) if time.role != "not")
        near = [time.first for time in named if not time.is_relative and period.today <= time.first <= last]
        if near and line.day != min(near):
            due.setdefault(line.text, (min(near), line))
    findings = []
    for day, line in sorted(due.values(), key=lambda item: item[0])[:_MOST_UPCOMING]:
        left = -period.age(day)
        claim = words.say("analysis.due_in" if left else "analysis.due", days=plural(words, "day", left))
        findings.append(Finding(" · ".join([day.isoformat(), *labels(line)[-1:]]), claim, [line], ""))
    return findings
