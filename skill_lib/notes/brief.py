"""The brief: what the agent needs to carry on, within one budget that no section can take alone."""

from typing import NamedTuple

from skill_lib.notes.entries import Entry, flatten
from skill_lib.notes.identity import Superseded
from skill_lib.notes.threads import Threads, as_told
from skill_lib.store.limits import BRIEF_CHARS
from skill_lib.store.words import Words
from skill_lib.text import markdown
from skill_lib.text.budget import clip, fair_shares, fence
from skill_lib.text.secrets import redact

BRIEF_TAG = "memory-brief"
# Below the smallest share, so that every section can show its first line.
LINE_CHARS = 400
# No section can show more lines than this, so the rest of a long note is only counted.
MOST_LINES = 400


class View(NamedTuple):
    """What each kind of note is told when it is asked for its section."""

    index_block: str  # as the reader has it, which the brief does not repeat
    superseded: Superseded
    without_idle: bool  # leave out the tasks that are due to be filed
    told: set[str]  # the texts of the entries that later sections show
    threads: Threads
    words: Words

    def is_news(self, entry: Entry) -> bool:
        thread = self.threads.of(entry)
        # The index block has the whole thread of a preference, wherever its newest entry stands.
        is_in_index = len(thread) > 1 and thread[0].text.rstrip(".。") in self.index_block
        return thread[0].text not in self.told and not is_in_index

    def dated_bullet(self, entry: Entry) -> str:
        """Of its whole thread, which then counts as told."""
        thread = self.threads.of(entry)
        self.told.update(each.text for each in thread)
        stamp = f"[{thread[0].when:%Y-%m-%d}] " if thread[0].when else ""
        return f"- {stamp}{as_told(thread, self.words, None)}"

    def current(self, lines: list[str]) -> list[str]:
        """Without secrets, and without what was corrected."""
        masked = redact("\n".join(lines)).split("\n") if lines else []
        return [line for line in masked if not self.superseded.has_line(line)]

    def holds(self, text: str) -> bool:
        return not self.superseded.has(text)


class Section(NamedTuple):
    path: str
    lines: list[str]  # as they are shown
    ranks: list[int] | None = None  # lower stays when room is short; by default the first lines stay
    beyond: int = 0  # lines already left out
    has_cards: bool = False  # a line may belong to the one before it, so none is passed over


def build_brief(sections: dict[str, Section], words: Words, owner: str) -> str:
    """`sections` are by their keys in words/brief.json. `owner` is their name, if the reader lacks it."""
    filled = [(section_title(name, words), s) for name, s in sections.items() if s.lines or s.beyond]
    opening = words.say("brief.opening" if filled else "brief.empty")
    opening += words.say("brief.owner", name=owner) if owner else ""
    room = BRIEF_CHARS - len(fence(BRIEF_TAG, [opening])) - 1
    shares = fair_shares([len("\n".join(_fitted(*each, words, room))) + 1 for each in filled], room)
    shown = [opening]
    spare = 0  # what whole lines left of the shares so far
    for each, share in zip(filled, shares, strict=True):
        lines = _fitted(*each, words, share + spare)
        spare += share - len("\n".join(lines)) - 1
        shown += lines
    return fence(BRIEF_TAG, shown)


def section_title(name: str, words: Words) -> str:
    return f"## {words.say(f'brief.{name}')}"


def as_bullet(line: str, limit: int = LINE_CHARS) -> str:
    """Any line of a note as a bullet, so that it cannot pose as a part of the brief or as a role."""
    title = markdown.heading(line)
    text = clip(
        flatten(markdown.without_inline_files(title[1] if title else markdown.strip_bullet(line))), limit
    )
    return f"- **{text}**" if title else f"- {text}"


def last_first(lines: list[str]) -> list[int]:
    """Ranks by which the last lines stay."""
    return list(range(len(lines), 0, -1))


def _fitted(title: str, section: Section, words: Words, room: int) -> list[str]:
    path, lines, ranks, beyond, has_cards = section
    if not beyond and len("\n".join([title, *lines])) < room:
        return [title, *lines]
    room -= len(title + words.say("brief.left_out", count=len(lines) + beyond, path=path)) + 2
    kept = set()
    for index in sorted(range(len(lines)), key=ranks.__getitem__ if ranks else None):
        if len(lines[index]) < room:
            kept.add(index)
            room -= len(lines[index]) + 1
        elif has_cards:
            break
    left_out = words.say("brief.left_out", count=len(lines) + beyond - len(kept), path=path)
    return [title, *(lines[index] for index in sorted(kept)), left_out]
