import json

import pytest

from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn

OLD, NEW = "The staging database runs on port 5433", "The staging database runs on port 6543"


def seen(memory):
    hits = " ".join(hit.content for hit in memory.search("staging database port", 20))
    return hits + memory.wake() + memory.recall("which port does the staging database run on?")


def correct(memory, run, text=NEW, source=None):
    run("correct", memory.search("staging database port", source=source)[0].id, text)


@pytest.mark.parametrize(
    ("command", "home"),
    [
        (["decision", "log"], "memory/decisions.md"),
        (["observe"], "memory/observations.md"),
        (["observe", "-t", "instruction"], "memory/preferences.md"),
        (["observe", "-t", "error"], ".learnings/ERRORS.md"),
        (["core", "add"], "memory/core.md"),
    ],
)
def test_the_old_line_stays_but_only_the_new_is_given(memory, run, root, command, home):
    run(*command, OLD)
    correct(memory, run)
    assert "5433" not in seen(memory)
    assert "6543" in seen(memory)
    assert all(text in (root / home).read_text() for text in (OLD, NEW))


def test_the_message_and_the_handoff_that_told_it_are_superseded_too(memory, run, clock):
    turn = Turn(f"Remember that {OLD}", clock.now, reply="Noted: port 5433.")
    take_turns(memory, [turn])
    memory.handoffs.note_turn(turn.text, turn.reply)
    memory.handoffs.file_open()
    clock.advance(days=1)
    correct(memory, run, source="conversations")
    take_turns(memory, [turn])
    assert "5433" not in seen(memory)


def test_a_sub_agent_gets_the_new_fact(memory, run):
    memory.brains.set("shop", "Database", OLD)
    correct(memory, run)
    assert memory.brains.inject("shop", "Migrate").count("port") == 1
    assert "6543" in memory.brains.inject("shop", "Migrate")


def test_as_of_shows_what_was_held_then(memory, run, clock):
    memory.decisions.log(OLD, "master")
    clock.advance(days=10)
    correct(memory, run)
    for day, held in (("2026-03-05", OLD), ("2026-03-20", NEW)):
        decisions = json.loads(run("decision", "list", "--as-of", day, "--json").stdout)
        assert [(entry["text"], entry["tag"]) for entry in decisions] == [(held, "master")]
        (hit,) = json.loads(run("search", "staging database", "--as-of", day).stdout)
        assert hit["content"].endswith(held)


@pytest.mark.parametrize("way_back", ["undo", "correct", "observe"])
def test_the_old_fact_can_hold_again(memory, run, way_back):
    memory.observe(OLD)
    correct(memory, run)
    if way_back == "correct":
        correct(memory, run, OLD)
    else:
        run(*{"undo": ["undo"], "observe": ["observe", OLD]}[way_back])
    assert "5433" in seen(memory)


def test_a_hand_written_note_is_not_edited(memory, run, write):
    note = write("memory/2026-01-05.md", f"- {OLD}\n")
    correct(memory, run)
    assert note.read_text() == f"- {OLD}\n"
    assert "5433" not in seen(memory)


def test_a_corrected_parent_bullet_is_not_shown_above_its_children(memory, run, write):
    write("memory/2026-03-01.md", f"- {OLD}\n  - ask Ada before restarting it\n")
    run("correct", "memory/2026-03-01.md:1", NEW)

    assert "5433" not in seen(memory) + memory.search("ask Ada before restarting")[0].heading
