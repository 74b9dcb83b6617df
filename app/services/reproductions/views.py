"""Stored reproductions, for a caller whose right to the report has been checked."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from app.store import ledger
from worker.model import Progress, Reproduction, State, Verdict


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

    @property
    def cut_short(self) -> bool:
        """Whether a limit, a crash or a missing worker left something unanswered, so that another try may tell more."""
        result = self.result
        unanswered = any(build.verdict in ("timeout", "crashed", "unavailable") for build in result.builds)
        unproven = any(fix.timed_out for fix in result.fixes)
        return self.state == "failed" or unanswered or unproven or not result.reduction_complete

    def verdicts_on(self, targets: Collection[str]) -> set[Verdict]:
        """The verdicts of those of these targets that tried the submitted kernel. Empty until every build has ended."""
        if self.result.probe or self.result.pending:
            return set()
        return {build.verdict for build in self.result.builds if build.target in targets} - {"unavailable"}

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
