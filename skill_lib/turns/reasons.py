"""Why a line of the brief is there: where it was heard, what it was taken for, and how to mend it."""

from collections.abc import Iterator

from skill_lib.notes.entries import Entry, flatten
from skill_lib.notes.kinds import ENTRY_HOMES, KINDS
from skill_lib.notes.marks import BY_MODEL
from skill_lib.search import Library
from skill_lib.store import layout
from skill_lib.text.budget import defanged
from skill_lib.text.learned.statements import LASTING
from skill_lib.text.terms import squash
from skill_lib.text.times import without_dates

_KNOWN_BY = 80  # characters at its start; the brief may cut the rest
_NAMED_BY = 24


class Guesses:
    """What was written with nobody asking for it."""

    def __init__(self, library: Library) -> None:
        self._library, self._say = library, library.workspace.say
        self._ids = {
            (chunk.source, chunk.line): chunk.id for chunk in library.finder.chunks(paths=ENTRY_HOMES)
        }
        self._heard = [
            (_start(entry.text), kind.path, entry)
            for kind in KINDS
            if kind.has_entries
            for entry in library.part(kind.name).entries()
            if entry.is_captured
        ]
        self._tasks = [task for task in library.handoffs.tasks() if not task.progress]

    def behind(self, line: str, path: str) -> Iterator[str]:
        """For a line in the section of that file."""
        shown = squash(without_dates(line))
        if path == layout.HANDOFF:
            for task in (task for task in self._tasks if _start(without_dates(task.name)) in shown):
                yield self._say("why.task_said" if task.said else "why.task_going")
            return
        found = {start: (path, entry) for start, path, entry in self._heard if start in shown}
        for start in sorted(found, key=shown.index):
            if not any(start in other for other in found if other != start):
                yield self._fact(*found[start])

    def _fact(self, path: str, entry: Entry) -> str:
        marks = entry.marks
        kind = "event" if path == layout.AGENDA else marks.kind if marks.kind in LASTING else "fact"
        change = self._say("why.sure") if marks.replaces else self._say("why.likely") if marks.follows else ""
        change *= not entry.is_imported  # its link may name a newer fact
        return self._say(
            "why.imported" if entry.is_imported else "why.reflected" if marks.by == BY_MODEL else "why.heard",
            words=entry.text[:_NAMED_BY] + "…" * (len(entry.text) > _NAMED_BY),
            kind=self._say(f"why.kind_{kind}") + change,
            place=f"{path}:{entry.line}",
            id=self._ids.get((path, entry.line), "?"),
        )


def _start(text: str) -> str:
    return squash(defanged(flatten(text)[:_KNOWN_BY].rstrip(".。")))
