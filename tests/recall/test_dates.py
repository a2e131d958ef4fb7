from datetime import UTC, datetime

import pytest

from memories.recall.date_words import MONTHS, RELATIVE, UNITS, WEEKDAYS
from memories.recall.dates import find_dates

WEDNESDAY = datetime(2024, 5, 15, 10, tzinfo=UTC)


def days(query):
    return [f"{start:%F} {end:%F}" for start, end, *_ in find_dates(query, WEDNESDAY).periods]


@pytest.mark.parametrize(
    ("queries", "period"),
    [
        (
            "in May 2023|may, 2023|2023-05|2023年5月に|２０２３年５月|2023년 5월|en mayo de 2023",
            "2023-05-01 2023-06-01",
        ),
        ("7 May 2023|May 7th, 2023|the 7th of May, 2023|2023-05-07T10:00|2023/5/7", "2023-05-07 2023-05-08"),
        ("2023年5月7日|am 7. Mai 2023|7.5.2023", "2023-05-07 2023-05-08"),
        ("on 03/14/2023|14/3/2023", "2023-03-14 2023-03-15"),
        ("in 2023|2023年|last year|去年|a year ago", "2023-01-01 2024-01-01"),
        ("Yesterday|昨日の会議|last Tuesday|ayer|Qu'est-ce que j'ai fait hier ?", "2024-05-14 2024-05-15"),
        ("the day before yesterday|2 days ago|一昨日|两天前", "2024-05-13 2024-05-14"),
        ("last week|先週|上周|1週間前", "2024-05-06 2024-05-13"),
        ("last month|先月", "2024-04-01 2024-05-01"),
        ("three months ago|3ヶ月前", "2024-02-01 2024-03-01"),
        ("in the past week|the last 7 days|last seven days", "2024-05-08 2024-05-15"),
        ("the last week of May 2023", "2023-05-01 2023-06-01"),
    ],
)
def test_a_query_names_a_period(queries, period):
    assert {query: days(query) for query in queries.split("|")} == {
        query: [period] for query in queries.split("|")
    }


@pytest.mark.parametrize(
    ("queries", "period"),
    [
        ("before May 2023|prior to 2023-05-01|antes de mayo de 2023|2023年5月より前", "1-01-02 2023-05-01"),
        ("until May 2023|2023年5月まで", "1-01-02 2023-06-01"),
        ("after 7 May 2023|since 8 May 2023|2023年5月8日以降", "2023-05-08 9999-12-30"),
        ("since March|after February", "2024-03-01 9999-12-30"),
        ("before yesterday", "1-01-02 2024-05-14"),
        ("after March 2023 and before June", "2023-04-01 2023-06-01"),
    ],
)
def test_before_and_after_make_a_date_one_end_of_a_period(queries, period):
    assert {query: [day.lstrip("0") for day in days(query)] for query in queries.split("|")} == {
        query: [period] for query in queries.split("|")
    }


def test_a_date_that_countries_write_in_different_orders_is_both_days():
    assert days("on 5/7/2023") == ["2023-05-07 2023-05-08", "2023-07-05 2023-07-06"]


@pytest.mark.parametrize("query", ["Wer wohnt hier?", "31/31/2023"])
def test_what_only_looks_like_a_day_is_none(query):
    assert days(query) == []


def test_a_month_with_no_year_is_that_month_in_any_year():
    assert {"2022-06-01 2022-07-01", "2023-06-01 2023-07-01"} <= set(days("camping in June"))


@pytest.mark.parametrize(
    "query",
    ["May I ask?", "they march on", "invoice 2023", "port 20235", "2023-13-45", "Ask June", "13月", "v1.2.3"],
)
def test_other_words_and_numbers_are_not_dates(query):
    assert days(query) == []


def test_every_word_of_a_date_is_found_in_a_plain_ascii_query_too():
    queries = [
        *RELATIVE,
        *(f"in {month}" for month in MONTHS),
        *(f"on {weekday}" for weekday in WEEKDAYS),
        *(f"two {unit}s ago" for unit in UNITS),
        "aweek ago",
        "que faire hier",
    ]

    assert [query for query in queries if query.isascii() and not days(query.upper())] == []
