"""Which exports were imported, how far each has come, and taking one back.

An import is too long for one change. Its only record in the journal is that of its marker file, and each
line that it writes names it in its source. So undoing that record deletes those lines.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath

from skill_lib.notes.entries import COPIED_FROM, IMPORTED, copied_from, parse_entry
from skill_lib.search.scanner import every_note
from skill_lib.store import layout
from skill_lib.store.errors import Conflict, named_os_errors
from skill_lib.store.journal import IMPORT, Record
from skill_lib.store.lock import FileLock
from skill_lib.store.workspace import Workspace
from skill_lib.text.markdown import lines_of, text_of

_COPIES_IN = (layout.CORE, layout.OBSERVATIONS)  # where a checkpoint puts what it picks


class Ledger:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace, self._marker = workspace, f"{layout.IMPORTS}/{name}"
        self._state, self.source = f"import-{name}", f"{IMPORTED}{name}"
        state = workspace.load_state(self._state)
        self._reached = _times(state)
        self.is_unfinished = workspace.path(self._marker).exists() and not state.get("is_finished")

    def begin(self, title: str) -> None:
        with self._workspace.change(IMPORT):
            self._workspace.edit(self._marker, lambda old: old or f"{title}\n")

    def advance(self, reached: dict[str, float], *, is_finished: bool = False) -> None:
        """`reached` has the time of each conversation's last message that is now stored."""
        self._reached |= reached
        self._workspace.save_state(self._state, {"reached": self._reached, "is_finished": is_finished})

    def change(self) -> int | None:
        """Its id in `history`."""
        records = self._workspace.writer.journal.records()
        return next((each.id for each in records if self._marker in each.files and not each.undone), None)

    def take_back(self) -> None:
        """Each step may be taken twice. Every import loses its place, as one may have skipped these lines."""
        workspace, own = self._workspace, f"<!-- source: {self.source} #"
        lines = (line for path in _COPIES_IN for line in lines_of(workspace.read_or_skip(path)))
        origins = {parse_entry(line).source for line in lines if f"source: {COPIED_FROM}" in line}
        with alone(workspace), workspace.unjournalled():
            for state in workspace.path(layout.STATE).glob("import-*.json"):
                workspace.remove(f"{layout.STATE}/{state.name}")
            for path in every_note(workspace):
                if going := [line for line in lines_of(workspace.read_what_can_be(path)[0]) if own in line]:
                    for copy in origins.intersection(map(copied_from, going)) if origins else ():
                        for home in _COPIES_IN:
                            workspace.edit(home, partial(_without, f"<!-- source: {copy} -->"))
                    workspace.edit(path, partial(_without, own))
                    if path.startswith(layout.CONVERSATIONS) and not workspace.read(path):
                        workspace.remove(path)


def reached_before(workspace: Workspace) -> dict[str, float]:
    """Over all imports, since a later export has the chats of an earlier one too."""
    reached: dict[str, float] = {}
    for marker in workspace.path(layout.IMPORTS).glob("*"):
        for key, time in _times(workspace.load_state(f"import-{marker.name}")).items():
            reached[key] = max(time, reached.get(key, time))
    return reached


def take_back(workspace: Workspace, record: Record) -> None:
    Ledger(workspace, PurePosixPath(record.files[0]).name).take_back()


@contextmanager
def alone(workspace: Workspace) -> Iterator[None]:
    with ExitStack() as held, named_os_errors():
        workspace.writer.make_own_folder()
        try:
            held.enter_context(FileLock(workspace.path(layout.IMPORT_LOCK), wait=0))
        except Conflict as error:
            raise Conflict("An import is running.", "Wait for it to end, or stop it.") from error
        yield


def _times(state: dict[str, object]) -> dict[str, float]:
    reached = state.get("reached")
    return (
        {key: time for key, time in reached.items() if type(time) is float}
        if isinstance(reached, dict)
        else {}
    )


def _without(mark: str, note: str) -> str:
    kept = [line for line in lines_of(note) if mark not in line]
    return text_of(kept) if mark in note else note
