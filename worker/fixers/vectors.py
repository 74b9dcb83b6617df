"""Vectors that meet another type. Some compilers convert them silently, and OpenCL C forbids it."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.fixers.engine.types import Type, read_type
from worker.syntax.edits import Edit, after, before, replace, wrap
from worker.syntax.language import is_double
from worker.syntax.words import Span, Word

_FAMILY = "vector-type-misuse"
_TYPE = r"'([^']*)'(?: \(aka '([^']*)'\))?(?: \((vector of \d+ '[^']*') values\))?"
_SCALAR = re.compile(
    rf"(?:scalar operand type has greater rank|cannot convert between scalar).*?{_TYPE} and .*?{_TYPE}"
)
_CAST = re.compile(rf"invalid conversion between (?:ext-)?vector type {_TYPE} and {_TYPE}")
_STORED = re.compile(rf"(?:initializing|assigning to) {_TYPE} (?:with an expression of|from) incompatible type {_TYPE}")
_MIXED = re.compile(
    rf"(?:implicit conversions between vector types|vector values of different size) \({_TYPE} and {_TYPE}"
)
_ROUNDING = "The conversion to integers rounds toward zero."


def mixed_vector_types(case: Case) -> Iterator[Proposal]:
    """Convert the scalar to the vector's element type, or one vector to the other's type."""
    for pattern, convert in ((_SCALAR, _scalar), (_CAST, _cast), (_STORED, _stored), (_MIXED, _mixed)):
        found = [(word, *_types(match)) for word, match in case.matching(pattern)]
        # In a macro, the place is that of its call, and says nothing of the operands.
        edits = [edit for word, *types in found if word.text not in case.tree.macros for edit in convert(word, *types)]
        if edits:
            _, one, other = found[0]
            caveat = _ROUNDING if convert in (_cast, _stored) and other.is_float and not one.is_float else None
            title = f"Convert explicitly between `{one.name}` and `{other.name}`"
            yield Proposal(_FAMILY, title, list(dict.fromkeys(edits)), caveat)


def _types(match: re.Match[str]) -> tuple[Type, Type]:
    return read_type(match[3] or match[2] or match[1]), read_type(match[6] or match[5] or match[4])


def _scalar(sign: Word, left: Type, right: Type) -> list[Edit]:
    vector, operand = (left, _right_of(sign)) if left.width else (right, _left_of(sign))
    if not operand or not vector.is_float:
        return []
    literals = [word for word in operand if is_double(word.text)]
    if literals and vector.base == "float":
        return [after(word, "f") for word in literals]
    return (
        [before(operand.first, f"({vector.base})")]
        if operand.first is operand.last
        else wrap(operand, f"({vector.base})(", ")")
    )


def _cast(bracket: Word, to: Type, given: Type) -> list[Edit]:
    operand = _operand_from(bracket.after)
    if bracket.text != "(" or not to.width or to.width != given.width or not operand:
        return []
    if operand.first.partner is operand.last:
        return [replace(Span(bracket, bracket.partner), f"convert_{to.name}")]
    return [
        Edit(bracket.file.name, bracket.start, operand.first.start, f"convert_{to.name}("),
        after(operand.last, ")"),
    ]


def _stored(word: Word, to: Type, given: Type) -> list[Edit]:
    sign = word if word.text == "=" else word.next
    value = _right_of(sign) if sign.text == "=" and to.width and to.width == given.width else None
    return wrap(value, f"convert_{to.name}(", ")") if value else []


def _mixed(sign: Word, left: Type, right: Type) -> list[Edit]:
    """Only integers to floating point, as scalars would be converted."""
    if left.width != right.width or left.is_float == right.is_float:
        return []
    to, operand = (left, _right_of(sign)) if left.is_float else (right, _left_of(sign))
    return wrap(operand, f"convert_{to.name}(", ")") if operand else []


def _binds_tighter(inner: str, outer: str, *, or_equal: bool) -> bool:
    ranks = {"*": 3, "/": 3, "%": 3, "+": 2, "-": 2, **dict.fromkeys(("<", ">", "<=", ">=", "==", "!="), 1)}
    return inner in ranks and ranks[inner] + or_equal > ranks.get(outer, 0)


def _right_of(sign: Word) -> Span | None:
    """The operand to the right of an arithmetic, comparing or assigning operator."""
    span = _operand_from(sign.next)
    while span and _binds_tighter(span.last.next.text, sign.text, or_equal=False):
        following = _operand_from(span.last.next.next)
        span = Span(span.first, following.last) if following else None
    return span


def _left_of(sign: Word) -> Span | None:
    word = sign.prev
    while word and not sign.text.endswith("="):
        word = word.partner if word.text in (")", "]") else word
        previous = word.prev
        is_part = previous.text in (".", "->", ")", "]") or word.text in (".", "->", "[")
        is_call = word.text == "(" and previous.kind == "name" and previous.text != "return"
        is_operator = _binds_tighter(word.text, sign.text, or_equal=True) and (previous.kind != "sign" or is_part)
        if not (is_part or is_call or is_operator or _binds_tighter(previous.text, sign.text, or_equal=True)):
            return Span(word, sign.prev)
        word = previous
    return None


def _operand_from(first: Word) -> Span | None:
    """The operand that starts here, with its signs, casts, subscripts and members."""
    word = first
    while word.text in ("-", "+", "*", "~", "!") or (word.text == "(" and word.after.kind in ("name", "number")):
        word = word.after
    last = word.partner if word.text == "(" else word
    if word.text != "(" and word.kind not in ("name", "number"):
        return None
    while last.next.text in ("(", "[", ".", "->"):
        last = last.next.partner if last.next.text in ("(", "[") else last.next.next
    return Span(first, last) if last else None
