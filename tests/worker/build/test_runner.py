"""Jobs on pip's PoCL: hostile kernels, warm single-use children, and the reasons why reproduction is off."""

import json
import os
import platform
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app.classifiers import diagnose
from tests.support.compilers import eventually, is_running, toolchain
from worker.build.runner import Runner
from worker.local import reproduce
from worker.model import Job, JobResult, Program, Request
from worker.plan.jobs import prepare
from worker.sandbox import landlock
from worker.settings import WorkerSettings

GOOD = "__kernel void k(__global int *a) { a[0] = 1; }"


def doubling(first, levels):
    """Macros of which the last, `M`, expands to `first` 2**levels times."""
    lines = [f"#define M0 {first}", *(f"#define M{n} M{n - 1} M{n - 1}" for n in range(1, levels + 1))]
    return "\n".join([*lines, f"#define M M{levels}", ""])


def job(program, target="pocl-3.0", **fields):
    return Job("build", target, toolchain(target).target, program, **fields)


@pytest.fixture(scope="module")
def strict():
    """A runner with small limits, so that reaching them is quick."""
    toolchain("pocl-3.0")
    with Runner(WorkerSettings(build_seconds=8, build_memory_mb=320)) as runner:
        yield runner


HOSTILE = {
    "macro-bomb": (Program(doubling("1+", 40) + "#define F(x) x\nint a = F(M) 1;"), ("crashed", "timeout")),
    "endless-macro": (Program(doubling("", 60) + "M"), ("timeout", "crashed")),
    "endless-include": (Program('#include "a.h"\n', "", {"a.h": '#include "a.h"\n'}), ("fails",)),
    "endless-file": (Program('#include "/dev/zero"\n'), ("fails",)),
    "own-input": (Program('#include "/proc/self/fd/3"\n'), ("fails",)),
    "crash": (Program("#pragma clang __debug crash\n"), ("crashed",)),
    "flood": (
        Program(doubling(f'_Pragma("message \\"{"x" * 60_000}\\"")', 40) + "M"),
        ("crashed", "timeout"),
    ),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_kernel_ends_in_a_verdict_and_the_next_job_is_normal(strict, name):
    program, verdicts = HOSTILE[name]
    result = strict.run(job(program, mend=False))
    assert result.verdict in verdicts
    assert 0 < len(result.log) < 70_000
    assert result.reusable == (result.verdict == "fails")
    assert strict.run(job(Program(GOOD))).verdict == "builds"


def test_a_flood_from_clang_is_stopped(runner):
    result = runner.run(job(HOSTILE["flood"][0], "clover"))
    assert result.verdict == "crashed"
    assert "printing more than" in result.log
    assert runner.run(job(Program(GOOD), "clover")).verdict == "builds"


def test_the_error_after_a_flood_of_warnings_is_kept(runner):
    source = f"#warning {'w' * 200}\n" * 2000 + GOOD.replace("1", "nothing")
    result = runner.run(job(Program(source), "oclgrind", mend=False))
    assert "'nothing'" in result.log
    assert "characters left out" in result.log
    assert len(result.log) < 70_000


def test_logs_are_redacted(runner):
    result = runner.run(job(Program("#error write to someone@example.com\n"), mend=False))
    assert "write to" in result.log
    assert "someone@example.com" not in result.log


def test_each_job_gets_the_child_that_was_waiting_and_no_other_job_does(runner):
    assert runner.warm("pocl-3.0") is None
    pool = runner._pools["pocl-3.0"]
    waiting = pool._spare
    assert runner.run(job(Program('#include "mine.h"\n' + GOOD, "", {"mine.h": ""}))).verdict == "builds"
    eventually(lambda: not is_running(waiting.pid) and not Path(waiting.scratch).exists())
    eventually(lambda: pool._spare is not None)
    assert runner.run(job(Program('#include "mine.h"\n' + GOOD, "-I ."), mend=False)).verdict == "fails"


def test_an_idle_compiler_stops_and_starts_again():
    target = toolchain("oclgrind").target.id
    with Runner(WorkerSettings(compiler_idle_seconds=0.2)) as runner:
        assert runner.targets()
        assert all(pool._host is None for pool in runner._pools.values())
        for _ in range(2):
            assert runner.run(job(Program(GOOD), target)).verdict == "builds"
            eventually(lambda: runner._pools[target]._host is None)


def test_closing_does_not_let_a_warm_up_start_the_next_compiler():
    second = toolchain("oclgrind").target.id
    runner = Runner(WorkerSettings(targets=("pocl-3.0", second)))
    assert runner.targets()
    with ThreadPoolExecutor() as threads, runner._pools["pocl-3.0"]._lock:  # As while its host starts.
        threads.submit(runner.close)
        eventually(lambda: runner._pools[second]._closed, seconds=20)
        assert runner.warm(second) == "The worker is shutting down."


def test_a_killed_host_or_spare_is_replaced():
    target = toolchain("oclgrind").target.id
    with Runner() as runner:
        for victim in (lambda pool: pool._host._process.pid, lambda pool: pool._spare.pid):
            runner.warm(target)
            pid = victim(runner._pools[target])
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: not is_running(pid))
            assert runner.run(job(Program(GOOD), target)).verdict == "builds"


def test_jobs_and_results_travel_as_json(runner):
    source = "__kernel void k(__global int *a) { if (a[0]) { __local int t; t = 1; a[1] = t; } }"
    reported = prepare(diagnose("<kernel>:1:9: error: use of undeclared identifier 'x'"), kernel=source).reported
    sent = job(Program(source, "-w", {"a.h": "\u00e9"}), reported=reported)
    received = Job.from_dict(json.loads(json.dumps(sent.to_dict())))
    assert received == sent
    result = runner.run(received)
    assert result.changes
    assert JobResult.from_dict(json.loads(json.dumps(result.to_dict())) | {"from_the_future": 1}) == result


def test_a_job_for_another_machines_target_is_unavailable(runner):
    result = runner.run(Job("build", "nvidia-elsewhere", toolchain("pocl-3.0").target, Program(GOOD)))
    assert (result.verdict, result.reusable) == ("unavailable", False)
    assert "nvidia-elsewhere" in result.log


def assert_off(runner, words):
    assert words in runner.problem()
    assert runner.targets() == []
    reproduction = reproduce(runner, Request(Program(GOOD)))
    assert (reproduction.state, reproduction.off) == ("failed", runner.problem())


def test_data_that_a_compiler_could_read_turns_reproduction_off(tmp_path):
    toolchain("pocl-3.0")
    (tmp_path / "link").symlink_to("/usr/lib")
    assert_off(Runner(protected=[tmp_path / "link/cltriage/data"]), "lies under `/usr/lib`")
    assert Runner(protected=[tmp_path / "data", Path("/usr/src/app/data")]).problem() is None


def test_scratch_folders_that_a_compiler_could_read_turn_reproduction_off(monkeypatch):
    toolchain("pocl-3.0")
    monkeypatch.setattr(tempfile, "gettempdir", lambda: "/usr/lib/tmp")
    monkeypatch.setattr("worker.targets.inventory._ask", lambda installation: {"error": "not asked"})
    assert_off(Runner(), "`/usr/lib/tmp` lies under")


@pytest.mark.parametrize(
    ("system", "machine", "words"),
    [("Darwin", "arm64", "macOS on arm64"), ("Windows", "AMD64", "Windows"), ("Linux", "aarch64", "aarch64")],
)
def test_another_platform_is_named(monkeypatch, system, machine, words):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    assert_off(Runner(), words)


def test_a_kernel_without_landlock_is_named(monkeypatch):
    toolchain("pocl-3.0")
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    assert_off(Runner(), "needs Landlock")


def test_a_machine_without_compilers_says_so(monkeypatch):
    toolchain("pocl-3.0")
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    monkeypatch.setenv("PATH", "/nonexistent")
    monkeypatch.setattr("worker.targets.vendors._comgrs", list)
    assert_off(Runner(), "pyopencl is not installed")


def test_the_setting_chooses_targets():
    toolchain("pocl-3.0")
    assert [target.id for target in Runner(WorkerSettings(targets=("PoCL-3.0",))).targets()] == ["pocl-3.0"]
    assert_off(Runner(WorkerSettings(targets=("typo",))), "CLTRIAGE_TARGETS")


IMPORT_ALL = """
import asyncio, importlib, os, pkgutil, signal, socket, subprocess, sys, tempfile, ctypes, select
import app.classifiers, worker
sys.modules.update(dict.fromkeys(["pyopencl", "numpy", "resource", "fcntl"]))
posix = {os: "fork killpg pidfd_open O_PATH O_ACCMODE", signal: "SIGKILL", socket: "AF_UNIX send_fds", select: "poll"}
for module, names in posix.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.platform = "win32"
for found in pkgutil.walk_packages(worker.__path__, "worker."):
    if not found.name.startswith("worker.queue"):
        importlib.import_module(found.name)
        print(found.name)
"""


def test_every_module_imports_without_linux_and_without_pyopencl():
    done = subprocess.run([sys.executable, "-I", "-c", IMPORT_ALL], capture_output=True, text=True, check=False)
    assert done.stderr == ""
    assert {"worker.sandbox.host", "worker.sandbox.compilers.driver"} <= set(done.stdout.split())
