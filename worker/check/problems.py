"""Reads the errors out of a failed build."""

from collections.abc import Iterable
from dataclasses import replace

from app.classifiers import redact
from app.classifiers.parse.messages import Message
from worker.check.model import Checked, Group, Problem, Unit
from worker.model import Build
from worker.sources.places import messages_about

_LONGEST = 500
_LOG_LINES = 8


def problems_of(unit: Unit, build: Build) -> list[Problem]:
    """One for each error, and at least one unless the program was built or the compiler could not be run."""
    if build.verdict in ("builds", "unavailable"):
        return []
    names = {redact(name): name for name in unit.files} | {name: name for name in unit.files}
    lines = build.log.rstrip().splitlines()
    errors = [
        each for each in messages_about(build.log, names) if each.severity == "error" and build.verdict == "fails"
    ]
    last = "".join(lines[-1:]) or build.verdict
    whole = Problem(
        program=unit.entry.label,
        target=build.target,
        family=build.family,
        message=last[:_LONGEST],
        file=unit.layout.parts[-1].file.name,
        limitation=build.limitation,
        log=tuple(lines[-_LOG_LINES:-1]),
    )
    placed = [
        replace(
            whole,
            message=error.text[:_LONGEST],
            file=names[place.file or ""],
            line=place.line,
            column=place.column,
            log=_explanation(error, lines),
        )
        for error in errors
        if (place := _place(error, names))
    ]
    return placed or [replace(whole, message=error.text[:_LONGEST], log=()) for error in errors] or [whole]


def _explanation(error: Message, lines: list[str]) -> tuple[str, ...]:
    """The lines after an error that belong to it and to its notes."""
    last = (error.notes or [error])[-1]
    return tuple(lines[error.at : last.at + max(last.last - last.index, 0)][:_LOG_LINES])


def _place(error: Message, names: dict[str, str]) -> Message | None:
    """The error itself or, if that lies in the driver's own headers, its first note in the project's files."""
    return next((each for each in (error, *error.notes) if each.line and each.file in names), None)


def grouped(checked: Iterable[Checked]) -> list[Group]:
    """The problems by place, so that a fault in a shared header is told once. Faults that are new come first."""
    groups: dict[tuple[object, ...], Group] = {}
    for each in checked:
        for problem in each.problems:
            key = (problem.limitation, problem.known, problem.file, problem.line or problem.message)
            group = groups.setdefault(key, Group(problem))
            if problem.log and not group.shown.log:  # Some compilers quote the source line, and some do not.
                group.shown = problem
            group.programs[problem.program] = group.targets[problem.target] = None
            group.fixes |= {fix.title: None for fix in each.reproduction.fixes if problem.target in fix.proven_on}
    return sorted(groups.values(), key=lambda group: not group.shown.fails_the_check)
