"""`cltriage github setup|backfill|action`. The Action installs few packages, so each part imports its own."""

from __future__ import annotations

import argparse
import importlib
import re
from pathlib import Path

from app.cli.errors import CommandError
from app.trackers.errors import TrackerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """One subcommand for each part."""
    parts = parser.add_subparsers(dest="part", metavar="COMMAND", required=True)

    purpose = "create the GitHub App in a browser and write its settings to a file"
    setup = parts.add_parser("setup", help=purpose, description=purpose)
    setup.add_argument("--url", help="where GitHub reaches this service (default: CLTRIAGE_PUBLIC_URL)")
    setup.add_argument("--org", help="the organization that will own the App (default: your own account)")
    setup.add_argument("--name", help="the App's name, which must be unique on GitHub; you can change it there")
    setup.add_argument(
        "--output", type=Path, default=Path("github-app.env"), metavar="FILE", help="(default: %(default)s)"
    )
    setup.add_argument("--port", type=_count, default=0, help="of the page on 127.0.0.1 (default: any free one)")

    purpose = "import a repository's issues as reports, without commenting"
    backfill = parts.add_parser("backfill", help=purpose, description=purpose)
    backfill.add_argument("repository", type=_repository, metavar="OWNER/REPO")

    purpose = "answer the issue of a GitHub Actions event, without a server or a database"
    action = parts.add_parser("action", help=purpose, description=purpose)
    action.add_argument(
        "--past", type=_count, default=0, metavar="N", help="show what the latest N issues would be told"
    )
    action.add_argument(
        "--repo", type=_repository, metavar="OWNER/REPO", help="for --past (default: GITHUB_REPOSITORY)"
    )


def run(args: argparse.Namespace) -> int:
    """Run the chosen part."""
    try:
        status: int = importlib.import_module(f"app.cli.github_{args.part}").run(args)
    except TrackerError as error:
        raise CommandError(str(error)) from None
    return status


def _repository(text: str) -> str:
    """owner/name, also out of a pasted address."""
    match = re.fullmatch(r"(?:https?://[^/]+/)?([\w-]+/[\w.-]+?)(?:\.git)?/?", text.strip(), re.ASCII)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not OWNER/REPO")
    return match[1]


def _count(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 65535")
    return int(text)
