import pytest

from app.language import questions
from app.language.questions import asks_about_the_user, is_question, is_question_or_request, literals, names_no_topic


@pytest.mark.parametrize(
    ("text", "asks", "requests"),
    [
        ("Is it up?", True, True),
        ("ok, which port does it use", True, True),
        ("when's the ferry", True, True),
        ("部署了吗？", True, True),
        ("Please find the key", False, True),
        ("When I opened the page it was blank.", False, False),
        ("Whatever works", False, False),
    ],
)
def test_what_is_a_question_or_a_request(text, asks, requests):
    assert (is_question(text), is_question_or_request(text)) == (asks, requests)


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (questions.ASKS_WHEN, "What day is the ferry?", "What is on when I land?"),
        (questions.ASKS_FOR_CAUSE_OR_CURE, "What caused the crash?", "How did I name it?"),
        (questions.ASKS_WHAT_USER_SAID, "What did I say about tabs?", "What did you say about tabs?"),
        (questions.ASKS_FOR_LATEST, "Which did we end up with?", "Which did we try?"),
        (questions.PERSONAL, "where's my key", "Where is the key?"),
        (questions.FIRST_PERSON, "Tell me a joke", "Tell a joke"),
    ],
)
def test_what_a_question_asks_for(pattern, matching, other):
    assert pattern.search(matching)
    assert not pattern.search(other)


def test_literals_are_what_must_be_found_as_typed():
    asked = 'why did "no space left" follow --dist in deploy/nginx.conf for userId on port 6543'
    assert literals(asked) == ["no space left", "--dist", "deploy/nginx.conf", "userId", "6543"]


def test_a_word_may_be_a_topic_in_one_kind_of_question_only():
    assert names_no_topic("Tell me what we fixed", questions.OF_ANY_WORK)
    assert not names_no_topic("Tell me what we fixed", questions.OF_A_PERIOD)


@pytest.mark.parametrize(
    ("question", "is_about_user"),
    [
        ("What have I told you about myself so far?", True),
        ("describe me", True),
        ("show the user's profile", True),
        ("What do you know about my car?", False),
        ("what did the doctor say about me", False),
        ("Who am I meeting?", False),
        ("Where is the user profile page?", False),
    ],
)
def test_a_question_about_the_user_names_no_topic(question, is_about_user):
    assert asks_about_the_user(question) == is_about_user
