"""Runs a compiler's program. What it prints goes straight to the runner, which limits it."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from worker.sandbox.compilers.files import to_bytes

BUILT = {"status": 0}
FAILED = {"status": -11}


def run(program: str, arguments: Iterable[str]) -> dict[str, Any] | None:
    """The handler's answer if the program failed, or None if it did its work."""
    Path(".cache").mkdir(exist_ok=True)
    status = subprocess.run([program, *map(to_bytes, arguments)], check=False).returncode
    return None if status == 0 else FAILED | {"crashed": status < 0}


def output(*command: str, folder: str | None = None) -> str:
    """All that a program prints, for describing it."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=folder, check=False)
    return done.stdout + done.stderr


def is_builtin(name: str) -> bool:
    """Whether a function without a body is one that the driver supplies. Builtins are overloaded, and so mangled."""
    return name.startswith(("_Z", "__", "llvm.")) or name == "printf"
