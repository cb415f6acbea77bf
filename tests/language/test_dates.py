from datetime import UTC, date, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.dates import mentions
from app.language.periods import named_period
from app.language.plans import plan_days

WEDNESDAY = date(2026, 12, 16)


def days(written):
    """Reads 12-18 or 12-18..01-03, in the winter around WEDNESDAY unless a year is given."""
    full = [day if len(day) > 5 else f"{2026 + (day < '11')}-{day}" for day in written.split("..")]
    return date.fromisoformat(full[0]), date.fromisoformat(full[-1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dentist tomorrow", "12-17"),
        ("gig tonight", "12-16"),
        ("haircut tmrw", "12-17"),
        ("Vet the day after tomorrow", "12-18"),
        ("Vet on Friday at 10:20", "12-18"),
        ("Vet on Wednesday", "12-23"),
        ("Vet this Wednesday", "12-16"),
        ("Vet next Tuesday", "12-22"),
        ("Vet next Friday", "12-25"),
        ("Vet this coming Monday", "12-21"),
        ("Vet Thursday next week", "12-24"),
        ("Vet next week on Thursday", "12-24"),
        ("gp fri 9:10", "12-18"),
        ("Brunch on Sat", "12-19"),
        ("Swim Sun 10am", "12-20"),
        ("DENTIST\n  NEXT\tTUESDAY", "12-22"),
        ("Report by the 30th", "12-30"),
        ("Report by the 3rd", "01-03"),
        ("Report due the 16th.", "12-16"),
        ("Rent review on the 5th of next month", "01-05"),
        ("Party on Saturday the 26th", "12-26"),
        ("Party Sat 26th at 8", "12-26"),
        ("Knee MRI on 14 Jan", "01-14"),
        ("Knee MRI on Jan. 14th", "01-14"),
        ("MRI on Thursday, the 14th of January", "01-14"),
        ("MRI 14 Jan 10:30", "01-14"),
        ("MRI January 14, 2028", "2028-01-14"),
        ("MRI 14-Jan-2027", "01-14"),
        ("MRI 2027-01-14", "01-14"),
        ("MRI 2027-01-14T09:30:00Z", "01-14"),
        ("MRI 14/01/2027", "01-14"),
        ("MRI 1/14/27", "01-14"),
        ("MRI 04.01.2027", "01-04"),
        ("MRI on 1/4", "01-04"),
        ("MRI on 4/1", "01-04"),
        ("MRI 14/1 at 3", "01-14"),
        ("Wedding on 9 May", "05-09"),
        ("May 9 is the wedding", "05-09"),
        ("wedding may 9", "05-09"),
        ("The form was handed in on 10 December", "12-10"),
        ("Review a week today", "12-23"),
        ("Review a week from tomorrow", "12-24"),
        ("Review a week on Friday", "12-25"),
        ("Review Friday week", "12-25"),
        ("Review two weeks from now", "12-30"),
        ("Review in 3 days", "12-19"),
        ("Review in a fortnight", "12-30"),
        ("Review in a couple of weeks", "12-30"),
        ("Review in two months", "02-16"),
        ("Taxes by the end of the month", "12-31"),
        ("Taxes by end of January", "01-31"),
        ("Slides by the end of the week", "12-18"),
        ("Slides by the end of next week", "12-25"),
        ("Slides by EOD Friday", "12-18"),
        ("Dinner on Christmas Eve", "12-24"),
        ("Party on New Year’s Eve", "12-31"),
        ("Walk on new years day", "01-01"),
        ("Offsite next week", "12-21..12-27"),
        ("Offsite the week after next", "12-28..01-03"),
        ("Conference this week", "12-16..12-20"),
        ("Camping this weekend", "12-19..12-20"),
        ("Camping next weekend", "12-26..12-27"),
        ("Moving in March", "03-01..03-31"),
        ("Moving in mid-January", "01-11..01-21"),
        ("Away 20-27 December", "12-20..12-27"),
        ("Away 14–18 Dec", "12-14..12-18"),
        ("Away Jan 4 to 8", "01-04..01-08"),
        ("Away from 28 December to 3 January", "12-28..01-03"),
        ("Away Dec 28 - Jan 3", "12-28..01-03"),
        ("Away 28-3 Jan", "12-28..01-03"),
        ("Away from the 20th to the 23rd", "12-20..12-23"),
        ("Away from the 28th to the 3rd", "12-28..01-03"),
        ("Away between 4 and 8 January", "01-04..01-08"),
        ("Away Friday to Monday", "12-18..12-21"),
        ("Away Monday to Thursday", "12-21..12-24"),
        ("Away Monday to Thursday next week", "12-21..12-24"),
        ("Course on Thursday and Friday", "12-17..12-18"),
        ("Away 2027-01-04 to 2027-01-08", "01-04..01-08"),
        ("In Rome from Friday for 3 nights", "12-18..12-21"),
        ("Dentist moved from Tuesday to Friday", "12-18"),
        ("Dentist moved from the 21st to the 23rd", "12-23"),
        ("Dentist moved from 4 to 8 January", "01-08"),
        ("Thursday's review is pushed to Monday", "12-21"),
        ("Lunch is on Friday, not Thursday", "12-18"),
        ("Instead of Thursday, lunch is on Friday", "12-18"),
        ("Rang today and booked the MRI for 14 Jan", "01-14"),
        ("As agreed yesterday, the demo is on Monday", "12-21"),
        ("Flight on Saturday, so pack by Friday", "12-19"),
        ("Review in January, probably 12 Jan", "01-12"),
        ("Ask on Friday for two days off", "12-18"),
        ("Going to Lisbon for 5 days on 3 Feb", "02-03..02-07"),
        ("Flying to Rome on 3 Feb, staying for two nights", "02-03..02-05"),
        ("Conference starts 3 Feb and runs for three days", "02-03..02-05"),
        ("Surgery on 12 March, no aspirin for three days beforehand", "03-12"),
        ("For three days before the operation on 12 March take no aspirin", "03-12"),
        ("Tooth out on Monday, soft food for a week", "12-21"),
        ("Vaccine on 8 January then no gym for two days", "01-08"),
        ("Flight on Saturday. I have waited for three weeks", "12-19"),
    ],
)
def test_it_reads_a_plans_days(text, expected):
    assert plan_days(text, WEDNESDAY) == days(expected)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "May I use the van?",
        "May 2 people share a seat?",
        "Step 3 may fail",
        "We are on version 3.5",
        "Upgrade to 3.10.12",
        "The host is 10.1.2.30",
        "Sundays at 11",
        "Choir every Tuesday",
        "Bins every other Friday",
        "Gym every Monday and Thursday",
        "Swimming on Saturday mornings",
        "Rent is due on the 1st of each month",
        "Book club is the last Thursday of the month",
        "My desk is on the 3rd floor",
        "She came 2nd in the race",
        "Add 1/2 cup of milk",
        "Support is open 24/7",
        "Blood pressure 120/80",
        "Sat in the sun",
        "Grafana is on mon-02",
        "Meet Jan at 3",
        "Call Jan 3 pm",
        "April is my sister",
        "The marketing deck has 12 decks",
        "Black Friday is our busiest time",
        "On 31 February",
        "2026-13-45",
        "in 9999 years",
    ],
)
def test_it_reads_no_day_into_other_words(text):
    assert plan_days(text, WEDNESDAY) is None


WORDS = """on by in from to until the of next last this every a week weekend day days month years ago today tomorrow
    Friday sat May feb December 0 1 3rd 29 31 31st 99 2026 9999 1/2 2026-02-30 - , . and moved for end mid few İ ſ ٣ K
    christmas eve since"""


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9).map(" ".join), st.dates())
def test_any_text_on_any_day_gives_days_in_order_or_none(text, today):
    found = plan_days(text, today)
    assert found is None or found[0] <= found[1]
    for ahead in (True, False):
        assert all(mention.first <= mention.last for mention in mentions(text, today, ahead=ahead))
    period = named_period(text, datetime.combine(today, time(12), UTC), UTC)
    assert period is None or period.since < period.until <= period.told_until


@given(st.dates(date(2000, 1, 1), date(2090, 1, 1)), st.integers(0, 300), st.data())
@settings(deadline=None)
def test_a_day_ahead_is_read_back_however_it_is_written(today, ahead, data):
    day = date.fromordinal(today.toordinal() + ahead)
    form = data.draw(st.sampled_from(["%d %b", "%B %d", "%A %d %B", "%a, %b %d, %Y", "%Y-%m-%d", "%d.%m.%Y"]))
    assert plan_days(f"Dentist on {day.strftime(form)} at 9", today) == (day, day)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Marathon on 18 April after tapering for two weeks", "04-18"),
        ("Extraction on 7 January with antibiotics for five days", "01-07"),
        ("Surgery on 12 March (off work for two weeks)", "03-12"),
        ("Rome on 12 March with Ana for three days", "03-12..03-14"),
        ("Rome on 12 March (booked) for three days", "03-12..03-14"),
    ],
)
def test_a_plan_lasts_only_for_its_own_duration(text, expected):
    assert plan_days(text, WEDNESDAY) == days(expected)
