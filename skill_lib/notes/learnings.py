"""`.learnings/`: errors, lessons and wishes, in the format that self-improving-agent uses."""

import re
from collections import defaultdict
from datetime import datetime, time
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from skill_lib.notes.brief import LINE_CHARS, Section, View
from skill_lib.notes.entries import Entry, Saved, flatten, wording
from skill_lib.notes.kinds import KINDS, Note
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.dates import find_date, find_date_in_title, is_plausible, parse_time
from skill_lib.text.markdown import Role, lines_of, text_of
from skill_lib.text.terms import squash

_PREFIXES = {"error": "ERR", "learning": "LRN", "feature": "FEAT"}
_CLOSED = ("wont_fix", "promoted", "promoted_to_skill")
FROM_A_TOOL = "tool call"  # as a source
_CANDIDATE = "candidate"  # as a status: no person has seen it, so it is recalled but is in no brief
_TITLE_CHARS = 60
_LINES_IN_BRIEF = 20  # with the title, and the line that counts the rest

LESSON_ID = r"(?:ERR|LRN|FEAT)-\d{8}-\w+"
_ID = lexicon.pattern(rf"(?i)[\[【［]?({LESSON_ID})[\]】］]?[\s:：]*(.*)")
_FIELD = lexicon.pattern(
    r"(?i)(\W{0,6}(logged|({status_label})|priority|area|source|recurrence-count|last-seen)\**[:：]\**\s*)(.*)"
)


class Field(NamedTuple):
    at: int  # the index of its line
    label: str  # as written
    value: str


class Lesson(NamedTuple):
    id: str  # a free-form entry has none of its own, and goes by `ERRORS.md:LINE`
    title: str
    summary: str
    status: str
    logged: datetime | None
    recurrences: int
    path: str
    start: int  # its lines, as indexes
    end: int
    fields: dict[str, Field]

    @property
    def is_open(self) -> bool:
        return not self.is_resolved and self.status not in _CLOSED

    @property
    def source(self) -> str:
        return field.value if (field := self.fields.get("source")) else ""

    @property
    def is_resolved(self) -> bool:
        return self.status in lexicon.words("resolved")


class LessonLog(Note):
    """One of the three files."""

    def entries(self) -> list[Lesson]:
        """Oldest first."""
        return parse_lessons(self._workspace.read_or_skip(self.path), self.path)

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
                known, again | ({"Status": _first_status(entry.source)} if known.is_resolved else {})
            )
        return Saved(self.path, entry.text, entry.tag, False, known.id)

    def extend(self, entries: list[Entry]) -> list[Saved]:
        """Append entries whose text is checked and new, in one write."""
        prefix, saved, written = _PREFIXES[self.kind.tags[0]], [], []
        with self._workspace.change("observe"):
            last: dict[str, int] = defaultdict(int)
            for day, number in re.findall(rf"(?i){prefix}-(\d{{8}})-(\d{{1,9}})\b", self.text()):
                last[day] = max(last[day], int(number))
            for entry in entries:
                moment = self._workspace.local(entry.when).replace(microsecond=0)
                day = f"{moment:%Y%m%d}"
                last[day] += 1
                entry_id = f"{prefix}-{day}-{last[day]:03}"
                written.append(_formatted(entry_id, entry.text, moment, entry.source))
                saved.append(Saved(self.path, entry.text, entry.tag, True, entry_id))
            self._workspace.append(self.path, "".join(written), header=self.template)
        return saved

    def section(self, view: View) -> Section:
        """The open ones, newest first."""
        lessons = [lesson for lesson in self.entries() if lesson.is_open and view.holds(lesson.summary)]
        lessons = [lesson for lesson in lessons if lesson.status != _CANDIDATE]
        local = self._workspace.local
        lessons = self._workspace.timeline.in_order(
            lessons, lambda lesson: lesson.logged and local(lesson.logged).replace(tzinfo=None)
        )
        lines = []
        for lesson in reversed(lessons[2 - _LINES_IN_BRIEF :]):
            titled = squash(lesson.title.rstrip("…")) not in squash(lesson.summary)
            text = f"{lesson.title}: {lesson.summary}" if titled else lesson.summary
            times = f" ×{lesson.recurrences}" if lesson.recurrences > 1 else ""
            lines.append(f"- [{lesson.id}{times}] {clip(flatten(text), LINE_CHARS)}")
        return Section(self.path, lines, beyond=len(lessons) - len(lines))

    def set_fields(self, lesson: Lesson, values: dict[str, str]) -> None:
        def edit(note: str) -> str:
            lines = lines_of(note)
            for now in parse_lessons(note, lesson.path):
                if (now.id, now.summary) != (lesson.id, lesson.summary):
                    continue
                end = 1 + max(n for n in range(now.start, now.end) if not markdown.is_filler(lines[n]))
                for name, value in values.items():
                    if field := now.fields.get(name.lower()):
                        lines[field.at] = field.label + value
                    else:
                        lines.insert(end, f"- {name}: {value}")
                return text_of(lines)
            return note

        self._workspace.edit(lesson.path, edit)

    def _duplicate(self, text: str) -> Lesson | None:
        wanted, note = wording(text), self.text()
        lessons = parse_lessons(note, self.path) if wanted in squash(note) else []
        return next((lesson for lesson in lessons if wording(lesson.summary) == wanted), None)

    def _last_seen(self, lesson: Lesson) -> datetime:
        seen = _moment(field.value) if (field := lesson.fields.get("last-seen")) else None
        return self._workspace.local(seen or lesson.logged or datetime(2000, 1, 1))


class Learnings(Note):
    """The three files together."""

    def entries(self, tag: str) -> list[Lesson]:
        """Oldest first. `tag` is error, learning or feature."""
        return [lesson for log in self._logs() if tag in log.kind.tags for lesson in log.entries()]

    def find(self, entry_id: str) -> Lesson | None:
        lessons = (lesson for log in self._logs() for lesson in log.entries())
        return next((lesson for lesson in lessons if squash(lesson.id) == squash(entry_id).strip("[]")), None)

    def at(self, path: str, line: int) -> Lesson | None:
        lessons = (lesson for log in self._logs() if log.path == path for lesson in log.entries())
        return next((lesson for lesson in lessons if lesson.start < line <= lesson.end), None)

    def resolve(self, lesson: Lesson) -> Lesson:
        log = next(log for log in self._logs() if log.path == lesson.path)
        with self._workspace.change("resolve"):
            log.set_fields(lesson, {"Status": "resolved"})
        return lesson._replace(status="resolved")

    def _logs(self) -> list[LessonLog]:
        return [self._notes.part(kind.name) for kind in KINDS if kind.path.startswith(f"{self.path}/")]


def parse_lessons(note: str, path: str) -> list[Lesson]:
    lines = list(markdown.walk(lines_of(note)))
    starts: list[int] = []
    level, formal = 6, False
    for line in (line for line in lines if line.role is Role.HEADING):
        has_id = bool(_ID.match(line.text))
        # A dated heading inside a formal entry is one of its parts.
        if has_id or (find_date(line.text) and not (formal and line.depth > level)):
            starts.append(line.at)
            level, formal = line.depth, has_id
    return [_lesson(lines[start:end], path) for start, end in pairwise([*starts, len(lines)])]


def _lesson(lines: list[markdown.Line], path: str) -> Lesson:
    heading, *body = lines
    named = _ID.match(heading.text)
    fields: dict[str, Field] = {}
    said: list[str] = []
    for line in (line for line in body if line.role not in (Role.CODE, Role.FILLER)):
        if field := _FIELD.match(line.raw):
            name = "status" if field[3] else field[2].lower()
            fields.setdefault(name, Field(line.at, field[1], field[4].strip(" *`")))
        elif line.role is not Role.HEADING:
            said.append(line.text[1:] if line.raw.startswith("\\") else line.text)
        elif squash(line.text) in lexicon.words("summary_label"):
            said.clear()
    values = defaultdict(str, {name: field.value for name, field in fields.items()})
    title, count = named[2] if named else heading.text, values["recurrence-count"]
    return Lesson(
        id=named[1].upper() if named else f"{PurePosixPath(path).name}:{heading.at + 1}",
        title=title,
        summary=said[0] if said else title,
        status=_status(values["status"]),
        logged=_moment(values["logged"]) or _moment(heading.text),
        recurrences=int(count) if count.isdecimal() and len(count) < 9 else 1,
        path=path,
        start=heading.at,
        end=lines[-1].at + 1,
        fields=fields,
    )


def _status(value: str) -> str:
    word = re.search(r"won'?t[ _-]?fix|in[ _-]progress|\w+", value.lower())
    return re.sub(r"[ -]|(?<=wont)(?=fix)", "_", word[0].replace("'", "")) if word else "pending"


def _moment(value: str) -> datetime | None:
    day = find_date_in_title(value)
    midnight = datetime.combine(day, time()) if day and is_plausible(day) else None
    return midnight and ((not value.isdecimal() and parse_time(value)) or midnight)


def _first_status(source: str | None) -> str:
    return _CANDIDATE if source == FROM_A_TOOL else "pending"


def _formatted(entry_id: str, text: str, when: datetime, source: str | None) -> str:
    # The backslash keeps a summary from being read as a heading, rule, fence, bullet or field.
    summary = "\\" + text if re.match(r"[^\w\"'“‘(（]|_|\d+[.)、）]", text) or _FIELD.match(text) else text
    return text_of(
        [
            *("", f"## [{entry_id}] {clip(text, _TITLE_CHARS)}", ""),
            *(
                f"**Logged**: {when.isoformat()}",
                "**Priority**: medium",
                f"**Status**: {_first_status(source)}",
            ),
            *("**Area**: general", "", "### Summary", summary, "", "### Metadata"),
            *([f"- Source: {flatten(source)}"] if source else []),
            *("- Recurrence-Count: 1", "", "---"),
        ]
    )
