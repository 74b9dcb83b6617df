"""Arranges a report for reading: its heading, the one next step, and what is left for further down the page."""

from dataclasses import dataclass
from typing import Literal

from app.classifiers import STATUSES, Status
from app.classifiers.model import Finding, Remedy
from app.services.issues.remedies import RemedyView
from app.services.issues.views import IssueView
from app.services.reports.views import ReportView

Kind = Literal["diagnosed", "unrecognized", "building", "kernel", "healthy", "nothing"]

_HEADINGS: dict[Kind, str] = {
    "unrecognized": "A failure of no known kind",
    "building": "Building your kernel",
    "kernel": "No cause found in this kernel",
    "healthy": "No fault shows in this machine's OpenCL",
    "nothing": "No OpenCL failure found",
}


@dataclass(frozen=True, slots=True)
class Answer:
    """The top of a report's page."""

    kind: Kind
    heading: str
    finding: Finding | None
    step: RemedyView | Remedy | None
    """A maintainer's remedy; else none where a proven fix follows; else the family's first, or what to paste."""
    other_remedies: list[RemedyView]
    requests: list[Remedy]
    """How to get the missing things, less the one that is the next step."""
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
    requests = [] if kind == "building" else diagnosis.next_steps
    fixed = bool(report.reproduction and report.reproduction.result.fixes)
    steps: list[RemedyView | Remedy] = [*report.remedies, *requests]
    if fixed and report.has_kernel and (finding is None or finding.stage == "kernel"):
        steps = [remedy for remedy in report.remedies if remedy.by_maintainer]
    step = steps[0] if steps else None
    own_issue = report.issue if report.issue and (not report.private or report.issue.report_count > 1) else None
    issue = report.known_issue or own_issue
    return Answer(
        kind=kind,
        heading=finding.title if finding else _HEADINGS[kind],
        finding=finding,
        step=step,
        other_remedies=[remedy for remedy in report.remedies if remedy is not step],
        requests=[each for each in requests if not (step and (each.title, each.detail) == (step.title, step.detail))],
        undecided=not fixed and ("build-log" in diagnosis.missing or kind in ("unrecognized", "nothing")),
        status=None if diagnosis.environment.status is None else STATUSES.get(diagnosis.environment.status),
        issue=issue,
        elsewhere=[each.issue for each in report.similar if each.same_fingerprint and each.issue != issue],
    )


def _kind(report: ReportView) -> Kind:
    if report.diagnosis.outcome != "no-failure":
        return report.diagnosis.outcome
    if report.reproduction:
        return "building" if report.reproduction.pending else "kernel"
    return "healthy" if report.diagnosis.platforms else "nothing"
