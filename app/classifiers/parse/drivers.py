"""The drivers' ids and names, and which of them an OpenCL platform belongs to."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Driver(NamedTuple):
    """What a driver is called."""

    label: str
    """In a list, or before a version."""
    name: str
    """In a sentence."""
    vendor: str | None = None
    """Set where it serves only one maker's devices."""


DRIVERS = {
    "nvidia": Driver("NVIDIA", "NVIDIA's driver", "nvidia"),
    "amd-rocm": Driver("AMD ROCm", "AMD ROCm", "amd"),
    "amd-app": Driver("AMD APP", "AMD's APP driver", "amd"),
    "intel-gpu": Driver("Intel GPU", "Intel's GPU runtime", "intel"),
    "intel-cpu": Driver("Intel CPU", "Intel's CPU runtime", "intel"),
    "beignet": Driver("Beignet", "Beignet", "intel"),
    "apple": Driver("Apple", "Apple's OpenCL", "apple"),
    "clover": Driver("Mesa Clover", "Mesa Clover"),
    "rusticl": Driver("Mesa rusticl", "Mesa rusticl"),
    "pocl": Driver("PoCL", "PoCL"),
    "mali": Driver("Arm Mali", "Arm's Mali driver", "arm"),
    "adreno": Driver("Qualcomm Adreno", "Qualcomm's Adreno driver", "qualcomm"),
    "oclgrind": Driver("Oclgrind", "Oclgrind"),
}
"""By id. Every further driver has the id "other"."""

# Words of a platform's name or version, most telling first: rusticl's version string may name Mesa too.
_BY_WORD = (
    ("rusticl", "rusticl"),
    ("clover", "clover"),
    ("portable computing language", "pocl"),
    ("pocl", "pocl"),
    ("oclgrind", "oclgrind"),
    ("beignet", "beignet"),
    ("intel gen ocl", "beignet"),
    ("clvk", "other"),
    ("openclon12", "other"),
    ("nvidia", "nvidia"),
    ("apple", "apple"),
    ("arm platform", "mali"),
    ("qualcomm", "adreno"),
    ("mesa", "clover"),
)
_LAST_BUILD_BEFORE_ROCM = 2200


def driver_of_platform(name: str | None, version: str | None, device_names: Iterable[str | None] = ()) -> str | None:
    """The driver's id; "other" for a platform that has none, and None when nothing is shown.

    AMD and Intel give several drivers one platform name, so their devices decide. A device's driver version
    may be passed among the names: ROCm's says "HSA".
    """
    said = f"{name or ''} {version or ''}".lower()
    devices = [device.lower() for device in device_names if device]
    if driver := next((driver for word, driver in _BY_WORD if word in said), None):
        return driver
    if "amd" in said or "ati stream" in said:
        return _amd_driver(said, " ".join(devices))
    if "intel" in said and "fpga" not in said:
        return _intel_driver(said, " ".join(devices))
    return "other" if said.strip() else None


def _amd_driver(said: str, devices: str) -> str:
    if "(pal" in devices:
        return "amd-app"
    if "(hsa" in devices or "gfx" in devices:
        return "amd-rocm"
    # Only the older drivers call a GPU by its chip's name, or offer the CPU as a device.
    build = re.search(r"\((\d{3,5})\.", said)
    return "amd-app" if devices or (build and int(build[1]) < _LAST_BUILD_BEFORE_ROCM) else "amd-rocm"


def _intel_driver(said: str, devices: str) -> str:
    if "graphics" in said or re.search(r"intel\(r\) (?:\w+ ){0,2}(?:graphics|iris|arc|data center gpu)", devices):
        return "intel-gpu"
    return "intel-cpu" if devices or "cpu" in said or "linux" in said or "windows" in said else "intel-gpu"
