import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_lib.search.chunker import CHUNK_CHARACTERS, chunks_of


def contents(text):
    return [chunk.content for chunk in chunks_of("memory/note.md", text)]


@pytest.mark.parametrize(
    "text",
    [
        "---\nThe heron is down\n",
        "---\nThe heron is down\n---\n- more\n",
        "---\n\n- The heron is down\n\n---\n",
    ],
)
def test_a_note_that_starts_with_a_rule_is_not_taken_for_frontmatter(text):
    assert "The heron is down" in contents(text)


def test_frontmatter_gives_the_date_which_is_no_chunk():
    [chunk] = chunks_of("memory/note.md", "---\ndate: 2026-02-03\n---\n- heron\n")
    assert (chunk.content, chunk.date, chunk.line) == ("heron", "2026-02-03", 4)


def test_a_line_keeps_its_headings_and_parent_bullets():
    chunks = chunks_of(
        "memory/2026-01-05-ops.md", "# 2026-01-05\n## Shop\n### Staging\n- API\n  - port 8080\n"
    )
    assert (chunks[-1].heading, chunks[-1].date) == ("Shop > Staging > API", "2026-01-05")
    assert chunks[-1].passage == "ops Shop Staging API: port 8080"


def test_a_table_row_keeps_its_header():
    [row] = chunks_of("memory/note.md", "| Host | Cost |\n|---|---|\n| heron | 29 |\n")
    assert (row.content, row.heading) == ("| heron | 29 |", "Host Cost")


def test_an_entry_has_its_own_date_and_tag():
    [chunk] = chunks_of("memory/decisions.md", "- [2026-03-04 09:15] [master] Ship the API first.\n")
    assert (chunk.date, chunk.time, chunk.tag, chunk.text) == (
        "2026-03-04",
        "09:15",
        "master",
        "Ship the API first.",
    )


def test_a_heading_that_states_a_fact_is_a_chunk():
    assert contents("# blog Brain\n\n## Stack: Hugo\n## Notes\n- slow build\n") == [
        "Stack: Hugo",
        "slow build",
    ]


def test_an_open_code_fence_hides_nothing():
    assert "heron" in contents("```sh\nmake all\n\n- heron\n")[-1]


def test_envelopes_heartbeats_and_our_own_text_are_no_chunks():
    text = (
        '- HEARTBEAT_OK\nuser: Conversation info (untrusted metadata):\n```json\n{"id": "7"}\n```\n'
        "<recalled-notes>\n- old\n</recalled-notes>\n"
        "<!-- memory-system:begin -->\nOwner: Lin\n<!-- memory-system:end -->\n- heron\n"
    )
    assert contents(text) == ["heron"]


@pytest.mark.parametrize("sentence", ["The heron is down again. ", "服务器又挂了。", "x"])
def test_a_long_line_is_cut_into_pieces_that_lose_nothing(sentence):
    pieces = contents(sentence * 900)
    assert max(map(len, pieces)) <= CHUNK_CHARACTERS
    assert "".join("".join(pieces).split()) == "".join((sentence * 900).split())


@given(
    st.lists(st.sampled_from(["#", "- ", "|", "---", "```", "\n", " ", ":", "**", "a", "猫", "2026-02-30"]))
)
def test_any_markdown_gives_distinct_ids_on_real_lines(parts):
    text = "".join(parts)
    chunks = chunks_of("memory/note.md", text)
    assert len({chunk.id for chunk in chunks}) == len(chunks)
    assert all(chunk.content in text.split("\n")[chunk.line - 1] for chunk in chunks)
