"""The part of a report that an upstream developer needs: the error with its source line and notes, and the call."""

from dataclasses import dataclass

from app.classifiers.model import Diagnosis
from app.classifiers.parse.markers import find_markers
from app.classifiers.parse.messages import Message, parse_messages
from app.classifiers.parse.origins import is_main_source
from app.classifiers.parse.status import read_statuses
from app.classifiers.text.clean import clean, split_lines
from app.parts import Contents
from app.services.issues.corrections import deciding

_AROUND = 200
"""Lines that are read on each side of the deciding one, since a log may be megabytes long."""
_LONGEST_LINE = 20_000


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Lines of a report, cleaned."""

    lines: list[str]
    """The deciding line, what the compiler printed with it, and the other evidence."""
    source: tuple[int, str] | None = None
    """The number and the text of the kernel's line, where the compiler did not show it."""
    call: str | None = None
    status_line: str | None = None
    """The line that reports the failed call, unless it is among `lines`."""


def excerpt(contents: Contents, diagnosis: Diagnosis) -> Excerpt:
    """What shows a report's failure."""
    evidence = deciding(diagnosis)
    if not evidence:
        return Excerpt([])
    first = evidence[0]
    start = max(first.line - 1 - _AROUND, 0)
    window = split_lines(contents.build_log or contents.text)[start : first.line + _AROUND]
    log = clean("\n".join(line[:_LONGEST_LINE] for line in window))
    messages = [each for each in parse_messages(log.texts, log.numbers) if each.at == first.line - start]
    message = next((each for each in messages if each.text[:40] in first.text), None)
    lines = log.texts[message.index : max(each.last for each in (message, *message.notes)) + 1] if message else []
    lines += [each.text for each in evidence if not any(each.text[:200] in line for line in lines)]
    statuses = read_statuses(log.texts, find_markers(log.texts), set())
    failed = [each for each in statuses if each.code == diagnosis.environment.status]
    status = min(failed, key=lambda each: abs(log.numbers[each.index] + start - first.line), default=None)
    status_line = log.texts[status.index].strip() if status else None
    return Excerpt(
        lines,
        _source_line(message, contents.kernel) if message else None,
        status.call if status else None,
        None if any((status_line or "")[:200] in line for line in lines) else status_line,
    )


def _source_line(message: Message, kernel: str | None) -> tuple[int, str] | None:
    """PoCL and Mesa name a place without showing it."""
    source = (kernel or "").split("\n")
    if (
        kernel
        and message.echo is None
        and is_main_source(message.file)
        and message.line
        and message.line <= len(source)
    ):
        return message.line, source[message.line - 1].strip()
    return None
