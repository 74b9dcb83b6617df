"""The clock for time limits. It counts processor time, so that a busy machine does not make a kernel look slow."""

import threading
import time

WALL_FACTOR = 10
"""Work that only waits is stopped too, after this many times its limit in wall time."""

_thread = threading.local()


def now() -> float:
    """Seconds of processor time that this thread and the children working for it took, plus a share of wall time."""
    return time.thread_time() + charged() + time.monotonic() / WALL_FACTOR


def charge(seconds: float) -> None:
    """Count processor time that another process took for this thread."""
    _thread.charged = charged() + seconds


def charged() -> float:
    """All that has been charged to this thread."""
    return getattr(_thread, "charged", 0.0)
