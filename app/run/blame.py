"""Tells the failures that hurt a program from those that it tried on purpose and recovered from."""

import re
from collections.abc import Sequence

from app.classifiers import STATUSES
from app.run.model import Failure, Recording
from app.run.state import KINDS

NO_PLATFORM_OR_DEVICE = (-1, -1001)
_PROFILING_INFO_NOT_AVAILABLE = -7
_TOO_LARGE_A_LAUNCH = (-5, -54, -55)
_WORK = ("LAUNCH", "READ", "MAP")
_MAKERS = {
    -33: ("clGetDeviceIDs",),
    -34: ("clCreateContext",),
    -36: ("clCreateCommandQueue",),
    -38: ("clCreateBuffer", "clCreateSubBuffer", "clCreateImage", "clCreateFromGL"),
    -44: ("clCreateProgram", "clLinkProgram"),
    -45: ("clBuildProgram", "clCompileProgram", "clLinkProgram"),
    -48: ("clCreateKernel",),
    -52: ("clSetKernelArg",),
}
"""The statuses that come of using a thing which these calls, named by their beginnings, failed to make."""


def judge(recording: Recording) -> tuple[list[Failure], list[Failure]]:
    """The failures to blame, the likeliest cause first, and the probes."""
    blamed: list[Failure] = []
    probes: list[Failure] = []
    wanted: set[tuple[str, ...]] = set()
    for failure in reversed(recording.failures):
        missed = {makers for makers in wanted if failure.call.startswith(makers)}
        if missed or _stands(failure, recording):
            blamed.insert(0, failure)
            wanted -= missed
            wanted |= {_MAKERS[failure.status]} if failure.status in _MAKERS else set()
        else:
            probes.insert(0, failure)
    ending = recording.ending
    if not blamed and ending.status and not ending.interrupted and not recording.in_progress:
        # It went on with its other work, but it complained of this failure and then exited with an error.
        unmended = [probe for probe in probes if probe.outcome == "failed" and probe.kind in ("BUILD", "CREATE")]
        blamed = [probe for probe in unmended if mention_of([probe]).search(ending.output)]
        probes = [probe for probe in probes if probe not in blamed]
    # A program that goes on after one failed build and stops after another was only trying the first.
    if blamed and blamed[-1].build:
        blamed.insert(0, blamed.pop())
    return blamed, probes


def mention_of(failures: Sequence[Failure]) -> re.Pattern[str]:
    """Finds where a program prints one of these failures: its call, its status or a line of its log."""
    logged = {line.strip() for each in failures if each.build for line in each.build.log.splitlines()[:200]} - {""}
    signs = [rf"(?<!\w){each.status}\b|{each.call}\b" for each in failures]
    signs += [STATUSES[each.status].name.removeprefix("CL_") for each in failures if each.status in STATUSES]
    return re.compile("|".join([*dict.fromkeys(signs), *map(re.escape, logged)]) or "(?!)")


def _stands(failure: Failure, recording: Recording) -> bool:
    """Whether the program did nothing to make up for a failure."""
    if failure.outcome != "failed":
        return failure.outcome == "ignored"
    later = {call for call, sequence in recording.succeeded.items() if sequence >= failure.sequence}
    worked = any(KINDS[call] in _WORK for call in later)
    ended_well = recording.ending.status == 0 or recording.ending.interrupted
    if failure.status in NO_PLATFORM_OR_DEVICE:
        return not recording.devices and not (ended_well and failure.call in recording.succeeded)
    if failure.kind in ("QUERY", "RELEASE"):
        stopped = not ended_well and all(KINDS[call] in ("QUERY", "RELEASE") for call in later)
        alone = not any(other.kind not in ("QUERY", "RELEASE") for other in recording.failures)
        return failure.status == _PROFILING_INFO_NOT_AVAILABLE or (stopped and alone and not recording.in_progress)
    if failure.kind == "BUILD":
        return not any(call.startswith("clCreateKernel") for call in later)
    if failure.kind == "CREATE" and failure.status not in _MAKERS:
        others = next((makers for makers in _MAKERS.values() if failure.call.startswith(makers)), ())
        return not worked and not any(call.startswith(others) for call in later)
    # A program that tunes itself raises a size until the device refuses, and uses no result of that launch.
    return not (failure.worked_before and failure.status in _TOO_LARGE_A_LAUNCH and ended_well and not worked)
