"""The OpenAPI description is true, and the manual names every route."""

import re

import pytest
import schemathesis
from hypothesis import settings
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import API, submit
from tests.support.needs import ROOT
from tests.support.server import bearer, serve

CHECKS = [
    schemathesis.checks.not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
CONTRACT = {
    ("post", f"{API}/diagnose"),
    ("post", f"{API}/reports"),
    ("get", f"{API}/reports/{{report_id}}"),
    ("get", f"{API}/issues"),
    ("get", f"{API}/issues/{{issue_id}}"),
    ("get", f"{API}/families"),
    ("get", f"{API}/families/{{family_id}}"),
    ("get", "/healthz"),
    ("get", "/metrics"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("site"), REPRODUCE="off") as server:
        server.maintainer = bearer(server.token())
        yield server


@pytest.fixture(scope="module")
def document(server):
    return server.http.get("/openapi.json").json()


@pytest.fixture(scope="module")
def described(document):
    return schemathesis.openapi.from_dict(document)


schema = schemathesis.pytest.from_fixture("described")


@schema.parametrize()
@settings(max_examples=12)
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(server, case):
    """Each request goes as it was generated, and again aimed at things that exist, which chance would never name."""
    check(server, case)
    if case.path_parameters:
        report = submit(server.http, kernel="kernel void k() {}")
        real = {
            "report_id": report["id"],
            "issue_id": report["issue"]["id"],
            "key": report["remedies"][0]["key"],
            "family_id": "macro-collision",
            "code": "-11",
        }
        case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
        check(server, case)


def check(server, case):
    case.call_and_validate(base_url=server.url, headers=server.maintainer, checks=CHECKS)


def operations(document):
    return {(method, path) for path, methods in document["paths"].items() for method in methods}


def test_the_contract_is_described_and_every_error_is_a_problem(document):
    assert operations(document) >= CONTRACT
    for method, path in operations(document):
        operation = document["paths"][path][method]
        assert operation["description"]
        assert all("$ref" in reply for status, reply in operation["responses"].items() if int(status) >= 400)
    assert all(
        list(reply["content"]) == ["application/problem+json"] for reply in document["components"]["responses"].values()
    )


def test_the_manual_lists_exactly_the_routes_that_exist(document):
    def plain(path):
        return re.sub(r"\{\w+\}", "{}", path.removeprefix(API))

    manual = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("api.md", "operations.md"))
    listed = re.findall(r"^\| `(GET|POST|PUT|PATCH|DELETE) (/[^`?]*)", manual, re.MULTILINE)
    assert {(method.lower(), plain(path)) for method, path in listed} == {
        (method, plain(path)) for method, path in operations(document)
    }
