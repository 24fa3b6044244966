"""Where two machines each replaced one fact or moved one event, only one of the new lines can hold."""

from skill_lib.notes import multiline
from skill_lib.notes.agenda import CANCELLED
from skill_lib.notes.entries import Entry, parse_entry, shown
from skill_lib.notes.identity import identity
from skill_lib.notes.marks import QUOTED_CHARS, Marks
from skill_lib.notes.notebook import Notebook
from skill_lib.text.budget import clip


def settle_rivals(notebook: Notebook, base: list[str], first: list[str], second: list[str]) -> None:
    """A cancellation wins, or else the later. Every machine writes the same line to say so."""
    workspace, old = notebook.workspace, set(multiline.folded(base))
    one, other = ({line for line in multiline.folded(side) if line not in old} for side in (first, second))
    ours, theirs = (_by_what_they_replace(lines) for lines in (one - other, other - one))
    for name in sorted(ours.keys() & theirs.keys()):
        loser, winner = sorted((ours[name], theirs[name]), key=_standing)
        gone = notebook.corrections.superseded()
        if identity(loser.text) == identity(winner.text) or gone.has(loser.text) or loser.tag == CANCELLED:
            continue
        at = max(loser.marks.at, winner.marks.at)
        notebook.corrections.note(Marks(replaces=(identity(loser.text),), at=at))
        kept, dropped = (clip(shown(entry.text), QUOTED_CHARS) for entry in (winner, loser))
        workspace.warn(workspace.say("notes.changed_on_both", kept=kept, dropped=dropped))


def _by_what_they_replace(lines: set[str]) -> dict[str, Entry]:
    entries = sorted((entry for entry in map(parse_entry, lines) if entry.text), key=_standing)
    return {name: entry for entry in entries for name in entry.marks.replaces}


def _standing(entry: Entry) -> tuple[bool, str, str]:
    return entry.tag == CANCELLED, entry.marks.at, entry.text
