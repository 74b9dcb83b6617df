"""`cltriage worker`: take reproduction jobs from a broker. It needs the broker's address and no database."""

import argparse
import os
from functools import partial
from pathlib import Path

from app.classifiers import CatalogError, load_catalog
from app.cli.errors import CommandError
from app.server import logs
from app.settings import from_env, variable
from worker.build.runner import Runner
from worker.queue import address
from worker.settings import WorkerSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--slots", type=int, default=2, metavar="N", help="jobs to do at once (default: 2)")
    parser.add_argument(
        "--check", action="store_true", help="only check that a worker on this machine is announced; exit 1 if none is"
    )


def run(args: argparse.Namespace) -> int:
    """Work until stopped."""
    url = os.environ.get(variable("broker_url"), "").strip()
    if not url:
        raise CommandError("Set CLTRIAGE_BROKER_URL to the broker that the service uses, such as redis://HOST:6379/0.")
    if args.slots < 1:
        raise CommandError("--slots must be 1 or more.")
    address.require(url)
    return _check(url) if args.check else _work(url, args.slots)


def _check(url: str) -> int:
    from worker.queue.broker import BrokerError
    from worker.queue.celery_worker import is_announced

    try:
        announced = is_announced(url)
    except BrokerError as error:
        print(f"The broker at {address.shown(url)} cannot be used: {address.trouble(error)}")
        return 1
    print("A worker on this machine is announced." if announced else "No worker on this machine is announced.")
    return 0 if announced else 1


def _work(url: str, slots: int) -> int:
    from worker.queue.celery_worker import consume, refusal

    logs.configure()
    settings, folder = from_env(WorkerSettings), os.environ.get(variable("families_dir"), "").strip()
    try:
        make_runner = partial(Runner, settings, catalog=load_catalog(Path(folder).expanduser() if folder else None))
    except CatalogError as error:
        raise CommandError(str(error)) from error
    if refused := refusal(url):
        raise CommandError(refused)
    with make_runner() as runner:
        targets, problem = runner.targets(), runner.problem()
    if not targets:
        raise CommandError(f"This machine can build nothing. {problem}")
    return consume(url, targets, slots, settings, make_runner)
