"""What the services return. Any text in a view may be a user's: escape it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, TypeVar

from app.classifiers import Diagnosis, Segment

if TYPE_CHECKING:
    from app.services.reproductions import ReproductionView

T = TypeVar("T")
State = Literal["open", "regressed", "resolved", "ignored"]


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    """Part of a list. `next` is the cursor of the following page, or None on the last."""

    items: list[T]
    next: str | None = None


@dataclass(frozen=True, slots=True)
class IssueSummary:
    """An issue, as lists and links show it."""

    id: int
    title: str
    quotable_title: str
    """A title that holds no anonymous text: the only one that a bot may post."""
    state: State
    report_count: int
    first_seen: datetime
    last_seen: datetime
    family: str | None
    """None for an unrecognised failure."""
    family_by_hand: bool
    stage: str | None
    project: str | None
    """None where the bug is everyone's, or the project is unknown."""
    private: bool
    """Only maintainers can open a private issue's page."""
    note: str | None
    """What the maintainer wrote on resolving or ignoring it."""
    fixed_in: str | None
    fixed_in_part: str | None
    """Whose version `fixed_in` is: "application" or "driver"."""
    upstream_url: str | None
    trend: list[int] = field(default_factory=list)
    """Reports a day, ending today. Only lists and the issue's own page fill it."""

    @property
    def path(self) -> str:
        """The path of its page."""
        return f"/issues/{self.id}"


@dataclass(frozen=True, slots=True)
class Similar:
    """An issue that may be the same bug. The reason quotes only words of what it was compared with."""

    issue: IssueSummary
    reason: str
    score: float

    SAME_FINGERPRINT: ClassVar[str] = (
        "The same fingerprint, grouped apart: in another project or scope, or by a maintainer."
    )
    """The reason of an issue that is the very same failure."""


@dataclass(frozen=True, slots=True)
class Advice:
    """A remedy, with what readers say of it. Text between backticks is code."""

    key: str
    """Names it in a vote and, if a maintainer wrote it, in an edit."""
    title: str
    detail: str
    command: str | None
    audience: str
    by_maintainer: bool
    author: str | None
    worked: int


@dataclass(frozen=True, slots=True)
class Standing:
    """What a resolved issue means for one report."""

    kind: Literal["upgrade", "regression", "resolved"]
    message: str
    """A sentence or two for the reporter. It quotes the maintainer and the report's own version."""


@dataclass(frozen=True, slots=True)
class ReportSummary:
    """A report, as lists show it."""

    id: str
    created_at: datetime
    title: str | None
    source_url: str | None
    """Where it was reported: an http or https address."""
    project: str | None
    origin: str
    """Who sent it: "anonymous", "token", "tracker" or "operator". A bot may link and quote all but the first."""
    private: bool
    pinned: bool
    family: str | None
    driver: str | None
    driver_version: str | None
    device: str | None
    os: str | None
    version: str | None

    @property
    def path(self) -> str:
        """The path of its page."""
        return f"/reports/{self.id}"


@dataclass(frozen=True, slots=True)
class ReportView(ReportSummary):
    """A report with its answer."""

    updated_at: datetime
    diagnosis: Diagnosis
    from_build: bool
    """The paste showed no cause, so the findings and their line numbers come from a worker's log."""
    has_kernel: bool
    issue: IssueSummary | None
    known_issue: IssueSummary | None
    """For a private report: the public issue that it would have joined."""
    standing: Standing | None
    remedies: list[Advice]
    """For the first finding, in the order to show: maintainers' first."""
    similar: list[Similar]
    reproduction: ReproductionView | None
    can_edit: bool
    notice: str | None = None
    """Something that the submitter should hear now, such as why the report was made private."""
    edit_token: str | None = field(default=None, repr=False)
    """Set only in the reply to the submission that made the report."""


@dataclass(frozen=True, slots=True)
class ReportParts:
    """What a report is made of. The text and the options are redacted."""

    text: str
    kernel: str | None
    options: str | None
    headers: dict[str, str]


@dataclass(frozen=True, slots=True)
class ReportPage:
    """All that a report's page shows."""

    report: ReportView
    log: list[Segment]
    """The paste, folded and marked. Empty if there is none."""
    build_log: list[Segment]
    """The worker's log, where the findings come from it."""
    kernel: str | None
    options: str | None
    headers: dict[str, str]
    duplicates: list[ReportSummary]
    """The latest other reports of its issue."""


@dataclass(frozen=True, slots=True)
class Count:
    """How many reports have a value, or came in a day or a month."""

    value: str
    reports: int


@dataclass(frozen=True, slots=True)
class Event:
    """A line of an issue's history."""

    id: int
    created_at: datetime
    actor: str | None
    """None: the service itself."""
    kind: str
    summary: str
    other_issue_id: int | None
    """The other issue that a merge, a split or a move involved."""
    undone: bool
    undoable: bool


@dataclass(frozen=True, slots=True)
class Grouping:
    """A fingerprint that leads to an issue, and the facts that were hashed."""

    issue_id: int
    fingerprint: str | None
    family: str | None
    facts: dict[str, str]


@dataclass(frozen=True, slots=True)
class IssueView:
    """All that an issue's page shows. Asked for a merged issue, `issue.id` is that of the one it went into."""

    issue: IssueSummary
    scope: str
    """Who shares it, in words."""
    sample: Diagnosis | None
    """The diagnosis of an early report. None once all its reports are gone."""
    sample_report_id: str | None
    grouping: list[Grouping]
    """Its own first, then those of issues merged into it."""
    remedies: list[Advice]
    breakdowns: dict[str, list[Count]]
    """The commonest values of driver, driver_version, device, version, os and project."""
    days: list[Count]
    months: list[Count]
    reports: Page[ReportSummary]
    similar: list[Similar]
    history: list[Event]
    reproduction: ReproductionView | None
    reproduction_report_id: str | None


@dataclass(frozen=True, slots=True)
class Dispute:
    """A reader's "wrong diagnosis"."""

    report: ReportSummary
    created_at: datetime
    note: str | None


@dataclass(frozen=True, slots=True)
class Disputed:
    """An issue, or a report that has none, that readers say is wrongly diagnosed."""

    issue: IssueSummary | None
    count: int
    latest: list[Dispute]


@dataclass(frozen=True, slots=True)
class ReviewQueue:
    """What needs a maintainer's eye, most frequent first."""

    disputed: list[Disputed]
    unrecognized: list[IssueSummary]


@dataclass(frozen=True, slots=True)
class TokenView:
    """A token. `secret` is set only in the reply that creates it."""

    id: str
    name: str
    role: str
    created_at: datetime
    revoked_at: datetime | None
    secret: str | None = field(default=None, repr=False)
