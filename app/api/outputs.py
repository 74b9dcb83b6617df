"""The API's replies. They are filled from the services' views, so a view can grow without changing the API."""

from dataclasses import fields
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
    upstream_url: str | None


class ListedIssue(IssueSummary):
    """An issue with its recent course."""

    trend: list[int]
    """Reports a day, ending today."""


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
    diagnosis: Diagnosis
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


class SubmittedReport(Report):
    """A report, as its submitter gets it back."""

    notice: str | None
    """Something to tell the submitter, such as why the report was made private."""
    edit_token: str | None
    """Lets its holder change or delete the report. It is shown once, when the report is made."""


class ReportParts(Output):
    """What a report is made of. The text and the options are redacted."""

    text: str
    kernel: str | None
    options: str | None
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

    diagnosis: Diagnosis | None = Field(validation_alias="sample")
    """That of an early report."""
    grouping: list[Grouping]
    remedies: list[Advice]
    breakdowns: dict[str, list[Count]]
    """The commonest values of `driver`, `driver_version`, `device`, `version`, `os` and `project`."""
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
        if not isinstance(view, IssuePage):
            return view
        values = {field.name: getattr(part, field.name) for part in (view, view.issue) for field in fields(part)}
        return values | {"path": view.issue.path}


class Dispute(Output):
    """A reader's "wrong diagnosis"."""

    report: ReportSummary
    created_at: datetime
    note: str | None


class Disputed(Output):
    """An issue, or a report without one, that readers say is wrongly diagnosed."""

    issue: IssueSummary | None
    count: int
    latest: list[Dispute]


class ReviewQueue(Output):
    """What needs a maintainer's eye, most frequent first."""

    disputed: list[Disputed]
    unrecognized: list[IssueSummary]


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
