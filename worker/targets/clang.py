"""Finds clang, and makes it show a program only the extensions and features of one device."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from worker.model import Program

# 15 first: it is about as old as most drivers in use, and later versions turn some of their warnings into errors.
_NAMES = ("clang-15", "clang-14", *(f"clang-{version}" for version in range(16, 31)), "clang")
_PRELUDE = ".cache/device.h"
_DEFINED = re.compile(r"^#define ((?:cl|__opencl_c)_\w+) 1$", re.MULTILINE)
_VENDOR_BUILTIN = re.compile(r"\b(?:intel|amd|arm)_\w+\s*\(")
_OPTIONAL_IN_2_0 = ("cl_", "__opencl_c_ext_", "__opencl_c_integer_dot_product")
QUIET = ("-fno-crash-diagnostics", "-fno-color-diagnostics", "-Qunused-arguments")


@dataclass(frozen=True, slots=True)
class Clang:
    """One installed clang."""

    name: str
    path: str
    headers: str
    """The folder of `opencl-c-base.h`."""
    assumed: tuple[str, ...]
    """The extensions and features that this header turns on for every SPIR device."""

    def as_device(
        self, program: Program, abilities: Collection[str], standard: str, more: str = ""
    ) -> tuple[list[str], dict[str, str]]:
        """The arguments and the file with which a program sees these extensions and features, and no others.

        `more` is further text for that file, which is read before the program.
        """
        arguments = ["-Xclang", ",".join(["-cl-ext=-all", *(f"+{name}" for name in abilities)]), "-include", _PRELUDE]
        # Clang defines a macro only for the extensions that it knows.
        arguments += [f"-D{name}=1" for name in abilities if name.startswith(_OPTIONAL_IN_2_0)]
        optional = [name for name in self.assumed if standard == "3.0" or name.startswith(_OPTIONAL_IN_2_0)]
        lines = ["#pragma clang system_header", "#include <opencl-c-base.h>"]
        lines += [f"#undef {name}" for name in optional if name not in abilities]
        lines += ["#include <opencl-c.h>"] * calls_vendor_builtin(program)
        return arguments, {_PRELUDE: "\n".join(lines) + f"\n{more}"}


def find() -> Clang | None:
    """The first clang on the path that has its OpenCL headers."""
    for found in filter(None, map(shutil.which, _NAMES)):
        path = Path(os.path.realpath(found))
        for header in sorted(path.parents[1].glob("lib*/clang/*/include/opencl-c-base.h")):
            assumed = set(_DEFINED.findall(header.read_text())) - {"__opencl_c_named_address_space_builtins"}
            return Clang(Path(found).name, str(path), os.path.realpath(header.parent), tuple(sorted(assumed)))
    return None


def calls_vendor_builtin(program: Program) -> bool:
    """Whether a program needs `opencl-c.h`, which is slower than clang's own table but has vendors' builtins."""
    return any(map(_VENDOR_BUILTIN.search, (program.source, *program.headers.values())))


def standard(options: Iterable[str], default: str = "1.2") -> str:
    """The OpenCL C version that these options ask for."""
    asked = [match[1] for option in options if (match := re.fullmatch(r"-cl-std=(?:CL|cl)(\d\.\d)", option))]
    return asked[-1] if asked else default
