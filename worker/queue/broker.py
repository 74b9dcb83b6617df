"""What the service and `cltriage worker` agree on in Redis or Valkey.

Celery carries the jobs, one queue a target. Three plain keys do the rest:

- Each worker renews an announcement of its targets, which expires when the worker is gone.
- Each delivery has a ticket that expires with its lease. A worker starts a job only if it can take the ticket, so a
  stale or repeated message is dropped, and no two machines' clocks need agree.
- Workers push events onto one list. Whichever web process pops an event writes it into the ledger.
"""

import json
import os
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlsplit

import redis
from celery import Celery

from app import __version__
from worker.model import Target
from worker.queue.address import redis_url
from worker.queue.messages import Event, Fleet, Ticket

TASK = "cltriage.job"
ANNOUNCEMENT_SECONDS = 10
TIMEOUT = 5
_WORKERS, _EVENTS = "cltriage:workers", "cltriage:events"
# Celery lets these override what a program configures, and another application's may be in our environment.
_CELERY_VARIABLES = (
    *("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"),
    *("CELERY_CONFIG_MODULE", "CELERY_LOADER", "CELERY_CUSTOM_WORKER_POOL"),
)

BrokerError = redis.RedisError


@dataclass(frozen=True, slots=True)
class Announcement:
    """A worker, as it describes itself."""

    name: str
    version: str
    slots: int
    targets: list[dict[str, Any]]


def queue_name(target: str) -> str:
    """A target's queue. It names the version, so during an upgrade no worker gets a job that it might misread."""
    return f"cltriage.{__version__}.{target}"


def fleet_of(workers: list[Announcement]) -> Fleet:
    """What the workers of this version offer together."""
    targets: dict[str, Target] = {}
    slots: dict[str, int] = {}
    for worker in workers:
        if worker.version == __version__:
            for target in map(Target.from_dict, worker.targets):
                targets.setdefault(target.id, target)
                slots[target.id] = slots.get(target.id, 0) + worker.slots
    if targets:
        return Fleet(tuple(targets.values()), slots)
    return Fleet(reason=f"No worker runs cltriage {__version__}." if workers else "No worker is connected.")


def celery_app(url: str) -> Celery:
    """Celery as a plain transport: JSON only, no results, no retries of its own, no remote control."""
    for name in _CELERY_VARIABLES:
        os.environ.pop(name, None)
    app = Celery("cltriage", set_as_current=False)
    url = redis_url(url)
    app.conf.update(
        broker_url=url,
        broker_transport_options={"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_use_ssl={"ssl_cert_reqs": "required"} if urlsplit(url).scheme == "rediss" else None,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        # Acknowledged on receipt: only the ledger sends a job again, and it counts the attempts.
        task_acks_late=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # It has no effect here; unset, Celery warns.
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=120,
    )
    return app


class Broker:
    """The keys beside Celery's queues. Every method may raise BrokerError."""

    def __init__(self, url: str) -> None:
        self._redis: Any = redis.Redis.from_url(redis_url(url), socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT)

    def announce(self, worker: Announcement) -> None:
        """Say that a worker is there. Must be repeated within ANNOUNCEMENT_SECONDS."""
        pipeline = self._redis.pipeline()
        pipeline.set(_worker_key(worker.name), json.dumps(asdict(worker)), ex=ANNOUNCEMENT_SECONDS)
        pipeline.sadd(_WORKERS, worker.name).execute()

    def withdraw(self, name: str) -> None:
        """Say that a worker is leaving."""
        self._redis.pipeline().delete(_worker_key(name)).srem(_WORKERS, name).execute()

    def workers(self) -> list[Announcement]:
        """The workers that are there now, by name."""
        found = []
        for name in sorted(member.decode() for member in self._redis.smembers(_WORKERS)):
            if announced := self._redis.get(_worker_key(name)):
                fields = json.loads(announced)
                found.append(Announcement(name, fields["version"], fields["slots"], fields["targets"]))
            else:
                self._redis.srem(_WORKERS, name)
        return found

    def issue(self, ticket: Ticket) -> None:
        """Allow one worker to start this delivery before its lease ends."""
        self._redis.set(_ticket_key(ticket), 1, px=max(1, round(ticket.start_within * 1000)))

    def take(self, ticket: Ticket) -> bool:
        """Whether the caller is the one to do this delivery."""
        return bool(self._redis.delete(_ticket_key(ticket)))

    def push(self, event: Event) -> None:
        """Send an event to the ledger."""
        self._redis.rpush(_EVENTS, event.to_json())

    def pop(self, timeout: float) -> Event | None:
        """The oldest event, waiting up to `timeout` seconds for one. Raises ValueError for a damaged one."""
        popped = self._redis.blpop([_EVENTS], timeout)
        return Event.from_json(popped[1]) if popped else None

    def close(self) -> None:
        """Drop the connections."""
        self._redis.close()


def _worker_key(name: str) -> str:
    return f"cltriage:worker:{name}"


def _ticket_key(ticket: Ticket) -> str:
    return f"cltriage:ticket:{ticket.job}:{ticket.delivery}"
