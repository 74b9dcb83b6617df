"""What each kind of job does with its compiler."""

import time
from collections.abc import Callable
from dataclasses import replace

from app.classifiers import Catalog, diagnose_build, redact, same_failure
from worker.build import logs
from worker.build.session import Session
from worker.fixers import find_fixes
from worker.model import Job, JobResult, Outcome, Program, Progress, Verdict
from worker.reducer import reduce

_MAX_LOG = 64 << 10
_PROGRESS_SECONDS = 0.5
_VERDICTS: dict[str, Verdict] = {"built": "builds", "failed": "fails", "crashed": "crashed", "timeout": "timeout"}


class _Timed:
    """A compiler that stops building when the job's time is up."""

    def __init__(self, session: Session, seconds: float) -> None:
        self._session = session
        self.deadline = time.monotonic() + seconds
        self.builds = 0

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self.deadline

    def build(self, program: Program) -> Outcome:
        if self.expired:
            return Outcome("timeout")
        self.builds += 1
        return self._session.build(program)


def run(
    job: Job, session: Session, seconds: float, catalog: Catalog | None, progress: Callable[[Progress], None] | None
) -> JobResult:
    """Do a job. A program that builds costs one build and nothing more."""
    if job.kind == "check":
        compiler = _Timed(session, seconds)
        result = JobResult("builds", checks=_check(job, compiler))
    else:
        outcome = session.build(job.program)
        compiler = _Timed(session, seconds)
        result = replace(_judge(job, outcome, catalog), seconds=round(session.seconds, 4))
        if session.broken and result.verdict == "fails":
            return JobResult.unavailable(f"This compiler cannot build even a trivial kernel here.\n{result.log}")
        if job.kind == "reduce" and outcome.state in ("failed", "crashed"):
            result = replace(result, reduced=_reduce(job.program, outcome, compiler, progress))
        elif job.kind == "build" and job.mend and outcome.state == "failed":
            result = replace(result, changes=find_fixes(job.program, outcome, compiler, deadline=compiler.deadline))
    return replace(result, complete=not (session.interrupted or (compiler.builds > 0 and compiler.expired)))


def _judge(job: Job, outcome: Outcome, catalog: Catalog | None) -> JobResult:
    log = redact(logs.clip(outcome.log, _MAX_LOG)).encode(errors="replace").decode()
    if outcome.state != "failed":
        return JobResult(_VERDICTS[outcome.state], log)
    log = log if log.strip() else f"clBuildProgram returned {outcome.status} and left no log.\n"
    diagnosis = diagnose_build(log, options=job.program.options, kernel=job.program.source, catalog=catalog)
    same = job.reported is not None and same_failure(job.reported, diagnosis)
    return JobResult(
        "reproduced" if same else "fails", log, diagnosis.findings[0].family if diagnosis.findings else None
    )


def _check(job: Job, compiler: _Timed) -> dict[str, bool]:
    """A candidate that ran out of time is neither proven nor shown to break anything."""
    states = {name: compiler.build(program).state for name, program in job.candidates.items()}
    return {name: state == "built" for name, state in states.items() if state != "timeout"}


def _reduce(
    program: Program, failed: Outcome, compiler: _Timed, progress: Callable[[Progress], None] | None
) -> Program:
    original, told = _size(program), 0.0

    def tell(smallest: Program) -> None:
        nonlocal told
        if progress and time.monotonic() - told >= _PROGRESS_SECONDS:
            told = time.monotonic()
            progress(Progress(compiler.builds, _size(smallest), original))

    tell(program)
    return reduce(program, failed, compiler, progress=tell, deadline=compiler.deadline)


def _size(program: Program) -> int:
    return len(program.source.encode(errors="replace"))
