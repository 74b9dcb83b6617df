"""Find the causes in a report of `cltriage machine`. Their wording is in advice/machine.toml."""

from app.classifiers.parse.machine.model import MachineReport
from app.classifiers.rules.machine.cause import Cause, Machine
from app.classifiers.rules.machine.drivers import broken_drivers, crashes, failed_trials, missing_loader
from app.classifiers.rules.machine.gpus import unused_gpus, without_a_device

__all__ = ["Cause", "find_causes"]

_MAX_CAUSES = 8


def find_causes(report: MachineReport) -> list[Cause]:
    """All that is wrong with a machine, the cause to mend first in front. A report that is cut off has none."""
    if not report.is_whole:
        return []
    machine = Machine(report)
    causes = [*crashes(machine), *missing_loader(machine), *broken_drivers(machine), *failed_trials(machine)]
    causes += unused_gpus(machine, explained={cause.maker for cause in causes})
    if not machine.offered and not any(cause.is_failure and cause.id != "loader-missing" for cause in causes):
        causes.append(without_a_device(machine))
    for cause in causes:
        cause.facts = machine.facts | cause.facts
        cause.family = cause.family or ("no-device" if report.loader["Platform seen"] else "no-platform")
    return sorted(causes, key=lambda cause: (not cause.is_failure, not cause.is_certain))[:_MAX_CAUSES]
