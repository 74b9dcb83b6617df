"""NVIDIA's compiler, inside the sandbox."""

import pytest

from app.classifiers import diagnose
from tests.support.compilers import toolchain, toolchains
from worker.local import reproduce
from worker.plan.jobs import prepare

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(
        not any(found.target.driver == "nvidia" and not found.target.emulated for found in toolchains()),
        reason="needs an NVIDIA GPU",
    ),
]

ORDINARY = "__kernel void scale(__global float *a) { a[get_global_id(0)] *= 2.0f; }\n"
INLINE = """inline float twice(float x) { return 2.0f * x; }
__kernel void scale(__global float *a) { a[0] = twice(a[0]); }
"""
INLINE_LOG = "clBuildProgram failed: -11\nptxas fatal   : Unresolved extern function 'twice'\n"
MUCH_LOCAL_MEMORY = """__kernel void tile(__global float *a) {
    __local float t[65536];
    t[get_local_id(0)] = a[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[1] = t[(int)a[2]];
}
"""


def run(runner, kernel, text="no log", options=None):
    request = prepare(diagnose(text), text=text, kernel=kernel, options=options)
    return reproduce(runner, request, [toolchain(name).target for name in ("nvidia", "pocl-3.0")])


def test_an_ordinary_kernel_builds(runner):
    assert [build.verdict for build in run(runner, ORDINARY).builds] == ["builds", "builds"]


def test_an_unresolved_inline_function_is_reproduced_and_mended(runner):
    result = run(runner, INLINE, INLINE_LOG, "-cl-opt-disable")
    nvidia = result.builds[0]
    assert (nvidia.verdict, nvidia.family, result.untested) == ("reproduced", "inline-unresolved", None)
    assert nvidia.target in result.fixes[0].proven_on
    assert result.fixes[0].breaks == []


def test_too_much_local_memory_fails_there_and_builds_on_pocl(runner):
    nvidia, pocl = run(runner, MUCH_LOCAL_MEMORY).builds
    assert (nvidia.verdict, nvidia.family, pocl.verdict) == ("fails", "kernel-resource-limit", "builds")
