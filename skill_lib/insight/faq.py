"""`export --faq`: the owner's questions that were answered, and the errors that were resolved."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry, as_text, flatten, shown, wording
from skill_lib.notes.identity import Superseded
from skill_lib.notes.lessons import FROM_A_TOOL, Lesson
from skill_lib.notes.notebook import Notebook
from skill_lib.store.words import Words
from skill_lib.text import lexicon, markdown
from skill_lib.text.budget import clip
from skill_lib.text.sentences import is_question, is_small_talk
from skill_lib.text.terms import terms

_QUESTION_CHARS = 200  # a longer message is a task or a paste
_NOT_LASTING = lexicon.pattern("(?i){asks_for_now}")
_NO_ANSWER = lexicon.pattern(r"(?i){no_answer}|^[^。.!！]*[?？]\W*$")


class FaqEntry(NamedTuple):
    question: str
    answer: str
    source: str
    day: str

    @property
    def rows(self) -> list[str]:
        """The answer's, with no tag but in a code block, where it is text already."""
        code = markdown.fenced(rows := self.answer.split("\n"))
        return [row if at in code else row.replace("<", "&lt;") for at, row in enumerate(rows)]


def write_faq(notebook: Notebook) -> str:
    superseded = notebook.corrections.superseded()
    errors = [
        _resolved(lesson, superseded, notebook.workspace.words)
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


def _resolved(lesson: Lesson, superseded: Superseded, words: Words) -> FaqEntry:
    """Under a title that only begins the summary, the summary is the question."""
    fix = "" if superseded.has(lesson.fix) else lesson.fix
    has_its_answer = lesson.is_titled or lesson.source == FROM_A_TOOL
    answer = as_text(("\n" if "\n" in fix else " ").join([lesson.summary] * has_its_answer + [fix]).strip())
    question = flatten(lesson.title) if has_its_answer else clip(shown(lesson.summary), _QUESTION_CHARS)
    day = f"{lesson.logged:%Y-%m-%d}" if lesson.logged else ""
    unknown = words.say("analysis.faq_no_fix", id=lesson.id)
    return FaqEntry(question or lesson.id, answer or unknown, f"{lesson.path}:{lesson.start + 1}", day)
