"""Whether this machine can run the sandbox, and whether it would keep given paths from a compiler."""

import os
import platform
import sys
from collections.abc import Iterable
from pathlib import Path

from worker.sandbox import landlock, seccomp
from worker.sandbox.spec import Spec


def missing() -> str | None:
    """A sentence on what this machine lacks, or None if the sandbox can run."""
    system, machine = platform.system(), platform.machine()
    if (system, machine) != ("Linux", "x86_64") or sys.maxsize < 1 << 32:
        here = f"{'macOS' if system == 'Darwin' else system} on {machine}"
        return f"Kernels are compiled only in a sandbox, which needs 64-bit Linux on x86-64; this is {here}."
    if not landlock.abi():
        return (
            "Kernels are compiled only in a sandbox, which needs Landlock: Linux 5.13 or later with `landlock` "
            "in its `lsm=` list, and a container runtime that allows it."
        )
    if not seccomp.available():
        return "Kernels are compiled only in a sandbox, which needs seccomp filters; this system does not offer them."
    return None


def exposure(spec: Spec, protected: Iterable[Path]) -> tuple[Path, str] | None:
    """The first protected path that a child could read, with the allowed path that it lies under."""
    for path in protected:
        for allowed in (*spec.readable, *spec.startup, *spec.devices):
            if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(allowed)):
                return path, allowed
    return None
