"""Real, sandboxed compilers for tests. Each is started once a process and shared.

    outcome = compiler("pocl-3.0").build(Program("__kernel void k() {}"))

`pocl-3.0` comes with pip. Asking for a target that is not installed skips the test.
"""

import atexit
import contextlib
import functools
import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from app.classifiers.model import Device, Platform
from worker.build.pool import Pool
from worker.build.session import Session
from worker.model import DEVICE_TARGET
from worker.sandbox import support
from worker.settings import WorkerSettings
from worker.targets.discovery import discover
from worker.targets.selection import UnknownTargetError, select

needs_sandbox = pytest.mark.skipif(bool(support.missing()), reason=support.missing() or "")

# Root can also try the sandbox as an ordinary user; None stands for whoever runs the tests.
USERS = [None, 65534] if hasattr(os, "geteuid") and os.geteuid() == 0 else [None]


@functools.cache
def toolchains():
    """Every toolchain of this machine."""
    return [] if support.missing() else discover(WorkerSettings()).toolchains


def target_ids():
    """The targets that build without a clinfo, to parametrise a test with."""
    return [found.target.id for found in toolchains() if found.target.id != DEVICE_TARGET]


def toolchain(name):
    """The first toolchain with this id, vendor or driver. `new-pocl` is a PoCL of version 5 or later."""
    if reason := support.missing():
        pytest.skip(reason)
    for found in toolchains():
        if name == "new-pocl" and _is_new_pocl(found.target):
            return found
        with contextlib.suppress(UnknownTargetError):
            (target,) = select([found.target], [name])
            return found if target.id == found.target.id else replace(found, target=target)
    return pytest.skip(f"needs the target {name}: run scripts/install-compilers --conda")


def compiler(name):
    """A warm `Compiler` by id or driver: pocl-3.0, rusticl, oclgrind, clover, new-pocl, nvidia and so on."""
    return _session(toolchain(name).target.id)


def device(**fields):
    """A `Compiler` that emulates a `Device` with these fields: by default OpenCL C 1.2 with no extensions."""
    platform = Platform("Test", [Device(**{"name": "Test GPU", "c_version": "1.2", "extensions": []} | fields)])
    return Session(toolchain(DEVICE_TARGET), pool(DEVICE_TARGET).take, platform)


@functools.cache
def pool(target_id):
    """The shared pool of a target."""
    made = Pool(toolchain(target_id).spec, idle_seconds=3600)
    atexit.register(made.close)
    return made


@functools.cache
def _session(target_id):
    return Session(toolchain(target_id), pool(toolchain(target_id).target.listed or target_id).take)


def _is_new_pocl(target):
    return target.driver == "pocl" and int(target.name.split()[-1].split(".")[0]) >= 5


def is_running(pid):
    """Whether a process exists and is no zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=60):
    """Wait until a condition holds."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
