"""`cltriage github setup` and `backfill`."""

import html
import json
import re
import shlex
import subprocess

import httpx
import pytest

from app.cli import main
from app.settings import SettingsError, from_env
from app.trackers.settings import TrackerSettings
from tests.support import needs
from tests.support.bot import BARE, FEATURE_REQUEST, post
from tests.support.fake_github import MANIFEST_CODE, FakeGitHub
from tests.support.github_world import MAINTAINER


@pytest.fixture
def github(stack, monkeypatch, sqlite_url):
    github = stack.enter_context(FakeGitHub("app"))
    for name, value in (github.settings | {"DATABASE_URL": sqlite_url, "BOT_RETRY_SECONDS": "0.05"}).items():
        monkeypatch.setenv(f"CLTRIAGE_{name}", value)
    return github


def test_setup_makes_an_app_whose_settings_run_the_bot(github, start, stack, tmp_path):
    command = [needs.CLTRIAGE, "github", "setup", "--url", "https://triage.example.org/", "--org", "acme"]
    process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    address = next(line.strip() for line in process.stdout if "127.0.0.1" in line)
    page = httpx.get(address).text
    action, manifest = (html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value"))
    manifest, state = json.loads(manifest), httpx.URL(action).params["state"]
    assert action.startswith(f"{github.url}/organizations/acme/settings/apps/new?")
    assert manifest["hook_attributes"] == {"url": "https://triage.example.org/webhooks/github"}
    assert manifest["default_permissions"] == {"issues": "write", "contents": "read", "metadata": "read"}
    assert manifest["default_events"] == ["issues", "issue_comment"]

    assert httpx.get(manifest["redirect_url"], params={"code": "planted", "state": "guess"}).status_code == 403
    httpx.get(manifest["redirect_url"], params={"code": MANIFEST_CODE, "state": state}).raise_for_status()
    said = process.stdout.read()
    assert process.wait() == 0 and "/installations/new" in said and "PRIVATE KEY" not in said

    file = tmp_path / "github-app.env"
    assert file.stat().st_mode & 0o077 == 0
    written = dict(word.removeprefix("CLTRIAGE_").split("=", 1) for word in shlex.split(file.read_text()))
    assert written.keys() >= github.settings.keys()
    issue = github.repository().open(post())
    start(github, **written).send(issue.opened)
    assert "TILE_SIZE" in issue.answer


def test_setup_never_overwrites_a_key_and_needs_an_address(github, tmp_path, capsys):
    file = tmp_path / "app.env"
    assert main(["github", "setup", "--output", str(file)]) == 2 and not file.exists()
    file.write_text("the only key")
    assert main(["github", "setup", "--url", "https://triage.example.org", "--output", str(file)]) == 2
    errors = capsys.readouterr().err
    assert file.read_text() == "the only key" and "--url" in errors and "--output" in errors


def test_backfill_imports_without_commenting_so_that_duplicates_work(github, start, capsys):
    github.page_size = 2
    repo = github.repository()
    fixed, idea, pull, in_comment = repo.open(post()), repo.open(FEATURE_REQUEST), repo.open(post()), repo.open(BARE)
    fixed.say("Fixed in 2.1.", MAINTAINER)
    fixed.close()
    pull.is_pull_request = True
    in_comment.say(post())
    github.fail("GET", "/issues/4/comments", 403, headers={"retry-after": 1})
    for _ in range(2):
        assert main(["github", "backfill", "acme/solver"]) == 0
        assert "Read 3 issues; 2 show an OpenCL failure" in capsys.readouterr().out
    site, issue = start(github), repo.open(post())
    site.send(issue.opened)
    assert re.findall(r"\[#(\d)\]", issue.answer) == ["1", "4"] and "Fixed in 2.1." in issue.answer
    assert len(github.writes) == 1 and site.report(idea) is None
    assert site.report(issue)["issue"]["report_count"] == 3 and site.report(fixed)["created_at"].startswith("2026-01")


def test_backfill_reads_past_the_hundredth_page(github, capsys):
    github.page_size, repo = 1, github.repository()
    for _ in range(101):
        repo.open(FEATURE_REQUEST).is_pull_request = True
    repo.open(post())
    assert main(["github", "backfill", "acme/solver"]) == 0
    assert "; 1 show" in capsys.readouterr().out


def test_backfill_makes_the_reports_of_a_repository_that_became_private_private(github, start):
    site, issue = start(github), github.repository().open(post())
    for issue.repository.private in (False, True):
        assert main(["github", "backfill", "acme/solver"]) == 0
        assert site.report(issue)["private"] is issue.repository.private
    assert site.http.get("/api/v1/issues").json()["items"] == []


@pytest.mark.parametrize(
    ("name", "key", "message"),
    [
        ("strangers/code", None, "not in CLTRIAGE_GITHUB_REPOS"),
        ("acme/missing", None, "not installed on acme/missing"),
        ("acme/solver", "not a key", "not a PEM private key"),
    ],
)
def test_backfill_says_what_is_wrong(github, monkeypatch, capsys, name, key, message):
    if key:
        monkeypatch.setenv("CLTRIAGE_GITHUB_APP_KEY", key)
    assert main(["github", "backfill", name]) == 2
    assert message in capsys.readouterr().err


def test_the_key_may_be_a_file(github, monkeypatch, tmp_path):
    (tmp_path / "key.pem").write_text(github.settings["GITHUB_APP_KEY"])
    monkeypatch.delenv("CLTRIAGE_GITHUB_APP_KEY")
    monkeypatch.setenv("CLTRIAGE_GITHUB_APP_KEY_FILE", str(tmp_path / "key.pem"))
    github.repository()
    assert main(["github", "backfill", "acme/solver"]) == 0


@pytest.mark.parametrize("name", ["CLTRIAGE_GITHUB_TOKEN", "CLTRIAGE_GITLAB_TOKEN"])
@pytest.mark.parametrize("token", ["“secret”", "secret…", "Bearer secret"])
def test_a_badly_copied_token_is_refused_without_showing_it(name, token):
    with pytest.raises(SettingsError, match=f"{name} holds") as refusal:
        from_env(TrackerSettings, {name: token})
    assert "secret" not in str(refusal.value)
