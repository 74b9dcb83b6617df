"""Settings of the job ledger."""

from dataclasses import dataclass

from app.settings import SettingsError, variable

TURNED_OFF = "Reproduction is turned off on this site."


@dataclass(frozen=True)
class QueueSettings:
    """Where jobs are done, how many may wait, and how long a silent worker is waited for."""

    reproduce: bool = True
    """Build submitted kernels. When off, reports are still diagnosed and say that nothing was built."""
    broker_url: str | None = None
    """A `redis://` or `valkey://` URL (`rediss://` or `valkeys://` for TLS). Unset: `serve` does the jobs itself."""
    job_slots: int = 3
    """How many jobs each `serve` process without a broker does at once. One submitter gets all but one at most."""
    queue_limit: int = 1000
    """How many reproductions may be waiting or running. Past it, a report is stored but not built."""
    queue_limit_per_submitter: int = 200
    """The same limit for one token, repository or network address."""
    job_attempts: int = 3
    """How often a job is begun before the deaths of its workers end it as `crashed`."""
    job_lease_seconds: float = 10
    """How long a worker may be silent before its job is given to another."""
    worker_wait_seconds: float = 120
    """How long jobs wait for a target that no worker serves before they end as `unavailable`."""

    def __post_init__(self) -> None:
        for name in ("job_slots", "job_attempts", "job_lease_seconds"):
            if getattr(self, name) < 1:
                raise SettingsError(f"{variable(name)} must be 1 or more.")
