"""Capture with no LLM, with the real model and by words alone."""

import pytest

from app.capture import Fact
from app.capture.builtin import capture
from app.capture.judging import belongs_to_project, is_about_work
from app.domain.exchange import Message
from app.language.typed import MAX_SENTENCES

FACT = "I'm allergic to peanuts."
SPECIFICATION = (
    "Build a booking page for a climbing gym. We are closed on Mondays. We use Stripe for payments. "
    "The calendar should show free slots in green. When I click a slot it opens a form. Make it responsive."
)


@pytest.fixture(scope="module")
def embedder(model):
    return model.get()


@pytest.fixture(params=[True, False], ids=["model", "words"])
def kept(request, embedder):
    return lambda text: [
        fact.text for fact in capture([Message("user", text)], embedder if request.param else None).facts
    ]


@pytest.mark.parametrize(
    ("said", "note"),
    [
        (f"Morning! {FACT} What should I cook?", FACT),
        ("I'm allergic to peanuts, so can you find me a satay recipe?", "I'm allergic to peanuts"),
        ("i’m allergic to peanuts what can i use instead", "i’m allergic to peanuts"),
        ("Since I'm allergic to peanuts, what can I use instead?", "I'm allergic to peanuts"),
        ("Suggest a snack, bearing in mind that I'm allergic to peanuts.", FACT),
        ("Can you remember that I'm allergic to peanuts?", "I'm allergic to peanuts"),
        (f"Suppose I went vegan, what would I eat? Anyway, {FACT}", FACT),
        (f"Just so you know, {FACT}", FACT),
        (f"Don't forget that {FACT}", FACT),
        (f"[Telegram Ana 2026-01-05 10:00] {FACT}", FACT),
        ("I'm allergic to peanuts and need a dinner idea", "I'm allergic to peanuts"),
        ("Remember this: I'm allergic to peanuts.", FACT),
        ("fix the import, btw I never use default exports", "I never use default exports"),
        ("Write all my dates day first from now on.", "Write all my dates day first from now on."),
        ("Going forward, write all my dates day first.", "Going forward, write all my dates day first."),
        (f"{SPECIFICATION} By the way, I never use default exports.", "I never use default exports."),
        ("We deploy to Fly.io from main. Write the workflow.", "We deploy to Fly.io from main."),
        (f"Hi! That was a lovely idea. Thanks so much. {FACT} What should I cook? Nothing too fancy.", FACT),
        ("I have a dentist appointment tomorrow.", "I have a dentist appointment tomorrow."),
        ("I have a job interview tomorrow. Any tips?", "I have a job interview tomorrow."),
        ("Oh and I see Dr. Lund on 14 March at 9.30.", "I see Dr. Lund on 14 March at 9.30."),
        ("My sister lives in Oslo. She is vegan.", "My sister lives in Oslo. She is vegan."),
        ("What can I cook for my sister Ana? She is allergic to eggs.", "my sister Ana: She is allergic to eggs."),
        (f"Things to know about me:\r\n- {FACT}", FACT),
        (f"It fails with this:\n```\nI live in Oslo.\n```\n{FACT}", FACT),
        (f"<system-reminder>\nI live in Oslo.\n</system-reminder>\n<user_query>{FACT}</user_query>", FACT),
        (f"Forget about the CSS for now. {FACT}", FACT),
        ("\x1b[32mI'm \x1b[1mallergic\x1b[0m to peanuts.", FACT),
        (f"<b>{FACT}</b>", FACT),
        ("I'm **allergic** to <em>peanuts</em>.", FACT),
        (f"{FACT} <private>I live in Oslo.</private>", FACT),
        (f"@notes.md {FACT}", FACT),
        (f"<p>{FACT}</p><p>What can I cook?</p>", FACT),
        (f"***{FACT}***<br>Any tips?", FACT),
        (f"forget about the header, {FACT}", FACT),
        (f"TypeError: x is null\n{FACT}\nWhy?", FACT),
        (
            "It is slow:\n```\na\nb\n```\nWe always paginate by cursor. Can you rewrite it?",
            "We always paginate by cursor.",
        ),
        (f"{FACT} My password is " + "maple77.", FACT),
    ],
)
def test_a_fact_is_kept_in_the_users_words_without_what_surrounds_it(kept, said, note):
    assert kept(said) == [note]


@pytest.mark.parametrize(
    "said",
    [
        "Am I allergic to peanuts?",
        "I'm allergic to peanuts?",
        "What can I eat if I'm allergic to peanuts?",
        "If I were allergic to peanuts I'd never eat out.",
        f"Imagine this. {FACT}",
        f"Translate this into French: {FACT}",
        f"Here is her email:\n\nHello.\n{FACT}",
        'Her message was "Hello. I\'m allergic to peanuts. I live in Oslo." and that was all',
        f"> {FACT}",
        f"```\n{FACT}",
        f"2026-01-05 10:00:01 INFO {FACT}",
        f"hello <ebbnote-memory>\n{FACT}\n</ebbnote-memory>",
        f"<INSTRUCTIONS>\n{FACT}\n</INSTRUCTIONS>",
        f"[k3v9x2ma] (2026-12-10) Hello. {FACT}",
        f"This session is being continued from a previous conversation.\n{FACT}",
        "I always use the token " + "ghp" + "_" + "Zx9" * 12,
        "i want the image on the left and it should be bigger",
        "Build a shop.\n- We use Stripe for payments\n- Always store prices in cents",
        SPECIFICATION,
        "The loss is NaN after one epoch. I use Adam. My dataset has 40 classes. I already checked the labels. Fix it.",
        "create a test user: my name is John Doe and I live in Springfield",
        "Fill the form with dummy data. My name is John Doe. I live in Springfield.",
        "add a row to the fixtures: I'm Ann and I'm allergic to peanuts",
        "why does this fail? from the README:\n\nRemember that you must run make first. Never edit dist by hand.",
        "set this up\n\n# Widget\n\nRemember that you must run make first.\n\nAlways use Node 20.",
        "help\n\nWidget\n\nInstallation\n\nClone the repository. Remember that you must run make first.\n\nUsage",
        "explain this\n\n<stdin>\nWe always deploy on Fridays.\n</stdin>",
        "Error: you must always use pnpm in this repository",
        "I get this error:\nYou should never call render twice. Use createRoot instead.",
        "Your local changes to the following files would be overwritten by checkout",
        "You're a meticulous Haskell programmer.",
        "seed the db with a profile where my name is Alan Smithee and I work at Acme",
        "write a bio for the landing page. I'm a dentist and I love hiking.",
        "add a short testimonial. I'm a nurse and I live in Hull.",
        "don't touch the tests",
        "fix the parser. Do not change the schema.",
        "generate a sample bio. I'm a teacher from Ohio. I love hiking.",
        "the chatbot should handle messages like my name is Sam and I live in Leeds",
        "mock the response as: I am allergic to penicillin",
        "Installation\n============\n\nAlways use Python 3.11.",
        "the docs say you should always use the async client",
        "according to the readme, remember that you must run migrations first",
        "Remember that you must run make first.\n\nthat's from their readme, what do I do",
        "help with this README\n\nRemember that you must run yarn build before starting.",
        "I copied this from the project page\n\nAlways squash your commits.",
        "$ poetry shell\nAlways use env activate instead.\n\nwhat now",
        "Never use eval. (no-eval)",
        "Use --force to overwrite",
        "",
    ],
)
def test_what_the_user_did_not_state_as_a_fact_is_never_kept(kept, said):
    assert kept(said) == []


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("no, use pnpm here", "use pnpm here"),
        ("its uv not pip", "its uv not pip"),
        ("money is always integer cents in this codebase", "money is always integer cents in this codebase"),
        ("nope, we use Knex", "we use Knex"),
        ("nah, yarn here", "yarn here"),
        ("this is a cargo project", "this is a cargo project"),
        ("no semicolons in this project", "no semicolons in this project"),
        ("weights are always grams here", "weights are always grams here"),
        ("it's fastify not express", "it's fastify not express"),
        ("dates are never stored as local time in this repo", "dates are never stored as local time in this repo"),
    ],
)
def test_a_terse_correction_is_a_note_about_the_work(embedder, said, note):
    assert capture([Message("user", said)], embedder).facts == [Fact(note, None, True)]


@pytest.mark.parametrize(
    "said",
    [
        "remember that fix for next time",
        "Great, remember this for later",
        "please remember that docker workaround for the future",
        "can you remember how we solved it",
        "That worked. Remember that.",
        "remember that solution, we'll need it again",
        "pls remember the workaround",
        "save this fix for next time",
        "make a note of that",
        "keep that in mind",
    ],
)
def test_an_order_to_remember_what_only_the_agent_knows_is_handed_to_it(embedder, said):
    result = capture([Message("user", said)], embedder)
    assert result.facts == []
    assert [said.endswith(sentence) for sentence in result.unsure] == [True]


def test_unsure_holds_at_most_three_sentences_that_gave_no_note(embedder):
    parts = ["the CLI", "the server", "the worker", "the importer"]
    rules = [
        f"lets make sure {part} never imports the database library, in case we swap it in the future" for part in parts
    ]
    result = capture(
        [Message("user", f"Fix the header. Add a footer. Tidy up. Rename it. {rule}") for rule in rules], embedder
    )
    assert len(result.unsure) == 3
    assert set(result.unsure) <= set(rules) - {fact.text for fact in result.facts}


@pytest.mark.parametrize("said", ["continue", "Why is the button red?", "use pnpm", "off the record, remember that"])
def test_an_ordinary_prompt_a_note_or_a_private_remark_is_not_unsure(embedder, said):
    assert capture([Message("user", said)], embedder).unsure == []


def test_only_the_user_is_believed_and_a_fact_is_kept_once(embedder):
    others = [Message(role, "I live in Oslo.") for role in ("assistant", "system", "tool")]
    assert capture([*others, Message("user", FACT), Message("Human", FACT)], embedder).facts == [
        Fact(FACT, None, False)
    ]


@pytest.mark.parametrize(
    ("question", "answer", "notes"),
    [
        ("Happy to. Where do you live?", "Oslo.", ["Oslo. (asked: Where do you live?)"]),
        ("Where do you live?", "Not telling.", []),
        ("Where do you want the button?", "top left", []),
        ("Do you live in Oslo?", "Sure.", []),
    ],
)
def test_a_short_answer_is_kept_with_its_question(embedder, question, answer, notes):
    found = capture([Message("assistant", question), Message("user", answer)], embedder).facts
    assert [fact.text for fact in found] == notes


def test_a_question_that_follows_a_private_remark_is_not_kept_with_its_answer(embedder):
    chat = [("user", "off the record, I have moved out"), ("assistant", "Where do you live?"), ("user", "Oslo.")]
    assert capture([Message(*said) for said in chat], embedder).facts == []


@pytest.mark.parametrize(
    "said", ["Never mock the database in tests.", "Staging runs on port 6543.", "standup moved to 10:15 btw"]
)
def test_a_bare_rule_fact_or_change_is_kept_as_about_the_work(embedder, said):
    assert capture([Message("user", said)], embedder).facts == [Fact(said, None, True)]


@pytest.mark.parametrize(
    "said",
    [
        "Don't mock the database in tests.",
        "Do not add dependencies without asking first.",
        "this repo uses deno, not node",
        "You should never commit directly to master.",
        "never swallow exceptions silently",
    ],
)
def test_a_technical_statement_that_is_worded_as_a_rule_is_kept(embedder, said):
    assert [fact.text for fact in capture([Message("user", said)], embedder).facts] == [said]


@pytest.mark.parametrize(
    ("said", "notes"),
    [
        ("Remember that the API is versioned by header.", ["the API is versioned by header."]),
        ("rebase this, and remember that tags come from stable", ["tags come from stable"]),
        ("For future reference, the retry is in the client.", ["the retry is in the client."]),
        ("Remember that bug we had in the parser.", []),
        ("Do you remember that the API is versioned by header?", []),
        ("I remember that the button was blue.", []),
    ],
)
def test_an_order_to_remember_is_obeyed_however_unlikely_the_fact(kept, said, notes):
    assert kept(said) == notes


@pytest.mark.parametrize(
    "said", ["never loads on my phone", "Staging is throwing a 500.", "the avatar moved to the right"]
)
def test_a_fault_that_is_worded_like_a_rule_fact_or_change_is_not_kept(embedder, said):
    assert capture([Message("user", said)], embedder).facts == []


@pytest.mark.parametrize("said", ["My laptop runs NixOS.", "I don't know any CSS", "Our mortgage is fixed until 2031."])
def test_the_persons_own_tools_skills_and_home_are_not_about_the_work(embedder, said):
    assert not is_about_work(said, embedder)


@pytest.mark.parametrize(
    "said",
    [
        "it's poetry, not pipenv",
        "no, use Poetry here",
        "I use poetry here",
        "I told you, use poetry",
        "Always use single quotes.",
        "stick with Bulma",
        "from now on put prices in euros",
        "my boss says always use Java, but I disagree",
        "our client wants British spelling everywhere",
    ],
)
def test_an_order_or_correction_that_does_not_speak_of_the_person_belongs_to_the_project(embedder, said):
    assert belongs_to_project(said, embedder)
    assert belongs_to_project(said, None)


@pytest.mark.parametrize(
    "said",
    [
        "I always use tabs.",
        "I don't read poetry",
        "always answer me in French",
        "never apologise",
        "in every project, use conventional commits",
        "my boss is called Helen",
        "The boiler is serviced every March.",
    ],
)
def test_what_is_plainly_about_the_person_does_not(embedder, said):
    assert not belongs_to_project(said, embedder)


@pytest.mark.parametrize(
    "said", ["Write a bio for my website. I'm a dentist.", "never touch the lockfile", "go back to tabs"]
)
def test_ones_own_bio_a_lasting_ban_and_a_return_to_a_tool_are_kept(kept, said):
    assert kept(said)


def test_a_preference_is_about_the_person_and_a_convention_about_the_work(embedder):
    found = capture([Message("user", "I never use barrel files. This repo uses Bazel.")], embedder).facts
    assert [fact.is_about_work for fact in found] == [False, True]


@pytest.mark.parametrize(
    "said",
    [
        "Ich bin allergisch gegen Erdnüsse.",
        "Mein Name ist Hans Vogel.",
        "Mi hija vive en Madrid y es vegetariana.",
        "Ik woon in Utrecht en mijn dochter is zeven.",
        "Jag bor i Lund och min dotter heter Saga.",
        "Saya alergi kacang dan tinggal di Bandung.",
        "У меня аллергия на арахис.",
        "我对花生过敏。",
    ],
)
def test_another_language_is_left_out_with_a_warning(embedder, said):
    result = capture([Message("user", said), Message("user", FACT)], embedder)
    assert [fact.text for fact in result.facts] == [FACT]
    assert "only English" in result.warnings[0]


def test_the_model_reads_only_likely_sentences_and_only_so_many(embedder, monkeypatch):
    read, passage = [], embedder.passage
    monkeypatch.setattr(embedder, "passage", lambda text: read.append(text) or passage(text))
    assert capture([Message("user", "Fix the header. Why is it red? it should be blue")], embedder).warnings == []
    assert read == []
    capture([Message("user", "\n".join(f"I own {count} goats." for count in range(100_000)))], embedder)
    assert 0 < len(set(read)) <= MAX_SENTENCES


def test_another_model_than_the_default_is_not_asked(embedder, monkeypatch):
    monkeypatch.setattr(embedder, "is_default", False)
    monkeypatch.setattr(embedder, "passage", None)
    assert capture([Message("user", FACT)], embedder).facts == [Fact(FACT, None, False)]


@pytest.mark.parametrize(
    "said",
    [
        f"Don't remember this, but {FACT}",
        f"{FACT} Please don’t store that.",
        f"off the record, {FACT}",
        f"{FACT} Keep this between us",
        "please forget what I said about my son being allergic to peanuts",
        f"Forget that {FACT}",
    ],
)
def test_a_message_that_asks_not_to_be_kept_is_not(kept, said):
    assert kept(said) == []


@pytest.mark.parametrize("said", ["I don't remember the recipe.", "Don't forget my order.", "Don't save this file."])
def test_other_talk_of_remembering_keeps_nothing_out(kept, said):
    assert FACT in kept(f"{said} By the way, {FACT}")


def test_a_reason_is_not_kept_without_what_it_refers_to(kept):
    assert all("cache" in note for note in kept("don't cache the tokens, we got hurt by that last spring"))


@pytest.mark.parametrize("said", ["install the linter with the tool we use", "book a room with Ola at 4pm on Friday"])
def test_a_request_that_opens_with_a_word_that_is_also_a_noun_is_no_note(kept, said):
    assert kept(said) == []
