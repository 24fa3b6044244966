import pytest

from skill_lib.insight.report import weekly_report
from skill_lib.openclaw.schedule import jobs
from skill_lib.openclaw.schedule.jobs import JOBS

NOTES = {
    "memory/2026-02-09.md": "- 店铺的客服话术改了一版\n- 客服排班表贴出来了\n- 客服工单积压了不少\n",
    "memory/2026-02-12.md": "- 客服的退款权限提高了\n"
    "- greenhouse: next step: order the glass panes\n- TODO: renew the van insurance\n",
    "memory/2026-03-01.md": "- 厨房装修的报价收到了\n- 装修队周三进场\n- blog moved from Hugo to Zola\n",
    "memory/2026-03-03.md": "- 装修用的瓷砖选好了\n- 装修预算还剩两万\n- 护照 3 月 20 日到期\n",
    "memory/projects/greenhouse.md": "# greenhouse Brain\n\n## Size: four by six metres\n",
    "memory/projects/blog.md": "# blog Brain\n\n## Stack: Hugo\n",
}


@pytest.fixture
def notes(memory, write, clock):
    clock.advance(days=-20)
    memory.handoffs.write("Walls are measured", "attic insulation", "buy the rock wool")
    for _ in range(3):
        memory.observe("The export fails without --headless", "error")
    clock.advance(days=20)
    for path, text in NOTES.items():
        write(path, text)


def by_subject(findings):
    return {finding["subject"]: finding for finding in findings}


def test_topics_are_real_words_held_against_earlier_weeks(notes, told):
    topics = {topic["name"]: topic for topic in told("analyze")["topics"]}

    assert (topics["装修"]["trend"], topics["装修"]["lines"]) == ("new", 4)
    assert (topics["客服"]["trend"], sum(topics["客服"]["earlier"])) == ("faded", 4)


def test_what_was_dropped_recurs_or_is_outdated_comes_with_what_to_do(notes, told):
    report = told("analyze")

    dropped = by_subject(report["dropped"])
    assert dropped["attic insulation"]["command"] == 'openclaw-mem handoff done --task "attic insulation"'
    assert "glass panes" in dropped["greenhouse"]["evidence"][0]["text"]
    assert "van insurance" in dropped["To do"]["evidence"][0]["text"]
    assert report["errors"][0]["claim"].startswith("3 times") and "resolve" in report["errors"][0]["command"]
    assert (
        by_subject(report["outdated"])["Brain blog"]["command"] == 'openclaw-mem brain set "blog" "Stack" "…"'
    )
    assert report["upcoming"][0]["claim"] == "in 16 days"


def test_every_claim_cites_a_line_that_is_there(notes, told, root):
    report = told("analyze")

    claims = [
        claim for kind in ("topics", "upcoming", "dropped", "errors", "outdated") for claim in report[kind]
    ]
    assert len(claims) > 6
    for claim in claims:
        assert claim["evidence"]
        for line in claim["evidence"]:
            written = (root / line["source"]).read_text("utf-8").splitlines()[line["line"] - 1]
            assert line["text"] in written.replace("**", "")


def test_what_has_been_dealt_with_is_not_reported(notes, told, run, write):
    run("handoff", "done", "--task", "attic insulation")
    run("resolve", "ERR-20260212-001")
    run("brain", "set", "blog", "Stack", "Zola")
    write("memory/2026-03-04.md", "- the greenhouse glass panes are on order\n- van insurance renewed\n")

    report = told("analyze")

    assert (report["dropped"], report["errors"], report["outdated"]) == ([], [], [])


@pytest.mark.parametrize(("lang", "advice"), [("en", "no dated note yet"), ("zh", "还没有带日期的笔记")])
def test_an_empty_workspace_is_told_how_to_get_a_report(memory, run, lang, advice):
    run("config", "set", "lang", lang)

    assert advice in run("analyze").stdout


def test_the_sunday_job_saves_and_sends_the_report_and_is_silent_after_an_empty_week(
    notes, memory, clock, root
):
    memory.workspace.config.set("lang", "zh")
    message = jobs.run(memory, JOBS["analyze"])

    assert "**装修**" in message and "`memory/2026-03-03.md:" in message
    assert (root / ".memory-system/reports/2026-03-04.md").read_text("utf-8") == message
    clock.advance(days=70)
    assert jobs.run(memory, JOBS["analyze"]) == ""


def test_the_titles_of_our_own_notes_are_no_topics(memory, told):
    memory.workspace.config.set("lang", "zh")
    memory.workspace.remove("memory/decisions.md")
    memory.decisions.log("评论系统不要了")

    assert "决策记录" not in [topic["name"] for topic in told("analyze")["topics"]]


def test_a_notes_words_cannot_become_shell_syntax_in_a_suggested_command(memory, told, clock):
    memory.handoffs.write("begun", 'tidy "$(rm -rf x)" `id` the garage', "sort the boxes")
    clock.advance(days=10)

    command = told("analyze")["dropped"][0]["command"]

    assert not set("$`()") & set(command) and command.count('"') == 2


def test_the_report_has_the_agenda_as_it_now_stands(memory, talk, told, write):
    write("memory/agenda.md", "# Agenda\n- [2026-03-06] 体检\n")
    talk("I have a dentist appointment next Tuesday at 3pm.")
    talk("My dentist appointment has been moved to next Thursday at 4pm.")

    assert [finding["subject"][:10] for finding in told("analyze")["upcoming"]] == [
        "2026-03-06",
        "2026-03-12",
    ]
    report = weekly_report(memory)
    assert "体检" in report and "2026-03-12" in report and "2026-03-10" not in report


def test_the_report_has_the_same_tasks_as_the_brief(memory, talk, told, clock):
    talk("I need to renew my passport.")
    talk("我还得写完季度报告。")
    talk("I need to fix the leaking gutter.")
    talk("What is the capital of Australia?", "Canberra.")
    memory.handoffs.done("gutter")
    clock.advance(days=10)

    dropped = by_subject(told("analyze")["dropped"])
    assert set(dropped) == {task.name for task in memory.handoffs.tasks()} and len(dropped) == 2


@pytest.mark.parametrize(
    "said",
    [
        "We decided to use Postgres for the shop.",
        "I need to file my tax return by Friday.",
        "I'm allergic to peanuts.",
        "我们最终决定用Postgres，不改了",
        "No, that's wrong, the port is 8080, not 3000.",
    ],
)
def test_a_statement_counts_once_however_many_files_hold_it(memory, talk, told, said):
    talk(said, "Noted. Next step: write it down.")

    assert len({chunk.source for chunk in memory.finder.chunks() if said[:12] in chunk.text}) > 1
    assert told("analyze")["figures"]["period_lines"] == 1
