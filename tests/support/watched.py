"""Real programs under `cltriage run`, on one real driver at a time."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import needs
from tests.support.compilers import toolchain

GOOD = "__kernel void scale(__global float *a) { a[get_global_id(0)] *= 2; }\n"
MISPLACED_LOCAL = """__kernel void scale(__global float *a) {
    if (a) {
        __local float factor[1];
        factor[0] = 2;
        a[get_global_id(0)] *= factor[0];
    }
}
"""
RIGHT = "sum 999000\n"
"""What the host program prints when all goes well."""

NO_REPRODUCTION = {"CLTRIAGE_TARGETS": "none"}
"""For a test that needs only the diagnosis, and is several times quicker without the builds."""

_kept = tempfile.TemporaryDirectory(prefix="watched-")


@functools.cache
def host():
    """The path of `tests/run/programs/host.c`, compiled."""
    compiler, program = needs.program("cc"), Path(_kept.name, "host")
    if not Path("/usr/include/CL/cl.h").exists():
        pytest.skip("needs OpenCL's headers (ocl-icd-opencl-dev)")
    source = needs.ROOT / "tests/run/programs/host.c"
    subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", "-pthread", source, "-o", program, "-lOpenCL"], check=True)
    return str(program)


def environment(driver="pocl-3.1"):
    """The variables under which a program sees this driver alone. All tests share a compiled layer and PoCL's cache."""
    found = toolchain(driver)
    needed = {name: value for name, value in found.spec.environment.items() if name.startswith(("RUSTICL", "LP_"))}
    vendors = Path(_kept.name, found.target.id)
    vendors.mkdir(exist_ok=True)
    (vendors / "only.icd").write_text(f"{found.spec.environment['OCL_ICD_VENDORS']}\n")
    return os.environ | needed | {
        "OCL_ICD_VENDORS": f"{vendors}/",
        "CLTRIAGE_TARGETS": found.target.id,
        "XDG_CACHE_HOME": f"{_kept.name}/cache",
    }  # fmt: skip


def forget_fixes():
    """Leave no remembered fix for the next test."""
    for file in Path(_kept.name, "cache/cltriage/fixes").glob("*"):
        file.unlink()


def run(folder, *command, flags=(), files=None, driver="pocl-3.1", variables=None, **arguments):
    """Write `files` into a folder and run a command there. The result has the report's fields too."""
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    report = folder / "report.json"
    done = subprocess.run(
        [needs.CLTRIAGE, "run", *flags, "--report", report, "--", *command],
        cwd=folder,
        env=environment(driver) | (variables or {}),
        capture_output=True,
        text=True,
        **(arguments or {"stdin": subprocess.DEVNULL}),
    )
    assert report.exists(), done.stderr
    result = SimpleNamespace(**json.loads(report.read_text()), out=done.stdout, err=" ".join(done.stderr.split()))
    assert done.returncode == result.exit
    result.cause = next(iter(result.diagnosis["findings"]), None)
    return result
