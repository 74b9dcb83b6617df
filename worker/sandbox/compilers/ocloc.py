"""Builds programs with ocloc, the offline form of the compiler in Intel's GPU driver."""

import json
import os
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from worker.sandbox.compilers import commands
from worker.sandbox.compilers.files import Files

_BINARY, _SPIRV = Path(".cache/program"), Path(".cache/program.spv")
_OUTPUT = ("-out_dir", ".cache", "-output", "program", "-output_no_suffix", "-exclude_ir")
_DECORATE, _FUNCTION, _LINKAGE, _IMPORT = 71, 54, 41, 1
_GROUP_OF_DEVICES = re.compile(r"gen\d.*|xe\d?(?:-[hl]p\w?\w*)?|version")


class Ocloc:
    """Answers `{"files", "options", "architecture"}`. The source is the file `kernel.cl`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._files = Files()

    def start(self) -> None:
        """ocloc starts afresh for each build."""

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Build one program. Without `-options`, ocloc would read them from a file beside the source."""
        self._files.replace(request["files"])
        _BINARY.unlink(missing_ok=True)
        _SPIRV.unlink(missing_ok=True)
        arguments = ["compile", "-file", "kernel.cl", "-device", request["architecture"], *_OUTPUT]
        if failure := commands.run(self._path, [*arguments, "-options", request["options"] or " "]):
            return failure
        if missing := _unresolved():
            os.write(2, b"".join(b"error : unresolved external symbol %s\n" % name for name in missing))
            return commands.FAILED
        return commands.BUILT


def _unresolved() -> list[bytes]:
    """ocloc leaves linking to the driver, which refuses a binary that still names a function without a body."""
    if not (_SPIRV.exists() and _BINARY.exists()):
        return []
    own = [name for name in _imports(_SPIRV.read_bytes()) if not commands.is_builtin(name.decode(errors="replace"))]
    binary = _BINARY.read_bytes() if own else b""
    return [name for name in own if name + b"\0" in binary]


def _imports(spirv: bytes) -> Iterator[bytes]:
    """The names that a SPIR-V module imports. Decorations come before the first function."""
    place = 20
    while place + 4 <= len(spirv):
        opcode, words = struct.unpack_from("<HH", spirv, place)
        if opcode == _FUNCTION or not words:
            return
        instruction, place = spirv[place : place + 4 * words], place + 4 * words
        if opcode == _DECORATE and instruction[8] == _LINKAGE and instruction[-4] == _IMPORT:
            yield instruction[12:-4].rstrip(b"\0")


def create(config: dict[str, Any]) -> Ocloc:
    """The handler for the ocloc at `config["path"]`."""
    return Ocloc(config["path"])


def describe(path: str) -> dict[str, Any]:
    """The single devices that ocloc's help lists, and the driver's version, which it writes to a file."""
    lists = re.findall(r"<device_type> can be: (.+)", commands.output(path, "compile", "--help"))
    names = [item.split()[0] for text in lists for item in text.split(",") if item.strip()]
    devices = [name for name in dict.fromkeys(names) if re.fullmatch(r"[a-z][a-z0-9-]+", name)]
    commands.output(path, "query", "OCL_DRIVER_VERSION")
    version = Path("OCL_DRIVER_VERSION").read_text().strip("\0\n ")
    return {
        "path": path,
        "devices": [name for name in devices if not _GROUP_OF_DEVICES.fullmatch(name)],
        "version": version,
    }


if __name__ == "__main__":
    print(json.dumps(describe(sys.argv[1])))
