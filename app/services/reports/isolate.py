"""Runs work on a large input in another process. In a thread it would hold the GIL and stall every small request.

Each call gets a fresh child. That costs a fraction of a second, and gives all its memory back.
"""

import math
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

from app.services.context import Context
from app.services.errors import Unavailable
from worker.clock import WALL_FACTOR

T = TypeVar("T")
LARGE = 64 * 1024
_MOST_PER_CLIENT = 2
_SECONDS = 120
"""The processor time that a child may take. The limit on wall time is a multiple of it."""


class _Slots:
    """The callers that are being served, and a bounded number that wait."""

    def __init__(self, ctx: Context) -> None:
        self._served = threading.Semaphore(ctx.settings.large_paste_workers)
        self._most = ctx.settings.large_paste_workers + ctx.settings.large_paste_queue
        self._admitted: list[str | None] = []
        self._lock = threading.Lock()

    @contextmanager
    def held(self, client: str | None) -> Iterator[None]:
        with self._lock:
            if len(self._admitted) >= self._most or (client and self._admitted.count(client) >= _MOST_PER_CLIENT):
                raise Unavailable("Too many large pastes are being read. Try again in a minute, or send less.")
            self._admitted.append(client)
        try:
            with self._served:
                yield
        finally:
            with self._lock:
                self._admitted.remove(client)


def call(ctx: Context, size: int, function: Callable[..., T], *arguments: object, client: str | None = None) -> T:
    """`function(*arguments)`, in a child if `size` is large. The function must be importable by name."""
    if size <= LARGE:
        return function(*arguments)
    with ctx.shared(_Slots).held(client):
        succeeded, outcome = _in_child(function, arguments)
    if not succeeded:
        raise outcome
    return cast(T, outcome)


def _in_child(function: Callable[..., object], arguments: tuple[object, ...]) -> tuple[bool, Any]:
    try:
        command = [sys.executable, "-I", "-m", "app.services.reports.isolate_child", str(math.ceil(_SECONDS))]
        # In a group of its own, Ctrl-C does not reach it while the server finishes its requests.
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
        return _exchange(child, (function, arguments))
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise Unavailable(
            "The paste could not be read with the time and memory at hand. Send a shorter part."
        ) from error


def _exchange(child: "subprocess.Popen[bytes]", request: object) -> tuple[bool, Any]:
    assert child.stdin and child.stdout
    watchdog = threading.Timer(_SECONDS * WALL_FACTOR, child.kill)
    watchdog.daemon = True
    watchdog.start()
    try:
        pickle.dump(request, child.stdin)
        child.stdin.flush()
        return cast(tuple[bool, Any], pickle.load(child.stdout))
    finally:
        watchdog.cancel()
        child.kill()
        child.wait()
        child.stdout.close()
        with suppress(BrokenPipeError):
            child.stdin.close()
