"""`cltriage backup`: copy the database while the service runs."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tqdm import tqdm

from app.cli.errors import CommandError
from app.cli.terminal import tell
from app.services.admin.backup import back_up
from app.services.errors import Invalid
from app.services.settings import Settings
from app.settings import from_env


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", metavar="FILE", help="the new file to write, or - for standard output")


def run(args: argparse.Namespace) -> int:
    """Write the backup and say what it holds."""
    if args.file != "-":
        tell(f"Backed up {_write(Path(args.file))} to {args.file}.")
        return 0
    if sys.stdout.isatty():
        raise CommandError("A backup is binary. Redirect the output, or name a file.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "backup")
        contents = _write(path)
        try:
            with path.open("rb") as backup:
                shutil.copyfileobj(backup, sys.stdout.buffer)
            sys.stdout.flush()
        except OSError as error:
            raise CommandError(f"The backup was cut short: {error.strerror}.") from error
    print(f"Backed up {contents}.", file=sys.stderr)
    return 0


def reports(count: int) -> str:
    """A number of reports, in words."""
    return f"{count:,} report{'' if count == 1 else 's'}"


def _write(path: Path) -> str:
    try:
        with tqdm(unit=" rows", delay=1, disable=None, leave=False) as bar:
            return reports(back_up(from_env(Settings), path, bar.update))
    except Invalid as error:
        raise CommandError(str(error)) from error
