from datetime import timedelta

import pytest


def turn(memory, text, reply="Next step: check it."):
    memory.before_turn(text)
    memory.after_turn(text, reply)


def test_a_move_to_the_west_keeps_the_order_of_decisions_and_tasks(memory, clock):
    for zone, word in (
        ("Asia/Shanghai", "first"),
        ("America/Los_Angeles", "second"),
        ("Pacific/Honolulu", "third"),
    ):
        memory.configure("timezone", zone)
        memory.decisions.log(word)
        memory.observe(word, "error")
        memory.handoffs.write("begun", word)
        clock.advance(hours=1)
    clock.advance(days=3)

    assert [entry.text for entry in memory.decisions.latest()] == ["first", "second", "third"]
    assert [task.name for task in memory.handoffs.tasks()] == ["third", "second", "first"]
    errors = memory.brief().partition("errors")[2]
    assert errors.index("third") < errors.index("second") < errors.index("first")


@pytest.mark.parametrize("days", [365, 3650, -365])
def test_one_turn_by_a_wrong_clock_deletes_nothing_and_leads_nothing(memory, clock, write, told, days):
    write("memory/2026-03-03.md", "- yesterday\n")
    memory.decisions.log("before")
    turn(memory, "Please migrate the shop database", "The dump is made. Next step: load it.")
    records = {record.id for record in memory.history()}

    clock.advance(days=days)
    turn(memory, "Draft the newsletter for spring")
    memory.decisions.log("during")
    memory.observe("An error during", "error")
    assert "memory/2026-03-03.md" not in memory.archive_old(execute=True).notes
    assert "set the clock right" in told("health")["checks"][1]["fix"]
    clock.advance(days=-days, hours=2)
    memory.handoffs.write("begun", "Tax return")
    memory.decisions.log("after")
    memory.observe("An error after", "error")

    assert records <= {record.id for record in memory.history()}
    assert any("The dump is made" in entry.text for _, _, entry in memory.conversation.lines())
    tasks = [task.name for task in memory.handoffs.tasks()]
    assert tasks[0] == "Tax return" and "Please migrate the shop database" in tasks
    assert memory.decisions.latest()[-1].text == "after"
    assert memory.brief().index("An error after") < memory.brief().index("An error during")

    clock.advance(days=40)
    memory.decisions.log("later")
    memory.handoffs.close_idle()
    assert memory.handoffs.tasks() == []
    assert not records & {record.id for record in memory.history()}


def test_a_long_absence_is_believed_after_a_day(memory, clock):
    memory.decisions.log("before")
    clock.advance(days=200)
    memory.decisions.log("back")
    assert clock.now - memory.workspace.timeline.settled() == timedelta(days=200)
    clock.advance(days=1)
    memory.decisions.log("still here")
    assert memory.workspace.timeline.settled() == clock.now
    assert len(memory.history()) == 2


def test_a_clock_that_was_believed_and_then_set_right_expires_nothing_new(memory, clock):
    for days in (365, 2, -367):
        clock.advance(days=days)
        memory.decisions.log(f"after {days} days")
    memory.handoffs.write("begun", "Tax return")
    memory.handoffs.close_idle()
    assert [task.name for task in memory.handoffs.tasks()] == ["Tax return"]
    assert [record.label for record in memory.history(2)] == ["handoff write", "decision log"]
