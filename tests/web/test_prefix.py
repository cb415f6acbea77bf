"""Under a proxy's path prefix, however it is made known, and whether or not the proxy strips it."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import bearer, file_store_only, refused, texts
from tests.web.chromium import CHROMIUM, needs_chromium

pytestmark = file_store_only
OWNER = bearer("owner")


@pytest.mark.parametrize("prefix", ["/my/memory", "/notes"])
@pytest.mark.parametrize("is_stripped", [True, False])
@pytest.mark.parametrize("by", ["setting", "header"])
def test_routes_and_their_description_follow_the_prefix(open_api, prefix, is_stripped, by):
    settings = {"EBBNOTE_PUBLIC_URL": f"https://notes.example{prefix}/"} if by == "setting" else {}
    api = open_api(EBBNOTE_TOKEN="owner", **settings)
    headers, root = OWNER | ({"X-Forwarded-Prefix": prefix} if by == "header" else {}), "" if is_stripped else prefix
    id = api.post(f"{root}/remember", json={"text": "Tea"}, headers=headers).json["note"]["id"]
    assert texts(api.get(f"{root}/notes", headers=headers)) == ["Tea"]
    assert api.get(f"{root}/notes/{id}", headers=headers).json["note"]["text"] == "Tea"
    assert api.get(f"{root}/openapi.json", headers=headers).json["servers"] == [{"url": prefix}]
    assert f'href="{prefix}/dashboard/static/' in api.get(f"{root}/", headers=headers).text
    assert api.get("/health").status_code == 200
    refused(api.get(f"{root}/nothing", headers=headers), 404)


def test_a_prefix_that_could_lead_to_another_host_is_ignored(open_api):
    api = open_api(EBBNOTE_TOKEN="owner")
    for prefix in ("//page.example", "/\\page.example", "https://page.example", '/"><b>'):
        described = api.get("/openapi.json", headers={"X-Forwarded-Prefix": prefix}).json
        assert described.keys() & {"paths", "servers"} == {"paths"}


@needs_chromium
def test_the_reference_page_works_under_a_prefix_and_in_dark_mode(start_server, store_kind):
    server = start_server(SCRIPT_NAME="/memory", EBBNOTE_EMBEDDINGS="off")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(color_scheme="dark")
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{server.url}/memory/docs")
        expect(page.locator(".servers select")).to_have_value("/memory")
        expect(page.locator("html")).to_have_class("dark-mode")
    assert [url for url in asked if not url.startswith((f"{server.url}/memory/", "data:"))] == []
