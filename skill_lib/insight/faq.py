"""`export --faq`: the owner's questions that were answered, and the errors that were resolved."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, flatten, wording
from skill_lib.notes.identity import Superseded
from skill_lib.notes.learnings import Lesson
from skill_lib.notes.notebook import Notebook
from skill_lib.store import layout
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.sentences import is_question, is_small_talk
from skill_lib.text.terms import terms

_QUESTION_CHARS = 200  # a longer message is a task or a paste
_NOT_LASTING = lexicon.pattern("(?i){asks_for_now}")
_NO_ANSWER = lexicon.pattern(r"(?i){no_answer}|^[^。.!！]*[?？]\W*$")
_FIX_HEADING = lexicon.pattern("(?i){fix_label}")


class FaqEntry(NamedTuple):
    question: str
    answer: str
    source: str
    day: str


def write_faq(notebook: Notebook) -> str:
    superseded = notebook.corrections.superseded()
    note = markdown.lines_of(notebook.workspace.read_or_skip(layout.ERRORS))
    errors = [
        _resolved(lesson, note)
        for lesson in reversed(notebook.errors.entries())
        if lesson.is_resolved and not superseded.has(lesson.summary)
    ]
    newest = {wording(answer.question): answer for answer in _answered(notebook, superseded)}
    questions = sorted(newest.values(), key=lambda answer: answer.day, reverse=True)
    return notebook.workspace.words.render("faq.md", questions=questions, errors=errors)


def _answered(notebook: Notebook, superseded: Superseded) -> Iterator[FaqEntry]:
    asked: tuple[str, Entry] | None = None
    for path, number, entry in notebook.conversation.lines():
        if entry.tag == ASSISTANT and asked and asked[1].source == entry.source:
            place, question = asked
            is_corrected = superseded.has(question.text) or superseded.has(entry.text)
            if not (is_corrected or _NO_ANSWER.search(entry.text)):
                yield FaqEntry(flatten(question.text), flatten(entry.text), place, f"{entry.when:%Y-%m-%d}")
        is_asking = entry.tag == OWNER and _is_lasting_question(entry.text)
        asked = (f"{path}:{number}", entry) if is_asking else None


def _is_lasting_question(text: str) -> bool:
    if len(text) > _QUESTION_CHARS or not terms(text) or is_small_talk(text):
        return False
    return is_question(text) and not _NOT_LASTING.search(text)


def _resolved(lesson: Lesson, note: list[str]) -> FaqEntry:
    fix, is_fix = [], False
    for line in note[lesson.start + 1 : lesson.end]:
        if title := markdown.heading(line):
            is_fix = bool(_FIX_HEADING.search(title[1]))
        elif is_fix and not markdown.is_filler(line) and not line.lstrip().startswith("```"):
            fix.append(markdown.strip_bullet(line))
    day = f"{lesson.logged:%Y-%m-%d}" if lesson.logged else ""
    answer = clip(flatten(" ".join([lesson.summary, *fix])), 1_000)
    return FaqEntry(flatten(lesson.title) or lesson.id, answer, f"{lesson.path}:{lesson.start + 1}", day)
