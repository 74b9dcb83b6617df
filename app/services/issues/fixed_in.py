"""Whose version an issue's "fixed in" is: an application's or a driver's."""

import math
from dataclasses import dataclass

from sqlalchemy import Connection

from app.classifiers.parse.applications import APPLICATIONS
from app.classifiers.parse.drivers import DRIVERS
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import index, regressions
from app.services.issues.projects import application_of
from app.store import counts, reports
from app.store.records import IssueRecord

PARTS = ("application", "driver")
_NAMES = {
    "application": {name.lower(): each.name for each in APPLICATIONS for name in (each.id, each.name)},
    "driver": {name.lower(): key for key, driver in DRIVERS.items() for name in (key, driver.label)},
}


@dataclass(frozen=True, slots=True)
class Fixable:
    """An application or a driver that a fix may be in."""

    part: str
    name: str | None
    """An application's name or a driver's id. None: the issue's project, or a driver that no report shows."""
    version: str | None = None
    """The latest that the issue's reports show."""

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return regressions.label(self.part, self.name)


def candidates(ctx: Context, connection: Connection, issue: IssueRecord) -> list[Fixable]:
    """What a fix of this issue may be in, the one at fault first. Only its samples and latest reports are read."""
    shown = [report for report, _ in index.samples(connection, issue.id)]
    shown += reports.of_issue(connection, issue.id, limit=20)
    seen: list[tuple[str, str | None, str | None]] = []
    if shown and shown[0].project and application_of(shown[0].project) is None:
        seen.append(("application", None, None))
    for report in shown:
        seen += [("application", report.application, report.version)] if report.application else []
        seen += [("driver", report.driver, report.driver_version)] if report.driver in DRIVERS else []
    seen += [
        ("driver", key, None) for key, _ in counts.breakdowns(connection, issue.id)["driver"].top if key in DRIVERS
    ]
    seen += [(issue.fixed_in_part, issue.fixed_in_name, None)] if issue.fixed_in_part and issue.fixed_in_name else []
    seen += [(part, None, None) for part in PARTS if not any(part == each[0] for each in seen)]
    versions: dict[tuple[str, str | None], list[str]] = {}
    for part, name, version in seen:
        versions.setdefault((part, name), []).extend([version] if version and regressions.parse(version) else [])
    found = [Fixable(*key, max(each, key=_order, default=None)) for key, each in versions.items()]
    at_fault = _part_at_fault(ctx, issue)
    return sorted(found, key=lambda each: each.part != at_fault)


def choose(offered: list[Fixable], fixed_in: str, part: str | None, name: str | None) -> Fixable:
    """What a maintainer means. With no part given it is the one at fault, unless the version points to another."""
    if part and part not in PARTS:
        raise Invalid(f"The version must be that of the {' or the '.join(PARTS)}.", "fixed_in_part")
    if name:
        return _named(name, part)
    allowed = [each for each in offered if part in (None, each.part)]
    if written := next((each for each in allowed if each.name and regressions.is_named_in(fixed_in, each.label)), None):
        return written
    default = allowed[0]
    nearest = min(allowed, key=lambda each: _distance(each, fixed_in))
    if part or nearest is default:
        return default
    if _distance(nearest, fixed_in) == 0:
        return nearest
    if default.version is None:
        return default
    both = " or ".join(f"{each.label} (its reports show {each.version})" for each in (default, nearest))
    raise Invalid(f"Say whose version {fixed_in} is: that of {both}.", "fixed_in_part")


def _named(name: str, part: str | None) -> Fixable:
    for each in [part] if part else PARTS:
        if known := _NAMES[each].get(name.strip().lower()):
            return Fixable(each, known)
    raise Invalid("Logs show no versions of an application or a driver of that name.", "fixed_in_name")


def _distance(candidate: Fixable, fixed_in: str) -> float:
    """By how many major versions the fix follows what the reports show. It is older only after a regression."""
    shown, fixed = regressions.parse(candidate.version), regressions.parse(fixed_in)
    if not (shown and fixed):
        return math.inf
    majors = sum(fixed[0][:1]) - sum(shown[0][:1])
    if fixed < shown:
        return math.inf if majors else 1
    return majors


def _order(version: str) -> regressions.Version:
    return regressions.parse(version) or ((), 0, 0)


def _part_at_fault(ctx: Context, issue: IssueRecord) -> str:
    family = ctx.catalog.families.get(issue.family or "")
    drivers = issue.stage in ("toolchain", "platform") or (family is not None and family.fault == "driver")
    return "driver" if drivers else "application"
