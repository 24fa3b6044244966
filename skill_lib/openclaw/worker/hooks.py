"""The plugin's requests: each is checked for who is speaking, and passed to `Memory`."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from skill_lib.notes.entries import flatten
from skill_lib.openclaw.audience import Audience, audience, is_from_owner, sender_id
from skill_lib.openclaw.people import host_owner_ids, strangers_seen
from skill_lib.openclaw.worker.agent import Agent
from skill_lib.openclaw.worker.events import Event
from skill_lib.openclaw.worker.host import Message
from skill_lib.store.host import SILENT_REPLIES, Turn
from skill_lib.store.limits import BRIEF_CHARS
from skill_lib.store.state import FaultKind
from skill_lib.store.words import LANGUAGES, Words
from skill_lib.text.budget import clip

Answer = Message | Future[Any]  # a future is answered once its work is done

_TASK_MARK = "[Subagent Task]"


def prepare(agent: Agent, event: Event) -> Answer:
    """The host is about to read MEMORY.md."""
    speaker = agent.audience(event.origin)
    if speaker is Audience.OWNER:
        agent.memory.turns.prepare(_session(agent, event))
    elif speaker is Audience.STRANGER:
        agent.stats.note_stranger(sender_id(event.origin))
        agent.write(agent.stats.save, agent.memory.index_block.withhold, urgent=True)
    return {}


def prompt(agent: Agent, event: Event) -> Answer:
    speaker = agent.audience(event.origin)
    if speaker is Audience.OWNER:
        agent.faults_at_prompt = agent.stats.faults
        session = _session(agent, event)
        given = agent.memory.before_turn(
            event.prompt, session, context=event.context, when=event.sent, source=_source(event)
        )
        if agent.stats.faults != agent.faults_at_prompt:
            agent.later()
        return {"system": given.system, "beside": given.beside}
    if speaker is Audience.SUBAGENT and event.spawner and agent.audience(event.spawner) is Audience.OWNER:
        return _for_subagent(agent, event)
    if speaker is Audience.STRANGER:
        agent.stats.turn_skipped(sender_id(event.origin))
        agent.later()
    return {}


def blocked(agent: Agent, event: Event) -> Answer:
    """The host drops our prompt hook, so the plugin queues the warnings for the turn in another way."""
    if agent.audience(event.origin) is not Audience.OWNER:
        return {}
    agent.stats.fail(FaultKind.BLOCKED)
    notice = agent.memory.turns.take_warnings()
    agent.later()
    return {"beside": notice}


def finish(agent: Agent, event: Event) -> Answer:
    owners = agent.owners()
    if audience(event.origin, owners) is not Audience.OWNER:
        return {}
    # A new worker is handed the turns that the last one did not store; their sessions may be over.
    session = agent.memory.turns.sessions.get(event.origin.session_key)
    name = event.origin.session_key if session and session.started == event.started else None
    turns = _exchanges(event, owners)
    calls = event.calls if _nobody_else_joined(event, owners) else []
    for turn in turns:
        agent.memory.after_turn(
            turn.text,
            turn.reply,
            name,
            when=turn.when,
            source=turn.source,
            served=event.served,
            tool_calls=calls if turn is turns[-1] else (),
        )
    faults = agent.faults_at_prompt
    return agent.later(
        lambda: agent.stats.turn_served(well=event.served and agent.stats.faults == faults),
        agent.notes_changed.set,
    )


def tool(agent: Agent, event: Event) -> Answer:
    """An empty answer is a refusal."""
    return (
        agent.use_tool(event.tool, event.arguments, event.began) if _is_the_owner_alone(agent, event) else {}
    )


def failed(agent: Agent, event: Event) -> Answer:
    """A call of another tool has failed, and the model is about to read why."""
    if not _is_the_owner_alone(agent, event):
        return {}
    return {"text": agent.memory.turns.after_failure(event.calls[0])}


def compaction(agent: Agent, event: Event) -> Answer:
    agent.memory.turns.before_compaction(event.origin.session_key)
    return agent.later()


def end(agent: Agent, event: Event) -> Answer:
    if agent.memory.turns.sessions.get(event.origin.session_key):
        agent.memory.end_session(event.origin.session_key)
        agent.later(partial(agent.reflect, agent.workspace.now()))
    return agent.later(agent.notes_changed.set)


def command(agent: Agent, event: Event) -> Message:
    """`/memory`: whether memory is working, told with no model turn."""
    say = agent.workspace.words_or_default.say
    if agent.audience(event.origin) is not Audience.OWNER:
        return {"text": say("hooks.your_id", id=sender_id(event.origin))}
    facts: list[str] = []
    with agent.guarded():
        facts = _status_facts(agent)
    fault = agent.stats.state.last_fault
    lines = [say("hooks.status_fault"), str(fault)] if fault else [say("hooks.status_on")]
    return {"text": "\n".join([*lines, *(f"- {fact}" for fact in facts)])}


def command_before_setup(event: Event) -> Message:
    """No language has been chosen yet."""
    from_owner = audience(event.origin, host_owner_ids()) is Audience.OWNER
    key = "hooks.status_off" if from_owner else "hooks.your_id"
    return {"text": "\n".join(Words(lang).say(key, id=sender_id(event.origin)) for lang in LANGUAGES)}


def check(agent: Agent, _: Event) -> Message:
    """Set-up's self-test. It builds the brief as a turn would, and does not count as one."""
    is_built = False
    with agent.guarded():
        is_built = bool(agent.memory.brief())
    fault = None if is_built and agent.is_allowed else agent.stats.state.last_fault
    return {"ok": is_built, "fault": fault and {"cause": fault.cause, "fix": fault.fix}}


HANDLERS: dict[str, Callable[[Agent, Event], Answer]] = {
    "prepare": prepare,
    "prompt": prompt,
    "blocked": blocked,
    "turn": finish,
    "tool": tool,
    "failed": failed,
    "compaction": compaction,
    "end": end,
    "command": command,
    "check": check,
}


def _is_the_owner_alone(agent: Agent, event: Event) -> bool:
    owners = agent.owners()
    return audience(event.origin, owners) is Audience.OWNER and _nobody_else_joined(event, owners)


def _nobody_else_joined(event: Event, owners: list[str]) -> bool:
    return all(not other.chat_type and is_from_owner(other, owners) for other in event.joined)


def _session(agent: Agent, event: Event) -> str:
    """`/new` keeps a session's key, and changes only when it started."""
    agent.memory.turns.sessions.follow(event.origin.session_key, event.started, event.compactions)
    return event.origin.session_key


def _source(event: Event) -> str:
    return event.origin.channel or "terminal"


def _for_subagent(agent: Agent, event: Event) -> Message:
    brains = agent.memory.brains
    # The host's preamble is no part of the task; a later message to the sub-agent has it in its context.
    tasks = [text.rpartition(_TASK_MARK)[2] for text in (event.prompt, event.context) if _TASK_MARK in text]
    task = tasks[0].partition("\n\nBegin. Execute")[0] if tasks else event.prompt
    brain = brains.named_in(event.label, task)
    return {"system": brains.context(brain, task)} if brain else {}


def _exchanges(event: Event, owners: list[str]) -> list[Turn]:
    """The turn, and the owner's messages that joined it. Anyone else's, and the answer to it, are dropped."""
    text, said = event.prompt, event.said
    if said and said[0].role == "user" and not said[0].author:
        # The host adds to one of the two for the model: to the prompt, or under a CLI backend to its record.
        text, said = min(said[0].text, text, key=len), said[1:]
    turns, is_owners = [Turn(text, event.sent, source=_source(event))], True
    for message in said:
        if message.role == "assistant":
            if is_owners and message.text.strip() not in ("", *SILENT_REPLIES):
                turns[-1] = turns[-1]._replace(reply=message.text)
        elif message.author:
            is_owners = is_from_owner(message.author, owners)
            if is_owners:
                turns.append(Turn(message.text, message.when, source=message.author.channel or "terminal"))
    return turns


def _status_facts(agent: Agent) -> list[str]:
    say, memory, state, config = agent.workspace.say, agent.memory, agent.stats.state, agent.workspace.config
    tasks = memory.handoffs.tasks()
    newest = clip(flatten(memory.handoffs.subject(tasks[0])), 60) if tasks else ""
    mode = "resting" if agent.is_resting else "standard" if agent.embedder() else "edge"
    last = state.last_turn and f"{agent.workspace.local(state.last_turn):%Y-%m-%d %H:%M}"
    switches = {k: say("hooks.on" if config[f"{k}.enabled"] else "hooks.off") for k in ("capture", "log")}
    facts = [
        say("hooks.status_tasks", count=len(tasks), newest=newest) if tasks else say("hooks.status_no_task"),
        say("hooks.status_brief", size=len(memory.brief()), limit=BRIEF_CHARS),
        say(f"hooks.status_recall_{mode if config['recall.enabled'] else 'off'}"),
        say("hooks.status_keeping", **switches),
        say("hooks.status_last_turn", time=last) if last else say("hooks.status_no_turn"),
    ]
    if senders := ", ".join(strangers_seen(agent.workspace)[-3:]):
        facts.append(say("hooks.status_skipped", count=state.skipped_direct_turns, senders=senders))
    return facts
