"""The API keeps what released_openapi.json promised. It may only grow.

After adding to the API, record the additions: `curl -s URL/openapi.json | python -m json.tool --indent 1`.
"""

import copy
import json
from pathlib import Path

import pytest

RELEASED = json.loads(Path(__file__).with_name("released_openapi.json").read_text(encoding="utf-8"))


def facts(document, schema, place):
    """What a schema says of each place in a value: its types, its values and the fields that it must have."""
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if "type" in schema:
        yield place, "type", schema["type"]
    for value in schema.get("enum", []):
        yield place, "value", value
    for name in schema.get("required", []):
        yield place, "requires", name
    for option in schema.get("anyOf", []):
        yield from facts(document, option, place)
    for name, inner in schema.get("properties", {}).items():
        yield from facts(document, inner, f"{place}.{name}")
    for inner in (schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from facts(document, inner, f"{place}[]")


def sides(document):
    """The facts of all requests, and those of all successful replies."""
    requests, replies = set(), set()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            name = f"{method} {path}"
            requests.add((name, "id", operation["operationId"]))
            body = operation.get("requestBody", {})
            for kind, content in body.get("content", {}).items():
                requests.update(facts(document, content["schema"], f"{name} {kind}"))
            for parameter in operation.get("parameters", []):
                requests.update(facts(document, parameter["schema"], f"{name} {parameter['in']} {parameter['name']}"))
            for part in (body, *operation.get("parameters", [])):
                if part.get("required"):
                    requests.add((name, "requires", part.get("name", "a body")))
            for status, reply in operation["responses"].items():
                if status.startswith("2"):
                    replies.add((name, "status", status))
                    for kind, content in reply.get("content", {}).items():
                        replies.update(facts(document, content["schema"], f"{name} {status} {kind}"))
    return requests, replies


def breaks(old, new):
    """What a client of `old` could no longer send, would now have to send, would miss, or would not expect."""
    (old_requests, old_replies), (new_requests, new_replies) = sides(old), sides(new)
    places = {place for place, _, _ in old_requests | old_replies}
    return (
        {fact for fact in old_requests - new_requests if fact[1] != "requires"}
        | {fact for fact in new_requests - old_requests if fact[1] == "requires" and fact[0] in places}
        | (old_replies - new_replies)
        | {fact for fact in new_replies - old_replies if fact[1] == "type" and fact[0] in places}
    )


def test_todays_api_keeps_every_released_promise(http):
    assert breaks(RELEASED, http.get("/openapi.json").json()) == set()


@pytest.mark.parametrize(
    "change",
    [
        lambda paths, schemas: paths.pop("/api/v1/families"),
        lambda paths, schemas: paths["/api/v1/issues"]["get"]["parameters"].pop(),
        lambda paths, schemas: schemas["Finding"]["properties"].pop("summary"),
        lambda paths, schemas: schemas["IssueSummary"]["properties"]["id"].update(type="string"),
        lambda paths, schemas: schemas["NewReport"].update(required=["title"]),
    ],
    ids=["route", "parameter", "field", "type", "requirement"],
)
def test_a_breaking_change_would_be_seen(change):
    changed = copy.deepcopy(RELEASED)
    change(changed["paths"], changed["components"]["schemas"])
    assert breaks(RELEASED, changed)
