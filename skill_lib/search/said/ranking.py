"""How likely each statement is the one that a prompt needs, and whether it needs any."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import exp, log
from operator import mul
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT
from skill_lib.search.hits import Trait
from skill_lib.search.ranking import Closeness
from skill_lib.search.said.pool import Exchange, Pool, exchange_of, statement_of
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.model import model, softmax

# Higher is silent for more general requests, and for more real questions.
SPEAKS = 0.2
_WEEK = 7
_USUAL_CHARS = 60


class Signs(NamedTuple):
    """The first few can be a line's reason, and have words in why.json."""

    words: float  # the prompt's words in it, as a share of what the best line holds
    nearby: float  # those in its exchange
    kindred: float  # how near its words are to the prompt's
    meaning: float  # its closeness to the prompt, above that of the last line in the list
    topic: float  # it states something on the prompt's topic
    date: float  # it was said when the prompt says
    due: float  # it names a day that the prompt asks about
    recent: float
    strength: float  # as `words`, where a word found nowhere else counts 1
    share: float  # as `words`, of all that the prompt has
    nearest_word: float
    alike: float
    meaning_gap: float  # to the closest line
    meaning_nearby: float
    closeness: float
    length: float
    answer: float  # it has the time or the number that is asked for
    is_reply: float
    is_past: float  # the day that it names is over
    changes: float


REASONS = 8


class Row(NamedTuple):
    key: int
    signs: Signs
    names: list[str]
    numbers: list[float]


def rows_of(pool: Pool, closeness: Closeness) -> Iterator[Row]:
    asked, matches, chunks = pool
    prompt, intent, today = meaning(asked.query.text), asked.intent, str(asked.today)
    rarities = [word.rarity for word in prompt.words]
    floor, top = min(closeness.values(), default=0.0), max(closeness.values(), default=0.0)
    in_exchange: dict[Exchange, int] = defaultdict(int)
    closest: dict[Exchange, float] = defaultdict(float)
    for key, chunk in chunks.items():
        in_exchange[exchange := exchange_of(chunk)] |= matches.in_body.get(key, 0)
        closest[exchange] = max(closest[exchange], closeness.get(chunk.vector, floor) - floor)
    best = max(map(matches.worth, in_exchange.values()), default=0.0) or 1.0
    everything = matches.full_worth()
    wanted = Trait.TIME * asked.query.asks_when | Trait.NUMBER * asked.query.asks_amount
    intents = (
        intent.answer,
        intent.implicit + intent.quiet,
        intent.task,
        intent.due,
        intent.period + intent.last,
    )
    first, last = map(str, asked.coming)
    for key, chunk in chunks.items():
        is_reply, reading, own = chunk.tag == ASSISTANT, statement_of(chunk).reading, meaning(chunk.text)
        if not (is_reply or chunk.traits & Trait.RECALLABLE):  # an old question tells nothing
            continue
        held, close = matches.worth(matches.in_body.get(key, 0)), closeness.get(chunk.vector, floor)
        near, exchange = list(map(mul, rarities, map(own.nearness, prompt.words))), exchange_of(chunk)
        signs = Signs(
            words=held / best,
            nearby=matches.worth(in_exchange[exchange]) / best,
            kindred=sum(near) / (sum(rarities) or 1),
            meaning=3 * (close - floor),
            topic=reading.shares_topic(asked.topics) ** 0.5 * reading.worth,
            date=bool(asked.past and asked.past[0] <= chunk.date <= asked.past[1]),
            due=first <= chunk.due <= last,
            recent=exp(-abs((asked.today - date.fromisoformat(chunk.date)).days) / _WEEK / 3),
            strength=min(held / matches.rarity(1), 2),
            share=min(held / everything, 1),
            nearest_word=max(near, default=0),
            alike=2 * prompt.likeness(own),
            meaning_gap=min(3 * (top - close), 0.5),
            meaning_nearby=3 * closest[exchange],
            closeness=3 * close,
            length=log(len(chunk.text.encode()) / _USUAL_CHARS + 0.1),
            answer=bool(chunk.traits & wanted),
            is_reply=is_reply,
            is_past="" < chunk.due < today,
            changes=reading.changes,
        )
        health, work = reading.chance("health"), reading.chance("todo", "step")
        by_intent = (
            *signs[:REASONS],
            is_reply,
            signs.is_past,
            reading.worth,
            health,
            health * signs.topic,
            work,
        )
        by_intent += (reading.chance("done"), reading.chance("event"), reading.chance("like", "self", "rule"))
        by_intent += (signs.date * reading.chance("todo", "step", "done"), is_reply * signs.nearby)
        numbers = [*signs, *reading.kinds, *by_intent[-7:], *(a * b for a in intents for b in by_intent)]
        yield Row(
            key,
            signs,
            [f"{max(zip(asked.topics, range(len(asked.topics)), strict=True))[1]} {chunk.about}"],
            numbers,
        )


def ranked(rows: list[Row], mode: str) -> list[tuple[float, Row]]:
    """With their chances, the best first."""
    merits = [model(f"recall-{mode}").scores(row.names, row.numbers)[0] for row in rows]
    return sorted(zip(softmax(merits), rows, strict=True), key=lambda pair: -pair[0])


def evidence(pool: Pool, best: list[tuple[float, Row]]) -> list[float]:
    """That the prompt needs the memory at all. The ranking cannot tell: some line is always the best."""
    intent, leaders = pool.asked.intent, [row.signs for _, row in best[:3]]
    odds = log((1.001 - intent.quiet) / (intent.quiet + 0.001))
    return [odds / 2, *intent, best[0][0], *leaders[0], *map(max, zip(*leaders, strict=True))]


def speaks(pool: Pool, best: list[tuple[float, Row]], mode: str) -> bool:
    return bool(best) and model(f"speaks-{mode}").chances((), evidence(pool, best))[1] > SPEAKS


def strongest(signs: Signs, count: int) -> list[str]:
    named = sorted(zip(signs[: REASONS - 1], signs._fields, strict=False), reverse=True)
    return [name for value, name in named[:count] if value > 0]
