"""Finds the kernel that a log prints, or that was pasted beside it."""

import re

from app.classifiers import MAX_KERNEL_BYTES, check_text
from app.classifiers.text.kernel_source import split_kernel
from worker.sources.unwrap import KERNEL

_PRINTED = re.compile(r"(?im)^[^\w\n]{0,40}(?:(?:opencl|kernel|program) )?source(?: code)?(?: was| is)?[^\w\n]{0,40}\n")
_PRINTED_END = re.compile(r"(?im)^(?:[-=*#]{3,} ?(?:build log|end\b|log\b)|[-=]{3,}\s*$|(?:program )?build log\b|```)")
_NUMBERED = re.compile(r"(?m)^ {0,6}(\d{1,6})(?:[:|] ?|\t| |$)")


def extract(log: str) -> str | None:
    """The kernel that a log prints under a heading such as Boost.Compute's `--- source ---`, or None."""
    if "void" not in log:
        return None
    log = log.replace("\r\n", "\n")
    headings = [heading for _, heading in zip(range(20), _PRINTED.finditer(log), strict=False)]
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        text = log[heading.end() : following.start() if following else len(log)]
        if end := _PRINTED_END.search(text, len(text) - len(text.lstrip("-= \n"))):
            text = text[: end.start()]
        else:
            text = text[: text.rfind("}") + 1] + "\n"
        if KERNEL.search(source := _without_line_numbers(text)):
            return source
    return None


def kernel_and_rest(text: str) -> tuple[str | None, str]:
    """The kernel that was pasted into a text, and the text without it. One that the log prints stays in the log."""
    found = split_kernel(text)
    if found is None or (found.rest and (len(found.kernel) > MAX_KERNEL_BYTES or extract(text))):
        return None, text
    return check_text(found.kernel, what="kernel"), found.rest


def _without_line_numbers(text: str) -> str:
    numbers = [int(number) for number in _NUMBERED.findall(text)]
    counts_lines = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return _NUMBERED.sub("", text) if counts_lines and len(numbers) >= len(text.strip().splitlines()) else text
