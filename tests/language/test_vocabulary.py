import re

import pytest

from app.language import vocabulary

# For each pattern, texts in which it starts a word, and texts that only look as if it did.
EXAMPLES = {
    "MONTH": (["on 3 sept", "in january", "14 feb"], ["on friday"]),
    "WEEKDAY": (["on thurs", "by wednesday", "fri 9:10"], ["in march"]),
    "MYSELF": (["i row", "im vegan", "call me jo"], ["we row", "it is mine"]),
    "FIRST_PERSON": (["my boat", "we row", "our boat"], ["well rowed", "in an hour"]),
    "HOUSEHOLD_MEMBER": (["my wife", "the kids"], ["my cousin"]),
    "ALLERGY": (["allergic to eggs", "tengo alergia"], ["all ergonomic"]),
    "HEALTH": (["an allergy", "type 1 diabetes", "i am deaf", "vegan"], ["a deafening noise", "a cold"]),
    "PAST_VERB": (["we used it", "i booked it", "you wrote it"], ["we need it", "a red bed"]),
    "PAST_TENSE": (["it was late", "got up at 6", "we argued"], ["booked for friday", "i've got a test", "put it out"]),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_pattern_is_found_in_its_examples_and_not_in_their_look_alikes(name):
    having, lacking = EXAMPLES[name]
    assert [text for text in having + lacking if re.search(rf"\b{getattr(vocabulary, name)}", text)] == having


def test_any_of_takes_the_longest_phrase_and_no_sign_in_it_as_a_pattern():
    assert re.findall(vocabulary.any_of(["c", "c++", "a.b"]), "c++ axb a.b") == ["c++", "a.b"]


def test_words_for_one_relative_meet():
    assert vocabulary.RELATIVES["mum"] == vocabulary.RELATIVES["mother"] != vocabulary.RELATIVES["dad"]
