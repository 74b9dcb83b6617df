"""`cltriage run`: runs a command, explains its OpenCL failure, and with `--fix` makes it work."""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.classifiers import Catalog
from app.cli import run_text, send
from app.cli.errors import CommandError
from app.cli.reproduce import site_catalog
from app.cli.terminal import tell
from app.run import patches, save
from app.run.examine import Examined, examine
from app.run.files import as_parts
from app.run.model import Build
from app.run.process import StartError
from app.run.repair import Repair, repair
from app.run.replay import Replay
from app.run.watch import Watch, record
from app.settings import from_env
from worker.model import Reproduction
from worker.settings import WorkerSettings

_MOST_RUNS = 40
_MOST_REPAIRS_A_RUN = 20


@dataclass(slots=True)
class _Result:
    """`first` and its reproduction are what is reported; `last` gives the exit status."""

    first: Examined
    last: Examined
    reproduction: Reproduction | None = None
    applied: list[patches.Patch] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.usage = "cltriage run [-h] [--fix] [--debug] [--save DIR] [--report FILE] [--send URL] ... -- COMMAND..."
    parser.add_argument("--fix", action="store_true", help="run it again with proven fixes put in, and remember them")
    parser.add_argument("--debug", action="store_true", help="run it under Oclgrind, which finds faults in kernels")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep its programs, with a project file for `check`")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the result as JSON")
    parser.add_argument("--text", type=Path, metavar="FILE", help="write the recording as text, to paste into an issue")
    send.add_arguments(parser)
    parser.add_argument("--with-kernel", action="store_true", help="with --send: add the program that failed to build")
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="the command and its arguments")


def run(args: argparse.Namespace) -> int:
    """Whatever goes wrong once the command has run is told on standard error, and leaves its exit status alone."""
    command = args.words[1:] if args.words[:1] == ["--"] else args.words
    _check(args, command)
    watch = Watch(command, args.debug, keep_all=bool(args.save), from_source=bool(args.fix or args.save))
    settings, catalog = from_env(WorkerSettings), site_catalog()
    try:
        result = _run_and_fix(watch, settings, catalog) if args.fix else _run_once(watch, settings, catalog)
    except StartError as error:
        tell(f"cltriage run: {error}")
        return error.status
    for deliver in (_write_files, _save, _send):
        try:
            deliver(args, result)
        except (CommandError, OSError) as error:
            run_text.say(f"{error}")
    return result.last.recording.ending.status


def _check(args: argparse.Namespace, command: Sequence[str]) -> None:
    if not command:
        raise CommandError("give a command, as in `cltriage run -- ./my-program`.")
    send.check(args)
    if args.with_kernel and not args.send:
        raise CommandError("--with-kernel goes with --send URL.")
    for file in filter(None, (args.report, args.text)):
        if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
            raise CommandError(f"cannot write {file}: it must be a file in a folder that you may write to.")
    try:
        if args.save:
            save.prepare(args.save)
    except OSError as error:
        raise CommandError(f"cannot save into {args.save}: {error.strerror}.") from None


def _run_once(watch: Watch, settings: WorkerSettings, catalog: Catalog) -> _Result:
    examined = examine(record(watch)[0], catalog)
    run_text.explain(examined)
    repairs = _repairs(examined, settings, catalog, None)
    for each in repairs:
        run_text.show_repair(each, could_fix=True)
    return _Result(examined, examined, repairs[0].reproduction if repairs else None)


def _run_and_fix(watch: Watch, settings: WorkerSettings, catalog: Catalog) -> _Result:
    known, replay = patches.recall(), Replay()
    remembered, result, repairs = list(known), None, []
    for runs_left in reversed(range(_MOST_RUNS)):
        with replay.stdin() as stdin:
            recording, applied = record(watch, known, stdin)
        examined = examine(recording, catalog)
        run_text.show_remembered([patch for patch in applied if patch in remembered and result is None])
        repairs = _repairs(examined, settings, catalog, known)
        result = result or _Result(examined, examined, repairs[0].reproduction if repairs else None)
        result.last, result.applied = examined, list({patch.diff: patch for patch in applied}.values())
        new = [each.patch for each in repairs if each.patch and each.patch not in known]
        if not new or not runs_left:
            break
        run_text.show_new_fixes(examined, new, result.applied)
        for patch in new:
            _remember(patch, len(known))
            known.append(patch)
    assert result is not None
    run_text.explain(result.last, fixes=len(result.applied))
    for each in repairs[:1]:
        run_text.show_repair(each, could_fix=False)
    return result


def _repairs(
    examined: Examined, settings: WorkerSettings, catalog: Catalog, known: list[patches.Patch] | None
) -> list[Repair]:
    """To explain, the first failed build on every compiler. To fix, with `known` patches, each on its own driver.

    One build of a source stands for all: a fix may mend the others too, which the next run shows.
    """
    first: dict[str | None, Build] = {}
    for build in [] if examined.recording.ending.interrupted else examined.failed_builds:
        first.setdefault((build.units or [build])[0].original, build)
    builds = list(first.values())[: 1 if known is None else _MOST_REPAIRS_A_RUN]
    repairs: list[Repair] = []
    for build in builds:
        patched = [*(known or []), *(each.patch for each in repairs if each.patch)]
        repairs.append(repair(build, settings, catalog, patched, everywhere=known is None))
    return repairs


def _remember(patch: patches.Patch, place: int) -> None:
    try:
        patches.remember(patch, place)
    except OSError as error:
        run_text.say(f"The fix cannot be remembered in {patches.fixes_folder()}: {error.strerror}.")


def _write_files(args: argparse.Namespace, result: _Result) -> None:
    if args.text:
        args.text.write_text(result.first.text, encoding="utf-8")
    if args.report:
        report = {
            "exit": result.last.recording.ending.status,
            "diagnosis": result.first.diagnosis.to_dict(),
            "reproduction": result.reproduction and result.reproduction.to_dict(),
            "applied": [patch.title for patch in result.applied],
            "text": result.first.text,
        }
        args.report.write_text(f"{json.dumps(report)}\n")


def _save(args: argparse.Namespace, result: _Result) -> None:
    if args.save:
        run_text.show_saved(args.save, save.save(args.save, result.last.recording, result.last.probes), result.last)


def _send(args: argparse.Namespace, result: _Result) -> None:
    builds = [unit for build in result.first.failed_builds for unit in build.units or [build]]
    files = builds[0].files if builds and args.with_kernel else None
    send.offer(args, result.first.text, as_parts(files) if files else None)
