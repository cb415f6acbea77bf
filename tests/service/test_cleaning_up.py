"""Archiving, restoring, forgetting and tidying, a note at a time and in bulk."""

import pytest

from tests.support import files_holding, refused, texts


def test_an_archived_note_is_out_of_sight_until_it_is_restored(api):
    note = api.remember("The wombat sleeps")
    for _ in range(2):
        assert api.post(f"/archive/{note['id']}").json == {"note": note | {"archived": True}}
    assert api.listed() == api.ask("wombat") == []
    assert api.listed(archived="true") == api.ask("wombat", archived="any") == texts(api.get("/export")) != []
    for _ in range(2):
        assert api.post(f"/restore/{note['id']}").json == {"note": note}
    assert api.ask("wombat") == ["The wombat sleeps"]


def test_nothing_is_archived_or_forgotten_unasked(api, clock):
    api.remember("Tea at five", score=0)
    clock.advance(days=10_000)
    api.get("/heartbeat")
    api.post("/tidy")
    assert api.listed() == api.ask("tea") == ["Tea at five"]


def test_a_forgotten_note_is_gone_from_two_warm_workers_and_from_every_file(open_api, tmp_path):
    one, other = open_api(), open_api()
    one.remember("Tea at five")
    note = one.remember("The wombat password is xyzzy", tags=["xyzzy"])
    other.post(f"/review/{note['id']}")
    assert one.ask("wombat") == other.ask("wombat") == [note["text"]]
    assert one.delete(f"/forget/{note['id']}").json == {"forgotten": [note["id"]], "warnings": []}
    assert files_holding(tmp_path, "xyzzy") == files_holding(tmp_path, note["id"]) == []
    for api in (one, other):
        assert api.ask("wombat", archived="any") == []
        assert texts(api.get("/export")) == api.ask("When is tea?") == ["Tea at five"]
        refused(api.delete(f"/forget/{note['id']}"), 404)
    assert other.post("/remember", json={"text": note["text"]}).status_code == 201


def test_forgetting_names_the_notes_that_it_had_replaced_and_leaves_them(api):
    old = api.remember("I work at Acme")
    new = api.remember("I work at Globex", replaces=old["id"])
    (warning,) = api.delete(f"/forget/{new['id']}").json["warnings"]
    assert old["id"] in warning
    assert api.get("/notes?archived=any").json["notes"] == [old | {"archived": True}]


def test_a_note_and_its_history_can_be_forgotten_together(api):
    old = api.remember("I work at Acme")
    ids = [api.remember("I work at Globex", replaces=old["id"])["id"], old["id"]]
    assert api.post("/forget", json={"ids": ids}).json == {"forgotten": ids, "warnings": []}
    assert api.listed(archived="any") == []


def test_an_unknown_id_is_a_404_on_every_route(api):
    api.remember("Tea at five")
    routes = ("GET /notes", "PATCH /notes", "POST /review", "POST /archive", "POST /restore", "DELETE /forget")
    for method, path in map(str.split, routes):
        for id in ("nosuchid", "%00", "%ff", "a'b", "x" * 500):
            refused(api.open(f"{path}/{id}", method=method), 404)


@pytest.mark.parametrize("route", ["/review", "/archive", "/restore", "/forget"])
def test_one_unknown_id_stops_a_whole_bulk_call(api, route):
    ids = [api.remember(text)["id"] for text in ("One", "Two")]
    before = api.get("/export").text
    assert "nosuchid" in refused(api.post(route, json={"ids": [ids[0], "nosuchid", ids[1]]}), 404)["message"]
    assert api.post(route, json={"ids": []}).status_code == 200
    assert "ids" in refused(api.post(route, json={}), 400)["fields"]
    assert api.get("/export").text == before


def test_bulk_calls_take_each_id_once_in_the_order_given(api):
    one, two, three = (api.remember(text) for text in ("One", "Two", "Three"))
    ids = {"ids": [two["id"], one["id"], two["id"]]}
    reviewed = [note | {"review_count": 1, "stability": 1.5} for note in (two, one)]
    assert api.post("/review", json=ids).json == {"notes": reviewed}
    assert api.post("/archive", json=ids).json == {"notes": [note | {"archived": True} for note in reviewed]}
    assert api.post("/restore", json=ids).json == {"notes": reviewed}
    assert api.post("/forget", json=ids).json["forgotten"] == [two["id"], one["id"]]
    assert api.get("/notes?archived=any").json["notes"] == [three]


@pytest.mark.parametrize("curve", ["classic", "adaptive"])
def test_tidy_takes_no_coming_plan_and_lasting_notes_only_by_name(api, clock, curve):
    api.patch("/settings", json={"curve": curve})
    api.remember("Allergic to walnuts", kind="lasting", score=0.5)
    api.remember("The lift is out of order", kind="passing", score=0.5)
    api.remember("Dentist", about="2026-06-20", score=0.5)
    api.remember("Wedding", about="2028-06-20", score=0.5)
    clock.advance(days=400)
    assert texts(api.post("/tidy", json={"kind": "lasting"})) == ["Allergic to walnuts"]
    assert texts(api.post("/tidy", json={"kind": "plan"})) == ["Dentist"]
    taken = api.post("/tidy", json={"apply": True}).json["notes"]
    assert sorted(api.listed()) == ["Allergic to walnuts", "Wedding"]
    api.post("/restore", json={"ids": [note["id"] for note in taken]})
    assert len(api.listed()) == 4


def test_tidy_lists_old_unimportant_notes_and_archives_them_only_when_told(api):
    api.remember("Thirty days", kind="passing", score=0.5, created="2026-05-18T12:00:00Z")
    api.remember("Ancient", kind="passing", score=0.1, created="2020-01-01")
    api.remember("Twenty-nine days", kind="passing", score=0.1, created="2026-05-19T12:00:00Z")
    api.remember("Important", kind="passing", score=0.51, created="2020-01-01")
    api.remember("Pinned", kind="passing", score=0.1, created="2020-01-01", pinned=True)
    api.remember("Not yet fading", kind="passing", score=0.1, created="2026-06-17")

    dry = api.post("/tidy")
    assert (texts(dry), dry.json["count"], dry.json["applied"]) == (["Ancient", "Thirty days"], 2, False)
    assert api.post("/tidy", json={"days": 0, "max_score": 1}).json["count"] == 4
    assert api.listed(archived="true") == []
    archived = [note | {"archived": True, "doubted_by": None} for note in dry.json["notes"]]
    assert api.post("/tidy", json={"apply": True}).json == {"count": 2, "notes": archived, "applied": True}
    assert api.listed(archived="true") == ["Ancient", "Thirty days"]
    assert api.post("/tidy", json={"apply": True}).json == {"count": 0, "notes": [], "applied": True}


def test_tidy_archives_more_notes_than_it_lists(api):
    api.post("/import", json={"notes": [{"text": f"Note {n}", "score": 0, "created": n} for n in range(1, 502)]})
    reply = api.post("/tidy", json={"apply": True, "kind": "lasting"}).json
    assert (reply["count"], len(reply["notes"]), api.listed()) == (501, 500, [])
