"""Every place where a fact stands: its entry, its repeats, its message and the handoffs that quote it."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from skill_lib.notes import blocks, multiline
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import COPIED_FROM, Entry, copied_from, digest, own_text, parse_entry
from skill_lib.notes.identity import names_of
from skill_lib.notes.kinds import ROLLING
from skill_lib.notes.lessons import parse_lessons
from skill_lib.notes.marks import COMMENT, split_marks
from skill_lib.notes.tasks import is_from_a_turn, parse_cards
from skill_lib.search.finder import Finder
from skill_lib.search.scanner import every_note
from skill_lib.store import layout
from skill_lib.store.workspace import Workspace
from skill_lib.text import markdown
from skill_lib.text.dates import find_date
from skill_lib.text.terms import CJK, fold, is_cjk, stands_alone
from skill_lib.text.times import without_dates

# A shorter text, such as "done", stands in other lines by chance. A Chinese character counts double.
_DISTINCTIVE = 8
_MESSAGE_MARK = rf"<!-- source: (?:\S+ #|from )[0-9a-f]+ -->|{COMMENT}"
_STAMP = rf"^- \[\d{{4}}-\d\d-\d\d(?: \d\d:\d\d)?\](?: \[(?:{OWNER}|{ASSISTANT})\])?"
_SPACE_BY_CJK = rf" (?=[{CJK}\u3001-\u303f])|(?<=[{CJK}\u3001-\u303f]) "


class Copy(NamedTuple):
    path: str
    number: int  # 1-based
    text: str  # of an entry of several lines, the first has them all and the others are empty

    @property
    def entry(self) -> Entry:
        return parse_entry(self.text)

    @property
    def placed(self) -> str:
        """Stands for this line in this note, where its words are too few to be known by."""
        return digest(f"{self.path} {self.text}")

    @property
    def said(self) -> str:
        if self.is_lesson and not (markdown.heading(self.text) or markdown.is_bullet(self.text)):
            return self.text.strip().removeprefix("\\")  # a summary has no stamp, so a date is its own
        return own_text(self.text)

    @property
    def origin(self) -> str:
        """Names the line that this one copies, or that a model worded it from; else empty."""
        if COPIED_FROM not in self.text:
            return ""
        source = self.said.removeprefix("Source: ") if self.is_lesson else self.entry.source or ""
        return source if re.fullmatch(f"{COPIED_FROM}[0-9a-f]+", source) else ""

    @property
    def is_lesson(self) -> bool:
        return self.path.startswith(f"{layout.LESSONS}/")


class WholeWords:
    """Some whole words, found whatever their width, letter case or spacing."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._key = _normalised(text).rstrip(".。!")
        self.is_distinctive = _weight(self._key) >= _DISTINCTIVE

        self._bookkeeping = _MESSAGE_MARK if find_date(text) else f"{_MESSAGE_MARK}|{_STAMP}"

    def is_in(self, line: str) -> bool:
        return any(stands_alone(found.string, *found.span(1)) for found in self._places(line))

    def is_inside_a_word_in(self, line: str) -> bool:
        return any(self._places(line)) and not self.is_in(line)

    def is_quoted_in(self, line: str) -> bool:
        """Whole, or as handoffs and the log have things: cut short by an ellipsis, or with their dates."""
        cut_off = _normalised(bare := without_dates(line)).split("...")[:-1]
        lengths = range(min(len(self._key), len(line)), 0, -1) if cut_off else ()
        starts = (self._key[:length].rstrip() for length in lengths)
        return any(map(self.is_in, {line, bare})) or any(
            piece.endswith(start) for start in starts if _weight(start) >= _DISTINCTIVE for piece in cut_off
        )

    def overlaps(self, text: str) -> bool:
        return self.is_in(text) or WholeWords(text).is_in(self.text)

    def _places(self, line: str) -> Iterable[re.Match[str]]:
        if not self._key or self._key not in _normalised(line):
            return ()
        return re.finditer(f"(?=({re.escape(self._key)}))", _normalised(re.sub(self._bookkeeping, " ", line)))


class Copies:
    def __init__(self, notes: dict[str, list[str]], unreadable: Iterable[str] = ()) -> None:
        """`notes` has each note's lines. Those in `unreadable` were read in part or not at all."""
        self.notes, self.unreadable = notes, set(unreadable)

    @classmethod
    def of(cls, workspace: Workspace) -> "Copies":
        """Reads every note once, also those that search leaves out."""
        root, copies = workspace.root, cls({})
        dreams = [path.relative_to(root).as_posix() for path in root.glob(f"{layout.NOTES}/dreaming/**/*.md")]
        for path in sorted({*every_note(workspace), *ROLLING, "DREAMS.md", *dreams}):
            text, problem = workspace.read_what_can_be(path)
            copies.notes[path] = markdown.lines_of(text)
            if problem:
                copies.unreadable.add(path)
        return copies

    def hit(self, finder: Finder, hit_id: str) -> Copy:
        hit = finder.detail(hit_id).hit
        return Copy(hit.source, hit.line, multiline.folded(self.notes[hit.source])[hit.line - 1])

    def message_behind(self, line: Copy) -> Copy | None:
        """The owner's message that a line of a task's card was made from."""
        if not (_is_rolling(line.path) and is_from_a_turn(line.said)):
            return None
        if any(task.progress for task in parse_cards([each.text for each in self._whole_entry(line)])[1]):
            return None  # a title that was written on purpose
        words, when = card_words(line), line.entry.when
        holding = (each for each in self._lines() if _is_log(each.path) and words.is_in(each.text))
        asked = (each for each in holding if each.entry.tag == OWNER and when in (None, each.entry.when))
        return next(asked, None) if words.is_distinctive else None

    def of_phrase(self, phrase: WholeWords) -> list[Copy]:
        return self.where(lambda line: _holds(line, phrase))

    def where(self, holds: Callable[[Copy], bool]) -> list[Copy]:
        return self._with_what_follows(set(filter(holds, self._lines())))

    def of_entry(self, hit: Copy) -> list[Copy]:
        phrase, source = own_words(hit), hit.entry.source
        found, origins = {hit}, {line.origin for line in self._around(hit)} - {""}
        for line in self._lines():
            same_message = source and source in line.text and (_is_log(hit.path) or _is_log(line.path))
            is_origin = origins and copied_from(line.text) in origins
            is_its_task = _is_log(hit.path) and _is_rolling(line.path) and _is_a_part(line, phrase)
            if same_message or is_origin or is_its_task or (phrase.is_distinctive and _holds(line, phrase)):
                found.add(line)
        return self._with_what_follows(found)

    def quotes(self, going: list[Copy], holds_it: Callable[[str], bool]) -> list[Copy]:
        """The other entries that show one of those lines, or such a text, as what they replace."""
        names = {name for line in going for name in names_of(line.entry.text)}
        marked = ((line, split_marks(line.text)[1]) for line in self._lines())
        return [
            line
            for line, marks in marked
            if marks.was
            and line not in going
            and (holds_it(marks.was) or names.intersection(names_of(marks.was) + marks.replaces))
        ]

    def _with_what_follows(self, found: set[Copy]) -> list[Copy]:
        """Adds the answer to a message, the handoff's short form of it, and a model's paraphrase."""
        asked = [line.entry for line in found if _is_log(line.path) and line.entry.tag == OWNER]
        messages = [phrase for entry in asked if (phrase := WholeWords(entry.text)).is_distinctive]
        sources = {entry.source for entry in asked if entry.source}
        derived = {copied_from(line.text) for line in found}
        for line in self._lines():
            source = line.entry.source if line.text.endswith("-->") else None
            quotes = _is_rolling(line.path) and any(said.is_quoted_in(line.text) for said in messages)
            if quotes or (_is_log(line.path) and source in sources):
                found.add(line)
            elif line.origin in derived:
                found.update(self._around(line))
        return sorted({part for line in found for part in self._whole_entry(line)})

    def _around(self, line: Copy) -> list[Copy]:
        """The lesson or the card that a line stands in, else the line."""
        above = self.notes[line.path][: line.number] if line.is_lesson or _is_rolling(line.path) else []
        titles = [Copy(line.path, at + 1, text) for at, text in enumerate(above) if text.startswith("## ")]
        whole = self._whole_entry(titles[-1]) if titles else []
        return whole if line in whole else [line]

    def _whole_entry(self, line: Copy) -> list[Copy]:
        """A lesson goes with its title or summary, a card with its title, and a text with all its lines."""
        lines, index = self.notes[line.path], line.number - 1
        span = multiline.span(lines, index)
        if line.is_lesson:
            for lesson in parse_lessons(markdown.text_of(lines), line.path):
                is_summary = lesson.start < index < lesson.end and lesson.summary in line.text
                if index == lesson.start or is_summary:
                    span = range(lesson.start, lesson.end)
        elif _is_rolling(line.path) and (markdown.heading(line.text) or (0,))[0] == 2:
            ends = (n for n in range(index + 1, len(lines)) if lines[n].startswith(("#", blocks.END)))
            span = range(index, next(ends, len(lines)))
        read = multiline.folded(lines[span.start : span.stop])
        return [Copy(line.path, n + 1, text) for n, text in zip(span, read, strict=True)]

    def _lines(self) -> Iterator[Copy]:
        for path, lines in self.notes.items():
            for number, text in enumerate(multiline.folded(lines), 1):
                if text not in ("", blocks.BEGIN, blocks.END):
                    yield Copy(path, number, text)


def own_words(line: Copy) -> WholeWords:
    """An entry's text without its date, its tag, or what a capture put before it."""
    entry, title = line.entry, markdown.heading(line.text)
    text = re.sub(r"^\[\w+-\d{8}-\w+\] ", "", title[1]).rstrip("…") if title else line.said
    return WholeWords(entry._replace(text=text).said)


def card_words(line: Copy) -> WholeWords:
    """What a card's line has of the owner's words: no label, no dates of ours and no answer."""
    text = re.split("[:：]", line.said, maxsplit=1)[-1].partition(" → ")[0]
    return WholeWords(without_dates(text).strip().rstrip("…"))


def _holds(line: Copy, phrase: WholeWords) -> bool:
    text, is_clipped = split_marks(line.text)[0], is_conversation(line.path) or line.path == layout.AGENDA
    return phrase.is_quoted_in(text) if is_clipped else phrase.is_in(text)


def _is_a_part(line: Copy, message: WholeWords) -> bool:
    """Whether a card's line, after its label, is one statement of the message."""
    part = card_words(line)
    return part.is_distinctive and part.is_in(message.text)


def is_conversation(path: str) -> bool:
    return _is_log(path) or _is_rolling(path)


def _is_log(path: str) -> bool:
    return path.startswith(f"{layout.CONVERSATIONS}/")


def _is_rolling(path: str) -> bool:
    return path in ROLLING or "/handoffs/" in path


def _normalised(text: str) -> str:
    spaced = " ".join(fold(text).replace("&lt;!--", "<!--").split())
    return spaced if spaced.isascii() else re.sub(_SPACE_BY_CJK, "", spaced)


def _weight(text: str) -> int:
    return len(text) * (2 if is_cjk(text) else 1)
