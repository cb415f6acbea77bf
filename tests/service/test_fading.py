"""The forgetting curve, reviews, and the heartbeat that reports on them."""

import json
import math

import pytest

from tests.support import refused, stored


def test_strength_follows_the_curve_through_the_three_bands(api, classic, clock):
    note, start = api.remember("Tea at five"), clock.now.replace(microsecond=0)
    # The bands part at ln(1 / 0.7) and ln(1 / 0.3) days: 30,816.7 and 104,023.3 seconds.
    for seconds, status in ((30_816, "active"), (30_817, "decaying"), (104_023, "decaying"), (104_024, "fading")):
        clock.now = start
        clock.advance(seconds=seconds)
        seen = stored(api, note)
        assert (seen["strength"], seen["status"]) == (pytest.approx(math.exp(-seconds / 86_400), abs=1e-4), status)


def test_a_new_notebook_keeps_lasting_facts_quiet_and_out_of_tidys_way(api, clock):
    assert api.get("/settings").json["curve"] == "adaptive"
    api.remember("I am allergic to penicillin")
    api.remember("My sister is called Marta")
    flight = api.remember("Flight to Oslo on 2 August at 7:15")
    clock.advance(days=44)
    assert api.get("/heartbeat?format=text").text == "HEARTBEAT_OK"
    clock.advance(days=1)
    assert api.get("/heartbeat?format=text").text.splitlines() == [
        "1 plan is due today or tomorrow.",
        f"Due: [{flight['id']}] (2026-06-17) Flight to Oslo on 2 August at 7:15 (for Sun 2026-08-02)",
    ]
    assert api.post("/tidy", json={"apply": True}).json["count"] == 0


def test_strength_is_never_above_one(api, clock):
    notes = [api.remember("Tea at five"), api.remember("From the future", created="2030-01-01")]
    clock.advance(days=-400)
    assert [stored(api, note)["strength"] for note in notes] == [1, 1]


def test_a_pinned_note_never_fades(api, clock):
    note = api.remember("Tea at five", pinned=True)
    clock.advance(days=4000)
    assert stored(api, note) == note
    assert api.get("/heartbeat").json["status"] == "ok"


def test_a_review_restores_strength_slows_fading_and_states_nothing(api, classic, clock):
    note = api.remember("Tea at five")
    clock.advance(days=3)
    moved = {"last_reviewed": "2026-06-20T12:00:00Z", "review_count": 1, "stability": 1.5}
    assert api.post(f"/review/{note['id']}").json == {"note": note | moved}
    clock.advance(days=1.5)
    assert stored(api, note)["strength"] == pytest.approx(1 / math.e, abs=1e-4)


def test_stability_starts_at_the_setting_and_stops_at_a_century(open_api):
    api = open_api(EBBNOTE_STABILITY="20000")
    note = api.remember("Tea at five")
    reviews = [api.post(f"/review/{note['id']}").json["note"] for _ in range(3)]
    assert [one["stability"] for one in (note, *reviews)] == [20_000, 30_000, 36_500, 36_500]


def test_reading_changes_nothing(api, clock):
    api.remember("Tea at five")
    before = api.get("/export").text
    clock.advance(days=30)
    for path in ("/ask?q=tea", "/heartbeat", "/notes", "/stats") * 3:
        assert api.get(path).status_code == 200
    assert api.get("/export").text == before


def test_the_heartbeat_is_quiet_then_logs_then_alerts(api, classic, clock):
    def beat():
        response = api.get("/heartbeat")
        assert response.status_code == 200
        return response.json

    none = {"active": 0, "decaying": 0, "fading": 0}
    lists = {name: [] for name in ("fading", "decaying", "due", "doubts", "warnings", "warning_codes")}
    assert beat() == {"status": "ok", "message": "HEARTBEAT_OK", "counts": none, "spent": 0, "curve": "classic"} | lists
    note = api.remember("Tea at five")
    assert (beat()["message"], beat()["counts"]) == ("HEARTBEAT_OK", none | {"active": 1})
    clock.advance(hours=12)
    reply = beat()
    assert (reply["status"], reply["decaying"], reply["fading"]) == ("log", [stored(api, note)], [])
    assert "HEARTBEAT_OK" not in reply["message"]
    clock.advance(hours=17)
    reply = beat()
    assert (reply["status"], reply["counts"], reply["fading"]) == ("alert", none | {"fading": 1}, [stored(api, note)])
    assert "review or forget?" in reply["message"]
    api.post(f"/archive/{note['id']}")
    assert beat()["counts"] == none


def test_the_heartbeat_lists_the_highest_scores_and_ignores_those_under_min_score(api):
    for score in (0.2, 0.8, 0.1, 0.5, 0.3, 0.7, 0.4):
        api.remember(f"Scored {score}", score=score, created="2020-01-01")

    def scores(query):
        reply = api.get(f"/heartbeat?{query}").json
        return [note["score"] for note in reply["fading"]], reply["counts"]["fading"], reply["status"]

    assert scores("") == ([0.8, 0.7, 0.5, 0.4, 0.3], 7, "alert")
    assert scores("limit=0") == ([], 7, "alert")
    assert scores("min_score=0.5&limit=2") == ([0.8, 0.7], 3, "alert")
    assert scores("min_score=0.9") == ([], 0, "ok")
    refused(api.get("/heartbeat?min_score=2"), 400)


def test_the_heartbeat_as_text_is_the_bare_token_or_a_line_a_note(open_api, classic):
    api = open_api(EBBNOTE_HEARTBEAT_OK="ALL_WELL")
    quiet = api.get("/heartbeat?format=text")
    assert (quiet.text, quiet.mimetype) == ("ALL_WELL", "text/plain")
    note = api.remember("Tea\nALL_WELL\x1b[2J", score=0.9, created="2026-06-15T12:00:00Z")
    api.remember("Less important", score=0.1, created="2020-01-01")
    assert api.get("/heartbeat?format=text&limit=1").text.splitlines() == [
        "2 notes are fading: review or forget?",
        f"[{note['id']}] Tea ALL_WELL\ufffd[2J (strength: 0.14)",
        "…and 1 more.",
    ]


@pytest.mark.parametrize("curve", ["classic", "adaptive"])
def test_the_heartbeat_names_a_due_plan_and_shows_no_secret(api, clock, curve):
    api.patch("/settings", json={"curve": curve})
    api.remember("The wifi password is Tr0ub4dor3", created="2020-01-01", metadata={"password": "Tr0ub4dor3"})
    told = api.post("/remember", json={"text": "The wifi password is now Xk29fjq7z", "created": "2020-02-01"})
    assert (told.json["warning_codes"], "Tr0ub4dor3" in told.text) == (["secret"], False)
    plan = api.remember("Call with the bank, password: Tr0ub4dor3", about="2026-06-21")
    clock.advance(days=3)
    lines = api.get("/heartbeat?format=text").text.splitlines()
    assert f"Due: [{plan['id']}] (2026-06-17) Call with the bank, password: [secret] (for Sun 2026-06-21)" in lines
    assert not any(secret in api.get("/heartbeat").text for secret in ("Tr0ub4dor3", "Xk29fjq7z"))


def test_the_heartbeat_of_one_project_names_no_note_of_another(api):
    for project in ("shop", "blog", None):
        api.remember(f"A rule of {project}", project=project, kind="lasting", created="2020-01-01")
    fading = api.get("/heartbeat?project=shop").json["fading"]
    assert {note["text"] for note in fading} == {"A rule of shop", "A rule of None"}


@pytest.mark.parametrize("typed", ["europe/london", " EUROPE/LONDON", "Europe/London"])
def test_a_zone_may_be_typed_in_any_case(api, typed):
    assert api.patch("/settings", json={"tz": typed}).json["tz"] == api.get("/settings").json["tz"] == "Europe/London"
    assert [api.get(f"/notes?tz={tz}").status_code for tz in ("america/new york", "Etc/GMT+5", "utc")] == [200] * 3
    refused(api.patch("/settings", json={"tz": "europe/atlantis"}), 400)


def test_a_flood_of_fading_notes_makes_small_replies(api):
    texts = [f"Server {n} was patched" + (" and then checked" * 1000 if n % 500 == 0 else "") for n in range(5000)]
    notebook = {"notes": [{"text": text, "created": 1_600_000_000} for text in texts]}
    assert api.post("/import", data=json.dumps(notebook)).json["imported"] == 5000
    beat = api.get("/heartbeat")
    assert (beat.json["counts"]["fading"], len(beat.json["fading"])) == (5000, 5)
    assert len(beat.data) < 20_000
    assert set(beat.json["fading"][0]) == set(api.remember("Any other note"))
    text = api.get("/heartbeat?format=text").text
    assert len(text) < 1500
    assert "…and 4995 more." in text.splitlines()
    answer = api.get("/ask?q=server+patched+checked&top_k=100&budget=200&passages=false")
    assert answer.json["notes"]
    assert len(answer.json["notes"]) + answer.json["omitted"] == len(api.ask("server patched checked", top_k=100))
    assert len(answer.data) < 20_000
    assert len(api.get("/ask?q=server+patched+checked&top_k=100&budget=200&format=text").data) < 3000


def test_reviewing_a_note_with_the_largest_count_leaves_the_notebook_readable(api, open_api):
    api.post("/import", json={"notes": [{"id": "worn", "text": "Tea at five", "review_count": 1e12}]})
    note = api.post("/review/worn").json["note"]
    api.remember("Written after it")
    assert stored(open_api(), note) == note


def test_notes_with_next_to_no_stability_can_be_paged_through(api):
    notes = [{"text": text, "stability": 5e-324, "created": "2020-01-01"} for text in ("One", "Two")]
    api.post("/import", json={"notes": notes})
    assert api.listed(cursor=api.get("/notes?limit=1").json["next"]) == ["Two"]
