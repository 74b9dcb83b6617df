"""A reproduction as text for a terminal: the verdict first, then the targets, their logs and the fixes."""

from typing import TextIO

from app.cli.terminal import Page
from worker.model import Build, Fix, Reproduction

_LOG_LINES = 12
_LINE_WIDTH = 300


def render(reproduction: Reproduction, name: str | None, stream: TextIO, *, brief: bool = False) -> str:
    """The text to print on `stream`. With `brief`, a kernel that builds everywhere takes one line."""
    page = Page(stream)
    page.prose(f"{name}: {reproduction.summary}" if name and name != "-" else reproduction.summary, bold=True)
    for note in filter(None, (reproduction.untested, *reproduction.notes)):
        page.prose(note)
    if brief and all(build.verdict == "builds" for build in reproduction.builds):
        return "\n".join(page.lines)
    page.line()
    page.table([(b.target, b.verdict, b.family or "", "emulated" * b.emulated) for b in reproduction.builds], "  ")
    for build in reproduction.builds:
        if build.limitation:
            page.prose(f"{build.target}: {build.limitation}", "  ")
    _logs(page, reproduction.builds)
    if any(build.family == "include-not-found" for build in reproduction.builds):
        page.line()
        page.prose("Headers are looked for beside the file that includes them. Name other folders with -I DIR.")
    if reproduction.probe_source is not None:
        _source(page, "The probe", reproduction.probe_source, reproduction.options)
    for place, fix in enumerate(reproduction.fixes, 1):
        _fix(page, f"Fix {place}" if len(reproduction.fixes) > 1 else "Fix", fix)
    if reproduction.fixes:
        page.line()
        page.prose("A proven fix compiles. Check that it still computes what you meant.")
    if reproduction.reduced is not None:
        how = "Reduced" if reproduction.reduction_complete else "Partly reduced"
        _source(page, f"{how} on {reproduction.reduced_on}", reproduction.reduced, reproduction.reduced_options)
        for header, text in reproduction.reduced_headers.items():
            _source(page, f"With the header {header}", text, None)
    return "\n".join(page.lines)


def _logs(page: Page, builds: list[Build]) -> None:
    """One log for each kind of failure."""
    kinds: dict[tuple[str, str | None], Build] = {}
    for build in builds:
        if build.verdict == "reproduced" or (build.verdict != "builds" and not build.limitation):
            kinds.setdefault((build.verdict, build.family), build)
    for build in kinds.values():
        page.heading(f"Log of {build.target}")
        lines = build.log.strip().splitlines()
        first = next((place for place, line in enumerate(lines) if "error" in line.lower()), len(lines))
        start = max(0, min(first - 2, len(lines) - _LOG_LINES))
        for line in lines[start : start + _LOG_LINES]:
            page.line(f"  {line[:_LINE_WIDTH]}")
        if len(lines) > _LOG_LINES:
            page.line(f"  ({len(lines) - _LOG_LINES:,} more lines with --json)")


def _fix(page: Page, label: str, fix: Fix) -> None:
    page.line()
    page.prose(f"{label}: {fix.title}", bold=True)
    outcomes = {"Proven on": fix.proven_on, "Breaks": fix.breaks, "Still fails on": fix.still_fails}
    outcomes["Its proof ran out of time on"] = fix.timed_out
    page.prose(" ".join(f"{words} {', '.join(targets)}." for words, targets in outcomes.items() if targets))
    page.prose(fix.caveat or "")
    page.line()
    show_diff(page, fix)


def show_diff(page: Page, fix: Fix) -> None:
    """The diff, such that `patch` can read it from a pipe. If that cannot be, the reader is told how to get it."""
    start = len(page.lines)
    for line in fix.diff.removesuffix("\n").split("\n"):
        for part in line.removesuffix("\r").split("\r"):
            page.line(part)
        page.lines[-1] += "\r" * line.endswith("\r")
    if "\n".join([*page.lines[start:], ""]).encode() != fix.patch:
        page.line()
        page.prose("The file has characters that cannot be shown as they are. To apply this, save it with --diff FILE.")


def _source(page: Page, title: str, source: str, options: str | None) -> None:
    page.heading(f"{title}, with the options {options}" if options else title)
    _verbatim(page, source)


def _verbatim(page: Page, text: str) -> None:
    """Not indented, so that it can be copied."""
    for line in text.removesuffix("\n").split("\n"):
        page.line(line.removesuffix("\r"))
