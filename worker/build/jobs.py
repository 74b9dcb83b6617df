"""What each kind of job does with its compiler."""

import time
from collections.abc import Callable
from dataclasses import replace

from app.classifiers import Catalog, diagnose_build, redact, same_failure
from worker import clock
from worker.build import logs
from worker.build.limitations import limitation
from worker.build.pool import Pool
from worker.build.search import Search
from worker.build.session import Session
from worker.model import Compiler, Job, JobResult, Outcome, Program, Progress, Verdict
from worker.sources.places import with_real_places
from worker.sources.staging import StagedCompiler, staged

_MAX_LOG = 64 << 10
_PROGRESS_SECONDS = 0.5
_VERDICTS: dict[str, Verdict] = {"built": "builds", "failed": "fails", "crashed": "crashed", "timeout": "timeout"}


def run(
    job: Job,
    session: Session,
    searchers: Pool,
    seconds: float,
    catalog: Catalog | None,
    progress: Callable[[Progress], None] | None,
) -> JobResult:
    """Do a job. A program that builds costs one build and nothing more."""
    compiler = StagedCompiler(session, job.layout)
    if job.kind == "check":
        checks = _check(job, compiler, clock.now() + seconds)
        return JobResult(
            "builds", checks=checks, complete=not session.interrupted and len(checks) == len(job.candidates)
        )
    outcome = compiler.build(job.program)
    result = _judge(job, outcome, session, catalog)
    if session.broken and result.verdict == "fails":
        return JobResult.unavailable(f"This compiler cannot build even a trivial kernel here.\n{result.log}")
    if job.kind == "reduce" and outcome.state in ("failed", "crashed"):
        search = Search(searchers, session, seconds)
        reduced = _reduce(staged(job.program, job.layout), outcome, search, progress)
        # Reducing a crash means crashing again and again, which cuts nothing short.
        undisturbed = outcome.state == "crashed" or not session.interrupted
        return replace(result, reduced=reduced, complete=search.finished and undisturbed)
    if job.kind == "build" and job.mend and outcome.state == "failed":
        search = Search(searchers, compiler, seconds)
        changes = search.fixes(job.program, outcome, job.layout)
        return replace(result, changes=changes, complete=search.finished and not session.interrupted)
    return replace(result, complete=not session.interrupted)


def _judge(job: Job, outcome: Outcome, session: Session, catalog: Catalog | None) -> JobResult:
    log = logs.clip(outcome.log, _MAX_LOG)
    log = redact(with_real_places(log, job.program.source, job.layout)).encode(errors="replace").decode()
    result, finding = JobResult(_VERDICTS[outcome.state], log, seconds=round(session.seconds, 4)), None
    if outcome.state == "failed":
        log = log if log.strip() else f"clBuildProgram returned {outcome.status} and left no log.\n"
        diagnosis = diagnose_build(log, options=job.program.options, kernel=job.program.source, catalog=catalog)
        finding = diagnosis.findings[0] if diagnosis.findings else None
        same = job.reported is not None and same_failure(job.reported, diagnosis)
        result = replace(result, verdict="reproduced" if same else "fails", log=log)
    reason = limitation(job, outcome, finding, session) if job.kind == "build" else None
    return replace(result, family=finding.family if finding else None, limitation=reason)


def _check(job: Job, compiler: Compiler, deadline: float) -> dict[str, bool]:
    """A candidate that ran out of time is neither proven nor shown to break anything."""
    states = {name: compiler.build(program).state for name, program in job.candidates.items() if clock.now() < deadline}
    return {name: state == "built" for name, state in states.items() if state != "timeout"}


def _reduce(program: Program, failed: Outcome, search: Search, progress: Callable[[Progress], None] | None) -> Program:
    original, told = _size(program), 0.0

    def tell(smallest: Program) -> None:
        nonlocal told
        if progress and time.monotonic() - told >= _PROGRESS_SECONDS:
            told = time.monotonic()
            progress(Progress(search.builds, _size(smallest), original))

    tell(program)
    return search.reduce(program, failed, tell)


def _size(program: Program) -> int:
    return len(program.source.encode(errors="replace"))
