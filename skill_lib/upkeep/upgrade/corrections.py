"""Format 1 kept corrections in a ledger, which does not travel with the notes."""

from collections import defaultdict
from datetime import datetime
from functools import partial

from skill_lib.notes.entries import fingerprint
from skill_lib.notes.identity import identity, subject_of
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.marks import NO_MARKS, OPENING, with_marks
from skill_lib.notes.notebook import Notebook
from skill_lib.text import markdown
from skill_lib.upkeep.copies import Copies, Copy


def write_into_notes(notebook: Notebook, copies: Copies) -> None:
    """Each correction that still holds, as marks on its new entry, or on a line of their own."""
    corrections = notebook.corrections
    if not (records := corrections.of_format_1()):
        return
    gone, named = corrections.superseded(), defaultdict[str, list[tuple[Copy, str]]](list)
    for path, lines in copies.notes.items():
        for line in (each for each in markdown.walk(lines) if each.text):
            copy = Copy(path, line.at + 1, line.raw)
            heading = " > ".join(title.text for title in line.above)
            its = identity(copy.said, subject_of(copy.text, path, heading))
            for name in {its, fingerprint(copy.said)}:
                named[name].append((copy, its))
    written = "\n".join(line for lines in copies.notes.values() for line in lines if OPENING in line)
    for record in records:
        old = [each for name in sorted(record["old"]) if gone.names(name, name) for each in named[name]]
        new = [copy for copy, _ in named[record["new"]] if copy.path in ENTRY_HOMES and copy.entry.when][-1:]
        at, texts = (
            datetime.fromisoformat(record["at"]),
            [copy.said for copy, its in old if its == identity(copy.said)],
        )
        marks = corrections.replacing(texts, new[0].said if new else "", at, (its for _, its in old))
        if marks == NO_MARKS or str(marks._replace(was="")) in written:  # by an upgrade that was cut short
            continue
        edits = (partial(_replaced, copy.text, with_marks(copy.text, marks)) for copy in new)
        if not any(notebook.workspace.edit(new[0].path, edit) for edit in edits):
            corrections.note(marks)


def _replaced(old: str, new: str, note: str) -> str:
    return markdown.text_of([new if line == old else line for line in markdown.lines_of(note)])
