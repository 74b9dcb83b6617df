"""A whole reproduction in one process, without the service's ledger."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from worker.build.runner import Runner
from worker.model import Job, JobResult, Progress, Reproduction, Request, Target
from worker.plan.jobs import follow_ups, plan
from worker.plan.result import assemble

_MAX_THREADS = 8


def reproduce(
    runner: Runner,
    request: Request,
    targets: Sequence[Target] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Reproduction:
    """Run both rounds on `targets`, by default all of the runner's, several at once."""
    if reason := runner.problem():
        return Reproduction.turned_off(reason)
    jobs: list[Job] = []
    results: dict[str, JobResult] = {}
    waiting = plan(request, runner.targets() if targets is None else targets)
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        while waiting:
            jobs += waiting
            ended = threads.map(lambda job: runner.run(job, progress), waiting)
            results |= zip((job.id for job in waiting), ended, strict=True)
            waiting = follow_ups(request, jobs, results)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # On Ctrl-C, closing the runner ends those under way.
    return assemble(request, jobs, results)
