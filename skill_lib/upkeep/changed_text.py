"""The text that a change added and removed, for a person to read."""

from collections import Counter

from skill_lib.notes.entries import flatten
from skill_lib.notes.kinds import template_lines
from skill_lib.store.journal import ChangedText, Record
from skill_lib.text import lexicon, markdown
from skill_lib.text.secrets import redact

_COMMENT = lexicon.pattern(r" ?<!--[^>]{0,500}-->")
# The same in every new lesson, or in any settings.
_FORM = lexicon.pattern(
    r"[{}]$|### \w+$|\*\*(?:Logged|Priority|Area)\*\*: |- (?:Source: |Recurrence-Count: 1$)"
)


def changed_text(record: Record) -> list[ChangedText]:
    """By file, with secrets masked. A line that only changed its place is left out."""
    moves: dict[str, str] = {}  # from where each file came
    lines: dict[str, tuple[list[str], list[str]]] = {}
    for step in record.steps:
        if "moved_to" in step:
            moves[step["moved_to"]] = moves.pop(step["path"], step["path"])
        for _, old, new, _ in step.get("hunks", ()):
            for kept, hunk in zip(lines.setdefault(step["path"], ([], [])), (old, new), strict=True):
                kept += _said(hunk, step["path"])
    found = [ChangedText(source, [], [], target) for target, source in moves.items()]
    found += [ChangedText(path, _less(old, new), _less(new, old)) for path, (old, new) in lines.items()]
    return [each for each in found if any(each[1:])]


def _said(lines: list[str], path: str) -> list[str]:
    text = redact("".join(lines).encode("utf-8", "replace").decode())
    rows = (_COMMENT.sub("", row) for row in text.splitlines() if row not in template_lines(path))
    return [flatten(row) for row in rows if not (markdown.is_filler(row) or _FORM.match(row))]


def _less(lines: list[str], others: list[str]) -> list[str]:
    spare, kept = Counter(others), []
    for line in lines:
        spare[line] -= 1
        kept += [line] * (spare[line] < 0)
    return kept
