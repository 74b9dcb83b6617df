"""`cltriage export`: the whole store as JSON Lines."""

import argparse
import gzip
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from app.cli.errors import CommandError
from app.cli.terminal import tell
from app.services.access import Caller
from app.services.admin import export
from app.services.context import open_context
from app.services.errors import Unavailable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the destination."""
    parser.add_argument(
        "file", nargs="?", default="-", help="where to write, packed if it ends in .gz (default: standard output)"
    )


def run(args: argparse.Namespace) -> int:
    """Write the export."""
    try:
        with open_context(create=False) as ctx:
            lines = export.export(ctx, Caller.operator())
            if args.file == "-":
                sys.stdout.writelines(lines)
            else:
                _write(Path(args.file), tqdm(lines, unit=" rows", disable=None, leave=False))
                tell(f"Exported to {args.file}. It holds private reports: keep it safe.")
    except Unavailable as error:
        raise CommandError(str(error)) from None
    return 0


def _write(path: Path, lines: Iterable[str]) -> None:
    """Only its owner may read the file, and an earlier one is replaced only by a whole export."""
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a plain file. Without a file name, the export goes to standard output.")
    if path.exists() and not _is_replaceable(path):
        raise CommandError(f"{path} exists and is not an export. Choose another name.")
    try:
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "wb") as file:
                chunks = (line.encode() for line in lines)
                if path.suffix.lower() == ".gz":
                    with gzip.GzipFile(fileobj=file, mode="wb", filename="") as packed:
                        packed.writelines(chunks)
                else:
                    file.writelines(chunks)
                file.flush()
                os.fsync(handle)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def _is_replaceable(path: Path) -> bool:
    """A slip of the hand must not replace the database or a backlog."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            first = file.readline(1000)
    except (OSError, EOFError):
        return False
    return not first or export.is_header(first.decode("utf-8", "replace"))
