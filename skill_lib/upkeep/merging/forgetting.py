"""What one machine has forgotten goes from the others too, as far as it was written before they knew."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from skill_lib.notes.ledgers import ForgottenPhrase, finder_of
from skill_lib.notes.marks import split_marks
from skill_lib.search import Library
from skill_lib.store import layout
from skill_lib.text.dates import find_date_in_title
from skill_lib.text.times import without_dates
from skill_lib.upkeep.copies import Copies, Copy
from skill_lib.upkeep.forget import forget_as_elsewhere

# By a forgetting's salt: the paths and lines that only a machine without that record had.
Unaware = dict[str, set[tuple[str, str]]]
_NEVER_SHARED = (layout.CONVERSATIONS, layout.WORKING_BUFFER)


def follow_forgetting(library: Library, unaware: Unaware) -> list[str]:
    """Returns the salts of those that it carried out. The caller then clears the indexes."""
    phrases = {p.salt: p for p in library.forgotten.phrases() if p.is_news or p.salt in unaware}
    if not phrases:
        return []
    found_in, copies = finder_of(phrase.record for phrase in phrases.values()), Copies.of(library.workspace)

    def held_in(text: str) -> list[ForgottenPhrase]:
        return [phrases[salt] for each in {text, without_dates(text)} for salt, _ in found_in(each)]

    def goes(line: Copy, phrase: ForgottenPhrase) -> bool:
        """What the owner said anew stays. Where a stamp is too coarse to tell, its machine decides."""
        at, (start, end) = _as_stamped(library, phrase.at), _when(library, line)
        written = (line.path, copies.notes[line.path][line.number - 1])
        was_unaware = written in unaware.get(phrase.salt, ())
        was_unaware |= phrase.is_news and line.path.startswith(_NEVER_SHARED)
        return (start <= at and was_unaware) or (end <= at and phrase.is_news)

    def is_doomed(line: Copy) -> bool:
        phrases = () if line.path in (*layout.THEIRS_ALONE, *copies.unreadable) else held_in(_words(line))
        return any(goes(line, phrase) for phrase in phrases)

    forget_as_elsewhere(library, copies, copies.where(is_doomed), lambda text: bool(held_in(text)))
    return list(phrases)


def from_before(library: Library, path: str, lines: set[str]) -> Iterator[tuple[str, str]]:
    """Each stamped line that holds a phrase which was forgotten later, with that one's salt."""
    phrases = {phrase.salt: phrase for phrase in library.forgotten.phrases()}
    found_in = finder_of(phrase.record for phrase in phrases.values())
    for line in (line for line in (Copy(path, 0, text) for text in lines) if line.entry.when):
        end = _when(library, line)[1]
        for salt, _ in found_in(_words(line)):
            if end <= _as_stamped(library, phrases[salt].at):
                yield salt, line.text


def _words(line: Copy) -> str:
    return line.entry.text if line.entry.when else split_marks(line.text)[0]


def _as_stamped(library: Library, moment: datetime) -> datetime:
    return library.workspace.local(moment).replace(tzinfo=None)


def _when(library: Library, line: Copy) -> tuple[datetime, datetime]:
    """The first and the last moment at which it may have been written. An event's stamp does not tell."""
    when = None if line.path == layout.AGENDA else line.entry.when
    if line.is_lesson and (lesson := library.learnings.at(line.path, line.number)) and lesson.logged:
        when = _as_stamped(library, lesson.logged)
    if not when and (day := find_date_in_title(line.path.rpartition("/")[2])):
        when = datetime.combine(day, time())
    if not when:
        return datetime.min, datetime.max
    return when, when + (timedelta(days=1) if when.time() == time() else timedelta(minutes=1))
