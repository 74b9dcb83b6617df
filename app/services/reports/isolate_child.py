"""The child of `app.services.reports.isolate`: one pickled call in, its pickled outcome out."""

import os
import pickle
import sys
import threading
from contextlib import suppress


def main() -> None:
    """Make the call at a low priority and within the given processor time, and end at once if the parent does."""
    if sys.platform != "win32":
        import resource

        os.nice(10)
        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        outcome = True, function(*arguments)
    except Exception as error:
        outcome = False, error
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.buffer.flush()
    os._exit(0)


def _end_with_parent() -> None:
    """The parent keeps the pipe open for as long as it lives, however it dies."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
