import json
from datetime import datetime, timezone

import pytest

from skill_lib.notes.core import CHECKPOINT, PINNED
from skill_lib.store.errors import OverLimit

HOMES = {
    "error": ".learnings/ERRORS.md",
    "learning": ".learnings/LEARNINGS.md",
    "feature": ".learnings/FEATURE_REQUESTS.md",
    "preference": "memory/preferences.md",
    "instruction": "memory/preferences.md",
    "Entity": "memory/entities.md",
    "decision": "memory/decisions.md",
    "架构": "memory/observations.md",
}


@pytest.mark.parametrize(("tag", "home"), HOMES.items())
def test_a_fact_has_one_home_and_a_repeat_is_not_stored(memory, snapshot, tag, home):
    assert memory.observe("The bank file is GBK.", tag).added
    assert not memory.observe("the bank  file is ＧＢＫ", tag).added
    assert {path for path, data in snapshot().items() if b"bank file" in data} - {"MEMORY.md"} == {home}


def test_the_older_skills_line_formats_are_kept(memory, root):
    memory.decisions.log("Ship the API first.", "master")
    memory.observe("The bank file is GBK.")
    assert (
        (root / "memory/decisions.md")
        .read_text()
        .endswith("- [2026-03-04 09:15] [master] Ship the API first.\n")
    )
    assert "- [2026-03-04 09:15] **[insight]** The bank" in (root / "memory/observations.md").read_text()


def test_a_note_at_half_past_midnight_in_shanghai_lands_on_that_day(memory, clock):
    clock.now = datetime(2026, 3, 4, 16, 30, tzinfo=timezone.utc)
    memory.decisions.log("Late")
    assert memory.decisions.latest()[0].when == datetime(2026, 3, 5, 0, 30)
    assert memory.observe("Late", "error").id == "ERR-20260305-001"
    memory.handoffs.write("Late")
    assert memory.workspace.path("memory/handoffs/2026-03-05.md").exists()


def test_decisions_are_listed_by_date_and_searched(run, write):
    write(
        "memory/decisions.md", "- [2026-03-09] 改用 Zola\n- [2026-03-01] Use Hugo\n- [2026-03-05] Drop RSS\n"
    )

    def texts(*arguments):
        return [entry["text"] for entry in json.loads(run("decision", *arguments, "--json").stdout)]

    assert texts("list", "--last", "2") == ["Drop RSS", "改用 Zola"]
    assert texts("list", "--as-of", "2026年3月5日") == ["Use Hugo", "Drop RSS"]
    assert texts("search", "HUGO") == ["Use Hugo"]


ERRORS = """# Errors

```
## [ERR-YYYYMMDD-XXX] sample
## [ERR-20200101-001] sample
```

## [ERR-20260301-A7B] export

**Status**: Resolved

### Summary
Export needs --headless.

### Metadata
- Recurrence-Count: 2

---

## 2026/3/2 部署
忘了跑迁移。
"""


def test_a_repeated_error_is_counted_and_reopened(memory, write):
    note = write(".learnings/ERRORS.md", ERRORS)
    assert "headless" not in memory.brief()
    assert memory.observe("Export needs --headless", "error").id == "ERR-20260301-A7B"
    assert "[ERR-20260301-A7B ×3] Export needs --headless." in memory.brief()
    assert "sample" not in memory.brief()
    assert note.read_text("utf-8").count("headless") == 1


def test_the_same_message_read_again_is_not_a_recurrence(memory, clock):
    for _ in range(2):
        memory.record("Wrong branch", "error", when=clock.now, source="chat:1")
    assert memory.learnings.entries("error")[0].recurrences == 1


def test_resolve_closes_a_formal_or_a_free_form_entry(memory, run, write):
    write(".learnings/ERRORS.md", ERRORS)
    new_id = memory.observe("Wrong branch", "error").id
    assert "[ERRORS.md:20] 2026/3/2 部署: 忘了跑迁移。" in memory.brief()
    run("resolve", new_id.lower())
    run("resolve", "ERRORS.md:20")
    assert "Unresolved" not in memory.brief()
    assert "ERR-1" in run("resolve", "ERR-1", code=1).stderr


@pytest.mark.parametrize("text", ["## [ERR-20260101-009] x", "---", "**Status**: resolved", "```", "1. one"])
def test_an_errors_text_is_only_its_text(memory, text):
    memory.observe(text, "error")
    assert [(error.summary, error.is_open) for error in memory.learnings.entries("error")] == [(text, True)]


def test_core_archives_only_our_unpinned_entries_to_make_room(memory, write, root):
    note = write("memory/core.md", "- 手写的一条\r\n")
    memory.core.add("Allergic to peanuts", PINNED)
    facts = [f"Fact {number} " + "x" * 150 for number in range(20)]
    archived = [old for fact in facts for old in memory.core.add(fact).archived]
    assert note.stat().st_size < 2048
    assert note.read_bytes().startswith("- 手写的一条\r\n- [2026-03-04] [pinned] Allergic".encode())
    assert sorted(archived + [fact for fact in facts if memory.core.holds(fact)]) == sorted(facts)
    assert all(fact in (root / "memory/archive/from/core.md").read_text() for fact in archived)


def test_core_refuses_when_there_is_no_room_to_make(memory, snapshot):
    memory.core.add("y" * 1900)
    before = snapshot()
    for text, tag in (("z" * 2100, PINNED), ("z" * 200, CHECKPOINT)):
        with pytest.raises(OverLimit, match="must stay under 2,048"):
            memory.core.add(text, tag)
    assert snapshot() == before


def test_working_memory_is_set_added_to_and_cleared(memory, run):
    run("working-memory", "set", "Launch week")
    run("working-memory", "update", "-", stdin="只修 bug\r\n## not a section")
    assert run("working-memory", "show").stdout == (
        "# Working Memory\n\nUpdated: 2026-03-04 09:15\n\nLaunch week\n\n"
        "## [2026-03-04 09:15]\n只修 bug\n\\## not a section\n"
    )
    run("working-memory", "clear")
    assert "Working memory" not in memory.brief()


@pytest.mark.parametrize("status", ["resolved", "已解决"])
def test_an_error_that_recurs_is_reopened_in_either_language(memory, write, status):
    write(".learnings/ERRORS.md", f"## [ERR-20260101-001] Export hangs\n**Status**: {status}\n")

    memory.observe("Export hangs", "error")

    assert [(lesson.is_open, lesson.recurrences) for lesson in memory.errors.entries()] == [(True, 2)]
