"""What the model is asked: the messages, beside the facts, tasks and events that they may affect."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from skill_lib.capture.reflection.messages import REPLY_CHARS, Message, conversations
from skill_lib.notes.agenda import TASK
from skill_lib.notes.entries import Entry, shown
from skill_lib.notes.identity import identity
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task
from skill_lib.store.words import DEFAULT_LANGUAGE, Words
from skill_lib.text.budget import clip, defanged
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.statements import TOPICS, parts, read
from skill_lib.text.secrets import redact

PASSING, ENDED = "passing", "ended"  # the tags of what reflection keeps out of the brief
# For the facts that are shown, beyond those guessed from these messages. More costs tokens at every call.
_FACT_BYTES, _FACT_BYTES_PER_CHAT_BYTE = 2_000, 0.3
_LINE_CHARS = 160
_MOST_TASKS, _MOST_EVENTS, _SEARCHED = 15, 15, 2_000
_ID_CHARS = 4
_A_RARE_WORD = 0.5


class Known(NamedTuple):
    """What stands in memory, each under a key that holds none of its text."""

    facts: dict[str, Entry]
    events: dict[str, Entry]
    tasks: dict[str, Task]
    closed: dict[str, Task]  # lately: the small models take some news for the end of a task

    @classmethod
    def of(cls, notebook: Notebook, since: datetime) -> "Known":
        gone = notebook.corrections.superseded()
        facts = (e for e in notebook.facts() if e.tag not in (PASSING, ENDED) and not gone.has(e.text))
        events = sorted(notebook.events.standing(since.date()), key=lambda event: event.when or since)
        return cls(
            {f"f{identity(entry.text)}": entry for entry in facts},
            {f"e{identity(f'{entry.when} {entry.text}')}": entry for entry in events},
            {f"t{identity(task.name)}": task for task in notebook.handoffs.tasks()},
            {
                f"t{identity(task.name)}": task
                for task in notebook.handoffs.closed_since(since)[::-1]
                if not task.is_written
            },
        )


@dataclass
class Request:
    """Enough to check a reply later, and nothing that the owner said."""

    messages: list[str]  # their keys
    offered: dict[str, str]  # the key of each id that the model was shown


def request_for(notebook: Notebook, part: list[Message]) -> tuple[Request, str]:
    """With its prompt."""
    known = Known.of(notebook, part[0].when)
    facts = _affected(known.facts, part)
    # A task shows its own deadline.
    events = [key for key, event in known.events.items() if event.tag != TASK][:_MOST_EVENTS]
    tasks = list(known.tasks)[:_MOST_TASKS]
    closed = list(known.closed)[-_MOST_TASKS:]
    ids = _short_ids([*facts, *events, *tasks, *closed])
    lines = [
        *(_fact_line(ids[key], known.facts[key], ids) for key in facts),
        *(_event_line(ids[key], known.events[key]) for key in events),
        *(_task_line(ids[key], known.tasks[key]) for key in tasks),
        *(f"{ids[key]}? finished task: {_card(known.closed[key])}" for key in closed),
    ]
    shown = {"known": lines, "chat": _chat_lines(part)}
    safe = {name: [defanged(redact(line)) for line in own] for name, own in shown.items()}
    prompt = Words(DEFAULT_LANGUAGE).render("reflection-prompt.txt", **safe)
    return Request([message.key for message in part], {short: key for key, short in ids.items()}), prompt


def _affected(facts: dict[str, Entry], part: list[Message]) -> list[str]:
    """Oldest first. A change often shares no word with its fact, so topics count as much as words."""
    topics = dict.fromkeys(TOPICS, 0.0)
    for message in part:
        for reading in (read(text, message.own) for text in parts(message.own)):
            for topic, chance in zip(TOPICS, reading.topics, strict=True):
                topics[topic] = max(topics[topic], chance * reading.worth * (1 + reading.changes))
    stems = {stem for message in part for stem in meaning(message.own).stems}
    sources, last = {message.entry.source for message in part}, part[-1].when
    weighed = [key for key in list(facts)[-_SEARCHED:] if (facts[key].when or last) <= last]

    def need(key: str) -> float:
        shared = [rarity for stem, rarity in meaning(facts[key].text).stems.items() if stem in stems]
        return topics.get(facts[key].marks.about, 0.3) + sum(r for r in shared if r > _A_RARE_WORD) / 2

    chosen = {key for key in weighed if facts[key].source in sources}
    chosen |= {f"f{name}" for key in chosen for name in facts[key].marks.follows}
    room = _FACT_BYTES + _FACT_BYTES_PER_CHAT_BYTE * sum(message.size for message in part)
    for key in sorted((key for key in reversed(weighed) if key not in chosen), key=need, reverse=True):
        if (room := room - len(_fact_line(key[:_ID_CHARS], facts[key], {}).encode())) < 0:
            break
        chosen.add(key)
    return [key for key in weighed if key in chosen]


def _short_ids(keys: list[str]) -> dict[str, str]:
    """Made of the lines themselves, so that a reply to another prompt names no line by accident."""

    def shortest(key: str) -> str:
        starts = (key[:length] for length in range(_ID_CHARS, len(key) + 1))
        return next(start for start in starts if sum(other.startswith(start) for other in keys) == 1)

    return {key: shortest(key) for key in keys}


def _fact_line(name: str, fact: Entry, ids: dict[str, str]) -> str:
    earlier = ", ".join(ids[key] for old in fact.marks.follows if (key := f"f{old}") in ids)
    kind = fact.marks.kind or "fact"
    return f"{name}{_if_guessed(fact)} {kind}: {_short(fact.text)}" + f" (may replace {earlier})" * bool(
        earlier
    )


def _event_line(name: str, event: Entry) -> str:
    when = f"{event.when:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{name}{_if_guessed(event)} event {when}: {_short(event.text)}"


def _task_line(name: str, task: Task) -> str:
    return f"{name}{'' if task.progress else '?'} task: {_card(task)}"


def _card(task: Task) -> str:
    told = [task.name, *(entry.text for entry in (task.progress, task.said) if entry), task.next]
    return " | ".join(_short(text) for text in dict.fromkeys(told) if text)


def _if_guessed(entry: Entry) -> str:
    return "?" if entry.is_guessed else ""


def _short(text: str) -> str:
    return clip(shown(text), _LINE_CHARS)


def _chat_lines(part: list[Message]) -> Iterator[str]:
    for conversation in conversations(part):
        yield f"## {conversation[0].when:%A %Y-%m-%d %H:%M}"
        if before := conversation[0].before:
            yield f"assistant: {clip(before, REPLY_CHARS, keep_end=True)}"
        for message in conversation:
            yield f"owner: {message.own}"
            if message.reply:
                yield f"assistant: {clip(message.reply, REPLY_CHARS)}"
