"""A fix as a unified diff."""

import difflib
import re
from collections.abc import Iterator

from worker.program import Program

SOURCE_NAME = "kernel.cl"
"""What a diff calls the kernel's source."""

_CONTEXT = 3
_MOST_LINES_COMPARED = 3000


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
            lines += [f"--- a/{name}{tab}\n", f"+++ b/{name}{tab}\n", *_hunks(_lines(was), _lines(now))]
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    """As `patch` counts them: only a line feed ends a line."""
    return re.findall(r"[^\n]*+\n|[^\n]++", text)


class _Matcher(difflib.SequenceMatcher[str]):
    """difflib takes quadratic time or worse, so a long file is matched in one pass that looks a little way ahead."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self.old, self.new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        if len(self.old) + len(self.new) <= _MOST_LINES_COMPARED:
            return super().get_matching_blocks()
        blocks, i, j = [], 0, 0
        while i < len(self.old) and j < len(self.new):
            size = 0
            while i + size < len(self.old) and j + size < len(self.new) and self.old[i + size] == self.new[j + size]:
                size += 1
            blocks += [difflib.Match(i, j, size)] * bool(size)
            i, j = self._in_step_again(i + size, j + size)
        return [*blocks, difflib.Match(len(self.old), len(self.new), 0)]

    def _in_step_again(self, i: int, j: int) -> tuple[int, int]:
        old: dict[str, int] = {}
        new: dict[str, int] = {}
        for step in range(max(len(self.old) - i, len(self.new) - j)):
            for lines, start, seen, other in ((self.old, i, old, new), (self.new, j, new, old)):
                key = "".join(lines[start + step : start + step + 2])
                seen.setdefault(key, start + step)
                if key and key in other:
                    return old[key], new[key]
        return len(self.old), len(self.new)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for group in _Matcher(old, new).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n"
        for kind, i1, i2, j1, j2 in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[i1:i2])
            yield from ("+" + line for line in new[j1:j2] if kind != "equal")


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
