"""Reads which issue or report a maintainer means: 12, #12, or a page's address."""

import re

from app.services.access import Caller
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import queries

_ISSUE = re.compile(r"(?:#|\S*/issues/)?([0-9]{1,18})/?(?:[?#]\S*)?")
_REPORT = re.compile(r"(?:\S*/reports/)?([0-9a-f]{24})/?(?:[?#]\S*)?")


def issue_named(name: str) -> int:
    """The number of the issue."""
    named = _ISSUE.fullmatch(name.strip()[:500])
    if named is None:
        raise Invalid("Name the other issue by its number, such as #12, or by its address.", "into")
    return int(named[1])


def report_named(ctx: Context, caller: Caller, name: str, besides: str) -> str:
    """The id of the report, or of one in the issue that is named."""
    if named := _REPORT.fullmatch(name.strip()[:500]):
        return named[1]
    for report in queries.list_reports(ctx, caller, issue_named(name), limit=2).items:
        if report.id != besides:
            return report.id
    raise Invalid("That issue has no other report to join.", "into")
