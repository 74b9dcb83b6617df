"""The worker's settings."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class WorkerSettings:
    """Which compilers are used, and how much one submission may take of them."""

    targets: tuple[str, ...] = ()
    """The ids, vendors or drivers of the targets to use, separated by commas. By default, all that are found."""

    targets_file: Path | None = None
    """A TOML file that adds drivers from other prefixes. By default `/etc/cltriage/targets.toml` and
    `~/.config/cltriage/targets.toml` are read."""

    build_seconds: float = 30
    """The processor time that one build may take before its verdict is `timeout`. Wall time may be ten times that."""

    job_seconds: float = 120
    """The processor time that a job may spend on trying fixes or reducing."""

    build_memory_mb: int = 1024
    """The memory that a build may take beyond what its warm compiler holds, in MiB. PoCL needs 300 at least.
    A search for fixes or a reduction may take as much again."""

    compiler_idle_seconds: float = 900
    """How long an unused compiler is kept warm."""
