"""`memory/archive/`: what was moved out, word for word and still searchable."""

import os
from datetime import date
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath

from skill_lib.notes.kinds import Note
from skill_lib.notes.ledgers import Ledger
from skill_lib.notes.links import Relinker
from skill_lib.store import layout
from skill_lib.text.markdown import text_of


class Archive(Note):
    @cached_property
    def _moves(self) -> Ledger:
        return Ledger(self._workspace, layout.MOVES, {"from": str, "to": str})

    @staticmethod
    def kept_from(source: str) -> str:
        """The note that holds the lines moved out of `source`."""
        return f"{layout.ARCHIVE}/from/{_within_notes(source)}"

    def keep(self, lines: list[str], source: str) -> str:
        """Copy lines here. The caller then removes them from `source`, in the same change."""
        path = self.kept_from(source)
        header = self._workspace.say("notes.archived_from", source=source) + "\n\n"
        lines = Relinker(self._workspace, {}, self._corrections.superseded()).lines(lines, source, path)
        self._workspace.append(path, text_of(lines), header=header, verbatim=True)
        return path

    def place_for(self, path: str, day: date) -> str:
        """Where `move` would put a note of that day: never on a namesake."""
        wanted = PurePosixPath(layout.ARCHIVE, f"{day:%Y-%m}", _within_notes(path))
        names = (wanted.with_stem(f"{wanted.stem}~{n}") if n > 1 else wanted for n in count(1))
        return next(str(name) for name in names if not os.path.lexists(self._workspace.path(str(name))))

    def move(self, notes: dict[str, date]) -> dict[str, str]:
        """Move whole notes, each under its month, as one change. Returns their new paths."""
        moved = {}
        with self._workspace.change("archive"):
            for path, day in notes.items():
                moved[path] = self.place_for(path, day)
                self._workspace.move(path, moved[path])
            self._moves.add([{"from": old, "to": new} for old, new in moved.items()])
        return moved

    def moved(self) -> dict[str, str]:
        """Each old path, and where the newest note of that name went."""
        return {record["from"]: record["to"] for record in self._moves.records()}


def _within_notes(path: str) -> str:
    return path.removeprefix(f"{layout.NOTES}/").lstrip(".")
