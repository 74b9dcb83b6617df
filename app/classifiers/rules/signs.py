"""Which lines of a paste report a failure, whatever its kind. The words are in signs.toml."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from app.classifiers.parse.markers import distance, is_host_code, is_prose, says_success
from app.classifiers.parse.origins import is_from_host_compiler
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import is_only_foreseen
from app.classifiers.rules.checks.complaints import names_other_subject
from app.classifiers.text.patterns import Pattern
from app.classifiers.text.tables import read_data

MAX_LINES = 300
"""A failure's first sign is among this many lines that have one."""
_START_UP = 12
_CHECKED_STATUS = r"(?:[=!]= ?CL_SUCCESS|CL_SUCCESS ?[=!]=)(?!.{0,20}[;{]$)"


@cache
def _table() -> dict[str, list[list[str]]]:
    return read_data("rules/signs")


@cache
def sign(*names: str) -> Pattern:
    """One pattern for these lists of signs.toml."""
    return Pattern("|".join(entry[0] for name in names for entry in _table()[name]))


def reports(paste: ParsedPaste, words: Pattern, among: list[int] | None = None) -> Iterator[int]:
    """The lines that have these words and on which a program tells what happened."""
    skipped = paste.harmless | paste.quoted | paste.system.lines
    indexes = range(len(paste.lines)) if among is None else among
    worded = (index for index in indexes if index not in skipped and words.matches(paste.lines[index]))
    return (index for index in islice(worded, 10 * MAX_LINES) if _is_a_report(index, paste))


def failure_lines(paste: ParsedPaste, most: int = MAX_LINES) -> list[int]:
    """The first lines on which a program reports an error or some trouble, warnings included."""
    return list(islice(reports(paste, sign("error", "trouble")), most))


def _is_a_report(index: int, paste: ParsedPaste) -> bool:
    message = paste.message_at.get(index)
    if message and (message.origin in ("host", "foreign") or (message.severity == "warning" and message.line)):
        return False
    line = re.sub(_CHECKED_STATUS, "", paste.lines[index])  # A failed assertion's condition is no source code.
    if sign("harmless").matches(line) or is_prose(line) or is_host_code(line):
        return False
    if says_success(line) or is_only_foreseen(line) or paste.markers.belongs_to_other_api(index):
        return False
    following = paste.lines[index + 1 : index + 3]
    if distance(paste.markers.opencl, index) == 0 and any(map(sign("gave_up").matches, [line, *following])):
        return True
    return not (sign("alternative").matches(line) or any(map(sign("recovered").matches, following)))


def could_be_ours(index: int, paste: ParsedPaste) -> bool:
    """Whether nothing ties a line to another API, or to the errors that drivers print while clinfo lists devices."""
    listed = paste.system.lines
    if paste.system.devices and listed and min(listed) - _START_UP <= index < max(listed):
        return False
    return not (paste.markers.other_api_is_nearer(index) or names_other_subject(paste.lines[index]))


def is_telling(index: int, paste: ParsedPaste) -> bool:
    """Healthy logs are full of small complaints. One counts if it is an error, names OpenCL, or ends the paste."""
    line = paste.lines[index]
    if not could_be_ours(index, paste):
        return False
    is_last = not any(later.strip() for later in paste.lines[index + 1 : index + 4])
    names_opencl = distance(paste.markers.opencl, index) == 0
    if sign("minor").matches(line):  # Somebody who ends an excerpt with a warning about OpenCL is asking about it.
        return names_opencl and "warn" in line.lower() and not "".join(paste.lines[index + 1 : index + 2]).strip()
    return is_last or names_opencl or sign("error").matches(line)


def went_on(index: int, paste: ParsedPaste) -> bool:
    """Whether the program is seen at work after a line."""
    return any(map(sign("at_work").matches, paste.lines[index + 1 : index + MAX_LINES]))


def has_other_cause(paste: ParsedPaste) -> bool:
    """Whether another compiler, a build tool, a script or a graphics API is what failed."""
    errors = (message for message in paste.messages if message.severity == "error")
    if any(is_from_host_compiler(error) or (error.origin == "foreign" and error.line) for error in errors):
        return True
    graphics = paste.find(sign("graphics"))
    if graphics and sign("error", "trouble").matches(paste.lines[graphics[0]]):
        return True
    return paste.find(sign("other_cause")) is not None
