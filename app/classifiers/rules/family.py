"""A family of failures, as its data file describes it. docs/families.md gives the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from app.classifiers.model import Audience, Confidence, Fault, Missing, Stage
from app.classifiers.text.patterns import Pattern

Subject = Literal["error", "warning", "host", "line", "status"]
Context = Literal["none", "no-rival", "likely", "opencl", "build"]
SYSTEMS = {
    "debian": "Debian, Ubuntu",
    "fedora": "Fedora, RHEL",
    "arch": "Arch",
    "suse": "openSUSE",
    "alpine": "Alpine",
    "nixos": "NixOS",
    "linux": "Linux",
    "macos": "macOS",
    "windows": "Windows",
    "android": "Android",
}
"""The values of the fact `os_family`, with their names."""


@dataclass(slots=True)
class Rule:
    """One way in which a family shows itself."""

    family: str
    on: Subject = "error"
    pattern: Pattern | None = None
    context: Context = "likely"
    confidence: Confidence = "high"
    weight: int = 2
    codes: tuple[int, ...] = ()
    call: Pattern | None = None
    unless_call: Pattern | None = None
    echo: Pattern | None = None
    token: Pattern | None = None
    note: Pattern | None = None
    file: Pattern | None = None
    near: Pattern | None = None
    also: Pattern | None = None
    unless: Pattern | None = None
    unless_paste: Pattern | None = None
    check: str | None = None
    facts: dict[str, str] = field(default_factory=dict)
    summary: tuple[str, ...] = ()
    fault: Fault | None = None
    thin: bool | None = None
    source: str = ""
    """Where it is written: the file, the number of its [[match]] and, of several patterns, which."""
    examples: tuple[str, ...] = ()
    """Those of its [[match]]. At least one of them shows this rule's pattern."""


@dataclass(frozen=True, slots=True)
class Conditions:
    """Tests on a report's facts, each a fact's name and a pattern."""

    when: tuple[tuple[str, Pattern], ...] = ()
    unless: tuple[tuple[str, Pattern], ...] = ()

    def __add__(self, other: "Conditions") -> "Conditions":
        return Conditions(self.when + other.when, self.unless + other.unless)

    def hold(self, facts: Mapping[str, str]) -> bool:
        """Whether every test of `when` passes and none of `unless`. A test on an unknown fact does not pass."""
        for name, pattern in self.when:
            if name not in facts or not _matches(pattern, facts[name]):
                return False
        return not any(name in facts and _matches(pattern, facts[name]) for name, pattern in self.unless)


_matches = lru_cache(maxsize=4096)(Pattern.matches)
"""Facts are short and take few values, and every remedy tests them."""


@dataclass(slots=True)
class RemedyTemplate:
    """A remedy before a report's facts are filled in."""

    title: str
    detail: str
    audience: Audience = "user"
    command: dict[str, str] = field(default_factory=dict)
    """By operating system; the key "any" serves the rest."""
    conditions: Conditions = field(default_factory=Conditions)
    sources: tuple[str, ...] = ()
    listed: bool = True
    """Whether the family's page shows it."""


@dataclass(slots=True)
class Example:
    """A kernel that shows a family, and the same kernel fixed."""

    failing: str
    mended: str
    options: str = ""
    mended_options: str = ""
    targets: tuple[str, ...] = ()
    """The drivers on which it fails, where others build it."""


@dataclass(slots=True)
class Family:
    """A known kind of root cause, with its explanation and remedies."""

    id: str
    title: str
    stage: Stage
    fault: Fault
    explanation: str
    summary: tuple[str, ...]
    headline: tuple[str, ...] = ()
    blame: tuple[str, ...] = ()
    identity: tuple[str, ...] = ()
    thin: bool = False
    general: bool = False
    follows: tuple[str, ...] = ()
    wants: tuple[Missing, ...] = ()
    detect: str | None = None
    enrich: str | None = None
    sample: str = ""
    example: Example | None = None
    rules: list[Rule] = field(default_factory=list)
    templates: list[RemedyTemplate] = field(default_factory=list)

    @property
    def statuses(self) -> tuple[int, ...]:
        """The status codes with which this family comes."""
        own = {code for rule in self.rules for code in rule.codes}
        return tuple(sorted(own | ({-11} if self.stage in ("kernel", "toolchain") else set()), reverse=True))
