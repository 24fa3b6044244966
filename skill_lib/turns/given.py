"""What the model is given for a turn, and why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from skill_lib.notes.brief import section_title
from skill_lib.notes.entries import flatten
from skill_lib.notes.kinds import KINDS
from skill_lib.search import Library
from skill_lib.search.quoting import Quotes
from skill_lib.store.words import Words
from skill_lib.text.budget import clip, defanged, fence
from skill_lib.text.times import without_dates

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
    quotes: Quotes | None = None
    warnings: list[str] = field(default_factory=list)

    def given(self, words: Words) -> Given:
        lines = [*self.greeting, *self.restored, *self._warning_lines(words)]
        notice = fence(_NOTICE_TAG, lines) if lines else ""
        return Given(self.brief, "\n\n".join(filter(None, [str(self.quotes or ""), notice])))

    def reasons(self, words: Words, behind: Callable[[str, str], Iterable[str]]) -> Iterator[Reason]:
        """For each line but the fences, titles and prefaces. `behind` adds to those of the brief."""
        kinds = {section_title(kind.name, words): kind for kind in KINDS if kind.in_brief}
        why = path = ""
        for line in self.brief.split("\n")[1:-1]:
            if line in kinds:
                path = kinds[line].path
                why = words.say("why.section", title=line.lstrip("# "), path=path)
            elif why:
                yield Reason(line, words.say("index.separator").join([why, *behind(line, path)]))
        for quote in self.quotes or ():
            signs = [*quote.choice.signs, *["replaces"] * bool(quote.earlier)]
            because = words.say("index.separator").join(words.say(f"why.{sign}") for sign in signs)
            yield Reason(
                quote.line(words), words.say("why.recalled", score=quote.choice.score, because=because)
            )
        parts = {"greeting": self.greeting, "restored": self.restored, "warning": self._warning_lines(words)}
        for part, lines in parts.items():
            yield from (Reason(defanged(line), words.say(f"why.{part}")) for line in lines)

    def _warning_lines(self, words: Words) -> list[str]:
        lines = [f"- {clip(flatten(warning), _WARNING_CHARS)}" for warning in self.warnings]
        return [words.say("hooks.tell_owner"), *lines] if lines else []


def greeting(library: Library) -> list[str]:
    handoffs, say = library.handoffs, library.workspace.say
    name, tasks = flatten(library.workspace.config["name"]), handoffs.tasks(without_idle=True)
    gone = library.corrections.superseded()
    task = next((task for task in tasks if task.progress or not gone.has(without_dates(task.name))), None)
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
