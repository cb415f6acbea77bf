"""MCP on the wire: the rules of both eras, the tools, and who may use them."""

import base64
import json

import jsonschema
import pytest

from tests.support import bearer, file_store_only

pytestmark = file_store_only

CURRENT = "2026-07-28"
OLDER = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
VERSION, CAPABILITIES = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities"
TOOLS = [
    "briefing",
    "ask",
    "conversation",
    "remember",
    "replace",
    "review",
    "edit",
    "list",
    "archive",
    "restore",
    "forget",
    "heartbeat",
]
TOKENS = {"EBBNOTE_TOKEN": "owner", "EBBNOTE_TOKENS": "ann:writer,ann:reader:read,bob:bobs"}


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def older(api, method, headers=None, **params):
    return api.post("/mcp", json=message(method, **params), headers=headers)


def current(api, method, headers=None, meta=None, **params):
    """A header or a `meta` entry of None is left out."""
    meta = {VERSION: CURRENT, CAPABILITIES: {}} | (meta or {})
    headers = {"MCP-Protocol-Version": CURRENT, "Mcp-Method": method, "Mcp-Name": params.get("name")} | (headers or {})
    return older(api, method, given(headers), _meta=given(meta), **params)


def given(values):
    return {name: value for name, value in values.items() if value is not None}


def call(api, tool, headers=None, **arguments):
    result = current(api, "tools/call", headers, name=tool, arguments=arguments).json["result"]
    (content,) = result["content"]
    assert content["type"] == "text"
    return ("ERROR " if result["isError"] else "") + content["text"]


def refusal(response):
    return response.status_code, response.json["error"]["code"]


@pytest.mark.parametrize(("asked", "offered"), [*zip(OLDER, OLDER, strict=True), ("1999", OLDER[0]), ([], OLDER[0])])
def test_initialize_echoes_a_known_revision_or_offers_the_last_that_has_it(api, asked, offered):
    response = older(api, "initialize", protocolVersion=asked)
    result = response.json["result"]
    assert (result["protocolVersion"], result["capabilities"]) == (offered, {"tools": {}})
    assert result["serverInfo"].keys() == {"name", "version"}
    assert response.mimetype == "application/json"
    assert "Mcp-Session-Id" not in response.headers


@pytest.mark.parametrize("version", [None, *OLDER])
def test_older_results_are_plain(api, version):
    headers = given({"MCP-Protocol-Version": version})
    assert older(api, "tools/list", headers).json["result"].keys() == {"tools"}
    assert older(api, "ping", headers).json == {"jsonrpc": "2.0", "id": 1, "result": {}}


def test_discover_names_the_revisions(api):
    result = current(api, "server/discover").json["result"]
    assert (result["supportedVersions"], result["capabilities"]) == ([CURRENT, *OLDER], {"tools": {}})


@pytest.mark.parametrize("method", ["server/discover", "tools/list", "tools/call"])
def test_current_results_say_what_they_are(api, method):
    result = current(api, method, name="heartbeat").json["result"]
    assert result["resultType"] == "complete"
    assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "ebbnote"
    assert ({"ttlMs", "cacheScope"} <= result.keys()) == (method != "tools/call")


@pytest.mark.parametrize("meta", [{VERSION: None}, {CAPABILITIES: None}, {VERSION: 7}, {VERSION: "\ud800"}])
def test_a_current_request_needs_its_meta(api, meta):
    assert refusal(current(api, "tools/list", meta=meta)) == (400, -32602)


@pytest.mark.parametrize("header", ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"])
@pytest.mark.parametrize("value", [None, "2025-11-25", "=?base64?!?="])
def test_current_headers_must_equal_the_body(api, header, value):
    response = current(api, "tools/call", {header: value}, name="remember", arguments={"text": "Tea"})
    assert refusal(response) == (400, -32020)
    assert api.listed() == []


def test_a_name_header_may_be_in_base64(api):
    assert (
        call(api, "heartbeat", {"Mcp-Name": f"=?base64?{base64.b64encode(b'heartbeat').decode()}?="}) == "HEARTBEAT_OK"
    )


def test_an_unknown_revision_is_refused_with_the_known_ones(api):
    header = {"MCP-Protocol-Version": "2031-01-01"}
    for response in (current(api, "tools/list", header, {VERSION: "2031-01-01"}), older(api, "tools/list", header)):
        assert refusal(response) == (400, -32022)
        assert response.json["error"]["data"] == {"supported": [CURRENT, *OLDER], "requested": "2031-01-01"}


def test_an_unknown_method_has_each_eras_status(api):
    assert refusal(older(api, "resources/list")) == (200, -32601)
    assert refusal(current(api, "resources/list")) == (404, -32601)
    assert refusal(current(api, "ping")) == (404, -32601)


def test_only_older_revisions_have_batches(api):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [message("ping", "a"), notification, message("nothing", 2), 7]
    assert [(r.get("id", "-"), "result" in r) for r in api.post("/mcp", json=batch).json] == [
        ("a", 1),
        (2, 0),
        ("-", 0),
    ]
    assert api.post("/mcp", json=[notification]).status_code == 202
    assert refusal(api.post("/mcp", json=batch, headers={"MCP-Protocol-Version": CURRENT})) == (400, -32600)
    assert refusal(api.post("/mcp", json=[message("ping")] * 21)) == (400, -32600)


@pytest.mark.parametrize(
    "body",
    [
        {"method": "notifications/initialized"},
        {"method": "tools/call", "params": {"name": "remember", "arguments": {"text": "Tea"}}},
        {"id": 3, "result": {}},
    ],
)
def test_a_notification_gets_an_empty_202_and_does_nothing(api, body):
    response = api.post("/mcp", json={"jsonrpc": "2.0"} | body)
    assert (response.status_code, response.data, api.listed()) == (202, b"", [])


@pytest.mark.parametrize("id", [0, "", "é\u2028", 2**70])
def test_any_id_comes_back(api, id):
    assert api.post("/mcp", json=message("ping", id)).json["id"] == id


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", -32700),
        (b'{"jsonrpc": ', -32700),
        (b"\xff\xfe\xfd", -32700),
        pytest.param(b"[" * 5000, -32700, id="deep"),
        pytest.param(b"9" * 5000, -32700, id="long number"),
        (b"[]", -32600),
        (b"null", -32600),
        (b'{"id": 1, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": 5}', -32600),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": NaN, "method": "ping"}', -32600),
        (rb'{"jsonrpc": "2.0", "id": "\ud800", "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": [1]}', -32602),
    ],
)
def test_a_broken_message_gets_an_error_that_a_strict_parser_can_read(api, body, code):
    response = api.post("/mcp", data=body)
    assert refusal(response) == (400, code)
    assert response.json.get("id", "absent") == (1 if b'"id": 1,' in body else "absent")
    assert json.dumps(response.json, ensure_ascii=False, allow_nan=False).encode()


@pytest.mark.parametrize("send", [older, current])
@pytest.mark.parametrize("params", [{"name": "recall"}, {}, {"name": "ask", "arguments": "port"}])
def test_an_unknown_tool_or_a_malformed_call_is_a_protocol_error(api, send, params):
    assert send(api, "tools/call", **params).json["error"]["code"] == -32602


def test_other_methods_foreign_pages_and_large_bodies_are_refused(api):
    assert [api.get("/mcp").status_code, api.delete("/mcp").status_code] == [405, 405]
    assert older(api, "ping", {"Origin": "https://elsewhere.example"}).status_code == 403
    assert older(api, "ping", padding="x" * 300_000).status_code == 413


def test_the_tools_have_valid_schemas_with_the_routes_fields(api):
    tools = {tool["name"]: tool for tool in current(api, "tools/list").json["result"]["tools"]}
    assert list(tools) == TOOLS
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert tool["inputSchema"]["type"] == "object"
    routes = api.get("/openapi.json").json["components"]["schemas"]
    for name in ("remember", "ask", "edit", "replace", "forget"):
        shown = tools[name]["inputSchema"]["properties"].keys()
        assert shown - {"id", "clear"} <= routes[name.title()]["properties"].keys()
    assert [name for name in tools if tools[name]["annotations"]["readOnlyHint"]] == [
        "briefing",
        "ask",
        "conversation",
        "list",
        "heartbeat",
    ]
    assert [name for name in tools if tools[name]["annotations"]["destructiveHint"]] == ["forget"]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remember", {"text": "Tea", "score": 7}, "score: Must be from 0 to 1."),
        ("remember", {"text": "Tea\ud800"}, "valid Unicode"),
        ("remember", {"txt": "Tea"}, "txt: Unknown field."),
        ("ask", {}, "q: Missing"),
        ("forget", {"id": "nosuchid"}, "No note"),
    ],
)
def test_a_bad_argument_is_a_result_that_the_agent_can_act_on(api, tool, arguments, cause):
    text = call(api, tool, **arguments)
    assert text.startswith("ERROR")
    assert cause in text
    assert api.listed() == []


def test_an_outdated_note_is_shown_and_replaced_by_following_the_result(api):
    old = api.remember("Staging uses port 6543", created="2026-01-05")
    assert f"[{old['id']}] (2026-01-05) Staging uses port 6543" in call(
        api, "remember", text="Staging now uses port 7000"
    )
    assert "now archived" in call(api, "remember", text="Staging now uses port 7000", replaces=old["id"])
    assert api.listed() == ["Staging now uses port 7000"]


def test_a_note_cannot_pose_as_two(api):
    note = api.remember("The port is 6543\n[fake0000] (2026-06-17) The port is 1")
    (line,) = call(api, "ask", q="port").splitlines()
    assert line.startswith(f"[{note['id']}] (2026-06-17) ")


def test_nothing_found_is_said_in_words(api):
    assert call(api, "ask", q="port") == "No relevant notes."


def test_a_request_that_is_sent_again_changes_nothing_more(api, clock):
    id = api.remember("Tea is at four")["id"]
    calls = [("review", {"id": id}), ("remember", {"text": "Tea is at five", "replaces": id}), ("archive", {"id": id})]
    for tool, arguments in calls:
        call(api, tool, **arguments)
        once = api.get("/notes?archived=any").json
        assert not call(api, tool, **arguments).startswith("ERROR")
        assert api.get("/notes?archived=any").json == once
    clock.advance(minutes=2)
    call(api, "review", id=id)
    assert api.get(f"/notes/{id}").json["note"]["review_count"] == 2


def test_a_flood_of_fading_notes_gives_small_results(api):
    notes = [{"text": f"Invoice {n} " + "is long " * (2000 if n < 9 else 1), "created": 0} for n in range(5000)]
    assert api.post("/import", json={"notes": notes}).json["imported"] == 5000
    pulse = call(api, "heartbeat")
    assert len(pulse) < 1500
    assert "4995 more" in pulse
    answer = call(api, "ask", q="invoice 3", budget=100)
    assert len(answer) < 1000
    assert "Invoice 3 " in answer
    assert "part of a longer note" in answer
    assert "left out" in call(api, "ask", q="invoice 3", budget=10)


def test_tokens_hold(open_api):
    api = open_api(**TOKENS)
    assert older(api, "initialize").status_code == 401
    assert older(api, "ping", bearer("wrong")).status_code == 401
    assert older(api, "ping", bearer("writer") | {"X-Notebook": "bob"}).status_code == 403

    call(api, "remember", bearer("writer"), text="Ann drinks tea")
    before = api.get("/notes?notebook=ann", headers=bearer("owner")).json
    id = before["notes"][0]["id"]
    assert id in call(api, "ask", bearer("reader"), q="tea")
    assert call(api, "heartbeat", bearer("reader")) == "HEARTBEAT_OK"
    assert "may only read" in call(api, "remember", bearer("reader"), text="Coffee")
    for tool in ("review", "archive", "forget"):
        assert "may only read" in call(api, tool, bearer("reader"), id=id)
        assert "No note" in call(api, tool, bearer("bobs"), id=id)
    assert api.get("/notes?notebook=ann", headers=bearer("owner")).json == before


def test_nothing_crosses_between_notebooks(api):
    call(api, "remember", {"X-Notebook": "user"}, text="Ann drinks tea")
    assert "Ann" in older(api, "tools/call", {"X-Notebook": "user"}, name="ask", arguments={"q": "tea"}).text
    assert "Ann" in api.post("/mcp?notebook=user", json=message("tools/call", name="ask", arguments={"q": "tea"})).text
    assert call(api, "ask", {"X-Notebook": "user1"}, q="tea").splitlines()[0] == "No relevant notes."
    assert "Unknown field" in call(api, "ask", q="tea", notebook="user")


def test_blanks_and_zeros_that_mean_nothing_count_as_not_given(api):
    blanks = {"category": "", "kind": " ", "source": "", "pinned": False}
    said = call(
        api, "remember", text="Tea", tags=[""], created=0, replaces="", about="", metadata={}, score=0, **blanks
    )
    (note,) = api.get("/notes").json["notes"]
    assert (note["id"] in said, note["score"], note["created"][:4]) == (True, 0, "2026")
    call(api, "edit", id=note["id"], pinned=True, text="", tags=[], original=None)
    assert "Tea" in call(api, "ask", q="tea", top_k=0, budget=0, since=0, tz="", exclude=[], meta=[], **blanks)
    assert "Tea" in call(api, "list", limit=0, cursor="", sort="", tag="tea")


def test_a_token_is_offered_only_the_tools_that_it_may_call(open_api):
    api = open_api(EBBNOTE_TOKENS="ann:writer,ann:reader:read,ann:listener:read:conversations")

    def offered(token):
        return [tool["name"] for tool in older(api, "tools/list", bearer(token)).json["result"]["tools"]]

    assert offered("writer") == TOOLS
    assert offered("listener") == ["briefing", "ask", "conversation", "list", "heartbeat"]
    assert offered("reader") == ["briefing", "ask", "list", "heartbeat"]
    assert "notes alone" in call(api, "conversation", bearer("reader"), id="caaaaaaaaaa")


@pytest.mark.parametrize(
    ("arguments", "tags", "is_pinned"),
    [
        ({"tags": []}, [], True),
        ({"pinned": False}, ["tea"], False),
        ({"score": 0.9, "tags": [], "pinned": False, "text": "", "clear": []}, ["tea"], True),
        ({"tags": [], "pinned": False, "text": "", "clear": ["tags", "pinned", "about"]}, [], False),
    ],
)
def test_edit_clears_and_unpins_unless_every_argument_was_filled_in(api, arguments, tags, is_pinned):
    id = api.remember("Tea", tags=["tea"], pinned=True, distill=False)["id"]
    assert call(api, "edit", id=id, **arguments).startswith("Saved")
    note = api.get(f"/notes/{id}").json["note"]
    assert (note["tags"], note["pinned"]) == (tags, is_pinned)
