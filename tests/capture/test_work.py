"""A task is work that is still to do."""

import pytest

VISA, VISA_ZH = "I need to renew my visa.", "我得去办签证，还没办。"
TO_DO = {
    "passport": "I need to renew my passport.",
    "tax return": "I still have to file my tax return.",
    "gutter": "I need to fix the leaking gutter.",
    "wedding speech": "I have to write the wedding speech for my brother.",
    "car insurance": "I need to cancel the old car insurance.",
    "library books": "I still need to return the library books.",
    "季度报告": "我还得写完季度报告。",
    "搬家公司": "我还需要联系搬家公司。",
}


def names(memory):
    return [task.name for task in memory.handoffs.tasks()]


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("What is the capital of Australia?", "Canberra."),
        ("Tell me a joke", "Why did the scarecrow win a prize? He was outstanding in his field."),
        ("Hey there! I was hoping you could help me with something.", "Of course."),
        ("Speaking of intricate things, I used to love watching clockmakers at work.", "A fine craft."),
        ("I already paid the electricity bill.", "Good."),
        ("珠穆朗玛峰有多高？", "8848 米。"),
        ("今天天气真不错啊", "是啊，适合散步。"),
    ],
)
def test_trivia_and_small_talk_open_no_task_and_are_not_greeted_with(memory, talk, asked, reply):
    talk(asked, reply)

    given = memory.before_turn("hello", "new")
    assert names(memory) == [] and "No task is open" in given.system
    assert "“I remember you, Lin.”" in given.beside


def test_the_greeting_names_the_real_task_after_a_question(memory, talk):
    talk(VISA)
    talk("What is the capital of Australia?", "Canberra.")

    greeting = memory.before_turn("hello", "new").beside
    assert "renew my visa" in greeting and "Australia" not in greeting


@pytest.mark.parametrize(
    ("said", "done"),
    [(VISA_ZH, "签证办完了，这个任务可以关了"), (VISA, "I renewed my visa, that is done now.")],
)
def test_saying_that_it_is_done_closes_that_task_and_undo_opens_it(memory, talk, said, done):
    talk(said)
    talk(TO_DO["gutter"])
    before = names(memory)

    talk(done, hours=48)

    assert len(before) == 2 and names(memory) == [TO_DO["gutter"]]
    assert memory.errors.entries() == []
    memory.undo()
    assert sorted(names(memory)) == sorted(before)


def test_a_task_written_on_purpose_is_closed_from_chat(memory, talk):
    memory.handoffs.write("材料已经交了", "办签证")
    memory.handoffs.write("写了一半", "季度报告")

    talk("签证办完了，这个任务可以关了")

    assert names(memory) == ["季度报告"]


@pytest.mark.parametrize("how", ["said", "written"])
def test_eight_real_tasks_are_all_named(memory, talk, how):
    for name, said in TO_DO.items():
        if how == "said":
            talk(said)
        else:
            memory.handoffs.write(f"Begun. {'Some detail. ' * 30}", name, "Carry on")

    brief = memory.before_turn("hello", "new").system
    assert len(names(memory)) == 8 and all(name in brief for name in TO_DO)


def test_a_to_do_waits_longer_than_work_that_was_only_under_way(memory, talk, clock):
    talk(VISA)
    memory.handoffs.write("Half done", "Paint the shed")
    clock.advance(days=20)

    brief = memory.before_turn("hello", "new").system
    assert "visa" in brief and "shed" not in brief


def test_a_deadline_is_on_the_agenda_while_its_task_is_open(memory, talk, run):
    talk("I need to file my tax return by Friday.")
    assert [event.when for event in memory.agenda()] == ["2026-03-06"]
    assert "Friday (2026-03-06)" in memory.wake() and memory.wake().count("## Agenda") == 0

    run("handoff", "done")
    assert memory.agenda() == []


@pytest.mark.parametrize(("name", "part"), [("shopfront checkout", "checkout"), ("网店结账页面", "结账")])
def test_a_part_of_its_name_continues_a_task(memory, run, told, name, part):
    run("handoff", "write", "Cart works", "--task", name, "--next", "Add coupons")
    run("handoff", "write", "Payment works", "--task", part)

    assert names(memory) == [name]
    assert [(task["progress"], task["next"]) for task in told("handoff", "read")] == [
        ("Payment works", "Add coupons")
    ]


def test_a_part_of_two_names_is_refused_and_a_part_of_a_word_is_a_new_task(memory, run):
    run("handoff", "write", "Begun", "--task", "shopfront checkout")
    run("handoff", "write", "Begun", "--task", "kiosk checkout")

    assert "2 open tasks fit" in run("handoff", "write", "More", "--task", "checkout", code=1).stderr
    run("handoff", "write", "Begun", "--task", "shop")
    assert len(names(memory)) == 3


def test_a_guessed_task_is_explained_and_can_be_closed(memory, talk, run):
    talk(VISA)

    assert "still to do; `handoff done` closes it" in run("preview", "hello", "--why").stdout
    run("handoff", "done", "--task", "visa")
    assert "visa" not in run("preview", "hello").stdout


@pytest.mark.parametrize("source", ["conversations", "handoffs"])
def test_a_task_that_was_misheard_is_corrected(memory, talk, known, source):
    talk(f"I'm allergic to peanuts. {VISA}")

    memory.correct(memory.search("renew visa", source=source)[0].id, TO_DO["passport"])

    assert names(memory) == [TO_DO["passport"]]
    assert "visa" not in known() + memory.recall("What do I need to renew?") and "peanuts" in known()
    memory.undo()
    assert names(memory) == [VISA]
