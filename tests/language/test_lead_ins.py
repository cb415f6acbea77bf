"""What each rule on the words above a list takes, and what it does not."""

import pytest

from app.language import lead_ins

EXAMPLES = {
    "prohibits": (["Never", "Don't", "<never_do>", "Verboten", "禁止"], ["Always", "Notes", "Banana"]),
    "governs": (["Only on staging", "Avoid"], ["Ports"]),
    "heads_prohibitions": (["Never.", "Things not to do", "Do not do these"], ["Never use tabs", "Things to do"]),
    "leads_in": (["Never:", "Only on staging:", "Avoid the following."], ["Ports:", "Never edit these by hand"]),
    "governs_list_below": (["We used to do these. It hurt.", "Only on staging."], ["We never deploy on Fridays."]),
    "prohibits_below": (["The steps below are wrong.", "What never to do"], ["These are not cheap."]),
    "goes_on": (["Or these:", "It broke. Also:"], ["Or, better, do this:", "Ports:"]),
    "in_name": (
        ["never-do.md", "git_donts.txt", "do-not-use.md", "avoid-in-prod.csv", "what-not-to-do.md", "banned/git.md"],
        ["notes.md", "no.md", "stop-hook.md", "dont-use-yarn.md", "feedback_never_push_main.md", ""],
    ),
    "in_comment": (
        [" never do these ", "Forbidden commands:", "not allowed in production"],
        [
            "DO NOT EDIT",
            "do not share",
            "Never use tabs",
            "Never do these:\n- a",
            "lint disable prohibited-strings",
            "status: obsolete",
        ],
    ),
}


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_takes_its_examples_and_not_their_look_alikes(rule):
    taken, left = EXAMPLES[rule]
    assert list(filter(getattr(lead_ins, rule), taken + left)) == taken


@pytest.mark.parametrize(
    ("name", "value", "prohibits"),
    [
        ("type", "forbidden", True),
        ("comment", "We must never do this", True),
        ("isBanned", "True", True),
        ("allowed", "No", True),
        ("banned", "no", False),
        ("done", "no", False),
        ("mood", "bad", False),
        ("expires", "never", False),
        ("title", "Forbidden Planet", False),
        ("comment", "don't forget", False),
    ],
)
def test_a_field_prohibits_by_its_value_or_by_its_name(name, value, prohibits):
    assert lead_ins.in_field(name, value) == (f"{name}: {value}" if prohibits else "")


@pytest.mark.parametrize("name", ["do-not-forget.md", "dos-and-donts.md", "now-or-never.md", "do-not-delete/notes.md"])
def test_a_name_that_only_sounds_like_a_prohibition_is_none(name):
    assert not lead_ins.in_name(name)
