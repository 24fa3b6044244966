"""All the notes of one workspace: a part for each row of kinds.py, and what goes across them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any

from skill_lib.notes.corrections import Corrections
from skill_lib.notes.entries import Entry, Saved, checked, checked_lines, checked_tag, flatten, wording
from skill_lib.notes.kinds import ENTRY_HOMES, KINDS, home_of
from skill_lib.notes.ledgers import Forgotten
from skill_lib.notes.marks import NO_MARKS, Marks
from skill_lib.store import layout
from skill_lib.store.errors import OverLimit, Unavailable, Unreadable
from skill_lib.store.links import require_reachable
from skill_lib.store.machine import claim_as_first
from skill_lib.store.sync import prepare_for_git
from skill_lib.store.words import DEFAULT_LANGUAGE, LANGUAGES, locale_language
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon
from skill_lib.text.terms import runs, squash

if TYPE_CHECKING:
    from skill_lib.notes.agenda import Agenda, Event
    from skill_lib.notes.archive import Archive
    from skill_lib.notes.brains import Brains
    from skill_lib.notes.conversation import Conversation
    from skill_lib.notes.core import Core
    from skill_lib.notes.entry_log import Decisions, EntryLog
    from skill_lib.notes.handoffs import Handoffs
    from skill_lib.notes.index_block import IndexBlock
    from skill_lib.notes.learnings import Learnings, LessonLog
    from skill_lib.notes.session_notes import SessionLog, WorkingBuffer
    from skill_lib.notes.standing import Preferences, Profile
    from skill_lib.notes.threads import Threads
    from skill_lib.notes.working_memory import WorkingMemory

_PARA = ("projects", "areas", "resources", "archives")
_SAMPLE_CHARS = 4_000  # of MEMORY.md, to tell its language


class Notebook:
    # For the type checker: a kind needs a line here only if other code names its part.
    archive: Archive
    brains: Brains
    conversation: Conversation
    core: Core
    decisions: Decisions
    errors: LessonLog
    events: Agenda
    handoffs: Handoffs
    index_block: IndexBlock
    learnings: Learnings
    observations: EntryLog
    preferences: Preferences
    profile: Profile
    session_log: SessionLog
    working_buffer: WorkingBuffer
    working_memory: WorkingMemory

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.corrections = Corrections(workspace, ENTRY_HOMES)
        self.forgotten = Forgotten(workspace)
        self._facts: tuple[list[Entry], list[Entry]] = ([], [])  # as written, and in order
        self._threads: tuple[object, object, Threads] | None = None

    def part(self, name: str) -> Any:
        """A kind's part. Its module is loaded at the first use, since a search needs none."""
        if name not in vars(self):
            if not (kind := next((kind for kind in KINDS if kind.name == name), None)):
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            module, _, maker = kind.part.partition(".")
            setattr(self, name, getattr(import_module(f"{__package__}.{module}"), maker)(self, kind))
        return vars(self)[name]

    if not TYPE_CHECKING:
        __getattr__ = part

    def init(self, name: str | None = None, lang: str | None = None, para: bool = False) -> list[str]:
        """Create what is missing and add our index block. Returns the paths that it made."""
        workspace = self.workspace
        with workspace.change("init"):
            made = [path for path in (layout.CONFIG, layout.INDEX) if not workspace.path(path).exists()]
            lang = lang or workspace.config.chosen().get("lang") or self.likely_language(name or "")
            workspace.config.update({"lang": lang} | ({} if name is None else {"name": name}))
            for path, text in self._first_files(para).items():
                if not os.path.lexists(workspace.path(path)):
                    workspace.append(path, "", header=text)
                    made.append(path)
            for folder in (layout.HANDOFFS, *(kind.path for kind in KINDS if not kind.path.endswith(".md"))):
                if folder.startswith(layout.NOTES):
                    workspace.path(folder).mkdir(parents=True, exist_ok=True)
            self.index_block.write()
            self.prepare_for_git()
            if layout.CONFIG in made or layout.ERRORS in made:  # a clone has both
                claim_as_first(workspace)
        return made

    def prepare_for_git(self) -> None:
        """Memory works without it, so a file that we cannot add to only earns a warning."""
        with self._warning_of_a_bad_file():
            prepare_for_git(self.workspace)

    def likely_language(self, name: str = "") -> str:
        """For an owner who has not said: that of their name, their own MEMORY.md or their locale."""
        found = runs(self.workspace.read(layout.INDEX)[:_SAMPLE_CHARS])
        for lang in LANGUAGES:
            script = lexicon.pattern("{script}", lang).search
            writes_it = sum(len(run) if script(run) else -1 for run in found) > 0
            if lang != DEFAULT_LANGUAGE and (script(name) or writes_it or lang == locale_language()):
                return lang
        return DEFAULT_LANGUAGE

    def record(
        self,
        text: str,
        tag: str = "insight",
        when: datetime | None = None,
        source: str | None = None,
        marks: Marks = NO_MARKS,
    ) -> Saved:
        """Put one fact in its one home, unless it is there. `when` and `source` are its message's."""
        entry = Entry(checked_lines(text), when, checked_tag(tag), source, marks=marks)
        with self.workspace.change("observe"):
            entry, home = self.corrections.with_revival(entry), self.home(entry.tag)
            saved = home.add(entry)
            if home.kind.has_entries:
                return saved
            self.corrections.note(entry.marks)
        return saved._replace(added=saved.added or entry.marks.corrects)

    def record_all(self, facts: list[Entry]) -> list[Saved]:
        """As `record` for each, but with one write for all the new facts of a home, however many."""
        tags = [checked_tag(fact.tag or "insight") for fact in facts]
        facts = [
            fact._replace(text=checked(fact.text), tag=tag) for fact, tag in zip(facts, tags, strict=True)
        ]
        saved: dict[int, Saved] = {}
        with self.workspace.change("observe"):
            homes = list(map(self.home, tags))
            for home in dict.fromkeys(homes):
                saved |= self._add_new({n: fact for n, fact in enumerate(facts) if homes[n] is home}, home)
            return [
                saved.get(n) or self.record(f.text, tags[n], f.when, f.source, f.marks)
                for n, f in enumerate(facts)
            ]

    def holds(self, text: str, tag: str) -> bool:
        """Whether `record` would find this a repeat."""
        return self.home(tag).holds(checked(text))

    def home(self, tag: str | None) -> EntryLog | LessonLog:
        home: EntryLog | LessonLog = self.part(home_of(tag))
        return home

    def brief(self, index: str | None = None, *, without_idle: bool = False) -> str:
        """It leaves out the preferences in `index`, by default the block as MEMORY.md has it now."""
        from skill_lib.notes.brief import View, build_brief  # a search needs neither

        require_reachable(self.workspace.path(layout.NOTES))  # or the brief would say that nothing is known
        index = self.index_block.shown() if index is None else index
        view = View(
            index, self.corrections.superseded(), without_idle, set(), self.threads(), self.workspace.words
        )
        # Last first, so that core, which holds copies, knows what the others tell.
        sections = {kind.name: self.part(kind.name).section(view) for kind in KINDS[::-1] if kind.in_brief}
        name = self.index_block.owner()
        return build_brief(
            dict(reversed(sections.items())), self.workspace.words, "" if name in index else name
        )

    def facts(self) -> list[Entry]:
        """What a later statement may replace: the entries of core and of each home, oldest first."""
        homes = (self.part(kind.name) for kind in KINDS if kind.has_entries and kind.path != layout.AGENDA)
        entries = [*self.core.entries(), *(entry for home in homes for entry in home.written())]
        if entries != self._facts[0]:  # each turn asks, and most add none
            self._facts = (entries, self.workspace.timeline.in_order(entries, lambda entry: entry.when))
        return self._facts[1]

    def threads(self) -> Threads:
        from skill_lib.notes.threads import Threads

        facts, gone = self.facts(), self.corrections.superseded()
        if not self._threads or self._threads[:2] != (facts, gone):
            self._threads = (facts, gone, Threads(facts, gone))
        return self._threads[2]

    def relevance(self, texts: list[str]) -> list[float]:
        """Decides what leaves core first. Here it is the oldest; `Memory` scores by recent work."""
        return [float(position) for position in range(len(texts))]

    def to_dos(self) -> list[Event]:
        """The open, dated checkboxes. Only a search knows which notes are recalled."""
        return []

    def index_is_public(self) -> bool:
        """Only a host can show MEMORY.md to someone else."""
        return False

    def refresh_index(self) -> None:
        """Update our block in MEMORY.md. What is already saved stands even if that file is bad."""
        with self._warning_of_a_bad_file():
            self.index_block.refresh()

    @contextmanager
    def _warning_of_a_bad_file(self) -> Iterator[None]:
        try:
            yield
        except (Unreadable, OverLimit, Unavailable) as error:
            self.workspace.warn(str(error))

    def _first_files(self, para: bool) -> dict[str, str]:
        words = self.workspace.words
        texts = {layout.PROFILE: words.render("USER.md", name=flatten(self.workspace.config["name"]))}
        files = (kind for kind in KINDS if kind.path.endswith(".md") and kind.path != layout.INDEX)
        texts |= {kind.path: words.plain(kind.template) for kind in files}
        if para:
            texts |= {f"{layout.PARA}/{name}/README.md": words.say(f"notes.para_{name}") for name in _PARA}
        return texts

    def _add_new(self, facts: dict[int, Entry], home: EntryLog | LessonLog) -> dict[int, Saved]:
        """Writes those that can be neither a repeat nor a corrected fact."""
        held, gone = squash(home.text()), self.corrections.superseded()
        first: dict[str, int] = {}
        for number, fact in facts.items():
            if (said := wording(fact.text)) not in held and not gone.has(fact.text):
                first.setdefault(said, number)
        saved = home.extend([facts[number] for number in first.values()]) if first else []
        return dict(zip(first.values(), saved, strict=True))
