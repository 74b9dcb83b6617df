"""A target's own limit is told from a fault of the kernel, on real compilers."""

from dataclasses import replace

import pytest

from app.classifiers.model import Device, Platform
from tests.support.compilers import toolchain
from worker.model import DEVICE_TARGET, Program, Request
from worker.plan.jobs import plan

KERNEL = "__kernel void k(__global uint *a) {{ {}; }}\n".format
HALF = KERNEL("half h = a[0]; a[1] = h * h")
FP16 = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
GENERIC = "void set(uint *p) { *p = 1; }\n" + KERNEL("set(a)")
IMAGE = "__kernel void k(__write_only image2d_t i) { write_imagef(i, (int2)(0), (float4)(0)); }"
DOT = KERNEL("a[0] = dot_4x8packed_uu_uint(a[1], a[2])")
QUALCOMM = KERNEL("a[0] = qcom_udot8_acc(a[1], a[2], a[3])")


def result(runner, name, program, platforms=()):
    (job,) = plan(Request(program, platforms=list(platforms)), [toolchain(name).target])
    return runner.run(replace(job, mend=False))


@pytest.mark.parametrize(
    ("target", "program", "words"),
    [
        ("rusticl", Program(KERNEL("double d = a[0]; a[1] = d * d")), "no double precision"),
        ("pocl-3.0", Program(FP16 + HALF), "no half precision"),
        ("pocl-3.0", Program(GENERIC, "-cl-std=CL2.0"), "OpenCL C 2.0"),
        ("oclgrind", Program(KERNEL(""), "-cl-std=CL3.0"), "OpenCL C 3.0"),
        ("oclgrind", Program(KERNEL("a[0] = (a[1] << 5) | (a[1] >> 27)")), "`llvm.fshl.i32`"),
        ("oclgrind", Program(KERNEL("a[0] = amd_bitalign(1u, 2u, 3u)")), "`cl_amd_media_ops`"),
        ("oclgrind", Program(KERNEL(""), "-cl-nv-verbose"), "another vendor's"),
        ("rusticl", Program(KERNEL(""), "-w -g"), "`-g`, which is a standard option"),
        ("clover", Program(IMAGE), "no images"),
        ("clover", Program("static uint one(void) { return 1; }\n" + KERNEL("a[0] = one()")), "OpenCL C 1.2"),
    ],
)
def test_a_correct_kernel_fails_with_a_limitation(runner, target, program, words):
    built = result(runner, target, program)
    assert built.verdict == "fails"
    assert words in built.limitation


@pytest.mark.parametrize(
    ("target", "program"),
    [
        ("oclgrind", Program(HALF)),
        ("oclgrind", Program(GENERIC)),
        ("oclgrind", Program(KERNEL("a[0] = nothing"), "-cl-std=CL2.0")),
        ("oclgrind", Program(KERNEL(""), "-cl-fast-math")),
        ("oclgrind", Program(IMAGE.replace("__write", "__read"))),
        ("nvidia-sm_75", Program(KERNEL(""), "-cl-nv-verbos")),
    ],
    ids=["no-pragma", "no-version", "typo", "misspelt-option", "image-misused", "misspelt-own-option"],
)
def test_a_fault_of_the_kernel_is_no_limitation(runner, target, program):
    built = result(runner, target, program)
    assert (built.verdict, built.limitation) == ("fails", None)


@pytest.mark.parametrize(
    ("source", "extensions", "verdict", "limited"),
    [
        (DOT, ["cl_khr_integer_dot_product"], "builds", False),
        (DOT, [], "fails", False),
        (QUALCOMM, ["cl_qcom_perf_hint", "cl_qcom_dot_product8"], "fails", True),
        (QUALCOMM, [], "fails", False),
        (FP16 + HALF, [], "fails", False),
        ("uint absent(uint);\n" + KERNEL("a[0] = absent(1)"), [], "fails", False),
        ("uint absent(uint);\nuint unused(void) { return absent(1); }\n" + KERNEL(""), [], "builds", False),
        ("inline uint one(void) { return 1; }\n" + KERNEL("a[0] = one()"), [], "builds", False),
    ],
    ids=["has", "lacks", "unknown-to-clang", "foreign", "own-limit", "no-body", "unreached", "inline"],
)
def test_an_emulated_device_claims_only_what_it_checked(runner, source, extensions, verdict, limited):
    platform = Platform("Test", [Device("GPU", "2.0", extensions=extensions)])
    built = result(runner, DEVICE_TARGET, Program(source, "-cl-std=CL2.0 -cl-opt-disable"), [platform])
    assert (built.verdict, bool(built.limitation)) == (verdict, limited), built.log
    assert not limited or "`cl_qcom_dot_product8`" in built.limitation
