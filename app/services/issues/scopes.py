"""Scopes: among which reports a fingerprint means "the same bug"."""

from urllib.parse import urlsplit

from app.classifiers.model import Diagnosis
from app.services.issues.projects import project_id
from app.store.issues import HASHED, hashed
from app.store.records import IssueRecord, ReportRecord

EVERYONE = "public"
_PROJECT, _REPOSITORY, _LONE = "project:", "repository:", "report:"


def public_scope(project: str | None, diagnosis: Diagnosis) -> str:
    """A driver's or a platform's bug is everyone's; any other is its project's."""
    if diagnosis.findings and diagnosis.findings[0].stage in ("toolchain", "platform"):
        return EVERYONE
    return _PROJECT + (project or "")


def private_scope(report: ReportRecord, in_repository: bool) -> str:
    """A private repository's scope, or the report's own. Two hosts may have repositories of one name."""
    if in_repository and report.given_project:
        return f"{_REPOSITORY}{urlsplit(report.url or '').netloc}/{report.given_project.lower()}"
    return _LONE + report.id


def with_project_id(scope: str) -> str:
    """A scope that was stored under any of its project's names, under that project's one name."""
    return _PROJECT + project_id(scope.removeprefix(_PROJECT)) if scope.startswith(_PROJECT) else scope


def without_name(issue: IssueRecord) -> str:
    """The scope of an issue that has no reports. The name of its project or repository came from them."""
    if is_repository(issue.scope):
        return hashed(issue.scope)
    return _PROJECT if issue.scope.startswith(_PROJECT) else issue.scope


def is_repository(scope: str) -> bool:
    """Whether this is a private repository's scope."""
    return scope.startswith(_REPOSITORY)


def is_lone(scope: str) -> bool:
    """Whether this is a single private report's scope."""
    return scope.startswith(_LONE)


def in_words(scope: str) -> str:
    """Whose reports a scope groups."""
    name = scope.partition(":")[2]
    if scope == EVERYONE:
        return "all public reports, whatever their project"
    if is_lone(scope):
        return "one private report"
    if scope.startswith(HASHED):
        return "reports from one private repository"
    if is_repository(scope):
        return f"reports from the private repository {name.lstrip('/')}"
    return f"public reports from {name}" if name else "public reports whose project is unknown"
