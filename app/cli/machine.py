"""`cltriage machine`: examine this machine's OpenCL and name what is wrong with it."""

import argparse
import json
import sys

from app.classifiers import diagnose
from app.cli import send
from app.cli.diagnosis_text import render
from app.cli.errors import CommandError
from app.cli.terminal import write
from app.machine import CollectorError, examine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the Diagnosis as JSON")
    form.add_argument("--text", action="store_true", help="print the collected facts, to paste into a report")
    parser.add_argument(
        "--timeout", type=_seconds, metavar="S", help="how long one call to a driver may take (default: 20 seconds)"
    )
    send.add_arguments(parser)


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) <= 3600:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be a number of seconds, above 0 and at most 3600")


def run(args: argparse.Namespace) -> int:
    """Print the diagnosis or the facts. The exit status is 0 whatever it finds."""
    send.check(args)
    if sys.stderr.isatty():
        print("Trying each OpenCL driver...", file=sys.stderr)
    try:
        text = examine(timeout=args.timeout)
    except CollectorError as error:
        raise CommandError(str(error)) from None
    if args.text:
        write(text.rstrip("\n"))
    elif args.json:
        write(json.dumps(diagnose(text).to_dict(), indent=2))
    else:
        diagnosis = diagnose(text)
        # With no finding, the first note says on which devices OpenCL works.
        works = diagnosis.notes.pop(0) if diagnosis.notes and not diagnosis.findings else None
        write(render(diagnosis, sys.stdout, no_failure=works))
    send.offer(args, text)
    return 0
