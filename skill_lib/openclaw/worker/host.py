"""OpenClaw as the worker has it: the plugin is at the other end of its pipe."""

from collections.abc import Callable
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

from skill_lib.openclaw.host import OpenClaw
from skill_lib.openclaw.model import SPARE_SECONDS, question, reply_in
from skill_lib.store.host import Reply
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

Message = dict[str, Any]


class PluginHost(OpenClaw):
    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send, self._numbers = send, count(1)
        self._waiting: dict[int, SimpleQueue[Message]] = {}

    def ask_model(self, workspace: Workspace, prompt: str) -> Reply:
        """Never from the thread that calls `take_reply`."""
        number, seconds = next(self._numbers), workspace.config["llm.timeout"] + SPARE_SECONDS
        replies = self._waiting[number] = SimpleQueue()
        try:
            self._send({"question": number, **question(workspace, prompt)})
            return reply_in(replies.get(timeout=seconds))
        except Empty:
            return reply_in({"error": Phrase("no answer in {seconds:g} s", seconds=seconds)})
        finally:
            del self._waiting[number]

    def take_reply(self, message: Message) -> None:
        if replies := self._waiting.get(message["question"]):
            replies.put(message)
