"""Reproduces a failed build, on the program's own driver first, and chooses the fix that `--fix` may put in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.classifiers import Catalog, diagnose_build
from app.classifiers.parse.drivers import driver_of_platform
from app.run.files import source_file
from app.run.model import Build, Device, Files
from app.run.patches import Patch
from app.run.unsafe import objection
from worker.build.runner import Runner
from worker.local import reproduce
from worker.model import Job, Program, Reproduction, Request, Target
from worker.plan.jobs import prepare
from worker.settings import WorkerSettings
from worker.sources.model import GivenFile, Part

_LARGE = 256 << 10
"""A program with more characters takes so long to build that only its own driver is tried."""


@dataclass(frozen=True, slots=True)
class Repair:
    """What came of one failed build."""

    reproduction: Reproduction | None
    patch: Patch | None = None
    obstacle: str | None = None
    """Why there is no patch, as a sentence."""


def repair(
    build: Build, settings: WorkerSettings, catalog: Catalog, known: Sequence[Patch], *, everywhere: bool
) -> Repair:
    """A `known` fix of a shared header is tried before any search. With `everywhere`, other compilers build too."""
    if len(build.units) > 1:
        return Repair(None, obstacle="A link of several programs is not reproduced.")
    unit = build.units[0] if build.units else build
    if unit.files is None or build.device is None:
        return Repair(None, obstacle="The program was loaded as a binary, so there is no source to build.")
    if unit.files.problem:
        return Repair(None, obstacle=f"The program could not be read. {unit.files.problem}")
    program, link = unit.files.program, build.call != "clCompileProgram"
    small = len(program.source) + sum(map(len, program.headers.values())) < _LARGE
    with Runner(settings, catalog=catalog, drivers=filter(None, [build.device.library]), link=link) as runner:
        targets = [target for target in runner.targets() if link or not (target.emulated or target.architecture)]
        own = _own_target(build.device, targets)
        others = [target for target in targets if target != own and (own is None or (everywhere and small))]
        request = _request(build, unit, unit.files, build.device, catalog)
        for patch in {patch.diff: patch for patch in known}.values():
            if own and (patched := patch.shared_with(unit, program)):
                job = Job("build", own.id, own, patched, mend=False, layout=request.layout)
                if runner.run(job).verdict == "builds":
                    return Repair(None, replace(patch, program=unit.original or ""))
        reproduction = reproduce(runner, request, [own, *others] if own else others)
    return _choose(reproduction, unit, program, build.device, own)


def _choose(reproduction: Reproduction, unit: Build, program: Program, device: Device, own: Target | None) -> Repair:
    if reproduction.off or own is None:
        unusable = f"The program's own driver, `{device.library}`, cannot be used in the sandbox."
        return Repair(reproduction, obstacle=reproduction.off or unusable)
    if reproduction.builds[0].verdict == "builds":
        return Repair(reproduction, obstacle="The same driver builds this program outside the application.")
    objections = []
    for fix in (fix for fix in reproduction.fixes if own.id in fix.proven_on):
        if not (why := objection(program, fix)):
            return Repair(reproduction, Patch.of(fix, unit, program, device))
        objections.append(f"The fix “{fix.title}” builds, but is not put in, because {why}.")
    return Repair(reproduction, obstacle=next(iter(objections), "No fix was proven on the program's own driver."))


def _own_target(device: Device, targets: Sequence[Target]) -> Target | None:
    """The same version of the driver, and the same device or, as on PoCL's CPU devices, its only one."""
    same = [target for target in targets if target.build.startswith(f"{device.driver_version} ")]
    by_name = next((target for target in same if target.detail == device.name), None)
    return by_name or next((target for target in same if target.driver == "pocl" and device.type & 2), None)


def _request(build: Build, unit: Build, files: Files, device: Device, catalog: Catalog) -> Request:
    program, layout = files.program, files.layout
    reported = diagnose_build(build.log, options=program.options, kernel=program.source, catalog=catalog)
    request = prepare(reported, kernel=" ") or Request(program)
    if name := source_file(unit):
        layout = replace(layout, parts=[Part(GivenFile(name), len(program.source))])
    # The log alone only hints at the driver, and Mesa's two print the same.
    driver = driver_of_platform(device.platform, device.platform_version, [device.name, device.driver_version])
    return replace(request, program=program, layout=layout, driver=driver, driver_version=device.driver_version)
