"""What is left when nothing joined the two sides: markers in a note, or a copy beside it."""

import shutil

import pytest

from skill_lib import Memory
from skill_lib.store import layout

MARKERS = ("<<<<<<<", "=======", "|||||||", ">>>>>>>")
COPIES = [
    "preferences.sync-conflict-20260304-101500-ABCDEF1.md",
    "preferences (Lin's conflicted copy 2026-03-04).md",
    "preferences (Conflicted copy Laptop 202603041015).md",
    "preferences (小林 的冲突副本 2026-03-04).md",
    "preferences (SFConflict lin 2026-03-04-10-15-00).md",
    "preferences-冲突-Lin_Win11.md",
    "preferences-NSConflict-Lin-mac14.md",
    "preferences 2.md",
    "preferences (1).md",
    "preferences-DESKTOP-4F2K9.md",
]


def has_markers(text):
    return any(marker in text for marker in MARKERS)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_merge_without_our_attributes_reaches_no_prompt(machines, style):
    def prepare(machine):
        (machine.root / ".gitattributes").unlink()
        machine.memory.handoffs.write("Begun", "Move the blog")
        machine.memory.brains.set("shop", "Port", "6060")

    both = desk, laptop = machines(prepare)
    for machine, word in zip(both, ("heron", "otter"), strict=True):
        machine.clock.advance(minutes=5)
        machine.memory.observe(f"Likes the {word}", "preference")
        machine.memory.observe(f"The {word} export failed", "error")
        machine.memory.decisions.log(f"Ship the {word} first")
        machine.memory.core.add(f"The {word} is fed at six")
        machine.memory.working_memory.set(f"Thinking of the {word}")
        machine.memory.brains.set("shop", "Port", word)
        machine.memory.handoffs.write("Half done", f"Paint the {word}")
    laptop.memory.handoffs.done("Move the blog")
    desk.git("config", "merge.conflictStyle", style)
    desk.pull(laptop, code=1)
    preferences = desk.read(layout.PREFERENCES)

    given = desk.memory.before_turn("What did we decide on the otter? HEAD")
    brain = desk.memory.brains.inject("shop", "Deploy")
    assert not has_markers("".join([*given[:2], brain, desk.read(layout.INDEX), desk.read(layout.HANDOFF)]))
    assert "generator" not in given.system and "6060" not in brain
    assert all(f"{word} first" in given.system for word in ("heron", "otter"))
    assert {task.name for task in desk.memory.handoffs.tasks()} == {"Paint the heron", "Paint the otter"}
    assert not any(has_markers(hit.content) for hit in desk.memory.finder.hits())
    assert not (desk.root / "memory/archive/from/MEMORY.md").exists()

    assert has_markers(preferences) and desk.read(layout.PREFERENCES) == preferences
    notes = desk.memory.health().checks[1]
    conflicted = (
        layout.DECISIONS,
        layout.CORE,
        layout.PREFERENCES,
        layout.ERRORS,
        layout.WORKING_MEMORY,
        "shop.md",
    )
    assert not notes.ok and not [path for path in conflicted if path not in notes.as_json()["detail"]]


def test_markers_in_the_owners_part_of_a_file_stay_and_are_named(memory, root, run):
    theirs = "<<<<<<< HEAD\n- Tea\n=======\n- Coffee\n>>>>>>> main\n"
    index = root / layout.INDEX
    ours = index.read_text("utf-8").replace(
        "- Owner: Lin\n", "<<<<<<< HEAD\n- Owner: Lin\n=======\n>>>>>>> main\n"
    )
    index.write_text(ours + theirs, "utf-8")
    assert "conflict markers in MEMORY.md:" in run("health", code=0).stdout
    assert index.read_text("utf-8").endswith(theirs)
    assert not has_markers(index.read_text("utf-8").removesuffix(theirs))


def test_a_note_that_tells_of_markers_in_a_fence_is_no_fault(memory, write):
    write("memory/git.md", "Title\n=======\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n```\n")
    assert memory.health().checks[1].ok


@pytest.mark.parametrize("name", COPIES)
def test_a_conflict_copy_is_named_not_given_and_within_reach_of_forget(memory, write, known, name):
    copy = write(f"memory/{name}", "- The spare key is under the blue pot\n")
    assert "blue pot" not in known("Where is the spare key?") and not memory.search("spare key")
    notes = memory.health().checks[1]
    assert not notes.ok and name in notes.as_json()["detail"]
    memory.forget(match="blue pot", execute=True)
    assert copy.read_bytes() == b""


@pytest.mark.parametrize(
    "name", ["Meeting 2.md", "conflict-resolution.md", "2026-03-04 (1).md", "团队冲突.md"]
)
def test_a_note_with_a_like_name_is_no_copy(memory, write, name):
    for other in ("Meeting.md", "2026-03-04.md", name):
        write(f"memory/{other}", f"- The spare key is under pot {len(other)}\n")
    assert f"memory/{name}" in {chunk.source for chunk in memory.finder.chunks()}


def test_a_copy_of_a_brain_is_no_brain(memory, write):
    memory.brains.set("shop", "Port", "80")
    write("memory/projects/shop (conflicted copy 2026-03-04 101500).md", "## Port: 81\n")
    assert [brain.name for brain in memory.brains.all()] == ["shop"]


def test_in_a_synced_folder_the_losing_side_still_closes_and_forgets(memory, root, tmp_path, clock, talk):
    memory.handoffs.write("Begun", "Move the blog")
    memory.forget(match="nothing yet", execute=True)
    talk("Remember that my flat is on Elm Street")
    other = shutil.copytree(root, tmp_path / "other")
    clock.advance(hours=1)
    with Memory(other, "edge", clock=clock) as there:
        there.handoffs.done("Move the blog")
        there.forget(match="Elm Street", execute=True)
        assert there.observe("The feed is broken", "error").id != memory.observe("It rains in", "error").id
    memory.handoffs.write("Begun", "Paint the shed")

    for path in (layout.HANDOFF, layout.FORGOTTEN):
        stem, _, suffix = path.rpartition(".")
        shutil.copy(other / path, root / f"{stem}.sync-conflict-20260304-121500-ABCDEF1.{suffix}")
    shutil.copy(other / "memory/handoffs/2026-03-04.md", root / "memory/handoffs")

    woken = memory.wake()
    assert "Paint the shed" in woken and "Move the blog" not in woken
    assert not [file for file in root.rglob("*") if file.is_file() and b"Elm Street" in file.read_bytes()]


def test_settings_with_markers_are_refused_by_name(memory, write, run):
    write(layout.CONFIG, '{\n<<<<<<< HEAD\n"name": "A"\n=======\n"name": "B"\n>>>>>>> x\n}\n')
    assert "conflict markers" in run("wake", code=1).stderr


def test_this_machines_settings_win_and_their_damage_only_fails_health(memory, write, run, root):
    write(layout.MACHINE, '{"name": "Ada"}')
    run("config", "set", "name", "Mara")
    assert run("config", "get", "name").stdout == "Mara\n" and '"Lin"' in (root / layout.CONFIG).read_text()
    write(layout.MACHINE, "{")
    assert "Lin" in run("wake").stdout
    assert "machine.json is damaged" in memory.health().checks[1].as_json()["detail"]
