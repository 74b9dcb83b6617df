"""A one-target job, from submission to result over HTTP, against a bare warm build on the same PoCL.

The two alternate, each with a kernel that no cache has seen. The bare build is `clBuildProgram` and fetching the
binary, which makes PoCL finish its code generation, as a job does.
"""

import argparse
import json
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import cast

from benchmarks.serving import Connection, encode, serving
from worker.sandbox.compilers import pocl_cpu

TARGET = "pocl-3.0"
GOAL = 1.5
WARM_UP = 3
POLL_SECONDS = 0.005
PAUSE_SECONDS = 0.2
"""Left between builds, so that neither side pays for the other's cleaning up."""


def unique_kernel() -> str:
    """A one-line kernel: the smaller the build, the more the service's own work shows."""
    return f"__kernel void k(__global int *a) {{ a[get_global_id(0)] += {secrets.randbits(30)}; }}\n"


def bare_builder(folder: Path) -> Callable[[str], float]:
    """Times builds in this process on pip's PoCL, without pyopencl's added options and cache."""
    (folder / "no-vendors").mkdir()
    os.environ.update(OCL_ICD_VENDORS=str(folder / "no-vendors"), POCL_CACHE_DIR=str(folder / "cache"))
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices())
    pocl_cpu.name_if_unknown(context.devices[0])

    def build(source: str) -> float:
        start = time.perf_counter()
        program = cl._cl._Program(context, source)
        program._build(b"")
        if not all(cast(list[bytes], program.get_info(cl.program_info.BINARIES))):
            raise RuntimeError("PoCL gave no binary.")
        return time.perf_counter() - start

    return build


def job_seconds(connection: Connection, source: str) -> float:
    """From sending a kernel to reading its verdict."""
    start = time.perf_counter()
    report = json.loads(connection.send("POST", "/api/v1/reports", encode(kernel=source)))
    while report["reproduction"]["state"] in ("queued", "running"):
        time.sleep(POLL_SECONDS)
        report = json.loads(connection.send("GET", f"/api/v1/reports/{report['id']}"))
    if [build["verdict"] for build in report["reproduction"]["builds"]] != ["builds"]:
        raise RuntimeError(f"The kernel was not built: {report['reproduction']['summary']}")
    return time.perf_counter() - start


def main() -> int:
    """Print the medians and their ratio. Exit 1 if a goal is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    times = []
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder, "data"), TARGETS=TARGET) as server,
        closing(Connection(server.url)) as connection,
    ):
        build = bare_builder(Path(folder))
        for _ in range(WARM_UP + rounds):
            bare = build(unique_kernel())
            first = job_seconds(connection, source := unique_kernel())
            time.sleep(PAUSE_SECONDS)
            times.append((bare, first, job_seconds(connection, source)))
    bare, first, again = (median(column) for column in zip(*times[WARM_UP:], strict=True))
    print(f"bare warm build  {bare * 1000:6.1f} ms")
    print(f"job              {first * 1000:6.1f} ms   ratio {first / bare:.2f} (goal: at most {GOAL})")
    print(f"identical job    {again * 1000:6.1f} ms   ratio {again / bare:.2f} (goal: less than a build)")
    return 0 if first <= GOAL * bare and again < bare else 1


if __name__ == "__main__":
    sys.exit(main())
