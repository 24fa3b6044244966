"""What a turn does to the open tasks, without the chat model. A task is work that is still to do."""

from datetime import timedelta
from typing import NamedTuple

from skill_lib.capture import rules
from skill_lib.capture.judge import Judge
from skill_lib.notes.entries import Entry, flatten, masked_ends
from skill_lib.notes.tasks import Task, best_match, next_step, word_count
from skill_lib.store.host import Turn
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.learned.statements import LASTING, Statement
from skill_lib.text.sentences import is_go_ahead, is_question, is_small_talk
from skill_lib.text.terms import content_terms, terms
from skill_lib.text.times import times_in, with_dates, without_dates

_SINCE_LINES = 3
_NAME_CHARS, _ASKED_CHARS, _ANSWERED_CHARS = 120, 70, 120
_READ_CHARS = 4_000
# Chances of a statement: that it is about work at all, that it opens some, and that it ends some.
_ON_WORK, _OPENS, _ENDS = 0.1, 0.45, 0.3
_ENDS_ITS_TASK = 0.45  # of news on a task: the share of that chance which says that it is over
_NEWS_OPENS = 0.7  # news of work that no card has counts less than a to-do
_CHANGES, _THEN_ENDS = 0.7, 0.5  # "I no longer need to" sounds like a to-do, and that share of it is an end
_MAY_OPEN = 0.3  # is enough when the work goes on for a second turn
# Chances that it is on a task's matter.
_JOINS, _CLOSES, _CLOSES_TOO = 0.4, 0.12, 0.8
_SURELY_NEW, _JOINS_ANEW = 0.8, 0.6  # a plain to-do is more often a new task than news of one
_NAMES_IT = 0.5  # stands for that chance where it has the words of the task's name
_FOLLOW_UP_WORDS = 2
_FOLLOW_UP_WITHIN = timedelta(hours=1)
_FOLLOW_UP = lexicon.pattern(r"(?i)^\W*(?:{agreement}\W+)*{follow_up_opening}|{follow_up}")
_CLOSE_IT = lexicon.pattern("(?i){closes_a_task}")
_WHERE_WE_WERE = lexicon.pattern("(?i){asks_where_we_were}")
_LONGEST_WHERE_WE_WERE = 80  # characters


class Change(NamedTuple):
    name: str  # of the card as it stood
    task: Task | None  # None takes the card away
    is_done: bool = False


class Tracker:
    """For one turn. `tasks` come newest first, and `last` is the conversation's turn before."""

    def __init__(
        self, tasks: list[Task], turn: Turn, last: Turn | None, judge: Judge, *, is_running: bool = False
    ) -> None:
        self._judge, self._last, self._is_running = judge, last, is_running
        self._asked, self._answered = (
            masked_ends(turn.text, _READ_CHARS),
            masked_ends(turn.reply, _READ_CHARS),
        )
        self._when = turn.when.replace(second=0, microsecond=0, tzinfo=None)
        self._tasks = tasks
        self._changes: dict[str, Change] = {}

    def changes(self) -> list[Change]:
        asked = self._asked
        looks_back = len(asked) < _LONGEST_WHERE_WE_WERE and _WHERE_WE_WERE.search(asked)
        if looks_back or (is_small_talk(asked) and not is_go_ahead(asked)):
            return []
        self._drop_provisional()
        said = self._statements(asked)
        placed = [self._place(statement) for statement in said]
        if not any(placed):
            self._place_turn(said)
        return list(self._changes.values())

    def _drop_provisional(self) -> None:
        """A long turn gets a card as it runs, in case it is killed. Its answer decides anew."""
        line = Entry(clip(flatten(self._asked), _ASKED_CHARS), self._when)
        for task in self._tasks:
            if task.since == (line,) and not task.progress and self._name(self._asked) == task.name:
                self._tasks = [other for other in self._tasks if other != task]
                self._changes[task.name] = Change(task.name, None)

    def _statements(self, message: str) -> list[Statement]:
        return [
            statement for words in rules.own_words(message) for statement in self._judge.statements(words)
        ]

    def _place(self, said: Statement) -> bool:
        reading, closes_it = said.reading, _CLOSE_IT.search(said.text)
        going, ends = reading.chance("todo", "step"), reading.chance("done")
        # A change that names a day moves the task.
        is_dropped = reading.changes > _CHANGES and not times_in(said.text, self._when.date())
        if is_dropped:
            share = _THEN_ENDS * reading.chance("todo")
            going, ends = going - share, ends + share
        if going + ends < _ON_WORK and not closes_it:
            return False
        fits = self._fits(said)
        task, fit = max(fits, key=lambda pair: pair[1], default=(None, 0))
        is_over = ends > max(going, _ENDS) or (fit > _JOINS and ends > _ENDS_ITS_TASK * (going + ends))
        if closes_it or is_over:
            over = [each for each, its in fits if its > _CLOSES_TOO or (each is task and its > _CLOSES)]
            if closes_it and not over and not any(change.is_done for change in self._changes.values()):
                over = list(filter(None, [best_match(self._tasks, self._asked) or self._in_hand()]))
            for each in over:
                self._changes[each.name] = Change(each.name, self._with_turn(each), is_done=True)
            return True
        text = self._name(said.text)
        if task and fit > (_JOINS_ANEW if reading.chance("todo") > _SURELY_NEW else _JOINS):
            self._put(task._replace(said=Entry(text, self._when), heard_next=""))
        elif not is_dropped and reading.chance("todo") + _NEWS_OPENS * reading.chance("step") > _OPENS:
            self._put(Task(text, said=Entry(text, self._when)))
        else:
            return False
        return True

    def _fits(self, said: Statement) -> list[tuple[Task, float]]:
        """A task that this message opened is not the matter of its next statement."""
        texts = {
            task: {
                without_dates(text)
                for text in (task.name, *(e.text for e in (task.progress, task.said) if e))
            }
            for task in self._tasks
        }
        links = self._judge.links(set().union(*texts.values()), said)
        written = [Task(task.name) for task in self._tasks if task.progress]
        named = best_match(written, said.text)
        return [
            (
                task,
                max(
                    _NAMES_IT * bool(named and named.name == task.name),
                    *(links[text].same_matter for text in own),
                ),
            )
            for task, own in texts.items()
        ]

    def _place_turn(self, said: list[Statement]) -> None:
        """With no statement on work, a turn may still carry some on, or be the start of some."""
        asked, in_hand, step = self._asked, self._in_hand(), next_step(self._answered)
        if is_go_ahead(asked):
            task = in_hand or next(iter(self._tasks), None)
        elif any(each.reading.chance(*LASTING, "event") > _OPENS for each in said) and not step:
            return
        else:
            task = best_match(self._tasks, asked) or (
                in_hand if in_hand and self._follows(in_hand.name) else None
            )
            if not task and (step or next_step(asked) or (self._is_running and not is_question(asked))):
                task = Task(self._name(asked))
            task = task or self._begun_last_turn()
        if task:
            self._put(task)

    def _begun_last_turn(self) -> Task | None:
        if (
            self._last
            and self._last.text
            and not is_question(self._last.text)
            and self._follows(self._last.text)
        ):
            said = self._statements(self._last.text)
            if any(each.reading.chance("todo", "step") > _MAY_OPEN for each in said):
                return Task(self._name(self._last.text))
        return None

    def _in_hand(self) -> Task | None:
        """The task of the turn before."""
        task = next(iter(self._tasks), None)
        if not (task and task.updated and self._when - task.updated <= _FOLLOW_UP_WITHIN):
            return None
        is_last = not self._last or task.updated >= self._last.when.replace(
            second=0, microsecond=0, tzinfo=None
        )
        return task if is_last else None

    def _follows(self, subject: str) -> bool:
        name, wanted = content_terms(subject), set(terms(self._asked))
        is_short = len(self._asked) < 40 and word_count(wanted) < _FOLLOW_UP_WORDS
        is_answered_on_it = word_count(name & set(terms(self._answered))) >= _FOLLOW_UP_WORDS
        return (
            is_short
            or word_count(name & wanted) >= 1
            or is_answered_on_it
            or bool(_FOLLOW_UP.search(self._asked))
        )

    def _put(self, task: Task) -> None:
        if not (task.name in self._changes and self._changes[task.name].is_done):
            step = next_step(self._answered) or next_step(self._asked) or task.heard_next
            self._changes[task.name] = Change(task.name, self._with_turn(task)._replace(heard_next=step))

    def _with_turn(self, task: Task) -> Task:
        said = (clip(flatten(self._asked), _ASKED_CHARS), clip(flatten(self._answered), _ANSWERED_CHARS))
        turn = Entry(" → ".join(filter(None, said)), self._when)
        # A turn is noted as it starts, in case it is killed, and again with its answer.
        earlier = (
            task.since[:-1] if task.since and task.since[-1].text in (said[0], turn.text) else task.since
        )
        return task._replace(since=(*earlier, turn)[-_SINCE_LINES:])

    def _name(self, text: str) -> str:
        return with_dates(clip(flatten(text), _NAME_CHARS), self._when.date())
