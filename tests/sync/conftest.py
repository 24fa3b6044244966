import os
import subprocess

import pytest

from skill_lib import Memory


class Machine:
    """A clone with a memory of its own. `memory` is opened anew after a pull, as the next command would."""

    def __init__(self, root, clock):
        self.root, self.clock, self.warnings = root, clock, []
        self._memory = None

    @property
    def memory(self):
        if self._memory is None:
            self._memory = Memory(self.root, "edge", clock=self.clock, on_warning=self.warnings.append)
        return self._memory

    def close(self):
        if self._memory:
            self._memory.close()
        self._memory = None

    def git(self, *arguments, code=0):
        when = self.clock().isoformat()
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Lin", f"GIT_{role}_EMAIL": "lin@example.com"}
            environment[f"GIT_{role}_DATE"] = when
        command = ["git", "-C", self.root, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-qm", "notes")
        return self.git("rev-parse", "HEAD").strip()

    def pull(self, other, how="--no-rebase", code=0):
        self.commit()
        other.commit()
        self.git("pull", "--no-edit", how, other.root, "main", code=code)
        self.close()

    def talk(self, text, reply="Noted."):
        self.memory.before_turn(text)
        self.memory.after_turn(text, reply)
        self.memory.end_session()

    def read(self, path):
        return (self.root / path).read_text("utf-8")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, "utf-8")

    def holding(self, text):
        """The files that have the text in their bytes, git's own aside."""
        files = (file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts)
        return sorted(f.relative_to(self.root).as_posix() for f in files if text.encode() in f.read_bytes())


@pytest.fixture
def machines(tmp_path, clock):
    """Makes a workspace, lets `prepare` fill it, and gives it with a clone."""
    made = []

    def make(prepare=lambda _: None, lang="en"):
        desk, laptop = (Machine(tmp_path / f"{name} {len(made)}", clock) for name in ("台式机", "laptop"))
        made.extend([desk, laptop])
        desk.root.mkdir()
        desk.git("init", "-qb", "main")
        desk.memory.init("Lin", lang)
        desk.memory.configure("timezone", "Asia/Shanghai")
        prepare(desk)
        desk.commit()
        desk.git("clone", "-q", ".", laptop.root)
        clock.advance(minutes=5)
        return desk, laptop

    yield make
    for machine in made:
        machine.close()
