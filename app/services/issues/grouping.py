"""Puts reports in issues and takes them out, keeping every counter right. All of it runs in a write transaction."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from app.classifiers import RULES_VERSION
from app.classifiers.model import Diagnosis
from app.services.context import Context
from app.services.issues import index, projects, regressions, scopes
from app.services.issues.corrections import Place, deciding
from app.store import counts, history, issues, redirects, reports, search
from app.store.database import after_commit
from app.store.records import IssueRecord, ReportRecord
from app.store.types import storable


def labelled(report: ReportRecord, diagnosis: Diagnosis, *, in_repository: bool | None = None) -> ReportRecord:
    """The report with the key and the columns that follow from its diagnosis."""
    diagnosis = diagnosis.without_guess()
    environment = diagnosis.environment
    project = _short(projects.project_id(report.given_project or environment.application or ""))
    family = diagnosis.findings[0].family if diagnosis.findings else None
    evidence = deciding(diagnosis)
    if in_repository is None:
        in_repository = scopes.is_repository(report.scope)
    return replace(
        with_driver(report, diagnosis),
        project=project,
        scope=scopes.private_scope(report, in_repository)
        if report.private
        else scopes.public_scope(project, diagnosis),
        fingerprint=diagnosis.fingerprint,
        family=family,
        line_words=search.stored_line(evidence[0].text) if evidence else None,
        dismissed_at=report.dismissed_at
        if (report.family, report.fingerprint) == (family, diagnosis.fingerprint)
        else None,
        application=_short(environment.application),
        device=_short(environment.device),
        os=_short(environment.os),
        version=_short(environment.application_version),
        rules_version=RULES_VERSION,
    )


def with_driver(report: ReportRecord, diagnosis: Diagnosis) -> ReportRecord:
    """The report with the driver that was set by hand, or else diagnosed. A wrong driver's version is dropped."""
    environment = diagnosis.environment
    driver = report.driver_by_hand or environment.driver
    version = environment.driver_version if driver == environment.driver else None
    return replace(report, driver=_short(driver), driver_version=_short(version))


def _short(value: str | None) -> str | None:
    """These values become keys of an index, whose entries are limited in size."""
    return storable(value[:200]) if value else None


def place_for(connection: Connection, report: ReportRecord) -> Place | None:
    """Where the report's fingerprint leads, to a new issue if need be. Without a fingerprint it gets no issue."""
    if report.fingerprint is None:
        return None
    if found := issues.by_key(connection, report.key):
        return Place(*found)
    issue = issues.create(connection, report.scope, report.private, report.created_at)
    issues.map_key(connection, report.key, issue.id)
    return Place(issue.id, issue)


def place_of(connection: Connection, home_id: int | None) -> Place | None:
    """The place of reports that are given to this issue."""
    return Place(home_id, issues.root_row(connection, home_id)) if home_id else None


def assign(report: ReportRecord, place: Place | None) -> None:
    """Write a place on a record that is about to be stored."""
    report.home_id, report.issue_id = (place.home_id, place.issue.id) if place else (None, None)


def admit(ctx: Context, connection: Connection, issue: IssueRecord, report: ReportRecord) -> None:
    """Count a stored report in its issue."""
    seen = report.created_at
    first, last = (min(issue.first_seen, seen), max(issue.last_seen, seen)) if issue.report_count else (seen, seen)
    issues.update(connection, issue, report_count=issue.report_count + 1, first_seen=first, last_seen=last)
    counts.add(connection, issue.id, counts.tally([report]))
    index.consider_sample(ctx, connection, issue, report)


def check_regression(connection: Connection, issue: IssueRecord, report: ReportRecord, seen: datetime) -> None:
    """Reopen a resolved issue if this report shows that the fix failed."""
    if issue.state == "resolved" and regressions.regresses(report, issue, seen):
        reason = (
            f"from {regressions.fix_in_words(issue)} or later came" if issue.fixed_in else "came after it was resolved"
        )
        issues.update(connection, issue, state="regressed")
        summary = f"Regressed: a report {reason}."
        history.add(connection, issue.id, None, "state", summary, undo={"before": {"state": "resolved"}})


def relocate(ctx: Context, connection: Connection, moves: list[tuple[ReportRecord, ReportRecord]]) -> None:
    """Store reports, each given as it was and as it is to be, and update the issues that they leave and enter."""
    described = {issue_id for move in moves for issue_id in _lost_samples(connection, *move)}
    for _, new in moves:
        reports.save(connection, new)
    for issue_id in {report.issue_id for move in moves for report in move if report.issue_id}:
        left, came = ([move[side] for move in moves if move[side].issue_id == issue_id] for side in (0, 1))
        recount(connection, issue_id, left=left, came=came)
    for issue_id in described:
        index.refill_samples(ctx, connection, issue_id)
    for issue_id in {new.issue_id for _, new in moves if new.issue_id}:
        issue = issues.own_row(connection, issue_id)
        for new in (new for _, new in moves if new.issue_id == issue_id):
            index.consider_sample(ctx, connection, issue, new)
    for old, new in moves:
        if scopes.is_lone(old.scope) and old.scope != new.scope:
            issues.delete_scope(connection, old.scope, old.home_id)


def _lost_samples(connection: Connection, old: ReportRecord, new: ReportRecord) -> list[int]:
    """The issues to describe again. A report that stays where it is goes on describing them."""
    if old.home_id == new.home_id:
        return issues.described_by(connection, old.id)
    return issues.drop_samples(connection, old.id)


def regroup(ctx: Context, connection: Connection, old: ReportRecord, new: ReportRecord) -> None:
    """Store a report whose diagnosis has changed, and group it again unless it is pinned.

    A report that becomes public or private, or moves to another private scope, loses its pin.
    """
    if old.private != new.private or (new.private and old.scope != new.scope):
        new.pinned = False
    if not new.pinned and old.key != new.key:
        assign(new, place_for(connection, new))
    relocate(ctx, connection, [(old, new)])
    changed = (old.issue_id, old.version, old.driver_version) != (new.issue_id, new.version, new.driver_version)
    if new.issue_id and changed:
        check_regression(connection, issues.own_row(connection, new.issue_id), new, new.created_at)


def remove(ctx: Context, connection: Connection, report: ReportRecord) -> None:
    """Delete a report, and every word of it that its issue had taken."""
    described = issues.drop_samples(connection, report.id)
    reports.delete(connection, report.id)
    after_commit(connection, ctx.database.erase_deleted)
    if scopes.is_lone(report.scope):
        issues.delete_scope(connection, report.scope, report.home_id)
        return
    if report.issue_id:
        recount(connection, report.issue_id, left=[report])
    for issue_id in described:
        index.refill_samples(ctx, connection, issue_id)


def recount(
    connection: Connection, issue_id: int, *, left: Iterable[ReportRecord] = (), came: Iterable[ReportRecord] = ()
) -> None:
    """Correct an issue's counters for reports that have already moved."""
    facets = counts.tally(came)
    facets.subtract(counts.tally(left))
    redirects.add_counts(connection, issue_id, facets)
