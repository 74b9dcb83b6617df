"""A failure that no family knows still has a deciding line and, if it is OpenCL's, an identity."""

from dataclasses import dataclass, field
from itertools import islice

from app.classifiers.fingerprint import own_words, surroundings
from app.classifiers.parse.markers import is_changelog, is_prose
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import BUILD_FAILURES, STATUSES
from app.classifiers.rules.signs import (
    MAX_LINES,
    could_be_ours,
    failure_lines,
    has_other_cause,
    is_telling,
    reports,
    sign,
    went_on,
)


@dataclass(slots=True)
class Unknown:
    """A failure of no known family."""

    indexes: list[int]
    identity: dict[str, str] = field(default_factory=dict)
    built: bool = False
    """Whether it was a kernel's build that failed."""
    tentative: bool = False
    """Whether nothing on the line itself ties the failure to OpenCL."""


def find_unknown(paste: ParsedPaste) -> Unknown | None:
    """The most telling sign of a failure, or None if there is none, or the paste shows health or another cause."""
    return _of_opencl(paste) or _of_host_build(paste) or _of_anything(paste)


def _of_opencl(paste: ParsedPaste) -> Unknown | None:
    if paste.kernel_errors:
        error = paste.kernel_errors[0]
        identity = {"message": " ".join(own_words(error.text))} | surroundings(error.index, error, paste, set())
        return Unknown([error.index for error in paste.kernel_errors[:3]], identity, built=True)
    if paste.build_failed and (said := paste.log_lines):
        text = paste.message_at[said[0]].text if said[0] in paste.message_at else paste.lines[said[0]]
        words = own_words(text)
        return Unknown(said[:3], {"message": " ".join(words)} if len(words) > 1 else {}, built=True)
    for status in paste.statuses:
        elsewhere = status.index in paste.harmless or paste.markers.belongs_to_other_api(status.index)
        if not elsewhere and not is_prose(paste.lines[status.index]):
            facts = {"status": str(status.code)} | ({"call": status.call} if status.call else {})
            context = surroundings(status.index, None, paste, {*facts.values(), STATUSES[status.code].name})
            identity = facts | context if context else {}
            return Unknown([status.index], identity, status.code in BUILD_FAILURES, not paste.about_opencl)
    for index in reports(paste, sign("error"), paste.markers.opencl):
        if could_be_ours(index, paste) and not sign("minor", "other_cause").matches(paste.lines[index]):
            words = own_words(paste.lines[index])
            return Unknown([index], {"message": " ".join(words[:24])} if len(words) > 2 else {})
    return None


def _of_host_build(paste: ParsedPaste) -> Unknown | None:
    """An error of the host's compiler or linker is ours if it names OpenCL's headers, library or functions."""
    for index in paste.markers.opencl[:MAX_LINES]:
        line, message = paste.lines[index], paste.message_at.get(index)
        if message and message.origin == "host" and message.line is not None:
            failed, line = message.severity == "error", message.text
        else:
            failed = sign("other_cause").matches(line) and sign("error", "trouble").matches(line)
            failed = failed and not ("warning" in line or is_prose(line))
        if failed and sign("api_name").matches(line):
            return Unknown([index], tentative=True)
    return None


def _of_anything(paste: ParsedPaste) -> Unknown | None:
    """Most reports are short excerpts, so a failure that does not name OpenCL may well be OpenCL's."""
    if has_other_cause(paste):
        return None
    markers, lines = paste.markers, paste.lines
    signs = [index for index in failure_lines(paste) if is_telling(index, paste)]
    signs = signs or list(islice(reports(paste, sign("symptom"), markers.opencl), MAX_LINES))
    if signs and went_on(signs[-1], paste):
        signs = []
    if not markers.other_api:
        signs += markers.crash[:1]
    if signs:
        return Unknown([min(signs, key=lambda index: not sign("error").matches(lines[index]))], tentative=True)
    told = paste.find(sign("account")) if markers.opencl else None
    if told and is_prose(lines[told[0]]) and not is_changelog(lines[told[0]]):
        return Unknown([told[0]], tentative=True)
    return None
