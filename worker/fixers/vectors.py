"""Vectors that meet another type. Some compilers convert them silently, and OpenCL C forbids it."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.fixers.engine.types import Type, read_type, types_of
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
_CONSTRUCTED = re.compile(r"unexpected type name '([a-z]+\d+)': expected expression")
_IMAGE_CALL = re.compile(r"call to '(?:_cl_)?(?:read|write)_image")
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


def vector_literal(case: Case) -> Iterator[Proposal]:
    """Write `(float2)(x, y)` for a shading language's `float2(x, y)`, and for image coordinates given as `(x, y)`."""
    tree = case.tree
    names = [
        each
        for word, match in case.matching(_CONSTRUCTED)
        for each in tree.reach(word)
        if each.text == match[1] and each.next.text == "("
    ]
    if names:
        edits = [replace(word, f"({word.text})") for word in dict.fromkeys(names)]
        yield Proposal(_FAMILY, f"Write `({names[0].text})(...)` for `{names[0].text}(...)`", edits)
    pairs = [
        item
        for word, _ in case.matching(_IMAGE_CALL)
        for item in word.next.items()[1:3]
        if item.first.text == "(" and item.first.partner is item.last and len(item.first.items()) == 2
    ]
    if pairs:
        types = types_of(case, [part for pair in pairs for part in pair.first.items()])
        floats = [any(each.is_float for part in pair.first.items() for each in types.get(part, ())) for pair in pairs]
        edits = [before(pair.first, "(float2)" if real else "(int2)") for pair, real in zip(pairs, floats, strict=True)]
        yield Proposal(_FAMILY, "Give the image coordinates their vector type", edits)


def _types(match: re.Match[str]) -> tuple[Type, Type]:
    return read_type(match[3] or match[2] or match[1]), read_type(match[6] or match[5] or match[4])


def _scalar(sign: Word, left: Type, right: Type) -> list[Edit]:
    vector, operand = (left, _right_of(sign)) if left.width else (right, _left_of(sign))
    if not operand or (not vector.is_float and (left.is_float or right.is_float)):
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
    value = _right_of(sign) if sign.text == "=" and to.width else None
    if value and (to.base, to.width, given.width) == (given.base, "3", "4"):
        return [after(value.last, ".xyz")] if value == _operand_from(value.first) else wrap(value, "(", ").xyz")
    return wrap(value, f"convert_{to.name}(", ")") if value and to.width == given.width else []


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
