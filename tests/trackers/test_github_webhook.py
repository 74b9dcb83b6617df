"""Which deliveries are taken."""

import json
from urllib.parse import urlencode

import pytest

from app.services import bot
from app.settings import SettingsError, from_env
from app.trackers.errors import BadEvent
from app.trackers.github import events, hosts
from app.trackers.settings import TrackerSettings
from tests.support import needs
from tests.support.bot import post
from tests.support.fake_github import FakeGitHub
from tests.support.github_world import Delivery


def test_githubs_own_test_vector_is_accepted():
    headers = {"x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    with pytest.raises(BadEvent, match="not JSON"):
        events.receive(headers, b"Hello, World!", "It's a Secret to Everybody")


@pytest.mark.parametrize("fault", ["secret", "body", "absent", "sha1", "not ascii"])
def test_a_bad_signature_is_refused(site, github, repo, fault):
    request = (
        repo.open(post()).opened.request("another secret") if fault == "secret" else repo.open(post()).opened.request()
    )
    headers = request["headers"]
    if fault == "body":
        request["content"] += b" "
    elif fault == "not ascii":
        headers["x-hub-signature-256"] = "sha256=é".encode()
    elif fault != "secret":
        signature = headers.pop("x-hub-signature-256")
        headers |= {"x-hub-signature": signature} if fault == "sha1" else {}
    assert site.http.post(**request).status_code == 401
    site.settle()
    assert not github.requests


def test_without_a_secret_every_delivery_is_refused(start, own_github):
    site = start(own_github, GITHUB_WEBHOOK_SECRET="")
    reply = site.http.post(**own_github.repository().open(post()).opened.request(""))
    assert reply.status_code == 403 and "CLTRIAGE_GITHUB_WEBHOOK_SECRET" in reply.text
    assert site.http.post("/webhooks/gitlab", json={}, headers={"x-gitlab-token": ""}).status_code == 403
    assert bot.check(site.http.ctx) == [("github", False, "Set CLTRIAGE_GITHUB_WEBHOOK_SECRET.")]


def test_a_form_encoded_delivery_works(site, repo):
    issue = repo.open(post())
    request = issue.opened.request(body=urlencode({"payload": json.dumps(issue.opened.payload)}).encode())
    request["headers"]["content-type"] = "application/x-www-form-urlencoded"
    site.send(request)
    assert issue.answers


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b"[" * 100_000, b'{"action": "opened"}', b'{"action": "opened", "repository": {"id": true}}'],
    ids=lambda body: body[:20].decode(),
)
def test_a_signed_body_that_is_no_event_gets_a_clear_refusal(site, body):
    assert site.http.post(**Delivery("issues", {}).request(body=body)).status_code == 422


def test_only_allowed_repositories_are_served(site, github):
    for name in ("strangers/solver", "acme-fork/solver"):
        assert "CLTRIAGE_GITHUB_REPOS" in site.deliver(github.repository(name).open(post()).opened)
    site.settle()
    assert not github.requests


@pytest.mark.parametrize(
    ("file", "invites"),
    [
        ("issues.opened", True),
        ("issues.opened.empty-body", True),
        ("issues.edited", True),
        ("issue_comment.created", True),
        ("ping", None),
        ("installation.created", None),
    ],
)
def test_real_payloads(site, file, invites):
    name, payload = file.partition(".")[0], json.loads(needs.shared(f"webhooks/{file}.json").read_text())
    event = events.parse(name, payload, "guid")
    assert (event and event.invites) == invites
    assert event is None or (event.ref.repository, event.ref.number) == ("Codertocat/Hello-World", 1)
    assert site.deliver(Delivery(name, payload)).startswith("Ignored")


def test_a_dry_run_shows_the_comment_and_writes_nothing(start, own_github):
    site, repo = start(own_github, BOT_DRY_RUN="on"), own_github.repository()
    repo.project_file = "labels: {diagnosed: opencl}"
    site.send(repo.open(post()).opened, repo.open("A question.").opened)
    [shown] = site.deliveries()
    assert shown["state"] == "dry-run" and "TILE_SIZE" in shown["body"] and not own_github.writes


@pytest.mark.parametrize("account", ["token", "app", "actions"])
def test_enterprise_server_with_each_kind_of_account(start, stack, account):
    github = stack.enter_context(FakeGitHub(account, enterprise=True))
    site, issue = start(github), github.repository().open(github.attach("log.txt", post().encode()))
    site.send(issue.opened)
    site.send(issue.say("Still there."))
    assert "TILE_SIZE" in issue.answer
    [(name, works, detail)] = bot.check(site.http.ctx)
    assert (name, works) == ("github", True) and "acme/*" in detail


def test_the_owner_of_a_plain_token_is_answered_too(start, own_github):
    site, issue = start(own_github), own_github.repository().open(post(), login=own_github.login)
    site.send(issue.opened)
    assert site.deliver(issue.comment_event("created", issue.comments[0])).startswith("Ignored")
    site.send(issue.edit("Never mind."))
    assert "nothing to add" in issue.answer


def test_a_bad_token_is_a_visible_failure(start, own_github):
    site, issue = start(own_github, GITHUB_TOKEN="expired"), own_github.repository().open(post())
    site.send(issue.opened)
    [failure] = site.deliveries()
    assert failure["state"] == "failed" and "Bad credentials" in failure["error"]
    assert [works for _, works, _ in bot.check(site.http.ctx)] == [False, False]
    own_github.tokens.add("expired")
    site.retry(failure)
    assert len(issue.answers) == 1


def test_the_token_follows_no_redirect_to_another_host(site, github, repo, own_github):
    github.fail("GET", "/issues/1$", 301, headers={"location": f"{own_github.url}/repos/acme/solver/issues/1"})
    issue = repo.open(post())
    site.send(issue.opened)
    assert site.deliveries(issue)[0]["state"] == "failed" and not own_github.requests


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://git.example.org/api/v3/", "https://git.example.org"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
    ],
)
def test_the_site_of_an_api(api, web):
    assert hosts.web_url(api) == web


@pytest.mark.parametrize(
    ("name", "value"),
    [("GITHUB_REPOS", "acme"), ("GITHUB_REPOS", "*/*"), ("GITHUB_API_URL", "api.github.com"), ("GITHUB_APP_ID", "1")],
)
def test_a_setting_that_cannot_work_is_named(name, value):
    with pytest.raises(SettingsError, match=f"CLTRIAGE_{name}"):
        from_env(TrackerSettings, {f"CLTRIAGE_{name}": value})


def test_the_allow_list_ignores_case_and_spaces():
    settings = from_env(TrackerSettings, {"CLTRIAGE_GITHUB_REPOS": " Acme/Solver , labs/* "})
    served = [name for name in ("acme/solver", "acme/solver2", "LABS/x", "labs2/x") if settings.serves("github", name)]
    assert served == ["acme/solver", "LABS/x"] and not settings.serves("gitlab", "acme/solver")
