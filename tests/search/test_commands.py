import json

import pytest

NOTE = "memory/2026-01-05.md"


@pytest.fixture(autouse=True)
def notes(memory, write):
    write(NOTE, f"## Servers\n- The heron runs on port 8080\n- Its disk is small{', very small' * 20}\n")
    write("memory/decisions.md", "- [2026-02-01 09:15] [master] Keep the heron for a year\n")
    write("memory/preferences.md", "- Restart the heron only at night\n")


@pytest.fixture
def ask(run):
    return lambda *arguments: json.loads(run(*arguments).stdout)


def test_search_prints_the_known_json(ask):
    [hit] = ask("search", "heron port", "-k", 1)
    assert 0 < hit.pop("score") <= 1
    assert hit.pop("id")
    assert hit == {
        "source": NOTE,
        "content": "The heron runs on port 8080",
        "metadata": {
            "filename": "2026-01-05.md",
            "chunk_index": 0,
            "date": "2026-01-05",
            "tag": "",
            "line": 2,
            "type": "daily_log",
            "heading": "Servers",
        },
    }


def test_a_summary_leads_to_its_detail(ask):
    summary = ask("search", "disk", "--index")[0]
    assert (list(summary), len(summary["summary"])) == (["id", "source", "score", "summary", "tag"], 120)
    detail = ask("search", "--detail", summary["id"])
    assert len(detail["content"]) > 120
    assert "2: The heron runs on port 8080" in detail["context"]
    assert ask("search", "--detail", f"{NOTE}:3")["id"] == summary["id"]


@pytest.mark.parametrize(
    ("flags", "sources"),
    [
        (["-t", "master"], {"memory/decisions.md"}),
        (["--tag", "decision"], {"memory/decisions.md"}),
        (["-s", "01-05"], {NOTE}),
        (["--source", "%"], set()),
        (["--type", "preference"], {"memory/preferences.md"}),
        (["--as-of", "2026-01-31"], {NOTE, "memory/preferences.md"}),
    ],
)
def test_a_filter_narrows_the_hits(ask, flags, sources):
    assert {hit["source"] for hit in ask("search", "heron", *flags)} == sources


def test_min_score_drops_weak_hits(ask):
    assert (
        len(ask("search", "heron port 8080", "--min-score", 0.8)) == 1 < len(ask("search", "heron port 8080"))
    )


def test_raw_is_text_and_a_query_may_come_from_stdin_or_start_with_a_hyphen(run):
    assert f"{NOTE}:2" in run("search", "-", "-r", "-q", stdin="port").stdout
    assert f"{NOTE}:2" in run("search", "--port", "--raw").stdout


def test_no_match_is_an_empty_list(ask):
    assert ask("search", "zebra") == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["search"],
        ["search", " "],
        ["search", "x", "--detail", "y"],
        ["search", "x", "-k", "0"],
        ["search", "x", "--min-score", "2"],
        ["search", "x", "--as-of", "2026-13-45"],
        ["search", "x", "--type", "other"],
        ["recall", ""],
        ["index", "--all", "--adaptive"],
    ],
    ids=" ".join,
)
def test_wrong_usage_exits_2(run, arguments):
    assert run(*arguments, code=2).stdout == ""


@pytest.mark.parametrize("name", ["0123456789abcdef", "../outside.md", "ERR-20260101-001"])
def test_a_missing_detail_exits_1(run, root, name):
    (root.parent / "outside.md").write_text("- not ours\n")
    assert "No note has" in run("search", "--detail", name, code=1).stderr


def test_recall_prints_the_fence_or_nothing(run, ask):
    assert run("recall", "Which port is the heron on?").stdout.startswith("<recalled-notes>\n")
    assert run("recall", "thank you").stdout == ""
    assert ask("recall", "thank you", "--json") == {"text": "", "hits": []}


def test_index_and_stats_count_what_is_there(run, ask, write):
    run("index")
    write("memory/new.md", "- egret\n")
    done, stats = ask("index", "--json"), ask("stats", "--json")
    assert (done["mode"], done["changed"], done["chunks"]) == ("edge", 1, stats["chunks"])
    assert (stats["sources"][NOTE], stats["first_date"]) == (2, "2026-01-05")
    assert run("index", NOTE, "-q").output == ""


def test_export_masks_secrets_and_never_overwrites(run, write, tmp_path):
    write("memory/keys.md", "- password: Zq8Xw7Lm4N\n")
    run("export", "--out", out := tmp_path / "all.json")
    assert "password: [REDACTED]" in [item["content"] for item in json.loads(out.read_text("utf-8"))]
    assert "exists" in run("export", "--out", out, code=1).stderr
