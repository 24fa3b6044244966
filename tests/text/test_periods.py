from datetime import date

import pytest

from skill_lib.text.periods import split_dates

WEDNESDAY = date(2026, 3, 4)


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("2026-01-05", "2026-01-05", "2026-01-05"),
        ("2025/11", "2025-11-01", "2025-11-30"),
        ("3 May, 2023", "2023-05-03", "2023-05-03"),
        ("October 13th, 2023", "2023-10-13", "2023-10-13"),
        ("June last year", "2025-06-01", "2025-06-30"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("yesterday", "2026-03-03", "2026-03-03"),
        ("last Tuesday", "2026-03-03", "2026-03-03"),
        ("last Wednesday", "2026-02-25", "2026-02-25"),
        ("last week", "2026-02-23", "2026-03-01"),
        ("last weekend", "2026-02-28", "2026-03-01"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("past 3 days", "2026-03-01", "2026-03-04"),
        ("2025年12月9日", "2025-12-09", "2025-12-09"),
        ("去年十一月", "2025-11-01", "2025-11-30"),
        ("前天", "2026-03-02", "2026-03-02"),
        ("上周", "2026-02-23", "2026-03-01"),
        ("上周二", "2026-02-24", "2026-02-24"),
        ("上个月", "2026-02-01", "2026-02-28"),
        ("两天前", "2026-03-02", "2026-03-02"),
        ("最近三天", "2026-03-01", "2026-03-04"),
    ],
)
def test_a_phrase_names_its_days_and_leaves_the_rest(phrase, first, last):
    rest, [period] = split_dates(f"heron {phrase}", WEDNESDAY)
    assert (rest.strip(), str(period.first), str(period.last)) == ("heron", first, last)


@pytest.mark.parametrize("phrase", ["三月", "3月份", "in March"])
def test_a_month_without_a_year_is_that_month_of_any_year(phrase):
    [period] = split_dates(phrase, WEDNESDAY)[1]
    assert [period.days_from(day) for day in (date(2019, 3, 31), date(2026, 4, 2))] == [0, 2]


@pytest.mark.parametrize("text", ["may I march on", "2026-13-45", "INV-2026-01", "port 2024", "三个月"])
def test_what_only_looks_like_a_date_is_none(text):
    assert split_dates(text, WEDNESDAY)[1] == []


@pytest.mark.parametrize(
    "query",
    [
        *(
            "目前年薪是多少",
            "线上周报怎么写",
            "当前年度预算",
            "目前天气怎么样",
            "之前年会的节目",
            "版本周期多长",
        ),
        *(
            "基本月薪多少",
            "马上月底了",
            "如今年轻人",
            "三年前端经验",
            "统一月报格式",
            "晚上周围很吵",
            "过去年份的账",
        ),
    ],
)
def test_two_words_that_spell_a_date_between_them_are_none(query):
    assert split_dates(query, date(2026, 3, 4)) == (query, [])


@pytest.mark.parametrize(
    "query",
    ["项目前年启动的吗", "上周报销了什么", "去年薪资多少", "三天之前的会", "上週的会", "官网上周改了什么"],
)
def test_a_date_beside_such_a_word_is_still_read(query):
    assert len(split_dates(query, date(2026, 3, 4))[1]) == 1
