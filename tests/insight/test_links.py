import json
import re

import pytest

KILN = "kiln firing schedule for stoneware glaze, cone six, slow cooling overnight"


@pytest.fixture(autouse=True)
def _notes(memory, write):
    memory.brains.set("blog", "Stack", "Hugo")
    memory.observe("Ada Byron: the accountant", "entity")
    memory.decisions.log("The blog drops comments")
    write(
        "memory/2026-03-01.md",
        "- Ada Byron wants the blog invoices\n- see [the plan](plans/年度%20计划.md)\n",
    )
    write("memory/2026-03-02.md", f"- [[recipes|cooking]] has the soup\n- tried a new {KILN}\n")
    write("memory/plans/年度 计划.md", "- grow tomatoes\n")
    write("memory/recipes.md", "- leek soup\n")
    write("memory/pottery.md", f"- {KILN}\n")


@pytest.fixture
def related(run):
    def ask(name):
        found = json.loads(run("related", name, "--json").stdout)["related"]
        return {each["label"]: each["via"] for each in found}

    return ask


def test_a_project_is_tied_to_the_people_notes_and_decisions_that_mention_it(related):
    assert {"Ada Byron", "2026-03-01", "The blog drops comments"} <= related("BLOG").keys()


def test_markdown_links_wikilinks_and_likeness_are_followed_both_ways(related):
    assert related("memory/2026-03-01.md")["plans/年度 计划"] == "link"
    assert related("memory/2026-03-02.md")["recipes"] == "wikilink"
    assert related("recipes") == {"2026-03-02": "backlink"}
    assert related("memory/pottery.md") == {"2026-03-02": "similar"}


def test_a_hits_id_leads_to_its_names_and_to_lines_like_it(related, memory):
    assert {"Ada Byron", "blog"} <= related(memory.search("invoices")[0].id).keys()
    assert related(memory.search("tried a new kiln")[0].id)[KILN] == "similar"


def test_a_corrected_line_ties_nothing(related, memory, run):
    run("correct", memory.search("invoices")[0].id, "No one wants invoices")

    assert "Ada Byron" not in related("blog")


def test_an_unknown_name_is_an_error_with_a_way_on(run):
    assert "`graph` lists the names" in run("related", "zeppelin", code=1).stderr


def test_every_edge_of_the_graph_joins_two_nodes_and_cites_a_line(run):
    graph = json.loads(run("graph").stdout)

    ids = {node["id"] for node in graph["nodes"]}
    assert {node["kind"] for node in graph["nodes"]} >= {"note", "project", "entity", "decision"}
    assert {edge["kind"] for edge in graph["edges"]} == {"link", "wikilink", "mention", "similar"}
    assert all(
        {edge["source"], edge["target"]} <= ids and edge["evidence"]["line"] for edge in graph["edges"]
    )


def test_note_text_stays_text_in_mermaid(memory, run):
    memory.decisions.log('blog"] --> x; %%{init}%% <b>`y`')

    first, *rest = run("graph", "--format", "mermaid").stdout.splitlines()

    node, edge = r'  n\d+[\[({]+"(?:[\w .,/-]|#\d+;)*"[\])}]+', r"  n\d+ (?:---|-->|-\.-) n\d+"
    assert first == "flowchart LR" and all(re.fullmatch(f"{node}|{edge}", line) for line in rest)
    assert any("blog#34;#93;" in line for line in rest)
