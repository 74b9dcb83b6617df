"""The process in which `serve` does its own jobs. `worker.queue.embedded` starts it and describes the protocol."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from app.classifiers import load_catalog
from app.settings import from_env
from worker.build.runner import Runner
from worker.queue.embedded import Setup
from worker.queue.heartbeat import longest_job, perform, warm_up
from worker.queue.messages import Event, Ticket
from worker.settings import WorkerSettings

NICENESS = 10
"""Compilers share the machine with the site, whose readers should not wait for them."""


class _Output:
    """The pipe to the service. It is moved off standard output, so that a stray `print` cannot damage a line."""

    def __init__(self) -> None:
        self._pipe: BinaryIO = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(2, 1)

    def write(self, line: str) -> None:
        with self._lock:
            try:
                self._pipe.write(line.encode() + b"\n")
                self._pipe.flush()
            except BrokenPipeError:
                pass  # The service is gone. The main thread sees the end of its input too.

    def emit(self, event: Event) -> None:
        self.write(event.to_json())


def main() -> None:
    """Do jobs until the input ends. However this process ends, its sandboxes notice and clean up after themselves."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    output = _Output()
    setup = Setup(**json.loads(sys.stdin.buffer.readline() or sys.exit()))
    settings = from_env(WorkerSettings, setup.settings)
    catalog = load_catalog(Path(setup.families_dir) if setup.families_dir else None)
    runner = Runner(settings, protected=map(Path, setup.protected), catalog=catalog)
    targets = [target.to_dict() for target in runner.targets()]
    output.write(json.dumps({"targets": targets, "problem": runner.problem()}))
    warm_up(runner)
    for ticket, job in (json.loads(line) for line in sys.stdin.buffer if line.endswith(b"\n")):
        arguments = (runner, Ticket(*ticket), job, output.emit, longest_job(settings))
        threading.Thread(target=perform, args=arguments, daemon=True).start()
    os._exit(0)


if __name__ == "__main__":
    main()
