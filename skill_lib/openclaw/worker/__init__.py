"""The process that the plugin keeps: JSON lines in on stdin, answers out on stdout, until stdin ends."""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import IO, NoReturn

import skill_lib
from skill_lib.openclaw.worker.agent import log_bug
from skill_lib.openclaw.worker.hooks import Answer
from skill_lib.openclaw.worker.host import Message
from skill_lib.openclaw.worker.service import Service

_TICK_SECONDS = 5.0
_SHUTDOWN_SECONDS = 5.0  # for storing the last turn once the gateway has gone
# The default, 5 ms, would be added several times to a turn whenever a background thread is busy.
_MALLOC_OPTIONS = ((-8, 1), (-3, 262_144))  # M_ARENA_MAX and M_MMAP_THRESHOLD
_SWITCH_SECONDS = 0.001


def main() -> NoReturn:
    # The protocol gets copies of the streams, so that no library's print or child process can reach it.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.setswitchinterval(_SWITCH_SECONDS)
    _keep_the_heap_small()
    Worker(requests, answers).run()


def _keep_the_heap_small() -> None:
    """By itself glibc gives each thread a heap, and keeps in it the room of the largest file ever read."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError):  # a Python without ctypes, or another C library
            import ctypes

            for option, value in _MALLOC_OPTIONS:
                ctypes.CDLL(None).mallopt(option, value)


class Worker:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self._inbox: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._writing = threading.Lock()
        self._service = Service(send=self._write)
        self._release = _release()

    def run(self) -> NoReturn:
        # A service manager signals the gateway's children too, and a terminal its whole group.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self._inbox.put((0, b"")))
        threading.Thread(target=self._read, name="reader", daemon=True).start()
        self._write({"ready": True})
        self._serve()
        self._service.close(_SHUTDOWN_SECONDS)
        os._exit(0)  # a thread may be deep in native code, and every write is whole or not at all

    def _read(self) -> None:
        with suppress(OSError):
            for line in self._requests:
                self._inbox.put((time.monotonic(), line))
        self._inbox.put((0, b""))
        time.sleep(_SHUTDOWN_SECONDS + 1)
        os._exit(0)  # even a stuck worker ends with its gateway

    def _serve(self) -> None:
        ticked = time.monotonic()
        while True:
            try:
                arrived, line = self._inbox.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                # The plugin starts a new worker, which has the new code or tries standard mode again.
                is_stale = self._service.is_rested or _release() != self._release
                if is_stale and not self._service.is_in_a_turn:
                    return
            else:
                if not line:
                    return
                self._answer(line, time.monotonic() - arrived)
            if time.monotonic() - ticked >= _TICK_SECONDS:
                ticked = time.monotonic()
                self._service.tick()

    def _answer(self, line: bytes, queued_for: float) -> None:
        number = None
        answer: Answer | None = None
        try:
            message = json.loads(line)
            number = message["id"]
            answer = self._service.handle({**message, "within": message.get("within", 0) - queued_for})
        except Exception as error:  # no workspace is known to record it in
            log_bug(error)
        if isinstance(answer, Future):
            answer.add_done_callback(lambda done: self._write({"id": number, "result": done.result() or {}}))
        else:
            self._write({"id": number, "result": answer})

    def _write(self, message: Message) -> None:
        with self._writing, suppress(OSError):  # the gateway has gone, as the reader will find
            self._answers.write(json.dumps(message).encode() + b"\n")
            self._answers.flush()


def _release() -> object:
    """Differs once an update has swapped the skill's folder."""
    with suppress(OSError):
        status = os.stat(skill_lib.__file__)
        return status.st_ino, status.st_mtime_ns
    return None
