"""`cltriage reproduce`: builds kernels on this machine's compilers. No server, no database."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from app.classifiers import (
    MAX_TEXT_BYTES,
    Catalog,
    CatalogError,
    Diagnosis,
    InputError,
    check_text,
    decode,
    diagnose,
    load_catalog,
)
from app.cli.errors import CommandError
from app.cli.reproduction_text import render
from app.cli.terminal import write
from app.settings import from_env
from worker.build.runner import Runner
from worker.local import reproduce
from worker.model import Progress, Reproduction, Request, Target
from worker.plan.extract import kernel_and_rest
from worker.plan.jobs import plan, prepare
from worker.settings import WorkerSettings
from worker.sources.diffs import one_patch
from worker.sources.disk import Reader, Recipe
from worker.targets.selection import UnknownTargetError

_SUFFIXES = (".cl", ".ocl", ".opencl")
_CLEAR_LINE = "\r\x1b[K"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "kernels", nargs="*", metavar="KERNEL", help="a file, a folder of .cl files, or - for standard input"
    )
    parser.add_argument(
        "-I", dest="folders", action="append", default=[], type=Path, metavar="DIR", help="where its headers are"
    )
    parser.add_argument("--options", metavar="S", help="the build options, such as '-D N=4'")
    parser.add_argument("--log", metavar="FILE", help="the reported failure: a log, clinfo's output or both")
    parser.add_argument(
        "--target", action="append", default=[], metavar="ID", help="build only on this target or driver; repeatable"
    )
    parser.add_argument("--reduce", action="store_true", help="find the smallest kernel that fails the same way")
    parser.add_argument("--json", action="store_true", help="print a Reproduction as a line of JSON for each kernel")
    parser.add_argument("--diff", type=Path, metavar="FILE", help="also write the best fixes, for `patch -p1`")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a kernel has a fault on any target")


def run(args: argparse.Namespace) -> int:
    """Print each kernel's reproduction. One that cannot be taken does not stop the others, but the status is 2."""
    catalog = site_catalog()
    requests, refusals = _requests(args, catalog)
    if not requests:
        raise CommandError("\n".join(refusals))
    settings = from_env(WorkerSettings)
    failed, fixes = 0, []
    with Runner(replace(settings, targets=()) if args.target else settings, catalog=catalog) as runner:
        targets = _targets(runner, args.target, requests[0][1])
        for place, (name, request) in enumerate(requests):
            result = _reproduce(runner, request, targets)
            failed += any(build.verdict != "builds" and not build.limitation for build in result.builds)
            fixes += result.fixes[:1]
            if args.json:
                write(json.dumps(result.to_dict() | {"file": name}))
            elif not result.off:
                write(("\n" if place else "") + render(result, name, sys.stdout, brief=len(requests) > 1))
            if result.state == "failed":
                raise CommandError(result.off or result.builds[0].log)
    if len(requests) > 1 and not args.json:
        write(f"\n{len(requests) - failed} of {len(requests)} kernels show no fault on any target.")
    if args.diff:
        save(args.diff, one_patch(fixes))
    if refusals:
        raise CommandError("\n".join(refusals))
    return 1 if args.check and failed else 0


def site_catalog() -> Catalog:
    folder = os.environ.get("CLTRIAGE_FAMILIES_DIR")
    try:
        return load_catalog(Path(folder) if folder else None)
    except CatalogError as error:
        raise CommandError(str(error)) from None


def _requests(args: argparse.Namespace, catalog: Catalog) -> tuple[list[tuple[str | None, Request]], list[str]]:
    """For each kernel its name and what to build; and why the others were refused."""
    if not args.kernels and not args.log:
        raise CommandError("give a kernel, or a log with --log.")
    if [*args.kernels, args.log].count("-") > 1:
        raise CommandError("standard input can be read only once.")
    for folder in args.folders:
        if not folder.is_dir():
            raise CommandError(f"-I {folder}: there is no such folder.")
    text = _read_log(args.log) if args.log else ""
    diagnosis = diagnose(text, options=args.options, catalog=catalog) if text else Diagnosis("no-failure")
    reader = Reader(Path.cwd())
    requests, refusals = [], []
    for name in list(_kernel_files(args.kernels)) or [None]:
        try:
            requests.append((name, _request(args, diagnosis, text, reader, name)))
        except InputError as error:
            refusals.append(str(error))
    return requests, refusals


def _request(args: argparse.Namespace, diagnosis: Diagnosis, text: str, reader: Reader, name: str | None) -> Request:
    """The options may come from the log, so a request is made first, and then given the files that they lead to."""
    kernel = reader.source(name) if name else kernel_and_rest(text)[0]
    request = prepare(diagnosis, text=text, kernel=kernel, options=args.options, reduce=args.reduce)
    if request is None:
        raise CommandError("the log holds too little to build anything from. Give the kernel too.")
    recipe = Recipe(options=request.program.options, include=tuple(map(str, args.folders)))
    recipe = replace(recipe, sources=(name,)) if name else replace(recipe, text=request.program.source)
    program, layout = reader.read(recipe)
    return replace(request, program=program, layout=layout)


def _kernel_files(names: list[str]) -> Iterator[str | None]:
    for name in names:
        if name == "-" or not Path(name).is_dir():
            yield name
        elif files := sorted(
            str(path) for path in Path(name).rglob("*cl") if path.suffix in _SUFFIXES and path.is_file()
        ):
            yield from files
        else:
            raise CommandError(f"{name} holds no .cl or .opencl file.")


def _read_log(name: str) -> str:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as stream:
            return check_text(decode(stream.read(MAX_TEXT_BYTES + 1)))
    except OSError as error:
        raise CommandError(f"cannot read {name}: {error.strerror}") from None
    except InputError as error:
        raise CommandError(str(error) if name == "-" else f"{name}: {error}") from None


def select_targets(runner: Runner, names: list[str]) -> list[Target]:
    """The targets that `--target` names."""
    try:
        return runner.select(names)
    except UnknownTargetError as error:
        raise CommandError(str(error)) from None


def save(path: Path, data: bytes) -> None:
    """Write a file that an argument asks for."""
    try:
        path.write_bytes(data)
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None


def _targets(runner: Runner, asked: list[str], request: Request) -> list[Target]:
    chosen = select_targets(runner, asked)
    if chosen and not plan(request, chosen):
        raise CommandError("to emulate a device, give clinfo's whole output with --log.")
    return chosen


def _reproduce(runner: Runner, request: Request, targets: list[Target]) -> Reproduction:
    try:
        return reproduce(runner, request, targets, _show_progress)
    finally:
        if request.reduce and sys.stderr.isatty():
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


def _show_progress(progress: Progress) -> None:
    line = f"Reducing: {progress.size:,} of {progress.original_size:,} bytes left after {progress.builds:,} builds"
    print(f"{_CLEAR_LINE}{line}" if sys.stderr.isatty() else f"{line}\n", end="", file=sys.stderr, flush=True)
