"""Arranges a report for reading: its heading, the one next step, and what is left for further down the page."""

from dataclasses import dataclass
from typing import Literal

from app.classifiers import STATUSES, Status
from app.classifiers.model import Finding, Remedy
from app.services.issues.remedies import RemedyView
from app.services.issues.views import IssueView
from app.services.reports.views import ReportView
from app.services.reproductions.views import ReproductionView

Kind = Literal[
    "diagnosed", "unrecognized", "fixed", "building", "missing-header", "withheld", "fails", "unfinished", "builds",
    "fails-otherwise", "unsupported", "not-built", "cut-short", "healthy", "nothing",
]  # fmt: skip

_HEADINGS: dict[Kind, str] = {
    "unrecognized": "A failure of no known kind",
    "fixed": "The fix worked",
    "fails-otherwise": "The kernel now fails in another way",
    "building": "Building your kernel",
    "missing-header": "A header is missing",
    "withheld": "The kernel could not be built with all its options",
    "fails": "The kernel does not build on every compiler",
    "unfinished": "The kernel's build did not finish",
    "builds": "The kernel builds",
    "unsupported": "The compilers here cannot build this kernel",
    "not-built": "The kernel was not built",
    "cut-short": "This clinfo output is cut short",
    "healthy": "No fault shows in this machine's OpenCL",
    "nothing": "No OpenCL failure found",
}
_MAX_HEADERS_ASKED = 10


@dataclass(frozen=True, slots=True)
class Answer:
    """The top of a report's page."""

    kind: Kind
    heading: str
    finding: Finding | None
    outdated: bool
    """The finding is of an earlier kernel, and the builds of the present one no longer show it."""
    step: RemedyView | Remedy | None
    """A maintainer's remedy; else none where a proven fix follows; else the family's first, or what to paste."""
    other_remedies: list[RemedyView]
    requests: list[Remedy]
    """How to get the missing things, less the one that is the next step."""
    missing_headers: list[str]
    undecided: bool
    """The paste cannot decide, so the form that adds to it belongs at the top."""
    status: Status | None
    issue: IssueView | None
    """The issue worth showing: for a private report, the public one of the same bug."""
    elsewhere: list[IssueView]
    """Issues with the report's fingerprint that are grouped apart, where the answer may already be."""


def arrange(report: ReportView) -> Answer:
    """The answer that a report gives."""
    diagnosis, kind = report.diagnosis, _kind(report)
    finding = diagnosis.findings[0] if diagnosis.findings else None
    outdated = kind in ("fixed", "fails-otherwise")
    requests = [] if outdated or kind == "building" else diagnosis.next_steps
    remedies = [] if outdated else report.remedies
    has_fix = bool(report.reproduction and report.reproduction.result.fixes)
    steps: list[RemedyView | Remedy] = [*remedies, *requests]
    if finding and finding.fault == "unknown" and "build-log" in diagnosis.missing:  # Without it, a remedy is a guess.
        steps = [*(remedy for remedy in remedies if remedy.by_maintainer), *requests]
    if has_fix and report.has_kernel and (finding is None or finding.stage == "kernel"):
        steps = [remedy for remedy in remedies if remedy.by_maintainer]
    step = steps[0] if steps else None
    own_issue = report.issue if report.issue and (not report.private or report.issue.report_count > 1) else None
    issue = report.known_issue if report.known_issue and _says_something(report.known_issue) else own_issue
    return Answer(
        kind=kind,
        heading=_heading(kind, finding),
        finding=finding,
        outdated=outdated,
        step=step,
        other_remedies=[remedy for remedy in remedies if remedy is not step],
        requests=[each for each in requests if not (step and (each.title, each.detail) == (step.title, step.detail))],
        missing_headers=report.reproduction.result.missing_headers[:_MAX_HEADERS_ASKED] if report.reproduction else [],
        undecided=not (has_fix or outdated)
        and ("build-log" in diagnosis.missing or kind in ("unrecognized", "nothing", "cut-short")),
        status=None if diagnosis.environment.status is None else STATUSES.get(diagnosis.environment.status),
        issue=issue,
        elsewhere=[each.issue for each in report.similar if each.same_fingerprint and each.issue != issue],
    )


def _heading(kind: Kind, finding: Finding | None) -> str:
    if finding and kind == "diagnosed":
        return f"A guess: {finding.title}" if finding.guessed else finding.title
    return _HEADINGS[kind]


def _says_something(issue: IssueView) -> bool:
    """Making an issue's only report private leaves that issue empty."""
    return bool(issue.report_count or issue.state != "open" or issue.upstream_url)


def _kind(report: ReportView) -> Kind:
    if report.fix_worked:
        return "fixed"
    if report.diagnosis.outcome != "no-failure":
        return "fails-otherwise" if report.fails_otherwise else report.diagnosis.outcome
    if report.reproduction:
        return _kind_of_builds(report.reproduction)
    if any(platform.cut_short for platform in report.diagnosis.platforms):
        return "cut-short"
    return "healthy" if report.diagnosis.platforms else "nothing"


def _kind_of_builds(reproduction: ReproductionView) -> Kind:
    """What the table of builds says, for a report in which no cause was found."""
    result = reproduction.result
    faults = [build for build in result.builds if build.is_fault]
    failures = [build for build in faults if build.verdict in ("fails", "reproduced")]
    if reproduction.pending and not (result.progress and not result.pending):
        return "building"
    if result.missing_headers:
        return "missing-header"
    if failures:
        return "withheld" if all(build.withheld for build in failures) else "fails"
    if faults:
        return "unfinished"
    if any(build.verdict == "builds" for build in result.builds):
        return "builds"
    return "unsupported" if any(build.limitation for build in result.builds) else "not-built"
