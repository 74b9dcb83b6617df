"""Runs a check's jobs on every core, but for those whose results are cached."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from worker.build.runner import Runner
from worker.check.cache import Cache
from worker.check.model import Unit
from worker.model import Job, JobResult, Target


class Task(NamedTuple):
    """A program on a target."""

    unit: Unit
    target: Target

    def job(self, *, mend: bool = False) -> Job:
        """The job that builds it and, with `mend`, searches for fixes."""
        queue = self.target.listed or self.target.id
        return Job("build", queue, self.target, self.unit.program, mend=mend, layout=self.unit.layout)


class Step(NamedTuple):
    """A job has ended: the `done`th of the `total` that this stage of the check has to run."""

    stage: str
    done: int
    total: int
    task: Task
    result: JobResult


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Builder:
    """Counts the jobs that it has `run` and those that it has `reused`."""

    def __init__(self, runner: Runner, cache: Cache, threads: int, progress: Callable[[Step], None]) -> None:
        self._runner, self._cache, self._progress = runner, cache, progress
        self.threads = threads
        self.run = 0
        self.reused = 0

    def results(self, stage: str, tasks: Sequence[Task], *, mend: bool = False) -> list[JobResult]:
        """Each task's result. The largest sources go first, so that no core is left with one of them at the end."""
        keys = [self._cache.key(task.job(mend=mend)) for task in tasks]
        results = {key: result for key in keys if (result := self._cache.get(key))}
        waiting = {key: task for key, task in zip(keys, tasks, strict=True) if key not in results}
        self.run += len(waiting)
        self.reused += len(tasks) - len(waiting)
        threads = ThreadPoolExecutor(self.threads)
        try:
            order = sorted(waiting, key=lambda key: -len(waiting[key].unit.program.source))
            running = {threads.submit(self._runner.run, waiting[key].job(mend=mend)): key for key in order}
            for done, future in enumerate(as_completed(running), 1):
                key = running[future]
                results[key] = future.result()
                self._cache.put(key, results[key])
                self._progress(Step(stage, done, len(running), waiting[key], results[key]))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)  # On Ctrl-C, closing the runner ends those under way.
        return [results[key] for key in keys]
