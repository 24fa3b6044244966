"""Removing a text for good: the one change that is not journalled."""

import json
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import compress, count, groupby
from pathlib import Path
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.conversation import ASSISTANT
from skill_lib.notes.entries import fingerprint
from skill_lib.notes.kinds import ROLLING
from skill_lib.notes.marks import Marks, with_marks
from skill_lib.search import Library
from skill_lib.search.scanner import every_note
from skill_lib.store import disk, layout
from skill_lib.store.errors import BadInput, Conflict, MemorySystemError, named_os_errors
from skill_lib.store.limits import LOCK_WAIT_SECONDS, NOTE_BYTES
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import Words
from skill_lib.store.workspace import Workspace
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.copies import Copies, Copy, WholeWords, is_conversation, own_words

_COPY = r"(?i)\.(?:md|markdown|bak|old|orig)\b|~$"
_NO_COPIES = (".git", layout.OURS, "skills", "node_modules", "site-packages")


class Forgetting(NamedTuple):
    lines: list[Copy]
    by_hand: list[str]  # files that may hold the text, and that we cannot read or never write
    inside_words: int = 0  # lines that hold it only inside a longer word or number, and stay

    def caveats(self, words: Words) -> list[str]:
        """What stays all the same."""
        inside = [words.say("cli.forget_inside_words", count=self.inside_words)] * bool(self.inside_words)
        by_hand = [words.say("cli.forget_by_hand", paths=", ".join(self.by_hand))] * bool(self.by_hand)
        return [*inside, *by_hand, words.say("cli.forget_beyond")]


# Which lines of a note go: for each text, how often it stood there, and which of those are meant.
Doomed = dict[str, tuple[int, list[int]]]


class _Plan(NamedTuple):
    """On disk while it is carried out, so that the next command can finish it after a kill."""

    at: str
    phrase: str
    anywhere: bool  # or else only as a whole line, since it is too short to be told from other words
    hashed: list[str]  # what is kept from coming back
    dated: list[str]  # the fingerprints of its entries
    notes: dict[str, Doomed]
    rewritten: tuple[tuple[str, str, str], ...] = ()  # a path, a line, and what is left of it


def forget(library: Library, *, hit_id: str | None, match: str | None, execute: bool) -> Forgetting:
    """The lines that hold a hit's text or a phrase; with `execute` they are deleted."""
    workspace = library.workspace
    if bool(hit_id) == (match is not None):
        raise BadInput("It is not clear what to forget.", "Give either a hit's id or a text to match.")
    if match is not None and len(match.strip(" .。!")) < 2:
        raise BadInput(
            Phrase("{match!r} is in too many lines.", match=match), "Give at least two characters to match."
        )
    with _alone(workspace, LOCK_WAIT_SECONDS):
        with workspace.unjournalled():
            copies = Copies.of(workspace)
            hit = copies.hit(library.finder, hit_id) if hit_id else None
            hit = hit and (copies.message_behind(hit) or hit)
            phrase = own_words(hit) if hit else WholeWords(match or "")
            found = copies.of_entry(hit) if hit else copies.of_phrase(phrase)
            by_hand = {*copies.unreadable, *(line.path for line in found if line.path in layout.THEIRS_ALONE)}
            lines = [line for line in found if line.path not in by_hand]
            quotes = copies.quotes(lines, phrase.is_quoted_in)
            if execute:
                plan = _plan(
                    copies, phrase, lines, workspace.now(), anywhere=not hit or phrase.is_distinctive
                )._replace(rewritten=tuple(_what_is_left(copies, lines, quotes)))
                workspace.write_bytes(layout.FORGETTING, json.dumps(plan).encode())
                _carry_out(library, plan)
        if execute:
            _clear_caches(library)
    by_hand |= {path for path in copies.notes if phrase.is_in(path)}
    by_hand |= {
        path for path in _other_files(workspace, copies) if _file_holds(workspace.root / path, phrase)
    }
    by_hand |= {f"{layout.BACKUPS}/{file.name}" for file in workspace.path(layout.BACKUPS).glob("*.gz")}
    inside = sum(phrase.is_inside_a_word_in(line) for note in copies.notes.values() for line in note if match)
    lines += [line._replace(text=f"~~{line.entry.marks.was}~~") for line in quotes]
    return Forgetting(sorted(line for line in lines if line.text.strip()), sorted(by_hand), inside)


def finish_forgetting(library: Library) -> None:
    """Carry out what a killed `forget` left undone, unless a living one is at work."""
    workspace = library.workspace
    try:
        with suppress(Conflict), _alone(workspace, wait=0):
            if data := disk.read(workspace.path(layout.FORGETTING)):
                with workspace.unjournalled():
                    _carry_out(library, _Plan(*json.loads(data)))
                _clear_caches(library)
    except (MemorySystemError, OSError, ValueError, TypeError, AttributeError) as error:
        workspace.warn(
            Phrase(
                "An interrupted `forget` could not be finished ({error}). Mend that, "
                "or delete {path} and run it again.",
                error=error,
                path=layout.FORGETTING,
            )
        )


@contextmanager
def _alone(workspace: Workspace, wait: float) -> Iterator[None]:
    """A lock of its own, since clearing the caches takes too long to keep other writers waiting."""
    with named_os_errors():
        workspace.writer.make_own_folder()
        with FileLock(workspace.path(layout.FORGET_LOCK), wait):
            yield


def _plan(copies: Copies, phrase: WholeWords, lines: list[Copy], now: datetime, *, anywhere: bool) -> _Plan:
    notes: dict[str, Doomed] = {}
    for path, numbers in groupby(lines, lambda line: line.path):
        going = {line.number for line in numbers}
        places: dict[str, list[bool]] = defaultdict(list)
        for number, text in enumerate(copies.notes[path], 1):
            places[text].append(number in going)
        notes[path] = {
            text: (len(goes), list(compress(count(), goes))) for text, goes in places.items() if any(goes)
        }
    # A reply goes with its message. Its own words, such as "Noted", would match many others.
    hashed = [own_words(line).text for line in lines if line.entry.source and line.entry.tag != ASSISTANT]
    hashed += [phrase.text] if anywhere else [line.placed for line in lines if phrase.is_in(line.text)]
    dated = [fingerprint(line.text) for line in lines if line.entry.when]
    return _Plan(now.isoformat(), phrase.text, anywhere, hashed, dated, notes)


def _what_is_left(copies: Copies, lines: list[Copy], quotes: list[Copy]) -> Iterator[tuple[str, str, str]]:
    """A quote goes from an entry that stays. One that goes leaves its marks, so no old fact returns."""
    for line in quotes:
        written = copies.notes[line.path][line.number - 1]
        yield line.path, written, with_marks(written, line.entry.marks._replace(was=""))
    for line in lines:
        if (marks := line.entry.marks).corrects:
            left = Marks(replaces=marks.replaces, revives=marks.revives, at=marks.at)
            yield line.path, copies.notes[line.path][line.number - 1], f"- {left}"


def _carry_out(library: Library, plan: _Plan) -> None:
    """Each step may be taken twice."""
    phrase, began = WholeWords(plan.phrase), datetime.fromisoformat(plan.at)
    new = [text for text in plan.hashed if not library.forgotten.covers(text, began)]
    library.forgotten.add(new, anywhere=plan.phrase * plan.anywhere)

    def holds_it(line: str) -> bool:
        return phrase.is_quoted_in(line) if plan.anywhere else fingerprint(line) == fingerprint(phrase.text)

    _delete(library, plan, holds_it)


def forget_as_elsewhere(
    library: Library, copies: Copies, lines: list[Copy], holds_it: Callable[[str], bool]
) -> None:
    """Delete those lines, and every other trace of what the owner had another machine forget."""
    quotes = copies.quotes(lines, holds_it)
    plan = _plan(copies, WholeWords(""), lines, library.workspace.now(), anywhere=True)
    _delete(library, plan._replace(rewritten=tuple(_what_is_left(copies, lines, quotes))), holds_it)


def _delete(library: Library, plan: _Plan, holds_it: Callable[[str], bool]) -> None:
    workspace, dated = library.workspace, set(plan.dated)
    marked = {old for _, old, _ in plan.rewritten}
    # A card's title has no date, and may be only a part of its message.
    marked |= {
        text for path in filter(is_conversation, plan.notes) for text in plan.notes[path] if text.strip()
    }

    def has_a_trace(lines: list[str]) -> bool:
        read = filter(None, multiline.folded(lines))
        return not marked.isdisjoint(lines) or any(fingerprint(n) in dated or holds_it(n) for n in read)

    workspace.writer.journal.erase(has_a_trace)
    shutil.rmtree(workspace.path(layout.REPORTS), ignore_errors=True)  # derived, and they quote freely
    for path in {*plan.notes, *(path for path, _, _ in plan.rewritten)}:
        left = {old: new for its_path, old, new in plan.rewritten if its_path == path}
        workspace.edit(path, partial(_without, plan.notes.get(path, {}), left))
    for path in (*every_note(workspace), *ROLLING, layout.FORGETTING):
        disk.temporary_for(workspace.path(path)).unlink(missing_ok=True)  # left by a killed writer
    with suppress(MemorySystemError):  # an unreadable MEMORY.md is in `by_hand`
        library.index_block.refresh()
    workspace.writer.mark_changed()


def _clear_caches(library: Library) -> None:
    library.finder.purge()
    shutil.rmtree(library.workspace.path(layout.QUESTIONS), ignore_errors=True)  # left by a killed command
    with library.workspace.unjournalled():
        library.workspace.remove(layout.FORGETTING)


def _without(doomed: Doomed, left: dict[str, str], note: str) -> str:
    """Once a note has lost any of them, a doomed line can no longer be told from a twin that stays."""
    lines, seen, kept = lines_of(note), Counter[str](), []
    counts = Counter(lines)
    is_untouched = all(counts[text] >= total for text, (total, _) in doomed.items())
    for text in lines:
        total, which = doomed.get(text, (0, []))
        if text in left:
            kept.append(left[text])
        elif not (seen[text] in which and (is_untouched or (text.strip() and len(which) == total))):
            kept.append(text)
        seen[text] += 1
    return text_of(kept)


def _other_files(workspace: Workspace, copies: Copies) -> Iterator[str]:
    """What is no note but may hold its text: the copies of editors and sync tools, and attachments."""
    yield from (layout.CONFIG, layout.MACHINE, layout.ENHANCER_STORE)
    for top in ("", *layout.NOTE_FOLDERS):  # by name too, since they may be links
        for folder, inside, names in os.walk(workspace.root / top):
            inside[:] = [name for name in inside if name not in _NO_COPIES]
            for path in (Path(folder, name).relative_to(workspace.root).as_posix() for name in names):
                if path not in copies.notes and (top or re.search(_COPY, path)):
                    yield path


def _file_holds(file: Path, phrase: WholeWords) -> bool:
    with suppress(OSError):
        return file.stat().st_size <= NOTE_BYTES and phrase.is_in(
            (disk.read(file) or b"").decode(errors="replace")
        )
    return False
