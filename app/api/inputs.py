"""The API's requests. They check shape only: limits and meaning are for the services to check."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Input(BaseModel):
    """A request's body. An unknown field is refused, so that a misspelt `private` publishes nothing."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Paste(Input):
    """A body that may also be a bare log, which is then its `text`."""


class Question(Paste):
    """What to diagnose. Nothing is stored, so other fields of a report are let pass."""

    model_config = ConfigDict(extra="allow")

    text: str
    """A build log, an error message, clinfo's output, or all of them. At most 10 MiB."""
    kernel: str | None = None
    """Read for clues, and not built."""
    options: str | None = None


class ReportFields(Input):
    """What a new report and a change to one have in common."""

    text: str | None = None
    """A build log, an error message, clinfo's output, or all of them. At most 10 MiB."""
    kernel: str | None = None
    """OpenCL C source, to be built on every target. At most 2 MiB."""
    options: str | None = None
    """The options given to `clBuildProgram`."""
    headers: dict[str, str] | None = None
    """The files that the kernel includes, by the name in its `#include`."""
    title: str | None = None
    url: str | None = None
    """Where the failure was reported, such as an issue in a tracker."""
    project: str | None = None
    """Whose bug it is, such as `owner/repository`."""
    private: bool | None = None
    """Whether only its link and maintainers can reach it."""


class NewReport(ReportFields, Paste):
    """A report. `text` or `kernel` suffices."""


class ReportChange(ReportFields):
    """A change to a report. An absent or null field stays as it is, and an empty one is removed."""

    add_text: str | None = None
    """Goes after the text, such as the clinfo that was asked for."""


class Note(Input):
    """A remark that goes with a decision or a dispute."""

    note: str | None = None
    """A decision's note is as public as its issue. Only maintainers see a dispute's."""


class Resolution(Note):
    """How an issue ended."""

    fixed_in: str | None = None
    """A version. A report from it or later is a regression, and an older one is told to upgrade."""
    fixed_in_part: Literal["application", "driver"] | None = None
    """Whose version that is. By default the one at fault, unless the number is plainly the other's."""
    fixed_in_name: str | None = None
    """Which application or driver, such as `hashcat` or `pocl`. By default, that of the issue's first report."""


class Title(Input):
    """An issue's title."""

    title: str
    """Empty: go back to the one read from its reports."""


class FamilyChoice(Input):
    """An issue's family."""

    family: str | None
    """Null: go back to the diagnosed one."""


class DriverChoice(Input):
    """A report's driver."""

    driver: str | None
    """Null: go back to the diagnosed one."""


class Dismiss(Input):
    """What leaves the review queue."""

    disputes: list[str] = []
    """The ids that the queue gave."""
    reports: list[str] = []
    """Reports that have no issue."""


class Upstream(Input):
    """The bug in the driver's or the application's own tracker."""

    url: str | None
    """Null removes the link."""


class Merge(Input):
    """Where an issue goes."""

    into: int


class Split(Input):
    """The reports that leave an issue for a new one."""

    reports: list[str]
    newcomers: Literal["stay", "follow"] = "stay"
    """Whether later reports with their fingerprints stay in the old issue or follow to the new."""


class Duplicate(Input):
    """Which report this one repeats."""

    of: str


class RemedyText(Input):
    """A maintainer's remedy, which is as public as its issue. Text between backticks is code."""

    title: str
    detail: str = ""
    command: str | None = None
