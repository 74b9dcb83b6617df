"""Read a crash record or a backtrace, whichever system wrote it, and say whose code was running.

markers.toml knows the forms of the lines, and libraries.toml the drivers' libraries, functions and source files.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from app.classifiers.parse.markers import Markers
from app.classifiers.text.patterns import Pattern, Sieve
from app.classifiers.text.tables import read_data

_MAX_FRAMES = 300
_LONGEST_LINE = 1000
_NUMBERED = r"^\W*(?:frame )?#?0?0:? +\S|\[ ?0\]"
_THREAD = r"^\s*(?:Thread \d+|\* thread #\d+|Stack trace of thread)"
_WAITING = (
    r"futex|cond_(?:timed)?wait|\bpoll\b|epoll_wait|nanosleep|sem_wait|mach_msg|workq_kernreturn|WaitFor\w+Object"
)
_NO_CRASH = (
    r"(?i)LeakSanitizer|definitely lost|still reachable|leak of \d+ byte|Syscall param|uninitialised (?:value|byte)"
)
_MODULE_LIST = (
    r"LoadedModule|ModLoad:|^\s*0x[0-9a-f]+ *- *0x[0-9a-f]+ |'\. (?:Symbols loaded|Module was built)|: Loaded '"
)
_PLACE = r"\s*(?:at|in) file:? \S"
_LOADING = r"clGetPlatformIDs|clIcdGetPlatformIDs|_initClIcd|khrIcd|_dl_init|\bdlopen|__run_exit_handlers|_dl_fini"
_SIGNAL = (
    ("SIGILL", r"SIGILL|illegal (?:hardware )?instruction|BAD_INSTRUCTION|c000001d|signal 4\b"),
    ("SIGFPE", r"SIGFPE|floating point exception|c0000094"),
    ("SIGBUS", r"SIGBUS|bus error"),
    ("assertion", r"\bassert|panicked at"),
    ("SIGABRT", r"SIGABRT|SIGTRAP|abort|\bIOT\b|signal\W+6\b|\b134\b"),
)
_FUNCTION = (
    r"(?:\bin |^\s*#\d+ +(?!pc |0x)|[!`]|\.so[.\d]* ?\(|0x[0-9a-f]{6,} +(?!in ))"
    r"(?!0x|lib\w[\w.-]*\.so)([A-Za-z_][\w:~]{3,120})(?:\(| \(| ?\+ ?\w|$)"
)


@dataclass(frozen=True, slots=True)
class Library:
    """An entry of libraries.toml."""

    pattern: Pattern
    part: Literal["compiler", "runtime", "kernel", "api"]
    driver: str | None = None
    shared: bool = False


@dataclass(frozen=True, slots=True)
class Frame:
    """A line of a crash record that names a driver's code."""

    index: int
    owner: Library
    library: str | None
    function: str | None


@dataclass(frozen=True, slots=True)
class Crash:
    """How a process ended."""

    index: int | None
    """The line that says so. A backtrace can come without one."""
    signal: str | None
    frames: list[Frame]
    """The drivers' frames on the stack that crashed, innermost first."""
    has_stack: bool
    while_loading: bool
    """Whether drivers were being loaded or unloaded, so that no kernel was being compiled."""


@cache
def sieve() -> Sieve[Library]:
    """The entries of libraries.toml."""
    rows = read_data("parse/libraries")["library"]
    owners = [Library(Pattern(row["pattern"]), row["part"], row.get("driver"), "shared" in row) for row in rows]
    return Sieve((owner.pattern, owner) for owner in owners)


def read_crash(lines: list[str], markers: Markers) -> Crash | None:
    """The paste's first crash, if it shows one."""
    if not markers.crash and (len(markers.frame) < 2 or any(re.search(_NO_CRASH, line) for line in lines[:2000])):
        return None
    stack = _crashed_stack(lines, markers.frame[: 10 * _MAX_FRAMES])[:_MAX_FRAMES]
    # Some assertions name their source file on the next line.
    continued = [index + 1 for index in markers.crash[:20] if re.match(_PLACE, "".join(lines[index + 1 : index + 2]))]
    places = sorted({*stack, *markers.crash[:20], *continued})
    frames = [frame for index in places if (frame := _frame(index, lines[index][:_LONGEST_LINE], index in stack))]
    index = next(iter(markers.crash), None)
    signal = None if index is None else _signal(lines[index][:_LONGEST_LINE])
    loading = any(re.search(_LOADING, lines[place]) for place in stack)
    return Crash(index, signal, frames, len(stack) > 1, loading)


def _signal(line: str) -> str:
    return next((name for name, words in _SIGNAL if re.search(words, line, re.IGNORECASE)), "SIGSEGV")


def _crashed_stack(lines: list[str], frames: list[int]) -> list[int]:
    """Of several threads' stacks, the one marked as crashed, else the first that is not waiting.

    Every driver keeps idle threads, so its name in those says nothing about the crash.
    """
    stacks: list[list[int]] = []
    for index in frames:
        if re.search(_MODULE_LIST, lines[index]):
            continue
        starts = re.search(_NUMBERED, lines[index]) or re.search(_THREAD, lines[index - 1])
        if not stacks or (starts and len(stacks[-1]) > 1):
            stacks.append([])
        stacks[-1].append(index)
    marked = (stack for stack in stacks if any("Crashed" in line for line in lines[max(stack[0] - 2, 0) : stack[0]]))
    running = (stack for stack in stacks if not re.search(_WAITING, lines[stack[0]]))
    return next(marked, None) or next(running, stacks[0] if len(stacks) == 1 else [])


def _frame(index: int, line: str, on_stack: bool) -> Frame | None:
    for owner in sieve().candidates(line):
        found = owner.pattern.search(line)
        # An application's own assertion may quote the API call that it checks.
        if found is not None and (on_stack or owner.driver or owner.shared or "library" in found):
            function = re.search(_FUNCTION, line) if on_stack else None
            return Frame(index, owner, found.get("library"), function[1] if function else None)
    return None
