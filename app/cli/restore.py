"""`cltriage restore`: fill an empty database from a backup."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tqdm import tqdm

from app.cli.backup import reports
from app.cli.errors import CommandError
from app.services.admin.backup import restore
from app.services.errors import Invalid
from app.services.settings import Settings
from app.settings import from_env


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", metavar="FILE", help="a file that `cltriage backup` wrote, or - for standard input")


def run(args: argparse.Namespace) -> int:
    """Restore the backup and say what it held."""
    with tempfile.TemporaryDirectory() as folder:
        path = _spool(Path(folder, "backup")) if args.file == "-" else Path(args.file)
        try:
            with tqdm(unit=" rows", delay=1, disable=None, leave=False) as bar:
                count = restore(from_env(Settings), path, bar.update)
        except Invalid as error:
            raise CommandError(str(error)) from error
    print(f"Restored {reports(count)}.", file=sys.stderr)
    return 0


def _spool(path: Path) -> Path:
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
    except OSError as error:
        raise CommandError(f"Cannot keep the backup in {path.parent}: {error.strerror}.") from error
    return path
