"""`memory/core.md`: the hot facts that every brief carries."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from skill_lib.notes.brief import MOST_LINES, Section, View, as_bullet
from skill_lib.notes.entries import Entry, checked_row, entries_of, flatten, format_entry, parse_entry, says
from skill_lib.notes.kinds import Note
from skill_lib.store import layout
from skill_lib.store.errors import OverLimit
from skill_lib.store.limits import CORE_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.text import markdown
from skill_lib.text.budget import whole_lines
from skill_lib.text.markdown import lines_of, text_of

# The tags of the entries that we wrote. Any other line is the owner's, and is never moved.
ADDED, PINNED, CHECKPOINT = "core", "pinned", "checkpoint"


class CoreChange(NamedTuple):
    text: str
    added: bool
    archived: list[str]


class Core(Note):
    def read(self) -> str:
        return self._workspace.read(layout.CORE)

    def entries(self) -> list[Entry]:
        return entries_of(self._workspace.read_or_skip(self.path))

    def holds(self, text: str) -> bool:
        return any(says(line, text) for line in lines_of(self.read()))

    def add(
        self,
        text: str,
        tag: str = ADDED,
        when: datetime | None = None,
        source: str | None = None,
        spared: Collection[str] = (),
    ) -> CoreChange:
        """Add a fact, archiving ours to make room; a checkpoint displaces only its own, and none `spared`.

        Raises `OverLimit`, with nothing changed, if that is not enough.
        """
        entry = Entry(checked_row(text), self._workspace.local(when), tag, source)
        line = format_entry(entry, stamp="%Y-%m-%d")
        with self._workspace.change("core add"):
            lines = lines_of(self.read() or self.template + "\n")
            duplicates = [old for old in lines if says(old, entry.text)]
            # Pinning a fact that we already hold replaces our line.
            ours = [old for old in duplicates if parse_entry(old).tag in (ADDED, CHECKPOINT)]
            replaced = ours if tag == PINNED else []
            if tag != CHECKPOINT:
                self._corrections.revive(entry.text)
            if duplicates and not replaced:
                return CoreChange(entry.text, False, [])
            kept = [old for old in lines if old not in replaced]
            tags = (CHECKPOINT,) if tag == CHECKPOINT else (ADDED, CHECKPOINT)
            movable = [
                old for old in kept if (its := parse_entry(old)).tag in tags and its.text not in spared
            ]
            leaving = self._make_room(kept, [line], movable)
            if leaving:
                self._notes.part("archive").keep(leaving, layout.CORE)
            self._workspace.append(layout.CORE, "", header=text_of(lines))
            self._workspace.edit(layout.CORE, lambda old: _with(lines_of(old), [line], replaced + leaving))
        return CoreChange(entry.text, True, [parse_entry(old).text for old in leaving])

    def unpin(self, text: str) -> None:
        """A fact that no other note holds stays, as one that may be archived."""
        pins = [old for old in lines_of(self.read()) if parse_entry(old).tag == PINNED and says(old, text)]
        has_a_home = any(fact.tag != PINNED and says(fact.text, text) for fact in self._notes.facts())
        kept = [] if has_a_home else [old.replace(f"[{PINNED}]", f"[{ADDED}]", 1) for old in pins]
        with self._workspace.change("core unpin"):
            self._workspace.edit(layout.CORE, lambda old: _with(lines_of(old), kept, pins))

    def trim(self) -> None:
        """A merge may bring more than there is room for. `health` tells if this is not enough."""
        lines = lines_of(self.read())
        movable = [old for old in lines if parse_entry(old).tag in (ADDED, CHECKPOINT)]
        with suppress(OverLimit):
            if leaving := self._make_room(lines, [], movable):
                self._notes.part("archive").keep(leaving, layout.CORE)
                self._workspace.edit(layout.CORE, lambda old: _with(lines_of(old), [], leaving))

    def section(self, view: View) -> Section:
        lines = view.current(markdown.body_lines(self._workspace.read_or_skip(self.path)))
        # A checkpoint's copy of a decision is shown once the decision is no longer among the last.
        lines = [line for line in lines if not _is_told(line, view)]
        entries = [parse_entry(line) for line in lines[:MOST_LINES]]
        shown = [_in_brief(line, entry, view) for line, entry in zip(lines, entries, strict=False)]
        pinned = {line for line, entry in zip(shown, entries, strict=True) if entry.tag == PINNED}
        kept = whole_lines(shown, CORE_BYTES, size=lambda line: len(line.encode()))
        return Section(self.path, kept, [line not in pinned for line in kept], len(lines) - len(kept))

    def _make_room(self, lines: list[str], new: list[str], movable: list[str]) -> list[str]:
        def size(leaving: list[str]) -> int:
            return self._workspace.size_as(layout.CORE, _with(lines, new, leaving))

        if size([]) < CORE_BYTES:
            return []
        if size(movable) >= CORE_BYTES:
            raise OverLimit(
                Phrase(
                    "{path} would have {size:,} bytes with only this fact and the pinned and hand-written "
                    "ones, and it must stay under {limit:,}.",
                    path=layout.CORE,
                    size=size(movable),
                    limit=CORE_BYTES,
                ),
                "Shorten the fact, trim the file by hand, or save the fact with `observe`.",
            )
        gone = self._corrections.superseded()
        relevance = self._notes.relevance([parse_entry(old).text for old in movable])
        scores = dict(zip(movable, relevance, strict=True))
        movable.sort(key=lambda old: (not gone.has_line(old), scores[old]))
        return next(movable[:n] for n in range(len(movable) + 1) if size(movable[:n]) < CORE_BYTES)


def _with(lines: list[str], new: list[str], leaving: list[str]) -> str:
    return text_of([*(old for old in lines if old not in leaving), *new])


def _is_told(line: str, view: View) -> bool:
    return (entry := parse_entry(line)).text in view.told and entry.tag != PINNED


def _in_brief(line: str, entry: Entry, view: View) -> str:
    if entry.tag == CHECKPOINT or view.threads.of(entry)[0].text != entry.text:
        return view.dated_bullet(entry)
    return f"- {flatten(entry.text)}" if entry.tag in (ADDED, PINNED) else as_bullet(line, CORE_BYTES)
