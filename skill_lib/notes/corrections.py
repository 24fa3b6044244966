"""Which lines no longer hold, and since when. The newer entries say so in their marks; the old lines stay."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from skill_lib.notes.entries import Entry, fingerprint, shown
from skill_lib.notes.identity import Superseded, identity, names_of
from skill_lib.notes.ledgers import Ledger, zoned_time
from skill_lib.notes.marks import NO_MARKS, QUOTED_CHARS, Marks, split_marks
from skill_lib.store import layout
from skill_lib.store.disk import file_stamp
from skill_lib.store.workspace import Workspace
from skill_lib.text.budget import clip

_PUT_LATER = timedelta(seconds=5)  # how far ahead of the clock quick reversals may have pushed a change


class _Change(NamedTuple):
    at: datetime
    replaces: Iterable[str]
    revives: Iterable[str]
    is_loose: bool = False  # it names fingerprints, and not identities


class Corrections:
    def __init__(self, workspace: Workspace, homes: list[str]) -> None:
        """`homes` are the notes whose entries have marks."""
        self._workspace = workspace
        self._files = [*homes, *(path.replace(layout.NOTES, f"{layout.ARCHIVE}/from", 1) for path in homes)]
        self._ledger = Ledger(workspace, layout.CORRECTIONS, {"old": set, "new": str, "at": zoned_time})
        self._read: dict[str, tuple[object, dict[str, _Change]]] = {}
        self._now: tuple[object, Superseded] = (None, Superseded(set(), set()))

    def replacing(
        self,
        old_texts: Iterable[str],
        new_text: str,
        when: datetime | None = None,
        identities: Iterable[str] = (),
    ) -> Marks:
        """The marks for an entry that replaces those. `identities` names old lines that have a subject."""
        old = list(old_texts)
        named = {*identities, *(name for text in old for name in names_of(text)[:2])}
        replaces = tuple(sorted(named.difference(names_of(new_text))))
        was = clip(shown(old[0]), QUOTED_CHARS) if old else ""
        return (
            Marks(replaces=replaces, at=self._stamp_for(when, replaces=replaces), was=was)
            if replaces
            else NO_MARKS
        )

    def with_revival(self, entry: Entry, subject: str = "") -> Entry:
        """A corrected fact holds again if it is said anew, but not if its old message is read again."""
        if not self.superseded().has(entry.text, subject):
            return entry
        names = {*names_of(entry.text, subject), fingerprint(entry.text)}
        changes = [change for change in self._changes() if names.intersection(change.replaces)]
        if entry.when and self._workspace.local(entry.when) <= changes[-1].at:
            return entry
        revives = tuple(sorted({name for change in changes for name in names.intersection(change.replaces)}))
        at = self._stamp_for(entry.when, entry.marks.replaces, revives)
        return entry._replace(marks=entry.marks._replace(revives=revives, at=at))

    def revive(self, text: str, subject: str = "") -> None:
        self.note(self.with_revival(Entry(text), subject).marks)

    def note(self, marks: Marks) -> None:
        """For a fact whose own note has no room for marks, such as core or a Brain."""
        if marks.corrects:
            header = self._workspace.words.plain("observations.md") + "\n"
            self._workspace.append(layout.OBSERVATIONS, f"- {marks}\n", header=header)

    def superseded(self, as_of: date | None = None) -> Superseded:
        """What no longer holds, or no longer held at the end of that day."""
        stamps = self._stamps()
        if as_of is None and stamps == self._now[0]:
            return self._now[1]
        gone = Superseded(set(), set())
        for change in self._changes():
            if as_of is None or change.at.isoformat()[:10] <= as_of.isoformat()[:10]:
                (gone.fingerprints if change.is_loose else gone.identities).update(change.replaces)
                gone.identities.difference_update(change.revives)
                gone.fingerprints.difference_update(change.revives)
        if as_of is None:
            self._now = (stamps, gone)
        return gone

    def of_format_1(self) -> list[dict[str, Any]]:
        """The first release kept them in a ledger, which a backup of its time still brings."""
        return self._ledger.records()

    def successors(self, text: str, subject: str = "") -> set[str]:
        """The fingerprints of what replaced a fact in that ledger."""
        exact, loose = identity(text, subject), fingerprint(text)
        return {r["new"] for r in self.of_format_1() if (exact if "identity" in r else loose) in r["old"]}

    def _stamp_for(
        self, when: datetime | None, replaces: Iterable[str] = (), revives: Iterable[str] = ()
    ) -> str:
        """A change and its reversal in one second may stand in different files, and must keep their order."""
        at = self._workspace.local(when).replace(microsecond=0)
        for change in self._changes():
            is_as_late = at <= change.at < at + _PUT_LATER
            if is_as_late and ({*replaces} & {*change.revives} or {*revives} & {*change.replaces}):
                at = change.at + timedelta(seconds=1)
        return at.isoformat(timespec="seconds")

    def _changes(self) -> list[_Change]:
        """Oldest first."""
        found = [
            _Change(
                datetime.fromisoformat(r["at"]),
                r["old"],
                [str(r.get("identity", r["new"]))],
                "identity" not in r,
            )
            for r in self.of_format_1()
        ]
        for path, stamp in zip(self._files, self._stamps(), strict=False):
            if self._read.get(path, (None,))[0] != stamp:
                self._read[path] = (stamp, self._marked(path))
            found += self._read[path][1].values()
        return sorted(found, key=lambda change: change.at)

    def _marked(self, path: str) -> dict[str, _Change]:
        """By line, so that an append does not have them all parsed again."""
        known, found = self._read.get(path, (None, {}))[1], {}
        for line in self._workspace.read_what_can_be(path)[0].split("\n"):
            if " replaces=" in line or " revives=" in line:
                with suppress(ValueError, OverflowError):
                    found[line] = known.get(line) or self._change_of(split_marks(line)[1])
        return found

    def _change_of(self, marks: Marks) -> _Change:
        return _Change(self._workspace.local(datetime.fromisoformat(marks.at)), marks.replaces, marks.revives)

    def _stamps(self) -> list[object]:
        return [file_stamp(f"{self._workspace.root}/{path}") for path in (*self._files, layout.CORRECTIONS)]
