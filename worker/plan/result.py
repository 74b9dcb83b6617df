"""Makes a reproduction of the results so far. Pure, like `worker.plan.jobs`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from worker.build import allowed_options
from worker.model import Build, Change, Fix, Job, JobResult, Progress, Reproduction, Request
from worker.plan import summary
from worker.plan.jobs import changes, follow_ups


def assemble(
    request: Request,
    jobs: Sequence[Job],
    results: Mapping[str, JobResult],
    *,
    started: bool = False,
    progress: Progress | None = None,
) -> Reproduction:
    """What a reader sees now. `started` says that a job is being worked on; `progress` is the reduction's latest."""
    first = [job for job in jobs if job.kind == "build"]
    if not first:
        return Reproduction.turned_off("No compiler is available for it.")
    builds = [_build(job, results[job.id]) for job in first if job.id in results]
    pending = [job.target for job in first if job.id not in results]
    left = [job for job in (*jobs, *follow_ups(request, jobs, results)) if job.id not in results]
    shown = Reproduction(
        state="running" if results or started else "queued",
        builds=builds,
        fixes=_fixes(first, results),
        probe=request.origin == "probe",
        summary=_waiting(len(builds), len(first), started) if pending else summary.summary(request, builds),
        untested=None if pending else summary.untested(request, builds),
        notes=summary.notes(request, [job.target for job in first]),
        options=request.program.options,
        probe_source=request.program.source if request.origin == "probe" else None,
        pending=pending,
        missing_headers=summary.missing_headers(builds),
    )
    if not left:
        shown = replace(shown, state="done" if any(build.verdict != "unavailable" for build in builds) else "failed")
    if not request.reduce:
        return shown
    if pending or any(job.kind == "reduce" for job in left):
        size = len(request.program.source.encode(errors="replace"))
        return replace(shown, progress=progress or Progress(0, size, size))
    return _with_reduction(shown, jobs, results)


def deciding_build(reproduction: Reproduction, driver: str | None = None) -> Build | None:
    """The build whose log explains a report whose paste shows no cause. `driver` is the reporter's, if known.

    A failure on some other vendor's compiler alone says nothing about theirs, so it does not decide. Nor does a
    target's own limit, or a build that lacked an option.
    """
    failing = [build for build in reproduction.builds if build.verdict in ("reproduced", "fails")]
    failing = [build for build in failing if not (build.limitation or build.withheld)]
    if reproduction.probe or reproduction.pending:
        return None
    if theirs := [build for build in failing if build.driver == driver]:
        failing = theirs
    elif driver and any(build.verdict == "builds" for build in reproduction.builds):
        return None
    counts = Counter(build.family for build in failing if build.family)
    return max(failing, key=lambda build: (counts[build.family or ""], not build.emulated), default=None)


def _build(job: Job, result: JobResult) -> Build:
    target = job.target
    return Build(
        target=target.id,
        driver=target.driver,
        emulated=target.emulated,
        log=result.log,
        family=result.family,
        verdict=result.verdict,
        name=target.name,
        detail=target.detail,
        limitation=result.limitation,
        withheld=result.verdict == "fails" and allowed_options.check(job.program.options).may_change_verdict,
    )


def _waiting(ended: int, total: int, started: bool) -> str:
    if ended or started:
        return f"Building: {ended} of {total} {'compiler has' if total == 1 else 'compilers have'} answered."
    return "Waiting for a compiler."


def _fixes(first: Sequence[Job], results: Mapping[str, JobResult]) -> list[Fix]:
    """The best first: those that mend the reported failure, then those that cost least."""
    ended = [job for job in first if job.id in results]
    reproducing = {job.target.id for job in ended if results[job.id].verdict == "reproduced"}
    own = {job.id: {change.id for change in results[job.id].changes} for job in ended}
    fixes = []
    for name, change in changes(first, results).items():
        after = {job.id: True if name in own[job.id] else _checked(job, name, results) for job in ended}
        fix = _fix(change, [(job.target.id, results[job.id], after[job.id]) for job in ended])
        slow = [job.target.id for job in ended if after[job.id] is None and _timed_out(job, results)]
        fixes.append(replace(fix, timed_out=slow))
    fixes.sort(key=lambda fix: (not reproducing.intersection(fix.proven_on), *_cost(fix)))
    kept: list[Fix] = []
    for fix in fixes:
        if not any(_covers(better, fix) for better in kept):
            kept.append(fix)
    return kept


def _cost(fix: Fix) -> tuple[int, ...]:
    """A fix that also narrows `double` for one target builds on more of them, but is not the one to try first."""
    return len(fix.breaks), len(fix.families), fix.caveat is not None, -len(fix.proven_on)


def _checked(build: Job, name: str, results: Mapping[str, JobResult]) -> bool | None:
    """Whether a fix built on this job's target in the second round; None if it was not tried."""
    check = results.get(replace(build, kind="check").id)
    return check.checks.get(name) if check else None


def _timed_out(build: Job, results: Mapping[str, JobResult]) -> bool:
    """For a fix with no verdict on this target: whether time ran out, in the first round or in the second."""
    check = results.get(replace(build, kind="check").id)
    return results[build.id].verdict == "timeout" or (check is not None and check.verdict == "builds")


def _fix(change: Change, trials: Sequence[tuple[str, JobResult, bool | None]]) -> Fix:
    def where(built_before: bool, built_after: bool) -> list[str]:
        return [
            target
            for target, before, after in trials
            if (before.verdict == "builds") == built_before and after is built_after
        ]

    program = change.program
    return Fix(
        title=change.title,
        kernel=program.source,
        options=program.options,
        diff=change.diff,
        diff_base64=change.diff_base64,
        proven_on=where(False, True),
        breaks=where(True, False),
        still_fails=where(False, False),
        caveat=change.caveat,
        families=change.families,
        headers={name: program.headers[name] for name in change.headers},
    )


def _covers(better: Fix, other: Fix) -> bool:
    """Whether `other` is only another target's version of the same change, and does no more."""
    return (
        better.title == other.title
        and set(other.proven_on) <= set(better.proven_on)
        and set(better.breaks) <= set(other.breaks)
    )


def _with_reduction(shown: Reproduction, jobs: Sequence[Job], results: Mapping[str, JobResult]) -> Reproduction:
    job = next((job for job in jobs if job.kind == "reduce"), None)
    if job is None:
        return replace(shown, notes=[*shown.notes, "Nothing was reduced, since no compiler rejects the kernel."])
    result = results[job.id]
    if result.reduced is None:
        reason = result.log if result.verdict == "unavailable" else "The failure did not come again."
        return replace(shown, notes=[*shown.notes, f"The kernel could not be reduced. {reason}"])
    cut_short = [] if result.complete else ["The reduction stopped at a limit, so a smaller kernel may fail too."]
    return replace(
        shown,
        reduced=result.reduced.source,
        reduced_options=result.reduced.options,
        reduced_headers=dict(result.reduced.headers),
        reduced_on=job.target.id,
        reduction_complete=result.complete,
        notes=[*shown.notes, *cut_short],
    )
