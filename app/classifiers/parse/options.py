"""Find a kernel's build options in a log, and read them."""

import re

_OPTION = (
    r"""(?:-[DUI] ?(?>(?:"[^"]*"|[^\s"']++)+)|-cl-(?!std(?!=))[\w=.+-]++|-Werror\b|-[wg]\b"""
    r"""|-O\d|-[fm][a-z][\w=-]++|-x ?\w\S*+|-std=\S++)"""
)
_RUN = re.compile(rf"""(?<![^\s"'(=:\[]){_OPTION}(?:\s++{_OPTION})*""")
_LABELLED = re.compile(r"(?i)\b(?:options?|flags|args|parameters|opts)\b[^-]{0,24}$")
_HOST_COMMAND = re.compile(
    r"(?:^|[\s/])(?:cmake|gcc|g\+\+|c\+\+|cc|clang\+\+|nvcc|hipcc|cl\.exe|meson"
    r"|configure|make|ninja)(?:-\d+)? |\s-o \S+\.o\b"
    r"|\.(?:cpp|cc|cxx)\.o|C(?:XX)?_?FLAGS|-DCMAKE_|-fPIC"
)
_DEFINE = re.compile(r"""(?<!\S)-D\s*(?P<name>[A-Za-z_]\w*)(?:\([^)]*\))?(?:=(?P<value>(?:"[^"]*"|\S)*))?""")
_STANDARD_IN_WORDS = re.compile(r"-cl-std specified OpenCL C version (\d\.\d)")
_STANDARD = re.compile(r"-cl-std=(?:CL|cl)(\d\.\d|C\+\+\w*)")


def find_options(lines: list[str], failure: int) -> str | None:
    """The options printed nearest to the line of the failure."""
    best: tuple[int, str] | None = None
    for index, line in enumerate(lines):
        if "-" not in line or not ("-D" in line or "-cl-" in line or "-I" in line or "-Werror" in line):
            continue
        if best is not None and abs(index - failure) >= best[0]:
            break
        if options := _options_in(line):
            best = abs(index - failure), options
    return best and best[1]


def _options_in(line: str) -> str | None:
    if spelled_out := _STANDARD_IN_WORDS.search(line):
        return f"-cl-std=CL{spelled_out[1]}"
    if _HOST_COMMAND.search(line) or "error:" in line or "warning:" in line:
        return None
    run = max(_RUN.finditer(line), key=lambda found: len(found[0]), default=None)
    if run is None:
        return None
    before, options = line[: run.start()], run[0]
    if "(" in before and options.count(")") > options.count("("):
        options = options.removesuffix(")")
    alone = not before.strip(" \t\"'") and len(line) - run.end() < 3
    return options if alone or _LABELLED.search(before[-60:]) or ("-cl-" in options and " -" in options) else None


def defines(options: str | None) -> dict[str, str]:
    """The macros that `-D` options define, in order."""
    return {
        found["name"]: "1" if found["value"] is None else found["value"] for found in _DEFINE.finditer(options or "")
    }


def standard(options: str | None) -> str | None:
    """The OpenCL C version that `-cl-std` asks for."""
    return next(reversed(_STANDARD.findall(options or "")), None)
