"""What the index keeps of something said: each statement on its own, with how it reads."""

from datetime import date

from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, parse_entry
from skill_lib.search.hits import NO_TOPIC, Chunk
from skill_lib.text.learned.statements import parts, read
from skill_lib.text.sentences import sentences
from skill_lib.text.times import times_in

_TYPED_CHARS = 1_000  # a longer message is mostly pasted, and is only searched
_LEAD_CHARS = 60
_SHORT_SENTENCE = 30  # bytes; "Yes." stays with what follows
_STATES_SOMETHING = 0.3


def pieces_of(entry: Entry) -> list[str]:
    """Of a line of the log. None for one that is cut by length alone."""
    if len(entry.text) > _TYPED_CHARS:
        return []
    if entry.tag == OWNER:
        return parts(entry.text)
    found: list[str] = []
    for sentence in sentences(entry.text):
        if found and len(found[-1].encode()) < _SHORT_SENTENCE:
            sentence = found.pop() + " " * sentence.isascii() + sentence
        found.append(sentence)
    return found


def as_said(chunk: Chunk, entry: Entry, line_before: str) -> Chunk:
    """`entry` is the whole line that the chunk is from."""
    if entry.tag == ASSISTANT:
        asked = parse_entry(line_before)
        return chunk._replace(about=NO_TOPIC, lead=asked.text[:_LEAD_CHARS] if asked.tag == OWNER else "")
    if len(entry.text) > _TYPED_CHARS:
        return chunk._replace(about=NO_TOPIC)
    reading, day = read(chunk.text, entry.text), chunk.date
    coming = [str(time.last) for time in times_in(chunk.text, date.fromisoformat(day)) if time.role != "not"]
    return chunk._replace(
        reading=reading.packed(),
        about=reading.topic if reading.worth > _STATES_SOMETHING else NO_TOPIC,
        due=max((last for last in coming if last >= day), default=""),
    )
