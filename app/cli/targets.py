"""`cltriage targets`: this machine's compilers."""

import argparse
import json
import sys

from app.cli.terminal import Page, write
from app.settings import from_env
from worker.build.runner import Runner
from worker.settings import WorkerSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--json", action="store_true", help="print the list as JSON")


def run(args: argparse.Namespace) -> int:
    """Print the targets. Where there are none, standard error says why."""
    with Runner(from_env(WorkerSettings)) as runner:
        targets, problem, skipped = runner.targets(), runner.problem(), runner.skipped()
    if problem:
        print(f"Reproduction is off. {problem}", file=sys.stderr)
    if args.json:
        write(json.dumps([target.to_dict() for target in targets], indent=2))
    elif targets:
        page = Page(sys.stdout)
        rows = [(t.id, t.driver, "emulated" if t.emulated else "real", f"{t.name}: {t.detail}") for t in targets]
        page.table([("ID", "DRIVER", "KIND", "COMPILER"), *rows])
        if skipped:
            page.heading("Not used")
        for sentence in skipped:
            page.prose(sentence, "  - ")
        write("\n".join(page.lines))
    return 0
