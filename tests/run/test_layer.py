"""Getting the layer into a program, and doing without it."""

import re
import subprocess
from pathlib import Path

import pytest

from app.run import compile_layer, state
from tests.support import needs
from tests.support.watched import GOOD, RIGHT, environment, host, run

FILES = {"scale.cl": GOOD}
REASON = "global size 1000 is not a multiple of local size 64"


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


def test_it_is_compiled_on_a_machine_with_no_compiler_and_no_cache(tmp_path):
    """The program gets its PATH back, since PoCL runs the system's linker."""
    command = (needs.program("env"), f"PATH={environment()['PATH']}", host(), "scale.cl", "local=64")
    result = run(tmp_path, *command, files=FILES, variables={"PATH": "", "XDG_CACHE_HOME": "/dev/null/none",
                                                             "POCL_CACHE_DIR": str(tmp_path)})  # fmt: skip
    assert REASON in result.cause["summary"]


def test_where_it_cannot_be_compiled_the_reason_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(compile_layer, "compilers", lambda: [[needs.program("cc")]])
    monkeypatch.setattr(compile_layer, "FLAGS", ("-include", "no-such-header.h"))
    with pytest.raises(compile_layer.LayerError, match=r"could not be compiled.*no-such-header"):
        compile_layer.layer_library(tmp_path)


def test_where_it_does_not_load_the_output_is_diagnosed(tmp_path):
    script = f"env -u OPENCL_LAYERS {host()} scale.cl local=64 | sed 's/^/clEnqueueNDRangeKernel failed: /'; exit 3"
    result = run(tmp_path, "sh", "-c", script, files=FILES)
    assert (result.exit, result.cause["family"]) == (3, "invalid-work-group-size")
    assert "The OpenCL layer did not load" in result.err


def test_a_loader_that_ignores_layers_is_replaced(tmp_path):
    loader = Path(re.search(r"=> (\S+libOpenCL\S+)", subprocess.check_output(["ldd", host()], text=True))[1])
    (tmp_path / "libOpenCL.so.1").write_bytes(loader.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_UNUSED"))
    result = run(tmp_path, host(), "scale.cl", "local=64", files=FILES, variables={"LD_LIBRARY_PATH": str(tmp_path)})
    assert REASON in result.cause["summary"]


@pytest.mark.parametrize("lost", ["socket", "state"])
def test_a_program_works_when_the_recording_is_out_of_reach(tmp_path, lost):
    script = f'cp -r "$CLTRIAGE_RECORDING" gone; rm gone/{lost}; CLTRIAGE_RECORDING=gone exec {host()} scale.cl'
    result = run(tmp_path, "sh", "-c", script, files=FILES)
    assert (result.exit, result.out) == (0, RIGHT)
