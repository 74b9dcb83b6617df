"""Read the driver, device, system, application and build options from a paste."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from app.classifiers.model import Environment, Platform
from app.classifiers.parse.applications import APPLICATIONS, BINDINGS
from app.classifiers.parse.drivers import DRIVERS
from app.classifiers.parse.markers import is_prose
from app.classifiers.parse.options import find_options
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import STATUSES
from app.classifiers.text.patterns import Pattern, Sieve
from app.classifiers.text.tables import read_data

_SYSTEM_NAMES = {"windows": "Windows", "macos": "macOS", "android": "Android", "nixos": "NixOS"}
_VENDORS = (("amd", r"AMD|Radeon|gfx\d"), ("nvidia", r"NVIDIA|GeForce|Quadro|^NV\w\w"), ("intel", r"Intel"))
_MAX_PER_CLUE = 200
_COMPILER_CLUE = 8
_CRASHED = 8.5
"""The weight of the driver whose code is on the stack of a crash."""
_DEVICE = 3
_INSTALLED = 4
"""The most that a clue weighs in clinfo's output or in prose: it shows what is there, not what was used."""


@dataclass(slots=True)
class _Seen:
    value: str
    weight: float
    index: int
    groups: dict[str, str]


_Clue = tuple[str, str, float, Pattern]


@cache
def sieve() -> Sieve[_Clue]:
    """Every clue, and the banners of applications and bindings."""
    rows: list[Any] = [(kind, *clue[:3]) for kind, clues in read_data("parse/clues").items() for clue in clues]
    rows += [("application", entry.name, 1, entry.banner) for entry in APPLICATIONS]
    rows += [("binding", entry.name, -place, entry.banner) for place, entry in enumerate(BINDINGS)]
    clues = [(kind, value, weight, Pattern(source)) for kind, value, weight, source in rows]
    return Sieve((clue[3], clue) for clue in clues)


def read_environment(paste: ParsedPaste, options: str | None) -> None:
    """Fill in `paste.environment` and `paste.facts`. `options` are those that were submitted."""
    failure = _failure_index(paste)
    seen = _read_clues(paste)
    for frame in paste.crash.frames if paste.crash else ():
        if frame.owner.driver:
            seen.setdefault("driver", []).append(_Seen(frame.owner.driver, _CRASHED, frame.index, {}))
            break
    best = {kind: max(found, key=lambda s: (s.weight, -abs(s.index - failure))) for kind, found in seen.items()}
    values = {kind: clue.value for kind, clue in best.items()}
    system, application, device = best.get("os"), values.get("application"), best.get("device")
    status = next((s for s in paste.statuses if s.index >= failure), next(iter(paste.statuses), None))
    environment = paste.environment = Environment(
        driver=_driver(best.get("driver"), system, paste),
        device=" ".join(device.groups["name"].split()) if device else None,
        os=_system_name(system, seen["os"]) if system else None,
        application=application,
        application_version=_group("version", application, seen.get("application", [])),
        options=_options(find_options(paste.lines, failure), options),
        status=status.code if status else None,
        status_name=STATUSES[status.code].name if status else None,
    )
    if paste.device and not environment.device:
        environment.device = paste.device.name
    environment.driver_version = _driver_version(paste, seen, best.get("driver_version"))
    paste.facts = environment_facts(environment, values.get("os"), values.get("binding"))


def _options(logged: str | None, submitted: str | None) -> str | None:
    """The options of the build that the log is about. Submitted ones that lack any of its own came later."""
    if not (logged and submitted):
        return logged or submitted
    words = (set(re.sub(r"-([DI]) +", r"-\1", options).split()) for options in (logged, submitted))
    return submitted if set.issubset(*words) else logged


def _failure_index(paste: ParsedPaste) -> int:
    places = ([e.index for e in paste.kernel_errors], paste.markers.build_failed, [s.index for s in paste.statuses])
    return next((indexes[0] for indexes in places if indexes), len(paste.lines))


def _read_clues(paste: ParsedPaste) -> dict[str, list[_Seen]]:
    seen: dict[str, list[_Seen]] = {}
    tries: dict[Pattern, int] = {}
    candidates, dumped = sieve().candidates, paste.system.lines
    for index, line in enumerate(paste.lines):
        for kind, value, weight, pattern in candidates(line):
            if tries.get(pattern, 0) > _MAX_PER_CLUE or (index in dumped and kind != "os"):
                continue
            if not pattern.matches(line) or (kind in ("driver", "device") and "skipped" in line):
                continue
            tries[pattern] = tries.get(pattern, 0) + 1
            if kind == "driver" and weight < _COMPILER_CLUE and is_prose(line):
                weight = min(weight, _INSTALLED) - 0.5
            seen.setdefault(kind, []).append(_Seen(value, weight, index, pattern.search(line) or {}))
    return seen


def _driver(clue: _Seen | None, system: _Seen | None, paste: ParsedPaste) -> str | None:
    installed = _drivers_in(paste.system.platforms)
    idle = {platform.driver for platform in paste.system.platforms} - set(installed)  # these only complain at start-up
    if len(installed) == 1 and (clue is None or clue.weight <= _INSTALLED + 1 or clue.value in idle):
        return installed[0]
    if clue is None:
        return None
    family = system.value if system else None
    if family == "macos" and clue.weight <= _INSTALLED:
        return "apple"  # whoever made the GPU
    if family == "windows" and clue.value == "amd-rocm" and clue.weight < _COMPILER_CLUE:
        return "amd-app"
    return None if clue.weight <= _DEVICE and _only_shares_file_name(clue.value, paste) else clue.value


def _only_shares_file_name(driver: str, paste: ParsedPaste) -> bool:
    """Others use Clover's and Mali's file names, but Clover never echoes source and Mali's log follows a build."""
    if driver == "clover":
        return any(error.caret is not None for error in paste.kernel_errors)
    return driver == "mali" and not (paste.markers.build_log or paste.markers.build_failed)


def _drivers_in(platforms: list[Platform]) -> list[str]:
    """The drivers that have a device, else all."""
    with_devices = [platform for platform in platforms if platform.devices]
    return list(dict.fromkeys(platform.driver for platform in with_devices or platforms if platform.driver))


def _group(name: str, value: str | None, seen: list[_Seen]) -> str | None:
    return next((s.groups[name] for s in seen if s.value == value and name in s.groups), None)


def _system_name(system: _Seen, seen: list[_Seen]) -> str:
    names = [s.groups["name"] for s in seen if s.value == system.value and "name" in s.groups]
    return max(names, key=len) if names else _SYSTEM_NAMES.get(system.value, "Linux")


def _driver_version(paste: ParsedPaste, seen: dict[str, list[_Seen]], stated: _Seen | None) -> str | None:
    driver = paste.environment.driver
    if driver is None:
        return None
    if paste.device and paste.device.driver_version:
        return paste.device.driver_version
    if version := _group("version", driver, seen.get("driver", [])):
        return version
    if stated and (stated.value != "mesa" or driver in ("clover", "rusticl")):
        return stated.groups.get("version")
    versions = (platform.version or "" for platform in paste.system.platforms if platform.driver == driver)
    return next((found[1] for text in versions if (found := re.search(r"OpenCL \S+ \D+(\d+\.[\d.]*\d)", text))), None)


def environment_facts(environment: Environment, os_family: str | None, binding: str | None) -> dict[str, str]:
    """What every text may say of the environment."""
    driver = DRIVERS.get(environment.driver or "")
    # PoCL names its device after the processor, whose maker says nothing about a GPU.
    device = "" if environment.driver in ("pocl", "oclgrind") else environment.device or ""
    vendor = (driver and driver.vendor) or next((maker for maker, sign in _VENDORS if re.search(sign, device)), None)
    usual = {"apple": "macos", "clover": "linux", "rusticl": "linux", "beignet": "linux"}.get(environment.driver or "")
    facts = {
        "driver": environment.driver,
        "driver_name": driver.name if driver else None,
        "driver_version": environment.driver_version,
        "vendor": vendor,
        "device": environment.device,
        "os": environment.os,
        "os_family": os_family or usual,
        "application": environment.application,
        "application_version": environment.application_version,
        "binding": binding,
    }
    return {key: value for key, value in facts.items() if value}
