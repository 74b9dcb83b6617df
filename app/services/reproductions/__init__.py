"""Reproductions on the service's side: the database is the ledger, and a carrier gets its jobs done.

`asking` queues work, `dispatcher` keeps it moving through `rounds` and `leases`, and `views` and `status` show it.
"""

from app.services.reproductions.dispatcher import running
from app.services.reproductions.requests import enqueue, request_reduction, retry
from app.services.reproductions.signals import subscribe
from app.services.reproductions.status import Check, Figure, TargetsView, checks, figures, targets
from app.services.reproductions.views import ReproductionView, best, view

__all__ = [
    "Check",
    "Figure",
    "ReproductionView",
    "TargetsView",
    "best",
    "checks",
    "enqueue",
    "figures",
    "request_reduction",
    "retry",
    "running",
    "subscribe",
    "targets",
    "view",
]
