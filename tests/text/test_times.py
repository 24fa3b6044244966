import random
from datetime import date

import pytest

from benchmarks.dates import labelled, read
from skill_lib.text.times import Time, times_in, with_dates, without_dates, without_times

WEDNESDAY = date(2026, 3, 4)
DEVELOPMENT = [case for case in labelled() if case.group.startswith("development")]


def test_the_development_set_is_read_as_labelled():
    assert [case.text for case in DEVELOPMENT if read(case) != case.wanted] == []


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("明天三点要开会", "15:00"),
        ("明天上午九点问一下他", "09:00"),
        ("明天给你三点建议", ""),
        ("明天提三点要求", ""),
    ],
)
def test_a_chinese_hour_is_told_from_a_count_of_points(text, clock):
    assert [time.clock for time in times_in(text, WEDNESDAY)] == [clock]


def test_a_time_gives_its_place_in_the_text_as_written():
    text = "İ… ﬁne, ＯＫ: 下週二下午三點"
    day = date(2026, 3, 10)
    assert times_in(text, WEDNESDAY) == [Time(12, 15, day, day, "15:00", "on", True)]


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what do I have tomorrow?", "2026-03-05", "2026-03-05"),
        ("what do I have on Friday?", "2026-03-06", "2026-03-06"),
        ("what did I do on Friday?", "2026-02-27", "2026-02-27"),
        ("what have I got this week?", "2026-03-02", "2026-03-08"),
        ("what did I do in March?", "2026-03-01", "2026-03-31"),
        ("what did I do in April?", "2025-04-01", "2025-04-30"),
        ("what did I do over the weekend?", "2026-02-28", "2026-03-01"),
        ("上周我干了啥", "2026-02-23", "2026-03-01"),
        ("周五有什么安排", "2026-03-06", "2026-03-06"),
    ],
)
def test_a_question_names_the_days_that_it_asks_about(question, first, last):
    [time] = times_in(question, WEDNESDAY)
    assert (str(time.first), str(time.last)) == (first, last)


@pytest.mark.parametrize(
    "text", ["sat down", "3/4 cup", "v2.10.3", "周一鸣来了", "30 February", "2026-13-45"]
)
def test_what_only_looks_like_a_date_is_none(text):
    assert times_in(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    "dated",
    [
        "dentist next Tuesday (2026-03-10) at 3",
        "Lisbon next week (2026-03-09 – 03-15).",
        "away from tomorrow to 9 March (2026-03-05 – 03-09)",
        "no sugar for ten months (2026-03-04 – 2027-01-04)",
        "Friday night's (2026-03-06) gig",
        "haircut sat (2026-03-07) 2pm",
        "明天 (2026-03-05)下午三点看牙",
    ],
)
def test_a_relative_phrase_gets_its_days_in_brackets(dated):
    said = without_dates(dated)
    assert "(" not in said and with_dates(said, WEDNESDAY) == dated


@pytest.mark.parametrize("text", ["on May 19", "launch (2026-04-21)", "May 19 (2026-05-19)", "every Tuesday"])
def test_other_text_is_left_as_it_is(text):
    assert with_dates(text, WEDNESDAY) == without_dates(text) == text


def test_a_line_with_brackets_reads_the_same_on_any_later_day():
    for case in DEVELOPMENT:
        dated = with_dates(case.text, case.said)
        assert without_dates(dated) == case.text
        assert read(case._replace(text=dated)) == case.wanted
        if all(time.is_relative for time in times_in(case.text, case.said)):
            later = date(2027, 7, 9)
            assert with_dates(dated, later) == dated
            assert read(case._replace(text=dated, said=later)) == case.wanted


@pytest.mark.parametrize("said", [WEDNESDAY, date.min, date.max])
def test_any_text_can_be_read_and_dated_once(said):
    chance = random.Random(0)
    odd = [
        "«",
        "»",
        "¤",
        "\0",
        "\ud800",
        "٣",
        "\n",
        " (2026-03-10)",
        " (2026-99-10)",
        "999",
        "0",
        " to ",
        ", ",
    ]
    for _ in range(1500):
        texts = [chance.choice(DEVELOPMENT).text for _ in range(4)]
        text = "".join(each[chance.randrange(len(each)) :] + chance.choice([" ", *odd]) for each in texts)
        times = times_in(text, said)
        assert all(0 <= time.start < time.end <= len(text) and time.first <= time.last for time in times)
        dated = with_dates(text, said)
        assert with_dates(dated, said) == dated
        assert without_dates(dated) == without_dates(text)


@pytest.mark.parametrize("text", ["next Tuesday or Thursday", "下周二和周四", "下周二的会改到周四"])
def test_a_second_weekday_is_in_the_week_of_the_first(text):
    assert [time.first.day for time in times_in(text, WEDNESDAY)] == [10, 12]


@pytest.mark.parametrize("text", ["rescheduled from the 22nd to the 29th", "moved from March 22 to 29"])
def test_a_move_within_a_month_is_no_span(text):
    [time] = times_in(text, date(2026, 3, 2))
    assert (time.first, time.last) == (date(2026, 3, 29), date(2026, 3, 29))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Dentist is on Friday at 3pm", "Dentist"),
        ("Dentist (2026-03-12 10:30)", "Dentist"),
        ("Flight to Paris 12-15 March", "Flight to Paris"),
        ("下周二下午三点去看牙", "去看牙"),
    ],
)
def test_an_events_words_without_its_times(text, left):
    assert without_times(text, date(2026, 3, 4)) == left
