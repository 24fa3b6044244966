"""The notes that grow by dated entries: entities, observations and decisions, and the base of the others."""

from datetime import date, datetime

from skill_lib.notes import multiline
from skill_lib.notes.archive import Archive
from skill_lib.notes.brief import Section, View, last_first
from skill_lib.notes.entries import (
    Entry,
    Saved,
    checked,
    checked_lines,
    checked_tag,
    entries_of,
    format_entry,
    parse_entry,
    says,
    wording,
)
from skill_lib.notes.identity import identity
from skill_lib.notes.kinds import Kind, Note, Notes
from skill_lib.notes.marks import NO_MARKS, Marks
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.terms import squash

_LATEST_IN_BRIEF = 5


class EntryLog(Note):
    bold_tags = True

    def __init__(self, notes: Notes, kind: Kind) -> None:
        super().__init__(notes, kind)
        self._parsed: dict[str, tuple[str, list[Entry]]] = {}

    def entries(self, as_of: date | None = None) -> list[Entry]:
        """What holds now, or held at the end of that day, in the order written."""
        gone = self._corrections.superseded(as_of)
        return [
            entry
            for entry in self.written()
            if not (as_of and entry.when and entry.when.date() > as_of) and not gone.has(entry.text)
        ]

    def written(self) -> list[Entry]:
        """Replaced ones too."""
        return [entry for path in self._paths() for entry in self._entries_in(path)]

    def holds(self, text: str) -> bool:
        wanted, lines = wording(text), multiline.folded(lines_of(self.text()))
        is_there = wanted in squash("\n".join(lines))
        return is_there and any(says(line, text) for line in lines if wanted in squash(line))

    def has_heard(self, entry: Entry) -> bool:
        """Whether it was taken from this very message before, whatever it now seems to change."""
        return entry.is_captured and any(
            (old.source, old.text) == (entry.source, entry.text) for old in self.written()
        )

    def latest(self, count: int | None = None, as_of: date | None = None) -> list[Entry]:
        """Oldest first. Some owners keep the newest on top, so dates decide."""
        found = self._workspace.timeline.in_order(self.entries(as_of), lambda entry: entry.when)
        return found[-count:] if count else found

    def text(self) -> str:
        return "\n".join(map(self._workspace.read, self._paths()))

    def add(self, entry: Entry) -> Saved:
        """Append an entry whose text and tag are checked, unless it is a repeat."""
        if self.holds(entry.text):
            entry = self._said_again(entry)
            if not (entry.marks.corrects or entry.marks.follows) or self.has_heard(entry):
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

    def take_out(self, entry: Entry) -> None:
        """For a captured entry that is moved or restated in the same change."""

        def is_it(line: str) -> bool:
            found = parse_entry(line) if entry.source and entry.source in line else None
            return bool(found and (found.text, found.when) == (entry.text, entry.when))

        if entry.source and entry.source in self._workspace.read_or_skip(self.path):
            self._workspace.edit(self.path, lambda note: text_of([n for n in lines_of(note) if not is_it(n)]))

    def section(self, view: View) -> Section:
        lines = [
            view.dated_bullet(entry) for entry in self.latest(_LATEST_IN_BRIEF)[::-1] if view.is_news(entry)
        ][::-1]
        return Section(self.path, lines, last_first(lines))

    def _said_again(self, entry: Entry) -> Entry:
        """Short answers, then long, then short: the third is no repeat, and follows the second."""
        newest, said = self._notes.threads().of(entry)[0], self._workspace.local(entry.when)
        if (
            newest is entry
            or entry.marks.replaces
            or said.replace(tzinfo=None) < (newest.when or datetime.min)
        ):
            return entry
        follows = tuple(dict.fromkeys((*entry.marks.follows, identity(newest.text))))
        return entry._replace(marks=entry.marks._replace(follows=follows))

    def _paths(self) -> list[str]:
        return [self.path]

    def _entries_in(self, path: str) -> list[Entry]:
        """Each turn asks, so the entries that we append are parsed without all the others."""
        note, (old, entries) = self._workspace.read_or_skip(path), self._parsed.get(path, ("", []))
        if note != old:
            added = _appended(old, note) if entries and entries[-1].line == old.count("\n") else None
            entries = entries_of(note) if added is None else entries + added
            self._parsed[path] = (note, entries)
        return entries


def _appended(old: str, note: str) -> list[Entry] | None:
    """The entries that `note` has after `old`; None if it differs in any other way."""
    if not (old.endswith("\n") and note.startswith(old)):
        return None
    lines = lines_of(note[len(old) :])
    added = [parse_entry(line, number) for number, line in enumerate(lines, old.count("\n") + 1)]
    are_ours = all(line.startswith("- [") for line in lines) and all(e.when and e.text for e in added)
    are_ours = are_ours and "%%" not in note
    return added if are_ours else None


class Decisions(EntryLog):
    """Append-only, archived ones included. An entry's tag says who decided."""

    bold_tags = False

    def log(
        self, text: str, tag: str | None = None, marks: Marks = NO_MARKS, *, project: str | None = None
    ) -> Saved:
        with self._workspace.change("decision log"):
            text = self._notes.part("brains").filed_under(project, text)
            entry = Entry(checked_lines(text), tag=checked_tag(tag) if tag else None, marks=marks)
            return super().extend([self._corrections.with_revival(entry)])[0]

    def extend(self, entries: list[Entry]) -> list[Saved]:
        saved = super().extend([entry._replace(tag=None) for entry in entries])
        return [one._replace(tag=self.kind.tags[0]) for one in saved]

    def search(self, word: str) -> list[Entry]:
        wanted = squash(checked(word, "The word to look for"))
        return [entry for entry in self.latest() if wanted in squash(f"{entry.tag or ''} {entry.text}")]

    def _paths(self) -> list[str]:
        return [Archive.kept_from(self.path), self.path]
