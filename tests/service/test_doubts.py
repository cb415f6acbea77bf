"""Doubts, their settlement, and what the heartbeat makes of them and of plans."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.embedding.model import Model
from tests.support import refused, stored

OLD, NEW = "The standup is at 9:30", "The standup is now at 10:00"


@pytest.fixture
def api(api):
    api.patch("/settings", json={"curve": "adaptive"})
    return api


@pytest.fixture
def pair(api):
    return api.remember(OLD, created="2026-05-20"), api.remember(NEW)


def doubts(reply):
    return [(doubt["old"]["text"], doubt["new"]["text"]) for doubt in reply.json["doubts"]]


def test_a_change_raises_a_doubt_that_alerts_for_a_day(api, clock):
    api.remember(OLD, created="2026-05-20")
    assert doubts(api.post("/remember", json={"text": "I am allergic to penicillin"})) == []
    assert doubts(api.post("/remember", json={"text": NEW})) == doubts(api.get("/heartbeat")) == [(OLD, NEW)]
    assert (api.get("/heartbeat").json["status"], len(api.listed())) == ("alert", 3)
    clock.advance(hours=25)
    assert api.get("/heartbeat").json["status"] == "log"
    assert "In doubt" in api.get("/heartbeat?format=text").text


def test_the_order_of_stating_counts_and_not_of_arriving(api):
    api.remember(NEW)
    assert doubts(api.post("/remember", json={"text": OLD, "created": "2026-05-20"})) == [(OLD, NEW)]


def test_imported_notes_raise_doubts_but_no_alert(api):
    api.post("/import", json={"notes": [{"text": OLD, "created": "2026-05-20"}, {"text": NEW}]})
    assert (doubts(api.get("/heartbeat")), api.get("/heartbeat").json["status"]) == ([(OLD, NEW)], "log")


def test_replacing_settles_it(api, pair):
    old, new = (note["id"] for note in pair)
    for _ in range(2):
        reply = api.post("/replace", json={"old": old, "new": new}).json
        assert (reply["note"]["id"], reply["replaced"]["replaced_by"], api.listed()) == (new, new, [NEW])
    assert api.get("/heartbeat").json["status"] == "ok"
    other = api.remember("Tea")["id"]
    for ids in ((new, new), (new, old), (old, other)):
        refused(api.post("/replace", json=dict(zip(("old", "new"), ids, strict=True))), 409)
    refused(api.post("/replace", json={"old": other, "new": "missing"}), 404)


def test_a_review_settles_it_for_good(api, pair, clock):
    api.post(f"/review/{pair[0]['id']}")
    clock.advance(days=2)
    api.remember(NEW)
    api.post("/import?notebook=copy", data=api.get("/export").data)
    api.service.backfill.finish("copy")
    assert doubts(api.get("/heartbeat")) == doubts(api.get("/heartbeat?notebook=copy")) == []
    assert (OLD, "The standup is now at 11:00") in doubts(api.post("/remember?text=The standup is now at 11:00"))


@pytest.mark.parametrize("created", ["2026-06-17T09:00:00Z", "2026-06-17T23:00:00Z"], ids=["past", "clock ahead"])
def test_sending_the_newer_note_again_leaves_it_settled(api, created):
    old = api.remember(OLD, created="2026-05-20")
    assert doubts(api.post("/remember", json={"text": NEW, "created": created})) == [(OLD, NEW)]
    api.post(f"/review/{old['id']}")
    assert doubts(api.post("/remember", json={"text": NEW, "created": created})) == []


def test_a_restored_note_is_not_put_in_doubt_by_a_backup(api, pair):
    api.post("/replace", json={"old": pair[0]["id"], "new": pair[1]["id"]})
    api.post(f"/restore/{pair[0]['id']}")
    api.post("/import?notebook=copy", data=(backup := api.get("/export").data))
    api.service.backfill.finish("copy")
    assert api.get("/export?notebook=copy").data == backup


@pytest.mark.parametrize("side", [0, 1], ids=["older", "newer"])
def test_archiving_and_restoring_settles_nothing(api, pair, side):
    for route in ("archive", "restore"):
        api.post(f"/{route}/{pair[side]['id']}")
    assert doubts(api.get("/heartbeat")) == [(OLD, NEW)]


def test_an_edit_puts_a_confirmed_note_in_doubt(api, pair, clock):
    api.post(f"/review/{pair[0]['id']}")
    clock.advance(days=30)
    api.patch(f"/notes/{pair[1]['id']}", json={"text": "The standup is now at 11:00"})
    assert doubts(api.get("/heartbeat")) == [(OLD, "The standup is now at 11:00")]


def test_plans_that_are_not_yet_read_are_waited_for_or_warned_of(api):
    api.post("/import", json=[{"text": "Dentist appointment tomorrow at 10", "created": "2026-06-17"}])
    assert api.post("/ask", json={"q": "What do I have tomorrow?"}).json["notes"][0]["about"] == "2026-06-18"
    api.post("/import", json=[{"text": f"Shelf {number}"} for number in range(400)])
    assert "yet to be read" in api.get("/heartbeat").json["warnings"][0]


@pytest.mark.parametrize("route", ["/archive", "/forget"])
def test_it_ends_with_the_newer_note(api, pair, route):
    api.post(route, json={"ids": [pair[1]["id"]]})
    assert (doubts(api.get("/heartbeat")), stored(api, pair[0])["doubted_by"]) == ([], None)


def test_use_counts_once_a_day_and_settles_no_doubt(api, pair, clock):
    def counts():
        api.post("/ask", json={"q": "When is the standup?", "review": True})
        api.post("/ask", json={"q": "When is the standup?", "review": True, "exclude": [pair[1]["id"]]})
        return [stored(api, note)["review_count"] for note in pair]

    assert counts() == counts() == [0, 1]
    clock.advance(hours=25)
    assert (counts(), doubts(api.get("/heartbeat"))) == ([0, 2], [(OLD, NEW)])
    assert "review" in refused(api.get("/ask?q=standup&review=true"), 400)["fields"]


def test_two_mcp_reviews_at_once_count_once(api, pair):
    call = {"name": "review", "arguments": {"id": pair[1]["id"]}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: api.app.test_client().post("/mcp", json=message), range(4)))
    assert stored(api, pair[1])["review_count"] == 1


def test_forgetting_a_middle_version_keeps_the_history(api):
    first = api.remember("Version one")
    second = api.remember("Version two", replaces=first["id"])
    third = api.remember("Version three", replaces=second["id"])
    api.delete(f"/forget/{second['id']}")
    assert [note["id"] for note in api.get(f"/notes/{third['id']}").json["history"]] == [first["id"]]


def test_a_plan_alerts_when_it_is_near_and_has_not_been_seen(api):
    for text, day in (("Far", "2026-06-25"), ("Soon", "2026-06-24"), ("Over", "2026-06-16")):
        api.remember(text, about=day, created="2026-06-01")
    assert api.get("/heartbeat?format=text").text == "HEARTBEAT_OK"
    vet = api.remember("Vet", about="2026-06-18", created="2026-06-15T23:59:59")
    pulse = api.get("/heartbeat").json
    assert (pulse["status"], [note["text"] for note in pulse["due"]]) == ("alert", ["Vet", "Soon"])
    assert "Vet (for Thu 2026-06-18)" in api.get("/heartbeat?format=text").text
    api.post(f"/review/{vet['id']}")
    assert api.get("/heartbeat?limit=1").json["status"] == "ok"


def test_a_classic_notebook_with_many_fading_notes_points_to_the_other_curve(api):
    api.patch("/settings", json={"curve": "classic"})
    for count in (10, 11):
        api.post("/import", json={"notes": [{"text": f"Note {n}", "created": "2026-01-01"} for n in range(count)]})
        assert ("adaptive" in api.get("/heartbeat").json["message"]) == (count > 10)


def test_stating_the_older_again_turns_the_doubt_round(api, pair):
    assert doubts(api.post("/remember", json={"text": "Staging uses port 6543"})) == []
    api.remember("Staging uses port 7000")
    again = api.post("/remember", json={"text": "Staging uses port 6543"})
    assert doubts(again) == [("Staging uses port 7000", "Staging uses port 6543")]
    assert again.json["note"]["doubted_by"] is None


def test_a_large_import_with_no_model_gets_its_kinds_and_doubts(open_api):
    api = open_api(model=Model(None))
    told = [
        {"text": "The kiln room code is 1188", "created": "2026-01-01"},
        {"text": "The blog is built with Hugo", "created": "2026-01-01", "tags": ["project:blog"]},
        *({"text": f"word{number} thing{number} item{number % 7}", "created": "2026-02-01"} for number in range(600)),
        {"text": "?!", "created": "2026-02-01"},
        {"text": "The kiln room code is now 7302", "created": "2026-03-01"},
        {"text": "The blog is now built with Astro", "created": "2026-03-01", "tags": ["project:shop"]},
        {"text": "Dentist on 24 June at 10:20", "created": "2026-06-01"},
    ]
    api.post("/import", json=told)
    api.service.backfill.finish("default")
    assert doubts(api.get("/heartbeat")) == [(told[0]["text"], told[-3]["text"])]
    assert [note["about"] for note in api.get("/notes?kind=plan").json["notes"]] == ["2026-06-24"]
    assert api.get("/stats").json["pending"] == 0
