"""A note as chunks: one for each bullet, table row or line, with its date, tag, type and id."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any

from skill_lib.notes import multiline
from skill_lib.notes.entries import digest, fingerprint, parse_entry
from skill_lib.notes.identity import identity, subject_of
from skill_lib.notes.kinds import HOME_TAGS, KINDS
from skill_lib.notes.lessons import FIX_HEADING
from skill_lib.notes.tasks import is_from_a_turn
from skill_lib.search.hits import MEMORY_TYPES, TEXT_ID_LENGTH, Chunk, Trait
from skill_lib.search.items import MOST_TAGS, cleaned, items_of
from skill_lib.store import layout
from skill_lib.text import lexicon, markdown
from skill_lib.text.dates import DATE, find_date_in_title
from skill_lib.text.learned.meaning import BITS, Meaning
from skill_lib.text.markdown import lines_of
from skill_lib.text.properties import ALIASES, properties_of, tags_of_note, values_of
from skill_lib.text.secrets import redact
from skill_lib.text.sentences import QUESTION_MARKS, is_bare_question, is_off_the_record
from skill_lib.text.terms import STOP_WORDS

CHUNK_CHARACTERS = 600  # longer keeps more facts whole; shorter fits more hits into one recall
_BLOCK_CHARACTERS = 4_000  # of an entry of several lines, which is of use only whole
_ALIAS_CHARACTERS = 200
_BREAKS = (re.compile(r"(?s).*\n"), re.compile(r".*(?:[.!?;] |[。！？；])"), re.compile(r".*[ ，、]"))

_HOME_TYPES = {kind.path: kind.type for kind in KINDS if kind.type}
_HOME_TYPES |= dict.fromkeys(("TOOLS.md", "CAPABILITIES.md"), "capability")
_DATE_IN_TITLE = re.compile(rf"[\[(（]?{DATE}(?:[ T]\d\d?:\d\d(?::\d\d)?)?[\])）]?")
_DATE_FIELD = re.compile(r"(?i)(?:date|created)\w*:")
SESSION_KEY = re.compile(r"(?im)^\W{0,8}session key\W{1,8}(\S+)")
_SHARED_KEY = re.compile(r":(?:group|channel|room|topic):")
_GROUP_ENVELOPE = re.compile(r'"(?:is_group_chat": ?true|group_subject"|chat_type": ?"(?:group|channel))')
_WORD = re.compile("[a-z]+")
_TIME_WORDS = (
    lexicon.words("time_words").union(lexicon.table("months"), lexicon.table("weekdays")) - STOP_WORDS
)
_TIME = lexicon.pattern(r"\d:\d\d|20\d\d|{time_phrase}")
_CHANGE_WORDS, _CHANGE = lexicon.words("change_words"), lexicon.pattern("{change_phrase}")
_DIGIT = re.compile(r"\d")


def place_id(path: str, occurrence: int | str) -> str:
    return digest(f"{path}\n{occurrence}")[:6]


def stand_alone(path: str, text: str) -> bool:
    """Whether these lines give the same chunks whatever entries are above them."""
    return path.startswith(layout.CONVERSATIONS) or all(
        line.startswith("- [") and parse_entry(line).is_captured for line in lines_of(text)
    )


def chunks_of(
    path: str, text: str, skipped: int = 0, position: int = 0, *, is_recalled: bool = True
) -> list[Chunk]:
    """The first `skipped` lines gave `position` chunks, and may be left out if the rest `stand_alone`."""
    lines = multiline.as_read(lines_of(text))
    properties = properties_of(lines)
    aliases = redact(" ".join(values_of(properties, ALIASES)))[:_ALIAS_CHARACTERS]
    file_tags = list(dict.fromkeys(tags_of_note(lines, properties)))[:MOST_TAGS]
    file_date = _date_of_file(path, lines)
    is_log = path.startswith(layout.CONVERSATIONS)
    file_traits = _traits_of_file(text) if is_recalled else 0
    file_type = _HOME_TYPES.get(path, "daily_log" if file_date else "general")
    seen: Counter[str] = Counter()
    chunks: list[Chunk] = []
    above = ["" if line.startswith("- [") else line for line in lines[:skipped]]  # for their headings
    for line in (line for line in items_of(above + lines[skipped:]) if line.number > skipped):
        number = line.number
        heading, heading_date = _without_dates(line.above)
        date, time, tag, start = file_date or heading_date, "", HOME_TAGS.get(path, ""), 0
        entry = parse_entry(line.text)
        # In a daily note, a line that opens with a later date is a plan and not a record.
        if entry.when and entry.text and (not file_date or f"{entry.when:%Y-%m-%d}" <= file_date):
            date, time = entry.when.isoformat(timespec="minutes").split("T")
            tag, start = entry.tag or tag, max(line.text.rfind(entry.text), 0)
        elif line.traits & Trait.HEADING and not file_date:
            date = _find_date(line.text) or date
        traits = file_traits | line.traits
        # An old question matches its repeat better than the answer does, and tells nothing.
        if traits & Trait.NAME or (is_log and (tag != "owner" or is_bare_question(line.text[start:]))):
            traits &= ~Trait.RECALLABLE
        if file_traits & Trait.SAVED_CHAT and is_off_the_record(line.text[start:]):
            traits &= ~Trait.RECALLABLE  # the host saves the end of a chat whatever was said in it
        if "/handoffs/" in path and (
            is_from_a_turn(line.text[start:].lstrip("# ")) or parse_entry(lines[number - 1]).source
        ):
            traits |= Trait.SAID
        if path.startswith(layout.LESSONS) and any(map(FIX_HEADING.search, _under_its_title(line.above))):
            traits |= Trait.FIX
        hashtags = "".join(f" {tag} " for tag in dict.fromkeys((*file_tags, *line.hashtags)))
        is_said = bool(start) and (
            is_log or ("-->" in lines[number - 1] and parse_entry(lines[number - 1]).is_captured)
        )
        traits |= Trait.SAID * is_said
        kind = tag if tag in MEMORY_TYPES else file_type
        own, subject = identity(entry.text or line.text), subject_of(line.text, path, heading)
        whole = (fingerprint(line.text), identity(entry.text, subject) if subject else own)
        statements = dict.fromkeys(_said().pieces_of(entry) if is_log and is_said else [])
        message = parse_entry(lines[number - 1]).source if is_said else ""
        for piece in [line.text[:start] + each for each in statements] or _pieces(line.text):
            # The text part of an id survives a move to the archive; the place part tells repeats apart.
            text_id = (own if piece == line.text else fingerprint(piece))[:TEXT_ID_LENGTH]
            seen[text_id] += 1
            chunk_id = text_id + place_id(
                path, f"{date} {time} {tag} {message}" if is_log or is_said else seen[text_id]
            )
            if statements:
                whole = (whole[0], identity(piece[start:]))
            about = (date, time, tag, kind, *whole, "", traits | _traits_of(piece[start:]))
            chunk = Chunk(path, chunk_id, piece, start, heading, number, position + len(chunks), *about)
            if aliases or hashtags:
                chunk = chunk._replace(aliases=aliases, hashtags=hashtags)
            if not is_said:
                lead = "" if file_traits & Trait.SAVED_CHAT else line.lead  # it may be off the record
                chunk = chunk._replace(lead=lead, header=line.header, unit=line.unit, frame=line.frame)
            elif path != layout.AGENDA:  # whose stamps are not when a thing was said
                chunk = _said().as_said(chunk, entry, cleaned(lines[number - 2]) if number > 1 else "")
            passage = chunk.passage
            signs = Meaning(passage).signs.to_bytes(BITS // 8, "big")
            chunks.append(chunk._replace(vector=digest(passage), signs=signs))
            start *= bool(statements)
    return chunks


def _said() -> Any:
    """Its models take 4 MB, which notes with no conversation do not need."""
    return import_module("skill_lib.search.said.chunks")


def _pieces(text: str) -> Iterator[str]:
    """A long line, cut at the ends of sentences where it has any."""
    start, size = 0, _BLOCK_CHARACTERS if "\n" in text else CHUNK_CHARACTERS
    while len(text) - start > size:
        window = (start + size // 3, start + size)
        cut = next((found.end() for pattern in _BREAKS if (found := pattern.match(text, *window))), window[1])
        if piece := text[start:cut].strip():
            yield piece
        start = cut
    yield text[start:].strip()


def _under_its_title(titles: tuple[str, ...]) -> tuple[str, ...]:
    """A lesson's own title has a date, in its id if not in its words."""
    return titles[next((at + 1 for at, title in enumerate(titles) if _find_date(title)), len(titles)) :]


@lru_cache(maxsize=8)
def _without_dates(titles: tuple[str, ...]) -> tuple[str, str]:
    """The heading path, and the date of the nearest heading that has one."""
    names = (_DATE_IN_TITLE.sub("", title).strip(" -–—:：·|") for title in titles)
    return " > ".join(filter(None, names)), next(filter(None, map(_find_date, reversed(titles))), "")


def _date_of_file(path: str, lines: list[str]) -> str:
    fields = [line for line in lines[: markdown.frontmatter_end(lines)] if _DATE_FIELD.match(line)]
    places = [path.rpartition("/")[2], *fields, "" if path.startswith(layout.ARCHIVE) else path]
    return next(filter(None, map(_find_date, places)), "")


def _find_date(title: str) -> str:
    return str(find_date_in_title(title) or "")


def _traits_of_file(text: str) -> int:
    """The host saves the ends of chats into memory/, those of groups too."""
    if not (key := SESSION_KEY.search(text, 0, 1000)):
        return Trait.RECALLABLE
    is_shared = _SHARED_KEY.search(key[1]) or _GROUP_ENVELOPE.search(text)
    return 0 if is_shared else Trait.RECALLABLE | Trait.SAVED_CHAT


def _traits_of(text: str) -> int:
    words = set(_WORD.findall(text.lower()))
    asks = "?" in text or "？" in text
    return (
        Trait.ASKS * asks
        | Trait.ONLY_ASKS * (asks and text.endswith(QUESTION_MARKS))
        | Trait.NUMBER * bool(_DIGIT.search(text))
        | Trait.TIME * bool(words & _TIME_WORDS or _TIME.search(text))
        | Trait.CHANGE * bool(words & _CHANGE_WORDS or _CHANGE.search(text))
    )
