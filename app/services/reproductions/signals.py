"""What one process's services share with its dispatcher."""

import queue
from collections.abc import Callable

from sqlalchemy import Connection

from app.services.context import Context
from worker.queue.messages import Event, Transport

Subscriber = Callable[[Connection, str], object]


class Signals:
    """Get a context's with `ctx.shared(Signals)`."""

    def __init__(self, _: Context) -> None:
        self.inbox: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self.transport: Transport | None = None
        self.subscribers: list[Subscriber] = []

    def wake(self) -> None:
        """Have the dispatcher, if this process runs one, look for work now."""
        if self.transport:
            self.inbox.put(None)


def subscribe(ctx: Context, callback: Subscriber) -> None:
    """Call `callback(connection, report_id)` inside each transaction that ends a reproduction or a reduction."""
    ctx.shared(Signals).subscribers.append(callback)
