"""A report's life through the API."""

import json

from tests.support.api import API, build_log, editor, problem, submit
from tests.support.server import bearer, client_of, token


def test_a_report_reads_back_as_it_was_returned_but_for_its_edit_token(http):
    response = http.post(f"{API}/reports", json={"text": build_log(), "title": "It fails", "url": "https://a.test/1"})
    made = response.json()
    assert response.status_code == 201
    assert made["url"] == f"http://testserver/reports/{made['id']}"
    assert (made["title"], made["source_url"], made["reproduction"]) == ("It fails", "https://a.test/1", None)
    assert made["issue"]["url"] == f"http://testserver/issues/{made['issue']['id']}"
    assert made["issue"]["report_count"] == 1
    assert made.pop("edit_token")
    del made["notice"]
    assert http.get(response.headers["location"]).json() == made


def test_diagnose_stores_nothing_and_agrees_with_a_report(http):
    text = build_log()
    diagnosis = http.post(f"{API}/diagnose", json={"text": text}).json()
    report = submit(http, text)
    assert report["diagnosis"] == diagnosis
    assert report["issue"]["report_count"] == 1


def test_links_use_the_public_url(make_ctx):
    report = submit(client_of(make_ctx(public_url="https://triage.test/")))
    assert report["url"] == f"https://triage.test/reports/{report['id']}"


def test_a_report_grows_and_is_deleted_with_its_edit_token(http):
    report = submit(http, "clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE")
    path, change = f"{API}/reports/{report['id']}", {"add_text": build_log()}
    assert "build-log" in report["diagnosis"]["missing"]
    assert "edit token" in problem(http.patch(path, json=change), 401)
    assert "edit token" in problem(http.patch(path, json=change, headers=editor(submit(http))), 403)
    grown = http.patch(path, json=change, headers=editor(report)).json()
    assert grown["diagnosis"]["findings"][0]["family"] == "undeclared-identifier"
    assert http.delete(path, headers=editor(report)).status_code == 204
    assert "no such report" in problem(http.get(path), 404)


def test_duplicates_share_an_issue_and_list_each_other(http):
    text = build_log()
    first, second = submit(http, text), submit(http, text)
    assert (second["issue"]["id"], second["issue"]["report_count"]) == (first["issue"]["id"], 2)
    listed = http.get(f"{API}/reports/{second['id']}/duplicates").json()
    assert [item["url"] for item in listed["items"]] == [first["url"]]


def test_an_idempotency_key_makes_a_retry_safe(http, submitter):
    text, auth = build_log(), submitter | {"Idempotency-Key": "JIRA-1"}
    first, again = submit(http, text, auth), submit(http, text, auth)
    assert (again["id"], again["issue"]["report_count"]) == (first["id"], 1)
    other = http.post(f"{API}/reports", json={"text": build_log()}, headers=auth)
    assert "different request" in problem(other, 409)


def test_a_token_finds_and_updates_its_report_by_url(http, submitter):
    where = {"url": "https://bugs.test/show_bug.cgi?id=7"}
    made = http.put(f"{API}/reports", params=where, content="CL_BUILD_PROGRAM_FAILURE", headers=submitter)
    updated = http.put(f"{API}/reports", json=where | {"text": build_log()}, headers=submitter)
    assert (made.status_code, updated.status_code, updated.json()["id"]) == (201, 200, made.json()["id"])
    (found,) = http.get(f"{API}/reports", params=where, headers=submitter).json()["items"]
    assert found["diagnosis"]["findings"][0]["family"] == "undeclared-identifier"
    assert http.get(f"{API}/reports", params=where, headers=bearer(token(http.ctx, "submit"))).json()["items"] == []
    problem(http.get(f"{API}/reports", params=where), 401)


def test_a_comment_is_ready_in_each_format(http, submitter):
    report = submit(http, auth=submitter)
    path = f"{API}/reports/{report['id']}/comment"
    bodies = {name: http.get(path, params={"format": name}).json()["body"] for name in ("markdown", "jira", "text")}
    assert all(report["url"] in body and "undeclared identifier" in body for body in bodies.values())
    assert "```" in bodies["markdown"] and "{noformat}" in bodies["jira"]
    assert "`format`" in problem(http.get(path, params={"format": "html"}), 422)
    silent = submit(http, "Please add a dark theme.")
    assert http.get(f"{API}/reports/{silent['id']}/comment").json() == {"format": "markdown", "body": None}


def test_with_reproduction_off_a_report_and_the_targets_say_why(http):
    report = submit(http, kernel="kernel void k() { x; }")
    assert report["reproduction"]["state"] == "failed"
    assert "turned off" in report["reproduction"]["off"]
    targets = http.get(f"{API}/targets").json()
    assert targets["items"] == [] and "turned off" in targets["reason"]


def test_nul_and_lone_surrogates_are_stored_safely(any_ctx):
    http, odd = client_of(any_ctx), "a\0b\ud800c\udfff"
    auth = bearer(token(any_ctx)) | {"Content-Type": "application/json"}

    def send(method, path, **fields):
        response = http.request(method, API + path, content=json.dumps(fields), headers=auth)
        assert response.is_success, response.text
        return response

    texts = dict.fromkeys(("kernel", "options", "title", "project"), odd)
    report = send("POST", "/reports", text=f"{build_log()}{odd}", headers={"a.h": odd}, **texts).json()
    path, issue = f"/reports/{report['id']}", f"/issues/{report['issue']['id']}"
    send("PATCH", path, add_text=odd)
    send("POST", f"{path}/disputes", note=odd)
    send("PUT", f"{issue}/title", title=odd)
    send("POST", f"{issue}/remedies", title=odd, detail=odd, command=odd)
    send("POST", f"{issue}/resolve", note=odd)
    assert http.get(f"{API}{path}/parts").json()["text"].endswith("ab\ufffdc\ufffd")
    for page in (API + path, API + issue, f"{API}/review", f"{API}{issue}/markdown", path, issue):
        assert "\ufffd" in http.get(page, headers=auth).text
    for name in ("q", "family", "driver", "project"):
        assert http.get(f"{API}/issues?{name}=yy%00zz%ED%A0%80").json()["items"] == []
    problem(http.get(f"{API}/reports/a%00b%ED%A0%80"), 404)
    problem(http.get(f"{API}/issues/{10**30}"), 404)
