"""Whether a report comes from before or after an issue's fix."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from app.classifiers.parse.drivers import DRIVERS
from app.services.issues.projects import application_of
from app.store.records import IssueRecord, ReportRecord

_EARLY = r"(?:[-~_. ]?(devel|dev|alpha|a|beta|b|pre|rc)\.?(\d{0,6})(?![a-z0-9]))?"
_DOTTED = re.compile(r"(?<!\d)(\d{1,12}(?:\.\d{1,12})+)" + _EARLY, re.IGNORECASE)
# A plain number counts as a word of its own or as in "v2" and "b2000", but not in "x64" or in a commit.
_PLAIN = re.compile(r"(?<![a-z0-9])[vbr]?(\d{1,12})" + _EARLY + r"(?![a-z0-9])", re.IGNORECASE)
# The number of a pull request, an issue or a commit.
_REFERENCE = re.compile(
    r"\S+://\S+|[#!]\d+|\b(?:PR|MR|GH|CVE|pull|request|issue|bug|ticket|commit|change)[\s/:#-]*\d[\w.-]*", re.IGNORECASE
)
_MATURITY = {"dev": 0, "devel": 0, "alpha": 1, "a": 1, "beta": 2, "b": 2, "pre": 3, "rc": 3, "": 4}
Version = tuple[tuple[int, ...], int, int]


@dataclass(frozen=True, slots=True)
class Standing:
    """What a resolved issue means for one report."""

    kind: Literal["upgrade", "regression", "resolved"]
    message: str
    """A sentence or two for the reporter. It quotes the maintainer and the report's own version."""


def parse(text: str | None) -> Version | None:
    """The version in "Mesa 23.1", "v2.0-rc1" or "release-4.2.0", as something to compare."""
    text = _REFERENCE.sub(" ", text or "")
    match = _DOTTED.search(text) or _PLAIN.search(text)
    if match is None:
        return None
    numbers = [int(number) for number in match[1].split(".")]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers), _MATURITY[(match[2] or "").lower()], int(match[3] or 0)


def version_of(report: ReportRecord, issue: IssueRecord) -> str | None:
    """The report's version of whatever was fixed. Another driver's or application's version says nothing."""
    if issue.fixed_in_part == "driver":
        return report.driver_version if fixed_name(issue) == report.driver else None
    return report.version if fixed_name(issue) == report.application else None


def fixed_name(issue: IssueRecord) -> str | None:
    """The application's name or the driver's id that "fixed in" is a version of, if it is a known one."""
    if issue.fixed_in_part == "driver":
        return issue.fixed_in_name or issue.driver
    return issue.fixed_in_name or (application_of(issue.project) if issue.fixed_in_part else None)


def label(part: str | None, name: str | None) -> str:
    """An application or a driver, in a sentence."""
    if part == "driver":
        return DRIVERS[name].label if name in DRIVERS else "the driver"
    return name or "the application"


def fix_in_words(issue: IssueRecord) -> str | None:
    """Such as "hashcat 6.2.6". It quotes only the maintainer."""
    return issue.fixed_in and version_in_words(issue.fixed_in, label(issue.fixed_in_part, fixed_name(issue)))


def version_in_words(version: str, whose: str) -> str:
    """A version with the `label` of what it is a version of."""
    if whose.startswith("the "):
        return f"{version} of {whose}"
    return version if is_named_in(version, whose) else f"{whose} {version}"


def is_named_in(version: str, whose: str) -> bool:
    """Whether a version says whose it is, as "Mesa 23.1" does."""
    return whose.split()[0].lower() in version.lower()


def has_fix(report: ReportRecord, issue: IssueRecord) -> bool | None:
    """Whether the report's version is the one with the fix or later. None: there is no telling."""
    theirs, fixed = parse(version_of(report, issue)), parse(issue.fixed_in)
    return theirs >= fixed if theirs and fixed else None


def regresses(report: ReportRecord, issue: IssueRecord, seen: datetime) -> bool:
    """Whether a report shows that the fix failed. Without a "fixed in", any later report does."""
    if issue.resolved_at is None or seen < issue.resolved_at:
        return False
    return issue.fixed_in is None or has_fix(report, issue) is True


def standing(report: ReportRecord, issue: IssueRecord) -> Standing | None:
    """What to tell a reporter whose bug was resolved."""
    if issue.state not in ("resolved", "regressed"):
        return None
    if issue.fixed_in is None:
        if issue.state == "regressed":
            return Standing("regression", "This bug was resolved, but it has come back.")
        return Standing("resolved", "This bug is resolved.")
    whose, theirs = label(issue.fixed_in_part, fixed_name(issue)), version_of(report, issue)
    fixed = f"This bug was fixed in {fix_in_words(issue)}"
    match has_fix(report, issue):
        case False:
            return Standing("upgrade", f"{fixed}, and you have {theirs}. Upgrade {whose}.")
        case True:
            return Standing("regression", f"{fixed}, but it has come back: you have {theirs}.")
        case _:
            return Standing("resolved", f"{fixed}. If you use an older version of {whose}, upgrade it.")
