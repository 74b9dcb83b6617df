"""The bot on GitLab."""

import base64
import hmac
import json

import pytest

from app.services import bot
from app.services.bot import recheck
from tests.support.bot import BARE, HOSTILE, assert_harmless, log, post
from tests.support.server import eventually


@pytest.fixture
def site(start, gitlab):
    return start(gitlab)


def test_one_note_grows_from_a_request_to_a_diagnosis(site, gitlab):
    gitlab.files[".gitlab/cltriage.yml"] = "get-log: Set `DEBUG=1`.\nlabels: {needs-info: more, diagnosed: OpenCL}"
    first, issue = gitlab.open(post()), gitlab.open(BARE)
    for text in ("changed the title", "added a label", "mentioned in a commit"):
        issue.add_note(text, "reporter", system=True)
    opened = issue.event()
    site.send(first.event(), opened, opened)
    assert "Set `DEBUG=1`." in issue.answer and issue.labels == {"more"}
    site.send(issue.say(gitlab.attach("build.log", log().encode())))
    assert "TILE_SIZE" in issue.answer and f"[#1]({first.url})" in issue.answer and issue.labels == {"OpenCL"}
    assert site.deliver(opened) == "Already handled."
    assert bot.check(site.http.ctx)[0][:2] == ("gitlab", True)


def test_a_log_line_never_runs_a_quick_action(site, gitlab):
    gitlab.files[".github/cltriage.yml"] = "patterns: [{id: own, match: '(?P<what>/close.*)', cause: '{what}'}]"
    issue = gitlab.open(f"````\n/close {HOSTILE}\n````")
    site.send(issue.event())
    issue.description = "```\n/close\r/label ~bug\n```"
    site.send(issue.event("update", ["description"]))
    assert len(gitlab.writes) == 2 and not issue.quick_actions
    for write in gitlab.writes:
        assert "/close" in write.json["body"]
        assert_harmless(write.json["body"], ["https://triage.example.org/"])


def test_a_500_after_the_note_was_made_and_a_429_leave_one_note(site, gitlab):
    gitlab.fail("GET", "/notes$", 429, headers={"retry-after": 1})
    gitlab.fail("POST", "/notes$", 500, done_anyway=True)
    issue = gitlab.open(post())
    site.send(issue.event())
    assert len(issue.answers) == len(gitlab.writes) == 1 and not site.deliveries()


def test_an_internal_note_is_never_read_but_may_command(site, gitlab):
    issue = gitlab.open(BARE)
    issue.say(post("INTERNAL_NAME"), internal=True)
    site.send(issue.event(), issue.say("/cltriage wrong", "guest"))
    parts = site.get(f"/reports/{site.report(issue)['id']}/parts")
    assert "INTERNAL_NAME" not in issue.answer + parts["text"] and "withdrawn" not in issue.answer
    site.send(issue.say("/cltriage wrong", "maintainer", internal=True))
    assert "withdrawn" in issue.answer


def test_a_confidential_issue_is_private_and_named_nowhere(site, gitlab):
    hidden, public = gitlab.open(post(), confidential=True), gitlab.open(post())
    site.send(hidden.event(), public.event())
    site.send(public.say("/cltriage duplicate #1", "maintainer"))
    assert "TILE_SIZE" in hidden.answer and site.report(hidden)["private"]
    assert hidden.url not in public.answer and site.report(public)["issue"]["report_count"] == 1


def test_an_issue_that_becomes_confidential_leaves_the_public_pages(site, gitlab):
    first, second = gitlab.open(post()), gitlab.open(post())
    site.send(first.event(), second.event())
    known = site.report(first)["id"]
    first.confidential = True
    site.send(first.event("update", ["confidential"]))
    assert site.report(first)["private"] and first.url not in second.answer
    assert site.http.get(f"/api/v1/reports/{known}").status_code == 404


@pytest.mark.parametrize(
    "change",
    [
        lambda gitlab: gitlab.issues.pop(1),
        lambda gitlab: setattr(gitlab.issues[1], "confidential", True),
        lambda gitlab: setattr(gitlab, "visibility", "private"),
        lambda gitlab: setattr(gitlab, "visibility", None),
    ],
    ids=["deleted", "confidential", "private project", "deleted project"],
)
def test_an_issue_that_is_hidden_without_an_event_leaves_the_public_pages(start, gitlab, change):
    site, issue = start(gitlab, GITLAB_RECHECK_SECONDS="1"), gitlab.open(post())
    site.send(issue.event())
    address = f"/api/v1/reports/{site.report(issue)['id']}"
    recheck.recheck(site.http.ctx)
    assert not site.deliveries() and site.http.get(address).status_code == 200
    change(gitlab)
    assert eventually(lambda: site.http.get(address).status_code == 404)


def test_doctor_wants_the_confidential_triggers_where_the_token_sees_the_hook(site, gitlab):
    assert "check by hand" in bot.check(site.http.ctx)[0][2]
    gitlab.hooks = [{"url": "https://triage.example.org/webhooks/gitlab", "issues_events": True, "note_events": True}]
    _, works, detail = bot.check(site.http.ctx)[0]
    assert not works and "confidential issues" in detail
    gitlab.hooks[0] |= {"confidential_issues_events": True, "confidential_note_events": True}
    _, works, detail = bot.check(site.http.ctx)[0]
    assert works and "by hand" not in detail


@pytest.mark.parametrize(("visibility", "access"), [("internal", "enabled"), ("public", "private")])
def test_a_project_whose_issues_are_not_public_has_private_reports(site, gitlab, visibility, access):
    gitlab.visibility, gitlab.issues_access = visibility, access
    first, second = gitlab.open(post()), gitlab.open(post())
    site.send(first.event(), second.event())
    assert site.report(second)["private"] and first.url in second.answer
    assert site.http.get("/api/v1/issues").json()["items"] == []


def test_what_is_refused_or_ignored(site, gitlab):
    request = gitlab.open(post()).event()
    assert site.http.post(**request | {"headers": {"x-gitlab-token": "guess"}}).status_code == 401
    assert site.http.post(**request | {"headers": {}}).status_code == 401
    assert site.deliver(request | {"json": {"object_kind": "push"}}).startswith("Ignored")
    deleted = gitlab.open(post())
    site.send(gitlab.open(post(), login="renovate-bot").event())
    del gitlab.issues[deleted.iid]
    site.send(deleted.event())
    gitlab.path = "other/project"
    assert "CLTRIAGE_GITLAB_PROJECTS" in site.deliver(gitlab.open(post()).event())
    assert not gitlab.writes and not site.deliveries()


def test_a_signing_token(start, gitlab):
    site = start(gitlab, GITLAB_WEBHOOK_SECRET=f"whsec_{base64.b64encode(b'a key').decode()}")
    issue = gitlab.open(post())
    body = json.dumps(issue.event()["json"]).encode()
    signature = base64.b64encode(hmac.digest(b"a key", b"id-1.1700000000." + body, "sha256")).decode()
    headers = {"webhook-id": "id-1", "webhook-timestamp": "1700000000", "webhook-signature": f"v1,old v1,{signature}"}
    assert site.http.post("/webhooks/gitlab", content=body + b" ", headers=headers).status_code == 401
    site.send({"url": "/webhooks/gitlab", "content": body, "headers": headers})
    assert "TILE_SIZE" in issue.answer
