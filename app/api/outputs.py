"""The API's replies. They are filled from the services' views, so a view can grow without changing the API."""

from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from app.classifiers.model import Diagnosis, Fault, Remedy, Stage
from app.services.curation.merge import Merged
from app.services.issues.feedback import Effect, Vote
from app.services.issues.queries import Count, Event, IssuePage
from app.services.issues.regressions import Standing
from app.services.issues.views import State
from worker.model import Reproduction, Target

T = TypeVar("T")


def _absolute(path: str, info: ValidationInfo) -> str:
    return f"{info.context}{path}"


def _family_page(family_id: str, info: ValidationInfo) -> str:
    return f"{info.context}/families/{family_id}"


def _result(view: Any) -> Any:
    return view and view.result


def _joined(view: Any, inner: str) -> dict[str, Any]:
    """The attributes of a view together with those of a view inside it."""
    parts = (getattr(view, inner), view)
    return {name: getattr(part, name) for part in parts for name in dir(part) if not name.startswith("_")}


Link = Annotated[str, AfterValidator(_absolute), Field(validation_alias="path", description="The address of its page.")]
Reproduced = Annotated[Reproduction | None, BeforeValidator(_result)]


class Output(BaseModel):
    """A reply. In its prose, text between backticks is code."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Listing(Output, Generic[T]):
    """Part of a list."""

    items: list[T]
    next: str | None = None
    """Pass it as `cursor` for the following part. Null on the last."""


class IssueSummary(Output):
    """An issue: the reports that are the same bug."""

    id: int
    url: Link
    title: str
    report_count: int
    state: State
    family: str | None
    """Null for an unrecognised failure."""
    stage: str | None
    project: str | None
    """Null where the bug is everyone's, or the project is unknown."""
    private: bool
    first_seen: datetime
    last_seen: datetime
    note: str | None
    """What the maintainer wrote on resolving or ignoring it."""
    fixed_in: str | None
    fixed_in_part: str | None
    """Whose version `fixed_in` is: `application` or `driver`."""
    fixed_in_name: str | None
    """That application's name or that driver's id, if it is a known one."""
    upstream_url: str | None


class ListedIssue(IssueSummary):
    """An issue with its recent course."""

    trend: list[int]
    """Reports a day, ending today."""
    project_report_count: int | None
    """In a list that is filtered by project, how many of its reports are that project's."""


class MergedIssue(IssueSummary):
    """The issue that a merge leads to."""

    warning: str | None
    """That the merged issue's resolution no longer shows."""

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, view: Any) -> Any:
        return _joined(view, "issue") if isinstance(view, Merged) else view


class SimilarIssue(Output):
    """An issue that may be the same bug."""

    id: int = Field(validation_alias=AliasPath("issue", "id"))
    url: Annotated[str, AfterValidator(_absolute)] = Field(validation_alias=AliasPath("issue", "path"))
    title: str = Field(validation_alias=AliasPath("issue", "title"))
    report_count: int = Field(validation_alias=AliasPath("issue", "report_count"))
    state: State = Field(validation_alias=AliasPath("issue", "state"))
    reason: str


class Advice(Output):
    """A remedy, with what readers say of it."""

    key: str
    """Names it in a vote or an edit."""
    title: str
    detail: str
    command: str | None
    audience: str
    by_maintainer: bool
    worked: int
    """How many readers said that it worked."""
    sources: list[str]
    """The addresses of public threads in which it worked."""


class VotedAdvice(Advice):
    """A remedy, after a "this worked"."""

    effect: Effect
    """`repeated`: this reader was counted before. `address-limit`: too many readers at this address were."""

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, view: Any) -> Any:
        return _joined(view, "remedy") if isinstance(view, Vote) else view


class ReportHead(Output):
    """What names a report."""

    id: str
    url: Link
    title: str | None
    source_url: str | None
    """Where it was reported: the `url` that was submitted."""
    project: str | None
    private: bool
    created_at: datetime


class ReportSummary(ReportHead):
    """A report in a list."""

    family: str | None
    driver: str | None
    driver_version: str | None
    device: str | None
    os: str | None
    version: str | None
    """The application's."""


class Report(ReportHead):
    """A report with its answer."""

    updated_at: datetime
    diagnosis: Diagnosis = Field(validation_alias="diagnosed")
    """What the rules read."""
    corrected_diagnosis: Diagnosis | None = Field(validation_alias="corrected")
    """The answer that the report's page gives, if a maintainer has corrected its family or its driver."""
    from_build: bool
    """The paste showed no cause, so the findings and their line numbers come from a worker's log."""
    issue: IssueSummary | None
    known_issue: IssueSummary | None
    """For a private report, the public issue that it would have joined."""
    standing: Standing | None
    remedies: list[Advice]
    """For the first finding, maintainers' first."""
    similar: list[SimilarIssue]
    reproduction: Reproduced
    fix_worked: bool
    """The kernel or its options were revised, and the targets that showed the failure now build it."""


class SubmittedReport(Report):
    """A report, as its submitter gets it back."""

    notice: str | None
    """Something to tell the submitter, such as why the report was made private."""
    edit_token: str | None
    """Lets its holder change or delete the report. It is shown once, when the report is made."""


class ReportParts(Output):
    """What a report is made of. The text is redacted."""

    text: str
    kernel: str | None
    options: Annotated[str | None, BeforeValidator(lambda options: options or None)]
    headers: Annotated[dict[str, str], BeforeValidator(lambda headers: headers or {})]


class Comment(Output):
    """A comment that is ready to post in a tracker."""

    format: str
    body: str | None
    """Null when there is nothing to say with confidence."""


class Grouping(Output):
    """A fingerprint that leads to an issue, and the facts that were hashed."""

    fingerprint: str | None
    family: str | None
    facts: dict[str, str]


class Issue(ListedIssue):
    """All that is known of an issue."""

    diagnosis: Diagnosis | None = Field(validation_alias="diagnosed")
    """That of an early report."""
    corrected_diagnosis: Diagnosis | None = Field(validation_alias="corrected")
    """The same with maintainers' corrections, if there are any."""
    grouping: list[Grouping]
    remedies: list[Advice]
    breakdowns: dict[str, list[Count]]
    """The commonest values of `driver`, `driver_version`, `device`, `version`, `os` and `project`."""
    unknown: dict[str, int]
    """For each of those, how many reports do not show it."""
    days: list[Count]
    months: list[Count]
    reports: Listing[ReportSummary]
    similar: list[SimilarIssue]
    history: list[Event]
    reproduction: Reproduced
    """The best of its reports' reproductions."""

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, view: Any) -> Any:
        """An issue has the same fields alone as in a list, so the view's summary joins the rest."""
        return _joined(view, "issue") if isinstance(view, IssuePage) else view


class Dispute(Output):
    """A reader's "wrong diagnosis"."""

    id: str
    """Names it in a dismissal."""
    report: ReportSummary
    created_at: datetime
    note: str | None


class Disputed(Output):
    """An issue, or a report without one, that readers say is wrongly diagnosed."""

    issue: IssueSummary | None
    count: int
    """How many readers say so."""
    latest: list[Dispute]
    more: int
    """How many further disputes there are."""


class Dismissal(Output):
    """What was taken off the review queue in one step."""

    id: int
    created_at: datetime
    disputes: list[Dispute]
    reports: list[ReportSummary]


class ReviewQueue(Output):
    """What needs a maintainer's eye, most frequent first."""

    disputed: list[Disputed]
    unrecognized: list[IssueSummary]
    dismissed: list[Dismissal]
    """The latest, which can be undone."""


class FamilySummary(Output):
    """A known kind of root cause."""

    id: str
    url: Annotated[str, AfterValidator(_family_page)] = Field(validation_alias="id")
    title: str
    stage: Stage
    fault: Fault


class Example(Output):
    """A kernel that shows a family, and the same kernel mended."""

    failing: str
    mended: str
    options: str
    mended_options: str


class Family(FamilySummary):
    """A family, as a reference."""

    explanation: str
    remedies: list[Remedy]
    example: Example | None
    sample: str
    """A short log of this family."""
    statuses: list[int]


class StatusSummary(Output):
    """A status code of the OpenCL API."""

    code: int
    name: str
    meaning: str


class Status(StatusSummary):
    """A status code with its known causes."""

    families: list[FamilySummary]


class Targets(Listing[Target]):
    """The compilers that kernels are built on."""

    reason: str | None
    """Why there are none."""


class Delivery(Output):
    """A tracker's issue whose events or comment need a look."""

    id: int
    state: str
    """`waiting`, `retrying`, `failed` or `dry-run`."""
    tracker: str
    repository: str
    number: int
    url: str | None
    events: list[str]
    """The events that are not handled yet."""
    attempts: int
    error: str | None
    next_attempt: datetime | None
    body: str | None
    """The comment that waits to be sent, or that a dry run would post."""
    updated_at: datetime
