"""From a recording to its text and its diagnosis."""

from dataclasses import dataclass

from app.classifiers import Catalog, Diagnosis, diagnose
from app.machine import examine as examine_machine
from app.run import loader
from app.run.blame import NO_PLATFORM_OR_DEVICE, judge
from app.run.model import Build, Failure, Recording
from app.run.text import crash_signal, render

_SET_UP = ("no-platform", "no-device", "loader-missing", "device-permission")


@dataclass(frozen=True, slots=True)
class Examined:
    """A run, and all that is made of it without building anything."""

    recording: Recording
    blamed: list[Failure]
    probes: list[Failure]
    text: str
    diagnosis: Diagnosis

    @property
    def failed_builds(self) -> list[Build]:
        """The builds to blame, and those in which the program crashed."""
        crashed = crash_signal(self.recording.ending.status)
        unfinished = [build for build in self.recording.builds if build.status is None and crashed]
        return [failure.build for failure in self.blamed if failure.build] + unfinished


def examine(recording: Recording, catalog: Catalog) -> Examined:
    """Diagnose a run. If it had no platform or no device, the machine is examined too."""
    examined = _diagnosed(recording, catalog)
    if recording.oclgrind is None and not recording.ending.interrupted and _lacks_a_device(examined):
        recording.machine = examine_machine()
        examined = _diagnosed(recording, catalog)
    return examined


def _diagnosed(recording: Recording, catalog: Catalog) -> Examined:
    blamed, probes = judge(recording)
    text = render(recording, blamed, probes)
    build = blamed[0].build if blamed else None
    unit = build.units[0] if build and len(build.units) == 1 else build
    kernel, options = (unit.source, unit.options) if unit else (None, None)
    return Examined(recording, blamed, probes, text, diagnose(text, kernel=kernel, options=options, catalog=catalog))


def _lacks_a_device(examined: Examined) -> bool:
    if any(failure.status in NO_PLATFORM_OR_DEVICE for failure in examined.blamed):
        return True
    if findings := examined.diagnosis.findings:
        return findings[0].family in _SET_UP and not examined.recording.devices
    return bool(examined.recording.unwatched) and not loader.has_platform()
