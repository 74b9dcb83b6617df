"""A whole check: read the programs, build them, compare with the baseline, and search for fixes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from app.classifiers import InputError
from worker.check import baseline
from worker.check.builder import Builder, Task
from worker.check.fixes import Findings, Fixer
from worker.check.model import Checked, Entry, Problem, Unit
from worker.check.problems import problems_of
from worker.check.requirements import lacking
from worker.model import JobResult, Reproduction, Request, Target
from worker.plan.result import assemble
from worker.sources.disk import Reader


def check(
    entries: Sequence[Entry],
    targets: Sequence[Target],
    builder: Builder,
    reader: Reader,
    known: Counter[baseline.Known],
    *,
    fix: bool = True,
) -> list[Checked]:
    """What came of each entry, in order. One whose files cannot be taken does not stop the others."""
    checked: dict[Entry, Checked] = {}
    units = []
    for entry in entries:
        try:
            units.append(Unit(entry, *reader.read(entry.recipe)))
        except InputError as error:
            checked[entry] = Checked(entry, Reproduction.turned_off(str(error)), refusal=str(error))
    wanted = [Task(unit, target) for unit in units for target in targets]
    lacks = lacking(builder, wanted)
    tasks = [task for task in wanted if task not in lacks]
    results = dict(zip(tasks, builder.results("Building", tasks), strict=True))

    by_unit: dict[Unit, dict[Task, JobResult]] = defaultdict(dict)
    for task, result in results.items():
        by_unit[task.unit][task] = result
    faults: dict[Task, Problem] = {}
    for unit in units:
        skipped = {target.id: lacks[Task(unit, target)] for target in targets if Task(unit, target) in lacks}
        reproduction = _reproduction(unit, by_unit[unit], skipped)
        problems = []
        for task, build in zip(by_unit[unit], reproduction.builds, strict=True):
            problems += (own := baseline.marked(problems_of(unit, build), known))
            if fault := next((problem for problem in own if problem.fails_the_check), None):
                faults[task] = fault
        each = Checked(unit.entry, reproduction, problems, skipped)
        checked[unit.entry] = replace(each, gone=baseline.gone(known, each))

    found = Fixer(builder, reader, results, faults).run() if fix else Findings()
    for unit in units:
        shown = checked[unit.entry].reproduction
        shown = replace(shown, fixes=found.fixes[unit], notes=[*shown.notes, *found.notes[unit]])
        checked[unit.entry] = replace(checked[unit.entry], reproduction=shown)
    return [checked[entry] for entry in entries]


def _reproduction(unit: Unit, results: Mapping[Task, JobResult], skipped: Mapping[str, list[str]]) -> Reproduction:
    notes = [f"Skipped on {target}, which lacks {', '.join(names)}." for target, names in skipped.items()]
    if not results:
        summary = "Not built: no target has what it requires."
        return Reproduction("done", summary=summary, notes=notes, options=unit.program.options)
    jobs = [task.job() for task in results]
    request = Request(unit.program, layout=unit.layout)
    shown = assemble(request, jobs, {job.id: result for job, result in zip(jobs, results.values(), strict=True)})
    return replace(shown, notes=[*shown.notes, *notes])
