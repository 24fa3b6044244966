"""Superseding a fact. The old lines stay in their notes, but recall and the brief give only the new."""

from contextlib import suppress
from typing import NamedTuple

from skill_lib.notes.core import ADDED, PINNED
from skill_lib.notes.entries import checked, fingerprint, gist
from skill_lib.notes.kinds import KINDS
from skill_lib.notes.tasks import parse_cards
from skill_lib.search import Library
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, OverLimit
from skill_lib.text import markdown
from skill_lib.text.secrets import redact
from skill_lib.upkeep.copies import Copies, Copy, Phrase, copied_from, is_conversation, own_words


class Corrected(NamedTuple):
    old: str
    text: str
    path: str  # where the new fact is


def correct(library: Library, hit_id: str, text: str) -> Corrected:
    text, workspace = checked(text), library.workspace
    with workspace.change("correct"):
        copies, chunks = Copies(workspace), library.finder.chunks()
        hit = copies.hit(library.finder, hit_id)
        if fingerprint(hit.text) == fingerprint(text):
            raise BadInput("The new text says what the old one does.", "Give the fact as it now stands.")
        old = [line for line in copies.of_entry(hit) if _is_superseded(line, hit, Phrase(text))]
        path = _save(library, text, hit, old)
        # The index knows a line by its masked text, and the brief knows a task by its name and its turns.
        tasks = parse_cards([line.text for line in old if line.path == layout.HANDOFF])[1]
        names = [name for task in tasks for name in (task.name, *(turn.text for turn in task.since))]
        lines = [redact(line.text) for line in old if not markdown.is_filler(line.text)]
        places = {(line.path, line.number) for line in old}
        indexed = [chunk.content for chunk in chunks if (chunk.source, chunk.line) in places]
        library.corrections.supersede([*lines, *names, *indexed], text)
    library.refresh_index()
    if any(line.path in (layout.INDEX, layout.PROFILE) for line in old):
        workspace.warn("OpenClaw shows MEMORY.md and USER.md as they are: edit the old line there too.")
    return Corrected(redact(own_words(hit).text), text, path)


def _is_superseded(line: Copy, hit: Copy, new: Phrase) -> bool:
    """A note that says more than the old fact stays; a turn that told it goes, unless it tells the new."""
    if line == hit or gist(line.text) == gist(hit.text):
        return True
    is_its_title = line.path.startswith(layout.LESSONS) and markdown.heading(line.text)
    if is_its_title or hit.entry.source == copied_from(line.text):
        return True
    from_chat = is_conversation(line.path) or bool(line.entry.source)
    return from_chat and not new.is_in(line.text)


def _save(library: Library, text: str, hit: Copy, old: list[Copy]) -> str:
    """The new fact goes where the old one was seen: its Brain, core, its home, else observations."""
    homes = {line.path: line for line in [*old, hit]}
    paths = [library.brains.add(brain, text).path for brain in library.brains.all() if brain.path in homes]
    if layout.CORE in homes or layout.INDEX in homes:
        with suppress(OverLimit):
            pinned = layout.CORE in homes and homes[layout.CORE].entry.tag == PINNED
            library.core.add(text, PINNED if pinned else ADDED)
            paths.append(layout.CORE)
    for kind in KINDS:
        if kind.tags and (line := homes.get(kind.path) or homes.get(library.archive.kept_from(kind.path))):
            if kind.path == layout.DECISIONS:
                return library.decisions.log(text, line.entry.tag).path
            tag = line.entry.tag if line.entry.tag in kind.tags else kind.tags[0]
            return library.record(text, tag).path
    if paths:
        return paths[0]
    own_tag = hit.entry.tag if hit.path == layout.OBSERVATIONS else None
    return library.record(text, own_tag or "insight").path
