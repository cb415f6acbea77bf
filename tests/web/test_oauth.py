"""Sign-in for hosted chat clients: each step and each refusal, then the official client with a real browser."""

import asyncio
import hashlib
import html
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from itsdangerous import URLSafeSerializer
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.async_api import async_playwright, expect

from tests.support import EBBNOTE, ROOT, bearer, file_store_only, refused, texts
from tests.web.chromium import CHROMIUM, needs_chromium

PUBLIC = "https://notes.example"
SETTINGS = {"EBBNOTE_TOKEN": "owner", "EBBNOTE_TOKENS": "ann:ann-key,ann:ann-reader:read", "EBBNOTE_PUBLIC_URL": PUBLIC}
CALLBACK = "https://claude.ai/api/mcp/auth_callback"
CHALLENGE = 'Bearer resource_metadata="(.*)", scope="notes"'
VERIFIER = "v" * 43


def without_blanks(fields):
    return {name: value for name, value in fields.items() if value is not None}


def returned(response):
    assert response.status_code in (302, 303), response.text
    return dict(parse_qsl(urlsplit(response.location).query))


def error_of(response, status=400):
    assert response.status_code == status, response.text
    return response.json["error"]


class App:
    """A hosted client and its user's browser, a step at a time. Keyword arguments change what a step sends."""

    def __init__(self, api, **metadata):
        self.api = api
        fields = {"client_name": "Claude", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.registered = api.post("/oauth/register", json=without_blanks(fields | metadata))
        self.id = self.registered.json.get("client_id")

    def address(self, **changes):
        fields = {"response_type": "code", "client_id": self.id, "redirect_uri": CALLBACK, "state": "a b&c"}
        fields |= {"code_challenge": create_s256_code_challenge(VERIFIER), "code_challenge_method": "S256"}
        fields |= {"resource": f"{PUBLIC}/mcp", "scope": "notes offline_access"}
        return f"/oauth/authorize?{urlencode(without_blanks(fields | changes))}"

    def form_key(self, address):
        return re.search(r'name="csrf" value="(\w+)"', self.api.get(address).text)[1]

    def consent(self, address=None, headers=None, **changes):
        address = address or self.address()
        form = {"csrf": self.form_key(address), "token": "owner"} | changes
        return self.api.post(address, data=without_blanks(form), headers=headers)

    def code(self, **form):
        return returned(self.consent(**form))["code"]

    def exchange(self, code, auth=None, **changes):
        fields = {"grant_type": "authorization_code", "code": code, "redirect_uri": CALLBACK, "code_verifier": VERIFIER}
        fields |= {"client_id": self.id, "resource": f"{PUBLIC}/mcp"}
        return self.api.post("/oauth/token", data=without_blanks(fields | changes), auth=auth)

    def sign_in(self, **form):
        return self.exchange(self.code(**form)).json

    def refresh(self, tokens, **changes):
        fields = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"], "client_id": self.id}
        return self.api.post("/oauth/token", data=fields | changes)

    def remember(self, tokens, **headers):
        params = {"name": "remember", "arguments": {"text": "Tea at five"}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.api.post("/mcp", json=message, headers=bearer(tokens["access_token"], **headers))

    def sees_conversations(self, tokens):
        params = {"name": "ask", "arguments": {"q": "why did the uploads fail?"}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        response = self.api.post("/mcp", json=message, headers=bearer(tokens["access_token"]))
        assert not response.json["result"]["isError"]
        return "The uploads fail" in response.text

    def may_write(self, tokens):
        return not self.remember(tokens).json["result"]["isError"]


@pytest.fixture
def app(open_api):
    return App(open_api(**SETTINGS))


@pytest.mark.parametrize("path", ["", "/my/memory"])
def test_a_401_leads_to_every_address(open_api, path):
    api = open_api(**SETTINGS | {"EBBNOTE_PUBLIC_URL": PUBLIC + path})
    for headers in ({}, {"Origin": "https://claude.ai"}, bearer("wrong")):
        response = api.post(f"{path}/mcp", headers=headers)
        refused(response, 401)
        (named,) = re.fullmatch(CHALLENGE, response.headers["WWW-Authenticate"]).groups()
    assert api.get(f"{path}/mcp").headers["WWW-Authenticate"] == response.headers["WWW-Authenticate"]
    refused(api.get(f"{path}/mcp", headers=bearer("owner")), 405)
    known = "/.well-known/oauth-protected-resource"
    for address in (named, f"{known}{path}/mcp", known):
        assert api.get(address).json["resource"] == f"{PUBLIC}{path}/mcp"
        assert api.get(address).json["authorization_servers"] == [PUBLIC + path]
    known = "/.well-known/oauth-authorization-server"
    for address in (known + path, path + known):
        server = api.get(address).json
        assert (server["issuer"], server["code_challenge_methods_supported"]) == (PUBLIC + path, ["S256"])
    assert api.post(server["registration_endpoint"], json={"redirect_uris": [CALLBACK]}).status_code == 201


@pytest.mark.parametrize("settings", [{"EBBNOTE_TOKEN": "owner"}, {"EBBNOTE_PUBLIC_URL": PUBLIC}])
def test_it_is_off_without_both_settings(open_api, settings):
    api = open_api(**settings)
    refused(api.get("/.well-known/oauth-authorization-server"), 404)
    refused(api.post("/oauth/register", json={"redirect_uris": [CALLBACK]}), 404)


def test_authlib_is_loaded_only_by_a_sign_in(store_env):
    code = f"""if True:
        import sys
        from app import bootstrap, config, web
        api = web.create_app(bootstrap.build_service(config.read_settings({store_env | SETTINGS}))).test_client()
        assert api.post("/mcp", headers={bearer("a.b")}).status_code == 401
        assert api.get("/.well-known/oauth-authorization-server").status_code == 200
        assert "authlib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_an_access_token_opens_one_notebook_over_mcp_and_nothing_else(app):
    back = returned(app.consent(notebook="work", new_notebook="work"))
    assert (back["state"], back["iss"]) == ("a b&c", PUBLIC)
    tokens = app.exchange(back["code"]).json
    assert app.may_write(tokens)
    assert texts(app.api.get("/notes?notebook=work", headers=bearer("owner"))) == ["Tea at five"]
    refused(app.remember(tokens, **{"X-Notebook": "default"}), 403)
    for path in ("/notes", "/export", "/notebooks"):
        refused(app.api.get(path, headers=bearer(tokens["access_token"])), 401)
    assert "Tea at five" not in app.api.get("/?notebook=work", headers=bearer(tokens["access_token"])).text
    assert app.consent(token=tokens["access_token"]).status_code == 401
    for other in (tokens["refresh_token"], app.code(), app.id, tokens["access_token"][1:], "é"):
        refused(app.remember({"access_token": other}), 401)
    assert error_of(app.refresh({"refresh_token": tokens["access_token"]})) == "invalid_grant"


def test_only_a_hosted_clients_origin_may_call(app):
    for token in (app.sign_in()["access_token"], "owner"):
        for origin in ("https://claude.ai", "https://chatgpt.com"):
            assert app.remember({"access_token": token}, Origin=origin).status_code == 200
        refused(app.remember({"access_token": token}, Origin="https://claude.ai.example"), 403)
    refused(app.api.get("/notes", headers=bearer("owner", Origin="https://claude.ai")), 403)


def test_consent_grants_no_more_than_the_token_may_do(app):
    assert app.may_write(app.sign_in(token="ann-key"))
    assert texts(app.api.get("/notes", headers=bearer("ann-key"))) == ["Tea at five"]
    for form in ({"token": "ann-reader"}, {"read_only": "on"}):
        tokens = app.sign_in(**form)
        assert not app.may_write(tokens)
        assert not app.may_write(app.refresh(tokens, scope="notes write").json)
    assert app.consent(token="ann-key", notebook="default").status_code == 403
    assert app.consent(notebook="../x").status_code == 400
    response = app.consent(token="guess", notebook="work", read_only="on")
    assert response.status_code == 401
    assert 'value="work"' in response.text
    assert " checked" in response.text
    assert "guess" not in response.text
    denied = returned(app.consent(deny="1"))
    assert (denied["error"], denied["state"], "code" in denied) == ("access_denied", "a b&c", False)


def test_a_grant_sees_conversations_only_if_that_was_offered_and_chosen(app):
    messages = [{"role": "user", "content": "The uploads fail"}, {"role": "assistant", "content": "The disk was full."}]
    app.api.post("/conversations", json={"source": "a", "messages": messages}, headers=bearer("ann-key"))
    chosen = app.sign_in(token="ann-key", conversations="on")
    assert app.sees_conversations(chosen)
    assert app.sees_conversations(app.refresh(chosen).json)
    assert app.sees_conversations(app.sign_in(token="ann-key", conversations="on", read_only="on"))
    not_chosen, not_the_tokens = app.sign_in(token="ann-key"), app.sign_in(token="ann-reader", conversations="on")
    for tokens in (not_chosen, not_the_tokens, as_released(app.sign_in(token="ann-key", conversations="on"))):
        assert not app.sees_conversations(tokens)
        assert not app.sees_conversations(app.refresh(tokens, scope="notes conversations").json)


def as_released(tokens):
    """Ann's, without the claim that release 0.2 did not know."""
    signed = {}
    for kind in ("access", "refresh"):
        options = {"digest_method": hashlib.sha256, "key_derivation": "hmac"}
        signer = URLSafeSerializer("ann-key", f"ebbnote {kind} {PUBLIC}", signer_kwargs=options)
        claims = signer.loads(tokens[f"{kind}_token"])
        del claims["conversations"]
        signed[f"{kind}_token"] = signer.dumps(claims)
    return signed


def test_choices_outlast_a_form_that_is_out_of_date(app):
    response = app.consent(csrf="stale", notebook="work", read_only="on", conversations="on")
    assert response.status_code == 403
    assert 'value="work"' in response.text
    assert response.text.count(" checked") == 2


def test_the_page_says_that_a_notebook_is_new_before_it_grants_it(app):
    for form in ({"notebook": "wrok"}, {"notebook": "wrok", "new_notebook": "other"}):
        response = app.consent(**form)
        assert (response.location, "<strong>wrok</strong> is new" in response.text) == (None, True)
    assert "is new" not in app.consent(notebook="wrok", token="guess").text
    app.api.post("/remember?notebook=work", json={"text": "Tea at five"}, headers=bearer("owner"))
    assert app.code(notebook="work")


@pytest.mark.parametrize(
    "uri", ["cursor://anysphere.cursor-mcp/oauth/callback", "vscode://a.b/c", "com.example.app:/c"]
)
def test_an_app_may_be_reached_by_its_own_scheme(app, uri):
    client = App(app.api, redirect_uris=["http://localhost:8787/callback", uri])
    address = client.address(redirect_uri=uri)
    assert "a program on this computer" in app.api.get(address).text
    response = client.consent(address)
    assert response.location.startswith(f"{uri}?code=")
    assert client.may_write(client.exchange(returned(response)["code"], redirect_uri=uri).json)


def test_the_page_names_the_client_as_text_and_cannot_be_framed(app):
    name = '<script>"Claude"</script>'
    page = app.api.get(App(app.api, client_name=f"{name}\u202e\ud800").address())
    assert f"<bdi>{name}</bdi>" in html.unescape(page.text)
    assert "<script>" not in page.text
    assert CALLBACK in page.text
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_a_forged_consent_is_refused(app, open_api):
    stranger = App(open_api(**SETTINGS))
    forged = [None, "é", stranger.form_key(app.address()), app.form_key(app.address(state="other"))]
    assert {app.consent(csrf=key).status_code for key in forged} == {403}
    for headers in ({"Origin": "https://page.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert app.consent(headers=headers).status_code == 403
        # A new cookie would replace the dashboard's.
        assert "Set-Cookie" not in open_api(**SETTINGS).post(app.address(), headers=headers).headers
    no_cookie = open_api(**SETTINGS).post(app.address(), data={"csrf": app.form_key(app.address()), "token": "owner"})
    assert no_cookie.status_code == 403
    assert app.api.get(app.address(token="owner", csrf=app.form_key(app.address()))).status_code == 200
    assert returned(app.consent(headers={"Origin": PUBLIC}, redirect_uri="https://page.example"))["code"]


def test_a_bad_request_gets_a_page_and_no_redirect(app):
    changes = [{"redirect_uri": uri} for uri in (f"{CALLBACK}/", f"{CALLBACK}?a", "https://page.example", "http://[")]
    changes += [{"client_id": id} for id in (None, "é", "x", app.id[:-1], "https://page.example/client.json")]
    changes += [{"code_challenge": None, "code_challenge_method": None}, {"code_challenge": "short"}]
    changes += [{"code_challenge_method": method} for method in (None, "plain")]
    changes += [{"response_type": "token"}, {"resource": "https://other.example/mcp"}, {"resource": PUBLIC}]
    for address in (*(app.address(**change) for change in changes), f"{app.address()}&state=twice"):
        for response in (app.api.get(address), app.api.post(address, data={"token": "owner"})):
            assert (response.status_code, response.location, "<form" in response.text) == (400, None, False), address


def test_other_spellings_of_the_resource_and_grant_types_that_are_not_offered_pass(app):
    client = App(app.api, grant_types=["authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"])
    assert client.registered.json["grant_types"] == ["authorization_code", "refresh_token"]
    for resource in (None, "", "https://Notes.example:443/mcp/", f"{PUBLIC}/mcp?notebook=work"):
        code = client.code(address=client.address(resource=resource))
        assert client.exchange(code, resource=resource).status_code == 200


def test_registration_takes_only_redirects_that_are_safe(app):
    unsafe = ["http://page.example/", "javascript://a/%0aalert(1)", "https://claude.ai@page.example/"]
    unsafe += [f"{CALLBACK}#a", "javascript:alert(1)", "JavaScript://a/b", "data:/a", "file://a/b", "http:/a"]
    unsafe += ["https://page.example\\.claude.ai/", "http://localhost.example/", f"{CALLBACK}\n", CALLBACK + "a" * 4000]
    for uris in (*([uri] for uri in unsafe), [], None, CALLBACK, [1]):
        assert error_of(App(app.api, redirect_uris=uris).registered).startswith("invalid_"), uris
    for body in (b"[]", b"{", b"\xff", b"[" * 9000):
        assert error_of(app.api.post("/oauth/register", data=body)) == "invalid_request"
    local = App(app.api, redirect_uris=["http://localhost/callback"], scope="anything")
    assert local.consent(local.address(redirect_uri="http://localhost:5173/callback")).location.startswith(
        "http://localhost:5173/callback?code="
    )
    assert app.api.get(local.address(redirect_uri="http://localhost:5173/other")).status_code == 400


def test_a_code_works_once_for_its_own_client_verifier_redirect_and_resource(app, open_api, clock):
    code = app.code()
    for change in ({"code_verifier": "w" * 43}, {"redirect_uri": f"{CALLBACK}/"}, {"client_id": App(app.api).id}):
        assert error_of(app.exchange(code, **change)) == "invalid_grant"
    assert error_of(app.exchange(code, code_verifier=None)) == "invalid_request"
    assert error_of(app.exchange(code, resource="https://other.example/mcp")) == "invalid_target"
    assert error_of(app.exchange(code, client_id="unknown"), 401) == "invalid_client"
    assert error_of(app.exchange(code, grant_type="client_credentials")) == "unsupported_grant_type"
    workers = [App(open_api(**SETTINGS)) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda worker: worker.exchange(code, client_id=app.id).status_code, workers)
    assert sorted(statuses) == [200] + [400] * 5
    # Base64 has several spellings of one signature.
    assert {error_of(app.exchange(code + end)) for end in ("", "=", "==")} == {"invalid_grant"}
    late = app.code()
    clock.advance(minutes=3)
    assert error_of(app.exchange(late)) == "invalid_grant"


def test_a_client_with_a_secret_needs_it_and_a_verifier_too(app):
    client = App(app.api, token_endpoint_auth_method=None)
    secret = client.registered.json["client_secret"]
    for wrong in (None, "wrong"):
        assert error_of(client.exchange(client.code(), client_secret=wrong), 401) == "invalid_client"
    assert error_of(client.exchange(client.code(), client_secret=secret, code_verifier=None)) == "invalid_request"
    assert client.may_write(client.exchange(client.code(), client_secret=secret).json)
    assert client.may_write(client.exchange(client.code(), auth=(client.id, secret), client_id=None).json)


@file_store_only
def test_tokens_expire_and_a_refresh_token_works_once(app, clock, tmp_path):
    first = app.sign_in()
    clock.advance(seconds=first["expires_in"])
    refused(app.remember(first), 401)
    assert error_of(app.refresh(first, client_id=App(app.api).id)) == "invalid_grant"
    assert error_of(app.refresh(first, resource="https://other.example/mcp")) == "invalid_target"
    second = app.refresh(first).json
    assert app.may_write(second)
    assert error_of(app.refresh(first)) == "invalid_grant"
    clock.advance(days=91)
    assert error_of(app.refresh(second)) == "invalid_grant"
    app.sign_in()
    assert len(list((tmp_path / "memory.json.spent").iterdir())) == 1


def test_a_refresh_token_stays_spent_after_a_restart(app, open_api):
    signed_in, statuses = app.sign_in(), []
    for _ in range(3):
        app.api = open_api(**SETTINGS)
        statuses.append(app.refresh(signed_in).status_code)
    assert statuses == [200, 400, 400]


@file_store_only
def test_a_sign_in_survives_a_wiped_disk_and_ends_with_its_token(app, open_api, tmp_path):
    owners, anns = app.sign_in(), app.sign_in(token="ann-key")
    shutil.rmtree(tmp_path / "memory.json.spent")
    app.api = open_api(**SETTINGS | {"EBBNOTE_TOKEN": "changed"})
    refused(app.remember(owners), 401)
    assert error_of(app.refresh(owners)) == "invalid_grant"
    assert app.may_write(anns)
    assert app.may_write(app.refresh(anns).json)
    app.api = open_api(**SETTINGS | {"EBBNOTE_TOKENS": "ann:ann-key:read"})
    assert not app.may_write(anns)
    for change in ({"EBBNOTE_TOKENS": "bob:ann-key"}, {"EBBNOTE_PUBLIC_URL": "https://other.example"}):
        app.api = open_api(**SETTINGS | change)
        refused(app.remember(anns), 401)


def test_an_access_token_uses_the_allowance_of_its_ebbnote_token(open_api):
    app = App(open_api(EBBNOTE_RATE_LIMIT="5/hour", **SETTINGS))
    tokens = app.sign_in()
    assert [app.api.get("/notes").status_code for _ in range(6)] == [401] * 5 + [429]
    tokens = app.refresh(tokens).json
    assert [app.remember(tokens).status_code for _ in range(6)] == [200] * 5 + [429]
    refused(app.api.get("/notes", headers=bearer("owner")), 429)


@file_store_only
@needs_chromium
def test_the_official_client_signs_in_through_a_browser_with_two_workers_under_a_path(start_server, store_kind):
    script = 'EBBNOTE_PUBLIC_URL="http://127.0.0.1:$PORT/memory" exec "$0" serve'
    settings = {"EBBNOTE_TOKEN": "owner", "EBBNOTE_EMBEDDINGS": "off", "WEB_CONCURRENCY": "2"}
    server = start_server(command=["sh", "-c", script, EBBNOTE], **settings)

    async def consent(url):
        async with async_playwright() as playwright:
            page = await (await playwright.chromium.launch(executable_path=CHROMIUM)).new_page()
            await page.goto(url)
            await expect(page.get_by_role("heading")).to_have_text("Let Test app use your notes?")
            await expect(page.locator("form")).to_have_css("display", "flex")
            await page.get_by_label("Notebook").fill("work")
            for token in ("wrong", "owner", "owner"):  # the last after it has said that the notebook is new
                await page.get_by_label("Ebbnote token").fill(token)
                async with page.expect_navigation():
                    await page.keyboard.press("Enter")

    async def use():
        async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:

            async def open_url(url):
                tasks.create_task(consent(url))

            async with (
                httpx2.AsyncClient(auth=BrowserAuth("Test app", open_url=open_url)) as http,
                Client(streamable_http_client(f"{server.url}/memory/mcp", http_client=http)) as client,
            ):
                assert not (await client.call_tool("remember", {"text": "Tea at five"})).is_error

    with ThreadPoolExecutor() as pool:  # another module's browser may have left a loop running on this thread
        pool.submit(asyncio.run, use()).result()
    notes = server.request("GET", "/notes?notebook=work", headers=bearer("owner")).json()["notes"]
    assert [note["text"] for note in notes] == ["Tea at five"]
