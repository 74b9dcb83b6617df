"""What can be built, how the queue stands, and whether it is healthy."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from app.services.context import Context
from app.services.reproductions.dispatcher import open_transport
from app.services.reproductions.settings import QueueSettings
from app.services.reproductions.signals import Signals
from app.settings import SettingsError
from app.store import jobs
from app.store.types import now
from worker.model import Target
from worker.queue import address
from worker.queue.messages import Fleet

LOOK_SECONDS = 120
STALE_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class TargetsView:
    """The targets that are served now."""

    targets: list[Target]
    workers: Mapping[str, int]
    """How many jobs can run at once on each, by id."""
    reason: str | None
    """Why there is none."""


@dataclass(frozen=True, slots=True)
class Figure:
    """One sample of a gauge."""

    name: str
    help: str
    value: float
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Check:
    """One line of `cltriage doctor`."""

    name: str
    ok: bool
    detail: str


def targets(ctx: Context) -> TargetsView:
    """What this process's transport can reach. Never waits."""
    transport = ctx.shared(Signals).transport
    fleet = (transport and transport.fleet()) or Fleet(reason="The service is still looking for its compilers.")
    return TargetsView(list(fleet.targets), fleet.slots, fleet.reason)


def figures(ctx: Context) -> list[Figure]:
    """Gauges for /metrics. They name no device: a report's clinfo may be private."""
    with ctx.database.read() as connection:
        (waiting, leased), (count, oldest) = jobs.by_target(connection), jobs.backlog(connection)
    slots = targets(ctx).workers
    age = (now() - oldest).total_seconds() if oldest else 0
    found = [
        Figure("cltriage_reproductions_open", "Reproductions that are queued or running.", count),
        Figure("cltriage_reproductions_oldest_seconds", "How long the oldest of them has been open.", age),
    ]
    for target in sorted({*waiting, *leased, *slots}):
        label = {"target": target}
        found += [
            Figure("cltriage_jobs_waiting", "Jobs that wait their turn.", waiting.get(target, 0), label),
            Figure("cltriage_jobs_leased", "Jobs that were handed to a worker.", leased.get(target, 0), label),
            Figure("cltriage_target_slots", "Jobs that can run at once on a target.", slots.get(target, 0), label),
        ]
    return sorted(found, key=lambda figure: figure.name)


def checks(ctx: Context) -> list[Check]:
    """Try what `serve` would use for its jobs, and look at the queue."""
    settings = ctx.configured(QueueSettings)
    if not settings.reproduce:
        return [Check("targets", True, "Reproduction is turned off by CLTRIAGE_REPRODUCE.")]
    found = _broker_checks(settings.broker_url) if settings.broker_url else _embedded_checks(ctx)
    return [*found, _queue_check(ctx)]


def _embedded_checks(ctx: Context) -> list[Check]:
    changed = threading.Event()
    transport = open_transport(ctx, lambda _: changed.set())
    try:
        changed.wait(LOOK_SECONDS)
        fleet = transport.fleet() or Fleet(reason="The worker process did not name its targets in time.")
    finally:
        transport.close()
    if not fleet.targets:
        return [Check("sandbox", False, f"Nothing can be built. {fleet.reason}")]
    return [
        Check("sandbox", True, "It works, and compilers cannot read the data."),
        _targets_check(fleet),
        Check("broker", True, "None is set; `serve` does the jobs itself."),
    ]


def _broker_checks(url: str) -> list[Check]:
    try:
        address.require(url)
    except SettingsError as error:
        return [Check("broker", False, str(error))]
    from worker.queue.broker import Broker, BrokerError, fleet_of

    broker = Broker(url)
    try:
        workers = broker.workers()
    except BrokerError as error:
        return [Check("broker", False, f"{address.shown(url)} cannot be used: {address.trouble(error)}")]
    finally:
        broker.close()
    names = ", ".join(f"{worker.name} (cltriage {worker.version})" for worker in workers) or "none"
    return [
        Check("broker", True, f"{address.shown(url)} answers. Workers: {names}."),
        _targets_check(fleet_of(workers)),
    ]


def _targets_check(fleet: Fleet) -> Check:
    return Check("targets", bool(fleet.targets), fleet.reason or ", ".join(target.id for target in fleet.targets))


def _queue_check(ctx: Context) -> Check:
    with ctx.database.read() as connection:
        count, oldest = jobs.backlog(connection)
    if not oldest:
        return Check("queue", True, "Empty.")
    limit, age = ctx.configured(QueueSettings).queue_limit, (now() - oldest).total_seconds()
    detail = f"{count} of {limit} places are taken; the oldest reproduction was asked for {age:.0f} s ago."
    return Check("queue", count < limit and age < STALE_SECONDS, detail)
