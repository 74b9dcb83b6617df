"""Programs, targets, jobs, their results and the reproduction made of them. Each converts to and from JSON."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from app import __version__
from app.classifiers.model import Diagnosis, Platform
from worker.serialize import Record, dump
from worker.sources.model import Layout

State = Literal["queued", "running", "done", "failed"]
Verdict = Literal["reproduced", "fails", "builds", "crashed", "timeout", "unavailable"]

BUILD_PROGRAM_FAILURE = -11

DEVICE_TARGET = "reporter-device"
"""The target that emulates each device of a report's clinfo."""


def digest(value: object) -> str:
    """A hash of plain JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def slug(name: str) -> str:
    """A device's name as part of a target's id."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"\((?:r|tm)\)|@.*", " ", name.lower()))
    return "-".join(words)[:40].rstrip("-") or "unnamed"


@dataclass(frozen=True, slots=True)
class Program:
    """A kernel's source, its build options and the headers that it includes, by name. See `Layout`."""

    source: str
    options: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one build ended. The log is raw: places in it match the program's lines and columns."""

    state: Literal["built", "failed", "crashed", "timeout"]
    log: str = ""
    status: int | None = None


class Compiler(Protocol):
    """One target, warm, in a sandbox that serves one submitter."""

    def build(self, program: Program) -> Outcome:
        """Build a program. A crash or a hang is an outcome, and the next build still works."""
        ...


@dataclass(frozen=True, slots=True)
class Target(Record):
    """One compiler that a worker can build on: a real driver, or an emulation marked as one."""

    id: str
    driver: str
    emulated: bool
    name: str
    """For people, such as "PoCL 3.0"."""
    detail: str = ""
    """The device, or what is emulated and how."""
    build: str = ""
    """Changes whenever the compiler does, so that a stored result is not reused for another one."""
    architecture: str = ""
    """What a vendor's compiler builds for, such as "gfx1030"."""
    architectures: tuple[str, ...] = ()
    """All that it knows, on a target whose architecture follows the report."""
    versions: tuple[str, ...] = ()
    """How the drivers that carry this very compiler begin their version."""
    listed: str = ""
    """The id of the listed target, on one that was made from it for another architecture."""

    def for_architecture(self, architecture: str) -> Target:
        """This vendor's compiler, fixed to one architecture."""
        return replace(
            self,
            id=self.id.removesuffix(self.architecture) + architecture,
            name=self.name.removesuffix(self.architecture) + architecture,
            architecture=architecture,
            architectures=(),
            listed=self.listed or self.id,
        )


@dataclass(frozen=True, slots=True)
class Card(Record):
    """A GPU that a report names, and its architecture as the vendor's compiler calls it."""

    name: str
    driver: str
    architecture: str


@dataclass(frozen=True, slots=True)
class Request(Record):
    """What one report asks to have built. `worker.plan.jobs.prepare` makes it."""

    program: Program
    reported: Diagnosis | None = None
    """The failure that the paste shows, without its lines; None if it shows none that a build could repeat."""
    driver: str | None = None
    """The reporter's compiler, where the paste names it."""
    platforms: list[Platform] = field(default_factory=list)
    origin: Literal["kernel", "log", "probe"] = "kernel"
    """Where the source came from: submitted, printed in the log, or made up from the log's facts."""
    reduce: bool = False
    cards: list[Card] = field(default_factory=list)
    """At most one for each vendor."""
    driver_version: str | None = None
    layout: Layout = field(default_factory=Layout)


@dataclass(frozen=True, slots=True)
class Change(Record):
    """A changed program that built on the target where the original failed. Backticks mark code."""

    title: str
    families: list[str]
    program: Program
    diff: str
    caveat: str | None = None
    headers: list[str] = field(default_factory=list)
    """The names of the headers that it changes."""
    id: str = ""
    """The same for the same program, whichever target led to it. Hashed once, where the change is made."""
    diff_base64: str | None = None
    """As in `Fix`."""

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", digest(dump(self.program))[:16])


@dataclass(frozen=True, slots=True)
class Job(Record):
    """One target's work: build a program and search for fixes, check other targets' fixes, or reduce."""

    kind: Literal["build", "check", "reduce"]
    queue: str
    """The id of the listed target whose worker takes this job."""
    target: Target
    """What is built on: that listed target, or one device that it emulates."""
    program: Program
    reported: Diagnosis | None = None
    platform: Platform | None = None
    """The platform, with its one device, that `DEVICE_TARGET` is to emulate."""
    mend: bool = True
    """Whether to search for fixes if the build fails."""
    candidates: dict[str, Program] = field(default_factory=dict)
    """The programs that a check builds, by `Change.id`."""
    own_device: bool = False
    """Whether the target stands for the reporter's own device."""
    layout: Layout = field(default_factory=Layout)

    @property
    def id(self) -> str:
        """Unique within a reproduction."""
        return f"{self.kind}:{self.target.id}"

    def key(self, scope: str) -> str:
        """Jobs with one key have one result. It covers the scope, all that the job holds and cltriage's version."""
        return digest([__version__, scope, self.to_dict()])


@dataclass(frozen=True, slots=True)
class Progress(Record):
    """How far a reduction has come. Sizes are bytes of source."""

    builds: int
    size: int
    original_size: int


@dataclass(frozen=True, slots=True)
class JobResult(Record):
    """What came of a job. Logs are redacted."""

    verdict: Verdict
    log: str = ""
    family: str | None = None
    seconds: float = 0.0
    """How long the first build took."""
    changes: list[Change] = field(default_factory=list)
    checks: dict[str, bool] = field(default_factory=dict)
    """Whether each candidate of a check built."""
    reduced: Program | None = None
    complete: bool = True
    """False if a crash or a time limit cut any part of the work short."""
    limitation: str | None = None

    @property
    def reusable(self) -> bool:
        """Whether a later job with the same key may be answered with this."""
        return self.complete and self.verdict in ("reproduced", "fails", "builds")

    @classmethod
    def unavailable(cls, reason: str) -> JobResult:
        """The result of a job that could not be run. `reason` is a sentence, shown as its log."""
        return cls("unavailable", log=reason)


@dataclass(frozen=True, slots=True)
class Build(Record):
    """A row of the table of targets."""

    target: str
    driver: str
    emulated: bool
    log: str
    family: str | None
    verdict: Verdict
    name: str = ""
    detail: str = ""
    limitation: str | None = None
    """Why the failure is this target's own and no fault of the kernel, as a sentence."""
    withheld: bool = False
    """Whether it failed without an option that the sandbox withheld and that could have made it build."""

    @property
    def is_fault(self) -> bool:
        """Whether this build counts against the kernel."""
        return self.verdict not in ("builds", "unavailable") and not self.limitation


@dataclass(frozen=True, slots=True)
class Fix(Record):
    """A change that turns a failure into a build. That proves it compiles, not that it computes the same."""

    title: str
    kernel: str
    options: str
    diff: str
    proven_on: list[str]
    """Targets that failed before and build after."""
    breaks: list[str] = field(default_factory=list)
    """Targets that built before and fail after."""
    still_fails: list[str] = field(default_factory=list)
    """Targets that fail before and after."""
    caveat: str | None = None
    families: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    """The headers that the fix changes."""
    timed_out: list[str] = field(default_factory=list)
    """Targets on which the fix has no verdict, because a build ran out of time."""
    diff_base64: str | None = None
    """The bytes that `patch` needs, where they are not `diff` in UTF-8 because a file has another encoding."""
    programs: list[str] = field(default_factory=list)
    """In a project's check, the programs and variants that it was built in."""

    @property
    def patch(self) -> bytes:
        """The diff as a file."""
        return base64.b64decode(self.diff_base64) if self.diff_base64 else self.diff.encode(errors="replace")


@dataclass(frozen=True, slots=True)
class Reproduction(Record):
    """A kernel and options built on targets, with a verdict each and the fixes proven. Backticks mark code."""

    state: State
    builds: list[Build] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    probe: bool = False
    reduced: str | None = None
    summary: str = ""
    """The verdict in words; while jobs are left, how far they are."""
    untested: str | None = None
    """Says that the reporter's own compiler was not among the targets."""
    notes: list[str] = field(default_factory=list)
    """What else the reader should know: a probe was built, options were withheld, nothing could be reduced."""
    options: str = ""
    probe_source: str | None = None
    pending: list[Target] = field(default_factory=list)
    """Targets whose first build has no verdict yet."""
    reduced_options: str | None = None
    reduced_headers: dict[str, str] = field(default_factory=dict)
    reduced_on: str | None = None
    reduction_complete: bool = True
    """False if a limit ended the reduction, so that `reduced` may be far from the smallest."""
    progress: Progress | None = None
    """Set while a reduction is queued or running."""
    off: str | None = None
    """Why nothing could be built here. The state is then "failed"."""
    missing_headers: list[str] = field(default_factory=list)
    """The project's own headers that a build did not find, as `#include` names them."""

    @property
    def shows_fault(self) -> bool:
        """Whether a target showed the reported failure, or failed for a reason other than its own limits."""
        return any(build.is_fault or build.verdict == "reproduced" for build in self.builds)

    @classmethod
    def turned_off(cls, reason: str) -> Reproduction:
        """The reproduction of a service that cannot build. `reason` is a sentence."""
        return cls("failed", summary=f"The kernel was not built. {reason}", off=reason)
