"""`double`, `half` and other extensions: enable them, or compute in `float`."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.model import Program
from worker.syntax.declarations import Declaration, statement_end
from worker.syntax.edits import Edit, after, apply, before, prepend, remove, replace
from worker.syntax.language import ASSIGNMENTS, is_double
from worker.syntax.tree import Tree
from worker.syntax.words import Directive, File, Span, Word

_FP64 = re.compile(
    r"(?i)cl_khr_fp64|__opencl_c_fp64|double (?:type|precision)|'(?:_cl_)?(?:convert_|as_)?double\d*(?:_rt.)?'"
    r".{0,40}(?:not supported|invalid|did you mean|$)|identifier '(?:DBL_|M_[A-Z0-9_]+')"
)
_FP16 = re.compile(
    r"cl_khr_fp16|half precision|'[\w ]*\bhalf\d*\b[^']*'.{0,80}(?:not allowed|cannot be used as the type of a kernel)"
    r"|(?:type name|identifier|function) '(?:convert_|as_)?half\d+'"
    r"|function (?:parameter|return value) of type '[\w ]*half'"
)
_EXTENSIONS = ("cl_khr_fp16", "cl_khr_fp64")
_LIMIT = re.compile(r"DBL_(?:MAX|MIN|EPSILON|DIG|MANT_DIG|RADIX|M(?:AX|IN)(?:_10)?_EXP)|HUGE_VAL")
_HALF_WORDS = {
    "HALF_MAX": "65504.0f",
    "HALF_MIN": "0x1.0p-14f",
    "HALF_EPSILON": "0x1.0p-10f",
    "read_imageh": "read_imagef",
    "write_imageh": "write_imagef",
}
_STRICT = '#pragma clang diagnostic error "-Wincompatible-pointer-types"\n'
_VECTOR_ACCESS = re.compile(r"(vload|vstore)(2|3|4|8|16)")
_RAW = {"void", "char", "uchar"}
_EXTENSION = re.compile(r"requires (cl_\w{1,60})(?: extension)? to be enabled")
_DOUBLE_CONSTANT = re.compile(r"M_(?:E|LOG2E|LOG10E|LN2|LN10|PI|PI_2|PI_4|1_PI|2_PI|2_SQRTPI|SQRT2|SQRT1_2)")


def missing_extension(case: Case) -> Iterator[Proposal]:
    """The pragma changes nothing that is computed, so it is tried first; the other fixes are for devices without."""
    tree, text = case.tree, case.first.text
    if not case.first.file:
        return
    text += "".join(f" {name}" for name in _EXTENSIONS if _stops_at_guard(case, name))
    if _FP16.search(text):
        yield _enable(tree, "fp16-unsupported", "cl_khr_fp16", "half")
        yield from (each for each in _half_as_float(tree) if not _mixes_widths(case, each))
    elif _FP64.search(text):
        yield _enable(tree, "fp64-unsupported", "cl_khr_fp64", "double")
        yield from _double_as_float(tree)
    elif extension := _EXTENSION.search(text):
        yield _enable(tree, "extension-missing", extension[1], extension[1])


def _enable(tree: Tree, family: str, extension: str, choice: str) -> Proposal:
    edits = [prepend(tree.source, f"#pragma OPENCL EXTENSION {extension} : enable")]
    return Proposal(family, f"Enable `{extension}`", edits, choice=choice)


def _guards(file: File, extension: str) -> list[Directive]:
    """The `#error` lines that stand right inside an `#if` on the extension."""
    found, asks = [], list[bool]()
    for each in file.directives:
        is_named = any(word.text == extension for word in each.body)
        if each.keyword.startswith("if"):
            asks.append(is_named)
        elif asks and each.keyword == "endif":
            asks.pop()
        elif asks and each.keyword.startswith("el"):
            asks[-1] |= is_named
        elif asks and asks[-1] and each.keyword == "error":
            found.append(each)
    return found


def _stops_at_guard(case: Case, extension: str) -> bool:
    error = case.first
    return bool(error.file and any(each.start <= error.offset < each.end for each in _guards(error.file, extension)))


def _without_pragmas(tree: Tree, extension: str) -> list[Edit]:
    """Comment out the pragma, at which a device without the extension warns, and an `#error` that demands it."""
    edits = []
    for file in tree.files:
        pragmas = [
            each
            for each in file.directives
            if each.keyword == "pragma" and any(word.text == extension for word in each.body)
        ]
        edits += [Edit(file.name, each.start, each.start, "// ") for each in pragmas + _guards(file, extension)]
    return edits


def _retyped(tree: Tree, old: str) -> dict[Word, str]:
    """The words that name a type, its vectors or a conversion to them, and their `float` spellings."""
    pattern = re.compile(rf"(convert_|atomic_)?{old}((?:2|3|4|8|16)?(?:_rt[enpz])?(?:\s*##.*)?)")
    return {
        word: f"{match[1] or ''}float{match[2]}"
        for word in tree.words()
        if old in word.text and (match := pattern.fullmatch(word.text)) and not word.is_member
        if not (word.directive and (word.directive.name is word or word.directive.keyword != "define"))
    }


def _involves(tree: Tree, words: list[Word], changed: set[str]) -> bool:
    return any(word.text in changed for word in tree.expand(words))


def _names_built_on(tree: Tree, words: dict[Word, str]) -> set[str]:
    """The changed type names, and those of the typedefs and structs that are made of them."""
    changed = {word.text for word in words}
    for each in tree.declarations:
        if each.kind in ("typedef", "member") and _involves(tree, each.specifiers, changed):
            brace = each.first.parent
            changed |= (
                {each.name.text} if each.kind == "typedef" else {brace.prev.text, brace.after.text} - {"struct", ";"}
            )
    return changed


def _host_caveat(tree: Tree, changed: set[str], old: str, kept: set[Declaration]) -> str:
    """Names the kernels' arguments of the changed type, and their raw buffers if anything is cast to it."""
    casts = (word for word in tree.words() if _ends_pointer_cast(tree, word))
    is_cast_to = not kept and any(_involves(tree, list(cast.partner.through(cast)), changed) for cast in casts)
    names = [
        each.name.text
        for each in tree.declarations
        if each.owner and each not in kept and tree.is_kernel(each.owner)
        if _involves(tree, each.specifiers, changed | _RAW if is_cast_to and each.stars else changed)
    ]
    if not names:
        return ""
    return f" The host must now pass `float` instead of `{old}` in {listed(names, 6)}: sizes and layouts change."


def _reinterprets(tree: Tree, changed: set[str]) -> bool:
    """Whether the program reads the bytes of the type as another, which would give nonsense at another width."""
    for each in tree.declarations:
        brace = each.first.parent
        if each.kind == "member" and "union" in (brace.prev.text, brace.prev.prev.text):
            members = [
                word for word in brace.through(brace.partner) if word.next.kind == "name" and word.kind == "name"
            ]
            if len({word.text in changed for word in members}) > 1:
                return True
    for cast in (word for word in tree.words() if _ends_pointer_cast(tree, word)):
        operand = cast.next
        while operand.text in ("(", "&"):
            operand = operand.next
        source = tree.declaration(operand)
        if source is None or _involves(tree, source.specifiers, _RAW):
            continue
        if _involves(tree, list(cast.partner.through(cast)), changed) != _involves(tree, source.specifiers, changed):
            return True
    return False


def _ends_pointer_cast(tree: Tree, word: Word) -> bool:
    if word.text != ")" or word.prev.text == "*":
        return word.text == ")"
    alias = tree.declaration(word.prev)
    return bool(alias and alias.kind == "typedef" and alias.stars)


def _double_as_float(tree: Tree) -> Iterator[Proposal]:
    words = _retyped(tree, "double")
    changed = _names_built_on(tree, words)
    if _reinterprets(tree, changed):
        return
    edits = [replace(word, new) for word, new in words.items()]
    caveat = "`float` keeps about 7 digits where `double` keeps 16: check that the results are still good enough."
    extreme = []
    for word in tree.words():
        if word.kind == "number" and is_double(digits := word.text.rstrip("lL")):
            edits.append(replace(word, f"{digits}f"))
            extreme += [word.text] * _is_beyond_float(digits)
        elif word.text == "long" and word.next.text == "double":
            edits.append(remove(word))
        elif word.text not in tree.macros and not (word.directive and word.directive.keyword != "define"):
            if _DOUBLE_CONSTANT.fullmatch(word.text):
                edits.append(after(word, "_F"))
            elif _LIMIT.fullmatch(word.text):
                edits.append(replace(word, word.text.replace("DBL", "FLT").replace("VAL", "VALF")))
    if edits:
        caveat += f" It cannot hold {listed(extreme)}." * bool(extreme) + _host_caveat(tree, changed, "double", set())
        edits += _without_pragmas(tree, "cl_khr_fp64")
        yield Proposal("fp64-unsupported", "Compute in `float` instead of `double`", edits, caveat, choice="double")


def _is_beyond_float(literal: str) -> bool:
    return "x" not in literal.lower() and not (float(literal) == 0 or 1.2e-38 <= float(literal) <= 3.4e38)


def _half_as_float(tree: Tree) -> Iterator[Proposal]:
    """Buffers of `half` work on every device through `vload_half`, so the host's data can stay as it is."""
    words = _retyped(tree, "half")
    changed = _names_built_on(tree, words)
    common = _without_pragmas(tree, "cl_khr_fp16") + [
        replace(word, word.text[:-1] + "f")
        for word in tree.words()
        if word.kind == "number" and word.text[-1] in "hH" and is_double(word.text[:-1])
    ]
    common += [
        replace(word, new) for name, new in _HALF_WORDS.items() if name not in tree.macros for word in tree.named(name)
    ]
    caveat = "Intermediate results are no longer rounded to `half`, so the last digits may differ."
    buffers = {each for each in tree.declarations if _is_half_buffer(tree, each)}
    accesses = [_access(use) for each in buffers for use in tree.uses(each)]
    casts = [word for word in words if word.next.text == "*" and word.next.next.text == ")"]
    if buffers and None not in accesses and not any(_reads_widened(tree, cast, changed, buffers) for cast in casts):
        sizes = [word for word in words if word.text == "half" and word.parent.prev.text == "sizeof"]
        kept = {*casts, *sizes, *(word for each in buffers for word in each.specifiers)}
        edits = common + [replace(word, new) for word, new in words.items() if word not in kept]
        edits += [edit for each in accesses for edit in each or []]
        title = "Compute in `float`, and keep the `half` buffers through `vload_half` and `vstore_half`"
        yield Proposal(
            "fp16-unsupported", title, edits, caveat + _host_caveat(tree, changed, "half", buffers), choice="half"
        )
    if not _reinterprets(tree, changed):
        edits = common + [replace(word, new) for word, new in words.items()]
        caveat += _host_caveat(tree, changed, "half", set())
        yield Proposal("fp16-unsupported", "Compute in `float` instead of `half`", edits, caveat, choice="half")


def _mixes_widths(case: Case, proposal: Proposal) -> bool:
    """Whether a `float *` would be used as a `half *` or the reverse, as by `vload_half`.

    That is only a warning, and some drivers drop the log of a build that succeeds, so it is made an error.
    """
    program = apply(case.program, proposal.edits)
    options = re.sub(r"(?<!\S)-w(?!\S)", "", program.options)
    log = case.compiler.build(Program(_STRICT + program.source, options, program.headers)).log
    return any("half" in line and "float" in line for line in re.findall(r"incompatible pointer types.*", log))


def _reads_widened(tree: Tree, cast: Word, changed: set[str], buffers: set[Declaration]) -> bool:
    """Whether a cast to a pointer to `half` is applied to a variable or a member that becomes a `float`."""
    operand = cast.next.next.next
    while operand.text in ("(", "&"):
        operand = operand.next
    source = tree.declaration(operand)
    return bool(source and source not in buffers and _involves(tree, source.specifiers, changed))


def _is_half_buffer(tree: Tree, declaration: Declaration) -> bool:
    is_pointer = len(declaration.stars) + (declaration.is_array and declaration.kind == "parameter") == 1
    is_pointer &= any(word.text == "half" for word in declaration.specifiers)
    return is_pointer and tree.space(declaration.specifiers) in ("global", "constant")


def _access(use: Word) -> list[Edit] | None:
    """`p[i]` or `*p` as a load and `p[i] = x;` as a store. None for a form that has no such spelling."""
    bracket, sign = use.next, use.next.after
    call = _VECTOR_ACCESS.fullmatch(use.parent.prev.text)
    if call and any(
        use is (item.first.next if item.first.text == "&" else item.first) for item in use.parent.items()[-1:]
    ):
        return [replace(use.parent.prev, f"{call[1]}_half{call[2]}")]
    if use.prev.text == "*" and bracket.text not in ("[", "++", "--", *ASSIGNMENTS):
        return [replace(Span(use.prev, use), f"vload_half(0, {use.text})")]
    if (
        bracket.text != "["
        or not bracket.partner
        or (use.prev.text == "&" and use.prev.prev.text in ("(", ",", "=", ")"))
    ):
        return []
    index = Span(bracket.next, bracket.partner.prev)
    if sign.text in ("++", "--") or use.prev.text in ("++", "--"):
        return None
    if sign.text not in ASSIGNMENTS:
        return [replace(Span(use, bracket), "vload_half("), replace(bracket.partner, f", {use.text})")]
    end = statement_end(sign)
    has_effects = any(word.text in ("++", "--", *ASSIGNMENTS) for word in index)
    if use.prev.text not in (";", "{", "}", ")", "else", ":") or end.text != ";" or (has_effects and sign.text != "="):
        return None
    left, right = ("", "") if sign.text == "=" else (f"vload_half({index.text}, {use.text}) {sign.text[:-1]} (", ")")
    head = Edit(use.file.name, use.start, sign.next.start, f"vstore_half({left}")
    return [head, before(end, f"{right}, {index.text}, {use.text})")]
