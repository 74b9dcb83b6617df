"""A seccomp filter that allows what a compiler needs and nothing else.

Unlisted calls fail with ENOSYS: there is no way to make a socket, signal or trace another process, leave the process
group, or change a file's mode, owner or length by path. Starting a process or a thread waits for the runner's
permission, because RLIMIT_NPROC does not bind root and counts all of an ordinary user's processes.
"""

import contextlib
import ctypes
import errno
import os
import struct
from collections.abc import Iterable

from worker.sandbox import syscalls
from worker.sandbox.linux import syscall

_OPEN, _IOCTL, _CLONE, _FORK, _VFORK, _KILL, _FCNTL = 2, 16, 56, 57, 58, 62, 72
_PRCTL, _TGKILL, _OPENAT, _PRLIMIT, _SECCOMP = 157, 234, 257, 302, 317

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _ASK, _FAIL, _KILL_PROCESS = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_X86_64 = 0xC000003E
_SET_FILTER, _IS_ACTION_AVAILABLE = 1, 2
_ALL_THREADS, _NEW_LISTENER = 1 | 16, 8
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1

_NAMESPACES_OR_PARENT = 0x7E028000
_PLAIN_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)  # Not F_SETOWN, which has the kernel signal another process.
_GPU_IOCTLS = (0x0000, 0x4600, 0x4700, 0x4B00, 0x6400)  # NVIDIA's two, WSL's, AMD's kfd and DRM.
_THREAD_NAMING = (15, 16)

Instruction = tuple[int, int, int, int]


def available() -> bool:
    """Whether this kernel has all that the filter uses."""
    try:
        syscall(_SECCOMP, _IS_ACTION_AVAILABLE, 0, struct.pack("I", _ASK))
    except OSError:
        return False
    return True


def install() -> int | None:
    """Filter every thread of this process. Returns the descriptor on which new tasks ask for permission.

    Returns None under a container runtime that holds the only such descriptor a process may have. The runner's
    periodic count is then what limits tasks.
    """
    try:
        return _load(_program(_ASK), _ALL_THREADS | _NEW_LISTENER)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    _load(_program(_ALLOW), _ALL_THREADS)
    return None


def allow_task(listener: int) -> None:
    """Let the task that waits on `listener` start another. It may have died meanwhile."""
    notification = ctypes.create_string_buffer(80)
    with contextlib.suppress(OSError):
        syscall(_IOCTL, listener, _RECEIVE, ctypes.addressof(notification))
        syscall(_IOCTL, listener, _SEND, notification.raw[:8] + struct.pack("qiI", 0, 0, _CONTINUE))


def _load(program: list[Instruction], flags: int) -> int:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    return syscall(_SECCOMP, _SET_FILTER, flags, struct.pack("HP", len(program), ctypes.addressof(code)))


def _program(on_new_task: int) -> list[Instruction]:
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, _X86_64), (_RETURN, 0, 0, _KILL_PROCESS), (_LOAD, 0, 0, 0)]
    for number, body in _rules(on_new_task).items():
        program += [(_JUMP_IF_EQUAL, 0, len(body), number), *body]
    return [*program, (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]


def _rules(on_new_task: int) -> dict[int, list[Instruction]]:
    # Before version 3, Landlock lets a file that may only be read be opened with O_TRUNC.
    access = os.O_ACCMODE | os.O_TRUNC
    opens = (os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC)
    return {
        _OPEN: _only(1, opens, mask=access),
        _OPENAT: _only(2, opens, mask=access),
        _IOCTL: _only(1, _GPU_IOCTLS, mask=0xFF00, error=errno.ENOTTY),
        _FCNTL: _only(1, _PLAIN_FCNTLS),
        _PRCTL: _only(0, _THREAD_NAMING),
        _PRLIMIT: _only(0, [0]),
        _KILL: _only(0, [os.getpid()]),
        _TGKILL: _only(0, [os.getpid()]),
        _CLONE: _only(0, [0], mask=_NAMESPACES_OR_PARENT, action=on_new_task),
        _FORK: [(_RETURN, 0, 0, on_new_task)],
        _VFORK: [(_RETURN, 0, 0, on_new_task)],
    } | {number: [(_RETURN, 0, 0, _ALLOW)] for number in syscalls.ALLOWED.values()}


def _only(
    argument: int, values: Iterable[int], *, mask: int = 0xFFFFFFFF, action: int = _ALLOW, error: int = errno.EPERM
) -> list[Instruction]:
    """Take `action` if the masked argument is one of `values`. The kernel reads only 32 bits of these arguments."""
    body = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
    for value in values:
        body += [(_JUMP_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, action)]
    return [*body, (_RETURN, 0, 0, _FAIL | error)]
