"""The owner's own folders of notes, as Obsidian keeps them."""

from datetime import date

import pytest

from skill_lib.text.markdown import visible

ACME = """---
aliases: [艾克米, "Roadrunner Ltd"]
tags:
  - client/retainer
rate: 95 EUR per hour
password: hunter2hunter2
cssclasses: wide
---
# Acme
- The billing contact is Dana Reyes #money
- Invoices are paid net 30 %% always late, the cheapskates %%
%%
Drop them in spring

- [ ] Write the farewell 2026-03-06
%%
## Servers #ops
- Staging is on port 8443
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "other bullets": lambda text: text.replace("\n- ", "\n* ").encode(),
    "capitals": lambda text: text.replace("aliases:", "Aliases:").replace("tags:", "Tags:").encode(),
    "block lists": lambda text: text.replace(
        '[艾克米, "Roadrunner Ltd"]', "\n- 艾克米\n- 'Roadrunner Ltd'"
    ).encode(),
    "inline tags": lambda text: text.replace("\n  - client/retainer", ' "#client/retainer", work').encode(),
}


@pytest.fixture(params=SAVED)
def vault(request, memory, write):
    write("Clients/Acme.md", SAVED[request.param](ACME))
    write("Clients/Birch.md", "# Birch\n- The billing contact is Omar Haddad\n- Staging is on port 7000\n")
    write("Diary/Monday.md", "- The billing run made me cry\n")
    memory.configure("recall.include", "Clients")


def test_a_folder_is_recalled_only_while_the_setting_names_it(memory, write, known):
    write("Clients/Acme.md", ACME)
    asked = "Who is the billing contact at Acme?"
    for patterns, is_recalled in [("", False), ("Clients/", True), ("Diary", False), ("*/Ac*.md", True)]:
        memory.configure("recall.include", patterns)
        assert ("Dana Reyes" in known(asked)) == is_recalled
    memory.configure("index.exclude", "Clients")
    assert "Dana" not in known(asked)


def test_properties_and_aliases_are_found(vault, memory):
    assert "95 EUR" in memory.recall("What is Acme's rate?")
    assert "Dana" in memory.search("Roadrunner billing contact")[0].content
    assert "Dana" in memory.search("艾克米 billing")[0].content
    assert "cry" not in memory.recall("How was the billing run?")
    everything = str(memory.finder.hits())
    assert "hunter2" not in everything and "wide" not in everything


@pytest.mark.parametrize(
    ("query", "tag", "found"),
    [
        ("billing", "money", {"Dana"}),
        ("billing", "#Client", {"Dana"}),
        ("billing", "client/retainer", {"Dana"}),
        ("staging", "ops", {"8443"}),
        ("billing", "ops", set()),
        ("billing", "cli", set()),
    ],
)
def test_tags_filter(vault, memory, query, tag, found):
    hits = " ".join(hit.content for hit in memory.search(query, tag=tag) if query in hit.content.lower())
    assert {word for word in ("Dana", "Omar", "8443", "7000") if word in hits} == found


def test_comments_are_never_quoted(vault, memory, run, write, known):
    write("memory/core.md", "# Core\n- Tea at five %% cheapskates %%\n%%\n- Drop them\n%%\n")
    write("memory/preferences.md", "- [2026-03-01 10:00] **[preference]** Short lines %% cheapskates %%\n")
    write("memory/projects/shop.md", "## Port: 80 %%cheapskates%%\n")
    outputs = [
        known("Are Acme's invoices paid late? Should we drop them in spring?"),
        memory.brains.inject("shop", "Deploy"),
        *(
            run(*command).stdout
            for command in (["export"], ["agenda"], ["search", "--detail", "Clients/Acme.md"])
        ),
    ]
    assert all(text in outputs[0] for text in ("net 30", "Tea at five", "Short lines"))
    assert not [word for word in ("cheapskates", "Drop them", "farewell") if word in "".join(outputs)]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a%%b%%c %%d%% e", "ac  e"),
        ("a %% b\nc %% d", "a\n d"),
        ("a\n%% to the end\nb", "a\n\n"),
        ("a %%I hate them%% b %%a 0123%%", "a  b"),
        ("date +%%Y-%%m-%%d\nfor %%f in (*) do del %%f", "date +%%Y-%%m-%%d\nfor %%f in (*) do del %%f"),
        ("rate 95%% too low %%, paid%%late\nagain%% now", "rate 95, paid\n now"),
        ("100%% sure\nb", "100%% sure\nb"),
        ("run `date +%%Y` or `%%d`", "run `date +%%Y` or `%%d`"),
        ("```\n%%time\n```\nb", "```\n%%time\n```\nb"),
        (
            "- [2026-03-04 09:15] for %%i in (*) do echo %%i",
            "- [2026-03-04 09:15] for %%i in (*) do echo %%i",
        ),
    ],
)
def test_what_is_a_comment(written, shown):
    assert "\n".join(visible(written.split("\n"))) == shown


@pytest.mark.parametrize(
    "box",
    [
        "- [ ] Send the invoice 📅 2026-03-06",
        "* [ ] Send the invoice ➕ 2026-02-01 🛫 2026-03-01 📅 2026-03-06",
        "  - [/] Send the invoice of 2026-01-31 [due:: 2026-03-06]",
        "1. [ ] Send the invoice by March 6",
        "- [ ] Send the invoice [[2026-03-06]]",
        "- [ ] 2026/3/6 Send the invoice",
        "> - [ ] Send the invoice 2026-03-06",
        "- [ ] Send the invoice @2026-03-06",
        "- [ ] 3月6日前 Send the invoice",
    ],
)
def test_a_dated_checkbox_is_on_the_agenda_until_it_is_ticked(memory, write, known, clock, box):
    write(
        "Clients/Acme.md",
        f"{box}\n- [ ] Think about it\n- [ ] Call tomorrow\n```\n- [ ] Code 2026-03-05\n```\n",
    )
    assert memory.agenda() == []
    memory.configure("recall.include", "Clients")
    assert [(event.day, event.path, event.line) for event in memory.agenda()] == [
        (date(2026, 3, 6), "Clients/Acme.md", 1)
    ]
    assert "Send the invoice" in known()
    clock.advance(days=20)
    assert "overdue] " in known() and len(memory.agenda(0)) == 1
    write("Clients/Acme.md", box.replace("[ ]", "[x]").replace("[/]", "[X]"))
    assert memory.agenda() == [] and "invoice" not in known()


def test_a_checkbox_carried_from_day_to_day_is_one(memory, write):
    write("memory/2026-03-02.md", "- [ ] Pay the rent 2026-03-06\n- [ ] Call Mara tomorrow\n")
    write("memory/2026-03-03.md", "- [ ] Pay the rent 2026-03-06\n")
    assert [event.day.day for event in memory.agenda()] == [3, 6]
    write("memory/2026-03-04.md", "- [x] Pay the rent 2026-03-06 ✅ 2026-03-04\n")
    assert [event.day.day for event in memory.agenda()] == [3]
    write("memory/2026-03-03.md", "- [x] Call Mara tomorrow\n")
    assert memory.agenda() == []


def test_old_boxes_do_not_crowd_the_brief_and_a_later_one_is_recalled(memory, write, known):
    write("memory/list.md", "".join(f"- [ ] Chore {day} 2026-01-{day:02}\n" for day in range(1, 29)))
    write("memory/soon.md", "- [ ] Renew the passport 2026-03-13\n- [ ] Pay the rent 2026-03-06\n")
    brief = known()
    assert brief.count("Chore") == 3 and "rent" in brief and "25 more" in brief and "passport" not in brief
    assert "passport" in known("What do I have coming up next week?")
    memory.correct(memory.search("rent")[0].id, "The landlord waived March")
    assert "rent" not in " ".join(event.text for event in memory.agenda())


@pytest.mark.parametrize(
    ("flags", "typed", "chosen"), [([], "y", True), ([], "", False), (["--yes"], "", None)]
)
def test_setup_offers_the_owners_folders(run, write, told, monkeypatch, flags, typed, chosen):
    monkeypatch.setenv("PATH", "")
    for path in ("Clients [old]/Acme.md", "日记/a.md", "Templates/t.md", "app/README.md", "app/package.json"):
        write(path, "- The billing contact is Dana Reyes\n")
    result = run("setup", "--edge", "--name", "Lin", "--lang", "en", *flags, stdin=f"y\ny\n{typed}\n")
    assert "Notes in Clients [old], 日记 are" in result.stdout
    assert ("config set recall.include" in result.stdout) == (chosen is None)
    assert ("Dana" in run("recall", "Who is the billing contact?").stdout) == bool(chosen)
    assert len(told("config", "get", "recall.include")) == 2 * bool(chosen)
    again = run("setup", "--edge", "--yes").stdout
    assert ("Notes in" in again) == (chosen is None)
