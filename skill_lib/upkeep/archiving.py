"""Moves old daily notes and handoffs into `memory/archive/`, and old decisions once their log is large."""

import os
import re
from contextlib import nullcontext
from datetime import date
from functools import partial
from typing import NamedTuple

from skill_lib.notes.links import Relinker
from skill_lib.notes.notebook import Notebook
from skill_lib.search.scanner import searchable_notes
from skill_lib.store import layout
from skill_lib.store.errors import BadInput
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace
from skill_lib.text.dates import COMPACT_DATE, DATE, dates_of
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.copies import Copies
from skill_lib.upkeep.passages import move_out, passages_of

_DAYS_VARIABLE = "OPENCLAW_MEM_ARCHIVE_DAYS"
# The log is large past the first, and then keeps the second, so that it is not trimmed every night.
MANY_DECISIONS, DECISIONS_KEPT = 200, 100


class Archived(NamedTuple):
    days: int
    notes: dict[str, str]  # each old path and its new one
    decisions: int
    relinked: list[str]  # notes whose links follow the move, by their old paths
    held: list[str]  # old notes that stay, because a link to or from them cannot be mended


def archive_old(notebook: Notebook, days: int | None = None, *, execute: bool = False) -> Archived:
    """What is more than `days` old; with `execute` it moves, as one change."""
    workspace = notebook.workspace
    days = _usual_days(workspace) if days is None else days
    if last := workspace.timeline.before_leap():
        workspace.warn(workspace.say("health.clock", today=workspace.now().date(), last=last.date()))
    with workspace.change("archive") if execute else nullcontext():
        old = _old_notes(workspace, days)
        places = {path: notebook.archive.place_for(path, day) for path, day in old.items()}
        notes = Copies.of(workspace) if old else Copies({})
        links = Relinker(workspace, places, notebook.corrections.superseded())
        held = _held_by_links(workspace, notes, links, places)
        places = {path: place for path, place in places.items() if path not in held}
        links = Relinker(workspace, places, notebook.corrections.superseded())

        def mended(path: str, lines: list[str]) -> list[str]:
            return links.lines(lines, path, places.get(path, path))

        def mend(path: str, note: str) -> str:
            return text_of(mended(path, lines_of(note)))

        ours = {
            path: lines for path, lines in notes.notes.items() if _is_ours_to_mend(workspace, notes, path)
        }
        relinked = [path for path, lines in ours.items() if mended(path, lines) != lines]
        if execute and places:
            for path in relinked:
                workspace.edit(path, partial(mend, path), verbatim=True)
            notebook.archive.move({path: old[path] for path in places})
        return Archived(
            days, places, _move_decisions(notebook, days, execute=execute), relinked, sorted(held)
        )


def _is_ours_to_mend(workspace: Workspace, notes: Copies, path: str) -> bool:
    is_theirs = path in layout.THEIRS_ALONE or path in notes.unreadable
    return not (is_theirs or path.startswith(layout.CONVERSATIONS)) and os.access(
        workspace.path(path), os.W_OK
    )


def _held_by_links(workspace: Workspace, notes: Copies, links: Relinker, places: dict[str, str]) -> set[str]:
    held = set()
    for path, lines in notes.notes.items():
        if not (_is_ours_to_mend(workspace, notes, path) or path.startswith(layout.CONVERSATIONS)):
            held |= links.moving_targets(lines, path)
            if path in places and links.lines(lines, path, places[path]) != lines:
                held.add(path)
    return held


def _usual_days(workspace: Workspace) -> int:
    if not (given := os.environ.get(_DAYS_VARIABLE, "").strip()):
        return int(workspace.config["archive.days"])
    if not given.isdecimal() or len(given) > 6:
        raise BadInput(
            Phrase("{variable} is {given!r:.40}.", variable=_DAYS_VARIABLE, given=given),
            "Set it to a number of days, or unset it.",
        )
    return int(given)


def _old_notes(workspace: Workspace, days: int) -> dict[str, date]:
    """Only searchable ones: a note that the owner excluded would become searchable in the archive."""
    today, found = workspace.timeline.settled().date(), {}
    notes = workspace.path(layout.NOTES).resolve()
    for path in sorted(searchable_notes(workspace)):
        folder, _, inside = path.partition("/")
        if folder != layout.NOTES or path.startswith((f"{layout.ARCHIVE}/", f"{layout.BRAINS}/")):
            continue
        day = _named_day(path)
        # A link would break, and what lies behind one is not ours to move.
        if day and (today - day).days > days and (notes / inside).resolve() == notes / inside:
            found[path] = day
    return found


def _named_day(path: str) -> date | None:
    """A daily note's name starts with its day. A handoff's may have it anywhere."""
    find = re.search if path.startswith(f"{layout.HANDOFFS}/") else re.match
    return next(dates_of(find(spelling, path.rpartition("/")[2]) for spelling in (DATE, COMPACT_DATE)), None)


def _move_decisions(notebook: Notebook, days: int, *, execute: bool) -> int:
    workspace = notebook.workspace
    note = workspace.read_or_skip(layout.DECISIONS)
    dated = {passage: day for passage in passages_of(lines_of(note)) if (day := passage.day)}
    if len(dated) <= MANY_DECISIONS:
        return 0
    today, oldest_kept = workspace.timeline.settled().date(), sorted(dated.values())[-DECISIONS_KEPT]
    leaving = [passage for passage, day in dated.items() if day < oldest_kept and (today - day).days > days]
    if execute and leaving:
        move_out(notebook, layout.DECISIONS, note, leaving)
    return len(leaving)
