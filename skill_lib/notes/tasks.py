"""A task: its card in the handoff, and what a turn does to it with no help from the model."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from skill_lib.notes.entries import Entry, flatten, masked_ends, parse_entry
from skill_lib.store.words import Words, in_every_language
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.sentences import QUESTION_MARKS, is_go_ahead, is_small_talk
from skill_lib.text.terms import is_cjk, terms

_PARTS = ("task", "progress", "next", "since", "heard_next")
_SINCE_LINES = 3
# Five cards of this size fit the brief's share for handoffs.
_NAME_CHARS, _ASKED_CHARS, _ANSWERED_CHARS, _NEXT_CHARS = 80, 70, 120, 140
_READ_CHARS = 4_000
# The share of a message's terms that a card must hold. Lower merges unrelated tasks; higher splits one.
_MATCH = 0.3
# A message with no more than this many words leans on the one before, if that was this recent.
_FOLLOW_UP_WORDS = 2
_FOLLOW_UP_WITHIN = timedelta(hours=1)
_FOLLOW_UP = r"(?i)^\W*(?:{agreement}\W+)*{follow_up_opening}|{follow_up}"
_NEXT_STEP = r"""(?ix){announces_next_step}
    [\s*:：,，]*(?:\d[.)、]\ ?)?(?P<step>[^\n]+?)(?:[。！]|[.!](?=\s)|(?=\n)|[.!]?$)"""
_WHERE_WE_WERE = lexicon.pattern("(?i){asks_where_we_were}")
_LONGEST_WHERE_WE_WERE = 80  # characters


class Task(NamedTuple):
    name: str
    progress: Entry | None = None  # written on purpose, as is `next`
    next: str = ""
    since: tuple[Entry, ...] = ()  # the turns since then, oldest first
    heard_next: str = ""  # the next step as the last of those turns named it
    remarks: tuple[str, ...] = ()  # lines that someone added to the card by hand

    @property
    def is_under_way(self) -> bool:
        """A passing question has no progress and no next step."""
        return bool(self.progress or self.heard_next)

    @property
    def updated(self) -> datetime | None:
        return max(
            (entry.when for entry in (self.progress, *self.since) if entry and entry.when), default=None
        )


def card(task: Task, words: Words) -> list[str]:
    def line(part: str, text: str, when: datetime | None = None) -> str:
        stamp = f"[{when:%Y-%m-%d %H:%M}] " if when else ""
        return f"- {stamp}{words.say(f'handoff.{part}')}{words.say('notes.colon')}{text}"

    return [
        f"## {line('task', task.name)[2:]}",
        *([line("progress", task.progress.text, task.progress.when)] if task.progress else []),
        *([line("next", task.next)] if task.next else []),
        *task.remarks,
        *(line("since", turn.text, turn.when) for turn in task.since),
        *([line("heard_next", task.heard_next)] if task.heard_next else []),
    ]


def parse_cards(lines: list[str]) -> tuple[list[str], list[Task]]:
    """The lines that someone wrote above the first card, and the cards."""
    parts = {label.casefold(): part for part in _PARTS for label in in_every_language(f"handoff.{part}")}
    above: list[str] = []
    tasks: list[Task] = []
    for line in filter(str.strip, lines):
        title = markdown.heading(line)
        entry = Entry(title[1]) if title else parse_entry(line)
        label, *rest = re.split("[:：]", entry.text, maxsplit=1)
        part = parts.get(label.casefold()) if rest else None
        entry = Entry(rest[0].strip() if rest else "", entry.when)
        if title and part == "task":
            tasks.append(Task(entry.text))
        elif tasks:
            tasks[-1] = _extended(tasks[-1], None if title else part, entry, line)
        elif part not in ("since", "heard_next"):  # an undo can leave a card's turns without the card
            above.append(line)
    return above, tasks


def _extended(task: Task, part: str | None, entry: Entry, line: str) -> Task:
    if part == "progress" and not task.progress:
        return task._replace(progress=entry)
    if part == "next" and not task.next:
        return task._replace(next=entry.text)
    if part == "since":
        return task._replace(since=(*task.since, entry))
    if part == "heard_next":
        return task._replace(heard_next=entry.text)
    return task._replace(remarks=(*task.remarks, line))


def task_after(tasks: list[Task], asked: str, answered: str, when: datetime) -> Task | None:
    """The task that this turn joins or starts, as it now stands; None if it does neither.

    `tasks` come newest first.
    """
    asked, answered = masked_ends(asked, _READ_CHARS), masked_ends(answered, _READ_CHARS)
    going_on = is_go_ahead(asked)
    looks_back = len(asked) < _LONGEST_WHERE_WE_WERE and _WHERE_WE_WERE.search(asked)
    if not going_on and (is_small_talk(asked) or looks_back):
        return None
    newest = next(iter(tasks), None)
    task = newest if going_on else best_match(tasks, asked)
    if task is None and newest and _follows(newest, asked, answered, when):
        task = newest
    if task is None and going_on:
        return None
    task = task or Task(clip(flatten(asked), _NAME_CHARS))
    said = (clip(flatten(asked), _ASKED_CHARS), clip(flatten(answered), _ANSWERED_CHARS))
    turn = Entry(" → ".join(filter(None, said)), when)
    # A turn is noted as it starts, in case it is killed, and again with its answer.
    earlier = task.since[:-1] if task.since and task.since[-1].text in (said[0], turn.text) else task.since
    return task._replace(
        since=(*earlier, turn)[-_SINCE_LINES:],
        heard_next=next_step(answered) or next_step(asked) or task.heard_next,
    )


def best_match(tasks: list[Task], text: str) -> Task | None:
    """The task that `text` is about. Of two that fit alike, the first."""
    wanted = set(terms(text))

    def fit(task: Task) -> float:
        name = set(terms(task.name))
        named = _word_count(wanted & name) / max(_word_count(name), 1)
        shared = _word_count(wanted & _terms_of(task))
        # One shared word is chance, unless it is much of the task's name.
        held = shared / max(_word_count(wanted), 1) if shared > 1 else 0
        return max(held, named if named >= 0.5 else 0)

    best = max(tasks, key=fit, default=None)
    return best if best and fit(best) >= _MATCH else None


def next_step(text: str) -> str:
    matches = lexicon.pattern(_NEXT_STEP).finditer(text)
    steps = [markdown.strip_bullet(match["step"]).strip("* ") for match in matches]
    steps = [step for step in steps if terms(step) and not step.endswith(QUESTION_MARKS)]
    return clip(flatten(steps[-1]), _NEXT_CHARS) if steps else ""


def _follows(task: Task, asked: str, answered: str, when: datetime) -> bool:
    if not task.updated or when - task.updated > _FOLLOW_UP_WITHIN:
        return False
    name, wanted = set(terms(task.name)), set(terms(asked))
    short = len(asked) < 40 and _word_count(wanted) < _FOLLOW_UP_WORDS
    asked_on_it = _word_count(name & wanted) >= max(1, _MATCH / 2 * _word_count(wanted))
    answered_on_it = _word_count(name & set(terms(answered))) >= max(2, _MATCH * _word_count(name))
    return short or asked_on_it or answered_on_it or bool(lexicon.pattern(_FOLLOW_UP).search(asked))


def _terms_of(task: Task) -> set[str]:
    written = (entry.text for entry in (task.progress, *task.since) if entry)
    return set(terms(" ".join([task.name, task.next, task.heard_next, *written])))


def _word_count(found: set[str]) -> float:
    """About how many words these terms are: Chinese gives three overlapping pairs for two words."""
    return sum(2 / 3 if is_cjk(term) else 1 for term in found)
