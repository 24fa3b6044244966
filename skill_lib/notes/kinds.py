"""The one table of the kinds of note. A row gives a kind its file, its tags and its place in the brief."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from skill_lib.store import layout
from skill_lib.store.words import LANGUAGES, Words
from skill_lib.store.workspace import Workspace

if TYPE_CHECKING:
    from skill_lib.notes.corrections import Corrections
    from skill_lib.notes.entries import Entry
    from skill_lib.notes.threads import Threads


class Kind(NamedTuple):
    name: str  # of its part on `Memory`, and of its title in words/brief.json
    path: str  # a file, which starts as its namesake in templates/, or a folder
    part: str  # the class that reads and writes it, as `module.Class` in this package
    tags: tuple[str, ...] = ()  # those that `observe` brings here; a line with no tag has the first
    type: str = ""  # its lines' type in a search
    in_brief: bool = False  # its class has a `section`; they stand in the order of the table
    feeds_core: bool = True  # a checkpoint may copy its lines
    is_rolling: bool = False  # rewritten turn by turn, so never searched

    @property
    def has_entries(self) -> bool:
        """Its lines are dated entries, whose marks may name other lines."""
        return self.part.startswith(("entry_log.", "standing.", "agenda."))

    @property
    def template(self) -> str:
        return self.path.removeprefix(f"{layout.NOTES}/").lstrip(".")


# fmt: off
KINDS = (
    Kind("index_block", layout.INDEX, "index_block.IndexBlock", type="core_memory", feeds_core=False),
    Kind("events", layout.AGENDA, "agenda.Agenda", in_brief=True, feeds_core=False),
    Kind("handoffs", layout.HANDOFF, "handoffs.Handoffs", in_brief=True, is_rolling=True),
    Kind("profile", layout.ABOUT_THE_OWNER, "standing.Profile", ("profile",),
         in_brief=True, feeds_core=False),
    Kind("core", layout.CORE, "core.Core", type="core_memory", in_brief=True, feeds_core=False),
    Kind("preferences", layout.PREFERENCES, "standing.Preferences", ("preference", "instruction"),
         type="preference", in_brief=True, feeds_core=False),
    Kind("working_memory", layout.WORKING_MEMORY, "working_memory.WorkingMemory",
         in_brief=True, feeds_core=False),
    Kind("decisions", layout.DECISIONS, "entry_log.Decisions", ("decision",), in_brief=True),
    Kind("entities", layout.ENTITIES, "entry_log.EntryLog", ("entity",)),
    Kind("observations", layout.OBSERVATIONS, "entry_log.EntryLog"),  # takes every other tag
    Kind("errors", layout.ERRORS, "learnings.LessonLog", ("error",),
         type="solution", in_brief=True, feeds_core=False),
    Kind("lessons", layout.LEARNINGS, "learnings.LessonLog", ("learning",), type="solution"),
    Kind("wishes", layout.FEATURE_REQUESTS, "learnings.LessonLog", ("feature",), feeds_core=False),
    Kind("learnings", layout.LESSONS, "learnings.Learnings"),
    Kind("brains", layout.BRAINS, "brains.Brains"),
    Kind("archive", layout.ARCHIVE, "archive.Archive"),
    Kind("conversation", layout.CONVERSATIONS, "conversation.Conversation"),
    Kind("session_log", layout.SESSION_STATE, "session_notes.SessionLog", is_rolling=True),
    Kind("working_buffer", layout.WORKING_BUFFER, "session_notes.WorkingBuffer", is_rolling=True),
)
# fmt: on

ROLLING = tuple(kind.path for kind in KINDS if kind.is_rolling)
ENTRY_HOMES = [kind.path for kind in KINDS if kind.has_entries]
HOME_TAGS = {kind.path: kind.tags[0] for kind in KINDS if kind.tags}


def home_of(tag: str | None) -> str:
    """The name of the kind that takes facts with that tag."""
    return next((kind.name for kind in KINDS if tag in kind.tags), "observations")


@cache
def template_lines(path: str) -> frozenset[str]:
    """What `init` writes in that file, in any language."""
    texts = (Words(lang).plain(kind.template) for kind in KINDS if kind.path == path for lang in LANGUAGES)
    return frozenset(line for text in texts for line in text.split("\n"))


class Notes(Protocol):
    """What one kind may ask of the others."""

    workspace: Workspace
    corrections: "Corrections"

    def part(self, name: str) -> Any: ...

    def facts(self) -> "list[Entry]": ...

    def threads(self) -> "Threads": ...

    def refresh_index(self) -> None: ...

    def index_is_public(self) -> bool: ...

    def to_dos(self) -> list[Any]: ...

    def relevance(self, texts: list[str]) -> list[float]: ...


class Note:
    """The base of each kind's class."""

    def __init__(self, notes: Notes, kind: Kind) -> None:
        self.kind, self.path = kind, kind.path
        self._notes, self._workspace, self._corrections = notes, notes.workspace, notes.corrections

    @property
    def template(self) -> str:
        """The text that its file starts with."""
        return self._workspace.words.plain(self.kind.template)
