import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import event

from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES
from app.services.access import Caller
from app.services.curation import merge
from app.services.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, Unauthenticated
from app.services.issues import queries
from app.services.reports import from_build
from app.services.reports.amend import amend, put_by_url
from app.services.reports.inputs import Amendment, Patterns, Submission
from app.services.reports.queries import delete_report, find_by_url, get_report, report_page, report_parts
from app.services.reports.submit import submit
from tests.support.pastes import (
    BOT,
    HEALTHY,
    JIRA,
    KERNEL,
    MAINTAINER,
    STRANGER,
    assert_consistent,
    collision,
    everything,
    family,
    holder,
    issue_of,
    listed,
    oddity,
    send,
)


def test_a_report_reads_back_as_it_was_answered(any_ctx):
    sent = send(any_ctx, collision(), title="It  fails\n", url="https://example.org/1", project="Owner/Name")
    assert sent.diagnosis.findings[0].family == "macro-collision"
    assert (sent.title, sent.project, sent.issue.report_count) == ("It fails", "Owner/Name", 1)
    assert "`dim`" in sent.issue.title
    assert get_report(any_ctx, holder(sent), sent.id) == replace(sent, edit_token=None)
    assert not get_report(any_ctx, STRANGER, sent.id).can_edit


def test_twenty_reports_at_once_make_one_issue(make_ctx, database_url):
    contexts, start = [make_ctx(database_url=database_url) for _ in range(4)], threading.Barrier(20)

    def submit(seed):
        start.wait()
        return send(contexts[seed % 4], collision(seed=seed))

    with ThreadPoolExecutor(20) as pool:
        sent = list(pool.map(submit, range(20)))
    assert {report.issue.id for report in sent} == {1}
    assert sorted(report.issue.report_count for report in sent) == list(range(1, 21))
    assert send(contexts[0], collision("x")).issue.id == 2
    assert_consistent(contexts[0])


def test_a_kernels_bug_is_its_projects_and_similar_elsewhere(any_ctx):
    first, again, elsewhere = (send(any_ctx, collision(), project=name) for name in ("a/b", "A/B", "c/d"))
    assert first.issue.id == again.issue.id != elsewhere.issue.id
    assert elsewhere.similar[0].issue.id == first.issue.id
    assert "same fingerprint" in elsewhere.similar[0].reason


@pytest.mark.parametrize(("stage", "shared"), [("toolchain", True), ("platform", True), ("host", False)])
def test_a_drivers_bug_is_everyones(any_ctx, stage, shared):
    patterns = Patterns([family("widget", "frobnicator", stage=stage)], "test")
    one, other = (send(any_ctx, oddity(), BOT, project=name, patterns=patterns) for name in ("a/b", "c/d"))
    assert (one.issue.id == other.issue.id) is shared


def test_without_a_fingerprint_a_report_stands_alone(any_ctx):
    assert send(any_ctx, HEALTHY).issue is None
    assert send(any_ctx, kernel=KERNEL).has_kernel
    assert listed(any_ctx) == []


def test_a_duplicate_costs_few_statements(any_ctx):
    send(any_ctx, collision("x"))
    send(any_ctx, collision())
    statements = []
    event.listen(any_ctx.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    send(any_ctx, collision(seed=1))
    assert len(statements) <= 10  # One counts its deciding line, and on SQLite one sizes the disk's reserve.


@pytest.mark.parametrize(
    ("fields", "error", "field"),
    [
        ({}, Invalid, "text"),
        ({"text": " \n", "kernel": "\n"}, Invalid, "text"),
        ({"text": "\x01\x02\x03" * 50}, Invalid, "text"),
        ({"text": "x", "kernel": "\x01\x02\x03" * 50}, Invalid, "kernel"),
        ({"text": "x" * (MAX_TEXT_BYTES + 1)}, TooLarge, "text"),
        ({"kernel": "x" * (MAX_KERNEL_BYTES + 1)}, TooLarge, "kernel"),
        ({"text": "x", "url": "javascript:alert(1)"}, Invalid, "url"),
        ({"text": "x", "url": "http://[oops"}, Invalid, "url"),
        ({"text": "x", "title": "t" * 301}, Invalid, "title"),
        ({"kernel": KERNEL, "headers": {"/etc/a.h": "int a;"}}, Invalid, "headers"),
    ],
)
def test_bad_input_names_its_field(ctx, fields, error, field):
    with pytest.raises(error) as caught:
        send(ctx, **fields)
    assert caught.value.field == field


def test_only_the_bot_names_a_private_repository(ctx):
    with pytest.raises(Forbidden):
        send(ctx, collision(), JIRA, project="a/b", private_repository=True)
    mine = send(ctx, collision(), project="a/b")
    with pytest.raises(Forbidden):
        amend(ctx, holder(mine), mine.id, Amendment(private_repository=True))


def test_odd_characters_are_stored_safely(any_ctx):
    odd = "a\0b\ud800c"
    sent = send(any_ctx, oddity(f"{odd} went wrong"), title=odd, project=odd, options=odd, kernel=KERNEL + odd)
    page = report_page(any_ctx, STRANGER, sent.id)
    assert page.report.title == "a\ufffdb\ufffdc"
    assert "\ud800" not in repr(page).encode().decode("unicode_escape")
    with pytest.raises(NotFound):
        get_report(any_ctx, STRANGER, odd)


def test_secrets_are_redacted_before_they_are_stored(any_ctx):
    token = "ghp_" + "a1B2" * 9
    url = f"https://me:hunter2@example.org/1?token={token}"
    sent = send(any_ctx, f"{collision()}token {token}\n-I /home/zaphod/x -DT={token}\n", title=token, url=url)
    stored = everything(any_ctx)
    assert [word for word in (token, "hunter2", "zaphod", sent.edit_token) if word in stored] == []
    assert sent.source_url.startswith("https://example.org/1?token=")


def test_a_report_grows_and_is_grouped_again(any_ctx):
    first, bare = send(any_ctx, collision()), send(any_ctx, HEALTHY)
    grown = amend(any_ctx, holder(bare), bare.id, Amendment(add_text=collision(seed=1), kernel=KERNEL))
    assert (grown.issue.id, grown.issue.report_count, grown.has_kernel) == (first.issue.id, 2, True)
    assert report_parts(any_ctx, STRANGER, bare.id).text == HEALTHY + collision(seed=1)
    replaced = amend(any_ctx, holder(bare), bare.id, Amendment(text=collision("x"), kernel=""))
    assert (replaced.issue.report_count, replaced.has_kernel, issue_of(any_ctx, first).report_count) == (1, False, 1)
    with pytest.raises(Invalid, match="empty"):
        amend(any_ctx, holder(bare), bare.id, Amendment(text=""))
    assert_consistent(any_ctx)


def test_additions_at_once_are_all_kept(any_ctx):
    sent = send(any_ctx, collision())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: amend(any_ctx, holder(sent), sent.id, Amendment(add_text=f"part {n}")), range(4)))
    text = report_parts(any_ctx, STRANGER, sent.id).text
    assert [text.count(f"part {n}") for n in range(4)] == [1, 1, 1, 1]


def test_a_pinned_report_stays_when_it_changes(any_ctx):
    first, second = send(any_ctx, collision()), send(any_ctx, collision())
    new = merge.split(any_ctx, MAINTAINER, first.issue.id, [second.id])
    assert amend(any_ctx, holder(second), second.id, Amendment(text=collision("x"))).issue.id == new.id


def test_only_the_submitter_or_a_maintainer_changes_a_report(any_ctx):
    sent, other = send(any_ctx, collision(), JIRA), send(any_ctx, collision())
    refused = [(STRANGER, Unauthenticated), (holder(other), Forbidden), (replace(JIRA, name="bugzilla"), Forbidden)]
    for caller, error in refused:
        with pytest.raises(error):
            amend(any_ctx, caller, sent.id, Amendment(title="x"))
        with pytest.raises(error):
            delete_report(any_ctx, caller, sent.id)
    for number, caller in enumerate((JIRA, MAINTAINER, holder(sent))):
        assert amend(any_ctx, caller, sent.id, Amendment(title=f"t{number}")).title == f"t{number}"


def test_a_deleted_report_leaves_no_word_behind(any_ctx):
    sent = send(any_ctx, oddity("the zanzibar gadget melted"), title="quuxtitle", project="hushproject")
    delete_report(any_ctx, holder(sent), sent.id)
    with pytest.raises(NotFound):
        get_report(any_ctx, STRANGER, sent.id)
    assert [word for word in ("zanzibar", "quuxtitle", sent.id) if word in everything(any_ctx)] == []
    page = queries.get(any_ctx, STRANGER, sent.issue.id)
    assert (page.issue.report_count, "hushproject" in repr(page), listed(any_ctx)) == (0, False, [])
    again = send(any_ctx, oddity("the zanzibar gadget melted"), project="hushproject")
    assert (again.issue.id, again.issue.title) == (sent.issue.id, sent.issue.title)


def test_an_issue_is_described_by_the_reports_that_remain(any_ctx):
    first, second = send(any_ctx, collision(), title="aardvark"), send(any_ctx, collision(seed=1))
    delete_report(any_ctx, holder(first), first.id)
    assert listed(any_ctx, q="aardvark") == []
    assert queries.get(any_ctx, STRANGER, second.issue.id).sample_report_id == second.id
    assert_consistent(any_ctx)


def test_an_idempotency_key_makes_one_report(any_ctx):
    def keyed(caller=JIRA, text=None):
        return submit(any_ctx, caller, Submission(text or collision(), reproduce=False), idempotency_key="k")

    with ThreadPoolExecutor(6) as pool:
        sent = list(pool.map(lambda _: keyed(), range(6)))
    assert len({report.id for report in sent}) == 1
    assert sum(report.edit_token is not None for report in sent) == 1
    with pytest.raises(Conflict):
        keyed(text=collision("x"))
    assert keyed(replace(JIRA, name="other")).id != sent[0].id
    assert keyed(STRANGER).id == keyed(STRANGER).id != keyed(Caller(), collision("x")).id


def test_a_report_is_found_and_updated_by_its_url(any_ctx):
    url = "https://jira.example.org/browse/GPU-1"
    send(any_ctx, collision("x"), url=url)
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: put_by_url(any_ctx, JIRA, Submission(HEALTHY, url=url, private=True)), range(4)))
    updated = put_by_url(any_ctx, JIRA, Submission(collision(), url=url, reproduce=False))
    assert {report.id for report in made} == {updated.id}
    assert (updated.private, updated.family, updated.edit_token) == (True, "macro-collision", None)
    for caller in (JIRA, MAINTAINER):
        assert [report.id for report in find_by_url(any_ctx, caller, f" {url} ")] == [updated.id]
    assert find_by_url(any_ctx, replace(JIRA, name="other"), url) == []
    with pytest.raises(Unauthenticated):
        find_by_url(any_ctx, STRANGER, url)


def learn(ctx, report, log):
    with ctx.database.write() as connection:
        return from_build.learn(ctx, connection, report.id, log)


@pytest.mark.parametrize("text", [None, HEALTHY, "clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE (-11)\n"])
def test_a_workers_log_decides_when_the_paste_shows_no_cause(any_ctx, text):
    sent = send(any_ctx, text, kernel=KERNEL)
    assert learn(any_ctx, sent, collision())
    page = report_page(any_ctx, STRANGER, sent.id)
    assert (page.report.family, page.report.from_build, page.report.issue.report_count) == ("macro-collision", True, 1)
    assert page.report.driver is None
    assert [line.number for part in page.build_log for line in part.lines if line.mark == "deciding"] == [4]
    assert not [line for part in page.log for line in part.lines if line.mark]
    assert amend(any_ctx, holder(sent), sent.id, Amendment(title="x")).from_build
    assert not amend(any_ctx, holder(sent), sent.id, Amendment(kernel=KERNEL * 2, reproduce=False)).from_build
    assert_consistent(any_ctx)


def test_a_paste_that_shows_a_cause_keeps_it(any_ctx):
    sent = send(any_ctx, collision(), kernel=KERNEL)
    assert not learn(any_ctx, sent, collision("x"))
    assert get_report(any_ctx, STRANGER, sent.id).diagnosis == sent.diagnosis


def test_a_cause_that_is_pasted_later_replaces_the_workers(any_ctx):
    sent = send(any_ctx, kernel=KERNEL)
    learn(any_ctx, sent, collision("x"))
    grown = amend(any_ctx, holder(sent), sent.id, Amendment(add_text=collision(), reproduce=False))
    assert (grown.from_build, grown.diagnosis.identity) == (False, {"macro": "dim"})
