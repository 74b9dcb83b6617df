"""Host and platform failures provoked with the real tools are diagnosed, and the advice mends them."""

import os
import subprocess
from pathlib import Path

import pytest

from app.classifiers import diagnose
from tests.support import needs

CALLS_OPENCL = "#include <CL/cl.h>\nint main(void) { cl_uint n; return clGetPlatformIDs(0, 0, &n) == 1; }\n"
OLD_BINDINGS = """\
#define __CL_ENABLE_EXCEPTIONS
#include <CL/cl.hpp>
int main() {
    cl::Program::Sources sources(1, std::make_pair("kernel void k() {}", 18));
    cl::size_t<3> origin;
    try { cl::Program program(cl::Context::getDefault(), sources); } catch (cl::Error &error) { return error.err(); }
}
"""


@pytest.fixture
def shell(tmp_path):
    def run(script, **variables):
        command = [needs.program("bash"), "-c", script]
        env = os.environ | {"LC_ALL": "C"} | variables
        return subprocess.run(
            command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    return run


@pytest.fixture
def compilers():
    needs.program("g++")
    if not Path("/usr/include/CL/opencl.hpp").exists():
        pytest.skip("needs the package ocl-icd-opencl-dev")


def finding(result, family):
    assert result.returncode != 0
    first = diagnose(result.stdout).findings[0]
    assert (first.family, first.confidence) == (family, "high")
    return first


@pytest.mark.usefixtures("compilers")
def test_the_advised_link_command_links(shell, tmp_path):
    (tmp_path / "main.c").write_text(CALLS_OPENCL)
    advice = finding(shell("cc main.c -o main"), "opencl-symbols-unlinked").remedies[0]
    assert shell(advice.command).returncode == 0


@pytest.mark.usefixtures("compilers")
def test_the_advised_target_version_declares_the_name(shell, tmp_path):
    (tmp_path / "main.c").write_text("#include <CL/cl.h>\nint wanted = CL_DEVICE_IL_VERSION;\n")
    advice = finding(shell("cc -c main.c -DCL_TARGET_OPENCL_VERSION=120"), "api-version-mismatch").remedies[0]
    assert advice.command == "-DCL_TARGET_OPENCL_VERSION=210"
    assert shell(f"cc -c main.c {advice.command}").returncode == 0


@pytest.mark.usefixtures("compilers")
def test_the_advised_stand_in_compiles_code_for_the_old_bindings(shell, tmp_path):
    (tmp_path / "main.cpp").write_text(OLD_BINDINGS)
    advice = finding(shell("g++ -fsyntax-only -nostdinc main.cpp"), "cpp-bindings-missing").remedies[0]
    mended = shell(f"{advice.command}\ng++ -fsyntax-only main.cpp")
    assert mended.returncode == 0, mended.stdout


@pytest.mark.parametrize("flags", ["", "--raw"])
def test_clinfo_without_a_driver(shell, tmp_path, flags):
    result = shell(f"{needs.program('clinfo')} {flags}", OCL_ICD_VENDORS=str(tmp_path))
    assert [found.family for found in diagnose(result.stdout).findings] == ["no-platform"]


def test_shared_dumps_of_working_machines_are_no_failure():
    for number in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 17, 18, 19, 28, 29, 30, 31, 32):
        dump = next(needs.shared("clinfo").glob(f"{number:02}-*.txt"))
        assert diagnose(dump.read_text(encoding="utf-8")).outcome == "no-failure", dump.name
