"""Under a proxy's path prefix, however it is made known, and whether or not the proxy strips it."""

import pytest

from tests.support import bearer, file_store_only, refused, texts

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
        assert api.get("/openapi.json", headers={"X-Forwarded-Prefix": prefix}).json["servers"] == [{"url": "/"}]
