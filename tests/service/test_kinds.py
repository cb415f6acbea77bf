"""A note's kind, days and metadata, their filters, and the adaptive curve. The clock starts on Wednesday 17 June."""

import json
import math

import pytest

from tests.support import file_store_only, files_holding, refused, stored, texts

KEY = "ghp_" + "aB3dE" * 8


def edit(api, note, **fields):
    return api.patch(f"/notes/{note['id']}", json=fields).json["note"]


def days(note):
    return note["kind"], note["about"], note["ends"]


def test_they_are_inferred_in_the_notebooks_zone_and_the_caller_wins(api):
    assert days(api.remember("I am allergic to penicillin")) == ("lasting", None, None)
    assert days(api.remember("Dentist appointment tomorrow at 10")) == ("plan", "2026-06-18", None)
    assert days(api.remember("Trip to Lisbon 3-7 July")) == ("plan", "2026-07-03", "2026-07-07")
    assert days(api.remember("Vet tomorrow at 9", kind="lasting")) == ("lasting", None, None)
    assert days(api.remember("The gas bill", about="2026-08-01")) == ("plan", "2026-08-01", None)
    api.patch("/settings", json={"tz": "Pacific/Auckland"})
    assert api.remember("Haircut booked for tomorrow")["about"] == "2026-06-19"
    assert api.remember("Tea", created="2026-06-01")["created"] == "2026-05-31T12:00:00Z"


def test_a_change_of_text_infers_again_only_what_was_inferred(api):
    inferred, given = api.remember("Dentist appointment tomorrow"), api.remember("Vet visit", about="2026-07-01")
    assert days(edit(api, inferred, text="Dentist appointment on Friday")) == ("plan", "2026-06-19", None)
    assert days(edit(api, inferred, text="My dentist is Dr Okafor")) == ("lasting", None, None)
    assert days(edit(api, given, text="Visit to the vet")) == ("plan", "2026-07-01", None)
    assert days(edit(api, given, about=None)) == ("plan", None, None)
    assert [note["inferred"] for note in api.get("/export").json["notes"]] == [
        ["kind", "about", "tags"],
        ["kind", "tags"],
    ]


def test_a_change_of_text_drops_only_inferred_tags_and_secrets(api):
    assert edit(api, api.remember("Staging uses Postgres"), text="Staging runs on MySQL")["tags"] == ["staging"]
    assert edit(api, api.remember("Tea at four", tags=["tea"]), text="Coffee at four")["tags"] == ["tea"]
    api.post("/import", json={"format": 1, "notes": [{"id": "old", "text": f"Key {KEY}", "tags": ["ops", KEY]}]})
    assert edit(api, {"id": "old"}, text="The key is in the vault")["tags"] == ["ops"]


def test_a_secret_is_stored_with_a_warning_and_is_no_tag(api):
    reply = api.post("/remember", json={"text": f"Deploy key is {KEY}", "pinned": True}).json
    assert ("secret" in reply["warnings"][0], KEY.lower() in reply["note"]["tags"]) == (True, False)
    assert texts(api.get("/briefing")) == []


@pytest.mark.parametrize("key", [KEY, "AKIA" + "IOSFODNN7EXAMPLE"])
def test_a_given_or_imported_tag_that_is_a_secret_is_left_out_with_a_warning(api, key):
    reply = api.post("/remember", json={"text": "Tea", "tags": [key, "sk-learn-pipelines-2024"]}).json
    edited = api.patch(f"/notes/{reply['note']['id']}", json={"tags": [key, "tea"]}).json
    imported = api.post("/import", json=[{"text": "Coffee", "tags": [key, "coffee"]}]).json
    assert all("secret was left out" in each["warnings"][0] for each in (reply, edited, imported))
    assert reply["note"]["tags"] == ["sk-learn-pipelines-2024"]
    assert sorted(note["tags"] for note in api.get("/notes").json["notes"]) == [["coffee"], ["tea"]]


@pytest.mark.parametrize("field", [{"tags": [KEY]}, {"metadata": {"key": KEY}}, {"source": KEY}])
def test_a_secret_in_any_field_keeps_a_note_out_of_the_briefing(api, field):
    api.post("/import", json={"format": 2, "notes": [{"text": "In the vault", "pinned": True} | field]})
    assert (api.listed(), texts(api.get("/briefing"))) == (["In the vault"], [])


def test_tags_that_only_together_look_like_a_secret_hide_nothing_and_a_source_that_does_is_warned_of(api):
    api.remember("Hash it", tags=["password", "argon2id"], pinned=True)
    assert texts(api.get("/briefing")) == ["Hash it"]
    assert "secret" in api.post("/remember", json={"text": "Tea", "source": KEY}).json["warnings"][0]


def test_the_same_words_for_another_day_are_no_repeat(api, clock):
    first, dated = api.remember("Dentist appointment tomorrow"), api.remember("MRI scan booked for 14 July")
    assert api.remember("Dentist appointment tomorrow")["id"] == first["id"]
    clock.advance(days=7)
    assert api.remember("Dentist appointment tomorrow")["about"] == "2026-06-25"
    assert api.remember("MRI scan booked for 14 July")["id"] == dated["id"]


def test_metadata_comes_back_as_sent_and_the_filters_apply(api):
    metadata = {"z": [1.5, None], "a": {"é": 2**70}, "team": "a:b", "n": 1}
    mine = api.remember(
        "Tea is green", metadata=json.dumps(metadata), tags="project:shop", source="chat", pinned=True, kind="lasting"
    )
    api.remember("Tea is black", tags="project:blog", kind="passing", score=0.9)
    api.remember("Tea is hot", score=0.1, kind="lasting")
    assert list(stored(api, mine)["metadata"].items()) == list(metadata.items())
    for given in ({"meta": ["team:a:b", "n:1"]}, {"source": "chat"}, {"pinned": "true"}):
        assert api.listed(**given) == api.ask("tea", **given) == ["Tea is green"]
    assert api.listed(kind="passing") == ["Tea is black"]
    assert api.listed(project="Shop", sort="score") == ["Tea is green", "Tea is hot"]
    edit(api, mine, metadata=metadata | {"n": True})
    assert api.listed(meta="n:true") == ["Tea is green"]


@file_store_only
@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "soon"},
        {"about": "2026-02-30"},
        {"about": 20260701},
        {"ends": "2026-06-01", "about": "2026-07-01"},
        {"ends": "2026-07-01"},
        {"metadata": [1]},
        {"metadata": {"a": "x" * 2048}},
        {"metadata": {"a": "\0"}},
    ],
)
def test_a_bad_value_is_named(api, fields):
    assert list(refused(api.post("/remember", json={"text": "Tea"} | fields), 400)["fields"]) == [next(iter(fields))]
    assert api.listed() == []


def test_settings_are_the_notebooks_own_and_every_process_sees_them(api, open_api):
    other = open_api()
    assert other.get("/settings").json == {"curve": "adaptive", "tz": "UTC", "conversation_days": None}
    assert "tz" in refused(api.patch("/settings", json={"tz": "Mars/Olympus", "curve": "classic"}), 400)["fields"]
    api.patch("/settings", json={"curve": "classic"})
    changed = {"curve": "classic", "tz": "Europe/Lisbon", "conversation_days": None}
    assert other.patch("/settings", json={"tz": "Europe/Lisbon"}).json == changed
    assert api.get("/export").json["settings"] == changed
    assert api.get("/settings?notebook=work").json["curve"] == "adaptive"


def test_the_adaptive_curve_keeps_facts_and_tidies_what_is_spent(api, clock):
    api.patch("/settings", json={"curve": "adaptive"})
    fact, mood = api.remember("A fact", kind="lasting"), api.remember("A mood", kind="passing")
    trip = api.remember("A trip", about="2026-06-20", ends="2026-06-22")
    strengths = {note["id"]: note["strength"] for note in api.get("/notes?now=2026-06-23T12:00Z").json["notes"]}
    expected = {fact["id"]: math.exp(-6 / 180), mood["id"]: math.exp(-2), trip["id"]: math.exp(-0.5 / 3)}
    assert strengths == pytest.approx(expected, abs=1e-4)
    assert texts(api.post("/tidy", json={"now": "2027-06-17"})) == ["A mood", "A trip"]
    assert "now" in refused(api.post("/tidy", json={"now": "2027-06-17", "apply": True}), 400)["fields"]
    clock.advance(days=40)
    pulse = api.get("/heartbeat").json
    assert (pulse["status"], pulse["spent"], pulse["fading"], api.ask("mood")[0]) == ("ok", 2, [], "A mood")


def test_times_are_read_as_an_import_reads_them(api):
    assert api.remember("Tea", created=20250503)["created"] == "2025-05-03T00:00:00Z"
    assert api.remember("Coffee", created=1746264600000)["created"] == "2025-05-03T09:30:00Z"
    assert "`about`" in api.post("/remember", json={"text": "Visa", "created": "2030-01-01"}).json["warnings"][0]


def test_a_mistyped_notebook_is_warned_of(api):
    api.remember("Tea", notebook="work")
    for route in ("/ask?q=tea&", "/heartbeat?", "/briefing?"):
        assert "wrok" in api.get(f"{route}notebook=wrok").json["warnings"][0]
        assert api.get(f"{route}notebook=work").json["warnings"] == api.get(route).json["warnings"] == []


def test_a_line_that_is_posted_back_is_a_repeat(api, clock):
    api.patch("/settings", json={"curve": "adaptive"})
    note = api.remember("Vet appointment\ntomorrow at 10:20")
    line = api.get("/ask?q=vet&format=text").text
    assert line == f"[{note['id']}] (2026-06-17) Vet appointment tomorrow at 10:20 (for Thu 2026-06-18)"
    clock.advance(days=1)
    assert {api.remember(echo)["id"] for echo in (line, f"- {line}\n", f"Remembered: {line}")} == {note["id"]}
    assert api.remember(f"[{note['id']}] (2026-06-17) The vet has moved")["text"] == "The vet has moved"
    assert api.remember("[JIRA-12] (2026-06-17) Fixed")["text"] == "[JIRA-12] (2026-06-17) Fixed"


@file_store_only
def test_forgetting_erases_the_new_fields(api, tmp_path):
    old, new = api.remember("I live in Leeds"), api.remember("I now live in York", metadata={"ticket": "wombat"})
    assert stored(api, old)["doubted_by"] == new["id"]
    api.delete(f"/forget/{new['id']}")
    assert files_holding(tmp_path, "wombat") == files_holding(tmp_path, new["id"]) == []


def test_clearing_ends_changes_nothing_else(api):
    fact, plan = api.remember("I am allergic to peanuts", kind="lasting"), api.remember("Vet booked for 29 June")
    assert days(edit(api, fact, ends=None)) == ("lasting", None, None)
    assert days(edit(api, edit(api, plan, ends=None), text="Vet booked for 30 June")) == ("plan", "2026-06-30", None)


def test_a_corrected_text_decides_the_day_over_its_original(api):
    told = {"id": "a", "text": "Dentist on 5 July", "original": "So, dentist on 5 July", "kind": "plan"}
    api.post("/import", json={"format": 2, "notes": [told | {"inferred": ["about"]}]})
    assert edit(api, told, text="Dentist on 12 July")["about"] == "2026-07-12"


def test_a_line_and_an_event_go_by_the_notebooks_day(api):
    api.patch("/settings", json={"tz": "America/Los_Angeles"})
    runs = [api.remember("Went for a run", category="event", created=f"2026-06-16T{h}:00Z") for h in ("02", "15")]
    lines = api.get("/ask?q=run&format=text").text
    assert (f"[{runs[0]['id']}] (2026-06-15)" in lines, f"[{runs[1]['id']}] (2026-06-16)" in lines) == (True, True)
