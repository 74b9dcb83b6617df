"""Clang in place of compilers that this machine lacks: Clover's front end, and any device of a clinfo dump."""

import os
import re
import shutil
from pathlib import Path

from app.classifiers.model import Device, Platform
from worker.model import DEVICE_TARGET, Program, Target
from worker.sandbox.spec import Spec
from worker.targets.toolchain import SYSTEM_PATHS, Toolchain, base_environment, paths_around, stamp

CLOVER_TARGET = "clover"
IDS = (CLOVER_TARGET, DEVICE_TARGET)

# 15 first: it is about as old as most drivers in use, and later versions turn some of their warnings into errors.
_CLANGS = ("clang-15", "clang-14", *(f"clang-{version}" for version in range(16, 31)), "clang")
_LIBCLC = "/usr/include/clc/clc.h"
_CHECK_ONLY = ("-fsyntax-only", "-fno-crash-diagnostics", "-fno-color-diagnostics", "-x", "cl")
_CLOVER = (
    *("-target", "amdgcn-mesa-mesa3d", "-mcpu=polaris10", "-nogpulib", "-cl-no-stdinc", "-cl-std=CL1.1"),
    *("-Dcl_clang_storage_class_specifiers", "-D__OPENCL_VERSION__=110", "-include", _LIBCLC, "-I/usr/include"),
)
# Options that a vendor's own compiler takes and clang does not.
_VENDOR_OPTIONS = {
    "nvidia": r"--?(?:cl-)?nv-.*",
    "intel-gpu": r"-(?:cl-intel|ze)-.*|-cl-no-subgroup-ifp",
    "intel-cpu": r"-cl-intel-.*|-profiling",
    "amd-app": r"-f(?:no-)?bin-.*|-legacy|-O5",
    "amd-rocm": r"-f(?:no-)?bin-.*|-m(?:no-)?(?:cumode|wavefrontsize64|code-object).*",
    "mali": r"-cl-arm-.*|-fkernel-.*",
    "adreno": r"-qcom-.*",
    "apple": r"-cl-auto-vectorize-.*",
}
# Clang refuses an OpenCL C 3.0 device that has one of such a pair without the other.
_PAIRS = {"cl_khr_fp64": "__opencl_c_fp64", "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes"}
_NAME = re.compile(r"(?:cl|cles|__opencl_c)_\w{1,80}", re.ASCII)
_VENDOR_BUILTIN = re.compile(r"\b(?:intel|amd|arm)_\w+\s*\(")


def toolchains() -> list[Toolchain]:
    """The emulations that this machine's clang allows."""
    found = next(filter(None, map(shutil.which, _CLANGS)), None)
    if not found:
        return []
    path = os.path.realpath(found)
    clang = Path(found).name
    spec = Spec(
        "worker.sandbox.compilers.clang", {"path": path}, base_environment(), (*SYSTEM_PATHS, *paths_around(path))
    )
    targets = [
        Target(
            DEVICE_TARGET, "other", True, "The reporter's device", f"{clang} with its clinfo's features", stamp(path)
        )
    ]
    if Path(_LIBCLC).exists():
        detail = f"{clang} with libclc's headers, as for a Radeon RX 580"
        targets.insert(0, Target(CLOVER_TARGET, "clover", True, "Clover", detail, stamp(path, _LIBCLC)))
    return [Toolchain(target, spec) for target in targets]


def clover_arguments(options: list[str]) -> list[str]:
    """Clang's arguments, but for the file, to read a program as Clover does."""
    return [*_CHECK_ONLY, *_CLOVER, *options]


def device_arguments(platform: Platform, program: Program, options: list[str]) -> list[str]:
    """Clang's arguments, but for the file, to read a program as the platform's one device would."""
    device = platform.devices[0]
    names = _abilities(device)
    arguments = [*_CHECK_ONLY, "-target", "spir" if device.address_bits == 32 else "spir64"]
    arguments += [f"-cl-std=CL{min(_highest(device), '1.2')}"]
    arguments += ["-Xclang", ",".join(["-cl-ext=-all", *(f"+{name}" for name in names)])]
    # Clang defines a macro only for the extensions that it knows.
    arguments += [f"-D{name}=1" for name in names if not name.startswith("__")]
    arguments += [f"-D__OPENCL_VERSION__={_version(device.version) or _highest(device)}0".replace(".", "")]
    if device.images is not False:
        arguments += ["-D__IMAGE_SUPPORT__=1"]
    if any(map(_VENDOR_BUILTIN.search, (program.source, *program.headers.values()))):
        arguments += ["-cl-no-stdinc", "-Xclang", "-finclude-default-header"]  # Slower, but it declares those.
    own = _VENDOR_OPTIONS.get(platform.driver or "")
    return arguments + [option for option in options if not (own and re.fullmatch(own, option))]


def refusal(device: Device, options: list[str]) -> str | None:
    """The log for a `-cl-std` that the device does not offer. Drivers check that before their compiler runs."""
    asked = [match[1] for option in options if (match := re.fullmatch(r"-cl-std=CL(\d\.\d)", option))]
    if not asked or not (device.c_version or device.c_versions):
        return None
    offered = [*(device.c_versions or []), *(["3.0"] if _version(device.version) == "3.0" else [])]
    if asked[-1] in offered or asked[-1] <= _highest(device):
        return None
    return (
        f"Build option -cl-std specified OpenCL C version {asked[-1]}, "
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
    return sorted(names)


def _highest(device: Device) -> str:
    return _version(device.c_version) or "1.2"


def _version(text: str | None) -> str | None:
    return text if text and re.fullmatch(r"[1-3]\.[0-2]", text) else None
