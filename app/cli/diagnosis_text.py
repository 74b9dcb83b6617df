"""A diagnosis as text for a terminal: the answer first, then the deciding lines, then what to do."""

import os
import re
import shutil
import textwrap
from typing import TextIO

from app.classifiers.model import Diagnosis, Environment, Evidence, Finding, Platform, Remedy

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST = 100
_HEADINGS = {"user": "If you use the application", "developer": "If you develop it"}
_YES_NO = {True: "yes", False: "no", None: "?"}


class _Page:
    """Lines of output. All text passes through `line`, so a log's escape codes never reach the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.lines: list[str] = []
        self.styled = stream.isatty() and not os.environ.get("NO_COLOR")
        self.width = max(min(shutil.get_terminal_size().columns, _WIDEST), 40) if stream.isatty() else _WIDEST

    def line(self, text: str = "", *, bold: bool = False) -> None:
        text = _CONTROL.sub("\ufffd", text)
        self.lines.append(f"\x1b[1m{text}\x1b[0m" if bold and self.styled else text)

    def prose(self, text: str, indent: str = "", *, bold: bool = False) -> None:
        for line in textwrap.wrap(text, self.width, initial_indent=indent, subsequent_indent=" " * len(indent),
                                  break_long_words=False, break_on_hyphens=False):  # fmt: skip
            self.line(line, bold=bold)

    def heading(self, text: str) -> None:
        self.line()
        self.line(text, bold=True)


def render(diagnosis: Diagnosis, stream: TextIO) -> str:
    """The text to print on `stream`, which decides the width and the use of bold."""
    page = _Page(stream)
    for place, finding in enumerate(diagnosis.findings):
        _finding(page, finding, first=place == 0)
    if diagnosis.outcome == "unrecognized":
        page.prose("This is an OpenCL failure, but not of a kind that cltriage knows.", bold=True)
        _evidence(page, diagnosis.evidence)
    elif diagnosis.outcome == "no-failure":
        page.prose("No OpenCL failure was found in this text.", bold=True)
    if diagnosis.notes:
        page.heading("Notes")
    for note in diagnosis.notes:
        page.prose(note, "  - ")
    _platforms(page, diagnosis.platforms)
    _environment(page, diagnosis.environment)
    _remedies(page, "To learn more", diagnosis.next_steps)
    return "\n".join(page.lines)


def _finding(page: _Page, finding: Finding, *, first: bool) -> None:
    if not first:
        page.line()
    label = ("Cause" if finding.confidence == "high" else "Possible cause") if first else "Also"
    page.prose(f"{label}: {finding.summary}", bold=True)
    page.prose(f"{finding.blame} [{finding.family}, {finding.confidence} confidence]")
    _evidence(page, finding.evidence)
    for audience, heading in _HEADINGS.items():
        remedies = [remedy for remedy in finding.remedies if remedy.audience == audience]
        _remedies(page, heading, remedies if first else remedies[:1])


def _evidence(page: _Page, evidence: list[Evidence]) -> None:
    page.line()
    for place, item in enumerate(evidence[:3]):
        page.line(f"{' ' if place else '>'}{item.line:>5} | {item.text}")


def _remedies(page: _Page, heading: str, remedies: list[Remedy]) -> None:
    if remedies:
        page.heading(heading)
    for remedy in remedies:
        page.prose(remedy.title, "  - ")
        page.prose(remedy.detail, "    ")
        for line in (remedy.command or "").splitlines():
            page.line(f"        {line}")


def _platforms(page: _Page, platforms: list[Platform]) -> None:
    if platforms:
        page.heading("Devices")
    for platform in platforms:
        page.line(f"  {platform.name or '(unnamed platform)'}")
        width = max((len(device.name or "(unnamed)") for device in platform.devices), default=0)
        for device in platform.devices:
            abilities = (
                f"fp64 {_YES_NO[device.fp64]:<3}  fp16 {_YES_NO[device.fp16]:<3}  images {_YES_NO[device.images]}"
            )
            kind = (device.type or "?").upper()
            page.line(
                f"    {device.name or '(unnamed)':<{width}}  {kind:<3}  OpenCL C {device.c_version or '?':<3}  {abilities}"
            )
        if not platform.devices:
            page.line("    no device shown")


def _environment(page: _Page, environment: Environment) -> None:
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
