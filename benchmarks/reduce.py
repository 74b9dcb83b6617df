"""Reduce one 900-line kernel with cltriage and with C-Vise, and compare the times.

Needs Debian's `cvise` and `clang-15`. Exits with 1 if cltriage is less than ten times faster or leaves over 200 bytes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from worker.build.pool import Pool
from worker.build.session import Session
from worker.model import Program
from worker.reducer import reduce
from worker.settings import WorkerSettings
from worker.targets.discovery import discover

LINES = 900
MOST_BYTES = 200
LEAST_RATIO = 10
MESSAGE = "can only be declared in the outermost scope"

STAGE = """\
// Stage {n}: a weighted pass over the row.
#define GAIN_{n} ({n}.5f)
typedef struct {{ float sum; int count; }} tally_{n};
float weigh_{n}(float x, int step)
{{
    tally_{n} tally = {{0.0f, 0}};
    for (int j = 0; j < step; j++) {{
        tally.sum += sin(x * GAIN_{n}) / (j + 1);
        tally.count++;
    }}
    return tally.sum / max(tally.count, 1){chain};
}}

__kernel void stage_{n}(__global const float *in, __global float *out, const int width)
{{
    const int i = get_global_id(0);
    if (i < width) {{
        {storage}float window[16];
        for (int j = 0; j < 16; j++)
            window[j] = weigh_{n}(in[min(i + j, width - 1)], j);
        out[i] = window[i % 16] > 0.0f ? window[0] : GAIN_{n};
    }}
}}

"""
INTERESTING = f"""\
#!/bin/sh
clang-15 -x cl -cl-std=CL1.2 -fsyntax-only kernel.cl 2>log
grep -q '{MESSAGE}' log && [ "$(grep -c 'error:' log)" = 1 ]
"""


def kernel() -> str:
    """Stages that call each other, with a misplaced `__local` array in the middle one."""
    count = -(-LINES // STAGE.count("\n"))
    return "".join(
        STAGE.format(n=n, chain=f" + weigh_{n - 1}(x, 1)" if n else "", storage="__local " * (n == count // 2))
        for n in range(count)
    )


def fastest_target(program: Program) -> tuple[str, Session]:
    """The warm compiler that takes the least time to fail on the program."""
    timed = []
    for toolchain in discover(WorkerSettings()).toolchains:
        if not toolchain.target.emulated:
            session = Session(toolchain, Pool(toolchain.spec, idle_seconds=3600).take)
            session.build(Program("__kernel void warm() {}"))
            start = time.perf_counter()
            if MESSAGE in session.build(program).log:
                timed.append((time.perf_counter() - start, toolchain.target.id, session))
    return min(timed, key=lambda each: each[0])[1:]


def with_cltriage(source: str) -> tuple[float, str, str]:
    """Seconds, the reduced source, and the target."""
    program = Program(source)
    target, compiler = fastest_target(program)
    start = time.perf_counter()
    reduced = reduce(program, compiler.build(program), compiler)
    return time.perf_counter() - start, reduced.source, target


def with_cvise(source: str) -> tuple[float, str]:
    """Seconds and the reduced source, on every core."""
    with tempfile.TemporaryDirectory() as folder:
        path, test = Path(folder, "kernel.cl"), Path(folder, "interesting.sh")
        path.write_text(source)
        test.write_text(INTERESTING)
        test.chmod(0o755)
        start = time.perf_counter()
        command = ["cvise", "--not-c", "--n", str(os.cpu_count()), str(test), path.name]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start, path.read_text()


def main() -> int:
    """Print both results and their ratio."""
    if missing := [name for name in ("cvise", "clang-15") if not shutil.which(name)]:
        sys.exit(f"This benchmark needs {' and '.join(missing)}.")
    source = kernel()
    print(f"kernel: {len(source.splitlines())} lines, {len(source)} bytes")
    ours, reduced, target = with_cltriage(source)
    print(f"cltriage on {target}: {ours:.2f} s, {len(reduced)} bytes\n{reduced}", flush=True)
    theirs, their_result = with_cvise(source)
    print(f"cvise --not-c with clang-15: {theirs:.2f} s, {len(their_result)} bytes\n{their_result}")
    print(f"cltriage is {theirs / ours:.1f} times as fast (at least {LEAST_RATIO} wanted)")
    return int(theirs / ours < LEAST_RATIO or len(reduced) > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
