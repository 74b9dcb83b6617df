"""The remedies to show for a failure, in order, with how often each has worked."""

import hashlib
from collections import Counter

from sqlalchemy import Connection

from app.classifiers import Family
from app.classifiers.advice.findings import tidy
from app.classifiers.advice.templates import all_for_report
from app.classifiers.model import Diagnosis, Remedy
from app.services.context import Context
from app.services.views import Advice
from app.store import feedback
from app.store.records import IssueRecord

MAINTAINERS = "m"
"""The key of a maintainer's remedy is this and its id."""
_ENVIRONMENT = ("application", "application_version", "driver", "driver_version", "device")


def gather(
    ctx: Context,
    connection: Connection,
    diagnosis: Diagnosis | None,
    seen: list[IssueRecord],
    lone_report_id: str | None = None,
) -> list[Advice]:
    """The remedies of the issues in `seen`, then the family's. A report with no issue has its own votes."""
    advised = [issue.id for issue in seen if issue.advised]
    worked: Counter[str] = Counter()
    subjects: list[feedback.Subject] = [*advised, lone_report_id] if lone_report_id else [*advised]
    for subject in subjects:
        worked.update(feedback.votes_on(connection, subject))
    written = [
        Advice(key := f"{MAINTAINERS}{r.id}", r.title, r.detail, r.command, "user", True, r.author, worked[key])
        for issue_id in advised
        for r in feedback.remedies_of(connection, issue_id)
    ]
    known = [
        Advice(key := _key(r), r.title, r.detail, r.command, r.audience, False, None, worked[key])
        for r in _of_family(ctx, diagnosis, seen)
    ]
    return written + known


def _of_family(ctx: Context, diagnosis: Diagnosis | None, seen: list[IssueRecord]) -> list[Remedy]:
    """The finding's own remedies, unless a maintainer has named another family."""
    finding = diagnosis.findings[0] if diagnosis and diagnosis.findings else None
    chosen = next((issue.family for issue in seen if issue.family_by_hand), None)
    if chosen in ctx.catalog.families and not (finding and finding.family == chosen):
        return _borrowed(ctx.catalog.families[str(chosen)], diagnosis)
    return finding.remedies if finding else []


def _borrowed(family: Family, diagnosis: Diagnosis | None) -> list[Remedy]:
    """The remedies of a family that read no facts from this report: those that its environment is enough for."""
    facts = {name: getattr(diagnosis.environment, name) for name in _ENVIRONMENT} if diagnosis else {}
    return all_for_report(family.templates, tidy(facts)) or family.remedies


def _key(remedy: Remedy) -> str:
    return "r" + hashlib.sha256(remedy.title.encode("utf-8", "replace")).hexdigest()[:12]
