"""Updates and look-alikes, told apart by their words. None of these is among the training examples."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.subjects import are_other_subjects, asks_about_older, aspect_cues, is_plain_update

LOOK_ALIKES = [
    ("The inner hatch sticks", "The outer hatch was replaced", "Does the inner hatch stick?"),
    ("Crate 88 holds the lenses", "Crate 86 now holds the tripods", "What is in crate 88?"),
    ("Bay A takes lorries", "Bay F takes vans", "What does bay A take?"),
    ("Nuno coaches Edda", "Edda coaches Wim", "Who coaches Edda?"),
    ("The coach to Bruges costs 12", "The coach from Bruges costs 15", "How much is the coach to Bruges?"),
    ("I can't stand olives", "I can't stand capers", "Would I like olives?"),
    ("Visitors may not use the forklift", "Porters may use the forklift", "Can visitors use the forklift?"),
    ("We moved Brisa to the quiet paddock", "We moved Tango to the river paddock", "Where is Brisa?"),
]
UPDATES = [
    ("I live in Graz", "I moved to Linz", "Where do I live?"),
    ("The kiln fires at 1100", "The kiln fires at 1240", "How hot does the kiln fire?"),
    ("Smoking is allowed in the yard", "Smoking is not allowed in the yard", "Is smoking allowed in the yard?"),
    (
        "Compression is enabled for backups",
        "Compression is disabled for backups",
        "Is compression enabled for backups?",
    ),
    ("Insulin dose: 12 units at night", "Insulin dose: 16 units at night", "What is my insulin dose?"),
    ("Edda plays the viola for Mr Oakes", "Edda no longer plays viola, she sings", "What does Edda play?"),
    ("Nuno drives a Panda", "Nuno drives a Yaris", "Does Nuno still drive a Panda?"),
    ("The scanner needs driver 4", "The scanner requires driver 6", "Which driver does the scanner need?"),
]


@pytest.mark.parametrize(("older", "newer", "question"), LOOK_ALIKES + UPDATES)
def test_a_question_tells_a_look_alike_from_an_update(older, newer, question):
    assert asks_about_older(question, older, newer) == ((older, newer, question) in LOOK_ALIKES)


@pytest.mark.parametrize("part", [LOOK_ALIKES, UPDATES])
def test_the_right_note_leads_an_ask(api, part):
    for side, created in enumerate(("2026-02-17", "2026-05-17")):
        for case in part:
            api.remember(case[side], created=created)
    assert [api.ask(question)[0] for *_, question in part] == [case[part is UPDATES] for case in part]


@pytest.mark.parametrize(
    ("older", "newer", "is_plain"),
    [
        ("I live in Graz", "I moved to Linz", True),
        ("My locker is 40", "My locker is 12", True),
        ("I always indent with tabs", "Actually I always indent with spaces", True),
        ("I speak Basque", "I speak Welsh", False),
        ("I have a dog called Pim", "I have a cat called Oz", False),
    ],
)
def test_an_update_is_plain_where_one_value_is_gone(older, newer, is_plain):
    assert is_plain_update(older, newer) == is_plain


@pytest.mark.parametrize(
    ("newer", "cues"),
    [
        ("The fair now has a band", {"same opening", "figure in older only"}),
        ("The fair now opens at ten", {"same opening", "figure in each", "same preposition"}),
        ("Our fair is run by Ida at 11", {"same opening", "figure in each", "repeats the value"}),
    ],
)
def test_cues_tell_a_new_value_from_another_aspect(newer, cues):
    found = aspect_cues("When is the fair?", "The fair opens at 11", newer)
    assert {name for name, value in found.items() if value is True} == cues


TEXTS = st.lists(st.sampled_from("i my the is a B 7 's sister gate north not now to Ida: ? 北京".split())).map(" ".join)  # noqa: SIM905


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_any_words_can_be_compared_and_no_note_is_a_look_alike_of_itself(one, other, question):
    verdicts = are_other_subjects(one, other), asks_about_older(question, one, other), not is_plain_update(one, other)
    assert all(isinstance(verdict, bool) for verdict in verdicts)
    assert not any([are_other_subjects(one, one), asks_about_older(question, one, one)])


@pytest.mark.parametrize(
    ("older", "newer", "question"),
    [
        ("My favourite film is Fargo", "My favourite novel is Beloved", "which movie do I love most"),
        ("I keep the kayak in the shed", "I keep the mower in the garage", "where's my boat"),
        ("I see my optician on Mondays", "I see my therapist on Fridays", "when are my eyes checked"),
        ("Ilse rents in Graz", "Ilse's nephew has moved to Linz", "Where does Ilse rent?"),
        ("The oven is a Neff", "The oven now has a timer", "What make is the oven?"),
        ("The loft has 14 sockets", "The loft is now insulated", "How many sockets are in the loft?"),
    ],
)
def test_a_note_on_another_subject_or_aspect_does_not_lead(api, older, newer, question):
    api.remember(older, created="2026-02-17")
    api.remember(newer, created="2026-05-17")
    assert api.ask(question)[0] == older
