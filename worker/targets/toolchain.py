"""A target together with the sandbox that runs it, and what all such sandboxes share."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.classifiers.model import Platform
from worker.model import Outcome, Program, Target
from worker.sandbox.spec import Spec

# Not all of /usr: containers keep applications in /usr/src and settings in /usr/local/etc.
SYSTEM_PATHS = (
    *("/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share/pocl", "/usr/share/clc"),
    *("/bin", "/lib", "/lib64", "/etc/ld.so.cache"),
)
_PREFIX_FOLDERS = ("bin", "include", "lib", "lib64", "libexec", "share/pocl", "share/clc", "llvm", "amdgcn")


@dataclass(frozen=True, slots=True)
class Task:
    """One build. The program's options have been checked."""

    program: Program
    architecture: str = ""
    platform: Platform | None = None
    """The platform, with its one device, to emulate."""


@dataclass(frozen=True, slots=True)
class Toolchain:
    """How to run one target."""

    target: Target
    spec: Spec
    request: Callable[[Task], dict[str, Any] | Outcome]
    """What to ask the sandbox's handler; or the outcome, where a driver would refuse before its compiler runs."""


def base_environment() -> dict[str, str]:
    """The few variables that every compiler gets. `/proc/self/cwd` is each child's own scratch folder."""
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/proc/self/cwd", "TMPDIR": "/proc/self/cwd", "LC_ALL": "C.UTF-8"}
    if libraries := os.environ.get("LD_LIBRARY_PATH"):  # Some Pythons and some drivers do not start without it.
        environment["LD_LIBRARY_PATH"] = libraries
    return environment


def in_system(path: str) -> bool:
    """Whether every sandbox can read this path."""
    return any(Path(path).is_relative_to(folder) for folder in SYSTEM_PATHS)


def paths_around(file: str) -> tuple[str, ...]:
    """The toolchain's folders of the prefix that a library or a program is installed in."""
    if in_system(file):
        return ()
    for folder in Path(file).parents:
        if folder.name in ("lib", "lib64", "bin"):
            return tuple(str(path) for name in _PREFIX_FOLDERS if (path := folder.parent / name).exists())
    return (str(Path(file).parent),)


def stamp(*paths: str | None) -> str:
    """Changes when any of these files does."""
    marks = []
    for path in filter(None, paths):
        with contextlib.suppress(OSError):
            status = Path(path).stat()
            marks.append(f"{status.st_size:x}.{int(status.st_mtime):x}")
    return "-".join(marks)


def vendor_target(
    vendor: str, driver: str, name: str, detail: str, answer: dict[str, Any], default: str, versions: tuple[str, ...]
) -> Target:
    """The listed target of a vendor's compiler, from its handler's description. `versions` are its drivers'."""
    known = tuple(answer["devices"])
    architecture = default if default in known else known[-1]
    return Target(
        id=f"{vendor}-{architecture}",
        driver=driver,
        emulated=False,
        name=f"{name} for {architecture}",
        detail=detail,
        build=f"{answer['version']} {stamp(answer['path'])}",
        architecture=architecture,
        architectures=known,
        versions=tuple(f"{version}." for version in versions if version),
    )
