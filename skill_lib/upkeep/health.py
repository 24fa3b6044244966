"""`health`: six checks, each with its fix. What the owner chose not to switch on is no failure."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any, NamedTuple

from skill_lib.capture.model import ChatEndpoint, model_named
from skill_lib.capture.reflection import Reflection
from skill_lib.notes.kinds import ROLLING
from skill_lib.notes.notebook import Notebook
from skill_lib.search import Library
from skill_lib.search.scanner import scan
from skill_lib.store import layout, limits, sync
from skill_lib.store.disk import file_stamp
from skill_lib.store.errors import MemorySystemError, Unreadable, named_os_errors
from skill_lib.store.host import Check, Problem
from skill_lib.store.lock import is_held
from skill_lib.store.state import Fault, HookState
from skill_lib.store.words import Words
from skill_lib.store.workspace import Workspace
from skill_lib.text.conflicts import is_marker
from skill_lib.text.dates import parse_time
from skill_lib.text.markdown import fenced, lines_of
from skill_lib.text.secrets import redact
from skill_lib.upkeep.checkpoint import CheckpointState

_MOST_FAILED = {"healthy": 1, "attention": 2}  # checks; past that it needs repair
_MOST_NAMED, _MOST_CONFLICTS = 5, 30
_QUIET = timedelta(days=14)
_FEW_LINES = 100  # a search or the worker embeds these in passing
_EMBEDDED_WITHIN = timedelta(days=2)  # the nightly index has had its turn by then


class Usage(NamedTuple):
    kind: str  # memory, core or brain
    path: str
    used: int
    most: int
    unit: str  # characters or bytes

    @property
    def is_over(self) -> bool:
        return self.used > self.most


class CheckResult(NamedTuple):
    name: str
    summary: str
    faults: list[Problem]
    warnings: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def mark(self) -> str:
        return "✗" if self.faults else "!" if self.warnings else "✓"

    def translated(self, words: Words) -> "CheckResult":
        def told(problem: Problem) -> Problem:
            return Problem(problem.key, words.translate(problem.detail), words.translate(problem.fix))

        return self._replace(faults=list(map(told, self.faults)), warnings=tuple(map(told, self.warnings)))

    def as_json(self) -> dict[str, Any]:
        told = [*self.faults, *self.warnings]
        details = [*([self.summary] if self.ok else []), *(fault.detail for fault in told)]
        fixes = dict.fromkeys(fault.fix for fault in told)
        return {"name": self.name, "ok": self.ok, "detail": " ".join(details), "fix": " ".join(fixes)}


class Health(NamedTuple):
    checks: list[CheckResult]

    @property
    def score(self) -> int:
        return sum(check.ok for check in self.checks)

    @property
    def status(self) -> str:
        failed = [check.name for check in self.checks if not check.ok]
        fitting = (status for status, most in _MOST_FAILED.items() if len(failed) <= most)
        is_cut_off = "hooks" in failed or any(fault.key.startswith("link ") for fault in self.faults)
        return "repair" if is_cut_off else next(fitting, "repair")

    @property
    def faults(self) -> list[Problem]:
        return [fault for check in self.checks for fault in check.faults]

    def as_json(self) -> dict[str, Any]:
        checks = [check.as_json() for check in self.checks]
        return {"score": self.score, "status": self.status, "checks": checks}


def named_problem(words: Words, kind: str, subject: str = "", /, **values: object) -> Problem:
    """A fault that words/health.json describes."""
    detail, fix = (words.say(f"health.{key}", subject=subject, **values) for key in (kind, f"{kind}_fix"))
    return Problem(f"{kind} {subject}".strip(), detail, fix)


def check_health(library: Library, *, probe: bool = False) -> Health:
    """The host adds the checks of its jobs and hooks. With `probe` it may be asked whether they are live."""
    ours = {"limits": _check_limits, "notes": _check_notes, "index": _check_index}
    checks: dict[str, Callable[[], Check]] = {name: partial(check, library) for name, check in ours.items()}
    theirs = library.host.checks(library.workspace, probe=probe)
    theirs.setdefault("checkpoint", partial(check_checkpoint, library.workspace))
    theirs["checkpoint"] = partial(_with_reflection, library, theirs["checkpoint"])
    results = (_run_check(name, check) for name, check in {**checks, **theirs}.items())
    return Health([result.translated(library.workspace.words_or_default) for result in results])


def _with_reflection(library: Library, check: Callable[[], Check]) -> Check:
    """The two share a model, and so a check."""
    one, other = check(), Reflection(library).check()
    return Check(
        f"{one.summary} {other.summary}".strip(), one.faults + other.faults, one.warnings + other.warnings
    )


def check_checkpoint(workspace: Workspace) -> Check:
    state, words, model = CheckpointState.load(workspace), workspace.words, workspace.config["llm"]
    fault = state.fault if model and state.fault and state.fault.of == model_named(workspace) else None
    if model not in ("", "host"):
        try:
            ChatEndpoint(workspace.config).probe()
        except MemorySystemError as error:
            fault = Fault(error.cause, error.fix)
    how = words.say("health.by_model", model=model) if model else words.say("health.by_picking")
    when = state.at and f"{workspace.local(state.at):%Y-%m-%d %H:%M}"
    summary = words.say(f"health.checkpoint_{'ok' if when else 'never'}", time=when, how=how)
    return Check(summary, [Problem("model", fault.cause, fault.fix)] if fault else [])


def _run_check(name: str, check: Callable[[], Check]) -> CheckResult:
    """A check that cannot be made has failed, and the others still run."""
    try:
        with named_os_errors():
            return CheckResult(name, *check())
    except MemorySystemError as error:
        return CheckResult(name, "", [Problem(name, error.cause, error.fix)], ())


def _check_limits(notebook: Notebook) -> Check:
    workspace, faults, warnings = notebook.workspace, list[Problem](), list[Problem]()
    for usage in usages(notebook):
        if usage.is_over:
            sizes = {"used": usage.used, "most": usage.most}
            fault = named_problem(workspace.words, f"over_{usage.kind}", usage.path, **sizes)
            is_chosen = usage.kind == "memory" and not workspace.config["slim.auto"]
            (warnings if is_chosen and usage.used <= limits.HOST_SHOWS_CHARS else faults).append(fault)
    return Check(workspace.say("health.limits_ok"), faults[:_MOST_NAMED], tuple(warnings))


def _check_notes(notebook: Notebook) -> Check:
    workspace, words = notebook.workspace, notebook.workspace.words
    dead: list[Unreadable] = []
    paths = sorted(scan(workspace, workspace.config["index.exclude"], dead.append))
    faults = [Problem(f"link {error.cause}", error.cause, error.fix) for error in dead]
    copies = [copy for path in (layout.CONFIG, layout.FORGOTTEN) for copy in sync.copies_of(workspace, path)]
    in_notes = filter(None, (_fault_in(workspace, path) for path in (*paths, *ROLLING, *copies)))
    faults += [fault for fault in in_notes if fault.detail not in {error.cause for error in dead}]
    faults = _with_conflicts_together(words, faults)
    for name, paths_of in notebook.brains.namesakes():
        faults.append(named_problem(words, "namesakes", name, paths=", ".join(paths_of)))
    if len(faults) > _MOST_NAMED:
        faults[_MOST_NAMED:] = [named_problem(words, "more_notes", count=len(faults) - _MOST_NAMED)]
    try:
        workspace.config.check_machines_own()
    except Unreadable as error:
        faults.append(Problem("settings", error.cause, error.fix))
    if not workspace.is_set_up:
        faults.append(named_problem(words, "not_set_up", root=workspace.root))
    elif not os.access(workspace.path(layout.OURS), os.W_OK):
        faults.append(named_problem(words, "read_only", layout.OURS))
    if workspace.path(layout.FORGETTING).exists() and not is_held(workspace.path(layout.FORGET_LOCK)):
        faults.append(named_problem(words, "unforgotten", layout.FORGETTING))
    if notebook.index_block.tells_strangers():
        faults.append(named_problem(words, "index_shown"))
    written, warnings = _last_written(workspace, [*paths, *ROLLING]), []
    if written and workspace.now() - written > _QUIET:
        # An owner who is away has done nothing wrong. Turns that left no trace are a fault.
        turn = HookState.load(workspace).last_turn
        if turn and turn - written > _QUIET:
            faults.append(named_problem(words, "not_recording", day=written.date()))
        else:
            warnings.append(named_problem(words, "quiet", day=written.date()))
    git = sync.git_folder(workspace.root) if workspace.is_set_up else None
    if git and not sync.is_prepared_for_git(workspace):
        warnings.append(named_problem(words, "no_attributes"))
    if last := workspace.timeline.before_leap():
        warnings.append(named_problem(words, "clock", today=workspace.now().date(), last=last.date()))
    return Check(words.say("health.notes_ok", count=len(paths)), faults, tuple(warnings))


def _with_conflicts_together(words: Words, faults: list[Problem]) -> list[Problem]:
    """One merge leaves many, and all must be named."""
    together = []
    for kind in ("conflict", "conflict_copy"):
        if own := [fault for fault in faults if fault.key.startswith(f"{kind} ")]:
            places = [fault.key.removeprefix(f"{kind} ") for fault in own]
            listed = ", ".join([*places[:_MOST_CONFLICTS], *["…"] * (len(places) > _MOST_CONFLICTS)])
            together.append(named_problem(words, kind, listed))
            faults = [fault for fault in faults if fault not in own]
    return together + faults


def _check_index(library: Library) -> Check:
    workspace, finder = library.workspace, library.finder
    words, stats = workspace.words, finder.stats()
    faults = [Problem("semantic", finder.fault.cause, finder.fault.fix)] if finder.fault else []
    if workspace.root.is_dir() and not _holds_a_file(workspace, layout.CACHE):
        faults.append(named_problem(words, "no_cache", layout.CACHE))
    warnings: list[Problem] = []
    waiting = stats["distinct_passages"] - stats.get("vectors", stats["distinct_passages"])
    if waiting > _FEW_LINES:
        last = parse_time(stats["last_index"])
        is_stuck = last and workspace.now() - last > _EMBEDDED_WITHIN and workspace.config["schedule.enabled"]
        (faults if is_stuck else warnings).append(named_problem(words, "unembedded", count=waiting))
    summary = words.say(f"health.index_{stats['mode']}", count=stats["chunks"])
    return Check(summary, faults, tuple(warnings))


def _fault_in(workspace: Workspace, path: str) -> Problem | None:
    if sync.is_conflict_copy(workspace.root, path):
        return named_problem(workspace.words, "conflict_copy", path)
    return _fault_in_text(workspace, path, (file_stamp(f"{workspace.root}/{path}"), workspace.words.lang))


@lru_cache(maxsize=10_000)  # looking for secrets in 4 MB takes a second, and the page asks again and again
def _fault_in_text(workspace: Workspace, path: str, _version: object) -> Problem | None:
    try:
        lines = lines_of(workspace.read(path))
    except MemorySystemError as error:
        if isinstance(error.__cause__, UnicodeDecodeError):
            return named_problem(workspace.words, "not_utf8", path, byte=error.__cause__.start)
        return Problem(f"unreadable {path}", error.cause, error.fix)
    markers = {at for at, line in enumerate(lines) if is_marker(line)}
    if markers and (real := markers - fenced(lines)):  # in a fence, a note may be telling of them
        return named_problem(workspace.words, "conflict", f"{path}:{min(real) + 1}")
    # Line by line, since each rule of redaction runs only on a text that holds its cue.
    secret = (number for number, line in enumerate(lines, 1) if redact(line) != line)
    line = next(secret, None)
    return named_problem(workspace.words, "secret", path, line=line) if line else None


def _last_written(workspace: Workspace, paths: list[str]) -> datetime | None:
    """MEMORY.md is left out: the host and we rewrite it with no word from the owner."""
    times = []
    for path in set(paths) - {layout.INDEX}:
        with suppress(OSError):
            times.append(workspace.path(path).stat().st_mtime)
    return workspace.local(datetime.fromtimestamp(max(times)).astimezone()) if times else None


def _holds_a_file(workspace: Workspace, folder: str) -> bool:
    path = workspace.path(folder)
    return path.is_dir() and os.access(path, os.W_OK) and any(file.is_file() for file in path.iterdir())


def usages(notebook: Notebook) -> list[Usage]:
    """How much of its limit each limited note uses."""
    workspace, core = notebook.workspace, 0
    with suppress(OSError):
        core = workspace.path(layout.CORE).stat().st_size
    index = len(workspace.read_or_skip(layout.INDEX))
    return [
        Usage("memory", layout.INDEX, index, limits.MEMORY_FILE_CHARS, "characters"),
        Usage("core", layout.CORE, core, limits.CORE_BYTES - 1, "bytes"),
        *(Usage("brain", b.path, b.bytes, limits.BRAIN_BYTES - 1, "bytes") for b in notebook.brains.all()),
    ]
