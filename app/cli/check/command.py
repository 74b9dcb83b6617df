"""The arguments of `cltriage check`, its output files and its exit status."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from app.classifiers import Catalog
from app.cli.check import annotations, text
from app.cli.check.entries import entries_of
from app.cli.check.progress import Progress
from app.cli.errors import CommandError
from app.cli.reproduce import save, select_targets, site_catalog
from app.cli.terminal import tell, write
from app.settings import from_env
from app.trackers.project import PROJECT_FILE, ProjectError
from app.trackers.project_file import find_project_file, load_project
from worker.build.runner import Runner
from worker.check import baseline
from worker.check.builder import Builder, cores
from worker.check.cache import Cache, default_folder
from worker.check.model import Checked, Entry
from worker.check.project import check
from worker.check.sarif import sarif
from worker.model import DEVICE_TARGET, Target
from worker.settings import WorkerSettings
from worker.sources.diffs import one_patch
from worker.sources.disk import Reader

_BASELINE = "cltriage-baseline.json"
# A project's own programs are far larger than a report's kernel, and nobody else waits for this machine.
_LIMITS = {"CLTRIAGE_BUILD_SECONDS": "600", "CLTRIAGE_JOB_SECONDS": "600", "CLTRIAGE_BUILD_MEMORY_MB": "4096"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("--project-file", type=Path, metavar="FILE", help=f"in place of the checkout's {PROJECT_FILE}")
    add("--target", action="append", default=[], metavar="ID", help="build only on this target or driver; repeatable")
    add("--json", action="store_true", help="print a Reproduction as a line of JSON for each program and variant")
    add("--sarif", type=Path, metavar="FILE", help="also write the results as SARIF 2.1")
    add("--diff", type=Path, metavar="FILE", help="also write the proven fixes, for `patch -p1`")
    add("--annotate", action="store_true", help="also print the results as annotations for GitHub Actions")
    add("--baseline", type=Path, metavar="FILE", help=f"the known failures; by default {_BASELINE} by the project file")
    add("--update-baseline", action="store_true", help="make today's faults the known failures")
    add("--jobs", type=int, default=cores(), metavar="N", help="how many builds run at once; by default one a core")
    add("--no-cache", action="store_true", help="build everything, and keep no results for the next run")


def run(args: argparse.Namespace) -> int:
    """Exit with 2 if a program was refused or a compiler could not be run, else with 1 for a new fault."""
    if args.jobs < 1:
        raise CommandError("--jobs must be 1 or more.")
    catalog = site_catalog()
    project_file, entries = _entries(args.project_file, catalog)
    baseline_file = args.baseline or project_file.with_name(_BASELINE)
    try:
        is_needed = args.baseline and not args.update_baseline
        known = baseline.read(baseline_file) if is_needed or baseline_file.exists() else Counter()
        checked, builder = _check(args, entries, known, catalog)
        if args.update_baseline:
            checked = _update(baseline_file, known, checked)
    except baseline.BaselineError as error:
        raise CommandError(str(error)) from None
    checked = [text.with_preludes_placed(each, project_file) for each in checked]
    _show(args, checked, builder)
    if args.sarif:
        save(args.sarif, json.dumps(sarif(checked, catalog, Path.cwd()), indent=1).encode() + b"\n")
    if args.diff:
        save(args.diff, one_patch(fix for each in checked for fix in each.reproduction.fixes))
    obstacles = [f"{each.entry.label} was refused: {each.refusal}" for each in checked if each.refusal]
    obstacles += {f"{b.target} could not be run. {b.log.strip()[:500]}" for each in checked for b in each.unavailable}
    if obstacles:
        raise CommandError("\n".join(obstacles))
    return int(any(problem.fails_the_check for each in checked for problem in each.problems))


def _entries(given: Path | None, catalog: Catalog) -> tuple[Path, list[Entry]]:
    if (path := given or find_project_file(Path.cwd())) is None:
        raise CommandError(f"there is no {PROJECT_FILE} here. Write one with `programs`, or give --project-file.")
    try:
        programs = load_project(path, catalog).programs
    except ProjectError as error:
        raise CommandError(str(error)) from None
    if not programs:
        raise CommandError(f"{path} has no `programs`. Add some, such as `programs: [{{each: kernels/*.cl}}]`.")
    return path, entries_of(programs)


def _check(
    args: argparse.Namespace, entries: list[Entry], known: Counter[baseline.Known], catalog: Catalog
) -> tuple[list[Checked], Builder]:
    settings = from_env(WorkerSettings, _LIMITS | {name: value for name, value in os.environ.items() if value})
    cache = Cache(None if args.no_cache else default_folder(Path.cwd()))
    with Runner(replace(settings, targets=()) if args.target else settings, catalog=catalog) as runner:
        targets = _targets(runner, args.target)
        with Progress(sys.stderr) as progress:
            builder = Builder(runner, cache, args.jobs, progress.show)
            checked = check(entries, targets, builder, Reader(Path.cwd()), known, fix=not args.update_baseline)
    cache.prune()
    return checked, builder


def _targets(runner: Runner, asked: list[str]) -> list[Target]:
    if problem := runner.problem():
        raise CommandError(problem)
    if targets := [target for target in select_targets(runner, asked) if target.id != DEVICE_TARGET]:
        return targets
    raise CommandError(f"{DEVICE_TARGET} needs a clinfo dump, which only `cltriage reproduce --log` takes.")


def _update(path: Path, known: Counter[baseline.Known], checked: Sequence[Checked]) -> list[Checked]:
    failures = baseline.updated(known, checked)
    baseline.write(path, failures)
    tell(f"{path} now holds {text.counted(failures.total(), 'known failure')}.")
    return [replace(each, problems=baseline.marked(each.problems, failures), gone=0) for each in checked]


def _show(args: argparse.Namespace, checked: Sequence[Checked], builder: Builder) -> None:
    with annotations.around(checked, enabled=args.annotate):
        if not args.json:
            write(text.render(checked, builder, sys.stdout))
        for each in checked if args.json else ():
            write(json.dumps(_as_json(each)))


def _as_json(checked: Checked) -> dict[str, object]:
    failing = {problem.target for problem in checked.problems if problem.fails_the_check}
    return {
        "program": checked.entry.name,
        "variant": checked.entry.variant,
        **checked.reproduction.to_dict(),
        "skipped": checked.skipped,
        "known": sorted({problem.target for problem in checked.problems if problem.known} - failing),
        "error": checked.refusal,
    }
