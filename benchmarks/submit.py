"""The rate of `POST /api/v1/reports` beside that of a bare route that only inserts the body. The goal is a fifth.

Both run on uvicorn with SQLite at the same durability, and take turns at the same logs from 8 clients. cltriage has
its defaults, request log and embedded worker included, but no rate limit.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from app.services.context import open_context
from benchmarks.serving import CORPUS, corpus_texts, encode, environment, post_rate, running, serving

GOAL = 1 / 5
CLIENTS = 8
PATH = "/api/v1/reports"


def durability(folder: Path) -> list[str]:
    """SQLite's `journal_mode` and `synchronous`, as cltriage's own connections have them."""
    with open_context(environment(folder)) as ctx, ctx.database.read() as connection:
        return [str(connection.exec_driver_sql(f"PRAGMA {name}").scalar()) for name in ("journal_mode", "synchronous")]


def measure(bodies: list[bytes], rounds: int) -> list[tuple[float, float]]:
    """The two rates in each round, after one round that warms both up."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bare_route = [sys.executable, str(Path(__file__).with_name("bare_route.py")), str(folder / "bare.db")]
        with serving(folder) as ours, running([*bare_route, *durability(folder)]) as bare:
            return [
                (post_rate(ours.url, PATH, bodies, CLIENTS), post_rate(bare.url, PATH, bodies, CLIENTS))
                for _ in range(rounds + 1)
            ][1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, default=CORPUS, help="JSON Lines with a `text` field")
    parser.add_argument("--requests", type=int, default=1200, help="requests a round")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    texts = corpus_texts(args.logs)
    rates = measure([encode(text=texts[number % len(texts)]) for number in range(args.requests)], args.rounds)
    for ours, bare in rates:
        print(f"cltriage {ours:6.0f}/s   bare {bare:6.0f}/s   ratio {ours / bare:.2f}")
    ours, bare = (statistics.median(column) for column in zip(*rates, strict=True))
    print(f"median   {ours:6.0f}/s   bare {bare:6.0f}/s   ratio {ours / bare:.2f} (goal: at least {GOAL:.2f})")
    return 0 if ours / bare >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
