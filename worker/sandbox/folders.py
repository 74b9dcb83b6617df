"""The temporary folders of hosts, and the removal of those whose host was killed together with its runner."""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path

if sys.platform != "win32":
    import fcntl

PREFIX = "cltriage-sandbox-"
_GRACE_SECONDS = 300  # A new folder is not yet claimed.


def claim(folder: Path) -> None:
    """Mark a folder as in use for as long as this process lives."""
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)


def sweep(parent: Path) -> None:
    """Remove this user's folders that nobody claims."""
    for folder in parent.glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            status = os.fstat(descriptor)
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _GRACE_SECONDS:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder, ignore_errors=True)
