"""Builds programs on the one OpenCL driver that `OCL_ICD_VENDORS` names. Run as a program, it lists the devices."""

import contextlib
import ctypes
import json
import os
import resource
from pathlib import Path
from typing import Any

import pyopencl as cl
import pyopencl.characterize  # Creating a kernel imports these two, and the sandbox shows no Python files.
import pyopencl.invoker

from worker.guests.files import Files, to_bytes
from worker.logs import clip

# The wheel's loader would add the PoCL that lies beside it, and two LLVMs in one process break each other.
os.environ.pop("PYOPENCL_HOME", None)

_WARM_UP = "__kernel void warm(__global float *a) { a[get_global_id(0)] = sqrt(a[0]); }"
_MAX_LOG = 256 << 10


class Driver:
    """Answers `{"source", "options", "files"}` with `{"status", "log", "late"}`."""

    def __init__(self, platform: int, device: int, links: bool) -> None:
        self._place = platform, device
        self._links = links
        self._finishes = not links
        self._files = Files()

    def start(self) -> None:
        """Open the device and build once, so that the compiler and its library of builtins are loaded."""
        self._device = cl.get_platforms()[self._place[0]].get_devices()[self._place[1]]
        self._context = cl.Context([self._device])
        self._warm_up()
        if self._links and self._can_link():
            self._finishes = True
            self._warm_up()

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Build one program."""
        Path(".cache").mkdir(exist_ok=True)
        self._files.replace(request["files"])
        return self._build(request["source"], request["options"])

    def _build(self, source: str, options: str) -> dict[str, Any]:
        """`Program.build` would add options and a cache of its own, so this uses the layer below it."""
        program, status, late = None, 0, False
        try:
            program = cl._cl._Program(self._context, to_bytes(source))
            program._build(to_bytes(options), [self._device])
            late = True
            if self._finishes:
                self._finish(program)
        except cl.Error as error:
            status = error.code
        return {"status": status, "log": self._log(program) if program else "", "late": late}

    def _finish(self, program: Any) -> None:
        """Drivers put off code generation until the binary is fetched or a kernel is created."""
        if not program.get_info(cl.program_info.NUM_KERNELS):
            return
        program.get_info(cl.program_info.BINARIES)
        if not self._links:
            for name in filter(None, program.get_info(cl.program_info.KERNEL_NAMES).split(";")):
                cl.Kernel(program, name)

    def _log(self, program: Any) -> str:
        try:
            return clip(program.get_build_info(self._device, cl.program_build_info.LOG), _MAX_LOG)
        except UnicodeDecodeError as error:
            return clip(error.object.decode(errors="replace"), _MAX_LOG)
        except cl.Error:
            return ""

    def _warm_up(self) -> None:
        # A broken driver is still worth building on: its failure may be the one reported.
        self._build(_WARM_UP, "")

    def _can_link(self) -> bool:
        """PoCL runs the system's linker and aborts if that fails, as on a machine without one. So try in a fork."""
        if (pid := os.fork()) == 0:
            status = 1
            try:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                self._finishes = True
                status = int(self._build(_WARM_UP, "")["status"] != 0)
            finally:
                os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def create(config: dict[str, Any]) -> Driver:
    """The guest for one device. `links` says that the driver finishes a build with the system's linker."""
    return Driver(config["platform"], config["device"], config["links"])


def describe() -> dict[str, Any]:
    """The driver's real path and its devices that have a compiler."""
    devices = []
    library = os.environ["OCL_ICD_VENDORS"]
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    for platform_index, platform in enumerate(platforms):
        with contextlib.suppress(cl.Error):
            devices += [
                {
                    "place": [platform_index, device_index],
                    "platform": platform.name.strip(),
                    "name": device.name.strip(),
                    "version": device.driver_version.strip(),
                    "cpu": bool(device.type & cl.device_type.CPU),
                }
                for device_index, device in enumerate(platform.get_devices())
                if device.compiler_available
            ]
    return {"path": _real_path(library), "devices": devices}


def _real_path(library: str) -> str:
    """Where the dynamic loader finds a library: the second field of its `link_map`."""
    name = ctypes.cast(ctypes.CDLL(library)._handle, ctypes.POINTER(ctypes.c_char_p))[1]
    return os.path.realpath(os.fsdecode(name))


if __name__ == "__main__":
    print("\n" + json.dumps(describe()), flush=True)  # On a line of its own, after whatever the driver printed.
    os._exit(0)
