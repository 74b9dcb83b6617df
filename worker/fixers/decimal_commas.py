"""Numbers that the host printed as `0,5`.

Most such commas are no error: `x = 0,5;` builds and stores 0. So once one is found, all are mended, except in
lists, where `1,5` is two items unless the compiler objects to them.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.syntax.declarations import Declaration
from worker.syntax.edits import replace
from worker.syntax.language import BITS, FLOATS, STATEMENTS, integer
from worker.syntax.tree import Tree
from worker.syntax.words import Word

_FRACTION = re.compile(r"\d++(?:[eE][+-]?\d++)?[fF]?")
_NO_INTEGER = re.compile(r"\d++(?:[eE][+-]?\d++)?[fF]|0\d*[89]\d*|(?:0\d++|\d{6,}+)[eE][+-]?\d++")
_SYMPTOM = re.compile(r"invalid (?:digit|suffix)|expected|too many|no matching|excess|elements|unused|no effect")
_WRONG_COUNT = re.compile(r"too many arguments|no matching function|excess elements|too many elements")


def decimal_commas(case: Case) -> Iterator[Proposal]:
    """Put a point for each comma that is a decimal mark."""
    tree = case.tree
    commas = [word for word in tree.words() if _splits_a_number(word)]
    if not commas or not _SYMPTOM.search(case.first.text):
        return
    objected = {
        bracket
        for error in case.errors
        if _WRONG_COUNT.search(error.text) and (word := error.word)
        for bracket in (word.parent, word.next, word, word.after, word.parent.parent)
        if bracket.text in ("(", "{")
    }
    lists = _Lists(tree, objected)
    marks = [comma for comma in commas if _NO_INTEGER.fullmatch(comma.next.text) or lists.is_mark(comma)]
    marks = _without_separators(marks)
    if set(marks) & set(tree.expand(case.first.on_line)) or any(mark.parent in objected for mark in marks):
        caveat = (
            "The host prints numbers in the user's locale: make it use the C locale. "
            "Between arguments or array items, `1,5` can also be two numbers, so check those."
        )
        yield Proposal(
            "locale-decimal-comma",
            "Write decimal points for decimal commas",
            [replace(mark, ".") for mark in marks],
            caveat,
        )


def _splits_a_number(word: Word) -> bool:
    return (
        word.text == ","
        and word.prev.text.isdigit()
        and (word.prev.end, word.end) == (word.start, word.next.start)
        and _FRACTION.fullmatch(word.next.text) is not None
    )


def _without_separators(marks: list[Word]) -> list[Word]:
    """In `1,5,2,5` the middle comma is a separator. Pairs are counted from a suffixed fraction, or from the start."""
    anchored = {mark for mark in marks if not mark.next.text.isdigit()}
    kept: dict[Word, None] = {}
    for mark in marks:
        if mark in anchored or (mark.prev.prev not in kept and mark.next.next not in anchored):
            kept[mark] = None
    return list(kept)


class _Lists:
    """Decides about commas by where they stand, looking at each list once."""

    def __init__(self, tree: Tree, objected: set[Word]) -> None:
        self.tree = tree
        self.objected = objected
        self.known: dict[Word, bool] = {}

    def is_mark(self, comma: Word) -> bool:
        bracket, macro = comma.parent, comma.directive.name if comma.directive else None
        if not bracket and macro:
            if macro not in self.known:
                self.known[macro] = any(self._as_number(use) for use in self.tree.named(macro.text) if use is not macro)
            return self.known[macro]
        if not _is_list(bracket):
            return True
        if bracket not in self.known:
            self.known[bracket] = bracket in self.objected or self._is_table_of_fractions(bracket)
        return self.known[bracket]

    def _as_number(self, use: Word) -> bool:
        """Whether a macro such as `-D SIZE=4,4` is used where a list of two would not do."""
        if use.directive and use.directive.keyword != "define":
            return False
        is_item = _is_list(use.parent) and use.prev.text in ("(", "{", ",") and use.next.text in (")", "}", ",")
        return not is_item or use.parent in self.objected

    def _is_table_of_fractions(self, brace: Word) -> bool:
        """`float w[] = {0,25, 1, 0,5}`, but not `float m[4] = {1,0, 0,1}`, whose items fit as they are."""
        outermost = next((each for each in [brace, *brace.ancestors()] if each.prev.text == "="), None)
        if brace.text != "{" or outermost is None or outermost.prev.prev.text != "]":
            return False
        size = name = outermost.prev.prev.partner
        while name.prev.text == "]" and name.prev.partner:
            name = name.prev.partner
        declaration = self.tree.declaration(name.prev)
        if declaration is None or not self._is_float(declaration):
            return False
        items = brace.items()
        tight = [_splits_a_number(item.last.next) for item in items]
        if any(map(all, pairwise(tight))) or any("." in item.last.text for item in items):
            return False
        counts = [integer(word.text) for word in self.tree.expand([size.next]) if word.kind == "number"]
        return size.next.next is not size.partner or not counts or (counts[0] or 0) < len(items)

    def _is_float(self, declaration: Declaration) -> bool:
        for _ in range(16):
            if self.tree.specifier(declaration, FLOATS):
                return True
            aliases = (self.tree.declaration(word) for word in declaration.specifiers)
            if (alias := next((each for each in aliases if each and each.kind == "typedef"), None)) is None:
                break
            declaration = alias
        return False


def _is_list(bracket: Word) -> bool:
    """Whether commas in this bracket separate arguments or items."""
    previous = bracket.prev
    if bracket.text == "{":
        is_block = bracket.partner.prev.text == ";" or (bracket.partner.prev.text == "}" and bracket.next.text != "{")
        return previous.text == "=" or not is_block
    if bracket.text == "(" and previous.text == ")":  # Any type's name but a scalar's may be a vector's.
        return previous.prev.text not in BITS and previous.partner.prev.text not in STATEMENTS
    return bracket.text == "[" or (previous.kind == "name" and previous.text not in STATEMENTS)
