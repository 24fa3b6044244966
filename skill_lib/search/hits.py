"""What the index holds and what a search returns."""

from typing import Any, NamedTuple

from skill_lib.notes.identity import MAY_BE_LINKED, Superseded
from skill_lib.notes.multiline import on_one_line
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.markdown import as_plain_text, cells

SUMMARY_CHARACTERS = 120
LEAD_CHARACTERS = 80
_MOST_TITLES = 3
TEXT_ID_LENGTH = 10  # an id's first characters stand for its text, and the rest for its place
MOST_HITS = 1000
LEAST_SCORE = 0.1  # under it, a line shares only a common word with the best hits
HIT_ID = f"[0-9a-f]{{{TEXT_ID_LENGTH},}}"
MEMORY_TYPES = (
    "daily_log",
    "capability",
    "core_memory",
    "qa",
    "instruction",
    "solution",
    "preference",
    "general",
)
NO_TOPIC = "-"
# A chunk's key is its file's number and then its position, so the lines around it are key ± 1.
POSITION_BITS = 24
_WHEN = lexicon.pattern(r"(?i)^(?:\W?\d\d?:\d\d\W*|\W*{weekdays}\W*$|\(\w{3}\)$)|[(（]\d\d?:\d\d.{0,12}[)）]")


class Trait:
    """Bits of `Chunk.traits`: what kind of line it is, worked out once when it is indexed."""

    RECALLABLE = 1  # may be put beside a prompt
    ASKS = 2  # holds a question
    ONLY_ASKS = 4  # ends on one
    NUMBER = 8
    TIME = 16  # says when
    HEADING = 32
    FIX = 64  # what mended a lesson's error
    CHANGE = 128  # says that something is no longer as it was
    SAVED_CHAT = 256  # from a chat that the host saved
    SAID = 512  # from our log of the conversation, or a copy of that; `said/` recalls these
    CODE = 1024
    TURN = 2048  # of a dialogue that is written out: "Priya: ..."
    STEP = 4096  # of a procedure
    NAME = 8192  # its note's title, aliases or tags: these lead to the note, and tell nothing


class Chunk(NamedTuple):
    """A row of the index."""

    source: str
    id: str
    content: str
    start: int  # where its own words begin, after an entry's date and tag
    heading: str
    line: int
    position: int  # among its file's chunks, from 0
    date: str
    time: str
    tag: str
    type: str
    fingerprint: str  # of its whole entry: the same for a likely copy
    identity: str  # of its entry and subject: the same for a repeat, and what a correction names
    vector: str  # the key of its embedding
    traits: int
    signs: bytes = b""  # of its meaning, as `Meaning.signs` gives them
    # Of what was said.
    reading: str = ""  # packed
    about: str = ""  # its topic, or `NO_TOPIC`; empty for a note
    due: str = ""  # the last day that it names, if that was to come
    # What it needs of the lines around it.
    lead: str = ""  # the text that introduces it; for a reply, the start of the message that it answers
    header: str = ""  # of its table
    unit: int = 0  # the line at which its procedure, code block or wrapped sentence begins
    frame: str = ""  # for code, the bare brackets around it, and its indent as a blank row
    # Of its note, and of itself and the lines above it.
    aliases: str = ""
    hashtags: str = ""  # each between spaces

    @property
    def text(self) -> str:
        return self.content[self.start :]

    @property
    def titles(self) -> list[str]:
        """Its headings, parent bullets and lead-in, outermost first, without their times of day."""
        above = self.heading.split(" > ")[: -1 if self.header else None]
        named = (_WHEN.sub("", title).strip() for title in (*above, clip(self.lead, LEAD_CHARACTERS)))
        return list(dict.fromkeys(filter(None, named)))

    @property
    def name(self) -> str:
        """Its file's, without the date; with the folder's, if that is deep enough to be a subject."""
        *folders, file = self.source.rpartition(".")[0].split("/")
        named = [*folders[2:][-1:], file] if not self.source.startswith(layout.ARCHIVE) else [file]
        return " ".join(" ".join(name.lstrip("0123456789-_. ") for name in named).replace("-", " ").split())

    @property
    def topic(self) -> str:
        """What it stands under: its file's name, its headings, its lead-in and its tag."""
        tag = "" if self.source.startswith(layout.CONVERSATIONS) else self.tag
        lead = "" if self.about else self.lead[:LEAD_CHARACTERS]
        return f"{self.name} {self.aliases} {self.heading} {lead} {tag}"

    @property
    def passage(self) -> str:
        """What is embedded: its words after its subject, which tells whose "port 8080" it is."""
        if self.traits & Trait.SAID:
            topic = self.lead or " ".join(self.heading.split(" > ")[-2:])
            return f"{topic}: {self.text}" if topic else self.text
        titles = self.titles
        subject = " ".join(
            titles if len(titles) <= _MOST_TITLES else [titles[0], *titles[1 - _MOST_TITLES :]]
        )
        subject = " ".join(
            [*(word for word in self.name.split() if word.lower() not in subject.lower()), subject]
        )
        pairs = zip(cells(self.header), cells(self.text), strict=False)
        text = "; ".join(f"{column}: {cell}" for column, cell in pairs if cell) if self.header else self.text
        return as_plain_text(f"{subject}: {text}" if subject else text) or self.text

    def is_among(self, gone: Superseded) -> bool:
        if gone.names(self.identity, self.fingerprint):
            return True
        if self.source.startswith(layout.CONVERSATIONS):  # a part goes with its whole message
            return self.fingerprint in gone.identities
        return bool(gone and MAY_BE_LINKED.search(self.content)) and gone.has_line(
            self.content, self.source, self.heading
        )

    def without(self, gone: Superseded) -> "Chunk":
        """Less any heading, parent bullet or lead-in that was corrected."""
        if not gone:
            return self
        titles = gone.current_titles(self.source, self.heading)
        is_stale = self.lead and not self.about and gone.has_line(self.lead, self.source, self.heading)
        return self._replace(heading=" > ".join(titles), lead="" if is_stale else self.lead)

    def as_hit(self, score: float = 0.0) -> "Hit":
        about = (self.line, self.date, self.tag, self.type, self.heading, self.position)
        return Hit(self.id, self.source, self.content, score, *about)


class Hit(NamedTuple):
    """A chunk of a note: one bullet, table row or line, or a piece of a long one."""

    id: str
    source: str  # relative to the workspace, with forward slashes
    content: str  # secrets masked
    score: float  # 0 to 1; 0 outside a search
    line: int  # 1-based
    date: str  # YYYY-MM-DD, or "" when the note does not say
    tag: str
    type: str
    heading: str  # the headings and parent bullets above it, joined by " > "
    chunk_index: int

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "source": self.source,
            "content": self.content,
            "score": round(self.score, 4),
            "metadata": {
                "filename": self.source.rpartition("/")[2],
                "chunk_index": self.chunk_index,
                "date": self.date,
                "tag": self.tag,
                "line": self.line,
                "type": self.type,
                "heading": self.heading,
            },
        }

    def as_summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "source": self.source,
            "score": round(self.score, 4),
            "summary": clip(on_one_line(self.content), SUMMARY_CHARACTERS),
            "tag": self.tag,
        }


class Detail(NamedTuple):
    """A hit with its place in the file as it is now."""

    hit: Hit
    surroundings: str  # secrets masked

    def as_json(self) -> dict[str, Any]:
        return {**self.hit.as_json(), "context": self.surroundings}
