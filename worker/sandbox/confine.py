"""What a fork does: it confines itself, says that it is ready, and answers one submitter's requests."""

import contextlib
import os
import signal
import socket
import sys
from pathlib import Path

from worker.sandbox import channel, landlock, linux, seccomp
from worker.sandbox.spec import Handler, Limits, Spec

if sys.platform != "win32":
    import resource

_MAX_DESCRIPTORS = 512


def serve(spec: Spec, handler: Handler, scratch: Path, requests: int, output: int) -> None:
    """Run in a fresh fork, which has one thread: Landlock binds only the thread that asks for it."""
    os.setsid()
    linux.keep_niceness()
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
    _keep_only(requests, output)
    os.chdir(scratch)
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with Path("/proc/self/statm").open("rb", buffering=0) as sizes:
        linux.drop_privileges()
        if not spec.forkable:
            _restrict_files(spec, spec.startup)
            handler.start()
        _restrict_files(spec)
        _limit_resources(spec.limits, held=int(sizes.read().split()[0]) * resource.getpagesize())
    _announce(seccomp.install())
    while (request := channel.receive(channel.DESCRIPTOR)) is not None:
        channel.send(channel.DESCRIPTOR, handler.handle(request))


def _keep_only(requests: int, output: int) -> None:
    """Close every descriptor of the host's. Sockets stand in for pipes, which `/proc/self/fd` could reopen."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.dup2(os.dup(requests), channel.DESCRIPTOR, inheritable=False)
    os.closerange(channel.DESCRIPTOR + 1, resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def _restrict_files(spec: Spec, also: tuple[str, ...] = ()) -> None:
    landlock.restrict(
        [
            (".", landlock.SCRATCH),
            *((path, landlock.READ) for path in (*spec.readable, *also)),
            *((path, landlock.DEVICE) for path in (os.devnull, *spec.devices)),
        ]
    )


def _limit_resources(limits: Limits, held: int) -> None:
    """Memory counts from what is `held`, since a GPU driver reserves far more addresses than it uses."""
    wanted = {
        resource.RLIMIT_AS: held + limits.memory,
        resource.RLIMIT_CPU: limits.cpu_seconds,
        resource.RLIMIT_FSIZE: limits.file_size,
        resource.RLIMIT_NOFILE: _MAX_DESCRIPTORS,
        resource.RLIMIT_CORE: 1,  # Unlike 0, this also stops a dump from being piped to a crash collector.
    }
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (value, value))


def _announce(listener: int | None) -> None:
    """Tell the runner that all is in place, handing over the only copy of the filter's listener."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, channel.DESCRIPTOR)
    socket.send_fds(connection, [b"!"], [] if listener is None else [listener])
    connection.detach()
    if listener is not None:
        os.close(listener)
