"""An entry is one fact, mostly on one line: `- [2026-03-04 09:15] [tag] text <!-- source: … -->`."""

import re
import zlib
from datetime import datetime, time
from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.marks import NO_MARKS, Marks, split_marks
from skill_lib.store.errors import BadInput, OverLimit
from skill_lib.store.limits import ENTRY_CHARS
from skill_lib.store.phrase import Phrase
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import both_ends
from skill_lib.text.dates import DATE, date_of, find_date
from skill_lib.text.markdown import Role, lines_of
from skill_lib.text.secrets import MASK, redact
from skill_lib.text.terms import squash

_TIME = (
    r"(?:[\sT,]{0,2}(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)(?::[\d.]{2,9})?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_STAMP = lexicon.pattern(
    rf"[*]{{0,2}}[\[【［(（]?{DATE}{_TIME}"
    rf"(?:[*]{{0,2}} ?[\]】］)）:：|][*:：]{{0,3}}|[*]{{0,2}}\s)\s*"
)
_TAG = lexicon.pattern(r"[*]{0,2}[\[【［]([^\[\]【】［］]{1,40})[\]】］](?!\()[*]{0,2}\s*")
COPIED_FROM, IMPORTED = "from ", "import:"  # how such a source begins
_SOURCE_START = "<!-- source: "
_PUT_BEFORE = re.compile(r"^\(.*?[?？]\) |^\([^()]{1,80}\) ")
_MESSAGE_MARK = re.compile(r" #[0-9a-f]{8}$")
# A terminal's colour codes, and characters that are not text.
_NOT_TEXT = lexicon.pattern(r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f\ufeff\ud800-\udfff]")


class Entry(NamedTuple):
    text: str
    when: datetime | None = None  # in the owner's zone, as written
    tag: str | None = None
    source: str | None = None  # the message it came from
    line: int = 0  # 1-based
    marks: Marks = NO_MARKS

    @property
    def is_captured(self) -> bool:
        """From a message, and not written on purpose."""
        return bool(self.source and _MESSAGE_MARK.search(self.source))

    @property
    def is_imported(self) -> bool:
        """From another service's data export."""
        return bool(self.source and self.source.startswith(IMPORTED))

    @property
    def is_guessed(self) -> bool:
        """Captured, and not by the owner's model."""
        return self.is_captured and not self.marks.by

    @property
    def said(self) -> str:
        """Without the question or the subject that a capture put before the owner's words."""
        return _PUT_BEFORE.sub("", self.text) if self.source else self.text


class Saved(NamedTuple):
    path: str
    text: str
    tag: str | None
    added: bool  # False for a repeat
    id: str | None = None  # of an entry in .learnings/


def as_text(text: str) -> str:
    """Someone's words, safe to put in a note: no secret, and nothing that opens a comment or a marker."""
    return redact(_NOT_TEXT.sub("", text)).replace("<!--", "&lt;!--")


def flatten(text: str) -> str:
    """`as_text`, on one line."""
    safe = as_text(text)
    line = " ".join(safe.split())
    return line if line == safe else redact(line)  # joined lines can put a label beside its value


def shown(text: str) -> str:
    """An entry's text for one line of a prompt or a report."""
    return flatten(multiline.on_one_line(as_text(text)))


def masked_ends(text: str, each: int) -> str:
    """`as_text` before it is cut to its ends, or half a secret could stay."""
    return both_ends(as_text(text).strip(), each)


def checked(text: str, what: str = "The text") -> str:
    """`flatten`, for what a command was given."""
    if len(text) > ENTRY_CHARS:
        raise OverLimit(
            Phrase(
                "{what} has {count:,} characters, and an entry may have {limit:,}.",
                what=Phrase(what),
                count=len(text),
                limit=ENTRY_CHARS,
            ),
            "Save a long text as its own Markdown file in memory/; search finds it there.",
        )
    if re.search(r"[\udc80-\udcff]", text):  # how Python passes on an argument's bytes that it cannot decode
        raise BadInput(
            Phrase("{what} is not UTF-8.", what=Phrase(what)),
            "Set the terminal or the calling program to UTF-8.",
        )
    if not (line := flatten(text)):
        raise BadInput(Phrase("{what} is empty.", what=Phrase(what)), "Give the words to save.")
    return line


def checked_lines(text: str, what: str = "The text") -> str:
    """As `checked`, but a text of several lines keeps them, and their indents."""
    from textwrap import dedent  # 1 ms that a search does not need

    flat = checked(text, what)
    kept = dedent("\n".join(line.rstrip() for line in as_text(text).splitlines())).strip()
    if "\n" not in kept:
        return flat
    secrets = set(kept.split()).difference(flat.split())  # under their labels, and only seen once joined
    return re.sub(r"\S+", lambda word: MASK if word[0] in secrets else word[0], kept) if secrets else kept


def checked_row(text: str, what: str = "The text") -> str:
    """`checked_lines`, for a note that has one line for it."""
    return multiline.on_one_line(checked_lines(text, what)) or checked(text, what)


def checked_tag(tag: str) -> str:
    if not re.fullmatch(r"[^\[\]【】［］*]{1,40}", bare := flatten(tag)):
        raise BadInput(
            Phrase("{tag!r} cannot be a tag.", tag=tag), "Use 1 to 40 characters with no bracket or asterisk."
        )
    return bare.lower()


def format_entry(entry: Entry, *, bold: bool = False, stamp: str = "%Y-%m-%d %H:%M") -> str:
    parts = ["-", f"[{entry.when:{stamp}}]" if entry.when else ""]
    if entry.tag:
        parts.append(f"**[{entry.tag}]**" if bold else f"[{entry.tag}]")
    # The backslash keeps a text that opens with a bracket from being read as the tag.
    text = "\\" + entry.text if not entry.tag and _TAG.match(entry.text) else entry.text
    source = entry.source and f"{_SOURCE_START}{flatten(entry.source).replace('-->', '')} -->"
    before, after = (" ".join(filter(None, each)) for each in (parts, [str(entry.marks), source]))
    return multiline.unfolded(text, before, after)


def parse_entry(line: str, number: int = 0) -> Entry:
    """Any line is an entry; its date, tag and source are None where it has none."""
    line, marks = split_marks(line)
    text, source, when, tag = markdown.strip_bullet(line), None, None, None
    if _SOURCE_START in text:
        before, _, comment = text.rpartition(_SOURCE_START)
        named, end, after = comment.rpartition("-->")
        if end:  # a tag or a link may have been added after it
            text, source = before.rstrip() + after, named.rstrip()
    if (stamp := _STAMP.match(text)) and (day := date_of(stamp)):
        when = datetime.combine(day, time(int(stamp["hour"] or 0), int(stamp["minute"] or 0)))
        text = markdown.strip_bullet(text[stamp.end() :]) if stamp[0][0].isdigit() else text[stamp.end() :]
        if tagged := _TAG.match(text):
            tag, text = tagged[1].strip().lower(), text[tagged.end() :]
        elif text.startswith("\\") and _TAG.match(text, 1):
            text = text[1:]
    return Entry(text.strip(), when, tag, source, number, marks)


def entries_of(text: str) -> list[Entry]:
    """The entries of a note in any layout. One with no date of its own takes its heading's."""
    found: list[Entry] = []
    preamble = 0  # lines of prose above the first list
    structured = False
    heading_date: datetime | None = None
    for line in markdown.walk(multiline.as_read(lines_of(text))):
        if line.role is Role.HEADING:
            days = filter(None, (find_date(title.text) for title in (line, *reversed(line.above))))
            heading_date = next((datetime.combine(day, time()) for day in days), None)
            structured |= line.depth > 1
        if not line.is_prose:
            continue
        is_row = line.raw.startswith("|")
        entry = parse_entry(line.text.strip("|").strip() if is_row else line.raw, line.at + 1)
        is_blank = not entry.text.strip("" if entry.when and not is_row else "-")
        if is_blank or (structured and found and line.raw.startswith(("  ", "\t")) and not entry.when):
            continue
        structured |= bool(entry.when) or line.role is Role.BULLET or is_row
        preamble += not structured
        found.append(entry if entry.when else entry._replace(when=heading_date))
    # One such line is a title or a caption; more are the owner's notes in prose.
    return found[1:] if preamble == 1 and len(found) > 1 else found


def own_text(line: str) -> str:
    """A line's words without a bullet, a stamp or a heading's marks."""
    title = markdown.heading(line)
    return title[1] if title else parse_entry(line).text


def wording(text: str) -> str:
    """An entry's own words, however they were spaced, cased or ended. A date or number in front is theirs."""
    bare = squash(text if text.lstrip()[:1].isdigit() else markdown.strip_bullet(text))
    return bare.rstrip(".。!~") or bare or squash(text)


def says(line: str, text: str) -> bool:
    """Whether a line of a note holds just this fact."""
    return any(is_the_same(text, said) for said in (parse_entry(line).text, line))


def is_the_same(one: str, other: str) -> bool:
    """In a text of several lines, a capital letter or a line break may make another command."""
    if "\n" in one + other:
        return multiline.rows(one) == multiline.rows(other)
    return wording(one) == wording(other)


def gist(line: str) -> str:
    """What a line says under every bullet, date and tag. It finds likely copies; `wording` tells repeats."""
    text, shorter = line, parse_entry(line).text
    # An entry's own text may open with a bullet or a date, and must compare alike with and without ours.
    for _ in range(4):
        if not shorter or shorter == text:
            break
        text, shorter = shorter, parse_entry(shorter).text
    return squash(text).rstrip(".。!~") or squash(text)


def fingerprint(line: str) -> str:
    """Names an entry's `gist` without holding it. A whole line and its bare text give the same."""
    return digest(gist(line))


def copied_from(line: str) -> str:
    """The source of a copy or a paraphrase, by which `correct` and `forget` find it from that line."""
    return f"{COPIED_FROM}{fingerprint(redact(line))}"


def digest(text: str) -> str:
    """Tells texts apart. hashlib would load OpenSSL, which costs a keyword search 4 MB."""
    data = text.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"
