"""Random commands and turns on two clones, merged every way. Each text has a word that no other has."""

import random
from collections import Counter
from itertools import count

import pytest

from skill_lib.notes.entries import entries_of
from skill_lib.store import layout

SEEDS = range(6)
ROUNDS, STEPS = 3, 7
SCRIPT = "```sh\nset -e\ncd /srv\nsystemctl stop shop\numask 077\n./restore.sh --from {}\n```"
TAGS = ("insight", "preference", "instruction", "entity", "profile", "decision")


class Life:
    """What should be true once the two have met. A machine acts only on what it has seen."""

    def __init__(self, seed, clock):
        self.random, self.clock = random.Random(seed), clock
        self.words = (f"zq{number:03}x" for number in count())
        self.facts, self.errors, self.tasks, self.brain = {}, {}, {}, {}
        self.replaced, self.forgotten, self.closed, self.resolved = set(), set(), set(), {}
        self.core, self.daily, self.said = [], [], []
        self.busy = set()  # what one side has taken in hand since they last met

    def step(self, machine):
        self.clock.advance(minutes=self.random.choice([0, 0, 1, 7, 600]))
        actions = [name for name in dir(self) if name.startswith("do_")]
        getattr(self, self.random.choice(actions))(machine, machine.memory, next(self.words))

    def pick(self, machine, known):
        seen = [word for word in known if word not in self.busy and machine.holding(word)]
        word = self.random.choice(seen[-2:]) if seen else None  # the last lines are beside the next writes
        self.busy.add(word)
        return word

    def do_observe(self, _, memory, word):
        self.facts[word] = memory.observe(f"The crate {word} is blue", self.random.choice(TAGS)).text

    def do_observe_lines(self, _, memory, word):
        self.facts[word] = memory.observe(f"To restore:\n{SCRIPT.format(word)}").text

    def do_err(self, _, memory, word):
        self.errors[word] = memory.observe(f"The export {word} failed", "error", project="shop").text

    def do_resolve(self, machine, memory, word):
        if old := self.pick(machine, self.errors.keys() - self.resolved.keys() and sorted(self.errors)):
            [lesson] = [lesson for lesson in memory.errors.entries() if old in lesson.summary]
            self.resolved[old] = memory.resolve(lesson.id, SCRIPT.format(word)).fix

    def do_correct(self, machine, memory, word):
        if old := self.pick(machine, self.facts):
            memory.correct(memory.search(old)[0].id, text := f"The crate {word} is red")
            self.facts[word] = text
            self.replaced.add(self.facts.pop(old))

    def do_forget(self, machine, memory, _):
        kept = self.random.choice([self.facts, self.errors])
        if old := self.pick(machine, kept):
            memory.forget(match=old, execute=True)
            del kept[old]
            self.forgotten.add(old)

    def do_undo(self, _, memory, word):
        memory.observe(f"The crate {word} is a slip")
        memory.undo()
        self.replaced.add(word)

    def do_start_task(self, _, memory, word):
        self.tasks[word] = memory.handoffs.write("Begun", f"Ship {word}", "Ask Mara").progress.text

    def do_work_on_task(self, machine, memory, word):
        if old := self.pick(machine, self.tasks):
            self.tasks[old] = memory.handoffs.write(f"Reached {word}", f"Ship {old}").progress.text

    def do_close_task(self, machine, memory, _):
        if old := self.pick(machine, self.tasks):
            memory.handoffs.done(f"Ship {old}")
            del self.tasks[old]
            self.closed.add(old)

    def do_set(self, machine, memory, word):
        key = (self.random.random() < 0.5 and self.pick(machine, self.brain)) or f"k{word}"
        memory.brains.set("shop", key, word)
        self.brain[key] = word

    def do_unset(self, machine, memory, _):
        if key := self.pick(machine, self.brain):
            memory.brains.unset("shop", key)
            del self.brain[key]

    def do_core(self, _, memory, word):
        self.core.append(memory.core.add(f"The safe is {word}").text)

    def do_focus(self, _, memory, word):
        memory.working_memory.set(f"Thinking of {word}")

    def do_configure(self, _, memory, __):
        memory.configure(self.random.choice(["archive.days", "llm.timeout", "llm.daily_cap"]), len(self.busy))

    def do_daily_note(self, machine, _, word):
        path = f"memory/{self.clock():%Y-%m-%d}.md"
        old = machine.read(path) if (machine.root / path).exists() else "# Notes\n"
        machine.write(path, f"{old}- Packed {word}\n")
        self.daily.append(word)

    def do_talk(self, machine, _, word):
        machine.talk(f"Remember that my locker is called {word}")
        self.said.append(word)

    def check(self, machine):
        memory = machine.memory
        homes = {memory.home(tag) for tag in TAGS}
        standing = Counter(entry.text for home in homes for entry in home.entries())
        assert {text: standing[text] for text in self.facts.values()} == dict.fromkeys(self.facts.values(), 1)
        assert not [text for text in standing for old in self.replaced if old in text]
        assert {word: machine.holding(word) for word in self.forgotten} == {w: [] for w in self.forgotten}
        assert [sum(word in entry.text for entry in memory.facts()) for word in self.said] == [1] * len(
            self.said
        )

        lessons = memory.errors.entries()
        assert sorted((each.summary, each.is_open, each.fix) for each in lessons) == sorted(
            (text, word not in self.resolved, self.resolved.get(word, ""))
            for word, text in self.errors.items()
        )
        assert len({lesson.id for lesson in lessons}) == len(lessons)

        tasks = [
            (task.name, task.progress.text, task.next) for task in memory.handoffs.tasks() if task.progress
        ]
        assert sorted(tasks) == sorted((f"Ship {w}", text, "Ask Mara") for w, text in self.tasks.items())
        done = [task.name for task in memory.handoffs.history() if "Done" in "".join(task.remarks)]
        assert sorted(done) == sorted(f"Ship {word}" for word in self.closed)

        brain = [line for line in machine.read("memory/projects/shop.md").splitlines() if line[:3] == "## "]
        assert sorted(brain) == sorted(f"## {key}: {value}" for key, value in self.brain.items())
        assert sorted(entry.text for entry in entries_of(machine.read(layout.CORE))) == sorted(self.core)
        notes = "".join(file.read_text("utf-8") for file in machine.root.glob("memory/2*.md"))
        assert [notes.count(word) for word in self.daily] == [1] * len(self.daily)
        assert not (machine.root / "memory/archive/from/MEMORY.md").exists()
        assert memory.health().checks[1].ok and not machine.warnings


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_or_doubled(seed, machines, clock):
    life = Life(seed, clock)

    def prepare(machine):
        life.do_set(machine, machine.memory, next(life.words))
        for _ in range(STEPS):
            life.step(machine)

    both = machines(prepare)
    for _ in range(ROUNDS):
        life.busy.clear()
        for _ in range(2 * STEPS):
            life.step(life.random.choice(both))
        one, other = life.random.sample(both, 2)
        how = life.random.choice(["--no-rebase", "--rebase", "crossed"])
        if how == "crossed":  # each merges what the other had before
            tips = one.commit(), other.commit()
            for machine, remote in ((one, other), (other, one)):
                machine.git("fetch", "-q", remote.root)
            for machine, tip in zip((one, other), reversed(tips), strict=True):
                machine.git("merge", "--no-edit", tip)
                machine.close()
        else:
            one.pull(other, how)
            if how == "--rebase" or life.random.random() < 0.5:  # else the other gets git's result as it is
                life.check(one)
            other.pull(one)
        life.check(other)
        life.check(one)

    both[0].pull(both[1])
    life.check(both[0])
    both[1].pull(both[0])
    life.check(both[1])
    assert [machine.git("status", "--porcelain") for machine in both] == ["", ""]
    assert both[0].memory.wake() == both[1].memory.wake()
