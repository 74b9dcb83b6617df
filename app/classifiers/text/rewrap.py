"""Restore line breaks: join what a console wrapped, and split what a form flattened."""

import re
from collections.abc import Iterator
from itertools import groupby

MAX_LINE = 2000
"""Longer lines are cut into overlapping pieces, which bounds what any one pattern can cost."""

_OVERLAP = 400
_CONSOLE_WIDTHS = (80, 120)
_NARROWEST, _WIDEST = 60, 240
_HOME = re.compile(r"(?:home|Users)[\\/]+user\b")
_NAME_SLACK = 12
_STARTS_A_LINE = re.compile(
    r'\s*(?:[~ ]*\^[~ ]*$|[|+=*#\[]|"[^"]+", line |(?:[A-Z]:)?[^:]{0,200}:\d+:\d+[: ]|In file included'
    r"|(?:fatal )?error:|warning:|\d+ (?:error|warning)s? |\d{4}-\d\d-\d\d|-{4})"
)
_PLACE = r"""(?:<[\w -]{1,20}>|(?:[A-Z]:)?[^\s:"'<>]{0,260}+):\d+:\d+(?: <Spelling=\S+>)?:"""
_HEAD = re.compile(
    rf"""(?<=\s)(?:{_PLACE}(?:\{{[\d:{{}}-]+\}}:)? (?:fatal error|error|warning|note): """
    rf"""|(?:error|warning): {_PLACE} |"[^"]{{1,260}}", line \d+: |In file included from """
    r"""|\d+ (?:warnings? and \d+ )?errors? generated\.|ptxas (?:error|fatal|info|warning) )"""
)
_TRAILING_CARET = re.compile(r"\s~*\s*\^~*(?:\s+~+)*(?=\s|$)")


def unwrap(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield (number of its first line, text) for each line, with console-wrapped lines joined."""
    number = 1
    for _, group in groupby(lines, key=lambda line: not line or line.startswith("```")):
        paragraph = list(group)
        joins = _wrapped(paragraph)
        parts: list[str] = []
        for index, line in enumerate(paragraph):
            if index in joins:
                parts.append(line.ljust(joins[index]))
            else:
                yield number + index - len(parts), "".join([*parts, line]) if parts else line
                parts = []
        number += len(paragraph)


def _wrapped(paragraph: list[str]) -> dict[int, int]:
    """The lines that run on into the next one, each with the width to pad it to."""
    if len(paragraph) < 2:
        return {}
    # Redaction changes the length of a home folder's name, so such a line says little about the width.
    width = max((len(line) for line in paragraph if "user" not in line or not _HOME.search(line)), default=0)
    if not _NARROWEST <= width <= _WIDEST:
        return {}
    full = [
        index
        for index, line in enumerate(paragraph[:-1])
        if _fills(line, width) and _runs_on(line, paragraph[index + 1])
    ]
    exact = sum(len(paragraph[index]) == width for index in full)
    # One line of an unusual width proves nothing. A line one short lost the space at which it broke.
    if exact < (1 if width in _CONSOLE_WIDTHS else 3):
        return {}
    return {index: width if len(paragraph[index]) == width - 1 else 0 for index in full}


def _fills(line: str, width: int) -> bool:
    return len(line) >= width - 1 if not _HOME.search(line) else abs(len(line) - width) <= _NAME_SLACK


def _runs_on(line: str, following: str) -> bool:
    alike = line[:6] == following[:6]
    return not (
        alike or line.endswith(("|", "==", "--", "##")) or following[:3].isspace() or _STARTS_A_LINE.match(following)
    )


def split_long(line: str) -> Iterator[str]:
    """Yield the line, split where a second compiler message begins in it, in pieces of bounded length."""
    cuts = [head.start() for head in _HEAD.finditer(line)] if "error" in line else []
    if len(cuts) == 1 and "error" not in line[: cuts[0]] and not _TRAILING_CARET.search(line):
        cuts = []  # only a logger's prefix
    for start, end in zip([0, *cuts], [*cuts, len(line)], strict=True):
        for offset in range(start, max(end - _OVERLAP, start + 1), MAX_LINE - _OVERLAP):
            yield line[offset : min(offset + MAX_LINE, end)]
