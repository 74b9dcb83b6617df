"""Intel's GPU compiler. ocloc defines the driver's macros and takes its options by itself."""

from pathlib import Path
from typing import Any

from worker.sandbox.spec import Spec
from worker.targets.clang import Clang
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, paths_around, vendor_target

DEFAULT = "tgllp"
_LIBRARIES = ("libigc", "libigdfcl", "libiga64", "libopencl-clang*")


def toolchain(answer: dict[str, Any], clang: Clang | None) -> Toolchain:
    """The target for an ocloc that `worker.sandbox.compilers.ocloc.describe` has described. It needs no clang."""
    path, release = answer["path"], ".".join(answer["version"].split(".")[:2])
    # Intel's own packages put the compiler's libraries under /usr/local/lib.
    libraries = [str(file) for name in _LIBRARIES for file in sorted(Path("/usr/local/lib").glob(f"{name}.so*"))]
    readable = (*SYSTEM_PATHS, *paths_around(path), *libraries)
    spec = Spec("worker.sandbox.compilers.ocloc", {"path": path}, base_environment(), readable)
    detail = "The driver's own compiler (ocloc), without a card"
    target = vendor_target("intel", "intel-gpu", f"Intel {release}", detail, answer, DEFAULT, (release,))
    return Toolchain(target, spec, _request)


def _request(task: Task) -> dict[str, Any]:
    program = task.program
    files = {**program.headers, "kernel.cl": program.source or "\n"}  # ocloc refuses an empty file.
    return {"files": files, "options": program.options, "architecture": task.architecture}
