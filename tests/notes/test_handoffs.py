import json

import frontmatter
import pytest

from skill_lib.notes.tasks import next_step

BLOG = ("帮我把博客从 WordPress 迁移到 Hugo", "文章已经导出了。下一步：把图片搬到对象存储。")
HANDOFF = "memory/current-handoff.md"


def names(memory):
    return [task.name for task in memory.handoffs.tasks()]


def test_a_turn_becomes_a_task_with_its_next_step(memory):
    memory.after_turn(*BLOG)
    assert "博客从 WordPress 迁移到 Hugo" in memory.brief()
    assert memory.handoffs.tasks()[0].heard_next == "把图片搬到对象存储"


@pytest.mark.parametrize(
    "asked",
    [
        "好的，谢谢",
        "thanks a lot!",
        "Hello",
        "👍",
        "早上好呀",
        "我们上次在聊什么？",
        "What were we working on?",
        "",
    ],
)
def test_a_thank_you_does_not_become_the_task(memory, snapshot, asked):
    memory.after_turn(*BLOG)
    before = snapshot()
    memory.after_turn(asked, "不客气！Next step: nothing at all.")
    assert snapshot()[HANDOFF] == before[HANDOFF]


@pytest.mark.parametrize(
    "asked", ["博客的评论也要迁移", "继续", "那第二步呢？", "ok, do it", "Hugo 的主题用哪个好"]
)
def test_a_follow_up_joins_its_task(memory, asked):
    memory.after_turn(*BLOG)
    memory.after_turn(asked, "好的。")
    assert names(memory) == [BLOG[0]]
    assert len(memory.handoffs.tasks()[0].since) == 2


def test_another_subject_starts_a_task_and_the_first_can_be_taken_up_again(memory, clock):
    memory.after_turn(*BLOG)
    memory.after_turn("Book a train to Hangzhou for Friday", "There is one at nine. Next step: pick a seat.")
    clock.advance(days=2)
    memory.after_turn("博客迁移还差哪些？", "还差评论。")
    assert names(memory) == [BLOG[0], "Book a train to Hangzhou for Friday (2026-03-06)"]


def test_a_turn_noted_at_its_start_and_its_end_is_one_line(memory):
    memory.after_turn(BLOG[0], "")
    memory.after_turn(*BLOG)
    assert [turn.text for turn in memory.handoffs.tasks()[0].since] == [" → ".join(BLOG)]


def test_turns_go_under_what_was_written_on_purpose(memory):
    memory.handoffs.write("Posts are imported", "Move the blog", "Switch DNS")
    for number in range(5):
        memory.after_turn(f"Move the blog's page {number}", "Moved. Next, check the links.")
    (task,) = memory.handoffs.tasks()
    assert (task.progress.text, task.next, task.heard_next) == (
        "Posts are imported",
        "Switch DNS",
        "check the links",
    )
    assert [turn.text[21] for turn in task.since] == ["2", "3", "4"]


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("Done. Next step: switch the DNS.", "switch the DNS"),
        ("**Next steps:**\n1. Bump to v1.2.3\n2. Tag it", "Bump to v1.2.3"),
        ("The next step is to run the tests. Shall I?", "run the tests"),
        ("导出完成，接下来我会配置域名。", "配置域名"),
        ("We meet next week, next to the station.", ""),
    ],
)
def test_the_next_step_is_heard(reply, step):
    assert next_step(reply) == step


def test_parallel_tasks_stay_apart(memory, run):
    run("handoff", "write", "Posts imported", "--task", "Blog", "--next", "DNS")
    run("handoff", "write", "Receipts sorted", "--task", "Taxes")
    run("handoff", "write", "Reading mail")
    run("handoff", "write", "Mail is read")
    run("handoff", "write", "Images moved", "--task", "blog")
    open_tasks = json.loads(run("handoff", "read", "--json").stdout)
    assert [(task["progress"], task["next"]) for task in open_tasks] == [
        ("Images moved", "DNS"),
        ("Mail is read", ""),
        ("Receipts sorted", ""),
    ]
    assert "Name one with --task" in run("handoff", "done", code=1).stderr
    run("handoff", "done", "--task", "tax")
    assert names(memory) == ["Blog", "Current work"]
    assert all(text in run("handoff", "history").stdout for text in ("Posts imported", "Receipts sorted"))


def test_filing_twice_adds_nothing_and_an_idle_task_is_closed(memory, clock, snapshot):
    memory.after_turn(*BLOG)
    memory.handoffs.file_open()
    before = snapshot()
    memory.handoffs.file_open()
    assert snapshot() == before
    clock.advance(days=46)
    memory.handoffs.close_idle()
    assert names(memory) == []
    assert [task.name for task in memory.handoffs.history()] == [BLOG[0]]


def test_the_owners_own_handoff_is_read_and_kept(memory, write):
    theirs = "---\r\nupdated: yesterday\r\n---\r\n正在整理发票\r\n"
    note = write("memory/current-handoff.md", theirs)
    memory.after_turn(*BLOG)
    assert note.read_bytes().startswith(theirs.encode())
    assert "正在整理发票" in memory.brief()


def test_an_older_skills_handoff_is_read_until_we_have_one(memory, write):
    write(
        "memory/handoff.md", "# Session Handoff\n\nUpdated: 2026-03-01 18:02\n\nHalfway through the audit\n"
    )
    assert "Halfway through the audit" in memory.brief()
    memory.handoffs.write("Something new")
    memory.handoffs.done()
    assert "audit" not in memory.brief()


def test_a_line_added_to_a_card_by_hand_stays(memory, root):
    memory.after_turn(*BLOG)
    note = root / "memory/current-handoff.md"
    note.write_text(note.read_text("utf-8").replace("Hugo\n", "Hugo\n别动旧域名\n", 1), "utf-8")
    memory.after_turn("继续", "好")
    assert memory.handoffs.tasks()[0].remarks == ("别动旧域名",)


def test_the_language_can_change_under_open_tasks(memory):
    memory.handoffs.write("Posts imported", "Blog", "DNS")
    memory.workspace.config.set("lang", "zh")
    assert "下一步：DNS" in memory.brief()


@pytest.mark.parametrize("generator", ["memory-system", '"memory-system"  # quoted by an editor'])
def test_only_our_own_lines_of_the_frontmatter_are_stamped(memory, write, generator):
    theirs = "tags: [work,  home]  # mine"
    note = write(
        "memory/current-handoff.md", f'---\ngenerator: {generator}\n{theirs}\nupdated: ""\norigin:\n---\n'
    )

    memory.after_turn(
        "Plan the orchard irrigation", "Mapped the rows. Next step: size the pump.", source="sms: #1"
    )

    assert theirs in note.read_text("utf-8").split("\n")
    stamped = frontmatter.load(note)
    assert (stamped["updated"], stamped["origin"]) == ("2026-03-04T09:15:00+08:00", "sms: #1")


@pytest.mark.parametrize("generator", ["another tool", "[unclosed", "[" * 5000])
def test_other_frontmatter_is_left_alone(memory, write, generator):
    head = f"---\ngenerator: {generator}\nupdated: never\n---\n"
    note = write("memory/current-handoff.md", head)

    memory.handoffs.write("Half done")

    assert note.read_text("utf-8").startswith(head) and memory.handoffs.tasks()
