"""The two notes of a running session. Only our block in each is written, and it stays small."""

from collections.abc import Callable, Iterable

from skill_lib.notes import blocks
from skill_lib.notes.entries import Entry, flatten, format_entry
from skill_lib.notes.kinds import Note
from skill_lib.text.budget import clip

_LOG_LINES = 30
# What the first turn after a compaction pays to pick up the thread: three exchanges, each side clipped.
BUFFER_LINES, _BUFFER_LINE_CHARS = 6, 400


class _SessionNote(Note):
    def _edit(self, change: Callable[[list[str]], list[str]]) -> None:
        def edit(note: str) -> str:
            return blocks.with_block(note or self.template, change(blocks.split_block(note)[0]))

        with self._workspace.unjournalled():
            self._workspace.edit(self.path, edit)


class SessionLog(_SessionNote):
    """`memory/SESSION-STATE.md`: what memory did in this session. It quotes no one."""

    def add(self, event: str, *, afresh: bool = False, **counts: int) -> None:
        """`event` is a key in words/hooks.json."""
        line = format_entry(Entry(self._workspace.say(f"hooks.{event}", **counts), self._workspace.now()))
        self._edit(lambda lines: [line] if afresh else [*lines, line][-_LOG_LINES:])


class WorkingBuffer(_SessionNote):
    """`memory/working-buffer.md`: the last exchanges before a compaction, kept to be restored after it."""

    def keep(self, said: Iterable[Entry]) -> None:
        short = [entry._replace(text=clip(flatten(entry.text), _BUFFER_LINE_CHARS)) for entry in said]
        lines = [format_entry(entry) for entry in short[-BUFFER_LINES:]]
        self._edit(lambda _: lines)

    def lines(self) -> list[str]:
        inside = blocks.split_block(self._workspace.read_or_skip(self.path))[0]
        return [clip(flatten(line), 2 * _BUFFER_LINE_CHARS) for line in inside[-BUFFER_LINES:] if line]

    def clear(self) -> None:
        if self.lines():
            self.keep([])
