"""Checks on the driver's own compiler, linker and libraries."""

import re
from collections.abc import Iterator

from app.classifiers.parse.markers import distance
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import BUILD_FAILURES, StatusLine
from app.classifiers.rules.checks.names import is_drivers_symbol, plain_name
from app.classifiers.rules.checks.registry import check, detector, enricher
from app.classifiers.rules.hit import Hit, status_hit
from app.classifiers.text.patterns import Pattern

_HOST_LINK = Pattern(
    r"collect2: |(?:clang|gcc|cc)[\w+.-]*: error: linker command failed"
    r"|make(?:\[\d+\])?: \*\*\*|ninja: build stopped|\(\.text"
)
_DRIVER_LINK = Pattern(
    r"^error: linker command failed|Final linking of kernel|[\\/]pocl[\\/]kcache|\bpocl\b.{0,40}link"
)
_DEVICE_LINKER = Pattern(
    r"in function \S+ .*: unsupported call|comgr-|Creating the executable from LLVM"
    r"|backend compiler failed|Failed to build device program"
    r"|[\\/]kcache[\\/]|newComputePipelineState|/tmp/AMD_\d"
)
_LIBRARY = re.compile(r"([\w.+-]+\.(?:bc|spv|pch))\b")
_VOLATILE = re.compile(r"0x[0-9a-fA-F]+|%[\w.]+|\b\d{3,}\b|(?:[A-Za-z]:)?[\w.~-]*[\\/][\w.\\/~-]*")
_OPENCL_CALL = re.compile(r"_?cl[A-Z]")
_LOG_LABEL = re.compile(r"(?i)(?:build[ _]?(?:log|info)|compil\w+ (?:log|output))\W{0,3}(?:\(start\)|[:=]|$)")


def _is_kernel_link(hit: Hit, paste: ParsedPaste) -> bool:
    """Whether a linker's complaint is about a kernel. The host's linker prints the same messages."""
    symbol = hit.facts.get("function", "")
    line = paste.lines[hit.indexes[0]]
    if _OPENCL_CALL.match(symbol) or (
        re.search(r"symbol lookup error|ImportError|\(\.text", line) and "kcache" not in line
    ):
        return False
    if re.search("extern(?:al)? function|in kernel library|unimplemented function|index=0\\): Unresolved", line):
        return True
    if paste.find(_DEVICE_LINKER):
        hit.confidence = "high"
        return True
    return paste.build_failed and not paste.find(_HOST_LINK)


def _accept_symbol(hit: Hit, paste: ParsedPaste, *, drivers: bool) -> bool:
    symbol = hit.facts.get("function")
    if not _is_kernel_link(hit, paste) or bool(symbol and is_drivers_symbol(symbol)) != drivers:
        return False
    if symbol:
        hit.facts["function"] = plain_name(symbol)
    return True


@check
def is_own_function(hit: Hit, paste: ParsedPaste) -> bool:
    """The unresolved symbol is a function of the kernel's."""
    return _accept_symbol(hit, paste, drivers=False)


@check
def is_drivers_function(hit: Hit, paste: ParsedPaste) -> bool:
    """The unresolved symbol is a builtin, or a helper that the compiler called on its own."""
    return _accept_symbol(hit, paste, drivers=True)


@check
def is_drivers_link(hit: Hit, paste: ParsedPaste) -> bool:
    """PoCL ran this linker. Its embedded clang prints "error:" with no program name before it."""
    return paste.find(_DRIVER_LINK) is not None or (paste.build_failed and not paste.find(_HOST_LINK))


@check
def is_not_the_host_build(hit: Hit, paste: ParsedPaste) -> bool:
    """No make or compiler driver of the host is in the paste."""
    return paste.find(_HOST_LINK) is None


@enricher
def compare_llvm_versions(hit: Hit, paste: ParsedPaste) -> None:
    """Name the library, and do not claim that versions differ when they are equal."""
    line = paste.lines[hit.indexes[0]]
    if library := _LIBRARY.search(line):
        hit.facts["library"] = library[1]
    if "Opaque pointers" in line:
        hit.facts["complaint"] = "opaque pointers"
        hit.summary = (
            "The driver's packages disagree: its builtin library[[ (`{library}`)]] "
            "was built with LLVM's opaque pointers, "
            "and its compiler reads only typed ones.",
        )
    elif "producer" in hit.facts and hit.facts["producer"] == hit.facts.get("reader"):
        hit.summary = (
            "The driver's packages disagree: its compiler cannot read its builtin library[[ (`{library}`)]]. "
            "Both name LLVM {reader}, so they come from different builds of it.",
        )


@enricher
def name_the_missing_part(hit: Hit, paste: ParsedPaste) -> None:
    """Add `part`. libclc has a file for each GPU, and they count as one part, except those for RDNA GPUs."""
    library = hit.facts.get("library", "")
    if re.fullmatch(r"gfx1\d{3}-amdgcn.*", library):
        hit.facts["part"], hit.fault = "libclc for RDNA GPUs", "driver"
    elif re.search(r"-(?:amdgcn|r600)-", library):
        hit.facts["part"] = "libclc"
    elif library:
        hit.facts["part"] = library


@enricher
def name_the_function(hit: Hit, paste: ParsedPaste) -> None:
    """Add `function` to an unsupported initialiser, since the message names nothing else that identifies it."""
    if hit.facts.get("construct", "").startswith("unsupported initializer"):
        hit.facts["construct"] = "unsupported initializer"
        if found := re.search(r"in function (\w+)|address space in (\w+)", paste.lines[hit.indexes[0]]):
            hit.facts["function"] = found[1] or found[2]


@enricher
def sign_the_crash(hit: Hit, paste: ParsedPaste) -> None:
    """Remove from `signature` the addresses, numbers and paths that differ between runs."""
    signature = " ".join(_VOLATILE.sub("", hit.facts.pop("signature", "")[:400]).split()).strip(" .:!")
    if any(map(str.isalpha, signature)):
        hit.facts["signature"] = signature


def _is_from_build(status: StatusLine) -> bool:
    """Drivers also give these statuses for a build that failed, and they say no more than -11 does."""
    vague = status.code in (-2, -5, -9999) and re.search("Build|Compile|Link", status.call or "") is not None
    return vague or status.code in BUILD_FAILURES


def _explains_build(status: StatusLine, paste: ParsedPaste) -> bool:
    """Whether a status is the build's own, such as -43, and not that of a call after it."""
    away = distance(paste.markers.build_failed, status.index)
    return away == 0 or (away == 1 and "Program" in (status.call or "Program"))


@detector
def failed_without_a_reason(paste: ParsedPaste) -> Iterator[Hit]:
    """A build failed and no compiler says why. `log` says whether it was not printed, empty or only warnings."""
    if not paste.build_failed or paste.kernel_errors or paste.log_lines:
        return
    statuses = [status for status in paste.statuses if _is_from_build(status)]
    if statuses:
        hit = min((status_hit("build-log-missing", status, paste) for status in statuses), key=lambda hit: hit.prose)
    elif paste.markers.build_failed and not any(_explains_build(status, paste) for status in paste.statuses):
        hit = Hit("build-log-missing", paste.markers.build_failed[:1])
        if not re.search(
            r"(?i)opencl|\bcl[A-Z_ 2]|\bocl\b|\.cl\b|program executable|the program", paste.lines[hit.indexes[0]]
        ):
            hit.confidence = "low"
    else:
        return
    warnings = [
        message.index
        for message in paste.messages
        if message.severity == "warning" and message.origin == "kernel" and message.line
    ]
    labels = [index for index in paste.markers.build_log if _LOG_LABEL.search(paste.lines[index])]
    if warnings:
        hit.facts["log"] = "only warnings"
        hit.summary = (
            "A kernel failed to build, but its log holds only warnings, which do not stop a build. Either "
            "the log is cut short, or the driver failed without saying why.",
        )
    elif labels:
        hit.facts["log"] = "empty"
        hit.summary = (
            "A kernel failed to build, and the log that the application printed gives no reason. Either the "
            "driver failed without a word, or the log was not read properly.",
        )
    else:
        hit.facts["log"] = "not printed"
    hit.indexes += (warnings or labels)[:1]
    yield hit
