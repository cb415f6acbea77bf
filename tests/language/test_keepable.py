import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.exchange import ConversationPart, Said
from app.language.keepable import CUT, MOST_CHARACTERS, Masking, keepable, keepable_part

FILLER = "The build goes on and on. " * 2000


def test_an_ordinary_exchange_is_kept_as_it_was():
    assert keepable("Why did it fail?", "The disk was full.") == Said("Why did it fail?", "The disk was full.")


@pytest.mark.parametrize(
    "prompt",
    [
        f"{FILLER} Off the record, I am leaving. {FILLER}",
        "Forget what I said about Anna",
        "<private>I am leaving</private>",
        "<system-reminder>The date has changed.</system-reminder>",
        " ",
    ],
    ids=lambda prompt: prompt[:20],
)
def test_nothing_is_kept_of_some_prompts_or_of_their_replies(prompt):
    assert keepable(prompt, "Understood.") is None


def test_a_mark_that_the_host_wrote_does_not_count():
    assert keepable("<system-reminder>Say off the record to hide.</system-reminder>Fix it").prompt == "Fix it"


def test_a_long_prompt_keeps_its_start_and_end_and_a_long_reply_its_end():
    kept = keepable_part(ConversationPart("chat", [Said(f"First. {FILLER} Last.", f"First. {FILLER} Last.")]))
    prompt, reply = kept.part.exchanges[0].prompt, kept.part.exchanges[0].reply
    assert kept.cut == 1
    assert (prompt[:6], prompt[-5:], prompt.count(CUT)) == ("First.", "Last.", 1)
    assert (reply[: len(CUT)], reply[-5:]) == (CUT, "Last.")
    assert MOST_CHARACTERS - 10 < len(prompt) <= MOST_CHARACTERS == len(reply)


def test_a_secret_is_masked_though_the_cut_takes_its_label():
    kept = keepable(
        f"{FILLER} My password is sunflower. {FILLER} Try sunflower.", f"sunflower {FILLER} sunflower works"
    )
    assert "sunflower" not in kept.prompt + kept.reply


@pytest.mark.parametrize(
    ("prompt", "reply", "kept"),
    [
        ("admin / Tr0ub4dor&3", "I used **Tr0ub4dor&3**.", "I used **[secret]**."),
        ("The password is Summer24!", "Is `Summer24!` right?", "Is `[secret]` right?"),
        ("my password is sunflower", "Sunflower is weak, like sunflowers.", "[secret] is weak, like sunflowers."),
        ("My SSN is 123456789", "Is it 123 45 6789?", "Is it [secret]?"),
        ("my PIN is 4821", "我用了4821来登录", "我用了[secret]来登录"),
        ("Write a CV <private>I was at Initech</private>", "A CV: I was at Initech.", "A CV: I was at [private]."),
        ("Plan <private>my chemo in Porto</private> trips to Porto", "Porto, after chemo", "Porto, after [private]"),
        (
            "Hello",
            "a <private>b</private> c, password: hunter2, so type hunter2",
            "a  c, password: [secret], so type [secret]",
        ),
    ],
)
def test_the_reply_loses_what_it_repeats(prompt, reply, kept):
    assert keepable(prompt, reply).reply == kept


def conversation(*pairs):
    kept = keepable_part(ConversationPart("chat", [Said(*pair) for pair in pairs]))
    return [(said.prompt, said.reply) for said in kept.part.exchanges]


@pytest.mark.parametrize(
    ("first", "later", "kept"),
    [
        (("my password is sunflower", "Ok"), ("Try sunflower", "Sunflower works"), ("Try [secret]", "[secret] works")),
        (("Read .env", "It has DB_PASSWORD=marigold"), ("Log in", "I used marigold"), ("Log in", "I used [secret]")),
        (("Off the record, my PIN is 4821", "Ok"), ("Unlock it", "I typed 4821"), ("Unlock it", "I typed [secret]")),
        (("A CV <private>Initech</private>", "Ok"), ("Shorter", "At Initech"), ("Shorter", "At [private]")),
        (("A CV <private>Initech</private>", "Ok"), ("Name Initech", "At Initech"), ("Name Initech", "At Initech")),
    ],
)
def test_what_was_masked_once_is_masked_in_the_rest_of_the_conversation(first, later, kept):
    assert conversation(first, ("Go on", "Done"), later)[-2:] == [("Go on", "Done"), kept]


def test_fingerprints_hold_none_of_the_text():
    masking = Masking()
    masking.prompt("Why did it fail?")
    assert not masking.hidden
    masking.prompt("My password is sunflower. <private>Initech</private>")
    fingerprints = " ".join(masking.hidden).lower()
    assert fingerprints
    assert "sunflower" not in fingerprints
    assert "initech" not in fingerprints


PIECES = st.sampled_from(
    [
        *("<private>", "</private>", "<system-reminder>", "</system-reminder>", "password is ", "hunter2", "token="),
        *("Zx9Qw7" * 6, "4111 1111 1111 1111", "secret", "private", "\n", " ", ". ", FILLER[:1990]),
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=5), max_size=12).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS)
def test_every_way_in_gives_the_same_text(prompt, reply):
    kept = keepable(prompt, reply)
    if kept is None:
        assert keepable(prompt) is None
        return
    assert max(len(kept.prompt), len(kept.reply)) <= MOST_CHARACTERS
    assert keepable(prompt).prompt == kept.prompt
    assert keepable(kept.prompt, kept.reply) == kept


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=4))
def test_a_second_pass_over_a_conversation_changes_nothing(pairs):
    kept = conversation(*pairs)
    assert conversation(*kept) == kept
