"""Measures a child from outside, for the limits that the kernel applies only to one process or one file."""

import os
from dataclasses import dataclass
from pathlib import Path

_MIN_ENTRY_BYTES = 16 << 10
_TIMES = slice(11, 15)  # utime, stime, cutime and cstime


@dataclass(frozen=True, slots=True)
class Usage:
    """What all the processes of one session hold."""

    tasks: int
    memory: int
    seconds: float
    """Processor time, with that of the processes that have been waited for."""


def of_session(session: int) -> Usage:
    """The usage of a child and all that it started, none of which can leave its session."""
    tasks = pages = ticks = 0
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208 (runs while a build waits)
        try:
            if os.getsid(int(name)) == session:
                fields = _status(name)
                ticks += sum(map(int, fields[_TIMES]))
                tasks, pages = tasks + int(fields[17]), pages + int(fields[21])
        except (OSError, IndexError):
            continue
    return Usage(tasks, pages * os.sysconf("SC_PAGE_SIZE"), ticks / os.sysconf("SC_CLK_TCK"))


def processor_seconds(pid: int) -> float:
    """The processor time of one process and those that it has waited for. Much quicker than `of_session`."""
    return sum(map(int, _status(pid)[_TIMES])) / os.sysconf("SC_CLK_TCK")


def _status(pid: int | str) -> list[bytes]:
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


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
