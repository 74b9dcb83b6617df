"""A check as text for a terminal: each fault once with its place, then the fixes, then the totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from app.classifiers import decode
from app.cli.reproduction_text import show_diff
from app.cli.terminal import Page
from worker.check.builder import Builder
from worker.check.model import Checked, Group, Problem
from worker.check.problems import grouped
from worker.model import Fix
from worker.sources.model import PRELUDE_NAME

_MOST_FAULTS = 100
_LINE_WIDTH = 300


def render(checked: Sequence[Checked], builder: Builder, stream: TextIO) -> str:
    """The text to print on `stream`."""
    page = Page(stream)
    groups = grouped(checked)
    faults = [group for group in groups if group.shown.fails_the_check]
    for group in faults[:_MOST_FAULTS]:
        _fault(page, group)
    if len(faults) > _MOST_FAULTS:
        page.line(f"{len(faults) - _MOST_FAULTS:,} more errors with --json or --sarif.")
    fixes: dict[str, list[Fix]] = {}
    for fix in (fix for each in checked for fix in each.reproduction.fixes):
        fixes.setdefault(fix.diff, []).append(fix)
    for alike in fixes.values():
        _fix(page, alike)
    if remarks := _remarks(checked):
        for remark in remarks:
            page.prose(remark)
        page.line()
    page.prose(_totals(checked), bold=True)
    page.prose(f"{counted(builder.run, 'build')} ran, and {builder.reused:,} had not changed.")
    if fixes:
        page.prose("A proven fix compiles; check that it computes what you meant. --diff FILE saves the fixes.")
    return "\n".join(page.lines)


def counted(number: int, noun: str) -> str:
    """Such as "1 program" or "2 programs"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def with_preludes_placed(checked: Checked, project_file: Path) -> Checked:
    """Errors in a prelude are moved to the project file, at the first line that has the same text."""
    if not any(problem.file == PRELUDE_NAME for problem in checked.problems):
        return checked
    written = decode(project_file.read_bytes()).splitlines()
    prelude = checked.entry.recipe.prelude.splitlines()
    path = project_file.absolute()
    name = (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()

    def placed(problem: Problem) -> Problem:
        wanted = "".join(prelude[(problem.line or 1) - 1 :][:1]).strip()
        line = next((number for number, text in enumerate(written, 1) if wanted in text), None)
        return replace(problem, file=name, line=line, column=None)

    return replace(checked, problems=[placed(each) if each.file == PRELUDE_NAME else each for each in checked.problems])


def _fault(page: Page, group: Group) -> None:
    problem = group.shown
    place = ":".join(map(str, filter(None, (problem.file, problem.line, problem.column))))
    page.line(f"{place}: error: {problem.message}" + (f" [{problem.family}]" if problem.family else ""), bold=True)
    for line in problem.log:
        page.line(f"    {line[:_LINE_WIDTH]}")
    page.prose(group.where, "  ")
    page.line()


def _fix(page: Page, alike: Sequence[Fix]) -> None:
    """One fix, as it stands in each program that it mends."""
    fix = alike[0]
    page.prose(f"Fix: {fix.title}", bold=True)
    proven = ", ".join(dict.fromkeys(target for each in alike for target in each.proven_on))
    failing = ", ".join(dict.fromkeys(target for each in alike for target in each.still_fails))
    others = len(fix.programs) - len(alike)
    shared = f", and does not break the {counted(others, 'other')} that it changes" if others else ""
    still = f" Still fails on {failing}." if failing else ""
    page.prose(f"Mends {counted(len(alike), 'program')} on {proven}{shared}.{still}")
    page.prose(fix.caveat or "")
    page.line()
    show_diff(page, fix)
    page.line()


def _remarks(checked: Sequence[Checked]) -> list[str]:
    """What does not fail the check."""
    limits: dict[tuple[str, str], dict[str, None]] = {}
    notes: dict[str, dict[str, None]] = {}
    for each in checked:
        for problem in each.problems:
            if problem.limitation:
                limits.setdefault((problem.target, problem.limitation), {})[problem.program] = None
        for note in each.reproduction.notes:
            notes.setdefault(note, {})[each.entry.label] = None
    gone = sum(each.gone for each in checked)
    return [
        *(f"{_some(names)}: not built on {target}. {why}" for (target, why), names in limits.items()),
        *(f"{_some(names)}: {note}" for note, names in notes.items()),
        *[f"{counted(gone, 'failure')} of the baseline did not appear. --update-baseline removes them."] * bool(gone),
    ]


def _some(names: dict[str, None]) -> str:
    first, *rest = names
    return f"{first} and {len(rest):,} more" if rest else first


def _totals(checked: Sequence[Checked]) -> str:
    states = Counter(map(_state, checked))
    targets = dict.fromkeys(build.target for each in checked for build in each.reproduction.builds)
    where = f" on {', '.join(targets)}" if targets else ""
    counts = ", ".join(f"{number:,} {state}" for state, number in states.most_common())
    return f"{counted(len(checked), 'program')}{where}: {counts}."


def _state(checked: Checked) -> str:
    if checked.refusal:
        return "refused"
    if any(problem.fails_the_check for problem in checked.problems):
        return "failed"
    if any(problem.known for problem in checked.problems):
        return "failed as the baseline says"
    is_built = any(build.verdict == "builds" for build in checked.reproduction.builds)
    return "passed" if is_built else "not built on any target"
