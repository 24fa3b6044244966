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
    turn = Turn(MESSAGE, clock.now, reply="记下了，你住在梧桐巷。下一步：更新收货地址。")
    memory.after_turn(turn.text, turn.reply)
    assert SECRET in memory.handoffs.tasks()[0].name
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
    text = "I need to resend the wrong invoice, and now it must go to the private address of Quentin Zebedee"
    memory.observe("Keep this error", "error")
    memory.observe(text, "error")
    memory.after_turn(text, "Sorry. Next step: send the right one.")
    assert "…" in memory.handoffs.tasks()[0].since[0].text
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


@pytest.mark.parametrize("by", ["match", "entry", "log line"])
@pytest.mark.parametrize(
    ("said", "word", "home"),
    [
        ("I have an appointment with Dr Zebedee next Tuesday at 3pm.", "Zebedee", "memory/agenda.md"),
        ("我下周二下午三点要去梧桐诊所看牙医。", "梧桐", "memory/agenda.md"),
        ("What is a good lunch? I work as a nurse at Zebedee Hospital.", "Zebedee", "memory/profile.md"),
        ("What is a good lunch? I'm allergic to Zebedee nuts.", "Zebedee", "memory/preferences.md"),
        ("我在梧桐医院当护士。", "梧桐", "memory/profile.md"),
        ("Nice weather today. I need to repay Zebedee by Friday.", "Zebedee", "memory/handoffs/"),
        ("我还得给梧桐公司写完季度报告。", "梧桐", "memory/handoffs/"),
    ],
)
def test_it_reaches_the_agenda_the_profile_and_the_task_cards(memory, talk, root, said, word, home, by):
    talk(said, f"Noted: {word}.")
    talk("I'm allergic to peanuts.")
    hit = memory.search(word, source=home if by == "entry" else "conversations")
    assert any(path.startswith(home) for path in files_holding(root, word))

    if by == "match":
        memory.forget(match=word, execute=True)
    else:
        memory.forget(next(each.id for each in hit if each.tag != "assistant"), execute=True)

    assert files_holding(root, word) | files_holding(root, word.lower()[:6]) == set()
    assert "peanuts" in memory.wake()


@pytest.mark.parametrize("by", ["match", "id"])
def test_it_reaches_the_quote_in_the_newer_entry(memory, talk, root, by):
    talk("I live in Zebedee Street.")
    [old] = memory.search("Zebedee", source="memory/")
    memory.correct(old.id, "I live in Quince Road")
    assert "← ~~I live in Zebedee" in (root / "memory/profile.md").read_text("utf-8")

    if by == "match":
        memory.forget(match="Zebedee", execute=True)
    else:
        memory.forget(old.id, execute=True)

    assert files_holding(root, "Zebedee") == set()
    assert "Quince Road" in memory.wake()


@pytest.mark.parametrize("by", ["match", "id"])
def test_forgetting_the_newer_entry_does_not_revive_the_older(memory, talk, root, known, by):
    talk("I live in Zebedee Street.")
    memory.correct(memory.search("Zebedee", source="memory/")[0].id, "I live in Quince Road")

    if by == "match":
        memory.forget(match="Quince", execute=True)
    else:
        memory.forget(memory.search("Quince")[0].id, execute=True)

    assert files_holding(root, "Quince") == set()
    assert "Zebedee" not in known("Where do I live?") and "replaces=" not in known()
    assert memory.search("Zebedee") == []


def test_an_event_stays_moved_when_its_old_line_is_forgotten(memory, talk, root):
    talk("I have an appointment with Dr Zebedee next Tuesday at 3pm.")
    memory.correct(memory.search("Zebedee", source="agenda")[0].id, "Check-up on 12 March")

    memory.forget(match="Zebedee", execute=True)

    assert files_holding(root, "Zebedee") == set()
    assert [event.when for event in memory.agenda(30)] == ["2026-03-12"]


@pytest.mark.parametrize("source", ["conversations", "handoffs"])
def test_a_closed_task_leaves_the_journal_too(memory, talk, root, source):
    talk("Nice weather today. I need to repay Zebedee for the tickets.")
    memory.handoffs.done()

    memory.forget(memory.search("Zebedee", source=source)[-1].id, execute=True)

    assert files_holding(root, "Zebedee") == set()


def test_a_title_written_on_purpose_takes_no_message_with_it(memory, talk):
    talk("What does a blog migration cost?")
    memory.handoffs.write("Begun", "Blog migration")
    title = next(chunk for chunk in memory.finder.chunks() if chunk.text == "Task: Blog migration")

    assert not [line for line in memory.forget(title.id).lines if "cost" in line.text]
