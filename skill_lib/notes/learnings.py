"""`.learnings/`: the files of errors, lessons and wishes."""

import re
from collections import defaultdict
from datetime import datetime

from skill_lib.notes import multiline
from skill_lib.notes.brief import LINE_CHARS, Section, View
from skill_lib.notes.entries import (
    Entry,
    Saved,
    as_text,
    checked_lines,
    digest,
    is_the_same,
    shown,
    wording,
)
from skill_lib.notes.kinds import KINDS, Kind, Note, Notes
from skill_lib.notes.lessons import (
    FIX_TITLE,
    Lesson,
    first_status,
    formatted,
    moment_in,
    paragraph,
    parse_lessons,
)
from skill_lib.notes.marks import GOES_ON
from skill_lib.store.errors import BadInput
from skill_lib.store.machine import is_first_machine
from skill_lib.store.phrase import Phrase
from skill_lib.text import markdown
from skill_lib.text.budget import clip
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.terms import squash

_PREFIXES = {"error": "ERR", "learning": "LRN", "feature": "FEAT"}
_LINES_IN_BRIEF = 20  # with the title, and the line that counts the rest

_LETTERS = str.maketrans("0123456789abcdef", "BCDFGHJKLMNPQRST")


class LessonLog(Note):
    """One of the three files."""

    def __init__(self, notes: Notes, kind: Kind) -> None:
        super().__init__(notes, kind)
        self._parsed: tuple[str, list[Lesson]] = ("", [])

    def entries(self) -> list[Lesson]:
        """Oldest first. A recall asks for them at each hit, so the file is parsed only once it changes."""
        note, parsed = self._workspace.read_or_skip(self.path), self._parsed
        if note != parsed[0]:
            self._parsed = parsed = (note, parse_lessons(note, self.path))
        return list(parsed[1])

    def text(self) -> str:
        return self._workspace.read(self.path)

    def holds(self, text: str) -> bool:
        return self._duplicate(text) is not None

    def add(self, entry: Entry) -> Saved:
        """A repeat raises the lesson's count and reopens it, unless it is the same message read again."""
        if not (known := self._duplicate(entry.text)):
            return self.extend([entry])[0]
        moment = self._workspace.local(entry.when).replace(microsecond=0)
        if entry.when is None or self._last_seen(known) < moment:
            again = {"Recurrence-Count": str(known.recurrences + 1), "Last-Seen": moment.isoformat()}
            self.set_fields(
                known, again | ({"Status": first_status(entry.source)} if known.is_resolved else {})
            )
        return Saved(self.path, entry.text, entry.tag, False, known.id)

    def extend(self, entries: list[Entry]) -> list[Saved]:
        """Append entries whose text is checked and new, in one write."""
        prefix, saved, written = _PREFIXES[self.kind.tags[0]], [], []
        with self._workspace.change("observe"):
            last: dict[str, int] = defaultdict(int)
            for day, number in re.findall(rf"(?i){prefix}-(\d{{8}})-(\d{{1,9}})", self.text()):
                last[day] = max(last[day], int(number))
            is_first = is_first_machine(self._workspace)
            for entry in entries:
                moment = self._workspace.local(entry.when).replace(microsecond=0)
                day = f"{moment:%Y%m%d}"
                last[day] += 1
                # Another machine may be giving out the same number.
                letters = "" if is_first else digest(entry.text)[:4].translate(_LETTERS)
                entry_id = f"{prefix}-{day}-{last[day]:03}{letters}"
                written.append(formatted(entry_id, entry.text, moment, entry.source))
                saved.append(Saved(self.path, entry.text, entry.tag, True, entry_id))
            self._workspace.append(self.path, "".join(written), header=self.template)
        return saved

    def section(self, view: View) -> Section:
        lessons = self.still_open()
        lines = list(map(self.told, lessons[: _LINES_IN_BRIEF - 2]))
        return Section(self.path, lines, beyond=len(lessons) - len(lines))

    def still_open(self) -> list[Lesson]:
        """Newest first, without what no person has seen or what was corrected."""
        gone, local = self._corrections.superseded(), self._workspace.local
        lessons = [lesson for lesson in self.entries() if lesson.is_news and not gone.has(lesson.summary)]
        return self._workspace.timeline.in_order(
            lessons, lambda lesson: lesson.logged and local(lesson.logged).replace(tzinfo=None)
        )[::-1]

    def told(self, lesson: Lesson, *, in_full: bool = False) -> str:
        """On one line, or `in_full` on as many as it has."""
        text = f"{lesson.title}: {lesson.summary}" if lesson.is_titled else lesson.summary
        times = f" ×{lesson.recurrences}" if lesson.recurrences > 1 else ""
        if in_full and "\n" in text + lesson.fix:
            fix = self._workspace.say("brief.fix", fix=f"\n{lesson.fix}") * bool(self.fix_told(lesson))
            return multiline.as_bullet(as_text(f"[{lesson.id}{times}] {text}{fix}"))
        fix = clip(self.fix_told(lesson), LINE_CHARS // 2)
        return f"- [{lesson.id}{times}] {clip(shown(text), LINE_CHARS - len(fix))}{fix}"

    def fix_told(self, lesson: Lesson) -> str:
        """What follows its summary in a prompt; empty if no fix is known."""
        holds = lesson.fix and not self._corrections.superseded().has(lesson.fix)
        return self._workspace.say("brief.fix", fix=shown(lesson.fix)) if holds else ""

    def set_fields(self, lesson: Lesson, values: dict[str, str], fix: str = "") -> None:
        """A fix goes under any earlier one, which may still be of use."""

        def edit(note: str) -> str:
            lines = lines_of(note)
            for now in parse_lessons(note, lesson.path):
                if (now.id, now.summary) != (lesson.id, lesson.summary):
                    continue
                end = 1 + max(n for n in range(now.start, now.end) if not markdown.is_filler(lines[n]))
                if fix and not is_the_same(fix, now.fix):
                    lines[end:end] = ["", FIX_TITLE, *paragraph(fix).split("\n")]
                titles = (n for n in range(now.start, end) if lines[n] == FIX_TITLE and not lines[n - 1])
                below_fields, added = next(titles, end + 1) - 1, []
                for name, value in values.items():
                    if field := now.fields.get(name.lower()):
                        lines[field.at] = field.label + value
                    else:
                        added.append(f"- {name}: {value}")
                lines[below_fields:below_fields] = added
                return text_of(lines)
            return note

        self._workspace.edit(lesson.path, edit)

    def _duplicate(self, text: str) -> Lesson | None:
        wanted, note = wording(text), self.text()
        lessons = parse_lessons(note, self.path) if wanted in squash(note.replace(GOES_ON, "")) else []
        return next((lesson for lesson in lessons if is_the_same(lesson.summary, text)), None)

    def _last_seen(self, lesson: Lesson) -> datetime:
        seen = moment_in(field.value) if (field := lesson.fields.get("last-seen")) else None
        return self._workspace.local(seen or lesson.logged or datetime(2000, 1, 1))


class Learnings(Note):
    """The three files together."""

    def entries(self, tag: str) -> list[Lesson]:
        """Oldest first. `tag` is error, learning or feature."""
        return [lesson for log in self._logs() if tag in log.kind.tags for lesson in log.entries()]

    def find(self, entry_id: str) -> Lesson | None:
        lessons = (lesson for log in self._logs() for lesson in log.entries())
        found = [lesson for lesson in lessons if squash(lesson.id) == squash(entry_id).strip("[]")]
        if len(still_open := [lesson for lesson in found if lesson.is_open]) > 1:
            places = ", ".join(f"{lesson.path}:{lesson.start + 1}" for lesson in still_open)
            raise BadInput(
                Phrase("{count} open entries have that id.", count=len(still_open)),
                Phrase("Name one by its place: {places}", places=places),
            )
        return next(iter(still_open + found), None)

    def at(self, path: str, line: int) -> Lesson | None:
        lessons = (lesson for log in self._logs() if log.path == path for lesson in log.entries())
        return next((lesson for lesson in lessons if lesson.start < line <= lesson.end), None)

    def resolve(self, lesson: Lesson, fix: str | None = None) -> Lesson:
        log = next(log for log in self._logs() if log.path == lesson.path)
        fix = "" if fix is None else checked_lines(fix, "The fix")
        with self._workspace.change("resolve"):
            log.set_fields(lesson, {"Status": "resolved"}, fix)
            self._corrections.revive(fix)
        return lesson._replace(status="resolved", fix=fix or lesson.fix)

    def fix_for(self, saved: Saved) -> str:
        """What to tell whoever has met an old error again; empty if no fix is known."""
        said = _unfiled(saved.text)
        logs = (log for log in self._logs() if log.path == saved.path)
        fixes = (
            log.fix_told(old) for log in logs for old in log.entries()[::-1] if _unfiled(old.summary) == said
        )
        return next(filter(None, fixes), "")

    def _logs(self) -> list[LessonLog]:
        return [self._notes.part(kind.name) for kind in KINDS if kind.path.startswith(f"{self.path}/")]


def _unfiled(text: str) -> str:
    """Its wording without a project's name in front."""
    return wording(re.sub(r"^[\w .+-]{1,64}[:：](?=.{12})", "", text))
