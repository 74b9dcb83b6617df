"""An emulation of NVIDIA's driver: clang with the driver's macros in front of NVIDIA's own assembler."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from worker.build.allowed_options import split
from worker.sandbox.spec import Spec
from worker.targets.clang import QUIET, Clang, standard
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, paths_around, stamp, vendor_target
from worker.targets.vendor_options import without_own

DEFAULT = "sm_75"
_ABILITIES = (
    *(f"cl_khr_{space}_int32_{kind}_atomics" for space in ("global", "local") for kind in ("base", "extended")),
    *("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics", "cl_khr_byte_addressable_store"),
    *("cl_khr_fp64", "cl_khr_3d_image_writes", "cl_khr_icd", "cl_khr_gl_sharing"),
    *("cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll"),
    *("__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64", "__opencl_c_3d_image_writes"),
)
_CLANG = (
    *("-x", "cl", "-target", "nvptx64-nvidia-nvcl", "-march=sm_50", "-nogpulib", "-fasm", "-O2", *QUIET),
    *("-cl-std=CL1.2", "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1"),
)
# LLVM cannot make a variadic call in PTX. This checks a call's arguments, and makes another.
_PRINTF = """int __attribute__((overloadable)) __printf(size_t);
#define printf(...) __printf(sizeof(printf(__VA_ARGS__)))
"""
_FOR_PTXAS = re.compile(r"-cl-nv-(maxrregcount|opt-level)=(\d+)")


def toolchain(answer: dict[str, Any], clang: Clang | None) -> Toolchain | None:
    """The target for a ptxas that `worker.sandbox.compilers.ptxas.describe` has described."""
    if not clang:
        return None
    config = {"clang": clang.path, "ptxas": answer["path"], "ptx_version": answer["ptx"]}
    readable = (*SYSTEM_PATHS, *paths_around(clang.path), answer["path"])
    spec = Spec("worker.sandbox.compilers.ptxas", config, base_environment(), readable)
    detail = f"{clang.name} with the driver's macros, then NVIDIA's ptxas"
    target = vendor_target("nvidia", "nvidia", f"NVIDIA CUDA {answer['version']}", detail, answer, DEFAULT, ())
    target = replace(target, emulated=True, build=stamp(answer["path"], clang.path))
    return Toolchain(target, spec, partial(_request, clang))


def _request(clang: Clang, task: Task) -> dict[str, Any]:
    program, given = task.program, split(task.program.options)
    options, version = without_own("nvidia", given), standard(given)
    arguments, files = clang.as_device(program, _ABILITIES, version, _PRINTF)
    arguments += [*_CLANG, f"-D__NV_CL_C_VERSION={version.replace('.', '')}0", *options, "-g0"]
    arguments += ["-O0"] * ("-cl-opt-disable" in options)
    return {
        "files": {**program.headers, **files, "kernel.cl": program.source},
        "arguments": [*arguments, "kernel.cl"],
        "architecture": task.architecture,
        "assembler": [f"--{match[1]}={match[2]}" for match in map(_FOR_PTXAS.fullmatch, given) if match],
    }
