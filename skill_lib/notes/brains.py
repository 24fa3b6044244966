"""`memory/projects/NAME.md`: a Brain, the facts about one project that a sub-agent needs."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from skill_lib.notes.brain_lines import FACT, end_of, line_of, with_aliases, with_fact
from skill_lib.notes.entries import checked, checked_lines, checked_row, fingerprint, own_text
from skill_lib.notes.kinds import Note
from skill_lib.notes.projects import Project, rules_and_errors
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, NotFound, OverLimit, Unreadable
from skill_lib.store.limits import BRAIN_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.store.sync import is_conflict_copy
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import fence, whole_lines
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.properties import ALIASES, properties_of, values_of
from skill_lib.text.secrets import redact
from skill_lib.text.terms import fold, name_key, squash

# A name that is one file on every system; Windows keeps some for devices.
_NAME = r"(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w .+-]{0,62}[\w+])?"
_DECISION = r"(?i)\W*{decision_label}"


class Brain(NamedTuple):
    name: str
    path: str
    bytes: int


class Brains(Note):
    def all(self) -> list[Brain]:
        """Those at the top first, so that they win over a namesake in a sub-folder."""
        root = self._workspace.root
        files = [file for file in (root / layout.BRAINS).rglob("*.[mM][dD]") if file.is_file()]
        files.sort(key=lambda file: (len(file.parts), file))
        found = (Brain(file.stem, file.relative_to(root).as_posix(), file.stat().st_size) for file in files)
        return [brain for brain in found if not is_conflict_copy(root, brain.path)]

    def aliases(self, brain: Brain) -> list[str]:
        lines = markdown.visible(lines_of(self._workspace.read_what_can_be(brain.path)[0]))
        return [name for name in values_of(properties_of(lines), ALIASES) if name_key(name)]

    def project(self, name: str) -> Project:
        """One with no Brain has only that name."""
        brain = self._find(name)
        return self._project(brain) if brain else Project((name,))

    def filed_under(self, name: str | None, text: str) -> str:
        """The text with the project's name before it. A new one gets its Brain, in the caller's change."""
        if name is None:
            return text
        text = checked_lines(text)
        if not (brain := self._find(name)):
            brain = self._edit(Brain(name, f"{layout.BRAINS}/{name}.md", 0), list)
        return self._project(brain).filed(text, self._workspace.say("notes.colon"))

    def refiled(self, old: str, text: str) -> str:
        """What replaces an entry stays in that entry's project, unless it names one itself."""
        filed = next((its for its in map(self._project, self.all()) if its.opens(old)), None)
        return self.filed_under(filed.names[0], text) if filed and not self.named_in(text) else text

    def get(self, name: str) -> Brain:
        if brain := self._find(name):
            return brain
        raise NotFound(
            Phrase("There is no Brain {name!r}.", name=name),
            "`brain list` shows them; `brain set` starts one.",
        )

    def named_in(self, *texts: str) -> Brain | None:
        """The Brain that the first of these texts to name one names first, such as a label, then a task."""
        projects = {brain: self._project(brain) for brain in self.all()}
        for text in texts:
            places = {brain: at for brain, its in projects.items() if (at := its.first_mention(text))}
            if places:
                return min(places, key=places.__getitem__)
        return None

    def set(self, name: str, key: str, value: str) -> Brain:
        key, value = checked(key, "The key").rstrip(":："), checked_row(value, "The value")
        if not key or re.search("[:：*]", key):
            raise BadInput(
                Phrase("{key!r} cannot be a key.", key=key), "Use a few words with no colon or asterisk."
            )
        with self._workspace.change("brain set"):
            brain = self._find(name) or Brain(name, f"{layout.BRAINS}/{name}.md", 0)
            written = self._edit(
                brain, lambda lines: with_fact(self._without_past(brain, lines, key), key, value)
            )
            for said in (value, f"{key}: {value}"):
                self._corrections.revive(said, subject=brain.path)
        self._notes.refresh_index()  # which names the Brains
        return written

    def unset(self, name: str, key: str) -> Brain:
        def without_it(lines: list[str]) -> list[str]:
            lines = self._without_past(brain, lines, key)
            if (line := line_of(lines, key)) is None:
                raise NotFound(
                    Phrase("{path} has no key {key!r}.", path=brain.path, key=key),
                    "`brain show` prints its facts.",
                )
            return lines[: line.at] + lines[end_of(lines, line, key) :]

        key = checked(key, "The key").rstrip(":：")
        with self._workspace.change("brain unset"):
            brain = self.get(name)
            return self._edit(brain, without_it)

    def alias(self, name: str, alias: str, *, remove: bool = False) -> Brain:
        """Give it another name, or take one away."""
        with self._workspace.change("brain alias"):
            brain, alias = self.get(name), alias.strip()
            known = self.aliases(brain)
            others = [other for other in known if name_key(other) != name_key(alias)]
            if remove:
                if others == known:
                    raise NotFound(
                        Phrase("{name} has no alias {alias!r}.", name=brain.name, alias=alias),
                        "`brain list` shows its aliases.",
                    )
            elif self._free(alias, brain):
                others.append(alias)
            else:
                return brain
            return self._edit(brain, lambda lines: with_aliases(lines, others))

    def rename(self, name: str, new_name: str) -> Brain:
        """The old name stays as an alias, since entries and tasks have it."""
        workspace, gone = self._workspace, self._corrections.superseded()
        with workspace.change("brain rename"):
            old = self.get(name)
            self._free(new_name, old)
            new = Brain(new_name, f"{old.path.rpartition('/')[0]}/{new_name}.md", old.bytes)
            if new.path == old.path:
                return old
            aliases = [
                each for each in (*self.aliases(old), old.name) if name_key(each) != name_key(new_name)
            ]
            title = re.compile(rf"(?<=^# ){re.escape(old.name)}")

            def renamed(lines: list[str]) -> list[str]:
                # A correction names a line with its Brain's path, and would no longer hide it.
                held = (line for line in lines if not gone.has(own_text(line), old.path))
                return with_aliases([title.sub(new_name, line) for line in held], aliases)

            # By way of a third name where a disk may take the two for one file.
            way = [f"{new.path}~"] * (fold(new.path) == fold(old.path))
            for source, target in pairwise([old.path, *way, new.path]):
                workspace.move(source, target)
            new = self._edit(new, renamed)
        self._notes.refresh_index()
        return new

    def replace(self, brain: Brain, line: str, text: str) -> None:
        """Put a fact where that line stands, under that line's key."""
        lead = line[: line.rfind(own_text(line))]
        old, new = re.match(FACT, line), re.match(FACT, text)
        names_it = old and new and squash(new["key"]) == squash(old["key"])
        if old and not names_it and not line.startswith("//", old.end()):  # an address has no key
            lead = old["label"]
        elif markdown.heading(line) and not new:
            lead = "- "
        with self._workspace.change("brain set"):
            self._edit(brain, lambda lines: [lead + text if other == line else other for other in lines])
            self._corrections.revive(own_text(lead + text), subject=brain.path)

    def read(self, brain: Brain) -> str:
        return redact(self._workspace.read(brain.path))

    def context(self, brain: Brain, task: str = "") -> str:
        """What a sub-agent sees: the Brain, then the project's rules and open errors, each within a limit."""
        words, gone = self._workspace.words, self._corrections.superseded()
        lines = markdown.body_lines(self.read(brain))
        lines = [line for line in lines if not gone.has(own_text(line), brain.path)]
        kept = whole_lines(lines, BRAIN_BYTES - 1, size=lambda line: len(line.encode()))
        if left_out := len(lines) - len(kept):
            kept.append(words.say("brief.left_out", count=left_out, path=brain.path))
        others = [self._project(other) for other in self.all() if other.path != brain.path]
        kept += rules_and_errors(self._notes, self._project(brain), others, task)
        return fence("project-brain", [words.say("brief.brain", name=brain.name), *kept])

    def inject(self, name: str, task: str) -> str:
        """A sub-agent's whole prompt."""
        checked(task, "The task")
        return f"{self.context(self.get(name), task)}\n\n{self._workspace.say('brief.task')}\n{task.strip()}"

    def namesakes(self) -> list[tuple[str, list[str]]]:
        """Each name that several Brains have, with their paths. Two machines may each have started one."""
        paths: dict[str, dict[str, None]] = {}
        for brain in (brain for brain in self.all() if brain.path.count("/") == layout.BRAINS.count("/") + 1):
            for name in self._project(brain).names:
                paths.setdefault(name_key(name), {})[brain.path] = None
        return [(name, list(own)) for name, own in paths.items() if len(own) > 1]

    def problems(self, brain: Brain) -> list[str]:
        words = self._workspace.words
        try:
            lines = lines_of(self._workspace.read(brain.path))
        except (Unreadable, OverLimit) as error:
            return [self._workspace.translate(error)]
        found = [words.say("notes.brain_too_large", limit=BRAIN_BYTES)] if brain.bytes >= BRAIN_BYTES else []
        if numbers := [str(n) for n, line in enumerate(lines, 1) if lexicon.pattern(_DECISION).match(line)]:
            found.append(words.say("notes.brain_holds_decisions", lines=", ".join(numbers)))
        return found

    def _without_past(self, brain: Brain, lines: list[str], key: str) -> list[str]:
        """Without the lines that the first release's `correct` added below that key's, in its place."""
        keyed = found.raw if (found := line_of(lines, key)) else None
        added: set[str] = set()
        for line in lines:
            if line == keyed or fingerprint(line) in added:
                added |= self._corrections.successors(own_text(line), brain.path)
        return [line for line in lines if line == keyed or fingerprint(line) not in added]

    def _edit(self, brain: Brain, change: Callable[[list[str]], list[str]]) -> Brain:
        header = self._workspace.words.render("brain.md", name=brain.name)

        def edit(old: str) -> str:
            new = text_of(change(lines_of(old or header)))
            size = self._workspace.size_as(brain.path, new)
            if size >= BRAIN_BYTES and size > brain.bytes:
                raise OverLimit(
                    Phrase(
                        "{path} would have {size:,} bytes, and a Brain stays under {limit:,}.",
                        path=brain.path,
                        size=size,
                        limit=BRAIN_BYTES,
                    ),
                    "Shorten the value, remove an old fact, or save the detail with `observe`.",
                )
            return new

        self._workspace.edit(brain.path, edit)
        return brain._replace(bytes=self._workspace.path(brain.path).stat().st_size)

    def _project(self, brain: Brain) -> Project:
        return Project((brain.name, *self.aliases(brain)))

    def _free(self, name: str, brain: Brain) -> bool:
        """Whether no Brain has that name yet. Raises if another has."""
        if (holder := self._find(name)) and holder.path != brain.path:
            raise BadInput(
                Phrase("{name!r} already names the Brain {other}.", name=name, other=holder.name),
                "Choose another name, or rename that one.",
            )
        return holder is None

    def _find(self, name: str) -> Brain | None:
        brains = self.all()
        named = (brain for brain in brains if fold(brain.name) == fold(name))
        brain = min(named, key=lambda brain: (brain.path.count("/"), brain.name != name), default=None)
        brain = brain or next((brain for brain in brains if self._project(brain).has_name(name)), None)
        if brain is None and not re.fullmatch(_NAME, name):
            raise BadInput(
                Phrase("{name!r} cannot be a Brain's name.", name=name),
                "Use up to 64 letters, digits, spaces, dots and hyphens, such as blog; never a path.",
            )
        return brain
