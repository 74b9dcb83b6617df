"""Chooses the transport that the settings ask for."""

from pathlib import Path

from app.services.context import Context
from app.services.reproductions.settings import QueueSettings
from app.settings import variables
from worker.queue import address
from worker.queue.embedded import EmbeddedTransport, NoTransport, Setup
from worker.queue.messages import Listener, Transport
from worker.settings import WorkerSettings

TURNED_OFF = "Reproduction is turned off on this site."


def open_transport(ctx: Context, listener: Listener) -> Transport:
    """A transport that has begun to look for its targets. Raises SettingsError if the settings allow none."""
    settings = ctx.configured(QueueSettings)
    if not settings.reproduce:
        return NoTransport(TURNED_OFF)
    if not settings.broker_url:
        return EmbeddedTransport(embedded_setup(ctx), listener)
    address.require(settings.broker_url)
    from worker.queue.celery_client import CeleryTransport

    return CeleryTransport(settings.broker_url, listener)


def embedded_setup(ctx: Context) -> Setup:
    """What the embedded worker is told: its own settings and the paths to keep from compilers, but no credentials."""
    ctx.configured(WorkerSettings)  # A bad value is refused here, where the operator sees it.
    protected = [ctx.settings.data_dir]
    if ctx.database.dialect == "sqlite":
        protected.append(Path(ctx.database.location))
    protected += [Path(value).expanduser() for name, value in ctx.environ.items() if _names_key_file(name) and value]
    return Setup(
        slots=ctx.configured(QueueSettings).job_slots,
        settings={name: ctx.environ[name] for name in variables(WorkerSettings) if name in ctx.environ},
        protected=[str(path.resolve()) for path in protected],
        families_dir=str(ctx.settings.families_dir.resolve()) if ctx.settings.families_dir else None,
    )


def _names_key_file(name: str) -> bool:
    return name.startswith("CLTRIAGE_") and name.endswith("KEY_FILE")
