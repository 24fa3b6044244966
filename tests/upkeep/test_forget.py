import json

import pytest

from skill_lib.capture.facts import take_turns
from skill_lib.store import disk
from skill_lib.store.host import Turn

MESSAGE = "请记住：我家的地址是梧桐巷十七号"
SECRET = "梧桐巷"


def files_holding(root, text):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix() for path in files if text.encode() in path.read_bytes()}


@pytest.fixture
def turn(memory, clock, write):
    """The message has reached the log, a home, the handoffs, the archive, the journal and the index."""
    turn = Turn(MESSAGE, clock.now, reply="记下了，你住在梧桐巷。")
    take_turns(memory, [turn])
    memory.handoffs.note_turn(turn.text, turn.reply)
    memory.handoffs.file_open()
    memory.observe("Parcels go to the office", "preference")
    write("memory/archive/2025-01/old.md", f"- 保留这一行\r\n* {MESSAGE}\r\n- 这一行也保留")
    assert memory.search(SECRET)
    clock.advance(minutes=5)
    return turn


def test_a_preview_changes_nothing_and_says_what_cannot_be_undone_or_reached(turn, run, snapshot):
    before = snapshot()
    preview = run("forget", "--match", SECRET).stdout
    assert snapshot() == before
    for part in (
        "memory/archive/2025-01/old.md:2",
        "cannot be undone",
        "transcripts",
        "git history",
        "backups",
    ):
        assert part in preview


@pytest.mark.parametrize("by", ["match", "entry", "log line"])
def test_the_text_is_gone_down_to_the_bytes(turn, memory, run, root, by):
    home = {"entry": "memory/archive", "log line": ".memory-system"}.get(by)
    chosen = [memory.search(MESSAGE, source=home)[0].id] if home else ["--match", SECRET]
    assert SECRET not in run("forget", *chosen, "--execute").stdout
    assert files_holding(root, SECRET[:2]) == set()
    assert (root / "memory/archive/2025-01/old.md").read_bytes() == "- 保留这一行\r\n- 这一行也保留".encode()
    assert memory.search(SECRET) == []
    assert "Parcels" in memory.wake()


def test_the_same_message_is_not_captured_again_but_it_can_be_said_anew(turn, memory, run, root, clock):
    run("forget", "--match", SECRET, "--execute")
    memory.workspace.save_state("captured", {})
    take_turns(memory, [turn])
    assert files_holding(root, SECRET) == set()
    clock.advance(days=1)
    assert take_turns(memory, [turn._replace(when=clock.now)])


def test_undo_cannot_bring_it_back(memory, run, root):
    memory.observe("Lives at 17 Elm Street", "preference")
    memory.working_memory.set("Visit 17 ELM street")
    memory.working_memory.clear()
    memory.observe("Another fact")
    memory.observe("An undone trip to Elm Street")
    memory.undo()
    run("forget", "--match", "elm street", "--execute")
    assert files_holding(root, "Elm") | files_holding(root, "ELM") == set()
    assert memory.undo()[0].files == ["memory/observations.md"]
    assert memory.index_block.is_intact()


def test_a_lesson_goes_whole_and_a_clipped_copy_goes_too(memory, run, root):
    text = "Sent the wrong invoice again, and this time it went to the private address of Quentin Zebedee"
    memory.observe("Keep this error", "error")
    memory.observe(text, "error")
    memory.handoffs.note_turn(text, "Sorry.")
    assert "Quentin Zebedee" not in (root / "memory/current-handoff.md").read_text("utf-8")
    run("forget", "--match", "private address of Quentin Zebedee", "--execute")
    assert files_holding(root, "wrong invoice") == set()
    assert [error.summary for error in memory.learnings.entries("error")] == ["Keep this error"]


def test_a_short_line_takes_no_others_with_it(memory, run, write):
    note = write("memory/2026-03-01.md", "## Tax\n- done\n## Blog\n- done\n- nearly done\n")
    run("forget", "memory/2026-03-01.md:2", "--execute")
    assert note.read_text() == "## Tax\n## Blog\n- done\n- nearly done\n"


def test_files_that_we_never_write_or_cannot_read_are_named(memory, run, write):
    soul = write("SOUL.md", "Lives on Elm Street\n")
    write("memory/old.md", "老地址".encode("gbk"))
    report = json.loads(run("forget", "--match", "Elm Street", "--execute", "--json").stdout)
    assert report["by_hand"] == ["SOUL.md", "memory/old.md"]
    assert soul.read_text() == "Lives on Elm Street\n"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [([], 2), (["id", "--match", "text"], 2), (["--match", "e"], 1), (["0123456789abcd"], 1)],
)
def test_a_vague_request_deletes_nothing(memory, run, snapshot, arguments, code):
    before = snapshot()
    run("forget", *arguments, "--execute", code=code)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("match", "going", "staying"),
    [
        ("Ann", ["Ann's cat", "ask ANN.", "约了Ann吃饭", "ann_lee@a.test"], ["planning", "Anna", "I cannot"]),
        (
            "300",
            ["paid $300.", "300元", "a 300kg load", "300, then 20"],
            ["3001", "1,300", "300.5", "9f300ab"],
        ),
        ("Zoë", ["Zoë called"], ["Zoëlla called"]),
        ("Иван", ["звонил Иван вчера"], ["звонила Иванова"]),
        ("梧桐巷", ["住在 梧桐 巷里"], []),
    ],
)
def test_only_whole_words_and_numbers_match(memory, write, told, match, going, staying):
    note = write("memory/notes.md", "".join(f"- {text}\n" for text in going + staying))
    notice = told("forget", "--match", match, "--execute")["notice"]
    assert note.read_text("utf-8") == "".join(f"- {text}\n" for text in staying)
    assert (f"{len(staying)} line(s) hold it only inside" in notice) == bool(staying)


@pytest.mark.parametrize("match", ["16", "chat", "owner", "2026"])
def test_our_own_stamps_and_marks_match_nothing(memory, chat, match):
    chat("The parcel came")
    assert not [line for line in memory.forget(match=match).lines if "parcel" in line.text]


def test_a_reply_is_left_out_only_while_it_may_echo_the_text(memory, run, chat, clock, root):
    memory.observe("Ann owes me money")
    run("forget", "--match", "Ann", "--execute")
    chat("Can you book it?", "I cannot, the planning tool is down.")
    chat("Who owes me?", "Ann does.")
    chat("Ann is my new dentist", "Good luck with Ann.")
    clock.advance(days=10)
    chat("Name an author", "Ann Patchett.")
    replies = [entry.text for _, _, entry in memory.conversation.lines() if entry.tag == "assistant"]
    assert replies == ["I cannot, the planning tool is down.", "Good luck with Ann.", "Ann Patchett."]


def test_the_copies_of_editors_and_sync_tools_are_named(memory, write, told):
    copies = [
        *(".stversions/memory/a~20260301-090000.md", ".trash/a.md", "MEMORY.bak", "docs/a.md.orig"),
        *("memory/.a.md.swp", "memory/a.md.bak", "memory/a.md~", "memory/export.txt"),
    ]
    for path in copies:
        write(path, b"\xff\x00 Lives on Elm Street\n")
    write("memory/b.md.bak", "nothing of the kind\n")
    assert told("forget", "--match", "Elm Street", "--execute")["by_hand"] == copies


@pytest.mark.parametrize("writes", range(1, 9))
def test_the_next_command_finishes_one_that_was_cut_short(
    turn, memory, write, run, root, monkeypatch, writes
):
    memory.observe("Keep this error", "error")
    memory.observe(f"快递寄错了，寄到了{SECRET}", "error")
    swap, left = disk.swap, iter(range(writes))

    def dying(*arguments, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return swap(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(disk, "swap", dying)
        memory.forget(match=SECRET, execute=True)
    memory.close()

    run("wake")

    assert files_holding(root, SECRET) == set()
    assert not (root / ".memory-system/forgetting.json").exists()
    assert [(error.summary, len(error.fields)) for error in memory.errors.entries()] == [
        ("Keep this error", 5)
    ]
