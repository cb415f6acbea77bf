import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["It failed.", "Why?", "No idea!"],
        ["I see Dr. Lund at 9.30.", "Mrs. Berg drives."],
        ["Use a queue, e.g. Redis.", "Ask Ursula K. Le Guin."],
        ["Edit app.py and v1.2 of it."],
    ],
)
def test_a_sentence_ends_at_a_stop_that_is_no_abbreviation(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_line_break_or_a_wide_stop_ends_a_sentence():
    assert sentences("one\r\n\ntwo。三！") == ["one", "two。", "三！"]


def test_the_cuts_of_stored_vectors_stay_as_released():
    assert sentences("See Dr. Lund, e.g. now.", split_abbreviations=True) == ["See Dr.", "Lund, e.g.", "now."]


@settings(derandomize=True, max_examples=200)
@given(st.text(st.sampled_from("aA .!\n。"), max_size=40))
def test_only_white_space_is_lost(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
