"""Hands each of the plugin's messages to the right agent and handler."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from skill_lib.openclaw.worker.agent import Agent
from skill_lib.openclaw.worker.events import parse_event
from skill_lib.openclaw.worker.hooks import HANDLERS, Answer, command_before_setup
from skill_lib.openclaw.worker.host import Message, PluginHost
from skill_lib.store import layout
from skill_lib.store.phrase import Phrase
from skill_lib.store.state import FaultKind
from skill_lib.store.words import words_of
from skill_lib.store.workspace import Clock

# Someone sent these, so they say nothing against native code, unless they keep coming.
_SENT_SIGNALS, _CRASH_LOOP = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"), 4
_LONGEST_TURN = timedelta(hours=1)


class Service:
    """One thread calls all of this."""

    def __init__(
        self,
        clock: Clock = lambda: datetime.now(timezone.utc),
        send: Callable[[Message], None] = lambda _: None,
    ) -> None:
        """`send` writes to the plugin."""
        self._clock, self._host = clock, PluginHost(send)
        self._agents: dict[Path, Agent] = {}
        self._workspaces: list[str] = []
        self._is_allowed = True

    @property
    def agents(self) -> list[Agent]:
        return list(self._agents.values())

    def handle(self, message: Message) -> Answer:
        op = message["op"]
        if op == "hello":
            return self._hello(message)
        if op == "reply":
            self._host.take_reply(message)
        if op in ("reply", "ping"):
            return {}
        if op == "fault":
            for known in self.agents:
                known.stats.fail(FaultKind(message["kind"]), message["detail"], is_news=True)
                known.later()
            return {}
        event = parse_event(message)
        if agent := self._agent(message["workspace"]):
            agent.deadline = time.monotonic() + message.get("within", 0)
            with agent.guarded():
                if op == "view":
                    return agent.show(message["view"], message["query"], to_owner=message["is_owner"])
                return HANDLERS[op](agent, event)
        elif op == "command":
            return command_before_setup(event)
        elif op == "check":
            translate = words_of(Path(message["workspace"])).translate
            cause = translate(Phrase("Memory is not set up in {root}.", root=message["workspace"]))
            return {"ok": False, "fault": {"cause": cause, "fix": translate("Run `setup` there.")}}
        elif op == "tool":
            error = "Memory is not set up for this agent. The memory-system skill says how to do it."
            return {"error": words_of(Path(message["workspace"])).translate(error)}
        return {}

    def tick(self) -> None:
        for workspace in {*self._workspaces, *map(str, self._agents)}:
            if agent := self._agent(workspace):
                with agent.guarded():
                    agent.memory.turns.look_after(agent.stats.state.last_turn)
                    agent.reflect_if_silent()
                agent.later()

    @property
    def is_in_a_turn(self) -> bool:
        running = [s.running for agent in self.agents for s in agent.memory.turns.sessions.all() if s.running]
        return any(self._clock() - turn.when < _LONGEST_TURN for turn in running)

    @property
    def is_rested(self) -> bool:
        """Standard mode may be tried again, which a new worker does."""
        return any(agent.is_resting and not agent.stats.vectors_are_resting for agent in self.agents)

    def close(self, seconds: float) -> None:
        for agent in self.agents:
            agent.stop()
            agent.memory.turns.keep_unfinished()
        wait([agent.later() for agent in self.agents], seconds)

    def _hello(self, message: Message) -> Message:
        self._workspaces, self._is_allowed = message["workspaces"], message["allowed"]
        fault = message.get("fault") or {}
        native = fault.get("kind") == "died" and fault["detail"] not in _SENT_SIGNALS
        looping = fault.get("kind") in ("died", "hung") and message["crashes"] >= _CRASH_LOOP
        for workspace in self._workspaces:
            self._agent(workspace, after_crash=native or looping)
        return {}

    def _agent(self, workspace: str, *, after_crash: bool = False) -> Agent | None:
        """None where memory is not set up: nothing is read or written there."""
        root = Path(workspace).expanduser().resolve()
        if not (root / layout.CONFIG).is_file():
            with suppress(KeyError):
                self._agents.pop(root).stop()
            return None
        if root not in self._agents:
            agent = Agent(root, self._clock, self._host, is_allowed=self._is_allowed, after_crash=after_crash)
            self._agents[root] = agent
        return self._agents[root]
