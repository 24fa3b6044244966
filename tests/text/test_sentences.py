import pytest

from skill_lib.text.sentences import is_bare_question, is_question, sentences


@pytest.mark.parametrize(
    "text",
    ["Is it open?", "where is the key", "钥匙在哪", "备份为什么失败", "这个怎么配置", "明天几点", "能退吗"],
)
def test_a_question_needs_no_question_mark(text):
    assert is_question(text) and is_bare_question(text)


@pytest.mark.parametrize(
    "text",
    [
        "When it rains I drive",
        "我什么都不吃",
        "我不怎么吃辣",
        "我知道如何配置",
        "怎么又写成英文了，说了是中文",
    ],
)
def test_a_question_word_alone_makes_no_question(text):
    assert not is_question(text)


def test_a_question_after_a_statement_is_not_bare():
    assert is_question("I moved to Leeds. Any cafés?") and not is_bare_question(
        "I moved to Leeds. Any cafés?"
    )


def test_sentences_end_at_stops_and_line_ends_but_not_inside_a_number():
    assert sentences("Use 1.26 now. 好的。再见\nBye") == ["Use 1.26 now.", "好的。", "再见", "Bye"]
