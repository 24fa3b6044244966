"""A turn as any host drives it, through `Memory` alone."""

import json
import shutil

import pytest

from skill_lib import Given, Memory, MemorySystemError

BOILER = "What is the boiler's reset code?"
GREETING = "I remember you, Lin"


def turn(memory, prompt, reply="Done.", session="s1"):
    given = memory.before_turn(prompt, session=session)
    memory.after_turn(prompt, reply, session=session)
    return given


def every_file(root):
    files = (path for path in root.rglob("*") if path.is_file() and "cache" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def boiler(write):
    write("memory/2026-01-05.md", "- The boiler's reset code is F22\n")


def test_a_turn_is_logged_captured_and_tracked_when_after_turn_returns(memory, root):
    turn(memory, "Plan the orchard irrigation", "Mapped the rows. Next step: size the pump.")
    turn(memory, "Remember that I am allergic to peanuts", "Noted.")

    log = (root / ".memory-system/conversations/2026-03-04.md").read_text("utf-8")
    assert "[2026-03-04 09:15] [owner] Plan the orchard" in log and "[assistant] Mapped the rows" in log
    assert any("peanuts" in hit.content for hit in memory.search("allergic", source="memory/"))
    assert [(task.name, task.heard_next) for task in memory.handoffs.tasks()] == [
        ("Plan the orchard irrigation", "size the pump")
    ]


def test_the_next_conversation_gets_the_task_the_greeting_and_recall(memory, boiler):
    turn(memory, "Plan the orchard irrigation", "Next step: size the pump.")
    memory.end_session("s1")

    given = memory.before_turn(BOILER, session="s2")

    assert isinstance(given, Given)
    assert given.system.startswith("<memory-brief>") and "size the pump" in given.system
    assert f"{GREETING}; we were doing: Plan the orchard irrigation" in given.beside
    assert "F22" in given.beside.partition("<recalled-notes>")[2].partition("</recalled-notes>")[0]
    assert "orchard" in memory.handoffs.history()[0].name


def test_each_conversation_is_greeted_once_even_across_processes(memory, root, clock):
    assert GREETING in turn(memory, "hello").beside
    assert GREETING not in turn(memory, "hello").beside

    with Memory(root, clock=clock) as later:
        assert GREETING not in turn(later, "hello").beside
        assert GREETING in turn(later, "hello", session="s2").beside
    turn(memory, "hello", session="s3")

    with Memory(root, clock=clock) as last:
        assert not any(GREETING in last.preview("hello", name).beside for name in ("s1", "s2", "s3"))


def test_a_name_starts_a_new_conversation_once_its_last_has_ended(memory):
    turn(memory, "hello")
    memory.end_session("s1")

    assert GREETING in turn(memory, "hello").beside


def test_a_greeting_that_the_model_did_not_get_is_given_again(memory):
    memory.before_turn("hello")
    memory.after_turn("hello", "", served=False)

    assert GREETING in memory.before_turn("hello").beside


def test_the_brief_stays_the_same_until_a_command_changes_it(memory):
    first = turn(memory, "Plan the orchard irrigation").system
    assert turn(memory, "Draft the letter to the bank").system == first

    memory.core.add("The safe is behind the drawer")

    assert "The safe" in turn(memory, "hello").system


def test_recall_leaves_out_what_the_model_has_before_it(memory, boiler):
    turn(memory, "hello", "The boiler's reset code is F22")

    assert "F22" not in memory.preview(BOILER, "s1").beside
    assert "F22" in memory.preview(BOILER, "s1", context="They trimmed it.").beside
    assert "F22" in memory.preview(BOILER, "s2").beside


def test_a_message_keeps_its_own_time_and_channel(memory, root, clock):
    memory.after_turn("Fix the gate", "Fixed.", when=clock().replace(day=3), source="sms")

    log = (root / ".memory-system/conversations/2026-03-03.md").read_text("utf-8")
    assert "[2026-03-03 09:15] [owner] Fix the gate <!-- source: sms #" in log


def test_a_fault_is_told_beside_the_prompt_once_and_is_not_raised(memory, write, boiler):
    write("memory/old.md", "旧笔记".encode("gbk"))

    told = turn(memory, BOILER).beside

    assert "memory/old.md is not UTF-8" in told and "F22" in told
    assert "UTF-8" not in turn(memory, "And the boiler's make?").beside


def test_damaged_settings_cost_the_brief_but_not_the_reply(memory, write, snapshot):
    write(".memory-system/config.json", "{oops")
    before = snapshot()

    assert "config.json is damaged" in memory.before_turn("hello").beside
    with pytest.raises(MemorySystemError, match="damaged"):
        memory.after_turn("Remember that I am left-handed", "Noted.")
    assert snapshot() == before


def test_a_spoiled_handoff_is_raised_but_the_turn_is_still_logged(memory, write, root):
    write("memory/current-handoff.md", b"\xff\xfe")

    with pytest.raises(MemorySystemError, match="not UTF-8"):
        memory.after_turn("Plan the orchard irrigation", "Mapped the rows. Next step: size the pump.")

    assert "orchard" in (root / ".memory-system/conversations/2026-03-04.md").read_text("utf-8")


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.before_turn(None),
        lambda memory: memory.before_turn("hello", session=""),
        lambda memory: memory.after_turn("hello", None),
        lambda memory: memory.after_turn("hello", "Hi.", session=7),
        lambda memory: memory.preview("hello", context=["a list"]),
        lambda memory: memory.end_session("x" * 501),
        lambda memory: memory.forget(),
        lambda memory: memory.restore("no such backup.tar.gz"),
    ],
)
def test_bad_input_names_its_cause_and_its_fix(memory, snapshot, call):
    before = snapshot()
    with pytest.raises(MemorySystemError) as raised:
        call(memory)
    assert raised.value.cause and raised.value.fix and snapshot() == before


def test_preview_is_what_before_turn_gives_and_changes_nothing(memory, root, clock, write, boiler):
    """Both a task to be filed and a preference that is not yet in the index are waiting."""
    turn(memory, "Plan the orchard irrigation", "Next step: size the pump.")
    clock.advance(days=15)
    write("memory/preferences.md", "- Answer in short sentences\n")
    before = every_file(root)

    previewed = memory.preview(BOILER, session="s2")

    assert every_file(root) == before
    assert previewed == memory.preview(BOILER, session="s2") == memory.before_turn(BOILER, session="s2")
    assert "F22" in previewed.beside and "orchard" not in previewed.system + previewed.beside
    assert "short sentences" in (root / "MEMORY.md").read_text("utf-8")


def test_a_preference_is_in_the_index_once_its_conversation_ends(memory, root):
    turn(memory, "From now on, always answer in short sentences", "Will do.")
    memory.end_session("s1")

    assert "short sentences" in (root / "MEMORY.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("lang", "in_brief", "recalled"),
    [("en", "in every brief", "it has words of the prompt"), ("zh", "每次简报都有", "含有提问里的词")],
)
def test_the_command_gives_a_reason_for_each_line(memory, run, boiler, lang, in_brief, recalled):
    memory.configure("lang", lang)
    memory.core.add("The safe is behind the drawer")

    plain = run("preview", BOILER).stdout
    lines = run("preview", BOILER, "--why").stdout.splitlines()
    data = json.loads(run("preview", BOILER, "--why", "--json").stdout)

    def reason_for(text):
        return next(lines[at + 1] for at, line in enumerate(lines) if text in line)

    assert "The safe" in plain and "F22" in plain and "↳" not in plain
    assert in_brief in reason_for("The safe") and "memory/core.md" in reason_for("The safe")
    assert recalled in reason_for("F22")
    assert (data["system"], data["beside"]) == memory.preview(BOILER)[:2]
    assert len(data["reasons"]) == 3  # with the greeting
    assert all(reason["line"] in data["system"] + data["beside"] for reason in data["reasons"])


def test_the_command_makes_no_workspace(run, root):
    shutil.rmtree(root)

    assert "no folder" in run("preview", BOILER, "--mode", "edge").stderr
    assert not root.exists()


def test_upkeep_needs_only_the_memory(memory, write):
    memory.observe("The blog runs on Hugo")
    assert memory.correct(memory.search("blog")[0].id, "The blog runs on Zola").old == "The blog runs on Hugo"
    assert [fact.text for fact in memory.checkpoint().facts] == ["The blog runs on Zola"]
    assert memory.slim().fits and memory.health().status == "healthy"

    assert memory.forget(match="Zola").lines and memory.search("Zola")
    memory.forget(match="Zola", execute=True)
    assert not memory.search("Zola")
