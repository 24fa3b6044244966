"""Reflection's changes to tasks and lessons, the only text that the model words itself."""

from skill_lib.capture.reflection.evidence import Quote, Unfounded, is_quote_of
from skill_lib.capture.reflection.messages import Message
from skill_lib.capture.reflection.statements import MAY_CHANGE, Step
from skill_lib.notes.agenda import TASK
from skill_lib.notes.entries import Entry, copied_from
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task
from skill_lib.text.budget import clip
from skill_lib.text.support import has_words_of, invents
from skill_lib.text.terms import content_terms, squash
from skill_lib.text.times import with_dates, without_dates

_NAME_CHARS, _SENTENCE_CHARS, _LESSON_CHARS = 100, 200, 300
# The share of a sentence's words that must have been said. A lesson turns them into advice, so it has fewer.
_SAID, _SAID_OF_A_LESSON = 0.4, 0.25
# The small models' chances, under which a quote is surely no work to do, or no correction.
_IS_WORK, _CORRECTS = 0.02, 0.02
_ORIGIN = "reflection"


class Work:
    def __init__(self, notebook: Notebook, part: list[Message], shown: str, closed: list[Task]) -> None:
        """`shown` has the facts and events that the model saw beside the chat."""
        self._notebook, self._handoffs, self._part = notebook, notebook.handoffs, part
        self._chat = "\n".join(f"{m.when:%Y-%m-%d} {m.before} {m.own} {m.reply}" for m in part)
        self._shown, self._closed = shown, closed

    def task(self, quote: Quote, fields: dict[str, str], named: list[Task]) -> Step:
        """A field that says what nobody said is left out, and the quote stands for it."""
        when, chat = quote.message.when, "\n".join([self._chat, self._shown, *(task.words for task in named)])
        name, progress, step = (
            text if has_words_of(text, chat, _SAID) and not invents(text, chat) else ""
            for text in (fields["name"], fields["progress"], fields["next"])
        )
        named = named or [task for task in self._handoffs.tasks() if _is_the_same(task, name, quote)][:1]
        if not all(self._bears_on(quote, task) for task in named):
            raise Unfounded("unrelated")
        if not named and not quote.is_owners:
            raise Unfounded("not_the_owners")
        if not (named or name or quote.is_trusted):
            raise Unfounded("invented")
        if not named and not quote.may_state("todo", "step", "event", over=_IS_WORK):
            raise Unfounded("no_fact")
        if any(task.progress and (task.progress.when or when) > when for task in named):
            raise Unfounded("outdated")
        kept = next(
            (task.name for task in named if task.is_written),
            name or (named[0].name if named else quote.words),
        )

        def dated(text: str, limit: int) -> str:
            return with_dates(clip(text, limit), when.date())

        last, said = self._part[-1].when, [task.said for task in named if task.said]
        card = Task(
            kept if any(kept == task.name for task in named) else dated(kept, _NAME_CHARS),
            Entry(
                dated(progress or quote.words, _SENTENCE_CHARS),
                when,
                source=copied_from(quote.message.entry.text),
            ),
            dated(step, _SENTENCE_CHARS) or next((task.next for task in named if task.is_written), ""),
            since=tuple(turn for task in named[:1] for turn in task.since if (turn.when or last) > last),
            remarks=tuple(remark for task in named for remark in task.remarks),
            said=next((entry for entry in said if (entry.when or last) > last), self._deadline(named, quote)),
        )
        action = "update_task" if named else "open_task"
        return Step(action, f"{card.name}: {progress or quote.words}", lambda: self._replace(named, card))

    def close(self, quote: Quote, task: Task) -> Step:
        ends = quote.may_state("done", over=MAY_CHANGE, or_a_change=True)
        if not (ends and self._bears_on(quote, task)) or squash(quote.words) in squash(task.name):
            raise Unfounded("unrelated")
        return Step("close_task", task.name, lambda: self._handoffs.close(task, _ORIGIN))

    def reopen(self, task: Task, quote: str) -> Step:
        if task not in self._closed:
            raise Unfounded("no_id")
        if not is_quote_of(quote, task.words):
            raise Unfounded("no_quote")
        return Step("open_task", task.name, lambda: self._handoffs.file_away([], [task]))

    def set_aside(self, task: Task) -> Step:
        if task.progress or task.remarks or task in self._closed:
            raise Unfounded("protected")
        return Step("set_aside", task.name, lambda: self._handoffs.file_away([task]))

    def lesson(self, quote: Quote, text: str) -> Step:
        """It stands in every brief, so no figure, name or address in it may come from the assistant."""
        message, errors = quote.message, self._notebook.errors
        if not quote.may_state("error", "learned", "rule", over=_CORRECTS, or_a_change=True):
            raise Unfounded("no_fact")
        own = "\n".join(each.own for each in self._part)
        if (
            len(text) > _LESSON_CHARS
            or invents(text, own)
            or not has_words_of(text, message.own, _SAID_OF_A_LESSON)
        ):
            raise Unfounded("invented")

        def write() -> None:
            self._notebook.record(text, "error", message.when, copied_from(message.entry.text))
            for complaint in errors.entries():
                if complaint.is_open and complaint.source == message.entry.source:
                    errors.set_fields(complaint, {"Status": "promoted"})

        return Step("add_lesson", text, write)

    def _bears_on(self, quote: Quote, task: Task) -> bool:
        """ "That's done" is about the task of its conversation."""
        message = quote.message
        around = content_terms(f"{message.before} {message.reply}")
        return quote.bears_on(without_dates(task.words)) or bool(around & content_terms(task.name))

    def _deadline(self, tasks: list[Task], quote: Quote) -> Entry | None:
        """The agenda gives a task's deadline only while the card has its words."""
        words, when = without_dates("\n".join(task.words for task in tasks)), quote.message.when
        for event in self._notebook.events.standing(when.date()):
            if (
                event.tag == TASK
                and event.text in words
                and (message := self._notebook.conversation.message_behind(event))
            ):
                return Entry(with_dates(event.text, (message.when or when).date()), message.when)
        return None

    def _replace(self, old: list[Task], card: Task) -> None:
        namesakes = [task for task in self._handoffs.tasks() if task.name == card.name and task not in old]
        self._handoffs.file_away([*old, *namesakes], [card])


def _is_the_same(task: Task, name: str, quote: Quote) -> bool:
    """The model may open a task again that it was shown, or that was guessed from the same words."""
    title, words = squash(without_dates(task.name)), squash(quote.words)
    return title == squash(name) or (not task.progress and (words in title or title in words))
