import json
from datetime import date, timedelta

import pytest

OLD = b"\xef\xbb\xbf# Old\r\n- The boiler code is F22\r\n"


@pytest.fixture(autouse=True)
def _notes(memory, write):
    write("memory/2026-02-01.md", OLD)
    write("memory/2026-02-25.md", "- exactly seven days old, see memory/2026-02-01.md\n")
    write("memory/handoffs/2026-01-10-0900.md", "## Fix the gutter\n")
    write("memory/projects/2026-01-01.md", "- a Brain\n")
    write("memory/recipes.md", "- not dated\n")
    memory.refresh_index()


def test_it_only_previews_unless_told(run, snapshot):
    before = snapshot()

    assert "memory/2026-02-01.md → memory/archive/2026-02/2026-02-01.md" in run("archive").stdout
    assert snapshot() == before


def test_old_notes_move_whole_and_one_undo_brings_them_back(told, run, snapshot, root):
    before = snapshot()

    moved = told("archive", "--execute", "--reindex")["notes"]

    assert [move["from"] for move in moved] == ["memory/2026-02-01.md", "memory/handoffs/2026-01-10-0900.md"]
    assert (root / moved[0]["to"]).read_bytes() == OLD
    run("undo")
    assert snapshot() == before


def test_a_namesake_is_kept_and_old_paths_and_ids_still_resolve(memory, write, run, told, root):
    namesake = write("memory/archive/2026-02/2026-02-01.md", "- another file of that name\n")
    hit = memory.search("boiler")[0]

    run("archive", "--execute")

    new = "memory/archive/2026-02/2026-02-01~2.md"
    assert namesake.read_text() == "- another file of that name\n" and (root / new).read_bytes() == OLD
    assert memory.search("boiler")[0].source == new
    for name in (hit.id, "memory/2026-02-01.md"):
        assert json.loads(run("search", "--detail", name).stdout)["source"] == new
    assert told("related", "memory/2026-02-01.md")["related"][0]["id"] == "memory/2026-02-25.md"


def test_a_large_decision_log_is_trimmed_and_still_listed_whole(write, told, memory):
    days = [date(2025, 6, 1) + timedelta(n) for n in range(250)]
    log = write("memory/decisions.md", "".join(f"- [{day} 09:00] Choice {n}\n" for n, day in enumerate(days)))
    listed = told("decision", "list", "--last", "999")

    assert told("archive", "--execute")["decisions"] == 150

    assert len(log.read_text().splitlines()) == 100
    assert [entry["text"] for entry in told("decision", "list", "--last", "999")] == [
        e["text"] for e in listed
    ]
    assert memory.search("Choice 17")[0].content.endswith("Choice 17")


def test_the_age_comes_from_the_flag_then_the_environment(told, run, monkeypatch):
    monkeypatch.setenv("OPENCLAW_MEM_ARCHIVE_DAYS", "40")
    assert len(told("archive")["notes"]) == 1
    assert len(told("archive", "--days", "1")["notes"]) == 3
    monkeypatch.setenv("OPENCLAW_MEM_ARCHIVE_DAYS", "soon")
    assert "number of days" in run("archive", code=1).stderr


def test_links_and_images_follow_the_notes_that_move(memory, write, told, run, root, snapshot):
    write("memory/img/a b.png", b"png")
    write("memory/2026-01-20 周会.md", "- [next](2026-01-21.md)\n")
    write("memory/2026-01-21.md", "- last\n")
    old = write(
        "memory/2026-02-02.md",
        '- ![plan](img/a%20b.png "Plan") and [soup](<recipes.md#soup>) and <img src="./img/a b.png">\r\n'
        "- [January](2026-01-21.md), [the same month](2026-02-01.md), [[2026-01-21]], [[memory/recipes]]\r\n"
        "- `[code](recipes.md)`, [site](https://a.test/recipes.md), [gone](nowhere.md), [top](#top)\r\n"
        "```\r\n[code](recipes.md)\r\n```\r\n[soup]: recipes.md\r\n",
    ).read_bytes()
    write(
        "docs/plan.md",
        "[a](../memory/2026-02-01.md#old) [[memory/2026-02-01|b]] [c](<../memory/2026-01-20 周会.md>)\n",
    )
    write("memory/recipes.md", "[a](2026-02-01.md) [from the top](memory/2026-02-01.md)\n")
    before = snapshot()
    assert told("archive")["relinked"] == ["docs/plan.md", "memory/2026-02-02.md", "memory/recipes.md"]
    assert snapshot() == before

    run("archive", "--execute")

    for was, now in (
        (b"(img/", b"(../../img/"),
        (b"(<recipes", b"(<../../recipes"),
        (b"./img/a b", b"../../img/a b"),
        (b"(2026-01-21", b"(../2026-01/2026-01-21"),
        (b"]: recipes", b"]: ../../recipes"),
    ):
        old = old.replace(was, now)
    assert (root / "memory/archive/2026-02/2026-02-02.md").read_bytes() == old
    assert (root / "docs/plan.md").read_text("utf-8") == (
        "[a](../memory/archive/2026-02/2026-02-01.md#old) [[memory/archive/2026-02/2026-02-01|b]] "
        "[c](<../memory/archive/2026-01/2026-01-20 周会.md>)\n"
    )
    assert (root / "memory/recipes.md").read_text() == (
        "[a](archive/2026-02/2026-02-01.md) [from the top](memory/archive/2026-02/2026-02-01.md)\n"
    )
    run("undo")
    assert snapshot() == before


def test_a_note_stays_if_a_file_that_we_never_write_links_to_it(write, told, root):
    write("AGENTS.md", "Read [the boiler note](memory/2026-02-01.md) first.\n")
    assert told("archive", "--execute")["held"] == ["memory/2026-02-01.md"]
    assert (root / "memory/2026-02-01.md").exists()


def test_lines_that_move_to_the_archive_keep_their_links(memory, root):
    kept = memory.archive.keep(["- see [soup](memory/recipes.md)"], "MEMORY.md")
    assert "[soup](../../recipes.md)" in (root / kept).read_text()
