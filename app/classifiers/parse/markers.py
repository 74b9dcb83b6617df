"""Signs of what a paste is about: OpenCL, a failed kernel build, a crash, a look-alike API, or a person's words."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cache

from app.classifiers.text.patterns import Pattern, Sieve
from app.classifiers.text.tables import read_data

_CHANGELOG = (
    r"^\s*[-*] (?:Fix(?:e[sd])?|Add(?:s|ed)?|Handle[sd]?|Avoid|Better|Clearer|Improve[sd]?|Support|Remove[sd]?|Warn"
    r"|Show|Detect|Work(?:ed)? around) "
)
_PROSE = re.compile(
    r"(?<![\w/\\.:\[-])(?:I(?:'m|'ve|'d|'ll)? (?!\w+/)[a-z]{2}"
    r"|i(?:'m| am| get| got| have| tried| see| think) |[Mm]y [A-Za-z]"
    r"|[Ww]e (?:get|got|see|saw|had|used|were|should|could|might)\b|(?:[Aa]ny"
    r"|[Ss]ome)(?:one|body)\b|[Tt]hank(?:s| you)\b"
    r"|(?:for|to|gives|tells|help) me\b|IIRC|AFAIK|[Ii]t (?:would be"
    r"|seems to me)|used to\b|no longer (?:get|see|fails))"
    r"|^(?:How|Why|What|Is|Does|Do|Can|Could|Would|Should|Has|Have|Any)\b[^?]{8,300}\?"
    r"|^\s*(?:[-*] )?(?:Fix(?:e[sd])?|Add(?:s|ed)?|Handle|Avoid|Document|Return|If you (?:get|see))\b[ :]"
    f"|{_CHANGELOG}"
)
PASSED_TEST = r"(?-i:\sPASSED\b|^\[ +(?:OK|RUN) +\]|\.\.\. ok$|^\s*--- PASS:)"
"""A test's name may hold the name of the failure that it is about."""
_BUILT_WITH = r"\s*(?:configuration|[Cc]onfigured with): .*--enable-"
"""A program that lists its build's switches names OpenCL whether or not it uses it."""
_SUCCESS = re.compile(
    r"(?i)(?<!not )(?<!: )\bsucce(?:ss|ed)|\bno errors?\b|\b0 errors?\b|(?:error|err"
    r"|code)\W{1,3}0\b(?!\.\d)|retrying|falling back to source|" + PASSED_TEST
)
_SOURCE_CODE = re.compile(
    r'[=!]= ?CL_|\bcase (?:CL_|-\d+ ?:)|\breturn "|^\s*(?:# ?define|//|/\*)'
    r'|(?:print\w*!?|panic!|(?:throw|raise) [\w:.]+) ?\(.{0,20}"|<< ?"|\) ?[;{]$'
)


@dataclass(slots=True)
class Markers:
    """The indexes of the lines that show each sign."""

    opencl: list[int] = field(default_factory=list)
    build_failed: list[int] = field(default_factory=list)
    build_log: list[int] = field(default_factory=list)
    build_ended: list[int] = field(default_factory=list)
    other_api: list[int] = field(default_factory=list)
    """CUDA, HIP, Metal, shaders and other compilers whose errors read the same."""
    crash: list[int] = field(default_factory=list)
    frame: list[int] = field(default_factory=list)

    def other_api_is_nearer(self, index: int) -> bool:
        """Whether a look-alike's signs are nearer to a line than those of a failed OpenCL build."""
        return distance(self.other_api, index) < distance(self.build_failed if self.opencl else [], index)

    def belongs_to_other_api(self, index: int) -> bool:
        """Whether a look-alike's signs are also much nearer to the line than any mention of OpenCL."""
        return self.other_api_is_nearer(index) and distance(self.other_api, index) < 4 * distance(self.opencl, index)


def distance(indexes: list[int], index: int) -> float:
    """How many lines lie between `index` and the nearest of the sorted `indexes`."""
    after = bisect_left(indexes, index)
    return min((abs(other - index) for other in indexes[max(after - 1, 0) : after + 1]), default=float("inf"))


def _is_false_sign(name: str, line: str) -> bool:
    """People mention CUDA in passing. And in source code, or beside word of success, a failed build is none."""
    if name == "opencl":
        return re.match(_BUILT_WITH, line) is not None
    if name == "build_failed":
        return is_prose(line) or is_host_code(line) or says_success(line)
    if name == "crash":
        return (
            "LeakSanitizer" in line
            or (is_host_code(line[-40:]) and not line.endswith("' failed."))
            or is_changelog(line)
            or re.search(PASSED_TEST, line) is not None
        )
    return name == "other_api" and is_prose(line)


def is_prose(line: str) -> bool:
    """Whether a person wrote this line, rather than a program."""
    return _PROSE.search(line) is not None


def is_host_code(line: str) -> bool:
    """Whether the line is source that would print a failure, rather than what it printed."""
    return _SOURCE_CODE.search(line) is not None


def says_success(line: str) -> bool:
    """Whether the line reports that a step or a test went well."""
    return _SUCCESS.search(line) is not None


def is_changelog(line: str) -> bool:
    """Whether the line lists a change, so that any failure it names is past."""
    return re.match(_CHANGELOG, line) is not None


@cache
def sieve() -> Sieve[tuple[str, Pattern]]:
    """Every sign's pattern. A sign's entries are joined, so that a line is searched once for each sign."""
    signs = read_data("parse/markers")
    patterns = {name: Pattern("|".join(entry[0] for entry in entries)) for name, entries in signs.items()}
    return Sieve((pattern, (name, pattern)) for name, pattern in patterns.items())


def find_markers(lines: list[str]) -> Markers:
    """Read every sign in a paste."""
    markers, candidates = Markers(), sieve().candidates
    for index, line in enumerate(lines):
        for name, pattern in candidates(line):
            if pattern.matches(line) and not _is_false_sign(name, line):
                getattr(markers, name).append(index)
    return markers
