"""GET /notes with its orders, pages and filters, and GET /stats."""

import time

import pytest

from app import __version__
from app.embedding.model import Model
from tests.support import refused, texts


def fill(api, count):
    """Notes 0 to `count`, oldest first. Each three share a second, so that pages end inside ties."""
    notes = [{"id": f"n{n}", "text": f"Note {n}", "created": 1_700_000_000 + n // 3} for n in range(count)]
    assert api.post("/import", json={"notes": notes}).json["imported"] == count
    return [note["id"] for note in notes]


def page_through(api, between=lambda ids: None, **query):
    seen = []
    while True:
        page = api.get("/notes", query_string=query).json
        ids = [note["id"] for note in page["notes"]]
        seen += ids
        if page["next"] is None:
            return seen
        between(ids)
        query["cursor"] = page["next"]


def test_the_default_is_the_fifty_weakest(api):
    ids = fill(api, 51)
    page = api.get("/notes").json
    assert ([note["id"] for note in page["notes"]], page["total"]) == (ids[:50], 51)
    last = api.get("/notes", query_string={"cursor": page["next"]})
    assert (texts(last), last.json["total"], last.json["next"]) == (["Note 50"], 51, None)
    assert api.get("/notes?limit=51").json["next"] is None


def test_weakest_goes_by_strength_and_newest_by_creation(api, classic, clock):
    reviewed = api.remember("Old but reviewed", created="2020-01-01")
    api.remember("Fading", created="2026-06-10")
    api.remember("Decaying", created="2026-06-17")
    api.post(f"/review/{reviewed['id']}")
    assert api.listed(sort="weakest") == ["Fading", "Decaying", "Old but reviewed"]
    assert api.listed(sort="newest") == ["Decaying", "Fading", "Old but reviewed"]
    bands = [api.listed(status=status) for status in ("active", "decaying", "fading")]
    assert bands == [["Old but reviewed"], ["Decaying"], ["Fading"]]


@pytest.mark.parametrize("sort", ["weakest", "newest"])
@pytest.mark.parametrize(("route", "seconds"), [("/review", 0), ("/review", 3600), ("/archive", 1), ("/forget", 1)])
def test_working_through_the_pages_shows_each_note_once(api, clock, sort, route, seconds):
    ids = fill(api, 11)

    def work(page):
        clock.advance(seconds=seconds)
        assert api.post(route, json={"ids": page}).status_code == 200
        api.remember(f"Added at {clock.now}")

    assert page_through(api, work, sort=sort, limit=4) == (ids if sort == "weakest" else ids[::-1])


def test_notes_made_this_very_second_are_on_the_pages(api):
    ids = fill(api, 2) + [api.remember(f"Fresh {n}")["id"] for n in range(3)]
    assert page_through(api, limit=2) == ids


def test_a_cursor_works_on_another_worker_and_only_with_its_own_sort(open_api):
    one = open_api()
    fill(one, 6)
    one.delete("/forget/n0")
    cursor = one.get("/notes?limit=1").json["next"]
    assert open_api().listed(cursor=cursor, limit=2) == ["Note 2", "Note 3"]
    for query in ({"cursor": cursor, "sort": "newest"}, {"cursor": cursor[:-4]}, {"cursor": "é"}, {"cursor": "W10"}):
        assert list(refused(one.get("/notes", query_string=query), 400)["fields"]) == ["cursor"]


def test_filters_mean_the_same_in_lists_and_questions_and_apply_before_the_limit(api):
    api.remember("Deploy a", tags=["x", "y"], category="tech", created="2025-03-01T00:00:00Z")
    api.remember("Deploy b", tags=["x"], category="person", created="2025-03-01T23:59:59Z")
    api.remember("Deploy c", tags=["y"], category="tech", created="2025-03-02T00:00:00Z")
    api.post(f"/archive/{api.remember('Deploy d', tags=['x'], created='2025-03-03')['id']}")
    cases = {
        "": "abc",
        "tag=X": "ab",
        "tag=x&tag=y": "a",
        "tag=z": "",
        "category=Tech": "ac",
        "since=2025-03-01T23:59:59Z": "bc",
        "until=2025-03-01T23:59:59Z": "ab",
        "since=2025-03-01&until=2025-03-01": "ab",
        "since=2025-03-02&until=2025-03-02&tz=Asia/Shanghai": "bc",
        "until=2025-02-28&tz=America/Los_Angeles": "a",
        "since=2025-03-02T02:00:00+02:00": "c",
        "since=1740873600": "c",
        "archived=true": "d",
        "archived=any&tag=x": "abd",
    }
    for query, expected in cases.items():
        size = len(expected) or 1
        listed = api.get(f"/notes?limit={size}&{query}")
        asked = api.get(f"/ask?q=deploy&top_k={size}&{query}")
        assert sorted(texts(listed)) == sorted(texts(asked)) == [f"Deploy {letter}" for letter in expected], query
        assert listed.json["total"] == len(expected)


def test_the_time_zone_of_the_machine_changes_nothing(open_api, monkeypatch):
    def under(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()
        return open_api()

    try:
        api = under("America/Los_Angeles")
        written = [api.remember("Naive", created="2026-06-16T23:30:00"), api.remember("Bare", created="2026-06-17")]
        api = under("Asia/Shanghai")
        assert time.timezone == -8 * 3600
        assert api.get("/notes").json["notes"] == written
        assert [note["created"] for note in written] == ["2026-06-16T23:30:00Z", "2026-06-17T00:00:00Z"]
        assert (api.listed(until="2026-06-16"), api.listed(since="2026-06-17")) == (["Naive"], ["Bare"])
    finally:
        monkeypatch.undo()
        time.tzset()


def test_stats_count_live_archived_and_pending_notes(api, store_kind):
    api.post(f"/archive/{api.remember('One')['id']}")
    api.remember("Two")
    fill(api, 3)
    assert api.get("/stats").json == {
        "notes": 4,
        "archived": 1,
        "pending": 3,
        "store": store_kind,
        "embeddings": "Xenova/all-MiniLM-L6-v2",
        "llm": {"calls": 0, "failures": 0, "tokens": 0},
        "version": __version__,
        "conversations": 0,
        "exchanges": 0,
        "warnings": [],
        "warning_codes": [],
    }
    api.service.backfill.finish("default")
    assert api.get("/stats").json["pending"] == 0


def test_with_embeddings_off_nothing_is_pending(open_api):
    api = open_api(model=Model(None))
    assert api.post("/remember", json={"text": "One"}).json["warnings"] == []
    stats = api.get("/stats").json
    assert (stats["notes"], stats["pending"], stats["embeddings"]) == (1, 0, None)
