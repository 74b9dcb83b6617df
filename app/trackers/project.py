"""A project's own answers, patterns and labels, from its cltriage.yml."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from app.classifiers import Catalog
from app.classifiers.model import Diagnosis, Finding, Remedy
from app.trackers.project_programs import ProgramSpec

PROJECT_FILE = ".github/cltriage.yml"
PROJECT_FILES = (".gitlab/cltriage.yml", PROJECT_FILE)
MAX_FILE_BYTES = 64 << 10
MAX_LOCAL_FILE_BYTES = 4 << 20


class ProjectError(ValueError):
    """A cltriage.yml cannot be used. The message names the file and the field."""


@dataclass(frozen=True)
class Answer:
    """What a project says to a family of failures, or to one bug. Text between backticks is code."""

    title: str
    detail: str = ""
    command: str | None = None
    link: str | None = None
    family: str | None = None
    fingerprint: str | None = None

    def remedy(self) -> Remedy:
        """The answer as a diagnosis shows it."""
        return Remedy(self.title, f"{self.detail} See {self.link}".strip() if self.link else self.detail, self.command)


@dataclass(frozen=True)
class Project:
    """The contents of a cltriage.yml. `Project()` is a project without one."""

    answers: Sequence[Answer] = ()
    families: Sequence[dict[str, object]] = ()
    """Its patterns, shaped like family files."""
    get_log: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """By situation or family."""
    programs: Sequence[ProgramSpec] = ()
    problem: str | None = None
    """Why the file was ignored, if it was."""

    def catalog(self, base: Catalog) -> Catalog:
        """The families to diagnose this project's reports with."""
        return base.extended(list(self.families), "cltriage.yml") if self.families else base

    def answers_for(self, diagnosis: Diagnosis, finding: Finding | None) -> list[Answer]:
        """The answers to this very bug, then those to the family of `finding`."""
        exact = [
            answer for answer in self.answers if answer.fingerprint and answer.fingerprint == diagnosis.fingerprint
        ]
        return exact + [answer for answer in self.answers if finding and answer.family == finding.family]

    def next_steps(self, diagnosis: Diagnosis) -> list[Remedy]:
        """How to get what is missing, with the project's own way to its log in place of the general one."""
        if not self.get_log or "build-log" not in diagnosis.missing:
            return diagnosis.next_steps
        # A diagnosis has one step for each missing thing, in the same order.
        steps = zip(diagnosis.missing, diagnosis.next_steps, strict=False)
        return [Remedy("Paste the build log", self.get_log), *(step for what, step in steps if what != "build-log")]

    def apply(self, diagnosis: Diagnosis) -> Diagnosis:
        """The diagnosis with this project's answers ahead of the general remedies."""
        first = diagnosis.findings[0] if diagnosis.findings else None
        answers = [answer.remedy() for answer in self.answers_for(diagnosis, first)]
        steps = self.next_steps(diagnosis)
        if first is None:
            return replace(diagnosis, next_steps=answers + steps)
        answered = replace(first, remedies=answers + first.remedies)
        return replace(diagnosis, findings=[answered, *diagnosis.findings[1:]], next_steps=steps)
