"""What git knows of the merges that made the notes. It is only ever read."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from skill_lib.store import layout
from skill_lib.store.edits import decode
from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.text.markdown import lines_of

_SECONDS = 30
_MOST_COMMITS, _MOST_MERGES = 2_000, 20
# A git hook has these set for its own repository and folder.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_PULL = r"(?:pull|merge|rebase)\b.*?(?: \((?P<step>[a-z]+)\))?: "
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")


class Merge(NamedTuple):
    """Or a rebase, or a stash that was put back."""

    result: str  # empty while it is not committed
    sides: tuple[str, str]
    bases: tuple[str, ...]  # two once each machine has merged the other; none if they have nothing in common
    is_stash: bool = False  # then it is the first side


class Repository:
    def __init__(self, root: Path) -> None:
        self._root = root

    def commit(self, name: str) -> str:
        """Empty if there is none."""
        return self._ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", or_nothing=1).strip()

    def merges(self, seen: str) -> list[Merge]:
        """Those that HEAD has and that commit had not, newest first."""
        options = ("--parents", "--topo-order", "--ignore-missing", f"--max-count={_MOST_COMMITS}")
        rows = self._ask("rev-list", *options, "HEAD", *[f"^{seen}"] * bool(seen), "--").splitlines()
        pulls, found, stashed = self._pulls(), [], None
        for commit, *parents in map(str.split, rows):
            before, onto = pulls.get(commit, ("", ""))
            stashed = self._stash_merges(before, commit) if before and stashed is None else stashed
            found += [(commit, *parents)] if len(parents) == 2 else []
            found += [(commit, before, onto)] if onto else []
        return [*(stashed or ()), *(self.merge(*each) for each in found[:_MOST_MERGES])]

    def merge(self, result: str, one: str, other: str) -> Merge:
        bases = self._ask("merge-base", "--all", one, other, or_nothing=1).split()
        return Merge(result, (one, other), tuple(sorted(bases)))

    def changed(self, bases: Sequence[str], side: str) -> set[str]:
        """Which of the files that git joins that side had changed or added."""
        patterns = [f":(glob){pattern}" for pattern in layout.JOINED]
        bases = bases or self._ask("hash-object", "-t", "tree", "--stdin").split()
        options = ("--name-only", "-z", "--relative", "--diff-filter=AM", *_PLAIN_DIFF)
        paths = "".join(self._ask("diff", *options, base, side, "--", *patterns) for base in bases)
        return set(filter(None, paths.split("\0")))

    def lines(self, commit: str, path: str) -> list[str]:
        """Empty if it lacks the file."""
        data = self._run("cat-file", "blob", f"{commit}:./{path}").stdout if commit else b""
        return lines_of(decode(data, path))

    def added(self, path: str, after: Iterable[str], up_to: Iterable[str]) -> set[str]:
        """Every line that a commit between those has added, if only for a while."""
        commits = (*up_to, *(f"^{commit}" for commit in after))
        options = ("--no-merges", "--full-history", "--format=", "--patch", "--unified=0", *_PLAIN_DIFF)
        rows = self._ask("log", *options, *commits, "--", f":(literal){path}").split("\n")
        return {row[1:].removeprefix("\ufeff").rstrip("\r") for row in rows if row.startswith("+")}

    def joined_by(self, commit: str, path: str) -> Merge | None:
        """The merge that made the file as that commit has it, if one did."""
        last = self._ask("rev-list", "-1", commit, "--", f":(literal){path}").strip()
        parents = self._ask("rev-parse", f"{last}^@").split() if last else []
        return self.merge(last, *parents) if len(parents) == 2 else None

    def last_change(self, commit: str, path: str) -> tuple[int, str]:
        """A sort key that is the same on every machine."""
        seconds = self._ask("rev-list", "-1", "--format=%at", commit, "--", f":(literal){path}").split()
        return int(seconds[-1]) if seconds else 0, commit

    def _pulls(self) -> dict[str, tuple[str, str]]:
        """By where each left HEAD: where it was, and what a rebase went onto. Only this clone knows."""
        options = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", f"--max-count={_MOST_COMMITS}")
        found, before, rebase = {}, "", ("", "")
        for row in reversed(self._ask("log", *options, "HEAD", "--").splitlines()):
            commit, _, action = row.partition(" ")
            if pull := re.match(_PULL, action):
                if pull["step"] == "start":
                    rebase = (before, commit)
                elif pull["step"] in ("finish", None):
                    found[commit] = rebase if pull["step"] else (before, "")
            before = commit
        return found

    def _stash_merges(self, before: str, pulled: str) -> list[Merge]:
        """Changes that were put aside for a pull and then put back. Once dropped, no name leads to them."""
        dangling = self._run("fsck", "--connectivity-only", "--no-reflogs", "--no-progress").stdout
        commits = [*re.findall(r"commit (\w+)", dangling.decode(errors="replace")), self.commit("refs/stash")]
        listed = "\n".join(filter(None, commits)).encode()
        rows = (
            listed and self._run("rev-list", "--no-walk", "--format=%H %P %s", "--stdin", given=listed).stdout
        )
        newest = re.search(rf"(?m)^(\w+) {before} \w+ (?:\w+ )?(?:WIP on|On) ", rows.decode(errors="replace"))
        return [Merge("", (newest[1], pulled), (before,), is_stash=True)] if newest else []

    def _ask(self, *arguments: str, or_nothing: int = 0) -> str:
        """`or_nothing` is the exit code by which git says that there is no such thing."""
        done = self._run(*arguments)
        if done.returncode not in (0, or_nothing):
            raise _unavailable(done.stderr.decode(errors="replace").strip().partition("\n")[0])
        return done.stdout.decode(errors="replace")

    def _run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
        command = ["git", "--no-optional-locks", "-C", str(self._root), *arguments]
        try:
            return subprocess.run(
                command, input=given, capture_output=True, env=environment, timeout=_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _unavailable(error) from error


def _unavailable(why: str | Exception) -> Unavailable:
    return Unavailable(
        Phrase("git cannot be asked what was merged ({why}).", why=why),
        "Make `git log` work in the workspace, for this user.",
    )
