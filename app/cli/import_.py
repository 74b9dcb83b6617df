"""`cltriage import`: a folder of logs, JSON Lines or an export."""

import argparse
import gzip
import io
import itertools
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from tqdm import tqdm

from app.classifiers.text.decode import InputError, decode_lines
from app.classifiers.text.printable import printable
from app.cli.errors import CommandError
from app.services.access import Caller
from app.services.admin import export, import_logs
from app.services.context import Context, open_context
from app.services.errors import Invalid, ServiceError, Unavailable
from app.services.reports.inputs import Submission

Entry = tuple[str, str | None, Callable[[], Submission]]
"""Where a report comes from, its file's name if it is a file, and how to read it."""
_UNREADABLE = (OSError, EOFError, zlib.error)
_MAX_LINE = 128 * 1024 * 1024  # One line of an export may hold a whole report, escaped.
_JSON_LINES = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the sources and what to give their reports."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a folder of logs, a log, JSON Lines or an export; - is standard input"
    )
    parser.add_argument("--project", help="the project of reports that name none")
    parser.add_argument("--private", action="store_true", help="make every report private")
    parser.add_argument("--reproduce", action="store_true", help="queue builds of the reports' kernels")


def run(args: argparse.Namespace) -> int:
    """Import each source. The status is 1 if any report was refused."""
    for name in args.paths:
        if name != "-" and not Path(name).exists():
            raise CommandError(f"There is no file or folder {name}.")
    tally: Counter[str] = Counter()
    with open_context() as ctx:
        for name in args.paths:
            try:
                _import(ctx, args, name, tally)
            except (ServiceError, Unavailable, *_UNREADABLE) as error:
                raise CommandError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    if tally.keys() != {"restored"}:
        print(f"{tally['new']:,} imported, {tally['old']:,} already there, {tally['refused']:,} refused.")
    return 1 if tally["refused"] else 0


def _import(ctx: Context, args: argparse.Namespace, name: str, tally: Counter[str]) -> None:
    path = Path(name)
    if name != "-" and path.is_dir():
        for file in tqdm(import_logs.log_files(path), unit=" files", disable=None, leave=False):
            first = _first_line(file)
            if export.is_header(first):
                _refuse(str(file), "It is an export, not a log. To restore it, import it by its own name.", tally)
            elif file.name.lower().endswith(_JSON_LINES) or import_logs.is_report(first):
                _import(ctx, args, str(file), tally)
            else:
                _add(
                    ctx,
                    args,
                    (str(file), file.relative_to(path).as_posix(), partial(import_logs.from_file, file)),
                    tally,
                )
        return
    with ExitStack() as stack:
        lines = _lines(sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb")))
        head = _head(lines)
        first = head[-1].lstrip() if head else ""
        if export.is_header(first):
            _restore(ctx, args, itertools.chain(head, lines), tally)
        elif not path.is_file() or name.lower().endswith(_JSON_LINES) or import_logs.is_report(first):
            entries = _entries(name, itertools.chain(head, lines), private=args.private)
            for entry in tqdm(entries, unit=" reports", disable=None, leave=False):
                _add(ctx, args, entry, tally)
        else:
            _add(ctx, args, (name, path.name, partial(import_logs.from_file, path)), tally)


def _lines(stream: IO[bytes]) -> Iterator[str]:
    """The lines, unpacked if they are gzip. One that is no text stands as U+FFFD, which no reader takes for JSON."""
    buffered: io.BufferedReader = io.BufferedReader(stream)  # type: ignore[arg-type]
    if buffered.peek(2).startswith(b"\x1f\x8b"):
        return _lines(gzip.GzipFile(fileobj=buffered))  # type: ignore[arg-type]
    return ("\ufffd" if isinstance(line, InputError) else line for line in decode_lines(buffered, _MAX_LINE))


def _first_line(file: Path) -> str:
    """The first that is not blank. Why a file cannot be read is told when it is imported."""
    try:
        with file.open("rb") as stream:
            return "".join(_head(_lines(stream))).lstrip()
    except _UNREADABLE:
        return ""


def _head(lines: Iterator[str]) -> list[str]:
    """The lines up to the first that is not blank."""
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    return head


def _entries(name: str, lines: Iterable[str], *, private: bool) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"{name}:{number}", None, partial(import_logs.from_json, line, private=private)


def _add(ctx: Context, args: argparse.Namespace, entry: Entry, tally: Counter[str]) -> None:
    place, name, read = entry
    try:
        found = read()
        name = name or import_logs.name_of(found)
        private = args.private or found.private
        found = replace(found, project=found.project or args.project, private=private, reproduce=args.reproduce)
        tally["new" if import_logs.add(ctx, Caller.operator(), found, name) else "old"] += 1
    except Invalid as error:
        _refuse(place, str(error), tally)


def _refuse(place: str, reason: str, tally: Counter[str]) -> None:
    tally["refused"] += 1
    tqdm.write(printable(f"{place}: {reason}", "?"), file=sys.stderr)


def _restore(ctx: Context, args: argparse.Namespace, lines: Iterable[str], tally: Counter[str]) -> None:
    if args.project or args.private or args.reproduce:
        raise Invalid("An export is restored as it is; --project, --private and --reproduce do not apply.")
    rows = export.restore(ctx, Caller.operator(), tqdm(lines, unit=" rows", disable=None, leave=False))
    print("This export was restored here before." if rows is None else f"Restored {rows:,} rows.")
    tally["restored"] += 1
