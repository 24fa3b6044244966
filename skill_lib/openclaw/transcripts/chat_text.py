"""A chat saved as text or Markdown: `User: …` lines, or a heading for each speaker."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timezone
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.openclaw.audience import Origin
from skill_lib.openclaw.messages import envelope
from skill_lib.openclaw.transcripts.events import is_private
from skill_lib.search.chunker import SESSION_KEY
from skill_lib.store.host import Turn
from skill_lib.text import lexicon, markdown
from skill_lib.text.dates import DATE, date_of, find_date, is_plausible
from skill_lib.text.terms import fold

_SPEAKERS = lexicon.table("speakers")

_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?: ?(?P<half>[AaPp])[Mm]\b)?"
)
_STAMP = re.compile(rf"[\[(（【]?(?:{DATE}[\sT,]{{0,2}})?(?:{_CLOCK}(?P<utc> ?UTC|Z)?)?[\])）】]?")
_DECORATION = re.compile(r'[^\w\s:：，。,.!?！？\[\]【】/>"“]|_')
_LABEL = re.compile(r'\s*(?:[\[【]([^\]】]+)[\]】]\s*[:：]?|([^:：，。,.!?！？>"“]*)(?:[:：](?!//)|$))')
_NAME_CHARS = 24
_LABEL_CHARS = 80
_GROUP = re.compile(r"(?im)^\W{0,8}chat[ _]?type\W{1,8}(?:group|channel)\b")


class _Message(NamedTuple):
    speaker: str
    when: datetime | None
    number: int
    lines: list[str]


def read_chat(text: str, when: datetime, source: str = "chat", owner: str = "") -> list[Turn]:
    """The owner's turns; `when` dates those that the text does not. `owner` is their name, if it is used."""
    if is_shared(text):
        return []
    roles = {fold(owner): OWNER} | _SPEAKERS
    turns: list[Turn] = []
    before, answering = "", False
    for message in _messages(markdown.lines_of(text.removeprefix("\ufeff").replace("\r\n", "\n")), roles):
        said = "\n".join(message.lines).strip()
        if roles.get(message.speaker) == ASSISTANT:
            before = said
            if answering:
                turns[-1] = turns[-1]._replace(reply=said)
            continue
        is_owners = bool(said) and roles.get(message.speaker) == OWNER
        answering = is_owners and envelope(said).get("chat_type") != "group"
        if answering:
            place = f"{source}:{message.number}"
            turns.append(Turn(said, message.when or when, before, "", place, message.when is not None))
        before = ""
    return turns


def is_shared(text: str) -> bool:
    """Whether the file says that it is a group's chat, a job's or a sub-agent's."""
    key = SESSION_KEY.search(text)
    return bool(_GROUP.search(text) or (key and not is_private(Origin(key[1]))))


def _messages(lines: list[str], roles: dict[str, str]) -> Iterator[_Message]:
    known = {label for label, role in roles.items() if label and role in (OWNER, ASSISTANT)}
    hidden = markdown.fenced(lines)
    titles = (
        title for index, line in enumerate(lines) if index not in hidden and (title := markdown.heading(line))
    )
    # Where headings name the speakers, a "User:" inside a message is only its text.
    level = next((depth for depth, title in titles if _label(title)[0] in known), 0)
    message, when = _Message("", None, 0, []), None
    for index, line in enumerate(lines):
        title = None if index in hidden else markdown.heading(line)
        bare = title[1] if title else markdown.strip_bullet(line)
        speaker, rest, opening = ("", "", "") if index in hidden else _label(bare)
        is_date = index not in hidden and bool(find_date(opening)) and not speaker
        if level:
            starts = bool(title and title[0] <= level)
        else:
            has_colon = bool(rest) or bare.rstrip("*").endswith((":", "："))
            is_other = bool(speaker and rest) and roles.get(speaker) != "nobody" and speaker.count(" ") < 2
            starts = bool(title) or (is_date and not rest) or is_other or (speaker in known and has_colon)
        if starts:
            yield message
            when = _time(bare if title else opening, when)
            message = _Message(speaker, when, index + 1, [rest])
        elif index in hidden or not line.strip() or not markdown.is_filler(line):
            message.lines.append(line)
    yield message


def _label(line: str) -> tuple[str, str, str]:
    """The speaker that opens a line, what follows, and the opening itself with any date in it."""
    head = line[:_LABEL_CHARS]
    # Blanked and not cut, so that positions in it are positions in the line.
    blanked = _STAMP.sub(
        lambda stamp: " " * len(stamp[0]) if stamp["year"] or stamp["hour"] else stamp[0], head
    )
    name = _LABEL.match(_DECORATION.sub(" ", blanked))
    if not name or len(speaker := fold(name[1] or name[2]).strip()) > _NAME_CHARS:
        return "", line, ""
    return speaker, line[name.end() :].lstrip("*_").strip(), line[: name.end()]


def _time(opening: str, last: datetime | None) -> datetime | None:
    """A day alone starts at midnight, and a time alone is on the last day named."""
    for stamp in _STAMP.finditer(opening):
        day = date_of(stamp) if stamp["year"] else last.date() if last and stamp["hour"] else None
        if day and is_plausible(day):
            hour = int(stamp["hour"] or 0)
            if stamp["half"]:
                hour = hour % 12 + (12 if stamp["half"] in "Pp" else 0)
            zone = timezone.utc if stamp["utc"] else None
            return datetime.combine(day, time(hour, int(stamp["minute"] or 0)), zone)
    return last
