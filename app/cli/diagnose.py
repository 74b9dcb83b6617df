"""`cltriage diagnose`: no server, no database."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from app.classifiers import (
    MAX_TEXT_BYTES,
    CatalogError,
    Diagnosis,
    InputError,
    check_text,
    decode,
    diagnose,
    load_catalog,
)
from app.classifiers.pipeline import explanation
from app.classifiers.text.decode import decode_lines
from app.classifiers.text.kernel_source import split_kernel
from app.cli.diagnosis_text import render, render_lines
from app.cli.errors import CommandError
from app.cli.terminal import write
from app.trackers.project import ProjectError
from app.trackers.project_file import load_project

_MAX_JSON_LINE = 6 * MAX_TEXT_BYTES + 1024  # JSON can spell one byte with six
_KERNEL_ONLY = "This is a kernel with no log of a failure, and it has not been built."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="read together as one report; - or none: standard input"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the Diagnosis as JSON")
    form.add_argument("--jsonl", action="store_true", help='read a {"text": ...} a line, and print a Diagnosis a line')
    form.add_argument("--explain", action="store_true", help="show the rules tried on each line, and why one won")
    parser.add_argument("--options", metavar="S", help="the build options, if the log lacks them, such as '-D N=4'")
    parser.add_argument(
        "--families",
        type=Path,
        default=os.environ.get("CLTRIAGE_FAMILIES_DIR") or None,
        metavar="DIR",
        help="your own family files (CLTRIAGE_FAMILIES_DIR)",
    )
    parser.add_argument(
        "--project-file", type=Path, metavar="FILE", help="the project's answers (.github/cltriage.yml)"
    )


def run(args: argparse.Namespace) -> int:
    """Print the diagnosis. The exit status is 0 whatever it finds."""
    try:
        site = load_catalog(args.families)
        project = load_project(args.project_file, site)
        catalog = project.catalog(site)

        def diagnose_text(text: str) -> Diagnosis:
            return project.apply(diagnose(check_text(text), options=args.options, catalog=catalog))

        if args.jsonl:
            for name in args.files or ["-"]:
                with _open(name) as stream:
                    _answer_lines(stream, diagnose_text)
            return 0
        text = _read_together(args.files or ["-"])
        diagnosis = diagnose_text(text)
    except (InputError, CatalogError, ProjectError) as error:
        raise CommandError(str(error)) from None
    if args.explain:
        write(render_lines(explanation(text, options=args.options, catalog=catalog), sys.stdout))
    elif args.json:
        write(json.dumps(diagnosis.to_dict(), indent=2))
    else:
        write(render(diagnosis, sys.stdout, no_failure=_KERNEL_ONLY if split_kernel(text) else None))
    return 0


def _open(name: str) -> io.BufferedReader:
    if name == "-":
        if sys.stdin.isatty():
            print("Paste the log, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", file=sys.stderr)
        return open(sys.stdin.fileno(), "rb", closefd=False)
    try:
        return Path(name).open("rb")
    except OSError as error:
        raise CommandError(f"cannot read {name}: {error.strerror}") from None


def _read_together(names: list[str]) -> str:
    """The files one after another. Reading stops at the limit, so an endless stream is refused too."""
    texts: list[str] = []
    for name in names:
        with _open(name) as stream:
            try:
                texts.append(decode(stream.read(MAX_TEXT_BYTES + 1)))
            except InputError as error:
                raise CommandError(str(error) if name == "-" else f"{name}: {error}") from None
        if sum(map(len, texts)) > MAX_TEXT_BYTES:
            break
    return "".join(text if text.endswith("\n") or not text else f"{text}\n" for text in texts[:-1]) + texts[-1]


def _answer_lines(stream: io.BufferedReader, diagnose_text: Callable[[str], Diagnosis]) -> None:
    for line in decode_lines(stream, _MAX_JSON_LINE):
        try:
            answer = diagnose_text(_text_of(line)).to_dict()
        except ValueError as error:
            answer = {"error": str(error)}
        write(json.dumps(answer))


def _text_of(line: str | InputError) -> str:
    if isinstance(line, InputError):
        raise line
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The line is not JSON: {error}.") from None
    if not isinstance(request, dict) or not isinstance(request.get("text"), str):
        raise ValueError('Each line must be an object with a string "text".')
    return str(request["text"])
