"""After a pull, or a sync tool's visit. Like the pull itself it is not journalled: git has every line."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import permutations

from skill_lib.notes import blocks
from skill_lib.notes.brain_lines import key_of
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.tasks import parse_cards
from skill_lib.search import Library
from skill_lib.store import layout, sync
from skill_lib.store.errors import MemorySystemError, OverLimit, Unavailable, Unreadable, named_os_errors
from skill_lib.store.phrase import Phrase
from skill_lib.store.settings import VERSION_KEY
from skill_lib.text.conflicts import is_marker
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.merging.forgetting import Unaware, follow_forgetting, from_before
from skill_lib.upkeep.merging.git import Merge, Repository
from skill_lib.upkeep.merging.markers import mend_blocks
from skill_lib.upkeep.merging.rivals import settle_rivals
from skill_lib.upkeep.merging.untangling import untangled, versions_of

_AT_WORK = ("index.lock", "rebase-merge", "rebase-apply")
_BEFORE_UNION = rf'"{VERSION_KEY}": *[12]\b'  # the owner merged those by hand
_SALT = r'"salt": "(\w+)"'


def catch_up(library: Library) -> None:
    """If it fails, the notes are read as they are, and the next command tries again."""
    workspace = library.workspace
    try:
        with named_os_errors():
            with workspace.unjournalled():
                arrival = _Arrival(library)
                forgotten = arrival.take_in()
            if forgotten:  # takes too long for other writers to wait
                library.finder.purge()
                library.forgotten.mark_carried_out(forgotten)
            arrival.remember()
    except MemorySystemError as error:
        if os.access(workspace.path(layout.OURS), os.W_OK):  # else `health` and each write tell of that
            workspace.warn(
                Phrase("What came from another machine could not be put in order yet. {error}", error=error)
            )


class _Arrival:
    def __init__(self, library: Library) -> None:
        self._library, self._workspace = library, library.workspace
        self._git = Repository(self._workspace.root)
        self._state = sync.last_arrival(self._workspace) | {"signs": sync.signs_of_arrival(self._workspace)}
        if not re.fullmatch("[0-9a-f]*", str(self._state.get("head", ""))):  # it goes on git's command line
            del self._state["head"]
        self._unaware: Unaware = defaultdict(set)
        self._open_at: dict[str, datetime] = {}  # tasks that one side had no longer

    def take_in(self) -> list[str]:
        library, workspace, before = self._library, self._workspace, self._state.get("head")
        merges = self._new_merges()
        has_moved = before != self._state.get("head")
        for merge in merges:  # newest first, which lays bare what the one before it left
            self._redo(merge)
        if mend_blocks(library) or sync.copies_of(workspace, layout.HANDOFF):
            touched = {
                t.name: t.updated + timedelta(minutes=1) for t in library.handoffs.tasks() if t.updated
            }
            self._open_at = touched | self._open_at
        library.handoffs.keep_closed(self._open_at)
        if has_moved and library.forgotten.phrases():
            with suppress(Unavailable):  # that commit may be gone
                self._note_returns((str(before),) * bool(before))
        forgotten = follow_forgetting(library, self._unaware)
        if merges:
            library.core.trim()
        if merges or blocks.has_conflict(workspace.read_or_skip(layout.INDEX)):
            library.refresh_index()
        if merges or self._open_at or has_moved:
            workspace.writer.mark_changed()
        return forgotten

    def remember(self) -> None:
        sync.note_arrival(self._workspace, **self._state)

    def _new_merges(self) -> list[Merge]:
        git, state = self._git, self._state
        if not (folder := sync.git_folder(self._workspace.root)):
            return []
        if any((folder / name).exists() for name in _AT_WORK):
            state["signs"] = None
            return []
        try:
            head, unfinished = git.commit("HEAD"), git.commit("MERGE_HEAD")
            is_new = head and head != state.get("head")
            merges = git.merges(str(state.get("head", ""))) if is_new else []
            merges = [git.merge("", head, unfinished), *merges] if unfinished else merges
        except Unavailable as error:  # most workspaces are repositories that nobody merges into
            if (folder / "ORIG_HEAD").exists():
                self._workspace.warn(str(error))
            return []
        merges = [
            m for m in merges if {*m.bases}.isdisjoint(m.sides) and list(m.sides) != state.get("unfinished")
        ]
        state |= {"head": head, "unfinished": [head, unfinished] if unfinished else None}
        return [
            m for m in merges if not re.search(_BEFORE_UNION, "".join(git.lines(m.result, layout.CONFIG)))
        ]

    def _redo(self, merge: Merge) -> None:
        git = self._git
        changed = {side: git.changed(merge.bases, side) for side in merge.sides}
        if merge.is_stash and not self._was_put_back(merge, changed[merge.sides[0]]):
            return
        for path in sorted(set.intersection(*changed.values())):
            with suppress(Unreadable, OverLimit):  # `health` names it
                self._untangle(merge, path)
        salts = {side: set(re.findall(_SALT, "".join(git.lines(side, layout.FORGOTTEN)))) for side in changed}
        for side, other in permutations(merge.sides):
            lacked = salts[other] - salts[side]
            for path in changed[side] if lacked else ():
                with suppress(Unreadable):
                    own = set(git.lines(side, path)).difference(git.lines(other, path))
                    for salt in lacked:
                        self._unaware[salt].update((path, line) for line in own)

    def _note_returns(self, seen: tuple[str, ...]) -> None:
        """Another machine's rebase may have brought back a forgotten entry, which its stamp gives away."""
        for path in self._git.changed(seen, "HEAD").intersection((*ENTRY_HOMES, layout.CORE, layout.HANDOFF)):
            present = lines_of(self._workspace.read_what_can_be(path)[0])
            arrived = self._git.added(path, seen, ["HEAD"]).intersection(present)
            for salt, line in from_before(self._library, path, arrived):
                self._unaware[salt].add((path, line))

    def _was_put_back(self, merge: Merge, paths: set[str]) -> bool:
        """A stash may have been thrown away. Then the lines that only it has are in no note."""
        stash, *others = (*merge.sides, *merge.bases)
        found = []
        for path in paths:
            with suppress(Unreadable, OverLimit):
                own = set(self._git.lines(stash, path)).difference(
                    *(self._git.lines(c, path) for c in others)
                )
                found += [own.issubset(lines_of(self._workspace.read(path)))] * bool(own)
        return any(found)

    def _untangle(self, merge: Merge, path: str) -> None:
        workspace = self._workspace
        if not (present := lines_of(workspace.read(path))) or any(map(is_marker, present)):
            return  # git did not join this one
        versions = versions_of(self._git, merge, path, present)
        workspace.edit(path, lambda note: text_of(untangled(path, versions, lines_of(note))), verbatim=True)
        base, first, second = versions[:3]
        if path == layout.HANDOFF:
            old, *cards = (parse_cards(blocks.split_block(text_of(v))[0])[1] for v in (base, first, second))
            on_both = set.intersection(*({task.name for task in tasks} for tasks in cards))
            self._open_at |= {t.name: t.updated for t in old if t.updated and t.name not in on_both}
        elif path in ENTRY_HOMES:
            settle_rivals(self._library, base, first, second)
        elif path.startswith(f"{layout.BRAINS}/"):
            one, other = ({key_of(n) for n in {*a} - {*base, *b}} for a, b in permutations((first, second)))
            if keys := ", ".join(sorted(one & other - {""})):
                workspace.warn(workspace.say("notes.set_on_both", path=path, keys=keys))
