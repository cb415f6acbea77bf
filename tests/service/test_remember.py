"""Telling Ebbnote something: a new note, a repeat, a replacement or a correction."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.distill.llm import LlmDistiller
from tests import fake_provider as fake
from tests.support import file_store_only, refused, stored

NOON = "2026-06-17T12:00:00Z"


def tell(api, text, **fields):
    return api.post("/remember", json={"text": text, **fields})


@pytest.fixture
def provider():
    with fake.FakeProvider() as provider:
        yield provider


@pytest.fixture
def llm_api(open_api, provider):
    return open_api(distiller=LlmDistiller(provider.settings(), slots=4))


def test_a_new_note_has_every_field_and_its_defaults(api):
    response = tell(api, "Staging Postgres listens on port 6543", distill=False)
    id = response.json["note"]["id"]
    assert re.fullmatch("[a-z0-9]{8}", id)
    assert response.status_code == 201
    assert response.json == {
        "note": {
            "id": id,
            "text": "Staging Postgres listens on port 6543",
            "original": None,
            "tags": [],
            "score": 0.5,
            "category": "general",
            "source": "",
            "created": NOON,
            "last_stated": NOON,
            "last_reviewed": NOON,
            "review_count": 0,
            "stability": 1.0,
            "strength": 1.0,
            "status": "active",
            "pinned": False,
            "archived": False,
            "replaced_by": None,
            "kind": "lasting",
            "about": None,
            "ends": None,
            "metadata": {},
            "stated_on": NOON[:10],
            "doubted_by": None,
        },
        "doubts": [],
        "outcome": "added",
        "distiller": "none",
        "similar": [],
        "warnings": [],
        "warning_codes": [],
    }
    assert api.get(f"/notes/{id}").json == {"note": response.json["note"], "history": []}


def test_the_built_in_distiller_keeps_the_wording_and_the_caller_has_the_last_word(api):
    reply = tell(api, " Never deploy\non Fridays ").json
    assert (reply["distiller"], reply["note"]["text"]) == ("builtin", " Never deploy\non Fridays ")
    assert reply["note"]["original"] is None
    assert reply["note"]["tags"]
    assert reply["note"]["score"] > 0.5
    given = {"tags": [], "score": 0, "source": "chat 7", "pinned": True}
    note = api.remember("Never deploy on Mondays", category="TECH", **given)
    assert note | given | {"category": "tech"} == note


def test_tags_come_in_three_shapes(api):
    for number, tags in enumerate((["Zoo", "ant", "zoo ", ""], "Zoo, ant,zoo,", '["Zoo", "ant", "ZOO"]')):
        assert api.remember(f"Note {number}", tags=tags)["tags"] == ["zoo", "ant"]


def test_created_sets_all_three_times_however_it_is_written(api):
    spellings = ("2025-05-03", "2025-05-03T00:00:00", "2025-05-03T02:00:00.9+02:00", 1746230400, "1746230400.5")
    for number, created in enumerate(spellings):
        note = api.remember(f"Note {number}", created=created)
        assert {note["created"], note["last_stated"], note["last_reviewed"]} == {"2025-05-03T00:00:00Z"}


def test_a_year_or_a_month_is_that_period_and_not_1970(api):
    for created, day in (
        ("2024", "2024-01-01"),
        (2023, "2023-01-01"),
        ("202405", "2024-05-01"),
        ("2025-03", "2025-03-01"),
    ):
        assert api.remember(f"Said in {created}", created=created)["stated_on"] == day
    api.remember("Said last of all", created="2024-12-31T23:00:00Z")
    assert len(api.listed(since="2024", until="2024")) == 3
    assert api.listed(since="2024-05", until="2024-05") == ["Said in 202405"]
    assert len(api.listed(since=0)) == 5
    for created in (7, "24", "9999"):
        assert "1970" in refused(tell(api, "Tea", created=created), 400)["message"]


def test_similar_shows_three_close_notes_at_most_and_replaces_none(api):
    close = [api.remember(f"Staging Postgres listens on port {port}") for port in range(5431, 5436)]
    api.remember("The cat is called Miso")
    api.remember("Staging Postgres listens on port 6542", notebook="other")
    similar = tell(api, "Staging Postgres listens on port 6543").json["similar"]
    assert len(similar) == 3
    assert all(one in [{"id": n["id"], "text": n["text"], "created": NOON} for n in close] for one in similar)
    assert tell(api, "Invoices go out quarterly").json["similar"] == []
    assert len(api.listed()) == 8


def test_a_repeat_may_differ_in_spacing_form_first_letter_and_full_stop(api):
    note = api.remember("Café opens at 9")
    for text in ("Café opens at 9", " Café\topens  at 9\n", "Cafe\u0301 opens at 9", "café opens at 9."):
        response = tell(api, text)
        assert response.status_code == 200
        assert (response.json["outcome"], response.json["distiller"]) == ("repeated", "none")
        assert response.json["note"] == note


def test_nothing_else_is_merged(api):
    texts = ["Key is userId", "Key is userID", "Key is userId?", "Key is not userId", "Key is userId...", "Bill 1041"]
    texts.append("Bill 1042")
    assert [tell(api, text).status_code for text in texts] == [201] * len(texts)
    assert api.listed() == texts


def test_an_archived_note_is_not_repeated(api):
    old = api.remember("Tea at five")
    api.post(f"/archive/{old['id']}")
    assert api.remember("Tea at five")["id"] != old["id"]


def test_an_event_repeats_only_on_the_same_utc_day(api, clock):
    run = api.remember("Went for a run", category="event")
    clock.advance(hours=11, minutes=59)
    assert api.remember("Went for a run", category="event")["id"] == run["id"]
    clock.advance(minutes=2)
    assert api.remember("Went for a run", category="event")["id"] != run["id"]
    assert api.remember("Went for a run", created="2026-06-18T01:00:00+05:00")["id"] == run["id"]


def test_a_repeat_moves_times_forward_and_never_back(api, clock):
    api.remember("Tea at five")
    clock.advance(hours=2)
    later = {"created": NOON, "last_stated": "2026-06-17T14:00:00Z", "last_reviewed": "2026-06-17T14:00:00Z"}
    for note in (api.remember("Tea at five"), api.remember("Tea at five", created="2020-01-01")):
        assert note | later | {"stability": 1.0} == note


def test_a_repeat_applies_its_fields_but_keeps_the_source(api):
    note = api.remember("Tea at five", source="chat 1")
    given = {"tags": ["drink"], "score": 0.9, "category": "person", "pinned": True}
    reply = tell(api, "Tea at five", source="chat 2", **given).json
    given["tags"] = [*note["tags"], "drink"]
    assert reply["note"] == note | given == stored(api, note)
    assert "source" in reply["warnings"][0]
    again = tell(api, "Tea at five", source="chat 1").json
    assert (again["note"], again["warnings"]) == (note | given, [])


def test_a_repeat_adds_its_tags_and_says_when_there_is_no_room(api):
    api.remember("Tea at five", tags=["drink", "daily"])
    assert api.remember("Tea at five", tags=["daily", "office"])["tags"] == ["drink", "daily", "office"]
    assert api.remember("Tea at five", tags=[])["tags"] == ["drink", "daily", "office"]
    reply = tell(api, "Tea at five", tags=[f"tag{n}" for n in range(32)]).json
    assert reply["note"]["tags"][:4] == ["drink", "daily", "office", "tag0"]
    assert "no room" in reply["warnings"][0]


def test_a_projects_rule_shows_only_in_the_projects_where_it_was_said(api):
    def shown_in():
        return [project for project in ("shop", "blog", "wiki") if api.listed(project=project)]

    note = api.remember("Use pnpm, not npm", project="Shop", tags=["tools"])
    assert shown_in() == ["shop"]
    assert api.remember("Use pnpm, not npm", project="blog", tags=["node"])["id"] == note["id"]
    assert api.remember("Use pnpm, not npm")["id"] == note["id"]
    assert shown_in() == ["shop", "blog"]
    api.remember("Use bun, not npm", replaces=note["id"])
    assert shown_in() == ["shop", "blog"]


def test_a_repeat_in_one_project_hides_no_note_from_the_others(api):
    api.remember("Never force-push")
    reply = tell(api, "Never force-push", project="shop").json
    assert "every project" in reply["warnings"][0]
    assert api.listed(project="blog") == ["Never force-push"]


def test_a_repeat_with_no_project_shows_a_projects_note_to_no_other(api):
    api.remember("Use tabs", project="shop")
    assert "one project" in tell(api, "Use tabs").json["warnings"][0]
    assert api.listed(project="blog") == []


@pytest.mark.parametrize("scope", [{"project": "bolt"}, {}])
def test_similar_shows_no_note_of_another_project(api, scope):
    api.remember("The shop deploys on port 3000", project="acme")
    own = api.remember("The blog deploys on port 4000", **scope)
    assert [note["id"] for note in tell(api, "The wiki deploys on port 5000", **scope).json["similar"]] == [own["id"]]


def test_a_projects_heartbeat_leaves_out_a_doubt_that_another_project_raised(api):
    old = api.remember("The standup is at 9:30", created="2026-06-01")
    new = api.remember("The standup is now at 10:00")
    api.patch(f"/notes/{new['id']}", json={"tags": ["project:shop"]})
    assert [pair["old"]["id"] for pair in api.get("/heartbeat?project=shop").json["doubts"]] == [old["id"]]
    assert api.get("/heartbeat?project=blog&format=text").text == "HEARTBEAT_OK"


def test_a_replaced_notes_line_sent_back_does_not_bring_it_back(api):
    old = api.remember("I live in Porto")
    api.remember("I live in Braga", replaces=old["id"])
    reply = tell(api, f"[{old['id']}] (2026-06-17) I live in Porto").json
    assert (reply["outcome"], reply["note"]["archived"], "restore" in reply["warnings"][0]) == ("repeated", True, True)
    assert api.listed() == ["I live in Braga"]


@pytest.mark.parametrize("label", ["", "- ", "2. ", "Due: ", "Remembered: ", "Added ", "Similar: "])
def test_a_notes_own_line_is_a_repeat(api, label):
    note = api.remember("I live in Porto")
    assert api.remember(f"{label}[{note['id']}] (2026-06-17) I live in Porto")["id"] == note["id"]


def test_a_line_of_endless_marks_is_read(api):
    note = api.remember("I live in Porto")
    line = f"[{note['id']}] I live in Porto" + ' (from: "Porto")' * 60
    assert api.remember(f"{line} (for Tue 2026-06-23)")["id"] == note["id"]
    assert api.remember(f"{line} no more")["id"] != note["id"]


@pytest.mark.parametrize("label", ["No longer true: ", "Outdated: ", "- WRONG: ", "Isn't so any more: ", "Forget "])
def test_a_line_with_a_comment_before_it_never_strengthens_its_note(api, clock, label):
    note = api.remember("I live in Porto")
    clock.advance(days=2)
    said = api.remember(f"{label}[{note['id']}] I live in Porto")
    assert said["id"] != note["id"]
    assert said["text"].startswith(label.removeprefix("- "))
    assert [stored(api, note)[name] for name in ("last_reviewed", "last_stated", "review_count")] == [NOON, NOON, 0]


def test_a_note_posted_back_100_times_stays_one_and_gains_once_a_day(api, clock):
    api.remember("Tea at five")
    clock.advance(days=1)
    for _ in range(100):
        clock.advance(minutes=5)
        note = api.remember("Tea at five")
    assert (api.listed(), note["stability"]) == (["Tea at five"], 1.5)
    clock.advance(days=1)
    assert api.remember("Tea at five")["stability"] == 2.25


def test_replacing_archives_the_old_note_and_history_lists_it(api):
    acme = api.remember("I work at Acme")
    response = tell(api, "I work at Globex", replaces=acme["id"])
    globex = response.json["note"]
    assert (response.status_code, response.json["outcome"], response.json["similar"]) == (201, "replaced", [])
    assert stored(api, acme) == acme | {"archived": True, "replaced_by": globex["id"]}
    initech = api.remember("I work at Initech", replaces=globex["id"])
    assert api.get(f"/notes/{initech['id']}").json["history"] == [stored(api, globex), stored(api, acme)]
    assert api.listed() == ["I work at Initech"]


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_successor_inherits_what_the_old_note_was_given(api, is_stored):
    given = {"pinned": True, "score": 0.9, "tags": ["job"], "category": "person"}
    old = api.remember("I work at Acme", **given)
    if is_stored:
        new = api.post("/replace", json={"old": old["id"], "new": api.remember("I work at Globex")["id"]}).json["note"]
    else:
        new = api.remember("I work at Globex", replaces=old["id"])
    assert new == new | given == stored(api, new)
    own = api.remember("I work at Initech", replaces=new["id"], pinned=False, score=0.2, tags=["2026"])
    assert (own["pinned"], own["score"], own["tags"]) == (False, 0.2, ["2026", "job"])


def test_a_long_history_is_whole_and_a_loop_in_it_ends(api):
    chain = [{"id": f"n{n}", "text": f"Day {n}", "created": 10**9 + n, "archived": True} for n in range(300)]
    notes = [note | {"replaced_by": f"n{(n + 1) % 300}"} for n, note in enumerate(chain)]
    other = {"text": "Of another history", "archived": True, "replaced_by": "other"}
    api.post("/import", json={"format": 1, "notes": [*notes, other, {"id": "other", "text": "Other"}]})
    history = api.get("/notes/n299").json["history"]
    assert [note["id"] for note in history] == [f"n{n}" for n in reversed(range(299))]


def test_restoring_undoes_a_replacement_and_leaves_the_new_note(api):
    old = api.remember("I work at Acme")
    new = api.remember("I work at Globex", replaces=old["id"])
    assert api.post(f"/restore/{old['id']}").json == {"note": old}
    assert api.get(f"/notes/{new['id']}").json == {"note": new, "history": []}


def test_a_repeat_can_replace_and_can_be_sent_again(api):
    old, new = api.remember("I work at Acme"), api.remember("I work at Globex")
    for _ in range(2):
        assert tell(api, "I work at Globex", replaces=old["id"]).json["outcome"] == "repeated"
        assert stored(api, old)["replaced_by"] == new["id"]


def test_a_replacement_that_cannot_be_made_changes_nothing(api):
    old = api.remember("I work at Acme")
    new = api.remember("I work at Globex", replaces=old["id"])
    before = api.get("/export").text
    refused(tell(api, "I work at Globex.", replaces=new["id"], score=1), 409)
    assert new["id"] in refused(tell(api, "I work at Initech", replaces=old["id"]), 409)["message"]
    assert "nosuchid" in refused(tell(api, "I work at Initech", replaces="nosuchid"), 404)["message"]
    assert api.get("/export").text == before


def test_patch_changes_only_what_it_names(api, clock):
    note = api.remember("Tea at five", pinned=True)
    clock.advance(hours=1)
    for fields in ({"tags": ["a"]}, {"score": 0.1}, {"category": "tech"}, {"source": "x"}, {"source": ""}, {}):
        note |= fields
        assert api.patch(f"/notes/{note['id']}", json=fields).json == {"note": note}
    assert api.patch(f"/notes/{note['id']}", json={"text": "Tea at five"}).json == {"note": note}
    assert api.patch(f"/notes/{note['id']}", json={"pinned": False}).json["note"]["strength"] < 1
    for fields in ({"created": NOON}, {"archived": True}, {"original": "x"}, {"text": " "}):
        assert list(refused(api.patch(f"/notes/{note['id']}", json=fields), 400)["fields"]) == list(fields)


def test_a_change_of_text_is_a_new_statement_and_is_searched_at_once(api, clock):
    note = api.remember("The wombat sleeps", distill=False, pinned=True)
    clock.advance(hours=1)
    changed = api.patch(f"/notes/{note['id']}", json={"text": "Invoices are quarterly"}).json["note"]
    assert changed == note | {"text": "Invoices are quarterly", "last_stated": "2026-06-17T13:00:00Z"}
    assert (api.ask("wombat"), api.ask("invoices")) == ([], ["Invoices are quarterly"])
    assert api.get("/stats").json["pending"] == 0
    assert [tell(api, text).status_code for text in ("Invoices are quarterly", "The wombat sleeps")] == [200, 201]


@pytest.mark.parametrize(
    ("text", "given", "days_later", "edited", "about"),
    [
        ("Ring the dentist", {}, 30, "Dentist tomorrow", "2026-07-18"),
        ("Dentist on Friday", {}, 29, "Dentist tomorrow", "2026-07-17"),  # on a Thursday
        ("Dentist", {"about": "2026-08-03"}, 30, "Dentist tomorrow", "2026-07-18"),
        ("Dentist on Friday", {"about": "2026-08-03"}, 1, "Dentist on 5 August", "2026-08-05"),
        ("Dentist on Friday", {"about": "2026-08-03"}, 1, "Dr Silva on Friday", "2026-08-03"),
        ("Dentist", {"about": "2026-08-03"}, 30, "Dr Silva", "2026-08-03"),
        ("Dentist apointment tomorrow", {}, 1, "Dentist appointment tomorrow", "2026-06-18"),
        ("Doctor tomorrow", {}, 30, "Dentist tomorrow", "2026-07-18"),
        ("Doctor on 20 June", {}, 30, "Dentist on 20 June", "2026-06-20"),
    ],
)
def test_a_new_date_counts_from_the_edit_and_an_old_one_stays(api, clock, text, given, days_later, edited, about):
    note = api.remember(text, **given)
    clock.advance(days=days_later)
    changed = api.patch(f"/notes/{note['id']}", json={"text": edited}).json["note"]
    assert (changed["kind"], changed["about"]) == ("plan", about)


RAW = "So after the Zanzibar meeting we agreed that staging Postgres should listen on port 6543 from now on"
SHORT = "Staging Postgres should listen on port 6543"


def test_an_llm_rewords_and_both_wordings_are_kept_searched_and_repeated(llm_api, provider):
    provider.play(fake.note(SHORT, tags=["postgres", "staging"], score=0.8))
    reply = tell(llm_api, RAW, score=0.2).json
    assert (reply["distiller"], reply["warnings"]) == ("llm", [])
    note = reply["note"]
    assert (note["text"], note["original"], note["tags"][:2], note["score"]) == (
        SHORT,
        RAW,
        ["postgres", "staging"],
        0.2,
    )
    assert llm_api.ask("Zanzibar") == [SHORT]
    assert llm_api.remember(RAW) == llm_api.remember(SHORT) == note
    llm_api.remember("Tea at five", distill=False)
    refused(tell(llm_api, "Tea at six", replaces="nosuchid"), 404)
    assert len(provider.calls) == 1
    assert llm_api.get("/stats").json["llm"] == {"calls": 1, "failures": 0, "tokens": fake.TOKENS}


def test_the_original_stays_unless_it_is_sent_as_null(llm_api, provider):
    provider.play(fake.note(SHORT))
    url = f"/notes/{llm_api.remember(RAW)['id']}"
    assert llm_api.patch(url, json={"text": "Port is 6544"}).json["note"]["original"] == RAW
    assert llm_api.patch(url, json={"original": None}).json["note"]["original"] is None
    llm_api.remember("Zanzibar is an island", distill=False)
    assert llm_api.ask("Zanzibar") == ["Zanzibar is an island"]


@file_store_only
@pytest.mark.parametrize(
    "answer",
    [
        *map(fake.say, ("", None, "{}", "[]", "I'm sorry, but I can't help with that.")),
        fake.say('{"text":"Staging Postgres should listen on po', finish="length"),
        fake.error(401),
    ],
    ids=["empty", "null", "object", "list", "refusal", "cut", "error"],
)
def test_a_useless_llm_reply_costs_no_note(llm_api, provider, answer):
    provider.play(answer)
    reply = tell(llm_api, RAW).json
    assert (reply["distiller"], reply["note"]["text"], reply["note"]["original"]) == ("builtin", RAW, None)
    assert "LLM" in reply["warnings"][0]
    assert llm_api.ask("Zanzibar") == [RAW]


def test_the_same_words_told_twice_at_once_make_one_note_and_hold_up_nobody(llm_api, provider):
    provider.play(fake.hold(release := threading.Event(), fake.note(SHORT)))
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(tell, llm_api.app.test_client(), RAW) for _ in range(2)]
        provider.wait_for_open_calls(2)
        llm_api.remember("Tea at five", distill=False)
        release.set()
    assert sorted(call.result().json["outcome"] for call in calls) == ["added", "repeated"]
    assert llm_api.listed() == ["Tea at five", SHORT]


def test_a_note_forgotten_while_its_replacement_is_distilled_does_not_come_back(llm_api, provider):
    old = llm_api.remember("Port is 5432", distill=False)
    provider.play(fake.hold(release := threading.Event(), fake.note(SHORT)))
    with ThreadPoolExecutor() as pool:
        call = pool.submit(tell, llm_api.app.test_client(), RAW, replaces=old["id"])
        provider.wait_for_open_calls(1)
        llm_api.delete(f"/forget/{old['id']}")
        release.set()
    refused(call.result(), 404)
    assert llm_api.listed(archived="any") == []
