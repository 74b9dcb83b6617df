"""AMD's, Intel's and NVIDIA's compilers, without their cards."""

import contextlib

import pytest

from app.classifiers import diagnose
from tests.support.compilers import compiler, toolchain
from worker.build.pool import Pool
from worker.build.runner import Runner
from worker.build.session import Session
from worker.local import reproduce
from worker.model import Program
from worker.plan.jobs import prepare
from worker.settings import WorkerSettings
from worker.targets import clang, vendors
from worker.targets.selection import UnknownTargetError

KERNEL = "__kernel void k(__global float *a) {{ {}; }}\n".format
INLINE = "inline float twice(float x) { return 2.0f * x; }\n" + KERNEL("a[0] = twice(a[0])")
TILE = KERNEL("__local float t[40000]; t[get_local_id(0)] = a[0]; barrier(1); a[0] = sqrt(t[(int)a[1]])")
DOUBLE = "__kernel void k(__global double *a) { a[0] *= 2; }\n"
RICH = """__constant sampler_t nearest = CLK_FILTER_NEAREST;
__kernel void k(__read_only image2d_t in, __write_only image2d_t out, __global float *a) {
    write_imagef(out, (int2)(0), read_imagef(in, nearest, (int2)(1)));
    vstore16(sin(vload16(0, a)), 0, a);
    printf("%d\\n", atomic_inc((__global int *)a));
}
"""


def run(runner, names, kernel, text="no log", options=None):
    for name in names:
        toolchain(name)
    request = prepare(diagnose(text), text=text, kernel=kernel, options=options)
    return reproduce(runner, request, runner.select(names))


@pytest.mark.parametrize(
    ("target", "log"),
    [
        ("amd-gfx803", "lld: error: undefined hidden symbol: twice"),
        ("nvidia-sm_75", "ptxas fatal   : Unresolved extern function 'twice'"),
    ],
)
def test_a_plain_inline_is_reproduced_and_mended(runner, target, log):
    result = run(runner, [target], INLINE, f"clBuildProgram failed: -11\n{log}", "-cl-opt-disable")
    assert [(build.target, build.verdict) for build in result.builds] == [(target, "reproduced")]
    assert (result.fixes[0].proven_on, result.fixes[0].kernel[:13]) == ([target], "static inline")


def test_too_much_local_memory_fails_in_the_back_ends(runner):
    result = run(runner, ["amd", "nvidia-sm_75", "nvidia-sm_90", "clover"], TILE)
    assert {build.family for build in result.builds} == {"kernel-resource-limit"}
    assert [build.target for build in result.builds if build.limitation] == ["nvidia-sm_90"]


def test_double_fails_on_arc_and_builds_on_skylake(runner):
    dg2, skl = run(runner, ["intel-dg2", "intel-skl"], DOUBLE).builds
    assert (dg2.target, dg2.verdict, dg2.family, dg2.emulated) == ("intel-dg2", "fails", "fp64-unsupported", False)
    assert (skl.target, skl.verdict) == ("intel-skl", "builds")


@pytest.mark.parametrize(
    ("vendor", "card", "target", "macro"),
    [
        ("amd", "Radeon RX 580 Series", "amd-gfx803", "__gfx803__"),
        ("intel", "Intel(R) HD Graphics 520", "intel-skl", "cl_khr_fp64"),
        ("nvidia-sm_61", "GeForce GTX 1060 6GB", "nvidia-sm_61", "__NV_CL_C_VERSION"),
    ],
)
def test_a_log_that_names_a_card_is_built_for_it(runner, vendor, card, target, macro):
    source = f"#ifndef {macro}\n#error\n#endif\n{KERNEL('')}"
    (build,) = run(runner, [vendor], source, f"Device: {card}\nclBuildProgram failed: -11").builds
    assert (build.target, build.verdict) == (target, "builds")


@pytest.mark.parametrize(
    ("target", "condition", "options"),
    [
        ("amd-gfx803", "__OPENCL_VERSION__ == 120 && __IMAGE_SUPPORT__", "-fno-bin-llvmir -O5"),
        ("amd-gfx1030", "__OPENCL_VERSION__ == 200 && __AMDGCN_WAVEFRONT_SIZE == 64", "-mwavefrontsize64"),
        ("intel-tgllp", "__OPENCL_VERSION__ == 300 && cl_intel_subgroups", "-cl-intel-no-prera-scheduling"),
        ("nvidia-sm_75", "__OPENCL_C_VERSION__ == 300 && !cl_khr_fp16", "-cl-nv-verbose -cl-nv-maxrregcount 32 -g"),
    ],
)
def test_a_driver_has_its_macros_options_images_and_builtins(target, condition, options):
    outcome = compiler(target).build(Program(f"#if !({condition})\n#error\n#endif\n{RICH}", options))
    assert outcome.state == "built", outcome.log


def test_the_nvidia_emulation_assembles_inline_ptx_and_refuses_what_the_driver_does():
    nvidia = compiler("nvidia-sm_75")
    assert nvidia.build(Program(KERNEL('asm("membar.gl;")'))).state == "built"
    assert "ptxas" in nvidia.build(Program(KERNEL('asm("frobnicate;")'))).log
    assert "Don't understand" in nvidia.build(Program(KERNEL(""), "-O2")).log


def test_debians_comgr_builds_with_its_precompiled_header(monkeypatch):
    toolchain("amd")
    monkeypatch.setenv("ROCM_PATH", "/usr")
    found = vendors.toolchains(clang.find())[0][0]
    with contextlib.closing(Pool(found.spec, 60)) as pool, contextlib.closing(Session(found, pool.take)) as session:
        assert session.build(Program(KERNEL("a[0] = amd_bitalign(1u, 2u, 3u)"))).state == "built"
        assert "exceeds limit" in session.build(Program(TILE)).log


def test_an_unknown_architecture_is_refused_with_the_known_ones(runner):
    toolchain("amd")
    with pytest.raises(UnknownTargetError, match=r"no target 'amd-gfx1'.*gfx803"):
        runner.select(["amd-gfx1"])


def test_the_setting_can_fix_an_architecture():
    toolchain("amd")
    with Runner(WorkerSettings(targets=("amd-gfx900", "elsewhere"))) as runner:
        (build,) = run(runner, [], KERNEL("a[0] = __gfx900__"), "Device: Radeon RX 580").builds
    assert (build.target, build.verdict) == ("amd-gfx900", "builds")
