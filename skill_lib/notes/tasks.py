"""A task: its card in the handoff, and the words that name it or its next step."""

import re
from datetime import datetime
from functools import cache
from typing import NamedTuple

from skill_lib.notes.entries import Entry, flatten, parse_entry
from skill_lib.store.words import Words, in_every_language
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.sentences import QUESTION_MARKS
from skill_lib.text.terms import is_cjk, terms

_PARTS = ("task", "progress", "next", "said", "since", "heard_next")
_NEXT_CHARS = 140
# The share of a message's terms that a card must hold. Lower merges unrelated tasks; higher splits one.
_MATCH = 0.3
_NEXT_STEP = r"""(?ix){announces_next_step}
    [\s*:：,，]*(?:\d[.)、]\ ?)?(?P<step>[^\n]+?)(?:[。！]|[.!](?=\s)|(?=\n)|[.!]?$)"""


class Task(NamedTuple):
    name: str
    progress: Entry | None = None  # written on purpose or by reflection, as is `next`
    next: str = ""
    since: tuple[Entry, ...] = ()  # the turns since then, oldest first
    heard_next: str = ""  # the next step as the last of those turns named it
    remarks: tuple[str, ...] = ()  # lines that someone added to the card by hand
    said: Entry | None = None  # the owner's last statement on it

    @property
    def is_written(self) -> bool:
        """On purpose. Progress that the owner's model worded names its message."""
        return bool(self.progress and not self.progress.source)

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.progress, self.said, *self.since) if entry]

    @property
    def words(self) -> str:
        return "\n".join([self.name, self.next, self.heard_next, *(entry.text for entry in self.entries)])

    @property
    def updated(self) -> datetime | None:
        return max((entry.when for entry in self.entries if entry.when), default=None)


def card(task: Task, words: Words) -> list[str]:
    def line(part: str, text: str, when: datetime | None = None) -> str:
        stamp = f"[{when:%Y-%m-%d %H:%M}] " if when else ""
        return f"- {stamp}{words.say(f'handoff.{part}')}{words.say('notes.colon')}{text}"

    source = f" <!-- source: {task.progress.source} -->" if task.progress and task.progress.source else ""
    return [
        f"## {line('task', task.name)[2:]}",
        *([line("progress", task.progress.text, task.progress.when) + source] if task.progress else []),
        *([line("next", task.next) + source] if task.next else []),
        *task.remarks,
        *([line("said", task.said.text, task.said.when)] if task.said else []),
        *(line("since", turn.text, turn.when) for turn in task.since),
        *([line("heard_next", task.heard_next)] if task.heard_next else []),
    ]


def parse_cards(lines: list[str]) -> tuple[list[str], list[Task]]:
    """The lines that someone wrote above the first card, and the cards."""
    above: list[str] = []
    tasks: list[Task] = []
    for line in filter(str.strip, lines):
        title = markdown.heading(line)
        entry = Entry(title[1]) if title else parse_entry(line)
        label, *rest = re.split("[:：]", entry.text, maxsplit=1)
        part = _labels().get(label.casefold()) if rest else None
        entry = Entry(rest[0].strip() if rest else "", entry.when, source=entry.source)
        if title and part == "task":
            tasks.append(Task(entry.text))
        elif tasks:
            tasks[-1] = _extended(tasks[-1], None if title else part, entry, line)
        elif part not in ("said", "since", "heard_next"):  # an undo can leave a card's turns without the card
            above.append(line)
    return above, tasks


def is_from_a_turn(text: str) -> bool:
    """Whether a card's line may be a copy of the conversation. What was written on purpose is not."""
    return part_of(text) in ("task", "said", "since", "heard_next")


def part_of(text: str) -> str:
    """Which part of a card a line's own words are; empty for a remark."""
    return _labels().get(re.split("[:：]", text)[0].casefold(), "")


@cache
def _labels() -> dict[str, str]:
    return {label.casefold(): part for part in _PARTS for label in in_every_language(f"handoff.{part}")}


def _extended(task: Task, part: str | None, entry: Entry, line: str) -> Task:
    if part == "progress" and not task.progress:
        return task._replace(progress=entry)
    if part == "next" and not task.next:
        return task._replace(next=entry.text)
    if part == "said" and not task.said:
        return task._replace(said=entry)
    if part == "since":
        return task._replace(since=(*task.since, entry))
    if part == "heard_next":
        return task._replace(heard_next=entry.text)
    return task._replace(remarks=(*task.remarks, line))


def best_match(tasks: list[Task], text: str) -> Task | None:
    """The task that `text` is about. Of two that fit alike, the first."""
    wanted = set(terms(text))

    def fit(task: Task) -> float:
        name = set(terms(task.name))
        named = word_count(wanted & name) / max(word_count(name), 1)
        shared = word_count(wanted & set(terms(task.words)))
        # One shared word is chance, unless it is much of the task's name.
        held = shared / max(word_count(wanted), 1) if shared > 1 else 0
        return max(held, named if named >= 0.5 else 0)

    best = max(tasks, key=fit, default=None)
    return best if best and fit(best) >= _MATCH else None


def next_step(text: str) -> str:
    matches = lexicon.pattern(_NEXT_STEP).finditer(text)
    steps = [markdown.strip_bullet(match["step"]).strip("* ") for match in matches]
    steps = [step for step in steps if terms(step) and not step.endswith(QUESTION_MARKS)]
    return clip(flatten(steps[-1]), _NEXT_CHARS) if steps else ""


def word_count(found: set[str]) -> float:
    """About how many words these terms are: Chinese gives three overlapping pairs for two words."""
    return sum(2 / 3 if is_cjk(term) else 1 for term in found)
