import pytest

from skill_lib.store.limits import PROJECT_CHARS

WIPED = "shopfront: prisma migrate reset wiped the staging DB"


@pytest.fixture(autouse=True)
def projects(memory):
    memory.brains.set("shopfront", "Stack", "Next.js")
    memory.brains.set("blog", "Stack", "Hugo")


def given(run, name="shopfront", task="Reset the staging DB"):
    return run("brain", "inject", name, "--task", task).stdout


def test_a_sub_agent_gets_its_projects_rules_and_open_errors_and_no_more(run, memory, talk):
    run("observe", WIPED, "--tag", "error")
    run("observe", "Never deploy on Fridays", "--tag", "instruction", "--project", "ShopFront")
    run("observe", "Use tabs", "--tag", "preference", "--project", "shopfront")
    run("observe", "Always run the shopfront tests first", "--tag", "instruction")
    withheld = {
        "insomnia": ["I hate shopfront work at night, with my insomnia", "--tag", "preference"],
        "insulin": ["Remind me of my insulin before shopfront work", "--tag", "instruction"],
        "Chinese": ["Answer in Chinese", "--tag", "instruction"],
        "feed": ["The feed broke", "--tag", "error", "--project", "blog"],
        "CSS": ["Never copy shopfront's CSS", "--tag", "instruction", "--project", "blog"],
        "cache": ["The blog and shopfront share a broken cache", "--tag", "error"],
        "invoice": ["The invoice was late", "--project", "shopfront"],
        "cart": ["The cart lost items", "--tag", "error", "--project", "shopfront"],
    }
    for arguments in withheld.values():
        run("observe", *arguments)
    run("resolve", memory.errors.entries()[-1].id)

    prompt = given(run)
    wanted = ("Next.js", "shopfront tests first", "Use tabs", "on Fridays", WIPED, "Reset the staging DB")
    assert [prompt.index(text) for text in wanted] == sorted(prompt.index(text) for text in wanted)
    assert not [word for word in (*withheld, "Lin", "Hugo") if word in prompt]


@pytest.mark.parametrize(
    ("rule", "lasts"),
    [
        ("周五不上线", True),
        ("No deploys on Friday", True),
        ("No deploys until Friday", False),
        ("这周五不上线", False),
    ],
)
def test_a_rule_about_a_weekday_holds_every_week(run, clock, rule, lasts):
    run("observe", rule, "--tag", "instruction", "--project", "shopfront")
    clock.advance(days=10)
    assert (rule[:3] in given(run), rule in run("wake").stdout) == (lasts, lasts)


def test_a_sub_agent_gets_a_procedure_and_a_fix_line_by_line(run, memory):
    memory.observe(
        "Migrate so:\nfor table in tables:\n    copy(table)\nswap()", "instruction", project="shopfront"
    )
    memory.resolve(memory.observe(WIPED, "error").id, "cd /srv\n./restore.sh")
    memory.observe(WIPED, "error")
    assert "\n  for table in tables:\n      copy(table)\n  swap()\n" in given(run)
    assert "\n  cd /srv\n  ./restore.sh\n" in given(run)


def test_a_corrected_rule_stays_in_its_project(run, memory):
    run("observe", "Never deploy on Fridays", "--tag", "instruction", "--project", "shopfront")
    run("observe", "Never deploy on Fridays", "--tag", "instruction", "--project", "blog")
    run("correct", memory.search("Fridays", project="shopfront")[0].id, "Never deploy after noon")
    assert "after noon" in given(run) and "Fridays" not in given(run)
    assert "Fridays" in given(run, "blog")


def test_within_the_budget_what_bears_on_the_task_stays(run, memory):
    bare = len(given(run))
    memory.observe(WIPED, "error")
    for number in range(40):
        memory.observe(f"Widget {number} renders upside down on small screens", "error", project="shopfront")
        memory.observe(
            f"Keep widget {number} under two hundred lines of code", "instruction", project="shopfront"
        )
    prompt = given(run)
    assert PROJECT_CHARS * 0.8 < len(prompt) - bare <= PROJECT_CHARS
    assert WIPED in prompt and "Keep widget 39" in prompt and prompt.count("more left out") == 2


def test_search_filters_by_project_under_all_its_names(run, told, write):
    run("brain", "alias", "shopfront", "小店")
    run("decision", "log", "Deploy with Docker", "--project", "小店")
    run("decision", "log", "Deploy with rsync", "--project", "blog")
    run("observe", "小店的 deploy 要先备份")
    run("observe", "The shopfronts of Paris deploy awnings")
    write("memory/2026-03-03.md", "## Shopfront\n- Deploy took an hour\n## Home\n- Deploy the tent\n")
    hits = told("search", "deploy", "--project", "shopfront", "-k", "20")
    found = " ".join(hit["content"] for hit in hits)
    assert all(text in found for text in ("Docker", "备份", "an hour"))
    assert not any(text in found for text in ("rsync", "Paris", "tent"))


def test_a_new_project_gets_a_brain_in_the_same_change(run, told, snapshot):
    before = snapshot()
    assert told("observe", "garden: water daily", "--project", "garden")["text"] == "garden: water daily"
    assert "garden" in run("brain", "list").stdout
    run("undo")
    assert snapshot() == before
    for name in ("../up", ""):
        assert "cannot be a Brain's name" in run("observe", "x", "--project", name, code=1).stderr
    assert snapshot() == before


def test_an_alias_names_the_project_everywhere(run, memory, told):
    for _ in range(2):
        assert told("brain", "alias", "shopfront", "小店")["aliases"] == ["小店"]
    run("observe", "小店的支付回调会超时", "--tag", "error")
    run("brain", "set", "小店", "Port", "3000")
    assert memory.brains.named_in("", "帮我修小店的结账页").name == "shopfront"
    assert all(text in given(run, "小店") for text in ("3000", "回调")) and "aliases" not in given(run)
    assert "already names" in run("brain", "alias", "blog", "小店", code=1).stderr
    run("brain", "alias", "shopfront", "小店", "--remove")
    assert run("brain", "show", "shopfront").stdout.startswith("# shopfront")
    assert "has no alias" in run("brain", "alias", "shopfront", "小店", "--remove", code=1).stderr


@pytest.mark.parametrize("name", ["store", "ShopFront"])
def test_a_renamed_brain_keeps_its_entries_and_can_go_back(run, snapshot, root, name):
    run("observe", WIPED, "--tag", "error")
    before = snapshot()
    run("brain", "rename", "shopfront", name)
    assert sorted(path.stem for path in root.glob("memory/projects/*")) == sorted(["blog", name])
    assert WIPED in given(run, name) and f"# {name} Brain" in run("brain", "show", "shopfront").stdout
    assert "already names" in run("brain", "rename", name, "blog", code=1).stderr
    run("undo")
    assert snapshot() == before


def test_unset_removes_one_fact_in_any_layout(run, write):
    brain = write(
        "memory/projects/blog.md",
        "# blog\n- **Port**: 80\n  - was 81\n- Host: pi\n\n## Stack\n- Hugo\n\n## CI: none\n",
    )
    for key in ("port", "Stack:"):
        run("brain", "unset", "blog", key)
    assert brain.read_text("utf-8").split() == ["#", "blog", "-", "Host:", "pi", "##", "CI:", "none"]
    assert "has no key 'Stack'" in run("brain", "unset", "blog", "Stack", code=1).stderr
