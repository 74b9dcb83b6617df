"""Clang in place of compilers that this machine lacks: Clover, and any device of a clinfo dump."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from app.classifiers.model import Device
from worker.build.allowed_options import split
from worker.model import BUILD_PROGRAM_FAILURE, DEVICE_TARGET, Outcome, Target
from worker.sandbox.spec import Spec
from worker.targets.clang import QUIET, Clang, standard
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, paths_around, stamp
from worker.targets.vendor_options import without_own

CLOVER_TARGET = "clover"
IDS = (CLOVER_TARGET, DEVICE_TARGET)

_LIBCLC = "/usr/include/clc/clc.h"
_POLARIS = ("-target", "amdgcn-mesa-mesa3d", "-mcpu=polaris10", "-nogpulib", *QUIET)
_CLOVER = (
    *("-x", "cl", "-O2", "-cl-no-stdinc", "-cl-std=CL1.1"),
    *("-Dcl_clang_storage_class_specifiers", "-D__OPENCL_VERSION__=110", "-include", _LIBCLC, "-I/usr/include"),
)
_NO_PASSES = ("-O2", "-Xclang", "-disable-llvm-passes")
# Clang refuses an OpenCL C 3.0 device that has one of such a pair without the other.
_PAIRS = {"cl_khr_fp64": "__opencl_c_fp64", "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes"}
# An extension's functions are declared only with these features, which a clinfo dump may not show.
_IMPLIED = {
    "cl_khr_integer_dot_product": "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit": "__opencl_c_integer_dot_product_input_4x8bit_packed",
}
_NAME = re.compile(r"(?:cl|cles|__opencl_c)_\w{1,80}", re.ASCII)


def toolchains(clang: Clang) -> list[Toolchain]:
    """The emulations that this clang allows."""
    readable = (*SYSTEM_PATHS, *paths_around(clang.path))
    spec = Spec("worker.sandbox.compilers.clang", {"path": clang.path}, base_environment(), readable)
    detail = f"{clang.name}'s front end with its clinfo's features"
    device = Target(DEVICE_TARGET, "other", True, "The reporter's device", detail, stamp(clang.path))
    found = [Toolchain(device, spec, partial(_device_request, clang))]
    if Path(_LIBCLC).exists():
        detail = f"{clang.name} with libclc's headers, as for a Radeon RX 580"
        clover = Target(CLOVER_TARGET, "clover", True, "Clover", detail, stamp(clang.path, _LIBCLC))
        found.insert(0, Toolchain(clover, spec, _clover_request))
    return found


def _clover_request(task: Task) -> dict[str, Any]:
    program = task.program
    return {
        "files": {**program.headers, "input.cl": program.source},
        "arguments": [*_POLARIS, *_CLOVER, *split(program.options), "input.cl"],
        "back_end": [*_POLARIS, *_NO_PASSES],
    }


def _device_request(clang: Clang, task: Task) -> dict[str, Any] | Outcome:
    """What a vendor's optimiser does is unknown, so none runs, and an `inline` function counts as defined."""
    assert task.platform
    program, device = task.program, task.platform.devices[0]
    options = without_own(task.platform.driver, split(program.options))
    if log := _refusal(device, standard(options, default="")):
        return Outcome("failed", log, BUILD_PROGRAM_FAILURE)
    default = min(_highest(device), "1.2")
    arguments, files = clang.as_device(program, _abilities(device), standard(options, default))
    arguments += [*QUIET, "-x", "cl", "-target", "spir" if device.address_bits == 32 else "spir64"]
    arguments += [f"-cl-std=CL{default}"]
    arguments += [f"-D__OPENCL_VERSION__={_version(device.version) or _highest(device)}0".replace(".", "")]
    arguments += ["-D__IMAGE_SUPPORT__=1"] * (device.images is not False)
    arguments += [option for option in options if option != "-cl-opt-disable"]
    return {
        "files": {**program.headers, **files, "kernel.cl": program.source},
        "arguments": [*arguments, *_NO_PASSES, "kernel.cl"],
    }


def _refusal(device: Device, asked: str) -> str | None:
    """The log for a `-cl-std` that the device does not offer. Drivers check that before their compiler runs."""
    if not asked or not (device.c_version or device.c_versions):
        return None
    offered = [*(device.c_versions or []), *(["3.0"] if _version(device.version) == "3.0" else [])]
    if asked in offered or asked <= _highest(device):
        return None
    return (
        f"Build option -cl-std specified OpenCL C version {asked}, "
        f"but device {device.name or 'unnamed'} doesn't support that OpenCL C version.\n"
    )


def _abilities(device: Device) -> list[str]:
    names = {name for name in (*(device.extensions or []), *(device.features or [])) if _NAME.fullmatch(name)}
    names |= {"cl_khr_fp64"} if device.fp64 else set()
    names |= {"cl_khr_fp16"} if device.fp16 else set()
    names |= {"__opencl_c_images"} if device.images is not False else set()
    for pair in _PAIRS.items():
        if names.intersection(pair):
            names.update(pair)
    for name, implied in _IMPLIED.items():
        if name in names:
            names.add(implied)
    return sorted(names)


def _highest(device: Device) -> str:
    return _version(device.c_version) or "1.2"


def _version(text: str | None) -> str | None:
    return text if text and re.fullmatch(r"[1-3]\.[0-2]", text) else None
