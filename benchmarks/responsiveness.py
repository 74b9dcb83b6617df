"""A small diagnosis's p95, idle and beside 10 MiB pastes and reproductions; and the idle web process's memory.

The goals are at most five times the idle p95, and under 150 MB. Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path

from app.classifiers import MAX_TEXT_BYTES
from benchmarks.serving import Connection, encode, serving

LATENCY_GOAL = 5
MEMORY_GOAL = 150e6
PAUSE_SECONDS = 0.01
SMALL_LOG = """\
clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE
<source>:14:9: error: use of undeclared identifier 'stride'
    out[stride * row] = 0;
        ^
1 error generated.
"""


def large_paste() -> bytes:
    """A build's progress of nearly the largest size allowed, with the error in its middle."""
    line = "[{0:6}/200000] Building CXX object src/CMakeFiles/solver.dir/part_{0:06}.cpp.o\n"
    lines = [line.format(number) for number in range((MAX_TEXT_BYTES - len(SMALL_LOG)) // len(line.format(0)))]
    lines.insert(len(lines) // 2, SMALL_LOG)
    return encode(text="".join(lines))


def paste(connection: Connection, body: bytes) -> None:
    """Submit a large paste."""
    connection.send("POST", "/api/v1/reports", body)


def reproduce(connection: Connection, _: bytes) -> None:
    """Submit a kernel that no stored result answers, and wait for its builds and its fix."""
    kernel = (
        f"kernel void k{uuid.uuid4().hex}(global int *a) {{ if (a[0]) {{ local int t[4]; t[0] = 1; a[1] = t[0]; }} }}"
    )
    report = json.loads(connection.send("POST", "/api/v1/reports", encode(kernel=kernel)))
    while report["reproduction"]["state"] in ("queued", "running"):
        time.sleep(0.1)
        report = json.loads(connection.send("GET", f"/api/v1/reports/{report['id']}"))
    if not report["reproduction"]["builds"]:
        raise RuntimeError(f"Nothing was built: {report['reproduction']['summary']}")


def repeat(work: Callable[[Connection, bytes], None], url: str, stop: Event, done: "Synchronized[int]") -> None:
    """Keep one piece of work in progress until told to stop. It has a process of its own, to spare the timer's."""
    body = large_paste() if work is paste else b""
    with closing(Connection(url)) as connection:
        while not stop.is_set():
            work(connection, body)
            done.value += 1


def p95(url: str, seconds: float) -> float:
    """The 95th percentile of small diagnoses that are sent one after another, with a short pause, for so long."""
    times, end = [], time.monotonic() + seconds
    with closing(Connection(url)) as connection:
        while time.monotonic() < end:
            times.append(connection.seconds("POST", "/api/v1/diagnose", encode(text=SMALL_LOG)))
            time.sleep(PAUSE_SECONDS)
    return statistics.quantiles(times, n=20)[-1]


def p95_under_load(url: str, seconds: float) -> tuple[float, list[int]]:
    """The same beside the load, and how many pastes and reproductions were finished meanwhile."""
    stop, counts = multiprocessing.Event(), [multiprocessing.Value("i") for _ in range(2)]
    loads = [
        multiprocessing.Process(target=repeat, args=(work, url, stop, done), daemon=True)
        for work, done in zip((paste, reproduce), counts, strict=True)
    ]
    for load in loads:
        load.start()
    while not all(done.value for done in counts) and all(load.is_alive() for load in loads):
        time.sleep(0.1)
    before = [done.value for done in counts]
    loaded = p95(url, seconds)
    finished = [done.value - earlier for done, earlier in zip(counts, before, strict=True)]
    stop.set()
    for load in loads:
        load.join()
        if load.exitcode:
            raise SystemExit("The load failed, so nothing was measured.")
    return loaded, finished


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="how long each of the two phases lasts")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as server:
        with closing(Connection(server.url)) as connection:
            reproduce(connection, b"")  # So that looking for targets is over before anything is called idle.
            connection.send("GET", "/")
        p95(server.url, 2)
        idle, memory = p95(server.url, seconds), server.memory()
        loaded, (pastes, reproductions) = p95_under_load(server.url, seconds)
        peak, after = server.memory("VmHWM"), server.memory()
    print(f"idle p95     {idle * 1000:6.1f} ms")
    print(f"loaded p95   {loaded * 1000:6.1f} ms beside {pastes} large pastes and {reproductions} reproductions")
    print(f"ratio        {loaded / idle:6.1f}    (goal: at most {LATENCY_GOAL})")
    print(f"idle memory  {memory / 1e6:6.0f} MB (goal: under {MEMORY_GOAL / 1e6:.0f})")
    print(f"under load   {peak / 1e6:6.0f} MB at its peak, {after / 1e6:.0f} MB afterwards")
    return 0 if loaded <= LATENCY_GOAL * idle and memory < MEMORY_GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
