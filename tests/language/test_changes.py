import pytest

from app.language import changes
from app.language.differences import worded
from app.language.words import terms


@pytest.mark.parametrize(
    ("text", "announces", "left"),
    [
        ("We switched from Yarn", True, "Yarn"),
        ("I no longer smoke", True, "smoke"),
        ("No, the blue one", True, ""),
        ("The parcel is from Oslo", False, ""),
    ],
)
def test_what_announces_a_change(text, announces, left):
    assert (worded(text).announces_change, worded(text).left_behind) == (announces, set(terms(left)))


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (changes.HINT_OF_ENDING, "I gave the kayak away", "I row on Sundays"),
        (changes.END, "Choir is cancelled", "Choir is now in the hall"),
        (changes.ADDITION, "I also play the oboe", "I play the oboe"),
        (changes.STORY_OR_FEELING, "Kim visited Rome", "Kim lives in Rome"),
        (changes.RULE_WORD, "Never deploy on Fridays", "We deploy on Fridays"),
    ],
)
def test_what_each_pattern_matches(pattern, matching, other):
    assert pattern.search(worded(matching).spaced)
    assert not pattern.search(worded(other).spaced)


def test_a_remark_in_a_chat_states_no_fact():
    assert changes.states_a_fact("The gate code is 3318")
    assert not any(map(changes.states_a_fact, ["How is the new job?", "Wow, the gate is open"]))
