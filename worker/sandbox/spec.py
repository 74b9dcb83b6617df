"""What a sandbox runs, what it may reach and how much it may take."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from worker.serialize import Record

MIB = 1 << 20


class SandboxError(Exception):
    """A sandbox could not be started. The message is a sentence that says why."""


class Handler(Protocol):
    """What runs inside. Its module has `create(config)`, which must import all that it will ever need."""

    def start(self) -> None:
        """Load the compiler and warm it up, before any user input exists."""

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Answer one request, with the scratch folder as the working directory."""


@dataclass(frozen=True, slots=True)
class Limits(Record):
    """Memory and tasks count what a child takes beyond its warm state. Sizes are bytes."""

    seconds: float = 30
    """Processor time for one request, in all processes together. Wall time may be `clock.WALL_FACTOR` times that."""
    cpu_seconds: int = 300
    """Processor time for each process. It ends one that outlives all who watch it."""
    memory: int = 1024 * MIB
    tasks: int = 32
    """Processes and threads."""
    file_size: int = 64 * MIB
    scratch: int = 256 * MIB
    output: int = 16 * MIB
    """What one request may print."""
    reply: int = 4 * MIB


@dataclass(frozen=True, slots=True)
class Spec(Record):
    """One kind of sandbox."""

    module: str
    """The module that makes the handler."""
    config: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    """The whole environment: nothing is inherited."""
    readable: tuple[str, ...] = ()
    """The toolchain: files and folders that may be read and executed."""
    devices: tuple[str, ...] = ()
    """Device files that may be opened for writing."""
    startup: tuple[str, ...] = ()
    """Also readable while a driver starts."""
    forkable: bool = True
    """Whether the handler survives a fork once started. If not, each child starts its own, ahead of need."""
    limits: Limits = field(default_factory=Limits)
