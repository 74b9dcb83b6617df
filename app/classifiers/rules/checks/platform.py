"""Checks for the families of the platform stage."""

import re
from collections.abc import Iterator

from app.classifiers.parse.circumstances import circumstances
from app.classifiers.parse.drivers import DRIVERS
from app.classifiers.parse.machine.model import is_cpu
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.complaints import is_reported, mark_harmless
from app.classifiers.rules.checks.registry import check, detector, enricher
from app.classifiers.rules.hit import Hit
from app.classifiers.text.patterns import Pattern

_VENDOR_DRIVERS = ("amd-rocm", "amd-app", "nvidia", "intel-gpu")
_STATUSES_OF_A_WORKING_DEVICE = frozenset({-4, -5, -11, -46, -54, -55, -61, -9999})
_DEVICE_IN_USE = Pattern(
    r"MB allocatable|\b(?:using|selected|selecting) (?:OpenCL |GPU )?device\b|\bfound [1-9]\d* (?:OpenCL )?device"
    r"|\bfound OpenCL device|OpenCL successfully initiali[sz]ed|OpenCL is available|Backend Device ID #"
    r"|\bfound device:|[1-9][\d.]* ?[kMG]?(?:H|Sol)/s|Cards available: [1-9]|tokens per second"
)
_LOADER_FOUND = Pattern(
    r"\bfound opencl runtime library|opencl library .{0,60}found on your system|\bloaded OpenCL library"
    r"|OpenCL (?:library|runtime) (?:successfully )?loaded"
)
_ONE_PLATFORM = Pattern(r"\b(?:no|any|find) (?:\w+ )?(?:AMD|ATI|NVIDIA|Intel|CPU)\b|\b0 (?:\w+ )?(?:dev|GPU)|[:=] *0$")
"""A complaint about one maker, or a count of zero, leaves room for a device on another platform."""
_DEVICE_LISTED = Pattern(
    rf"{_DEVICE_IN_USE.source}|\b(?:found|has) [1-9]\d* (?:\w+ )?(?:device|GPU)|devices\s*[:=]?\s*[1-9]\d*$"
    r"|\bdevice #?\d+ ?: +[A-Z]"
)


@detector
def clinfo_without_platform(paste: ParsedPaste) -> Iterator[Hit]:
    """clinfo counted no platform."""
    if (index := paste.system.zero_platforms_at) is not None:
        # Beside a dump that does have devices, this one may be from before the reader fixed it.
        yield Hit("no-platform", [index], {"platforms": "0"}, "low" if paste.system.devices else "high")


@detector
def dumps_without_device(paste: ParsedPaste) -> Iterator[Hit]:
    """clinfo shows no device at all, or none on the GPU maker's platform and only a CPU or Clover elsewhere."""
    system = paste.system
    makers = [at for index, at in system.no_device_at.items() if system.platforms[index].driver in _VENDOR_DRIVERS]
    nothing_else = not (paste.build_failed or paste.statuses)
    if system.no_device_at and not system.devices:
        indexes = [*makers, *system.no_device_at.values()]
        yield Hit("no-device", indexes, confidence="low" if paste.build_failed else "high")
    elif makers and nothing_else and not _has_usable_gpu(paste):
        summary = "The GPU maker's platform offers no device, so programs get only the CPU or Mesa's Clover."
        yield Hit("no-device", makers, confidence="low", summary=(summary,))
    elif system.agents and system.rocminfo_is_whole and not system.gfx_targets and not _has_usable_gpu(paste):
        summary = "rocminfo lists only the CPU: the kernel's compute driver did not take the GPU."
        yield Hit("no-device", [system.agents[0].at], {"platform": "amd-rocm"}, "low", summary=(summary,))


def _has_usable_gpu(paste: ParsedPaste) -> bool:
    platforms = (p for p in paste.system.platforms if p.driver not in ("clover", "pocl", "intel-cpu", "oclgrind"))
    return any(not is_cpu(device) for platform in platforms for device in platform.devices)


def _ran_after(hit: Hit, paste: ParsedPaste) -> bool:
    """Whether the paste goes on to show a device in use. Programs try one platform after another."""
    index, in_use = hit.indexes[0], paste.find(_DEVICE_IN_USE)
    return (
        (in_use is not None and in_use[0] > index)
        or any(error.index > index for error in paste.kernel_errors)
        or any(status.index > index and status.code in _STATUSES_OF_A_WORKING_DEVICE for status in paste.statuses)
    )


@check
def nothing_ran(hit: Hit, paste: ParsedPaste) -> bool:
    """Refuse a complaint about one platform or maker when the program found a device on another."""
    if hit.status is None and not is_reported(hit, paste):
        return False
    if _ONE_PLATFORM.matches(paste.lines[hit.indexes[0]]) and paste.find(_DEVICE_LISTED):
        return mark_harmless(hit, paste)
    if any(status.index == hit.indexes[0] and status.code not in (-1, -1001) for status in paste.statuses):
        hit.confidence = "low"  # The status on the line tells of another fault than the words do.
    if not _ran_after(hit, paste):
        if hit.family == "no-platform" and hit.status is None and paste.find(_DEVICE_IN_USE):
            hit.confidence = "low"
        return True
    hit.confidence = "low"
    # Beside a failed build it may be a separate failure, in a post that shows several.
    return paste.build_failed or mark_harmless(hit, paste)


@check
def no_driver_works(hit: Hit, paste: ParsedPaste) -> bool:
    """Drivers complain at start-up about GPUs that are not theirs. Ignore that when another driver has a GPU."""
    if _has_usable_gpu(paste) or _is_beignets_startup_message(hit, paste):
        return mark_harmless(hit, paste)
    return nothing_ran(hit, paste)


def _is_beignets_startup_message(hit: Hit, paste: ParsedPaste) -> bool:
    """The loader starts every driver, and Beignet prints errors on each machine that has no GPU for it."""
    line, named = paste.lines[hit.indexes[0]], paste.environment.device or ""
    another = bool(paste.system.devices or (named and "Intel" not in named))
    return another and any(word in line for word in ("opencl-icd", "cl_get_gt", "authenticated"))


@check
def loader_stays_missing(hit: Hit, paste: ParsedPaste) -> bool:
    """Programs try several names for the library, and report each miss before the one that works."""
    return mark_harmless(hit, paste) if paste.find(_LOADER_FOUND) else nothing_ran(hit, paste)


@enricher
def describe_loader(hit: Hit, paste: ParsedPaste) -> None:
    """Give the library one spelling, so that reports of the same missing file are grouped."""
    if library := hit.facts.get("library", "").rstrip("."):
        hit.facts["library"] = "OpenCL.dll" if library.lower() == "opencl.dll" else library


@enricher
def describe_abort(hit: Hit, paste: ParsedPaste) -> None:
    """Intel's runtime names its source file after the abort, on the same line or the next."""
    start = hit.indexes[0]
    if "Abort was called" in paste.lines[start]:
        for index, line in enumerate(paste.lines[start : start + 4], start):
            if found := re.search(r"[\\/](\w+\.(?:cpp|h|inl))\b", line):
                hit.facts["source_file"] = found[1]
                hit.indexes.insert(1, index)
                return


@enricher
def describe_node(hit: Hit, paste: ParsedPaste) -> None:
    """Drop the node's number, which differs between reports of one fault."""
    hit.facts["node"] = re.sub(r"(?<=/dev/dri)/.*|(?<=/dev/nvidia).*|\d+$", "", hit.facts["node"])


@enricher
def describe_machine(hit: Hit, paste: ParsedPaste) -> None:
    """Add the container or environment in use, and a GPU that is too old for its maker's driver."""
    known = circumstances(paste)
    hit.facts |= {name: known[name] for name in ("enclosure", "old_gpu") if name in known}


@enricher
def describe_missing_device(hit: Hit, paste: ParsedPaste) -> None:
    """Add the platforms that are empty, or the device that clinfo sees and the program does not."""
    system = paste.system
    gpus = [device for device in system.devices if not is_cpu(device)]
    if (gpus or not system.no_device_at) and system.devices and not hit.summary:
        hit.facts["listed"] = (gpus or system.devices)[0].name or "a device"
        return
    empty = [driver for index in system.no_device_at if (driver := system.platforms[index].driver)]
    if not empty and not system.devices and paste.environment.driver:
        empty = [paste.environment.driver]
    if empty:
        hit.facts["empty"] = ", ".join(dict.fromkeys(empty))
        driver = hit.facts["platform"] = next((driver for driver in empty if driver in _VENDOR_DRIVERS), empty[0])
        hit.facts["platform_name"] = DRIVERS[driver].name if driver in DRIVERS else "An OpenCL driver"
        if driver in _VENDOR_DRIVERS and (vendor := DRIVERS[driver].vendor):
            paste.facts["vendor"] = vendor
    describe_machine(hit, paste)
