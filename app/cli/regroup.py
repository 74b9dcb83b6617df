"""`cltriage regroup`: apply today's rules to the stored reports."""

import argparse

from tqdm import tqdm

from app.cli.errors import CommandError
from app.services.access import Caller
from app.services.context import open_context
from app.services.errors import Unavailable
from app.services.issues import regroup
from app.services.issues.regroup import Move, Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the dry run."""
    parser.add_argument("--dry-run", action="store_true", help="show what would move, and change nothing")


def run(args: argparse.Namespace) -> int:
    """Regroup, and list what moved."""
    with open_context(create=False) as ctx, tqdm(unit=" reports", disable=None, leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            outcome = regroup.regroup(ctx, Caller.operator(), dry_run=args.dry_run, progress=progress)
        except Unavailable as error:
            raise CommandError(f"{error} Run the command again to finish.") from None
    for source, target in sorted(outcome.merges.items()):
        print(f"#{source} is merged into #{target}")
    for move, number in outcome.moves.most_common():
        print(f"{_reports(number)}: {_way(move)}")
    print(_summary(outcome, args.dry_run))
    return 0


def _reports(number: int) -> str:
    return "1 report" if number == 1 else f"{number:,} reports"


def _way(move: Move) -> str:
    source = f"#{move.from_issue}" if move.from_issue else "no issue"
    target = f"#{move.to_issue}" if move.to_issue else "a new issue" if move.fingerprint else "no issue"
    return f"{source} -> {target} ({move.family or 'no known family'})"


def _summary(outcome: Outcome, dry_run: bool) -> str:
    parts = [
        f"Read {_reports(outcome.read)}: {outcome.rediagnosed:,} with a new diagnosis",
        f"{outcome.moves.total():,} {'would move' if dry_run else 'moved'}",
        f"{outcome.kept:,} held by a maintainer's decision",
    ]
    if outcome.unreadable:
        parts.append(f"{outcome.unreadable:,} left alone because they can no longer be read")
    return ", ".join(parts) + (". Nothing was changed." if dry_run else ".")
