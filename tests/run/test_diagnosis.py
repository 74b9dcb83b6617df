"""What `cltriage run` finds in real programs on a real driver."""

import sys

import pytest

from app.classifiers import diagnose, load_catalog
from app.run.examine import examine
from app.run.watch import Watch, record
from tests.support import needs
from tests.support.watched import GOOD, MISPLACED_LOCAL, RIGHT, environment, host, run

WILD = "__kernel void scale(__global float *a) { a[get_global_id(0) + (1ul << 44)] = 1; }"


def run_host(folder, kernel, *settings, **arguments):
    return run(
        folder, host(), "scale.cl", *settings, files={"scale.cl": kernel} | arguments.pop("files", {}), **arguments
    )


@pytest.fixture
def findings(tmp_path, monkeypatch):
    """A run's findings, from this process, which saves the time that the command takes to start."""
    for name, value in environment().items():
        monkeypatch.setenv(name, value)

    def watch(kernel, *settings, debug=False):
        (tmp_path / "scale.cl").write_text(kernel)
        recording, _ = record(Watch([host(), str(tmp_path / "scale.cl"), *settings], debug))
        return examine(recording, load_catalog()).diagnosis.findings

    return watch


def test_a_healthy_program_gets_no_finding(tmp_path):
    result = run_host(tmp_path, GOOD)
    assert (result.exit, result.out, result.reproduction, result.applied) == (0, RIGHT, None, [])
    assert (result.diagnosis["outcome"], result.diagnosis["notes"]) == ("no-failure", [])
    assert result.diagnosis["environment"]["driver"] == "pocl"
    assert result.err == "cltriage: `host` exited with status 0. OpenCL did not fail."


def test_a_bare_status_gets_its_cause_and_a_proven_fix(tmp_path):
    result = run_host(tmp_path, MISPLACED_LOCAL, variables={"CLTRIAGE_TARGETS": "pocl-3.0,pocl-3.1"})
    assert (result.exit, result.out) == (1, "-11\n")
    assert (result.cause["family"], result.cause["confidence"]) == ("local-variable-scope", "high")
    builds = [(build["target"], build["verdict"]) for build in result.reproduction["builds"]]
    assert builds == [("pocl-3.1", "reproduced"), ("pocl-3.0", "reproduced")]
    assert "--- a/scale.cl" in result.reproduction["fixes"][0]["diff"]
    assert result.applied == []
    assert "cltriage run --fix" in result.err
    assert diagnose(result.text).findings[0].family == "local-variable-scope"


@pytest.mark.parametrize(
    ("setting", "family", "says"),
    [
        ("local=64", "invalid-work-group-size", "global size 1000 is not a multiple of local size 64"),
        ("local=100000", "invalid-work-group-size", "local size 100000 is more than the 4096 work-items"),
        ("name=scael", "invalid-kernel-name", "the program has no such kernel, but has scale"),
        ("argument=4", "invalid-kernel-args", "argument 0 is given 4 bytes"),
        ("unset=1", "invalid-kernel-args", "argument 0 was never set"),
        ("bytes=0", "allocation-failure", "the buffer's size is 0"),
        ("bytes=400", "invalid-api-call", "4000 bytes at offset 0 do not fit in a buffer of 400 bytes"),
    ],
)
def test_an_ignored_status_is_reported_with_its_numbers(findings, setting, family, says):
    cause = findings("__kernel void scale(__global float *a) {}", setting, "careless=1")[0]
    assert cause.family == family
    assert says in cause.summary


def test_an_ignored_build_is_blamed_and_not_what_follows(findings):
    assert [finding.family for finding in findings(MISPLACED_LOCAL, "careless=1")] == ["local-variable-scope"]


PROBES = ("try=-cl-no-such-option", "feature=feature.cl", "greedy=1")
FEATURE = {"feature.cl": "__kernel void test() { no_such_builtin(); }"}


def test_probes_are_not_blamed(tmp_path):
    result = run_host(tmp_path, GOOD, *PROBES, "local=64", "retry=1", files=FEATURE)
    assert (result.out, result.diagnosis["outcome"], result.reproduction) == (RIGHT, "no-failure", None)
    assert "clBuildProgram, clCreateBuffer, clEnqueueNDRangeKernel" in result.err


def test_a_failure_after_probes_is_blamed_alone(tmp_path):
    result = run_host(tmp_path, GOOD, *PROBES, "local=64", files=FEATURE)
    assert [finding["family"] for finding in result.diagnosis["findings"]] == ["invalid-work-group-size"]


def test_a_crash_names_the_call_in_progress_and_the_kernel(tmp_path):
    result = run_host(tmp_path, WILD)
    assert result.exit == 139
    assert "crashed with SIGSEGV inside cl" in result.text
    assert "after it launched the kernel `scale`" in result.cause["summary"]


def test_threads_and_forks_are_unharmed(tmp_path):
    result = run_host(tmp_path, GOOD, "threads=1", "local=64", "retry=1")
    assert (result.exit, result.out, result.diagnosis["outcome"]) == (0, RIGHT * 8, "no-failure")


def test_a_failure_in_a_loop_is_counted_and_kept_once(tmp_path):
    result = run_host(tmp_path, GOOD, "threads=1", "local=64", "careless=1", "launches=5000")
    assert result.text.count("clEnqueueNDRangeKernel failed") == 1
    assert "This happened 40,000 times." in result.text


def test_with_no_platform_the_machine_is_examined(tmp_path):
    (tmp_path / "empty").mkdir()
    result = run_host(tmp_path, GOOD, variables={"OCL_ICD_VENDORS": str(tmp_path / "empty")})
    assert (result.out, result.cause["stage"]) == ("-1001\n", "platform")
    assert "OCL_ICD_VENDORS" in result.cause["summary"] + str(result.cause["remedies"][0])


def test_with_no_device_the_machine_is_examined(tmp_path):
    result = run_host(tmp_path, GOOD, driver="rusticl", variables={"RUSTICL_ENABLE": ""})
    assert result.out == "-1\n"
    assert "RUSTICL_ENABLE" in result.cause["summary"] + str(result.cause["remedies"][0])


def test_the_text_is_redacted_and_holds_no_argument(tmp_path):
    script = "import sys; sys.exit('cannot read /home/margarethe/notes')"
    result = run(tmp_path, sys.executable, "-c", script, "open-sesame", flags=["--text", "run.txt"])
    assert "margarethe" in result.err
    assert "cannot read" in result.text
    assert "margarethe" not in result.text
    assert "open-sesame" not in result.text
    assert (tmp_path / "run.txt").read_text() == result.text


@pytest.mark.parametrize(
    ("kernel", "says"),
    [
        ("__kernel void scale(__global float *a) {\n  a[get_global_id(0) + 1] = 1;\n}", "write"),
        ("__kernel void scale(__global float *a) {\n  a[0] = get_global_id(0);\n}", "data race"),
        ("__kernel void scale(__global float *a) { if (get_local_id(0))\n barrier(CLK_LOCAL_MEM_FENCE);\n}", "barrier"),
    ],
)
def test_debug_names_the_kernel_and_the_line(findings, kernel, says):
    needs.program("oclgrind")
    cause = findings(kernel, "local=4", debug=True)[0]
    assert (cause.facts["kernel"], cause.facts["line"]) == ("scale", "2")
    assert says in cause.summary


def test_debug_finds_nothing_in_a_sound_kernel(tmp_path):
    needs.program("oclgrind")
    result = run_host(tmp_path, GOOD, flags=["--debug"])
    assert (result.out, result.diagnosis["outcome"]) == (RIGHT, "no-failure")
    assert "Oclgrind found no fault" in result.err


def test_debug_works_through_pyopencls_own_loader(tmp_path):
    needs.program("oclgrind")
    script = """import pyopencl as cl
context = cl.create_some_context(False)
queue, program = cl.CommandQueue(context), cl.Program(context, "__kernel void k(__global int *a) { a[4] = 1; }")
program.build().k(queue, (1,), None, cl.Buffer(context, 0, 16)).wait()"""
    result = run(tmp_path, sys.executable, "-c", script, flags=["--debug"])
    assert (result.exit, result.cause["facts"]["kernel"]) == (0, "k")
