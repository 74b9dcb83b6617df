"""Sets up the OpenCL loader through the environment: the layer, a loader that takes layers, and Oclgrind."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from worker.targets.config import registered

_VENDORS = "/etc/OpenCL/vendors"
_LOADER = "libOpenCL.so.1"
_ASK_FOR_PLATFORMS = f"""
import ctypes, os
count = ctypes.c_uint()
ctypes.CDLL("{_LOADER}").clGetPlatformIDs(0, None, ctypes.byref(count))
os._exit(not count.value)"""
_SECONDS = 20


def layer_variables(layer: Path, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """What makes a program load the layer, which then records into `folder`."""
    variables = {
        "OPENCL_LAYERS": _joined(environment.get("OPENCL_LAYERS"), str(layer)),
        "CLTRIAGE_RECORDING": str(folder),
    }
    if _system_loader_ignores_layers() and (other := _pyopencl_loader()):
        variables |= _use_loader(other, folder, environment)
    return variables


def oclgrind_variables(folder: Path) -> dict[str, str] | None:
    """What makes Oclgrind the only driver and has it look for races, or None if it is not installed."""
    prefix = Path(shutil.which("oclgrind") or "/usr/bin/oclgrind").resolve().parents[1]
    places = ("lib*", "lib*/oclgrind", "lib/*/oclgrind")
    library = next((path for place in places for path in prefix.glob(f"{place}/liboclgrind-rt-icd.so")), None)
    if library is None:
        return None
    return {
        "OCL_ICD_VENDORS": _vendors(folder / "oclgrind", [str(library)]),
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_MAX_ERRORS": "10",
        "PYOPENCL_CTX": "oclgrind",
    }


def apply(environment: dict[str, str], variables: Mapping[str, str]) -> None:
    """A new folder of ICD files replaces the list of drivers. pyopencl's loader would abort on an emptied list."""
    environment |= variables
    if "OCL_ICD_VENDORS" in variables:
        environment.pop("OCL_ICD_FILENAMES", None)


def has_platform() -> bool:
    """False if Linux's loader finds no platform, in which case it loads no layer either."""
    if sys.platform != "linux":
        return True
    command = [sys.executable, "-I", "-c", _ASK_FOR_PLATFORMS]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def _system_loader_ignores_layers() -> bool:
    """A loader that takes layers has their variable's name in it. Loading one loads no driver yet."""
    try:
        link_map = ctypes.cast(ctypes.CDLL(_LOADER)._handle, ctypes.POINTER(ctypes.c_char_p))
        code = Path(os.fsdecode(link_map[1])).read_bytes()
    except OSError:
        return False
    # Some vendors install their driver itself under the loader's name, and no other loader would find it.
    return b"OPENCL_LAYERS" not in code and _VENDORS.encode() in code


def _pyopencl_loader() -> Path | None:
    package = importlib.util.find_spec("pyopencl")
    return next(Path(package.origin).parent.glob(".libs/libOpenCL*"), None) if package and package.origin else None


def _use_loader(loader: Path, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Put another loader first on the library path, and have it list the same drivers without sorting them."""
    libraries = folder / "loader"
    libraries.mkdir()
    for name in (_LOADER, "libOpenCL.so"):
        (libraries / name).symlink_to(loader)
    variables = {
        "LD_LIBRARY_PATH": _joined(str(libraries), environment.get("LD_LIBRARY_PATH")),
        "OCL_ICD_PLATFORM_SORT": environment.get("OCL_ICD_PLATFORM_SORT", "none"),
    }
    if named := environment.get("OCL_ICD_FILENAMES"):  # Khronos's loader lists these first.
        drivers = [*named.split(os.pathsep), *registered(Path(environment.get("OCL_ICD_VENDORS") or _VENDORS))]
        variables["OCL_ICD_VENDORS"] = _vendors(folder / "vendors", list(dict.fromkeys(drivers)))
    return variables


def _vendors(folder: Path, libraries: list[str]) -> str:
    """A new folder of ICD files, which a loader reads in the file system's order. Older ones need the final slash."""
    folder.mkdir()
    for place in range(len(libraries)):
        (folder / f"{place}.icd").touch()
    for file, library in zip(folder.iterdir(), libraries, strict=True):
        file.write_bytes(os.fsencode(f"{library}\n"))
    return f"{folder}/"


def _joined(*paths: str | None) -> str:
    return os.pathsep.join(filter(None, paths))
