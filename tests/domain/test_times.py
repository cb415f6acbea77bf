"""Reading times and zones, by properties."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import available_timezones

from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.times import read_time, read_time_or_day, zone_named

quick = settings(max_examples=200, derandomize=True, database=None, deadline=None)


@quick
@given(st.integers(3 * 10**8, 7 * 10**9))
def test_every_spelling_of_a_moment_is_that_moment(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    for written in (moment.isoformat(), moment.isoformat().replace("+", " "), seconds, str(seconds), seconds * 1000):
        assert read_time(written) == moment


@quick
@given(st.integers(1900, 2199), st.integers(1, 12))
def test_a_year_or_a_month_runs_from_its_first_day_to_its_last(year, month):
    assert [str(read_time_or_day(year, end=end)) for end in (False, True)] == [f"{year}-01-01", f"{year}-12-31"]
    first, last = (read_time_or_day(f"{year}-{month:02}", end=end) for end in (False, True))
    assert (first.year, first.month, first.day) == (year, month, 1)
    assert (last.month, (last + timedelta(days=1)).day) == (month, 1)


@quick
@given(st.text("0123456789-:.TZ +eE", max_size=25) | st.floats() | st.integers())
def test_anything_else_is_a_time_or_a_value_error(value):
    with suppress(ValueError):
        assert read_time(value).tzinfo is UTC


def test_every_zone_is_found_in_lower_case():
    assert [name for name in available_timezones() if str(zone_named(name.lower())) != name] == []
