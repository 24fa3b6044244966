"""Recall from the conversation."""

import pytest

PLUMBER = ("Which plumber did we pick for the boiler?", "We picked Okafor Heating, on Mill Lane.")
PLUMBER_ZH = ("修热水器最后选了哪家公司？", "选的是顺达维修，在青年路上。")


@pytest.fixture(autouse=True)
def _other_talk(talk):
    talk("What is the capital of Australia?", "Canberra is the capital.")
    talk("珠穆朗玛峰有多高？", "大约 8848 米。")
    talk("How long should I boil an egg?", "Seven minutes gives a soft yolk.")


def test_an_exchange_is_quoted_once_however_many_files_hold_it(memory, talk):
    talk("Remember that the spare key is under the blue pot", "Noted. Next step: tell the neighbour.")
    assert len({chunk.source for chunk in memory.finder.chunks() if "spare key" in chunk.text}) == 3

    recalled = memory.recall("Where is the spare key?")
    assert recalled.count("under the blue pot") == 1 and ".md" not in recalled


@pytest.mark.parametrize(
    ("exchange", "prompt", "answer"),
    [
        (PLUMBER, "What was the name of the plumber you told me about?", "Okafor Heating"),
        (PLUMBER_ZH, "你上次说修热水器的是哪家公司？", "顺达维修"),
    ],
)
def test_what_the_assistant_said_is_found_and_named_as_its_own(memory, talk, exchange, prompt, answer):
    talk(*exchange)
    talk("Tell me a joke", "A scarecrow won a prize.", hours=72)

    [line] = [line for line in memory.recall(prompt).split("\n") if answer in line]
    assert line.index("assistant: «") < line.index(answer)


@pytest.mark.parametrize(
    ("told", "asked", "follow_up"),
    [
        ("You can reach Marisol on 0161 555 0142.", "When did I last see Marisol?", "and her number?"),
        ("打 0161 555 0142 可以找到王芳。", "我上次见王芳是什么时候？", "那她的电话呢？"),
    ],
)
def test_a_follow_up_is_read_with_the_turn_before(memory, talk, clock, told, asked, follow_up):
    talk(told)
    clock.advance(days=3)
    memory.before_turn(asked, "s")
    memory.after_turn(asked, "I don't know.", "s")

    assert "555 0142" in memory.before_turn(follow_up, "s").beside


@pytest.mark.parametrize("prompt", ["What were we talking about?", "我们上次在聊什么？"])
def test_what_were_we_talking_about_is_the_last_conversation_though_it_was_no_task(memory, talk, prompt):
    talk("Why do cats purr?", "Mostly from contentment.", hours=24)

    beside = memory.before_turn(prompt, "new").beside
    assert "Why do cats purr?" in beside and "Australia" not in beside


@pytest.mark.parametrize("prompt", ["thanks!", "Write a haiku about autumn", "帮我算一下 17 乘 23"])
def test_a_prompt_that_needs_no_memory_gets_none(memory, prompt):
    assert memory.recall(prompt) == ""
