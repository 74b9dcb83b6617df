"""An emulation of NVIDIA's driver: clang with the driver's macros in front of NVIDIA's own assembler."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from worker.build.allowed_options import split
from worker.model import BUILD_PROGRAM_FAILURE, Outcome
from worker.sandbox.spec import Spec
from worker.targets.clang import QUIET, Clang, standard
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, paths_around, stamp, vendor_target
from worker.targets.vendor_options import is_standard_option, without_own

DEFAULT = "sm_75"
# All that follows is what driver 580 was seen to do. It takes more of OpenCL C 2.0 than its device lists.
_ABILITIES = (
    *(f"cl_khr_{space}_int32_{kind}_atomics" for space in ("global", "local") for kind in ("base", "extended")),
    *("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics", "cl_khr_byte_addressable_store"),
    *("cl_khr_fp64", "cl_khr_fp16", "cl_khr_3d_image_writes", "cl_khr_icd", "cl_khr_gl_sharing", "cl_nv_pragma_unroll"),
)
_FEATURES = (
    *("fp64", "images", "int64", "3d_image_writes", "read_write_images", "generic_address_space"),
    *("program_scope_global_variables", "work_group_collective_functions"),
    *("atomic_order_acq_rel", "atomic_order_seq_cst", "atomic_scope_device", "atomic_scope_all_devices"),
)
_CLANG = (
    *("-x", "cl", "-target", "nvptx64-nvidia-nvcl", "-march=sm_50", "-nogpulib", "-O2", "-fasm", *QUIET),
    *("-Wno-error=int-conversion", "-cl-std=CL3.0", "-D__IMAGE_SUPPORT__=1"),
)
# The driver computes with `half` once the pragma is given, but has neither the macro nor builtins for it.
# LLVM cannot make a variadic call in PTX, so the arguments of `printf` are checked and another function is called.
_PRELUDE = """#undef cl_khr_fp16
int __attribute__((overloadable)) __printf(size_t);
#define printf(...) __printf(sizeof(printf(__VA_ARGS__)))
"""
_OWN_OPTION = re.compile(
    r"-[DUI].*|-cl-std=.*|--?nv-.*|-cl-nv-(?:verbose|(?:maxrregcount|opt-level|arch|cstd)(?:=.*)?)"
)
_REFUSED_STANDARD = ("-cl-uniform-work-group-size", "-cl-no-subgroup-ifp")
_FOR_PTXAS = re.compile(r"-cl-nv-(maxrregcount|opt-level)=(\d+)")
_SHARED_DATA = re.compile(r"uses too much shared data \((0x[0-9a-f]+) bytes")
_SHARED_KIB = {"sm_80": 163, "sm_86": 99, "sm_87": 163, "sm_89": 99, "sm_90": 227, "sm_100": 227, "sm_120": 99}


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


def shared_memory_limitation(architecture: str, log: str) -> str | None:
    """Says so if ptxas refused an amount of `__local` memory that the driver may allow on this architecture."""
    used, most = _SHARED_DATA.search(log), _SHARED_KIB.get(architecture, 0)
    if used and int(used[1], 16) <= most << 10:
        return f"The emulation allows 48 KiB of `__local` memory, and the driver may allow {most} KiB on this card."
    return None


def _is_refused(option: str) -> bool:
    taken = _OWN_OPTION.fullmatch(option) or (is_standard_option(option) and option not in _REFUSED_STANDARD)
    return option.startswith("-") and not taken


def _request(clang: Clang, task: Task) -> dict[str, Any] | Outcome:
    program, given = task.program, split(task.program.options)
    if refused := next(filter(_is_refused, given), None):
        log = f'Error in processing command line: Don\'t understand command line argument "{refused}"!\n'
        return Outcome("failed", log, BUILD_PROGRAM_FAILURE)
    # `-cl-nv-arch sm_60` and `-cl-nv-maxrregcount 32` have their values as words of their own.
    given = split(re.sub(r"(-cl-nv-(?:maxrregcount|opt-level|arch)) +", r"\1=", program.options))
    options, version = without_own("nvidia", given), standard(given, default="3.0")
    features = [f"__opencl_c_{name}" for name in _FEATURES]
    arguments, files = clang.as_device(program, [*_ABILITIES, *features], version, _PRELUDE)
    number = f"{version.replace('.', '')}0"
    arguments += [*_CLANG, f"-D__OPENCL_VERSION__={number}", f"-D__NV_CL_C_VERSION={number}", *options, "-g0"]
    arguments += ["-O0"] * ("-cl-opt-disable" in options)
    return {
        "files": {**program.headers, **files, "kernel.cl": program.source},
        "arguments": [*arguments, "kernel.cl"],
        "architecture": task.architecture,
        "assembler": [f"--{match[1]}={match[2]}" for match in map(_FOR_PTXAS.fullmatch, given) if match],
    }
