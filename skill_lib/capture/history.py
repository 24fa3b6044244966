"""`auto-capture`: takes what is new in the host's past conversations."""

from datetime import datetime
from pathlib import Path

from skill_lib.capture.facts import Captured, on_the_record, take_turns
from skill_lib.search import Library
from skill_lib.store.host import Turn
from skill_lib.store.workspace import Progress

_STATE = "transcripts"


def capture_history(
    library: Library, file: Path | None, since: datetime | None, *, dry_run: bool, progress: Progress | None
) -> list[Captured]:
    """Reads `file`, else the host's transcripts: from `since`, else from where the last such run ended."""
    workspace, embedder = library.workspace, library.finder.embedder
    since = since and workspace.local(since)
    resumes = not (file or since)
    cursors = workspace.load_state(_STATE) if resumes else {}
    turns: list[Turn] = []
    for key, said, is_whole in library.host.past_conversations(workspace, file):
        start = _resume_at(said, cursors.get(key))
        lead = min(start, 2)  # these tell whether the next is off the record, or the answer before it was
        new = list(on_the_record(library, said[start - lead :]))[lead:]
        turns += (turn for turn in new if not since or turn.when >= since)
        if said and is_whole:
            cursors[key] = [len(said) - 1, said[-1].when.timestamp()]
    turns.sort(key=lambda turn: turn.when)
    captured = take_turns(library, turns, embedder, dry_run=dry_run, on_request=True, progress=progress)
    if resumes and not dry_run:
        workspace.save_state(_STATE, cursors)
    if captured and not dry_run:
        library.refresh_index()
    return captured


def _resume_at(turns: list[Turn], cursor: object) -> int:
    """At the last turn stored, whose reply may have come since. A rewritten transcript is read again."""
    match cursor:
        case [int(index), float(stamp)] if 0 <= index < len(turns) and turns[index].when.timestamp() == stamp:
            return index
    return 0
