import pytest

from app.language.references import answered, opens_with_pronoun, with_antecedent


@pytest.mark.parametrize(
    ("reply", "sentence", "expected"),
    [
        ("Sure. Where do you live?", "Oslo", ("Where do you live?", "I live Oslo")),
        ("What is your trade?", "Glazier", ("What is your trade?", "my trade Glazier")),
        ("Where do you live?", "I live in Oslo", None),
        ("Where do you live?", "Why?", None),
        ("Where is it?", "Oslo", None),
    ],
)
def test_a_short_answer_to_a_question_about_the_user_is_joined_to_it(reply, sentence, expected):
    assert answered(reply, sentence) == expected


@pytest.mark.parametrize(
    ("before", "statement", "expected"),
    [
        ("What can Bo cook for Ana?", "She is vegan.", "Ana: She is vegan."),
        ("My sister met Bo.", "She is vegan.", "My sister: She is vegan."),
        ("The van is old.", "It takes diesel.", "The van is old. It takes diesel."),
        ("Any ideas?", "It takes diesel.", "It takes diesel."),
    ],
)
def test_a_pronoun_brings_along_what_it_stands_for(before, statement, expected):
    assert opens_with_pronoun(statement)
    assert with_antecedent(statement, before) == expected


def test_that_is_no_pronoun_before_a_noun():
    assert not opens_with_pronoun("That van takes diesel.")
