"""What `cltriage run` costs a program that launches many small kernels, on the first device that it finds.

python -m benchmarks.run [--launches N] [--pairs N]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

GOAL = 1.05


class Measure(NamedTuple):
    """What `launches.c` prints."""

    seconds: float
    own_kib: float
    parent_kib: float


def measure(program: Path, launches: int, *, watched: bool) -> Measure:
    """One run. A watched one in which the layer saw nothing would prove nothing, and is refused."""
    report = program.with_name("report.json")
    prefix = [sys.executable, "-m", "app.cli", "run", "--report", str(report), "--"] if watched else []
    done = subprocess.run([*prefix, program, str(launches)], capture_output=True, text=True, check=True)
    if watched and not json.loads(report.read_text())["diagnosis"]["platforms"]:
        sys.exit(done.stderr)
    return Measure(*map(float, done.stdout.split()))


def main() -> None:
    """Print the ratio of the times, and the peak memory at two numbers of launches."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=100_000)
    parser.add_argument("--pairs", type=int, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "launches")
        source = Path(__file__).with_name("launches.c")
        subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", program, "-lOpenCL"], check=True)
        times: dict[bool, list[float]] = {False: [], True: []}
        for pair in range(args.pairs):
            for watched in (False, True) if pair % 2 else (True, False):
                times[watched].append(measure(program, args.launches, watched=watched).seconds)
        for watched, name in ((False, "bare"), (True, "under run")):
            each = times[watched]
            print(f"{name:<10} median {statistics.median(each):.3f} s, from {min(each):.3f} to {max(each):.3f}")
        ratio = statistics.median(times[True]) / statistics.median(times[False])
        print(f"ratio of the medians: {ratio:.3f} (goal: at most {GOAL})")
        for launches in (args.launches // 10, args.launches * 10):
            _, own, parent = measure(program, launches, watched=True)
            print(
                f"{launches:>9,} launches: the program peaks at {own / 1024:.1f} MiB, cltriage at {parent / 1024:.1f}"
            )
    sys.exit(ratio > GOAL)


if __name__ == "__main__":
    main()
