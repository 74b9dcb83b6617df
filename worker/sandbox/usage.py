"""Measures a child from outside, for the limits that the kernel applies only to one process or one file."""

import os
from dataclasses import dataclass
from pathlib import Path

_MIN_ENTRY_BYTES = 16 << 10


@dataclass(frozen=True, slots=True)
class Usage:
    """What all the processes of one session hold."""

    tasks: int
    memory: int


def of_session(session: int) -> Usage:
    """The usage of a child and all that it started, none of which can leave its session."""
    tasks = pages = 0
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (runs while a build waits)
        try:
            if os.getsid(int(name)) == session:
                fields = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()
                tasks, pages = tasks + int(fields[17]), pages + int(fields[21])
        except (OSError, IndexError):
            continue
    return Usage(tasks, pages * os.sysconf("SC_PAGE_SIZE"))


def outgrows(folder: str, limit: int) -> bool:
    """Whether a folder holds more than `limit` bytes. Empty files count too, and so does what cannot be measured."""
    folders, total = [folder], 0
    while folders and total <= limit:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    total += max(entry.stat(follow_symlinks=False).st_size, _MIN_ENTRY_BYTES)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True
    return total > limit
