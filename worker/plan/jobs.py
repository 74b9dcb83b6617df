"""Decides which jobs a reproduction needs. Pure, so the CLI and the service's ledger share it.

A reproduction is `prepare`, then the jobs of `plan`, then those of `follow_ups`; `worker.plan.result.assemble`
shows it at any point. Results are kept by `Job.id`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from app.classifiers.model import Diagnosis, Platform
from worker.model import DEVICE_TARGET, Change, Job, JobResult, Program, Request, Target, slug
from worker.plan.cards import cards_in
from worker.plan.extract import extract
from worker.plan.probes import probe
from worker.sources.model import SOURCE, GivenFile
from worker.sources.uploads import uploaded

MAX_DEVICES = 6
MAX_CHANGES = 8
_WORTH_REDUCING = ("reproduced", "fails", "crashed")


def prepare(
    diagnosis: Diagnosis,
    *,
    text: str = "",
    kernel: str | None = None,
    options: str | None = None,
    headers: Mapping[str, str] | None = None,
    files: Mapping[str, GivenFile] | None = None,
    reduce: bool = False,
) -> Request | None:
    """What to build for a report, or None if it holds neither a kernel nor enough for a probe.

    `diagnosis` is that of the paste `text` alone. With `options` None, the log's are used. `files`
    says how the kernel (under `SOURCE`) and the headers were named and saved.
    """
    used = (diagnosis.environment.options or "") if options is None else options
    request = Request(
        program=Program("", used, dict(headers or {})),
        reported=_failure(diagnosis),
        driver=diagnosis.environment.driver,
        platforms=diagnosis.platforms,
        reduce=reduce,
        driver_version=diagnosis.environment.driver_version,
    )
    if kernel:
        program, layout = uploaded(replace(request.program, source=kernel), files or {})
        request = replace(request, program=program, layout=layout)
    elif printed := extract(text):
        program, layout = uploaded(replace(request.program, source=printed), {**(files or {}), SOURCE: GivenFile()})
        request = replace(request, program=program, layout=layout, origin="log")
    elif made := probe(replace(diagnosis, environment=replace(diagnosis.environment, options=used or None))):
        request = replace(request, program=made, origin="probe", reduce=False)
    else:
        return None
    devices = [device.name for platform in diagnosis.platforms for device in platform.devices]
    return replace(request, cards=cards_in([diagnosis.environment.device, *devices, text]))


def plan(request: Request, targets: Sequence[Target]) -> list[Job]:
    """The first round: one build on each target, and on each device that the report's clinfo shows."""
    jobs = []
    for target in targets:
        queue, mend = target.listed or target.id, request.origin != "probe"
        job = Job("build", queue, target, request.program, request.reported, mend=mend, layout=request.layout)
        jobs += _device_jobs(job, request.platforms) if target.id == DEVICE_TARGET else [_for_card(job, request)]
    return list({job.id: job for job in jobs}.values())


def follow_ups(request: Request, jobs: Sequence[Job], results: Mapping[str, JobResult]) -> list[Job]:
    """The second round's jobs that `jobs` lacks: none until the first round has ended.

    Each fix is tried on the targets that did not find it, and a reduction goes to the fastest target that fails.
    """
    builds = [job for job in jobs if job.kind == "build"]
    if any(job.id not in results for job in builds):
        return []
    found = changes(builds, results)
    wanted = [check for job in builds if (check := _check(job, results[job.id], found))]
    if request.reduce and not any(job.kind == "reduce" for job in jobs):
        wanted += _reduction(builds, results)
    known = {job.id for job in jobs}
    return [job for job in wanted if job.id not in known]


def changes(builds: Sequence[Job], results: Mapping[str, JobResult]) -> dict[str, Change]:
    """The distinct fixes that the first round has found so far, by id; those for the reported failure first."""
    ended = sorted((results[job.id] for job in builds if job.id in results), key=lambda r: r.verdict != "reproduced")
    found: dict[str, Change] = {}
    for change in (change for result in ended for change in result.changes):
        if len(found) < MAX_CHANGES:
            found.setdefault(change.id, change)
    return found


def _failure(diagnosis: Diagnosis) -> Diagnosis | None:
    """The reported failure, stripped of all that differs between two reports of it, so that they share results."""
    diagnosis = diagnosis.without_guess()
    first = diagnosis.findings[0] if diagnosis.findings else None
    if first and (first.stage not in ("kernel", "toolchain") or first.family == "build-log-missing"):
        return None
    if not first and not diagnosis.fingerprint:
        return None
    findings = [replace(first, summary="", blame="", evidence=[], remedies=[])] if first else []
    return Diagnosis(diagnosis.outcome, findings, diagnosis.fingerprint, identity=diagnosis.identity)


def _for_card(job: Job, request: Request) -> Job:
    """A vendor's compiler builds for the card that the report names, if it knows it and no other was asked for."""
    target = job.target
    card = next((card for card in request.cards if card.driver == target.driver), None)
    if target.architectures:
        known = card is not None and card.architecture in target.architectures
        target = target.for_architecture(card.architecture if card and known else target.architecture)
    own = card is not None and card.architecture == target.architecture and request.driver in (None, target.driver)
    return replace(job, target=target, own_device=own)


def _device_jobs(job: Job, platforms: Sequence[Platform]) -> list[Job]:
    """A job for each distinct device whose extensions the clinfo shows: without them there is nothing to emulate."""
    jobs: dict[str, Job] = {}
    for platform in platforms:
        for device in platform.devices:
            if device.extensions is None or device.compiler is False:
                continue
            name = " ".join((device.name or f"{platform.name or 'Unnamed'} device").split())[:80]
            target = replace(
                job.target,
                id=f"device-{slug(name)}",
                driver=platform.driver or "other",
                name=name,
                detail=f"{job.target.detail} on {platform.name}"[:200] if platform.name else job.target.detail,
            )
            alone = replace(platform, devices=[device])
            if target.id in jobs and jobs[target.id].target.driver != target.driver:
                target = replace(target, id=f"{target.id}-{target.driver}")
            jobs.setdefault(target.id, replace(job, target=target, platform=alone, own_device=True))
    return list(jobs.values())[:MAX_DEVICES]


def _check(build: Job, result: JobResult, found: Mapping[str, Change]) -> Job | None:
    own = {change.id for change in result.changes}
    candidates = {name: change.program for name, change in found.items() if name not in own}
    if not candidates or result.verdict in ("unavailable", "timeout"):
        return None
    return replace(build, kind="check", program=Program(""), reported=None, candidates=candidates)


def _reduction(builds: Sequence[Job], results: Mapping[str, JobResult]) -> list[Job]:
    """The job for the fastest target that shows the reported failure or, if none does, any failure."""
    failing = [job for job in builds if results[job.id].verdict in _WORTH_REDUCING]
    failing.sort(key=lambda job: _reduction_order(results[job.id]))
    return [replace(job, kind="reduce") for job in failing[:1]]


def _reduction_order(result: JobResult) -> tuple[bool, bool, int, float]:
    reported = result.verdict == "reproduced"
    return not reported, bool(result.limitation), _WORTH_REDUCING.index(result.verdict), result.seconds
