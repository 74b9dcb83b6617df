"""OpenCL's status codes, and the ways in which programs and bindings print them."""

import math
import re
from dataclasses import dataclass
from functools import cache

from app.classifiers.parse.markers import PASSED_TEST, Markers, distance
from app.classifiers.text.patterns import Pattern, Sieve
from app.classifiers.text.tables import read_data

BUILD_FAILURES = frozenset({-11, -15, -17})
_MAX_SEEN = 500
_SHORT_PASTE = 20


@dataclass(frozen=True, slots=True)
class Status:
    """A status code of the OpenCL API."""

    code: int
    name: str
    meaning: str


@dataclass(frozen=True, slots=True)
class StatusLine:
    """A line that reports a failed call."""

    index: int
    code: int
    call: str | None
    certain: bool
    """False for a bare number with no OpenCL word on its line."""


STATUSES = {int(code): Status(int(code), *entry) for code, entry in read_data("parse/statuses").items()}

# These patterns are compiled on first use: most pastes need only a few of them.
_CALL = (
    r"(?<![A-Za-z])cl(?:Build|Compile|Link|Create|Enqueue|[Gg]et|Set|Finish|Flush|Wait|Release|Retain|SVM|IcdGet)"
    r"[A-Za-z0-9]*"
)
_CALL_PHRASES = {
    "clCreateProgramWithBinary": r"(?i)program.{0,12}(?:with|from).?binary|load\w{0,4} (?:\w+ ){0,2}binary",
    "clBuildProgram": r"(?i)program\W{0,3}build\b|\b(?:build|compil)\w*\W(?:\w+\W){0,2}(?:program|kernel)"
    r"|buildProgram|(?:program|kernel|opencl) (?:build|compil)",
    "clCreateKernel": r"(?i)creat\w{0,4}\W?(?:\w{1,20} ){0,2}kernel",
    "clSetKernelArg": r"(?i)set\w{0,7}\W?(?:\w{1,20} ){0,2}arg",
    "clEnqueueNDRangeKernel": r"(?i)(?:enqueu|launch|execut|run|invok)\w{0,5}[\W_]?(?:\w{1,20} )?kernel|nd_?range",
    "clGetDeviceIDs": r"(?i)get\w{0,4}[\W_]?(?:\w{1,20} )?(?:devices|device.?ids?\b)",
    "clGetPlatformIDs": r"(?i)get\w{0,4}[\W_]?(?:\w{1,20} )?(?:platforms|platform.?ids)|Platform::get",
    "clCreateContext": r"(?i)creat\w{0,4}[\W_]?(?:\w{1,20} ){0,2}context",
    "clCreateBuffer": r"(?i)(?:creat|alloc)\w{0,5}[\W_]?(?:\w{1,20} ){0,3}buffer",
    "clCreateCommandQueue": r"(?i)creat\w{0,4}[\W_]?(?:\w{1,20}[ _]){0,3}(?:command)?queue",
    "clCreateImage": r"(?i)(?:creat|alloc)\w{0,5}[\W_]?(?:\w{1,20} ){0,2}image",
}
_NUMBER = (
    r"(?i)(?:(?:err(?:or|no|code|_code|_num)?|status|code|ret(?:urn(?:ed|s)?|val)?|result|fail(?:ed|ure|s)?|with|res|rc"
    r"|exception|got|value|no\.?)_?[\s:=#,(\[{'\"]{0,6}|[\w)\]'\"!.] {0,3}(?:[:=(\[,]|->|=>)[ (\[]{0,3}|[!)] |\.\.\. ?)"
    r"(?P<code>-\d{1,4}|429496\d{4}|0xf{5}[0-9a-f]{3})(?![\w%/]|[.,:-]\d)"
)
_ANY_NUMBER = r"(?<![\w.)\]/+*-])(?P<code>-\d{1,4}|429496\d{4})(?![\w%/]|[.,:-]\d)"
"""Enough on a line that names a call, or that names OpenCL and a failure."""
_WITHOUT_SIGN = r"(?i)(?:error|code|status)\W{1,3}(?P<code>1001|9999)\b"
_MAY_HAVE_NUMBER = re.compile(r"-\d|429496|0x[fF]{5}|1001|9999")
_FAILURE_WORD = r"(?i)err|fail|exception|status|return|cannot|can't|unable|could ?n|fatal|invalid|panic|abort|what\(\)"
_SOURCE_CODE = (
    r"[=!]= ?CL_|CL_\w+ ?[=!]=|\bcase +\(?(?:CL_|-\d)|# ?define|\breturn [\"(]?CL_\w+[\")]?;|^\W*CL_\w+ *="
    r"|CL_\w+['\"] (?:was not|undecl)|undeclared identifier|[=!]= ?-\d+ ?\)|\bcl\w+\([^&*]{0,200}[&*].{0,200}\);\s*$"
    r"|^\s*(?:el)?if \W?\w+\W? in \S+:$"
    r"|^\W*CL_\w+ if "  # the specification, quoted
)
_ONLY_FORESEEN = (
    r"(?i)\b(?:may|might|can|could|will|would) (?:cause|result|lead|produce"
    r"|return|trigger|give)|\bto (?:avoid|prevent)\b"
    r"|\bif you (?:see|get|encounter|experience)|\bas expected\b|\bexpect\w* (CL_\w+),? (?:and )?got \1\b"
    f"|{PASSED_TEST}"
)
_OTHER_WORK = r"(?i)\b(?:socket|stratum|connect\w*|https?|ssl|tls|dns|usb|alsa|audio|sqlite)\b|_(?:qsv|vaapi|nvenc) @"
"""Other libraries return small negative numbers too."""
_ABOUT_DEVICES = r"(?i)clGetDevice|clCreateContext|get\w{0,4}.?devices|no devices?"
_BARE = (
    r"(?i)(?:(?:what|is|does|err(?:or)?|code|status|failed|with|returned)[\s:=]*){0,5}"
    r"\(?(?P<code>-\d{1,4})\)?(?: mean)?[.?!]?"
)
_STEP_ENDED = r"\.\.\. ?-\d+$"
"""As in `Building program...-11`."""
_SENTENCE = r"[A-Z][a-z]*(?:,? [A-Za-z'-]+){5,}[.?!]?"
_FAILED_ASSERTION = r"(?i)check failed|assert\w* failed|\bassertion\b"
# Apple reports a failed build with these: -2 is CL_BUILD_ERROR there, not a status code.
_BUILD_STATUS = r"(?i:driver returned|could not build program|build[ _]status)"
# Without `CL_`, all other names are ordinary words or other APIs' codes too.
_DISTINCT = (
    r"PROGRAM_FAILURE|_WORK_|MEM_OBJECT|_KHR|PROGRAM_EXECUTABLE|BUILD_OPTIONS|COMMAND_QUEUE|KERNEL_(?:ARGS|NAME)"
    r"|ARG_SIZE|WAIT_LIST"
)
_ALSO_ERRNO = frozenset({-7, -8, -9, -12, -13, -18, -19, -32})
"""Programs such as FFmpeg print these as negated `errno` values, right after OpenCL's own status."""
_IN_FULL = {"ARG": "ARGUMENT", "ARGS": "ARGUMENTS", "MEM": "MEMORY", "EXEC": "EXECUTION"}
_AFTER_A_NAME = (
    "in",
    "at",
    "on",
    "for",
    "from",
    "when",
    "while",
    "during",
    "error",
    "code",
    "of",
    "executing",
    "calling",
)
_KERNEL_CALLS = ("clCreateKernel", "clSetKernelArg", "clEnqueueNDRangeKernel")
_KERNEL_CODES = range(-55, -44)
_USUAL_CODES = {
    "clEnqueueNDRangeKernel": (-4, -5, -36, -63),
    "clCreateBuffer": (-4, -6, -37, -61),
    "clCreateCommandQueue": (-6, -34, -35),
    "clCreateContext": (-6, -33),
    "clCreateImage": (-10, -39, -40, -59, -65),
}
"""A step in the program's own words, with one of these numbers, is read as OpenCL's."""
_LONGEST_LINE = 4000


@cache
def sieve() -> Sieve[tuple[Status, Pattern]]:
    """Every spelling of each status's name."""
    rows = []
    for status in STATUSES.values():
        words = status.name.removeprefix("CL_").removesuffix("_KHR").split("_")
        if status.code not in (0, -9999):
            in_full = " ".join(_IN_FULL.get(word, word) for word in words)
            names = "|".join(dict.fromkeys([*(gap.join(words) for gap in ("_", " ", "")), in_full]))
            pattern = Pattern(
                rf"(?:(?P<prefix>CL_|\bCL)|(?P<sycl>PI_(?:ERROR_)?|UR_RESULT_ERROR_)|[^_]|^)(?:{names})"
                r"(?:_?KHR|\w*Exception|Error)?\b(?: (?P<next>[a-z]+))?"
            )
            rows.append((pattern, (status, pattern)))
    return Sieve(rows)


def read_statuses(lines: list[str], markers: Markers, skip: set[int]) -> list[StatusLine]:
    """The failed calls in a paste, in order. Lines in `skip` are not read."""
    found: list[StatusLine] = []
    named, may_have_number = sieve().candidates, _MAY_HAVE_NUMBER.search
    for index, line in enumerate(lines):
        candidates = named(line)
        if not (candidates or may_have_number(line) or "driver returned" in line) or index in skip:
            continue
        seen = _read_line(line, candidates, distance(markers.opencl, index), lines[max(index - 4, 0) : index])
        if seen and not _is_source_code(line) and not is_only_foreseen(line):
            found.append(StatusLine(index, seen[0], _call(lines, index), seen[1]))
            if len(found) == _MAX_SEEN:
                break
    return found or _bare_status(lines)


def _bare_status(lines: list[str]) -> list[StatusLine]:
    """Somebody who sends only `-54` or `error -54`, perhaps in an issue form, asks what that status means."""
    for index, line in enumerate(lines if len(lines) < _SHORT_PASTE else ()):
        bare = re.fullmatch(_BARE, line.strip()) if "-" in line else None
        beside = lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]
        if bare and int(bare["code"]) in STATUSES and not "".join(beside).strip():
            return [StatusLine(index, int(bare["code"]), None, certain=False)]
    return []


def _read_line(
    line: str, candidates: list[tuple[Status, Pattern]], away: float, above: list[str]
) -> tuple[int, bool] | None:
    """The code and whether it is certain. `away` counts the lines to the nearest mention of OpenCL."""
    complains = re.search(_FAILURE_WORD, line) is not None
    complains = complains or re.search(_STEP_ENDED, line) is not None
    if not (candidates or complains or away == 0):
        return None
    if re.search(_BUILD_STATUS, line) and re.search(r"-2\b|driver returned|ERROR", line):
        return (-11, True) if away == 0 else None
    for status, pattern in sorted(candidates, key=lambda row: -len(row[0].name)):
        spelled = pattern.search(line)
        if spelled is not None and "sycl" in spelled:  # SYCL has these names on CUDA and Level Zero too.
            return status.code, away < math.inf
        if spelled is not None and ("prefix" in spelled or _is_meant(status, line, spelled.get("next"), away)):
            return status.code, True
    codes, names_call = _codes(_NUMBER, line), re.search(_CALL, line) is not None
    if not (complains or names_call):
        return next(filter(None, (_at_end(code, line) for code in codes)), None)
    if away == 0 and not codes:
        unsigned = [-int(found["code"]) for found in re.finditer(_WITHOUT_SIGN, line)]
        codes = [code for code in _codes(_ANY_NUMBER, line) if code < -3 or (names_call and complains)] + unsigned
    return next(filter(None, (_read_number(code, line, away, above) for code in codes)), None)


def _codes(form: str, line: str) -> list[int]:
    """The numbers on a line that could be statuses, also where a program printed them as unsigned."""
    numbers = (int(found["code"], 16 if found["code"][1] in "xX" else 10) for found in re.finditer(form, line))
    codes = dict.fromkeys(number - 2**32 if number > 0 else number for number in numbers)
    return [code for code in codes if code in STATUSES and code != 0]


def _is_meant(status: Status, line: str, next_word: str | None, away: float) -> bool:
    """Whether a status's name without `CL_` stands for the status, and not for what its words say."""
    if re.search(_DISTINCT, status.name):
        return True
    if status.name.removeprefix("CL_") in line:
        return away <= 3 or (away < math.inf and re.search(_FAILURE_WORD, line) is not None)
    if next_word and next_word.lower() not in _AFTER_A_NAME:  # "invalid kernel image", "invalid device ordinal"
        return False
    beside = away == 0 or (away <= 2 and not re.search(r"(?i)cuda|\bhip|vulkan|metal", line))
    return beside and re.search(_FAILURE_WORD, line) is not None


def _read_number(code: int, line: str, away: float, above: list[str]) -> tuple[int, bool] | None:
    mentioned = away < math.inf
    if code in (-1001, -9999) and (mentioned or "platform" in line.lower()):
        return code, True
    if code == -1001:  # Apple's network time-out has this number too.
        return None if "NSURL" in line else (code, False)
    # Any function can return -1, and shells report a signal as a small negative number.
    if code == -1 and not (re.search(_ABOUT_DEVICES, line) or (away == 0 and _raised_by_device_query(above))):
        return None
    if re.search(r"(?i)exit(?:ed)? |signal|return ?code|Check failed|errno", line) and not (
        "CL_SUCCESS" in line or re.search(_CALL, line)
    ):
        return None
    if away == 0 or (code in BUILD_FAILURES and re.search(_CALL_PHRASES["clBuildProgram"], line)):
        return code, True
    if re.search(_OTHER_WORK, line):
        return None
    call = _described_call(line)
    if call in _KERNEL_CALLS and (mentioned or code in _KERNEL_CODES):
        return code, True
    if code in _USUAL_CODES.get(call or "", ()):
        return code, mentioned
    if code in _ALSO_ERRNO:
        return None
    if code in _KERNEL_CODES and mentioned:
        return code, away <= 6
    follows_call = bool(above) and re.search(_CALL, above[-1]) is not None and code < -3
    return (code, follows_call) if away <= 6 else None


def _raised_by_device_query(above: list[str]) -> bool:
    """A traceback shows the call some lines above the exception."""
    return any("clGetDeviceIDs(" in line for line in above)


def _at_end(code: int, line: str) -> tuple[int, bool] | None:
    """A trace of OpenCL's calls may end a line with the result and no word of failure."""
    return (code, False) if code < -3 and line.endswith(f": {code}") and "kernel" in line.lower() else None


def is_only_foreseen(line: str) -> bool:
    """Whether a failure is named as one that could happen, or that a test expects."""
    return re.search(_ONLY_FORESEEN, line) is not None


def only_mentions(line: str) -> bool:
    """Whether a status stands in a plain sentence that has no word of failure besides its name."""
    words = re.sub(r"`?\bCL_\w+`?", "it", line.strip())
    return re.fullmatch(_SENTENCE, words) is not None and not re.search(_FAILURE_WORD, words)


def _is_source_code(line: str) -> bool:
    """A failed assertion quotes its condition, and goes on to give the status."""
    if re.search(_FAILED_ASSERTION, line):
        line = re.sub(r"[=!]= ?CL_SUCCESS|CL_SUCCESS ?[=!]=", "", line)
    return re.search(_SOURCE_CODE, line[-_LONGEST_LINE:]) is not None


def _described_call(line: str) -> str | None:
    return next((call for call, phrase in _CALL_PHRASES.items() if re.search(phrase, line[:_LONGEST_LINE])), None)


def _call(lines: list[str], index: int) -> str | None:
    """The API function that failed: named on the line, described there, or named close by."""
    if named := re.search(_CALL, lines[index]):
        return named[0].replace("clget", "clGet")
    if described := _described_call(lines[index]):
        return described
    for other in (index - 1, index - 2, index + 1):
        line = lines[other] if 0 <= other < len(lines) else ""
        if (named := re.search(_CALL, line)) and not re.search(r"CL_[A-Z]|-\d", line):
            return named[0]
    # A driver can print a status as its whole build log.
    above = lines[max(index - 2, 0) : index]
    return next((call for line in above if (call := _described_call(line)) == "clBuildProgram"), None)
