"""`--fix` makes real programs work, and refuses what it must."""

import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.watched import GOOD, MISPLACED_LOCAL, NO_REPRODUCTION, RIGHT, forget_fixes, host, run

HELPER = "float twice(float x) {\n    float half = x + x;\n    return half;\n}\n"
USES_HELPER = "__kernel void scale(__global float *a) { a[get_global_id(0)] = twice(a[get_global_id(0)]); }\n"
SCRIPT = """
import numpy, pyopencl as cl
context = cl.Context(next(p for p in cl.get_platforms() if "PoCL 3.0" in p.version).get_devices())
queue, numbers = cl.CommandQueue(context), numpy.arange(1000, dtype="f")
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
cl.Program(context, open("scale.cl").read()).build().scale(queue, (1000,), None, buffer)
cl.enqueue_copy(queue, numbers, buffer)
print("sum", int(numbers.sum()))
"""


@pytest.fixture(autouse=True)
def no_remembered_fixes():
    forget_fixes()


def fix(folder, files, *words, **arguments):
    return run(folder, host(), *words, flags=["--fix"], files=files, **arguments)


def test_a_c_program_is_fixed_and_the_fix_is_remembered_until_its_source_changes(tmp_path):
    first = fix(tmp_path, {"scale.cl": MISPLACED_LOCAL}, "scale.cl")
    assert (first.exit, first.out, first.cause["family"]) == (0, f"-11\n{RIGHT}", "local-variable-scope")
    assert first.applied == [first.reproduction["fixes"][0]["title"]]
    assert "--- a/scale.cl" in first.err
    assert (tmp_path / "scale.cl").read_text() == MISPLACED_LOCAL

    second = fix(tmp_path, {}, "scale.cl")
    assert (second.out, second.applied, second.reproduction) == (RIGHT, first.applied, None)
    assert "earlier run" in second.err

    assert run(tmp_path, host(), "scale.cl", variables=NO_REPRODUCTION).out == "-11\n"
    assert fix(tmp_path, {"scale.cl": GOOD}, "scale.cl").applied == []


def test_a_pyopencl_script_is_fixed(tmp_path):
    (tmp_path / "none").mkdir()
    files = {"scale.cl": MISPLACED_LOCAL, "script.py": SCRIPT}
    only_the_wheel = {"OCL_ICD_VENDORS": str(tmp_path / "none")}
    result = run(
        tmp_path, sys.executable, "script.py", flags=["--fix"], files=files, driver="pocl-3.0", variables=only_the_wheel
    )
    assert (result.exit, result.out, result.cause["family"]) == (0, RIGHT, "local-variable-scope")
    assert result.reproduction["builds"][0]["target"] == "pocl-3.0"


def test_a_version_that_new_pocl_lacks_is_replaced(tmp_path):
    result = fix(tmp_path, {"scale.cl": GOOD}, "scale.cl", "options=-DN=1 -cl-std=CL2.0", driver="new-pocl")
    assert (result.exit, result.out, result.cause["family"]) == (0, f"-11\n{RIGHT}", "cl-std-unsupported")
    again = fix(tmp_path, {}, "scale.cl", "options=-cl-std=CL2.0 -DN=2", driver="new-pocl")
    assert (again.out, again.applied) == (RIGHT, result.applied)


def test_a_header_is_fixed_in_a_copy(tmp_path):
    place = "lib/helper.h"
    files = {"scale.cl": f'#include "helper.h"\n{USES_HELPER}', place: HELPER}
    result = fix(tmp_path, files, "scale.cl", f"options=-I {tmp_path / 'lib'}")
    assert (result.exit, result.out) == (0, f"-11\n{RIGHT}")
    assert (tmp_path / place).read_text() == HELPER

    diff = result.reproduction["fixes"][0]["diff"]
    subprocess.run([needs.program("patch"), "-p1"], input=diff, text=True, cwd=tmp_path, check=True)
    patched = fix(tmp_path, {}, "scale.cl", f"options=-I {tmp_path / 'lib'}")
    assert (patched.out, patched.applied) == (RIGHT, [])


def test_faults_in_linked_programs_are_fixed_in_turn(tmp_path):
    main = "float twice(float);\n" + MISPLACED_LOCAL.replace("= 2", "= twice(1)")
    result = fix(tmp_path, {"scale.cl": main, "twice.cl": HELPER}, "scale.cl", "twice.cl", "link=1")
    assert (result.exit, result.out, len(result.applied)) == (0, f"-15\n-15\n{RIGHT}", 2)
    assert result.cause["family"] == "local-variable-scope"


def test_programs_that_share_a_header_share_its_fix(tmp_path):
    files = {name: f'#include "helper.h"\n{USES_HELPER}// {name}\n' for name in ("a.cl", "b.cl")} | {"helper.h": HELPER}
    result = run(tmp_path, "sh", "-c", f"{host()} a.cl && {host()} b.cl", flags=["--fix"], files=files)
    assert (result.exit, result.out.endswith(RIGHT * 2), len(result.applied)) == (0, True, 1)
    assert result.err.count("--- a/helper.h") == 1


def test_a_header_passed_to_the_compiler_is_fixed(tmp_path):
    files = {"scale.cl": f'#include "passed.h"\n{USES_HELPER}', "text.txt": HELPER}
    result = fix(tmp_path, files, "scale.cl", "link=1", "embed=text.txt")
    assert (result.exit, result.out) == (0, f"-15\n{RIGHT}")


def test_each_run_gets_the_same_input(tmp_path):
    script = f'read line; echo "$line"; exec {host()} scale.cl'
    result = run(tmp_path, "sh", "-c", script, flags=["--fix"], files={"scale.cl": MISPLACED_LOCAL}, input="hello\n")
    assert result.out == f"hello\n-11\nhello\n{RIGHT}"


@pytest.mark.parametrize(
    ("kernel", "driver", "because"),
    [
        ("__kernel void scale(__global float *a) { double d = a[0]; a[0] = d / 3; }", "rusticl", "precision"),
        ("__kernel void scale(__global float *a, size_t n) { a[0] = n; }", "rusticl", "a kernel's arguments"),
    ],
)
def test_a_fix_that_changes_precision_or_arguments_is_shown_and_not_applied(tmp_path, kernel, driver, because):
    result = fix(tmp_path, {"scale.cl": kernel}, "scale.cl", "options=-cl-std=CL1.2", driver=driver)
    assert (result.exit, result.out, result.applied) == (1, "-11\n", [])
    assert result.reproduction["fixes"]
    assert "is not put in, because it changes" in result.err
    assert because in result.err


def test_the_driver_is_the_recorded_one_whatever_its_log_resembles(tmp_path):
    """Oclgrind calls the source `input.cl`, as Clover does."""
    result = run(tmp_path, host(), "scale.cl", files={"scale.cl": MISPLACED_LOCAL}, driver="oclgrind")
    assert result.reproduction["builds"][0]["verdict"] == "reproduced"
    assert result.reproduction["untested"] is None and "Clover" not in result.err
