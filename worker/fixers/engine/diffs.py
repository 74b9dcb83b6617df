"""A fix as a unified diff."""

import difflib
import re

from worker.model import Program

SOURCE_NAME = "kernel.cl"
"""What a diff calls the kernel's source."""


def diff(old: Program, new: Program) -> str:
    """A unified diff for `patch -p1`. Changed options come first, as lines that `patch` passes over."""
    lines = []
    if old.options != new.options:
        for label, options in (("before:", old.options), ("after: ", new.options)):
            lines.append(f"# Build options {label} {' '.join(options.splitlines()).strip() or '(none)'}\n")
    files = [(SOURCE_NAME, old.source, new.source)] + [
        (name, old.headers[name], new.headers[name]) for name in old.headers
    ]
    for name, was, now in files:
        if was != now:
            tab = "\t" if " " in name else ""
            lines += difflib.unified_diff(_lines(was), _lines(now), f"a/{name}{tab}", f"b/{name}{tab}")
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    """As `patch` counts them: only a line feed ends a line."""
    return re.findall(r"[^\n]*+\n|[^\n]++", text)
