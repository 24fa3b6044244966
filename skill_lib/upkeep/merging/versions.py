"""How two versions of each kind of note become one."""

from collections.abc import Callable, Hashable
from datetime import datetime
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.brain_lines import key_of
from skill_lib.notes.entries import own_text, parse_entry, wording
from skill_lib.notes.kinds import ENTRY_HOMES
from skill_lib.notes.lessons import FIX_TITLE, Lesson, field_of, parse_lessons
from skill_lib.notes.tasks import parse_cards, part_of
from skill_lib.store import layout
from skill_lib.text.markdown import text_of
from skill_lib.upkeep.merging.pieces import Join, Piece, first_line, keyed, lines_in, merged, pieces_of

STAMPS = ("updated: ", "origin: ")  # of the handoff's frontmatter


class Kind(NamedTuple):
    key: Callable[[Piece], Hashable]  # the same for two versions of one thing
    join: Join
    section: str = ""
    under_titles: bool = False

    def pieces(self, lines: list[str] | Piece) -> list[Piece]:
        return pieces_of(lines, section=self.section)

    def merged(self, *versions: list[str] | Piece) -> list[Piece]:
        """Of the base, the side that changed first, and the other."""
        base, first, second = (
            keyed(self.pieces(lines), self.key, under_titles=self.under_titles) for lines in versions
        )
        return self.pieces(lines_in(merged(base, first, second, self.join)))


def kind_of(path: str) -> Kind:
    if path == layout.CONFIG:
        return Kind(first_line, _settings)
    if path == layout.HANDOFF:
        return Kind(_card_key, _cards, section="## ")
    if "/handoffs/" in path:
        return Kind(lambda card: tuple(filter(None, card)), _the_later, section="## ")
    if path.startswith(f"{layout.LESSONS}/"):
        return Kind(_lesson_key, _lessons, section="## ")
    if path.startswith(f"{layout.BRAINS}/"):
        return Kind(lambda fact: key_of(first_line(fact)) or first_line(fact), _facts, under_titles=True)
    if path in (*ENTRY_HOMES, layout.CORE) and path != layout.AGENDA:
        return Kind(_entry_key, _entries, under_titles=True)
    return Kind(first_line, _passages, under_titles=True)


def _the_later(_: Piece, one: Piece, other: Piece) -> Piece:
    return max(other, one, key=lambda piece: parse_entry(first_line(piece)).when or datetime.min)


def _row_by_row(old: Piece, one: Piece, other: Piece, key: Callable[[str], Hashable] = str) -> Piece:
    base, first, second = (
        keyed(((row,) for row in rows), lambda row: key(row[0])) for rows in (old, one, other)
    )
    return lines_in(merged(base, first, second, _the_later))


def _passages(old: Piece, one: Piece, other: Piece) -> Piece:
    return _row_by_row(old, one, other) if old else one + other


def _settings(old: Piece, one: Piece, other: Piece) -> Piece:
    return _row_by_row(old, one, other, lambda row: row.partition(":")[0].strip())


def _facts(old: Piece, one: Piece, other: Piece) -> Piece:
    """A key has one value, and a list under it has both sides' items."""
    return _row_by_row(old, one, other) if first_line(one) == first_line(other) else other


def _entry_key(piece: Piece) -> Hashable:
    """A fact that both machines were told is one fact, whatever their stamps."""
    if not first_line(piece).startswith("- ["):  # in a line typed by hand, the date may be the news
        return first_line(piece)
    entry = parse_entry(first_line(tuple(multiline.folded(list(piece)))))
    marks = entry.marks
    return (wording(entry.text), entry.tag, marks.replaces, marks.revives, marks.follows, marks.at)


def _entries(old: Piece, one: Piece, other: Piece) -> Piece:
    """The lines under it may be someone's own."""
    if first_line(one) == first_line(other):
        return _row_by_row(old, one, other)
    below = [piece[piece.index(first_line(piece)) + 1 :] for piece in (one, other)]
    return one if below[0] == below[1] else one + other


def _lesson(piece: Piece) -> Lesson | None:
    return next(iter(parse_lessons(text_of(list(piece)), "")), None)


def _lesson_key(piece: Piece) -> Hashable:
    return (lesson.title, wording(lesson.summary)) if (lesson := _lesson(piece)) else first_line(piece)


def _lessons(old: Piece, one: Piece, other: Piece) -> Piece:
    """Where both changed a field, the side that closed the lesson decides."""

    def standing(piece: Piece) -> tuple[bool, bool, int]:
        lesson = _lesson(piece)
        return (not lesson.is_open, bool(lesson.fix), lesson.recurrences) if lesson else (False, False, 0)

    one, other = sorted((one, other), key=standing)
    if not old:  # both met the same error
        return other
    parts = Kind(lambda part: field_of(first_line(part)) or tuple(filter(None, part)), _the_later)
    return lines_in(parts._replace(section=FIX_TITLE).merged(old, one, other))


def _card_key(piece: Piece) -> Hashable:
    line, cards = first_line(piece), parse_cards(list(piece))[1]
    return cards[0].name if cards else next(filter(line.startswith, STAMPS), line)


def _cards(old: Piece, one: Piece, other: Piece) -> Piece:
    """The later progress brings its next step, and the turns of both stay."""

    def news(piece: Piece) -> list[datetime]:
        tasks = parse_cards(list(piece))[1]
        times = (when for task in tasks for when in (task.progress and task.progress.when, task.updated))
        return [when or datetime.min for when in times]

    def key(row: str) -> str:
        part = part_of(own_text(row))
        return part if part not in ("", "since") else next(filter(row.startswith, STAMPS), row)

    one, other = sorted((one, other), key=news)
    return _row_by_row(old, one, other, key)
