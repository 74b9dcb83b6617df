"""Lists every compiler on this machine."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from worker.settings import WorkerSettings
from worker.targets import clang, drivers, emulation, vendors
from worker.targets.config import Installation, config_files, read_config, registered, under_prefix
from worker.targets.inventory import inventory
from worker.targets.toolchain import Toolchain

# Drivers whose packages often register no .icd file, each by a file that shows it is installed.
_UNREGISTERED = {
    "/usr/lib/oclgrind/liboclgrind-rt-icd.so": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "/usr/lib64/oclgrind/liboclgrind-rt-icd.so": "/usr/lib64/oclgrind/liboclgrind-rt-icd.so",
    "/dev/nvidiactl": "libnvidia-opencl.so.1",
}


@dataclass(frozen=True, slots=True)
class Discovery:
    """The compilers found, and a sentence for each driver that is installed but of no use."""

    toolchains: list[Toolchain] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def discover(settings: WorkerSettings, libraries: Sequence[str] = ()) -> Discovery:
    """Real drivers, then vendors' compilers, then emulations. Raises SettingsError for a faulty targets file.

    `libraries` are drivers to add to those that are installed.
    """
    found = Discovery()
    configured = [entry for file in config_files(settings.targets_file) for entry in read_config(file)]
    if pyopencl := importlib.util.find_spec("pyopencl"):
        installed = _installed(Path(pyopencl.origin or "").parent)
        known = {Path(entry.library).resolve() for entry in (*installed, *configured)}
        added = [Installation(library) for library in libraries if Path(library).resolve() not in known]
        _add_drivers(found, [*installed, *added], configured)
    else:
        found.skipped.append("No OpenCL driver can be used, because pyopencl is not installed.")
    front_end = clang.find()
    compilers, skipped = vendors.toolchains(front_end)
    found.toolchains.extend([*compilers, *(emulation.toolchains(front_end) if front_end else [])])
    found.skipped.extend(skipped)
    return found


def _installed(pyopencl: Path) -> list[Installation]:
    """The wheel's PoCL comes first, so that its id does not depend on what else is installed."""
    chosen = os.environ.get("OCL_ICD_VENDORS", "")
    libraries = registered(pyopencl / ".libs")
    libraries += registered(Path(chosen if chosen and Path(chosen).is_dir() else "/etc/OpenCL/vendors"))
    for prefix in filter(None, (sys.prefix, os.environ.get("CONDA_PREFIX"))):
        libraries += under_prefix(Path(prefix))
    libraries += [library for sign, library in _UNREGISTERED.items() if Path(sign).exists()]
    return [Installation(library) for library in dict.fromkeys(libraries)]


def _add_drivers(found: Discovery, installed: Sequence[Installation], configured: Sequence[Installation]) -> None:
    installations = [*installed, *configured]
    # One library may be named twice and one card listed twice. The last wins, so the targets file overrides.
    distinct: dict[tuple[str, str], tuple[Installation, Toolchain]] = {}
    for installation, answer in zip(installations, inventory(installations), strict=True):
        if "error" in answer:
            found.skipped.append(f"{installation.library} did not load: {answer['error']}.")
        elif not answer["devices"]:
            found.skipped.append(f"{installation.library} has no device here.")
        for device in reversed(answer.get("devices", [])):
            toolchain = drivers.toolchain(installation, answer["path"], device)
            distinct[answer["path"], device["name"]] = installation, toolchain
    taken = set(emulation.IDS)
    for installation, toolchain in distinct.values():
        name = _unique(installation.id or toolchain.target.id, taken)
        found.toolchains.append(replace(toolchain, target=replace(toolchain.target, id=name)))


def _unique(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 3)))
    free = next(candidate for candidate in candidates if candidate not in taken)
    taken.add(free)
    return free
