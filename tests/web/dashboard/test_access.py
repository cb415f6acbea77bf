"""Who may see the dashboard and send its forms."""

import re

import pytest

from tests.support import file_store_only
from tests.web.dashboard.test_dashboard import edit_form, field, form_key, send, shown, upload

pytestmark = file_store_only

TOKENS = {"EBBNOTE_TOKEN": "owner-secret", "EBBNOTE_TOKENS": "ann:writer,ann:reader:read"}
OWNER = {"Authorization": "Bearer owner-secret"}
PAGES = [
    "/",
    *(f"/dashboard/{page}" for page in ("conversations", "mentions")),
    *(f"/dashboard/{page}" for page in ("review", "briefing", "settings", "move", "notebooks", "export", "notes/n1")),
]
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}


def forms(api):
    """Every form that the dashboard serves, so that a new one cannot be left unguarded."""
    rules = [rule for rule in api.app.url_map.iter_rules() if "POST" in rule.methods]
    paths = [rule.rule.replace("<id>", "n1") for rule in rules if rule.rule.startswith("/dashboard/")]
    assert len(paths) >= 20
    changes_nothing = ("search", "briefing", "sign-in", "sign-out", "<path:_rest>")
    return [path for path in paths if not path.endswith(changes_nothing)]


def sign_in(api, token, **form):
    csrf = field(api.get("/dashboard/sign-in"), "csrf")
    return api.post("/dashboard/sign-in", data={"csrf": csrf, "token": token} | form)


def is_in(api):
    return api.get("/").status_code == 200


def seed(api, notebook="default"):
    """Return a check that the notebook is still as it was."""
    api.post(f"/import?notebook={notebook}", json={"format": 1, "notes": [{"id": "n1", "text": "Tea"}]}, headers=OWNER)

    def export():
        return api.get(f"/export?notebook={notebook}", headers=OWNER).text

    before = export()
    assert '"n1"' in before
    return lambda: export() == before


def post_each_form(api, csrf, **options):
    form = {"csrf": csrf, "ids": "n1", "text": "Coffee", "pinned": "true", "sure": "true"}
    options |= {"query_string": {"csrf": csrf}, "data": form, "follow_redirects": True}
    return {api.post(path, **options).status_code for path in forms(api)}


@pytest.fixture
def locked(open_api):
    return open_api(**TOKENS)


def test_nothing_opens_before_signing_in(locked):
    is_unchanged = seed(locked)
    for address in PAGES:
        assert locked.get(address).location.startswith("/dashboard/sign-in")
    assert post_each_form(locked, form_key(locked)) == {401}
    page = locked.get(sign_in(locked, "wröng").location)
    assert (page.status_code, "This token is not known" in page.text) == (401, True)
    assert not is_in(locked)
    assert is_unchanged()


def test_the_cookie_is_guarded_holds_no_token_and_opens_only_the_dashboard(locked):
    cookie = sign_in(locked, "owner-secret").headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert "owner-secret" not in cookie
    assert is_in(locked)
    assert [locked.get("/notes").status_code, locked.post("/mcp", json={}).status_code] == [401, 401]
    as_token = {"Authorization": f"Bearer {locked.get_cookie('ebbnote-session').value}"}
    assert locked.get("/notes", headers=as_token).status_code == 401
    send(locked, "sign-out")
    assert not is_in(locked)


def test_the_cookie_is_secure_behind_https_and_named_by_port(locked):
    page = locked.get("/dashboard/sign-in", headers={"X-Forwarded-Proto": "https", "Host": "notes.example:8443"})
    assert page.headers["Set-Cookie"].startswith("ebbnote-session-8443=")
    assert "Secure" in page.headers["Set-Cookie"]


def test_the_cookie_outlives_the_process_but_not_the_token_or_a_month(locked, open_api, clock):
    sign_in(locked, "owner-secret")
    cookie, csrf = locked.get_cookie("ebbnote-session").value, form_key(locked)

    def holding(cookie, **env):
        other = open_api(**TOKENS | env)
        other.set_cookie("ebbnote-session", cookie)
        return other

    assert holding(cookie).post("/dashboard/remember", data={"csrf": csrf, "text": "Tea"}).status_code == 303
    assert is_in(holding(cookie, EBBNOTE_TOKENS="bob:new"))
    assert not is_in(holding(cookie, EBBNOTE_TOKEN="changed"))
    for forged in (f"9{cookie}", cookie.rpartition(".")[0], cookie[:-64] + "0" * 64, "é.."):
        assert not is_in(holding(forged))
    clock.advance(days=31)
    assert not is_in(holding(cookie))


@pytest.mark.parametrize(
    ("back", "expected"),
    [
        ("/?q=tea", "/?q=tea"),
        ("/dashboard/review", "/dashboard/review"),
        ("//elsewhere.example", "/"),
        ("/\\elsewhere.example", "/"),
        ("https://elsewhere.example/dashboard/", "/"),
        ("/dashboard/%2e%2e/export", "/"),
        ("/dashboard/\r\nX: y", "/"),
    ],
)
def test_signing_in_leads_back_only_to_the_dashboard(locked, back, expected):
    assert sign_in(locked, "owner-secret", back=back).location == expected


def test_a_scoped_token_sees_only_its_notebook(locked):
    is_unchanged = seed(locked)
    sign_in(locked, "writer")
    assert shown(send(locked, "remember", text="Ann's own")) == ["Ann's own"]
    assert {locked.get(f"{address}?notebook=default").status_code for address in PAGES} == {403}
    assert locked.get("/dashboard/notebooks").status_code == 403
    assert post_each_form(locked, form_key(locked), headers={"X-Notebook": "default"}) == {403}
    assert "Forgot nothing" in send(locked, "forget", ids="n1", sure="true").text
    assert "Tea" not in send(locked, "forget", ids="n1").text
    assert is_unchanged()


def test_a_read_only_token_is_offered_no_change_and_can_make_none(locked):
    is_unchanged = seed(locked, "ann")
    sign_in(locked, "reader")
    assert shown(locked.get("/?q=tea")) == ["[Tea]"]
    for address in ("/", "/dashboard/notes/n1"):
        assert locked.get(address).text.count('method="post"') == 1  # signing out
    assert post_each_form(locked, form_key(locked)) == {403}
    assert "Would import 1 note" in upload(locked, b"- Coffee", dry_run="true").text
    assert is_unchanged()


@pytest.mark.parametrize("env", [{}, TOKENS])
def test_a_form_needs_this_browsers_key_and_our_own_page(open_api, env):
    api, other = open_api(**env), open_api(**env)
    is_unchanged = seed(api)
    if env:
        assert api.post("/dashboard/sign-in", data={"token": "owner-secret"}).status_code == 403
        sign_in(api, "owner-secret")
        sign_in(other, "owner-secret")
    own = form_key(api)
    for csrf in ("", "é", form_key(other)):
        assert post_each_form(api, csrf) == {403}
    for headers in (LINK, LINK | {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://localhost:9"}, {"Origin": "null"}):
        assert post_each_form(api, own, headers=headers) == {403}
    assert api.post("/dashboard/sign-out").status_code == 403
    assert is_unchanged()


def test_a_link_from_another_site_opens_a_page_and_nothing_else_does(api):
    seed(api)
    assert shown(api.get("/", headers=LINK)) == ["Tea"]
    assert api.get("/dashboard/export", headers=LINK).status_code == 403
    for headers in (
        LINK | {"Sec-Fetch-Dest": "iframe"},
        LINK | {"Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "cors"},
        {"Origin": "https://elsewhere.example"},
    ):
        assert {api.get(address, headers=headers).status_code for address in PAGES} == {403}


@pytest.mark.parametrize(
    "stranger",
    [{"headers": {"Host": "rebound.example"}}, {"environ_base": {"REMOTE_ADDR": "203.0.113.9"}}],
)
def test_with_no_token_set_strangers_are_told_to_set_one(api, stranger):
    for address in [*PAGES, "/dashboard/sign-in"]:
        page = api.get(address, **stranger)
        assert (page.status_code, "EBBNOTE_TOKEN" in page.text) == (403, True)


def test_the_rate_limit_counts_pages_under_their_token_and_spares_files(open_api):
    api = open_api(**TOKENS, EBBNOTE_RATE_LIMIT="3/hour")
    sign_in(api, "writer")
    # The cookie means nothing to the API, so these use up the strangers' allowance alone.
    assert [api.get("/notes").status_code for _ in range(2)] == [401, 429]
    assert api.get("/notes", headers={"Authorization": "Bearer writer"}).status_code == 200
    assert [api.get("/").status_code for _ in range(2)] == [200, 200]
    page = api.get("/")
    assert (page.status_code, page.mimetype, "Retry-After" in page.headers) == (429, "text/html", True)
    with api.get("/dashboard/static/dashboard.css") as file:
        assert file.status_code == 200
    assert api.get("/", headers=OWNER).status_code == 200


def test_an_expired_sign_in_keeps_the_typing_and_the_notebook(locked, clock):
    seed(locked, "work")
    sign_in(locked, "owner-secret")
    page = locked.get("/dashboard/notes/n1?notebook=work")
    clock.advance(days=31)
    assert locked.get("/?notebook=work").location == "/dashboard/sign-in?back=/?notebook%3Dwork"
    form = edit_form(page) | {"csrf": field(page, "csrf"), "text": "Green tea"}
    page = locked.post("/dashboard/notes/n1/edit?notebook=work", data=form, follow_redirects=True)
    for token in ("wrong", "owner-secret"):
        assert (page.status_code, page.request.method) == (401, "GET")
        form = {name: field(page, name) for name in re.findall(r'type="hidden" name="(\w+)"', page.text)}
        page = locked.post("/dashboard/sign-in", data=form | {"token": token}, follow_redirects=True)
    assert page.request.full_path == "/dashboard/notes/n1?notebook=work"
    assert "Green tea</textarea>" in page.text


def test_an_older_tab_can_sign_out_and_loses_no_typing(locked):
    sign_in(locked, "owner-secret")
    older = {"data": {"csrf": form_key(locked), "text": "A thought"}, "headers": {"Origin": "http://localhost"}}
    send(locked, "sign-out")
    sign_in(locked, "owner-secret")
    page = locked.post("/dashboard/remember", **older)
    assert (page.status_code, "A thought</textarea>" in page.text) == (403, True)
    assert "A thought" not in locked.post("/dashboard/remember", data=older["data"], headers=LINK).text
    assert [locked.post("/dashboard/sign-out", **older).status_code for _ in range(2)] == [303, 303]
    assert not is_in(locked)


def test_under_a_prefix_every_address_and_cookie_stays_within_it(open_api):
    api = open_api(**TOKENS, EBBNOTE_PUBLIC_URL="https://localhost/memory")
    seed(api)
    page = api.get("/memory/?q=tea", follow_redirects=True)
    form = {"csrf": field(page, "csrf"), "token": "owner-secret", "back": field(page, "back")}
    reply = api.post("/memory/dashboard/sign-in", data=form)
    assert reply.location == "/memory/?q=tea"
    assert {"Path=/memory", "Secure"} <= set(reply.headers["Set-Cookie"].split("; "))
    for address in [*(page for page in PAGES if "export" not in page), "/dashboard/forget?ids=n1", "/?notebook=new"]:
        page = api.get(f"/memory{address}")
        found = re.findall(r'(?:href|src|action|name="back" value)="([^"]*)"', page.text)
        assert (page.status_code, [one for one in found if not one.startswith("/memory/")]) == (200, [])
    assert "https://localhost/memory/mcp" in page.text
    for back in ("/", "/dashboard/review", "/memory/dashboard/../../other"):
        assert api.get("/memory/dashboard/sign-in", query_string={"back": back}).location == "/memory/"
