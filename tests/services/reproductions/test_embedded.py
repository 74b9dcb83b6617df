"""The default: the service's own child process does the jobs, on a real compiler."""

import os
import signal
import sys
from pathlib import Path

import pytest
from sqlalchemy import select

from app.services.access import Caller
from app.services.reports import queries
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from app.services.reproductions import dispatcher, requests, status
from app.store.schema.ledger import open_jobs
from tests.support.broker import until
from tests.support.compilers import toolchain
from tests.support.ledger import descendants, ended, kernel, living, slow_kernel, submitter
from tests.support.server import serve

NESTED_LOCAL = """__kernel void sum(__global int *out, int n) {
    if (n > 0) {
        __local int part[64];
        part[get_local_id(0)] = n;
        out[0] = part[0];
    }
}
"""


@pytest.fixture
def pocl():
    return toolchain("pocl").target.id


def send_kernel(ctx, source):
    return submit(ctx, Caller(), Submission(kernel=source))


def await_running(ctx, report):
    until(lambda: queries.get_report(ctx, Caller(), report.id).reproduction.state == "running")


def worker_process():
    """The id of the child that this process's transport started."""
    [pid] = [
        pid
        for pid in living(descendants(os.getpid()))
        if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"worker.queue.child\0")
    ]
    return pid


def test_a_kernel_alone_is_diagnosed_mended_and_reduced_with_no_polling(make_ctx, pocl, monkeypatch):
    monkeypatch.setattr(dispatcher, "TICK", 3600)
    ctx = make_ctx(targets=pocl)
    with dispatcher.running(ctx):
        assert [target.id for target in until(lambda: status.targets(ctx).targets)] == [pocl]
        report = send_kernel(ctx, NESTED_LOCAL)
        built = ended(ctx, report)
        assert built.diagnosis.findings[0].family == "local-variable-scope"
        assert built.issue.report_count == 1
        assert built.reproduction.result.fixes[0].proven_on == [pocl]

        requests.request_reduction(ctx, submitter(report), report.id)
        reduced = ended(ctx, report).reproduction.result.reduced
        assert "local" in reduced
        assert len(reduced) < len(NESTED_LOCAL) / 2


def test_a_job_outlives_its_worker_process(make_ctx, pocl, caplog):
    ctx = make_ctx(targets=pocl, job_lease_seconds=600, build_seconds=300)
    with dispatcher.running(ctx):
        report = send_kernel(ctx, slow_kernel())
        await_running(ctx, report)
        compilers = descendants(worker_process())
        os.kill(worker_process(), signal.SIGKILL)
        assert ended(ctx, report).reproduction.result.builds[0].verdict == "builds"
    assert "was lost (attempt 1, delivery 1)" in caplog.text
    until(lambda: not living(compilers))


def test_stopping_hands_the_job_back_at_no_cost_and_leaves_no_process(make_ctx, pocl):
    ctx = make_ctx(targets=pocl, job_lease_seconds=600, build_seconds=300)
    with dispatcher.running(ctx):
        await_running(ctx, send_kernel(ctx, slow_kernel()))
        started = [worker_process(), *descendants(worker_process())]
    with ctx.database.read() as connection:
        job = connection.execute(select(open_jobs)).one()
    assert (job.deliveries, job.attempts, job.leased_until) == (1, 0, None)
    until(lambda: not living(started))


def test_data_that_a_compiler_could_read_turns_reproduction_off(make_ctx, pocl):
    ctx = make_ctx(targets=pocl, data_dir=Path(toolchain(pocl).spec.readable[0], "data"))
    with dispatcher.running(ctx):
        result = ended(ctx, send_kernel(ctx, kernel())).reproduction.result
    assert (result.state, result.builds) == ("failed", [])
    assert "could include it" in result.off
    assert [(check.name, check.ok) for check in status.checks(ctx)] == [("sandbox", False), ("queue", True)]


def test_a_worker_process_that_cannot_start_is_said_to(make_ctx, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    ctx = make_ctx()
    with dispatcher.running(ctx):
        assert "does not start" in ended(ctx, send_kernel(ctx, kernel())).reproduction.result.off


def test_doctor_finds_the_targets_without_a_running_service(make_ctx, pocl):
    checks = {check.name: check for check in status.checks(make_ctx(targets=pocl))}
    assert [name for name, check in checks.items() if check.ok] == ["sandbox", "targets", "broker", "queue"]
    assert checks["targets"].detail == pocl


def test_a_killed_service_takes_its_compilers_along_and_the_next_one_ends_its_job(tmp_path, pocl):
    settings = {"TARGETS": pocl, "JOB_LEASE_SECONDS": 2, "JOB_ATTEMPTS": 10, "BUILD_SECONDS": 300}
    with serve(tmp_path, **settings) as first:
        path = "/api/v1/reports/" + first.http.post("/api/v1/reports", json={"kernel": slow_kernel()}).json()["id"]
        until(lambda: first.http.get(path).json()["reproduction"]["state"] == "running")
        started = descendants(first.process.pid)
        first.kill()
    until(lambda: not living(started))
    with serve(tmp_path, **settings) as second:
        [build] = until(lambda: second.http.get(path).json()["reproduction"]["builds"])
        loaded = Path(f"/proc/{second.process.pid}/maps").read_text()
    assert build["verdict"] == "builds"
    assert "pyopencl" not in loaded
