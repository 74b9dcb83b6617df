"""Decide from a crash record whether the driver's compiler, its run time or a kernel crashed."""

import re
from collections.abc import Iterator

from app.classifiers.parse.crashes import Crash, Frame
from app.classifiers.parse.markers import distance, is_prose
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.recording import recorded_crash
from app.classifiers.rules.checks.registry import check, detector
from app.classifiers.rules.hit import LAST_RESORT, Hit
from app.classifiers.text.patterns import Pattern

_COMPILING = (
    r"(?i)\b(?:compil|build)(?:ing|e)?\b.{0,40}(?:kernel|program|opencl|\.cl\b)"
    r"|(?:kernel|program|opencl) (?:compil|build)"
    r"|cl(?:Build|Compile|Link)Program|\.build\(|in _?(?:\w+_)?build\b|build (?:options|log)"
)
_FINISHED = r"(?i)\b(?:done|finished|succe\w+|complete\w*|ok|took)\b"
_LISTING_TOOL = r"clinfo|clpeak|darktable-cltest"
_OWN_REASON = (
    r"(?i)terminat\w+ (?:called|with|due)|what\(\)|\bassert|\berror\b|exception|panicked|\bfail|\bfatal\b|invalid"
)
_HOST_COMPILER = Pattern(r"^(?:clang(?:\+\+|-\d+)?|llc|ld\.lld): |Program arguments: \S*clang|\b(?:make|ninja) -")
_ASSERTION = r"(?i)assertion (?:failed: \(?|[`'\"])(.{1,120}?)(?: && |' failed|\)?, (?:function|file)|$)"


@check
def is_drivers_compiler(hit: Hit, paste: ParsedPaste) -> bool:
    """LLVM crashes in the same words when it is the host's compiler, which then runs under its own name."""
    return paste.about_opencl or not paste.find(_HOST_COMPILER)


@detector
def crashed(paste: ParsedPaste) -> Iterator[Hit]:
    """A crash counts against the driver whose frames are on the stack, else against the step that came last."""
    crash = paste.crash
    if crash is None:
        return
    if not crash.frames and (recorded := recorded_crash(paste)) is not None:
        yield from recorded
        return
    hit = _by_frames(crash, paste) if crash.frames else _by_last_step(crash, paste)
    if hit is not None:
        hit.prose = is_prose(paste.lines[hit.indexes[0]])
        if hit.prose:
            hit.confidence = "low"
        yield hit


def _by_frames(crash: Crash, paste: ParsedPaste) -> Hit | None:
    proven = any(not frame.owner.shared for frame in crash.frames)
    if not proven:
        first, markers = crash.frames[0].index, paste.markers
        any_program = not any(frame.owner.driver for frame in crash.frames)  # LLVM is in many programs.
        if markers.belongs_to_other_api(first) or (any_program and not paste.about_opencl):
            return None
    parts = {frame.owner.part: frame for frame in reversed(crash.frames)}
    loading = crash.while_loading or (_lists_devices(paste) and not any(map(_is_build_call, crash.frames)))
    if "compiler" in parts and not loading:
        hit = _hit("compiler-crash", parts["compiler"], crash, paste)
    elif "kernel" in parts:
        hit = _in_kernel(parts["kernel"].index, crash)
    else:
        frame = parts.get("runtime") or crash.frames[0]
        hit = _hit("driver-abort", frame, crash, paste)
        if frame.owner.part == "api" and not loading:
            hit.confidence, hit.fault = "low", "unknown"
            hit.summary = (
                "The program crashed in a call to OpenCL[[ (`{function}`)]]. Either it passed a handle that is null or "
                "already released, or the driver is broken.",
            )
    if not (proven or paste.about_opencl):
        hit.confidence = "low"
    return hit


def _is_build_call(frame: Frame) -> bool:
    return frame.owner.part == "compiler" and not frame.owner.shared and frame.library is None


def _lists_devices(paste: ParsedPaste) -> bool:
    """Whether the program that crashed is one that only asks the drivers about themselves."""
    crash = paste.crash
    end = crash.index + 1 if crash and crash.index is not None else 0
    return any(re.search(_LISTING_TOOL, line) for line in paste.lines[max(end - 12, 0) : end])


def _hit(family: str, frame: Frame, crash: Crash, paste: ParsedPaste) -> Hit:
    libraries = (other.library for other in (frame, *crash.frames) if other.owner.part == frame.owner.part)
    assertion = re.search(_ASSERTION, paste.lines[frame.index][:1000])
    facts = {"library": next(filter(None, libraries), None), "function": frame.function, "signal": crash.signal}
    facts["signature"] = assertion[1] if assertion else None if _is_api(frame.function) else frame.function
    if not facts["signature"] and facts["library"]:
        facts["signature"] = " under ".join(filter(None, [facts["library"], paste.environment.application]))
    indexes = [frame.index, *([] if crash.index is None else [crash.index])]
    return Hit(family, indexes, {name: value for name, value in facts.items() if value})


def _is_api(function: str | None) -> bool:
    return re.match(r"(?:PO)?cl[A-Z]", function or "") is not None


def _in_kernel(index: int, crash: Crash) -> Hit:
    if crash.signal == "SIGILL":
        summary = (
            "The driver compiled the kernel for a newer processor than this one, which lacks an instruction in it."
        )
        return Hit("gpu-target-unsupported", [index], confidence="low", summary=(summary,))
    summary = "A kernel that ran on the CPU read or wrote memory that is not its own, and that ended the program."
    return Hit("device-lost", [index], {"kind": "memory fault"}, "low", summary=(summary,), fault="application")


def _by_last_step(crash: Crash, paste: ParsedPaste) -> Hit | None:
    """With no frame to go by, the lines just before the signal tell what the program was doing."""
    index, markers = crash.index, paste.markers
    if index is None or crash.signal == "assertion" or not paste.about_opencl or markers.belongs_to_other_api(index):
        return None
    before = [line[:1000] for line in paste.lines[max(index - 8, 0) : index + 1] if line.strip()][-4:]
    if "Fatal Python error" in before[-1]:  # Python then prints its stack, innermost call first.
        before = [line[:1000] for line in paste.lines[index : index + 6] if "File " in line][:3]
    if crash.signal == "SIGABRT" and any(re.search(_OWN_REASON, line) for line in before[:-1]):
        return None  # The abort only follows an error that the program has reported.
    facts = {"signal": crash.signal or ""}
    if _lists_devices(paste) or (paste.system.platforms and distance(sorted(paste.system.lines), index) <= 3):
        summary = "A program that only lists the OpenCL devices crashed, so one of the installed drivers is broken."
        return Hit("driver-abort", [index], facts, summary=(summary,))
    if crash.signal == "SIGILL" and paste.environment.driver in ("pocl", "intel-cpu"):
        return _in_kernel(index, crash)
    if any(re.search(_COMPILING, line) and not re.search(_FINISHED, line) for line in before[-3:]):
        summary = "The program crashed while it was building a kernel, most likely in the driver's compiler."
        return Hit("compiler-crash", [index], facts, "low", LAST_RESORT, summary=(summary,))
    if crash.has_stack:
        return None
    summary = "The program crashed while it used OpenCL. A backtrace would show whether that was inside the driver."
    return Hit("driver-abort", [index], facts, "low", LAST_RESORT, summary=(summary,), fault="unknown")
