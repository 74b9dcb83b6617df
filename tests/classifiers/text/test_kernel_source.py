"""A kernel is found in a paste however it begins and ends, and a log's excerpt of one is not taken for it."""

import pytest

from app.classifiers import diagnose
from app.classifiers.text.kernel_source import split_kernel

BODY = "__kernel void k(__global float *a)\n{\n    a[0] = 1;\n}\n"
CLINFO = (
    "Number of platforms                               1\n"
    "  Platform Name                                   Portable Computing Language\n"
    "  clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL)  Success (1)\n"
    "  ICD loader Profile                              OpenCL 3.0\n"
)
LOG = "input.cl:3:5: error: expected ';'\nclBuildProgram failed: -11\n"
KERNELS = {
    "plain": BODY,
    "begins with const": f"const sampler_t s = CLK_FILTER_NEAREST;\n{BODY}",
    "begins with a type of its own": f"DECLSPEC u32 mix (u32 a,\n    u32 b)\n{{\n  return a ^ b;\n}}\n\n{BODY}",
    "ends in a comment": f"{BODY}// That is all\n",
    "ends in a declaration": f"{BODY}struct point {{\n  int x;\n}};\n",
    "ends in a macro's call": f"#define TWICE(x) \\\n  x x\n{BODY}TWICE(int f();)\n",
    "says error in a comment": f"/* Avoids\n error: use of undeclared identifier 'x'\n in clBuildProgram */\n{BODY}",
    "says error in a string": 'kernel void k() {\n  printf("error: it\'s %d", 1); // error: no\n}\n',
    "has a label named error": "kernel void k(int a) {\n  if (a) goto error;\nerror: a = a ? note: 1;\n}\n",
    "has an attribute": "__kernel __attribute__((reqd_work_group_size(8, 1, 1)))\nvoid k(int a) {\n}\n",
    "has its qualifier second": "void kernel k(global int *a) {\n  a[0] = 1;\n}\n",
    "lacks a semicolon": "kernel void k(global int *a) {\n  int b = a[0]\n  a[1] = b;\n}\n",
    "has a broken declaration": f"#define N 4\nreal_t gain = 2\n{BODY}INLINE\nreal_t f();\n",
    "lacks a brace": "kernel void k(global int *a) {\n  if (a[0]) {\n    a[1] = 1;\n}\n",
    "has Windows line ends": BODY.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_a_kernel_is_found_alone_or_beside_anything(kernel):
    assert split_kernel(kernel) == (kernel, "")
    gap = "\n" * kernel.count("\n")
    for before, after in [
        ("", CLINFO),
        (CLINFO, ""),
        (LOG, ""),
        ("", LOG),
        ("Here is my kernel (from the manual)\n```c\n", "```\nAny idea?"),
    ]:
        assert split_kernel(before + kernel + after) == (kernel, before + gap + after)


@pytest.mark.parametrize("saved", [lambda text: f"\ufeff{text}", lambda text: text.replace("\n", "\r")])
def test_a_byte_order_mark_or_old_line_ends_hide_no_line(saved):
    kernel = f"#define N 4\n// A comment\n{BODY}"
    assert split_kernel(saved(kernel)) == (kernel, "")


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        CLINFO,
        "<source>:1:32: error: unknown type name 'real'\n__kernel void k(__global real *a) {\n        ^\n",
        "<source>:1:32: error: expected ';'\nkernel void k(global int *a) { a[0] = 1 }\n",
        "Sources: #pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + BODY,
        'const char *source = "__kernel void k(int a) { }";\n',
        "@@ -1,3 +1,3 @@\n kernel void k(int a) {\n-  a = 1\n+  a = 1;\n }\n",
        "The kernel returns void when called (see below) {sic}\n",
        "kernel void add(device float *a [[buffer(0)]]) {\n  a[0] = 1;\n}\n",
    ],
)
def test_other_text_is_no_kernel(text):
    assert split_kernel(text) is None


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_a_diagnosis_says_that_a_kernel_must_be_built(kernel):
    diagnosis = diagnose(kernel + CLINFO)
    assert (diagnosis.outcome, len(diagnosis.platforms)) == ("no-failure", 1)
    assert "cltriage reproduce" in diagnosis.notes[0]
    assert diagnose(kernel + LOG).findings[0].evidence[0].line == kernel.count("\n") + 1
