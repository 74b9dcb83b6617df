"""Builds programs with comgr, the library through which ROCm's OpenCL driver compiles."""

import ctypes
import json
import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from worker.build.logs import clip
from worker.sandbox.compilers import commands
from worker.sandbox.compilers.files import Files, to_bytes

_Handle = ctypes.c_uint64
_SOURCE, _LOG = 1, 5
_OPENCL_1_2, _OPENCL_2_0 = 1, 2
_ISA = b"amdgcn-amd-amdhsa--"
# The numbers of the actions that add the precompiled header, compile, generate code and link, by major version.
_ACTIONS = {2: (0x1, 0xF, 0x6, 0x9), 3: (0x1, 0xC, 0x4, 0x7)}
_MAX_LOG = 256 << 10


class _Library:
    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        major, minor = ctypes.c_size_t(), ctypes.c_size_t()
        self.status("get_version", ctypes.byref(major), ctypes.byref(minor))
        self.major, self.minor = major.value, minor.value

    def status(self, function: str, *arguments: object) -> int:
        return int(getattr(self._library, f"amd_comgr_{function}")(*arguments))

    def call(self, function: str, *arguments: object) -> None:
        if status := self.status(function, *arguments):
            raise RuntimeError(f"amd_comgr_{function} returned {status}")

    def get(self, function: str, *arguments: object) -> _Handle:
        """Call a function whose last parameter receives a handle, a count or a pointer."""
        result = _Handle()
        self.call(function, *arguments, ctypes.byref(result))
        return result


class Comgr:
    """Answers `{"source", "files", "architecture", "options", "back_end", "precompiled", "opencl_2"}`.

    `options` and `back_end` are clang's arguments for compiling and for generating code.
    """

    def __init__(self, path: str) -> None:
        self._comgr = _Library(path)
        self._files = Files()

    def start(self) -> None:
        """Loading the library is all that there is to warm up."""

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Take one program through the driver's steps, as far as it gets."""
        self._files.replace(request["files"])
        comgr, log, failed = self._comgr, b"", 0
        add_header, compile_, generate, link = _ACTIONS[comgr.major]
        steps: list[tuple[int, list[str]]] = [
            (compile_, request["options"]),
            (generate, request["back_end"]),
            (link, []),
        ]
        with ExitStack() as held:
            info = self._made(held, "action_info")
            comgr.call("action_info_set_isa_name", info, _ISA + request["architecture"].encode())
            comgr.call("action_info_set_language", info, _OPENCL_2_0 if request["opencl_2"] else _OPENCL_1_2)
            comgr.call("action_info_set_logging", info, True)
            inputs = self._source(held, to_bytes(request["source"]) or b"\n")
            for action, options in [(add_header, [])] * request["precompiled"] + steps:
                arguments = (ctypes.c_char_p * len(options))(*map(to_bytes, options))
                comgr.call("action_info_set_option_list", info, arguments, _Handle(len(options)))
                outputs = self._made(held, "data_set")
                failed = comgr.status("do_action", action, info, inputs, outputs)
                log, inputs = log + self._log(held, outputs), outputs
                if failed:
                    break
        return (commands.FAILED if failed else commands.BUILT) | {"log": clip(log.decode(errors="replace"), _MAX_LOG)}

    def _made(self, held: ExitStack, kind: str) -> _Handle:
        handle = self._comgr.get(f"create_{kind}")
        held.callback(self._comgr.call, f"destroy_{kind}", handle)
        return handle

    def _source(self, held: ExitStack, source: bytes) -> _Handle:
        data, inputs = self._comgr.get("create_data", _SOURCE), self._made(held, "data_set")
        held.callback(self._comgr.call, "release_data", data)
        self._comgr.call("set_data", data, _Handle(len(source)), source)
        self._comgr.call("set_data_name", data, b"kernel.cl")
        self._comgr.call("data_set_add", inputs, data)
        return inputs

    def _log(self, held: ExitStack, outputs: _Handle) -> bytes:
        log = b""
        for index in range(self._comgr.get("action_data_count", outputs, _LOG).value):
            data, size = self._comgr.get("action_data_get_data", outputs, _LOG, _Handle(index)), ctypes.c_size_t()
            held.callback(self._comgr.call, "release_data", data)
            self._comgr.call("get_data", data, ctypes.byref(size), None)
            text = ctypes.create_string_buffer(size.value)
            self._comgr.call("get_data", data, ctypes.byref(size), text)
            log += text.raw
        return log


def create(config: dict[str, Any]) -> Comgr:
    """The handler for the library at `config["path"]`."""
    return Comgr(config["path"])


def describe(path: str) -> dict[str, Any]:
    """The GPUs that the library knows, and the ROCm release that it belongs to."""
    comgr = _Library(path)
    if comgr.major not in _ACTIONS:
        raise OSError(f"version {comgr.major} of its interface is unknown")
    count = comgr.get("get_isa_count").value
    names = (ctypes.string_at(comgr.get("get_isa_name", _Handle(index)).value) for index in range(count))
    devices = [name.removeprefix(_ISA).decode() for name in names if b"generic" not in name]
    return {"path": path, "devices": devices, "version": _release(Path(os.path.realpath(path)), comgr.major)}


def _release(library: Path, major: int) -> str:
    """The library knows only its interface's version. AMD's folder, conda's record or Debian's names the release."""
    names = [str(library), *map(str, library.parents[1].glob("conda-meta/rocm-comgr-*"))]
    if library.is_relative_to("/usr/lib") and shutil.which("dpkg-query"):
        names.append(commands.output("dpkg-query", "--show", "--showformat=rocm-${Version}", f"libamd-comgr{major}"))
    found = re.search(r"rocm-(?:comgr-)?(\d+\.\d+)", " ".join(names))
    return found[1] if found else ""


if __name__ == "__main__":
    print(json.dumps(describe(sys.argv[1])))
