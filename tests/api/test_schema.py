"""The OpenAPI description is true, and the manual names every route. FUZZ_EXAMPLES=200 fuzzes for longer."""

import os
import re

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import API, submit
from tests.support.needs import ROOT
from tests.support.server import bearer, serve

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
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
    with serve(tmp_path_factory.mktemp("site"), REPRODUCE="off") as server, requests.Session() as session:
        session.trust_env = False
        server.session, server.maintainer = session, bearer(server.token())
        yield server


@pytest.fixture(scope="module")
def document(server):
    return server.http.get("/openapi.json").json()


@pytest.mark.parametrize("mode", list(GenerationMode), ids=lambda mode: mode.value)
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(server, document, mode):
    found = [result.ok() for result in schemathesis.openapi.from_dict(document).get_all_operations()]
    assert len(found) == len(operations(document))
    for operation in found:
        if mode is GenerationMode.POSITIVE or operation.body or operation.query:
            fuzz(server, operation, mode)


def fuzz(server, operation, mode):
    """Each request goes as it was generated, and again aimed at things that exist, which chance would never name."""
    report = submit(server.http, kernel="kernel void k() {}")
    real = {
        "report_id": report["id"],
        "issue_id": report["issue"]["id"],
        "key": report["remedies"][0]["key"],
        "family_id": "macro-collision",
        "code": "-11",
    }

    def send(case):
        case.call_and_validate(base_url=server.url, session=server.session, headers=server.maintainer, checks=CHECKS)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode))
    def run(case):
        send(case)
        if case.path_parameters:
            case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
            send(case)

    run()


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
