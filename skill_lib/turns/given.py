"""What the model is given for a turn, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from skill_lib.notes.brief import section_title
from skill_lib.notes.entries import flatten
from skill_lib.notes.kinds import KINDS
from skill_lib.search import Library
from skill_lib.search.finder import Found
from skill_lib.search.hits import Hit
from skill_lib.store.words import Words
from skill_lib.text.budget import clip, defanged, fence

_NOTICE_TAG = "memory-system-notice"
_TASK_CHARS, _WARNING_CHARS = 100, 600


class Reason(NamedTuple):
    line: str
    why: str


class Given(NamedTuple):
    system: str  # the brief, for the system prompt
    beside: str  # the greeting, recalled lines and warnings, for this prompt alone
    reasons: tuple[Reason, ...] = ()  # from `preview(why=True)`


@dataclass
class Draft:
    """A turn's parts as they are gathered. Those that are there when one fails are still given."""

    brief: str = ""
    greeting: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    found: Found | None = None  # the search behind them
    recalled: str = ""
    warnings: list[str] = field(default_factory=list)

    def given(self, words: Words) -> Given:
        lines = [*self.greeting, *self.restored, *self._warning_lines(words)]
        notice = fence(_NOTICE_TAG, lines) if lines else ""
        return Given(self.brief, "\n\n".join(filter(None, [self.recalled, notice])))

    def reasons(self, words: Words) -> Iterator[Reason]:
        """For each line but the fences, titles and prefaces."""
        kinds = {section_title(kind.name, words): kind for kind in KINDS if kind.in_brief}
        why = ""
        for line in self.brief.split("\n")[1:-1]:
            if line in kinds:
                why = words.say("why.section", title=line.lstrip("# "), path=kinds[line].path)
            elif why:
                yield Reason(line, why)
        for line, hit in zip(self.recalled.split("\n")[2:-1], self.hits, strict=True):
            signs = self.found.strongest_signs(hit) if self.found else []
            because = words.say("index.separator").join(words.say(f"why.{sign}") for sign in signs)
            yield Reason(line, words.say("why.recalled", score=hit.score, because=because))
        parts = {"greeting": self.greeting, "restored": self.restored, "warning": self._warning_lines(words)}
        for part, lines in parts.items():
            yield from (Reason(defanged(line), words.say(f"why.{part}")) for line in lines)

    def _warning_lines(self, words: Words) -> list[str]:
        lines = [f"- {clip(flatten(warning), _WARNING_CHARS)}" for warning in self.warnings]
        return [words.say("hooks.tell_owner"), *lines] if lines else []


def greeting(library: Library) -> list[str]:
    handoffs, say = library.handoffs, library.workspace.say
    name, tasks = flatten(library.workspace.config["name"]), handoffs.tasks(without_idle=True)
    # A passing question is newer than the task in hand.
    task = next((task for task in tasks if task.is_under_way), tasks[0] if tasks else None)
    subject = handoffs.subject(task) if task else next(iter(handoffs.free_text()[1]), "").lstrip("#-* ")
    if not name and not subject:
        return []
    opening = say("hooks.remember_name", name=name) if name else say("hooks.remember")
    if not subject:
        return [say("hooks.greet", opening=opening)]
    return [
        say("hooks.greet_with_task", opening=opening, task=clip(flatten(subject), _TASK_CHARS).rstrip("。."))
    ]


def restored(library: Library) -> list[str]:
    lines = library.working_buffer.lines()
    return [library.workspace.say("hooks.restored"), *lines] if lines else []
