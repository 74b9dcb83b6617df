"""Finds fixes for a project's faults, and proves each on every program and variant that shares a changed file."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from app.classifiers import InputError
from worker.check.builder import Builder, Task
from worker.check.model import Problem, Unit
from worker.model import Change, Fix, JobResult
from worker.sources.changes import changed_files
from worker.sources.disk import Reader
from worker.sources.model import PRELUDE_NAME
from worker.syntax.options import split_options

_SEARCHES_A_PLACE = 3

Place = tuple[str, int | str | None]


@dataclass(slots=True)
class Findings:
    """The fixes that hold, and a sentence for each change that was rejected."""

    fixes: dict[Unit, list[Fix]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[Unit, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))


class Fixer:
    """`before` is how every task ended. `faults` has the first new fault of those that need a fix."""

    def __init__(
        self, builder: Builder, reader: Reader, before: Mapping[Task, JobResult], faults: Mapping[Task, Problem]
    ) -> None:
        self._builder, self._reader, self._before = builder, reader, before
        self._places = {task: _place(fault) for task, fault in faults.items() if before[task].verdict == "fails"}
        self._open = set(self._places)
        self._judged: set[str] = set()
        self._found = Findings()

    def run(self) -> Findings:
        """A fault in a shared header fails many builds. The search runs on one, and on others only if they need it."""
        searched = Counter[Place]()
        # By size and name, not by speed, so that the same search is chosen, and found in the cache, each time.
        waiting = sorted(self._places, key=lambda task: (task.target.emulated, len(task.unit.program.source)))
        while waiting := [t for t in waiting if t in self._open and searched[self._places[t]] < _SEARCHES_A_PLACE]:
            chosen = list({self._places[task]: task for task in reversed(waiting)}.values())
            searched.update(self._places[task] for task in chosen)
            for task, result in zip(chosen, self._builder.results("Fixing", chosen, mend=True), strict=True):
                for change in result.changes:  # The best come first, and the smallest of those alike.
                    if task in self._open and change.diff not in self._judged:
                        self._judged.add(change.diff)
                        self._prove(task, change)
            waiting = [task for task in waiting if task not in chosen]
        return self._found

    def _prove(self, origin: Task, change: Change) -> None:
        try:
            changed = dict(self._affected(origin, change))
        except InputError:
            return
        tasks = [task for task in self._before if task.unit in changed and self._before[task].verdict != "unavailable"]
        results = self._builder.results("Proving", [Task(changed[task.unit], task.target) for task in tasks])
        builds = {task: result.verdict == "builds" for task, result in zip(tasks, results, strict=True)}
        if broken := next((t for t in tasks if self._before[t].verdict == "builds" and not builds[t]), None):
            where = f"{broken.unit.entry.label} on {broken.target.id}"
            self._found.notes[origin.unit][f"This change was rejected, since it breaks {where}: {change.title}."] = None
            return
        if not builds[origin]:
            return
        for unit in dict.fromkeys(task.unit for task in tasks if builds[task] and task in self._open):
            failed = [task for task in tasks if task.unit is unit and self._before[task].verdict != "builds"]
            program = changed[unit].program
            fix = Fix(
                title=change.title,
                kernel=program.source,
                options=program.options,
                diff=change.diff,
                diff_base64=change.diff_base64,
                proven_on=[task.target.id for task in failed if builds[task]],
                still_fails=[task.target.id for task in failed if not builds[task]],
                caveat=change.caveat,
                families=change.families,
                headers={
                    name: text for name, text in program.headers.items() if text != unit.program.headers.get(name)
                },
                programs=[each.entry.label for each in changed],
            )
            self._found.fixes[unit].append(fix)
        self._open -= {task for task in tasks if builds[task]}

    def _affected(self, origin: Task, change: Change) -> Iterator[tuple[Unit, Unit]]:
        """Each program that the change alters, before and after. Its own entry's variants share options and prelude."""
        own = origin.unit
        texts = {each.file.name: each.new for each in changed_files(own.program, change.program, own.layout)}
        prelude = texts.pop(PRELUDE_NAME, own.entry.recipe.prelude)
        reader = self._reader.with_texts(texts)
        alike = {task.unit for task, place in self._places.items() if place == self._places[origin]}
        for unit in dict.fromkeys(task.unit for task in self._before):
            if unit.files & texts.keys() or unit.entry.name == own.entry.name or unit in alike:
                recipe = unit.entry.recipe
                recipe = replace(
                    recipe,
                    options=carried_over(own.program.options, change.program.options, recipe.options),
                    prelude=prelude if recipe.prelude == own.entry.recipe.prelude else recipe.prelude,
                )
                yield unit, Unit(unit.entry, *reader.read(recipe))


def carried_over(old: str, new: str, other: str) -> str:
    """Another program's options, changed as `old` was to `new`. A renamed macro keeps the value that it has there."""
    if other == old or old == new:
        return new if other == old else other
    was, now = split_options(old), split_options(new)
    replaced: dict[str, list[str]] = {}
    renamed: dict[str, str] = {}
    added: list[str] = []
    matcher = difflib.SequenceMatcher(None, [each.text for each in was], [each.text for each in now], autojunk=False)
    for kind, i1, i2, j1, j2 in matcher.get_opcodes():
        if kind == "replace" and i2 - i1 == j2 - j1:
            for before, after in zip(was[i1:i2], now[j1:j2], strict=True):
                replaced[before.text] = [after.text]
                renamed |= {before.macro: after.macro} if before.macro and after.macro else {}
        elif kind != "equal":
            replaced |= {each.text: [] for each in was[i1:i2]}
            added += [each.text for each in now[j1:j2]]
    words = []
    for option in split_options(other):
        name = option.macro or ""
        plain = "-D" + option.text[2:].replace(name, renamed[name], 1) if name in renamed else option.text
        words += replaced.get(option.text, [plain])
    return " ".join([*words, *(each for each in added if each not in words)])


def _place(fault: Problem) -> Place:
    return (fault.file, fault.line) if fault.line else ("", fault.message)
