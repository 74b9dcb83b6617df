"""Read the report that `cltriage machine` prints. docs/machine.md describes its format.

Indentation is not relied on, since forms and mailers lose it.
"""

import re
from collections import Counter

from app.classifiers.model import Platform
from app.classifiers.parse.drivers import driver_of_platform
from app.classifiers.parse.machine.devices import device_from
from app.classifiers.parse.machine.model import MachineReport, Record, System

_MAX_FACTS = 2000
_MAX_DRIVERS = 64
"""A report with more facts or drivers than these counts as cut off."""
_LONGEST_GAP = 8
"""After this many lines that are not the report's, it has been cut off."""
_START = re.compile(r"cltriage machine report, format \d")
_END = "End of the cltriage machine report"
_HEADINGS = ("System", "GPU", "Device file", "Loader", "Driver", "Platform", "Device")
_KEYS = (
    "Distribution|Distribution ids|Architecture|Runs in|Variable|Not examined|Maker|Kernel driver|Kernel driver release"
    "|Access|Mode|Group|In that group|Reads|That place|Redirected by|Usually reads|Platform seen|Device seen|Trial seen"
    "|Registered|Names|Library file|Load error|Ended|Printed|Found elsewhere|Works with|Works without|Then offers"
    "|Then type|Platform release|Type|OpenCL version|OpenCL C|Driver release|Images|Compiler|Largest work-group"
    "|Local memory|Supports|Build log|Trial|Kernel log"
)
_FACT = re.compile(rf"[\s>|*`-]*({'|'.join(_HEADINGS)}|{_KEYS}):(?: +(.*))?$")
_DEVICE_KEYS = {
    "type": "Type",
    "version": "OpenCL version",
    "c_version": "OpenCL C",
    "driver_version": "Driver release",
    "images": "Images",
    "compiler": "Compiler",
    "max_work_group_size": "Largest work-group",
    "local_memory": "Local memory",
    "extensions": "Supports",
}


def read_report(lines: list[str], system: System) -> None:
    """Fill in `system.report`. Of several reports the last counts, since it shows the machine as it is now."""
    starts = [at for at, line in enumerate(lines) if "machine report" in line and _START.search(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        report = _read_one(lines, start, end)
        system.lines.update(report.lines - report.logs)
        if report.records and (report.is_whole or not (system.report and system.report.is_whole)):
            system.report, system.platforms = report, _platforms(report) if report.is_whole else []


def _read_one(lines: list[str], start: int, end: int) -> MachineReport:
    report, gap = MachineReport(lines={start}), 0
    current: Record | None = None
    counts: Counter[str] = Counter()
    last = start
    for at in range(start + 1, end):
        line = lines[at].strip()
        if _END in line:
            report.is_whole, last = True, at
            break
        if not (match := _FACT.match(line)):
            if current and current.facts and line and at == last + 1:  # A mailer or an editor wrapped the value.
                key, value, place = current.facts[-1]
                current.facts[-1], last = (key, f"{value} {line}".strip()[:2000], place), at
            if (gap := gap + bool(line)) > _LONGEST_GAP:
                break
            continue
        key, value, gap, last = match[1], " ".join((match[2] or "").split()).strip("`"), 0, at
        counts[key] += 1
        if counts.total() > _MAX_FACTS or counts["Driver"] > _MAX_DRIVERS:
            break
        if key in _HEADINGS:
            current = Record(key, at)
            _attach(current, report)
        if current:
            current.facts.append((key, value, at))
        if key in ("Build log", "Kernel log"):
            report.logs.add(at)
    report.lines.update(range(start, last + 1))
    return report


def _attach(record: Record, report: MachineReport) -> None:
    """A platform belongs to the driver above it, and a device to the platform."""
    parent = {"Platform": "Driver", "Device": "Platform"}.get(record.kind)
    if owner := next((other for other in reversed(report.records) if other.kind == parent), None):
        owner.children.append(record)
    report.records.append(record)


def _platforms(report: MachineReport) -> list[Platform]:
    """The platforms of the registered drivers, in the loader's order."""
    seen = report.loader.all("Platform seen")
    records = [platform for driver in report.registered for platform in driver.children]
    records.sort(key=lambda record: seen.index(record.name) if record.name in seen else len(seen))
    if len({record.name for record in records}) == len(records):  # Some loaders list a driver once for each ICD file.
        records = [record for record in records for _ in range(min(max(seen.count(record.name), 1), 4))]
    offered = set(report.offered)
    return [_platform(record, offered) for record in records]


def _platform(record: Record, offered: set[Record]) -> Platform:
    devices = [
        device_from({"name": device.name} | {key: " ".join(device.all(label)) for key, label in _DEVICE_KEYS.items()})
        for device in record.children
        if device in offered
    ]
    name, version = record.name[:200] or None, record["Platform release"][:200] or None
    clues = [clue for device in devices for clue in (device.name, device.driver_version)]
    return Platform(name, devices, version, None, driver_of_platform(name, version, clues))
