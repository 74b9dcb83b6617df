"""Calls to builtins that match several overloads, or none.

Arguments are converted to a type that holds all of their values, so that `max(-1, 0u)` does not become 4294967295.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from worker.fixers.aliases import Alias, aliases_of
from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.engine.types import Type, types_of
from worker.syntax.edits import Edit, after, before, replace, wrap
from worker.syntax.language import BITS, FLOATS, integer, is_double
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_UNRESOLVED = re.compile(
    r"call to '(?:_cl_|__cl_|__clc_)?(\w+)' is ambiguous|no matching function for call to '(?:_cl_)?(\w+)'"
)
_ANY_NUMBER = re.compile(r"min|max|clamp|bitselect|select")
_OWN_WIDTH = re.compile(r"rotate|(?:add|sub|mad)_sat|(?:mul|mad)_hi|bitselect")
_INTEGER_ONLY = re.compile(r"r?hadd|abs_diff|(?:mul|mad)24|abs|clz|ctz|popcount")
_INTEGER_SECOND = re.compile(r"pown|rootn|ldexp")
_WORK_ITEM = re.compile(r"get_(?:(?:global|local)_(?:id|size)|group_id|num_groups)")
_IMAGE = re.compile(r"(read|write)_image(f|i|ui|h)")
_NOT_ARITHMETIC = re.compile(
    r"v(?:load|store)|atom|async|convert_|as_|shuffle|upsample|(?:sub|work)_group|get_|printf|prefetch|nan$|any$|all$"
)
_IMAGE_COLOURS = {"f": "float", "i": "int", "ui": "uint", "h": "half"}
_SUFFIXES = {"int": "", "uint": "u", "long": "L", "ulong": "UL"}
_MOST_CALLS = 120


@dataclass(frozen=True, slots=True)
class _Argument:
    span: Span
    type: Type
    alias: Alias | None

    @property
    def literal(self) -> Word | None:
        """The number that is all of the argument, but for a sign."""
        first, last = self.span.first, self.span.last
        return (
            last if last.kind == "number" and (first is last or (first.text in "+-" and first.next is last)) else None
        )

    def fits(self, base: str) -> bool:
        """Whether that type holds this literal, or this work-item's index, which programs keep in 32 bits."""
        names = [word.text for word in self.span if word.kind == "name"]
        if len(names) == 1 and _WORK_ITEM.fullmatch(names[0]) and not self.type.is_float:
            return BITS[base] >= 32 and all(word.text not in ("*", "<<") for word in self.span)
        if not self.literal or self.type.is_float or (value := integer(self.literal.text)) is None:
            return False
        value, bits = -value if self.span.first.text == "-" else value, BITS[base]
        return 0 <= value < 2**bits if base.startswith("u") else -(2 ** (bits - 1)) <= value < 2 ** (bits - 1)


def unresolved_overloads(case: Case) -> Iterator[Proposal]:
    """Ask the compiler for the arguments' types, and convert those that disagree."""
    tree = case.tree
    calls: dict[Word, str] = {}
    for word, match in case.matching(_UNRESOLVED):
        name = match[1] or match[2]
        for each in tree.reach(word):
            is_alias = each.text in tree.macros and all(macro.parameters is None for macro in tree.macros[each.text])
            spellings = [part.text for part in tree.expand([each])] if is_alias else [each.text]
            if name in spellings and tree.is_call(each) and len(calls) < _MOST_CALLS:
                calls[each] = name
    # An error inside an argument hides that argument's type, so inner calls come first.
    outer = {bracket.prev for call in calls for bracket in call.ancestors()}
    items = {call: call.next.items() for call in calls if call not in outer or call.directive}
    types = types_of(case, [item for each in items.values() for item in each])
    aliases = aliases_of(case, [item for each in items.values() for item in each])
    mender = _Mender(tree)
    for call, spans in items.items():
        found = [types.get(span, set()) for span in spans]
        if spans and all(len(each) == 1 for each in found):
            arguments = [_Argument(span, next(iter(types[span])), aliases.get(span)) for span in spans]
            mender.mend(call, calls[call], arguments)
        elif spans and all(found):
            mender.mend_for_any_type(calls[call], spans, found)
    if mender.edits:
        title = f"Give the arguments of {listed(calls[call] for call in items)} matching types"
        yield Proposal("builtin-overload-mismatch", title, mender.edits, " ".join(mender.caveats) or None)


class _Mender:
    """Collects the conversions for several calls, and what the reader should know about them."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.edits: list[Edit] = []
        self.caveats: dict[str, None] = {}

    def mend(self, call: Word, name: str, arguments: list[_Argument]) -> None:
        numbers = [each for each in arguments if each.type.base]
        if image := _IMAGE.fullmatch(name):
            self._image(image[1] == "write", _IMAGE_COLOURS[image[2]], numbers)
        elif not numbers or _NOT_ARITHMETIC.match(name):
            return
        elif name == "abs" and numbers[0].type.is_float and call.text == name:
            self.edits.append(replace(call, "fabs"))
        elif name == "select" and len(numbers) == 3:
            self._condition(numbers[2], self._unify(name, numbers[:2]))
        elif _INTEGER_SECOND.fullmatch(name) and len(numbers) == 2:
            self._unify(name, numbers[:1])
            if not numbers[1].type.is_float:
                self._convert(numbers[1], Type("int", numbers[1].type.width))
        else:
            self._unify(name, numbers)

    def mend_for_any_type(self, name: str, spans: list[Span], types: list[set[Type]]) -> None:
        """In a macro that is used with several types, any one cast would be wrong for the others."""
        if name in ("min", "max", "clamp") and not any(
            each.width or not each.base for found in types for each in found
        ):
            common = "+".join(f"({span.text})" for span in spans)
            for span in spans:
                self.edits += wrap(span, f"(__typeof__({common}))(", ")")
            self.caveats[
                f"In the macro, `{name}` converts as `+` does: a negative number beside an unsigned one becomes large."
            ] = None

    def _unify(self, name: str, arguments: list[_Argument]) -> Type:
        earlier = dict(self.caveats)
        base = self._common_base(name, arguments)
        width = next((each.type.width for each in arguments if each.type.width), "")
        aliases = [each.alias for each in arguments if each.alias and each.alias.type == each.type and not width]
        varying = next((each for each in aliases if each.varies and each.type.is_float >= (base in FLOATS)), None)
        if varying and (_ANY_NUMBER.fullmatch(name) or varying.type.base == base):
            self.caveats = earlier
            self._convert_to_alias(arguments, varying)
            return varying.type
        spelling = next((each.name for each in aliases if each.type.base == base and not each.varies), None)
        for each in arguments:
            self._convert(each, Type(base, each.type.width), spelling)
        return Type(base, width)

    def _convert_to_alias(self, arguments: list[_Argument], alias: Alias) -> None:
        """The other arguments may have the alias's type in this build only by chance, so those are converted too."""
        for each in arguments:
            if each.alias != alias or each.type != alias.type or not _is_operand(self.tree, each.span):
                self._cast(each.span, alias.name)
            if not each.literal and not each.type.is_float and not _holds(alias.type.base, each.type):
                self.caveats[f"The arguments are converted to `{alias.name}`, which must hold their values."] = None

    def _common_base(self, name: str, arguments: list[_Argument]) -> str:
        variables = [each for each in arguments if not each.literal] or arguments
        if any(each.type.is_float for each in arguments):
            floats = [each.type for each in variables if each.type.is_float]
            return (
                max(floats, key=lambda each: (bool(each.width), BITS[each.base])).base
                if floats
                else self._float(arguments)
            )
        if not (_ANY_NUMBER.fullmatch(name) or _OWN_WIDTH.fullmatch(name) or _INTEGER_ONLY.fullmatch(name)):
            return self._float(arguments)
        if name in ("mul24", "mad24"):
            return "uint" if all(each.type.is_unsigned or each.fits("uint") for each in arguments) else "int"
        if _OWN_WIDTH.fullmatch(name):
            base = (arguments if name == "rotate" else variables)[0].type.base
            if name != "rotate" and not all(each.type.base == base or each.fits(base) for each in arguments):
                self.caveats[
                    f"`{name}` depends on its type, and is now computed in `{base}`, its first argument's."
                ] = None
            return base
        return self._holding_all(arguments, variables)

    def _float(self, arguments: list[_Argument]) -> str:
        """For arguments that leave the precision open, that of the rest of the program."""
        if self.tree.named("double") and not any(each.type.base == "float" or each.type.width for each in arguments):
            return "double"
        if any(not each.literal and not each.type.is_float and BITS[each.type.base] > 16 for each in arguments):
            self.caveats["An integer is converted to `float`, which is exact only up to 16,777,216."] = None
        return "float"

    def _holding_all(self, arguments: list[_Argument], variables: list[_Argument]) -> str:
        vectors = {each.type.base for each in arguments if each.type.width}
        for base in [*sorted((each.type.base for each in variables), key=BITS.__getitem__), "int", "long"]:
            is_possible = base != "bool" and (not vectors or base in vectors)
            if is_possible and all(each.fits(base) or _holds(base, each.type) for each in arguments):
                return base
        if vectors:
            base = min(vectors)
            self.caveats[f"Values that `{base}` cannot hold wrap around when they are converted."] = None
            return base
        self.caveats["A signed and an unsigned 64-bit value are compared as `long`, which is right below 2^63."] = None
        return "long"

    def _condition(self, condition: _Argument, values: Type) -> None:
        """`select` tests a scalar for being nonzero and a vector's elements for their top bit."""
        mask = Type({8: "char", 16: "short", 64: "long"}.get(BITS[values.base], "int"), values.width)
        actual = condition.type
        if not actual.is_float and (BITS[actual.base], actual.width) == (BITS[mask.base], mask.width):
            return
        if not actual.width:
            self.edits += wrap(condition.span, f"({mask.name})({'-' * bool(mask.width)}((", ") != 0))")
        elif not actual.is_float and not actual.is_unsigned:
            self.edits += wrap(condition.span, f"convert_{mask.name}_sat(", ")")

    def _image(self, writes: bool, colour: str, numbers: list[_Argument]) -> None:
        if writes and len(numbers) == 2:
            self._convert(numbers[1], Type(colour, numbers[1].type.width))
        if numbers:
            place = numbers[0].type
            self._convert(numbers[0], Type("float" if place.is_float and not writes else "int", place.width))
            if writes and place.is_float:
                self.caveats["Image coordinates are rounded toward zero."] = None

    def _convert(self, argument: _Argument, to: Type, spelling: str | None = None) -> None:
        span, literal = argument.span, argument.literal
        if argument.type == to:
            return
        if to.width:
            self.edits += wrap(span, f"convert_{to.name}(", ")")
        elif literal and to.base == "float" and is_double(literal.text):
            self.edits.append(after(literal, "f"))
        elif (
            literal
            and re.fullmatch(r"0|[1-9]\d{0,8}", digits := literal.text.rstrip("uUlL"))
            and to.base in (*_SUFFIXES, "float", "double")
        ):
            self.edits.append(replace(literal, digits + {"float": ".0f", "double": ".0", **_SUFFIXES}[to.base]))
        else:
            self._cast(span, spelling or to.name)

    def _cast(self, span: Span, name: str) -> None:
        if _is_operand(self.tree, span):
            self.edits.append(before(span.first, f"({name})"))
        else:
            self.edits += wrap(span, f"({name})(", ")")


def _holds(base: str, other: Type) -> bool:
    if base.startswith("u"):
        return other.is_unsigned and BITS[other.base] <= BITS[base]
    return BITS[other.base] + other.is_unsigned <= BITS[base]


def _is_operand(tree: Tree, span: Span) -> bool:
    """Whether a cast before it applies to all of it. A macro or its parameter may stand for any expression."""
    first = span.first
    if first.kind not in ("name", "number") or first.text in tree.macros or tree.is_macro_parameter(first):
        return first.text == "(" and first.partner is span.last
    word = first.next
    while word and word.start <= span.last.start:
        if word.text not in ("(", "[", ".", "->") and not word.is_member:
            return False
        word = word.after
    return True
