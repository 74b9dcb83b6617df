"""AMD's compiler, called with the macros and options that ROCm's OpenCL driver gives it."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from worker.build.allowed_options import split
from worker.sandbox.spec import Spec
from worker.targets.clang import Clang, calls_vendor_builtin, standard
from worker.targets.toolchain import SYSTEM_PATHS, Task, Toolchain, base_environment, paths_around, vendor_target
from worker.targets.vendor_options import without_own

DEFAULT = "gfx1030"
# The number that the driver of each release gives as its version.
_BUILDS = {"5.2": "3452", "5.4": "3513", "5.5": "3558", "5.6": "3581", "5.7": "3590", "6.0": "3602", "6.1": "3614"}
_BUILDS |= {"6.2": "3625", "6.3": "3635", "6.4": "3649"}
_WAVEFRONT = re.compile(r"-m(?:no-)?(?:cumode|wavefrontsize64)")


def toolchain(answer: dict[str, Any], clang: Clang | None) -> Toolchain | None:
    """The target for a comgr that `worker.sandbox.compilers.comgr.describe` has described."""
    path, version = answer["path"], answer["version"]
    readable, headers = (*SYSTEM_PATHS, *paths_around(path)), None
    # conda rewrites paths inside the library, which damages its precompiled header. Clang's headers take its place.
    if (Path(path).parents[1] / "conda-meta").exists():
        if not clang:
            return None
        readable, headers = (*readable, clang.headers), clang.headers
    spec = Spec(
        "worker.sandbox.compilers.comgr", {"path": path}, base_environment() | {"AMD_COMGR_CACHE": "0"}, readable
    )
    name, detail = f"AMD ROCm {version}".strip(), "The driver's own compiler (comgr), without a card"
    target = vendor_target("amd", "amd-rocm", name, detail, answer, DEFAULT, (version, _BUILDS.get(version, "")))
    return Toolchain(target, spec, partial(_request, headers))


def _request(headers: str | None, task: Task) -> dict[str, Any]:
    program, architecture = task.program, task.architecture
    given = split(program.options)
    options, modes = without_own("amd-rocm", given), list(filter(_WAVEFRONT.fullmatch, given))
    levels = [option for option in options if re.fullmatch(r"-O[0-3s]", option)]
    level = "-O0" if "-cl-opt-disable" in options else levels[-1] if levels else "-O3"
    before_vega = re.fullmatch(r"gfx[678]\d\d", architecture)
    arguments = [f"-D__OPENCL_VERSION__={120 if before_vega else 200}"]
    arguments += ["-D__IMAGE_SUPPORT__=1"] * (not re.fullmatch(r"gfx9[45]\d", architecture))
    if headers and calls_vendor_builtin(program):
        arguments += ["-isystem", headers, "-include", "opencl-c.h"]
    elif headers:
        arguments += [
            "-isystem",
            headers,
            "-Xclang",
            "-finclude-default-header",
            "-Xclang",
            "-fdeclare-opencl-builtins",
        ]
    return {
        "source": program.source,
        "files": dict(program.headers),
        "architecture": architecture,
        "options": [*arguments, *modes, *options, level],
        "back_end": [*modes, level],
        "precompiled": not headers,
        "opencl_2": standard(options) >= "2.0",
    }
