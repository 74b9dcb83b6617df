"""Makes one issue lead to another and back, and moves the reports and counters with it."""

from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection

from app.store import counts, issues, reports
from app.store.records import IssueRecord


def merge(connection: Connection, source: IssueRecord, target: IssueRecord) -> None:
    """Redirect one unmerged issue to another."""
    members = [member.id for member in issues.members(connection, source.id)]
    _transfer(connection, members, source.id, target.id, counts.of_issue(connection, source.id))
    issues.update(connection, source, merged_into=target.id)
    issues.update(connection, target, advised=target.advised or source.advised)


def unmerge(connection: Connection, source: IssueRecord) -> None:
    """Take a merged issue out again, with the issues merged into it and the reports that came to them meanwhile."""
    members = issues.members(connection, source.root_id)
    leaving = [source.id]
    for member_id in leaving:
        leaving += [member.id for member in members if member.merged_into == member_id]
    facets = counts.tally(reports.of_members(connection, source.root_id, leaving))
    _transfer(connection, leaving, source.root_id, source.id, facets)
    issues.update(connection, source, merged_into=None)


def add_counts(connection: Connection, issue_id: int, facets: Mapping[counts.Facet, int]) -> None:
    """Add signed numbers to an issue's counters, and read its first and last report's times again."""
    issue = issues.own_row(connection, issue_id)
    counts.add(connection, issue_id, facets)
    first, last = reports.span(connection, issue_id)
    changes = {"first_seen": first or issue.first_seen, "last_seen": last or issue.last_seen}
    issues.update(connection, issue, report_count=issue.report_count + counts.total(facets), **changes)


def _transfer(
    connection: Connection, members: list[int], old_root: int, new_root: int, facets: Counter[counts.Facet]
) -> None:
    reports.show_under(connection, old_root, members, new_root)
    issues.set_root(connection, members, new_root)
    add_counts(connection, old_root, {facet: -number for facet, number in facets.items()})
    add_counts(connection, new_root, facets)
