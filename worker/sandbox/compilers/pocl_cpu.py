"""Lets PoCL 3 build on a processor that is newer than its LLVM, such as AMD's Zen 5.

LLVM calls a processor that it does not know `generic`, and clang then refuses every build: "unknown target CPU
'generic'". PoCL 3 has no setting for the name, so it is replaced where the device keeps it.
"""

import ctypes
import os
from pathlib import Path
from typing import Any

_UNKNOWN = b"generic\0"
_DEVICE_BYTES = 2048
"""More than PoCL 3's `struct _cl_device_id` has before that name."""
_POINTER = ctypes.sizeof(ctypes.c_void_p)
# PoCL picks its library of builtins by these flags, and vectors are passed wrongly unless the target agrees with it.
_BY_FLAG = {"avx512f": b"skylake-avx512", "avx2": b"haswell", "avx": b"sandybridge"}
_libc = ctypes.CDLL(None)
_libc.strdup.restype = ctypes.c_void_p


def name_if_unknown(device: Any) -> None:
    """Call before the first build. It changes nothing but a PoCL 3 whose LLVM does not know the processor."""
    is_pocl_3 = device.platform.name == "Portable Computing Language" and device.driver_version.startswith("3.")
    if is_pocl_3 and os.uname().machine == "x86_64":
        replace_name(device.int_ptr, stand_in(Path("/proc/cpuinfo").read_text()))


def stand_in(cpuinfo: str) -> bytes:
    """An older processor with the same vector instructions."""
    flags = set(cpuinfo.split())
    return next((name for flag, name in _BY_FLAG.items() if flag in flags), b"x86-64")


def replace_name(device: int, name: bytes) -> None:
    """In the structure at this address, point the first field that points to `generic` at `name`."""
    for place in range(device, device + _DEVICE_BYTES, _POINTER):
        pointer = int.from_bytes(_peek(place, _POINTER), "little")
        if _peek(pointer, len(_UNKNOWN)) == _UNKNOWN:
            ctypes.c_void_p.from_address(place).value = _libc.strdup(name)
            return


def _peek(address: int, size: int) -> bytes:
    """The bytes at an address, or none. Most fields are no pointers: the kernel refuses where a read would crash."""
    reader, writer = os.pipe()
    try:
        written = _libc.write(writer, ctypes.c_void_p(address), ctypes.c_size_t(size))
        return os.read(reader, size) if written > 0 else b""
    finally:
        os.close(reader)
        os.close(writer)
