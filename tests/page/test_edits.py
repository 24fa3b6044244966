"""Edits on rows that people wrote by hand, without a browser."""

from datetime import datetime

import pytest

from skill_lib import MemorySystemError
from skill_lib.page import Page


@pytest.fixture
def edit(memory):
    def post(action, fact=None, **form):
        named = {"id": fact.id, "version": fact.version} if fact else {}
        answer = Page(memory, "token").post("known", {}, {"action": action, **named, **form})
        assert answer.status == 200, answer.body.partition('id="notice"')[2][:400]
        return answer.body

    return post


def people(memory):
    return {fact.text: fact for fact in memory.insight.overview().listing("entities", 0, 20).facts}


def test_a_line_is_shown_and_pinned_with_its_heading(memory, write, edit):
    write("memory/entities.md", "# People\n## Marguerite\n- likes tulips\n## Hank\n- likes tulips\n")
    edit("pin", people(memory)["Hank: likes tulips"])

    assert {text: fact.is_pinned for text, fact in people(memory).items()} == {
        "Marguerite: likes tulips": False,
        "Hank: likes tulips": True,
    }


def test_a_corrected_table_row_leaves_the_page(memory, write, edit):
    write("memory/entities.md", "# People\n| Who | Phone |\n|---|---|\n| Zelda | 555-0101 |\n")
    edit("correct", people(memory)["Zelda | 555-0101"], text="Zelda | 555-0199")

    assert [text for text in people(memory) if "Zelda" in text] == ["Zelda | 555-0199"]


def test_no_correction_is_offered_where_it_would_not_hold(memory, write):
    write("USER.md", "- Plays the cello\n")
    write("memory/2026-03-04.md", "- [ ] return the ladder by 2026-03-09\n")
    shown = Page(memory, "token").get("known", {}).body

    assert "cello" in shown and "ladder" in shown and 'value="correct"' not in shown


@pytest.mark.parametrize("text", ["Call about the March 5 invoice", "Prepare for Monday", "买明天的火车票"])
def test_an_event_keeps_the_words_that_name_another_day(memory, edit, text):
    edit("add_event", text=text, day="2026-03-10")
    assert [(event.when, event.text) for event in memory.agenda(30)] == [("2026-03-10", text)]

    edit("move", memory.insight.overview().events()[0][1], day="2026-03-12")
    assert [(event.when, event.text) for event in memory.agenda(30)] == [
        ("2026-03-12", f"{text} (2026-03-12)")
    ]


def test_an_event_of_several_days_keeps_its_length(memory, write, edit):
    write("memory/agenda.md", "- 2026-03-15 to 2026-03-18 Branson trip\n")
    edit("move", memory.insight.overview().events()[0][1], day="2026-03-20")

    ((event, fact),) = memory.insight.overview().events()
    assert (event.when, fact.text) == ("2026-03-20 – 2026-03-23", "Branson trip")


def test_a_tasks_deadline_moves_with_its_task_and_is_not_cancelled(memory, talk):
    talk("I need to renew my passport by Friday")
    with pytest.raises(MemorySystemError, match="deadline of a task"):
        memory.reschedule(memory.insight.overview().events()[0][1].id, None)

    memory.reschedule(memory.insight.overview().events()[0][1].id, datetime(2026, 3, 12))
    assert [event.when for event in memory.agenda(30)] == ["2026-03-12"]
    assert "2026-03-12" in memory.handoffs.tasks()[0].name


def test_the_owner_is_told_that_a_secret_was_not_kept(memory, edit):
    assert "was not kept" in edit("add", text="The wifi password is hunter2hunter2")
