"""Any run of commands and undos, against a model that is a stack of plain values."""

import copy
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from skill_lib import Memory
from skill_lib.text.markdown import body_lines

texts = st.sampled_from(["Tea at four", "花生过敏", "[x] done", "Port 8080 is taken", "See **this** 🥜"])
names = st.sampled_from(["photos", "发票"])
LOGS = ("preference", "entity", "insight")


class Commands(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.memory = Memory(self.folder.name, "edge")
        self.memory.init("Lin", "en")
        self.theirs = []
        self.history = []
        self.model = {tag: [] for tag in (*LOGS, "decisions", "core", "focus")}
        self.model |= {"errors": {}, "brain": {}, "tasks": {}}

    def teardown(self):
        self.memory.close()
        self.folder.cleanup()

    def change(self, part, value):
        """A command that changes nothing is nothing to undo."""
        if value != self.model[part]:
            self.history.append(copy.deepcopy(self.model))
            self.model[part] = value

    @rule(text=texts, tag=st.sampled_from(LOGS))
    def observe(self, text, tag):
        assert self.memory.observe(text, tag).added == (text not in self.model[tag])
        self.change(tag, list(dict.fromkeys([*self.model[tag], text])))

    @rule(text=texts)
    def meet_an_error(self, text):
        self.memory.observe(text, "error")
        times, _ = self.model["errors"].get(text, (0, True))
        self.change("errors", self.model["errors"] | {text: (times + 1, True)})

    @precondition(lambda self: self.model["errors"])
    @rule()
    def resolve_the_first_error(self):
        first = self.memory.learnings.entries("error")[0]
        self.memory.resolve(first.id)
        self.change("errors", self.model["errors"] | {first.summary: (first.recurrences, False)})

    @rule(text=texts)
    def decide(self, text):
        self.memory.decisions.log(text)
        self.change("decisions", [*self.model["decisions"], text])

    @rule(text=texts)
    def add_to_core(self, text):
        self.memory.core.add(text)
        self.change("core", list(dict.fromkeys([*self.model["core"], text])))

    @rule(key=names, text=texts)
    def set_a_brains_fact(self, key, text):
        self.memory.brains.set("blog", key, text)
        self.change("brain", self.model["brain"] | {key: text})

    @rule(name=names, text=texts)
    def write_a_handoff(self, name, text):
        progress = f"{text} {len(self.history)}"
        self.memory.handoffs.write(progress, name)
        self.change("tasks", self.model["tasks"] | {name: progress})

    @precondition(lambda self: self.model["tasks"])
    @rule()
    def finish_a_task(self):
        name = min(self.model["tasks"])
        self.memory.handoffs.done(name)
        self.change("tasks", {other: text for other, text in self.model["tasks"].items() if other != name})

    @rule(text=texts)
    def set_the_focus(self, text):
        focus = f"{text} {len(self.history)}"
        self.memory.working_memory.set(focus)
        self.change("focus", [focus])

    @rule(on_top=st.booleans())
    def write_by_hand(self, on_top):
        path, line = Path(self.folder.name, "memory/entities.md"), f"Mine {len(self.theirs)}"
        note, added = path.read_bytes(), f"* {line}\n".encode()
        path.write_bytes(added + note if on_top else note + added)
        self.theirs.append(line)

    @precondition(lambda self: self.history)
    @rule(count=st.integers(1, 3))
    def undo(self, count):
        count = min(count, len(self.history))
        self.memory.undo(count)
        self.model = self.history[-count]
        del self.history[-count:]

    @rule()
    def start_anew(self):
        self.memory.close()
        self.memory = Memory(self.folder.name, "edge")

    @invariant()
    def the_notes_say_what_the_model_does(self):
        memory, read = self.memory, self.memory.workspace.read
        entities = [entry.text for entry in memory.entities.entries()]
        assert sorted(text for text in entities if text in self.theirs) == sorted(self.theirs)
        assert self.model == {
            "preference": [entry.text for entry in memory.preferences.entries()],
            "entity": [text for text in entities if text not in self.theirs],
            "insight": [entry.text for entry in memory.observations.entries()],
            "decisions": [entry.text for entry in memory.decisions.entries()],
            "core": [line.partition("[core] ")[2] for line in body_lines(memory.core.read())],
            "focus": body_lines(memory.working_memory.read()),
            "errors": {e.summary: (e.recurrences, e.is_open) for e in memory.learnings.entries("error")},
            "brain": dict(line[3:].split(": ") for line in body_lines(read("memory/projects/blog.md"))),
            "tasks": {task.name: task.progress.text for task in memory.handoffs.tasks()},
        }
        assert all(text in memory.index_block.shown() for text in self.model["preference"])


TestCommands = Commands.TestCase
TestCommands.settings = settings(max_examples=40, stateful_step_count=30)
