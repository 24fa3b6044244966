"""Which of all that was said a prompt gets, in the order of need."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, islice

from skill_lib.notes.conversation import ASSISTANT
from skill_lib.notes.identity import Superseded
from skill_lib.search.hits import NO_TOPIC, Chunk
from skill_lib.search.index import SAID, Reader, among
from skill_lib.search.quoting import Choice, Quotes
from skill_lib.search.ranking import Closeness
from skill_lib.search.said import ranking
from skill_lib.search.said.later import LIKELY, Later
from skill_lib.search.said.pool import Exchange, Pool, current, exchange_of, moment_of, newest
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.sentences import is_small_talk

_LEAST_CHANCE = 0.002  # lower pads a recall with lines that seldom help
_MOST_CHOSEN, _MOST_QUOTED = 24, 18
_LEADING = 0.08  # a line this likely to be needed brings what may replace it
_SHARED = 0.3  # of an exchange's chance, with a sentence of its reply, where a reply is asked for
_SHARED_WITH_OWN = 0.06  # with another statement of the owner's message
_LINE_COST = 40  # characters, beside a line's own
_IS_OVER = 0.5
_SIGNS_NAMED = 2
_LAST_EXCHANGES, _LAST_CHUNKS = 4, 60
_ONE_CONVERSATION = timedelta(hours=1)
_LOOKS_BACK = lexicon.pattern("(?i){asks_where_we_were}")
_ASKS_FOR_THE_LAST = 0.35

_Ranked = tuple[float, Chunk, ranking.Row]


def chosen(
    reader: Reader,
    pool: Pool,
    closeness: Closeness,
    hidden: Superseded,
    later: Later,
    quotes: Quotes,
) -> Iterator[Choice]:
    asked, mode = pool.asked, "standard" if closeness else "edge"
    looks_back = asked.intent.last + asked.intent.task > _ASKS_FOR_THE_LAST and _LOOKS_BACK.search(
        asked.query.text
    )
    if asked.intent.last > _ASKS_FOR_THE_LAST or (looks_back and asked.intent.task < _IS_OVER):
        yield from (Choice(chunk, 1.0, ["last"]) for chunk in _last_conversation(reader, hidden))
    best = ranking.ranked(list(ranking.rows_of(pool, closeness)), mode)
    if asked.intent.last > _IS_OVER or not ranking.speaks(pool, best, mode):
        return
    likely = _with_their_exchanges([(chance, pool.chunks[row.key], row) for chance, row in best], pool)
    if asked.intent.due > _IS_OVER:
        first, last = map(str, asked.coming)
        likely = [
            each for each in likely if not each[1].due or first <= each[1].due <= last or each[0] > _IS_OVER
        ]
    likely.sort(key=lambda each: -each[0] / (len(each[1].text) + _LINE_COST))
    # A line that the model holds already matters only if it may have been replaced.
    wanted = (
        each for each in likely if quotes.may_fit(each[1]) and (each[0] > _LEADING or quotes.is_new(each[1]))
    )
    for chance, chunk, row in islice(wanted, _MOST_QUOTED):
        since, replaced = later.than(chunk) or (None, 0)
        is_likely = replaced > LIKELY and chunk.tag != ASSISTANT
        if since and not is_likely and (chance > _LEADING or replaced > LIKELY):
            yield Choice(since, chance, ["may_replace"])
        if not (asked.intent.task > _IS_OVER and replaced > _IS_OVER):
            yield Choice(
                chunk, chance, ranking.strongest(row.signs, _SIGNS_NAMED), since if is_likely else None
            )


def _with_their_exchanges(ranked: list[_Ranked], pool: Pool) -> list[_Ranked]:
    """The sentence that has the prompt's words is often beside the one that has the answer."""
    held: dict[Exchange, float] = defaultdict(float)
    for chance, chunk, _ in ranked:
        held[exchange_of(chunk)] += chance

    def share(chunk: Chunk) -> float:
        if chunk.tag == ASSISTANT:
            return _SHARED * pool.asked.intent.answer + _SHARED / 10
        return _SHARED_WITH_OWN * (0.3 if chunk.about == NO_TOPIC else 1)

    shared = [
        (chance + (held[exchange_of(chunk)] - chance) * share(chunk), chunk, row)
        for chance, chunk, row in ranked
    ]
    shared.sort(key=lambda each: -each[0])
    return [each for each in shared[:_MOST_CHOSEN] if each[0] > _LEAST_CHANCE]


def _last_conversation(reader: Reader, hidden: Superseded) -> Iterator[Chunk]:
    """Its last exchanges, newest first: what the owner said, and how the reply began."""
    keys = newest(reader, SAID.also("instr(path, ?) = 1", layout.CONVERSATIONS), _LAST_CHUNKS)
    chunks = sorted(current(reader.chunks(among(keys)), hidden).values(), key=moment_of, reverse=True)
    exchanges = (list(group)[::-1] for _, group in groupby(chunks, exchange_of))
    after = None
    for said in islice((each for each in exchanges if _has_a_subject(each)), _LAST_EXCHANGES):
        when = datetime.fromisoformat(f"{said[0].date}T{said[0].time}")
        if after and after - when > _ONE_CONVERSATION:
            return
        after = when
        yield from (chunk for chunk in said if chunk.tag != ASSISTANT)
        yield from islice((chunk for chunk in said if chunk.tag == ASSISTANT), 1)


def _has_a_subject(exchange: list[Chunk]) -> bool:
    asked = " ".join(chunk.text for chunk in exchange if chunk.tag != ASSISTANT)
    return not (is_small_talk(asked) or _LOOKS_BACK.search(asked))
