"""A failure that no family knows still has a deciding line and, if it is OpenCL's, an identity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from app.classifiers.fingerprint import own_words, surroundings
from app.classifiers.parse.markers import distance, is_changelog, is_host_code, is_prose, says_success
from app.classifiers.parse.origins import is_from_host_compiler
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import BUILD_FAILURES, STATUSES, is_only_foreseen
from app.classifiers.rules.checks.complaints import names_other_subject
from app.classifiers.rules.checks.recording import is_recorded_as_healthy
from app.classifiers.text.patterns import Pattern

_MAX_LINES = 6
_MAX_TRIES = 300
_START_UP = 12
_ERROR = (
    r"(?:^|[^\w/=.-])(?:(?-i:\w*(?:Error|Exception))|error|exception|fail(?:ed|ure|s|ing)?|fatal"
    r"|could ?n[o']t|can ?not|can't|unable to"
    r"|panic(?:ked)?|abort(?:ed|ing)|crash(?:ed)?|\w*assert\w*|segmentation fault)(?:$|[^\w/.-]|\.(?:$|\W))"
)
_SURE_SIGN = Pattern(_ERROR)
_SIGN = Pattern(
    _ERROR
    + r"|\b(?:invalid|illegal|unsupported|undefined|undeclared|unresolved|mismatch\w*|incorrect|denied|corrupt\w*"
    r"|insufficient|exceed(?:s|ed)|timed out|hang(?:s|ed)|hung|implicit declaration|no such file|out of \w*\s?memory"
    r"|no matching|(?:not|n't) (?:be )?(?:found|supported|available|implemented|allowed|exist|enough|work\w*))\b"
    r"|\bno (?:[\w-]+ ){1,4}(?:found|detected|available)|\b(?:access|page|GPU) fault|\bUNREACHABLE"
    r"|not permitted|out of range"
    r"|{{unsupported}}|\btoo (?:large|many|big|old)\b|\[E\]|-error\b|-CRITICAL|[\w)]: (?:err|ret)\w* ?[=:] ?-\d"
)
_HARMLESS = Pattern(
    r"\b(?:no|0|without|zero) (?:\w+ )?(?:errors?|fail|invalid|mismatch|incorrect)|error[ _]correction"
    r"|(?:errors?|fail\w*|invalid|incorrect|mismatch\w*)(?: \w+)?\W+0(?:$|[^.x\d])|^\s*#[^\d#]|[;{]$|-W[\w=-]*error"
    r"|(?:max\w*|min\w*|mean|avg|average|abs\w*|rel\w*|rms|L2|std|standard|train\w*|test|valid\w*)[ _.-]+error"
    r"|^\s*(?:--\s|checking |\$ |\w+@\S+[$#] )"
    r"|(?:^\s*|\()if |\bwill crash|\binstead\b|\(NULL, |found in platform|no version information"
    r"|fall(?:ing|s)? ?back|\bignor(?:ed|ing)\b|\bskipp(?:ed|ing)\b|\bwill (?:try|use)\b"
)
_CHECKED_STATUS = re.compile(r"(?:[=!]= ?CL_SUCCESS|CL_SUCCESS ?[=!]=)(?!.{0,20}[;{]$)")
_MINOR = Pattern(r"warn|^\W*(?:note|info|debug|hint|notice|remark)\b|(?-i:\b(?:INFO|DEBUG|NOTICE)\b)|\[[IWD]\]|: note:")
_RECOVERED = Pattern(r"fall(?:ing|s)? ?back|retrying|recompiling|rebuilding|compiling (?:it )?from source")
_AT_WORK = Pattern(
    r"[1-9][\d.]* ?[kMG]?(?:H|Sol|c|p)/s|tokens per second|\bshare accepted|\baccepted \(|\bepoch:? ?\d|\bGFLOPS"
    r"|all (?:\w+ )?tests passed|\[ +PASSED +\]|\btests? passed|\bsuccessfully"
    r"|Status\.*: (?:Cracked|Running|Exhausted)"
    r"|opencl is AVAILABLE|(?-i:READY)|Build files have been written"
    r"|^\W*(?:done|finished|success|passed|ok)\b|\.\.\. ?(?:done|ok)\b"
)
_OTHER_CAUSE = Pattern(
    r"^\W*(?:CMake Error|g?make(?:\[\d+\])?: \*\*\*|ninja: |collect2: |docker: |E: |qt\.qpa)"
    r"|(?:\bld|lld|gcc|g\+\+)(?:\.exe)?: "
    r"|\bundefined reference to|\b(?:Name|Syntax|Indentation|ModuleNotFound|NoSuchMethod)Error\b|\berror (?:C|LNK)\d{4}"
    r"|NSURLError|\blibEGL\b|\b(?:vaapi|libva|qsv|nvenc|opengl)\b|\blibcuda\.so|^ERROR: \d+:\d+: "
)
_API_NAME = Pattern(r"(?-i:-lOpenCL|libOpenCL|OpenCL\.lib|\bCL/|\b_?cl[A-Z]\w+|\bCL_[A-Z]|\b_?cl_\w+|\bcl::)")
_ACCOUNT = Pattern(
    r"\b(?:crash(?:es|ed)|fail(?:s|ed)|hangs|freezes|segfaults|(?:not|n't|stopped) work(?:ing)?"
    r"|(?:wrong|incorrect) results?"
    r"|(?:get|got|getting) (?:an? |this )?error)\b"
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
    return None if is_recorded_as_healthy(paste) else _of_opencl(paste) or _of_host_build(paste) or _of_anything(paste)


def failure_lines(paste: ParsedPaste) -> list[int]:
    """The first few lines on which a program reports trouble, warnings included."""
    return list(islice(_signs(paste), _MAX_LINES))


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
    for index in islice(_signs(paste, paste.markers.opencl), _MAX_TRIES):
        line = paste.lines[index]
        elsewhere = _OTHER_CAUSE.matches(line) or paste.markers.other_api_is_nearer(index)
        if _SURE_SIGN.matches(line) and not (_MINOR.matches(line) or elsewhere or _is_amid_listing(index, paste)):
            words = own_words(line)
            return Unknown([index], {"message": " ".join(words[:24])} if len(words) > 2 else {})
    return None


def _of_host_build(paste: ParsedPaste) -> Unknown | None:
    """An error of the host's compiler or linker is ours if it names OpenCL's headers, library or functions."""
    for index in paste.markers.opencl[:_MAX_TRIES]:
        line, message = paste.lines[index], paste.message_at.get(index)
        if message and message.origin == "host" and message.line is not None:
            failed, line = message.severity == "error", message.text
        else:
            failed = _OTHER_CAUSE.matches(line) and _SIGN.matches(line) and not (_MINOR.matches(line) or is_prose(line))
        if failed and _API_NAME.matches(line):
            return Unknown([index], tentative=True)
    return None


def _of_anything(paste: ParsedPaste) -> Unknown | None:
    """Most reports are short excerpts, so a failure that does not name OpenCL may well be OpenCL's."""
    markers, lines = paste.markers, paste.lines
    elsewhere = paste.find(_OTHER_CAUSE) or any(
        message.severity == "error"
        and (is_from_host_compiler(message) or (message.origin == "foreign" and message.line))
        for message in paste.messages
    )
    if elsewhere:
        return None
    signs = [index for index in islice(_signs(paste), _MAX_TRIES) if _is_telling(index, paste)]
    if signs and any(map(_AT_WORK.matches, lines[signs[-1] + 1 : signs[-1] + _MAX_TRIES])):
        signs = []  # The program went on.
    signs += [index for index in markers.crash[:1] if not markers.other_api]
    if signs:
        return Unknown([min(signs, key=lambda index: not _SURE_SIGN.matches(lines[index]))], tentative=True)
    told = paste.find(_ACCOUNT) if markers.opencl else None
    if told and is_prose(paste.lines[told[0]]) and not is_changelog(paste.lines[told[0]]):
        return Unknown([told[0]], tentative=True)
    return None


def _is_amid_listing(index: int, paste: ParsedPaste) -> bool:
    """Drivers print errors about other makers' GPUs while clinfo runs."""
    listed = paste.system.lines
    return bool(paste.system.devices and listed) and min(listed) - _START_UP <= index < max(listed)


def _is_telling(index: int, paste: ParsedPaste) -> bool:
    """Healthy logs are full of small complaints. One counts if it is an error, names OpenCL, or ends the paste."""
    line, names_opencl = paste.lines[index], distance(paste.markers.opencl, index) == 0
    if _MINOR.matches(line) or paste.markers.other_api_is_nearer(index) or names_other_subject(line):
        return False
    if _is_amid_listing(index, paste):
        return False
    is_last = not any(later.strip() for later in paste.lines[index + 1 : index + 4])
    return names_opencl or is_last or _SURE_SIGN.matches(line)


def _signs(paste: ParsedPaste, among: list[int] | None = None) -> Iterator[int]:
    skipped = paste.harmless | paste.quoted | paste.system.lines
    for index in range(len(paste.lines)) if among is None else among:
        if index not in skipped and _SIGN.matches(paste.lines[index]) and _is_a_report(index, paste):
            yield index


def _is_a_report(index: int, paste: ParsedPaste) -> bool:
    line, message = paste.lines[index], paste.message_at.get(index)
    line = _CHECKED_STATUS.sub("", line)  # A failed assertion quotes its condition, which is no source code.
    if message and (message.origin in ("host", "foreign") or (message.severity == "warning" and message.line)):
        return False
    if _HARMLESS.matches(line) or is_prose(line) or is_host_code(line) or says_success(line) or is_only_foreseen(line):
        return False
    if line.lstrip().startswith(("make", "gmake", "ninja", "FAILED:")) or paste.markers.belongs_to_other_api(index):
        return False
    return not any(map(_RECOVERED.matches, paste.lines[index + 1 : index + 3]))
