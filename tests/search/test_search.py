"""What a keyword search finds, and in what order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.recall import OWN_SET, measure
from benchmarks.recall_sets import load
from skill_lib.store.errors import BadInput, OverLimit

NOTE = "memory/2026-01-05.md"
LINES = [
    "上次部署的坑是证书过期",
    "把Grafana升级到了新版本",
    "家里的猫叫豆包",
    "order-sync restarts nightly",
    "the API is at api.example.com",
    "standup is at 09:30",
    "pinned v2.4.1 of the parser",
    "salt AND pepper, NOT sugar",
    "She bought two kayaks",
    "サーバーを再起動した",
]


@pytest.fixture
def notes(write):
    for number, line in enumerate(LINES):
        write(f"memory/note{number}.md", f"- {line}\n")


def first(memory, query, **filters):
    return memory.search(query, **filters)[0].content


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("部署", 0),
        ("deploy", 0),
        ("grafana", 1),
        ("ＧＲＡＦＡＮＡ怎么了", 1),
        ("猫", 2),
        ("order-sync", 3),
        ("api.example.com", 4),
        ("09:30", 5),
        ("v2.4.1", 6),
        ("body:parser", 6),
        ('"pepper', 7),
        ("salt AND", 7),
        ("NOT", 7),
        ("NEAR(salt* -sugar^)", 7),
        ("buy kayak", 8),
        ("再起動", 9),
    ],
)
def test_a_query_finds_its_line(memory, notes, query, line):
    assert first(memory, query) == LINES[line]


def test_any_text_is_a_query_with_ordered_scores_from_0_to_1(memory, notes, warnings):
    pieces = st.sampled_from(
        [*"\"'*()^:-+.\0\ud83d😀", " OR ", "猫", "salt", "三月", "9999 years ago", "2026-"]
    )

    @given(st.lists(pieces | st.text(), min_size=1).map("".join).filter(str.strip))
    def check(query):
        scores = [hit.score for hit in memory.search(query, 10)]
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)

    check()
    assert warnings == []  # a syntax error in SQLite would have been taken for a ruined index


@pytest.mark.parametrize(
    ("query", "options", "error"),
    [
        (" \n", {}, BadInput),
        ("x", {"top_k": 0}, BadInput),
        ("x", {"as_of": "soon"}, BadInput),
        pytest.param("x" * 1_000_001, {}, OverLimit, id="huge"),
    ],
)
def test_bad_arguments_are_refused(memory, query, options, error):
    with pytest.raises(error):
        memory.search(query, **options)


def test_a_full_match_scores_above_a_partial_one(memory, notes):
    assert memory.search("standup")[0].score > 0.9 > memory.search("standup zebra giraffe")[0].score


def test_the_heading_tells_whose_port_it_is(memory, write):
    write(NOTE, "## Heron\n- port 8080\n\n## Egret\n- port 9090\n")
    assert (first(memory, "heron port"), first(memory, "egret port")) == ("port 8080", "port 9090")


def test_the_reply_to_a_matching_question_is_found(memory, write):
    write(
        NOTE,
        "- Ana: Hello.\n- Ana: Where did you park the van?\n- Bo: Behind the bakery.\n- Ana: Good.\n",
    )
    assert "Bo: Behind the bakery." in [hit.content for hit in memory.search("where is the van parked", 2)]


def test_a_rare_word_of_the_best_hit_leads_to_a_second(memory, write, notes):
    write(NOTE, "- The Quillon invoice is INV-0146\n")
    write("memory/2026-02-09.md", "- INV-0146 was settled late\n")
    assert [hit.source for hit in memory.search("Quillon")] == [NOTE, "memory/2026-02-09.md"]


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("backup last Tuesday", "03-03"),
        ("上周 backup", "02-25"),
        ("一月的 backup", "01-05"),
        ("2026-02-25", "02-25"),
    ],
)
def test_a_date_in_the_query_picks_the_note(memory, write, query, day):
    for name, cause in {"01-05": "disk", "02-25": "network", "03-03": "power", "03-04": "lock"}.items():
        write(f"memory/2026-{name}.md", f"- backup failed: {cause}\n")
    assert memory.search(query)[0].date == f"2026-{day}"


def test_of_two_versions_of_a_fact_the_newer_comes_first(memory, write):
    write("memory/2025-01-05.md", "- Grafana port is 3000\n")
    write(
        "memory/2026-02-09.md", "- After the clash with the new dev server, the Grafana port moved to 3100\n"
    )
    assert "3100" in first(memory, "Grafana port")
    assert "3000" in first(memory, "Grafana port", as_of="2025-06-01")


def test_age_alone_does_not_lower_a_line(memory, write):
    write("memory/2019-01-05.md", "- The boiler warranty lasts ten years\n")
    write("memory/2026-03-04.md", "- Asked the plumber about the boiler noise\n")
    assert "ten years" in first(memory, "boiler warranty")


def test_a_corrected_fact_is_gone_but_held_as_of_the_day_before(memory, write):
    write(NOTE, "- Grafana port is 3000\n")
    memory.correct(memory.search("Grafana")[0].id, "The dashboard was shut down")
    assert memory.search("Grafana") == []
    assert first(memory, "Grafana", as_of="2026-03-03") == "Grafana port is 3000"


def test_a_line_with_two_common_words_is_found_among_thousands_with_one(memory, write):
    write("memory/2020-01-01.md", "- heron met egret\n")
    write(NOTE, "".join(f"- {word} number {n}\n" for word in ("heron", "egret") for n in range(4500)))
    assert first(memory, "heron egret") == "heron met egret"


@pytest.mark.parametrize(
    "note",
    [
        "- heron key is sk-proj-Zq8Xw7Lm4Np2Rt6Vy9Bc\n",
        "- heron 的密码是 Zq8Xw7Lm4N\n",
        "| Host | Password |\n|---|---|\n| heron | Zq8Xw7Lm4N |\n",
        "## heron\n- password:\n  - Zq8Xw7Lm4N\n",
        "## heron at postgres://admin:Zq8Xw7Lm4N@db/main\n- is slow\n",
    ],
)
def test_a_secret_in_a_note_reaches_no_hit_and_no_cache(memory, write, root, note):
    write(NOTE, note)
    hits = memory.search("heron")
    shown = repr([hits, memory.finder.detail(hits[0].id), memory.recall("heron")])
    assert "[REDACTED]" in shown
    assert "Zq8Xw7" not in shown
    assert b"zq8xw7" not in (root / ".memory-system/cache/keywords.sqlite").read_bytes().lower()


@pytest.mark.parametrize(
    ("mode", "recall", "answered"),
    [("edge", 78, 0.6), pytest.param("standard", 94, 0.7, marks=pytest.mark.semantic)],
)
def test_the_figures_on_our_own_set_hold(mode, recall, answered):
    result = measure(mode, load(OWN_SET))
    assert result.recall >= recall
    assert sum(result.silent) >= 0.8 * len(result.silent)
    assert sum(result.answered) >= answered * len(result.answered)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *(
            ("軟件", "软件"),
            ("臺灣發票", "台湾发票"),
            ("Łódź", "Lodz"),
            ("Søren", "Soren"),
            ("Nguyễn", "Nguyen"),
        ),
        *(("Đorđe", "Dorde"), ("Işık", "Isik"), ("İzmir", "Izmir"), ("Ærø", "Aero"), ("Straße", "Strasse")),
    ],
)
def test_either_spelling_of_a_word_finds_the_other(memory, write, written, typed):
    for line, query in ((written, typed), (typed, written)):
        write("memory/a.md", f"- {line} ok\n")
        assert [hit.content for hit in memory.search(query)] == [f"{line} ok"]


@pytest.mark.parametrize(
    "pair",
    [("2026.4.10", "2026.10.4"), ("v1.2.3", "v3.2.1"), ("10.0.1.2", "10.0.2.1"), ("C++", "C#"), ("F#", "C#")],
)
def test_figures_and_signs_that_differ_only_in_order_or_sign_rank_apart(memory, write, pair):
    for name, word in zip("ab", pair, strict=True):
        write(f"memory/{name}.md", f"- the tool needs {word} now\n")
    for word in pair:
        first, second = memory.search(f"tool {word}")
        assert word in first.content and first.score > second.score
