"""`cltriage doctor`: tries each thing that `serve` depends on, with the same settings, and says what is wrong."""

import argparse
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from app.classifiers import CatalogError
from app.classifiers.text.printable import printable
from app.http.settings import HttpSettings
from app.server.logs import LogSettings
from app.services import bot
from app.services.admin import health
from app.services.context import Context, open_context
from app.services.errors import Unavailable
from app.services.reproductions import status
from app.services.reproductions.status import Check
from app.services.settings import Settings
from app.settings import SettingsError, from_env

LOW_DISK_BYTES = 100 * 1024 * 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help='print [{"name", "ok", "detail"}]')
    parser.epilog = "The exit status is 1 if any check fails."


def run(args: argparse.Namespace) -> int:
    checks = []
    for check in _checks():
        checks.append(check)
        if not args.json:
            detail = " ".join(printable(check.detail).split())
            print(f"{'ok' if check.ok else 'FAIL':5}{check.name:10} {detail}", flush=True)
    if args.json:
        print(json.dumps([asdict(check) for check in checks], indent=2))
    return 0 if all(check.ok for check in checks) else 1


def _checks() -> Iterator[Check]:
    try:
        for kind in (Settings, HttpSettings, LogSettings):
            from_env(kind)
    except SettingsError as error:
        yield Check("settings", False, str(error))
        return
    try:
        ctx = open_context()
    except SettingsError as error:
        yield Check("database", False, f"{str(error).rstrip('.')}. The other checks need it.")
        return
    areas: dict[str, Callable[[Context], Iterable[Check]]] = {
        "database": _database,
        "families": _families,
        "targets": status.checks,
        "trackers": _trackers,
    }
    with ctx:
        for name, area in areas.items():
            try:
                yield from area(ctx)
            except (SettingsError, CatalogError, Unavailable) as error:
                yield Check(name, False, str(error))


def _database(ctx: Context) -> Iterator[Check]:
    with ctx.database.write():
        pass  # Getting the write lock is the check.
    yield Check("database", True, f"{ctx.database.location} is up to date and can be written.")
    if ctx.database.dialect == "sqlite":
        free = shutil.disk_usage(Path(ctx.database.location).parent).free
        yield Check("disk", free >= LOW_DISK_BYTES, f"{free / 2**30:.2f} GiB is free beside the database.")


def _families(ctx: Context) -> Iterator[Check]:
    yield Check("families", True, f"{len(ctx.catalog.families)} are loaded.")
    if stale := health.stale_reports(ctx):
        yield Check("rules", True, f"Reports diagnosed by older rules: {stale:,}. `cltriage regroup` applies today's.")


def _trackers(ctx: Context) -> list[Check]:
    return [Check(*found) for found in bot.check(ctx)] or [Check("trackers", True, "None is set up.")]
