"""What each view shows, for its template in templates/page/."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skill_lib.memory import Memory
from skill_lib.notes.entries import digest, own_text
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.marks import split_quote
from skill_lib.notes.tasks import Task, part_of
from skill_lib.search.hits import LEAST_SCORE, Hit
from skill_lib.store import layout
from skill_lib.store.journal import Record
from skill_lib.text.budget import clip
from skill_lib.text.secrets import redact
from skill_lib.turns import Turns

KEYS = ("q", "kind", "start")  # of a query, which an edit's answer keeps
# The kinds of note that are listed, with the tags under which the owner may add to each.
TAGS = {
    "profile": ("profile",),
    "preferences": ("instruction", "preference"),
    "entities": ("entity",),
    "core": ("pinned",),
    "decisions": ("decision",),
    "observations": ("insight",),
    "index_block": (),  # what the owner and the host wrote in MEMORY.md and USER.md
}
_AT_FIRST, _IN_A_LIST = 12, 100  # facts of a kind
_HITS, _CHANGES = 30, 30
_LINES, _LINE_CHARS = 6, 300  # of one change
_NOT_BY_A_CLICK = ("init", "setup", "upgrade")  # undoing these would switch memory off

Query = Mapping[str, str]


class Change(NamedTuple):
    record: Record
    version: str
    title: str
    lines: list[tuple[str, str]]  # each after its sign


def known(memory: Memory, query: Query) -> dict[str, Any]:
    """All kinds, or with `kind` a longer list of one."""
    overview, kind = memory.insight.overview(), query.get("kind", "")
    shown: dict[str, Any] = {"tags": TAGS, "today": memory.workspace.now().date()}
    if kind in TAGS:
        start = int(query["start"][:9]) if query.get("start", "").isdecimal() else 0
        listings = {kind: overview.listing(kind, start, _IN_A_LIST)}
        return shown | {"only": kind, "start": start, "step": _IN_A_LIST, "listings": listings}
    return shown | {
        "only": "",
        "listings": {kind: overview.listing(kind, 0, _AT_FIRST) for kind in TAGS},
        "events": overview.events(),
        "tasks": memory.handoffs.tasks(without_idle=True),
        "closed": overview.closed_tasks(),
        "version_of": version_of,
        "masked": redact,
    }


def search(memory: Memory, query: Query) -> dict[str, Any]:
    """Lines that hold the very letters come first, since the last word may be only half typed."""
    words = query.get("q", "").strip()
    if not words:
        return {"facts": []}
    ranked, holding = memory.search(words, _HITS, min_score=LEAST_SCORE), memory.finder.holding(words, _HITS)
    hits = {hit.id: hit for hit in (*ranked, *holding) if not _copies_a_turn(hit)}.values()
    first = sorted(
        hits, key=lambda hit: (words.lower() not in hit.content.lower(), hit.source not in ENTRY_HOMES)
    )
    return {"facts": memory.insight.overview().of_hits(first[:_HITS])}


def _copies_a_turn(hit: Hit) -> bool:
    return hit.source.startswith(layout.HANDOFFS) and part_of(own_text(hit.content)) in ("said", "since")


def changes(memory: Memory, _: Query) -> dict[str, Any]:
    records = (record for record in memory.history(_CHANGES) if record.label not in _NOT_BY_A_CLICK)
    return {"changes": [_change(memory, record) for record in records]}


def _change(memory: Memory, record: Record) -> Change:
    title, lines = _title(memory, record.label), list[tuple[str, str]]()
    changed = memory.changed_text(record)
    for each in [each for each in changed if not each.file.startswith(layout.HANDOFFS)] or changed:
        lines += [("", f"{each.file} → {each.moved_to}")] * bool(each.moved_to)
        lines += [("-", own_text(split_quote(text)[0])) for text in each.removed[: _LINES + 1]]
        for text, was in map(split_quote, each.added[: _LINES + 1]):
            lines += [("-", was)] * bool(was) + [("+", own_text(text))]
    if len(lines) > _LINES:
        lines[_LINES:] = [("", "…")]
    return Change(
        record, version_of_change(record), title, [(sign, clip(text, _LINE_CHARS)) for sign, text in lines]
    )


def _title(memory: Memory, label: str) -> str:
    for key in (label.replace(" ", "_"), label.partition(" ")[0]):
        with suppress(KeyError):
            return memory.workspace.say(f"page.change_{key}")
    return memory.workspace.say("page.change_other")


def preview(memory: Memory, query: Query) -> dict[str, Any]:
    """As for a new conversation, and apart from those that a worker has in hand."""
    message = query.get("message", "").strip()
    given = Turns(memory).preview(message, "page", None, why=True) if message else None
    return {
        "given": given,
        "reasons": dict(given.reasons if given else ()),
        "index": memory.index_block.lines(),
    }


def health(memory: Memory, _: Query) -> dict[str, Any]:
    return {"health": memory.insight.health()}


def version_of(task: Task) -> str:
    return digest(repr(task))


def version_of_change(record: Record) -> str:
    return f"{record.id} {record.at:%Y%m%d%H%M%S} {record.label}"
