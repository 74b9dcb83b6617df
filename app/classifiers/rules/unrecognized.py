"""An OpenCL failure that no family knows still has a deciding line and an identity."""

import re
from dataclasses import dataclass

from app.classifiers.fingerprint import own_words, surroundings
from app.classifiers.parse.markers import is_host_code, is_prose
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import BUILD_FAILURES, STATUSES

_FAILURE = re.compile(
    r"(?<![\w/=-])(?:\w*(?:Error|Exception)|ERROR|error|[Ff]ailed|FAILED"
    r"|[Ff]atal|FATAL|[Cc]ould not|[Cc]annot|[Uu]nable to"
    r"|panicked|Segmentation fault|\w*ASSERT\w*)(?![\w/-]|\.\w)"
)
_HARMLESS = re.compile(
    r"(?i)\b(?:no|0|without) (?:\w+ )?(?:errors?|fail)|CL_SUCCESS|error correction"
    r"|warning|(?:error|failed)\W+0\b|^\s*#|[;{]$"
)


@dataclass(slots=True)
class Unknown:
    """A failure of no known family."""

    indexes: list[int]
    identity: dict[str, str]
    built: bool
    """Whether it was a kernel's build that failed."""


def find_unknown(paste: ParsedPaste) -> Unknown | None:
    """The most telling sign of an OpenCL failure, or None if the paste has none."""
    statuses = [
        status
        for status in paste.statuses
        if status.index not in paste.harmless and not is_prose(paste.lines[status.index])
    ]
    if paste.kernel_errors:
        error = paste.kernel_errors[0]
        identity = {"message": " ".join(own_words(error.text))} | surroundings(error.index, error, paste, set())
        return Unknown([error.index for error in paste.kernel_errors[:3]], identity, built=True)
    if paste.build_failed and (said := paste.log_lines):
        text = paste.message_at[said[0]].text if said[0] in paste.message_at else paste.lines[said[0]]
        words = own_words(text)
        return Unknown(said[:3], {"message": " ".join(words)} if len(words) > 1 else {}, built=True)
    if statuses:
        status = statuses[0]
        facts = {"status": str(status.code)} | ({"call": status.call} if status.call else {})
        context = surroundings(status.index, None, paste, {*facts.values(), STATUSES[status.code].name})
        return Unknown([status.index], facts | context if context else {}, built=status.code in BUILD_FAILURES)
    for index in paste.markers.opencl:
        if index not in paste.harmless and _reports_failure(index, paste):
            words = own_words(paste.lines[index])
            return Unknown([index], {"message": " ".join(words[:24])} if len(words) > 2 else {}, built=False)
    return None


def _reports_failure(index: int, paste: ParsedPaste) -> bool:
    line, message = paste.lines[index], paste.message_at.get(index)
    if index in paste.quoted or index in paste.system.lines or (message and message.origin in ("host", "foreign")):
        return False
    if not _FAILURE.search(line) or _HARMLESS.search(line) or is_prose(line) or is_host_code(line):
        return False
    return not (
        paste.markers.other_api_is_nearer(index)
        or line.lstrip().startswith(("make", "gmake", "ninja", "FAILED:", "--"))
    )
