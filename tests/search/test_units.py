"""A line is found by its subject, and quoted with what it needs to be of use."""

import re

import pytest

RUNBOOK = "memory/runbooks/acme.md"
STEPS = ["1. Run the tests", "2. Build the image", "3. Push it to the registry", "4. Restart the service"]
DEPLOY = "How do I deploy Acme?"


def quoted(text):
    return re.findall("«(.*?)»", text)


@pytest.fixture(autouse=True)
def other_notes(write):
    write(
        "memory/2026-01-05.md",
        "## 家里\n- 钢琴课改到周四下午\n- 用新买的锅炖了汤\n- 物业费交到了年底\n"
        "## Garden\n- Repotted the fern\n- The hose leaks at the tap\n",
    )


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize("prompt", [DEPLOY, "When do I push to the registry for Acme?"])
def test_a_procedure_comes_whole_and_in_order(memory, write, gap, prompt):
    write(RUNBOOK, f"# Deploy Acme\n\n{gap.join(STEPS)}\n")
    assert quoted(memory.recall(prompt)) == STEPS


@pytest.mark.parametrize("label", ["Step {}: ", "- **Step {}** ", "第{}步：", "{}、"])
def test_steps_may_be_numbered_in_other_ways(memory, write, label):
    write(RUNBOOK, "# Acme\n" + "".join(f"{label.format(step[0])}{step[3:]}\n" for step in STEPS))
    assert [row.split()[-1] for row in quoted(memory.recall("Which registry does Acme push to?"))] == [
        step.split()[-1] for step in STEPS
    ]


def test_two_procedures_stay_apart(memory, write):
    write(RUNBOOK, "Tea:\n1. Boil water\n2. Steep the oolong\n\nToast:\n1. Slice bread\n2. Grill it\n")
    assert quoted(memory.recall("How long do I steep the oolong?")) == [
        "1. Boil water",
        "2. Steep the oolong",
    ]


def test_code_keeps_its_indents_and_bare_brackets(memory, write):
    code = ["{", '  "heron": {', '    "retries": 3', "  }", "}"]
    write(RUNBOOK, "## Config\n```json\n" + "\n".join(code) + "\n```\n")
    assert quoted(memory.recall("How many retries does heron make?")) == code


def test_a_procedure_too_long_to_fit_gives_the_step_asked_for(memory, write):
    steps = [f"{n}. Turn valve {n} a quarter and wait for the gauge to settle" for n in range(1, 40)]
    write(RUNBOOK, "\n".join([*steps, "40. Bleed the radiator in the attic"]))
    assert quoted(memory.recall("When do I bleed the attic radiator?"))[-1].startswith("40. Bleed")


def test_a_wrapped_sentence_comes_whole(memory, write):
    rows = ["The heron service keeps its nightly snapshots for as long as the", "auditors ask, now 90 days."]
    write(RUNBOOK, "\n".join(rows))
    assert quoted(memory.recall("How long are heron's snapshots kept?")) == rows


def test_a_row_brings_its_header_once(memory, write):
    write(RUNBOOK, "| Host | Cost |\n|---|---|\n| heron east | 29 |\n| egret | 5 |\n| heron west | 31 |\n")
    rows = quoted(memory.recall("What does heron cost?"))
    assert rows[:2] == ["| Host | Cost |", "| heron east | 29 |"]
    assert rows.count("| Host | Cost |") == 1 and "| heron west | 31 |" in rows


@pytest.mark.parametrize(
    ("path", "opening"),
    [
        ("memory/2026-03-01-{}-review.md", ""),
        ("memory/tools/{}/README.md", ""),
        ("memory/daily/{at}.md", "# Trying {}\n\n"),
        ("memory/daily/{at}.md", "---\ntitle: {}\n---\n"),
        ("memory/daily/{at}.md", "- {}\n  "),
        ("memory/daily/{at}.md", "**{}** is a tool that we tried for a week.\n"),
    ],
)
def test_a_line_inherits_its_subject(memory, write, path, opening):
    for at, (tool, verdict) in enumerate(
        {"Quillo": "adopt it", "Fenwick": "skip it", "Marlo": "wait"}.items()
    ):
        write(path.format(tool, at=at), f"{opening.format(tool)}- **Verdict:** {verdict}\n")
    verdicts = [
        hit.content for hit in memory.search("What was the verdict on Fenwick?") if "Verdict" in hit.content
    ]
    assert verdicts[0] == "**Verdict:** skip it"
    line = next(
        line for line in memory.recall("What was the verdict on Fenwick?").split("\n") if "skip" in line
    )
    assert "Fenwick" in line


def test_much_weaker_lines_are_left_out(memory, write):
    write("memory/projects/shopfront.md", "# shopfront\n- 前端用 Astro\n- 收款用 Stripe\n- 部署在东京\n")
    recalled = memory.recall("shopfront 用什么收款？")
    assert "收款用 Stripe" in quoted(recalled) and recalled.count("\n- ") == 1 and "钢琴" not in recalled


def test_a_corrected_step_or_lead_in_does_not_come_back_with_its_unit(memory, write):
    write(RUNBOOK, "Acme deploys go through the Lisbon server.\n" + "\n".join(STEPS))
    for old in ("Lisbon", "Build the image"):
        memory.correct(
            next(hit.id for hit in memory.search(old) if old in hit.content), f"Dropped {len(old)}"
        )
    recalled = memory.recall("When do I push to the registry for Acme?")
    assert STEPS[2] in recalled and "Lisbon" not in recalled and "Build the image" not in recalled


def test_a_secret_in_a_unit_stays_masked(memory, write):
    write(
        RUNBOOK,
        "# Deploy Acme\n1. Log in\n```sh\nexport API_KEY=sk-proj-Zq8Xw7Lm4Np2Rt6Vy9Bc\n```\n2. Ship\n",
    )
    recalled = memory.recall(DEPLOY)
    assert "export API_KEY" in recalled and "Zq8Xw7" not in recalled


def test_a_secret_does_not_come_as_a_lead_in(memory, write):
    write(RUNBOOK, "## Password\nZq8Xw7Lm4N\n- heron rotates it on Mondays\n")
    recalled = memory.recall("When does heron rotate it?")
    assert "Mondays" in recalled and "Zq8Xw7" not in f"{recalled}{memory.finder.chunks()}"


@pytest.mark.parametrize("day", ["on 24 February", "2/24", "24.02.2026", "2月24日"])
@pytest.mark.parametrize("folder", ["daily", "archives/2026"])
def test_a_named_day_reaches_its_note_in_any_folder(memory, write, day, folder):
    for number in (20, 24, 27):
        write(f"memory/{folder}/2026-02-{number}.md", f"- The release took {number - 9} minutes\n")
    assert "15 minutes" in memory.search(f"how long was the release {day}")[0].content


@pytest.mark.parametrize(
    ("query", "line"),
    [("Which fruit?", "Bought a mango"), ("did we roll back", "Reverted v2"), ("什么水果", "买了个芒果")],
)
def test_a_category_finds_its_kinds_and_a_phrase_its_synonyms(memory, write, query, line):
    write("memory/2026-01-06.md", f"- {line}\n")
    assert memory.search(query)[0].content == line
