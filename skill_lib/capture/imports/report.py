"""What an import read and learned."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from skill_lib.notes.entries import Entry, shown
from skill_lib.notes.kinds import home_of
from skill_lib.store.words import Words
from skill_lib.text.budget import clip

_FACTS_SHOWN, _EVENTS_SHOWN, _LINE_CHARS = 15, 5, 120


@dataclass
class Imported:
    dry_run: bool
    service: str = ""
    conversations: int = 0  # that had something new
    messages: int = 0  # the owner's, that were new
    repeats: int = 0  # messages that were imported before
    skipped: int = 0  # conversations that could not be read
    first: date | None = None
    last: date | None = None
    facts: list[Entry] = field(default_factory=list)  # oldest first
    events: list[Entry] = field(default_factory=list)
    change: int | None = None  # its id for `undo`

    def as_json(self) -> dict[str, Any]:
        facts = [{"tag": fact.tag, "text": fact.text, "when": fact.when} for fact in self.facts]
        return vars(self) | {
            "facts": facts,
            "events": [{"text": e.text, "when": e.when} for e in self.events],
        }

    def as_text(self, words: Words) -> str:
        def say(key: str, if_: object = True, **values: object) -> list[str]:
            return [words.say(f"import.{key}", **vars(self), **values)] if if_ else []

        lines = say("skipped", self.skipped)
        if not (self.messages or self.facts):
            return "\n".join(lines + say("repeat" if self.repeats else "empty"))
        kinds = Counter(home_of(fact.tag) for fact in self.facts)
        kinds["events"] = len(self.events)
        counts = [line for kind, count in kinds.most_common() for line in say(kind, count, count=count)]
        lines += say("read", self.messages) + say("repeats", self.repeats)
        what = words.say("index.separator").join(counts or say("none"))
        lines += say("would_learn" if self.dry_run else "learned", what=what)
        lines += map(_row, [*self.events[: -_EVENTS_SHOWN - 1 : -1], *self.facts[: -_FACTS_SHOWN - 1 : -1]])
        lines += say("more", len(self.facts) > _FACTS_SHOWN, count=len(self.facts) - _FACTS_SHOWN)
        return "\n".join(lines + say("dry" if self.dry_run else "see") + say("undo", self.change))


def _row(entry: Entry) -> str:
    return f"  {entry.when:%Y-%m-%d}  {clip(shown(entry.text), _LINE_CHARS)}"
