"""Names that were left over from CUDA or from the host's C.

Only the uses that the compiler rejects are changed: in an `#if` branch for CUDA, the same names are right.
"""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.syntax.edits import Edit, remove, replace
from worker.syntax.language import TYPES
from worker.syntax.words import Span, Word

_MATH = re.compile(
    r"(a?(?:sin|cos|tan)h?|atan2|exp(?:2|10|m1)?|log(?:2|10|1p)?|r?sqrt|cbrt|pow|hypot|fabs|fmin|fmax|fmod|fma|fdim"
    r"|floor|ceil|round|trunc|rint|erfc?|copysign|ldexp|frexp|modf|remainder|[lt]gamma|nextafter)f"
)
_FAST_MATH = re.compile(r"__(sin|cos|tan|exp|exp10|log|log2|log10)f")
_ATOMIC = re.compile(r"atomic(Add|Sub|Min|Max|And|Or|Xor)")
_SIZED = re.compile(r"(u?)int(8|16|32|64)_t")
_INTEGERS = {"8": "char", "16": "short", "32": "int", "64": "long"}
_INDEXES = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}
_CALLS = {
    "__syncthreads": "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    "__threadfence_block": "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
}
_NAMES = {
    "__global__": "__kernel",
    "__shared__": "__local",
    "__constant__": "__constant",
    "__forceinline__": "inline",
    "__device__": "",
    "__host__": "",
    "__mul24": "mul24",
    "__umul24": "mul24",
    "__mulhi": "mul_hi",
    "__umulhi": "mul_hi",
    "__popc": "popcount",
    "__clz": "clz",
    "__fdividef": "native_divide",
    "__powf": "native_powr",
    "__float_as_int": "as_int",
    "__float_as_uint": "as_uint",
    "__int_as_float": "as_float",
    "__uint_as_float": "as_float",
    "atomicExch": "atomic_xchg",
    "atomicCAS": "atomic_cmpxchg",
    "nullptr": "0",
    "NULL": "0",
}
_UNKNOWN = re.compile(
    r"(?:undeclared identifier|undeclared function|declaration of function|unknown type name) '(\w+)'"
)


def foreign_names(case: Case) -> Iterator[Proposal]:
    """Write what OpenCL C has instead."""
    found = {
        each: edit
        for word, match in case.matching(_UNKNOWN)
        for each in case.tree.reach(word)
        if each.text == match[1] and (edit := _translated(each))
    }
    if not found:
        return
    names = dict.fromkeys(word.text for word in found)
    first = next(iter(found.values())).text.partition("(")[0]
    title = (
        f"Write `{first}` for {listed(names)}"
        if len(names) == 1 and first
        else f"Put {listed(names)} in OpenCL C's terms"
    )
    yield Proposal("undeclared-identifier", title, list(found.values()))


def _translated(word: Word) -> Edit | None:
    name = word.text
    if name in _INDEXES and word.next.text == "." and word.next.next.text in ("x", "y", "z"):
        # CUDA's are 32 bits wide, and a `size_t` would change the overloads that are chosen.
        return replace(Span(word, word.next.next), f"(uint){_INDEXES[name]}({'xyz'.index(word.next.next.text)})")
    if name in _CALLS and word.next.partner is word.next.next:
        return replace(Span(word, word.next.partner), _CALLS[name])
    new = _renamed(name)
    return None if new is None else replace(word, new) if new else remove(word)


def _renamed(name: str) -> str | None:
    if match := _MATH.fullmatch(name):
        return match[1]
    if match := _FAST_MATH.fullmatch(name):
        return f"native_{match[1]}"
    if match := _ATOMIC.fullmatch(name):
        return f"atomic_{match[1].lower()}"
    if match := _SIZED.fullmatch(name):
        return match[1] + _INTEGERS[match[2]]
    if name.startswith("make_") and name.removeprefix("make_") in TYPES:
        return f"({name.removeprefix('make_')})"
    return _NAMES.get(name)
