"""Whatever goes wrong between the event and the comment, there is one comment and no lost event."""

import math
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from sqlalchemy import update

from app.store.schema.trackers import holds
from app.store.types import now
from tests.support.bot import BARE, QUICK, Site, post
from tests.support.github_world import Comment
from tests.support.server import eventually, serve


def test_a_redelivery_changes_nothing(site, github, repo):
    issue = repo.open(post())
    site.send(issue.opened, issue.opened)
    assert site.deliver(issue.opened) == "Already handled."
    site.send(issue.event("opened"))
    assert "TILE_SIZE" in issue.answer and len(github.writes) == 1
    assert site.report(issue)["issue"]["report_count"] == 1


def test_events_out_of_order_end_at_the_issues_present_state(site, github, repo):
    issue = repo.open(BARE)
    events = [issue.opened, issue.edit(post("OLD_NAME")), issue.edit(BARE), issue.say(post("NEW_NAME"))]
    for event in reversed(events):
        site.send(event)
    assert "NEW_NAME" in issue.answer and "OLD_NAME" not in issue.answer and len(github.writes) == 1


def test_an_event_that_comes_during_the_work_is_not_lost(site, github, repo):
    issue = repo.open(BARE)
    gate = github.stall("GET", "/contents/")
    site.deliver(issue.opened)
    eventually(lambda: github.asked("GET", "/contents/"))
    site.deliver(issue.say(post()))
    gate.set()
    site.settle()
    assert "TILE_SIZE" in issue.answer


@pytest.mark.parametrize("limit", ["403", "429", "reset"])
def test_a_rate_limit_is_waited_out_by_every_issue(site, github, repo, limit):
    headers = {"retry-after": 1}
    if limit == "reset":
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": math.ceil(time.time()) + 1}
    github.fail("POST", "/comments$", 429 if limit == "429" else 403, "Slow down", headers)
    first, second = repo.open(post("ONE")), repo.open(post("TWO"))
    site.send(first.opened, second.opened)
    assert "ONE" in first.answer and "TWO" in second.answer
    refused = github.writes[0]
    assert min(request.at for request in github.requests if request.at > refused.at) - refused.at >= 1


def test_a_secondary_limit_without_headers_pauses_for_a_minute(start, own_github):
    site, issue = start(own_github), own_github.repository().open(post())
    own_github.fail("POST", "/comments$", 403, "You have exceeded a secondary rate limit.")
    site.deliver(issue.opened)
    [entry] = eventually(lambda: [item for item in site.deliveries() if item["state"] == "retrying"])
    wait = datetime.fromisoformat(entry["next_attempt"]) - datetime.fromisoformat(entry["updated_at"])
    assert 50 < wait.total_seconds() <= 60 and "TILE_SIZE" in entry["body"]


def test_an_expired_token_is_renewed(site, github, repo):
    first, second = repo.open(post("ONE")), repo.open(post("TWO"))
    site.send(first.opened)
    github.forget()
    github.tokens.clear()
    site.send(second.opened)
    assert "TWO" in second.answer and len(github.asked("POST", "access_tokens")) == 1


def test_a_500_after_the_comment_was_made_does_not_double_it(site, github, repo):
    github.fail("POST", "/comments$", 500, done_anyway=True)
    issue = repo.open(post())
    site.send(issue.opened)
    assert "TILE_SIZE" in issue.answer and len(github.writes) == 1 and not site.deliveries(issue)


def test_its_comment_is_found_on_a_later_page(site, github, repo, monkeypatch):
    monkeypatch.setattr(github, "page_size", 2)
    github.fail("POST", "/comments$", 500, done_anyway=True)
    issue = repo.open(post())
    issue.comments += [Comment("reader", "Same here.") for _ in range(5)]
    site.send(issue.opened)
    assert len(issue.answers) == 1


def test_an_outage_is_retried_with_growing_waits(site, github, repo):
    github.fail("POST", "/comments$", 502, times=4)
    issue = repo.open(post())
    site.send(issue.opened)
    waits = [later.at - earlier.at for earlier, later in pairwise(github.writes)]
    assert len(issue.answers) == 1 and len(waits) == 4
    assert all(wait >= 0.05 * 2**number for number, wait in enumerate(waits))


def test_an_issue_deleted_before_the_work_gets_nothing(site, github, repo):
    issue = repo.open(post())
    issue.delete()
    site.send(issue.opened)
    assert not github.writes and not site.deliveries(issue) and site.report(issue) is None


def test_an_issue_deleted_while_posting_gets_nothing(site, github, repo):
    github.fail("POST", "/comments$", 410, "This issue was deleted")
    issue = repo.open(post())
    site.send(issue.opened)
    assert not issue.answers and not site.deliveries(issue) and site.report(issue) is None


def test_a_deleted_issue_leaves_the_site_and_other_comments(site, repo):
    first, second = repo.open(post()), repo.open(post())
    site.send(first.opened, second.opened)
    assert first.url in second.answer
    site.send(first.delete())
    site.send(first.event("opened"))
    assert site.report(first) is None and first.url not in second.answer


def test_a_deleted_report_leaves_no_name_of_its_repository(own_github, tmp_path, sqlite_url):
    repo = own_github.repository()
    on_github, on_site = repo.open(post("ONE")), repo.open(post("TWO"))
    with serve(tmp_path, **own_github.settings | QUICK | {"REPRODUCE": "off", "DATABASE_URL": sqlite_url}) as server:
        site = Site(server.http, server.token())
        site.send(on_github.opened, on_site.opened)
        site.send(on_github.delete())
        site.http.delete(f"/api/v1/reports/{site.report(on_site)['id']}", headers=site.auth).raise_for_status()
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"))) as database:
            assert not [row for row in database.iterdump() if repo.name in row]
        site.send(on_site.say("It still fails."))
        assert site.report(on_site)["project"] == repo.name and len(on_site.answers) == 1


def test_a_locked_issue_is_filed_and_answered_once_unlocked(site, github, repo):
    issue = repo.open(post())
    issue.locked = True
    site.send(issue.opened)
    assert not github.writes and not site.deliveries(issue) and site.report(issue)
    issue.locked = False
    site.send(issue.event("unlocked"))
    assert "TILE_SIZE" in issue.answer


@pytest.mark.parametrize("again", ["retry", "redelivery"])
def test_a_refusal_is_shown_to_a_maintainer_and_can_be_tried_again(site, github, repo, again):
    github.fail("POST", "/comments$", 403, "Unable to create comment because issue is locked.")
    issue = repo.open(post())
    site.send(issue.opened)
    [failure] = site.deliveries(issue)
    assert (failure["state"], failure["events"], issue.answers) == ("failed", ["issues.opened"], [])
    assert "issue is locked" in failure["error"] and "TILE_SIZE" in failure["body"]
    assert site.http.get("/api/v1/deliveries").status_code == 401
    assert site.http.post(f"/api/v1/deliveries/{failure['id']}/retry").status_code == 401
    site.retry(failure) if again == "retry" else site.send(issue.opened)
    assert issue.answer == failure["body"] and not site.deliveries(issue)


def test_a_renamed_repository_keeps_its_report_and_comment(site, github, repo):
    issue = repo.open(BARE)
    site.send(issue.opened)
    late, report = issue.say(post()), site.report(issue)
    repo.name += "-renamed"
    github.repositories[repo.name] = repo
    site.send(late)
    assert "TILE_SIZE" in issue.answer and site.report(issue)["id"] == report["id"]


def test_an_issue_moved_to_a_repository_that_is_not_served_is_left_alone(site, github, repo):
    issue = repo.open(post())
    issue.moved_to = github.repository("strangers/code").open(post())
    site.send(issue.opened)
    assert not github.writes and not site.deliveries(issue) and site.report(issue.moved_to) is None


def test_a_doubled_comment_is_mended_and_a_deleted_one_stays_deleted(site, repo):
    issue = repo.open(post())
    site.send(issue.opened)
    issue.comments.append(Comment(issue.comments[0].login, issue.answer))
    site.send(issue.say("Any news?"))
    assert len(issue.answers) == 1
    issue.comments.clear()
    site.send(issue.say("Hello?"))
    assert not issue.answers


def test_writes_are_spaced(start, own_github):
    site, repo = start(own_github, BOT_WRITE_SECONDS=0.3), own_github.repository()
    site.send(*(repo.open(post(name)).opened for name in ("ONE", "TWO", "THREE")))
    waits = [later.at - earlier.at for earlier, later in pairwise(own_github.writes)]
    assert len(waits) == 2 and min(waits) >= 0.3


def test_killing_the_service_before_or_while_it_posts_loses_and_doubles_nothing(own_github, tmp_path, sqlite_url):
    settings = own_github.settings | QUICK | {"BOT_LEASE_SECONDS": 1, "REPRODUCE": "off", "DATABASE_URL": sqlite_url}
    repo = own_github.repository()
    posting, waiting = repo.open(post("ONE")), repo.open(post("TWO"))
    own_github.stall("POST", "/comments$")
    with serve(tmp_path, **settings) as server:
        site = Site(server.http, server.token())
        site.deliver(posting.opened)
        eventually(lambda: posting.answers)
        assert site.deliver(waiting.opened) == "Queued."  # At once, though GitHub hangs.
        server.kill()
    assert not waiting.answers
    with serve(tmp_path, **settings) as server:
        Site(server.http, server.token()).settle()
    assert "ONE" in posting.answer and "TWO" in waiting.answer and len(own_github.writes) == 2


def test_several_web_processes_never_double_a_comment(start, own_github, database_url):
    sites = [start(own_github, DATABASE_URL=database_url) for _ in range(3)]
    issues = [own_github.repository().open(post(f"NAME_{letter}")) for letter in "ABCDEF"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda site: [site.deliver(issue.event("opened")) for issue in issues], sites))
    sites[0].settle()
    assert [len(issue.answers) for issue in issues] == [1] * 6 and len(own_github.writes) == 6
    assert all(sites[0].report(issue) for issue in issues)


def test_a_process_that_lost_its_lease_does_not_write(start, own_github):
    site, issue = start(own_github), own_github.repository().open(post())
    gate = own_github.stall("GET", "/contents/")
    site.deliver(issue.opened)
    eventually(lambda: own_github.asked("GET", "/contents/"))
    with site.http.ctx.database.write() as connection:
        connection.execute(update(holds).values(holder="another", until=now() + timedelta(seconds=1)))
    taken = time.monotonic()
    gate.set()
    site.settle()
    [write] = own_github.writes
    assert write.at - taken > 0.9 and len(own_github.asked("GET", "/issues/1$")) == 2
