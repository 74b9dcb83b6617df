"""The process that forks children, run as `python -I -m worker.sandbox.host` in a folder of its own.

It never sees user input: a child talks to the runner over sockets that the host only passes on. Its standard input
is the control socket. When the runner goes, however it goes, the host kills every child and removes the folder.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from pathlib import Path

from worker.sandbox import confine, folders, linux
from worker.sandbox.spec import Handler, Spec

MAX_MESSAGE = 1 << 16


class _Children:
    """The forks that have not been ended, with their scratch folders."""

    def __init__(self, spec: Spec, handler: Handler, root: Path) -> None:
        self._spec, self._handler, self._root = spec, handler, root
        self._scratch: dict[int, Path] = {}

    def fork(self, requests: int, output: int) -> dict[str, object]:
        scratch = Path(tempfile.mkdtemp(dir=self._root))
        if (pid := os.fork()) == 0:
            try:
                confine.serve(self._spec, self._handler, scratch, requests, output)
            except BaseException as error:
                os.write(2, "".join(traceback.format_exception_only(error)).encode(errors="replace"))
            finally:
                os._exit(1)
        os.close(requests)
        os.close(output)
        self._scratch[pid] = scratch
        return {"pid": pid, "scratch": str(scratch)}

    def end(self, pid: int) -> dict[str, object]:
        """Kill a child with all that it started. It is reaped only here, so its id cannot have been reused."""
        os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
        shutil.rmtree(self._scratch.pop(pid), ignore_errors=True)
        return {"status": status}

    def end_all(self) -> None:
        for pid in list(self._scratch):
            self.end(pid)


def _serve(control: socket.socket, root: Path) -> None:
    # A fork of the runner may keep the control socket open, so the runner itself is watched too.
    runner = linux.pidfd_open(os.getppid())
    spec = Spec.from_dict(json.loads(control.recv(MAX_MESSAGE)))
    handler: Handler = importlib.import_module(spec.module).create(spec.config)
    if spec.forkable:
        handler.start()
    gc.freeze()
    children = _Children(spec, handler, root)
    try:
        control.send(b"{}")
        while runner not in select.select([control.fileno(), runner], [], [])[0]:
            data, descriptors, _, _ = socket.recv_fds(control, MAX_MESSAGE, 2)
            if not data:
                return
            reply = children.fork(*descriptors) if descriptors else children.end(json.loads(data)["end"])
            control.send(json.dumps(reply).encode())
    finally:
        children.end_all()


def main() -> None:
    """Serve the runner until it goes."""
    root = Path(sys.argv[1])
    linux.keep_niceness()
    folders.claim(root)
    folders.sweep(root.parent)
    linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
    try:
        with contextlib.suppress(ConnectionError):
            _serve(socket.socket(fileno=0), root)
    finally:
        shutil.rmtree(root, ignore_errors=True)
    os._exit(0)  # Drivers' exit handlers can hang or crash, and there is nothing left to save.


if __name__ == "__main__":
    main()
