"""What the owner said since, which may replace a line. An old fact is never quoted without it."""

from skill_lib.notes.conversation import ASSISTANT
from skill_lib.notes.identity import Superseded
from skill_lib.search.hits import NO_TOPIC, Chunk
from skill_lib.search.index import ANYWHERE, Reader, among
from skill_lib.search.said.pool import Pool, current, exchange_of, moment_of, newest, statement_of
from skill_lib.text.learned.links import link
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.statements import Statement, alone
from skill_lib.text.terms import squash

# Chances of a change. From the first both lines are given, and from the second one is called the earlier.
_POSSIBLE, LIKELY = 0.08, 0.4
_ON_ITS_TOPIC, _WEIGHED, _MOST_STEPS = 12, 3, 3
_LEAST_PROMISE = 0.04
_STATES_SOMETHING = 0.2
_END_CHARS = 12


class Later:
    def __init__(self, reader: Reader, pool: Pool, hidden: Superseded) -> None:
        self._reader, self._hidden = reader, hidden
        self._chunks = list(pool.chunks.values())
        self._topics: set[str] = set()

    def than(self, chunk: Chunk) -> tuple[Chunk, float] | None:
        """The newest statement of its thread, and the chance that this line is replaced."""
        found, statement = None, self._statement(chunk)
        for _ in range(_MOST_STEPS):
            if not (statement and (step := self._replacement(statement, chunk, is_sure=bool(found)))):
                break
            found, chunk = (step[0], found[1] if found else step[1]), step[0]
            statement = statement_of(chunk)
        return found

    def likely(self, chunk: Chunk) -> Chunk | None:
        since, chance = self.than(chunk) or (None, 0)
        return since if chance > LIKELY else None

    def _statement(self, chunk: Chunk) -> Statement | None:
        """A reply is as old as what it answers."""
        if chunk.tag != ASSISTANT:
            statement = statement_of(chunk) if chunk.about else alone(chunk.text)
            return statement if not chunk.about or statement.reading.worth > _STATES_SOMETHING else None
        asked = (
            each
            for each in self._chunks
            if each.about != NO_TOPIC and exchange_of(each) == exchange_of(chunk)
        )
        return next(map(statement_of, asked), None)

    def _replacement(self, old: Statement, chunk: Chunk, *, is_sure: bool) -> tuple[Chunk, float] | None:
        if (topic := old.reading.topic) not in self._topics:
            self._topics.add(topic)
            keys = newest(self._reader, ANYWHERE.also("about = ?", topic), _ON_ITS_TOPIC)
            self._chunks += current(self._reader.chunks(among(keys)), self._hidden).values()
        since, stems, own = moment_of(chunk), meaning(old.text).stems.keys(), exchange_of(chunk)
        later = {
            each.identity: each
            for each in self._chunks
            if each.about != NO_TOPIC
            and moment_of(each) > since
            and exchange_of(each) != own
            and not _is_source_of(each, chunk)
        }
        later.pop(chunk.identity, None)

        def promise(each: Chunk) -> float:
            reading, shares_a_word = (
                statement_of(each).reading,
                not stems.isdisjoint(meaning(each.text).stems),
            )
            return (reading.changes + 0.1) * (reading.shares_topic(old.reading.topics) + shares_a_word / 2)

        promising = [(chance, each) for each in later.values() if (chance := promise(each)) > _LEAST_PROMISE]
        weighed = [each for _, each in sorted(promising, reverse=True)[:_WEIGHED]]
        chances = [(each, link(old, statement_of(each)).replaces) for each in weighed]
        return max(
            (pair for pair in chances if pair[1] > (LIKELY if is_sure else _POSSIBLE)),
            key=lambda pair: pair[1],
            default=None,
        )


def _is_source_of(said: Chunk, entry: Chunk) -> bool:
    """An entry may have fewer words than the statement that it was taken from, or a subject before them."""
    return (said.date, said.time) == (entry.date, entry.time) and squash(entry.text)[-_END_CHARS:] in squash(
        said.text
    )
