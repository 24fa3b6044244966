import json
import re

import pytest

from skill_lib.capture.facts import take_turns
from skill_lib.notes.entries import fingerprint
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
    turn = Turn(f"Remember that {OLD}", clock.now, reply="Noted: port 5433. Next step: restart it.")
    memory.after_turn(turn.text, turn.reply)
    assert "5433" in memory.handoffs.tasks()[0].name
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


@pytest.mark.parametrize("new", ["Database: MySQL", "MySQL"])
def test_the_same_line_in_another_brain_is_another_fact(memory, run, new):
    for name in ("shop", "blog"):
        memory.brains.set(name, "Database", "Postgres")
    hits = {hit.source: hit.id for hit in memory.search("Database Postgres")}
    assert len(hits) == 2

    run("correct", hits["memory/projects/shop.md"], new)

    assert "## Database: MySQL\n" in memory.brains.inject("shop", "Migrate")
    assert [hit.source for hit in memory.search("Postgres") if "Postgres" in hit.content] == [
        "memory/projects/blog.md"
    ]
    assert "MySQL" not in memory.brains.inject("blog", "Migrate")
    for value in ("SQLite", "Postgres"):
        memory.brains.set("shop", "Database", value)
        assert re.findall("MySQL|SQLite|Postgres", memory.brains.inject("shop", "Migrate")) == [value]


@pytest.mark.parametrize("value", ["SQLite", "Postgres"])
def test_a_brain_that_the_first_release_corrected_takes_a_new_value(memory, write, value):
    write("memory/projects/shop.md", "# shop\n## Database: Postgres\n- Runs on MySQL now\n")
    record = {"old": [fingerprint("Database: Postgres")], "new": fingerprint("Runs on MySQL now")}
    write(".memory-system/corrections.jsonl", json.dumps(record | {"at": "2026-03-01T09:00:00+08:00"}) + "\n")
    assert "Postgres" not in memory.brains.inject("shop", "Migrate")

    memory.brains.set("shop", "Database", value)

    assert re.findall("MySQL|SQLite|Postgres", memory.brains.inject("shop", "Migrate")) == [value]


def test_a_field_belongs_to_its_section_also_once_archived(memory, run, write):
    write("memory/2026-01-05.md", "## alpha\n- Port: 8080\n## beta\n- Port: 8080\n")
    assert len(memory.search("port 8080")) == 2

    assert "2026-01-05.md:4" in run("correct", "memory/2026-01-05.md:2", "alpha listens on 9090").stderr
    run("archive", "--execute")

    assert [hit.heading for hit in memory.search("8080")] == ["beta"]


@pytest.mark.parametrize("command", [["observe"], ["observe", "-t", "error"], ["core", "add"]])
@pytest.mark.parametrize(
    "texts",
    [
        ("2026-03-04 dentist appointment", "2026-05-09 dentist appointment"),
        ("[2026-03-04] dentist appointment", "[2026-05-09] dentist appointment"),
        ("2026年3月4日 dentist 复诊", "2026年5月9日 dentist 复诊"),
        ("2026-03-04 [Ann] dentist", "2026-03-04 [Bob] dentist"),
        ("1) dentist appointment", "2) dentist appointment"),
    ],
)
def test_what_differs_only_at_its_start_is_no_repeat(memory, run, command, texts):
    assert ["Already" in run(*command, text).stdout for text in texts * 2] == [False, False, True, True]
    first, second = (
        next(h for h in memory.search("dentist", 9) if h.content.endswith(text)) for text in texts
    )

    run("correct", first.id, "The optician instead")

    assert second.id in [hit.id for hit in memory.search("dentist", 9)]
    assert texts[0] not in memory.wake() + "".join(hit.content for hit in memory.search("dentist", 9))


def test_hand_written_lines_of_two_days_are_two_facts(memory, run, write):
    write("memory/health.md", "- 2026-01-04 dentist appointment\n- 2026-02-09 dentist appointment\n")
    assert len(memory.search("dentist")) == 2
    run("correct", "memory/health.md:1", "2026-01-05 optician appointment")
    assert [hit.line for hit in memory.search("dentist", source="health")] == [2]
