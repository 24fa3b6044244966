"""The operations that a reply asks for, before any is checked against what was said."""

from typing import NamedTuple

from skill_lib.capture.model import BETTER_MODEL, BadReply, closed_object, listed
from skill_lib.notes.entries import flatten
from skill_lib.store.phrase import Phrase

KINDS = ("rule", "like", "health", "self", "who", "decided", "detail")
MOST_OPERATIONS = 100
_FIELDS = {
    "fact": ("kind", "about"),
    "event": ("about", "day", "time", "last_day"),
    "task": ("name", "progress", "next"),
    "lesson": ("text",),
    "end": (),
    "drop": (),
    "open": (),
}
_FIELD_CHARS = 1_000
_TEXT = {"type": "string"}

SCHEMA = closed_object(
    ops={
        "type": "array",
        "items": {
            "anyOf": [
                closed_object(
                    op=_TEXT | {"enum": [op]},
                    quote=_TEXT,
                    ids={"type": "array", "items": _TEXT},
                    **{name: _TEXT | {"enum": KINDS} if name == "kind" else _TEXT for name in names},
                )
                for op, names in _FIELDS.items()
            ]
        },
    }
)


class Asked(NamedTuple):
    op: str  # empty if there is none of that name
    quote: str
    ids: list[str]
    fields: dict[str, str]


def operations_in(answer: str) -> list[Asked]:
    """Raises `BadReply` unless it holds a whole list of them."""
    found = listed(answer, "ops")
    if len(found) > MOST_OPERATIONS:
        raise BadReply(
            Phrase("The model's answer has over {limit} operations.", limit=MOST_OPERATIONS), BETTER_MODEL
        )
    return [_asked(each if isinstance(each, dict) else {}) for each in found]


def _asked(given: dict[str, object]) -> Asked:
    op, ids = _text(given.get("op")).lower(), given.get("ids") or given.get("id") or []
    return Asked(
        op if op in _FIELDS else "",
        _text(given.get("quote")),
        [_text(each).lower().rstrip("?") for each in (ids if isinstance(ids, list) else [ids])],
        {name: _text(given.get(name)) for name in _FIELDS.get(op, ())},
    )


def _text(value: object) -> str:
    return flatten(value[:_FIELD_CHARS]) if isinstance(value, str) else ""
