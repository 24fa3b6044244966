"""`memory/projects/NAME.md`: a Brain, the facts about one project that a sub-agent needs."""

import re
from collections.abc import Callable
from typing import NamedTuple

from skill_lib.notes.entries import checked, fingerprint, own_text
from skill_lib.notes.kinds import Note
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, NotFound, OverLimit, Unreadable
from skill_lib.store.limits import BRAIN_BYTES
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import fence, whole_lines
from skill_lib.text.markdown import Role, lines_of, text_of
from skill_lib.text.secrets import redact
from skill_lib.text.terms import fold, mention, squash

# A name that is one file on every system; Windows keeps some for devices.
_NAME = r"(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w .+-]{0,62}[\w+])?"
_FACT = r"(?P<label>[^\w]{0,8}(?:\d{1,3}[.)、] ?)?[*]{0,2}(?P<key>[^:：*]+)[*]{0,2}[:：][*]{0,2} ?)"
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
        return [Brain(file.stem, file.relative_to(root).as_posix(), file.stat().st_size) for file in files]

    def get(self, name: str) -> Brain:
        if brain := self._find(name):
            return brain
        raise NotFound(f"There is no Brain {name!r}.", "`brain list` shows them; `brain set` starts one.")

    def named_in(self, *texts: str) -> Brain | None:
        """The Brain that the first of these texts to name one names first, such as a label, then a task."""
        brains = self.all()
        for text in map(fold, texts):
            matches = ((mention(brain.name, loosely=False).search(text), brain) for brain in brains)
            if found := [(match.start(), -len(match[0]), brain) for match, brain in matches if match]:
                return min(found, key=lambda item: item[:2])[2]
        return None

    def set(self, name: str, key: str, value: str) -> Brain:
        key, value = checked(key, "The key").rstrip(":："), checked(value, "The value")
        if not key or re.search("[:：*]", key):
            raise BadInput(f"{key!r} cannot be a key.", "Use a few words with no colon or asterisk.")
        with self._workspace.change("brain set"):
            brain = self._find(name) or Brain(name, f"{layout.BRAINS}/{name}.md", 0)
            written = self._edit(
                brain, lambda lines: _with_fact(self._without_past(brain, lines, key), key, value)
            )
            for said in (value, f"{key}: {value}"):
                self._corrections.revive(said, subject=brain.path)
        self._notes.refresh_index()  # which names the Brains
        return written

    def replace(self, brain: Brain, line: str, text: str) -> None:
        """Put a fact where that line stands, under that line's key."""
        lead = line[: line.rfind(own_text(line))]
        old, new = re.match(_FACT, line), re.match(_FACT, text)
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

    def context(self, brain: Brain) -> str:
        """The Brain as a sub-agent sees it: up to the limit, in whole lines."""
        words, gone = self._workspace.words, self._corrections.superseded()
        lines = markdown.body_lines(self.read(brain))
        lines = [line for line in lines if not gone.has(own_text(line), brain.path)]
        kept = whole_lines(lines, BRAIN_BYTES - 1, size=lambda line: len(line.encode()))
        if left_out := len(lines) - len(kept):
            kept.append(words.say("brief.left_out", count=left_out, path=brain.path))
        return fence("project-brain", [words.say("brief.brain", name=brain.name), *kept])

    def inject(self, name: str, task: str) -> str:
        """A sub-agent's whole prompt."""
        checked(task, "The task")
        return f"{self.context(self.get(name))}\n\n{self._workspace.say('brief.task')}\n{task.strip()}"

    def problems(self, brain: Brain) -> list[str]:
        words = self._workspace.words
        try:
            lines = lines_of(self._workspace.read(brain.path))
        except (Unreadable, OverLimit) as error:
            return [str(error)]
        found = [words.say("notes.brain_too_large", limit=BRAIN_BYTES)] if brain.bytes >= BRAIN_BYTES else []
        if numbers := [str(n) for n, line in enumerate(lines, 1) if lexicon.pattern(_DECISION).match(line)]:
            found.append(words.say("notes.brain_holds_decisions", lines=", ".join(numbers)))
        return found

    def _without_past(self, brain: Brain, lines: list[str], key: str) -> list[str]:
        """Without the lines that the first release's `correct` added below that key's, in its place."""
        keyed = found.raw if (found := _line_of(lines, key)) else None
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
                    f"{brain.path} would have {size:,} bytes, and a Brain stays under {BRAIN_BYTES:,}.",
                    "Shorten the value, remove an old fact, or save the detail with `observe`.",
                )
            return new

        self._workspace.edit(brain.path, edit)
        return brain._replace(bytes=self._workspace.path(brain.path).stat().st_size)

    def _find(self, name: str) -> Brain | None:
        brain = next((brain for brain in self.all() if fold(brain.name) == fold(name)), None)
        if brain is None and not re.fullmatch(_NAME, name):
            raise BadInput(
                f"{name!r} cannot be a Brain's name.",
                "Use up to 64 letters, digits, spaces, dots and hyphens, such as blog; never a path.",
            )
        return brain


def _line_of(lines: list[str], key: str) -> markdown.Line | None:
    """The first `## Key: value`, `- Key: value` or `## Key`."""
    for line in markdown.walk(lines):
        if line.role in (Role.FRONTMATTER, Role.CODE) or (line.role is Role.HEADING and line.depth == 1):
            continue
        fact = re.match(_FACT, line.raw)
        if _is_title_of(line, key) or (fact and squash(fact["key"]) == squash(key)):
            return line
    return None


def _is_title_of(line: markdown.Line, key: str) -> bool:
    return line.role is Role.HEADING and squash(line.text).rstrip(":") == squash(key)


def _with_fact(lines: list[str], key: str, value: str) -> list[str]:
    """Replaces the key's line, or the bullets under its heading; else adds `## Key: value`."""
    if (line := _line_of(lines, key)) is None:
        return [*lines, f"## {key}: {value}"]
    index, fact = line.at, re.match(_FACT, line.raw)
    if fact and not _is_title_of(line, key):
        return [*lines[:index], fact["label"] + value, *lines[index + 1 :]]
    end = next((n for n in range(index + 1, len(lines)) if markdown.heading(lines[n])), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return [*lines[: index + 1], f"- {value}", *lines[end:]]
