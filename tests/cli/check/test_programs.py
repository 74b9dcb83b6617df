"""Which programs a project file makes, on which targets, and what is built again."""

import subprocess
import sys

import pytest

from tests.support.compilers import toolchain

GOOD = "__kernel void k(__global float *o) { o[0] = 1; }\n"
DOUBLE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n__kernel void k(__global double *o) { o[0] = sqrt(o[1]); }\n"
COMMON = '// "Common" code.\nR"(\n#include <size.h>\n#if PRECISION == 32\ntypedef float real;\n#endif\n)"\n'
GEMM = 'R"(\n__kernel void gemm(__global T *o) {\n  real x = SIZE * N;\n  o[0] = x;\n}\n)"\n'


def test_every_field_of_a_program(project, check):
    programs = """
  - name: gemm
    sources: [kernels/common.opencl, kernels/gemm.opencl]
    prelude: "#define PRECISION 32"
    include: [inc]
    options: -cl-mad-enable
    variants: {T: [float, unsigned int], N: [1, 2]}
  - each: filters/*.cl
"""
    files = {"kernels/common.opencl": COMMON, "kernels/gemm.opencl": GEMM, "inc/size.h": "#define SIZE 4"}
    project(programs, files | {"filters/b.cl": GOOD, "filters/a.cl": GOOD + "\n", "filters/notes.txt": ""})
    ran = check("--json", on="rusticl,pocl-3.0")
    assert ran.status == 0, ran.out
    assert [(line["program"], line["options"]) for line in ran.lines] == [
        ("gemm", "-cl-mad-enable -D T=float -D N=1"),
        ("gemm", "-cl-mad-enable -D T=float -D N=2"),
        ("gemm", "-cl-mad-enable -D T=unsigned/**/int -D N=1"),
        ("gemm", "-cl-mad-enable -D T=unsigned/**/int -D N=2"),
        ("filters/a.cl", ""),
        ("filters/b.cl", ""),
    ]
    assert [build["verdict"] for line in ran.lines for build in line["builds"]] == ["builds"] * 12
    assert ran.lines[1]["variant"] == {"T": "float", "N": "2"} and "Building 12/12: " in ran.err


def test_sources_come_before_each_file(project, check):
    project("[{sources: k/common.cl, each: '**/*.cl'}]", {"k/common.cl": "#define float int", "k/x/a.cl": GOOD})
    assert [(line["program"], line["builds"][0]["verdict"]) for line in check("--json").lines] == [
        ("k/x/a.cl", "builds")
    ]


def test_a_target_without_a_required_extension_is_skipped(project, check):
    project("[{each: k.cl, requires: [cl_khr_fp64]}, {each: k.cl, requires: cl_acme_magic}]", {"k.cl": DOUBLE})
    ran = check("--json", on="rusticl,pocl-3.0")
    wide, magic = ran.lines
    assert ran.status == 0
    assert ([build["target"] for build in wide["builds"]], wide["skipped"]) == (
        ["pocl-3.0"],
        {"rusticl": ["cl_khr_fp64"]},
    )
    assert magic["builds"] == [] and "1 not built on any target" in check(on="rusticl,pocl-3.0").out


def test_only_what_changed_is_built_again(project, check):
    folder = project("[{each: '*.cl'}]", {"a.cl": '#include "a.h"\n' + GOOD, "b.cl": GOOD, "a.h": "\n"})
    assert "2 builds ran, and 0 had" in check().out
    assert "0 builds ran, and 2 had" in check().out
    (folder / "a.h").write_text("#error changed\n")
    ran = check()
    assert ran.status == 1 and "Building 1/1: a.cl" in ran.err
    assert check()[::2] == (1, "")
    assert "Building 2/2" in check("--no-cache").err
    for stored in folder.parent.glob("cache/cltriage/check/*/*.json"):
        stored.write_text("[")
    assert "Building 2/2" in check().err


def test_a_refused_program_does_not_stop_the_rest(project, check):
    project("[{sources: absent.cl}, {each: 'typo/*.cl'}, {each: '*.cl'}]", {"a.cl": b"\x7fELF", "b.cl": GOOD})
    ran = check("--json")
    assert ran.status == 2
    assert [line["state"] for line in ran.lines] == ["failed", "failed", "failed", "done"]
    assert "absent.cl: No such file" in ran.lines[0]["error"]
    assert "a.cl was refused: a.cl: The kernel is not text" in ran.err
    assert "3 refused, 1 passed" in check().out


@pytest.mark.parametrize(
    ("programs", "arguments", "words"),
    [
        ("[]", [], "has no `programs`"),
        ("\n- sources: absent.cl\n  sources: k.cl", [], "line 3: `sources` is given twice"),
        ("[{each: absent.cl}]\nprograms: [{each: k.cl}]", [], "line 2: `programs` is given twice"),
        ("[{name: a}]", [], "programs[1]: needs `sources` or `each`"),
        ("[{each: k.cl, option: -w}]", [], "programs[1].option: is not a known field"),
        ("[{each: k.cl, variants: {T: []}}]", [], "programs[1].variants.T: needs at least one value"),
        ("[{each: k.cl, variants: {a b: [1]}}]", [], "is not a macro's name"),
        ("[{each: k.cl, requires: ['a b']}]", [], "the name of an extension"),
        (str([{"each": "k.cl", "variants": {f"V{n}": [0, 1] for n in range(11)}}]), [], "at most 1,024 combinations"),
        ("[{each: k.cl}]", ["--project-file", "absent.yml"], "absent.yml: No such file"),
        ("[{each: k.cl}]", ["--target", "typo"], "typo"),
        ("[{each: k.cl}]", ["--jobs", "0"], "1 or more"),
        ("[{each: k.cl}]", ["--baseline", "absent.json"], "Make it with --update-baseline"),
        ("[{each: k.cl}]", ["--baseline", "k.cl", "--update-baseline"], "k.cl is not a baseline"),
        ("[{each: k.cl}]", ["--sarif", "absent/out.sarif"], "cannot write absent/out.sarif"),
    ],
)
def test_bad_input_gets_a_sentence(programs, arguments, words, project, check):
    project(programs, {"k.cl": GOOD})
    ran = check(*arguments)
    assert ran.status == 2 and words in ran.err


def test_it_loads_no_server(project):
    project("[{each: k.cl}]", {"k.cl": GOOD})
    script = f"""
import sys
from app.cli import main
assert main(["check", "--no-cache", "--target", "{toolchain("rusticl").target.id}"]) == 0
print([name for name in ("sqlalchemy", "fastapi", "celery", "pyopencl") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("\n[]\n")
