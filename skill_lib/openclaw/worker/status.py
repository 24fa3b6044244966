"""`/memory` and set-up's self-test: whether memory is working, told with no model turn."""

from skill_lib.notes.entries import flatten
from skill_lib.openclaw.audience import Audience, audience, host_owner_ids, sender_id
from skill_lib.openclaw.worker.agent import Agent
from skill_lib.openclaw.worker.hooks import Event, Message
from skill_lib.store.limits import BRIEF_CHARS
from skill_lib.store.words import LANGUAGES, Words
from skill_lib.text.budget import clip


def command(agent: Agent, event: Event) -> Message:
    if agent.audience(event.origin) is not Audience.OWNER:
        return {"text": agent.workspace.words_or_default.say("hooks.your_id", id=sender_id(event.origin))}
    say = agent.workspace.words_or_default.say
    facts: list[str] = []
    with agent.guarded():
        facts = _facts(agent)
    fault = agent.stats.state.last_fault
    lines = [say("hooks.status_fault"), str(fault)] if fault else [say("hooks.status_on")]
    return {"text": "\n".join([*lines, *(f"- {fact}" for fact in facts)])}


def command_before_setup(event: Event) -> Message:
    """No language has been chosen yet."""
    is_owner = audience(event.origin, host_owner_ids()) is Audience.OWNER
    key = "hooks.status_off" if is_owner else "hooks.your_id"
    return {"text": "\n".join(Words(lang).say(key, id=sender_id(event.origin)) for lang in LANGUAGES)}


def check(agent: Agent, _: Event) -> Message:
    """It builds the brief as a turn would, and does not count as one."""
    is_built = False
    with agent.guarded():
        is_built = bool(agent.memory.brief())
    fault = None if is_built and agent.is_allowed else agent.stats.state.last_fault
    return {"ok": is_built, "fault": fault and {"cause": fault.cause, "fix": fault.fix}}


def _facts(agent: Agent) -> list[str]:
    say, memory, state, config = agent.workspace.say, agent.memory, agent.stats.state, agent.workspace.config
    tasks = memory.handoffs.tasks()
    newest = clip(flatten(memory.handoffs.subject(tasks[0])), 60) if tasks else ""
    mode = "resting" if agent.is_resting else "standard" if agent.embedder() else "edge"
    last = state.last_turn and f"{agent.workspace.local(state.last_turn):%Y-%m-%d %H:%M}"
    facts = [
        say("hooks.status_tasks", count=len(tasks), newest=newest) if tasks else say("hooks.status_no_task"),
        say("hooks.status_brief", size=len(memory.brief()), limit=BRIEF_CHARS),
        say(f"hooks.status_recall_{mode if config['recall.enabled'] else 'off'}"),
        say("hooks.status_keeping", **{k: _on_or_off(agent, f"{k}.enabled") for k in ("capture", "log")}),
        say("hooks.status_last_turn", time=last) if last else say("hooks.status_no_turn"),
    ]
    if senders := ", ".join(state.skipped_senders[-3:]):
        facts.append(say("hooks.status_skipped", count=state.skipped_direct_turns, senders=senders))
    return facts


def _on_or_off(agent: Agent, setting: str) -> str:
    return agent.workspace.words_or_default.say(
        "hooks.on" if agent.workspace.config[setting] else "hooks.off"
    )
