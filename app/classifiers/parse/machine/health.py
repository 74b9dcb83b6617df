"""The health check of a machine: what is worth knowing about it even when nothing has failed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from app.classifiers.parse.machine.hardware import old_gpu
from app.classifiers.parse.machine.model import System, is_cpu

_MAKERS = {"amd-rocm": "amd", "amd-app": "amd", "intel-gpu": "intel", "nvidia": "nvidia"}
_WHY_EMPTY = {
    "amd-rocm": "Either it does not support this GPU, or you may not open `/dev/kfd`; `rocminfo` tells which.",
    "amd-app": "This older AMD driver does not support the GPU, or does not fit the kernel's driver.",
    "rusticl": "It offers one only when `RUSTICL_ENABLE` names the GPU's driver, and is otherwise harmless.",
    "clover": "It drives only AMD GPUs, and is harmless on other machines.",
    "beignet": "It drives only Intel GPUs from 2012 to 2017, and can be uninstalled on other machines.",
    "intel-gpu": "Either it does not support this GPU, or you may not open `/dev/dri/renderD*`.",
    "nvidia": "Check that `nvidia-smi` sees the card.",
}


def notes(system: System) -> list[str]:
    """Every note that applies, without repeats."""
    checks = (_cut_short, _empty_platforms, _old_hardware, _rocm, _duplicates, _limited_drivers, _device_limits)
    return list(dict.fromkeys(note for check in checks for note in check(system)))


def _cut_short(system: System) -> Iterator[str]:
    if cut := [platform.name for platform in system.platforms if platform.cut_short]:
        yield f"clinfo's output is cut short: it does not show the devices of {_listed(cut) or 'a platform'} in full."


def _empty_platforms(system: System) -> Iterator[str]:
    for index in system.no_device_at:
        platform = system.platforms[index]
        if platform.driver in ("amd-rocm", "amd-app"):
            subject = f"AMD's platform (`{platform.name}`)"
        else:
            subject = f"The platform `{platform.name}`" if platform.name else "A platform"
        yield f"{subject} has no device. {_WHY_EMPTY.get(platform.driver or '', '')}".strip()
    if system.no_device_at.get(0) is not None and system.devices:
        yield (
            "The first platform is an empty one, so a program that simply takes the first finds no device. "
            "Choose another in its settings, or remove the empty platform's file from `/etc/OpenCL/vendors`."
        )


def _old_hardware(system: System) -> Iterator[str]:
    """Age matters only where the maker's driver is installed and does not drive the card."""
    makers = {_MAKERS.get(system.platforms[index].driver or "") for index in system.no_device_at}
    if (system.agents or system.chips) and not any(p.devices and p.driver in _MAKERS for p in system.platforms):
        makers.add("amd")
    for maker in sorted(filter(None, makers)):
        if gpu := old_gpu(system.gpu_names, maker):
            yield f"`{gpu.name}` {gpu.why} {gpu.way_out}"


def _rocm(system: System) -> Iterator[str]:
    if system.rocminfo_is_whole and not system.gfx_targets:
        yield (
            "rocminfo lists no GPU: the kernel's compute driver did not take the card. "
            "`sudo dmesg | grep -iE 'amdgpu|kfd'` says why."
        )
    elif system.gfx_targets and not system.platforms and system.zero_platforms_at is None:
        yield (
            f"rocminfo sees {_listed(system.gfx_targets)}, so the kernel's driver and your permissions are in order. "
            "`clinfo` shows whether OpenCL sees it too."
        )


def _duplicates(system: System) -> Iterator[str]:
    seen = Counter((p.name, p.version, tuple(d.name for d in p.devices)) for p in system.platforms if p.name)
    for (name, _, _), count in seen.items():
        if count > 1:
            yield (
                f"The platform `{name}` is listed {count} times, so programs may use one device as several. "
                "Keep one of its `.icd` files in `/etc/OpenCL/vendors` (on Windows, one registry entry)."
            )


def _limited_drivers(system: System) -> Iterator[str]:
    if any(platform.cut_short for platform in system.platforms):  # These notes are about all that there is.
        return
    devices = system.devices
    if devices and all(map(is_cpu, devices)) and not system.report:
        yield "Only the CPU is available to OpenCL. If this machine has a GPU, its OpenCL driver is not set up."
    with_gpus = [p.driver for p in system.platforms if any(not is_cpu(device) for device in p.devices)]
    if set(with_gpus) == {"clover"}:
        yield (
            "The only driver for the GPU is Mesa's Clover, which stops at OpenCL 1.1 and fails on many programs. "
            f"Mesa removed it in 25.2. {_instead_of_clover(system)}"
        )
    elif "clover" in with_gpus:
        yield "Mesa's Clover is installed beside a better driver. If a program offers a choice, do not choose Clover."
    if "beignet" in with_gpus:
        yield "Beignet is no longer maintained. Intel GPUs from Broadwell on are better served by Intel's runtime."


def _instead_of_clover(system: System) -> str:
    if any(re.match(r"NV|GeForce", device.name or "") for device in system.devices):
        return "For an NVIDIA card, install NVIDIA's own driver."
    if (gpu := old_gpu(system.gpu_names, "amd")) and gpu.generation == "TeraScale":
        return "Nothing replaces it for this card."
    return "Its successor is rusticl (`RUSTICL_ENABLE=radeonsi`, Mesa 23.1 or later)."


def _device_limits(system: System) -> Iterator[str]:
    if names := _listed(device.name for device in system.devices if device.compiler is False):
        yield f"{names}: no compiler, so only ready-made binaries run there."
    for platform in system.platforms:
        if names := _listed(device.name for device in platform.devices if device.fp64 is False):
            switch = " `RUSTICL_FEATURES=fp64` turns on rusticl's experimental support." * (
                platform.driver == "rusticl"
            )
            yield f"{names}: no double precision (`cl_khr_fp64`). Only kernels that use `double` need it.{switch}"


def _listed(names: Iterable[str | None]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names) if name)
