"""OpenCL's status codes, and the ways in which programs and bindings print them."""

import re
from dataclasses import dataclass
from functools import cache

from app.classifiers.data import read_data
from app.classifiers.markers import Markers, distance
from app.classifiers.patterns import Pattern, Sieve

BUILD_FAILURES = frozenset({-11, -15, -17})
_MAX_SEEN = 500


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


STATUSES = {int(code): Status(int(code), *entry) for code, entry in read_data("statuses").items()}

# Without `CL_`, these are ordinary words or other APIs' codes. They count only on a line that speaks of OpenCL.
_DISTINCT = re.compile(r"PROGRAM_FAILURE|WORK_GROUP|WORK_ITEM|MEM_OBJECT|_KHR|PROGRAM_EXECUTABLE|BUILD_OPTIONS")
_CALL = re.compile(
    r"(?<![A-Za-z])(cl(?:Build|Compile|Link|Create|Enqueue|Get|Set|Finish|Flush|Wait|Release|Retain|SVM|IcdGet)[A-Za-z0-9]*)"
)
_CALL_PHRASES = (
    (re.compile(r"(?i)program.{0,12}(?:with|from).?binary|load\w* (?:\w+ ){0,2}binary"), "clCreateProgramWithBinary"),
    (re.compile(r"(?i)program\W{0,3}build\b|\b(?:build|compil)\w*\W(?:\w+\W){0,2}(?:program|kernel)|buildProgram"
                r"|(?:program|kernel|opencl) (?:build|compil)"), "clBuildProgram"),
    (re.compile(r"(?i)creat\w*\W?(?:\w+ ){0,2}kernel"), "clCreateKernel"),
    (re.compile(r"(?i)set\w*\W?(?:\w+ ){0,2}arg"), "clSetKernelArg"),
    (re.compile(r"(?i)(?:enqueu|launch|execut|run)\w*[\W_]?(?:\w+ )?kernel|nd_?range"), "clEnqueueNDRangeKernel"),
    (re.compile(r"(?i)get\w*[\W_]?(?:\w+ )?(?:devices|device.?ids)"), "clGetDeviceIDs"),
    (re.compile(r"(?i)get\w*[\W_]?(?:\w+ )?(?:platforms|platform.?ids)|Platform::get"), "clGetPlatformIDs"),
    (re.compile(r"(?i)creat\w*[\W_]?(?:\w+ ){0,2}context"), "clCreateContext"),
    (re.compile(r"(?i)creat\w*[\W_]?(?:\w+ ){0,2}buffer"), "clCreateBuffer"),
)  # fmt: skip
_NUMBER = re.compile(
    r"(?i)(?:(?:err(?:or|no|code|_code|_num)?|status|code|ret(?:urn(?:ed|s)?|val)?|result|fail(?:ed|ure|s)?|with|res|rc"
    r"|exception|got|value|no\.?)_?[\s:=#,(\[{'\"]{0,6}|[\w)\]'\"!.] {0,3}(?:[:=(\[,]|->|=>)[ (\[]{0,3})"
    r"(?P<code>-\d{1,4}|429496\d{4}|0xf{5}[0-9a-f]{3})(?![\w%/]|[.,:-]\d)"
)
_FAILURE_WORD = re.compile(
    r"(?i)err|fail|exception|status|return|cannot|can't|unable|could ?n|fatal|invalid|panic|abort"
)
_SOURCE_CODE = re.compile(
    r"[=!]= ?CL_|CL_\w+ ?[=!]=|\bcase +\(?(?:CL_|-\d)|# ?define|\breturn [\"(]?CL_\w+[\")]?;|^\W*CL_\w+ *=|CL_\w+['\"] (?:was not|undecl)"
    r"|undeclared identifier|[=!]= ?-\d+ ?\)|\bcl\w+\(.*[&*].*\);\s*$"
)
# Apple reports a failed build with these: -2 is CL_BUILD_ERROR there, not a status code.
_BUILD_STATUS = re.compile(r"(?i)driver returned|could not build program|build[ _]status")


@cache
def _sieve() -> Sieve[tuple[Status, Pattern]]:
    rows = []
    for status in STATUSES.values():
        words = status.name.removeprefix("CL_").removesuffix("_KHR").split("_")
        if status.code not in (0, -9999):
            pattern = Pattern(
                f"(?:(?P<prefix>CL_)|[^_]|^)(?:{'_'.join(words)}|{' '.join(words)}|{''.join(words)})(?:_?KHR|Exception|Error)?\\b"
            )
            rows.append((pattern, (status, pattern)))
    return Sieve(rows)


def read_statuses(lines: list[str], markers: Markers, skip: set[int]) -> list[StatusLine]:
    """The failed calls in a paste, in order. Lines in `skip` are not read."""
    found: list[StatusLine] = []
    opencl, named = set(markers.opencl), _sieve().candidates
    for index, line in enumerate(lines):
        candidates = named(line)
        if index in skip or not (candidates or "-" in line or "429496" in line or "xff" in line or "xFF" in line):
            continue
        seen = _read_line(line, candidates, index in opencl, distance(markers.opencl, index) if opencl else 99)
        if seen and not _SOURCE_CODE.search(line):
            found.append(StatusLine(index, seen[0], _call(lines, index), seen[1]))
            if len(found) == _MAX_SEEN:
                break
    return found


def _read_line(line: str, candidates: list[tuple[Status, Pattern]], ours: bool, away: float) -> tuple[int, bool] | None:
    if not candidates and not (_FAILURE_WORD.search(line) or (ours and _CALL.search(line))):
        return None
    if _BUILD_STATUS.search(line):
        return (-11, True) if ours and re.search(r"-2\b|driver returned|ERROR", line) else None
    for status, pattern in sorted(candidates, key=lambda row: -len(row[0].name)):
        spelled = pattern.search(line)
        if spelled is not None and (
            spelled or _DISTINCT.search(status.name) or _beside_opencl(line, status, ours, away)
        ):
            return status.code, True
    return _read_number(line, ours, away)


def _beside_opencl(line: str, status: Status, ours: bool, away: float) -> bool:
    shouted = status.name.removeprefix("CL_") in line
    return (ours or (shouted and away <= 3)) and (shouted or _FAILURE_WORD.search(line) is not None)


def _read_number(line: str, ours: bool, away: float) -> tuple[int, bool] | None:
    for number in _NUMBER.finditer(line):
        code = int(number["code"], 16 if number["code"][1] in "xX" else 10)
        code = code - 2**32 if code > 0 else code
        if code not in STATUSES or code == 0:
            continue
        if code in (-1001, -9999) and (ours or away < 99 or code == -1001):
            return code, True
        # Any function can return -1, and shells report a signal as a small negative number.
        if code == -1 and not re.search(r"(?i)clGetDevice|clCreateContext|get\w*.?devices|no devices?", line):
            continue
        if re.search(r"(?i)exit(?:ed)? |signal|return ?code|Check failed|errno", line) and not _CALL.search(line):
            continue
        phrase = code in BUILD_FAILURES and _CALL_PHRASES[1][0].search(line)
        if ours or phrase or away <= 6:
            return code, bool(ours or phrase)
    return None


def _call(lines: list[str], index: int) -> str | None:
    """The API function that failed: named on the line, described there, or named close by."""
    if named := _CALL.search(lines[index]):
        return named[1]
    for phrase, call in _CALL_PHRASES:
        if phrase.search(lines[index]):
            return call
    for other in (index - 1, index - 2, index + 1):
        line = lines[other] if 0 <= other < len(lines) else ""
        if (named := _CALL.search(line)) and not re.search(r"CL_[A-Z]|-\d", line):
            return named[1]
    return None
