"""Reading and curating issues, and the catalogue, through the API."""

import pytest

from tests.support.api import API, build_log, problem, submit


@pytest.fixture
def call(http, maintainer):
    """Sends a maintainer's request that must succeed, and returns the reply's JSON."""

    def call(method, path, **body):
        response = http.request(method, API + path, json=body or None, headers=maintainer)
        assert response.is_success, response.text
        return response.json() if response.content else None

    return call


def issue_of(report):
    return f"/issues/{report['issue']['id']}"


def every(http, path, **params):
    page = http.get(API + path, params=params).json()
    return page["items"] + (every(http, path, **params | {"cursor": page["next"]}) if page["next"] else [])


def test_issues_are_searched_filtered_and_paged(http):
    for name, count in (("walrus", 3), ("narwhal", 1), ("beluga", 2)):
        for _ in range(count):
            last = submit(http, build_log(name), project="acme/arctic")
    assert [issue["report_count"] for issue in every(http, "/issues", project="acme/arctic", limit=1)] == [3, 2, 1]
    (found,) = every(http, "/issues", q="beluga", family="undeclared-identifier", stage="kernel")
    assert (found["id"], found["trend"][-1]) == (last["issue"]["id"], 2)
    reports = every(http, f"{issue_of(last)}/reports", limit=1)
    assert [len(reports), reports[0]["id"]] == [2, last["id"]]
    assert "cursor" in problem(http.get(f"{API}/issues?cursor=x"), 422)
    assert "count, recent" in problem(http.get(f"{API}/issues?sort=size"), 422)
    assert "`limit`" in problem(http.get(f"{API}/issues?limit=0"), 422)


def test_an_issue_shows_its_grouping_its_similar_issues_and_an_export(http):
    here, there = (submit(http, build_log("quokka"), project=project) for project in ("acme/one", "acme/two"))
    issue = http.get(API + issue_of(there)).json()
    assert issue.items() >= there["issue"].items()
    assert "quokka" in issue["grouping"][0]["facts"].values()
    assert issue["diagnosis"] == there["diagnosis"]
    assert issue["similar"] == there["similar"] == http.get(f"{API}{issue_of(there)}/similar").json()["items"]
    assert issue["similar"][0]["url"] == here["issue"]["url"] and issue["similar"][0]["reason"]
    export = http.get(f"{API}{issue_of(there)}/markdown")
    assert export.headers["content-type"] == "text/markdown; charset=utf-8"
    assert "quokka" in export.text


def test_merge_undo_split_and_duplicate(http, call):
    text = build_log()
    one, two, other = submit(http, text), submit(http, text), submit(http)
    assert call("POST", f"{issue_of(other)}/merge", into=one["issue"]["id"])["report_count"] == 3
    merged = call("GET", issue_of(other))
    assert merged["id"] == one["issue"]["id"]
    event = next(event for event in merged["history"] if event["undoable"])
    assert call("POST", f"{issue_of(one)}/history/{event['id']}/undo")["report_count"] == 2
    new = call("POST", f"{issue_of(one)}/split", reports=[two["id"]], newcomers="follow")
    assert submit(http, text)["issue"]["id"] == new["id"] != one["issue"]["id"]
    assert call("POST", f"/reports/{other['id']}/duplicate", of=two["id"])["id"] == new["id"]


def test_title_family_upstream_and_state(http, call):
    report = submit(http)
    issue = issue_of(report)
    assert call("PUT", f"{issue}/title", title="A better name")["title"] == "A better name"
    assert call("PUT", f"{issue}/family", family="syntax-error")["family"] == "syntax-error"
    assert call("PUT", f"{issue}/upstream", url="https://up.test/1")["upstream_url"] == "https://up.test/1"
    assert call("POST", f"{issue}/ignore")["state"] == "ignored"
    assert call("POST", f"{issue}/reopen")["state"] == "open"
    resolved = call("POST", f"{issue}/resolve", note="Declared it.", fixed_in="2.1", fixed_in_part="driver")
    assert (resolved["state"], resolved["fixed_in"], resolved["fixed_in_part"]) == ("resolved", "2.1", "driver")
    assert "2.1" in call("GET", f"/reports/{report['id']}")["standing"]["message"]


def test_the_next_reporter_sees_a_maintainers_remedy_first_and_votes_once(http, call):
    text = build_log()
    issue = issue_of(submit(http, text))
    key = call("POST", f"{issue}/remedies", title="Set the flag", command="solver --safe")["key"]
    report = submit(http, text)
    assert (report["remedies"][0]["key"], report["remedies"][0]["command"]) == (key, "solver --safe")
    for path in (f"/reports/{report['id']}", issue):
        assert http.post(f"{API}{path}/remedies/{key}/worked").json()["worked"] == 1
    edited = call("PUT", f"{issue}/remedies/{key}", title="Set both flags")
    assert (edited["title"], edited["worked"]) == ("Set both flags", 1)
    call("DELETE", f"{issue}/remedies/{key}")
    assert key not in [remedy["key"] for remedy in call("GET", issue)["remedies"]]


def test_a_dispute_fills_the_review_queue_until_it_is_dismissed(http, call):
    disputes = f"/reports/{submit(http)['id']}/disputes"
    assert http.post(API + disputes, json={"note": "It is the driver."}).status_code == 204
    (disputed,) = call("GET", "/review")["disputed"]
    assert disputed["latest"][0]["note"] == "It is the driver."
    call("DELETE", disputes)
    assert call("GET", "/review")["disputed"] == []


def test_every_family_and_status_can_be_looked_up(http):
    families = every(http, "/families")
    assert {family["id"] for family in families} == set(http.ctx.catalog.families)
    for family in families:
        assert http.get(f"{API}/families/{family['id']}").json().items() >= family.items()
    by_code, by_name = (http.get(f"{API}/statuses/{code}").json() for code in (-11, "cl_build_program_failure"))
    assert by_code == by_name
    assert "http://testserver/families/syntax-error" in [family["url"] for family in by_code["families"]]
    assert -11 in [status["code"] for status in every(http, "/statuses")]
    assert "no such family" in problem(http.get(f"{API}/families/none"), 404)
