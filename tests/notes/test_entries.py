from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_lib.notes import blocks
from skill_lib.notes.entries import Entry, entries_of, fingerprint, flatten, format_entry, parse_entry
from skill_lib.notes.lessons import parse_lessons
from skill_lib.notes.tasks import parse_cards
from skill_lib.text import markdown
from skill_lib.text.markdown import lines_of

WHEN = datetime(2026, 3, 4, 9, 15)
PIECES = [
    *"-*#[]【】|:：\\ \n`>",
    "---",
    "```",
    "2026-03-04",
    " 09:15",
    "2026年13月4日",
    "<!--",
    "-->",
    "词",
    "a",
]
PIECES += [
    blocks.BEGIN,
    blocks.END,
    "## Task: ",
    "## [ERR-20260304-001]",
    "**Status**:",
    "**Logged**: 0001-01-01",
]
AWKWARD = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@pytest.mark.parametrize(
    "line",
    [
        "- [2026-03-04 09:15] [master] Ship it.",
        "* [2026/3/4 9:15] **[Master]** Ship it.",
        "• 【2026年3月4日 09：15】【MASTER】Ship it.",
        "1. [2026.03.04T09:15:00+08:00] [master] Ship it.  ",
        "+ **2026-03-04 09:15** [master] Ship it.",
        "2026-03-04 09:15: [master] Ship it.",
    ],
)
def test_an_entry_reads_the_same_however_it_was_typed(line):
    assert parse_entry(line) == Entry("Ship it.", WHEN, "master")


@given(AWKWARD.map(flatten).filter(bool), st.sampled_from([None, "tag"]), st.sampled_from([None, "chat:1"]))
def test_any_text_stays_one_entrys_text(text, tag, source):
    line = format_entry(Entry(text, WHEN, tag, source))
    assert entries_of(line) == [Entry(text, WHEN, tag, source, 1)]
    assert fingerprint(line) == fingerprint(text)


@given(AWKWARD)
def test_the_parsers_take_any_text_and_stay_within_it(text):
    lines = lines_of(text)
    assert all(1 <= entry.line <= len(lines) for entry in entries_of(text))
    assert all(0 <= lesson.start < lesson.end <= len(lines) for lesson in parse_lessons(text, "ERRORS.md"))
    assert len(parse_cards(lines)[1]) <= len(lines)
    assert set(markdown.body_lines(text)) <= set(lines)


def test_entries_come_from_the_owners_own_layout():
    note = """My decisions

## 2026/3/4
- Use Hugo
  - because it is quick

| Date | Decision |
|---|---|
| 2026-03-06 | Drop the forum |

```
- [2020-01-01] a sample
```
"""
    assert [(entry.when.day, entry.text) for entry in entries_of(note)] == [
        (4, "Use Hugo"),
        (6, "Drop the forum"),
    ]


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("---\ntitle: x\ntags:\n  - a\n---\nbody", 5),
        ("---\nSome prose between two rules.\n---\n", 0),
        ("---\ntitle: never closed\n", 0),
        ("---\na: " + "[" * 100_000 + "\n---\n", 3),
        ("---\n" + "a: 1\n" * 300 + "---\n", 0),
    ],
    ids=range(5),
)
def test_bad_frontmatter_is_content(text, end):
    assert markdown.frontmatter_end(lines_of(text)) == end
