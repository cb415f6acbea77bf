"""Finding exchanges, and the briefing's recent conversations."""

import pytest

from app.api.text import tokens
from app.embedding.model import Model

from .conftest import HISTORY, Chat


def test_questions_find_their_exchange_by_meaning_and_by_exact_words(history):
    asked = {
        "how did we fix the failing uploads?": "uploads",
        "why did we drop the cache?": "cache",
        "what made the test run quicker?": "tests",
        "--dist worksteal": "tests",
        "deploy/nginx.conf": "uploads",
        "client_max_body_size": "uploads",
        "#008080": "colours",
    }
    assert {question: history.sources(question)[0] for question in asked} == asked
    for unrelated in ("What is the capital of Mongolia?", "a recipe for lentil soup", "when is my dentist visit?"):
        assert history.found(unrelated) == []


def test_words_find_an_exchange_that_has_no_vector(chat, open_api):
    for source, texts in HISTORY.items():
        chat.keep(*texts, source=source)
    for client in (chat, Chat(open_api(model=Model(None)).app)):
        assert client.sources("how did we fix the failing uploads?") == ["uploads"]
        assert client.found("What is the capital of Mongolia?") == []


def test_the_passage_is_the_part_that_answers(history):
    filler = "The build ran and all of the checks passed on the first attempt.\n" * 25
    history.keep("Go on. " * 50, f"{filler}The staging database listens on port 6543.\n{filler}", source="long")
    history.keep("My sister Ana lives in Porto and breeds geese", "That sounds lovely! Shall we go on?", source="ana")
    history.embed()
    long, error, own = (
        history.found(question)[0]
        for question in ("staging database port", HISTORY["login"][0], "where does my sister live?")
    )
    assert "6543" in long["passage"]
    assert (len(long["prompt"]), "reply" in long) == (200, False)
    assert len(long["passage"]) <= 700
    assert (error["said_by"], error["passage"]) == ("assistant", HISTORY["login"][1])
    assert own["said_by"] == "user"


def test_the_last_of_several_tries_is_in_the_reply(history):
    error = "The docker build fails with: no space left on device"
    tries = [error, "I pruned the docker images to free space on the device."]
    for attempt in ("enlarged the docker disk", "cleared the docker build cache", "restarted docker"):
        tries += [f"Still failing. {error}", f"I {attempt}, so the build has space."]
    history.keep(*tries, "nope", "It was inodes: node_modules is now ignored.", "Now add a logo", "Added.")
    history.embed()
    for fields in ({"q": "how did we fix the docker build running out of space?"}, {"q": error, "strict": True}):
        assert "It was inodes: node_modules is now ignored." in [one["passage"] for one in history.found(**fields)]


def test_a_period_in_the_question_applies(chat):
    chat.patch("/settings", json={"tz": "America/New_York"})
    chat.keep("Rename the tables", "Renamed.", source="monday", created="2026-06-16T02:00:00Z")
    chat.keep("Fix the uploads", "Fixed.", "And the logo", "Done.", source="morning", created="2026-06-16T14:00:00Z")
    chat.keep("Write the release notes", "Written.", source="night", created="2026-06-17T02:00:00Z")
    chat.keep("Fix the uploads again", "Fixed.", source="today", created="2026-06-17T11:00:00Z")
    chat.embed()
    assert chat.sources("What did we do yesterday?") == ["night", "morning", "morning"]
    assert chat.sources("What did we do on Monday?") == ["monday"]
    assert chat.sources("What did we do about the uploads yesterday?") == ["morning"]
    assert chat.sources("What did we do in March?") == []


def test_filters_apply_and_those_of_notes_give_none(chat):
    chat.keep("Where is the walrus?", "In the pool.", source="home", created="2026-06-01")
    chat.keep("Where is the walrus now?", "In the repo.", source="work", project="zoo", created="2026-06-10")
    chat.embed()
    work = chat.exchanges("work")[0]
    assert sorted(chat.sources("walrus")) == ["home", "work"]
    for fields in ({"project": "zoo"}, {"source": "work"}, {"since": "2026-06-02"}):
        assert chat.sources("walrus", **fields) == ["work"]
    for fields in ({"until": "2026-06-01"}, {"exclude": [work["id"]]}, {"exclude": [work["conversation"]]}):
        assert chat.sources("walrus", **fields) == ["home"]
    for fields in ({"project": "other"}, {"tag": "a"}, {"kind": "plan"}, {"pinned": False}, {"exchanges": 0}):
        assert chat.sources("walrus", **fields) == []
    assert chat.sources("where did we put the walrus?", strict=True) == ["home"]
    assert chat.sources("where did we put the walrus?", strict=True, project="zoo") == ["work"]


def test_notes_come_first_in_the_budget_and_the_text(history):
    history.remember("Uploads are stored in the photos bucket")
    note, quotation = history.get("/ask?q=large+photo+uploads&format=text").text.splitlines()
    assert "photos bucket" in note
    assert "(said on 2026-06-17)" in quotation
    tight = history.get("/ask?q=large+photo+uploads&budget=20").json
    assert (len(tight["notes"]), tight["exchanges"], tight["omitted"]) == (1, [], 1)


@pytest.mark.parametrize("store_kind", ["file"])
def test_strict_speaks_only_of_earlier_work_or_an_error_that_was_met(history):
    old_error = "got this\nTypeError: Cannot read properties of undefined (reading 'session') at middleware/auth.ts:57"
    assert history.sources(old_error, strict=True) == ["login"]
    assert history.sources("Why did we drop the Redis cache?", strict=True) == ["cache"]
    for prompt in (
        "Add a Redis cache in front of the catalogue",
        "How do I make nginx take large uploads?",
        "TypeError: Cannot read properties of null (reading 'length') at cart.ts:9",
        "Why did we pick the Stripe webhooks?",
    ):
        assert history.found(prompt, strict=True) == []


def test_the_briefing_says_where_the_projects_last_conversations_ended(chat):
    chat.keep("Too old", "Yes.", source="old", project="shop", created="2026-06-01")
    chat.keep("Elsewhere", "Yes.", source="other", project="zoo")
    assert chat.get("/briefing?project=shop").json["recent"] == []
    for day in range(11, 15):
        texts = (f"Task {day} " + "長い" * 99, "Begun.", "Go on", f"Finished {day}. " + "word " * 99)
        chat.keep(*texts, source=f"s{day}", project="shop", created=f"2026-06-{day}")
    assert [one["source"] for one in chat.get("/briefing?project=shop").json["recent"]] == ["s14", "s13", "s12"]
    text = chat.get("/briefing?project=shop&format=text").text
    assert len(text.splitlines()) == 3
    assert tokens(text) <= 150
    assert all(words in text.splitlines()[0] for words in ("Task 14", "Finished 14"))
    assert chat.get("/briefing").json["recent"] == []


def test_the_same_question_left_unanswered_does_not_hide_the_answer(history):
    question = "How did we fix the failing uploads of large photos last time?"
    for source in ("first", "second"):
        history.keep(question, source=source)
    history.embed()
    assert history.sources(question, strict=True) == ["uploads"]
    assert history.sources(question)[0] == "uploads"


def test_a_question_about_how_things_ended_prefers_the_latest_of_equally_good_answers(chat):
    chat.keep("Choose a chart library", "The chart library is Plotly.", created="2026-05-01")
    chat.keep("Choose a lighter chart library", "The chart library is uPlot.", source="later", created="2026-06-01")
    chat.embed()
    assert chat.sources("which chart library did we choose?")[0] == "chat"
    assert chat.sources("which chart library did we finally choose?")[0] == "later"


def test_a_question_about_what_the_user_said_prefers_the_prompt(chat):
    chat.keep("Are we ready to ship?", "I wrote the release notes, and put the release notes online.")
    chat.keep("Keep release notes short, with no emoji. OK?", "Understood, I will do so.", source="rule")
    chat.embed()
    assert chat.sources("what about the release notes?")[0] == "chat"
    first = chat.found("what did I say about the release notes?")[0]
    assert (first["source"], first["said_by"]) == ("rule", "user")


def test_the_try_that_worked_leads_when_the_user_said_that_the_others_failed(chat):
    first = ("Photo uploads fail with a 413 Request Entity Too Large", "I raised MAX_CONTENT_LENGTH.")
    chat.keep(*first, "still failing", "I raised gunicorn's limit.", "nope", "It was nginx.", "thanks", "Good.")
    chat.embed()
    assert [one["passage"] for one in chat.found("how did we fix the uploads?", exchanges=1)] == ["It was nginx."]
    assert chat.found("I'm still getting 413 Request Entity Too Large errors on uploads", strict=True)
    assert not chat.found("Downloads fail with 413 Request Entity Too Large", strict=True)


def test_a_quotation_has_the_day_of_the_notebooks_zone(chat):
    chat.patch("/settings", json={"tz": "America/Los_Angeles"})
    chat.keep("Feed the walrus", "Fed.", project="zoo", created="2026-06-16T23:30:00-07:00")
    assert "(said on 2026-06-16)" in chat.get("/ask?q=walrus&format=text").text
    assert "(2026-06-16)" in chat.get("/briefing?project=zoo&format=text").text


@pytest.mark.parametrize(
    "question",
    [
        "what did we fix last week?",
        "what did I ask you last week?",
        "what did we do since June 1?",
        "where did we leave off?",
    ],
)
def test_a_question_that_names_no_topic_gives_the_latest(chat, question):
    chat.keep("Feed the walrus", "Fed.", source="old", created="2026-06-09")
    chat.keep("Paint the shed", "Painted.", source="new", created="2026-06-10")
    assert chat.sources(question) == ["new", "old"]


def test_key_words_of_a_prompt_that_asks_give_its_answer(chat):
    chat.keep("which port does the staging database listen on", "5433.")
    assert chat.found("staging database port")[0]["passage"] == "5433."


def test_a_briefing_shows_nothing_that_its_conversation_said_outside_the_project(chat):
    chat.keep("My therapist said to rest", "Rest well.")
    chat.keep("Fix the footer", "Footer fixed.", project="shop")
    chat.keep("Fix the header", "Header fixed.", project="blog")
    for project, expected in (
        ("shop", ("Fix the footer", "Footer fixed.")),
        ("blog", ("Fix the header", "Header fixed.")),
    ):
        assert [(one["title"], one["ending"]) for one in chat.get(f"/briefing?project={project}").json["recent"]] == [
            expected
        ]


def test_the_last_try_is_given_though_it_is_in_another_conversation_and_other_words(chat):
    tries = [
        ("The login test is flaky in CI", "Raised the timeout."),
        ("login test flaky in CI again", "Added a retry."),
        ("The login test is still flaky", "Mocked the clock."),
        ("that login e2e failed once more", "Root cause: a shared session cookie. I isolated the browser context."),
        ("Make the login button blue", "It is blue."),
    ]
    for day, texts in enumerate(tries, 1):
        chat.keep(*texts, source=f"day-{day}", created=f"2026-06-0{day}")
    chat.embed()
    assert "day-4" in chat.sources("how did we fix the flaky login test?")


def test_asking_again_does_not_bury_the_answer(history):
    for number in range(3):
        history.keep("why did we drop the cache?", "I am not sure.", source=f"asked-{number}")
    history.embed()
    for strict in (False, True):
        assert history.sources("Why did we drop the cache?", strict=strict) == ["cache", "asked-2"]


def test_a_recalling_prompt_finds_an_exchange_that_still_waits_for_its_vectors(chat, monkeypatch):
    monkeypatch.setattr(chat.service.backfill, "request", lambda *_, **__: None)
    chat.keep("Should we keep the Redis cache?", "No. I removed the Redis cache, because it served stale prices.")
    assert chat.sources("why did we drop the cache?", strict=True) == ["chat"]
    assert chat.sources("why did we drop the walrus?", strict=True) == []
    assert chat.get("/stats").json["pending"] == 1
