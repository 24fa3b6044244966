"""`memory/working-memory.md`: the present focus."""

import re

from skill_lib.notes.brief import MOST_LINES, Section, View, as_bullet, last_first
from skill_lib.notes.entries import as_text, checked
from skill_lib.notes.kinds import Note
from skill_lib.text import markdown

_STRUCTURE = re.compile(r"^(?= {0,3}(?:[#＃]|---|```|~~~))", re.MULTILINE)


class WorkingMemory(Note):
    def read(self) -> str:
        return self._workspace.read(self.path)

    def set(self, text: str) -> None:
        note = f"{self._header()}\n{_body(text)}"
        with self._workspace.change("working-memory set"):
            self._workspace.edit(self.path, lambda _: note)

    def update(self, text: str) -> None:
        section = f"\n## [{self._workspace.now():%Y-%m-%d %H:%M}]\n{_body(text)}"
        with self._workspace.change("working-memory update"):
            self._workspace.append(self.path, section, header=self._header())

    def clear(self) -> None:
        with self._workspace.change("working-memory clear"):
            self._workspace.edit(self.path, lambda _: self._header())

    def section(self, view: View) -> Section:
        lines = view.current(markdown.body_lines(self._workspace.read_or_skip(self.path)))
        shown = list(map(as_bullet, lines[-MOST_LINES:]))
        return Section(self.path, shown, last_first(shown), len(lines) - len(shown))

    def _header(self) -> str:
        updated = self._workspace.say("notes.updated", time=f"{self._workspace.now():%Y-%m-%d %H:%M}")
        return f"{self.template}{updated}\n"


def _body(text: str) -> str:
    """Keeps the text's lines, but none of them can become a section of the note."""
    checked(text)
    return _STRUCTURE.sub(r"\\", "\n".join(as_text(text).strip().splitlines())) + "\n"
