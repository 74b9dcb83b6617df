"""Fills in what version 0.1.0 did not store. It follows the schema's migration, or the restore of an older export.

Each report gets its project's one name and its deciding line for search. Then scopes are hashed, and two issues that
were one bug under two names of a project are joined. No diagnosis changes. The work is done in short transactions, so
several processes can share it and an interrupted one goes on at the next start.
"""

import logging
from collections import Counter, defaultdict
from dataclasses import replace

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.services.issues import corrections, projects, scopes
from app.store import counts, disputes, history, issues, redirects, reports, search, site
from app.store.database import Database
from app.store.records import IssueRecord, Key, ReportRecord

_PROGRESS = "upgrade_0004"
"""The id of the last report that is done."""
_DONE = "done"
_BATCH = 500
log = logging.getLogger(__name__)


def upgrade_data(database: Database) -> None:
    """Do what is left to do, which usually is nothing."""
    with database.read() as connection:
        if site.get(connection, _PROGRESS) == _DONE:
            return
        if (number := reports.count(connection)) > _BATCH:
            log.warning("Upgrading %d stored reports. It takes about a minute for each 100,000.", number)
    progress = ""
    while progress != _DONE:
        with database.write() as connection:
            progress = site.get(connection, _PROGRESS) or ""
            if progress != _DONE:
                progress = _step(connection, progress)
                site.put(connection, _PROGRESS, progress)
    database.erase_deleted()


def start_again(connection: Connection) -> None:
    """Have the next `upgrade_data` go over all rows. It leaves those that are up to date as they are."""
    site.put(connection, _PROGRESS, "")


def _step(connection: Connection, after_id: str) -> str:
    batch = reports.batch(connection, after_id, _BATCH)
    if not batch:
        _upgrade_issues(connection)
        _upgrade_events(connection)
        _upgrade_fingerprints(connection)
        return _DONE
    facets: dict[int, Counter[counts.Facet]] = defaultdict(Counter)
    disputed = disputes.disputed_among(connection, [report.id for report in batch])
    for old in batch:
        new = _upgraded(connection, old)
        reports.save(connection, new)
        if old.issue_id:
            facets[old.issue_id].update(counts.tally([new]))
            facets[old.issue_id].subtract(counts.tally([old]))
        if old.id in disputed:
            issue = issues.own_row(connection, old.issue_id) if old.issue_id else None
            disputes.fill_answer(connection, old.id, corrections.answer_key(connection, new, issue))
    for issue_id, changes in facets.items():
        counts.add(connection, issue_id, changes)
    return batch[-1].id


def _upgraded(connection: Connection, report: ReportRecord) -> ReportRecord:
    result = reports.result(connection, report.id)
    diagnosis = Diagnosis.from_dict(result.diagnosis) if result else Diagnosis("no-failure")
    evidence = corrections.deciding(diagnosis)
    return replace(
        report,
        project=report.project and projects.project_id(report.project),
        scope=scopes.with_project_id(report.scope),
        application=diagnosis.environment.application,
        line_words=search.stored_line(evidence[0].text) if evidence else None,
    )


def _upgrade_issues(connection: Connection) -> None:
    for issue in issues.every(connection):
        project = issue.project and projects.project_id(issue.project)
        scope = scopes.with_project_id(issue.scope) if issue.sample_count else scopes.without_name(issue)
        if (project, scope) != (issue.project, issue.scope):
            issues.update(connection, issue, project=project, scope=scope)


def _upgrade_events(connection: Connection) -> None:
    for event in history.of_kinds(connection, ("split", "move")):
        if event.undo:
            keys = [[_hashed(scope), *rest] for scope, *rest in event.undo["keys"]]
            places = {
                report_id: [home_id, pinned, _hashed(scope), fingerprint]
                for report_id, (home_id, pinned, scope, fingerprint) in event.undo["reports"].items()
            }
            history.set_undo(connection, event.id, event.undo | {"keys": keys, "reports": places})


def _upgrade_fingerprints(connection: Connection) -> None:
    homes: dict[Key, list[int]] = defaultdict(list)
    for (scope, fingerprint), home_id in issues.take_unhashed_keys(connection):
        homes[_hashed(scope), fingerprint].append(home_id)
    for key, home_ids in homes.items():
        issues.map_key(connection, key, home_ids[0] if len(home_ids) == 1 else _join(connection, home_ids))


def _join(connection: Connection, home_ids: list[int]) -> int:
    """Merge the issues that have no decisions into the one that gets new reports. Returns that one's home id."""
    roots = {home_id: issues.root_row(connection, home_id) for home_id in home_ids}
    decided = {issue.id: history.decisions(connection, issue.id) for issue in roots.values()}

    def rank(home_id: int) -> tuple[int, ...]:
        issue = roots[home_id]
        answered = issue.resolved_at is not None or "remedy" in decided[issue.id]
        return answered, bool(decided[issue.id]), issue.report_count, -home_id

    kept = max(home_ids, key=rank)
    others: dict[int, IssueRecord] = {issue.id: issue for issue in roots.values() if issue.id != roots[kept].id}
    for source in others.values():
        if not decided[source.id]:
            redirects.merge(connection, source, issues.own_row(connection, roots[kept].id))
            summary = f"Merged #{source.id} into #{roots[kept].id}: one bug, filed under two names of its project."
            history.add(connection, roots[kept].id, None, "merge", summary, other_id=source.id, undo={})
    return kept


def _hashed(scope: str) -> str:
    return issues.hashed(scopes.with_project_id(scope))
