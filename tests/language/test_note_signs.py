from datetime import date

import pytest

from app.language.note_signs import note_cues, states_lifelong_condition
from app.language.plans import is_worded_as_plan, plan_mention

MONDAY = date(2026, 12, 14)

# For each sign, notes that have it and notes that only look as if they do.
EXAMPLES = {
    "habit": (["Swims on Fridays", "Swims twice a week"], ["Away for a week"]),
    "validity": (["The permit runs out soon"], ["Out on runs"]),
    "arranged": (["I have to call Jo"], ["I have two calls"]),
    "for now": (["Busy at the moment"], ["A proud moment"]),
    "unfinished": (["I can’t find my keys"], ["I can find my keys"]),
    "state": (["Has a cold"], ["The lake is cold"]),
    "for good": (["No longer rows"], ["Rows longer"]),
    "general": (["I take the bus"], ["Take the bus"]),
    "preference": (["I don't like kale"], ["Greens like kale"]),
    "anniversary": (["Jo's birthday is in May"], ["Jo's birthday party"]),
    "clock": (["Vet at 4", "Vet 9:30"], ["Room 4"]),
    "under way": (["I'm painting the shed"], ["It is nothing"]),
    "year": (["Bought in 2019"], ["Bought 2019-03-04"]),
    "identifier": (["The host is db-01"], ["The host is down"]),
    "rule": (["Never call first"], ["Jo never calls"]),
    "health": (["Eine Nussallergie", "Vegan"], ["Nuts are cheap"]),
    "today": (["Vet today"], ["Vet tomorrow"]),
    "ahead": (["Vet tomorrow"], ["Vet yesterday"]),
    "past near": (["Vet yesterday"], ["Vet today"]),
    "relative": (["Vet next Friday"], ["Vet on Friday"]),
    "timetable": (["Open Tues to Fri"], ["Vet on Fri, this Friday"]),
    "past tense": (["Saw the vet today"], ["Booked the vet for today"]),
}


@pytest.mark.parametrize("sign", EXAMPLES)
def test_a_sign_is_found_in_its_examples_and_not_in_their_look_alikes(sign):
    having, lacking = EXAMPLES[sign]
    assert [text for text in having + lacking if f"<{sign}>" in note_cues(text, MONDAY)[0]] == having


@pytest.mark.parametrize(
    ("text", "is_plan"),
    [
        ("the permit expires on 3 march", True),
        ("the permit expires on 3 march 2030", False),
        ("the permit expires on 3 march, it is in the van", False),
        ("is running a marathon on 3 march", True),
        ("on leave until friday", True),
        ("on leave from friday", False),
        ("resting for two weeks from friday", True),
        ("optician fri 11am", True),
        ("the shop opens fri 11am", False),
        ("i've got a test today at 4", True),
        ("got up today at 6", False),
        ("from today we open at 9", False),
    ],
)
def test_an_expiry_an_absence_and_an_appointment_are_worded_as_plans(text, is_plan):
    assert is_worded_as_plan(text, plan_mention(text, MONDAY), MONDAY, tells_a_state=False) == is_plan


def test_a_condition_is_lifelong_only_where_someone_has_it():
    assert states_lifelong_condition("Jo’s severely allergic")
    assert not states_lifelong_condition("Allergy test on Friday")
