"""Events and deadlines. The clock starts on Wednesday 2026-03-04, at 09:15."""

import pytest

from skill_lib import MemorySystemError

AGENDA = "memory/agenda.md"
DENTIST = "I have a dentist appointment next Tuesday at 3pm."
DENTIST_ZH = "我下周二下午三点要去看牙医。"


def days(memory, ahead=30):
    return [event.when for event in memory.agenda(ahead)]


@pytest.mark.parametrize("said", [DENTIST, DENTIST_ZH])
def test_an_appointment_is_entered_on_its_day(talk, told, run, known, said):
    talk(said)

    assert told("agenda") == [
        {"date": "2026-03-10", "last_date": "2026-03-10", "time": "15:00", "text": said, "earlier": ""}
    ]
    assert run("agenda").stdout == f"- [2026-03-10 15:00, Tuesday] {said}\n"
    assert told("agenda", "--days", 5) == []
    assert known().count(said[:-1]) == 1


@pytest.mark.parametrize(
    ("said", "prompt", "word"),
    [
        ("I have a dentist appointment tomorrow at 10am.", "When was my dentist appointment?", "tomorrow"),
        ("我明天上午十点要去看牙医。", "我是哪天去看牙医的？", "明天"),
    ],
)
def test_a_month_later_tomorrow_is_shown_with_its_date(talk, known, clock, said, prompt, word):
    talk(said)
    clock.advance(days=30)

    assert word not in known()
    [line] = [line for line in known(prompt).split("\n") if word in line]
    assert "2026-03-05" in line


@pytest.mark.parametrize(
    ("said", "prompt"), [(DENTIST, "What do I have tomorrow?"), (DENTIST_ZH, "我明天有什么安排？")]
)
def test_what_do_i_have_tomorrow(memory, talk, clock, known, said, prompt):
    talk(said)
    talk("I have a job interview on 25 March at 9am.")
    clock.advance(days=5)

    assert f"[2026-03-10 15:00, tomorrow] {said}" in known(prompt)
    assert "2026-03-10" in memory.recall(prompt) and "interview" not in memory.recall(prompt)


def test_recall_gives_a_line_typed_by_hand_for_its_day(memory, write):
    write(AGENDA, "# Agenda\n- [2026-03-05 15:00] Piano tuner\n- [2026-03-09] Vet\n")

    recalled = memory.recall("What do I have tomorrow?")
    assert "Piano tuner" in recalled and "Vet" not in recalled


@pytest.mark.parametrize(
    ("said", "change"),
    [
        (DENTIST, "My dentist appointment has been moved to next Thursday at 4pm."),
        (DENTIST_ZH, "看牙医改到下周四下午四点了。"),
    ],
)
def test_a_moved_event_stands_only_on_its_new_day(memory, talk, root, said, change):
    talk(said)
    talk(change)

    assert days(memory) == ["2026-03-12 16:00"]
    assert said in (root / AGENDA).read_text("utf-8")
    memory.undo()
    assert days(memory) == ["2026-03-10 15:00"]


@pytest.mark.parametrize(
    ("said", "change"),
    [(DENTIST, "I cancelled my dentist appointment next Tuesday."), (DENTIST_ZH, "下周二看牙医取消了。")],
)
def test_a_cancelled_event_is_gone(memory, talk, said, change):
    talk(said)
    talk("I have a job interview on 25 March at 9am.")
    talk(change)

    assert days(memory) == ["2026-03-25 09:00"]
    assert "2026-03-10 15:00" not in memory.wake()


def test_forgetting_where_an_event_moved_does_not_put_it_back(memory, talk):
    talk(DENTIST)
    talk("My dentist appointment has been moved to next Thursday at 4pm.")

    memory.forget(match="next Thursday", execute=True)

    assert days(memory) == []


def test_an_event_is_entered_once_however_often_it_is_said_or_read(memory, talk, clock, root):
    talk(DENTIST)
    (root / ".memory-system/state/captured.json").unlink()
    memory.after_turn(DENTIST, "Noted.", when=clock.now)
    talk(DENTIST)

    assert (root / AGENDA).read_text("utf-8").count(DENTIST) == 1


@pytest.mark.parametrize("source", [AGENDA, "conversations"])
@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("Dentist on 12 March at 4pm", "2026-03-12 16:00"),
        ("牙医改到3月12日下午四点", "2026-03-12 16:00"),
        ("Orthodontist, bring the X-rays", "2026-03-10 15:00"),
        ("Dentist at 4pm", "2026-03-10 16:00"),
    ],
)
def test_correct_mends_an_event(memory, talk, source, text, when):
    talk(DENTIST)

    assert memory.correct(memory.search("dentist", source=source)[0].id, text).path == AGENDA

    assert [(event.when, event.text) for event in memory.agenda(30)] == [(when, text)]
    memory.undo()
    assert [event.text for event in memory.agenda(30)] == [DENTIST]


TYPED = [
    "- [2026-03-10 15:00] Dentist",
    "* [2026-03-10 15:00] Dentist",
    "+ 2026-03-10 15:00 Dentist",
    "1. 2026/3/10 15:00 Dentist",
    "2026-03-10 15:00 Dentist",
    "- [ ] 2026-03-10 15:00 Dentist",
    "- [2026-03-10] Dentist at 3pm",
    "- [2026-03-10 3:00 pm] Dentist",
    "- 2026-03-10 3:00 PM Dentist",
    "- Dentist on 10 March 2026 at 15:00",
    "- Dentist, March 10 at 3pm",
    "- 【2026年3月10日 15：00】Dentist",
    "- 3月10日下午三点 Dentist",
    "## 2026-03-10\n- 15:00 Dentist",
    "| When | What |\n|---|---|\n| 2026-03-10 15:00 | Dentist |",
]


@pytest.mark.parametrize("line", TYPED)
def test_a_line_may_be_typed_by_hand(memory, write, line):
    write(AGENDA, f"# Agenda\n\n{line}\n")

    [event] = memory.agenda()
    assert event.when == "2026-03-10 15:00" and "Dentist" in event.text


@pytest.mark.parametrize("line", [TYPED[0], TYPED[10], "- Dentist on 10 March 2026"])
def test_correct_keeps_the_day_of_a_line_typed_by_hand(memory, write, line):
    write(AGENDA, f"# Agenda\n{line}\n")
    before = days(memory)

    memory.correct(memory.search("Dentist")[0].id, "Orthodontist")

    assert [(event.when, event.text) for event in memory.agenda()] == [(*before, "Orthodontist")]


def test_a_file_saved_on_windows_is_read_and_added_to(memory, write, talk):
    theirs = "\ufeff- [2026-03-06] Vet\r\n- [2026-03-05 08:00] 体检".encode()
    note = write(AGENDA, theirs)

    talk(DENTIST)

    assert days(memory) == ["2026-03-05 08:00", "2026-03-06", "2026-03-10 15:00"]
    assert note.read_bytes().startswith(theirs) and b"\n" not in note.read_bytes().replace(b"\r\n", b"")


def test_an_entered_event_is_moved_and_cancelled_by_hand(memory, talk, root):
    talk(DENTIST)
    note = root / AGENDA
    entered = note.read_text("utf-8")

    note.write_text(entered.replace("[2026-03-10 15:00] I", "[2026-03-13 11:00] I"), "utf-8")
    assert days(memory) == ["2026-03-13 11:00"]
    note.write_text(entered[: entered.rindex("- [")], "utf-8")
    assert days(memory) == []


@pytest.mark.parametrize(
    "line",
    [
        "- [x] 2026-03-10 Dentist",
        "- [x] [2026-03-10 15:00] Dentist",
        "- ~~[2026-03-10 15:00] Dentist~~",
        "- [2026-03-10 15:00] ~~Dentist~~",
        "- [2026-03-10 15:00] [cancelled] Dentist",
        "- [2026-03-03] Dentist",
        "- [2026-02-30] Dentist",
        "- Dentist, some day",
    ],
)
def test_a_line_that_is_ticked_struck_past_or_undated_is_not_on(memory, write, line):
    write(AGENDA, f"# Agenda\n{line}\n- [2026-03-06] Vet\n")

    assert [event.text for event in memory.agenda()] == ["Vet"]


def test_the_same_words_on_several_days_are_several_events(memory, write):
    write(AGENDA, "- [2026-03-05] Swimming\n- [2026-03-12] Swimming\n- [2026-03-19] Swimming\n")
    assert days(memory) == ["2026-03-05", "2026-03-12", "2026-03-19"]

    memory.correct(f"{AGENDA}:2", "Swimming on 13 March")
    assert days(memory) == ["2026-03-05", "2026-03-13", "2026-03-19"]


def test_chat_moves_only_one_day_of_several(memory, write, talk):
    write(AGENDA, "- [2026-03-05] Dentist appointment\n- [2026-03-10] Dentist appointment\n")

    talk("My dentist appointment next Tuesday has been moved to 13 March at 4pm.")

    assert days(memory) == ["2026-03-05", "2026-03-13 16:00"]


def test_a_span_is_on_until_its_last_day(memory, write, clock):
    write(AGENDA, "- Lisbon, 5 March to 9 March\n")
    clock.advance(days=4)
    assert days(memory, 0) == ["2026-03-05 – 2026-03-09"]
    clock.advance(days=2)
    assert days(memory) == []


def test_a_long_agenda_leaves_room_in_the_brief(memory, write):
    write(AGENDA, "".join(f"- [2026-03-05 10:{n:02}] Viewing number {n} of the flat\n" for n in range(60)))

    assert "number 0 " in memory.wake() and "more left out; see memory/agenda.md" in memory.wake()
    assert len(memory.agenda()) == 60


@pytest.mark.parametrize(("typed", "code"), [("-1", 1), ("99999999999", 1), ("soon", 2), ("1.5", 2)])
def test_a_bad_number_of_days_is_refused(memory, run, typed, code):
    assert typed in run("agenda", "--days", typed, code=code).stderr


def test_an_unreadable_agenda_does_not_pass_for_an_empty_one(memory, write, run):
    assert "7" in run("agenda").stdout
    write(AGENDA, "- [2026-03-05] 体检\n".encode("gbk"))

    with pytest.raises(MemorySystemError, match="not UTF-8"):
        memory.agenda()
