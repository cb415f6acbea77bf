"""The dashboard's pages and forms, as a browser with no script would use them."""

import html
import io
import re
import secrets
from datetime import timedelta

import pytest

from app.distill import Distilled
from app.embedding.model import Model
from app.web.dashboard.highlight import WIDTH, difference, excerpt, mention
from tests.support import file_store_only, stored

MARKUP = '</textarea>"><script>alert(1)</script>{{7*7}}'


def field(page, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', page.text)[1])


def link(page, label):
    found = re.search(f'href="([^"]*)"[^>]*>{label}<', page.text)
    return found and html.unescape(found[1])


def shown(page):
    """The listed notes, with their marks in brackets."""
    assert page.status_code == 200, page.text
    texts = re.findall(r'<a class="text" id=[^>]*>(.*?)</a>', page.text, re.DOTALL)
    return [html.unescape(text.replace("<mark>", "[").replace("</mark>", "]")) for text in texts]


def form_key(api):
    return field(api.get("/dashboard/move", follow_redirects=True), "csrf")


def send(api, path, **form):
    return api.post(f"/dashboard/{path}", data={"csrf": form_key(api)} | form, follow_redirects=True)


def button(page, label):
    """The path and the field that the first button with this label sends."""
    action, rest = re.search(f'formaction="/dashboard/([^"]*)"([^>]*)>{label}<', page.text).groups()
    return html.unescape(action), {n: html.unescape(v) for n, v in re.findall(r'name="(.*?)" value="(.*?)"', rest)}


def press(api, page, label, **typed):
    path, fields = button(page, label)
    return send(api, path, back=field(page, "back"), **fields, **typed)


def edit_form(page):
    return {name: field(page, name) for name in ["back", "editing", *re.findall(r'name="(was_\w+)"', page.text)]}


def upload(api, data, name="notes", **query):
    query = {"csrf": form_key(api)} | query
    form = {"file": (io.BytesIO(data), name)}
    return api.post("/dashboard/import", query_string=query, data=form, follow_redirects=True)


def test_an_empty_notebook_shows_the_first_command_and_is_not_created(api, store_kind):
    place = f"EBBNOTE_PATH={api.service.settings.path}" if store_kind == "file" else "EBBNOTE_SERVER=http://localhost"
    page = html.unescape(api.get("/?notebook=work").text)
    assert "curl http://localhost/remember \\\n  -H 'X-Notebook: work' \\\n  -d '{" in page
    assert f"{place} \\\n  ebbnote setup claude --notebook work" in page
    assert "import the zip" in page
    assert api.get("/notebooks").json == {"notebooks": []}


def test_notes_are_listed_newest_first_counted_and_filtered(api, classic, clock):
    api.remember("Old", tags=["a,b", "x"], category="tech", created="2026-01-01")
    api.remember("Middle", tags=["x"], created=(clock.now - timedelta(hours=20)).isoformat())
    api.remember("New", tags=[])
    api.post(f"/archive/{api.remember('Gone')['id']}")
    page = api.get("/?utm_source=mail&category=&q=")
    assert shown(page) == ["New", "Middle", "Old"]
    assert re.findall(r'<b>(\d+)</b> <span class="band">(\w+)', page.text) == [
        ("1", "Active"),
        ("1", "Decaying"),
        ("1", "Fading"),
    ]
    assert "20 hours ago" in page.text
    assert 'width="43%"' in page.text
    assert shown(api.get(link(page, "a,b"))) == ["Old"]
    assert shown(api.get("/?status=decaying")) == ["Middle"]
    assert shown(api.get("/?category=tech")) == ["Old"]
    assert shown(api.get("/?tag=x&sort=weakest")) == ["Old", "Middle"]
    assert shown(api.get("/?archived=true")) == ["Gone"]


@file_store_only
def test_a_search_marks_its_matches_and_keeps_the_filters(api):
    api.remember("We deployed the café's site", created="2026-01-01")
    api.remember("Deploys are frozen")
    assert shown(api.get("/?q=deploying the cafe"))[0] == "We [deployed] the [café]'s site"
    assert shown(api.get("/?q=deploy&status=active")) == ["[Deploys] are frozen"]


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("PostgreSQL on db-01", "gres", "[PostgreSQL] on db-01"),
        ("C++ is not C", "C++ tips", "[C++] is not C"),
        ("周五部署数据库 in 部门", "部署", "周五[部署]数据库 in 部门"),
        ("Postgres数据库", "postgres 库", "[Postgres]数据[库]"),
        ("Cafe\u0301 Straße", "café strasse", "[Cafe\u0301] [Straße]"),
        ("the other", "the", "the other"),
        ("a AND (", '"(', "a AND ("),
    ],
)
def test_marks(text, question, expected):
    assert "".join(f"[{p.text}]" if p.is_marked else p.text for p in excerpt(text, question)) == expected


def test_a_long_note_is_cut_around_its_match():
    pieces = excerpt("sand " * 2000 + "harbour " + "sand " * 1000, "harbours")
    assert [piece.text for piece in pieces if piece.is_marked] == ["harbour"]
    cut = "".join(piece.text for piece in pieces)
    assert WIDTH - 10 < len(cut) <= WIDTH + 2
    assert set(cut.strip("…").split()) == {"sand", "harbour"}


@pytest.mark.parametrize(
    ("phrase", "marked"),
    [("the cache", "The  cache"), ("ann", "Ann"), ("josé ruiz", "José-Ruiz"), ("部署", "部署"), ("c#", "C#")],
)
def test_a_mention_is_shown_where_the_whole_phrase_stands(phrase, marked):
    decoys = "the planning, a cache, Ruiz, José's 部门 in C. " * 30
    pieces = mention(f"{decoys}The  cache of Ann and José-Ruiz, 周五部署, C# {decoys}", phrase)
    assert [piece.text for piece in pieces if piece.is_marked] == [marked]


@pytest.mark.parametrize("filler", ["The deploy goes through many steps. ", "word ", "部署需要很多步骤。"])
@pytest.mark.parametrize("place", [0, 40, 400])
def test_the_difference_between_two_long_notes_is_shown_wherever_it_lies(filler, place):
    old, new = (filler * place + f" port {port} " + filler * (400 - place) for port in (6543, 7000))
    for text, other, port in ((old, new, "6543"), (new, old, "7000")):
        pieces = difference(text, other)
        assert port in "".join(piece.text for piece in pieces if piece.is_marked)
        assert sum(len(piece.text) for piece in pieces) < 2 * WIDTH


def test_paging_shows_each_note_once_and_stays_in_its_notebook(api):
    api.post("/import?notebook=work", json={"notes": [{"text": f"Note {n}"} for n in range(70)]})
    seen, address = [], "/?notebook=work"
    while address:
        page = api.get(address)
        seen, address = seen + shown(page), link(page, "Next page")
    assert seen == [f"Note {n}" for n in reversed(range(70))]
    found = api.get("/?notebook=work&q=note")
    assert len(shown(found)) < len(shown(api.get(link(found, "Show more"))))
    assert 'href="/?notebook=work"' in api.get("/dashboard/notebooks").text


def test_adding_offers_to_replace_a_similar_note_and_that_can_be_undone(api):
    old = api.remember("Staging uses port 6543", category="event", created="2026-01-01")
    page = send(api, "remember", text="Staging now\r\nuses port 7000", tags="", score="", category="event")
    new = api.get("/notes?sort=newest").json["notes"][0]
    assert new["text"] == "Staging now\nuses port 7000"
    assert new["tags"]
    assert f'/notes/{new["id"]}/replace" name="id" value="{old["id"]}"' in page.text
    assert "Remembered" not in api.get("/").text

    assert "Undo" in send(api, f"notes/{new['id']}/replace", ids=old["id"]).text
    assert (stored(api, old)["replaced_by"], stored(api, new)) == (new["id"], new)
    assert "Staging uses port 6543" in api.get(f"/dashboard/notes/{new['id']}").text
    send(api, "restore", id=old["id"])
    assert len(api.listed()) == 2


def test_a_note_that_was_archived_meanwhile_replaces_nothing(api):
    old, new = api.remember("Staging uses port 6543"), api.remember("Staging now uses port 7000")
    api.post(f"/archive/{new['id']}")
    assert send(api, f"notes/{new['id']}/replace", ids=old["id"]).status_code == 409
    assert api.listed() == [old["text"]]


@file_store_only
@pytest.mark.parametrize("verb", ["review", "keep", "pin", "archive"])
def test_a_button_on_an_old_page_leaves_a_note_that_was_archived_since(api, verb):
    gone, live = api.remember("Tea"), api.remember("Coffee")
    gone = api.post(f"/archive/{gone['id']}").json["note"]
    assert "Nothing was changed. Skipped 1 note, already archived." in send(api, verb, id=gone["id"], back="/").text
    assert "1 note. Skipped 1 note, already archived." in send(api, verb, ids=[gone["id"], live["id"]]).text
    assert stored(api, gone) == gone


@file_store_only
def test_an_error_names_a_field_by_its_label(api):
    for page, expected in [
        (send(api, "remember", text="Tea", score="7"), "Importance: "),
        (send(api, "remember", text="Tea", about="2026-07-02", ends="2026-07-01"), "Last day: .*“Day”"),
        (send(api, f"notes/{api.remember('Tea')['id']}/edit", about="soon"), "Day: "),
        (send(api, "settings", tz="Mars/Base", back="/dashboard/settings"), "Time zone: "),
        (api.get("/?status=wet"), "Band: "),
    ]:
        assert re.search(f">{expected}", page.text), expected


@file_store_only
def test_an_edit_says_what_changed_with_the_text(api):
    note = api.remember("Dentist on 20 June at nine")
    address, path = f"/dashboard/notes/{note['id']}", f"notes/{note['id']}/edit"
    page = send(api, path, **edit_form(api.get(address)), text="Dentist on 25 June at nine")
    assert "Day changed too, from 2026-06-20 to 2026-06-25." in page.text
    page = send(api, path, **edit_form(page), text="I am allergic to peanuts")
    assert all(f"{label} changed too" in page.text for label in ("Day", "Kind"))
    assert "changed too" not in send(api, path, **edit_form(page), score="0.9").text


@file_store_only
def test_a_refused_form_keeps_what_was_typed(api):
    note = api.remember("Tea")
    for path in ("remember", f"notes/{note['id']}/edit"):
        page = send(api, path, text="A long thought", score="7")
        assert page.status_code == 400
        assert "A long thought</textarea>" in page.text
        assert "Must be from 0 to 1" in page.text
        broken = {"data": b"text=Th\xe9", "content_type": "application/x-www-form-urlencoded"}
        assert api.post(f"/dashboard/{path}", **broken).status_code == 400
    assert api.listed() == ["Tea"]


@file_store_only
def test_an_edit_saves_only_the_fields_that_were_changed(api):
    note = api.remember("Tea\r\nat four", tags=["a,b"], score=0.5)
    page = api.get(f"/dashboard/notes/{note['id']}")
    form = {name: field(page, name) for name in ["tags", *re.findall(r'name="(was_\w+)"', page.text)]}
    api.patch(f"/notes/{note['id']}", json={"score": 0.9})
    send(api, f"notes/{note['id']}/edit", **form, text="Tea\r\nat four", score="0.5", source="chat")
    assert stored(api, note) == note | {"score": 0.9, "source": "chat"}


@file_store_only
def test_tags_may_be_typed_as_they_are_shown_and_one_with_a_hash_of_its_own_is_kept(api):
    send(api, "remember", text="Coffee", tags="#one #two, c#")
    assert api.get("/notes").json["notes"][0]["tags"] == ["one", "two", "c#"]
    send(api, "remember", text="Milk", tags="bug #12, #three")
    assert api.get("/notes?sort=newest").json["notes"][0]["tags"] == ["bug #12", "three"]
    note = api.remember("Tea", tags=["#general"])
    page = api.get(f"/dashboard/notes/{note['id']}")
    send(api, f"notes/{note['id']}/edit", **edit_form(page), tags=field(page, "tags").replace("]", ', "hot"]'))
    assert stored(api, note)["tags"] == ["#general", "hot"]


@file_store_only
def test_a_notes_page_names_the_day_it_will_fade(api, classic):
    address = f"/dashboard/notes/{(note := api.remember('Tea'))['id']}"
    page = api.get(address).text
    assert "Will fade in 29 hours" in page
    assert "Thursday 18 June 2026, 16:53 UTC" in page
    assert "never fades" in send(api, "pin", id=note["id"], back=address).text


@file_store_only
@pytest.mark.parametrize(("day", "stability"), [("0002-01-01", 1e-9), ("9998-12-31", 36_500)])
def test_any_curve_can_be_drawn(open_api, day, stability):
    api = open_api(EBBNOTE_STABILITY=str(stability))
    page = api.get(f"/dashboard/notes/{api.remember('Tea', created=day)['id']}")
    points = " ".join(re.findall(r'points="([^"]*)"', page.text))
    assert 0 == min(numbers := [float(n) for n in re.split("[ ,]", points)]) < max(numbers) == 100


def test_the_queue_puts_the_most_important_first_and_is_worked_in_bulk(api, classic):
    ids = [api.remember(f"Note {score}", score=score, created="2026-01-01")["id"] for score in (0.2, 0.9, 0.5, 0.7)]
    api.remember("Fresh", score=1)
    queue = "/dashboard/review"
    assert shown(api.get(queue)) == ["Note 0.9", "Note 0.7", "Note 0.5", "Note 0.2"]
    assert "No note was selected" in send(api, "review", back=queue).text
    page = send(api, "review", ids=[*ids[:2], "nosuchid"], back=queue)
    assert "Reviewed 2 notes. Skipped 1 note, already forgotten." in page.text
    assert shown(page) == ["Note 0.7", "Note 0.5"]
    assert "nothing to review" in send(api, "archive", ids=ids[2:], back=queue).text


@file_store_only
def test_forgetting_asks_first_and_shows_what_is_left_behind(api):
    old = api.remember("I work at Acme")
    new = api.remember("I work at Globex", replaces=old["id"])
    assert "Forget this note for good?" in send(api, "forget", ids=new["id"]).text
    assert api.listed() == ["I work at Globex"]
    page = send(api, "forget", ids=new["id"], sure="true", back=f"/dashboard/notes/{new['id']}")
    assert (page.request.path, api.listed()) == ("/", [])
    assert f"stay archived: {old['id']}" in page.text


@file_store_only
def test_an_export_can_be_imported_after_a_dry_run(api):
    note = api.remember("Tea")
    export = api.get("/dashboard/export")
    assert export.data == api.get("/export").data
    assert "attachment" in export.headers["Content-Disposition"]
    assert "Would import 1 note" in upload(api, export.data, notebook="copy", dry_run="true").text
    assert api.listed(notebook="copy") == []
    assert "Imported 1 note" in upload(api, export.data, notebook="copy").text
    assert api.get("/notes?notebook=copy").json["notes"] == [note]


@file_store_only
def test_an_import_shows_its_warnings_and_has_the_apis_limits(api, monkeypatch):
    assert 'class="warnings"' in upload(api, b'{"notes": [{"text": "Tea", "score": 7}]}').text
    assert upload(api, b'{"notes": [').status_code == 400
    monkeypatch.setattr("app.api.schemas.MAX_IMPORT", 1024)
    page = upload(api, b"- Coffee\n" * 200)
    assert (page.status_code, page.mimetype, api.listed()) == (413, "text/html", ["Tea"])


class Rewording:
    def __init__(self):
        self.usage = {"calls": 1, "failures": 0, "tokens": 9}

    def distill(self, text, today=None):
        return Distilled(f"Short {MARKUP}", (), 0.5, "llm")


@file_store_only
def test_notes_stay_text_on_every_page(open_api, classic):
    api = open_api(distiller=Rewording())
    fields = {"tags": [MARKUP], "source": MARKUP, "created": "2026-01-01"}
    old = api.remember(f"First {MARKUP}", **fields)
    note = api.remember(f"Harbour {MARKUP}", replaces=old["id"], **fields)
    pages = [
        api.get("/", query_string={"q": f"harbour {MARKUP}", "tag": MARKUP}),
        api.get("/dashboard/review"),
        api.get(f"/dashboard/notes/{note['id']}"),
        send(api, "forget", ids=note["id"], back=f"/?{MARKUP}"),
        api.get("/dashboard/briefing", query_string={"prompt": MARKUP, "project": MARKUP}),
        send(api, "settings", tz=MARKUP, back="/dashboard/settings"),
        send(api, "notes/gone/edit", editing="gone", text=MARKUP, source=MARKUP),
        send(api, "remember", text=MARKUP, tags=MARKUP, score=MARKUP),
        send(api, "remember", text=f"Third {MARKUP}"),
    ]
    for page in pages:
        assert "{{7*7}}" in re.sub("</?mark>", "", page.text)
        assert "<script>" not in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert "<mark>Harbour</mark>" in pages[0].text
    assert "Harbour" in pages[2].text


@file_store_only
@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/dashboard/notes/nosuchid", 404),
        ("/dashboard/no/such/page", 404),
        ("/dashboard/forget", 404),
        ("/dashboard/static/nothing.css", 404),
        ("/?notebook=", 400),
        ("/?cursor=x", 400),
        ("/?status=wet", 400),
        ("/?q=%00", 400),
        ("/dashboard/review?limit=many", 400),
        ("/dashboard/export?format=pdf", 400),
    ],
)
def test_a_failure_is_a_page(api, address, status):
    page = api.get(address)
    assert (page.status_code, page.mimetype) == (status, "text/html")
    assert 'role="alert"' in page.text


@file_store_only
def test_a_damaged_notebook_is_explained_on_a_page(api, tmp_path):
    (tmp_path / "memory.json").write_text('{"format": 1, "notes": [{"te')
    page = api.get("/")
    assert (page.status_code, page.mimetype, "Retry-After" in page.headers) == (503, "text/html", True)
    assert "memory.json" in page.text


def test_a_search_within_a_band_looks_past_the_notes_of_other_bands(api, classic):
    api.remember("Long ago, among much else, we had to deploy the old staging cluster by hand", created="2026-01-01")
    api.post("/import", json={"notes": [{"text": f"deploy staging {number}"} for number in range(200)]})
    assert "Long ago" in api.get("/?q=deploy+staging&status=fading").text


def test_a_replacement_goes_by_id_inherits_and_can_be_turned_round(api):
    given = {"pinned": True, "score": 0.9, "tags": ["infra"], "created": "2026-01-01"}
    old, other = api.remember("Staging uses port 6543", **given), api.remember("Staging is on port 6000")
    twin = api.remember("Staging uses port 7000", category="event", created="2026-02-01")
    new = api.remember("Staging uses port 7000", category="event")
    address = f"/dashboard/notes/{new['id']}"
    assert f'/settle" name="id" value="{old["id"]}"' in api.get(address).text
    before = api.get("/export").text
    press(api, press(api, api.get(address), "Replace"), "Undo")  # on its own page, the note was not typed for this
    press(api, send(api, f"notes/{new['id']}/replace", id=old["id"]), "Keep both")
    assert api.get("/export").text == before

    page = send(api, f"notes/{new['id']}/replace", id=old["id"])
    assert [stored(api, new)[name] for name in ("pinned", "score", "tags")] == [True, 0.9, ["infra"]]
    assert (stored(api, old)["replaced_by"], stored(api, twin)["pinned"]) == (new["id"], False)
    assert f'/replace" name="id" value="{other["id"]}"' in page.text
    press(api, page, "Undo")
    assert (stored(api, old)["archived"], stored(api, new)["replaced_by"]) == (False, old["id"])


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_save_does_not_overwrite_an_agents_change_unseen(api, is_replaced):
    note = api.remember("Tea is at four")
    path, form = f"notes/{note['id']}/edit", edit_form(api.get(f"/dashboard/notes/{note['id']}"))
    if is_replaced:
        api.remember("Tea is at five", replaces=note["id"])
    else:
        api.patch(f"/notes/{note['id']}", json={"text": "Tea is at five"})
    page = send(api, path, **form, text="Tea is at six")
    assert (page.status_code, page.request.method, api.listed()) == (409, "GET", ["Tea is at five"])
    assert ("since been replaced" if is_replaced else "Tea is at five</q>") in page.text
    assert "Tea is at six</textarea>" in page.text
    send(api, path, **edit_form(page), text="Tea is at six")
    assert stored(api, note)["text"] == "Tea is at six"


@file_store_only
def test_typing_too_long_for_a_cookie_or_for_a_forgotten_note_is_shown_again(open_api):
    api = open_api(model=Model(None))
    note, text = api.remember("Tea"), secrets.token_hex(5000)
    assert f"{text}</textarea>" in send(api, "pin", id=note["id"], text=text).text
    form = edit_form(api.get(f"/dashboard/notes/{note['id']}"))
    api.patch(f"/notes/{note['id']}", json={"text": "Black tea"})
    page = send(api, f"notes/{note['id']}/edit", **form, text=text)
    assert (page.status_code, "Black tea</q>" in page.text, f"{text}</textarea>" in page.text) == (409, True, True)
    assert "Saved." in send(api, f"notes/{note['id']}/edit", **edit_form(page), text=text).text
    api.delete(f"/forget/{note['id']}")
    page = send(api, f"notes/{note['id']}/edit", **form, text="Green tea")
    assert (page.status_code, "Green tea</textarea>" in page.text) == (404, True)
    assert ('action="/dashboard/remember"' in page.text, 'name="editing"' in page.text) == (True, False)


@file_store_only
def test_kind_day_and_metadata_are_edited_and_the_plot_follows_the_curve(api):
    note = api.remember("Vet", kind="lasting")
    address, path = f"/dashboard/notes/{note['id']}", f"notes/{note['id']}/edit"
    send(api, "settings", curve="adaptive", tz="Europe/Lisbon")
    page = api.get(address)
    assert "Will fade in 7 months" in page.text
    page = send(api, path, **edit_form(page), kind="plan", about="2026-06-27", ends="", metadata='{"room": 4}')
    assert all(part in page.text for part in ("Plan · Sat 27 Jun", "room:4", "Wednesday 1 July 2026, 14:41 WEST"))
    assert send(api, path, **edit_form(page), metadata="{room").status_code == 400
    send(api, path, **edit_form(page), about="", metadata="")
    assert [stored(api, note)[name] for name in ("kind", "about", "metadata")] == ["plan", None, {}]


@file_store_only
def test_trying_a_prompt_changes_nothing_and_puts_nothing_private_in_an_address(api):
    api.remember("Staging listens on port 6543")
    before, prompt = api.get("/export").text, "Which port does staging listen on?"
    assert "ghp_" not in send(api, "briefing", prompt=f"Use ghp_{'a1B2' * 9}").request.url
    page = send(api, "briefing", prompt=f"Off the record: {prompt}")
    assert ("staging" in page.request.url, "recalls nothing" in page.text) == (False, True)
    assert "Recalled with this prompt" in send(api, "briefing", prompt=f"{prompt} " * 900).text
    assert api.get("/export").text == before


@file_store_only
def test_an_upload_keeps_its_name_and_its_report_is_on_a_page_of_its_own(api):
    page = upload(api, b"- Swim at seven\n", "2026-03-05.md")
    (note,) = api.get("/notes").json["notes"]
    assert (page.request.method, note["created"][:10], note["source"]) == ("GET", "2026-03-05", "2026-03-05.md")
    assert "Nothing new in this file" in upload(api, b"- Swim at seven\n", "2026-03-05.md").text


@file_store_only
def test_a_damaged_notebook_hides_no_other(api, open_api, tmp_path):
    api.remember("Tea", notebook="work")
    (tmp_path / "memory.json").write_text('{"format": 1, "notes": [{"te')
    page = open_api().get("/dashboard/notebooks")
    assert re.findall(r">(\w+) <small>(.*?)<", page.text) == [("default", "Cannot be read"), ("work", "1 note")]


@file_store_only
def test_an_empty_default_notebook_is_offered(api):
    api.remember("Tea", notebook="work")
    assert 'href="/?notebook=default">default' in api.get("/dashboard/notebooks?notebook=work").text


@file_store_only
@pytest.mark.parametrize("steps", ["", "{", '{"n1": [{"score": 7}, {}]}', '{"n1": [{"replaced_by": "\\u0000"}, {}]}'])
def test_a_broken_undo_changes_nothing(api, steps):
    api.post("/import", json={"format": 1, "notes": [{"id": "n1", "text": "Tea"}]})
    before = api.get("/export").text
    assert send(api, "undo", undo=steps).status_code == 400
    assert api.get("/export").text == before
