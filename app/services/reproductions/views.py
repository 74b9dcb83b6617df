"""Stored reproductions, for a caller whose right to the report has been checked."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from app.store import ledger
from worker.model import Progress, Reproduction, State


@dataclass(frozen=True, slots=True)
class ReproductionView:
    """A report's reproduction, as far as it has come."""

    result: Reproduction
    can_reduce: bool = False
    """Whether asking for a reduction now would start one."""

    @property
    def state(self) -> State:
        """How far it has come."""
        return self.result.state

    @property
    def pending(self) -> bool:
        """Whether more is to come."""
        return self.state in ("queued", "running")

    def to_dict(self) -> dict[str, Any]:
        """The reproduction as the API returns it."""
        return self.result.to_dict()


def reproduction_view(connection: Connection, report_id: str) -> ReproductionView | None:
    """A report's reproduction, or None if it had nothing to build."""
    row = ledger.shown(connection, report_id)
    if row is None:
        return None
    result = Reproduction.from_dict(row.result)
    if row.progress:
        result = replace(result, progress=Progress.from_dict(row.progress))
    return ReproductionView(result, row.reducible)


def best_reproduction(connection: Connection, issue_id: int) -> tuple[str, ReproductionView] | None:
    """The report whose reproduction shows an issue best, and that reproduction."""
    report_id = ledger.best(connection, issue_id)
    found = reproduction_view(connection, report_id) if report_id else None
    return (report_id, found) if report_id and found else None
