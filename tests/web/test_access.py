"""Notebooks, tokens, the guards that stand in for a token, and the rate limit."""

import pytest

from tests.support import bearer, file_store_only, refused, texts

TOKENS = {"EBBNOTE_TOKEN": "owner", "EBBNOTE_TOKENS": "ann:ann-key, ann:ann-reader:read, bob:bob-key"}
READS = ("GET /ask?q=tea", "POST /ask?q=tea", "GET /notes", "GET /notes/ID", "GET /heartbeat", "GET /stats")
READS += ("GET /export", "POST /tidy", "POST /import?dry_run=true")
WRITES = ("POST /remember?text=New", "PATCH /notes/ID?score=1", "POST /review/ID", "POST /archive/ID")
WRITES += ("POST /restore/ID", "POST /review?ids=ID", "POST /archive?ids=ID", "POST /tidy?apply=true")
WRITES += ("POST /import", "POST /forget?ids=ID", "DELETE /forget/ID")
OWNERS = ("GET /notebooks", "DELETE /notebooks/ann")


def call(api, route, id="x", **options):
    method, path = route.replace("ID", id).split()
    return api.open(path, method=method, data="- A bullet" if "/import" in path else None, **options)


@pytest.fixture
def guarded(open_api):
    """A server with tokens, and the id of a note of Ann's. The test may change nothing."""
    api = open_api(**TOKENS)
    id = api.post("/remember", json={"text": "Tea at five"}, headers=bearer("ann-key")).json["note"]["id"]
    before = api.get("/export?notebook=ann", headers=bearer("owner")).text
    assert id in before
    yield api, id
    assert api.get("/export?notebook=ann", headers=bearer("owner")).text == before


def test_nothing_crosses_between_notebooks_with_similar_names(api):
    names = ["User", "default", "user", "user.json", "user1", "user_", "u" * 64, "a.b_c@d+e-f", "Default"]
    for name in names:
        api.remember(f"Tea with {name}", notebook=name, created="2020-01-01")
    for name in names:
        own, header = [f"Tea with {name}"], {"X-Notebook": name}
        assert api.ask("tea", notebook=name, top_k=50) == api.listed(notebook=name) == own
        assert texts(api.get("/export", headers=header)) == own
        assert [note["text"] for note in api.get("/heartbeat", headers=header).json["fading"]] == own
        assert api.get("/stats", headers=header).json["notes"] == 1
    assert texts(api.get("/notes")) == ["Tea with default"]
    assert api.get("/notebooks").json == {
        "notebooks": [{"name": name, "notes": 1, "conversations": 0} for name in sorted(names)]
    }


@file_store_only
def test_a_bad_notebook_name_is_refused(api, tmp_path):
    for name in ("", " ", ".", "..", "../x", "a/b", "-a", "a b", "é", "a" * 65, "^a"):
        for where in ({"query_string": {"notebook": name}}, {"headers": {"X-Notebook": name}}):
            assert "notebook" in refused(api.post("/remember", json={"text": "Tea"}, **where), 400)["fields"]
    for query in ("notebook=a%0A", "notebook=a&notebook=b"):
        refused(api.get(f"/notes?{query}"), 400)
    refused(api.get("/notes?notebook=a", headers={"X-Notebook": "A"}), 400)
    refused(api.delete("/notebooks/.a"), 400)
    assert api.get("/notes?notebook=a", headers={"X-Notebook": "a"}).status_code == 200
    assert list(tmp_path.iterdir()) == []


def test_a_missing_notebook_reads_as_empty_and_no_read_creates_it(api, tmp_path):
    for name in ("default", "new"):
        for route in READS:
            response = call(api, route, headers={"X-Notebook": name})
            assert response.status_code == (404 if "ID" in route else 200)
            assert not response.json.get("notes")
        assert api.delete(f"/notebooks/{name}").json == {"deleted": 0}
    assert api.get("/notebooks").json == {"notebooks": []}
    assert list(tmp_path.iterdir()) == []


def test_deleting_a_notebook_takes_all_of_it_and_no_other(open_api):
    api, other = open_api(), open_api()
    api.remember("Tea at five", notebook="user")
    api.post(f"/archive/{api.remember('Tea at six', notebook='user')['id']}?notebook=user")
    api.remember("Tea at seven", notebook="user1")
    assert other.ask("tea", notebook="user") == ["Tea at five"]
    assert api.delete("/notebooks/user").json == {"deleted": 2}
    assert other.ask("tea", notebook="user", archived="any") == []
    assert other.get("/notebooks").json == {"notebooks": [{"name": "user1", "notes": 1, "conversations": 0}]}
    other.remember("Tea at eight", notebook="user")
    assert api.ask("tea", notebook="user") == ["Tea at eight"]


@file_store_only
def test_every_route_needs_a_good_token(guarded):
    api, id = guarded
    for route in (*READS, *WRITES, *OWNERS, "POST /mcp"):
        response = call(api, route, id)
        assert "Authorization: Bearer" in refused(response, 401)["message"]
        assert response.headers["WWW-Authenticate"] == "Bearer"
    for header in ("Bearer", "Bearer owne", "Bearer OWNER", "Bearer é", "owner", "Basic owner", "Bearer ann:ann-key"):
        refused(api.get("/notes", headers={"Authorization": header}), 401)
    far = {"headers": {"Authorization": "bearer owner", "Host": "notes.example", "X-Forwarded-For": "192.0.2.1"}}
    assert api.get("/notes", environ_base={"REMOTE_ADDR": "192.0.2.1"}, **far).status_code == 200


def test_a_notebooks_token_implies_it_and_opens_no_other(guarded):
    api, id = guarded
    for headers in (bearer("ann-key"), bearer("ann-key", **{"X-Notebook": "ann"})):
        assert texts(api.get("/notes", headers=headers)) == ["Tea at five"]
    for route in (*READS, *WRITES):
        for name in ("ann", "default", "Bob"):
            refused(call(api, route, id, headers=bearer("bob-key", **{"X-Notebook": name})), 403)
    for route in OWNERS:
        refused(call(api, route, headers=bearer("ann-key")), 403)


def test_another_notebooks_id_hits_nothing(guarded):
    api, id = guarded
    for route in (*READS, *WRITES, "POST /remember?text=New&replaces=ID"):
        if "ID" in route:
            refused(call(api, route, id, headers=bearer("bob-key")), 404)


def test_a_read_token_may_do_whatever_changes_nothing(guarded):
    api, id = guarded
    for route in READS:
        assert call(api, route, id, headers=bearer("ann-reader")).status_code == 200
    for route in (*WRITES, *OWNERS):
        refused(call(api, route, id, headers=bearer("ann-reader")), 403)


@file_store_only
def test_with_no_token_only_direct_loopback_callers_are_served(api):
    def status(address="127.0.0.1", **headers):
        response = api.get("/notes", headers=headers, environ_base={"REMOTE_ADDR": address})
        assert response.status_code == 200 or "EBBNOTE_TOKEN" in refused(response, 403)["message"]
        return response.status_code

    assert {status(address) for address in ("127.0.0.1", "::1", "::ffff:127.0.0.1")} == {200}
    assert {status(Host=host) for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:8000", "[::1]:8000")} == {200}
    assert {status(address) for address in ("192.0.2.1", "10.0.0.1", "2001:db8::1", "")} == {403}
    assert {status(Host=host) for host in ("notes.example", "localhost.example", "127.0.0.1.example", "[")} == {403}
    assert {status(**{name: "127.0.0.1"}) for name in ("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via")} == {403}
    for route in (*READS, *WRITES, *OWNERS, "POST /mcp", "GET /"):
        assert call(api, route, headers={"Host": "notes.example"}).status_code == 403


@file_store_only
@pytest.mark.parametrize("settings", [{}, TOKENS], ids=["no token", "token"])
def test_a_foreign_page_neither_reads_nor_writes(open_api, settings):
    api = open_api(**settings)
    foreign = [{"Origin": origin} for origin in ("https://page.example", "null", "http://localhost:3000")]
    foreign += [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")]
    for headers in foreign:
        for route in (*READS, *WRITES, *OWNERS, "POST /mcp"):
            refused(call(api, route, headers=bearer("owner", **headers)), 403)
        assert "Access-Control-Allow-Origin" not in api.options("/remember", headers=headers).headers
    for headers in ({"Origin": "http://localhost"}, {"Sec-Fetch-Site": "same-origin"}, {"Sec-Fetch-Site": "none"}):
        assert texts(api.get("/notes", headers=bearer("owner", **headers))) == []
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
    assert api.get("/", headers=link, follow_redirects=True).status_code == 200


@file_store_only
def test_each_token_has_one_allowance_for_all_routes(open_api):
    api = open_api(EBBNOTE_RATE_LIMIT="3/hour", **TOKENS)
    assert [api.get("/notes", headers=bearer(f"guess-{n}")).status_code for n in range(4)] == [401, 401, 401, 429]
    for path in ("/notes", "/stats", "/heartbeat"):
        assert api.get(path, headers=bearer("ann-key")).status_code == 200
    response = api.post("/remember", json={"text": "Tea"}, headers=bearer("ann-key"))
    assert "3 per 1 hour" in refused(response, 429)["message"]
    assert 0 < int(response.headers["Retry-After"]) <= 3601
    assert texts(api.get("/notes", headers=bearer("ann-reader"))) == []
    assert api.get("/health", headers=bearer("ann-key")).status_code == 200
