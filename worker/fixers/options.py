"""Options that the compiler rejects, macros that break its headers, and the OpenCL C version."""

import difflib
import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.fixers.names import rename_macro
from worker.model import Program
from worker.syntax.edits import prepend
from worker.syntax.options import Option, replace_option, split_options

_EMPTY = "__kernel void cltriage_empty(void) {}\n"
_STANDARD = (
    "-cl-single-precision-constant",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-opt-disable",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-uniform-work-group-size",
    "-cl-kernel-arg-info",
    "-cl-strict-aliasing",
    "-Werror",
)
_DASHES = re.compile(r"^[-\u2010-\u2015\u2212]+")
_STD = re.compile(r"(?i)^[-\u2010-\u2015\u2212]*(?:cl[-_])?std\b")
_CHANGES_MEANING = re.compile(r"-f(?:un)?signed-char|-fwrapv|-fpack|-fshort|-cl-single|-cl-fp32|-imacros")
_NEEDS_NEWER = re.compile(
    r"OpenCL C version [\d.]+ does not support|requires OpenCL (?:C )?(?:version )?[23]|OpenCL (?:C )?(?:>= ?)?[23]\.0"
    r"|changes address space of pointer|must reside in constant address space|cannot be declared static|blocks support"
    r"|(?:function|identifier|type name|call to) '(?:_cl_)?(?:work_group_|atomic_|memory_(?:order|scope)"
    r"|to_(?:global|local|private)"
    r"|get_(?:global|local)_linear_id|get_enqueued_local_size|ctz|popcount|printf|(?:read|write)_pipe|pipe'|enqueue_kernel"
    r"|ndrange_|queue_t|ATOMIC_|NULL'|(?:__)?generic'|get_fence|image[12]d_(?:array_|buffer_)?t)"
    r"|access qualifier '(?:__)?read_write' can ?not be used"
)
_VERSION_CAVEAT = "Code under `#if __OPENCL_C_VERSION__` may now take another branch."


def rejected_option(case: Case) -> Iterator[Proposal]:
    """For an error outside the program's own text, find the option with which even an empty kernel fails."""
    options = split_options(case.program.options)
    if case.first.file or not options or _builds_empty(case, case.program.options):
        return
    if (culprit := _first_failing_option(case, options)) is None:
        return
    option = options[culprit]
    if _STD.match(option.text):
        yield from _other_versions(case, option)
    elif option.macro and case.outcome.status != -43:
        yield rename_macro(case.tree, option.macro)
    elif not _DASHES.match(option.text):
        yield from _stray_word(case, options, culprit)
    else:
        yield from _unknown_option(case, option)


def newer_version(case: Case) -> Iterator[Proposal]:
    """Build as a later OpenCL C, where the error is one that a later version does not have."""
    if not case.first.file or not _NEEDS_NEWER.search(case.first.text):
        return
    text = case.program.options
    asked = [option for option in split_options(text) if option.text.startswith("-cl-std=")]
    current = asked[-1].text.removeprefix("-cl-std=").upper() if asked else "CL1.1"
    if not asked and "version 1.1" not in case.first.text and "version 1.0" not in case.first.text:
        current = "CL1.2"
    for version in ("CL1.2", "CL2.0", "CL3.0"):
        if version > current or (version, current) == ("CL2.0", "CL3.0"):
            new = f"-cl-std={version}"
            options = replace_option(text, asked[-1].start, asked[-1].end, new) if asked else f"{text} {new}".strip()
            caveat = f"Devices that do not offer OpenCL C {version[2:]} reject this option. {_VERSION_CAVEAT}"
            yield Proposal("cl-std-unsupported", f"Build with `{new}`", [], caveat, options, "version")


def _builds_empty(case: Case, options: str) -> bool:
    return case.compiler.build(Program(_EMPTY, options, case.program.headers)).state == "built"


def _first_failing_option(case: Case, options: list[Option]) -> int | None:
    """The first option that makes an empty kernel fail, found by halving."""
    good, bad = 0, len(options)
    while bad - good > 1:
        middle = (good + bad) // 2
        if _builds_empty(case, case.program.options[: options[middle - 1].end]):
            good = middle
        else:
            bad = middle
    return good if good or _builds_empty(case, "") else None


def _changed(case: Case, option: Option, new: str) -> str:
    return replace_option(case.program.options, option.start, option.end, new)


def _other_versions(case: Case, option: Option) -> Iterator[Proposal]:
    """The version that was meant, if only its spelling is wrong, and then the nearest others."""
    text = case.program.options
    if rest := re.match(r"\s*=?\s*(?i:CL)?\s*[123]\.\d\b", text[option.end :]):
        option = Option(option.text + rest[0], option.start)
    number = re.search(r"([123])\.?(\d)", option.text)
    asked = f"{number[1]}.{number[2]}" if number else "2.0" if "++" in option.text else "1.2"
    others = ["2.0", "3.0", "1.2", "1.1"] if asked >= "2.0" else ["1.2", "1.1", "3.0"]
    for version in dict.fromkeys([asked, *others]):
        new = f"-cl-std=CL{version}"
        if new != option.text and _builds_empty(case, new):
            caveat = None if number and version == asked else _VERSION_CAVEAT
            title = f"Build with `{new}` instead of `{option.text[:60]}`"
            yield Proposal("cl-std-unsupported", title, [], caveat, _changed(case, option, new), "version")
    title = f"Leave out `{option.text[:60]}`"
    yield Proposal("cl-std-unsupported", title, [], _VERSION_CAVEAT, _changed(case, option, ""), "version")


def _unknown_option(case: Case, option: Option) -> Iterator[Proposal]:
    family, shown = "invalid-build-option", option.text[:60]
    plain = _DASHES.sub("-", option.text)
    if header := re.fullmatch(r"""-include\s*"?([^"\s]+)"?""", plain):
        edits = [prepend(case.tree.source, f'#include "{header[1]}"')]
        yield Proposal(family, f"Include `{header[1][:60]}` from the source", edits, None, _changed(case, option, ""))
        return
    if plain.startswith(("-D", "-U", "-I")):
        meant = [plain]
    else:
        meant = difflib.get_close_matches(plain[:60].replace("_", "-"), _STANDARD, 1, 0.87)
        meant += ["-cl-opt-disable"] * (plain == "-O0")
    for new in meant:
        yield Proposal(family, f"Write `{new[:60]}` for `{shown}`", [], None, _changed(case, option, new), shown)
    if not plain.startswith(("-D", "-U")):
        caveat = "Pass such an option only to the compilers that know it."
        if _CHANGES_MEANING.match(plain):
            caveat = f"`{shown}` affects what a kernel computes: check the results without it."
        yield Proposal(family, f"Leave out `{shown}`", [], caveat, _changed(case, option, ""), shown)


def _stray_word(case: Case, options: list[Option], index: int) -> Iterator[Proposal]:
    """A word that is no option is the rest of a path or a value with a space in it, or has lost its `-D`."""
    family, text, stray = "invalid-build-option", case.program.options, options[index]
    previous = options[index - 1] if index else Option("", 0)
    end = next((option.start for option in options[index:] if option.text.startswith("-")), len(text))
    whole = Option(text[previous.start : end].rstrip(), previous.start)
    value = whole.text[2:].strip()
    if definition := re.fullmatch(r"(?:D(?=[A-Z_]{2}))?([A-Za-z_]\w*=\S+)", stray.text):
        new = f"-D{definition[1]}"
        yield Proposal(family, f"Write `{new[:60]}` for `{stray.text[:60]}`", options=_changed(case, stray, new))
    elif previous.text.startswith("-I"):
        new = '-I "' + value.replace('"', "") + '"'
        yield Proposal(family, "Quote the include path", [], None, _changed(case, whole, new), whole.text)
        caveat = "This compiler does not take a path with a space: keep the headers in a folder without one."
        yield Proposal(family, f"Leave out `{whole.text[:60]}`", [], caveat, _changed(case, whole, ""), whole.text)
    elif previous.macro and "=" in value:
        name, _, body = (part.strip() for part in value.partition("="))
        if len(body.split()) == 1:
            yield Proposal(
                family, f"Write `-D {name[:60]}=` without spaces", options=_changed(case, whole, f"-D {name}={body}")
            )
        else:
            edits = [prepend(case.tree.source, f"#define {name} {' '.join(body.split())}")]
            title = f"Define `{name[:60]}` in the source, since its value has a space"
            yield Proposal(family, title, edits, None, _changed(case, whole, ""))
    else:
        yield from _unknown_option(case, stray)
