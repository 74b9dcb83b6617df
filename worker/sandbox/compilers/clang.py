"""Runs clang on a program, checks that each function it calls has a body, and runs a back end if asked."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from worker.sandbox.compilers import commands
from worker.sandbox.compilers.files import Files

_IR = ".cache/program.ll"
_FUNCTION = re.compile(r"^(define|declare) ([^@\n]*)@([\w.$]+)\(", re.MULTILINE)
_REFERENCE = re.compile(r"@([\w.$]+)")


class Clang:
    """Answers `{"files", "arguments"}`, and `"back_end"` with the arguments that turn the result into machine code."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._files = Files()

    def start(self) -> None:
        """Bring the compiler into the page cache."""
        subprocess.run([self._path, "--version"], stdout=subprocess.DEVNULL, check=True)

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Compile one program."""
        self._files.replace(request["files"])
        Path(_IR).unlink(missing_ok=True)
        if failure := commands.run(self._path, [*request["arguments"], "-S", "-emit-llvm", "-o", _IR]):
            return failure
        if not Path(_IR).exists():  # An option such as -fsyntax-only was among the reporter's.
            return commands.BUILT
        if missing := undefined_functions(Path(_IR).read_text(errors="replace")):
            os.write(2, "".join(f"error: undefined reference to '{name}'\n" for name in missing).encode())
            return commands.FAILED
        if arguments := request.get("back_end"):
            return commands.run(self._path, [*arguments, "-c", _IR, "-o", ".cache/program.o"]) or commands.BUILT
        return commands.BUILT


def undefined_functions(ir: str) -> list[str]:
    """The program's own functions that a kernel reaches and that have no body, in LLVM's text form."""
    references, declared, reached = {}, set(), []
    for function in _FUNCTION.finditer(ir):
        kind, attributes, name = function.groups()
        if kind == "declare":
            declared.add(name)
            continue
        references[name] = _REFERENCE.findall(ir, function.end(), ir.find("\n}\n", function.end()))
        if "_kernel " in attributes:
            reached.append(name)
    seen = set(reached)
    for name in reached:
        new = [other for other in dict.fromkeys(references.get(name, [])) if other not in seen]
        seen.update(new)
        reached += new
    return [name for name in reached if name in declared and not commands.is_builtin(name)]


def create(config: dict[str, Any]) -> Clang:
    """The handler for the clang at `config["path"]`."""
    return Clang(config["path"])
