"""Builds programs on the one OpenCL driver that `OCL_ICD_VENDORS` names. Run as a program, it lists the devices."""

import contextlib
import ctypes
import importlib
import json
import os
from pathlib import Path
from typing import Any

from worker.build.logs import clip
from worker.sandbox import landlock, linux
from worker.sandbox.compilers import pocl_cpu
from worker.sandbox.compilers.files import Files, to_bytes

_WARM_UP = b"__kernel void warm(__global float *a) { a[get_global_id(0)] = sqrt(a[0]); }"
_MAX_LOG = 256 << 10


def _load_pyopencl() -> Any:
    # Creating a kernel imports the last two, and the sandbox shows no Python files.
    modules = [importlib.import_module(name) for name in ("pyopencl", "pyopencl.characterize", "pyopencl.invoker")]
    # With this, the wheel's loader adds the PoCL that lies beside it, and two LLVMs in one process break each other.
    os.environ.pop("PYOPENCL_HOME", None)
    return modules[0]


class Driver:
    """Answers `{"source", "options", "files"}` with `{"status", "log", "late", "broken"}`.

    `late` says that clBuildProgram passed, and `broken` that the driver could not build the kernel that warms it up.
    """

    def __init__(self, platform: int, device: int, links: bool, compile_only: bool) -> None:
        self._cl = _load_pyopencl()
        self._place = platform, device
        self._links = links
        self._compile_only = compile_only
        self._finishes = True
        self._broken = True
        self._files = Files()

    def start(self) -> None:
        """Open the device and build once, so that the compiler and its library of builtins are loaded."""
        self._device = self._cl.get_platforms()[self._place[0]].get_devices()[self._place[1]]
        self._context = self._cl.Context([self._device])
        pocl_cpu.name_if_unknown(self._device)
        # A driver that builds nothing is still worth building on: its failure may be the one reported.
        with contextlib.suppress(self._cl.Error):
            program = self._cl._cl._Program(self._context, _WARM_UP)
            program._build(b"", [self._device])
            self._broken = False
            self._finishes = not self._links or self._can_link(program)
            self._finish(program)

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Build one program. `Program.build` would add options and a cache, so this uses the layer below it."""
        Path(".cache").mkdir(exist_ok=True)
        self._files.replace(request["files"])
        program, status, late = None, 0, False
        try:
            program = self._cl._cl._Program(self._context, to_bytes(request["source"]))
            if self._compile_only:
                program.compile(to_bytes(request["options"]), [self._device], [])
            else:
                program._build(to_bytes(request["options"]), [self._device])
                late = True
                self._finish(program)
        except self._cl.Error as error:
            status = error.code
        return {"status": status, "log": self._log(program) if program else "", "late": late, "broken": self._broken}

    def _finish(self, program: Any) -> None:
        """Drivers put off code generation until the binary is fetched or a kernel is created."""
        info = self._cl.program_info
        if not (self._finishes and program.get_info(info.NUM_KERNELS)):
            return
        program.get_info(info.BINARIES)
        if not self._links:
            for name in filter(None, program.get_info(info.KERNEL_NAMES).split(";")):
                self._cl.Kernel(program, name)

    def _log(self, program: Any) -> str:
        try:
            return clip(program.get_build_info(self._device, self._cl.program_build_info.LOG), _MAX_LOG)
        except UnicodeDecodeError as error:
            return clip(error.object.decode(errors="replace"), _MAX_LOG)
        except self._cl.Error:
            return ""

    def _can_link(self, program: Any) -> bool:
        """PoCL runs the system's linker and aborts if that fails, as on a machine without one. So try in a fork."""
        if landlock.abi() < 2:  # It also moves the result to another folder, which the first Landlock never allows.
            return False
        if (pid := os.fork()) == 0:
            status = 1
            try:
                linux.prctl(linux.PR_SET_DUMPABLE, 0)
                self._finish(program)
                status = 0
            finally:
                os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def create(config: dict[str, Any]) -> Driver:
    """The handler for one device. `links` says that the driver finishes a build with the system's linker."""
    return Driver(config["platform"], config["device"], config["links"], config.get("compile_only", False))


def describe() -> dict[str, Any]:
    """The driver's real path and its devices that have a compiler."""
    cl = _load_pyopencl()
    platforms, devices = [], []
    with contextlib.suppress(cl.Error):
        platforms = cl.get_platforms()
    for platform_index, platform in enumerate(platforms):
        with contextlib.suppress(cl.Error):
            devices += [
                {
                    "place": [platform_index, device_index],
                    "platform": platform.name.strip(),
                    "platform_version": platform.version.strip(),
                    "name": device.name.strip(),
                    "version": device.driver_version.strip(),
                    "cpu": bool(device.type & cl.device_type.CPU),
                }
                for device_index, device in enumerate(platform.get_devices())
                if device.compiler_available
            ]
    return {"path": _real_path(os.environ["OCL_ICD_VENDORS"]), "devices": devices}


def _real_path(library: str) -> str:
    """Where the dynamic loader finds a library: the second field of its `link_map`."""
    name = ctypes.cast(ctypes.CDLL(library)._handle, ctypes.POINTER(ctypes.c_char_p))[1]
    return os.path.realpath(os.fsdecode(name))


if __name__ == "__main__":
    print("\n" + json.dumps(describe()), flush=True)  # On a line of its own, after whatever the driver printed.
    os._exit(0)
