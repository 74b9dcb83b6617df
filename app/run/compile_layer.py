"""Finds the compiled layer, or compiles it. The wheel's build uses this too, so it needs only the standard library."""

import contextlib
import ctypes
import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from app.run.cache import cache_folder

SOURCES = Path(__file__).with_name("layer")
FLAGS = (
    *("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror"),
    *("-shared", "-fPIC", "-fvisibility=hidden", "-pthread", "-Wl,-z,nodelete"),
)


class LayerError(Exception):
    """There is no layer. The message is a sentence that says why."""


def layer_library(scratch: Path) -> Path:
    """The layer that came with the package, else one in the cache, else a new one in `scratch`."""
    if sys.platform != "linux":
        raise LayerError("The OpenCL layer works only on Linux.")
    name = library_name()
    kept = cache_folder() / name
    with contextlib.suppress(OSError):
        return _loadable(SOURCES / name)
    # The program will execute this file, so one that another user put there is not used.
    with contextlib.suppress(OSError):
        if kept.stat().st_uid == os.getuid():
            return _loadable(kept)
    built = compile_to(scratch / name)
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(built, kept.with_suffix(f".{os.getpid()}"))).replace(kept)
    return built


def library_name() -> str:
    """It changes with the sources, so an outdated library is never used."""
    version = hashlib.sha256(repr(FLAGS).encode())
    for source in sorted(SOURCES.glob("*.[ch]")):
        version.update(source.read_bytes())
    return f"layer-{platform.machine()}-{version.hexdigest()[:16]}.so"


def compilers() -> list[list[str]]:
    """The commands to try: the system's compiler, then that of the package `ziglang`."""
    found = [[path] for name in ("cc", "gcc", "clang") if (path := shutil.which(name))][:1]
    if (zig := importlib.util.find_spec("ziglang")) and zig.origin:
        found.append([str(Path(zig.origin).with_name("zig")), "cc"])
    return found


def compile_to(library: Path) -> Path:
    """Compile the layer into this file. Raises LayerError."""
    reason = "there is no C compiler"
    sources = sorted(map(str, SOURCES.glob("*.c")))
    for compiler in compilers():
        with tempfile.TemporaryDirectory() as cache:
            done = subprocess.run(
                [*compiler, *FLAGS, *sources, "-o", str(library), "-ldl"],
                env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                check=False,
            )
        if done.returncode == 0:
            return library
        said = next((line for line in done.stderr.splitlines() if "error" in line), f"status {done.returncode}")
        reason = f"`{Path(compiler[0]).name}` ended with `{said[:200]}`"
    raise LayerError(f"The OpenCL layer could not be compiled: {reason}. `pip install ziglang` brings a compiler.")


def _loadable(library: Path) -> Path:
    """Raises OSError for a library that is missing, or was built for a newer C library than this machine's."""
    ctypes.CDLL(str(library))
    return library
