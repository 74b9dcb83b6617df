"""Finds the compilers that AMD, Intel and NVIDIA publish apart from their drivers. None needs a card."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from worker.targets import amd, intel, nvidia
from worker.targets.clang import Clang
from worker.targets.config import Installation
from worker.targets.inventory import inventory
from worker.targets.toolchain import Toolchain


def toolchains(clang: Clang | None) -> tuple[list[Toolchain], list[str]]:
    """For each vendor the first compiler that works, and a sentence for each that is installed but of no use."""
    found, skipped = [], []
    for vendor, handler, paths in (
        (amd, "comgr", _comgrs()),
        (intel, "ocloc", _oclocs()),
        (nvidia, "ptxas", _ptxases()),
    ):
        for path in dict.fromkeys(map(os.path.realpath, paths)):
            (answer,) = inventory([Installation(path, handler=handler)])
            if "error" in answer or not answer["devices"]:
                skipped.append(f"{path} did not start: {answer.get('error', 'it knows no GPU')}.")
            elif toolchain := vendor.toolchain(answer, clang):
                found.append(toolchain)
                break
            else:
                skipped.append(f"{path} needs clang, which `scripts/install-compilers` installs.")
    return found, skipped


def _prefixes(variable: str, name: str) -> list[Path]:
    """Where the vendor's own variable points, where `scripts/install-compilers` installs, and Python's prefixes."""
    home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111 (works with no home)
    places = (os.environ.get(variable), f"{home}/cltriage/{name}", f"/opt/cltriage/{name}", sys.prefix)
    return [Path(place) for place in (*places, os.environ.get("CONDA_PREFIX")) if place]


def _comgrs() -> Iterator[Path]:
    for prefix in (*_prefixes("ROCM_PATH", "rocm"), Path("/opt/rocm"), Path("/usr")):
        yield from _files(prefix, "lib/libamd_comgr.so.?", "lib64/libamd_comgr.so.?", "lib/*-gnu/libamd_comgr.so.?")


def _oclocs() -> Iterator[Path]:
    if path := shutil.which("ocloc"):
        yield Path(path)


def _ptxases() -> Iterator[Path]:
    for prefix in (*_prefixes("CUDA_PATH", "cuda"), Path(sysconfig.get_path("purelib")), Path("/usr/local/cuda")):
        yield from _files(prefix, "bin/ptxas", "nvidia/cu*/bin/ptxas")
    yield from _files(Path("/usr"), "bin/ptxas")


def _files(prefix: Path, *patterns: str) -> list[Path]:
    if not os.access(prefix, os.R_OK):
        return []
    return [path for pattern in patterns for path in sorted(prefix.glob(pattern), reverse=True)]
