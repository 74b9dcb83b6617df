"""A fix is proven on every program and variant that shares a changed file."""

import pytest

from tests.support.files import patch
from worker.check.fixes import carried_over

NESTED = "__kernel void k(__global float *o) {\n  if (o[0]) {\n    __local float t[4];\n    o[0] = t[0];\n  }\n}\n"


def apply_fixes(folder, check, **targets):
    """Run the check, apply its diff, and show that the project then passes."""
    ran = check("--json", "--diff", "fix.diff", **targets)
    assert ran.status == 1
    patch(folder, (folder / "fix.diff").read_bytes())
    after = check(**targets)
    assert after.status == 0, after.out
    return ran, after


def test_one_search_mends_every_program_that_shares_the_header(project, check):
    files = {
        f"{name}.cl": f'#include "inc/f.h"\n__kernel void {name}(__global int *o) {{ *o = f(); }}\n' for name in "ab"
    }
    files |= {"c.cl": "__kernel void c() {}\n", "inc/f.h": "\ufeffint f(void) { return 1 }\r\n"}
    folder = project("[{each: '*.cl'}]", files)
    ran, after = apply_fixes(folder, check, on="rusticl,oclgrind")
    assert (folder / "inc/f.h").read_bytes() == "\ufeffint f(void) { return 1; }\r\n".encode()
    assert ran.err.count("Fixing") == 1 and "0 builds ran" in after.out
    a, b, c = (line["fixes"] for line in ran.lines)
    assert c == [] and a[0]["diff"] == b[0]["diff"] and "void b(" in b[0]["kernel"]
    assert (sorted(b[0]["proven_on"]), b[0]["programs"]) == (["oclgrind", "rusticl"], ["a.cl", "b.cl"])


def test_a_change_that_breaks_another_program_is_rejected(project, check):
    files = {
        "table.h": "float table[2] = {1, 2};\n",
        "a.cl": '#include "table.h"\n__kernel void a(__global float *o) { *o = table[0]; }\n',
        "b.cl": '__kernel void b(__global float *o) {\n#include "table.h"\n  table[0] = *o;\n}\n',
    }
    project("[{each: '*.cl'}]", files)
    a, b = check("--json").lines
    assert b["builds"][0]["verdict"] == "builds"
    assert not any("table.h" in fix["diff"] for fix in a["fixes"])
    assert "This change was rejected, since it breaks b.cl on rusticl" in a["notes"][0]


def test_a_cast_holds_for_every_variant(project, check):
    source = "__kernel void k(__global T *a, T n) { a[0] = min(get_global_id(0) + a[1], n); }\n"
    folder = project("[{each: k.cl, variants: {T: [long, float]}}]", {"k.cl": source})
    ran, _ = apply_fixes(folder, check)
    assert ran.lines[0]["fixes"][0]["programs"] == ["k.cl [T=long]", "k.cl [T=float]"]


def test_a_fix_goes_through_a_prelude_joined_files_and_raw_strings(project, check):
    files = {"common.opencl": 'R"(\n#define ONE 1\n)"', "k.opencl": f'// Header.\nR"(\n{NESTED})"\n'}
    folder = project("[{sources: [common.opencl, k.opencl], prelude: '#define N 4'}]", files)
    apply_fixes(folder, check)
    assert "{\n  __local float t[4];\n  if (o[0]) {\n    o[0]" in (folder / "k.opencl").read_text()
    assert (folder / "common.opencl").read_text() == files["common.opencl"]


def test_a_new_first_line_goes_into_a_file_and_not_into_the_prelude(project, check):
    source = "__kernel void k(__global half *o) { half x = o[0]; o[1] = x * N; }\n"
    folder = project("[{sources: k.cl, prelude: '#define N 4'}]", {"k.cl": source})
    apply_fixes(folder, check, on="amd-rocm")
    assert (folder / "k.cl").read_text() == "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source


@pytest.mark.parametrize("name", ["blur (1).cl", "[old] 12:30.h", "ядро.hpp", "host.cpp"])
def test_any_name_of_a_source_or_a_header_is_placed_and_mended(name, project, check):
    files = {f"a/{name}": NESTED, f"b/{name}": NESTED, "b/k.cl": f'#include "{name}"\n'}
    folder = project("[{each: 'a/*'}, {sources: b/k.cl}]", files)
    errors = [line for line in check().out.splitlines() if "error:" in line]
    assert [line.partition(": error")[0] for line in errors] == [f"a/{name}:3:19", f"b/{name}:3:19"]
    assert all(line.endswith("[local-variable-scope]") for line in errors)
    apply_fixes(folder, check)


def test_the_printed_report_is_a_patch_too(project, check):
    folder = project("[{each: k.cl}]", {"k.cl": NESTED.replace("\n", "\r\n")})
    patch(folder, check().out.encode())
    assert check().status == 0


@pytest.mark.parametrize(
    ("old", "new", "other", "expected"),
    [
        ("-w -D dim=0", "-w -D APP_DIM=0", "-D dim=1 -D dims=2", "-D APP_DIM=1 -D dims=2"),
        ("-bad -D T=int", "-D T=int", "-bad -D T=float", "-D T=float"),
        ("-D T=int", "-D T=int -cl-std=CL2.0", "-D T=float", "-D T=float -cl-std=CL2.0"),
        ("-w", "-w", "-O3  -g", "-O3  -g"),
    ],
)
def test_changed_options_carry_over_to_other_variants(old, new, other, expected):
    assert carried_over(old, new, other) == expected
