"""Whole reproductions of the threads that the product began with, and the commands that print them."""

import json
import subprocess
import sys

import pytest

from app.classifiers import diagnose
from app.cli import main
from tests.support import needs
from tests.support.compilers import toolchain
from tests.support.files import patch, write
from worker.local import reproduce
from worker.plan.jobs import prepare
from worker.plan.result import deciding_build

GOOD = "__kernel void k(__global int *a) { a[0] = 1; }\n"
NESTED_LOCAL = """__kernel void k(__global float *a) {
    if (get_global_id(0) < 4) {
        __local float t[4];
        t[0] = a[0];
        a[1] = t[0];
    }
}
"""
DOUBLE = "__kernel void k(__global double *a) { a[0] *= 2; }\n"


def run(runner, targets, text="", **given):
    request = prepare(diagnose(text or "no log"), text=text, **given)
    return reproduce(runner, request, [toolchain(name).target for name in targets])


def verdicts(reproduction):
    return {build.target: build.verdict for build in reproduction.builds}


def test_thread_2s_log_alone_is_reproduced_on_clover_and_builds_on_pocl(runner):
    result = run(runner, ["pocl-3.0", "clover"], needs.thread(2))
    assert verdicts(result) == {"pocl-3.0": "builds", "clover": "reproduced"}
    assert (result.probe, result.fixes) == (True, [])
    assert result.summary.startswith("The probe fails only on Clover (emulated): a portability problem.")


def test_thread_2s_rename_is_proven_with_a_kernel(runner):
    kernel = "__kernel void k(__global To *out) { out[get_global_id(dim)] = dim; /* dim */ }\n"
    result = run(runner, ["pocl-3.0", "clover"], needs.thread(2), kernel=kernel)
    fix = result.fixes[0]
    assert (result.probe, fix.proven_on, fix.breaks, fix.families) == (False, ["clover"], [], ["macro-collision"])
    assert "dim=0" not in fix.options.split()
    assert "(dim)" not in fix.kernel
    assert "/* dim */" in fix.kernel


def test_another_failure_is_not_called_reproduced(runner):
    log = "<kernel>:1:43: error: use of undeclared identifier 'width'\nclBuildProgram failed: -11"
    for name, verdict in (("width", "reproduced"), ("height", "fails")):
        result = run(runner, ["pocl-3.0"], log, kernel=GOOD.replace("1", name))
        assert [(build.verdict, build.family) for build in result.builds] == [(verdict, "undeclared-identifier")]


def test_thread_3s_kernel_is_diagnosed_from_the_workers_log(runner):
    result = run(runner, ["pocl-3.0"], needs.thread(3), kernel=NESTED_LOCAL)
    assert deciding_build(result).family == "local-variable-scope"
    assert result.fixes[0].proven_on == ["pocl-3.0"]


def test_thread_4s_message_is_reproduced_on_a_new_pocl(runner):
    (build,) = run(runner, ["new-pocl"], needs.thread(4)).builds
    assert (build.verdict, build.family) == ("reproduced", "cl-std-unsupported")
    assert "doesn't support that OpenCL C version" in build.log


def test_double_fails_on_the_emulated_gpu_and_builds_on_the_emulated_cpu(runner):
    clinfo = needs.shared("clinfo/02-intel-cpu-and-gpu.txt").read_text()
    result = run(runner, ["reporter-device"], clinfo, kernel=DOUBLE)
    gpu, cpu = result.builds
    assert (gpu.name, gpu.verdict, gpu.family) == ("Intel(R) HD Graphics", "fails", "fp64-unsupported")
    assert (cpu.verdict, cpu.emulated, gpu.emulated) == ("builds", True, True)
    assert result.fixes[0].proven_on == [gpu.target]
    assert "digits" in result.fixes[0].caveat


def test_a_reduction_runs_on_the_faster_target_and_shows_progress(runner):
    filler = "".join(f"float f{n}(float x) {{ return x * {n}; }}\n" for n in range(100))
    request, seen = prepare(diagnose("no log"), kernel=filler + NESTED_LOCAL, options="-DA=1", reduce=True), []
    targets = [toolchain(name).target for name in ("clover", "oclgrind")]
    result = reproduce(runner, request, targets, seen.append)
    assert len(result.reduced) <= 200
    assert "local" in result.reduced
    assert result.reduced_options == ""
    assert seen[0].original_size == len(request.program.source)


@pytest.fixture
def command(runner, monkeypatch, capfd, tmp_path):
    """Runs `cltriage` in this process and in an empty folder, on the shared warm runner."""
    monkeypatch.setattr("app.cli.reproduce.Runner", lambda settings, catalog: runner)
    monkeypatch.setattr(runner, "close", lambda: None)
    monkeypatch.chdir(tmp_path)

    def call(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.cl").write_bytes(text if isinstance(text, bytes) else text.encode())
        return main(["reproduce", *arguments]), *capfd.readouterr()

    return call


def test_the_text_gives_the_verdict_the_log_and_the_diff(command):
    status, out, _ = command("bad.cl", "--target", "pocl-3.0", bad=NESTED_LOCAL)
    assert status == 0
    assert out.startswith("bad.cl: Fails on PoCL 3.0, the only compiler tried.\n")
    assert all(part in out for part in ("bad.cl:3:", "Proven on pocl-3.0.", "\n+    __local float t[4];"))


def test_a_kernel_that_is_pasted_beside_its_log_is_built(command):
    _, out, _ = command("--log", "both.cl", "--target", "pocl-3.0", both=f"clBuildProgram: -11\n{NESTED_LOCAL}")
    assert "Proven on pocl-3.0." in out


def test_many_kernels_make_a_portability_check(command):
    arguments = (".", "--target", "pocl-3.0,rusticl", "--check")
    toolchain("rusticl")
    assert command(*arguments, good=GOOD.encode("utf-16"))[0] == 0
    status, out, _ = command(*arguments, wide=DOUBLE)
    assert status == 0
    assert "rusticl: This target has no double precision" in out
    status, out, _ = command(*arguments, wrong=NESTED_LOCAL)
    assert status == 1
    assert "wrong.cl: Fails everywhere" in out
    assert out.endswith("2 of 3 kernels show no fault on any target.\n")
    lines = [json.loads(line) for line in command(*arguments, "--json")[1].splitlines()]
    assert [(line["file"], line["builds"][1]["verdict"]) for line in lines] == [
        ("good.cl", "builds"),
        ("wide.cl", "fails"),
        ("wrong.cl", "fails"),
    ]


def test_headers_are_found_where_a_compiler_would_look(command, tmp_path):
    write(tmp_path, {"inc/one.h": "#define ONE 1\n", "src/k.cl": '#include "../k.cl"\n'})
    kernel, common = '#include "one.h"\n' + GOOD.replace("1", "ONE"), ("src/k.cl", "--target", "pocl-3.0", "--check")
    assert command(*common, "-I", "inc", k=kernel)[0] == 0
    assert command(*common, f"--options=-I {tmp_path}/inc")[0] == 0
    status, out, _ = command(*common)
    assert status == 1
    assert "Add `one.h` to have it built." in " ".join(out.split()) and "with -I DIR" in out


def test_the_diff_applies_to_the_file_as_it_is(command, tmp_path):
    command("my.cl", "--target", "pocl-3.0", "--diff", "fix.diff", my=NESTED_LOCAL.encode("utf-16"))
    patch(tmp_path, (tmp_path / "fix.diff").read_bytes())
    assert command("my.cl", "--target", "pocl-3.0", "--check")[0] == 0


def test_a_refused_kernel_does_not_stop_the_others(command):
    status, out, err = command(".", "--target", "pocl-3.0", a=b"\x7fELF", b=GOOD)
    assert status == 2 and "b.cl: Builds" in out and "a.cl: The kernel is not text" in err


def test_a_header_is_merged_into_the_reduced_kernel(command, tmp_path):
    write(tmp_path, {"inc/bad.h": NESTED_LOCAL, "src/k.cl": '#define F "../inc/bad.h"\n#include F\n'})
    result = json.loads(command("src/k.cl", "--target", "rusticl", "--reduce", "--json")[1])
    assert "__local" in result["reduced"] and (result["reduced_headers"], result["reduced_options"]) == ({}, "")


def test_a_kernel_cannot_drive_the_terminal(command):
    _, out, _ = command("k.cl", "--target", "pocl-3.0", k="// \x1b]0;title\x07 and more text\n" + NESTED_LOCAL)
    assert "title" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give a kernel"),
        (["absent.cl"], "cannot read absent.cl"),
        (["empty.cl"], "empty.cl: The kernel is empty"),
        (["huge.cl"], "larger than the limit"),
        (["k.cl", "-I", "absent"], "no such folder"),
        (["k.cl", "--target", "typo"], "This machine has pocl-3.0"),
        (["--log", "k.cl"], "too little to build"),
        (["-", "--log", "-"], "only once"),
    ],
)
def test_bad_input_gets_a_sentence(command, arguments, words):
    status, out, err = command(
        *arguments, k="hello", empty="\n", huge="x" * (33 << 20 if "huge.cl" in arguments else 0)
    )
    assert (status, out) == (2, "")
    assert words in err


LOADED = """
import sys
from app.cli import main
main(["targets", "--json"])
main(["reproduce", "-", "--target", "pocl-3.0", "--json"])
print([name for name in ("sqlalchemy", "fastapi", "celery", "pyopencl") if name in sys.modules], file=sys.stderr)
"""


def test_the_commands_print_the_contracts_json_and_load_no_server():
    toolchain("pocl-3.0")
    done = subprocess.run([sys.executable, "-I", "-c", LOADED], input=GOOD, capture_output=True, text=True, check=True)
    listed, _, printed = done.stdout.strip().rpartition("\n")
    assert json.loads(listed)[0].items() >= {"id": "pocl-3.0", "driver": "pocl", "emulated": False}.items()
    assert json.loads(printed).items() >= {"state": "done", "fixes": [], "probe": False, "reduced": None}.items()
    build = {"target": "pocl-3.0", "driver": "pocl", "emulated": False, "log": "", "family": None, "verdict": "builds"}
    assert json.loads(printed)["builds"][0].items() >= build.items()
    assert done.stderr == "[]\n"
