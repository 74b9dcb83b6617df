"""What the text of `cltriage run` knows that a log does not: why a call failed, and which call a crash was in."""

import re

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.hit import Hit
from app.classifiers.text.patterns import Pattern

_HEADING = Pattern(r"^cltriage run \d")
_PROGRAM = Pattern(r"^Program: (?P<program>.+)")
_HEALTHY = Pattern(r"^Every OpenCL call that the program relied on returned CL_SUCCESS")
_FAILED_CALL = re.compile(
    r"(?P<call>cl\w+) failed with (?P<status_name>CL_\w+) \(-\d+\)"
    r"(?: for kernel '(?P<kernel>[^']+)')?: (?P<reason>[^.]+)\."
)
_SUMMARY = "`{call}` failed with `{status_name}`[[ for the kernel `{kernel}`]]: {reason}."
_CRASH = Pattern(
    r"^The program crashed with (?P<signal>SIG\w+) (?:inside (?P<call>cl\w+)|between calls)"
    r"(?:, after it launched kernel '(?P<kernel>[^']+)')?\.$"
)
_BUILDS = ("clBuildProgram", "clCompileProgram", "clLinkProgram")
_WAITS_FOR_KERNELS = ("clFinish", "clFlush", "clWaitForEvents", "clEnqueueRead", "clEnqueueMap", "clEnqueueNDRange")


def is_recording(paste: ParsedPaste) -> bool:
    """Whether `cltriage run` wrote the paste, which then lists only the devices that the program used."""
    return paste.find(_HEADING) is not None


def recorded_program(paste: ParsedPaste) -> dict[str, str]:
    """The fact `program`. A recording's words are the same for every application, so only this tells them apart."""
    found = paste.find(_PROGRAM) if is_recording(paste) else None
    return found[1] if found else {}


def is_recorded_as_healthy(paste: ParsedPaste) -> bool:
    """Whether the calls were watched and none failed, so that an error in the output is about something else."""
    return paste.find(_HEALTHY) is not None


def add_reason(hit: Hit, paste: ParsedPaste) -> None:
    """Put the reason into the summary of whichever family the status belongs to."""
    if found := _FAILED_CALL.match(paste.lines[hit.indexes[0]].strip()):
        hit.facts |= {name: value for name, value in found.groupdict().items() if value}
        hit.summary = (_SUMMARY, *hit.summary)


def recorded_crash(paste: ParsedPaste) -> list[Hit] | None:
    """What to blame for a recorded crash, which may be nothing of OpenCL's; None if the paste has no such record."""
    if (found := paste.find(_CRASH)) is None:
        return None
    index, facts = found[0], dict(found[1])
    call = facts.get("call", "")
    if call in _BUILDS:
        summary = "The driver's compiler crashed with {signal} inside `{call}`."
        return [Hit("compiler-crash", [index], facts, summary=(summary,))]
    on_cpu = paste.device is not None and paste.device.type == "cpu"
    bad_access = facts["signal"] in ("SIGSEGV", "SIGBUS")
    if "kernel" in facts and on_cpu and bad_access and call.startswith(_WAITS_FOR_KERNELS):
        summary = (
            "The program crashed with {signal} inside `{call}`, after it launched the kernel `{kernel}` on the CPU. "
            "Most likely a kernel used memory that is not its own; `cltriage run --debug` names the line."
        )
        facts["kind"] = "memory fault"
        return [Hit("device-lost", [index], facts, "low", summary=(summary,), fault="application")]
    summary = (
        "The program crashed with {signal} inside `{call}`. Either it passed a bad pointer or a released handle, "
        "or the driver is broken."
    )
    return [Hit("driver-abort", [index], facts, "low", summary=(summary,), fault="unknown")] if call else []
