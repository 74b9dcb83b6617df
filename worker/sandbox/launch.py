"""The runner's side of a host process."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from typing import Any

from worker.sandbox import folders
from worker.sandbox.child import START_SECONDS, Child
from worker.sandbox.spec import SandboxError, Spec

_STOP_SECONDS = 5


class Host:
    """Starts a host and waits until it is warm. Safe to share between threads."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._lock = threading.Lock()
        self._root = tempfile.mkdtemp(prefix=folders.PREFIX)
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs, tempfile.TemporaryFile() as printed:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-m", "worker.sandbox.host", self._root],
                stdin=theirs.fileno(),
                stdout=printed,
                stderr=printed,
                cwd=self._root,
                env=spec.environment,
                start_new_session=True,
            )
            theirs.close()
            try:
                self._ask(spec.to_dict())
            except SandboxError:
                printed.seek(0)
                last = printed.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise SandboxError(f"The compiler did not start: {last or 'it gave no reason'}") from None

    @property
    def alive(self) -> bool:
        """Whether it can still fork."""
        return self._process.poll() is None

    def fork(self) -> Child:
        """A confined child that is ready for its first request."""
        (requests, their_requests), (output, their_output) = socket.socketpair(), socket.socketpair()
        with their_requests, their_output, contextlib.ExitStack() as ours:
            ours.enter_context(requests)
            ours.enter_context(output)
            forked = self._ask({}, [their_requests.fileno(), their_output.fileno()])
            ours.pop_all()
        return Child(forked["pid"], forked["scratch"], requests, output, self._spec.limits, self._end)

    def close(self) -> None:
        """Stop the host, which ends its children."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._control.close()
        shutil.rmtree(self._root, ignore_errors=True)

    def _end(self, pid: int) -> int:
        try:
            return int(self._ask({"end": pid})["status"])
        except SandboxError:
            if self._process.returncode:  # The host was killed: that took its child, but not what the child started.
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            return -signal.SIGKILL

    def _ask(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> dict[str, Any]:
        try:
            with self._lock:
                socket.send_fds(self._control, [json.dumps(message).encode()], descriptors)
                return dict(json.loads(self._control.recv(4096)))
        except (OSError, ValueError) as error:
            self.close()
            raise SandboxError("The compiler's parent process has stopped.") from error
