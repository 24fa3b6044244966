"""Our block in `MEMORY.md`. It is derived from the settings and the notes, so it can always be mended."""

import re
from contextlib import suppress
from itertools import groupby, takewhile

from skill_lib.notes import blocks
from skill_lib.notes.entries import fingerprint, flatten
from skill_lib.notes.kinds import Note
from skill_lib.store import layout
from skill_lib.store.errors import MemorySystemError
from skill_lib.store.limits import HOST_SHOWS_CHARS, INDEX_CHARS
from skill_lib.store.words import LANGUAGES, Words, in_every_language
from skill_lib.text import conflicts, markdown
from skill_lib.text.budget import clip, defanged, whole_lines
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.times import without_dates

_LABELS = ("owner", "preferences", "task", "lessons", "entities", "brains")
_STATE = "index-block"
_NAME_CHARS = 60
_BRAIN_NAMES_CHARS = 80
# With no marker left, this many of our lines in a row are our block, and not the owner's own index.
_UNMARKED_RUN = 4


class IndexBlock(Note):
    def owner(self) -> str:
        return clip(flatten(self._workspace.config["name"]), _NAME_CHARS)

    def lines(self) -> list[str]:
        """What the block should say now. Where strangers may read it, it only says where things are."""
        return self._labelled(self._pointers()) if self._notes.index_is_public() else self.private_lines()

    def private_lines(self) -> list[str]:
        """The index for the owner alone. The task stays a pointer, since it changes from turn to turn."""
        say, values = self._workspace.say, self._pointers()
        brains = self._notes.part("brains").all()
        if names := whole_lines([flatten(brain.name) for brain in brains], _BRAIN_NAMES_CHARS):
            values["brains"] += f" ({', '.join(names)})"
        values["owner"] = self.owner() or say("index.unnamed")
        room = INDEX_CHARS - len(blocks.with_block("", self._labelled(values)))
        separator = say("index.separator")
        preferences = [line.text for line in self._notes.part("preferences").lines(self._notes.threads())]
        fitting = whole_lines(preferences, room, size=lambda text: len(text) + len(separator) - 1)
        values["preferences"] = separator.join(reversed(fitting)) or layout.PREFERENCES
        return self._labelled(values)

    def shown(self, note: str | None = None) -> str:
        """The block's text as the host can be trusted to show it: in that MEMORY.md, else in the real one."""
        note = self._workspace.read_or_skip(self.path) if note is None else note
        return "\n".join(blocks.split_block(note)[0]) if len(note) <= HOST_SHOWS_CHARS else ""

    def as_refreshed(self) -> str:
        """MEMORY.md as `refresh` would leave it."""
        with suppress(MemorySystemError):
            if self._workspace.is_set_up:
                return self._with(self._workspace.read(self.path), self.lines())[0]
        return self._workspace.read_or_skip(self.path)

    def is_intact(self) -> bool:
        lines = lines_of(self._workspace.read(layout.INDEX))
        markers = blocks.find_markers(lines)
        found = [[fingerprint(lines[index]) for index in block] for block in blocks.whole_blocks(markers)]
        return len(markers) == 2 and found == [self._written()]

    def mend(self) -> bool:
        """Rewrite the block only if someone damaged it, so that the prompt otherwise stays the same."""
        return not self.is_intact() and self.refresh()

    def refresh(self) -> bool:
        """Bring the block up to date, in a workspace that is set up. Returns whether the file changed."""
        if not self._workspace.is_set_up:
            return False
        with self._workspace.unjournalled():
            return self.write()

    def withhold(self) -> None:
        """Before a stranger's turn. What leaves the block is then due in the owner's brief."""
        if self.refresh():
            self._workspace.writer.mark_changed()

    def tells_strangers(self) -> bool:
        inside = blocks.split_block(self._workspace.read_or_skip(self.path))[0]
        return bool(inside) and self._notes.index_is_public() and inside != self.lines()

    def write(self) -> bool:
        """As `refresh`, but as part of the caller's change."""
        return self._put(self.lines())

    def remove(self) -> bool:
        with self._workspace.change("remove the index block"):
            return self._put(None)

    def _put(self, content: list[str] | None) -> bool:
        def edit(note: str) -> str:
            new, edited = self._with(note, content)
            if edited:  # someone added their words to our line: those stay searchable
                self._notes.part("archive").keep(edited, self.path)
            return new

        changed = self._workspace.edit(self.path, edit)
        if (wanted := list(map(fingerprint, content or []))) != self._written():
            self._workspace.save_state(_STATE, {"lines": wanted})
        return changed

    def _with(self, note: str, content: list[str] | None) -> tuple[str, list[str]]:
        """The note with that block, and the lines of the old one that someone had edited."""
        lines, written = lines_of(note or (self.template if content else "")), self._written()
        known = {*written, *map(fingerprint, content or [])}
        ours, edited = _find_block(lines, known, was_written=bool(written))
        new = blocks.put_block(lines, ours | blocks.around(lines, ours), content)
        return note if new == text_of(lines_of(note)) else new, edited and self._not_derived(edited)

    def _not_derived(self, lines: list[str]) -> list[str]:
        """Those that say more than the notes do, which the block of another machine does not."""
        brains, facts = self._notes.part("brains"), self._notes.facts()
        known = [entry.text.rstrip(".。") for entry in facts]
        known += [name for brain in brains.all() for name in (brain.name, *brains.aliases(brain))]
        known += [self.owner(), *self._pointers().values(), *in_every_language("index.unnamed")]
        known += [word for label in _LABELS for word in in_every_language(f"index.{label}")]
        known += [Words(lang).say("brief.earlier", fact="") for lang in LANGUAGES]
        known = sorted(filter(None, map(without_dates, known)), key=len, reverse=True)

        def says_more(line: str) -> bool:
            rest = without_dates(line)
            for text in known:
                rest = rest.replace(text, " ")
            return bool(re.search(r"\w", re.sub(r"(?:\d{4}-)?\d\d-\d\d", "", rest)))

        return list(filter(says_more, lines))

    def _written(self) -> list[str]:
        lines = self._workspace.load_state(_STATE).get("lines")
        return list(map(str, lines)) if isinstance(lines, list) else []

    def _pointers(self) -> dict[str, str]:
        return {
            "owner": layout.PROFILE,
            "preferences": layout.PREFERENCES,
            "task": layout.HANDOFF,
            "lessons": f"{layout.LESSONS}/",
            "entities": layout.ENTITIES,
            "brains": f"{layout.BRAINS}/",
        }

    def _labelled(self, values: dict[str, str]) -> list[str]:
        say = self._workspace.say
        return [
            defanged(f"- {say(f'index.{label}')}{say('notes.colon')}{values[label]}") for label in _LABELS
        ]


def _find_block(lines: list[str], known: set[str], *, was_written: bool) -> tuple[set[int], list[str]]:
    """The indexes of what is left of our block, and those of its lines that someone edited."""
    labels = "|".join(re.escape(word) for label in _LABELS for word in in_every_language(f"index.{label}"))

    def is_known(index: int) -> bool:
        return fingerprint(lines[index]) in known

    def is_labelled(index: int) -> bool:
        return bool(re.match(rf"(?i)(?:{labels})[:：]", markdown.strip_bullet(lines[index])))

    markers = blocks.find_markers(lines)
    whole = blocks.whole_blocks(markers)
    inside = {index for block in whole for index in block if is_labelled(index)}
    left = conflicts.leftovers(lines)
    for block in whole:
        if all(index in inside or index in left or not lines[index].strip() for index in block):
            inside.update(block)
    paired = {edge for block in whole for edge in (block.start - 1, block.stop)}
    for index, begins in markers:
        if index not in paired:
            beside = range(index + 1, len(lines)) if begins else range(index - 1, -1, -1)
            inside.update(takewhile(lambda n: is_labelled(n) and is_known(n), beside))
    if was_written and not whole:
        for matches, group in groupby(range(len(lines)), lambda n: is_labelled(n) and is_known(n)):
            if matches and len(run := list(group)) >= _UNMARKED_RUN:
                inside.update(run)
    inside |= left.intersection(index for block in whole for index in block)
    edited = [lines[index] for index in sorted(inside - left) if lines[index].strip() and not is_known(index)]
    return inside | {index for index, _ in markers}, edited
