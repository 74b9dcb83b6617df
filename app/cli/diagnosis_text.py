"""A diagnosis as text for a terminal: the answer first, then the deciding lines, then what to do."""

from typing import TextIO

from app.classifiers import load_catalog
from app.classifiers.model import Device, Diagnosis, Environment, Evidence, Finding, Platform, Remedy
from app.cli.terminal import Page

_HEADINGS = {"user": "If you use the application", "developer": "If you develop it"}
_UNKNOWN = "This is an OpenCL failure, but not of a kind that cltriage knows."
_UNSURE = "Something failed, but this text does not show whether it was OpenCL."
_YES_NO = {True: "yes", False: "no", None: "?"}


def render(diagnosis: Diagnosis, stream: TextIO, *, no_failure: str | None = None) -> str:
    """The text to print on `stream`, which decides the width and the use of bold."""
    page = Page(stream)
    for place, finding in enumerate(diagnosis.findings):
        _finding(page, finding, first=place == 0)
    if diagnosis.outcome == "unrecognized":
        page.prose(_UNSURE if diagnosis.tentative else _UNKNOWN, bold=True)
        _evidence(page, diagnosis.evidence)
    elif diagnosis.outcome == "no-failure":
        page.prose(no_failure or "No OpenCL failure was found in this text.", bold=True)
    if diagnosis.closest:
        page.heading("It may also be" if diagnosis.findings else "It most resembles")
        families = load_catalog().families
        page.table([(name, families[name].title) for name in diagnosis.closest if name in families], "  ")
    if diagnosis.notes:
        page.heading("Notes")
    for note in diagnosis.notes:
        page.prose(note, "  - ")
    _platforms(page, diagnosis.platforms)
    _environment(page, diagnosis.environment)
    _remedies(page, "To learn more", diagnosis.next_steps)
    return "\n".join(page.lines)


def render_lines(lines: list[str], stream: TextIO) -> str:
    """Lines that quote a paste, made safe for a terminal."""
    page = Page(stream)
    for line in lines:
        page.line(line)
    return "\n".join(page.lines)


def _finding(page: Page, finding: Finding, *, first: bool) -> None:
    if not first:
        page.line()
    label = ("Cause" if finding.confidence == "high" else "Possible cause") if first else "Also"
    page.prose(f"{label}: {finding.summary}", bold=True)
    page.prose(f"{finding.blame} [{finding.family}, {finding.confidence} confidence]")
    _evidence(page, finding.evidence)
    for audience, heading in _HEADINGS.items():
        remedies = [remedy for remedy in finding.remedies if remedy.audience == audience]
        _remedies(page, heading, remedies if first else remedies[:1])


def _evidence(page: Page, evidence: list[Evidence]) -> None:
    page.line()
    for place, item in enumerate(evidence[:3]):
        page.line(f"{' ' if place else '>'}{item.line:>5} | {item.text}")


def _remedies(page: Page, heading: str, remedies: list[Remedy]) -> None:
    if remedies:
        page.heading(heading)
    for remedy in remedies:
        page.prose(remedy.title, "  - ")
        page.prose(remedy.detail, "    ")
        for line in (remedy.command or "").splitlines():
            page.line(f"        {line}")
        for source in remedy.sources:
            page.line(f"    Reported to work in {source}")


def _platforms(page: Page, platforms: list[Platform]) -> None:
    if platforms:
        page.heading("Devices")
    for platform in platforms:
        page.line(f"  {platform.name or '(unnamed platform)'}")
        page.table([_device_row(device) for device in platform.devices], "    ")
        if not platform.devices:
            page.line("    no device shown")


def _device_row(device: Device) -> tuple[str, ...]:
    abilities = (f"{name} {_YES_NO[getattr(device, name)]}" for name in ("fp64", "fp16", "images"))
    return device.name or "(unnamed)", (device.type or "?").upper(), f"OpenCL C {device.c_version or '?'}", *abilities


def _environment(page: Page, environment: Environment) -> None:
    rows = {
        "application": (environment.application, environment.application_version),
        "driver": (environment.driver, environment.driver_version),
        "device": (environment.device,),
        "system": (environment.os,),
        "options": (environment.options,),
        "status": (environment.status, environment.status_name),
    }
    known = {name: " ".join(str(part) for part in parts if part) for name, parts in rows.items() if parts[0]}
    if known:
        page.heading("Environment")
    for name, value in known.items():
        page.line(f"  {name:<12}{value}")
