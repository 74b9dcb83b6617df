"""Reads the errors out of a failed build."""

from collections.abc import Iterable

from app.classifiers import compiler_messages, redact
from app.classifiers.parse.messages import Message
from worker.check.model import Checked, Group, Problem, Unit
from worker.model import Build

_LONGEST = 500


def problems_of(unit: Unit, build: Build) -> list[Problem]:
    """One for each error, and at least one unless the program was built or the compiler could not be run."""
    if build.verdict in ("builds", "unavailable"):
        return []
    names = {redact(name): name for name in unit.files} | {name: name for name in unit.files}
    errors = [message for message in compiler_messages(build.log) if message.severity == "error"]
    placed = [(error, place) for error in errors if (place := _place(error, names))]
    shared = (unit.entry.label, build.target, build.family)
    if placed and build.verdict == "fails":
        return [
            Problem(*shared, error.text[:_LONGEST], names[place.file or ""], place.line, place.column, build.limitation)
            for error, place in placed
        ]
    texts = [error.text for error in errors if build.verdict == "fails"] or build.log.strip().splitlines()[-1:]
    file = unit.layout.parts[-1].file.name
    return [Problem(*shared, text[:_LONGEST], file, limitation=build.limitation) for text in texts or [build.verdict]]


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
            group.programs[problem.program] = group.targets[problem.target] = None
            group.fixes |= {fix.title: None for fix in each.reproduction.fixes if problem.target in fix.proven_on}
    return sorted(groups.values(), key=lambda group: not group.first.fails_the_check)
