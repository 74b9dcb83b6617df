"""Collects the facts about this machine's OpenCL. The classifiers diagnose them."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from app.classifiers import decode, redact

COLLECTOR = Path(__file__).with_name("collector.py")


class CollectorError(RuntimeError):
    """The collector itself failed, so nothing is known about the machine."""


def examine(environ: Mapping[str, str] | None = None, timeout: float | None = None) -> str:
    """The redacted report on the OpenCL that a program with these variables would see.

    The collector is a process of its own, because `LD_LIBRARY_PATH` is read only when a process starts.
    """
    limit = ["--timeout", str(timeout)] if timeout else []
    command = [sys.executable, "-I", "-S", str(COLLECTOR), *limit]
    done = subprocess.run(command, env=environ, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        reason = decode(done.stderr).strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise CollectorError(f"the machine could not be examined: {reason}")
    return redact(decode(done.stdout))
