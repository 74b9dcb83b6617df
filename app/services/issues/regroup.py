"""Diagnoses every stored report again with today's rules, and moves those whose fingerprint has changed.

It runs beside the service: each write is short, and a report that someone changes meanwhile is left alone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from app.services.access import Caller, require_maintainer
from app.services.context import Context
from app.services.curation import merge
from app.services.errors import Invalid
from app.services.issues import grouping, regroup_plan
from app.services.issues.regroup_plan import Cohort, Plan
from app.services.reports import diagnose
from app.services.reports.analysis import Analysis
from app.store import history, issues, reports
from app.store.records import Key, ReportRecord

Progress = Callable[[int, int], object]
"""Called with the work done and the work in all."""


class Move(NamedTuple):
    """Reports that go the same way."""

    from_issue: int | None
    to_issue: int | None
    """None: a new issue or, without a fingerprint, none."""
    family: str | None
    fingerprint: str | None


@dataclass
class Outcome:
    """What a regroup did, or would do."""

    read: int = 0
    rediagnosed: int = 0
    kept: int = 0
    """Reports that a decision by hand holds where they are."""
    unreadable: int = 0
    moves: Counter[Move] = field(default_factory=Counter)
    merges: dict[int, int] = field(default_factory=dict)


class _Reading(NamedTuple):
    report: ReportRecord
    analysis: Analysis
    changed: bool


def regroup(ctx: Context, caller: Caller, *, dry_run: bool = False, progress: Progress | None = None) -> Outcome:
    """Regroup, or only say what would happen. After an interruption, running it again finishes the job."""
    require_maintainer(caller)
    outcome, tell = Outcome(), progress or (lambda done, total: None)
    with ctx.database.read() as connection:
        total = reports.count(connection)
    cohorts: dict[Cohort, Counter[Key]] = defaultdict(Counter)
    rekeyed: list[tuple[str, Cohort, Key, str | None]] = []
    for old in _every_report(ctx):
        again = _read_again(ctx, old)
        outcome.read += 1
        outcome.unreadable += again is None
        outcome.rediagnosed += bool(again and again.changed)
        cohorts[_cohort(old)][again.report.key if again else old.key] += 1
        if again and again.report.key != old.key:
            rekeyed.append((old.id, _cohort(old), again.report.key, again.report.family))
        elif again and (again.changed or again.report != old) and not dry_run:
            _store(ctx, old, again, stay=True)
        tell(outcome.read, max(total, outcome.read) + len(rekeyed) * (not dry_run))
    with ctx.database.snapshot() if dry_run else ctx.database.write() as connection:
        plan = regroup_plan.make(connection, cohorts)
        _forecast(connection, plan, Counter(entry[1:] for entry in rekeyed), outcome)
        if dry_run:
            return outcome
        _begin(ctx, connection, plan)
    for done, (report_id, cohort, key, _) in enumerate(rekeyed, 1):
        _move(ctx, report_id, cohort, stay=(cohort, key) in plan.kept)
        tell(outcome.read + done, outcome.read + len(rekeyed))
    return outcome


def _cohort(report: ReportRecord) -> Cohort:
    return Cohort(report.home_id, report.key, report.pinned)


def _every_report(ctx: Context) -> Iterator[ReportRecord]:
    last = ""
    while True:
        with ctx.database.read() as connection:
            batch = reports.batch(connection, last, 200)
        if not batch:
            return
        yield from batch
        last = batch[-1].id


def _read_again(ctx: Context, old: ReportRecord) -> _Reading | None:
    with ctx.database.read() as connection:
        contents, stored = reports.contents(connection, old.id), reports.result(connection, old.id)
    if contents is None or stored is None:
        return None
    try:
        analysis = diagnose.analyse(ctx, contents)
    except Invalid:
        return None
    # The contents change when redaction has new rules.
    changed = analysis.diagnosis.to_dict() != stored.diagnosis or analysis.contents != contents
    return _Reading(grouping.labelled(old, analysis.diagnosis), analysis, changed)


def _forecast(
    connection: Connection, plan: Plan, rekeyed: Counter[tuple[Cohort, Key, str | None]], outcome: Outcome
) -> None:
    outcome.merges = plan.absorbed
    for (cohort, key, family), number in rekeyed.items():
        source = issues.root_row(connection, cohort.home_id).id if cohort.home_id else None
        target = plan.destination(connection, key)
        if target and target == plan.absorbed.get(source or 0, source):
            continue
        if (cohort, key) in plan.kept:
            outcome.kept += number
        elif source or key[1]:
            outcome.moves[Move(source, target, family, key[1])] += number


def _begin(ctx: Context, connection: Connection, plan: Plan) -> None:
    for key, issue_id in plan.inherited.items():
        issues.map_key(connection, key, issue_id)
    for source_id, target_id in plan.absorbed.items():
        _redirect(ctx, connection, source_id, target_id)


def _redirect(ctx: Context, connection: Connection, source_id: int, target_id: int) -> None:
    merge.absorb(ctx, connection, issues.own_row(connection, source_id), issues.own_row(connection, target_id))
    summary = f"A regroup found #{source_id} to be the same bug as #{target_id}."
    history.add(connection, target_id, None, "merge", summary, other_id=source_id, undo={})


def _move(ctx: Context, report_id: str, cohort: Cohort, *, stay: bool) -> None:
    with ctx.database.read() as connection:
        old = reports.get(connection, report_id)
    if old and _cohort(old) == cohort and (again := _read_again(ctx, old)):
        _store(ctx, old, again, stay=stay)


def _store(ctx: Context, old: ReportRecord, again: _Reading, *, stay: bool) -> None:
    new = again.report
    with ctx.database.write() as connection:
        if reports.get(connection, old.id) != old:
            return
        reports.save_contents(connection, old.id, again.analysis.contents, again.analysis.diagnosis.to_dict())
        if not stay:
            grouping.assign(new, grouping.place_for(connection, new))
        grouping.relocate(ctx, connection, [(old, new)])
        if old.issue_id and new.issue_id and old.issue_id != new.issue_id:
            emptied = issues.own_row(connection, old.issue_id).report_count == 0
            if emptied and not history.decisions(connection, old.issue_id):
                _redirect(ctx, connection, old.issue_id, new.issue_id)
