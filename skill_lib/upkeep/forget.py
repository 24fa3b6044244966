"""Removing a text for good: the one change that is not journalled."""

import shutil
from contextlib import suppress
from typing import NamedTuple

from skill_lib.notes.entries import fingerprint
from skill_lib.search import Library
from skill_lib.store import disk, layout
from skill_lib.store.errors import BadInput, MemorySystemError
from skill_lib.store.workspace import Workspace
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.copies import Copies, Copy, Phrase, own_words

_THEIRS_ALONE = (*layout.NEVER_WRITTEN, layout.PROFILE)
# Not notes, but they can hold the text: the owner's name, and memory-enhancer's store.
_ONLY_CHECKED = (layout.CONFIG, layout.ENHANCER_STORE)


class Forgetting(NamedTuple):
    lines: list[Copy]
    by_hand: list[str]  # files that may hold the text, and that we cannot read or never write


def forget(library: Library, *, hit_id: str | None, match: str | None, execute: bool) -> Forgetting:
    """The lines that hold a hit's text or a phrase; with `execute` they are deleted."""
    workspace = library.workspace
    if bool(hit_id) == (match is not None):
        raise BadInput("It is not clear what to forget.", "Give either a hit's id or a text to match.")
    if match is not None and len(match.strip(" .。!")) < 2:
        raise BadInput(f"{match!r} is in too many lines.", "Give at least two characters to match.")
    with workspace.unjournalled():
        copies = Copies(workspace)
        hit = copies.hit(library.finder, hit_id) if hit_id else None
        phrase = own_words(hit) if hit else Phrase(match or "")
        found = copies.of_entry(hit) if hit else copies.of_phrase(phrase)
        lines = [line for line in found if line.path not in _THEIRS_ALONE]
        by_hand = {*copies.unreadable, *(line.path for line in found if line.path in _THEIRS_ALONE)}
        by_hand |= {path for path in copies.notes if phrase.is_in(path)}
        by_hand |= {path for path in _ONLY_CHECKED if phrase.is_in(workspace.read_or_skip(path))}
        by_hand |= {f"{layout.BACKUPS}/{file.name}" for file in workspace.path(layout.BACKUPS).glob("*.gz")}
        if execute:
            _erase_traces(library, phrase, lines, anywhere=not hit or phrase.is_distinctive)
            # The hit's own note goes last, so that its id still works if this is cut short.
            paths = {line.path for line in lines}
            for path in sorted(paths, key=lambda path: bool(hit and path == hit.path)):
                _delete(workspace, path, [line for line in lines if line.path == path])
            for path in copies.notes:
                disk.temporary_for(workspace.path(path)).unlink(missing_ok=True)  # left by a killed writer
            with suppress(MemorySystemError):  # an unreadable MEMORY.md is in `by_hand`
                library.index_block.refresh()
            workspace.writer.mark_changed()
    if execute:
        library.finder.purge()
    return Forgetting([line for line in lines if line.text.strip()], sorted(by_hand))


def _erase_traces(library: Library, phrase: Phrase, lines: list[Copy], *, anywhere: bool) -> None:
    """Blocks the text's messages from capture, and clears the journal and the reports of it."""
    workspace = library.workspace
    said = [own_words(line) for line in lines if line.entry.source]
    library.forgotten.add(words.text for words in [*said, *([phrase] if anywhere else [])])
    dated = {fingerprint(line.text) for line in lines if line.entry.when}

    def holds_it(line: str) -> bool:
        return phrase.is_quoted_in(line) if anywhere else fingerprint(line) == fingerprint(phrase.text)

    workspace.writer.journal.erase(lambda line: fingerprint(line) in dated or holds_it(line))
    shutil.rmtree(workspace.path(layout.REPORTS), ignore_errors=True)  # derived, and they quote freely


def _delete(workspace: Workspace, path: str, doomed: list[Copy]) -> None:
    def edit(note: str) -> str:
        lines = lines_of(note)
        if all(lines[line.number - 1 : line.number] == [line.text] for line in doomed):
            numbers = {line.number for line in doomed}
            return text_of([text for number, text in enumerate(lines, 1) if number not in numbers])
        texts = {line.text for line in doomed if line.text.strip()}  # someone has moved them meanwhile
        return text_of([text for text in lines if text not in texts])

    workspace.edit(path, edit)
