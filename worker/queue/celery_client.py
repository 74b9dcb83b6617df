"""The service's end of the broker: sends jobs through Celery and listens for workers and their events."""

import logging
import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import astuple
from typing import Any

from kombu.exceptions import KombuError

from worker.queue.address import shown, trouble
from worker.queue.broker import TASK, Broker, BrokerError, celery_app, fleet_of, queue_name
from worker.queue.messages import Fleet, Listener, Ticket, TransportError

log = logging.getLogger(__name__)
LOOK_INTERVAL = 1
UNREACHABLE = Fleet(reason="The job broker cannot be reached.")


class CeleryTransport:
    """Jobs are done by `cltriage worker` processes, on any machine."""

    def __init__(self, url: str, listener: Listener) -> None:
        self._address, self._listener = shown(url), listener
        self._broker, self._celery = Broker(url), celery_app(url)
        self._fleet: Fleet | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="broker", daemon=True)
        self._thread.start()

    def fleet(self) -> Fleet | None:
        """What the workers announced, as of a second ago."""
        return self._fleet

    def with_room(self, leased: Mapping[str, int]) -> Collection[str]:
        """The broker gets only what workers can start soon. The rest waits in the ledger, where turns are fair."""
        slots = self._fleet.slots if self._fleet else {}
        return [target for target, count in slots.items() if leased.get(target, 0) < count]

    def send(self, ticket: Ticket, target: str, job: dict[str, Any]) -> None:
        """Put a job on its target's queue."""
        try:
            self._broker.issue(ticket)
            # argsrepr: Celery would otherwise copy the start of the kernel into its headers and logs.
            self._celery.send_task(TASK, [astuple(ticket), job], queue=queue_name(target), argsrepr=ticket.job)
        except (BrokerError, KombuError, OSError) as error:
            raise TransportError(f"The broker at {self._address} took no job: {error}") from error

    def close(self) -> list[Ticket]:
        """Stop listening. Workers carry on, and their events wait in the broker for a web process."""
        self._closing.set()
        self._thread.join()
        self._celery.close()
        self._broker.close()
        return []

    def _listen(self) -> None:
        while not self._closing.is_set():
            try:
                self._see(fleet_of(self._broker.workers()))
                self._relay_until(time.monotonic() + LOOK_INTERVAL)
            except BrokerError as error:
                if self._fleet != UNREACHABLE:
                    log.warning("The broker at %s cannot be reached: %s", self._address, trouble(error))
                self._see(UNREACHABLE)
                self._closing.wait(LOOK_INTERVAL)
            except (ValueError, LookupError, TypeError) as error:
                log.warning("The broker holds something that no worker wrote (%s).", type(error).__name__)
                self._closing.wait(LOOK_INTERVAL)

    def _relay_until(self, deadline: float) -> None:
        while time.monotonic() < deadline and not self._closing.is_set():
            if event := self._broker.pop(LOOK_INTERVAL):
                self._listener(event)

    def _see(self, fleet: Fleet) -> None:
        if fleet != self._fleet:
            self._fleet = fleet
            self._listener(None)
