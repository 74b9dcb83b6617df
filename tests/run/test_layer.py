"""Getting the layer into a program, and doing without it."""

import re
import subprocess
from pathlib import Path

import pytest

from app.run import compile_layer, state
from app.run.watch import Watch, record
from tests.support.compilers import toolchain
from tests.support.watched import GOOD, RIGHT, environment, host, run

FILES = {"scale.cl": GOOD}


def test_the_list_of_calls_agrees_with_the_official_headers():
    host()
    header = "".join(Path("/usr/include/CL", name).read_text() for name in ("cl_icd.h", "cl.h", "cl_gl.h"))
    table = re.findall(r"(cl[A-Z]\w+);", re.search(r"(?s)struct _cl_icd_dispatch \{.*?\}", header)[0])
    listed = re.findall(r"(?m)^CALL\((\d+), (\w+), (\d+), (\w+)", (compile_layer.SOURCES / "calls.h").read_text())
    assert len(listed) == len(state.CALLS) > 60
    for index, name, arity, kind in listed:
        parameters = re.search(rf"(?s)\n{name}\s*\((.*?)\)\s*CL_\w+;", header)[1]
        parameters = re.sub(r"\([^()]*\)", "", parameters).split(",")
        assert (table[int(index)], len(parameters)) == (name, int(arity))
        assert ("errcode_ret" in parameters[-1]) == (kind in ("CREATE", "MAP") or name == "clLinkProgram")


@pytest.fixture
def nothing_compiled(tmp_path, monkeypatch):
    """A machine with no compiler on its PATH, where the installed library does not fit."""
    (tmp_path / "scale.cl").write_text(GOOD)
    command = [host(), str(tmp_path / "scale.cl"), "bytes=0"]
    for name, value in (environment("rusticl") | {"PATH": "", "XDG_CACHE_HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(compile_layer, "library_name", lambda: "other.so")
    return Watch(command)


def test_it_is_compiled_on_first_use_with_pips_compiler_and_kept(nothing_compiled, monkeypatch):
    pytest.importorskip("ziglang")
    assert record(nothing_compiled)[0].failures[-1].call == "clCreateBuffer"
    monkeypatch.setattr(compile_layer, "compilers", list)
    assert record(nothing_compiled)[0].unwatched is None


def test_where_it_cannot_be_compiled_the_command_still_runs(nothing_compiled, monkeypatch):
    monkeypatch.setattr(compile_layer, "compilers", list)
    recording, _ = record(nothing_compiled)
    assert (recording.ending.status, recording.ending.output) == (1, "-61")
    assert "there is no C compiler" in recording.unwatched


def test_where_it_does_not_load_the_output_is_diagnosed(tmp_path):
    script = f"env -u OPENCL_LAYERS {host()} scale.cl local=64 | sed 's/^/clEnqueueNDRangeKernel failed: /'; exit 3"
    result = run(tmp_path, "sh", "-c", script, files=FILES)
    assert (result.exit, result.cause["family"]) == (3, "invalid-work-group-size")
    assert "The OpenCL layer did not load" in result.err


@pytest.mark.parametrize("drivers", [("pocl-3.1", "oclgrind"), ("oclgrind", "pocl-3.1")])
def test_a_loader_that_ignores_layers_is_replaced_and_its_drivers_keep_their_order(tmp_path, drivers):
    loader = Path(re.search(r"=> (\S+libOpenCL\S+)", subprocess.check_output(["ldd", host()], text=True))[1])
    (tmp_path / "libOpenCL.so.1").write_bytes(loader.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_UNUSED"))
    libraries = ":".join(toolchain(driver).spec.environment["OCL_ICD_VENDORS"] for driver in drivers)
    variables = {"LD_LIBRARY_PATH": str(tmp_path), "OCL_ICD_FILENAMES": libraries}
    result = run(tmp_path, host(), "scale.cl", "bytes=0", files=FILES, variables=variables)
    assert "the buffer's size is 0" in result.cause["summary"]
    assert result.diagnosis["environment"]["driver"] == toolchain(drivers[0]).target.driver


@pytest.mark.parametrize("lost", ["socket", "state"])
def test_a_program_works_when_the_recording_is_out_of_reach(tmp_path, lost):
    script = f'cp -r "$CLTRIAGE_RECORDING" gone; rm gone/{lost}; CLTRIAGE_RECORDING=gone exec {host()} scale.cl'
    result = run(tmp_path, "sh", "-c", script, files=FILES)
    assert (result.exit, result.out) == (0, RIGHT)
