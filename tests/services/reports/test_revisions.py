"""A developer's loop: fail, apply the fix, build again."""

from dataclasses import replace

import pytest

from app.services.issues import regroup
from app.services.reports.amend import amend, put_by_url
from app.services.reports.inputs import Amendment, Submission
from app.services.reports.queries import report_parts
from app.services.reproductions import requests
from tests.support.ledger import ALPHA, BETA, BUILDS, FAILS, Desk, kernel, submitter
from tests.support.pastes import JIRA, MAINTAINER, STRANGER, collision, everything, listed, send
from worker.model import JobResult, Program

USES_DIM = "__kernel void k(__global int *a) { a[0] = dim; }\n"
RENAMED = {"kernel": USES_DIM.replace("dim", "APP_DIM"), "options": "-D APP_DIM=0"}
REPRODUCED = JobResult("reproduced", "clamp.h:1:39: error: expected ')'", "macro-collision")
LOG_WITHOUT_OPTIONS = collision().replace("Build options: -D dim=0\n", "")
CLINFO = "Number of platforms  1\n  Platform Name  Clover\n  Platform Version  OpenCL 1.1 Mesa 20.0.4\n"


@pytest.fixture
def desk(any_ctx):
    return Desk(any_ctx)


def revise(desk, report, result, **change):
    """The report after a change, once each job that it led to has this result. Also what was built."""
    amend(desk.ctx, submitter(report), report.id, Amendment(**change))
    jobs = desk.work()
    for sent in jobs:
        desk.answer(sent, result)
    return desk.report(report), [sent.job.program for sent in jobs]


def test_the_log_keeps_its_diagnosis_and_its_issue_after_the_fix(desk):
    report = desk.finish(REPRODUCED, USES_DIM, text=LOG_WITHOUT_OPTIONS, options="-D dim=0")
    assert not desk.report(report).fix_worked
    for change in (RENAMED, {"kernel": RENAMED["kernel"] + "\n"}, {"add_text": "Thanks."}, {"private": False}):
        fixed, _ = revise(desk, report, BUILDS, **change)
        assert (fixed.fix_worked, fixed.diagnosis.identity) == (True, {"macro": "dim"})
    regroup.regroup(desk.ctx, MAINTAINER)
    assert desk.report(report).diagnosis.identity == {"macro": "dim"}
    assert listed(desk.ctx) == [report.issue.id]


@pytest.mark.parametrize(("before", "after"), [(BUILDS, BUILDS), (REPRODUCED, REPRODUCED), (REPRODUCED, FAILS)])
def test_a_fix_has_worked_only_where_the_failure_was_seen_and_is_gone(desk, before, after):
    report = desk.finish(before, USES_DIM, text=LOG_WITHOUT_OPTIONS, options="-D dim=0")
    revised, _ = revise(desk, report, after, **RENAMED)
    assert (revised.fix_worked, revised.diagnosis.identity) == (False, {"macro": "dim"})


def test_another_target_does_not_show_that_a_fix_worked(desk):
    report = desk.finish(REPRODUCED, USES_DIM, text=collision())
    desk.serve(BETA)
    assert not revise(desk, report, BUILDS, **RENAMED)[0].fix_worked
    desk.serve(ALPHA)
    requests.retry(desk.ctx, submitter(report), report.id)
    desk.answer(*desk.work(), BUILDS)
    assert desk.report(report).fix_worked


def test_the_fix_of_a_kernel_without_a_log_is_seen_too(desk):
    report = desk.finish(FAILS, kernel())
    fixed, _ = revise(desk, report, BUILDS, kernel=kernel(1))
    assert (fixed.fix_worked, fixed.issue) == (True, None)


def test_the_same_log_sent_again_with_the_fix_is_read_as_before(any_ctx):
    sent = Submission(f"/home/ana/run\n{LOG_WITHOUT_OPTIONS}", USES_DIM, "-D dim=0", url="https://example.org/1")
    put_by_url(any_ctx, JIRA, sent)
    assert put_by_url(any_ctx, JIRA, replace(sent, **RENAMED)).diagnosis.identity == {"macro": "dim"}
    new_log = replace(sent, text=collision("size").replace("Build options: -D size=0\n", ""), options="-D size=0")
    assert put_by_url(any_ctx, JIRA, new_log).diagnosis.identity == {"macro": "size"}


def test_options_that_were_missing_are_read_with_the_log(desk):
    report = desk.finish(BUILDS, USES_DIM, text=LOG_WITHOUT_OPTIONS)
    assert revise(desk, report, REPRODUCED, options="-D dim=0")[0].diagnosis.identity == {"macro": "dim"}


def test_a_log_of_the_revised_kernel_takes_over_and_the_earlier_one_is_kept(desk):
    report = desk.finish(REPRODUCED, USES_DIM, text=collision())
    revise(desk, report, BUILDS, **RENAMED)
    later, _ = revise(desk, report, FAILS, add_text=f"clBuildProgram failed\n{FAILS.log}")
    [finding] = later.diagnosis.findings
    assert (finding.family, finding.evidence[0].line) == ("undeclared-identifier", collision().count("\n") + 2)
    assert (later.fix_worked, later.driver) == (False, "clover")
    assert report_parts(desk.ctx, STRANGER, report.id).text.startswith(collision())


def test_cleared_options_are_not_taken_from_the_log_again(desk):
    report = desk.finish(REPRODUCED, USES_DIM, text=collision())
    assert desk.result(report).options == "-D dim=0"
    assert revise(desk, report, BUILDS, options="")[1] == [Program(USES_DIM, "")]
    assert revise(desk, report, BUILDS, kernel=kernel())[1] == [Program(kernel(), "")]


def test_a_kernel_that_held_a_secret_is_not_kept_once_it_is_replaced(desk):
    secret = "ghp_" + "a1B2" * 9
    report = desk.finish(REPRODUCED, f'constant char key[] = "{secret}";\n{USES_DIM}', text=collision())
    assert secret in everything(desk.ctx)
    revise(desk, report, BUILDS, **RENAMED)
    assert secret not in everything(desk.ctx)


def test_a_reduction_survives_a_change_of_privacy(desk):
    report = desk.finish(FAILS, kernel())
    requests.request_reduction(desk.ctx, submitter(report), report.id)
    desk.answer(*desk.work(), replace(FAILS, reduced=Program("gain")))
    for private in (True, False):
        changed, built = revise(desk, report, FAILS, private=private)
        assert (changed.reproduction.result.reduced, built) == ("gain", [])


def test_a_report_made_private_no_longer_answers_public_builds(desk):
    revise(desk, desk.finish(FAILS, kernel()), FAILS, private=True)
    desk.submit(kernel())
    assert len(desk.work()) == 1


def test_a_kernel_in_the_text_is_built_as_given(desk):
    source = f"// error: by ana@example.org\nconst int n = 1;\n{kernel()}"
    report = desk.submit(text=source + CLINFO)
    assert [sent.job.program.source for sent in desk.work()] == [source]
    assert [platform.name for platform in report.diagnosis.platforms] == ["Clover"]
    assert report_parts(desk.ctx, STRANGER, report.id).text == "\n\n\n" + CLINFO
    assert revise(desk, report, BUILDS, add_text=kernel(2))[1] == [Program(kernel(2))]


def test_a_source_that_the_log_prints_stays_in_the_log(any_ctx):
    log = f"--- source ---\n{kernel()}--- build log ---\n{FAILS.log}\n"
    assert report_parts(any_ctx, STRANGER, send(any_ctx, log).id).text == log


def test_a_new_report_of_the_old_log_and_the_fixed_kernel_blames_the_old_macro(desk):
    report = desk.submit(RENAMED["kernel"], text=collision(), options=RENAMED["options"])
    assert report.diagnosis.identity == {"macro": "dim"}
    assert [sent.job.program.options for sent in desk.work()] == ["-D APP_DIM=0"]
