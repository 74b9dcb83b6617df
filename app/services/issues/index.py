"""An issue's title and family, and the words and terms by which it is found.

All of it is read from a few sample reports and from maintainers' decisions, and is read again when either changes.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.services.context import Context
from app.services.issues import corrections, scopes
from app.services.reports import inputs
from app.store import counts, feedback, issues, reports, search, terms
from app.store.records import IssueRecord, ReportRecord
from app.store.types import storable

_SAMPLES = 5
_TERMS = 16
_TITLE = 160
# Marks terms that no log can produce, since a log's terms are stripped.
SAME_FINGERPRINT, SAME_FAMILY = " fingerprint ", " family "
Sample = tuple[ReportRecord, Diagnosis]
MemberSample = tuple[int, ReportRecord, Diagnosis]


def samples(connection: Connection, issue_id: int, limit: int = 2 * _SAMPLES) -> list[Sample]:
    """The reports that describe an issue, the most typical first. A guess describes none."""
    found = issues.samples(connection, issue_id, limit)
    return [(report, Diagnosis.from_dict(diagnosis).without_guess()) for report, diagnosis in found]


def consider_sample(ctx: Context, connection: Connection, issue: IssueRecord, report: ReportRecord) -> None:
    """Make a new report a sample if the issue needs one like it. Usually it does not, and no statement runs."""
    first_trusted = report.trusted and issue.trusted_title is None
    if issue.sample_count == 0 or first_trusted or (report.title and issue.sample_count < _SAMPLES):
        issues.add_sample(connection, issue.id, report.id)
        describe(ctx, connection, issue)


def refill_samples(ctx: Context, connection: Connection, issue_id: int) -> None:
    """Describe an issue that has lost samples, from the reports that remain."""
    issue = issues.get(connection, issue_id)
    if issue is None:
        return
    for trusted in (False, True):
        earliest = reports.of_issue(
            connection, issue.root_id, limit=1, oldest_first=True, trusted=trusted, home_id=issue.id
        )
        if not earliest and issue.merged_into is None:
            earliest = reports.of_issue(connection, issue.id, limit=1, oldest_first=True, trusted=trusted)
        for report in earliest:
            issues.add_sample(connection, issue.id, report.id)
    describe(ctx, connection, issue)


def describe(ctx: Context, connection: Connection, issue: IssueRecord) -> None:
    """Bring an issue's description and its two indexes up to date."""
    found = samples(connection, issue.id)
    changes = _kind(ctx, issue, found)
    if issue.fixed_in_part == "driver" and not changes["driver"]:
        changes["driver"] = next((driver for driver, _ in counts.breakdowns(connection, issue.id)["driver"].top), None)
    family = ctx.catalog.families.get(changes["family"] or "")
    if not issue.title_by_hand:
        titles = [(sample[0], _title(shown(ctx, changes["family"], *sample))) for sample in found]
        changes["title"] = titles[0][1] if titles else general_title(ctx, changes["family"])
        changes["trusted_title"] = next((title for report, title in titles if report.trusted), None)
    own_terms = terms_of(found[0][1], changes["family"]) if found else []
    issues.update(connection, issue, **changes, sample_count=len(found), term_count=len(own_terms))
    terms.replace(connection, issue.id, issue.realm, own_terms)
    words = [
        issue.title,
        issue.family,
        family.title if family else None,
        issue.note,
        issue.fixed_in,
        issue.upstream_url,
    ]
    if issue.advised:
        for remedy in feedback.remedies_of(connection, issue.root_id):
            words += [remedy.title, remedy.detail[:1000]] if remedy.issue_id == issue.id else []
    search.replace(connection, issue.id, [*words, *(text for sample in found for text in _texts(*sample))])


def shown(ctx: Context, family_id: str | None, report: ReportRecord, diagnosis: Diagnosis) -> Diagnosis:
    """A sample's diagnosis, as an issue of this family shows it."""
    return corrections.correct(ctx.catalog, report, diagnosis, family_id if family_id != report.family else None)


def general_title(ctx: Context, family_id: str | None) -> str:
    """A title that quotes no report."""
    family = ctx.catalog.families.get(family_id or "")
    return family.title if family else "An OpenCL failure"


def terms_of(diagnosis: Diagnosis, family: str | None) -> list[str]:
    """What to index a failure under, or to look it up by."""
    own = [storable(term).strip()[:80] for term in diagnosis.terms[:_TERMS] if not term.startswith("family:")]
    marked = [
        mark + value for mark, value in ((SAME_FINGERPRINT, diagnosis.fingerprint), (SAME_FAMILY, family)) if value
    ]
    return list(dict.fromkeys(filter(None, marked + own)))


def _kind(ctx: Context, issue: IssueRecord, found: list[Sample]) -> dict[str, Any]:
    kind = {"family": issue.family, "stage": issue.stage, "project": None, "driver": None}
    if found:
        report, diagnosis = found[0]
        stage = diagnosis.findings[0].stage if diagnosis.findings else None
        # A bug that is everyone's has no project, until it is fixed in one application's version.
        project = None if report.scope == scopes.EVERYONE and issue.fixed_in_part != "application" else report.project
        kind = {
            "family": report.family,
            "stage": stage,
            "project": project,
            "driver": report.driver,
            "scope": report.scope,
        }
    else:
        kind["scope"] = scopes.without_name(issue)
    if issue.family_by_hand:
        family = ctx.catalog.families.get(issue.family or "")
        kind |= {"family": issue.family, "stage": family.stage if family else None}
    return kind


def _title(diagnosis: Diagnosis) -> str:
    if diagnosis.findings:
        title = diagnosis.findings[0].title
    else:
        line = diagnosis.evidence[0].text if diagnosis.evidence else "no deciding line"
        title = f"Unrecognised: {line.partition('error: ')[2] or line}"
    title = inputs.line(title[: 2 * _TITLE], "title", 2 * _TITLE) or ""
    return title if len(title) <= _TITLE else f"{title[: _TITLE - 1]}…"


def _texts(report: ReportRecord, diagnosis: Diagnosis) -> Iterator[str | None]:
    environment = diagnosis.environment
    yield from (report.title, report.project, report.driver, report.device, report.os, environment.application)
    yield from (environment.status_name, str(environment.status or ""))
    yield from (*diagnosis.identity.values(), *diagnosis.terms)
    yield from (line.text[:500] for line in corrections.deciding(diagnosis)[:5])
    for finding in diagnosis.findings[:1]:
        yield from (finding.title, finding.summary)
