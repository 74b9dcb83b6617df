"""Logs and small checks for tests that speak to the API."""

import itertools

API = "/api/v1"
_names = (f"missing_{letters[0]}{letters[1]}" for letters in itertools.product("abcdefghijklmnopqrstuvwxyz", repeat=2))


def build_log(name=None):
    """A failed build whose bug is the undeclared `name`. Without a name, it is a bug that no other test has."""
    return (
        "clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE\n"
        f"<source>:14:9: error: use of undeclared identifier '{name or next(_names)}'\n"
        "1 error generated.\n"
    )


def submit(http, text=None, auth=None, **fields):
    """The report that a submission makes."""
    response = http.post(f"{API}/reports", json={"text": text or build_log(), **fields}, headers=auth)
    assert response.status_code == 201, response.text
    return response.json()


def editor(report):
    """The header with which a report's submitter changes it."""
    return {"X-Edit-Token": report["edit_token"]}


def problem(response, status):
    """The `detail` of a reply that must be an RFC 9457 problem with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert (body["type"], body["status"]) == ("about:blank", status)
    assert body["title"]
    return body["detail"]
