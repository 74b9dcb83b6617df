"""Finds a kernel's source in a paste, where it may stand alone or beside a log, clinfo's output or prose."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from app.classifiers.text.clean import line_end
from app.classifiers.text.decode import MAX_KERNEL_BYTES

_SIGNATURE = re.compile(
    r"(?:kernel\b[^;{}]{0,300}?\bvoid|void\s{1,9}(?:__)?kernel)\s{1,99}\w{1,200}\s{0,50}\([^{}]{0,4000}\{"
)
_KERNEL_WORD = re.compile(r"kernel(?<![^\W_]kernel)(?<![^\W_]_kernel)\s")
_COMMENT_OR_LITERAL = re.compile(
    r"""/(?<![\w.:*/]/)\*.*?(?:\*/|\Z) | /(?<!:/)/[^\n]* | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"#\s*(?:pragma|define|undef|include|if|ifn?def|elif|else|endif|error|warning|line)\b")
_DECLARATION = re.compile(
    r"(?:__\w+|kernel|typedef|static|extern|inline|const|constant|global|struct|union|enum|void|bool|unsigned|size_t"
    r"|(?:float|double|half|u?(?:char|short|int|long))\d*)\b(?!:)"
)
_MACRO_CALL = re.compile(r"[A-Z][A-Z\d_]+\(.*\)$")
# What no line of C holds outside its comments and strings: a message, a caret, a fence, or clinfo's first line.
_NOT_SOURCE = re.compile(
    r"(?i:\b(?:error|warning|note)(?: #?[\w-]{1,12})?: \S)|^[\d |~]*\^[~ ]*$|^(?:```|~~~)|clBuildProgram"
    r"|^Number of platforms|^Platform (?:Name|#\d)|\[\[\w"
)
_MESSAGE = re.compile(r"(?i)[:(]\d{1,7}\)?: ?(?:fatal )?(?:error|warning|note)\b")
_CARET = re.compile(r"[\d |~]*\^[~ ]*$")
_PROSE = re.compile(r"^[A-Z][a-z]*\b.{0,80} |^[#*>=-]|[:.?!]$")
_MAX_DOUBTFUL = 2
_CODE = re.compile(r"#(?:pragma|define|include|if)|[;{]$")


class Split(NamedTuple):
    """A paste taken apart."""

    kernel: str
    rest: str
    """The paste with empty lines where the kernel was, so that the other lines keep their numbers. May be ""."""


def split_kernel(text: str) -> Split | None:
    """The first run of source lines that defines a kernel, and the rest. The source need not be correct."""
    if len(text) > 2 * MAX_KERNEL_BYTES or "{" not in text or not _KERNEL_WORD.search(text) or "void" not in text:
        return None
    if text.startswith("@@ -") or "\n@@ -" in text:  # A diff shows parts of two versions.
        return None
    text = text.replace(line_end(text), "\n").removeprefix("\ufeff")
    masked = _COMMENT_OR_LITERAL.sub(_blanked, text)
    signature = _first_signature(masked)
    if signature is None:
        return None
    lines, code = text.split("\n"), [line.strip() for line in masked.split("\n")]
    at = masked.count("\n", 0, signature)
    first = _edge(lines, code, range(at - 1, -1, -1), -1, default=at)
    last = _edge(lines, code, range(at, len(lines)), 1, default=-1)
    if last < at or _is_excerpt(code, first, last):
        return None
    kernel = "\n".join(lines[first : last + 1]) + "\n" * (last + 1 < len(lines))
    rest = "\n".join([*lines[:first], *[""] * (last + 1 - first), *lines[last + 1 :]])
    # Blank lines above a kernel that stands alone count in its compiler's line numbers.
    return Split(kernel, rest) if rest.strip() else Split(text, "")


def _first_signature(masked: str) -> int | None:
    for _, word in zip(range(20), _KERNEL_WORD.finditer(masked), strict=False):
        before = masked[masked.rfind("\n", 0, word.start()) + 1 : word.start()].strip("_ \t")
        if (not before or _DECLARATION.match(before)) and _SIGNATURE.search(
            masked, max(word.start() - 20, 0), word.end() + 5000
        ):
            return word.start()
    return None


def _blanked(match: re.Match[str]) -> str:
    """A comment as its line ends alone, and a literal as an empty one."""
    return ("" if match[0][0] == "/" else '""') + "\n" * match[0].count("\n")


def _edge(lines: list[str], code: list[str], indexes: Iterable[int], direction: int, *, default: int) -> int:
    """The furthest line of source in one direction.

    Within brackets, anything but a log's line is source. Outside them, a few doubtful lines are source only if more
    follows, since the mistake that keeps the kernel from building may be in them.
    """
    edge, depth, doubtful = default, 0, 0
    for index in indexes:
        line = code[index]
        directive = bool(_DIRECTIVE.match(line)) or (index > 0 and code[index - 1].endswith("\\"))
        if line and not directive:
            # A label or a ternary operator may also put a colon after "error", but then a statement follows.
            if _MESSAGE.search(line) or (_NOT_SOURCE.search(line) and not line.endswith(";")):
                break
            if depth <= 0 and not _may_stand_outside_brackets(code, index):
                doubtful += 1
                if doubtful > _MAX_DOUBTFUL or _PROSE.search(line):
                    break
                continue
            depth += direction * (sum(map(line.count, "{(")) - sum(map(line.count, "})")))
        if lines[index].strip() and (depth <= 0 or directive or line.endswith((";", "{", "}"))):
            edge, doubtful = index, 0
    return edge


def _may_stand_outside_brackets(code: list[str], index: int) -> bool:
    line = code[index]
    following = next(filter(None, code[index + 1 : index + 4]), "")
    return bool(
        line.endswith((";", "{", "}", "\\"))
        or line.startswith(("{", "}"))
        or following.startswith("{")
        or (line.endswith(("(", ",")) and line.count("(") > line.count(")"))
        or _DECLARATION.match(line)
        or _MACRO_CALL.match(line)
    )


def _is_excerpt(code: list[str], first: int, last: int) -> bool:
    """Whether these lines are only a part of some source, such as a line that a compiler repeats under its message."""
    before, after = code[first - 1] if first else "", code[last + 1] if last + 1 < len(code) else ""
    if not any(code[:first]) and not any(code[last + 1 :]):
        return False
    closed = any("}" in line for line in code[first : last + 1])
    echoed = _CARET.match(after) or (first == last and _MESSAGE.search(before))
    return bool(not closed or echoed or _CODE.search(before))
