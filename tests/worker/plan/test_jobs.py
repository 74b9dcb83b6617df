"""The two rounds and the words, from made-up results."""

from dataclasses import replace

import pytest

from app.classifiers import diagnose
from app.classifiers.model import Device, Diagnosis, Platform
from worker.model import DEVICE_TARGET, Change, JobResult, Program, Progress, Reproduction, Request, Target
from worker.plan.jobs import follow_ups, plan, prepare
from worker.plan.result import assemble, deciding_build

POCL = Target("pocl-3.0", "pocl", False, "PoCL 3.0", build="one")
RUSTICL = Target("rusticl", "rusticl", False, "rusticl 22.3")
CLOVER = Target("clover", "clover", True, "Clover")
DEVICE = Target(DEVICE_TARGET, "other", True, "The reporter's device")
TARGETS = [POCL, RUSTICL, CLOVER]
PLAIN = Request(Program("kernel"))
REPORTED = replace(PLAIN, reported=Diagnosis("diagnosed"))
LOG = "{}:{}:5: error: use of undeclared identifier '{}'\nclBuildProgram failed: -11"


def change(source, title="Mend it", families=("a",)):
    return Change(title, list(families), Program(source), "diff")


def first_round(request, *results):
    """The jobs, and these results or verdicts for the first targets."""
    jobs = plan(request, TARGETS[: len(results)])
    made = (JobResult(result) if isinstance(result, str) else result for result in results)
    return jobs, {job.id: result for job, result in zip(jobs, made, strict=True) if result}


def shown(request, *results):
    return assemble(request, *first_round(request, *results))


@pytest.mark.parametrize(
    ("asked", "verdicts", "summary"),
    [
        (PLAIN, ["fails"] * 3, "Fails everywhere: the kernel is wrong."),
        (PLAIN, ["builds"] * 3, "Builds on all 3 compilers tried."),
        (PLAIN, ["fails", "unavailable"], "Fails on PoCL 3.0, the only compiler tried."),
        (PLAIN, ["builds", "builds", "fails"], "Fails only on Clover (emulated): a portability problem."),
        (PLAIN, ["builds", "crashed", "timeout"], "Builds on PoCL 3.0. rusticl 22.3 crashed or reached a limit. "
                                                  "Clover (emulated) ran out of time."),
        (PLAIN, ["unavailable"], "The kernel was not built: no compiler could be run."),
        (PLAIN, [JobResult("fails", family="include-not-found")] * 2,
         "Fails everywhere: a header that it includes was not supplied."),
        (PLAIN, [JobResult("fails", family="extension-missing")] * 2,
         "Fails everywhere: it needs something that none of these compilers offers."),
        (REPORTED, ["builds"] * 2, "Builds on all 2 compilers tried. The failure you reported did not appear."),
        (REPORTED, ["fails"] * 2, "Fails everywhere: the kernel is wrong. That is not the failure you reported."),
        (REPORTED, ["reproduced", "fails"],
         "Fails everywhere: the kernel is wrong. The failure you reported appears on PoCL 3.0."),
        (replace(REPORTED, origin="probe"), ["reproduced"] * 2,
         "The probe fails everywhere. That is the failure you reported."),
    ],
)  # fmt: skip
def test_the_verdict_in_words(asked, verdicts, summary):
    assert shown(asked, *verdicts).summary == summary


@pytest.mark.parametrize(
    ("driver", "untested"),
    [
        ("apple", "Not tested on your compiler (Apple). The diagnosis from your log stands."),
        ("rusticl", "Not tested on your compiler (Mesa rusticl). The diagnosis from your log stands."),
        ("clover", "Not tested on your compiler (Mesa Clover), only on an emulation of it."),
        ("pocl", None),
        (None, None),
    ],
)
def test_a_compiler_that_was_not_run_is_named(driver, untested):
    assert shown(replace(REPORTED, driver=driver), "builds", "unavailable", "reproduced").untested == untested


def test_states_follow_the_results():
    jobs = plan(PLAIN, TARGETS)
    assert assemble(PLAIN, jobs, {}).state == "queued"
    assert assemble(PLAIN, jobs, {}, started=True).state == "running"
    partial = shown(PLAIN, "builds", None, None)
    assert (partial.state, partial.pending) == ("running", [RUSTICL, CLOVER])
    assert shown(PLAIN, "builds", "timeout").state == "done"
    assert shown(PLAIN, "unavailable").state == "failed"


def test_a_fix_is_tried_on_the_other_targets_once_all_have_answered():
    found = JobResult("fails", changes=[change("mended")])
    assert follow_ups(PLAIN, *first_round(PLAIN, found, "builds", None)) == []
    jobs, results = first_round(PLAIN, found, "builds", "fails")
    assert assemble(PLAIN, jobs, results).state == "running"
    checks = follow_ups(PLAIN, jobs, results)
    assert [job.id for job in checks] == ["check:rusticl", "check:clover"]
    assert follow_ups(PLAIN, jobs + checks, results) == []
    for built, expected in ((True, (["pocl-3.0", "clover"], [], [])), (False, (["pocl-3.0"], ["rusticl"], ["clover"]))):
        checked = {job.id: JobResult("builds", checks=dict.fromkeys(job.candidates, built)) for job in checks}
        done = assemble(PLAIN, jobs + checks, results | checked)
        assert [(fix.proven_on, fix.breaks, fix.still_fails) for fix in done.fixes] == [expected]
        assert done.state == "done"
        assert Reproduction.from_dict(done.to_dict()) == done


def test_the_fix_for_the_reported_failure_comes_first_and_then_the_smallest():
    results = (
        JobResult("fails", changes=[change("1", "Another failure's")]),
        JobResult("reproduced", changes=[change("2", "Two changes", "ab"), change("3", "One change")]),
    )
    assert [fix.title for fix in shown(REPORTED, *results).fixes] == ["One change", "Two changes", "Another failure's"]


def test_the_fastest_target_that_shows_the_reported_failure_reduces():
    asked = replace(REPORTED, reduce=True)
    timed = [
        JobResult("reproduced", seconds=0.3),
        JobResult("fails", seconds=0.01),
        JobResult("reproduced", seconds=0.1),
    ]
    jobs, results = first_round(asked, *timed)
    jobs += follow_ups(asked, jobs, results)
    assert jobs[-1].id == "reduce:clover"
    assert assemble(asked, jobs, results, progress=Progress(5, 3, 6)).progress == Progress(5, 3, 6)
    done = assemble(asked, jobs, results | {"reduce:clover": JobResult("reproduced", reduced=Program("k", "-w"))})
    assert (done.state, done.reduced, done.reduced_options, done.progress) == ("done", "k", "-w", None)
    assert "Nothing was reduced" in shown(asked, "builds").notes[0]


def test_each_described_device_is_emulated_once():
    gpu = Device("Acme(R) GPU", extensions=[])
    platforms = [Platform("A", [gpu, gpu, Device("Listed only")], driver="mali"), Platform("B", [gpu], driver="clover")]
    jobs = plan(replace(PLAIN, platforms=platforms), [DEVICE])
    assert [(job.queue, job.target.id) for job in jobs] == [
        (DEVICE_TARGET, "device-acme-gpu"),
        (DEVICE_TARGET, "device-acme-gpu-clover"),
    ]
    assert plan(PLAIN, [DEVICE]) == []


def test_another_vendors_failure_does_not_explain_a_report():
    mixed = shown(PLAIN, "builds", JobResult("fails", family="fp64-unsupported"))
    assert deciding_build(mixed, "nvidia") is None
    assert deciding_build(mixed, "rusticl").target == deciding_build(mixed).target == "rusticl"
    families = (JobResult("fails", family=family) for family in ("rare", "common", "common"))
    assert deciding_build(shown(PLAIN, *families), "nvidia").target == "rusticl"
    assert deciding_build(shown(replace(PLAIN, origin="probe"), "fails")) is None


def key(log=("a.cl", 3, "x"), kernel="kernel", target=POCL, scope="public", **given):
    return plan(prepare(diagnose(LOG.format(*log)), kernel=kernel, **given), [target])[0].key(scope)


def test_a_result_is_reused_only_for_the_same_work():
    assert key(log=("<kernel>", 3, "x")) == key(log=("<kernel>", 70, "x"))
    others = [
        key(log=("a.cl", 3, "y")),
        key(kernel="other"),
        key(options="-w"),
        key(headers={"a.h": ""}),
        key(scope="private"),
        key(target=replace(POCL, build="two")),
    ]
    assert len({key(), *others}) == 7


def test_what_is_built():
    bare = diagnose("clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE")
    assert prepare(bare, text="clBuildProgram failed") is None
    wrapped = prepare(bare, kernel='"__kernel void k() {\\n"\n"}\\n"', options="-w -include secret.h")
    assert (wrapped.program.source, wrapped.reported) == ("__kernel void k() {\n}\n", None)
    assert "Built without `-include secret.h`" in shown(wrapped, "builds").notes[0]
