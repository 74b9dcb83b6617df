"""Makes cltriage's own modules see another system, in every process of the environment that this file is copied into.

The standard library and the dependencies still see Linux, since they have to run on it.
"""

import builtins
import os
import platform
import select
import signal
import socket
import sys
import types
from pathlib import Path

_LINUX_ONLY = {
    os: "O_PATH memfd_create pidfd_open sched_getaffinity sched_setaffinity posix_fadvise pipe2 fdatasync",
    select: "epoll",
    socket: "SOCK_CLOEXEC SO_PEERCRED",
}
_UNIX_ONLY = {
    os: "fork killpg setsid getpgid getuid geteuid getgroups nice uname sysconf statvfs chown fchmod register_at_fork "
    "getloadavg O_ACCMODE O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK WNOHANG",
    select: "poll POLLIN",
    signal: "SIGKILL SIGHUP SIGPIPE SIGALRM SIGCHLD SIGQUIT SIGUSR1 SIGXCPU SIGXFSZ SIGSYS alarm setitimer",
    socket: "AF_UNIX SO_REUSEPORT send_fds recv_fds",
}
_UNIX_MODULES = ("fcntl", "grp", "pwd", "resource", "termios")
_ABSENT = object()
_OURS = tuple(f"{Path(__file__).with_name(name)}/" for name in ("app", "worker", "migrations"))


def _asked_by_us():
    return sys._getframe(2).f_code.co_filename.startswith(_OURS)


def _disguise(module, values):
    """Give our code these values in place of the module's own."""

    def look_up(self, name):
        if name not in values or not _asked_by_us():
            return types.ModuleType.__getattribute__(self, name)
        if values[name] is _ABSENT:
            raise AttributeError(name)
        return values[name]

    module.__class__ = type("Disguised", (module.__class__,), {"__getattribute__": look_up})


def _hide_modules(names):
    load = builtins.__import__

    def guarded(name, *arguments, **keywords):
        if name in names and _asked_by_us():
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return load(name, *arguments, **keywords)

    builtins.__import__ = guarded


def pretend(sys_platform, system, machine):
    """From now on, be this system."""
    _disguise(sys, {"platform": sys_platform})
    _disguise(platform, {"system": lambda: system, "machine": lambda: machine})
    absent = {"linux": [], "darwin": [_LINUX_ONLY], "win32": [_LINUX_ONLY, _UNIX_ONLY]}[sys_platform]
    for module in (os, select, signal, socket):
        _disguise(module, {name: _ABSENT for names in absent for name in names.get(module, "").split()})
    if sys_platform == "win32":
        _hide_modules(_UNIX_MODULES)
