"""Faults planted in kernels that others wrote: those inside pyopencl, read where they are installed."""

import functools
import importlib.util
import re
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.compilers import compiler, device
from tests.support.execute import execute
from worker.fixers import find_fixes
from worker.model import Program
from worker.reducer import reduce

AIRY, BESSEL_J, BESSEL_Y = "pyopencl-airy.cl", "pyopencl-bessel-j.cl", "pyopencl-bessel-y.cl"
TABLES, HANKEL = "pyopencl-eval-tbl.cl", "pyopencl-hankel-complex.cl"
PHILOX, THREEFRY = "pyopencl-random123/philox.cl", "pyopencl-random123/threefry.cl"
COMPLEX = "#define PYOPENCL_DEFINE_CDOUBLE\n#include <pyopencl-complex.h>\n"
RANDOM = "{0}4x32_ctr_t c = {{{{i}}}}; {0}4x32_key_t key = {{{{7}}}}; out[i] = {0}4x32(c, key).v[0] >> 8;"
USES = {
    BESSEL_J: ("", "out[i] = bessel_j0(out[i]) + bessel_j1(3 * out[i]);"),
    BESSEL_Y: ("", "out[i] = bessel_y0(out[i]);"),
    HANKEL: (COMPLEX, "cdouble_t a, b; hankel_01_complex(cdouble_new(out[i], 1), &a, &b, 1); out[i] = a.real;"),
    PHILOX: ("", RANDOM.format("philox")),
    THREEFRY: ("", RANDOM.format("threefry")),
}

# The family, the file that the kernel includes, the file that is damaged, and a substitution in it.
FAULTS = [
    ("program-scope-variable", BESSEL_J, BESSEL_J, r"__constant const", "const"),
    ("program-scope-variable", BESSEL_Y, BESSEL_Y, r"__constant ", ""),
    ("address-space-mismatch", BESSEL_J, TABLES, r"__constant ", ""),
    ("address-space-mismatch", BESSEL_J, AIRY, r"(typedef) __constant", r"\1"),
    ("reserved-identifier", BESSEL_J, BESSEL_J, r"\bfactor\b", "half"),
    ("reserved-identifier", BESSEL_Y, BESSEL_Y, r"\by\b", "local"),
    ("reserved-identifier", HANKEL, HANKEL, r"\bz\b", "kernel"),
    ("reserved-identifier", THREEFRY, THREEFRY, r"\bks\b", "constant"),
    ("builtin-overload-mismatch", BESSEL_J, BESSEL_J, r"sqrt\(\s*(\w+)\s*\)", r"sqrt((int)\1)"),
    ("builtin-overload-mismatch", THREEFRY, THREEFRY, r"\(x << \(N & 31\)\) \| [^;]*", "rotate(x, (int)N)"),
    ("builtin-redefinition", BESSEL_J, BESSEL_J, r"\bT\b", "ulong"),
    ("locale-decimal-comma", BESSEL_Y, BESSEL_Y, r"(?<![\w.])(\d+)\.(\d+)", r"\1,\2"),
    ("source-corrupt", HANKEL, HANKEL, r"(?m)^  ", "\u00a0\u200b"),
    ("syntax-error", BESSEL_Y, BESSEL_Y, r"(?m)^( +\w+ = .*);$(?=\n +\w+ = )", r"\1"),
]


@functools.cache
def installed():
    folder = Path(importlib.util.find_spec("pyopencl").origin).with_name("cl")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def healthy(name):
    prelude, body = USES[name]
    kernel = f"__kernel void k(__global float *out) {{ uint i = get_global_id(0); {body} }}\n"
    return Program(f"{prelude}#include <{name}>\n{kernel}", "", installed())


def planted(name, victim, pattern, replacement):
    program = healthy(name)
    damaged = re.sub(pattern, replacement, program.headers[victim])
    return replace(program, headers=program.headers | {victim: damaged})


@functools.cache
def with_doubles():
    return device(extensions=["cl_khr_fp64"], fp64=True)


def best_mend(program, on):
    failed = on.build(program)
    assert failed.state == "failed"
    changes = find_fixes(program, failed, on)
    assert changes, failed.log[:2000]
    return changes[0]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault[0]}-{fault[2]}")
def test_a_planted_fault_is_mended(fault):
    assert fault[0] in best_mend(planted(*fault[1:]), with_doubles()).families


@pytest.mark.parametrize("fault", [FAULTS[11], FAULTS[13]], ids=lambda fault: fault[0])
def test_the_code_is_restored_exactly(fault):
    def code(program):
        return re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", program.headers[fault[2]])

    assert code(best_mend(planted(*fault[1:]), with_doubles()).program) == code(healthy(fault[1]))


def test_a_mended_generator_gives_the_same_numbers():
    mended = best_mend(planted(THREEFRY, THREEFRY, r"\bks\b", "constant"), compiler("pocl-3.0")).program
    numbers = execute(healthy(THREEFRY))
    assert len(set(numbers)) == 4
    assert execute(mended) == numbers


@pytest.mark.parametrize("name", [PHILOX, THREEFRY])
def test_static_is_left_out_for_an_old_device(name):
    program = healthy(name)
    headers = {
        path: text.replace("DECL inline", "DECL static inline").replace("INLINE inline", "INLINE static inline")
        for path, text in program.headers.items()
    }
    found = best_mend(replace(program, headers=headers), device(c_version="1.1"))
    assert found.families == ["storage-class-unsupported"]


def test_inline_functions_are_made_linkable():
    kernel = "__kernel void k(__global float *out) { out[0] = cfloat_abs(cfloat_new(3, 4)); }"
    header = re.sub(r"\binline\b", "__inline", installed()["pyopencl-complex.h"])
    program = Program(f'#include "complex.h"\n{kernel}', "-cl-opt-disable", {"complex.h": header})
    assert best_mend(program, compiler("pocl-3.0")).families == ["inline-unresolved"]


def test_a_macro_that_collides_with_a_library_is_renamed():
    found = best_mend(replace(healthy(BESSEL_Y), options="-Dfactor=2"), with_doubles())
    assert (found.program.options, found.program.headers) == ("-DAPP_FACTOR=2", installed())


def test_tables_of_raw_doubles_are_not_narrowed():
    program, on = healthy(BESSEL_J), device()
    assert find_fixes(program, on.build(program), on) == []


def test_a_fault_in_a_header_is_reduced_to_one_small_file():
    program, on = planted(BESSEL_J, AIRY, r"(typedef) __constant", r"\1"), compiler("oclgrind")
    reduced = reduce(program, on.build(program), on)
    assert not reduced.headers
    assert len(reduced.source) <= 200
    assert "changes address space" in on.build(reduced).log
