"""What a request may look like, its limits, and the errors for all else. The store plays no part in most of it."""

import io
import json
from types import SimpleNamespace

import pytest

from app import operations
from tests.support import file_store_only, refused

FORM = "application/x-www-form-urlencoded"
TEA = '{"text": "Thé = 5 & more", "tags": ["a", "b"], "pinned": true}'


def multipart(value):
    return b'--x\r\nContent-Disposition: form-data; name="text"\r\n\r\n' + value + b"\r\n--x--\r\n"


@file_store_only
@pytest.mark.parametrize(
    "body",
    [
        *({"data": TEA, "content_type": label} for label in ("application/json", FORM, "text/plain", "image/png", "")),
        {"data": TEA.encode("utf-8-sig")},
        {"data": TEA.encode("utf-16")},
        {"data": TEA.encode("latin-1"), "content_type": "application/json; charset=ISO-8859-1"},
        {"data": "text=Th%C3%A9+%3D+5+%26+more&tags=a&tags=b&pinned=true", "content_type": FORM},
        {"data": {"text": "Thé = 5 & more", "tags": "a, b", "pinned": "1"}, "content_type": "multipart/form-data"},
        *(
            {"data": "Thé = 5 & more".encode(codec), "content_type": label, "query_string": "tags=a,b&pinned=true"}
            for codec, label in [
                ("utf-8", "text/plain"),
                ("utf-16", "text/plain"),
                ("utf-8-sig", "text/plain; charset=utf-8"),
                ("cp1252", "text/plain; charset=windows-1252"),
            ]
        ),
        {"json": json.loads(TEA) | {"score": None, "replaces": None, "created": None}},
    ],
)
def test_a_body_is_understood_whatever_its_label(api, body):
    note = api.post("/remember", **body).json["note"]
    assert (note["text"], note["tags"], note["pinned"]) == ("Thé = 5 & more", ["a", "b"], True)


@file_store_only
def test_any_other_plain_text_is_a_note(api):
    for text in ('{"text": "cut', "[1, 2]", "text=a&score=1", "42"):
        assert api.post("/remember", data=text, content_type="text/plain").json["note"]["text"] == text


@file_store_only
def test_a_file_can_be_uploaded_in_a_form(api):
    file = json.dumps({"notes": [{"text": f"Thé {n} " + "x" * 900} for n in range(100)]}).encode("utf-16")
    assert api.post("/import", data={"file": (io.BytesIO(file), "memory.json")}).json["imported"] == 100
    refused(api.post("/import", data={"file": (io.BytesIO(file), "memory.json"), "dry_run": "true"}), 400)


@file_store_only
def test_a_broken_body_is_never_a_note(api):
    bodies = ['{"text": "a=b', "{text: 'a=b'}", '\'{"text":"a=b"}\'', "Just words", '["a"]', '"a"', "null", ""]
    bodies += ["[" * 100_000, '{"text": ' + "9" * 5000 + "}", b'{"text": "\xff"}', "text=%ff", "a=1&" * 3000]
    for label in ("application/json", FORM):
        for body in bodies:
            refused(api.post("/remember", data=body, content_type=label), 400)
    for charset in ("utf-8", "nonsense", "hex", "unicode_escape", "punycode"):
        refused(api.post("/remember", data=b"Th\xe9", content_type=f"text/plain; charset={charset}"), 400)
    for body in (multipart(b"Th\xe9"), multipart(b"Tea")[:-9], b"Tea"):
        refused(api.post("/remember", data=body, content_type="multipart/form-data; boundary=x"), 400)
    refused(api.post("/remember", data=multipart(b"Tea"), content_type="multipart/form-data"), 400)
    assert api.listed() == []


@file_store_only
def test_a_bad_field_is_named_and_nothing_is_stored(api):
    bad = {
        "text": ["", " \n", None, 5, ["a"], "a\0b", "\ud800"],
        "score": [-0.1, 1.1, "high", True, float("nan"), 10**400],
        "category": ["food", 1, ""],
        "tags": [5, [1], [["a"]], '["a"', {"a": 1}, ["a\0"], "\udc00"],
        "source": [5, "\0"],
        "created": ["soon", "", "2025-13-01", True, 1e30, "0001-01-01T00:00:00+14:00", [1], float("inf")],
        "pinned": ["perhaps", [], 2],
        "replaces": ["", [], True],
        "distill": ["perhaps"],
        "colour": ["red"],
        "notebook": ["work"],
    }
    for name, values in bad.items():
        for value in values:
            error = refused(api.post("/remember", data=json.dumps({"text": "Tea", name: value})), 400)
            assert list(error["fields"]) == [name], value
            assert name in error["message"]
            assert all(isinstance(sentence, str) for sentence in error["fields"][name])
    assert api.listed() == []


@file_store_only
def test_a_bad_parameter_is_named(api):
    queries = "top_k=0 top_k=1.5 top_k=x budget=-1 tz=Mars/Base tz=../x tz=Europe format=xml since=soon archived=maybe"
    for query in (*queries.split(), "q=other", "category=food"):
        assert list(refused(api.get(f"/ask?q=tea&{query}"), 400)["fields"]) == [query.partition("=")[0]]
    for query in ("sort=oldest", "status=gone", "limit=0"):
        assert list(refused(api.get(f"/notes?{query}"), 400)["fields"]) == [query.partition("=")[0]]
    assert list(refused(api.get("/ask"), 400)["fields"]) == ["q"]
    assert list(refused(api.post("/ask?q=tea", json={"q": "tea"}), 400)["fields"]) == ["q"]


@file_store_only
def test_every_route_names_an_unknown_parameter_or_field(api):
    routes = [operation for group in operations.GROUPS.values() for operation in group]
    assert len(routes) >= 20
    for route in routes:
        path = route.path.replace("<", "").replace(">", "")
        assert "colour" in refused(api.open(f"{path}?colour=red", method=route.method), 400)["fields"]
        if route is not operations.IMPORT:
            assert "colour" in refused(api.open(path, method=route.method, json={"colour": 1}), 400)["fields"]
    assert "top_k" in refused(api.get("/ask?q=tea&topk=1"), 400)["message"]


def test_input_at_each_limit_is_kept_whole(api):
    text, tags = "周😀" * 9996 + "é wombat", ["🧠" * 62 + f"{n:02}" for n in range(32)]
    note = api.remember(text, source="é" * 500, tags=tags)
    assert api.get("/notes?limit=500").json["notes"] == [note]
    assert (note["text"], note["source"], note["tags"]) == (text, "é" * 500, tags)
    assert api.post("/ask", json={"q": "wombat".ljust(2000), "top_k": 100}).json["notes"][0]["id"] == note["id"]
    assert api.post("/review", json={"ids": [note["id"]] * 1000}).status_code == 200
    assert api.post("/remember", data='{"text": "Tea"}'.ljust(256 * 1024)).status_code == 201


@file_store_only
def test_input_past_each_limit_is_refused_by_naming_it(api):
    for route, fields, limit in (
        ("POST /remember", {"text": "x" * 20_001}, "20,000"),
        ("PATCH /notes/a", {"text": "x" * 20_001}, "20,000"),
        ("POST /remember", {"text": "x", "source": "x" * 501}, "500"),
        ("POST /remember", {"text": "x", "tags": [f"{n}" for n in range(33)]}, "32"),
        ("POST /remember", {"text": "x", "tags": ["x" * 65]}, "64"),
        ("POST /ask", {"q": "x" * 20_001}, "20,000"),
        ("POST /ask", {"q": "x", "top_k": 101}, "100"),
        ("GET /notes?limit=501", None, "500"),
        ("GET /heartbeat?limit=501", None, "500"),
        ("POST /forget", {"ids": ["a"] * 1001}, "1,000"),
    ):
        method, path = route.split()
        assert limit in refused(api.open(path, method=method, json=fields), 400)["message"]
    assert "256 KiB" in refused(api.post("/remember", data='{"text": "x"}'.ljust(256 * 1024 + 1)), 413)["message"]
    assert "16 MiB" in refused(api.post("/import", data=bytes(16 * 2**20 + 1)), 413)["message"]
    many = {"notes": [{"text": f"{n}"} for n in range(20_001)]}
    assert "20,000" in refused(api.post("/import", json=many), 413)["message"]
    assert api.listed() == []


@file_store_only
def test_a_wrong_route_or_method_gets_json(api):
    for path in ("/nothing", "/notes/", "/notes//a", "/notes/a/b"):
        refused(api.get(path), 404)
    response = api.get("/remember")
    assert "POST" in refused(response, 405)["message"]
    assert "POST" in response.headers["Allow"]


@file_store_only
def test_a_fault_of_our_own_is_json_and_its_log_quotes_nothing(api, caplog):
    def distill(text, today=None):
        raise RuntimeError(text)

    api.service.llm = SimpleNamespace(distill=distill)
    assert "xyzzy" not in refused(api.post("/remember", json={"text": "xyzzy"}), 500, "error")["message"]
    assert "RuntimeError" in caplog.text
    assert "xyzzy" not in caplog.text


@file_store_only
def test_health_needs_no_token_ignores_parameters_and_touches_nothing(open_api):
    api = open_api(EBBNOTE_TOKEN="secret")
    api.service.store = api.service.model = api.service.llm = None
    assert api.get("/health?notebook=&colour=red").json == {"status": "ok"}
    assert api.head("/health", headers={"Host": "example.com"}).status_code == 200


def test_a_field_given_twice_in_json_is_refused_and_not_half_stored(api):
    response = api.post("/remember", data='{"text": "one", "text": "two"}')
    assert (response.status_code, list(response.json["error"]["fields"]), api.listed()) == (400, ["text"], [])
