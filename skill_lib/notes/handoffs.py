"""`memory/current-handoff.md` holds the open tasks; `memory/handoffs/` holds every past handoff."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial

from skill_lib.notes import blocks
from skill_lib.notes.brief import LINE_CHARS, MOST_LINES, Section, View, as_bullet
from skill_lib.notes.entries import Entry, checked, checked_row, flatten, parse_entry
from skill_lib.notes.kinds import Note
from skill_lib.notes.tasks import Task, best_match, card, parse_cards
from skill_lib.store import layout
from skill_lib.store.errors import BadInput, NotFound
from skill_lib.store.phrase import Phrase
from skill_lib.store.sync import is_conflict_copy
from skill_lib.store.words import in_every_language
from skill_lib.text import markdown
from skill_lib.text.budget import clip
from skill_lib.text.dates import find_date
from skill_lib.text.markdown import lines_of, text_of
from skill_lib.text.secrets import redact
from skill_lib.text.terms import mention, name_key, squash
from skill_lib.text.times import without_dates

_IDLE = timedelta(days=14)
TO_DO_IDLE = timedelta(days=30)  # what the owner said they must do may wait for weeks
_FRESH = timedelta(days=2)  # the newest task shows its last turns for this long
# Tasks that only conversation started. More makes each turn dearer.
MOST_ROLLING = 30
_HEARD_CHARS = 1_200  # of the brief, for those tasks
_FIELD_CHARS = 200  # of a line of our frontmatter; a longer one is not ours, and is never parsed


class Handoffs(Note):
    def tasks(self, *, without_idle: bool = False) -> list[Task]:
        """The open tasks, newest first. `without_idle` leaves out those that `close_idle` would file."""
        tasks = parse_cards(blocks.split_block(self._workspace.read_or_skip(self.path))[0])[1]
        tasks = self._restamped(self._workspace.timeline.in_order(tasks, lambda task: task.updated))[::-1]
        idle = self._idle(tasks) if without_idle else []
        return [task for task in tasks if task not in idle]

    def subject(self, task: Task) -> str:
        """What a task is about: its name or, if it was given none, its progress."""
        unnamed = task.name in in_every_language("handoff.unnamed")
        return task.progress.text if unnamed and task.progress else task.name

    def free_text(self, *, hidden_too: bool = False) -> tuple[str, list[str]]:
        """A handoff that someone else wrote, and its path. An older skill's counts until we have one."""
        inside, theirs = blocks.split_block(self._workspace.read_or_skip(layout.HANDOFF))
        above, tasks = parse_cards(inside)
        lines = markdown.body_lines(text_of(theirs + above), hidden_too=hidden_too)
        if lines or tasks or any(self._workspace.path(layout.HANDOFFS).glob("*.md")):
            return layout.HANDOFF, lines
        return layout.OLDER_HANDOFF, markdown.body_lines(self._workspace.read_or_skip(layout.OLDER_HANDOFF))

    def read(self) -> list[Task]:
        """The open tasks, and any free text as one more. An unreadable handoff is an error here."""
        self._workspace.read(self.path)
        free = tuple(map(redact, self.free_text()[1]))
        return self.tasks() + ([Task(self._workspace.say("handoff.unnamed"), remarks=free)] if free else [])

    def history(self, since: datetime = datetime.min) -> list[Task]:
        """The filed handoffs, newest first. `since` spares reading those that were last touched before it."""
        root = self._workspace.root
        files = [*root.glob(f"{layout.HANDOFFS}/*.md"), *root.glob(f"{layout.ARCHIVE}/*/handoffs/*.md")]
        found: list[Task] = []
        for file in sorted(files, key=lambda file: file.name):
            path = file.relative_to(root).as_posix()
            if (find_date(file.name) or date.max) >= since.date() and not is_conflict_copy(root, path):
                note = self._workspace.read_or_skip(path)
                cards = parse_cards(markdown.visible(lines_of(note)))[1]
                found += cards or [Task(file.stem, remarks=tuple(markdown.body_lines(note)))]
        return found[::-1]

    def closed_since(self, start: datetime) -> list[Task]:
        """Those that were finished since then, and that no open task has the name of. Newest first."""
        still_open = {task.name for task in self.tasks()}
        closed = (task for task in self._closed(start) if task.name not in still_open)
        return [task._replace(remarks=task.remarks[:-1]) for task in closed]

    def keep_closed(self, open_at: dict[str, datetime]) -> None:
        """File each of those tasks that another machine has finished since it was known to be open."""
        for done in self._closed(min(open_at.values())) if open_at else ():
            when = parse_entry(done.remarks[-1]).when
            if done.name in open_at and when and open_at[done.name] <= when:
                for task in (task for task in self.tasks() if task.name == done.name):
                    self._file([task._replace(remarks=(*task.remarks, done.remarks[-1]))])
                    self._edit(partial(_without, task.name))

    def _closed(self, start: datetime) -> list[Task]:
        """A card is filed under the day of its last news, and was open for no longer than `TO_DO_IDLE`."""
        done = in_every_language("handoff.done")
        filed = self.history(max(start, datetime.min + TO_DO_IDLE) - TO_DO_IDLE)
        endings = ((task, parse_entry(task.remarks[-1])) for task in filed if task.remarks)
        return [task for task, e in endings if e.text in done and e.when and start <= e.when]

    def write(self, text: str, task: str | None = None, next_step: str | None = None) -> Task:
        """Say on purpose where a task stands. With no name it is the one unnamed task."""
        name = self._workspace.say("handoff.unnamed") if task is None else checked(task, "The task")
        progress = Entry(checked_row(text), self._now())
        with self._workspace.change("handoff write"):
            tasks = self.tasks()
            started_by_talk = [old for old in tasks if not old.is_written]
            same = self.written_as(name) if task else _named(tasks, name)
            old = same or best_match(started_by_talk, task or text)
            name = old.name if old and (task is None or same) else name
            kept_next = old.next if old and task is not None else ""
            step = kept_next if next_step is None else flatten(next_step)
            new = Task(name, progress, step, remarks=old.remarks if old else ())
            self._file([*([old] if old else []), new])
            self._put(old.name if old else name, new, "command")
        return new

    def written_as(self, name: str) -> Task | None:
        """The task that `write` takes that name to mean."""
        tasks = self.tasks()
        return _named(tasks, name) or _with_part([task for task in tasks if task.progress], name)

    def done(self, task: str | None = None) -> Task:
        with self._workspace.change("handoff done"):
            tasks = self.tasks()
            if not tasks and task is None:
                return self._close_free_text()
            closing = _choose(tasks, task)
            self.close(closing, "command")
        return closing

    def reopen(self, task: Task) -> None:
        """One from `closed_since`. It counts as written today, so that it is not filed again as idle."""
        progress = task.progress.text if task.progress else self._workspace.say("handoff.reopened")
        with self._workspace.change("handoff reopen"):
            self._put(task.name, task._replace(progress=Entry(progress, self._now()), since=()), "command")

    def update(self, name: str, task: Task | None, origin: str = "") -> None:
        """The rolling update after a private turn: `task` takes the place of the card with that name."""
        with self._workspace.unjournalled():
            self._put(name, task, origin or "conversation")
            self.close_idle()

    def close(self, task: Task, origin: str) -> None:
        """As part of the caller's change."""
        finished = f"- [{self._now():%Y-%m-%d %H:%M}] {self._workspace.say('handoff.done')}"
        self._file([task._replace(remarks=(*task.remarks, finished))])
        self._put(task.name, None, origin)

    def file_away(self, tasks: list[Task], instead: Sequence[Task] = ()) -> None:
        """Copy them to `handoffs/`, and put those others in their place."""
        self._file(tasks[::-1])
        self._edit(lambda now: [*(task for task in now if task not in tasks), *instead])

    def file_open(self) -> None:
        """At a session's end: copy the open tasks to `handoffs/`. They stay open."""
        with self._workspace.unjournalled():
            self._file(self.tasks()[::-1])
            self.close_idle()

    def close_idle(self) -> None:
        with self._workspace.unjournalled():
            if idle := self._idle(self.tasks()):
                self.file_away(idle)

    def section(self, view: View) -> Section:
        tasks = self.tasks(without_idle=view.without_idle)
        tasks = [task for task in tasks if task.progress or view.holds(without_dates(task.name))]
        lines: list[str] = []
        ranks: list[int] = []
        beyond, room = 0, _HEARD_CHARS
        for position, task in enumerate(tasks):
            title = f"- {clip(flatten(task.name), LINE_CHARS // 2)}{self._age(task)}"
            steps, detail = self._in_brief(task, view, is_newest=position == 0)
            if not task.is_written and (room := room - len("".join([title, *steps]))) < 0:
                beyond += 1
                continue
            lines += [
                title,
                *(f"  {as_bullet(line)}" for line in markdown.visible([*steps, *detail]) if line),
            ]
            # Every task's name comes before any next step, and those before any detail.
            ranks += [0, *[1] * len(steps), *[2] * len(detail)]
        path, free = self.free_text()
        shown = list(map(as_bullet, view.current(free[:MOST_LINES])))
        return Section(
            path, lines + shown, ranks + [1] * len(shown), beyond + len(free[MOST_LINES:]), has_cards=True
        )

    def _in_brief(self, task: Task, view: View, *, is_newest: bool) -> tuple[list[str], list[str]]:
        """The card's lines that say where it stands, and the others that are worth showing."""
        words, said = self._workspace.words, task.said
        if said and (said.text in task.name or not view.holds(without_dates(said.text))):
            said = None
        is_fresh = is_newest and task.updated and self._now() - task.updated < _FRESH
        since = tuple(turn for turn in task.since if (is_fresh or task.is_written) and view.holds(turn.text))
        steps = Task("", next=task.next, heard_next=task.heard_next, said=said and Entry(said.text))
        return card(steps, words)[1:], card(
            Task(
                "", task.progress and task.progress._replace(source=None), since=since, remarks=task.remarks
            ),
            words,
        )[1:]

    def _idle(self, tasks: list[Task]) -> list[Task]:
        surplus = [task for task in tasks if not task.is_written][MOST_ROLLING:]
        now = self._now(self._workspace.timeline.settled())

        def is_idle(task: Task) -> bool:
            is_to_do = (task.said or task.progress) and not task.is_written
            return bool(task.updated and now - task.updated > (TO_DO_IDLE if is_to_do else _IDLE))

        return [task for task in tasks if task in surplus or is_idle(task)]

    def _restamped(self, tasks: list[Task]) -> list[Task]:
        """A card that a wrong clock dated ahead is of today, or it would never grow old."""
        latest, now = self._workspace.timeline.latest(), self._now()

        def mended(entry: Entry) -> Entry:
            return entry._replace(when=now) if entry.when and entry.when > latest else entry

        return [
            t._replace(
                progress=t.progress and mended(t.progress),
                said=t.said and mended(t.said),
                since=tuple(map(mended, t.since)),
            )
            for t in tasks
        ]

    def _age(self, task: Task) -> str:
        if task.updated is None:
            return ""
        hours = int((self._now() - task.updated).total_seconds() // 3600)
        key = "just_now" if hours < 1 else "hours_ago" if hours < 48 else "days_ago"
        return self._workspace.say(f"brief.{key}", hours=hours, days=hours // 24)

    def _now(self, when: datetime | None = None) -> datetime:
        return self._workspace.local(when).replace(second=0, microsecond=0, tzinfo=None)

    def _put(self, name: str, new: Task | None, origin: str) -> None:
        # The changed card goes last, which orders two changes within one minute.
        self._edit(lambda tasks: [*_without(name, tasks), *([new] if new else [])])
        with self._workspace.unjournalled():
            self._workspace.edit(layout.HANDOFF, lambda note: _stamped(note, self._workspace.now(), origin))

    def _edit(self, change: Callable[[list[Task]], list[Task]]) -> None:
        words = self._workspace.words

        def edit(note: str) -> str:
            above, tasks = parse_cards(blocks.split_block(note)[0])
            tasks = change(self._restamped(tasks))
            return blocks.with_block(note, above + [line for task in tasks for line in card(task, words)])

        with self._workspace.unjournalled():
            self._workspace.edit(layout.HANDOFF, lambda note: note or self.template)
        self._workspace.edit(layout.HANDOFF, edit)

    def _file(self, tasks: list[Task]) -> None:
        words = self._workspace.words
        for task in tasks:
            day = f"{task.updated or self._now():%Y-%m-%d}"
            path, text = f"{layout.HANDOFFS}/{day}.md", text_of(card(task, words))
            filed = [path, f"{layout.ARCHIVE}/{day[:7]}/handoffs/{day}.md"]
            if not any(text in self._workspace.read(place) for place in filed):
                self._workspace.append(path, "\n" + text, header=words.say("handoff.filed", day=day) + "\n")

    def _close_free_text(self) -> Task:
        path, lines = self.free_text(hidden_too=True)
        if not lines:
            raise NotFound("No task is open.", "`handoff write` starts one.")
        closing = Task(self._workspace.say("handoff.unnamed"), remarks=tuple(lines))
        self._file([closing])
        if path == layout.HANDOFF:
            self._workspace.edit(path, lambda note: text_of([n for n in lines_of(note) if n not in lines]))
        return closing


def _without(name: str, tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if task.name != name]


def _named(tasks: list[Task], name: str) -> Task | None:
    return next((task for task in tasks if squash(task.name) == squash(name)), None)


def _with_part(tasks: list[Task], name: str) -> Task | None:
    """The task whose name holds these words, so that "checkout" goes on with "shopfront checkout"."""
    fitting = [task for task in tasks if mention(name, loosely=False).search(name_key(task.name))]
    if len(fitting) > 1:
        names = "; ".join(task.name for task in fitting)
        raise BadInput(
            Phrase("{count} open tasks fit {name!r}.", count=len(fitting), name=name),
            Phrase("Name one in full, or give a new name: {names}", names=names),
        )
    return next(iter(fitting), None)


def _choose(tasks: list[Task], name: str | None) -> Task:
    if name and (exact := _named(tasks, flatten(name))):
        return exact
    fitting = [task for task in tasks if squash(name or "") in squash(task.name)]
    if len(fitting) == 1:
        return fitting[0]
    fix = Phrase("Name one with --task: {names}", names="; ".join(task.name for task in fitting or tasks))
    if fitting:
        raise BadInput(Phrase("{count} open tasks fit.", count=len(fitting)), fix)
    raise NotFound(
        Phrase("No open task is called {name!r}.", name=name), fix if tasks else "`handoff write` starts one."
    )


def _stamped(note: str, when: datetime, origin: str) -> str:
    """Only the frontmatter that we wrote is ours to update, and in it only our own lines."""
    try:
        from frontmatter.default_handlers import YAMLHandler  # 17 ms that `wake` does not need
        from yaml import YAMLError
    except ImportError:  # an update's packages are still to be installed
        return note
    lines, handler = lines_of(note), YAMLHandler()
    head = lines[: markdown.frontmatter_end(lines)]
    places = {line.partition(":")[0]: at for at, line in enumerate(head) if len(line) <= _FIELD_CHARS}
    with suppress(KeyError, TypeError, ValueError, YAMLError):
        if handler.load(head[places["generator"]])["generator"] == "memory-system":
            fields = {"updated": when.isoformat(timespec="seconds"), "origin": flatten(origin)}
            for key, value in fields.items():
                if key in places:
                    lines[places[key]] = handler.export({key: clip(value, _FIELD_CHARS // 4)})
            return text_of(lines)
    return note
