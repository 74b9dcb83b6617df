"""`cltriage check` on darktable's kernels, against the same compilers called bare on the same cores.

The bare side calls each compiler's library or program from warm processes, with no sandbox. It reads the headers where
they lie, and neither judges the logs nor keeps the results. Both sides start cold and generate code.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from worker.check.builder import cores
from worker.model import Outcome, Program
from worker.sandbox.spec import Spec
from worker.settings import WorkerSettings
from worker.targets.discovery import discover
from worker.targets.selection import select
from worker.targets.toolchain import Task, Toolchain

FIRST_GOAL = 1.2
SECOND_GOAL = 1 / 20

_handler: Any = None


def _start(spec: Spec, folder: Path) -> None:
    global _handler
    os.chdir(tempfile.mkdtemp(dir=folder))
    Path(".cache").mkdir()
    os.environ.update(spec.environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _handler = importlib.import_module(spec.module).create(spec.config)
    _handler.start()


def _build(request: dict[str, Any]) -> object:
    return _handler.handle(request).get("status")


def bare_seconds(toolchains: list[Toolchain], kernels: list[Path], options: str, folder: Path) -> float:
    """Every kernel on every compiler, the largest first and one build a core."""
    start = time.perf_counter()
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = {
            each.target.id: stack.enter_context(ProcessPoolExecutor(cores(), context, _start, (each.spec, folder)))
            for each in toolchains
        }

        def build(pair: tuple[Path, Toolchain]) -> None:
            kernel, toolchain = pair
            request = toolchain.request(Task(Program(kernel.read_text(), options), toolchain.target.architecture, None))
            if isinstance(request, Outcome) or pools[toolchain.target.id].submit(_build, request).result() != 0:
                raise RuntimeError(f"{kernel.name} does not build on {toolchain.target.id}.")

        order = sorted(kernels, key=lambda kernel: -kernel.stat().st_size)
        list(stack.enter_context(ThreadPoolExecutor(cores())).map(build, [(k, t) for k in order for t in toolchains]))
        return time.perf_counter() - start


def check_seconds(toolchains: list[Toolchain], folder: Path) -> float:
    """The whole command, from the start of its process."""
    targets = ",".join(each.target.id for each in toolchains)
    command = [sys.executable, "-I", "-m", "app.cli", "check", "--project-file=project.yml", f"--target={targets}"]
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode or "not built" in done.stdout:
        raise RuntimeError(done.stdout or done.stderr)
    return time.perf_counter() - start


def main() -> int:
    """Print the three times and their ratios. Exit 1 if a goal is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=Path, default=Path("/usr/share/darktable/kernels"), metavar="DIR")
    parser.add_argument("--target", default="pocl-3.0,amd,intel-gpu")
    args = parser.parse_args()
    if not (kernels := sorted(args.kernels.resolve().glob("*.cl"))):
        parser.error(f"{args.kernels} has no kernels. Install Debian's darktable, or unpack it with `dpkg -x`.")
    found = discover(WorkerSettings()).toolchains
    chosen = {target.id for target in select([each.target for each in found], [args.target])}
    toolchains = [each for each in found if each.target.id in chosen]
    options = f"-w -cl-fast-relaxed-math -I {args.kernels.resolve()}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = [{"each": f"{args.kernels.resolve()}/*.cl", "options": options}]
        (folder / "project.yml").write_text(json.dumps({"programs": programs}))
        bare = bare_seconds(toolchains, kernels, options, folder)
        first, second = check_seconds(toolchains, folder), check_seconds(toolchains, folder)
    print(f"{len(kernels)} kernels on {', '.join(each.target.id for each in toolchains)}, on {cores()} cores")
    print(f"bare compilers {bare:7.1f} s")
    print(f"check          {first:7.1f} s   ratio {first / bare:.2f} (goal: at most {FIRST_GOAL})")
    print(f"second run     {second:7.1f} s   ratio {second / first:.3f} (goal: at most {SECOND_GOAL})")
    return 0 if first <= FIRST_GOAL * bare and second <= SECOND_GOAL * first else 1


if __name__ == "__main__":
    sys.exit(main())
