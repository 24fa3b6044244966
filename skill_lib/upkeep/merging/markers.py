"""Mends the conflicts that a merge left in our own blocks. Those in the owner's text are theirs to decide."""

from skill_lib.notes import blocks
from skill_lib.notes.notebook import Notebook
from skill_lib.store import layout
from skill_lib.text import conflicts
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.upkeep.merging.pieces import lines_in
from skill_lib.upkeep.merging.versions import STAMPS, kind_of


def mend_blocks(notebook: Notebook) -> bool:
    """Returns whether the handoff had any."""
    workspace = notebook.workspace
    for path in (layout.SESSION_STATE, layout.WORKING_BUFFER):
        if blocks.has_conflict(workspace.read_or_skip(path)):
            workspace.edit(path, lambda note: blocks.with_block(note, blocks.split_block(note)[0]))
    return bool(workspace.read_or_skip(layout.HANDOFF)) and workspace.edit(layout.HANDOFF, _mended_handoff)


def _mended_handoff(note: str) -> str:
    lines = lines_of(note)
    stamps = [at for at, line in enumerate(lines) if line.startswith(STAMPS)]
    if "generator: memory-system" in lines and (markers := blocks.around(lines, set(stamps))):
        last = {lines[at].partition(":")[0]: at for at in stamps if at < max(markers) and at not in markers}
        gone = markers | {at for at in stamps if at < max(markers)}.difference(last.values())
        note = text_of([line for at, line in enumerate(lines) if at not in gone])
    if not blocks.has_conflict(note):
        return note
    one, other = (blocks.split_block(text_of(side))[0] for side in conflicts.sides(lines_of(note)))
    return blocks.with_block(note, list(lines_in(kind_of(layout.HANDOFF).merged([], one, other))))
