"""What the home page leads with, and its filters."""

import hashlib
import html
import re
from datetime import timedelta

import pytest

from tests.support import file_store_only, stored
from tests.web.dashboard.test_dashboard import link, press, send, shown


def section(page, heading):
    """The words of the card with this heading."""
    found = re.search(f"<h2>{re.escape(heading)}(.*?)</section>", page.text, re.DOTALL)
    return found and " ".join(re.sub("<[^>]*>", " ", found[1]).split())


def counts(page):
    return [int(count) for count in re.findall(r"<b>(\d+)</b>", page.text)]


def test_plans_are_grouped_by_the_notebooks_days(api):
    for text, days in {"Vet": ["2026-06-19"], "Trip": ["2026-06-15", "2026-06-22"], "Past": ["2026-06-16"]}.items():
        api.remember(text, **dict(zip(("about", "ends"), days, strict=False)))
    assert section(api.get("/"), "Coming up") == "Today Trip Through Mon 22 Jun Fri 19 Jun Vet"
    send(api, "settings", tz="Pacific/Auckland")
    assert section(api.get("/"), "Coming up") == "Today Trip Through Mon 22 Jun Tomorrow Vet"


def test_each_way_of_settling_a_doubt_can_be_undone(api):
    old = api.remember("Staging listens on port 6543", created="2026-01-01", pinned=True)
    new = api.remember("Staging now listens on port 7000")
    before, page = api.get("/export").text, api.get("/")
    for label, live in {"Newer replaces older": [new], "Both hold": [new, old], "Only the older holds": [old]}.items():
        page = press(api, page, label)
        assert (shown(page), section(page, "Has this changed?")) == ([note["text"] for note in live], None)
        page = press(api, page, "Undo")
        assert api.get("/export").text == before


@file_store_only
@pytest.mark.parametrize("label", ["Newer replaces older", "Both hold", "Only the older holds"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_doubt_whose_note_was_archived_meanwhile_is_not_settled(api, label, side):
    notes = [api.remember("Staging listens on port 6543", created="2026-01-01")]
    notes.append(api.remember("Staging now listens on port 7000"))
    page = api.get("/")
    api.post(f"/archive/{notes[side]['id']}")
    before = api.get("/export").text
    assert "was archived meanwhile, so nothing was changed" in press(api, page, label).text
    assert api.get("/export").text == before


def test_a_doubt_is_dated_by_when_each_side_was_last_said(api):
    api.remember("The standup is at 9:30", created="2026-01-01")
    api.remember("The standup is now at 10:00", created="2026-05-01")
    api.remember("The standup is at 9:30")
    assert "Newer · just now The standup is at 9:30" in section(api.get("/"), "Has this changed?")


@file_store_only
def test_older_captures_follow_once_the_newest_are_kept(api, clock):
    notes = [
        {"text": f"Fact {number}", "tags": ["captured"], "created": clock.now.isoformat()} for number in range(230)
    ]
    api.post("/import", json={"notes": notes})
    assert "Keep all 30" in press(api, api.get("/"), "Keep all 200").text


def test_a_capture_is_shown_with_its_source_until_the_user_keeps_it(api, clock):
    for text, source in (("I am allergic to peanuts.", "chat-1"), ("I never use default exports.", "chat-2")):
        clock.advance(days=15)
        api.post("/capture", json={"messages": [{"role": "user", "content": text}], "source": source})
    api.post("/ask", json={"q": "default exports", "review": True})
    page = api.get("/")
    assert section(page, "Captured lately") == "See all I never use default exports. just now from chat-2 Keep Forget"
    page = press(api, page, "Keep")
    assert section(page, "Captured lately") is None
    assert len(shown(api.get("/?tag=captured"))) == 2


def test_spent_notes_are_archived_and_brought_back_however_many(api, classic):
    ids = [hashlib.sha256(bytes(n)).hexdigest() for n in range(120)]  # too much for a cookie
    done = {"kind": "passing", "created": "2026-01-01", "core": 0, "inferred": []}
    api.post("/import", json={"format": 2, "notes": [{"id": id, "text": f"Rain {id[:6]}"} | done for id in ids]})
    lasting = api.remember("I am vegan", kind="lasting", created="2020-01-01")
    api.post(f"/archive/{ids[0]}")
    send(api, "settings", curve="classic")
    assert send(api, "tidy").status_code == 409

    page = press(api, api.get("/"), "Use the adaptive curve")
    assert lasting["text"] not in shown(api.get(f"{link(page, '119 notes')}&sort=weakest"))
    page = press(api, page, "Archive them")
    assert api.listed() == ["I am vegan"]
    api.delete(f"/forget/{ids[1]}")
    assert "except for 1 note" in press(api, page, "Undo").text
    assert (api.get("/notes").json["total"], stored(api, {"id": ids[0]})["archived"]) == (119, True)


def test_the_new_filters_narrow_the_list_and_the_counts(api, classic, clock):
    old = (clock.now - timedelta(days=9)).isoformat()
    api.remember("Tea", tags=["drink", "hot"], pinned=True, source="chat", metadata={"a": 1}, kind="lasting")
    api.remember("Juice", tags=["drink", "project:bar"], kind="passing", created=old)
    api.remember("Chat", tags=["#general"], kind="lasting", score=1, created=old)
    for query, expected, bands in [
        ("tag=%23drink", ["Tea", "Juice"], [1, 0, 1]),
        ("tag=%23drink+%23hot", ["Tea"], [1, 0, 0]),
        ("pinned=true", ["Tea"], [1, 0, 0]),
        ("kind=passing", ["Juice"], [0, 0, 1]),
        ("source=chat&meta=a:1", ["Tea"], [1, 0, 0]),
        ("project=cafe&sort=score", ["Chat", "Tea"], [1, 0, 1]),
        ("tag=drink&status=fading", ["Juice"], [1, 0, 1]),
        ("q=juice&kind=passing", ["[Juice]"], [0, 0, 1]),
    ]:
        page = api.get(f"/?{query}")
        assert (shown(page), counts(page)) == (expected, bands), query
    assert shown(api.get(link(api.get("/"), "#general"))) == ["Chat"]
    assert shown(send(api, "search", find_kind="passing", kind="plan", text="Unsaved")) == ["Juice"]


@file_store_only
def test_a_search_says_when_notes_still_lack_their_vectors(api):
    api.post("/import", json={"notes": [{"text": "Tea is at four"}]})
    assert "yet to read 1 note" in api.get("/?q=tea").text
    api.service.backfill.finish("default")
    assert 'class="warnings"' not in api.get("/?q=tea").text


@file_store_only
def test_notes_that_vanished_from_the_file_are_reported(api, tmp_path):
    api.remember("Tea is at four")
    (tmp_path / "memory.json").unlink()
    api.remember("Coffee is at ten")
    (warning,) = api.get("/heartbeat").json["warnings"]
    assert warning in html.unescape(api.get("/").text)
