"""How maintainers' decisions change what a report is told. Its stored diagnosis stays, so each can be undone."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from app.classifiers import Catalog
from app.classifiers.advice.restate import general_finding, restated
from app.classifiers.model import Diagnosis, Evidence
from app.services.issues import scopes
from app.store import issues, reports
from app.store.records import IssueRecord, ReportRecord


class Place(NamedTuple):
    """Where a report goes: the issue that it is given to, and the one that shows it after any merges."""

    home_id: int
    issue: IssueRecord


def public_place(connection: Connection, report: ReportRecord, diagnosis: Diagnosis) -> Place | None:
    """Where a private report would have gone, had it been public."""
    if not report.private or report.fingerprint is None:
        return None
    found = issues.by_key(connection, (scopes.public_scope(report.project, diagnosis), report.fingerprint))
    return Place(*found) if found else None


def decided_family(report: ReportRecord, issue: IssueRecord | None, public: Place | None = None) -> str | None:
    """The family that replaces the diagnosed one: one set by hand, or that of the issue it was merged or moved into."""
    places = [(issue, report.pinned or report.home_id != issue.id)] if issue else []
    places += [(public.issue, public.home_id != public.issue.id)] if public else []
    family = next((each.family for each, placed in places if each.family and (each.family_by_hand or placed)), None)
    return family if family != report.family else None


def correct(catalog: Catalog, report: ReportRecord, diagnosis: Diagnosis, family_id: str | None) -> Diagnosis:
    """The diagnosis with the decided family and the report's corrected driver. Without either, the same object."""
    if report.driver_by_hand and report.driver_by_hand != diagnosis.environment.driver:
        environment = replace(diagnosis.environment, driver=report.driver_by_hand, driver_version=None)
        findings = [
            restated(finding, catalog.families[finding.family], environment)
            if finding.family in catalog.families and not finding.guessed
            else finding
            for finding in diagnosis.findings
        ]
        diagnosis = replace(diagnosis, environment=environment, findings=findings)
    family = catalog.families.get(family_id or "")
    if family is None:
        return diagnosis
    diagnosis = replace(diagnosis.without_guess(), closest=[], tentative=False)
    matched = next((finding for finding in diagnosis.findings if finding.family == family.id), None)
    first = matched or general_finding(family, diagnosis.environment, deciding(diagnosis))
    findings = [replace(first, confidence="high"), *(each for each in diagnosis.findings[1:] if each is not matched)]
    return replace(diagnosis, outcome="diagnosed", findings=findings, evidence=[], missing=[], next_steps=[])


def deciding(diagnosis: Diagnosis) -> list[Evidence]:
    """The lines that show the failure, the deciding one first."""
    return diagnosis.findings[0].evidence if diagnosis.findings else diagnosis.evidence


def answer_key(connection: Connection, report: ReportRecord, issue: IssueRecord | None) -> str:
    """Stands for the cause that a report is shown now. It changes with a correction, and with a new diagnosis."""
    result = reports.result(connection, report.id) if report.private else None
    public = public_place(connection, report, Diagnosis.from_dict(result.diagnosis)) if result else None
    diagnosed = report.fingerprint or report.family or ("unrecognized" if report.line_words else "no-failure")
    return f"{decided_family(report, issue, public) or diagnosed} {report.driver_by_hand or ''}"
