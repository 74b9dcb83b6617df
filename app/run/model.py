"""What is recorded of one run of a command."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from worker.model import Program
from worker.sources.model import Layout


def digest(text: str) -> str:
    """A hash that stands for a source or a header."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Device:
    """A device for which the program made a context. Sizes are bytes."""

    library: str
    """The driver's file."""
    platform: str
    platform_version: str
    type: int
    max_work_group_size: int
    max_work_item_sizes: tuple[int, ...]
    address_bits: int
    max_allocation: int
    images: int
    global_memory: int
    local_memory: int
    compiler: int
    name: str
    driver_version: str
    version: str
    extensions: str
    c_version: str
    c_versions: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """A fix is proven, and remembered, for one device under one version of its driver."""
        return f"{self.name} ({self.driver_version})"


@dataclass(frozen=True, slots=True)
class Files:
    """A program with the headers that it included when it was built."""

    program: Program
    layout: Layout
    problem: str | None = None
    """Why the headers could not be read."""


@dataclass(slots=True)
class Build:
    """One call of `clBuildProgram`, `clCompileProgram` or `clLinkProgram`, with any fixes already put in."""

    call: str
    sequence: int
    options: str
    folder: Path
    """The program's working directory."""
    source: str | None = None
    """None for a binary and for a link."""
    original: str | None = None
    """The digest of the source as the application gave it."""
    embedded: dict[str, str] = field(default_factory=dict)
    """The headers that were passed to `clCompileProgram`."""
    units: list[Build] = field(default_factory=list)
    """What a link joins."""
    status: int | None = None
    """None while the call has not returned."""
    log: str = ""
    device: Device | None = None
    files: Files | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that failed, once or more."""

    call: str
    kind: str
    """As in `layer/calls.h`."""
    status: int
    sequence: int
    outcome: Literal["failed", "recovered", "ignored"] = "failed"
    count: int = 1
    arguments: dict[str, str] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    """What the driver said of the arguments, such as the kernel's `work_group_size`."""
    worked_before: bool = False
    """Whether the thread's launch before this one was of the same kernel, and succeeded."""
    device: Device | None = None
    build: Build | None = None


@dataclass(frozen=True, slots=True)
class Ending:
    """How a command ended, and what it printed."""

    status: int
    """As a shell gives it: 128 and the signal's number, if one ended it."""
    output: str = ""
    interrupted: bool = False
    """Whether somebody told it to stop."""


@dataclass(slots=True)
class Recording:
    """One run."""

    program: str
    """The command's name. Its arguments may hold secrets, and are not recorded."""
    ending: Ending
    unwatched: str | None = None
    """Why the layer saw nothing, as a sentence."""
    devices: list[Device] = field(default_factory=list)
    builds: list[Build] = field(default_factory=list)
    build_count: int = 0
    failures: list[Failure] = field(default_factory=list)
    succeeded: dict[str, int] = field(default_factory=dict)
    """For each call that ever succeeded, the sequence number of the last failure or build before it last did."""
    in_progress: list[tuple[str, str]] = field(default_factory=list)
    """The calls that never returned, each with the kernel that its thread launched last."""
    last_kernel: str = ""
    oclgrind: str | None = None
    """What Oclgrind reported, if the command ran under it."""
    machine: str = ""
    """What an examination of the machine found, if the program had no platform or device."""
