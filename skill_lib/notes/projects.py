"""A project is a Brain under all its names. An entry belongs to it if it names it."""

from typing import NamedTuple

from skill_lib.notes import multiline
from skill_lib.notes.entries import Entry, as_text
from skill_lib.notes.kinds import Notes
from skill_lib.notes.threads import as_told, has_ended
from skill_lib.store.limits import PROJECT_CHARS
from skill_lib.text import lexicon
from skill_lib.text.budget import fair_shares, whole_lines
from skill_lib.text.terms import content_terms, fold, mention, name_key

_OPENING = lexicon.pattern(r"([^:：\n]{1,64})[:：](?!/)")
_OF_THE_OWNER = lexicon.pattern("(?i){owners_own}")


class Project(NamedTuple):
    names: tuple[str, ...]  # its Brain's, then its aliases

    def has_name(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.names)

    def first_mention(self, text: str) -> tuple[int, int] | None:
        """A sort key: the earlier one comes first, and then the longer."""
        folded = fold(text)
        matches = filter(None, (mention(name, loosely=False).search(folded) for name in self.names))
        return min(((match.start(), -len(match[0])) for match in matches), default=None)

    def opens(self, text: str) -> bool:
        """Whether the text is filed under it, as `shopfront: …` is."""
        return bool((opening := _OPENING.match(text)) and self.has_name(opening[1]))

    def filed(self, text: str, colon: str) -> str:
        if self.opens(text):
            return text
        is_below = "\n" in text and not multiline.is_prose(text)
        return self.names[0] + (f"{colon.strip()}\n" if is_below else colon) + text


def rules_and_errors(notes: Notes, project: Project, others: list[Project], task: str) -> list[str]:
    """What a sub-agent gets after the Brain. Where room is short, those that bear on its task stay."""
    words, errors = notes.workspace.words, notes.part("errors")

    rivals = [other for other in others if not _is_within(other, project)]

    def is_its_own(text: str) -> bool:
        """It only names the project, so any sign of another subject rules it out."""
        has_another = _OF_THE_OWNER.search(text) or any(other.first_mention(text) for other in rivals)
        return not has_another and project.first_mention(text) is not None

    def told(rule: Entry) -> str:
        return (
            multiline.as_bullet(as_text(rule.text))
            if "\n" in rule.text
            else f"- {as_told([rule], words, None)}"
        )

    def is_for_it(text: str) -> bool:
        return project.opens(text) or is_its_own(text)

    def is_its_rule(entry: Entry) -> bool:
        """A taste that was only heard is the owner's own matter."""
        is_filed = project.opens(entry.text) and not entry.is_captured
        return is_filed or (entry.tag == "instruction" and is_its_own(entry.text))

    today, threads = notes.workspace.now().date(), notes.threads()
    newest = (threads.of(entry)[0] for entry in notes.part("preferences").latest()[::-1])
    rules = [told(e) for e in newest if is_its_rule(e) and not has_ended(e, today)]
    lessons = [each for each in errors.still_open() if is_for_it(each.summary) or project.opens(each.title)]
    parts = {
        words.say("brief.project_rules"): list(dict.fromkeys(rules)),
        words.say("brief.project_errors"): [errors.told(lesson, in_full=True) for lesson in lessons],
    }
    parts, wanted = {title: lines for title, lines in parts.items() if lines}, content_terms(task)
    shares = fair_shares([_size([title, *lines]) for title, lines in parts.items()], PROJECT_CHARS)
    given = []
    for (title, lines), share in zip(parts.items(), shares, strict=True):
        if _size([title, *lines]) > share:
            lines.sort(key=lambda line: len(wanted & content_terms(line)), reverse=True)
            room = share - _size([title, words.say("brief.project_left_out", count=len(lines))])
            kept = whole_lines(lines, room)
            lines[:] = [*kept, words.say("brief.project_left_out", count=len(lines) - len(kept))]
        given += [title, *lines]
    return given


def _is_within(other: Project, project: Project) -> bool:
    """ "shop" is named wherever "shop admin" is."""
    return any(map(other.first_mention, project.names))


def _size(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)
