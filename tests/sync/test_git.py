import json
import re

import pytest

from skill_lib.store import layout
from skill_lib.store.limits import CORE_BYTES

HOW = pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
BRAIN = "memory/projects/shop.md"


def meet(desk, laptop, how="--no-rebase"):
    desk.pull(laptop, how)
    desk.memory.wake()
    laptop.pull(desk)
    return desk, laptop


@HOW
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_unrelated_writes_on_both_sides_all_arrive(machines, how, lang):
    both = machines(lang=lang)
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        machine.memory.observe(f"Likes the {word}", "preference")
        machine.memory.observe(f"The {word} export failed", "error")
        machine.memory.decisions.log(f"Ship the {word} first")
        machine.memory.handoffs.write("Half done", f"Paint the {word}")
        machine.talk(f"Remember that my boat is called {word}")

    for machine in meet(*both, how):
        woken = machine.memory.wake()
        for word in ("heron", "otter"):
            for said in ("Likes the {}", "The {} export failed", "Ship the {} first", "Paint the {}"):
                assert woken.count(said.format(word)) == 1
        assert len(set(re.findall(r"ERR-\w+-\w+", woken))) == 2
        assert "generator" not in woken and not machine.warnings
        assert machine.read(layout.HANDOFF).count("updated:") == 1
        assert machine.read(layout.INDEX).count(layout.HANDOFF) == 1


def test_what_belongs_to_one_machine_stays_out_of_git(machines):
    desk, laptop = machines(lambda machine: machine.talk("I have a cold"))
    for key, value in {"mode": "edge", "plugin.enabled": True, "name": "Ada"}.items():
        desk.memory.configure(key, value)
    desk.memory.forget(match="a cold", execute=True)
    laptop.pull(desk)

    tracked = laptop.git("ls-files").split()
    ours = {path.removeprefix(".memory-system/") for path in tracked if path.startswith(layout.OURS)}
    assert ours == {".gitignore", "config.json", "forgotten.jsonl"}
    assert not {layout.SESSION_STATE, layout.WORKING_BUFFER} & set(tracked)
    config = laptop.memory.workspace.config
    assert (config["mode"], config["plugin.enabled"], config["name"]) == ("auto", False, "Ada")


@HOW
def test_settings_of_both_sides_hold(machines, how):
    desk, laptop = machines()
    desk.memory.configure("timezone", "Europe/Paris")
    desk.memory.configure("recall.include", "Clients,Daily")
    laptop.memory.configure("archive.days", 30)
    for machine in meet(desk, laptop, how):
        machine.memory.wake()
        stored = json.loads(machine.read(layout.CONFIG))
        assert (stored["timezone"], stored["archive.days"]) == ("Europe/Paris", 30)
        assert stored["recall.include"] == ["Clients", "Daily"]


def test_what_both_were_told_stands_once(machines, clock):
    both = machines()
    for machine in both:
        clock.advance(minutes=3)
        machine.memory.observe("Answer in short lines", "preference")
        machine.memory.observe("The export needs --headless", "error")
        machine.memory.core.add("The safe is in the attic")
    both[1].memory.resolve(both[1].memory.errors.entries()[0].id, "Pass the flag")
    for machine in meet(*both):
        [lesson] = machine.memory.errors.entries()
        assert (lesson.is_resolved, lesson.fix) == (True, "Pass the flag")
        assert machine.read(layout.PREFERENCES).count("short lines") == 1
        assert machine.read(layout.CORE).count("attic") == 1


@HOW
@pytest.mark.parametrize("closer", [0, 1])
def test_what_one_side_closed_stays_closed_though_the_other_went_on(machines, clock, how, closer):
    def prepare(machine):
        machine.memory.handoffs.write("Begun", "Move the blog")
        machine.memory.observe("The feed is broken", "error")

    both = machines(prepare)
    both[closer].memory.handoffs.done("Move the blog")
    both[closer].memory.resolve("ERR-20260304-001", "Escape the ampersand")
    clock.advance(hours=1)
    both[1 - closer].memory.handoffs.write("Images are copied", "Move the blog")
    both[1 - closer].memory.observe("The feed is broken", "error")

    for machine in meet(*both, how):
        [lesson] = machine.memory.errors.entries()
        assert (lesson.is_resolved, lesson.fix, lesson.recurrences) == (True, "Escape the ampersand", 2)
        assert machine.memory.handoffs.tasks() == []
        assert "Images are copied" in machine.read("memory/handoffs/2026-03-04.md")


def test_a_task_that_an_unused_machine_filed_as_idle_stays_open(machines, clock):
    desk, laptop = machines(lambda machine: machine.memory.handoffs.write("Begun", "Move the blog"))
    clock.advance(days=20)
    desk.memory.handoffs.write("Images are copied", "Move the blog")
    laptop.talk("hello")
    assert laptop.memory.handoffs.tasks() == []
    for machine in meet(desk, laptop):
        assert [task.progress.text for task in machine.memory.handoffs.tasks()] == ["Images are copied"]


def test_a_task_that_both_worked_on_is_one_card_with_the_later_news(machines, clock):
    desk, laptop = machines(lambda machine: machine.memory.handoffs.write("Begun", "Move the blog", "Plan"))
    laptop.memory.handoffs.write("Posts are copied", "Move the blog", "Copy images")
    clock.advance(hours=1)
    desk.memory.handoffs.write("Images are copied", "Move the blog", "Switch DNS")
    for machine in meet(desk, laptop):
        [task] = machine.memory.handoffs.tasks()
        assert (task.progress.text, task.next, task.remarks) == ("Images are copied", "Switch DNS", ())


@HOW
@pytest.mark.parametrize("forgetter", [0, 1])
def test_forgetting_reaches_what_the_other_machine_had_of_its_own(machines, clock, how, forgetter):
    both = machines(lambda machine: machine.memory.observe("My flat is on Elm Street", "preference"))
    other = both[1 - forgetter]
    other.talk("Is there a bakery on Elm Street?", "Elm Street has two.")
    other.memory.observe("The keys of Elm Street are with Mara")
    other.memory.brains.set("shop", "Address", "Elm Street")
    other.memory.observe("Tea, not coffee", "preference")
    assert other.memory.search("Elm Street")
    both[forgetter].memory.forget(match="Elm Street", execute=True)

    for machine in meet(*both, how):
        assert "Tea, not coffee" in machine.memory.wake()
        assert machine.holding("Elm Street") == []


@pytest.mark.parametrize("forgetter", [0, 1])
def test_a_forgotten_task_or_error_goes_though_the_other_side_went_on_with_it(machines, clock, forgetter):
    def prepare(machine):
        machine.memory.handoffs.write("Begun", "Move to Elm Street")
        machine.memory.observe("The van missed Elm Street", "error")

    both = machines(prepare)
    both[forgetter].memory.forget(match="Elm Street", execute=True)
    clock.advance(hours=1)
    both[1 - forgetter].memory.handoffs.write("Boxes are packed", "Move to Elm Street")
    both[1 - forgetter].memory.resolve("ERR-20260304-001", "Use the map")
    for machine in meet(*both):
        assert not machine.memory.handoffs.tasks() and not machine.memory.errors.entries()


def test_what_is_said_anew_after_forgetting_stays(machines):
    desk, laptop = machines(lambda machine: machine.memory.observe("My flat is on Elm Street"))
    desk.memory.forget(match="Elm Street", execute=True)
    desk.memory.observe("Elm Street has a bakery")
    desk.memory.core.add("The office is on Elm Street")
    desk.memory.brains.set("shop", "Address", "Elm Street")
    laptop.memory.observe("Tea, not coffee")
    laptop.write("Clients/Acme.md", "They are on Elm Street\n")
    for machine in meet(desk, laptop):
        machine.memory.wake()
        notes = [path for path in machine.holding("Elm Street") if not path.startswith(layout.OURS)]
        assert notes == ["Clients/Acme.md", layout.CORE, layout.OBSERVATIONS, BRAIN]
        assert "My flat" not in machine.read(layout.OBSERVATIONS)


def test_a_line_deleted_by_hand_stays_deleted_and_one_typed_again_stays(machines, clock):
    desk, laptop = machines(lambda machine: machine.write(layout.AGENDA, "# Agenda\n- 2026-03-06 Dentist\n"))
    desk.write(layout.AGENDA, "# Agenda\n")
    laptop.write(layout.AGENDA, "# Agenda\n- 2026-03-06 Dentist\n- 2026-03-07 Swim\n")
    desk.pull(laptop)
    assert [event.text for event in desk.memory.agenda()] == ["Swim"]
    desk.commit()
    desk.write(layout.AGENDA, desk.read(layout.AGENDA) + "- 2026-03-06 Dentist\n")
    laptop.pull(desk)
    assert [event.text for event in laptop.memory.agenda()] == ["Dentist", "Swim"]


def test_of_a_key_that_both_set_the_later_value_stands_and_the_owner_is_told(machines, clock):
    desk, laptop = machines(lambda machine: machine.memory.brains.set("shop", "Port", "80"))
    for machine, port, alias in ((laptop, "81", "store"), (desk, "82", "小店")):
        machine.memory.brains.set("shop", "Port", port)
        machine.memory.brains.alias("shop", alias)
        clock.advance(minutes=1)
        machine.commit()
    for machine in meet(desk, laptop):
        brains = machine.memory.brains
        assert re.findall(r"Port: (\d+)", brains.inject("shop", "Deploy")) == ["82"]
        assert sorted(brains.aliases(brains.get("shop"))) == ["store", "小店"]
    assert f"port in {BRAIN}" in desk.warnings[0]


@HOW
def test_of_two_corrections_and_of_two_fixes_the_later_holds(machines, clock, how):
    def prepare(machine):
        machine.memory.observe("Staging runs on port 8443")
        machine.memory.observe("The disk is full", "error")

    both = machines(prepare)
    for machine, port in zip(both[::-1], ("9000", "9443"), strict=True):
        clock.advance(minutes=1)
        machine.memory.correct(machine.memory.search("staging port")[0].id, f"Staging runs on port {port}")
        machine.memory.resolve("ERR-20260304-001", f"cd /srv\n./clean.sh {port}")
        machine.commit()
    for machine in meet(*both, how):
        assert [entry.text for entry in machine.memory.observations.entries()] == [
            "Staging runs on port 9443"
        ]
        assert machine.memory.errors.entries()[0].fix == "cd /srv\n./clean.sh 9443"
        assert machine.read(layout.ERRORS).count("### Fix") == 2
    assert "9000" in both[0].warnings[0]


@pytest.mark.parametrize(
    ("first", "days"),
    [
        ("The dentist appointment moved to March 9 at 4pm.", [10]),
        ("The dentist appointment is cancelled.", []),
    ],
)
def test_an_event_that_both_changed_is_on_one_day_at_most(machines, clock, first, days):
    both = machines(lambda machine: machine.talk("I have a dentist appointment on March 6 at 3pm."))
    both[0].talk(first)
    clock.advance(hours=2)
    both[1].talk("The dentist appointment moved to March 10 at 10am.")
    for machine in meet(*both):
        assert [event.day.day for event in machine.memory.agenda(30)] == days


def test_a_rebase_that_was_pushed_as_git_left_it_brings_nothing_forgotten_back(machines):
    desk, laptop = machines(lambda machine: machine.memory.observe("My flat is on Elm Street"))
    desk.memory.forget(match="Elm Street", execute=True)
    laptop.memory.observe("Backups are on the NAS")
    laptop.pull(desk, "--rebase")
    desk.pull(laptop)
    assert [entry.text for entry in desk.memory.observations.entries()] == ["Backups are on the NAS"]


def test_health_names_brains_that_came_to_share_a_name(machines):
    desk, laptop = machines()
    desk.memory.brains.set("ledger", "Stack", "Rails")
    desk.memory.brains.alias("ledger", "账本")
    laptop.memory.observe("先备份", "instruction", project="账本")
    desk.pull(laptop)
    assert "ledger.md, memory/projects/账本.md" in desk.memory.health().checks[1].as_json()["detail"]


def test_like_lines_that_were_typed_for_other_days_or_sections_both_stay(machines):
    both = machines(lambda machine: machine.memory.brains.set("shop", "Stack", "Hugo"))
    for machine, day, place in zip(both, (3, 4), ("Live", "Staging"), strict=True):
        machine.write(
            layout.OBSERVATIONS, machine.read(layout.OBSERVATIONS) + f"- 2026-03-0{day} Paid Mara\n"
        )
        machine.write(BRAIN, machine.read(BRAIN) + f"## {place}\n- Port: 808{day}\n")
    for machine in meet(*both):
        assert len(machine.memory.observations.entries()) == 2
        assert "## Live\n- Port: 8083" in machine.read(BRAIN) and "## Staging\n- Port: 8084" in machine.read(
            BRAIN
        )


def test_core_is_brought_back_within_its_limit(machines):
    both = machines()
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        for number in range(12):
            machine.memory.core.add(f"The {word} number {number} {'lives by the river and ' * 4}eats fish")
    for machine in meet(*both):
        machine.memory.wake()
        assert len(machine.read(layout.CORE).encode()) < CORE_BYTES
        assert (machine.read(layout.CORE) + machine.read("memory/archive/from/core.md")).count("fish") == 24


def test_archiving_every_handoff_on_one_side_is_no_conflict(machines, clock):
    desk, laptop = machines(lambda machine: machine.memory.handoffs.write("Begun", "Move the blog"))
    clock.advance(days=9)
    assert desk.memory.archive_old(execute=True).notes
    laptop.memory.handoffs.write("Begun", "Paint the shed")
    for machine in meet(desk, laptop):
        assert {task.name for task in machine.memory.handoffs.history()} == {
            "Move the blog",
            "Paint the shed",
        }


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase", "by hand", "thrown away"])
def test_changes_that_were_stashed_for_a_pull_are_joined_too(machines, how):
    both = desk, laptop = machines(lambda machine: machine.memory.handoffs.write("Begun", "Move the blog"))
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        machine.memory.observe(f"The {word} export failed", "error")
    desk.memory.handoffs.done("Move the blog")
    laptop.memory.handoffs.write("Begun", "Paint the shed")
    laptop.commit()
    if how.startswith("--"):
        desk.git("pull", how, "--autostash", laptop.root, "main")
    else:
        desk.git("stash")
        desk.git("pull", laptop.root, "main")
        desk.git("stash", "pop" if how == "by hand" else "drop")
    desk.close()

    is_back = how != "thrown away"
    errors = {lesson.summary.split()[1] for lesson in desk.memory.errors.entries()}
    assert errors == {"otter", *["heron"] * is_back}
    tasks = {task.name for task in desk.memory.handoffs.tasks()}
    assert tasks == {"Paint the shed", *["Move the blog"] * (not is_back)}


def test_notes_are_in_order_while_a_conflict_in_the_owners_file_waits(machines):
    both = desk, laptop = machines(lambda machine: machine.write("Plan.md", "Spring\n"))
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        machine.write("Plan.md", f"{word}\n")
        machine.memory.observe(f"The {word} export failed", "error")
    desk.pull(laptop, code=1)

    first, second = desk.memory.errors.entries()
    assert {first.summary, second.summary} == {"The heron export failed", "The otter export failed"}
    assert "Plan.md" in desk.memory.health().checks[1].as_json()["detail"]
    desk.memory.resolve(first.id)
    desk.write("Plan.md", "both\n")
    laptop.pull(desk)
    for machine in both:
        machine.close()
        assert [lesson.is_resolved for lesson in machine.memory.errors.entries()] == [True, False]


def test_a_running_conversation_gets_what_a_pull_brings(machines):
    desk, laptop = machines()
    desk.memory.observe("The heron export failed", "error")
    laptop.memory.observe("The otter export failed", "error")
    assert "otter" not in desk.memory.before_turn("hello").system
    desk.commit()
    laptop.commit()
    desk.git("pull", "--no-edit", "--no-rebase", laptop.root, "main")
    brief = desk.memory.before_turn("hello again").system
    assert sorted(re.findall(r"\] (The \w+) export failed\n", brief)) == ["The heron", "The otter"]


def test_a_workspace_may_be_a_folder_of_the_repository_and_have_windows_line_ends(machines, clock):
    both = machines()
    for machine in both:
        machine.git("config", "core.autocrlf", "true")
        machine.close()
    desk, laptop = both
    tops = [machine.root for machine in both]
    (desk.root / "agent").mkdir()
    desk.git("mv", *desk.git("ls-tree", "--name-only", "HEAD").split(), "agent")
    laptop.pull(desk)
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        machine.root /= "agent"
        machine.memory.observe(f"The {word} export failed", "error")
        machine.commit()
        machine.close()
    laptop.git("pull", "--no-edit", "--no-rebase", tops[0], "main")
    assert sorted(lesson.summary[:9] for lesson in laptop.memory.errors.entries()) == [
        "The heron",
        "The otter",
    ]
    data = (laptop.root / layout.ERRORS).read_bytes()
    assert data.count(b"\r\n") == data.count(b"\n")


def test_without_git_on_the_path_the_owner_is_told_and_memory_goes_on(machines, monkeypatch):
    desk, laptop = machines()
    laptop.memory.observe("Tea, not coffee", "preference")
    desk.pull(laptop)
    monkeypatch.setenv("PATH", "")
    assert "Tea, not coffee" in desk.memory.wake()
    assert "git cannot be asked" in desk.warnings[0]


def test_health_says_when_git_is_not_told_to_keep_both_sides_and_init_mends_that(machines):
    desk, _ = machines()
    desk.write(".gitattributes", "*.png binary")
    assert "`init`" in desk.memory.health().checks[1].as_json()["fix"]
    desk.memory.init()
    assert desk.read(".gitattributes").startswith("*.png binary\n")
    assert "union" in desk.git("check-attr", "merge", layout.PREFERENCES)
    assert not desk.memory.health().checks[1].warnings
