import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.exchange import Exchange
from app.language.earlier_work import asks_how_things_stand, recalling_sentences, says_it_still_fails
from app.language.exchanges import passages
from app.language.outcome import outcome


@pytest.mark.parametrize(
    ("prompt", "recalls"),
    [
        ("How did we fix the failing uploads?", True),
        ("why didn’t the migration run", True),
        ("What's the helper we made for dates?", True),
        ("What stopped the crash?", True),
        ("Why do we pin numpy?", True),
        ("Which port is it again?", True),
        ("Remind me how the deploy works", True),
        ("Use the fix we found last week.", True),
        ("Carry on where we left off", True),
        ("Fix the failing uploads", False),
        ("When I opened the page it was blank.", False),
        ("Did you run the tests?", False),
        ("What options do we have?", False),
        ("Can you add a logo?", False),
    ],
)
def test_what_asks_about_earlier_work(prompt, recalls):
    assert bool(recalling_sentences(prompt)) == recalls


@pytest.mark.parametrize(
    ("prompt", "asks"),
    [
        ("Where does the app look for updates?", True),
        ("Is the page size saved for each user?", True),
        ("What is the best way to cache it?", False),
        ("How do I undo a rebase?", False),
        ("What does this function do?", False),
        ("It broke. Where is the log?", False),
    ],
)
def test_what_asks_how_things_stand(prompt, asks):
    assert asks_how_things_stand(prompt) == asks


def test_what_says_that_a_try_failed():
    assert all(map(says_it_still_fails, ["Still broken", "that didn’t help", "Same error.", "nope", "it failed again"]))
    assert not any(map(says_it_still_fails, ["Thanks, that works", "Now add a logo"]))


@settings(max_examples=100, derandomize=True)
@given(
    st.lists(st.sampled_from(["word ", "end. ", "\n", "長い文。", "x" * 170]), min_size=1, max_size=400).map("".join)
)
def test_passages_are_short_and_lose_nothing(reply):
    parts = passages(Exchange("x", "c", "s", None, None, "prompt", reply))
    assert "".join("".join(part.text.split()) for part in parts[1:]) == "".join(reply.split())
    assert max(len(part.text) for part in parts) <= 700


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The limit was 1 MB.\n\n- Raised it\n\nRestart nginx.", "The limit was 1 MB."),
        ("I'll look at it.\n\nIt is the limit.\n\nPerfect! Uploads work.\n\nAnything else?", "Uploads work."),
        ("You’re absolutely right!\n\nNow let me test it:\n\nAll 12 pass.\n\n## Next\n\n1. Deploy", "All 12 pass."),
        ("[…] of the cache.\n\n**Summary:** it is gone.", "**Summary:** it is gone."),
        ("Let me check.", "Let me check."),
        ("", ""),
    ],
)
def test_the_outcome_of_a_reply(reply, expected):
    assert outcome(reply) == expected
