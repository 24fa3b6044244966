"""The notes that grow by dated entries: entities, observations, preferences and decisions."""

from datetime import date

from skill_lib.notes.archive import Archive
from skill_lib.notes.brief import LINE_CHARS, MOST_LINES, Section, View, as_dated_bullet, last_first
from skill_lib.notes.entries import (
    Entry,
    Saved,
    checked,
    checked_tag,
    entries_of,
    flatten,
    format_entry,
    says,
    wording,
)
from skill_lib.notes.kinds import Note
from skill_lib.text.budget import clip, defanged
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.terms import squash

_LATEST_IN_BRIEF = 5


class EntryLog(Note):
    bold_tags = True

    def entries(self, as_of: date | None = None) -> list[Entry]:
        """What holds now, or held at the end of that day, in the order written."""
        gone = self._corrections.superseded(as_of)
        return [
            entry
            for path in self._paths()
            for entry in entries_of(self._workspace.read_or_skip(path))
            if not (as_of and entry.when and entry.when.date() > as_of) and not gone.has(entry.text)
        ]

    def holds(self, text: str) -> bool:
        wanted, note = wording(text), self.text()
        lines = (line for line in lines_of(note) if wanted in squash(line))
        return wanted in squash(note) and any(says(line, text) for line in lines)

    def latest(self, count: int | None = None, as_of: date | None = None) -> list[Entry]:
        """Oldest first. Some owners keep the newest on top, so dates decide."""
        found = self._workspace.timeline.in_order(self.entries(as_of), lambda entry: entry.when)
        return found[-count:] if count else found

    def text(self) -> str:
        return "\n".join(map(self._workspace.read, self._paths()))

    def add(self, entry: Entry) -> Saved:
        """Append an entry whose text and tag are checked, unless it is a repeat."""
        if self.holds(entry.text):
            return Saved(self.path, entry.text, entry.tag, added=False)
        return self.extend([entry])[0]

    def extend(self, entries: list[Entry]) -> list[Saved]:
        """Append checked entries in one write."""
        workspace = self._workspace
        dated = (entry._replace(when=workspace.local(entry.when)) for entry in entries)
        lines = [format_entry(entry, bold=self.bold_tags) for entry in dated]
        with workspace.change("observe"):
            workspace.append(self.path, text_of(lines), header=self.template + "\n")
        return [Saved(self.path, entry.text, entry.tag, added=True) for entry in entries]

    def section(self, view: View) -> Section:
        latest = self.latest(_LATEST_IN_BRIEF)
        view.told.update(entry.text for entry in latest)
        lines = list(map(as_dated_bullet, latest))
        return Section(self.path, lines, last_first(lines))

    def _paths(self) -> list[str]:
        return [self.path]


class Preferences(EntryLog):
    def section(self, view: View) -> Section:
        """Standing rules first, and the newest of each first."""
        in_index = squash(view.index_block)
        entries = [
            entry for entry in self.entries()[::-1] if squash(defanged(flatten(entry.text))) not in in_index
        ]
        entries.sort(key=lambda entry: entry.tag != "instruction")
        lines = [f"- {clip(flatten(entry.text), LINE_CHARS)}" for entry in entries[:MOST_LINES]]
        return Section(self.path, lines, beyond=len(entries) - len(lines))


class Decisions(EntryLog):
    """Append-only, archived ones included. An entry's tag says who decided."""

    bold_tags = False

    def log(self, text: str, tag: str | None = None) -> Saved:
        entry = Entry(checked(text), tag=checked_tag(tag) if tag else None)
        with self._workspace.change("decision log"):
            self._corrections.revive(entry.text)
            return super().extend([entry])[0]

    def extend(self, entries: list[Entry]) -> list[Saved]:
        saved = super().extend([entry._replace(tag=None) for entry in entries])
        return [one._replace(tag=self.kind.tags[0]) for one in saved]

    def search(self, word: str) -> list[Entry]:
        wanted = squash(checked(word, "The word to look for"))
        return [entry for entry in self.latest() if wanted in squash(f"{entry.tag or ''} {entry.text}")]

    def _paths(self) -> list[str]:
        return [Archive.kept_from(self.path), self.path]
