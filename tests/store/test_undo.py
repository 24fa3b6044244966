import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_lib.store import edits, limits
from skill_lib.store.errors import Conflict, NotFound

LINES = st.lists(st.sampled_from(["\n", "a\n", "b\n", "c\n", "d\n", "e\n"]), max_size=14)


@given(LINES, LINES)
def test_any_edit_can_be_taken_back(old, new):
    assert edits.take_back(new, edits.between(old, new)) == old


def test_undo_goes_further_back_each_time(memory, snapshot):
    states = [snapshot()]
    for text in ("one", "two"):
        memory.observe(text, "preference")
        states.append(snapshot())
    for state in reversed(states[:-1]):
        memory.undo()
        assert snapshot() == state


def test_undo_keeps_what_the_owner_wrote_since(memory, root):
    memory.decisions.log("Ours")
    note = root / "memory/decisions.md"
    note.write_bytes(b"On top\n" + note.read_bytes() + b"- Below\n")
    memory.undo()
    assert [entry.text for entry in memory.decisions.latest()] == ["Below"]
    assert note.read_text().startswith("On top\n")


def test_undo_refuses_lines_that_have_changed_and_an_id_goes_past_them(memory, root, snapshot):
    memory.observe("An older fact")
    memory.decisions.log("Use Hugo")
    note = root / "memory/decisions.md"
    note.write_bytes(note.read_bytes().replace(b"Hugo", b"Zola"))
    before = snapshot()
    with pytest.raises(Conflict, match=r"decisions\.md have changed since.*undo --id"):
        memory.undo()
    assert snapshot() == before
    memory.undo(record_id=list(memory.workspace.writer.journal.records())[1].id)
    assert memory.observations.entries() == []


def test_undoing_init_leaves_the_workspace_as_it_was(run, write, snapshot):
    write("MEMORY.md", "# Mine\r\n- no final line end")
    before = snapshot()
    run("init")
    run("undo")
    assert snapshot() == before
    assert "no such change" in run("undo", code=1).stderr


def test_a_handoff_can_be_undone_after_later_turns(memory):
    memory.handoffs.write("Drafted", "Write the report", "Send it")
    memory.handoffs.write("Sent to the wrong person", "Write the report")
    memory.after_turn("Write the report's appendix too", "On it.")
    assert memory.handoffs.tasks()[0].since
    memory.undo()
    assert memory.handoffs.tasks()[0].progress.text == "Drafted"


def test_the_journal_keeps_thirty_days(memory, clock):
    memory.observe("old")
    clock.advance(days=31)
    memory.observe("new")
    memory.undo()
    with pytest.raises(NotFound):
        memory.undo()


def test_the_journal_keeps_a_bounded_number_of_changes(memory, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_RECORDS", 5)
    for number in range(12):
        memory.observe(f"fact {number}")
    assert len(list(memory.workspace.writer.journal.records())) == 5
