"""A reply's operations, each checked on its own. Those that hold are written as one change."""

from typing import NamedTuple

from skill_lib.capture.reflection.evidence import Quote, Unfounded, find_quote, is_quote_of
from skill_lib.capture.reflection.messages import Message
from skill_lib.capture.reflection.reply import KINDS, Asked
from skill_lib.capture.reflection.request import Known, Request
from skill_lib.capture.reflection.statements import Statements, Step
from skill_lib.capture.reflection.work import Work
from skill_lib.notes.entries import Entry
from skill_lib.notes.notebook import Notebook
from skill_lib.notes.tasks import Task
from skill_lib.text.budget import clip
from skill_lib.text.support import has_words_of, invents
from skill_lib.text.terms import squash

_ABOUT_CHARS, _SHOWN_CHARS = 40, 120
_SAID_OF_A_SUBJECT = 0.5


class Operation(NamedTuple):
    action: str
    text: str
    why: str = ""  # it was dropped


class _Named(NamedTuple):
    facts: list[Entry]
    events: list[Entry]
    tasks: list[Task]


class Operations:
    """Make and use it under the workspace's lock, so that nothing is forgotten between check and write."""

    def __init__(
        self,
        notebook: Notebook,
        known: Known,
        request: Request,
        part: list[Message],
        asked: list[Asked],
        *,
        is_trusted: bool,
    ) -> None:
        self._notebook, self._offered, self._part = notebook, request.offered, part
        self._known = known
        named = [request.offered.get(name, "") for each in asked for name in each.ids]
        shown = self._named(list(request.offered.values()))
        self._shown = "\n".join(entry.text for entry in (*shown.facts, *shown.events))
        self._statements = Statements(notebook, self._named(named).facts)
        self._work = Work(notebook, part, self._shown, list(self._known.closed.values()))
        self._steps: list[Step] = []
        self._taken: set[str] = set()
        self._is_trusted = is_trusted
        self.dropped: list[Operation] = []
        for each in sorted(asked, key=lambda each: each.op == "open"):
            # News of a task has opened it already.
            if not (each.op == "open" and self._taken.intersection(map(self._offered.get, each.ids))):
                self._check(each)

    @property
    def sound(self) -> list[Operation]:
        return [Operation(step.action, step.text) for step in self._steps]

    def _check(self, asked: Asked) -> None:
        is_forgotten = self._notebook.forgotten.covers
        try:
            if any(map(is_forgotten, [asked.quote, *asked.fields.values()])):
                return self.dropped.append(Operation(asked.op, "", "forgotten"))
            keys = self._keys(asked)
            steps = self._steps_for(asked, self._named(keys))
        except Unfounded as error:
            return self.dropped.append(Operation(asked.op, clip(asked.quote, _SHOWN_CHARS), str(error)))
        self._steps += [step for step in steps if Operation(step.action, step.text) not in self.sound]
        return self._taken.update(keys)

    def write(self) -> None:
        with self._notebook.workspace.change("reflect"):
            for step in self._steps:
                step.write()

    def _keys(self, asked: Asked) -> list[str]:
        """Two facts may come from one guess, or replace one fact. A task or an event is changed once."""
        keys = list(dict.fromkeys(self._offered.get(name, "") for name in asked.ids))
        if not all(any(key in own for own in self._known) for key in keys):
            raise Unfounded("no_id")
        if any(key in self._taken and (asked.op == "drop" or key not in self._known.facts) for key in keys):
            raise Unfounded("twice")
        return keys

    def _named(self, keys: list[str]) -> _Named:
        known = self._known
        facts, events, tasks = known.facts, known.events, known.closed | known.tasks
        return _Named(
            [facts[key] for key in keys if key in facts],
            [events[key] for key in keys if key in events],
            [tasks[key] for key in keys if key in tasks],
        )

    def _steps_for(self, asked: Asked, named: _Named) -> list[Step]:
        if not asked.op or (asked.op == "fact" and asked.fields["kind"].lower() not in KINDS):
            raise Unfounded("malformed")
        if asked.op in ("end", "drop", "open") and not any(named):
            raise Unfounded("no_id")
        if asked.op == "open":
            return [self._work.reopen(task, asked.quote) for task in named.tasks]
        if asked.op == "drop":
            return self._dropping(asked.quote, named)
        is_on_a_task = asked.op in ("task", "end") and bool(named.tasks) and not (named.facts or named.events)
        quote = find_quote(asked.quote, self._part, or_assistants=is_on_a_task)
        quote = quote._replace(is_trusted=self._is_trusted)
        if asked.op == "lesson":
            return [self._work.lesson(quote, asked.fields["text"]), *self._misfiled(quote, named)]
        if asked.op == "task":
            steps = [self._work.task(quote, asked.fields, named.tasks)]
            return steps + self._misfiled(quote, named._replace(tasks=[]))
        if asked.op == "end":
            return [
                *([self._statements.fact(quote, quote.words, "", named.facts)] if named.facts else []),
                *([self._statements.cancel(quote, named.events)] if named.events else []),
                *(
                    self._work.close(quote, task)
                    for task in named.tasks
                    if task in self._known.tasks.values()
                ),
            ]
        if asked.op == "event":
            step = self._statements.event(quote, self._text(quote, asked), asked.fields, named.events)
            return [step, *self._misfiled(quote, named._replace(events=[]))]
        text, kind = self._text(quote, asked), asked.fields["kind"].lower()
        return [
            self._statements.fact(quote, text, kind, named.facts),
            *self._misfiled(quote, named._replace(facts=[])),
        ]

    def _text(self, quote: Quote, asked: Asked) -> str:
        """The owner's words, after their subject if that was said too."""
        about = asked.fields["about"].strip("()（）")
        said = "\n".join([*(m.own for m in self._part), quote.message.before, self._shown])
        is_needed = squash(about) not in squash(quote.words) and len(about) <= _ABOUT_CHARS
        # A detail is in no brief, and is found by the words that a question would use.
        is_free = quote.is_trusted and asked.fields.get("kind") == "detail"
        if (
            is_needed
            and (is_free or has_words_of(about, said, _SAID_OF_A_SUBJECT))
            and not invents(about, said)
        ):
            return f"({about}) {quote.words}"
        return quote.words

    def _dropping(self, quote: str, named: _Named) -> list[Step]:
        texts = [
            *(entry.text for entry in (*named.facts, *named.events)),
            *(task.words for task in named.tasks),
        ]
        if not any(is_quote_of(quote, text) for text in texts):
            raise Unfounded("no_quote")
        return self._aside(named)

    def _misfiled(self, quote: Quote, named: _Named) -> list[Step]:
        """Guesses that took these same words for another sort of thing."""

        def is_it(text: str) -> bool:
            return squash(quote.words) in squash(text) or squash(text) in squash(quote.words)

        facts, events = ([e for e in own if e.is_guessed and is_it(e.said)] for own in named[:2])
        tasks = [
            t for t in named.tasks if t in self._known.tasks.values() and not t.progress and is_it(t.name)
        ]
        try:
            return self._aside(_Named(facts, events, tasks))
        except Unfounded:
            return []

    def _aside(self, named: _Named) -> list[Step]:
        said = [self._notebook.conversation.message_behind(event) for event in named.events]
        return [
            *(
                self._statements.set_aside(fact, fact.when, is_trusted=self._is_trusted)
                for fact in named.facts
            ),
            *(
                self._statements.set_aside(e, m and m.when, is_trusted=self._is_trusted)
                for e, m in zip(named.events, said, strict=True)
            ),
            *map(self._work.set_aside, named.tasks),
        ]
