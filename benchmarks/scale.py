"""What requests cost with 1,000,000 reports in 50,000 issues, beside 10,000 in 500. The goal is at most twice.

Two servers run side by side and take turns at each request, over HTTP. At full size, seeding takes many minutes and
about 3.5 GB; with --keep, a later run uses the same stores again.
"""

import argparse
import itertools
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from app.services.admin import health
from app.services.context import open_context
from benchmarks.seeding import seed, unknown_failure, word
from benchmarks.serving import CORPUS, Connection, corpus_texts, encode, environment, serving

GOAL = 2
REPORTS_AN_ISSUE = 20
Request = Callable[[int], tuple[str, str, bytes | None]]
"""Makes the method, the path and the body of the n-th request."""


def requests(connection: Connection, logs: list[str]) -> dict[str, Request]:
    """What is timed, by name."""
    first_page = json.loads(connection.send("GET", "/api/v1/issues"))
    largest, rng = first_page["items"][0]["id"], random.Random()

    def get(path: str) -> Request:
        return lambda number: ("GET", path, None)

    def post(text: Callable[[int], str]) -> Request:
        return lambda number: ("POST", "/api/v1/reports", encode(text=text(number), project=f"team/{word(0)}"))

    return {
        "issue list": get("/issues"),
        "issue list, API": get("/api/v1/issues"),
        "issue list, next page": get(f"/issues?cursor={first_page['next']}"),
        "issue list, filtered": get("/issues?driver=pocl&stage=kernel&sort=recent"),
        "issue list, one project": get(f"/issues?project=team/{word(1)}"),
        "largest issue's page": get(f"/issues/{largest}"),
        "largest issue, API": get(f"/api/v1/issues/{largest}"),
        "search, common words": get("/issues?q=cannot+lower"),
        "search, common words, API": get("/api/v1/issues?q=cannot+lower"),
        "search, rare word": get(f"/issues?q=x{word(7)}"),
        "similar issues": lambda number: ("GET", f"/api/v1/issues/{1 + number % 100}/similar", None),
        "submit": post(lambda number: logs[number % len(logs)]),
        "submit a new bug": post(lambda number: unknown_failure(rng, rng.randrange(12**5))),
    }


def prepare(folder: Path, settings: dict[str, str], logs: list[str], size: int) -> None:
    """Seed a store unless an earlier run has."""
    with open_context(environment(folder, **settings)) as ctx:
        if not health.totals(ctx).reports:
            seed(ctx, logs, size, size // REPORTS_AN_ISSUE)
        totals = health.totals(ctx)
    if not size <= totals.reports < 2 * size:
        raise SystemExit(f"{ctx.database.location} holds {totals.reports:,} reports, not {size:,}. Remove it.")
    print(f"{ctx.database.dialect}: {totals.reports:,} reports in {sum(totals.issues.values()):,} issues", flush=True)


def measure(connections: list[Connection], logs: list[str], count: int) -> dict[str, list[float]]:
    """Each request's median seconds on each server, after a tenth as many that warm it up."""
    plans = [requests(connection, logs) for connection in connections]
    medians = {}
    for name in plans[0]:
        times: list[list[float]] = [[] for _ in connections]
        for number, side in itertools.product(range(count + count // 10), range(len(connections))):
            times[side].append(connections[side].seconds(*plans[side][name](number)))
        medians[name] = [statistics.median(column[-count:]) for column in times]
    return medians


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1_000_000, help="the size of the large store")
    parser.add_argument("--baseline", type=int, default=10_000, help="the size of the small store")
    parser.add_argument("--requests", type=int, default=200, help="how often each request is timed")
    parser.add_argument("--logs", type=Path, default=CORPUS, help="JSON Lines with a `text` field")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the SQLite stores here between runs")
    parser.add_argument("--databases", nargs=2, metavar="URL", help="two empty PostgreSQL databases, the small first")
    args = parser.parse_args()
    logs = corpus_texts(args.logs)
    with ExitStack() as stack:
        root = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        urls = []
        for size, database in zip((args.baseline, args.reports), args.databases or ("", ""), strict=True):
            folder = root / str(size)
            prepare(folder, {"DATABASE_URL": database}, logs, size)
            # Builds that a submission starts would compete with the requests that follow it.
            urls.append(stack.enter_context(serving(folder, DATABASE_URL=database, REPRODUCE="off")).url)
        medians = measure([stack.enter_context(closing(Connection(url))) for url in urls], logs, args.requests)
    for name, (small, large) in medians.items():
        print(f"{name:28} {small * 1000:7.2f} ms {large * 1000:7.2f} ms   ratio {large / small:.2f}")
    worst = max(large / small for small, large in medians.values())
    print(f"worst ratio {worst:.2f} (goal: at most {GOAL})")
    return 0 if worst <= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
