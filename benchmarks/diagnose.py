"""Diagnosis beside its peers, in one run. Cleaning and redaction are included.

Usage: .venv/bin/python -m benchmarks.diagnose [CORPUS]. The peers come with `scripts/setup bench`.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from buildlog_consultant import common
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig

from app.classifiers import diagnose

CORPUS = Path(__file__).parents[2] / "shared" / "corpus" / "logs.jsonl"
ERROR = "<kernel>:12:7: error: use of undeclared identifier 'WIDTH'"


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The best wall time of a few runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    """The best time of each in seven alternating runs, so that a slow spell of the machine hits both."""
    rounds = [(seconds(ours, 1), seconds(theirs, 1)) for _ in range(7)]
    return min(first for first, _ in rounds), min(second for _, second in rounds)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that Python held during the work."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def progress_log(size: int, separator: str = "\n") -> str:
    """A compiler's progress, with one error in its middle."""
    line = "[{:3}%] Building CXX object src/opencl/CMakeFiles/engine.dir/stage_{}/unit_{}.cpp.o"
    count = size // len(line.format(0, 10, 10_000))
    lines = [line.format(100 * n // count, n % 97, n) for n in range(count)]
    lines.insert(count // 2, ERROR)
    return separator.join(lines)


def report(name: str, ours: float, theirs: float, peer: str, limit: float, unit: str = "s") -> bool:
    """Print one ratio, and say whether it is within its limit."""
    print(f"{name}: {ours:.3f} {unit}; {peer}: {theirs:.3f} {unit}; ratio {ours / theirs:.2f} (at most {limit})")
    return ours / theirs <= limit


def corpus(path: Path) -> bool:
    """Every log of the corpus, against buildlog-consultant."""
    texts = [json.loads(line)["text"] for line in path.read_bytes().splitlines()]
    ours, theirs = in_turns(
        lambda: [diagnose(text) for text in texts],
        lambda: [common.find_build_failure_description(text.splitlines(True)) for text in texts],
    )
    return report(f"{len(texts)} logs", ours, theirs, "buildlog-consultant", 0.5)


def long_log() -> bool:
    """A 5 MB log, against Drain3."""
    text = progress_log(5_000_000)
    if diagnose(text).findings[0].evidence[0].text != ERROR:
        raise SystemExit("The error in the long log was not found.")

    def drain() -> None:
        miner = TemplateMiner(config=TemplateMinerConfig())
        for line in text.splitlines():
            miner.add_log_message(line)

    return report("5 MB of progress", *in_turns(partial(diagnose, text), drain), "Drain3", 1)


def growth() -> bool:
    """Ten times the input, for several shapes of it."""
    shapes: dict[str, Callable[[int], str]] = {
        "progress": progress_log,
        "one long line": partial(progress_log, separator=" "),
        "nothing but errors": lambda size: f"{ERROR}\n" * (size // len(ERROR)),
    }
    within = []
    for name, make in shapes.items():
        small, large = (partial(diagnose, make(size)) for size in (500_000, 5_000_000))
        within.append(report(f"{name}, 5 MB", seconds(large), seconds(small), "0.5 MB", 15))
        within.append(report(f"{name}, 5 MB", peak_bytes(large) / 1e6, peak_bytes(small) / 1e6, "0.5 MB", 15, "MB"))
    return all(within)


def start_up() -> bool:
    """The whole command on a small log: the median of 11 runs, alternating with the yardstick."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "small.log")
        log.write_text(f"clBuildProgram failed: -11\n{ERROR}\n")
        commands = (
            [str(Path(sys.executable).with_name("cltriage")), "diagnose", str(log)],
            [sys.executable, "-c", "import pydantic.main"],
        )
        runs = [partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL) for command in commands]
        times = [[seconds(run, 1) for run in runs] for _ in range(11)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return report("cltriage diagnose", ours, theirs, "import pydantic.main", 3)


if __name__ == "__main__":
    results = [corpus(Path(sys.argv[1]) if sys.argv[1:] else CORPUS), long_log(), growth(), start_up()]
    sys.exit(not all(results))
