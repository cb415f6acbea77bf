"""Capture through a scripted LLM."""

import json

import pytest

from app.capture import Extracted, Fact
from app.capture.extract import extract
from app.distill.llm import LlmDistiller
from app.domain.exchange import Message
from tests.fake_provider import FakeProvider, error, facts, say

CHAT = [
    Message("user", "What can I cook for Ana? She is allergic to eggs."),
    Message("assistant", "Try a curry. You probably live in Leeds."),
    Message("user", "Thanks. This repo uses Bazel."),
]
EGGS = ("She is allergic to eggs", "Ana is allergic to eggs", False)


def run(step, chat=CHAT):
    with FakeProvider(step) as provider:
        distiller = LlmDistiller(provider.settings(), slots=1)
        return extract(chat, None, distiller), provider.calls


def test_one_call_gives_several_facts_with_the_users_own_sentences():
    result, calls = run(facts(EGGS, ("this repo uses bazel", "This repo uses Bazel", True)))
    expected = [
        Fact("Ana is allergic to eggs", "She is allergic to eggs.", False),
        Fact("This repo uses Bazel.", None, True),
    ]
    assert (result, len(calls)) == (Extracted(expected, "llm", [], []), 1)


def test_a_scrap_is_replaced_by_the_sentence_and_a_personal_fact_is_not_about_the_work():
    said = "My exam is on 4 March."
    assert run(facts((said, "4 March", True)), [Message("user", said)])[0].facts == [Fact(said, None, False)]


def test_an_llm_reads_other_languages():
    said = "Ich wohne übrigens seit Mai in Graz."
    result, _ = run(facts((said, "Ich wohne seit Mai in Graz", False)), [Message("user", said)])
    assert result == Extracted([Fact("Ich wohne seit Mai in Graz", said, False)], "llm", [], [])


@pytest.mark.parametrize(
    ("step", "why"),
    [
        (error(401), "EBBNOTE_LLM_KEY"),
        (say("Sorry."), "no note"),
        (say(json.dumps({"facts": ["Ana is allergic"]})), "not a list of objects"),
        (facts(EGGS, ("You probably live in Leeds.", "Lives in Leeds", False)), "did not state"),
        (facts(("What can I cook for Ana?", "Cooks for Ana", False)), "did not state"),
        (facts(("", "Ana is allergic to eggs", False)), "did not state"),
        (facts((EGGS[0], "Ana is not allergic to eggs", False)), "negation"),
        (facts((EGGS[0], "Owns a red tractor", False)), "too little in common"),
    ],
)
def test_a_failed_or_ungrounded_reply_falls_back_with_a_warning(step, why):
    result, _ = run(step)
    builtin = extract(CHAT, None, None)
    assert len(builtin.facts) == 2
    assert result._replace(warnings=[]) == builtin
    assert why in result.warnings[0]


def test_secrets_wrappers_and_other_roles_are_not_sent():
    secret = "The token is " + "ghp" + "_" + "Zx9" * 12
    chat = [Message("tool", "Done."), Message("assistant", secret), Message("user", f"I row. {secret}\n<a-b>Hi</a-b>")]
    result, [call] = run(facts(), chat)
    assert (call.text, result) == ("User: I row.", Extracted([], "llm", [], []))


@pytest.mark.parametrize(
    "prompt", ["Off the record, I am leaving for Norvik.", "I am leaving <private>for Norvik</private>"]
)
def test_a_reply_that_repeats_something_private_is_not_sent(prompt):
    _, [call] = run(facts(), [Message("user", prompt), Message("assistant", "Good luck at Norvik."), CHAT[2]])
    assert "Norvik" not in call.text


def test_questions_alone_cost_no_call():
    assert not run(facts(), [Message("user", "Why is it red? Fix the header.")])[1]


def test_messages_that_do_not_fit_the_llm_are_captured_without_it():
    result, _ = run(facts(EGGS), [CHAT[0], *[Message("user", "That looks fine to me. " * 50)] * 6, CHAT[2]])
    assert [fact.text for fact in result.facts] == ["Ana is allergic to eggs", "This repo uses Bazel."]
    assert "last 2 of the messages" in result.warnings[0]
