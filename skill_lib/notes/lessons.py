"""A lesson: one section of a file in `.learnings/`, as self-improving-agent writes it."""

import re
from collections import defaultdict
from datetime import datetime, time
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.entries import flatten
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.dates import find_date, find_date_in_title, is_plausible, parse_time
from skill_lib.text.markdown import Role, lines_of, text_of
from skill_lib.text.terms import squash

_CLOSED = ("wont_fix", "promoted", "promoted_to_skill")
FROM_A_TOOL = "tool call"  # as a source
_CANDIDATE = "candidate"  # as a status: no person has seen it, so it is recalled but is in no brief
FIX_TITLE = "### Fix"
_TITLE_CHARS = 60
LESSON_ID = r"(?:ERR|LRN|FEAT)-\d{8}-\w+"
_ID = lexicon.pattern(rf"(?i)[\[【［]?({LESSON_ID})[\]】］]?[\s:：]*(.*)")
FIX_HEADING = lexicon.pattern("(?i){fix_label}")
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
    fix: str = ""  # what worked

    @property
    def is_open(self) -> bool:
        return not self.is_resolved and self.status not in _CLOSED

    @property
    def source(self) -> str:
        return field.value if (field := self.fields.get("source")) else ""

    @property
    def is_titled(self) -> bool:
        """Its title is more than the beginning of its summary."""
        return squash(self.title.rstrip("…")) not in squash(self.summary)

    @property
    def is_resolved(self) -> bool:
        return self.status in lexicon.words("resolved")

    @property
    def is_news(self) -> bool:
        """Open, and seen by a person."""
        return self.is_open and self.status != _CANDIDATE


def parse_lessons(note: str, path: str) -> list[Lesson]:
    lines = list(markdown.walk(multiline.as_read(lines_of(note))))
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
    fixes: list[list[str]] = []
    under = said
    for line in (line for line in body if line.role is not Role.FILLER):
        if line.role is Role.CODE:
            under += [line.raw] * (under is not said)
        elif field := _FIELD.match(line.raw):
            fields.setdefault(_name_of(field), Field(line.at, field[1], field[4].strip(" *`")))
        elif line.role is not Role.HEADING:
            under.append(line.text[1:] if line.raw.startswith("\\") else line.text)
        elif FIX_HEADING.search(line.text):
            fixes.append(under := [])
        else:
            under = said
            if squash(line.text) in lexicon.words("summary_label"):
                said.clear()
    values = defaultdict(str, {name: field.value for name, field in fields.items()})
    title, count = named[2] if named else heading.text, values["recurrence-count"]
    return Lesson(
        id=named[1].upper() if named else f"{PurePosixPath(path).name}:{heading.at + 1}",
        title=title,
        summary=said[0] if said else title,
        status=_status(values["status"]),
        logged=moment_in(values["logged"]) or moment_in(heading.text),
        recurrences=int(count) if count.isdecimal() and len(count) < 9 else 1,
        path=path,
        start=heading.at,
        end=lines[-1].at + 1,
        fields=fields,
        fix="\n".join(next(filter(None, reversed(fixes)), [])),
    )


def field_of(line: str) -> str:
    """Which of a lesson's fields a line is; empty for any other."""
    return _name_of(field) if (field := _FIELD.match(line)) else ""


def _name_of(field: re.Match[str]) -> str:
    return "status" if field[3] else field[2].lower()


def _status(value: str) -> str:
    word = re.search(r"won'?t[ _-]?fix|in[ _-]progress|\w+", value.lower())
    return re.sub(r"[ -]|(?<=wont)(?=fix)", "_", word[0].replace("'", "")) if word else "pending"


def moment_in(value: str) -> datetime | None:
    day = find_date_in_title(value)
    midnight = datetime.combine(day, time()) if day and is_plausible(day) else None
    return midnight and ((not value.isdecimal() and parse_time(value)) or midnight)


def first_status(source: str | None) -> str:
    return _CANDIDATE if source == FROM_A_TOOL else "pending"


def paragraph(text: str) -> str:
    # The backslash keeps it from being read as a heading, rule, fence, bullet or field.
    is_markup = re.match(r"[^\w\"'“‘(（]|_|\d+[.)、）]", text) and "\n" not in text
    return multiline.unfolded("\\" + text if is_markup or _FIELD.match(text) else text)


def formatted(entry_id: str, text: str, when: datetime, source: str | None) -> str:
    # Half a comment in the title would pair with one in the summary.
    first = next(iter(multiline.rows(markdown.visible([text])[0])), "").replace("%%", "%")
    title, summary = clip(flatten(first), _TITLE_CHARS), paragraph(text)
    return text_of(
        [
            *("", f"## [{entry_id}] {title}", ""),
            *(
                f"**Logged**: {when.isoformat()}",
                "**Priority**: medium",
                f"**Status**: {first_status(source)}",
            ),
            *("**Area**: general", "", "### Summary", summary, "", "### Metadata"),
            *([f"- Source: {flatten(source)}"] if source else []),
            *("- Recurrence-Count: 1", "", "---"),
        ]
    )
