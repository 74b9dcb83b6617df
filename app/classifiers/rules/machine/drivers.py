"""Causes in the loader and in the registered drivers: what crashes, does not load or fails the trial."""

import re
from collections.abc import Iterator

from app.classifiers.parse.machine.model import Record
from app.classifiers.rules.machine.cause import (
    Cause,
    Machine,
    driver_facts,
    is_gpu,
    maker_of_device,
    maker_of_driver,
    maker_of_gpu,
)

_ENDED = re.compile(r"(?P<how>(?:crashed with|hung for) [^,]{1,40}), in (?P<call>\w+)")
_TWO_LLVMS = re.compile(r"registered more than once|inconsistency in registered CommandLine|registered multiple times")
# glibc's words and musl's.
_NOT_FOUND = re.compile(r"([^\s/:]{1,100}): (?:cannot open shared object file|No such file or directory \(needed)")


def crashes(machine: Machine) -> Iterator[Cause]:
    """A driver that crashes or hangs, by itself or only beside another."""
    loader = machine.loader
    crashed = [driver for driver in machine.registered if driver["Ended"]]
    for driver in crashed:
        facts = driver_facts(driver) | _ending(driver)
        others = [d for other in machine.registered if other is not driver for d in other.devices]
        if (spared := [device.name for device in others if device["Trial"] == "passed"]) and loader["Ended"]:
            facts["others"] = spared[0]
        if driver["Works without"]:
            yield _variable_breaks(driver, "driver-abort")
        else:
            family = "llvm-duplicate-load" if _TWO_LLVMS.search(" ".join(driver.all("Printed"))) else "driver-abort"
            name = "driver-hangs" if driver["Ended"].startswith("hung") else "driver-crashes"
            yield Cause(name, driver.lines("Ended", "Printed"), facts, family, maker_of_driver(driver))
    if loader["Ended"] and not crashed and loader.name != "none":
        yield _clash(machine)


def _clash(machine: Machine) -> Cause:
    loader = machine.loader
    culprits = [driver for driver in machine.registered if driver.name in loader.all("Works without")]
    # Suggest removing the one that has least to offer.
    culprits.sort(key=lambda driver: (any(map(is_gpu, driver.devices)), bool(driver.devices)))
    facts = _ending(loader) | {"loader": loader.name, "layers": machine.variables.get("OPENCL_LAYERS", "")}
    lines = loader.lines("Ended", "Works without", "Printed")
    family = "llvm-duplicate-load" if _TWO_LLVMS.search(" ".join(loader.all("Printed"))) else "driver-abort"
    if len(culprits) != 2 and (not culprits or len(culprits) == len(machine.registered)):
        return Cause("loader-crashes", lines, facts, family)
    facts |= driver_facts(culprits[0]) | {"other_icd": culprits[1].name if culprits[1:] else ""}
    return Cause("two-llvms" if family == "llvm-duplicate-load" else "drivers-clash", lines, facts, family)


def _ending(record: Record) -> dict[str, str]:
    match = _ENDED.match(record["Ended"])
    if not match:
        return {}
    return {"how": match["how"], "call": match["call"] if match["call"].startswith("cl") else ""}


def _variable_breaks(driver: Record, family: str | None = None) -> Cause:
    facts = driver_facts(driver) | {"variable": driver["Works without"], "offered": driver["Then offers"]}
    lines = driver.lines("Works without", "Load error", "Ended")
    return Cause("variable-breaks-driver", lines, facts, family, maker_of_driver(driver))


def missing_loader(machine: Machine) -> Iterator[Cause]:
    """No loader, or one that does not load."""
    loader = machine.loader
    if loader.name != "none":
        return
    library = {"windows": "OpenCL.dll", "macos": "OpenCL.framework"}.get(machine.facts["os_family"], "libOpenCL.so.1")
    error = loader["Load error"] or loader["Ended"]
    absent = re.search(r"libOpenCL\S*: (?:cannot open|No such file)|not find module|WinError 126", error)
    facts = {"library": library, "error": "" if absent else error}
    if absent and loader["Found elsewhere"]:
        facts |= {"found": loader["Found elsewhere"], "found_folder": loader["Found elsewhere"].rpartition("/")[0]}
    yield Cause("loader-missing", loader.lines("Load error"), facts, "loader-missing")


def broken_drivers(machine: Machine) -> Iterator[Cause]:
    """A registered driver that does not load. It is a failure unless the GPU that it might serve works anyway."""
    present = {maker_of_gpu(gpu) for gpu in machine.gpus}
    for driver in machine.registered:
        if not (cause := _why_it_does_not_load(driver, machine)):
            continue
        cause.maker = maker_of_driver(driver)
        for_idle_gpu = cause.maker in present - machine.served
        cause.is_failure = not machine.served or (for_idle_gpu and machine.wants(cause.maker))
        cause.is_certain = for_idle_gpu or not machine.working
        if cause.id == "wrong-architecture" and _has_twin(driver, machine):
            continue
        if cause.id == "library-gone" and _has_twin(driver, machine):
            cause.id, cause.is_failure, cause.maker = "icd-left-over", False, None
        yield cause


def _has_twin(driver: Record, machine: Machine) -> bool:
    """Whether another build of this driver loads: the 64-bit one beside a 32-bit one, or a newer release."""

    def stem(record: Record) -> str:
        return re.sub(r"32|64|\.so.*", "", driver_facts(record)["library_name"])

    return any(stem(other) == stem(driver) and not other["Load error"] for other in machine.registered)


def _why_it_does_not_load(driver: Record, machine: Machine) -> Cause | None:
    facts, error, found = driver_facts(driver), driver["Load error"], driver["Found elsewhere"]
    if driver["Names"].startswith("nothing"):
        return Cause("icd-empty" if driver["Names"] == "nothing" else "icd-unreadable", driver.lines("Names"), facts)
    if not error:
        return None
    if driver["Names"].startswith('"'):
        bare = re.sub(r'\\ufeff|\\[rt]|"', "", driver["Names"]).strip()
        return Cause("icd-stray-characters", driver.lines("Names"), facts | {"library": bare})
    if driver["Works without"]:
        return _variable_breaks(driver)
    facts |= {"found": found, "found_folder": found.rpartition("/")[0]}
    ours, theirs = machine.report.system["Architecture"], driver["Architecture"]
    if ours and theirs and ours != theirs:
        facts |= {"architecture": theirs, "own_architecture": ours}
        return Cause("wrong-architecture", driver.lines("Architecture", "Names"), facts)
    missing = _NOT_FOUND.search(error)
    if missing and missing[1] != facts["library_name"] and "Permission denied" not in error:
        return Cause("dependency-missing", driver.lines("Load error", "Names"), facts | {"dependency": missing[1]})
    if driver["Library file"] == "not found":
        return Cause("library-gone", driver.lines("Names", "Library file"), facts)
    reason = error.removeprefix(driver["Names"] + ": ").removeprefix(driver["Library file"] + ": ")
    return Cause("library-does-not-load", driver.lines("Load error", "Names"), facts | {"error": reason})


def failed_trials(machine: Machine) -> Iterator[Cause]:
    """A device that is offered and cannot build or run a trivial kernel."""
    for driver in machine.registered:
        for device in driver.devices:
            result = device["Trial"]
            if result in ("", "passed") or device["Compiler"] == "0":
                continue
            facts = driver_facts(driver) | {"device": device.name, "result": result}
            name, family = "trial-fails", "no-device"
            if result == "wrong result":
                name, family = "trial-wrong", "wrong-results"
            elif result.startswith("clBuildProgram"):
                name, family = "trial-does-not-build", "compiler-unavailable"
            maker = maker_of_device(device, driver) if is_gpu(device) else None
            matters = not any(map(is_gpu, machine.working))
            yield Cause(name, device.lines("Trial", "Build log"), facts, family, maker, is_failure=matters)
