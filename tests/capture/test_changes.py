"""What is true now, as an owner's chat changes it. The clock starts on Wednesday 2026-03-04."""

import shutil

import pytest

from skill_lib import Memory

VIM = ("I use Vim as my editor.", "I switched from Vim to Helix, I don't use Vim any more.")
VIM_ZH = ("我平时写代码用的编辑器是 Vim。", "我的编辑器换成 Helix 了，不再用 Vim 了。")
OLD, NEW = "I live in Bristol", "I live in Leeds"


def standing(memory):
    return [entry.text for entry in memory.preferences.entries() + memory.profile.entries()]


def leads(text, new, old):
    """Whether the new fact is given, and the old one only as what came before it."""
    lines = [line for line in text.split("\n") if old in line]
    return new in text and all(new in line and line.index(new) < line.index(old) for line in lines)


@pytest.mark.parametrize(
    ("message", "fact", "rest"),
    [
        ("Can you suggest a dinner for tonight? I'm allergic to peanuts.", "allergic to peanuts", "dinner"),
        ("Hey there! I am a vegetarian. What is the capital of Peru?", "a vegetarian", "Peru"),
        ("帮我推荐一家餐厅吧。我对花生过敏。", "我对花生过敏", "餐厅"),
    ],
)
def test_a_fact_is_its_clause_and_not_the_whole_message(memory, talk, known, message, fact, rest):
    talk(message)

    [saved] = standing(memory)
    assert fact in saved and rest not in saved
    assert known().count(fact) == 1 and rest not in known()


@pytest.mark.parametrize(("said", "prompt"), [(VIM, "Which editor do I use?"), (VIM_ZH, "我用什么编辑器？")])
def test_a_replaced_tool_is_never_given_alone(talk, known, said, prompt):
    for text in said:
        talk(text, hours=72)

    assert leads(known(prompt), "Helix", said[0][:-1])


@pytest.mark.parametrize(
    ("short", "long", "word"),
    [
        (
            "From now on, keep your answers short",
            "From now on, give me long, detailed answers instead",
            "detailed",
        ),
        ("以后回答都简短一点", "以后回答改成详细一点，不要太简短", "详细"),
    ],
)
def test_of_short_then_long_then_short_the_last_wins(talk, known, short, long, word):
    talk(short)
    talk(long, hours=72)
    assert leads(known(), word, short)

    talk(short, hours=72)
    assert leads(known(), short, word)


@pytest.mark.parametrize(
    "ways",
    [
        ("Always use metric units.", "Please use metric units from now on.", "I prefer metric units."),
        ("以后都用公制单位。", "请一律使用公制单位。", "以后单位都用公制。"),
    ],
)
def test_a_rule_said_three_ways_is_stored_once(memory, talk, ways):
    for text in ways:
        talk(text, hours=48)

    assert [entry.text for entry in memory.preferences.written()] == [ways[0]]


def test_what_was_likely_replaced_leads_again_when_it_is_saved_anew(memory, talk, run, known):
    for text in VIM:
        talk(text, hours=72)

    run("observe", VIM[0], "--tag", memory.search("Vim", source="memory/", as_of="2026-03-08")[0].tag)

    assert leads(known(), "I use Vim as", "Helix")


@pytest.fixture(params=[(OLD, NEW, "Bristol", "Leeds"), ("我住在杭州", "我住在成都", "杭州", "成都")])
def moved(request, memory, clock):
    """A corrected preference: the old place, and the new."""
    old, new, *places = request.param
    memory.observe(old, "preference")
    clock.advance(days=10)
    memory.correct(memory.search(old)[0].id, new)
    return places


def everything(memory, place):
    return memory.wake() + memory.recall(place) + "".join(hit.content for hit in memory.search(place))


def test_a_correction_is_in_the_markdown_and_travels_with_the_notes(moved, root, tmp_path, clock):
    old, new = moved
    newer = (root / "memory/preferences.md").read_text("utf-8").splitlines()[-1]
    assert newer.index(new) < newer.index("← ~~") < newer.index(old)

    shutil.copytree(root, tmp_path / "clone", ignore=shutil.ignore_patterns(".memory-system"))
    with Memory(tmp_path / "clone", "edge", clock=clock) as clone:
        assert old not in everything(clone, old) and new in everything(clone, new)


@pytest.mark.parametrize("edit", ["[[{}]]", "{} #home", "[[Places|{}]] #home/old", "{} [[Places]]"])
def test_a_link_or_a_tag_does_not_revive_the_old_line(moved, memory, root, edit):
    old, new = moved
    note = root / "memory/preferences.md"
    note.write_text(note.read_text("utf-8").replace(old, edit.format(old), 1), "utf-8")

    assert old not in everything(memory, old) and new in memory.wake()


def test_search_as_of_has_what_chat_has_replaced_since(talk, told):
    talk(VIM[0])
    talk(VIM[1], hours=240)

    then = " ".join(hit["content"] for hit in told("search", "editor Vim Helix", "--as-of", "2026-03-06"))
    assert VIM[0] in then and "Helix" not in then


@pytest.mark.parametrize("source", ["memory/", "conversations"])
@pytest.mark.parametrize(
    ("message", "wrong", "right", "other"),
    [
        ("I'm allergic to peanuts. I work as a nurse.", "peanuts", "I'm allergic to cashews", "nurse"),
        ("我对花生过敏。我是一名小学老师。", "花生", "我对腰果过敏", "小学老师"),
    ],
)
def test_correcting_one_statement_leaves_the_other_of_its_message(
    memory, talk, clock, source, message, wrong, right, other
):
    talk(message)
    clock.advance(days=1)

    memory.correct(memory.search(wrong, source=source)[0].id, right)

    assert wrong not in everything(memory, wrong)
    assert right in memory.wake() and other in memory.wake()
    assert other in memory.search(other, source="conversations")[0].content


@pytest.mark.parametrize(
    ("rule", "word"),
    [
        ("I'm on a juice fast this week, so don't suggest any solid food.", "juice fast"),
        ("Remember that I'm on a juice fast this week.", "juice fast"),
        ("I'm not eating any sugar this month.", "sugar"),
        ("我这个月不吃糖。", "不吃糖"),
    ],
)
def test_a_rule_with_an_end_leaves_the_brief_when_it_ends(talk, known, clock, rule, word):
    talk(rule)
    talk("I'm allergic to peanuts.")
    assert word in known()

    clock.advance(days=35)
    assert word not in known() and "solid food" not in known() and "peanuts" in known()


@pytest.mark.parametrize("mend", ["correct", "undo"])
def test_a_guessed_fact_is_explained_with_the_id_that_mends_it(memory, talk, run, known, mend):
    talk("I work as a nurse.")
    [hit] = memory.search("nurse", source="memory/")

    why = run("preview", "hello", "--why").stdout
    assert "“I work as a nurse.” was heard in chat" in why
    assert f"({hit.source}:{hit.line}, id {hit.id})" in why

    run(mend, *([hit.id, "I work as a midwife"] if mend == "correct" else []))
    assert "nurse" not in known() and ("midwife" in known()) == (mend == "correct")


def test_undo_brings_back_what_a_guess_replaced(talk, run, known):
    for text in VIM:
        talk(text)

    run("undo")

    assert "I use Vim" in known() and "Helix" not in known()
