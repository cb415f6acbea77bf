"""POST /capture: what is stored, how it is tagged, and what counts as said before."""

import pytest

from app.distill.llm import LlmDistiller
from app.embedding.model import Model
from tests import fake_provider as fake
from tests.support import file_store_only, files_holding, refused

LEEDS = "I live in Leeds."


def capture(api, *said, **fields):
    messages = [{"role": "user", "content": one} if not isinstance(one, dict) else one for one in said]
    response = api.post("/capture", json={"messages": messages, **fields})
    assert response.status_code == 200, response.text
    return response.json


def texts(notes):
    return [note["text"] for note in notes]


def test_the_users_facts_are_stored_a_note_each_as_of_when_they_were_said(api):
    parts = [{"type": "image"}, {"type": "text", "text": "I have the dentist tomorrow at 3. What should I ask?"}]
    guess = {"role": "assistant", "content": "I am allergic to eggs."}
    reply = capture(api, f"Hello! {LEEDS}", guess, parts, created="2026-06-01T09:00:00Z", source="chat-1")
    assert set(reply) == {"notes", "repeated", "doubts", "distiller", "warnings", "warning_codes", "unsure"}
    assert (reply["distiller"], reply["warnings"]) == ("builtin", [])
    home, dentist = reply["notes"]
    assert (home["text"], home["source"], home["created"]) == (LEEDS, "chat-1", "2026-06-01T09:00:00Z")
    assert (dentist["kind"], dentist["about"]) == ("plan", "2026-06-02")
    assert sorted(api.listed(tag="captured")) == sorted(texts(reply["notes"]))


@file_store_only
def test_nothing_worth_keeping_is_no_error_and_a_secret_reaches_no_file(api, tmp_path):
    secret = "ghp" + "_" + "Zx9" * 12
    assert capture(api, "Why is the sky blue?", f"I always use the token {secret}")["notes"] == []
    assert texts(capture(api, f"{LEEDS} My token is {secret}")["notes"]) == [LEEDS]
    assert files_holding(tmp_path, "Leeds")
    assert not files_holding(tmp_path, secret)


@file_store_only
def test_only_notes_about_the_work_belong_to_the_project(api):
    capture(api, "I never use default exports. This repo uses pnpm.", project="shop")
    assert api.listed(tag="project:shop") == ["This repo uses pnpm."]
    assert api.listed(project="blog") == ["I never use default exports."]
    capture(api, "This repo uses pnpm.", project="blog")
    assert [len(api.listed(project=name)) for name in ("shop", "blog", "game")] == [2, 2, 1]


@file_store_only
def test_a_model_that_cannot_load_is_named_even_if_nothing_is_kept(open_api, tmp_path):
    [warning] = capture(open_api(model=Model(str(tmp_path))), "Thanks!")["warnings"]
    assert "cannot load" in warning


@file_store_only
def test_a_dry_run_reports_and_changes_nothing(api):
    api.remember(LEEDS)
    before = api.get("/notes").json
    reply = capture(api, f"{LEEDS} I am allergic to eggs.", dry_run=True)
    assert (texts(reply["notes"]), texts(reply["repeated"])) == (["I am allergic to eggs."], [LEEDS])
    assert api.get("/notes").json == before


@pytest.mark.parametrize("fate", ["kept", "archived", "replaced"])
def test_the_same_words_from_the_same_source_add_nothing(api, clock, fate):
    [note] = capture(api, LEEDS, source="chat-1")["notes"]
    if fate == "archived":
        api.post(f"/archive/{note['id']}")
    if fate == "replaced":
        api.remember("I live in York.", replaces=note["id"])
    clock.advance(days=3)
    before = api.get("/export").json["notes"]
    assert capture(api, LEEDS, source="chat-1")["notes"] == []
    assert api.get("/export").json["notes"] == before
    elsewhere = capture(api, LEEDS, source="chat-2")
    assert texts(elsewhere["repeated" if fate == "kept" else "notes"]) == [LEEDS]


@file_store_only
def test_a_changed_fact_raises_a_doubt(api, clock):
    old = api.remember(LEEDS)
    clock.advance(days=40)
    reply = capture(api, "I've moved, and I live in York now.")
    assert [(doubt["old"]["id"], doubt["new"]["id"]) for doubt in reply["doubts"]] == [
        (old["id"], reply["notes"][0]["id"])
    ]


@file_store_only
def test_it_works_with_no_model_and_warns_of_another_language(open_api):
    reply = capture(open_api(model=Model(None)), LEEDS, "Ich bin allergisch gegen Erdnüsse.")
    assert texts(reply["notes"]) == [LEEDS]
    assert "only English" in reply["warnings"][0]


@file_store_only
def test_more_than_200_messages_are_refused_with_the_limit(api):
    assert texts(capture(api, *[LEEDS] * 200)["notes"]) == [LEEDS]
    response = api.post("/capture", json={"messages": [{"role": "user", "content": "I am vegan."}] * 201})
    assert "200" in refused(response, 400)["message"]
    assert api.listed() == [LEEDS]


@file_store_only
@pytest.mark.parametrize("messages", [None, LEEDS, [LEEDS], [{"content": LEEDS}], [{"role": "user", "content": 7}]])
def test_malformed_messages_are_refused_by_name(api, messages):
    assert "messages" in refused(api.post("/capture", json={"messages": messages}), 400)["message"]


@file_store_only
def test_an_llm_may_draw_two_notes_from_one_sentence_and_they_are_known_again(open_api):
    said = "I live in Leeds and I am allergic to eggs."
    step = fake.facts((said, "Lives in Leeds", False), (said, "Allergic to eggs", False))
    with fake.FakeProvider(step, step, fake.error(401)) as provider:
        api = open_api(distiller=LlmDistiller(provider.settings(), slots=1))
        first, again, failed = (capture(api, said, source="chat-1") for _ in range(3))
        assert capture(api, said, source="chat-1", distill=False)["warnings"] == []
    assert [(note["text"], note["original"]) for note in first["notes"]] == [
        ("Lives in Leeds", said),
        ("Allergic to eggs", said),
    ]
    assert (first["distiller"], again["notes"], len(again["repeated"])) == ("llm", [], 2)
    assert (failed["distiller"], failed["notes"], len(provider.calls)) == ("builtin", [], 3)
    assert "EBBNOTE_LLM_KEY" in failed["warnings"][0]


def test_words_that_only_repeated_a_note_add_nothing_when_their_source_is_sent_again(api):
    def send(source):
        messages = [{"role": "user", "content": "I live in Lisbon."}]
        return api.post("/capture", json={"messages": messages, "source": source}).json

    (note,) = send("one")["notes"]
    assert [old["id"] for old in send("two")["repeated"]] == [note["id"]]
    api.remember("I live in Porto", replaces=note["id"])
    assert (send("two")["notes"], api.listed()) == ([], ["I live in Porto"])
    assert len(send("three")["notes"]) == 1


TABS, SPACES = "I always use tabs.", "I always use spaces."


def newest(api):
    notes = api.get("/export").json["notes"]
    return max(notes, key=lambda note: (note["last_stated"], note.get("stated_ms", 0)))["text"]


def test_what_was_said_last_in_one_request_is_the_newest(api):
    capture(api, TABS, SPACES, TABS, source="chat-1")
    assert newest(api) == TABS


@pytest.mark.parametrize("is_resent_whole", [False, True])
@pytest.mark.parametrize("is_settled", [False, True])
def test_going_back_to_an_earlier_choice_makes_it_the_newest(api, clock, is_resent_whole, is_settled):
    def say(*so_far):
        clock.advance(minutes=1)
        return capture(api, *(so_far if is_resent_whole else so_far[-1:]), source="chat-1")["notes"]

    (tabs,), _ = say(TABS), say(TABS, SPACES)
    if is_settled:
        api.remember(SPACES, replaces=tabs["id"])
    say(TABS, SPACES, TABS)
    assert (newest(api), api.listed().count(TABS)) == (TABS, 1)
    before = api.get("/export").json["notes"]
    say(TABS, SPACES, TABS)
    assert api.get("/export").json["notes"] == before


def test_prompts_that_have_just_arrived_within_one_second_keep_their_order(api, clock):
    for said in (TABS, SPACES, TABS):
        capture(api, said, source="chat-1", created=clock().isoformat())
    assert newest(api) == TABS
    assert sorted(api.listed()) == [SPACES, TABS]


def test_an_earlier_choice_that_is_only_sent_again_stays_the_older(api, clock):
    capture(api, TABS, source="chat-1", created="2026-06-01T09:00:00Z")
    capture(api, SPACES, source="chat-1", created="2026-06-01T09:05:00Z")
    capture(api, TABS, source="chat-1", created="2026-06-01T09:00:00Z")
    capture(api, TABS, SPACES, source="chat-1")
    assert newest(api) == SPACES


@file_store_only
def test_what_may_be_worth_keeping_is_handed_back_and_not_stored(api):
    assert capture(api, "remember that fix for next time")["unsure"] == ["remember that fix for next time"]
    assert api.listed() == []


TWINS = [
    ("no, use pnpm here", "This project uses pnpm as its package manager, not npm."),
    ("its uv not pip", "Use uv instead of pip in this repository."),
    ("money is always integer cents in this codebase", "Money is stored as integer cents, never as floats."),
    ("I'm allergic to peanuts", "The user has a peanut allergy."),
]


@pytest.mark.parametrize("agent_is_first", [False, True])
def test_an_agents_note_and_a_captured_one_in_other_words_leave_only_the_agents(api, clock, agent_is_first):
    for said, written in TWINS:
        if not agent_is_first:
            assert capture(api, said, source="chat-1", project="shop")["notes"]
        clock.advance(minutes=1)
        api.remember(written, project="shop")
        clock.advance(minutes=1)
        reply = capture(api, said, source="chat-1", project="shop")
        assert (reply["notes"], len(reply["repeated"]), reply["doubts"]) == ([], 1, [])
    assert sorted(api.listed()) == sorted(written for _, written in TWINS)


@file_store_only
def test_another_projects_note_or_another_value_replaces_no_captured_note(api):
    capture(api, "no, use pnpm here", LEEDS, project="shop")
    api.remember("This project uses pnpm.", project="blog")
    api.remember("The user's sister lives in Leeds.")
    assert len(api.listed()) == 4


@file_store_only
def test_what_a_person_says_of_themselves_is_not_lost_in_an_old_note_of_one_project(api, clock):
    api.remember("The user has a peanut allergy.", project="shop")
    clock.advance(days=2)
    capture(api, "I'm allergic to peanuts", project="blog")
    assert api.listed(project="blog") == ["I'm allergic to peanuts"]


@file_store_only
def test_an_agents_note_for_every_project_does_not_take_its_twins_project(api):
    capture(api, "always write dates as ISO 8601", project="shop")
    api.remember(written := "The user wants dates written in ISO 8601 format.")
    assert api.listed() == api.listed(project="blog") == [written]


@file_store_only
def test_a_briefing_leads_with_the_choice_that_was_said_last(api, clock):
    for said in ("use tabs here", "actually, use spaces here", "no, use tabs here"):
        clock.advance(minutes=1)
        capture(api, said, source="chat-1", project="shop")
    assert texts(api.get("/briefing?project=shop").json["notes"])[0] == "use tabs here"
