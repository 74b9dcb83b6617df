"""What `cltriage run` says. All of it goes to standard error, since standard output is the command's."""

import contextlib
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from app.cli import diagnosis_text, reproduction_text
from app.cli.terminal import Page
from app.run.examine import Examined
from app.run.patches import Patch, fixes_folder
from app.run.repair import Repair
from app.run.text import crash_signal

_PREFIX = "cltriage: "


def say(sentence: str) -> None:
    """Print a paragraph that is plainly ours and not the command's."""
    page = Page(sys.stderr)
    page.prose(sentence, _PREFIX)
    _print(*page.lines)


def explain(examined: Examined, fixes: int = 0) -> None:
    """Say how a run went: in a sentence if OpenCL did not fail, else with the diagnosis."""
    recording, diagnosis = examined.recording, examined.diagnosis
    ending, name = recording.ending, f"`{recording.program}`"
    crash = crash_signal(ending.status)
    ended = f"crashed with {crash}" if crash else f"exited with status {ending.status}"
    if ending.interrupted:
        ended = "was told to stop" + "".join(f" inside {call}" for call, _ in recording.in_progress[:1])
    ended = f"{name} {ended}" + (f", with {_count(fixes, 'fix', 'fixes')} put in." if fixes else ".")
    if diagnosis.outcome == "no-failure" and not examined.blamed:
        say(f"{ended} {_healthy(examined)}")
    else:
        _print("")
        say(f"{ended} {recording.unwatched or ''}" if not recording.machine else f"{ended} The machine was examined.")
        shown = replace(diagnosis, platforms=diagnosis.platforms if recording.machine else [], next_steps=[])
        _print("", diagnosis_text.render(shown, sys.stderr))
    if crash and recording.last_kernel and not recording.in_progress and recording.oclgrind is None:
        say("On a CPU, a kernel that runs out of bounds can crash a program at any time. `--debug` finds that.")
    if recording.oclgrind is not None and any("Oclgrind" not in device.name for device in recording.devices):
        say("The program also found another driver, and Oclgrind saw nothing of what ran there.")


def show_repair(repair: Repair, *, could_fix: bool) -> None:
    """Show a failed build's reproduction, and whether `--fix` can put a fix in."""
    if repair.reproduction and not repair.reproduction.off:
        _print("", reproduction_text.render(repair.reproduction, None, sys.stderr))
    _print("")
    if repair.obstacle:
        say(repair.obstacle)
    elif could_fix:
        say("To run the program with this fix, and change none of its files, use `cltriage run --fix`.")
    else:
        say("The build still fails with this fix put in.")


def show_new_fixes(examined: Examined, patches: Sequence[Patch], applied: Sequence[Patch]) -> None:
    """Name the cause, and give each fix with the diff for the application's developers. No diff is given twice."""
    shown = {patch.diff for patch in applied}
    new = {patch.diff: patch for patch in patches if patch.diff not in shown}
    if not new:
        say("Another program includes the same header, and builds with its fix. Running again.")
        return
    page = Page(sys.stderr)
    for finding in examined.diagnosis.findings[:1]:
        page.prose(f"Cause: {finding.summary}", _PREFIX, bold=True)
    for patch in new.values():
        page.prose(f"Fix, proven on this driver: {patch.title}. {patch.caveat or ''}", _PREFIX, bold=True)
        for line in patch.diff.splitlines():
            page.line(line)
    page.prose("Running again with that change. No file is touched: send the diff to the developers.", _PREFIX)
    _print(*page.lines)


def show_remembered(patches: Sequence[Patch]) -> None:
    """Say which fixes of earlier runs were put in."""
    if patches:
        titles = "; ".join(dict.fromkeys(patch.title for patch in patches))
        say(f"Put in from an earlier run: {titles}. To forget that, delete {fixes_folder()}.")


def show_saved(folder: Path, count: int, examined: Examined) -> None:
    """Say what `--save` kept, and what it could not."""
    builds = examined.recording.builds
    if count:
        say(f"Saved {_count(count, 'program', 'programs')}. To build: cd {shlex.quote(str(folder))} && cltriage check")
    else:
        say("No program was saved, since none was seen to be built from source.")
    if any(build.source is None and build.call == "clBuildProgram" for build in builds):
        say("Programs that were loaded as binaries are missing. Empty the application's kernel cache to get them.")
    for problem in dict.fromkeys(build.files.problem for build in builds if build.files and build.files.problem):
        say(f"Headers are missing. {problem}")


def _healthy(examined: Examined) -> str:
    recording = examined.recording
    if recording.unwatched:
        return f"{recording.unwatched} Its output shows no OpenCL failure."
    if recording.oclgrind is not None:
        return "Oclgrind found no fault." if recording.last_kernel else "It ran no kernel for Oclgrind to examine."
    tried = dict.fromkeys(probe.call for probe in examined.probes if probe.kind not in ("QUERY", "RELEASE"))
    return f"It went on after {', '.join(tried)} failed, and no other call did." if tried else "OpenCL did not fail."


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _print(*lines: str) -> None:
    """A reader that has left must not change the exit status."""
    with contextlib.suppress(OSError):
        print(*lines, sep="\n", file=sys.stderr, flush=True)
