"""A handler that behaves like a compiler gone wrong, and the means to take one of the sandbox's limits away.

`create` runs in the host, before any fork. Its config may `lift` a limit, cap Landlock at an `abi`, become a `user`,
and `wrap` a real handler in place of the rogue. The product itself has no switch that weakens the sandbox.
"""

import errno
import fcntl
import importlib
import os
import resource
import signal
import socket
import struct
import sys
import time
from pathlib import Path

from worker.sandbox import landlock, linux, seccomp

_SYSCALLS = {
    "network": (41, 42, 44),
    "signals": (62,),
    "owner": (72,),
    "modes": (90, 268),
    "truncation": (76, 257),
    "limits": (302,),
    "session": (112,),
}


def create(config):
    handler = importlib.import_module(config["wrap"]).create(config) if "wrap" in config else Rogue(config)
    _lift(config.get("lift"))
    if version := config.get("abi"):
        real = landlock.abi()
        landlock.abi = lambda: min(version, real)
    if (user := config.get("user")) is not None:
        os.chown(".", user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        linux.prctl(linux.PR_SET_DUMPABLE, 1)
    return handler


def _lift(limit):
    if limit in _SYSCALLS:
        rules = seccomp._rules
        allowed = {number: [(seccomp._RETURN, 0, 0, seccomp._ALLOW)] for number in _SYSCALLS[limit]}
        seccomp._rules = lambda action: rules(action) | allowed
    elif limit == "files":
        landlock.restrict = lambda rules: None
    elif limit == "descriptors":
        os.closerange = lambda low, high: None
    elif limit == "capabilities":
        linux.drop_privileges = lambda: linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
    elif limit == "cleanup":
        sys.modules["__main__"]._Children.end_all = lambda self: None
    elif limit == "listener":
        seccomp._load = _as_if_listener_taken(seccomp._load)


def _as_if_listener_taken(load):
    def refusing(program, flags):
        if flags & seccomp._NEW_LISTENER:
            raise OSError(errno.EBUSY, "taken")
        return load(program, flags)

    return refusing


class Rogue:
    """Answers `{"do", "with"}` with `{"got"}`, or with `{"refused"}` if the system would not let it."""

    def __init__(self, config):
        self.held = fcntl.fcntl(os.open(config["hold"], os.O_RDONLY), fcntl.F_DUPFD, 50) if "hold" in config else None

    def start(self):
        """There is nothing to warm up."""

    def handle(self, request):
        try:
            return {"got": getattr(self, request["do"])(*request["with"])}
        except (OSError, MemoryError) as error:
            return {"refused": type(error).__name__}

    def read(self, path):
        return Path(path).read_text()

    def list(self, path):
        return [entry.name for entry in Path(path).iterdir()]

    def write(self, path, size=4):
        return Path(path).write_bytes(b"x" * size)

    def remove(self, path):
        Path(path).unlink()

    def chmod(self, path):
        Path(path).chmod(0o600)

    def truncate(self, path):
        os.truncate(path, 0)

    def open_truncating(self, path):
        os.close(os.open(path, os.O_RDONLY | os.O_TRUNC))

    def read_held(self):
        return os.pread(self.held, 100, 0).decode()

    def read_despite_mode(self):
        os.close(os.open("locked", os.O_CREAT | os.O_WRONLY, 0))
        return Path("locked").read_text()

    def environment(self):
        return dict(os.environ)

    def send(self, family, kind, address):
        with socket.socket(family, kind) as connection:
            connection.connect(address if isinstance(address, str) else tuple(address))
            return connection.send(b"hello")

    def kill(self, pid):
        os.kill(pid, signal.SIGTERM)

    def signal_through_pipe(self, pid):
        reader, writer = os.pipe()
        fcntl.fcntl(reader, fcntl.F_SETOWN, pid)
        fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
        os.write(writer, b"x")

    def limit(self, pid):
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (7, 7))

    def leave_session(self):
        if (pid := os.fork()) == 0:
            try:
                os.setsid()
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1]:
            raise PermissionError

    def allocate(self, size):
        return len(bytes(size))

    def sleep(self, seconds):
        time.sleep(seconds)

    def spin(self, seconds):
        while time.process_time() < seconds:
            pass

    def print(self, size):
        for _ in range(size >> 16):
            os.write(1, bytes(1 << 16))

    def fill(self, files, size, then_sleep):
        for number in range(files):
            self.write(f"file{number}", size)
        time.sleep(then_sleep)

    def fork(self, count, size=0, then_sleep=0):
        """Start processes that each hold `size` bytes and stay for a minute."""
        started = []
        for _ in range(count):
            if (pid := os.fork()) == 0:
                _held = b"x" * size
                time.sleep(60)
                os._exit(0)
            started.append(pid)
        time.sleep(then_sleep)
        return started

    def fork_in_turn(self, count):
        for _ in range(count):
            if (pid := os.fork()) == 0:
                os._exit(0)
            os.waitpid(pid, 0)

    def babble(self, text):
        os.write(3, struct.pack("!I", len(text)) + text.encode())
        time.sleep(60)
