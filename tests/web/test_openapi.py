"""The description is true of the real routes.

For a longer search, set EBBNOTE_TEST_EXAMPLES (for each operation) and EBBNOTE_TEST_SEED.
"""

import copy
import json
import os
import re

import jsonschema
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.web.description import describe
from tests.support import bearer

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
DESCRIPTION = json.loads(json.dumps(describe()))
OPERATIONS = [
    (method.upper(), path) for path, item in DESCRIPTION["paths"].items() for method in item if method != "parameters"
]


def strict(description):
    """Clients are told that replies may gain fields. Here, one that is not described is a fault."""
    closed = copy.deepcopy(description)
    for model in closed["components"]["schemas"].values():
        model["additionalProperties"] = False
    return closed


@pytest.fixture
def store_kind():
    return "file"


@pytest.fixture(scope="module")
def spec():
    return schemathesis.openapi.from_dict(strict(DESCRIPTION))


@pytest.fixture
def ids(api, clock):
    """Notes in every state. The first has the id that the examples use."""
    old = {"id": "k3v9x2ma", "text": "Staging uses port 6543", "original": "Well, which port? Staging has 6543."}
    api.post("/import", json={"format": 1, "notes": [old | {"created": "2025-01-01"}]})
    api.post("/import", json={"format": 1, "notes": [{"id": "p7d2c4nb", "text": "Staging uses port 7000"}]})
    first = api.remember("I work at Acme", score=0.2, created="2025-02-01")
    second = api.remember("I work at Globex", replaces=first["id"], source="chat")
    clock.advance(hours=12)
    return ["k3v9x2ma", first["id"], second["id"], api.remember("Tea is at four", pinned=True)["id"]]


@pytest.fixture
def locked(open_api):
    """The same notes, behind a token."""
    return open_api(EBBNOTE_TOKEN="secret")


def check(api, case):
    response = case.call(app=api.app, headers=bearer("secret"))
    case.validate_response(response, checks=CHECKS)
    return response


def test_it_is_served_without_a_token(locked):
    assert locked.get("/openapi.json").json == DESCRIPTION


def test_it_is_valid_openapi(spec):
    spec.validate()
    for model in DESCRIPTION["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(model)
    assert DESCRIPTION["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"


def test_every_api_route_is_described(api):
    served = {
        (method, re.sub("<(.*)>", r"{\1}", rule.rule))
        for rule in api.app.url_map.iter_rules()
        if not rule.endpoint.startswith(("dashboard.", "openapi."))
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served == set(OPERATIONS)


def test_query_fields_are_described():
    names = {parameter.get("name") for parameter in DESCRIPTION["paths"]["/ask"]["get"]["parameters"]}
    assert {"q", "top_k", "budget", "tz", "format", "tag", "category", "since", "until", "archived"} <= names


def test_conversations_and_forgetting_are_described():
    for model, fields in {
        "KeepConversation": "messages source project created title",
        "ExchangePage": "conversation exchanges next",
        "FoundExchange": "prompt passage said_by",
        "Ask": "exchanges project",
        "Briefing": "recent",
        "Captured": "unsure warning_codes",
        "Forget": "ids mentioning apply",
        "ChangeSettings": "conversation_days",
        "Exported": "conversations forgotten",
    }.items():
        assert set(fields.split()) <= DESCRIPTION["components"]["schemas"][model]["properties"].keys(), model


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_the_example_works_and_no_reply_is_off_the_spec(locked, spec, ids, method, path):
    operation = spec[path][method]
    content = DESCRIPTION["paths"][path][method.lower()].get("requestBody", {}).get("content", {})
    example = next(({"body": body["example"], "media_type": kind} for kind, body in content.items()), {})
    where = {"id": ids[2]} if "{id}" in path else {"name": "other"} if "{name}" in path else None
    if path == "/conversations/{id}":
        said = {"source": "chat", "messages": [{"role": "user", "content": "Why do uploads fail?"}]}
        ids = [locked.post("/conversations", json=said, headers=bearer("secret")).json["conversation"]["id"]]
        where = {"id": ids[0]}
    query = {"q": "Which port does staging use?"} if (method, path) == ("GET", "/ask") else None
    assert check(locked, operation.Case(path_parameters=where, query=query, **example)).status_code < 300

    @seed(int(os.environ.get("EBBNOTE_TEST_SEED", 1)))
    @settings(
        max_examples=int(os.environ.get("EBBNOTE_TEST_EXAMPLES", 12)),
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]), st.data())
    def explore(case, data):
        # Left to chance, a request would name two notebooks, an empty one, or a note that is not there.
        if data.draw(st.integers(0, 3)) < 3:
            case.query.pop("notebook", None)
            case.headers.pop("X-Notebook", None)
            if "{id}" in path:
                case.path_parameters["id"] = data.draw(st.sampled_from(ids))
            if isinstance(case.body, dict) and "ids" in case.body:
                case.body["ids"] = data.draw(st.lists(st.sampled_from(ids), max_size=3))
        check(locked, case)

    explore()
