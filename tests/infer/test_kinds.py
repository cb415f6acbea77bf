"""None of these notes is among the examples that the rules were fitted on."""

import subprocess
import sys
from datetime import UTC, date, datetime
from operator import attrgetter

import pytest
from msgspec.structs import replace

from app.domain.curve import AsOf
from app.domain.note import new_note
from app.embedding.model import Model
from app.infer.kinds import infer
from app.language.note_signs import says_who_the_user_is
from app.service.classify import classified

NOW = datetime(2026, 12, 16, 9, tzinfo=UTC)
kind_and_days = attrgetter("kind", "about", "ends")


@pytest.fixture(params=["model", "cues alone"])
def inferred(request, model):
    def inferred(text):
        note = replace(new_note(text, NOW, 1), inferred=("kind", "about"))
        if request.param == "model":
            return classified(model, note, model.get().passages(note), AsOf(NOW))
        return classified(Model(None), note, [], AsOf(NOW))

    return inferred


@pytest.mark.parametrize(
    "text",
    [
        "Severe allergy to walnuts.",
        "The billing database listens on port 5433.",
        "Rosa's birthday is 28 December.",
        "My visa expires on 3 March 2029.",
        "Pilates is every Thursday at 7.",
        "The library is open Monday to Friday, 9 to 5.",
        "We got married on 20 December 2014.",
        "Ich bin heute müde und habe Kopfschmerzen.",
        "Termin mit der Ärztin ist am 2026-12-18 um 9:00",
        "明日は歯医者 2026-12-17",
        "Call with the bank tomorrow at 9. " + "They also said that the overdraft is fixed at 500 pounds. " * 6,
        "?",
        "Dinner with Ines on Friday at 7. She's allergic to shellfish.",
    ],
)
def test_facts_that_hold_and_notes_that_it_cannot_judge_are_lasting(inferred, text):
    assert kind_and_days(inferred(text)) == ("lasting", None, None)


@pytest.mark.parametrize(
    ("text", "about", "ends"),
    [
        ("Optician tomorrow at 4", date(2026, 12, 17), None),
        ("The grant form is due by the 30th.", date(2026, 12, 30), None),
        ("Dentist today at 16:00", date(2026, 12, 16), None),
        ("Plumber this afternoon at 2", date(2026, 12, 16), None),
        ("The domain expires on 3 January 2027", date(2027, 1, 3), None),
        ("The voucher is valid until 5 January", date(2027, 1, 5), None),
        ("MIT interview tomorrow 9am", date(2026, 12, 17), None),
        ("El Paso flight tomorrow 6am", date(2026, 12, 17), None),
        ("Surgery on 12 March, no aspirin for three days beforehand", date(2027, 3, 12), None),
        ("Flying to Oslo 4-8 January.", date(2027, 1, 4), date(2027, 1, 8)),
    ],
)
def test_a_plan_has_its_days(inferred, text, about, ends):
    assert kind_and_days(inferred(text)) == ("plan", about, ends)


@pytest.mark.parametrize(
    "text",
    [
        "Woke up today at 6",
        "From today standup is at 9:30",
        "Headache since 9am today",
        "My passport expires on 11 February 2027, it is in the fire safe",
    ],
)
def test_what_happened_or_outlasts_its_day_is_no_plan(inferred, text):
    assert inferred(text).kind != "plan"


@pytest.mark.parametrize("text", ["Feeling tired and a bit sick today.", "Still stuck in traffic, running late."])
def test_the_state_of_the_moment_is_passing(inferred, text):
    assert kind_and_days(inferred(text)) == ("passing", None, None)


def test_who_the_user_is_their_health_and_their_rules_lead_a_briefing(inferred):
    core = ["I'm Tariq, a pharmacist in Leeds.", "I'm allergic to aspirin.", "Never send an email without asking me."]
    others = ["The shed key is on the blue hook.", "The cache listens on port 6380.", "Pat's dog is a whippet."]
    assert min(inferred(text).core for text in core) > max(inferred(text).core for text in others)


def test_cues_alone_do_not_load_numpy():
    code = "import sys, datetime, app.infer.kinds as k; k.infer('Vet tomorrow', None, datetime.date.today())"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize("text", ["I prefer tabs", "I hate calls before ten", "У меня аллергия на орехи"])
def test_a_preference_or_a_note_in_another_language_is_ahead_of_trivia(inferred, text):
    assert inferred(text).core >= 0.05 > inferred("The shed key is on the blue hook.").core


@pytest.mark.parametrize(
    ("text", "is_about_person"),
    [
        ("My last name is Keane", True),
        ("User is a glazier", True),
        ("I live in Cork", True),
        ("We have three children", True),
        ("Diabetic since 2011", True),
        ("I always squash my commits", False),
        ("I work on the importer", False),
    ],
)
def test_who_the_user_is_stands_apart_from_their_rules_and_work(text, is_about_person):
    assert says_who_the_user_is(text) == is_about_person


@pytest.mark.parametrize(
    ("text", "is_plan"),
    [
        ("Optician Tue 11am", True),
        ("Jury Wednesday at 9:30", True),
        ("The voucher is good through February 20", True),
        ("Off work for ten days starting Tuesday", True),
        ("Abroad until Saturday", True),
        ("Is sitting the bar exam on 20 July 2027.", True),
        ("Bins go out Tuesday 7am", False),
        ("The shop opens Monday 9am", False),
        ("Away every Friday", False),
    ],
)
def test_a_calendar_entry_an_absence_and_an_offer_are_plans(text, is_plan):
    assert (infer(text, None, date(2026, 12, 14)).kind == "plan") == is_plan
