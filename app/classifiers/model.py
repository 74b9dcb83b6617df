"""A diagnosis and its parts. These types are the API's JSON, field for field."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

Outcome = Literal["diagnosed", "unrecognized", "no-failure"]
Confidence = Literal["high", "low"]
Stage = Literal["kernel", "toolchain", "host", "platform", "runtime"]
Fault = Literal["application", "driver", "setup", "hardware", "unknown"]
Audience = Literal["user", "developer"]
Missing = Literal["build-log", "clinfo", "kernel", "rocminfo", "dmesg"]


@dataclass(slots=True)
class Evidence:
    """A line of the paste, redacted, numbered as submitted from 1."""

    line: int
    text: str


@dataclass(slots=True)
class Remedy:
    """Something to do about a finding. Text between backticks is code."""

    title: str
    detail: str
    command: str | None = None
    audience: Audience = "user"
    sources: list[str] = field(default_factory=list)
    """The addresses of public threads in which this worked."""


@dataclass(slots=True)
class Finding:
    """A family seen in one report. Text between backticks in `summary` is code."""

    family: str
    confidence: Confidence
    summary: str
    facts: dict[str, str]
    evidence: list[Evidence]
    remedies: list[Remedy]
    title: str
    """Names this bug in a few words; an issue starts with it as its title."""
    stage: Stage
    fault: Fault
    blame: str
    """One sentence: whose fault it is, and whether the reader can mend it."""
    guessed: bool = False
    """No rule found it: the line only resembles this family's."""


@dataclass(slots=True)
class Environment:
    """Where the failure happened, as far as the paste shows it."""

    driver: str | None = None
    driver_version: str | None = None
    device: str | None = None
    os: str | None = None
    application: str | None = None
    application_version: str | None = None
    options: str | None = None
    status: int | None = None
    status_name: str | None = None


@dataclass(slots=True)
class Device:
    """A device in a clinfo dump. None stands for "not shown"."""

    name: str | None = None
    c_version: str | None = None
    fp64: bool | None = None
    fp16: bool | None = None
    images: bool | None = None
    type: Literal["gpu", "cpu", "accelerator", "custom"] | None = None
    version: str | None = None
    """The OpenCL API version, such as "3.0"."""
    driver_version: str | None = None
    c_versions: list[str] | None = None
    """Every OpenCL C version that an OpenCL 3.0 device lists."""
    extensions: list[str] | None = None
    features: list[str] | None = None
    """The `__opencl_c_*` features."""
    compiler: bool | None = None
    address_bits: int | None = None
    max_work_group_size: int | None = None
    local_memory: int | None = None
    global_memory: int | None = None
    max_allocation: int | None = None


@dataclass(slots=True)
class Platform:
    """A platform in a clinfo dump."""

    name: str | None
    devices: list[Device] = field(default_factory=list)
    version: str | None = None
    vendor: str | None = None
    driver: str | None = None
    cut_short: bool = False
    """The dump ends, or has a gap, before it has shown all of this platform's devices."""


@dataclass(slots=True)
class Diagnosis:
    """All that is read from a report."""

    outcome: Outcome
    findings: list[Finding] = field(default_factory=list)
    fingerprint: str | None = None
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    environment: Environment = field(default_factory=Environment)
    platforms: list[Platform] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    identity: dict[str, str] = field(default_factory=dict)
    """The facts that the fingerprint hashes."""
    terms: list[str] = field(default_factory=list)
    """What the failure is about, free of paths and numbers. Similar failures share terms."""
    next_steps: list[Remedy] = field(default_factory=list)
    """How this reader gets each thing in `missing`."""
    closest: list[str] = field(default_factory=list)
    """With no confident finding: up to three other families that the failure resembles, likeliest first."""
    tentative: bool = False
    """Something failed, but the paste does not show that it was OpenCL."""

    def without_guess(self) -> Diagnosis:
        """What the rules alone found. Grouping, reproduction and the bots go by this."""
        if not (self.findings and self.findings[0].guessed):
            return self
        return replace(self, outcome="unrecognized", findings=[])

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis as plain JSON values."""
        return _fields(self) | {
            "findings": [
                _fields(finding) | {"evidence": _each(finding.evidence), "remedies": _each(finding.remedies)}
                for finding in self.findings
            ],
            "evidence": _each(self.evidence),
            "environment": _fields(self.environment),
            "platforms": [_fields(platform) | {"devices": _each(platform.devices)} for platform in self.platforms],
            "next_steps": _each(self.next_steps),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Diagnosis:
        """The inverse of `to_dict`. Stored diagnoses come back through here, so a new field needs a default."""
        parts: dict[str, Any] = {
            "findings": [
                Finding(**item | _parts(item, evidence=Evidence, remedies=Remedy)) for item in data["findings"]
            ],
            "environment": Environment(**data["environment"]),
            "platforms": [Platform(**item | _parts(item, devices=Device)) for item in data["platforms"]],
        }
        return cls(**data | parts | _parts(data, evidence=Evidence, next_steps=Remedy))


# dataclasses.asdict deep-copies every value, which costs as much as a whole diagnosis.
def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}


def _each(records: list[Any]) -> list[dict[str, Any]]:
    return [_fields(record) for record in records]


def _parts(data: dict[str, Any], **kinds: type) -> dict[str, Any]:
    return {name: [kind(**item) for item in data.get(name, [])] for name, kind in kinds.items()}
