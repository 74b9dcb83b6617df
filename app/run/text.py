"""A recording as plain, redacted text, for people and for the classifiers."""

import contextlib
import platform
import signal
from collections.abc import Iterator, Sequence

from app import __version__
from app.classifiers import STATUSES, redact
from app.run.blame import mention_of
from app.run.model import Build, Device, Failure, Recording
from app.run.quote import quoted
from app.run.reasons import reason

_MOST_FAILURES = 12
_MOST_LOG_LINES = 120
_FIRST_LINES, _LAST_LINES = 10, 60
_LONGEST_LINE = 4000
_CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP")
_TYPES = {2: "CPU", 4: "GPU", 8: "Accelerator"}


def render(recording: Recording, blamed: Sequence[Failure], probes: Sequence[Failure]) -> str:
    """The text. Probes are named without their statuses, so that nobody takes one for the cause."""
    used = next((failure.device for failure in blamed if failure.device), None)
    devices = [used] if used else recording.devices
    sections = [
        [f"cltriage run {__version__}", f"Program: {recording.program}", f"System: {_system()}"],
        *(_device(device) for device in devices),
        _overview(recording, blamed, probes),
        *(_failure(failure, recording) for failure in blamed[:_MOST_FAILURES]),
        ["Oclgrind reported:", *_excerpt(recording.oclgrind, _MOST_LOG_LINES, 0)] if recording.oclgrind else [],
        _ending(recording),
        _output(recording, probes) if recording.unwatched or recording.ending.status or blamed else [],
        recording.machine.splitlines(),
    ]
    text = "\n\n".join(filter(None, ("\n".join(section) for section in sections)))
    return redact(text.encode(errors="replace").decode().replace("\0", "")) + "\n"


def crash_signal(status: int) -> str | None:
    """The name of the signal, if an exit status is that of a crash."""
    return next((name for name in _CRASHES if getattr(signal, name, None) == status - 128), None)


def _system() -> str:
    with contextlib.suppress(OSError):
        return f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {platform.machine()}"
    return platform.platform(terse=True)


def _device(device: Device) -> Iterator[str]:
    """In clinfo's words."""
    rows = {
        "Platform Name": device.platform,
        "Platform Version": device.platform_version,
        "Device Name": device.name,
        "Device Type": ", ".join(name for bit, name in _TYPES.items() if device.type & bit),
        "Device Version": device.version,
        "Driver Version": device.driver_version,
        "Device OpenCL C Version": device.c_version,
        "Device OpenCL C all versions": " ".join(f"OpenCL C {version}.0" for version in device.c_versions),
        "Device OpenCL C features": " ".join(device.features),
        "Compiler Available": "Yes" if device.compiler else "No",
        "Image support": "Yes" if device.images else "No",
        "Address bits": device.address_bits,
        "Max work group size": device.max_work_group_size,
        "Global memory size": device.global_memory,
        "Max memory allocation": device.max_allocation,
        "Local memory size": device.local_memory,
        "Device Extensions": " ".join(device.extensions.split()),
    }
    return (f"  {label:<32}{value}" for label, value in rows.items() if value)


def _overview(recording: Recording, blamed: Sequence[Failure], probes: Sequence[Failure]) -> Iterator[str]:
    if recording.unwatched:
        yield "Not watched: there is only the program's output and exit status."
        return
    yield f"Builds, compiles and links: {recording.build_count}"
    if probes:
        yield f"Tried, and then did without: {', '.join(dict.fromkeys(probe.call for probe in probes))}"
    status = recording.ending.status
    if not (blamed or recording.oclgrind or crash_signal(status) or (status and recording.in_progress)):
        yield "Every OpenCL call that the program relied on returned CL_SUCCESS."


def _failure(failure: Failure, recording: Recording) -> Iterator[str]:
    """`app.classifiers.rules.checks.recording` reads the first line."""
    name = STATUSES[failure.status].name if failure.status in STATUSES else "a vendor's own status"
    kernel = failure.arguments.get("kernel", "NULL")
    subject = f" for kernel '{kernel}'" if kernel != "NULL" else ""
    why = reason(failure)
    yield f"{failure.call} failed with {name} ({failure.status}){subject}{f': {why}' if why else ''}."
    if given := ", ".join(f"{key} {value}" for key, value in failure.arguments.items() if key != "kernel"):
        yield f"  * Arguments: {given}"
    if failure.count > 1:
        yield f"  * This happened {failure.count:,} times."
    if failure.outcome == "ignored" or (failure.kind == "LAUNCH" and recording.ending.status == 0):
        yield "  * The kernel did not run, and the program went on."
    if failure.build:
        yield from _build(failure.build)


def _build(build: Build) -> Iterator[str]:
    for unit in build.units or [build]:
        if unit.source is not None:
            headers = list(unit.files.program.headers) if unit.files else []
            included = f", including {', '.join(name.rpartition('/')[2] for name in headers[:20])}" if headers else ""
            yield f"  * Source: {len(unit.source.splitlines()):,} lines{included}"
        if unit.options.strip():
            yield f"  * Build options: {' '.join(unit.options.split())}"
    if build.status is not None:
        yield "Build log:"
        lines = _from_first_error(build.log)
        yield from (quoted(lines, build.files) if build.files else lines) or ["(empty)"]


def _from_first_error(log: str) -> list[str]:
    """A log can have any number of warnings before its first error."""
    lines = log.splitlines()
    first = next((place for place, line in enumerate(lines) if "error" in line.lower()), 0)
    start = max(first - _FIRST_LINES, 0) if len(lines) > _MOST_LOG_LINES else 0
    return _excerpt("\n".join(lines[start:]), _MOST_LOG_LINES, 0)


def _ending(recording: Recording) -> Iterator[str]:
    """The families' files have rules for these sentences."""
    ending = recording.ending
    crash = crash_signal(ending.status)
    how = f"crashed with {crash}" if crash else f"ended with exit status {ending.status}"
    if ending.interrupted:
        how = "was told to stop"
    calls = recording.in_progress if ending.status else []
    for call, kernel in calls:
        yield f"The program {how} inside {call}" + (f", after it launched kernel '{kernel}'." if kernel else ".")
    if calls:
        for build in recording.builds:
            yield from _build(build) if build.status is None else ()
    elif crash and not recording.unwatched:
        kernel = f", after it launched kernel '{recording.last_kernel}'" if recording.last_kernel else ""
        yield f"The program {how} between calls{kernel}."
    else:
        yield f"The program {how}."


def _output(recording: Recording, probes: Sequence[Failure]) -> list[str]:
    """What the program printed about its probes is left out."""
    about_a_probe = mention_of(probes)
    kept = [line for line in recording.ending.output.splitlines() if not about_a_probe.search(line)]
    first, last = (1000, 1000) if recording.unwatched else (_FIRST_LINES, _LAST_LINES)
    return ["It printed:", *_excerpt("\n".join(kept), first, last)] if kept else []


def _excerpt(text: str, first: int, last: int) -> list[str]:
    """Redacted before it is cut, since half a secret cannot be recognised."""
    lines = [line[:_LONGEST_LINE] for line in redact(text).strip("\n").splitlines()]
    if len(lines) <= first + last:
        return lines
    return [*lines[:first], f"[{len(lines) - first - last:,} more lines]", *lines[len(lines) - last :]]
