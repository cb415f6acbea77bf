from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from app.language.periods import named_period

WEDNESDAY = datetime(2026, 6, 17, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("What broke in March?", "2026-03-01", "2026-03-31"),
        ("in september", "2025-09-01", "2025-09-30"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("last June", "2025-06-01", "2025-06-30"),
        ("Feb. 2024", "2024-02-01", "2024-02-29"),
        ("on 3 May 2025", "2025-05-03", "2025-05-03"),
        ("the 3rd of May, 2025", "2025-05-03", "2025-05-03"),
        ("May 3, 2025", "2025-05-03", "2025-05-03"),
        ("on May 3rd", "2026-05-03", "2026-05-03"),
        ("on 20 June", "2025-06-20", "2025-06-20"),
        ("2025-05-03", "2025-05-03", "2025-05-03"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("since April", "2026-04-01", "2026-06-17"),
        ("since last week", "2026-06-08", "2026-06-17"),
        ("today", "2026-06-17", "2026-06-17"),
        ("Yesterday's standup", "2026-06-16", "2026-06-16"),
        ("the day before yesterday", "2026-06-15", "2026-06-15"),
        ("last week", "2026-06-08", "2026-06-14"),
        ("this week", "2026-06-15", "2026-06-21"),
        ("last month", "2026-05-01", "2026-05-31"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("last Wednesday", "2026-06-10", "2026-06-10"),
        ("last weekend", "2026-06-13", "2026-06-14"),
        ("two months ago", "2026-04-01", "2026-04-30"),
        ("3 days ago", "2026-06-14", "2026-06-14"),
        ("a couple of weeks ago", "2026-06-01", "2026-06-07"),
        ("a few days ago", "2026-06-12", "2026-06-15"),
        ("in the last 10 days", "2026-06-07", "2026-06-17"),
        ("over the past month", "2026-05-17", "2026-06-17"),
    ],
)
def test_it_reads_the_days_that_a_question_names(question, first, last):
    period = named_period(question, WEDNESDAY, UTC)
    assert (period.since.isoformat(), period.until.isoformat()) == (f"{first}T00:00:00+00:00", f"{last}T23:59:59+00:00")


@pytest.mark.parametrize(
    "question",
    [
        "May I deploy?",
        "May 2 people share a seat?",
        "Did the band march on?",
        "What is in April's folder?",
        "Who is in marketing?",
        "What listens on port 2024?",
        "What changed in 2024.1?",
        "When is the last day of term?",
        "on 31 February 2025",
        "9999 years ago",
        "2025-13-45",
    ],
)
def test_it_reads_no_period_into_other_words(question):
    assert named_period(question, WEDNESDAY, UTC) is None


def test_a_day_is_the_askers_day_even_when_the_clocks_change():
    period = named_period("yesterday", datetime(2026, 3, 9, 12, tzinfo=UTC), ZoneInfo("America/Los_Angeles"))
    assert period.since == datetime(2026, 3, 8, 8, tzinfo=UTC)
    assert period.until - period.since == timedelta(hours=23, seconds=-1)


def test_only_a_calendar_date_takes_in_the_days_after_it():
    dated, relative = (named_period(question, WEDNESDAY, UTC) for question in ("in March", "last week"))
    assert dated.told_until - dated.until == timedelta(days=7)
    assert relative.told_until == relative.until


@pytest.mark.parametrize(
    ("question", "first", "last", "is_ahead"),
    [
        ("what did I do on Monday", "06-15", "06-15", False),
        ("what did I do on Wednesday", "06-10", "06-10", False),
        ("what did I do on 12 June", "06-12", "06-12", False),
        ("what happened on the 12th?", "06-12", "06-12", False),
        ("what did we do at the weekend?", "06-13", "06-14", False),
        ("What did I do this week?", "06-15", "06-21", False),
        ("What do I have this week?", "06-15", "06-21", True),
        ("what's on today?", "06-17", "06-17", True),
        ("what do I have tomorrow?", "06-18", "06-18", True),
        ("anything on Monday?", "06-22", "06-22", True),
        ("Friday?", "06-19", "06-19", True),
        ("Is Friday free?", "06-19", "06-19", True),
        ("What did I plan for Friday?", "06-19", "06-19", True),
        ("What have I got planned on Friday?", "06-19", "06-19", True),
        ("what do I have in September", "09-01", "09-30", True),
        ("what's on 22 December", "12-22", "12-22", True),
        ("next week", "06-22", "06-28", True),
        ("any plans this weekend?", "06-20", "06-21", True),
        ("what is due in the next 10 days", "06-17", "06-27", True),
        ("what do I know about last week's outage?", "06-08", "06-14", False),
        ("what do I know about the outage in March?", "03-01", "03-31", False),
        ("what do I know about the outage on 12 June?", "06-12", "06-12", False),
    ],
)
def test_tense_and_wording_choose_between_past_and_future(question, first, last, is_ahead):
    period = named_period(question, WEDNESDAY, UTC)
    assert (str(period.first), str(period.last), period.is_ahead) == (f"2026-{first}", f"2026-{last}", is_ahead)


@pytest.mark.parametrize(
    ("question", "has_topic"),
    [("What's coming up?", False), ("Any upcoming trips?", True), ("When is my next blood test?", True)],
)
def test_what_is_coming_up_starts_today_and_names_no_end(question, has_topic):
    period = named_period(question, WEDNESDAY, UTC)
    assert (period.first, period.is_ahead, period.is_open) == (WEDNESDAY.date(), True, True)
    assert period.has_topic == has_topic


@pytest.mark.parametrize(
    "question", ["Are Friday deploys allowed?", "Who runs the Monday meeting?", "What is the next step?", "Use Next.js"]
)
def test_a_word_of_time_that_describes_something_else_is_no_period(question):
    assert named_period(question, WEDNESDAY, UTC) is None
