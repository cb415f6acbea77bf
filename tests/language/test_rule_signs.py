import pytest

from app.language.rule_signs import is_plain_rule, signs

# For each sign, sentences that have it and sentences that only look as if they do.
EXAMPLES = {
    "lasting": (["From now on be brief", "lint before every commit"], ["from here I can see it"]),
    "always or never": (["always run the linter", "you should never guess"], ["never loads", "always a pleasure"]),
    "reminder": (["dont forget to lint", "ok remeber to lint"], ["I want the form to remember my name"]),
    "choice": (["no, use pnpm", "lets use Zod", "stop using moment"], ["use the other one", "use shorter names"]),
    "setup": (["im on windows", "we use Bazel"], ["I'm using Vite and the build is empty"]),
    "prohibition": (["do not guess", "stop adding comments"], ["don't worry", "I don't know"]),
    "unwanted": (["we dont need Redis"], ["it does not need Redis"]),
    "correction": (["its uv not pip", "tabs, not spaces"], ["it is not ready"]),
    "said before": (["I already told you"], ["she said so"]),
    "obligation": (["keep the spec updated", "ids must be UUIDs"], ["it should be blue"]),
    "whole project": (["in this codebase"], ["in this function"]),
    "aside": (["btw I row"], ["by the door"]),
    "tool": (["with `pnpm`", "on Ubuntu."], ["edit docker.yml", "in src/react/"]),
    "way of working": (["before you commit"], ["before you answer"]),
    "question": (["is that so?", "can you lint"], ["I can lint"]),
    "fault": (["it doesnt load"], ["it loads"]),
    "points at something": (["use this", "see @a.py"], ["in this repo", "it's uv"]),
    "for now": (["use SQLite for now", "if it is slow use a cache"], ["we use SQLite now"]),
    "screen": (["the button is red"], ["the queue is long"]),
}


@pytest.mark.parametrize("sign", EXAMPLES)
def test_a_sign_is_found_in_its_examples_and_not_in_their_look_alikes(sign):
    having, lacking = EXAMPLES[sign]
    assert [text for text in having + lacking if sign in signs(text)] == having


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use pnpm here", True),
        ("its uv not pip", True),
        ("I don't want Redux, or Tailwind", True),
        ("money is always integer cents in this codebase", True),
        ("use pnpm for now", False),
        ("always show the button", False),
        ("don't use it", False),
        ("we use Redis but it keeps crashing", False),
    ],
)
def test_a_rule_is_plain_only_with_no_sign_of_the_task_at_hand(text, expected):
    assert is_plain_rule(signs(text)) == expected
