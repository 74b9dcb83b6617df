"""From a submission to a reproduction: rounds, partial results, reduction, changes to the report."""

from dataclasses import replace

import pytest
from sqlalchemy import event, insert

from app.services.access import Caller
from app.services.errors import Conflict, Forbidden, Unauthenticated
from app.services.issues import queries
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment
from app.services.reports.queries import delete_report
from app.services.reproductions import requests, signals
from app.services.reproductions.rounds import rank
from app.store.schema import ledger
from tests.support.ledger import ALPHA, BETA, BUILDS, FAILS, Desk, kernel, rows, submitter
from worker.model import Build, Change, JobResult, Program, Progress, Reproduction

FIX = Change("Declare `gain`", ["undeclared-identifier"], Program(kernel(1)), "-a\n+b\n")
MENDED = replace(FAILS, changes=[FIX])
TABLES = ("reproductions", "reproduction_jobs", "open_reproductions", "open_jobs")


def test_a_report_with_nothing_to_build_never_touches_the_ledger(ctx):
    statements = []
    event.listen(ctx.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    report = Desk(ctx).submit(text="clGetPlatformIDs returned CL_PLATFORM_NOT_FOUND_KHR (-1001)")
    assert report.reproduction is None
    assert any("INSERT INTO reports" in statement for statement in statements)
    assert not [statement for statement in statements for table in TABLES if table in statement]


def test_results_show_as_they_arrive_and_a_fix_is_tried_on_the_other_targets(any_ctx):
    desk = Desk(any_ctx, (ALPHA, BETA))
    report = desk.submit(kernel())
    assert report.reproduction.state == "queued"
    alpha, beta = desk.work()
    assert (alpha.target, beta.target, alpha.job.program.source) == ("alpha", "beta", kernel())
    desk.tell(alpha, "alive")
    assert desk.result(report).state == "running"

    assert desk.answer(alpha, MENDED) == []
    partial = desk.result(report)
    assert [build.target for build in partial.builds] == ["alpha"]
    assert (partial.state, partial.pending, partial.fixes[0].proven_on) == ("running", [BETA], ["alpha"])

    [check] = desk.answer(beta, BUILDS)
    assert (check.target, check.job.candidates) == ("beta", {FIX.id: FIX.program})
    assert desk.result(report).state == "running"
    desk.answer(check, JobResult("builds", checks={FIX.id: False}))
    done = desk.result(report)
    assert (done.state, done.fixes[0].breaks) == ("done", ["beta"])
    assert rows(any_ctx, ledger.open_reproductions) == rows(any_ctx, ledger.open_jobs) == 0


def test_a_workers_log_diagnoses_and_groups_reports_that_show_no_cause(any_ctx):
    desk = Desk(any_ctx)
    told = []
    signals.subscribe(any_ctx, lambda _, report_id: told.append(report_id))
    first, second = desk.finish(FAILS, kernel(1)), desk.finish(FAILS, kernel(2))
    assert first.issue is None
    assert desk.report(first).diagnosis.findings[0].family == "undeclared-identifier"
    assert desk.report(first).issue.id == desk.report(second).issue.id
    assert told == [first.id, second.id]


def test_a_workers_log_does_not_overrule_the_paste(ctx):
    desk = Desk(ctx)
    report = desk.finish(FAILS, kernel(), text="<kernel>:3:9: error: expected ';' after expression")
    assert desk.report(report).diagnosis.findings[0].family == "syntax-error"


def test_an_issue_shows_its_best_reproduction(any_ctx):
    desk = Desk(any_ctx)
    results = (FAILS, replace(MENDED, verdict="reproduced"), replace(FAILS, verdict="reproduced"), BUILDS)
    made = [desk.finish(result, kernel(number), text=FAILS.log) for number, result in enumerate(results)]

    def best():
        return queries.get(any_ctx, Caller(), made[0].issue.id).reproduction_report_id

    assert best() == made[1].id
    delete_report(any_ctx, submitter(made[1]), made[1].id)
    assert best() == made[2].id
    amend(any_ctx, submitter(made[2]), made[2].id, Amendment(kernel=kernel(9)))
    assert best() == made[0].id


def test_a_changed_kernel_supersedes_the_jobs_under_way(any_ctx):
    desk = Desk(any_ctx)
    report = desk.submit(kernel(1))
    [old] = desk.work()
    amend(any_ctx, submitter(report), report.id, Amendment(kernel=kernel(2)))
    [new] = desk.work()
    desk.answer(old, FAILS)
    assert (new.job.program.source, desk.result(report).builds) == (kernel(2), [])
    desk.answer(new, BUILDS)
    assert [build.verdict for build in desk.result(report).builds] == ["builds"]


def test_a_change_that_leaves_the_build_alone_keeps_its_result(ctx):
    desk = Desk(ctx)
    report = desk.finish(FAILS, kernel(), text=FAILS.log)
    changed = amend(ctx, submitter(report), report.id, Amendment(add_text="It worked last week."))
    assert (changed.reproduction.state, desk.work()) == ("done", [])


def test_a_deleted_report_leaves_nothing_and_its_late_result_is_dropped(any_ctx):
    desk = Desk(any_ctx)
    report = desk.submit(kernel())
    [sent] = desk.work()
    delete_report(any_ctx, submitter(report), report.id)
    assert desk.answer(sent, FAILS) == []
    assert [rows(any_ctx, getattr(ledger, table)) for table in TABLES] == [0, 0, 0, 0]


def test_a_reduction_shows_its_progress_and_is_done_once(any_ctx):
    desk = Desk(any_ctx)
    report = desk.finish(FAILS, kernel())
    assert desk.report(report).reproduction.can_reduce
    asked = requests.request_reduction(any_ctx, submitter(report), report.id)
    assert asked.pending
    assert not asked.can_reduce
    [sent] = desk.work()
    assert sent.job.kind == "reduce"
    desk.tell(sent, "alive", Progress(7, 20, 47).to_dict())
    assert desk.result(report).progress == Progress(7, 20, 47)
    desk.answer(sent, replace(FAILS, reduced=Program("gain;")))
    again = requests.request_reduction(any_ctx, submitter(report), report.id)
    assert (again.state, again.result.reduced, again.result.progress, desk.work()) == ("done", "gain;", None, [])


@pytest.mark.parametrize("planned", [False, True])
def test_a_reduction_that_is_asked_for_early_follows_the_builds(ctx, planned):
    desk = Desk(ctx)
    report = desk.submit(kernel())
    sent = desk.work() if planned else []
    requests.request_reduction(ctx, submitter(report), report.id)
    [build] = sent + desk.work()
    assert [job.job.kind for job in desk.answer(build, FAILS)] == ["reduce"]


@pytest.mark.parametrize("ask", [requests.request_reduction, requests.retry])
def test_only_who_may_edit_a_report_may_ask_for_more_work(ctx, ask):
    desk = Desk(ctx)
    report = desk.finish(FAILS, kernel())
    with pytest.raises(Unauthenticated):
        ask(ctx, Caller(), report.id)
    with pytest.raises(Forbidden):
        ask(ctx, Caller(edit_token="another"), report.id)
    assert desk.work() == []
    assert ask(ctx, Caller.operator(), report.id).pending


def test_there_is_nothing_to_reduce_without_a_failing_kernel(ctx):
    desk = Desk(ctx)
    sound, bare = desk.finish(BUILDS, kernel()), desk.submit(text="clBuildProgram failed: -11")
    for report, words in ((sound, "nothing to reduce"), (bare, "no kernel")):
        with pytest.raises(Conflict, match=words):
            requests.request_reduction(ctx, submitter(report), report.id)


def test_a_fault_in_one_reproduction_ends_it_and_no_other(any_ctx):
    desk = Desk(any_ctx)
    spoilt, sound = desk.submit(kernel(1)), desk.submit(kernel(2))
    first, second = desk.work()
    desk.tell(first, "result", {"verdict": "fails", "changes": [7]})
    desk.answer(second, BUILDS)
    assert desk.result(spoilt).state == "failed"
    assert "The service failed" in desk.result(spoilt).summary
    assert desk.result(sound).state == "done"


def test_a_subscriber_that_fails_spoils_nothing(any_ctx):
    signals.subscribe(any_ctx, lambda connection, _: connection.execute(insert(ledger.open_jobs), {"id": None}))
    desk = Desk(any_ctx)
    assert desk.result(desk.finish(BUILDS, kernel())).state == "done"


def test_a_targets_own_limit_does_not_make_a_reproduction_an_issues_example():
    failed = Build("alpha", "pocl", False, "", "fp64-unsupported", "fails")
    assert rank(Reproduction("done", [failed])) is not None
    assert rank(Reproduction("done", [replace(failed, limitation="No double.")])) is None
