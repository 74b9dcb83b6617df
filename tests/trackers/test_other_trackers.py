"""The scripts of docs/other-trackers.md, run as they stand against cltriage and local trackers."""

import base64
import os
import re
import subprocess

import pytest

from tests.support import needs
from tests.support.bot import BARE, FEATURE_REQUEST, HOSTILE, assert_harmless, log
from tests.support.fake_server import Answer, FakeServer, route

PAGE = (needs.ROOT / "docs/other-trackers.md").read_text("utf-8")
JIRA, BUGZILLA, ANY = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


class FakeJira(FakeServer):
    description = None
    is_public = True

    def __init__(self):
        super().__init__()
        self.comments = [{"id": "1", "author": {"accountId": "someone"}, "body": "Same here."}]

    def admit(self, request):
        if "authorization" not in request.headers:
            assert request.method == "GET"
            raise Answer(200, {"key": "GPU-7"}) if self.is_public else Answer(404, {"errorMessages": ["Not found"]})
        assert request.headers["authorization"] == f"Basic {base64.b64encode(b'bot@example.org:key').decode()}"

    @route("GET", "/rest/api/2/myself")
    def myself(self, request):
        return Answer(200, {"accountId": "bot"})

    @route("GET", "/rest/api/2/issue/GPU-7")
    def issue(self, request):
        return Answer(
            200, {"fields": {"summary": "No luck", "description": self.description, "project": {"key": "GPU"}}}
        )

    @route("GET", "/rest/api/2/issue/GPU-7/comment")
    def list_comments(self, request):
        return Answer(200, {"comments": self.comments})

    @route("POST", "/rest/api/2/issue/GPU-7/comment")
    def add_comment(self, request):
        self.comments.append({"id": "2", "author": {"accountId": "bot"}, "body": request.json["body"]})
        return Answer(201, self.comments[-1])

    @route("PUT", "/rest/api/2/issue/GPU-7/comment/2")
    def edit_comment(self, request):
        self.comments[1]["body"] = request.json["body"]
        return Answer(200, self.comments[1])


class FakeBugzilla(FakeServer):
    def __init__(self, description):
        super().__init__()
        self.texts = [description]

    @route("GET", "/rest/bug/7/comment")
    def list_comments(self, request):
        return Answer(200, {"bugs": {"7": {"comments": [{"count": n, "text": t} for n, t in enumerate(self.texts)]}}})

    @route("POST", "/rest/bug/7/comment")
    def add_comment(self, request):
        assert request.json["api_key"] == "key" and request.headers["content-type"] == "application/json"
        self.texts.append(request.json["comment"])
        return Answer(201, {"id": len(self.texts)})


@pytest.fixture
def run(site, server, tmp_path):
    needs.program("curl"), needs.program("jq")
    given = {"CLTRIAGE": server.url, "TOKEN": server.token("submit"), "no_proxy": "127.0.0.1"}

    def run(script, *, succeeds=True, **values):
        done = subprocess.run(
            ["sh", "-c", script], env=os.environ | given | values, cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout

    return run


def test_jira_keeps_one_comment_in_wiki_markup(run, site, stack):
    jira = stack.enter_context(FakeJira())
    for jira.description, count in (
        (FEATURE_REQUEST, 1),
        (BARE, 2),
        (f"{{noformat}}\n{log('JIRA_NAME')}{{noformat}}", 2),
    ):
        run(JIRA, JIRA=jira.url, JIRA_LOGIN="bot@example.org:key", KEY="GPU-7")
        assert len(jira.comments) == count
    body = jira.comments[1]["body"]
    assert body.startswith("*Cause:*") and r"{{JIRA\_NAME}}" in body and "{noformat}\n/tmp/" in body
    assert len(site.get("/reports", url=f"{jira.url}/browse/GPU-7")["items"]) == 1


@pytest.mark.parametrize("is_public", [True, False])
def test_a_jira_issue_that_strangers_cannot_read_is_a_private_report(run, site, stack, is_public):
    jira, gateway = stack.enter_context(FakeJira()), stack.enter_context(FakeJira())
    jira.is_public, gateway.description = is_public, log("JIRA_SECRET")
    run(JIRA, JIRA=jira.url, JIRA_API=gateway.url, JIRA_LOGIN="bot@example.org:key", KEY="GPU-7")
    [report] = site.get("/reports", url=f"{jira.url}/browse/GPU-7")["items"]
    assert report["private"] is not is_public and len(gateway.comments) == 2


def test_bugzilla_is_answered_once_in_plain_text_even_after_a_failure(run, site, stack):
    bugzilla = stack.enter_context(FakeBugzilla(log("BUGZILLA_NAME")))
    bugzilla.fail("POST", "/comment", 500)
    for succeeds in (False, True, True):
        run(BUGZILLA, succeeds=succeeds, BUGZILLA=bugzilla.url, BUGZILLA_KEY="key", BUG="7")
    _, comment = bugzilla.texts
    assert comment.startswith("Cause:") and "BUGZILLA_NAME" in comment and "**" not in comment
    assert len(site.get("/reports", url=f"{bugzilla.url}/show_bug.cgi?id=7")["items"]) == 1


def test_any_tracker_gets_markdown_that_names_the_earlier_bug(run, tmp_path):
    (tmp_path / "build.log").write_text(
        f"clBuildProgram: -11\n<kernel>:1:10: fatal error: '{HOSTILE}' file not found\n"
    )
    run(ANY, URL="https://bugs.example.org/t?id=1&view=all")
    comment = run(ANY, URL="https://bugs.example.org/t?id=2&view=all")
    assert "@octocat" in comment and "(https://bugs.example.org/t?id=1&view=all)" in comment
    assert_harmless(comment, ["https://triage.example.org/", "https://bugs.example.org/t?id=1"])
