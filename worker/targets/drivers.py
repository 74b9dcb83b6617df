"""What is known of each OpenCL driver: its name, the environment that it needs, and what its sandbox must allow."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from app.classifiers.parse.drivers import DRIVERS, driver_of_platform
from worker.model import Target, slug
from worker.sandbox.spec import Spec
from worker.targets.config import Installation
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, in_system, paths_around, stamp

_BY_LIBRARY = {
    # PoCL fixes its cache's path when it starts, so the path must lead each fork to a folder of its own.
    "pocl": {
        "POCL_CACHE_DIR": "/proc/self/cwd/.cache",
        "POCL_KERNEL_CACHE": "0",
        "POCL_DEVICES": "pthread",
        "POCL_MAX_PTHREAD_COUNT": "1",
    },
    "rusticl": {"RUSTICL_ENABLE": "llvmpipe,radeonsi,iris", "LP_NUM_THREADS": "0", "MESA_SHADER_CACHE_DISABLE": "true"},
    "mesa": {"MESA_SHADER_CACHE_DISABLE": "true"},
    "nvidia": {"CUDA_CACHE_DISABLE": "1"},
}
_PYOPENCL = {"OPENBLAS_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
_SURVIVE_A_FORK = ("pocl", "rusticl", "oclgrind")
_HARDWARE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system")
_READ_AT_START = (
    *("/sys", "/proc/driver", "/proc/devices", "/proc/modules", "/proc/sys/vm", "/dev/urandom"),
    *("/proc/self/maps", "/proc/self/status", "/proc/self/cmdline"),
)


def gpu_files() -> tuple[str, ...]:
    """The device files through which drivers reach this machine's GPUs."""
    patterns = ("nvidia*", "dri", "kfd", "dxg")
    return tuple(str(path) for pattern in patterns for path in sorted(Path("/dev").glob(pattern)))


def environment(installation: Installation) -> dict[str, str]:
    """The whole environment of a process that loads this driver and no other."""
    library = installation.library
    variables = base_environment() | _PYOPENCL | {"OCL_ICD_VENDORS": library}
    for word, needed in _BY_LIBRARY.items():
        if word in Path(library).name.lower():
            variables |= needed
    if "/" in library and not in_system(library) and not _from_wheel(library):
        folders = (str(Path(library).parent), variables.get("LD_LIBRARY_PATH"))
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    return variables | installation.environment


def toolchain(installation: Installation, path: str, device: dict[str, Any]) -> Toolchain:
    """The target for one device of the driver at `path`, as `worker.sandbox.compilers.driver.describe` gives it."""
    target = _target(device, path)
    on_cpu = device["cpu"]
    links = target.driver == "pocl" and on_cpu
    spec = Spec(
        module="worker.sandbox.compilers.driver",
        config={"platform": device["place"][0], "device": device["place"][1], "links": links},
        environment=environment(installation),
        readable=(*SYSTEM_PATHS, *_HARDWARE_FACTS, *_own_paths(path), *installation.readable),
        devices=() if on_cpu else gpu_files(),
        startup=_READ_AT_START,
        forkable=on_cpu and target.driver in _SURVIVE_A_FORK,
    )
    return Toolchain(target, spec, _request)


def _request(task: Task) -> dict[str, Any]:
    return {"source": task.program.source, "options": task.program.options, "files": dict(task.program.headers)}


def _target(device: dict[str, Any], path: str) -> Target:
    driver = driver_of_platform(device["platform"], device["platform_version"], [device["name"]]) or "other"
    if driver in ("intel-cpu", "intel-gpu"):
        driver = "intel-cpu" if device["cpu"] else "intel-gpu"
    title = DRIVERS[driver].label if driver in DRIVERS else device["platform"]
    version = match[0] if (match := re.search(r"\d+\.\d+", device["version"])) else ""
    if not device["cpu"] or driver == "other":
        name = slug(device["name"])
        name = name if driver == "other" or name.startswith(driver) else f"{driver}-{name}"
    else:
        name = f"{driver}-{version}" if driver == "pocl" else driver
    build = f"{device['version']} {device['name']} {stamp(path, shutil.which('ld', path='/usr/bin:/bin'))}"
    return Target(name, driver, False, f"{title} {version}".strip(), device["name"], build)


def _from_wheel(library: str) -> bool:
    return Path(library).parent.match("pyopencl/.libs")


def _own_paths(library: str) -> tuple[str, ...]:
    if _from_wheel(library):
        return str(Path(library).parent), str(Path(library).parents[2] / "pocl_binary_distribution/.libs")
    return paths_around(library)
