"""Runs Chroma in a child process, so that its crash or hang costs a search only its vectors.

The child is a plain subprocess at the end of a `multiprocessing` pipe. `multiprocessing.Process` would run
the caller's script again (spawn), or copy the locks of a threaded worker (fork).
"""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from enum import Enum, auto
from functools import cache, partial
from multiprocessing import Pipe
from typing import TYPE_CHECKING, Any, NamedTuple

from skill_lib.search.semantic.vector_cache import STALE_CHECK_SECONDS, VectorCache
from skill_lib.store.errors import Conflict
from skill_lib.store.phrase import Phrase

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

if TYPE_CHECKING:
    from skill_lib.search.semantic.chroma import Chroma

START_SECONDS, EXIT_SECONDS = 120, 2
# Without these, glibc keeps a copy of the index for each thread that has opened it.
LEAN = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "262144", "OPENBLAS_NUM_THREADS": "1"}


class Outcome(Enum):
    DONE = auto()
    BUSY = auto()
    ABSENT = auto()  # Chroma cannot start
    FAILED = auto()  # the only one that the stored vectors may have caused


class Request(NamedTuple):
    action: str  # a method of `Chroma`
    cache: VectorCache | None = None  # if there is one, it is locked and is the first argument
    arguments: tuple[Any, ...] = ()
    wait: float = 0  # for that lock


Reply = tuple[Outcome, Any]
# Chroma saves room that it has not used yet, which may hold a dropped vector. glibc then hands it out zeroed.
_WIPED = {"MALLOC_PERTURB_": "255"}


class ChromaProcess:
    """The parent's end."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[Any] | None = None
        self._pipe: Connection
        atexit.register(self._finish, os.getpid())

    def ask(self, request: Request, seconds: float) -> Reply:
        """Waits `request.wait` for its turn, and gives Chroma `seconds`."""
        if not self._lock.acquire(timeout=request.wait):
            return Outcome.BUSY, None
        try:
            if not self._child or self._child.poll() is not None:
                self._stop()
                self._child, self._pipe = _start()
                outcome, cause = self._exchange(None, START_SECONDS)
                if outcome is not Outcome.DONE:
                    self._stop()
                    return Outcome.ABSENT, cause
            # A large request would block in `send` if the child has hung, so see first that it listens.
            reply = self._exchange(None, request.wait + seconds)
            return self._exchange(request, request.wait + seconds) if reply[0] is Outcome.DONE else reply
        finally:
            self._lock.release()

    def release(self) -> None:
        """Have Chroma close what it has open, unless someone is using it."""
        if (child := self._child) and child.poll() is None:
            self.ask(Request("close"), START_SECONDS)

    def _exchange(self, request: Request | None, seconds: float) -> Reply:
        try:
            with suppress(EOFError, OSError):
                self._pipe.send(request)
                if self._pipe.poll(seconds):
                    reply: Reply = self._pipe.recv()
                    return reply
        except BaseException:  # interrupted: its reply would be taken for the next request's
            self._stop()
            raise
        return Outcome.FAILED, Phrase("it crashed or hung, and ended with code {code}", code=self._stop())

    def _stop(self) -> int | None:
        """Returns the child's exit code."""
        child, self._child = self._child, None
        if not child:
            return None
        child.kill()
        self._pipe.close()
        return child.wait()

    def _finish(self, parent: int) -> None:
        if parent == os.getpid() and self._lock.acquire(timeout=EXIT_SECONDS):  # let a write end
            self._stop()


@cache
def chroma_process(parent: int) -> ChromaProcess:
    """One for all the workspaces of a process; by its id, because a fork must not share the pipe."""
    return ChromaProcess()


def python_command(module: str, *arguments: object) -> list[str]:
    """The command line that calls `module.main()`, on our import path, which a launcher may have extended."""
    path = [os.path.abspath(entry) for entry in sys.path]
    start = f"import sys; sys.path[:] = {path!a}; from {__package__}.{module} import main; main()"
    return [sys.executable, "-X", "utf8", "-c", start, *map(str, arguments)]


def _start() -> tuple[subprocess.Popen[Any], Connection]:
    launch = partial(
        subprocess.Popen,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=sys.prefix,  # Chroma would read the .env of the owner's folder
        env=os.environ | LEAN | _WIPED,
    )
    ours, theirs = Pipe()
    with theirs:  # each end is then open in one process, and its closing tells the other
        handle = theirs.fileno()
        if sys.platform == "win32":
            os.set_handle_inheritable(handle, True)
            inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
            command = python_command("chroma_process", handle)
            return launch(command, stdin=subprocess.DEVNULL, startupinfo=inherited), ours
        return launch(python_command("chroma_process", 0), stdin=handle), ours


def main() -> None:
    """The child's end: it answers until the parent is gone. `None` asks only whether it listens."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    pipe = Connection(int(sys.argv[1]))
    try:
        from skill_lib.search.semantic.chroma import Chroma  # 0.9 s, and never in the parent
    except Exception as error:  # such as an SQLite that is too old for it
        pipe.recv()
        return pipe.send((Outcome.ABSENT, _describe(error)))
    chroma = Chroma()
    with suppress(EOFError, OSError):
        while True:
            while not pipe.poll(STALE_CHECK_SECONDS):
                with suppress(OSError):
                    chroma.close_if_stale()  # a purge or a rebuild in another process wants the files gone
            request = pipe.recv()
            pipe.send(_answer(chroma, request) if request else (Outcome.DONE, None))
    os._exit(0)  # all is on disk, and an orderly exit would keep the parent waiting


def _answer(chroma: Chroma, request: Request) -> Reply:
    action = getattr(chroma, request.action)
    try:
        if not request.cache:
            return Outcome.DONE, action()
        with request.cache.lock("chroma", request.wait):
            return Outcome.DONE, action(request.cache, *request.arguments)
    except Conflict:
        return Outcome.BUSY, None
    except BaseException as error:  # a panic in Chroma's Rust is not an Exception
        with suppress(Exception):
            chroma.close()
        return Outcome.FAILED, _describe(error)


def _describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300].rstrip(".")
