"""Compiles a program to PTX with clang, and assembles that with NVIDIA's ptxas."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from worker.sandbox.compilers import commands
from worker.sandbox.compilers.files import Files

_PTX = "kernel.ptx"
_FUNCTION = re.compile(
    r"^(?:\.(?:extern|visible|weak) )?\.func\s+(?:\([^()]*\)\s*)?([\w$]+)\s*(?:\([^()]*\)\s*)?(?:\.noreturn\s*)?([{;])",
    re.MULTILINE,
)


class Ptxas:
    """Answers `{"files", "arguments", "architecture", "assembler"}`: the arguments are clang's, the last ptxas's."""

    def __init__(self, clang: str, ptxas: str, ptx_version: str) -> None:
        self._clang, self._ptxas, self._ptx_version = clang, ptxas, ptx_version
        self._files = Files()

    def start(self) -> None:
        """Bring both programs into the page cache."""
        for program in (self._clang, self._ptxas):
            commands.output(program, "--version")

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Compile one program."""
        self._files.replace(request["files"])
        file, architecture = Path(_PTX), request["architecture"]
        file.unlink(missing_ok=True)
        if failure := commands.run(self._clang, [*request["arguments"], "-S", "-o", _PTX]):
            return failure
        if not file.exists():
            return commands.BUILT
        # Clang knows fewer architectures than ptxas, and the code that it makes for an old one is valid on all.
        ptx = re.sub(
            r"(?m)^\.version \S+", f".version {self._ptx_version}", file.read_bytes().decode(errors="replace"), count=1
        )
        ptx = re.sub(r"(?m)^\.target sm_\w+", f".target {architecture}", ptx, count=1)
        file.write_bytes(with_empty_builtins(ptx).encode())
        arguments = [f"-arch={architecture}", *request["assembler"], _PTX, "-o", ".cache/program.cubin"]
        return commands.run(self._ptxas, arguments) or commands.BUILT


def with_empty_builtins(ptx: str) -> str:
    """NVIDIA's library of builtins comes only with its driver. The code is never run, so empty bodies will do."""
    defined = {name for name, ending in _FUNCTION.findall(ptx) if ending == "{"}

    def complete(function: re.Match[str]) -> str:
        if function[1] in defined or not commands.is_builtin(function[1]):
            return function[0]
        return function[0].removeprefix(".extern ").removesuffix(";") + "{ ret; }"

    return _FUNCTION.sub(complete, ptx)


def create(config: dict[str, Any]) -> Ptxas:
    """The handler for the programs at `config["clang"]` and `config["ptxas"]`."""
    return Ptxas(config["clang"], config["ptxas"], config["ptx_version"])


def describe(path: str) -> dict[str, Any]:
    """The architectures, the CUDA release and the newest PTX version, which ptxas names when it refuses a newer."""
    Path(_PTX).write_text(".version 99.0\n.target sm_75\n")
    (newest,) = re.findall(r"current version is '([\d.]+)'", commands.output(path, _PTX))
    (release,) = re.findall(r"release (\d+\.\d+)", commands.output(path, "--version"))
    known = sorted(set(map(int, re.findall(r"'sm_(\d+)'", commands.output(path, "--help")))))
    return {"path": path, "devices": [f"sm_{number}" for number in known], "version": release, "ptx": newest}


if __name__ == "__main__":
    print(json.dumps(describe(sys.argv[1])))
