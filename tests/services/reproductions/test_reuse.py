"""When a stored result answers a job, and when it must not."""

from dataclasses import replace

import pytest

from tests.support.compilers import toolchain
from tests.support.ledger import ALPHA, BUILDS, FAILS, Desk, kernel
from worker.build.runner import Runner
from worker.model import JobResult
from worker.queue.heartbeat import perform
from worker.settings import WorkerSettings

FIRST = {"source": kernel(), "options": "-DN=1", "headers": {"a.h": "1"}, "project": "one", "text": FAILS.log}
PROBED = {
    "text": "<kernel>:1:1: error: OpenCL C version 1.2 does not support '-cl-std=CL2.0'",
    "options": "-cl-std=CL2.0",
}


def test_an_identical_job_is_answered_from_the_store(any_ctx):
    desk = Desk(any_ctx)
    first = desk.finish(FAILS, **FIRST)
    second = desk.submit(**FIRST | {"client": "192.0.2.2", "text": "Hello.\n" + FAILS.log.replace("1:30", "8:2")})
    assert desk.work() == []
    assert desk.result(second) == desk.result(first)
    assert desk.result(second).state == "done"


def test_a_job_that_waited_is_answered_by_its_twin(ctx):
    desk = Desk(ctx, slots=1)
    desk.submit(kernel())
    twin = desk.submit(kernel())
    [sent] = desk.work()
    assert desk.answer(sent, BUILDS) == []
    assert desk.result(twin).state == "done"


@pytest.mark.parametrize(
    "difference",
    [
        {"source": kernel(1)},
        {"options": "-DN=2"},
        {"headers": {"a.h": "2"}},
        {"project": "two"},
        {"private": True},
        {"text": FAILS.log.replace("gain", "bias")},
    ],
    ids=lambda difference: next(iter(difference)),
)
def test_another_request_or_scope_is_built_anew(ctx, difference):
    desk = Desk(ctx)
    desk.finish(FAILS, **FIRST)
    desk.submit(**FIRST | difference)
    assert len(desk.work()) == 1


def test_two_private_reports_share_nothing(ctx):
    desk = Desk(ctx)
    desk.finish(FAILS, **FIRST, private=True)
    desk.submit(**FIRST, private=True)
    assert len(desk.work()) == 1


def test_a_new_build_of_the_target_or_of_cltriage_is_asked_again(ctx, monkeypatch):
    desk = Desk(ctx)
    desk.finish(FAILS, **FIRST)
    desk.serve(replace(ALPHA, build="2"))
    desk.submit(**FIRST)
    [sent] = desk.work()
    desk.answer(sent, FAILS)
    monkeypatch.setattr("worker.model.__version__", "99")
    desk.submit(**FIRST)
    assert len(desk.work()) == 1


@pytest.mark.parametrize(
    "result", [JobResult("timeout"), JobResult("crashed"), JobResult("unavailable"), replace(FAILS, complete=False)]
)
def test_a_timeout_or_a_crash_is_never_reused(ctx, result):
    desk = Desk(ctx)
    desk.finish(result, **FIRST)
    desk.submit(**FIRST)
    assert len(desk.work()) == 1


def test_a_result_from_a_worker_with_another_build_of_the_target_is_not_reused(ctx):
    real, built_again = toolchain("pocl").target, []
    with Runner(WorkerSettings(targets=(real.id,))) as runner:
        for announced in (real, replace(real, build="another worker's")):
            desk, events = Desk(ctx, [announced]), []
            desk.submit(kernel())
            [sent] = desk.work()
            perform(runner, sent.ticket, sent.job.to_dict(), events.append, limit=600)
            desk.tell(sent, "result", events[-1].data)
            desk.submit(kernel())
            built_again.append(len(desk.work()))
    assert built_again == [0, 1]


def test_a_probe_that_was_built_before_is_answered_in_the_reply(any_ctx):
    desk = Desk(any_ctx)
    first = desk.submit(**PROBED)
    [sent] = desk.work()
    assert desk.submit(**PROBED).reproduction.state == "queued"
    desk.answer(sent, replace(FAILS, verdict="reproduced"))
    later = desk.submit(**PROBED)
    assert later.reproduction.result == desk.result(later) == desk.result(first)
    assert (later.reproduction.state, later.reproduction.result.probe) == ("done", True)
    assert desk.submit(**PROBED, private=True).reproduction.state == "queued"
    desk.serve(replace(ALPHA, build="2"))
    assert desk.submit(**PROBED).reproduction.state == "queued"


def test_a_probe_that_timed_out_is_built_again(ctx):
    desk = Desk(ctx)
    desk.finish(JobResult("timeout"), **PROBED)
    desk.submit(**PROBED)
    assert len(desk.work()) == 1
