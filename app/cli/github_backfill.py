"""`cltriage github backfill`: import a repository's issues, so that duplicates are found from the first day."""

import argparse
import sys

from tqdm import tqdm

from app.cli.errors import CommandError
from app.services.bot.backfill import backfill
from app.services.context import open_context
from app.services.errors import ServiceError, Unavailable


def run(args: argparse.Namespace) -> int:
    """Import with a progress bar, and say what came of it."""
    read = reports = 0
    try:
        with open_context() as ctx:
            imported = backfill(ctx, args.repository, lambda message: tqdm.write(message, sys.stderr))
            for is_report in tqdm(imported, unit=" issues", disable=None):
                read, reports = read + 1, reports + is_report
    except (ServiceError, Unavailable) as error:
        raise CommandError(str(error)) from None
    print(f"Read {read} issues; {reports} show an OpenCL failure and are reports. Nothing was posted.")
    return 0
