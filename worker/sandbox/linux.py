"""The raw system calls that Python does not wrap. The numbers are those of x86-64."""

import contextlib
import ctypes
import functools
import os
import struct
from pathlib import Path

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
_CAPSET, _PRCTL, _PIDFD_OPEN = 126, 157, 434
_CAPABILITY_VERSION = 0x20080522


@functools.cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.syscall.restype = ctypes.c_long
    return libc


def syscall(number: int, *arguments: int | bytes) -> int:
    """Make a system call, passing bytes by address. Raises OSError if it fails."""
    values = (value if isinstance(value, bytes) else ctypes.c_long(value) for value in (number, *arguments))
    result: int = _libc().syscall(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, value: int) -> None:
    """Set one of the calling process's properties."""
    syscall(_PRCTL, option, value, 0, 0, 0)


def pidfd_open(pid: int) -> int:
    """A descriptor that becomes readable when the process ends. conda's Python is built without `os.pidfd_open`."""
    return syscall(_PIDFD_OPEN, pid, 0)


def drop_privileges() -> None:
    """Give up every capability for good: not even root's `exec` brings one back."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    syscall(_CAPSET, struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def keep_niceness() -> None:
    """Linux may schedule each session as a group with its own niceness, which would undo that of a new one's leader.

    It takes one such request in 0.1 s from ordinary users, so this is only an attempt.
    """
    with contextlib.suppress(OSError):
        if (niceness := os.nice(0)) > 0:
            Path("/proc/self/autogroup").write_text(str(niceness))
