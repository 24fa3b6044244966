"""Tasks, projects and to-dos that have gone quiet with a next step still open."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice

from skill_lib.insight.review import HORIZON, Finding, Review, plural, shell_argument
from skill_lib.notes import blocks
from skill_lib.notes.entries import gist
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task, next_step
from skill_lib.search.chunker import chunks_of
from skill_lib.search.citations import Citation, by_source, citable, plain, recency
from skill_lib.search.names import Name, Names, labels
from skill_lib.store import layout
from skill_lib.store.words import in_every_language
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.terms import content_terms, mention, squash

_MOST_OF_A_KIND, _STEPS_SHOWN = 5, 3
_MOST_CHECKED = 60  # each step is looked for in every later line
_TAKEN_UP = 0.7  # a later line with this share of a step's terms has taken it up

_STEP = lexicon.pattern(r"(?i)\[ ?\]|☐|\W{0,3}{step_label}\W{0,3}[:：]")
_STEP_CUE = lexicon.pattern("{next_step_cue}")
_STEP_HEADING = lexicon.pattern(r"(?i)\W*{step_label}\W*")
_DONE = lexicon.pattern(r"(?i)\[[x✓✔-]\]|~~|.*[✅☑✔✓]|{done}")
# Too loose for any line, and telling enough in a project that has gone quiet.
_UNSETTLED = lexicon.pattern("(?i){unsettled}")
_UNSETTLED_HEADING = lexicon.pattern(r"(?i)\W*{unsettled_heading}\W*")


class Dropped:
    def __init__(self, notebook: Notebook, lines: list[Citation], names: Names, period: Review) -> None:
        self._notebook, self._names, self._period = notebook, names, period
        self._words = notebook.workspace.words
        self._notes = by_source(lines)
        self._ticked = {gist(line.text[3:]) for line in lines if line.text[:3].lower() == "[x]"}
        self._noted = [line for line in period.in_horizon if not _is_handoff(line.source)]
        # The index leaves the open handoff and our block out, as it changes at every turn.
        note = notebook.workspace.read_or_skip(layout.HANDOFF)
        card = chunks_of(layout.HANDOFF, note.replace(blocks.BEGIN, "").replace(blocks.END, ""))
        self._card = citable(card, notebook.corrections.superseded())

    def find(self) -> list[Finding]:
        found = list(islice(self._tasks(), _MOST_OF_A_KIND))
        projects = [name for name in self._names.all.values() if name.kind == "project"]
        found += islice(filter(None, map(self._project, projects)), _MOST_OF_A_KIND)
        cited = {line.id for finding in found for line in finding.evidence}
        return found + list(islice(self._to_dos(cited), _MOST_OF_A_KIND))

    def _tasks(self) -> Iterator[Finding]:
        """An idle task is filed after two weeks, which is just when its owner forgets it."""
        handoffs, period = self._notebook.handoffs, self._period
        still_open, newest = handoffs.tasks(), dict[str, Task]()
        for task in [*still_open, *handoffs.history()]:
            newest.setdefault(squash(task.name), task)
        filed = [line for line in reversed(period.in_horizon) if _is_handoff(line.source)]
        done_marks = tuple(in_every_language("handoff.done"))
        for task in newest.values():
            step = task.next or task.heard_next or (task.said.text if task.said else "")
            day = task.updated and task.updated.date()
            is_done = any(remark.endswith(done_marks) for remark in task.remarks)
            if not (step and day) or is_done or not period.is_quiet(day) or period.start - day > HORIZON:
                continue
            held = self._card if task in still_open else filed
            line = next((line for line in held if line.text.endswith(step[-80:])), None)
            if line and not self._taken_up(step, day):
                subject, line = clip(plain(handoffs.subject(task)), 60), line._replace(day=day)
                if task in still_open:
                    command = f"openclaw-mem handoff done --task {shell_argument(task.name)}"
                    yield self._finding("task", subject, day, [line], command)
                else:
                    yield self._finding("filed_task", subject, day, [line])

    def _project(self, project: Name) -> Finding | None:
        searches = [mention(spelling).search for spelling in project.spellings]
        named = [line for line in self._period.in_horizon if any(found(line.folded) for found in searches)]
        last = named[-1].day if named else None
        if not self._period.is_quiet(last):
            return None
        written = self._modified_on(project.id)
        if written <= self._period.today and not self._period.is_quiet(written):
            return None
        mentions = (line for line in reversed(named) if not _is_handoff(line.source))
        own = [line for line in self._notes[project.id] if not line.day]
        lines = [line for line in (*own, *mentions) if _is_step(line) or _is_unsettled(line)]
        steps = list(islice(self._open(sorted(lines, key=_is_step, reverse=True)), _STEPS_SHOWN))
        kind = "project" if last else "unnamed_project"
        return self._finding(kind, project.spellings[0], last, steps) if steps else None

    def _to_dos(self, cited: set[str]) -> Iterator[Finding]:
        path, free_text = self._notebook.handoffs.free_text()
        card = self._card if path == layout.HANDOFF else self._notes.get(path, [])
        written = [line._replace(day=line.day or self._modified_on(path)) for line in card if free_text]
        handed_over = [line for line in written if any(line.text in said for said in free_text)]
        notes = (line for line in self._noted if not line.source.startswith(layout.CONVERSATIONS))
        newest = {gist(line.text): line for line in (*notes, *handed_over) if _is_step(line)}
        waiting = [
            line for line in newest.values() if self._period.is_quiet(line.day) and line.id not in cited
        ]
        waiting.sort(key=lambda line: (recency(line)[0], -line.number), reverse=True)
        for steps in by_source(self._open(waiting)).values():
            subject = (labels(steps[0]) or [self._words.say("analysis.to_do")])[0]
            yield self._finding("to_do", subject, steps[0].day, steps[:_STEPS_SHOWN])

    def _open(self, steps: list[Citation]) -> Iterator[Citation]:
        for line in steps[:_MOST_CHECKED]:
            said = _STEP.sub("", line.text, count=1)
            if gist(said) not in self._ticked and not self._taken_up(next_step(line.text) or said, line.day):
                yield line

    def _taken_up(self, step: str, day: date | None) -> bool:
        wanted = content_terms(step)
        enough = max(_TAKEN_UP * len(wanted), 2)
        for line in reversed(self._noted):
            if day and line.day and line.day <= day:
                break
            if sum(map(line.folded.__contains__, wanted)) >= enough and not _is_step(line):
                return True
        return False

    def _modified_on(self, path: str) -> date:
        workspace = self._notebook.workspace
        return datetime.fromtimestamp(workspace.path(path).stat().st_mtime, workspace.zone).date()

    def _finding(
        self, kind: str, subject: str, day: date | None, lines: list[Citation], command: str = ""
    ) -> Finding:
        say, days = self._words.say, plural(self._words, "day", self._period.age(day))
        claim = say(f"analysis.{kind}_claim", days=days, day=day)
        return Finding(subject, claim, lines, say(f"analysis.{kind}_advice"), command)


def _is_handoff(source: str) -> bool:
    return "/handoffs/" in source or source == layout.OLDER_HANDOFF


def _is_step(line: Citation) -> bool:
    marked = _STEP.match(line.text) or line.tag in ("next", "todo") or _STEP_HEADING.fullmatch(line.above[-1])
    is_step = marked or (_STEP_CUE.search(line.folded) and next_step(line.text))
    return bool(is_step) and not _DONE.match(line.text)


def _is_unsettled(line: Citation) -> bool:
    found = _UNSETTLED.search(line.text) or _UNSETTLED_HEADING.fullmatch(line.above[-1])
    return bool(found) and not _DONE.match(line.text)
