"""What passes between the ledger and a transport."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, get_args

from worker.model import Target

EventKind = Literal["alive", "result", "lost"]

OTHER_BUILD = "other_build"
"""Set in a result's data when its worker has another build of the target than the job names."""


class TransportError(Exception):
    """The transport cannot be used now. The message holds no password."""


@dataclass(frozen=True, slots=True)
class Ticket:
    """One delivery of one job."""

    job: str
    delivery: int
    beat: float
    """Seconds between the heartbeats that keep its lease."""
    start_within: float
    """Seconds after which the ledger takes it back, if no worker has begun it."""


@dataclass(frozen=True, slots=True)
class Event:
    """An update on a delivery: it is `alive` (perhaps with progress), it has a `result`, or its process was `lost`."""

    job: str
    delivery: int
    kind: EventKind
    data: dict[str, Any] | None = None

    def to_json(self) -> str:
        """The event on one line."""
        return json.dumps([self.job, self.delivery, self.kind, self.data])

    @classmethod
    def from_json(cls, line: str | bytes) -> "Event":
        """The inverse of `to_json`. Raises ValueError for anything else."""
        match json.loads(line):
            case [str(job), int(delivery), kind, dict() | None as data] if kind in get_args(EventKind):
                return cls(job, delivery, kind, data)
        raise ValueError("not an event")


@dataclass(frozen=True, slots=True)
class Fleet:
    """The targets that can be built on now."""

    targets: tuple[Target, ...] = ()
    slots: Mapping[str, int] = field(default_factory=dict)
    """How many jobs can run at once on each target, by id."""
    reason: str | None = None
    """Why there is no target. Fit for a public page."""
    settled: bool = False
    """True when waiting will bring no further target."""


Listener = Callable[[Event | None], None]
"""Takes a transport's events, from any thread. None says only that the fleet has changed."""


class Transport(Protocol):
    """A way to get jobs done."""

    def fleet(self) -> Fleet | None:
        """The targets within reach, or None while they are still being looked for. Never blocks."""
        ...

    def with_room(self, leased: Mapping[str, int]) -> Collection[str]:
        """The targets that can take a job now, given how many jobs each has out."""
        ...

    def send(self, ticket: Ticket, target: str, job: dict[str, Any]) -> None:
        """Hand a job over, or raise TransportError."""
        ...

    def close(self) -> list[Ticket]:
        """Stop, and return the deliveries that stop with the transport."""
        ...
