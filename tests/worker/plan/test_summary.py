"""The words and the deciding build agree with the table of targets."""

from dataclasses import replace

import pytest

from worker.model import Change, JobResult, Program, Request, Target
from worker.plan.jobs import follow_ups, plan
from worker.plan.result import assemble, deciding_build

TARGETS = [Target(name.lower(), "pocl", False, name) for name in "ABC"]
BUILDS, TYPO = JobResult("builds"), JobResult("fails", family="undeclared-identifier")
NO_DOUBLE = JobResult("fails", family="fp64-unsupported", limitation="No double.")
NO_ROTATE = JobResult("fails", family="driver-builtin-unresolved", limitation="No rotate.")


def rounds(*first, options="", second=(), reduce=False):
    request = Request(Program("kernel", options), reduce=reduce)
    jobs = plan(request, TARGETS[: len(first)])
    results = {job.id: result for job, result in zip(jobs, first, strict=True)}
    further = follow_ups(request, jobs, results)
    results |= {job.id: result for job, result in zip(further, second, strict=True)}
    return assemble(request, jobs + further, results)


@pytest.mark.parametrize(
    ("results", "summary", "deciding"),
    [
        ([BUILDS, BUILDS, NO_DOUBLE], "Builds on A and B. C could not build it because of a limit of its own", None),
        ([NO_DOUBLE, NO_ROTATE], "A and B could not build it because of limits of their own. No fault", None),
        ([NO_DOUBLE, NO_DOUBLE, TYPO], "Fails on C. A and B could not", "c"),
        ([NO_DOUBLE, TYPO, TYPO], "Fails everywhere: the kernel is wrong.", "b"),
        ([JobResult("crashed"), JobResult("timeout")], "No compiler could finish it", None),
    ],
)
def test_a_limit_is_no_fault_and_never_decides(results, summary, deciding):
    shown = rounds(*results)
    assert shown.summary.startswith(summary)
    assert getattr(deciding_build(shown), "target", None) == deciding


@pytest.mark.parametrize(("options", "wrong"), [("-include config.h", False), ("-save-temps -o out.bin", True)])
def test_a_withheld_option_that_could_matter_is_not_the_kernels_fault(options, wrong):
    shown = rounds(TYPO, TYPO, options=options)
    assert ("the kernel is wrong" in shown.summary, deciding_build(shown) is not None) == (wrong, wrong)


def test_a_fix_names_the_targets_where_its_proof_timed_out():
    found = replace(TYPO, changes=[Change("Fix it", ["a"], Program("fixed"), "diff")])
    (fix,) = rounds(found, BUILDS, JobResult("timeout"), second=[JobResult("builds", complete=False)]).fixes
    assert (fix.proven_on, fix.timed_out, fix.breaks, fix.still_fails) == (["a"], ["b", "c"], [], [])


@pytest.mark.parametrize("complete", [True, False])
def test_a_reduction_says_whether_it_came_to_its_end(complete):
    shown = rounds(TYPO, second=[replace(TYPO, reduced=Program("k"), complete=complete)], reduce=True)
    assert (shown.reduction_complete, not shown.notes) == (complete, complete)
