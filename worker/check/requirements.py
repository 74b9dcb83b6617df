"""Finds out which of the extensions that programs require each target lacks."""

import re
from collections.abc import Sequence

from worker.check.builder import Builder, Task
from worker.check.model import Entry, Unit
from worker.model import Program, Target
from worker.plan.probes import extension_probe
from worker.sources.disk import Recipe
from worker.sources.model import Layout


def lacking(builder: Builder, tasks: Sequence[Task]) -> dict[Task, list[str]]:
    """For each task whose target lacks something that its program requires, what that is."""
    probes: dict[tuple[str, str, Target], Task] = {}
    asked = [(task, (name, _version(task), task.target)) for task in tasks for name in task.unit.entry.requires]
    for _, key in asked:
        probes.setdefault(key, _probe(*key))
    results = dict(zip(probes, builder.results("Probing", list(probes.values())), strict=True))
    found: dict[Task, list[str]] = {}
    for task, key in asked:
        if results[key].verdict == "fails":
            found.setdefault(task, []).append(key[0])
    return found


def _version(task: Task) -> str:
    """What a compiler offers depends on the version of OpenCL C."""
    return "".join(re.findall(r"(?<!\S)-cl-std=CL\d\.\d", task.unit.program.options)[-1:])


def _probe(name: str, options: str, target: Target) -> Task:
    """Some compilers define an extension's macro for a device that lacks it, so it is also used, where that can be."""
    use = extension_probe(name, options) or Program("__kernel void cltriage_probe(void) {}\n")
    program = Program(f"#ifndef {name}\n#error no {name}\n#endif\n{use.source}", options)
    return Task(Unit(Entry(name, Recipe()), program, Layout()), target)
